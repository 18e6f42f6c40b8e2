// Choosing the view: the declared hypothesis, the axes, a slice, and what to compare it with.

import { AXIS_LETTERS, data, exponentName, hypothesisCount } from "data";
import { byId, element, setText, whenChanged } from "dom";
import { numberField } from "field";
import { parsed } from "numbers";
import { areEqual, comparing, COMPARISONS, declaring, heldPath, sceneOf, withAxes } from "state";
import { change, drafts, isPending, replyTo, setDraft, shown, shownAxes, state } from "store";
import { supplier } from "supplier";

const MAX_BUTTONS = 8;
const NONE = -1;
const GREYED = "The greyed choices were left out of this page.";
const LIVE = "The live page has them all: run “regionlab explore MODEL”.";

const everyone = [...data.hypotheses.keys()];

// The first of these changes whose picture can be had. An offline page may lack a view at this
// stop of a slider, or as a slice, and then it has to do without those.
function offered(...changes) {
  const fallbacks = [{}, { edits: [] }, { hold: null }, { edits: [], hold: null }];
  const tried = fallbacks.flatMap((less) => changes.map((members) => ({ ...members, ...less })));
  return tried.find((members) => supplier.has("view", sceneOf({ ...state, ...members })));
}

// The declared hypothesis

const withDeclared = (m) => offered(declaring(state, m), { ...declaring(state, m), axes: [] });

function declaredControl() {
  const declare = (m) => change(() => withDeclared(m) ?? {});
  if (hypothesisCount > MAX_BUTTONS) {
    const choices = everyone.map((m) => element("option", { value: m }, data.shortNames[m]));
    const select = element(
      "select",
      { ariaLabel: "The declared hypothesis", autocomplete: "off" },
      ...choices,
    );
    select.onchange = () => declare(Number(select.value));
    byId("declared").append(select);
    return { choices, mark: () => (select.value = state.declared) };
  }
  const choices = everyone.map((m) => {
    const properties = { type: "button", title: data.hypotheses[m], onclick: () => declare(m) };
    return element("button", properties, data.shortNames[m]);
  });
  byId("declared").append(...choices);
  return {
    choices,
    mark: () => choices.forEach((button, m) => (button.ariaPressed = m === state.declared)),
  };
}

const declared = declaredControl();

const showDeclared = whenChanged(
  () => [state.declared, state.axes],
  () => {
    declared.mark();
    declared.choices.forEach((choice, m) => (choice.disabled = !withDeclared(m)));
    const isGreyed = declared.choices.some((choice) => choice.disabled);
    setText(byId("declared-note"), isGreyed ? `${GREYED} ${LIVE}` : "");
  },
);

// The axes

// The default axes are known only once their view has come.
function currentAxes() {
  if (state.axes.length) return state.axes;
  return shown?.scene.declared === state.declared ? shownAxes() : null;
}

// Choosing a hypothesis that another axis has swaps the two.
function withAxis(position, truth) {
  const axes = currentAxes();
  if (truth === NONE) return offered(withAxes(state, axes.slice(0, 2)));
  const spare = axes[position] ?? everyone.find((t) => t !== state.declared && !axes.includes(t));
  const swapped = axes.map((other) => (other === truth ? spare : other));
  swapped[position] = truth;
  return offered(withAxes(state, swapped));
}

const selects = [...AXIS_LETTERS].map((letter, position) => {
  const select = element("select", { ariaLabel: `${letter} axis`, autocomplete: "off" });
  select.onchange = () => {
    const truth = Number(select.value);
    change(() => withAxis(position, truth) ?? {});
  };
  return select;
});

const showAxes = whenChanged(
  () => [state.declared, String(currentAxes())],
  () => {
    selects.forEach((select) => (select.disabled = !currentAxes()));
    if (hypothesisCount < 4 || !currentAxes()) return;
    const rivals = everyone.filter((truth) => truth !== state.declared);
    selects.forEach((select, position) => {
      const option = (truth) => {
        const text = `${AXIS_LETTERS[position]}: ${data.shortNames[truth] ?? "none"}`;
        return element("option", { value: truth, disabled: !withAxis(position, truth) }, text);
      };
      select.replaceChildren(...(position === 2 ? [NONE, ...rivals] : rivals).map(option));
      select.value = currentAxes()[position] ?? NONE;
    });
    const isGreyed = byId("axes").querySelector("option:disabled");
    setText(
      byId("axes-note"),
      isGreyed ? `${GREYED} They were too many for its time and size. ${LIVE}` : "",
    );
  },
);

// The slice. An offline page has only the one that it was downloaded from.

const holdSelect = byId("hold");
const holdMode = () => (Array.isArray(state.hold) ? "chosen" : (state.hold ?? "free"));
let levelFields = new Map();

holdSelect.onchange = () => {
  const hold = { free: null, "max-min": "max-min", chosen: [] }[holdSelect.value];
  change(() => offered({ hold }));
};

function levelField([truth, largest]) {
  const label = exponentName([shown.scene.declared, truth]);
  return [
    truth,
    numberField({ path: heldPath(truth), label, value: 0, low: 0, high: largest || 1 }),
  ];
}

// A slider keeps the range that it was made with, so that no drag rebuilds it.
const buildLevels = whenChanged(
  () => [shown.scene.declared, String(shown.view.hidden.map(([truth]) => truth)), holdMode()],
  () => {
    const isShown = holdMode() === "chosen" && data.isLive;
    levelFields = new Map(isShown ? shown.view.hidden.map(levelField) : []);
    byId("held").replaceChildren(...[...levelFields.values()].map(({ line }) => line));
    const isGone = (truth) => !levelFields.has(truth) && drafts.has(heldPath(truth));
    for (const truth of everyone.filter(isGone)) setDraft(heldPath(truth), null);
  },
);

function showSlice() {
  byId("slice").hidden = !shown?.view.hidden.length || (!data.isLive && !state.hold);
  holdSelect.value = holdMode();
  if (!shown) return;
  for (const option of holdSelect.options)
    option.disabled = !data.isLive && !["free", holdMode()].includes(option.value);
  buildLevels();
  const levels = new Map(Array.isArray(state.hold) ? state.hold : []);
  const isAwaited = !areEqual(state.hold, shown.scene.hold);
  for (const [truth, field] of levelFields) {
    const text = levels.get(truth) ?? "0";
    field.show(isAwaited || Number.isNaN(parsed(text)) ? text : parsed(text));
  }
}

// The comparisons

const LEFT_OUT = "Left out of this page for this picture.";
const COMPARISON_NOTES = {
  nonAdaptive: {
    meaning: "It chooses what to read without regard to what it has seen.",
    ifAbsent: LEFT_OUT,
  },
  simulated: {
    meaning: "What real tests of a few lengths reach.",
    ifAbsent: data.toSimulate ? `Write this page with ${data.toSimulate} to have them.` : LEFT_OUT,
  },
};

function showComparisons() {
  for (const name of COMPARISONS) byId(name).checked = state.compared.includes(name);
  byId("states").parentNode.hidden = !shown?.view.outlines.length;
  for (const [name, { meaning, ifAbsent }] of Object.entries(COMPARISON_NOTES)) {
    const isTicked = state.compared.includes(name);
    const isOffered = supplier.has(name, sceneOf(state));
    const { answer, error, progress } = isPending() ? {} : replyTo(name);
    const status = error
      ? `Not shown: ${error}`
      : (answer?.statement ?? `${progress ?? "Computing"}…`);
    byId(name).disabled = !isOffered && !isTicked;
    setText(byId(`${name}-note`), !isOffered ? ifAbsent : isTicked ? status : meaning);
  }
}

for (const name of COMPARISONS) {
  byId(name).onchange = ({ target: { checked } }) => change((now) => comparing(now, name, checked));
}

export const showChoices = () =>
  [showDeclared, showAxes, showSlice, showComparisons].forEach((show) => show());

byId("axes").append(...selects);
byId("declared-choice").hidden = hypothesisCount < 3;
byId("axes-choice").hidden = hypothesisCount < 4;
