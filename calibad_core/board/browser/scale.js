// Converts between the data's units and pixels inside the plotting area.

import { laidOutAxis } from "./internals.js";

const DAY_MS = 86400000;

export const days = (iso) => Date.parse(`${iso}Z`) / DAY_MS;
export const isoDate = (count) => new Date(count * DAY_MS).toISOString().slice(0, -1);

/** Reads the mapping off an axis that Plotly has laid out. Dates are days since 1970. @returns {Scale} */
export function scaleOf(plot, name) {
  const axis = laidOutAxis(plot, name);
  const log = axis.type === "log";
  const date = axis.type === "date";
  const [low, high] = axis.range.map((end) => axis.r2l(end));
  const upright = name === "y";
  const slope = ((upright ? -1 : 1) * axis.length) / (high - low);
  const origin = upright ? axis.length : 0;
  const linear = (pixel) => low + (pixel - origin) / slope;
  const value = (pixel) => (log ? 10 ** linear(pixel) : linear(pixel) / (date ? DAY_MS : 1));
  return {
    log,
    date,
    offset: axis.offset,
    length: axis.length,
    /** Units (or decades) per pixel. */
    resolution: Math.abs(1 / slope) / (date ? DAY_MS : 1),
    pixel(value) {
      if (typeof value === "string") return origin + (axis.r2l(value) - low) * slope;
      const position = log ? Math.log10(Math.max(value, 1e-300)) : date ? value * DAY_MS : value;
      // Canvas drops paths with astronomically large coordinates.
      return Math.max(-1e6, Math.min(1e6, origin + (position - low) * slope));
    },
    value,
    /** With no more digits than a pixel can tell apart, since it may go into a link. */
    rounded(pixel) {
      const digits = Math.ceil(Math.log10(Math.abs(value(pixel) / (value(pixel + 1) - value(pixel))))) + 1;
      return Number(value(pixel).toPrecision(Math.min(17, Math.max(1, digits || 1))));
    },
  };
}

/** The fractional index of `value` among increasing coordinates, held within their ends. */
export function locate(coordinates, value) {
  let [low, high] = [0, coordinates.length - 1];
  if (value <= coordinates[low]) return low;
  if (value >= coordinates[high]) return high;
  while (high - low > 1) {
    const middle = (low + high) >> 1;
    if (coordinates[middle] <= value) low = middle;
    else high = middle;
  }
  return low + (value - coordinates[low]) / (coordinates[high] - coordinates[low]);
}

export function interpolate(values, index) {
  const below = Math.floor(index);
  const share = index - below;
  return share ? values[below] + share * (values[below + 1] - values[below]) : values[below];
}
