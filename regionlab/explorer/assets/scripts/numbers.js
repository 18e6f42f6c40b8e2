// Numbers as text. Each is rounded once, here. An exponent of null has no limit.

import { data } from "data";

const USUAL_DIGITS = 6;
const MOST_DIGITS = 15;

export function number(value, digits = USUAL_DIGITS) {
  if (value === null) return "no limit";
  if (value === "inf") return value;
  const rounded = Number(value.toPrecision(digits));
  return rounded && Math.abs(rounded) < 1e-4 ? rounded.toExponential() : String(rounded);
}

// A decimal or a fraction, as typed.
export function parsed(text) {
  const [top, bottom = 1] = String(text).split("/");
  return top.trim() ? Number(top) / Number(bottom) : NaN;
}

export const percent = (share) => `${number(100 * share, 3)}%`;

// The fewest digits at which no two of these rows of numbers read the same.
export function tellingDigits(rows) {
  const distinctAt = (digits) =>
    new Set(rows.map((row) => row.map((e) => number(e, digits)).join()));
  let digits = USUAL_DIGITS;
  while (digits < MOST_DIGITS && distinctAt(digits).size < rows.length) digits++;
  return digits;
}

// exp(−exponent × horizon), by way of its logarithm, since it may be too small for a float.
export function chance(exponent, horizon) {
  if (exponent === null) return "can be 0";
  if (exponent === 0) return "does not fall";
  const powerOfTen = (exponent * horizon) / data.perNat / Math.LN10;
  if (powerOfTen < 6)
    return `1 in ${Number((10 ** powerOfTen).toPrecision(2)).toLocaleString("en")}`;
  const [factor, carry] = (10 ** (powerOfTen % 1)).toExponential(0).split("e").map(Number);
  return `1 in ${factor > 1 ? `${factor}×` : ""}10${superscript(Math.floor(powerOfTen) + carry)}`;
}

const superscript = (whole) =>
  BigInt(whole)
    .toString()
    .replace(/\d/g, (digit) => "⁰¹²³⁴⁵⁶⁷⁸⁹"[digit]);

// The smallest of 1, 2 and 5 times a power of ten that is at least `least`.
export function roundStep(least) {
  const power = 10 ** Math.floor(Math.log10(least));
  return Number(([1, 2, 5, 10].find((factor) => factor * power >= least) * power).toPrecision(1));
}
