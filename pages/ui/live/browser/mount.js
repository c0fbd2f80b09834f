// Streamlit calls this with every answer from Python, and when the theme changes.

const loaded = new Promise((resolve) => {
  if (window.CalibadBoard) resolve();
  else window.addEventListener("calibad-loaded", resolve, { once: true });
});

export default async function ({ data, parentElement, setStateValue }) {
  await loaded;
  const board = (parentElement.board ??= new window.CalibadBoard(parentElement));
  board.receive(data, (message) => setStateValue("message", message));
  return () => board.destroy();
}
