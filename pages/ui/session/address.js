// Streamlit adds to the history whenever a page writes its address, so Back would stop at the bare
// address that the page was opened with. With this, one act of the person's adds at most one entry.

function mendHistory() {
  let [acted, isByLink] = [false, false];
  const note = ({ target }) => ([acted, isByLink] = [true, Boolean(target.closest?.("a[href]"))]);
  for (const type of ["pointerup", "keydown", "change", "drop"]) addEventListener(type, note, { capture: true });
  addEventListener("popstate", () => (acted = isByLink = false));
  const push = history.pushState.bind(history);
  history.pushState = (state, unused, url) => {
    const next = new URL(url ?? "", location.href);
    // A link's page may write its parameters before its path has come. Both make one entry.
    const isOtherPage = next.pathname !== location.pathname;
    const isNew = acted ? next.href !== location.href : isOtherPage && !isByLink;
    if (isNew) acted = false;
    if (isOtherPage) isByLink = false;
    (isNew ? push : history.replaceState.bind(history))(state, unused, url);
  };
}

export default function ({ setStateValue }) {
  if (!window.calibadHistoryMended) mendHistory();
  window.calibadHistoryMended = true;
  setStateValue("ready", true);
}
