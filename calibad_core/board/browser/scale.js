// Converts between the data's units and pixels inside the plotting area.

export const DAY_MS = 86400000;
/** An upright axis with no range of its own leaves this share of the marks' height at each end. */
const HEADROOM = 0.055;

export const days = (iso) => Date.parse(`${iso}Z`) / DAY_MS;
export const isoDate = (count) => new Date(count * DAY_MS).toISOString().slice(0, -1);

/** An axis is linear in a value's position. */
const positionOf = (value, { type }) => (type === "log" ? Math.log10(Math.max(value, 1e-300)) : value);
const valueAt = (position, { type }) => (type === "log" ? 10 ** position : position);

export const spanOf = (axis) => Math.abs(positionOf(axis.ends[1], axis) - positionOf(axis.ends[0], axis));

/** The values at the ends of a figure's axis "x" or "y": its own, or else those that hold its marks. */
export function rangeOf(axis, traces, name) {
  if (axis.range) return axis.range.map((end) => (axis.type === "date" ? days(end) : valueAt(end, axis)));
  let [low, high] = [Infinity, -Infinity];
  for (const trace of traces) {
    const floor = name === "y" && trace.fill === "tozeroy" ? [0] : [];
    for (const value of [...trace[name], ...floor]) {
      if (!Number.isFinite(value) || (axis.type === "log" && value <= 0)) continue;
      [low, high] = [Math.min(low, value), Math.max(high, value)];
    }
  }
  [low, high] = (low > high ? [1, 1] : [low, high]).map((end) => positionOf(end, axis));
  const room = low === high ? 1 : name === "y" ? HEADROOM * (high - low) : 0;
  return [valueAt(low - room, axis), valueAt(high + room, axis)];
}

/** Lays an axis from one of its `ends` to the other. Dates are days since 1970. @returns {Scale} */
export function scaleOf(axis, offset, length, upright) {
  const [low, high] = axis.ends.map((end) => positionOf(end, axis));
  const slope = ((upright ? -1 : 1) * length) / (high - low);
  const origin = upright ? length : 0;
  const value = (pixel) => valueAt(low + (pixel - origin) / slope, axis);
  return {
    log: axis.type === "log",
    date: axis.type === "date",
    offset,
    length,
    /** Units (or decades) per pixel. */
    resolution: Math.abs(1 / slope),
    pixel(value) {
      const position = typeof value === "string" ? days(value) : positionOf(value, axis);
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
