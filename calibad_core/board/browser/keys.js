// What the keyboard does on a plot that has the focus.

import { endsOf, shifted } from "./cut.js";
import { pinAt, scalesOf } from "./gestures.js";
import { allowedTurn, FIRST_TURN } from "./relief.js";

const ARROWS = { ArrowLeft: [-1, 0], ArrowRight: [1, 0], ArrowUp: [0, -1], ArrowDown: [0, 1] };
const ZOOMS = { "+": 0.6, "=": 0.6, "-": 1 / 0.6 };
const STEPS_ACROSS = 40;
/** The keys that stand for the mouse's button. */
export const PRESSES = ["Enter", " "];

export const KEY_HELP = {
  map: "Arrows move, Enter tests the spot, + and − zoom, 0 zooms out.",
  cut: "Arrows move the line; A or B first, to move one end.",
  spray: "Arrows move the brush; hold Enter to spray.",
  erase: "Arrows move the brush; hold Enter to erase.",
  turn: "Arrows turn the relief, 0 turns it back.",
};

/** Narrows or widens the view about a pixel, which stays where it is. */
function zoomAbout(/** @type {Panel} */ panel, /** @type {Board} */ board, at, factor) {
  if (factor > 1 && !board.view.zoom) return;
  const ends = scalesOf(panel).map((scale, k) =>
    [0, scale.length].map((end) => scale.rounded(at[k] + factor * (end - at[k]))).sort((a, b) => a - b),
  );
  const isAll = factor > 1 && ends[0][1] - ends[0][0] >= 0.99 * panel.wholeWidth;
  board.look("zoom", isAll ? null : ends.flat());
}

/** Whether the key meant something here. */
export function pressKey(/** @type {Pointer} */ pointer, { key, shiftKey }) {
  const { panel, board, mode } = pointer;
  const arrow = ARROWS[key]?.map((part) => part * (shiftKey ? 5 : 1));
  if (mode === "turn") {
    const [bearing, elevation] = board.view.turn ?? FIRST_TURN;
    if (arrow) board.look("turn", allowedTurn([bearing + 10 * arrow[0], elevation + 5 * arrow[1]]));
    else if (key === "0") board.look("turn", null);
    return Boolean(arrow) || key === "0";
  }
  const lengths = [panel.x.length, panel.y.length];
  const at = (pointer.at ??= lengths.map((length) => length / 2));
  const shift = arrow?.map((part, k) => (part * lengths[k]) / STEPS_ACROSS);
  if (mode === "cut" && /^[ab]$/i.test(key)) {
    const end = "ab".indexOf(key.toLowerCase());
    pointer.carried = pointer.carried.join() === `${end}` ? [0, 1] : [end];
  } else if (mode === "cut" && shift) {
    const cut = shifted(panel, endsOf(panel, board.view.cut), pointer.carried, shift);
    if (cut) board.look("cut", cut);
  } else if (shift) {
    pointer.at = at.map((pixel, k) => Math.min(lengths[k], Math.max(0, pixel + shift[k])));
    pointer.gesture?.move(pointer.at);
  } else if (PRESSES.includes(key) && pointer.isBrush) pointer.begin();
  else if (PRESSES.includes(key)) pinAt(panel, board, at);
  else if (key in ZOOMS) zoomAbout(panel, board, at, ZOOMS[key]);
  else if (key === "0") board.look("zoom", null);
  else return false;
  return true;
}
