// Streamlit adds to the history whenever a page writes its address, so Back would stop at the bare
// address that the page was opened with. With this, one act of the person's adds at most one entry.

function mendHistory() {
  let acted = false;
  for (const type of ["pointerup", "keydown", "change", "drop"]) {
    addEventListener(type, () => (acted = true), { capture: true });
  }
  addEventListener("popstate", () => (acted = false));
  const push = history.pushState.bind(history);
  history.pushState = (state, unused, url) => {
    const next = new URL(url ?? "", location.href);
    const isNew = next.pathname !== location.pathname || (acted && next.href !== location.href);
    if (isNew) acted = false;
    (isNew ? push : history.replaceState.bind(history))(state, unused, url);
  };
}

export default function ({ setStateValue }) {
  if (!window.calibadHistoryMended) mendHistory();
  window.calibadHistoryMended = true;
  setStateValue("ready", true);
}
