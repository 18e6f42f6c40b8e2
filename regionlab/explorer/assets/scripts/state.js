// The page's one state, and the ways in which it can change. All else is derived from it.
// A state is never altered: each function here gives the members of a new one.

import { HOME } from "camera";
import { hypothesisCount } from "data";

export const START = {
  // These four are the *scene*, which decides the region. They are as `State` in scene.py.
  declared: 0,
  axes: [],
  hold: null,
  // Each is [change, path, text], and the oldest is first.
  edits: [],
  // What Reset took away, so that Undo can bring it back.
  editsBeforeReset: [],
  compared: ["start", "states"],
  isVerifying: false,
  // T, or null for one that suits the model.
  horizon: null,
  // { kind, index, point }, as in store.js.
  pin: null,
  listing: "vertices",
  camera: HOME,
};

// The others come with the view.
export const ASKED_COMPARISONS = ["nonAdaptive", "simulated"];
export const COMPARISONS = [...START.compared, ...ASKED_COMPARISONS];
export const LONGEST_HORIZON = 1e12;

export const sceneOf = ({ declared, axes, hold, edits }) => ({ declared, axes, hold, edits });

export const areEqual = (a, b) => JSON.stringify(a) === JSON.stringify(b);

// A pin and a verdict belong to one scene, and the camera to one choice of axes.
export function withMembers(state, members) {
  const next = { ...state, ...members };
  if (!areEqual(sceneOf(state), sceneOf(next)))
    Object.assign(next, { pin: null, isVerifying: false });
  if (state.declared !== next.declared || !areEqual(state.axes, next.axes)) next.camera = HOME;
  return next;
}

// Axes that the reader chose are kept, with the old hypothesis in the place of the new one.
export function declaring({ declared: before, axes, hold }, declared) {
  if (declared === before) return {};
  return {
    declared,
    axes: axes.map((truth) => (truth === declared ? before : truth)),
    hold: hold === "max-min" ? hold : null,
  };
}

// Only an exponent that is not drawn can be held.
export function withAxes({ hold }, axes) {
  if (axes.length === hypothesisCount - 1) return { axes, hold: null };
  return { axes, hold: Array.isArray(hold) ? hold.filter(([t]) => !axes.includes(t)) : hold };
}

// The path of the field for an exponent that a slice holds.
export const heldPath = (truth) => `hold.${truth}`;

// `isSameDrag` replaces the last edit, so that one drag is undone in one step.
export function withNumber({ edits, hold }, change, path, text, isSameDrag = false) {
  if (!path.startsWith("hold.")) {
    const earlier = isSameDrag ? edits.slice(0, -1) : edits;
    return { edits: [...earlier, [change, path, text]], editsBeforeReset: [] };
  }
  const truth = Number(path.split(".")[1]);
  return Array.isArray(hold) ? { hold: [...new Map(hold).set(truth, text)] } : {};
}

export const undoing = ({ edits, editsBeforeReset }) =>
  edits.length ? { edits: edits.slice(0, -1) } : { edits: editsBeforeReset, editsBeforeReset: [] };

export const resetting = ({ edits }) =>
  edits.length ? { edits: [], editsBeforeReset: edits } : {};

export const isOn = ({ edits }, source) =>
  edits.findLast(([change, path]) => path === source && ["on", "off"].includes(change))?.[0] !==
  "off";

export function comparing({ compared, pin }, name, isTicked) {
  return {
    compared: COMPARISONS.filter((other) => (other === name ? isTicked : compared.includes(other))),
    pin: pin?.kind === name ? null : pin,
  };
}
