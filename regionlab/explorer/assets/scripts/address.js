// The state as the part of the page's address after "#", and the browser's history of them.
// It goes by names, so that an address for another model is noticed and not misread.

import { HOME, turned, zoomed } from "camera";
import { AXIS_LETTERS, data, hypothesisCount } from "data";
import { number } from "numbers";
import { areEqual, COMPARISONS, LONGEST_HORIZON, START, withAxes } from "state";

// Browsers refuse to have the address rewritten at every step of a drag.
const MS_BETWEEN_REWRITES = 200;
const PIN = /^(vertex|facet|maxMin|point|simulated|nonAdaptive)(?: ([1-9]\d*))?(?: at (\S+))?$/;

export function addressOf(state) {
  const { declared, axes, hold, edits, compared, horizon, pin, listing, camera } = state;
  const { yaw, pitch, zoom, centre } = camera;
  const entries = [
    ["declare", data.names[declared]],
    ...axes.map((truth, axis) => [AXIS_LETTERS[axis], data.names[truth]]),
    hold && ["slice", hold === "max-min" ? hold : "chosen"],
    ...(Array.isArray(hold) ? hold : []).map(([t, text]) => ["hold", `${data.names[t]}=${text}`]),
    ...edits.map(([change, path, text]) => [change, isSwitch(change) ? path : `${path}=${text}`]),
    !areEqual(compared, START.compared) && ["compare", compared.join()],
    state.isVerifying && ["verify", "yes"],
    horizon && ["T", horizon],
    pin && ["pin", pinText(pin)],
    listing !== START.listing && ["list", listing],
    !areEqual(camera, HOME) && ["camera", [yaw, pitch, zoom, ...centre].map((v) => number(v, 8))],
  ];
  // These signs need no escape in a value, and the address is easier to read with them.
  return String(new URLSearchParams(entries.filter(Boolean))).replace(
    /%(3D|2C|2F)/g,
    decodeURIComponent,
  );
}

const isSwitch = (change) => change === "on" || change === "off";

function pinText({ kind, index, point }) {
  const place = point && `at ${point.map((e) => (e === null ? "inf" : number(e, 8)))}`;
  return [kind, index + 1, place].filter(Boolean).join(" ");
}

function need(isMet, otherwise) {
  if (!isMet) throw new RangeError(otherwise);
}

function hypothesis(name) {
  need(data.names.includes(name), "the model has no such hypothesis.");
  return data.names.indexOf(name);
}

function nameAndValue(text) {
  const sign = text.lastIndexOf("=");
  need(sign > 0, "it has no value.");
  return [text.slice(0, sign), text.slice(sign + 1)];
}

const editReader = (change) => (text, state) => ({
  edits: [...state.edits, [change, ...(isSwitch(change) ? [text, ""] : nameAndValue(text))]],
});

const axisReader = (axis) => (name, state) => ({
  axes: Object.assign([...state.axes], { [axis]: hypothesis(name) }),
});

// Each gives the members of the state that an entry sets. The numbers in edits are the
// supplier's to judge.
const READERS = {
  declare: (name) => ({ declared: hypothesis(name) * (hypothesisCount > 2) }),
  ...Object.fromEntries([...AXIS_LETTERS].map((letter, axis) => [letter, axisReader(axis)])),
  ...Object.fromEntries(["set", "drag", "on", "off"].map((how) => [how, editReader(how)])),
  slice(kind, { hold }) {
    need(["max-min", "chosen"].includes(kind), "there is no such slice.");
    return { hold: kind === "max-min" ? kind : (hold ?? []) };
  },
  hold(text, { hold }) {
    const [name, level] = nameAndValue(text);
    return { hold: [...new Map(Array.isArray(hold) ? hold : []).set(hypothesis(name), level)] };
  },
  compare(text) {
    const names = text.split(",").filter(Boolean);
    need(
      names.every((name) => COMPARISONS.includes(name)),
      "there is no such comparison.",
    );
    return { compared: COMPARISONS.filter((name) => names.includes(name)) };
  },
  verify: () => ({ isVerifying: true }),
  T(text) {
    need(Number(text) > 0 && Number(text) <= LONGEST_HORIZON, "it is no number of slots.");
    return { horizon: Number(text) };
  },
  pin(text) {
    need(PIN.test(text), "there is no such point.");
    const [, kind, ordinal, place] = PIN.exec(text);
    const point = place?.split(",").map((e) => (e === "inf" ? null : Number(e)));
    return { pin: { kind, index: ordinal && ordinal - 1, point } };
  },
  list(listing) {
    need(["vertices", "facets"].includes(listing), "there is no such table.");
    return { listing };
  },
  camera(text) {
    const [yaw, pitch, zoom, ...centre] = text.split(",").map(Number);
    need(
      centre.length === 3 && Number.isFinite(yaw + pitch + zoom + Math.hypot(...centre)),
      "it needs six numbers.",
    );
    return { camera: zoomed(turned({ yaw, pitch }, 0, 0), zoom, centre) };
  },
};

// All of the state that can be read, and a line for each entry that cannot.
export function readAddress() {
  let state = START;
  const lost = [];
  for (const [key, text] of new URLSearchParams(location.hash.slice(1) || data.opening)) {
    try {
      need(Object.hasOwn(READERS, key), "it means nothing here.");
      state = { ...state, ...READERS[key](text, state) };
    } catch (error) {
      if (!(error instanceof RangeError)) throw error;
      lost.push(`“${text ? `${key}=${text}` : key}”: ${error.message}`);
    }
  }
  const rivals = [...new Set(state.axes)].filter((t) => t !== undefined && t !== state.declared);
  const axes = rivals.length > 1 ? rivals : [];
  if (axes.length < state.axes.length) lost.push("Some axes: two or three rivals are needed.");
  return { state: { ...state, ...withAxes(state, axes) }, lost };
}

// A frame in a notebook has no address of its own.
const hasAddress = ["http:", "https:", "file:"].includes(location.protocol);
let rewrite = null;

function write(method, state, drafts) {
  if (hasAddress) history[method]([...drafts], "", `#${addressOf(state)}`);
}

// Text that is typed and not yet entered is no part of the address, but is kept beside it.
export const readDrafts = () => new Map(Array.isArray(history.state) ? history.state : []);

export function finishWriting() {
  if (!rewrite) return;
  clearTimeout(rewrite.timer);
  write("replaceState", ...rewrite.content);
  rewrite = null;
}

// Makes a new step for Back to return from.
export function addAddress(state, drafts) {
  finishWriting();
  write("pushState", state, drafts);
}

export function rewriteAddress(state, drafts, { canWait = false } = {}) {
  rewrite = {
    timer: rewrite?.timer ?? setTimeout(finishWriting, MS_BETWEEN_REWRITES),
    content: [state, drafts],
  };
  if (!canWait) finishWriting();
}

export function onNavigation(listener) {
  addEventListener("popstate", () => {
    clearTimeout(rewrite?.timer);
    rewrite = null;
    listener();
  });
}

for (const end of ["pointerup", "pointercancel", "keyup"]) addEventListener(end, finishWriting);
