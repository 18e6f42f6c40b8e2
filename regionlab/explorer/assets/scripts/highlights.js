// Marking what is pinned and what is pointed at in the picture, with a readout beside it.

import { byId, whenChanged } from "dom";
import { ringPixels } from "layers";
import { COLOURS, disc, lines, polygon } from "marks";
import { chance, number } from "numbers";
import { drawn } from "picture";
import { isPending, pinned, pointed, state } from "store";
import { isSame } from "targets";
import { hasChances, horizon, runOf, symbols, titleOf } from "words";

const READOUT_DISTANCE = 16;
const MARK_RADIUS = 9;

const readout = byId("readout");

function marksOf(target, isPinned) {
  const { view, layers } = drawn;
  const look = { fill: "none", stroke: COLOURS.ink, "stroke-width": isPinned ? 2.5 : 1.2 };
  const marks = [];
  if (target.kind === "facet") {
    const ring = ringPixels(view, layers.region, layers.region.faces[target.index]);
    marks.push(
      polygon(ring, { ...look, fill: COLOURS.region, "fill-opacity": 0.25, "stroke-width": 3 }),
    );
  }
  if (!target.point) return marks;
  const [x, y] = drawn.view.toScreen(target.point);
  if (!view.isSolid) {
    const { frame } = view;
    const guide = [
      [frame.x, y],
      [x, y],
      [x, frame.y + frame.height],
    ];
    marks.push(lines([guide], COLOURS.muted, 1, { "stroke-dasharray": "2 3" }));
  }
  return [...marks, disc([x, y], MARK_RADIUS, { ...look, class: isPinned ? "pinned" : "pointed" })];
}

function showReadout(target, isPinned) {
  readout.hidden = !target?.point;
  if (readout.hidden) return;
  // A run has a horizon of its own.
  const isRun = target.kind === "simulated";
  const withChances = hasChances() && !isRun;
  const exponents = drawn.view.order.map((column) => {
    const exponent = (isRun ? runOf(target) : target).point[column];
    const meaning = exponent && withChances ? `: ${chance(exponent, horizon())}` : "";
    return `${symbols()[column]} = ${number(exponent, 3)}${meaning}`;
  });
  const title = titleOf(target) + (withChances ? `, at T = ${number(horizon())}` : "");
  readout.textContent = [title, ...exponents].join("\n");
  readout.classList.toggle("of-pinned", isPinned);
  placeReadout(drawn.view.toScreen(target.point), isPinned);
}

function besideOf([x, y], [width, height], room) {
  return [
    x + READOUT_DISTANCE + width < room.width ? x + READOUT_DISTANCE : x - READOUT_DISTANCE - width,
    y - READOUT_DISTANCE > height ? y - READOUT_DISTANCE - height : y + READOUT_DISTANCE,
  ];
}

// The corner of the frame in which it hides least: never its own point, and few other marks.
function emptiestCorner(pixel, [width, height]) {
  const { view, layers } = drawn;
  const { frame } = view;
  const corners = [frame.x + frame.width - width, frame.x].flatMap((left) =>
    [frame.y, frame.y + frame.height - height].map((top) => [left, top]),
  );
  const { x: plotLeft, y: plotTop } = byId("plot").getBoundingClientRect();
  const labels = [...byId("drawing").querySelectorAll("text")]
    .map((text) => text.getBoundingClientRect())
    .map((box) => [box.x + box.width / 2 - plotLeft, box.y + box.height / 2 - plotTop]);
  const vertices = layers.region.corners.slice(0, layers.region.paretoCount).map(view.toScreen);
  function cost([left, top]) {
    const hides = (margin) => (at) =>
      [at[0] - left, left + width - at[0], at[1] - top, top + height - at[1]].every(
        (inside) => inside > -margin,
      );
    if (hides(READOUT_DISTANCE)(pixel)) return Infinity;
    return 3 * vertices.filter(hides(MARK_RADIUS)).length + labels.filter(hides(0)).length;
  }
  return corners.reduce((best, corner) => (cost(corner) < cost(best) ? corner : best));
}

function placeReadout(pixel, isPinned) {
  const room = byId("canvas").getBoundingClientRect();
  const size = [readout.offsetWidth, readout.offsetHeight];
  const [left, top] = isPinned ? emptiestCorner(pixel, size) : besideOf(pixel, size, room);
  readout.style.left = `${Math.max(0, Math.min(left, room.width - size[0]))}px`;
  readout.style.top = `${Math.max(0, Math.min(top, room.height - size[1]))}px`;
}

export const showHighlights = whenChanged(
  () => [drawn, pointed, state.pin, state.horizon, isPending()],
  () => {
    const kept = pinned();
    byId("highlights").replaceChildren(
      ...(pointed ? marksOf(pointed, false) : []),
      ...(kept ? marksOf(kept, true) : []),
    );
    showReadout(pointed ?? kept, !pointed || isSame(pointed, kept));
  },
);
