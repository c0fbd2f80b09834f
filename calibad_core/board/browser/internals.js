// All that the board uses of Plotly's private interface. An upgrade may remove any of it;
// tests/browser/test_internals.py then says which.

/** An axis as Plotly laid it out. `r2l` turns a range's end into a linear position. */
export function laidOutAxis(plot, name) {
  const { type, range, _offset: offset, _length: length, r2l } = plot._fullLayout[`${name}axis`];
  return { type, range, offset, length, r2l };
}
