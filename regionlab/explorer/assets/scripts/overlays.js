// The tick boxes that put a comparison into the picture.

import { data } from "data";
import { byId, signal } from "dom";
import { follower } from "follower";
import { shown, viewShown } from "shown";
import { supplier } from "supplier";

export const overlayChanged = signal();

function overlay(question, { meaning, ifAbsent }) {
  const box = byId(question);
  const answers = follower(() => box.checked && question);

  function describe() {
    const { answer, error, progress } = answers.current();
    const isOffered = supplier.has(question, shown.state);
    const status = error
      ? `Not shown: ${error}`
      : (answer?.statement ?? `${progress ?? "Computing"}…`);
    box.disabled = !isOffered && !box.checked;
    byId(`${question}-note`).textContent = !isOffered ? ifAbsent : box.checked ? status : meaning;
  }

  box.onchange = () => {
    answers.refresh();
    describe();
    overlayChanged.emit();
  };
  answers.onChange(() => {
    describe();
    if (answers.current().answer) overlayChanged.emit();
  });
  viewShown.listen(describe);
  return { isOn: () => box.checked, answer: () => answers.current().answer };
}

const LEFT_OUT = "Not in this page for this picture; the reason is at the bottom.";

export const nonAdaptive = overlay("nonAdaptive", {
  meaning: "It chooses what to read without regard to what it has seen.",
  ifAbsent: LEFT_OUT,
});

export const simulated = overlay("simulated", {
  meaning: "What real tests of a few lengths reach.",
  ifAbsent: data.toSimulate ? `Write this page with ${data.toSimulate} to have them.` : LEFT_OUT,
});
