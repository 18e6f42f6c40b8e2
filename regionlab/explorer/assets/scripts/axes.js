// How far each axis runs, and its grid, ticks and letter.

import { AXIS_LETTERS } from "data";
import { svg } from "dom";
import { COLOURS, label, lines } from "marks";
import { number, roundStep } from "numbers";

const PIXELS_PER_TICK = 70;
const PIXELS_PER_LETTER = 8;
const MAX_NAME = 10;
const HEADROOM = 1.12;
// While a number is dragged the axes hold still, unless the region outgrows them or gets lost.
const GROWTH = 1.3;
const LEAST_FILL = 0.35;
// On an axis that ends at ∞, no number stands past this share of it.
const LAST_FINITE_TICK = 0.88;

let kept = { key: null, limits: [] };

export const forgetScales = () => (kept = { key: null, limits: [] });

// For each column: its `limit`, whether it `hasScale`, and whether it `isUnbounded` for some point.
// The limits are kept for as long as `key` is the same.
export function axisScales(points, key) {
  const columns = points[0].map((_, column) => points.map((point) => point[column]));
  const largest = columns.map((values) => values.reduce((most, value) => Math.max(most, value), 0));
  const limits = largest.map((most, column) => {
    const before = kept.key === key ? kept.limits[column] : 0;
    if (!before || most < LEAST_FILL * before) return HEADROOM * most;
    return most > 0.98 * before ? GROWTH * most : before;
  });
  kept = { key, limits };
  return limits.map((limit, column) => ({
    limit: limit || 1,
    hasScale: limit > 0,
    isUnbounded: columns[column].includes(null),
  }));
}

// Each is [position in the unit box, text], for the stretch from `low` to `high`.
function ticks({ limit, hasScale, isUnbounded }, pixels, low = 0, high = 1) {
  const end = isUnbounded && high >= 1 ? [[1, "∞"]] : [];
  if (!hasScale) return [...(low <= 0 ? [[0, "0"]] : []), ...end];
  const step = roundStep(((high - low) * limit) / Math.max(pixels / PIXELS_PER_TICK, 3.5));
  const [first, last] = [Math.ceil((low * limit) / step - 1e-9), Math.floor((high * limit) / step)];
  const values = Array.from({ length: last - first + 1 }, (_, k) => (first + k) * step);
  const marks = values.map((value) => [value / limit, number(value, 10)]);
  return [...marks.filter(([at]) => !isUnbounded || at <= LAST_FINITE_TICK), ...end];
}

function flatAxes({ camera, frame, place }, scales) {
  const { x: left, y: top, width, height } = frame;
  const [right, bottom] = [left + width, top + height];
  const [across, up] = [width, height].map((pixels, k) => {
    const [low, high] = [-0.5, 0.5].map((side) => camera.centre[k] + side / camera.zoom);
    return ticks(scales[k], pixels, low, high).map(([at, text]) => [place([at, at])[k], text]);
  });
  const upright = (x) => [top, bottom].map((y) => [x, y]);
  const level = (y) => [left, right].map((x) => [x, y]);
  return [
    lines([...across.map(([x]) => upright(x)), ...up.map(([y]) => level(y))], COLOURS.grid),
    lines([upright(left), level(bottom)], COLOURS.muted),
    svg("g", { class: "ticks-x" }, ...across.map(([x, text]) => label([x, bottom + 14], text))),
    svg("g", { class: "ticks-y" }, ...up.map(([y, text]) => label([left - 8, y], text, "end"))),
  ];
}

// The edge of the unit box that carries an axis's ticks: on the floor in front, or at the left.
function tickedEdge({ eye, place }, axis) {
  const near = eye.map((towards) => Number(towards > 0));
  if (axis < 2) return near.with(2, 1 - near[2]);
  const sides = [0, 1].map((k) => near.with(k, 1 - near[k]));
  return place(sides[0])[0] < place(sides[1])[0] ? sides[0] : sides[1];
}

// Only a short name is put beside its letter. All are spelt out under the picture.
function title({ camera, frame }, axis, name, [x, y]) {
  const text = name.length > MAX_NAME ? AXIS_LETTERS[axis] : `${AXIS_LETTERS[axis]}: ${name}`;
  const half = camera.zoom === 1 ? (PIXELS_PER_LETTER * text.length) / 2 : -Infinity;
  const inside = Math.min(Math.max(x, half), frame.width - half);
  return label([inside, y], text, "middle", { fill: COLOURS.ink, "font-weight": 600 });
}

function solidAxis(view, scale, axis, name) {
  const { place, eye } = view;
  const edge = tickedEdge(view, axis);
  const ends = [0, 1].map((at) => place(edge.with(axis, at)));
  const along = [ends[1][0] - ends[0][0], ends[1][1] - ends[0][1]];
  const length = Math.hypot(...along) || 1;
  const middle = place([0.5, 0.5, 0.5]);
  const across = [along[1] / length, -along[0] / length];
  const side = Math.sign(
    across[0] * (ends[0][0] - middle[0]) + across[1] * (ends[0][1] - middle[1]),
  );
  const beside = (at, distance) =>
    place(edge.with(axis, at)).map(
      (pixel, k) => pixel + side * across[k] * distance * (k ? 1 : 1.5),
    );

  // An axis that is seen almost end on has no room for ticks.
  const marked = length < 45 ? [] : ticks(scale, length);
  const far = eye.map((towards) => Number(towards <= 0));
  const grid = marked.flatMap(([at]) => {
    const corner = far.with(axis, at);
    const others = [0, 1, 2].filter((k) => k !== axis);
    return others.map((k) => [place(corner), place(corner.with(k, 1 - far[k]))]);
  });
  return [
    lines(grid, COLOURS.grid),
    lines([ends], COLOURS.muted),
    svg(
      "g",
      { class: `ticks-${AXIS_LETTERS[axis]}` },
      ...marked.map(([at, text]) => label(beside(at, 13), text)),
    ),
    title(view, axis, name, axis === 2 ? [ends[1][0], ends[1][1] - 18] : beside(0.5, 34)),
  ];
}

// `scales` and `names` are in the order of the axes.
export function axisMarks(view, scales, names) {
  if (!view.isSolid) return flatAxes(view, scales);
  return scales.flatMap((scale, axis) => solidAxis(view, scale, axis, names[axis]));
}
