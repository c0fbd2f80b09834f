// Draws a figure's axes and colour bar as SVG. Starting plotly.js for this would double the wait
// for the first picture.

import { unescaped } from "./dom.js";
import { rangeOf, scaleOf, spanOf } from "./scale.js";
import { ticksOf } from "./ticks.js";

/** In pixels: the room that a tick would like along each axis, and the gap beside a label. */
const [TICK_ROOM, GAP] = [{ x: 80, y: 40 }, 3];
const [FEWEST_TICKS, MOST_TICKS] = [5, 10];
/** In ems: the height of a line of text. */
const LEADING = 1.2;
/** Long labels may take this share of the width, and are cut beyond it. */
const WIDEST_MARGIN = 0.6;
const ruler = new OffscreenCanvas(1, 1).getContext("2d");
let gradients = 0;

function shape(tag, attributes, ...children) {
  const node = document.createElementNS("http://www.w3.org/2000/svg", tag);
  for (const [name, value] of Object.entries(attributes)) node.setAttribute(name, value);
  node.append(...children);
  return node;
}

const strokes = (steps, stroke) =>
  shape("path", { d: steps.join(""), stroke, fill: "none", "shape-rendering": "crispEdges" });

/** Lines of text, with the middle of the first at (x, y). */
function words(lines, x, y, attributes = {}) {
  const line = (text, i) => shape("tspan", { class: "line", x: 0, y: `${0.35 + LEADING * i}em` }, text);
  const transform = `translate(${x} ${y}) rotate(${attributes.class === "ytitle" ? -90 : 0})`;
  return shape("text", { "text-anchor": "middle", transform, ...attributes }, ...lines.map(line));
}

const titleOf = ({ title }) => (title.text ? title.text.split("<br>").map((line) => unescaped(line)) : []);
const widthOf = ({ lines }) => Math.max(...lines.map((line) => ruler.measureText(line).width));
/** The size of type, up to `size`, at which a title centred on `middle` stays within `length`. */
function fitted(lines, size, font, middle, length) {
  const room = 2 * Math.min(middle, length - middle) - GAP;
  return Math.min(size, (font.size * room) / Math.max(1, widthOf({ lines })));
}
const widest = (ticks) => Math.max(0, ...ticks.map(widthOf));
const tickCount = (name, length) => Math.min(MOST_TICKS, Math.max(FEWEST_TICKS, length / TICK_ROOM[name] + 1));

/** All that the axes depend on. It seldom changes during a drag. */
export function skeleton({ data, layout }, zoom, fontSize, size) {
  const axis = (name) => ({ ...layout[`${name}axis`], ends: zoom[name] ?? rangeOf(layout[`${name}axis`], data, name) });
  const field = data.find((trace) => trace.showscale);
  const bar = field && { ...field.colorbar, ends: [field.zmin, field.zmax], colours: field.colorscale };
  const margin = Object.entries(layout.margin).map(([side, px]) => [side, (px * fontSize) / 12]);
  const font = { ...layout.font, size: fontSize };
  return { x: axis("x"), y: axis("y"), bar, font, margin: Object.fromEntries(margin), ...size };
}

/** The plotting area and the ticks. The figure's margins grow if the labels need it. */
function arrange({ x, y, bar, font, margin, width, height }) {
  const [line, titleLine] = [LEADING * font.size, LEADING * (font.size + 1)];
  const titleRoom = (axis) => GAP + titleLine * titleOf(axis).length;
  const ticks = { x: ticksOf(x, x.ends, tickCount("x", width - margin.l - margin.r)) };
  const labelHeight = line * Math.max(0, ...ticks.x.map(({ lines }) => lines.length));
  let down = height - margin.t - Math.max(margin.b, x.ticklen + labelHeight + titleRoom(x));

  ticks.y = ticksOf(y, y.ends, tickCount("y", down));
  ticks.bar = bar ? ticksOf(bar, bar.ends, tickCount("y", down)) : [];
  const labelWidth = y.ticklen + GAP + widest(ticks.y);
  const left = Math.min(WIDEST_MARGIN * width, Math.max(margin.l, labelWidth + titleRoom(y)));
  const barWidth = bar ? bar.xpad + bar.thickness + GAP + widest(ticks.bar) + titleRoom(bar) : 0;
  let across = width - left - Math.max(margin.r, barWidth);

  const centre = [left + across / 2, margin.t + down / 2];
  if (y.scaleanchor) {
    const perUnit = Math.min(across / spanOf(x), down / spanOf(y));
    [across, down] = [perUnit * spanOf(x), perUnit * spanOf(y)];
  }
  const placed = (axis, middle, length, upright) =>
    scaleOf(axis, Math.round(middle - length / 2), Math.max(1, Math.round(length)), upright);
  const scales = { x: placed(x, centre[0], across, false), y: placed(y, centre[1], down, true) };
  return { scales, ticks, line, titleLine, labelHeight, labelWidth };
}

function axisBelow({ x: axis, font, width }, { scales: { x, y }, ticks, line, titleLine, labelHeight }) {
  const foot = y.offset + y.length;
  const places = ticks.x.map(({ value }) => x.offset + x.pixel(value));
  const labels = [];
  let taken = -Infinity;
  ticks.x.forEach((tick, i) => {
    const half = widthOf(tick) / 2;
    const middle = Math.max(half, Math.min(width - half, places[i]));
    if (Math.abs(middle - taken) < half + GAP + (labels.at(-1)?.half ?? 0)) return;
    labels.push({ half, node: words(tick.lines, middle, foot + axis.ticklen + line / 2 + 1) });
    taken = middle;
  });
  const below = foot + axis.ticklen + labelHeight + GAP + titleLine / 2;
  const size = fitted(titleOf(axis), font.size + 1, font, x.offset + x.length / 2, width);
  return [
    strokes(axis.showgrid ? places.map((at) => `M${at} ${y.offset}V${foot}`) : [], axis.gridcolor),
    strokes([`M${x.offset} ${foot + 0.5}h${x.length}`], axis.linecolor),
    strokes(places.map((at) => `M${at} ${foot}v${axis.ticklen + 1}`), axis.tickcolor),
    ...labels.map(({ node }) => node),
    words(titleOf(axis), x.offset + x.length / 2, below, { class: "xtitle", "font-size": size }),
  ];
}

function axisBeside({ y: axis, font, height }, { scales: { x, y }, ticks, titleLine, labelWidth }) {
  const places = ticks.y.map(({ value }) => y.offset + y.pixel(value));
  const title = titleOf(axis);
  const beside = Math.max(titleLine / 2, x.offset - labelWidth - 2 * GAP - titleLine * (title.length - 0.5));
  const size = fitted(title, font.size + 1, font, y.offset + y.length / 2, height);
  const labelEnd = x.offset - axis.ticklen - GAP;
  const labels = [];
  let taken = Infinity;
  ticks.y.forEach(({ lines }, i) => {
    if (Math.abs(places[i] - taken) < 0.9 * font.size) return;
    labels.push(words(lines, labelEnd, (taken = places[i]), { "text-anchor": "end" }));
  });
  return [
    strokes(axis.showgrid ? places.map((at) => `M${x.offset} ${at}h${x.length}`) : [], axis.gridcolor),
    strokes([`M${x.offset - 0.5} ${y.offset}v${y.length}`], axis.linecolor),
    strokes(places.map((at) => `M${x.offset} ${at}h${-axis.ticklen - 1}`), axis.tickcolor),
    ...labels,
    words(title, beside, y.offset + y.length / 2, { class: "ytitle", "font-size": size }),
  ];
}

function colourBar({ bar, font, height }, { scales: { x, y }, ticks, line }) {
  const id = `live-gradient-${++gradients}`;
  const left = x.offset + x.length + bar.xpad;
  const labelStart = left + bar.thickness + GAP;
  const { pixel } = scaleOf(bar, y.offset, y.length, true);
  const stops = bar.colours.map(([offset, colour]) => shape("stop", { offset, "stop-color": colour }));
  const outline = { stroke: bar.outlinecolor, "stroke-width": bar.outlinewidth };
  const middle = y.offset + y.length / 2;
  const title = { class: "ytitle", "font-size": fitted(titleOf(bar), font.size, font, middle, height) };
  return [
    shape("linearGradient", { id, x1: 0, x2: 0, y1: 1, y2: 0 }, ...stops),
    shape("rect", { x: left, y: y.offset, width: bar.thickness, height: y.length, fill: `url(#${id})`, ...outline }),
    ...ticks.bar.map(({ value, lines }) => words(lines, labelStart, y.offset + pixel(value), { "text-anchor": "start" })),
    words(titleOf(bar), labelStart + widest(ticks.bar) + GAP + line / 2, middle, title),
  ];
}

/** Fills the node with the axes of a `skeleton`, and gives their scales. */
export function drawAxes(/** @type {HTMLElement} */ node, bare) {
  const { font, width, height, bar } = bare;
  ruler.font = `${font.size}px ${font.family}`;
  const arranged = arrange(bare);
  const parts = [axisBelow, axisBeside, ...(bar ? [colourBar] : [])].flatMap((part) => part(bare, arranged));
  const style = { fill: font.color, "font-size": font.size, "font-family": font.family };
  node.replaceChildren(shape("svg", { width, height, ...style }, ...parts));
  return arranged.scales;
}
