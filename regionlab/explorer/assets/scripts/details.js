// The panel that says what the selected point means. A pinned target stays until it is let go.

import { data, hypothesisCount, mistakeName } from "data";
import { byId, cell, element, numberCell, paragraph, row, table } from "dom";
import { follower } from "follower";
import { horizon, horizonChanged } from "horizon";
import { chance, number, percent, tellingDigits } from "numbers";
import { nonAdaptive } from "overlays";
import { redrawn } from "picture";
import { pin, selection, selectionChanged } from "selection";
import { inAxisOrder, shown } from "shown";
import { inequality, meaningOf, runOf, titleOf } from "words";

const HINT = "Point at the picture or the table. Click or tap to pin a point and its policy.";
const ROUGHLY =
  "The chances are rough: an exponent gives only the rate at which they fall in long tests.";

const heading = (text) => element("h4", {}, text);

function currentTarget() {
  const maxMin = shown.view?.maxMin && { kind: "maxMin", point: shown.view.maxMin.point };
  return selection.pinned ?? selection.pointed ?? maxMin;
}

const policies = follower(() => {
  const target = currentTarget();
  return target?.kind === "vertex" && `policy ${shown.view.shape.above[target.index]}`;
});

// Each entry is [pair, ...texts]. Where all pairs declare the same, the header says so once.
function mistakeTable(headers, entries) {
  const isShared = hypothesisCount > 2;
  const name = (pair) => (isShared ? `${data.shortNames[pair[1]]} is true` : mistakeName(pair));
  const rows = entries.map(([pair, ...texts]) => row(cell(name(pair)), ...texts.map(numberCell)));
  return table(
    [isShared ? `Declare ${data.shortNames[shown.state.declared]} when` : "Mistake", ...headers],
    rows,
  );
}

function chanceTable(entries, digits) {
  const texts = entries.map(([pair, exponent]) => [
    pair,
    number(exponent, digits),
    chance(exponent, horizon()),
  ]);
  return mistakeTable(["Exponent", "Chance"], texts);
}

function runParts({ point, measured, violations }) {
  const texts = shown.view.pairs.map((pair, k) => [
    pair,
    number(point[k], 3),
    measured[k] ? "measured" : "guaranteed",
  ]);
  return [
    mistakeTable(["Exponent", "Known as"], inAxisOrder(texts)),
    ...violations.map((line) => paragraph(line, "problem")),
  ];
}

function pointParts(target) {
  if (target.kind === "run") return runParts(runOf(target));
  const { pairs, shape } = shown.view;
  // A point under the pointer is known only to a pixel.
  const isFree = ["inside", "outside", "facet"].includes(target.kind);
  const digits = isFree ? 3 : tellingDigits(shape.corners.slice(0, shape.paretoCount));
  return [chanceTable(inAxisOrder(pairs.map((pair, k) => [pair, target.point[k]])), digits)];
}

function readsParagraph(reads) {
  const shares = reads.map(([source, share]) => `${source} in ${percent(share)}`);
  return paragraph(
    shares.length ? `It reads ${shares.join(", ")} of the slots.` : "It reads nothing.",
  );
}

const spendingRow = ([budget, used, rate]) =>
  row(cell(budget), numberCell(`${number(used)} of ${number(rate)}`));

function policyParts({ declared, reads, spends, alsoGives, headers, rules }) {
  const ruleRow = (rule) => row(...rule.slice(0, -1).map(cell), numberCell(percent(rule.at(-1))));
  return [
    heading(`Policy, while ${data.shortNames[declared]} is the likeliest`),
    readsParagraph(reads),
    rules.length && Object.assign(table(headers, rules.map(ruleRow)), { className: "rules" }),
    spends.length && table(["Budget", "Spent per slot, on average"], spends.map(spendingRow)),
    alsoGives.length && heading("It also gives"),
    alsoGives.length &&
      chanceTable(alsoGives.map(([truth, exponent]) => [[declared, truth], exponent])),
  ];
}

function vertexParts() {
  const { answer, error } = policies.current();
  return (
    answer?.flatMap(policyParts) ?? [
      heading("Policy"),
      paragraph(error ?? "Spelling it out…", "hint"),
    ]
  );
}

function partsOf(target) {
  const reads = target.kind === "nonAdaptive" && nonAdaptive.answer().reads[target.index];
  return [
    target.kind === "facet" &&
      element("p", {}, element("b", {}, inequality(shown.view.shape.faces[target.index]))),
    paragraph(meaningOf(target)),
    ...(target.point ? pointParts(target) : []),
    ...(target.kind === "vertex" ? vertexParts() : []),
    reads && readsParagraph(reads),
    target.point && target.kind !== "run" && paragraph(ROUGHLY, "hint"),
  ];
}

let described = [];

function showDetails() {
  if (!shown.view) return;
  const target = currentTarget();
  // Building the same again would drop the text that the reader is selecting.
  const { answer, error } = policies.current();
  const about = [
    shown.view,
    selection.pinned ?? selection.pointed,
    selection.pinned,
    horizon(),
    answer,
    error,
  ];
  if (about.every((part, k) => part === described[k])) return;
  described = about;
  byId("details-title").textContent = target ? titleOf(target) : "Nothing is selected";
  byId("unpin").hidden = !selection.pinned;
  const hint = !selection.pinned && paragraph(HINT, "hint");
  byId("details").replaceChildren(...[...(target ? partsOf(target) : []), hint].filter(Boolean));
}

selectionChanged.listen(policies.refresh);
policies.onChange(showDetails);
for (const cause of [redrawn, selectionChanged, horizonChanged]) cause.listen(showDetails);
byId("unpin").onclick = () => pin(null);
document.addEventListener("keydown", (event) => event.key === "Escape" && pin(null));
