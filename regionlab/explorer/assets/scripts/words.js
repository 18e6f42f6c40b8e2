// What each kind of target is called, and what it means.

import { exponentName } from "data";
import { number } from "numbers";
import { simulated } from "overlays";
import { shown } from "shown";

const isPareto = (target) => target.index < shown.view.shape.paretoCount;

export const runOf = (target) => simulated.answer().runs[target.index];

export function titleOf(target) {
  const titles = {
    vertex: () => (isPareto(target) ? `Vertex ${target.index + 1}` : "Dominated corner"),
    facet: () => `Facet ${target.index + 1}`,
    maxMin: () => "Max-min point",
    run: () => `Simulated test of ${runOf(target).horizon.toLocaleString("en")} slots`,
    nonAdaptive: () => "Vertex of the non-adaptive test",
    inside: () => "Within reach",
    outside: () => (shown.view.shape.gap ? "Not shown to be within reach" : "Out of reach"),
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

export function meaningOf(target) {
  const { shape, maxMin } = shown.view;
  const least = maxMin && number(maxMin.least);
  const meanings = {
    vertex: () => vertexMeaning(target),
    facet: () =>
      shape.gap
        ? `The true limit is at most 1 + ${number(shape.gap, 2)} times this inner bound.`
        : "A limit that no test can pass.",
    maxMin: () => `The best balance: it makes the smallest exponent as large as can be, ${least}.`,
    run: () =>
      "“Measured” is estimated from the runs. “Guaranteed” is the test's own promise, " +
      "shown where the runs give no reliable estimate.",
    nonAdaptive: () => "What a test can reach if it keeps to one policy, whatever it has seen.",
    inside: () => "One test can have all of these exponents at once.",
    outside: () =>
      shape.gap ? "This lies beyond the inner bound." : "No test can have these exponents at once.",
  };
  return meanings[target.kind]();
}

export function inequality({ normal, offset }) {
  const terms = shown.view.pairs.flatMap((pair, column) => {
    const factor = normal[column] === 1 ? "" : `${number(normal[column])} `;
    return normal[column] ? [`${factor}${exponentName(pair)}`] : [];
  });
  return `${terms.join(" + ")} ≤ ${number(offset)}`;
}
