// T, the number of slots at which exponents are turned into chances.

import { data } from "data";
import { byId, signal } from "dom";
import { roundStep } from "numbers";
import { shown, viewShown } from "shown";

// The first horizon makes the hardest mistake's chance about exp(−this), or a little less.
const FIRST_LOG_CHANCE = 5;
const USUAL = 50;
const LONGEST = 1e12;

const input = byId("horizon");
let slots = null;

export const horizon = () => slots ?? USUAL;
export const horizonChanged = signal();

input.oninput = () => {
  const typed = Number(input.value);
  const isGood = typed > 0 && typed <= LONGEST;
  input.ariaInvalid = !isGood;
  byId("horizon-problem").textContent = isGood
    ? ""
    : `Give a positive number of slots. T is still ${slots}.`;
  if (!isGood) return;
  slots = typed;
  horizonChanged.emit();
};

viewShown.listen(() => {
  if (slots) return;
  const least = shown.view.maxMin?.least;
  slots = least ? Math.max(roundStep((FIRST_LOG_CHANCE * data.perNat) / least), 1) : USUAL;
  input.value = slots;
});
