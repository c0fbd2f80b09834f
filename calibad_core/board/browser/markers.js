// Paints point clouds.

const MANY = 200;
const MOST_KEPT = 24;
const kept = new Map();
const QUARTER_TURNS = { right: 0, down: 1, left: 2, up: 3 };

/** The image made for this key, of those used lately. */
function recall(key, make) {
  const name = JSON.stringify(key);
  const image = kept.get(name) ?? make();
  kept.delete(name); // a Map keeps its order, so the least recently used comes first
  kept.set(name, image);
  if (kept.size > MOST_KEPT) kept.delete(kept.keys().next().value);
  return image;
}

/** One marker, drawn once and then stamped. */
function spriteOf({ color, size, opacity, symbol, line }, scale) {
  const side = Math.ceil((1.4 * size + 1.5 * line.width + 1) * scale);
  const sprite = new OffscreenCanvas(side, side);
  const pen = sprite.getContext("2d");
  const radius = size / 2;
  pen.setTransform(scale, 0, 0, scale, side / 2, side / 2);
  Object.assign(pen, { globalAlpha: opacity, fillStyle: color, strokeStyle: line.color });
  if (symbol === "line-ns-open") {
    pen.moveTo(0, -1.4 * radius);
    pen.lineTo(0, 1.4 * radius);
  } else if (symbol.startsWith("triangle")) {
    pen.rotate((Math.PI / 2) * QUARTER_TURNS[symbol.split("-")[1]]);
    for (const [x, y] of [[1.15, 0], [-0.8, 1.15], [-0.8, -1.15]]) pen.lineTo(x * radius, y * radius);
  } else if (symbol.startsWith("diamond")) {
    pen.rotate(Math.PI / 4);
    pen.rect(-0.9 * radius, -0.9 * radius, 1.8 * radius, 1.8 * radius);
  } else pen.arc(0, 0, radius, 0, 2 * Math.PI);
  if (!symbol.endsWith("open")) pen.fill();
  pen.lineWidth = line.width;
  if (line.width) pen.stroke();
  return sprite.transferToImageBitmap();
}

function stamp(context, { x, y, marker }, /** @type {View} */ view) {
  const scale = view.zoom * devicePixelRatio;
  const sprite = recall([marker, scale], () => spriteOf(marker, scale));
  const [ratio, half] = [devicePixelRatio, sprite.width / 2];
  const corner = (centre) => Math.round(centre * ratio - half);
  for (let i = 0; i < x.length; i++) {
    context.drawImage(sprite, corner(view.x.pixel(x[i])), corner(view.y.pixel(y[i])));
  }
}

/** The rows do not move during a drag, so a large cloud is stamped once and kept as an image. */
function layerOf({ width, height }, trace, /** @type {View} */ view) {
  const ends = [view.x, view.y].map(({ value, length }) => [value(0), value(length)]);
  return recall([width, height, ends, trace.x.name, trace.y.name, trace.marker, view.zoom], () => {
    const canvas = new OffscreenCanvas(width, height);
    stamp(canvas.getContext("2d"), trace, view);
    return canvas.transferToImageBitmap();
  });
}

/** @type {Painter} */
export function paintMarkers(context, trace, view) {
  context.save();
  context.resetTransform();
  if (trace.x.length < MANY) stamp(context, trace, view);
  else context.drawImage(layerOf(context.canvas, trace, view), 0, 0);
  context.restore();
}
