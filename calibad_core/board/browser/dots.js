// Finds the row under the pointer, among those of a frame's `dots`, and says what is known of it.

import { element } from "./dom.js";
import { filled } from "./wire.js";

const REACH = 4; // pixels, at the smallest type
const RUG = 0.2; // the share of a 1-D plot, at its foot, that holds the rows

/** The nearest row within reach of a pixel, if any. */
export function dotAt(/** @type {Panel} */ panel, /** @type {Board} */ board, at) {
  const [left, top] = at;
  const { dots, large } = board.frame;
  const { x, y, spec } = panel;
  if (!dots || !spec.spatial) return undefined;
  if (dots.place.length === 1 && top < (1 - RUG) * y.length) return undefined;
  const place = filled(dots.place, board.arrays, false);
  let [row, nearest] = [-1, large || board.enlarged ? 2 * REACH : REACH];
  for (let i = 0; i < dots.names.length; i++) {
    const distance = Math.hypot(x.pixel(place[0][i]) - left, place[1] ? y.pixel(place[1][i]) - top : 0);
    if (distance < nearest) [row, nearest] = [i, distance];
  }
  if (row < 0) return undefined;
  const lines = filled(dots.lines, board.arrays, false).map((line) => dots.phrases[line[row]]);
  return { point: place.map((column) => column[row]), name: dots.names[row], lines };
}

export const aboutDot = ({ name, lines }) => [
  element("b", {}, name),
  ...lines.filter(Boolean).map((line) => element("div", {}, line)),
];
