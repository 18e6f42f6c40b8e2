// The table of vertices or of facets. It is one tab stop: the arrows move in it, and Enter pins.

import { byId, cell, element, numberCell, row, table, whenChanged } from "dom";
import { number, tellingDigits } from "numbers";
import {
  change,
  comparison,
  inAxisOrder,
  isPending,
  pinned,
  pointAt,
  pointed,
  shown,
  state,
} from "store";
import { isSame, pin } from "targets";
import { inequality, symbols } from "words";

const HINTS = {
  vertices:
    "A vertex is a best corner. Each has a policy: a rule for which sources to read in a slot.",
  facets: "A facet is a side of the region: an inequality that the exponents obey.",
};

const list = byId("list");
// Each is { target, line }.
let entries = [];

const facets = () => shown.view.shape.faces.filter((face) => face.kind === "facet");

// A symbol breaks at the bar, before it breaks anywhere else.
function columnTitle(symbol) {
  const bar = symbol.indexOf("|") + 1;
  return element("span", {}, symbol.slice(0, bar), element("wbr"), symbol.slice(bar));
}

function vertexEntries() {
  const { shape, maxMin } = shown.view;
  const vertices = shape.corners.slice(0, shape.paretoCount);
  const digits = tellingDigits(vertices);
  const entry = (target, name, exponents = target.point, places = digits) => ({
    target,
    line: row(
      numberCell(name),
      ...inAxisOrder(exponents).map((exponent) => numberCell(number(exponent, places))),
    ),
  });
  const runs = comparison("simulated")?.runs ?? [];
  return [
    ...(maxMin ? [entry({ kind: "maxMin", point: maxMin.point }, "max-min")] : []),
    ...vertices.map((point, index) => entry({ kind: "vertex", index, point }, String(index + 1))),
    ...runs.map(({ point, place, horizon }, index) =>
      entry({ kind: "simulated", index, point: place }, `T = ${horizon}`, point, 3),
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
  line.onpointerleave = line.onblur = () => isSame(target, pointed) && pointAt(null);
  line.onclick = () => pin(target);
  line.onkeydown = (event) => onKey(event, position);
}

function buildList() {
  const { listing } = state;
  const isVertices = listing === "vertices";
  entries = isVertices ? vertexEntries() : facetEntries();
  entries.forEach(link);
  const headers = isVertices
    ? ["Point", ...inAxisOrder(symbols()).map(columnTitle)]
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
}

function markSelection() {
  const kept = pinned();
  for (const { target, line } of entries) {
    line.classList.toggle("pointed", isSame(target, pointed));
    line.ariaSelected = isSame(target, kept);
  }
  // Brings the row of a point in the picture into view, without scrolling the page.
  const line = entries.find(({ target }) => isSame(target, pointed ?? kept))?.line;
  if (line && !list.matches(":hover, :focus-within"))
    list.scrollTop = line.offsetTop - list.clientHeight / 2;
}

const parts = [
  whenChanged(() => [shown, state.listing, comparison("simulated")], buildList),
  whenChanged(() => [entries, pointed, state.pin, isPending()], markSelection),
];
export const showList = () => parts.forEach((show) => show());

for (const listing of Object.keys(HINTS)) {
  byId(`list-${listing}`).onclick = () => change(() => ({ listing }), { isMinor: true });
}
