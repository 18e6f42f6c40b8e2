// What is pointed at, and what is pinned. The picture, the table and the details all follow it.
//
// A target is { kind, index, point }. Its kind is "vertex" (any corner of the region), "facet",
// "maxMin", "run", "nonAdaptive" (a corner of that region), "inside" or "outside".

import { signal } from "dom";
import { overlayChanged } from "overlays";
import { viewShown } from "shown";

export const selection = { pointed: null, pinned: null };
export const selectionChanged = signal();

const FREE_POINTS = ["inside", "outside"];

export function isSame(a, b) {
  if (!a || !b || a.kind !== b.kind) return false;
  return FREE_POINTS.includes(a.kind) ? String(a.point) === String(b.point) : a.index === b.index;
}

export function pointAt(target) {
  if (!target && !selection.pointed) return;
  selection.pointed = target;
  selectionChanged.emit();
}

// Pinning the pinned target again lets it go.
export function pin(target) {
  selection.pinned = isSame(target, selection.pinned) ? null : target;
  selectionChanged.emit();
}

// Each listens before anything is drawn, so that no target outlives what it belongs to.
viewShown.listen(() => Object.assign(selection, { pointed: null, pinned: null }));
overlayChanged.listen(() => {
  for (const role of ["pointed", "pinned"]) {
    if (["run", "nonAdaptive"].includes(selection[role]?.kind)) selection[role] = null;
  }
});
