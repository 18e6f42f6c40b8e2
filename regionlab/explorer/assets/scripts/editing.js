// The model's numbers, the switches of its sources, and the list of the edits that were made.

import { data } from "data";
import { byId, element, paragraph, setText, whenChanged } from "dom";
import { numberField, problemLine, rowField } from "field";
import { number, parsed } from "numbers";
import { areEqual, isOn, resetting, sceneOf, undoing } from "state";
import { change, drafts, isPending, isStopped, setDraft, shown, state } from "store";
import { supplier } from "supplier";

const [main, ...groups] = data.groups;
const fieldsByPath = new Map(
  data.groups.flatMap((group) => group.fields.map((field) => [field.path, { group, field }])),
);
// Each shows the state in one control.
const parts = [];

// What a field was last given, if its view is still awaited.
function awaitedText(path) {
  if (!isPending()) return undefined;
  const isAwaited = (edit, k) => edit[1] === path && !areEqual(edit, shown?.scene.edits[k]);
  return state.edits.findLast(isAwaited)?.[2];
}

function shownValue(path) {
  const [, stopPath, stop] = shown?.scene.edits.at(-1) ?? [];
  const edited = data.isLive ? shown?.view.changed[path] : stopPath === path ? parsed(stop) : null;
  return edited ?? fieldsByPath.get(path).field.value;
}

function fieldLine(field) {
  const { line, show } = field.entries ? rowField(field) : numberField(field);
  const value = () =>
    field.entries?.map((path) => number(shownValue(path))).join(", ") ?? shownValue(field.path);
  parts.push(() => show(awaitedText(field.path) ?? value()));
  return line;
}

function sourceSwitch({ title, source }) {
  const box = element("input", {
    type: "checkbox",
    autocomplete: "off",
    ariaLabel: `${title} is on`,
  });
  const problem = problemLine(source);
  box.onchange = () => {
    const how = box.checked ? "on" : "off";
    setDraft(source, null);
    change(({ edits }) => ({ edits: [...edits, [how, source, ""]], editsBeforeReset: [] }));
  };
  parts.push(() => (box.checked = isOn(state, source)), problem.show);
  return [box, problem.line];
}

// A model can have thousands of numbers, so a group's fields are made when it is first opened.
function groupLine(group) {
  const fields = element("details", {}, element("summary", {}, group.title));
  const fill = () => {
    fields.append(...group.fields.map(fieldLine));
    if (group.joint) fields.append(paragraph(`Its law is under “${group.joint}”.`, "hint"));
    showEditing();
  };
  fields.addEventListener("toggle", fill, { once: true });
  const [box, problem] = "source" in group ? sourceSwitch(group) : [];
  group.line = element("div", { className: "group" }, box, fields, problem);
  return group.line;
}

// As in "camera: chance that it is up".
function fieldName(path) {
  const { group, field } = fieldsByPath.get(path) ?? {};
  return [group?.title, field?.label].filter(Boolean).join(": ");
}

function editInWords([how, path, text]) {
  if (how === "set" || how === "drag") return `${fieldName(path) || path} = ${text}`;
  return `${groups.find(({ source }) => source === path)?.title ?? path} is ${how}`;
}

const showEdits = whenChanged(
  () => [state.edits],
  () => {
    const { edits, editsBeforeReset } = state;
    const count = edits.length;
    byId("edit-count").textContent = `${count || "No"} ${count === 1 ? "edit" : "edits"}`;
    byId("edits").replaceChildren(...edits.map((edit) => element("li", {}, editInWords(edit))));
    const last = count ? editInWords(edits.at(-1)) : editsBeforeReset.length && "Reset";
    byId("undo").title = last ? `Undo: ${last}` : "";
  },
);

const markGroups = whenChanged(
  () => [shown],
  () => {
    const changed = Object.keys(shown?.view.changed ?? {}).map(
      (path) => fieldsByPath.get(path)?.group,
    );
    for (const group of groups) group.line.classList.toggle("changed", changed.includes(group));
  },
);

function offlineNote() {
  const isStuck = ({ path }) => supplier.stops(path, sceneOf(state)).length < 2;
  if (main.fields.some(isStuck))
    return "A greyed slider was left out of this page for this picture.";
  return main.fields.length > 1 ? "One budget moves at a time." : "";
}

export function showEditing() {
  [...parts, showEdits, markGroups].forEach((show) => show());
  const isTyping = [...drafts.values()].some(({ problem }) => !problem);
  const hasSteps = state.edits.length || state.editsBeforeReset.length || isTyping;
  // With no server, an edit that is undone could not be made again.
  byId("undo").disabled = isStopped || !hasSteps;
  byId("reset").disabled = !state.edits.length && !drafts.size;
  if (!data.isLive) setText(byId("numbers-note"), offlineNote());
}

// If a box holds a value that was refused, goes to its message, and gives the field's name.
// No action goes ahead then, since it would be about another number than the one in the box.
export function revealProblem() {
  const [path] = [...drafts].find(([, { text, problem }]) => problem && text !== null) ?? [];
  if (!path) return null;
  const details = fieldsByPath.get(path)?.group.line?.querySelector("details");
  if (details) details.open = true;
  byId("controls").querySelector("[aria-invalid=true]")?.focus();
  return fieldName(path) || "the slice";
}

byId("main-fields").append(...main.fields.map(fieldLine));
byId("groups").append(...groups.map(groupLine));
byId("numbers").hidden = byId("undo").hidden = !main.fields.length && !data.isLive;
byId("start").parentNode.hidden = byId("numbers").hidden;
byId("edit-list").hidden = !data.isLive;
byId("sources").hidden = !groups.length;
byId("undo").onclick = () => change(undoing);
byId("reset").onclick = () => {
  for (const path of drafts.keys()) setDraft(path, null);
  change(resetting);
};
addEventListener("keydown", (event) => {
  const isUndo = (event.ctrlKey || event.metaKey) && !event.shiftKey && event.key === "z";
  // While text is being typed, the keys are the box's own.
  const isTyping =
    event.target === byId("horizon") || (event.target.type === "text" && drafts.size);
  if (!isUndo || isTyping) return;
  event.preventDefault();
  byId("undo").click();
});
