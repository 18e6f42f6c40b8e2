// What is on screen, and the one way to change it. A state is shown only once its view has come,
// so a bad value leaves the last good picture, and nothing is said of a state that is not drawn.

import { signal } from "dom";
import { latestOnly } from "latest";
import { supplier } from "supplier";

export const shown = {
  state: { declared: 0, axes: [], hold: [], edits: [], off: [] },
  view: null,
  // The view of the starting model, while an edited one is shown.
  start: null,
};
export const viewShown = signal();
// (origin, message). The origin names the control that asked for the change.
export const changeRefused = signal();
// A line of progress, or null when nothing is awaited.
export const waiting = signal();

// Each is { origin, apply }, where `apply` gives the fields of the state that it changes.
let pending = [];
let lastStart = { key: null, view: null };

export const isEdited = (state) => state.edits.length + state.off.length > 0;

// A view's columns are in the model's order. This gives the column that each axis shows.
export function axisOrder() {
  const { state, view } = shown;
  return state.axes.length
    ? state.axes.map((truth) => view.pairs.findIndex((pair) => pair[1] === truth))
    : [0, 1];
}

export const inAxisOrder = (byColumn) => axisOrder().map((column) => byColumn[column]);

export const isPending = (origin) => pending.some((one) => one.origin === origin);

export function change(origin, apply) {
  if (pending.at(-1)?.origin === origin && origin !== "axes") pending.pop();
  pending.push({ origin, apply });
  showPending();
}

async function startingView(state, options) {
  const start = { ...state, edits: [], off: [] };
  const key = JSON.stringify(start);
  if (key !== lastStart.key) {
    // A slice of the edited region may miss the starting one, which then has no outline.
    const view = await supplier.ask("view", start, options).catch((error) => {
      if (error.name === "AbortError") throw error;
    });
    lastStart = { key, view };
  }
  return lastStart.view;
}

const showPending = latestOnly(async (superseded) => {
  const changes = [...pending];
  if (!changes.length) return waiting.emit(null);
  const state = changes.reduce(
    (before, { apply }) => ({ ...before, ...apply(before) }),
    shown.state,
  );
  const options = { superseded, onProgress: waiting.emit };
  waiting.emit("Tracing the region");
  try {
    const view = await supplier.ask("view", state, options);
    if (!state.axes.length) state.axes = view.axes;
    if (!isEdited(state)) lastStart = { key: JSON.stringify(state), view };
    const start = isEdited(state) ? await startingView(state, options) : null;
    Object.assign(shown, { state, view, start });
  } catch (error) {
    if (error.name !== "AbortError") refuse(changes, error);
    return;
  }
  pending = pending.filter((one) => !changes.includes(one));
  waiting.emit(null);
  viewShown.emit(changes.map((one) => one.origin));
});

// Drops the change at fault, and tries the others again.
function refuse(changes, error) {
  const guilty = changes.findLast((one) => one.origin === error.path) ?? changes.at(-1);
  pending = pending.filter((one) => one !== guilty);
  changeRefused.emit(guilty.origin, error.message);
  showPending();
}
