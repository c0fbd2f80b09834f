// Paints heatmaps and the outlines of level sets.

import { interpolate, locate } from "./scale.js";
import { channels } from "./wire.js";

const SHADES = 1000;
const tables = new Map();
const buffer = new OffscreenCanvas(1, 1);

function shadesOf(colourScale) {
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

/** Interpolates values, then colours them, so that bands stay crisp at any zoom. @type {Painter} */
export function paintField(context, { x, y, z, zmin, zmax, colorscale }, view) {
  const [width, height] = [Math.round(view.x.length), Math.round(view.y.length)];
  const columns = z[0].length;
  const across = cellsAlong(view.x, x, columns, width);
  const down = cellsAlong(view.y, y, z.length, height);
  const shades = shadesOf(colorscale);
  const gain = SHADES / (zmax - zmin);
  const image = new ImageData(width, height);
  const pixels = new Uint32Array(image.data.buffer);
  const row = new Float32Array(columns + 1);
  for (let i = 0; i < height; i++) {
    if (down[i] < 0) continue;
    const [below, above] = [z[Math.floor(down[i])], z[Math.ceil(down[i])]];
    const share = down[i] % 1;
    for (let k = 0; k < columns; k++) {
      row[k] = (below[k] + share * (above[k] - below[k]) - zmin) * gain;
    }
    for (let j = 0; j < width; j++) {
      if (across[j] < 0) continue;
      const k = across[j] | 0;
      const shade = row[k] + (across[j] - k) * (row[k + 1] - row[k]);
      if (Number.isNaN(shade)) continue;
      pixels[i * width + j] = shades[shade < 0 ? 0 : shade >= SHADES ? SHADES - 1 : shade | 0];
    }
  }
  if (buffer.width < width) buffer.width = width;
  if (buffer.height < height) buffer.height = height;
  buffer.getContext("2d").putImageData(image, 0, 0);
  context.drawImage(buffer, 0, 0, width, height, 0, 0, view.x.length, view.y.length);
}

/** Adds the boundary of {z ≤ level} to the current path, by marching squares. @type {Painter} */
export function traceOutline(context, { x, y, z, contours: { start: level } }, view) {
  const [across, down] = [x.map(view.x.pixel), y.map(view.y.pixel)];
  const between = (from, to, a, b) => from + ((to - from) * (level - a)) / (b - a);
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
      const crossings = [];
      if (a !== b) crossings.push([between(x0, x1, near[j], near[j + 1]), y0]);
      if (b !== c) crossings.push([x1, between(y0, y1, near[j + 1], far[j + 1])]);
      if (c !== d) crossings.push([between(x0, x1, far[j], far[j + 1]), y1]);
      if (d !== a) crossings.push([x0, between(y0, y1, near[j], far[j])]);
      crossings.forEach(([u, v], k) => (k % 2 ? context.lineTo(u, v) : context.moveTo(u, v)));
    }
  }
}
