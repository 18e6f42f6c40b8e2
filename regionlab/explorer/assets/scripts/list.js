// The table of vertices or of facets. It is one tab stop: the arrows move in it, and Enter pins.

import { data, hasShortSymbol } from "data";
import { byId, cell, element, numberCell, row, table } from "dom";
import { number, tellingDigits } from "numbers";
import { overlayChanged, simulated } from "overlays";
import { isSame, pin, pointAt, selection, selectionChanged } from "selection";
import { inAxisOrder, shown, viewShown } from "shown";
import { inequality } from "words";

const HINTS = {
  vertices:
    "A vertex is a best corner. Each has a policy: a rule for which sources to read in a slot.",
  facets: "A facet is a side of the region: an inequality that the exponents obey.",
};

const list = byId("list");
let listing = "vertices";
// Each is { target, line }.
let entries = [];

const facets = () => shown.view.shape.faces.filter((face) => face.kind === "facet");

// A symbol breaks at the bar, before it breaks anywhere else.
function columnTitle([declared, truth]) {
  const { shortNames } = data;
  if (!hasShortSymbol([declared, truth])) return `when ${shortNames[truth]} is true`;
  return element("span", {}, `e(${shortNames[declared]}|`, element("wbr"), `${shortNames[truth]})`);
}

function vertexEntries() {
  const { shape, maxMin } = shown.view;
  const vertices = shape.corners.slice(0, shape.paretoCount);
  const digits = tellingDigits(vertices);
  const entry = (target, name, places = digits) => ({
    target,
    line: row(
      numberCell(name),
      ...inAxisOrder(target.point).map((exponent) => numberCell(number(exponent, places))),
    ),
  });
  const runs = simulated.answer()?.runs ?? [];
  return [
    ...(maxMin ? [entry({ kind: "maxMin", point: maxMin.point }, "max-min")] : []),
    ...vertices.map((point, index) => entry({ kind: "vertex", index, point }, String(index + 1))),
    ...runs.map(({ point, horizon }, index) =>
      entry({ kind: "run", index, point }, `T = ${horizon}`, 3),
    ),
  ];
}

function facetEntries() {
  return facets().map((face, index) => ({
    target: { kind: "facet", index },
    line: row(numberCell(String(index + 1)), cell(inequality(face))),
  }));
}

function onKey(event, position) {
  const next = { ArrowDown: position + 1, ArrowUp: position - 1, Home: 0, End: entries.length - 1 }[
    event.key
  ];
  if (next !== undefined) entries[next]?.line.focus();
  else if (event.key === "Enter" || event.key === " ") pin(entries[position].target);
  else return;
  event.preventDefault();
}

function link({ target, line }, position) {
  line.tabIndex = position ? -1 : 0;
  line.onpointerenter = line.onfocus = () => pointAt(target);
  line.onpointerleave = line.onblur = () => isSame(target, selection.pointed) && pointAt(null);
  line.onclick = () => pin(target);
  line.onkeydown = (event) => onKey(event, position);
}

function showList() {
  if (!shown.view) return;
  const isVertices = listing === "vertices";
  entries = isVertices ? vertexEntries() : facetEntries();
  entries.forEach(link);
  const headers = isVertices
    ? ["Point", ...inAxisOrder(shown.view.pairs).map(columnTitle)]
    : ["Facet", "Inequality"];
  const grid = table(
    headers,
    entries.map(({ line }) => line),
  );
  list.replaceChildren(Object.assign(grid, { role: "grid", ariaLabel: listing }));
  byId("list-hint").textContent = HINTS[listing];
  byId("list-vertices").textContent = `Vertices (${shown.view.shape.paretoCount})`;
  byId("list-facets").textContent = `Facets (${facets().length})`;
  for (const name of Object.keys(HINTS)) byId(`list-${name}`).ariaPressed = name === listing;
  markSelection();
}

function markSelection() {
  for (const { target, line } of entries) {
    line.classList.toggle("pointed", isSame(target, selection.pointed));
    line.ariaSelected = isSame(target, selection.pinned);
  }
}

// Brings the row of a point in the picture into view, without scrolling the page.
function followPicture() {
  const line = entries.find(({ target }) =>
    isSame(target, selection.pointed ?? selection.pinned),
  )?.line;
  if (!line || list.matches(":hover, :focus-within")) return;
  list.scrollTop = line.offsetTop - list.clientHeight / 2;
}

for (const name of Object.keys(HINTS)) {
  byId(`list-${name}`).onclick = () => {
    listing = name;
    showList();
  };
}
viewShown.listen(showList);
overlayChanged.listen(showList);
selectionChanged.listen(markSelection);
selectionChanged.listen(followPicture);
