// Painting a shape from shapes.py: a polygon, or a closed solid.

import { dot } from "camera";
import { svg } from "dom";
import { COLOURS, DASHES, disc, lines, polygon } from "marks";

const MANY_VERTICES = 60;
const LIGHT = [0.3, 0.5, 0.81];

export const isInFront = (view, face) => !view.isSolid || dot(view.normalOf(face), view.eye) > 0;

export const ringPixels = (view, shape, { ring }) =>
  ring.map((corner) => view.toScreen(shape.corners[corner]));

function outline(view, shape, faces, ...look) {
  const closed = (pixels) => [...pixels, ...(pixels.length > 2 ? [pixels[0]] : [])];
  const edges = new Map();
  // Each edge is drawn once, or the dashes of two faces would fill one another's gaps.
  for (const face of faces.filter(({ kind }) => view.isSolid || kind !== "wall")) {
    closed(face.ring).reduce((from, to) => {
      edges.set(`${Math.min(from, to)},${Math.max(from, to)}`, [from, to]);
      return to;
    });
  }
  return lines(
    [...edges.values()].map((ring) => ringPixels(view, shape, { ring })),
    ...look,
  );
}

// A polygon's corners by their angle, after the origin.
function area(view, shape, colour, opacity) {
  const angle = (corner) => Math.atan2(...view.toUnit(corner));
  const around = shape.corners
    .filter((corner) => corner.some((e) => e !== 0))
    .sort((a, b) => angle(a) - angle(b));
  return polygon([[0, 0], ...around].map(view.toScreen), {
    class: "area",
    fill: colour,
    "fill-opacity": opacity,
  });
}

function shadedFace(view, shape, face, colour) {
  const light = dot(view.normalOf(face), LIGHT);
  const look = {
    class: `face ${face.kind}`,
    fill: colour,
    "fill-opacity": (0.36 - 0.24 * light).toFixed(3),
  };
  return polygon(ringPixels(view, shape, face), look);
}

// The Pareto vertices, and smaller, the other corners that have a limit.
function cornerMarks(view, shape, colour, size) {
  const radius = shape.paretoCount > MANY_VERTICES ? size / 2.5 : size;
  const seen = new Set(
    shape.faces.filter((face) => isInFront(view, face)).flatMap(({ ring }) => ring),
  );
  return shape.corners.map((corner, k) => {
    const look = { fill: colour, opacity: seen.has(k) ? 1 : 0.35 };
    if (k < shape.paretoCount)
      return disc(view.toScreen(corner), radius, { ...look, class: "vertex" });
    return (
      !corner.includes(null) &&
      disc(view.toScreen(corner), radius / 2, { ...look, class: "corner" })
    );
  });
}

export function filledLayer(view, shape, name) {
  const colour = COLOURS[name];
  const front = shape.faces.filter((face) => isInFront(view, face));
  const back = shape.faces.filter((face) => !isInFront(view, face));
  const fills = view.isSolid
    ? front.map((face) => shadedFace(view, shape, face, colour))
    : [area(view, shape, colour, name === "region" ? 0.16 : 0.08)];
  const dashes = { "stroke-dasharray": DASHES[name] ?? "none" };
  const closed = front.filter(({ kind }) => kind !== "open");
  const width = view.isSolid ? (shape.paretoCount > MANY_VERTICES ? 0.6 : 1.5) : 2.5;
  return svg(
    "g",
    { class: name },
    outline(view, shape, back, colour, 0.8, { opacity: 0.3 }),
    ...fills,
    outline(view, shape, closed, colour, width, dashes),
    ...cornerMarks(view, shape, colour, name === "region" ? 5 : 3),
  );
}

export function outlineLayer(view, shape, name, colour = COLOURS[name], dashes = DASHES[name]) {
  const front = shape.faces.filter((face) => isInFront(view, face) && face.kind !== "open");
  return outline(view, shape, front, colour, 1.4, { class: name, "stroke-dasharray": dashes });
}

export function stretched(shape, factor) {
  return { ...shape, corners: shape.corners.map((corner) => corner.map((e) => e && e * factor)) };
}
