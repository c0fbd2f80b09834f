// Draws lit ground, and a ghost above it, pixel by pixel. It needs no GPU.
//
// The camera is orthographic and never rolls, so each column of the image is one straight line
// across the ground. Walking it from front to back, whatever rises over the horizon so far is seen.

import { SHADES, shadesOf } from "./fields.js";
import { channels } from "./wire.js";

const [SLOPE, TOP] = [1, 2];
const GHOST_RINGS = 9; // from the floor to the top of the axis

/** How brightly each node is lit by a lamp over the viewer's left shoulder; 1 on level ground. */
function lighting(heights, side, /** @type {Camera} */ { cos, sin, extent, rise }) {
  const lit = new Float32Array(heights.length);
  const [alongX, alongY] = extent.map((length) => (rise * side) / (2 * length));
  for (let i = 0; i < side; i++) {
    const [front, back] = [Math.max(i - 1, 0) * side, Math.min(i + 1, side - 1) * side];
    for (let j = 0; j < side; j++) {
      const here = i * side;
      const dx = (heights[here + Math.min(j + 1, side - 1)] - heights[here + Math.max(j - 1, 0)]) * alongX;
      const dy = (heights[back + j] - heights[front + j]) * alongY;
      const facing = 0.62 * (dx * cos - dy * sin) + 0.2 * (dx * sin + dy * cos) + 0.76;
      lit[here + j] = 0.72 + 0.37 * (facing / Math.sqrt(1 + dx * dx + dy * dy));
    }
  }
  return lit;
}

/** The nearest and farthest depth at which a column of the image crosses the floor. */
function crossing(across, /** @type {Camera} */ { cos, sin, extent }) {
  let [near, far] = [-Infinity, Infinity];
  for (const [start, slope, length] of [
    [across * cos, sin, extent[0]],
    [-across * sin, cos, extent[1]],
  ]) {
    const [a, b] = [(-length / 2 - start) / (slope || 1e-9), (length / 2 - start) / (slope || 1e-9)];
    [near, far] = [Math.max(near, Math.min(a, b)), Math.min(far, Math.max(a, b))];
  }
  return [near, far];
}

/** For each pixel: the ground's colour, part and depth, and the ghost's ring and lighting. */
function survey({ ground, ghost, side, flat, colorscale, topColour }, camera, width, height, scale) {
  const { cos, sin, extent } = camera;
  const bytes = new Uint8ClampedArray(4 * width * height);
  const parts = new Uint8Array(width * height);
  const rings = new Uint8Array(width * height);
  const depths = new Float32Array(width * height);
  const sheen = new Float32Array(ghost ? width * height : 0);
  const shades = new Uint8Array(shadesOf(colorscale).buffer);
  const [topRed, topGreen, topBlue] = channels(topColour);
  const groundLit = lighting(ground, side, camera);
  const ghostLit = ghost && lighting(ghost, side, camera);
  const [base, perDepth, perHeight] = [camera.base, camera.perDepth, camera.perHeight].map((x) => x * scale);
  const step = Math.min(0.7 / side, 3 / perDepth);
  const [last, toShade] = [side - 1.001, (SHADES - 1) / flat];
  const [perX, perY] = [last / extent[0], last / extent[1]];

  for (let x = 0; x < width; x++) {
    const across = ((x + 0.5) / scale - camera.centre) / camera.perAcross;
    const [near, far] = crossing(across, camera);
    if (near >= far) continue;
    const steps = Math.ceil((far - near) / step);
    let horizon = Math.min(height, Math.round(base - near * perDepth));
    let ghostHorizon = horizon;
    let y0 = base - near * perDepth, z0 = 0, lit0 = 0.8, ghostY0 = y0, ghostZ0 = 0;
    for (let n = 0; n <= steps; n++) {
      const depth = near + ((far - near) * n) / steps;
      const u = Math.abs((across * cos + depth * sin) * perX + last / 2);
      const v = Math.abs((depth * cos - across * sin) * perY + last / 2);
      const k = (v | 0) * side + (u | 0);
      const right = u - (u | 0), back = v - (v | 0);
      const floor = base - depth * perDepth;

      const z = bilinear(ground, k, side, right, back);
      const y = floor - Math.min(z, flat) * perHeight;
      const lit = bilinear(groundLit, k, side, right, back);
      while (horizon > 0 && horizon - 0.5 > y) {
        const pixel = --horizon * width + x;
        const share = Math.min(1, Math.max(0, (y0 - horizon - 0.5) / (y0 - y)));
        const level = z0 + share * (z - z0);
        depths[pixel] = depth;
        if (level >= flat && z0 >= flat) {
          parts[pixel] = TOP;
          bytes[4 * pixel] = topRed;
          bytes[4 * pixel + 1] = topGreen;
          bytes[4 * pixel + 2] = topBlue;
        } else {
          const shade = 4 * ((Math.min(level, flat) * toShade) | 0);
          const light = lit0 + share * (lit - lit0);
          parts[pixel] = SLOPE;
          for (let c = 0; c < 3; c++) bytes[4 * pixel + c] = shades[shade + c] * light;
        }
        bytes[4 * pixel + 3] = 255;
      }
      y0 = y;
      z0 = z;
      lit0 = lit;
      if (!ghost) continue;

      const ghostZ = bilinear(ghost, k, side, right, back);
      const ghostY = floor - ghostZ * perHeight;
      ghostHorizon = Math.min(ghostHorizon, horizon + 1);
      while (ghostZ > flat && ghostHorizon > 0 && ghostHorizon - 0.5 > ghostY) {
        const pixel = --ghostHorizon * width + x;
        const share = Math.min(1, Math.max(0, (ghostY0 - ghostHorizon - 0.5) / (ghostY0 - ghostY)));
        const level = ghostZ0 + share * (ghostZ - ghostZ0);
        if (level <= flat) continue;
        rings[pixel] = 1 + Math.min(200, (level - flat) * GHOST_RINGS);
        sheen[pixel] = bilinear(ghostLit, k, side, right, back);
      }
      ghostY0 = ghostY;
      ghostZ0 = ghostZ;
    }
  }
  return { bytes, parts, rings, depths, sheen };
}

function bilinear(values, k, side, right, back) {
  const front = values[k] + right * (values[k + 1] - values[k]);
  return front + back * (values[k + side] + right * (values[k + side + 1] - values[k + side]) - front);
}

/** Lays a colour over a pixel that may be clear. */
function tint(bytes, pixel, colour, opacity) {
  const at = 4 * pixel;
  const under = (bytes[at + 3] / 255) * (1 - opacity);
  for (let c = 0; c < 3; c++) {
    bytes[at + c] = (colour[c] * opacity + bytes[at + c] * under) / (opacity + under);
  }
  bytes[at + 3] = 255 * (opacity + under);
}

/**
 * `ground` and `ghost` are square grids of heights from 0 to 1; the ground is cut level at `flat`.
 * The image has `scale` pixels to each of the camera's. `sees` says if a point on the ground shows.
 */
export function renderTerrain(terrain, /** @type {Camera} */ camera, size, scale) {
  const [width, height] = [Math.round(size.width * scale), Math.round(size.height * scale)];
  const { bytes, parts, rings, depths, sheen } = survey(terrain, camera, width, height, scale);
  const [rim, mist] = [terrain.rimColour, terrain.ghostColour].map((c) => c && channels(c));
  const thick = Math.max(1, Math.round(scale * (size.height > 450 ? 1.5 : 0.9)));
  const [down, fine] = [thick * width, Math.max(1, Math.round(0.9 * scale))];
  for (let pixel = down; pixel < parts.length - down; pixel++) {
    const ring = rings[pixel];
    if (ring) {
      const edge = ring !== rings[pixel - fine * width] || ring !== rings[pixel - fine] || !rings[pixel + fine];
      const shadow = Math.max(0, 1.05 - sheen[pixel]);
      tint(bytes, pixel, mist, Math.min(1, terrain.ghostOpacity * (0.5 + 2.4 * shadow) + (edge ? 0.4 : 0)));
    }
    if (rim && parts[pixel] === TOP) {
      const around = parts[pixel - down] & parts[pixel + down] & parts[pixel - thick] & parts[pixel + thick];
      if (around !== TOP) tint(bytes, pixel, rim, 1);
    }
  }
  const sees = (x, y, depth) => {
    const pixel = Math.floor(y * scale) * width + Math.floor(x * scale);
    return !parts[pixel] || depths[pixel] > depth - 0.04;
  };
  return { image: new ImageData(bytes, width, height), sees };
}
