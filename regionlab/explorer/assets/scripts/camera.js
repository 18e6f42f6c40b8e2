// From exponents to pixels. Each axis is first scaled to run from 0 to 1: the "unit box".

export const HOME = { yaw: 0.6, pitch: 0.38, zoom: 1, centre: [0.5, 0.5, 0.5] };
const MAX_PITCH = 1.45;
const MAX_ZOOM = 4096;
const RADIANS_PER_PIXEL = 0.01;
const FLAT_MARGINS = { left: 52, right: 16, top: 10, bottom: 24 };
const SOLID_MARGINS = { across: 130, down: 64 };

export const dot = (a, b) => a.reduce((sum, value, k) => sum + value * b[k], 0);
const clamp = (value, low, high) => Math.min(Math.max(value, low), high);

export const turned = (camera, across, down) => ({
  ...camera,
  yaw: camera.yaw - across * RADIANS_PER_PIXEL,
  pitch: clamp(camera.pitch + down * RADIANS_PER_PIXEL, -MAX_PITCH, MAX_PITCH),
});

// `centre` is in the unit box, and is moved as far as needed to keep the view inside it.
export function zoomed(camera, wanted, centre) {
  const zoom = clamp(wanted, 1, MAX_ZOOM);
  const inside = (middle, k) => clamp(centre[k] ?? middle, 0.5 / zoom, 1 - 0.5 / zoom);
  return { ...camera, zoom, centre: HOME.centre.map(inside) };
}

function flatProjection(camera, width, height) {
  const { left, right, top, bottom } = FLAT_MARGINS;
  const frame = { x: left, y: top, width: width - left - right, height: height - top - bottom };
  const inFrame = (value, k) => (value - camera.centre[k]) * camera.zoom + 0.5;
  return {
    frame,
    place: ([x, y]) => [
      left + inFrame(x, 0) * frame.width,
      top + (1 - inFrame(y, 1)) * frame.height,
    ],
    unplace: ([x, y]) =>
      [(x - left) / frame.width, 1 - (y - top) / frame.height].map(
        (share, k) => (share - 0.5) / camera.zoom + camera.centre[k],
      ),
  };
}

// A parallel projection, as seen from the direction `eye`.
function solidProjection(camera, width, height) {
  const { sin, cos, abs, SQRT2 } = Math;
  const { yaw, pitch, zoom, centre } = camera;
  const eye = [cos(pitch) * cos(yaw), cos(pitch) * sin(yaw), sin(pitch)];
  const right = [-sin(yaw), cos(yaw), 0];
  const up = [-sin(pitch) * cos(yaw), -sin(pitch) * sin(yaw), cos(pitch)];
  const boxHeight = cos(pitch) + SQRT2 * abs(sin(pitch));
  const across = (zoom * Math.min(width - SOLID_MARGINS.across, 1.25 * height)) / SQRT2;
  const down = Math.min(across, (zoom * (height - SOLID_MARGINS.down)) / boxHeight);
  return {
    eye,
    frame: { x: 0, y: 0, width, height },
    place(unit) {
      const offset = unit.map((value, k) => value - centre[k]);
      return [width / 2 + across * dot(offset, right), height / 2 - 14 - down * dot(offset, up)];
    },
  };
}

// `order` gives the column of a point that each axis shows, and `limits` each column's end.
export function projection(camera, width, height, order, limits) {
  const isSolid = order.length === 3;
  const basic = (isSolid ? solidProjection : flatProjection)(camera, width, height);
  const toUnit = (point) =>
    order.map((column) => (point[column] ?? limits[column]) / limits[column]);
  return {
    ...basic,
    camera,
    isSolid,
    order,
    toUnit,
    toScreen: (point) => basic.place(toUnit(point)),
    fromScreen: (pixel) =>
      limits.map((limit, column) => limit * basic.unplace(pixel)[order.indexOf(column)]),
    // A face's outward normal in the unit box, of length 1.
    normalOf({ normal }) {
      const scaled = order.map((column) => normal[column] * limits[column]);
      return scaled.map((value) => value / Math.hypot(...scaled));
    },
  };
}
