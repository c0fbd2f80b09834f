// Streamlit calls this with every answer from Python, and when the theme changes.

const loaded = new Promise((resolve) => {
  if (window.calibad) resolve();
  else window.addEventListener("calibad-loaded", resolve, { once: true });
});

export default async function ({ data, parentElement, setStateValue }) {
  await loaded;
  const host = (parentElement.boardHost ??= new window.calibad.Host(parentElement));
  host.receive(data, setStateValue);
  // Streamlit also cleans up after a call that a newer answer overtook, while the board lives on.
  return () => parentElement.isConnected || host.board.destroy();
}
