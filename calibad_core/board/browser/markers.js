// Paints point clouds.

const MANY = 200;
const MOST_LAYERS = 12;
const layers = new Map();

/** One marker, drawn once and then stamped. */
function spriteOf({ color, size, opacity, symbol, line }, scale) {
  const side = Math.ceil((1.4 * size + line.width + 1) * scale);
  const sprite = new OffscreenCanvas(side, side);
  const pen = sprite.getContext("2d");
  const radius = size / 2;
  pen.setTransform(scale, 0, 0, scale, side / 2, side / 2);
  Object.assign(pen, { globalAlpha: opacity, fillStyle: color, strokeStyle: line.color });
  if (symbol === "line-ns-open") {
    pen.moveTo(0, -1.4 * radius);
    pen.lineTo(0, 1.4 * radius);
  } else if (symbol === "diamond") {
    pen.rotate(Math.PI / 4);
    pen.rect(-0.9 * radius, -0.9 * radius, 1.8 * radius, 1.8 * radius);
  } else pen.arc(0, 0, radius, 0, 2 * Math.PI);
  if (!symbol.endsWith("open")) pen.fill();
  pen.lineWidth = line.width;
  if (line.width) pen.stroke();
  return sprite.transferToImageBitmap();
}

function stamp(context, x, y, sprite) {
  const corner = (centre) => Math.round(centre * devicePixelRatio - sprite.width / 2);
  for (let i = 0; i < x.length; i++) context.drawImage(sprite, corner(x[i]), corner(y[i]));
  sprite.close();
}

const checksum = (pixels) => pixels.reduce((sum, at) => (Math.imul(sum, 31) + (64 * at || 0)) | 0, 0);

/** The rows do not move during a drag, so a large cloud is stamped once and kept as an image. */
function layerOf({ width, height }, x, y, marker, scale) {
  const key = JSON.stringify([width, height, checksum(x), checksum(y), marker, scale]);
  let layer = layers.get(key);
  if (!layer) {
    const canvas = new OffscreenCanvas(width, height);
    stamp(canvas.getContext("2d"), x, y, spriteOf(marker, scale));
    layer = canvas.transferToImageBitmap();
  }
  layers.delete(key); // a Map keeps its order, so the least recently used comes first
  layers.set(key, layer);
  if (layers.size > MOST_LAYERS) layers.delete(layers.keys().next().value);
  return layer;
}

/** x and y are in CSS pixels. */
export function paintMarkers(/** @type {Pen} */ context, x, y, marker, /** @type {View} */ view) {
  const scale = view.zoom * devicePixelRatio;
  context.save();
  context.resetTransform();
  if (x.length < MANY) stamp(context, x, y, spriteOf(marker, scale));
  else context.drawImage(layerOf(context.canvas, x, y, marker, scale), 0, 0);
  context.restore();
}
