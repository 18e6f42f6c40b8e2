// Live only: holding the exponents that are not drawn, which turns a projection into a slice.

import { data, exponentName } from "data";
import { byId } from "dom";
import { numberField } from "field";
import { change, changeRefused, shown, viewShown } from "shown";

const select = byId("hold");
let fields = new Map();
let madeFor = null;

// Each is [truth, its largest exponent].
const hiddenAxes = () => shown.view.largest.filter(([truth]) => !shown.state.axes.includes(truth));

const levelsOf = (hold) => new Map(Array.isArray(hold) ? hold : []);

function levelField([truth, largest]) {
  const path = `hold.${truth}`;
  const field = {
    path,
    label: exponentName([shown.state.declared, truth]),
    value: 0,
    low: 0,
    high: largest || 1,
  };
  const onChange = (text) =>
    change(path, ({ hold }) => ({ hold: [...levelsOf(hold).set(truth, text)] }));
  return [truth, numberField(field, onChange)];
}

function update() {
  const { declared, axes, hold } = shown.state;
  const mode = hold === "max-min" ? hold : hold.length ? "chosen" : "free";
  select.value = mode;
  byId("slice").hidden = !hiddenAxes().length;
  const key = `${declared}:${axes}:${mode}`;
  if (key !== madeFor) {
    fields = new Map(mode === "chosen" ? hiddenAxes().map(levelField) : []);
    byId("held").replaceChildren(...[...fields.values()].map(({ line }) => line));
    madeFor = key;
  }
  const held = new Map(shown.view.held);
  for (const [truth, field] of fields) field.show(held.get(truth) ?? 0);
}

select.onchange = () => {
  const holds = {
    free: [],
    "max-min": "max-min",
    chosen: hiddenAxes().map(([truth]) => [truth, "0"]),
  };
  const hold = holds[select.value];
  change("hold", () => ({ hold }));
};

byId("slice").hidden = true;
if (data.isLive) {
  viewShown.listen(update);
  changeRefused.listen((origin) => origin === "hold" && update());
}
