// Choosing the declared hypothesis and the axes.

import { data, hypothesisCount } from "data";
import { byId, element } from "dom";
import { change, changeRefused, shown, viewShown } from "shown";
import { supplier } from "supplier";

const MAX_BUTTONS = 8;
const NONE = -1;

const everyone = [...data.hypotheses.keys()];
let hasChosenAxes = false;

// Axes that the reader chose are kept, with the old hypothesis in the place of the new one.
function declare(declared) {
  change("declared", (state) => {
    const axes = state.axes.map((truth) => (truth === declared ? state.declared : truth));
    const isKept = hasChosenAxes && supplier.has("view", { ...state, declared, axes });
    return { declared, axes: isKept ? axes : [], hold: [] };
  });
}

// Choosing a hypothesis that another axis has swaps the two.
function withAxis({ declared, axes }, position, truth) {
  if (truth === NONE) return axes.slice(0, 2);
  const spare =
    axes[position] ?? everyone.find((other) => other !== declared && !axes.includes(other));
  const swapped = axes.map((other) => (other === truth ? spare : other));
  swapped[position] = truth;
  return swapped;
}

function declaredControl() {
  const isOffered = (declared) => supplier.has("view", { ...shown.state, declared, axes: [] });
  if (hypothesisCount > MAX_BUTTONS) {
    const options = everyone.map((m) =>
      element("option", { value: m, disabled: !isOffered(m) }, data.shortNames[m]),
    );
    const select = element("select", { ariaLabel: "The declared hypothesis" }, ...options);
    select.onchange = () => declare(Number(select.value));
    return { parts: [select], update: () => (select.value = shown.state.declared) };
  }
  const buttons = everyone.map((m) => {
    const properties = { type: "button", title: data.hypotheses[m], disabled: !isOffered(m) };
    return element("button", { ...properties, onclick: () => declare(m) }, data.shortNames[m]);
  });
  return {
    parts: buttons,
    update: () => buttons.forEach((button, m) => (button.ariaPressed = m === shown.state.declared)),
  };
}

function axisSelect(letter, position) {
  const select = element("select", { ariaLabel: `${letter} axis` });
  select.onchange = () => {
    const truth = Number(select.value);
    hasChosenAxes = true;
    change("axes", (state) => ({ axes: withAxis(state, position, truth) }));
  };
  return select;
}

const declared = declaredControl();
const selects = [..."xyz"].map(axisSelect);
let listedFor = null;

function update() {
  const { state } = shown;
  declared.update();
  if (hypothesisCount < 4 || !shown.view) return;
  const rivals = everyone.filter((truth) => truth !== state.declared);
  const key = `${state.declared}:${state.axes}`;
  selects.forEach((select, position) => {
    const option = (truth) => {
      const disabled = !supplier.has("view", { ...state, axes: withAxis(state, position, truth) });
      return element(
        "option",
        { value: truth, disabled },
        `${"xyz"[position]}: ${data.shortNames[truth] ?? "none"}`,
      );
    };
    if (key !== listedFor)
      select.replaceChildren(...(position === 2 ? [NONE, ...rivals] : rivals).map(option));
    select.value = state.axes[position] ?? NONE;
  });
  listedFor = key;
}

byId("declared").append(...declared.parts);
byId("axes").append(...selects);
byId("declared-choice").hidden = hypothesisCount < 3;
byId("axes-choice").hidden = hypothesisCount < 4;
viewShown.listen(update);
changeRefused.listen(update);
