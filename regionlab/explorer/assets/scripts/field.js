// One number that can be dragged or typed, or one row of numbers that can be typed at once.

import { element, setText } from "dom";
import { number, parsed, roundStep } from "numbers";
import { sceneOf, withNumber } from "state";
import { change, drafts, enterDraft, refresh, setDraft, state } from "store";
import { supplier } from "supplier";

const SLIDER_STEPS = 200;
// A finger that moves this many pixels has shown whether it drags or scrolls.
const FINGER_SLACK = 8;

let fieldCount = 0;

// Leaving a box enters its text. If a press left it, that waits for the click, since the answer
// could move the very button from under the pointer.
let [isPressed, leftPath] = [false, null];
addEventListener("pointerdown", () => (isPressed = true), true);
for (const end of ["pointerup", "pointercancel"]) {
  addEventListener(end, () => {
    if (leftPath) setTimeout(enterDraft, 0, leftPath);
    [isPressed, leftPath] = [false, null];
  });
}

// The message about a refused value. It stays until the value is mended or discarded.
export function problemLine(path) {
  const message = element("span", { role: "alert" });
  const onclick = () => setDraft(path, null);
  const line = element(
    "p",
    { className: "problem" },
    message,
    " ",
    element("button", { type: "button", onclick }, "Discard"),
  );
  function show() {
    const problem = drafts.get(path)?.problem;
    const isNew = problem && line.hidden;
    line.hidden = !problem;
    setText(message, problem ? `Not applied: ${problem}` : "");
    if (isNew) line.scrollIntoView({ block: "nearest" });
  }
  return { line, show };
}

function textBox({ path, label }) {
  const input = element("input", { type: "text", autocomplete: "off", ariaLabel: label });
  input.oninput = () => setDraft(path, { text: input.value });
  input.onblur = () => (isPressed ? (leftPath = path) : enterDraft(path));
  input.onkeydown = ({ key }) => {
    if (key === "Enter") enterDraft(path);
    if (key === "Escape") setDraft(path, null);
  };
  function show(text) {
    const draft = drafts.get(path);
    input.ariaInvalid = Boolean(draft?.problem);
    if (input.value === (draft?.text ?? text)) return;
    // Tab selects a box's text, and what is typed next must still replace it.
    const isSelected = input.selectionEnd - input.selectionStart === input.value.length;
    input.value = draft?.text ?? text;
    if (isSelected && document.activeElement === input) input.select();
  }
  return { input, show };
}

// A live slider runs from `low` to `high`.
function steplessSlider(input, { low, high, step = roundStep((high - low) / SLIDER_STEPS) }) {
  Object.assign(input, { step, min: number(Math.floor(low / step) * step, 12), max: high });
  return {
    read: () => input.value,
    write: (value) => (input.value = value === "inf" ? high : value),
  };
}

// An offline one has the stops that the page holds for this view.
function sliderWithStops(input, { path }) {
  let stops = [];
  function write(value) {
    stops = supplier.stops(path, sceneOf(state));
    Object.assign(input, { max: stops.length - 1, disabled: stops.length < 2 });
    input.value = stops.indexOf(value);
  }
  return { read: () => String(stops[input.value]), write };
}

// A browser moves the thumb to a finger at once, even one that only means to scroll. So a finger
// counts only when it has moved sideways, or has lifted where it fell.
function onDrag(input, move) {
  let [gesture, finger] = [{}, null];
  const accept = () => {
    if (finger.hasMovedThumb) move(gesture);
    finger = null;
  };
  const scroll = () => {
    finger.isScrolling = true;
    refresh();
  };
  input.oninput = () => {
    if (!finger) move(gesture);
    else if (finger.isScrolling) refresh();
    else finger.hasMovedThumb = true;
  };
  input.onpointerdown = ({ pointerType, clientX, clientY }) => {
    [gesture, finger] = [{}, pointerType === "touch" ? { clientX, clientY } : null];
  };
  input.onpointermove = ({ clientX, clientY }) => {
    if (!finger || finger.isScrolling) return;
    const [across, down] = [clientX - finger.clientX, clientY - finger.clientY].map(Math.abs);
    if (Math.max(across, down) >= FINGER_SLACK) (across > down ? accept : scroll)();
  };
  input.onpointerup = () => finger && !finger.isScrolling && accept();
  input.onpointercancel = () => finger && scroll();
  input.onkeydown = () => (finger = null);
  input.onblur = () => ([gesture, finger] = [{}, null]);
}

// `show` takes the field's value, as a number or as the text that is on its way to the supplier.
export function numberField(field) {
  const input = element("input", {
    type: "range",
    id: `field-${fieldCount++}`,
    autocomplete: "off",
  });
  const slider = ("high" in field ? steplessSlider : sliderWithStops)(input, field);
  const [box, problem] = [
    textBox({ ...field, label: `${field.label}, as a number` }),
    problemLine(field.path),
  ];
  if (!("high" in field)) Object.assign(box.input, { readOnly: true, tabIndex: -1 });
  const label = element("label", { htmlFor: input.id }, field.label);
  const line = element("div", { className: "field" }, label, input, box.input, problem.line);
  onDrag(input, (gesture) => {
    const text = slider.read();
    setDraft(field.path, null);
    change((now, isSame) => withNumber(now, "drag", field.path, text, isSame), { gesture });
  });

  function show(value) {
    const isText = typeof value === "string" && value !== "inf";
    line.classList.toggle("changed", value !== field.value);
    if (!isText || Number.isFinite(parsed(value))) slider.write(isText ? parsed(value) : value);
    box.show((input.ariaValueText = isText ? value : number(value)));
    problem.show();
  }
  return { line, show };
}

export function rowField(field) {
  const [box, problem] = [textBox(field), problemLine(field.path)];
  box.input.id = `field-${fieldCount++}`;
  const label = element("label", { htmlFor: box.input.id }, field.label);
  function show(text) {
    box.show(text);
    problem.show();
  }
  return { line: element("div", { className: "field row" }, label, box.input, problem.line), show };
}
