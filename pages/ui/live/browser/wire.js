// Unpacks what wire.py packed, in the colours of the current theme.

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
  const [red, green, blue] = channels(
    getComputedStyle(node).getPropertyValue("--st-background-color"),
  );
  return red + green + blue < 384;
}

const twins = new Map(Object.entries(DARK).map(([a, b]) => [`${channels(a).slice(0, 3)}`, b]));

function darkTwin(colour) {
  const light = channels(colour);
  const twin = twins.get(`${light.slice(0, 3)}`);
  return twin ? `rgba(${channels(twin).slice(0, 3)},${light[3] / 255})` : colour;
}

function bytesOf(base64) {
  if (Uint8Array.fromBase64) return Uint8Array.fromBase64(base64);
  const text = atob(base64);
  const bytes = new Uint8Array(text.length);
  for (let i = 0; i < text.length; i++) bytes[i] = text.charCodeAt(i);
  return bytes;
}

function decode({ shape, base64 }) {
  const { buffer } = bytesOf(base64);
  if (shape.length < 2) return new Float64Array(buffer);
  const [rows, columns] = shape;
  return Array.from({ length: rows }, (_, i) => new Float32Array(buffer, 4 * i * columns, columns));
}

export function unpack({ tree, arrays }, dark) {
  const decoded = arrays.map(decode);
  const walk = (node, key) => {
    if (typeof node === "string") return dark && /color(scale)?$/.test(key) ? darkTwin(node) : node;
    if (node === null || typeof node !== "object") return node;
    if (Array.isArray(node)) return node.map((item) => walk(item, key));
    if ("array" in node) return decoded[node.array];
    return Object.fromEntries(Object.entries(node).map(([k, item]) => [k, walk(item, k)]));
  };
  return walk(tree, "");
}
