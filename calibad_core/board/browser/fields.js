// Paints heatmaps and the outlines of level sets.

import { interpolate, locate } from "./scale.js";
import { channels } from "./wire.js";

export const SHADES = 1000;
const MOST_ROUGH_PIXELS = 150000;
const tables = new Map();
const buffer = new OffscreenCanvas(1, 1);
let scratch = new ImageData(1, 1);

export function shadesOf(colourScale) {
  const key = `${colourScale}`;
  if (!tables.has(key)) {
    if (tables.size > 64) tables.clear();
    const stops = colourScale.map(([position]) => position);
    const parts = [0, 1, 2, 3].map((k) => colourScale.map(([, colour]) => channels(colour)[k]));
    const bytes = new Uint8ClampedArray(4 * SHADES);
    for (let shade = 0; shade < SHADES; shade++) {
      const index = locate(stops, (shade + 0.5) / SHADES);
      parts.forEach((part, k) => (bytes[4 * shade + k] = interpolate(part, index)));
    }
    tables.set(key, new Uint32Array(bytes.buffer));
  }
  return tables.get(key);
}

/** The fractional cell under each of `count` samples along an axis; −1 outside the field. */
function cellsAlong(scale, coordinates, cells, count) {
  const edges = coordinates.length > cells; // as in Plotly, one extra coordinate means edges
  return Float32Array.from({ length: count }, (_, i) => {
    const value = scale.value(((i + 0.5) * scale.length) / count);
    if (value < coordinates[0] || value > coordinates.at(-1)) return -1;
    const index = locate(coordinates, value);
    return edges ? Math.min(cells - 1, Math.max(0, index - 0.5)) : index;
  });
}

/** One row of pixels. Apart from its caller, so that it is compiled for typed arrays alone. */
function shadeRow(pixels, start, row, cells, shares, shades) {
  for (let j = 0; j < cells.length; j++) {
    const k = cells[j];
    const shade = row[k] + shares[j] * (row[k + 1] - row[k]);
    // NaN fails both tests, and stays clear.
    if (shade >= 0) pixels[start + j] = shades[shade < SHADES ? shade | 0 : SHADES - 1];
    else if (shade < 0) pixels[start + j] = shades[0];
  }
}

/** Fresh memory costs more than shading it, so one image serves every field of its size. */
function blankImage(width, height) {
  if (scratch.width === width && scratch.height === height) scratch.data.fill(0);
  else scratch = new ImageData(width, height);
  return scratch;
}

function imageOf({ x, y, z, zmin, zmax, colorscale }, /** @type {View} */ view, width, height) {
  const columns = z[0].length;
  const across = cellsAlong(view.x, x, columns, width);
  const down = cellsAlong(view.y, y, z.length, height);
  const cells = Int32Array.from(across, (cell) => Math.max(cell, 0));
  const shares = across.map((cell) => (cell < 0 ? NaN : cell % 1));
  const shades = shadesOf(colorscale);
  const gain = SHADES / (zmax - zmin);
  const image = blankImage(width, height);
  const pixels = new Uint32Array(image.data.buffer);
  const row = new Float32Array(columns + 1);
  for (let i = 0; i < height; i++) {
    if (down[i] < 0) continue;
    const below = z[Math.floor(down[i])];
    const above = z[Math.ceil(down[i])];
    const share = down[i] % 1;
    for (let k = 0; k < columns; k++) {
      row[k] = (below[k] + share * (above[k] - below[k]) - zmin) * gain;
    }
    shadeRow(pixels, i * width, row, cells, shares, shades);
  }
  return image;
}

/** Interpolates values, then colours them, so that bands stay crisp at any zoom. @type {Painter} */
export function paintField(context, trace, view) {
  const [across, down] = [view.x.length, view.y.length];
  const scale = view.rough ? Math.min(1, Math.sqrt(MOST_ROUGH_PIXELS / (across * down))) : 1;
  const image = imageOf(trace, view, Math.round(across * scale), Math.round(down * scale));
  if (view.blank && image.width === context.canvas.width) context.putImageData(image, 0, 0);
  else drawScaled(context, image, across, down);
}

/** Unlike `putImageData`, this scales the image and blends it with what lies beneath. */
export function drawScaled(/** @type {Pen} */ context, /** @type {ImageData} */ image, across, down) {
  const { width, height } = image;
  if (buffer.width < width) buffer.width = width;
  if (buffer.height < height) buffer.height = height;
  buffer.getContext("2d").putImageData(image, 0, 0);
  context.drawImage(buffer, 0, 0, width, height, 0, 0, across, down);
}

/** The pieces of the boundary of {z ≤ level}, by marching squares, as their ends, two by two. */
function outlinePieces({ x, y, z, contours: { start: level } }, /** @type {View} */ view) {
  const [across, down] = [x.map(view.x.pixel), y.map(view.y.pixel)];
  const between = (from, to, a, b) => from + ((to - from) * (level - a)) / (b - a);
  const ends = [];
  for (let i = 0; i + 1 < z.length; i++) {
    const near = z[i];
    const far = z[i + 1];
    for (let j = 0; j + 1 < near.length; j++) {
      const a = near[j] > level;
      const b = near[j + 1] > level;
      const c = far[j + 1] > level;
      const d = far[j] > level;
      if (a === b && b === c && c === d) continue;
      const [x0, x1, y0, y1] = [across[j], across[j + 1], down[i], down[i + 1]];
      // Each end is named by the edge of the grid that it lies on, which two cells share.
      const edge = 2 * (i * near.length + j);
      if (a !== b) ends.push({ edge, x: between(x0, x1, near[j], near[j + 1]), y: y0 });
      if (b !== c) ends.push({ edge: edge + 3, x: x1, y: between(y0, y1, near[j + 1], far[j + 1]) });
      if (c !== d) ends.push({ edge: edge + 2 * near.length, x: between(x0, x1, far[j], far[j + 1]), y: y1 });
      if (d !== a) ends.push({ edge: edge + 1, x: x0, y: between(y0, y1, near[j], far[j]) });
    }
  }
  return ends;
}

/** Adds the boundary to the current path, its pieces joined so that dashes run on. @type {Painter} */
export function traceOutline(context, trace, view) {
  const ends = outlinePieces(trace, view);
  const [first, twins] = [new Map(), new Int32Array(ends.length).fill(-1)];
  ends.forEach(({ edge }, k) => {
    if (first.has(edge)) [twins[k], twins[first.get(edge)]] = [first.get(edge), k];
    else first.set(edge, k);
  });
  const drawn = new Uint8Array(ends.length / 2);
  const follow = (start) => {
    if (drawn[start >> 1]) return;
    context.moveTo(ends[start].x, ends[start].y);
    for (let k = start; k >= 0 && !drawn[k >> 1]; k = twins[k ^ 1]) {
      drawn[k >> 1] = 1;
      context.lineTo(ends[k ^ 1].x, ends[k ^ 1].y);
    }
  };
  twins.forEach((twin, k) => twin < 0 && follow(k)); // open curves first, from an end
  twins.forEach((_, k) => follow(k));
}
