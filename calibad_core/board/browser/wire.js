// Unpacks what wire.py packed, and gives it the colours of the current theme.

import { DARK } from "./palette.js";

const scratch = new OffscreenCanvas(1, 1).getContext("2d", { willReadFrequently: true });
const parsed = new Map();

/** Any CSS colour as [red, green, blue, opacity], each from 0 to 255. */
export function channels(colour) {
  if (!parsed.has(colour)) {
    scratch.fillStyle = colour;
    const text = String(scratch.fillStyle); // normalised to #rrggbb or rgba(r, g, b, a)
    const [red, green, blue, opacity = 1] = text.startsWith("#")
      ? text.match(/\w\w/g).map((pair) => parseInt(pair, 16))
      : text.match(/[\d.]+/g).map(Number);
    parsed.set(colour, [red, green, blue, 255 * opacity]);
  }
  return parsed.get(colour);
}

export function isDark(node) {
  const [red, green, blue] = channels(getComputedStyle(node).getPropertyValue("--page"));
  return red + green + blue < 384;
}

const twins = new Map(Object.entries(DARK).map(([a, b]) => [`${channels(a).slice(0, 3)}`, b]));

function darkTwin(colour) {
  const light = channels(colour);
  const twin = twins.get(`${light.slice(0, 3)}`);
  return twin ? `rgba(${channels(twin).slice(0, 3)},${light[3] / 255})` : colour;
}

const aligned = (length) => 8 * Math.ceil(length / 8);

/** The tree, and its arrays by name, with those `held` from an earlier frame. @returns {Packed} */
export function unpack(/** @type {Uint8Array} */ bytes, held = new Map()) {
  const { buffer } = bytes.slice(); // a copy starts at an aligned address
  const length = new DataView(buffer).getUint32(0, true);
  const header = new TextDecoder().decode(bytes.subarray(8, 8 + length));
  const { tree, arrays: shapes } = JSON.parse(header);
  const arrays = new Map();
  for (const [, name] of header.matchAll(/{"array":"([^"]+)"}/g)) arrays.set(name, held.get(name));
  let start = 8 + aligned(length);
  for (const [name, [rows, columns]] of shapes) {
    const row = (_, i) => new Float32Array(buffer, start + 4 * i * columns, columns);
    const flat = columns === undefined;
    const array = flat ? new Float64Array(buffer, start, rows) : Array.from({ length: rows }, row);
    arrays.set(name, Object.assign(array, { name }));
    start += aligned(flat ? 8 * rows : 4 * rows * columns);
  }
  return { tree, arrays };
}

/** Part of a tree with its arrays in place, in the colours of a theme. */
export function filled(tree, arrays, dark) {
  const walk = (node, key) => {
    if (typeof node === "string") return dark && /color(scale)?$/.test(key) ? darkTwin(node) : node;
    if (node === null || typeof node !== "object") return node;
    if (Array.isArray(node)) return node.map((item) => walk(item, key));
    if ("array" in node) return arrays.get(node.array);
    const copy = {};
    for (const name in node) copy[name] = walk(node[name], name);
    return copy;
  };
  return walk(tree, "");
}
