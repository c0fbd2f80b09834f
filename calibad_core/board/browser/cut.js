// The line across the maps along which a slice is taken: how it is drawn, and how it is moved.

const REACH = 14;
const SHORTEST = 8;

/** Its two ends in pixels. */
export const endsOf = (/** @type {Panel} */ { x, y }, cut) => [0, 2].map((k) => [x.pixel(cut[k]), y.pixel(cut[k + 1])]);

export function paintCut(/** @type {Pen} */ pen, ends, ink, /** @type {View} */ { page, font, zoom }) {
  pen.setLineDash([]);
  pen.beginPath();
  ends.forEach(([x, y]) => pen.lineTo(x, y));
  for (const [strokeStyle, width] of [[page, 4], [ink, 1.6]]) {
    Object.assign(pen, { strokeStyle, lineWidth: width * zoom }).stroke();
  }
  Object.assign(pen, { textAlign: "center", textBaseline: "middle", font: `600 ${font.size}px ${font.family}` });
  ends.forEach(([x, y], k) => {
    pen.beginPath();
    pen.arc(x, y, 0.72 * font.size, 0, 2 * Math.PI);
    Object.assign(pen, { fillStyle: ink }).fill();
    Object.assign(pen, { fillStyle: page }).fillText("AB"[k], x, y + 0.5);
  });
}

/** Which ends a press at this pixel would carry: one, both, or none if it misses the line. */
export function grip(ends, at) {
  const [[a, b], [x, y]] = [ends, at];
  const near = ends.findIndex((end) => Math.hypot(end[0] - x, end[1] - y) < REACH);
  if (near >= 0) return [near];
  const [dx, dy] = [b[0] - a[0], b[1] - a[1]];
  const along = Math.min(1, Math.max(0, ((x - a[0]) * dx + (y - a[1]) * dy) / (dx * dx + dy * dy)));
  return Math.hypot(a[0] + along * dx - x, a[1] + along * dy - y) < REACH / 2 ? [0, 1] : [];
}

/** The ends with some of them shifted, as far as the plot's edges allow; null if they would meet. */
export function shifted(/** @type {Panel} */ panel, ends, carried, shift) {
  const allowed = [panel.x, panel.y].map(({ length }, k) => {
    const places = carried.map((end) => ends[end][k]);
    const [least, most] = [-Math.min(...places), length - Math.max(...places)];
    return Math.min(Math.max(most, 0), Math.max(Math.min(least, 0), shift[k]));
  });
  const [a, b] = ends.map((end, i) => (carried.includes(i) ? end.map((at, k) => at + allowed[k]) : end));
  if (Math.hypot(a[0] - b[0], a[1] - b[1]) < SHORTEST) return null;
  return [a, b].flatMap(([x, y]) => [panel.x.rounded(x), panel.y.rounded(y)]);
}
