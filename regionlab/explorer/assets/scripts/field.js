// One number that can be dragged or typed.

import { element } from "dom";
import { number, roundStep } from "numbers";
import { problemLine } from "problems";
import { isPending } from "shown";

const SLIDER_STEPS = 200;
let fieldCount = 0;

// An offline slider has only its `stops`; a live one runs from `low` to `high`.
function sliderOf({ stops, low, high, isWhole }) {
  const input = element("input", { type: "range", id: `field-${fieldCount++}` });
  if (stops) {
    Object.assign(input, { min: 0, max: stops.length - 1 });
    return {
      input,
      read: () => stops[input.value],
      write: (value) => (input.value = stops.indexOf(value)),
    };
  }
  const step = isWhole ? 1 : roundStep((high - low) / SLIDER_STEPS);
  Object.assign(input, { step, min: number(Math.floor(low / step) * step, 12), max: high });
  return { input, read: () => Number(input.value), write: (value) => (input.value = value) };
}

// `onChange` gets the new value as text. Call `show` with the value of each state that is shown.
export function numberField(field, onChange) {
  const slider = sliderOf(field);
  const box = element("input", { type: "text", ariaLabel: `${field.label}, as a number` });
  if (field.stops) Object.assign(box, { readOnly: true, tabIndex: -1 });
  const label = element("label", { htmlFor: slider.input.id }, field.label);
  const line = element(
    "div",
    { className: "field" },
    label,
    slider.input,
    box,
    problemLine(field.path),
  );
  let isTyping = false;

  slider.input.oninput = () => {
    box.value = number(slider.read());
    onChange(String(slider.read()));
  };
  box.oninput = () => (isTyping = true);
  box.onblur = () => (isTyping = false);
  box.onchange = () => {
    isTyping = false;
    onChange(box.value);
  };

  function show(value) {
    line.classList.toggle("changed", value !== field.value);
    if (isPending(field.path) || isTyping) return;
    slider.write(value);
    slider.input.ariaValueText = box.value = number(value);
  }
  return { line, show };
}
