// Marking the selection in the picture, with a readout beside it.

import { exponentName } from "data";
import { byId } from "dom";
import { horizon, horizonChanged } from "horizon";
import { ringPixels } from "layers";
import { COLOURS, disc, lines, polygon } from "marks";
import { chance, number } from "numbers";
import { drawn, redrawn } from "picture";
import { isSame, selection, selectionChanged } from "selection";
import { shown } from "shown";
import { titleOf } from "words";

const READOUT_DISTANCE = 16;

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
  const [x, y] = view.toScreen(target.point);
  if (!view.isSolid) {
    const { frame } = view;
    const guides = [
      [
        [frame.x, y],
        [x, y],
        [x, frame.y + frame.height],
      ],
    ];
    marks.push(lines(guides, COLOURS.muted, 1, { "stroke-dasharray": "2 3" }));
  }
  return [...marks, disc([x, y], 9, { ...look, class: isPinned ? "pinned" : "pointed" })];
}

function showReadout(target, isPinned) {
  const readout = byId("readout");
  readout.hidden = !target?.point;
  if (readout.hidden) return;
  const exponents = drawn.view.order.map((column) => {
    const exponent = target.point[column];
    const meaning = exponent ? `: ${chance(exponent, horizon())}` : "";
    return `${exponentName(shown.view.pairs[column])} = ${number(exponent, 3)}${meaning}`;
  });
  readout.textContent = [`${titleOf(target)}, at T = ${number(horizon())}`, ...exponents].join(
    "\n",
  );
  readout.classList.toggle("of-pinned", isPinned);
  // That of a pinned point stays in a corner, where it hides no other vertex.
  readout.style.left = readout.style.top = "";
  if (!isPinned) placeBeside(readout, target.point);
}

function placeBeside(readout, point) {
  // Above and to the right of the point if there is room, and always inside the picture.
  const room = byId("canvas").getBoundingClientRect();
  const { offsetWidth: width, offsetHeight: height } = readout;
  const [x, y] = drawn.view.toScreen(point);
  const left =
    x + READOUT_DISTANCE + width < room.width ? x + READOUT_DISTANCE : x - READOUT_DISTANCE - width;
  const top = y - READOUT_DISTANCE > height ? y - READOUT_DISTANCE - height : y + READOUT_DISTANCE;
  readout.style.left = `${Math.max(0, Math.min(left, room.width - width))}px`;
  readout.style.top = `${Math.max(0, Math.min(top, room.height - height))}px`;
}

function highlight() {
  if (!drawn.view) return;
  const { pointed, pinned } = selection;
  byId("highlights").replaceChildren(
    ...(pointed ? marksOf(pointed, false) : []),
    ...(pinned ? marksOf(pinned, true) : []),
  );
  showReadout(pointed ?? pinned, !pointed || isSame(pointed, pinned));
}

for (const cause of [redrawn, selectionChanged, horizonChanged]) cause.listen(highlight);
