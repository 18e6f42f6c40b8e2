// The panel that says what the selected point means. A pinned target stays until it is let go.

import { data, hypothesisCount, mistakeName } from "data";
import { byId, cell, element, numberCell, paragraph, row, setText, table, whenChanged } from "dom";
import { chance, number, parsed, percent, tellingDigits } from "numbers";
import { LONGEST_HORIZON } from "state";
import {
  change,
  comparison,
  inAxisOrder,
  isOnFace,
  isPending,
  pinned,
  pointed,
  policyQuestion,
  replyTo,
  shown,
  state,
} from "store";
import { pin } from "targets";
import { hasChances, horizon, inequality, meaningOf, runOf, titleOf } from "words";

const HINT = "Point at the picture or the table. Click or tap to pin a point and its policy.";
const ROUGHLY =
  "The chances are rough: an exponent gives only the rate at which they fall in long tests.";
// Sources with longer names go by numbers in a policy's rules.
const MAX_SOURCE_NAME = 14;
// A solver leaves up to about this share of the slots idle for no reason.
const NEGLIGIBLE_SHARE = 1e-7;
// With more states than this, each one's policy is folded away.
const MAX_OPEN_POLICIES = 3;

const heading = (text) => element("h4", {}, text);

function currentTarget() {
  const maxMin = shown.view.maxMin && { kind: "maxMin", point: shown.view.maxMin.point };
  return pinned() ?? pointed ?? maxMin;
}

// Each entry is [pair, ...texts]. Where all pairs declare the same, the header says so once.
function mistakeTable(headers, entries) {
  const isShared = hypothesisCount > 2;
  const name = (pair) => (isShared ? `${data.shortNames[pair[1]]} is true` : mistakeName(pair));
  const rows = entries.map(([pair, ...texts]) => row(cell(name(pair)), ...texts.map(numberCell)));
  const first = isShared ? `Declare ${data.shortNames[shown.scene.declared]} when` : "Mistake";
  return table([first, ...headers], rows, "exponents");
}

function chanceTable(entries, digits) {
  const columns = hasChances() ? 2 : 1;
  const texts = (exponent) => [number(exponent, digits), chance(exponent, horizon())];
  return mistakeTable(
    ["Exponent", "Chance"].slice(0, columns),
    entries.map(([pair, exponent]) => [pair, ...texts(exponent).slice(0, columns)]),
  );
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
  if (target.kind === "simulated") return runParts(runOf(target));
  const { pairs, shape } = shown.view;
  // A point under the pointer is known only to a pixel.
  const isFree = ["point", "facet"].includes(target.kind);
  const digits = isFree ? 3 : tellingDigits(shape.corners.slice(0, shape.paretoCount));
  return [chanceTable(inAxisOrder(pairs.map((pair, k) => [pair, target.point[k]])), digits)];
}

function hiddenExponents({ alsoGives }) {
  const entries = alsoGives.map(([truth, exponent]) => [[shown.scene.declared, truth], exponent]);
  return entries.length ? [heading("It also gives"), chanceTable(entries)] : [];
}

const shareRow = (texts, share) => row(...texts.map(cell), numberCell(percent(share)));

function readsTable({ reads, idle }, nameOf = (source) => data.sources[source]) {
  const rows = reads.map(([source, share]) => shareRow([nameOf(source)], share));
  if (idle > NEGLIGIBLE_SHARE) rows.push(shareRow(["nothing: it idles"], idle));
  return table(["It reads", "Slots"], rows, "reads");
}

// With the slots that no rule takes, so that the shares sum to 100%.
function rulesTable({ rules, firstOf }, nameOf) {
  const separators = firstOf ? [" > "] : [", ", " + "];
  const texts = (rule) => separators.map((between, k) => rule[k].map(nameOf).join(between));
  const rows = rules.map((rule) => shareRow(texts(rule), rule.at(-1)));
  const rest = rules.reduce((left, rule) => left - rule.at(-1), 1);
  if (rest > NEGLIGIBLE_SHARE)
    rows.push(shareRow(firstOf ? ["nothing"] : ["otherwise", "nothing"], rest));
  const headers = firstOf
    ? [`Read the first ${firstOf} that are up of`]
    : ["When these are up", "Read"];
  return table([...headers, "Slots"], rows, "rules");
}

// A budget with a norm limits that norm of what the sources spend, and not their sum.
function spendingRows([budget, total, norm, normed, rate]) {
  const line = (name, text) => row(cell(name), numberCell(text));
  if (norm === 1) return [line(budget, `${number(total)} of ${number(rate)}`)];
  const measure =
    norm === "inf" ? "the most by one source" : `its ${number(norm)}-norm over the sources`;
  return [
    line(`${budget}, in all`, number(total)),
    line(`${budget}, ${measure}`, `${number(normed)} of ${number(rate)}`),
  ];
}

function policyBox([leader, policy], _, all) {
  const named = [...new Set(policy.rules.flat().filter(Array.isArray).flat())].sort(
    (a, b) => a - b,
  );
  const isNumbered = named.some((source) => data.sources[source].length > MAX_SOURCE_NAME);
  const short = (source) => (isNumbered ? `S${source + 1}` : data.sources[source]);
  const full = (source) => (isNumbered ? `${short(source)}: ` : "") + data.sources[source];
  // The table of what is read is the key to the numbers, so it then lists the unread ones too.
  const unread = isNumbered ? named.filter((s) => !policy.reads.some(([read]) => read === s)) : [];
  return element(
    "details",
    { className: "policy", open: all.length <= MAX_OPEN_POLICIES },
    element("summary", {}, `Policy, while ${data.states[leader]} is the likeliest`),
    readsTable({ ...policy, reads: [...policy.reads, ...unread.map((s) => [s, 0])] }, full),
    policy.spends.length &&
      table(["Budget", "Spent per slot"], policy.spends.flatMap(spendingRows), "spending"),
    policy.rules.length && rulesTable(policy, short),
  );
}

// The states that set the facets on which a target lies, each with the rivals' states that do.
function limitsOf({ kind, index, point }) {
  const { shape, limits } = shown.view;
  const isOn = (_, k) => (kind === "facet" ? k === index : isOnFace(shape.faces[k], point));
  const pairs = ["vertex", "facet", "maxMin"].includes(kind) ? limits.filter(isOn).flat() : [];
  const quoted = (u) => `“${data.states[u]}”`;
  const items = [...new Set(pairs.map(([own]) => own))].map((own) => {
    const rivals = new Set(pairs.filter(([u]) => u === own).map(([, s]) => quoted(s)));
    return element("li", {}, `${quoted(own)} against ${[...rivals].join(", ")}`);
  });
  return items.length ? [heading("Held down by these states"), element("ul", {}, ...items)] : [];
}

function extraParts(target) {
  if (target.kind === "maxMin") return hiddenExponents(shown.view.maxMin);
  const reads = target.kind === "nonAdaptive" && comparison("nonAdaptive").reads[target.index];
  if (target.kind !== "vertex") return [reads && readsTable(reads)];
  const { answer, error } = replyTo(policyQuestion(target));
  const status = error ? `Not shown: ${error}` : "Spelling it out…";
  if (!answer) return [heading("Policy"), paragraph(status, "hint")];
  return [...answer.policies.map(policyBox), ...hiddenExponents(answer)];
}

function partsOf(target) {
  return [
    target.kind === "facet" &&
      element("p", {}, element("b", {}, inequality(shown.view.shape.faces[target.index]))),
    paragraph(meaningOf(target)),
    ...(target.point ? pointParts(target) : []),
    ...limitsOf(target),
    ...extraParts(target),
    target.point && target.kind !== "simulated" && hasChances() && paragraph(ROUGHLY, "hint"),
  ];
}

const showTarget = whenChanged(
  () => [
    shown,
    state.pin,
    Boolean(pinned()) || pointed,
    horizon(),
    isPending(),
    replyTo(policyQuestion(currentTarget())),
  ],
  () => {
    const target = currentTarget();
    byId("details-title").textContent = target ? titleOf(target) : "Nothing is selected";
    byId("unpin").hidden = !pinned();
    const hint = !pinned() && paragraph(HINT, "hint");
    byId("details").replaceChildren(...[...(target ? partsOf(target) : []), hint].filter(Boolean));
  },
);

const horizonBox = byId("horizon");
let isBadHorizon = false;

horizonBox.oninput = () => {
  const typed = parsed(horizonBox.value);
  isBadHorizon = !(typed > 0 && typed <= LONGEST_HORIZON);
  change(() => (isBadHorizon ? {} : { horizon: typed }), { isMinor: true, gesture: horizonBox });
};

function showHorizon() {
  if (!isBadHorizon && parsed(horizonBox.value) !== horizon()) horizonBox.value = horizon();
  horizonBox.ariaInvalid = isBadHorizon;
  setText(
    byId("horizon-problem"),
    isBadHorizon ? `Give a positive number of slots. T is still ${horizon()}.` : "",
  );
  const longest = shown.view.longestHorizon;
  setText(
    byId("horizon-note"),
    hasChances() ? "" : `No chance is shown: the readings allow T up to ${longest} only.`,
  );
}

export function showDetails() {
  showHorizon();
  showTarget();
}

byId("unpin").onclick = () => pin(null);
document.addEventListener("keydown", (event) => event.key === "Escape" && state.pin && pin(null));
