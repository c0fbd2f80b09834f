// All that the board uses of Plotly's and Streamlit's private interfaces. An upgrade may remove
// any of them; tests/browser/test_internals.py then says which.

export const SELECTORS = {
  scroller: ".stMain",
  running: '[data-test-script-state="running"]',
  stale: '[data-stale="true"]',
  page: '[data-testid="stMainBlockContainer"]',
};

// Streamlit must not fade a board while Python works.
export const STYLES = `
  ${SELECTORS.stale}:has(.live) { opacity: 1 !important; }
  ${SELECTORS.page} { padding-inline: clamp(1rem, 5vw - 1.6rem, 4rem); }`;

/** An axis as Plotly laid it out. `r2l` turns a range's end into a linear position; `l2r`, back. */
export function laidOutAxis(plot, name) {
  const { type, range, _offset: offset, _length: length, r2l, l2r } = plot._fullLayout[`${name}axis`];
  return { type, range, offset, length, r2l, l2r };
}
