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
  return [...marks, disc([x, y], 9, { ...look, class: isPinned ? "pinned" : "pointed" })];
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

// Always inside the picture, and clear of its point. That of a pinned point goes to the corner
// that is farthest from it, and so hides none of its neighbours.
function placeReadout([x, y], isPinned) {
  const room = byId("canvas").getBoundingClientRect();
  const { offsetWidth: width, offsetHeight: height } = readout;
  const [right, bottom] = [room.width - width, room.height - height];
  const beside = [
    x + READOUT_DISTANCE < right ? x + READOUT_DISTANCE : x - READOUT_DISTANCE - width,
    y - READOUT_DISTANCE > height ? y - READOUT_DISTANCE - height : y + READOUT_DISTANCE,
  ];
  const corner = [x < room.width / 2 ? right : 0, y < room.height / 2 ? bottom : 0];
  const [left, top] = isPinned ? corner : beside;
  readout.style.left = `${Math.max(0, Math.min(left, right))}px`;
  readout.style.top = `${Math.max(0, Math.min(top, bottom))}px`;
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
