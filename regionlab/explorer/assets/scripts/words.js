// What each exponent and each kind of target is called, and what it means.

import { dot } from "camera";
import { AXIS_LETTERS, data, exponentName } from "data";
import { number, roundStep } from "numbers";
import { axisOrder, comparison, shown, state } from "store";

// A longer "e(a|b)" would crowd out what stands beside it.
const MAX_SYMBOL = 30;
// The usual horizon makes the hardest mistake's chance about exp(−this), or a little less.
const USUAL_LOG_CHANCE = 5;
const FALLBACK_HORIZON = 50;
// A point on the surface of a solid is within reach, whichever way its last digit was rounded.
const ON_SURFACE = 1e-6;

// By column. Where names are long, the axes' letters stand for the exponents.
export function symbols() {
  const names = shown.view.pairs.map(exponentName);
  if (names.every((name) => name.length <= MAX_SYMBOL)) return names;
  return names.map((_, column) => AXIS_LETTERS[axisOrder().indexOf(column)]);
}

// T, the number of slots at which exponents are turned into chances. Edits leave it alone.
export function horizon() {
  const least = shown.view.startingMaxMin;
  const usual = least && Math.max(roundStep((USUAL_LOG_CHANCE * data.perNat) / least), 1);
  return state.horizon ?? (usual || FALLBACK_HORIZON);
}

// Past the slots that the readings last for, exp(−e × T) is the chance of nothing.
export const hasChances = () =>
  shown.view.longestHorizon === "inf" || horizon() <= shown.view.longestHorizon;

export const runOf = (target) => comparison("simulated").runs[target.index];

const isPareto = (target) => target.index < shown.view.shape.paretoCount;

function isInside({ point }) {
  const { corners, faces } = shown.view.shape;
  const obeys = ({ kind, normal, offset }) =>
    kind !== "facet" || dot(normal, point) <= offset * (1 + ON_SURFACE);
  const isAllowed = (e, column) => e !== null || corners[0][column] === null;
  return corners.length > 0 && point.every(isAllowed) && faces.every(obeys);
}

export function titleOf(target) {
  const beyond = shown.view.shape.gap ? "Not shown to be within reach" : "Out of reach";
  const titles = {
    vertex: () => (isPareto(target) ? `Vertex ${target.index + 1}` : "Dominated corner"),
    facet: () => `Facet ${target.index + 1}`,
    maxMin: () => "Max-min point",
    simulated: () => `Simulated test of ${runOf(target).horizon.toLocaleString("en")} slots`,
    nonAdaptive: () => "Vertex of the non-adaptive test",
    point: () => (isInside(target) ? "Within reach" : beyond),
  };
  return titles[target.kind]();
}

function vertexMeaning(target) {
  const { gap, above } = shown.view.shape;
  const best = gap
    ? "A corner of the inner bound."
    : "No exponent in the picture can grow from here unless another shrinks.";
  const dominated = `Vertex ${above[target.index] + 1} gives all of this and more, by the policy below.`;
  const unbounded =
    " For “no limit”, it also reads now and then a source that can rule that truth out.";
  return (isPareto(target) ? best : dominated) + (target.point.includes(null) ? unbounded : "");
}

// In a projection or a slice, the max-min point also serves the exponents that are not drawn.
export function maxMinLabel() {
  const isView = shown.view.hidden.length > 0;
  return `max-min point${isView ? " of all exponents, drawn or not" : ": the best balance"}`;
}

function maxMinMeaning() {
  const best = "The best balance: it makes the smallest exponent as large as can be.";
  const inside =
    " That counts the exponents that are not drawn, which are listed below. So it can lie inside " +
    "this picture: a point further out gives up some of those.";
  return best + (shown.view.hidden.length ? inside : "");
}

export function meaningOf(target) {
  const { shape } = shown.view;
  const beyond = shape.gap
    ? "This lies beyond the inner bound."
    : "No test can have these exponents at once.";
  const meanings = {
    vertex: () => vertexMeaning(target),
    facet: () =>
      shape.gap
        ? `The true limit is at most 1 + ${number(shape.gap, 2)} times this inner bound.`
        : "A limit that no test can pass.",
    maxMin: maxMinMeaning,
    simulated: () =>
      "“Measured” is estimated from the runs. “Guaranteed” is the test's own promise, " +
      "shown where the runs give no reliable estimate.",
    nonAdaptive: () => "What a test can reach if it keeps to one policy, whatever it has seen.",
    point: () => (isInside(target) ? "One test can have all of these exponents at once." : beyond),
  };
  return meanings[target.kind]();
}

export function inequality({ normal, offset }) {
  const names = symbols();
  const term = (column) =>
    `${normal[column] === 1 ? "" : `${number(normal[column])} `}${names[column]}`;
  const terms = axisOrder()
    .filter((column) => normal[column])
    .map(term);
  return `${terms.join(" + ")} ≤ ${number(offset)}`;
}
