// The model's numbers, and the switches of its sources.

import { data } from "data";
import { byId, element } from "dom";
import { numberField } from "field";
import { problemLine } from "problems";
import { change, isEdited, isPending, shown, viewShown } from "shown";
import { supplier } from "supplier";

// Each puts the shown state into one control.
const updates = [];

function register(update) {
  updates.push(update);
  update();
}

function shownValue({ path, value }) {
  const edit = shown.state.edits.findLast(([edited]) => edited === path);
  return data.isLive ? (shown.view?.values[path] ?? value) : Number(edit?.[1] ?? value);
}

function fieldLine(field) {
  const { line, show } = numberField(field, (text) =>
    change(field.path, ({ edits }) => {
      const edited = supplier.withEdit(edits, [field.path, text]);
      const isBackAtStart =
        edited.length === 1 && text.trim() !== "" && Number(text) === field.value;
      return { edits: isBackAtStart ? [] : edited };
    }),
  );
  register(() => show(shownValue(field)));
  return line;
}

function sourceSwitch({ title, source }) {
  const origin = `off.${source}`;
  const box = element("input", { type: "checkbox", ariaLabel: `${title} is on` });
  box.onchange = () => {
    const added = box.checked ? [] : [source];
    change(origin, ({ off }) => ({ off: [...off.filter((other) => other !== source), ...added] }));
  };
  register(() => isPending(origin) || (box.checked = !shown.state.off.includes(source)));
  return [box, problemLine(origin)];
}

// A model can have thousands of numbers, so a group's fields are made when it is first opened.
function groupLine(group) {
  const fields = element("details", {}, element("summary", {}, group.title));
  fields.addEventListener("toggle", () => fields.append(...group.fields.map(fieldLine)), {
    once: true,
  });
  const [box, problem] = "source" in group ? sourceSwitch(group) : [];
  return element("div", { className: "group" }, box, fields, problem);
}

const [main, ...groups] = data.groups;
byId("main-fields").append(...main.fields.map(fieldLine), problemLine("reset"));
byId("groups").append(...groups.map(groupLine));
byId("numbers").hidden = !main.fields.length && !data.isLive;
byId("sources").hidden = !groups.length;
byId("numbers-note").textContent =
  !data.isLive && main.fields.length > 1 ? "One budget moves at a time." : "";
byId("reset").onclick = () => change("reset", () => ({ edits: [], off: [] }));
register(() => (byId("reset").disabled = !isEdited(shown.state)));
viewShown.listen(() => updates.forEach((update) => update()));
