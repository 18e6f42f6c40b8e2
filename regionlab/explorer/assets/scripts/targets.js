// Finding what lies under the pointer, and pinning it.

import { dot } from "camera";
import { isInFront, ringPixels } from "layers";
import { change, pinned } from "store";

// In pixels.
const REACH = { mouse: { mark: 13, edge: 7 }, touch: { mark: 26, edge: 14 } };

const minus = (a, b) => a.map((value, k) => value - b[k]);
const cross = (a, b) => a[0] * b[1] - a[1] * b[0];

// A weighted mean of points. Along an axis with no limit it has no value.
const blend = (points, weights) =>
  points[0].map((_, k) =>
    points.some((p) => p[k] === null)
      ? null
      : dot(
          points.map((p) => p[k]),
          weights,
        ),
  );

function markTargets({ region, nonAdaptive, runs, maxMin }) {
  const corners = (shape, kind, count) =>
    shape.corners.slice(0, count).map((point, index) => ({ kind, index, point }));
  return [
    ...corners(region, "vertex"),
    ...(maxMin ? [{ kind: "maxMin", point: maxMin.point }] : []),
    ...runs.map(({ place }, index) => ({ kind: "simulated", index, point: place })),
    ...(nonAdaptive ? corners(nonAdaptive, "nonAdaptive", nonAdaptive.paretoCount) : []),
  ];
}

function nearestMark(view, layers, pixel, reach) {
  const near = markTargets(layers)
    .map((target) => ({
      target,
      distance: Math.hypot(...minus(view.toScreen(target.point), pixel)),
    }))
    .filter(({ distance }) => distance <= reach)
    .sort((a, b) => a.distance - b.distance)
    .map(({ target }) => target);
  // The max-min mark often lies close to a vertex, and then the vertex wins.
  return near.find((target) => target.kind !== "maxMin") ?? near[0];
}

function nearestEdge(view, shape, pixel, reach) {
  const hits = shape.faces.flatMap((face, index) => {
    if (face.kind !== "facet" || face.ring.length < 2) return [];
    const [from, to] = ringPixels(view, shape, face);
    const along = minus(to, from);
    const share = Math.min(Math.max(dot(minus(pixel, from), along) / dot(along, along), 0), 1);
    const distance = Math.hypot(...minus(blend([from, to], [1 - share, share]), pixel));
    const point = blend(
      face.ring.map((corner) => shape.corners[corner]),
      [1 - share, share],
    );
    return distance <= reach ? [{ kind: "facet", index, point, distance }] : [];
  });
  return hits.sort((a, b) => a.distance - b.distance)[0];
}

function pointOfPlane(view, scales, shape, pixel) {
  const { x, y, width, height } = view.frame;
  if (pixel[0] < x || pixel[0] > x + width || pixel[1] < y || pixel[1] > y + height) return null;
  const point = view.fromScreen(pixel);
  const [best] = shape.corners;
  const scaled = point.map((e, column) => (scales[column].hasScale ? e : 0));
  return { kind: "point", point: scaled.map((e, column) => (best?.[column] === null ? null : e)) };
}

// The weights that make `pixel` a mean of a triangle's corners, if it lies in the triangle.
function weightsIn([a, b, c], pixel) {
  const area = cross(minus(b, a), minus(c, a));
  const weights = [
    [b, c],
    [c, a],
    [a, b],
  ].map(([p, q]) => cross(minus(p, pixel), minus(q, pixel)) / area);
  return area && weights.every((weight) => weight >= 0) ? weights : null;
}

function pointOfSurface(view, shape, pixel) {
  for (const [index, face] of shape.faces.entries()) {
    if (!isInFront(view, face)) continue;
    const [first, ...rest] = face.ring.map((corner) => shape.corners[corner]);
    for (let k = 1; k < rest.length; k++) {
      const triangle = [first, rest[k - 1], rest[k]];
      const weights = weightsIn(triangle.map(view.toScreen), pixel);
      if (!weights) continue;
      const point = blend(triangle, weights);
      return face.kind === "facet" ? { kind: "facet", index, point } : { kind: "point", point };
    }
  }
  return null;
}

export function targetAt({ view, scales, layers }, pixel, pointerType) {
  const reach = REACH[pointerType] ?? REACH.mouse;
  const mark = nearestMark(view, layers, pixel, reach.mark);
  if (mark) return mark;
  if (view.isSolid) return pointOfSurface(view, layers.region, pixel);
  return (
    nearestEdge(view, layers.region, pixel, reach.edge) ??
    pointOfPlane(view, scales, layers.region, pixel)
  );
}

export function isSame(a, b) {
  if (!a || !b || a.kind !== b.kind) return false;
  return a.kind === "point" ? String(a.point) === String(b.point) : a.index === b.index;
}

// Pinning the pinned target again lets it go. Only a point that has no number is kept by its place.
export function pin(target) {
  const { kind, index, point } = target ?? {};
  const kept = { kind, index, point: ["point", "facet"].includes(kind) ? point : undefined };
  const isLetGo = !target || isSame(target, pinned());
  change(() => ({ pin: isLetGo ? null : kept }), { isMinor: true });
}
