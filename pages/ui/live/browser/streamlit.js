// All that the scripts rely on of how Streamlit works inside. An upgrade may change it;
// tests/browser/test_internals.py then names the selector that has gone.

const RUNNING = '[data-test-script-state="running"]';

export const isRunning = () => Boolean(document.querySelector(RUNNING));

/**
 * Streamlit adds to the history whenever a page writes its address, so Back would stop at the bare
 * address that the page was opened with. Here one act of the person's adds at most one entry.
 */
export function mendHistory() {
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
