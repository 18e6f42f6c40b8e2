// Holds the state, keeps the address in step with it, and fetches the answers that it calls for.
//
// The controls show `state`. The picture and all that is said of it show `shown`, the last scene
// whose view has come. The two differ only while a view is awaited: a scene that is refused is
// taken back out of the state.

import { addAddress, onNavigation, readAddress, readDrafts, rewriteAddress } from "address";
import { dot } from "camera";
import { data } from "data";
import {
  areEqual,
  ASKED_COMPARISONS,
  heldPath,
  sceneOf,
  START,
  withMembers,
  withNumber,
} from "state";
import { supplier } from "supplier";

// How many scenes keep their answers, so that Undo and Back need not wait.
const REMEMBERED = 40;
// A pinned point in the address has eight digits.
const PIN_ROUNDING = 1e-6;

export let state = START;
// { scene, view, replies }. A reply is { answer }, { error } or { progress }, by its question.
export let shown = null;
// What the pointer is on. A target is { kind, index, point }, and its kind is "vertex" (any corner
// of the region), "facet", "maxMin", "point", or the comparison that it belongs to.
export let pointed = null;
// By the path of a field: { text } that is typed and not entered, or with the `problem` that it has.
export let drafts = new Map();
export let notices = [];
export let isStopped = false;

const records = new Map();
// By the first word of a question: the one of that kind that is being answered.
const running = new Map();
let [render, isScheduled, waiters] = [null, false, []];
let lastGesture = null;
// Whether the state is as the address gave it, and whether no picture at all can be had of it.
let [isFromAddress, hasNoRemedy] = [false, false];

// What is derived

function recordOf(scene) {
  const key = JSON.stringify(scene);
  const record = records.get(key) ?? { scene, view: null, replies: new Map() };
  records.delete(key);
  records.set(key, record);
  if (records.size > REMEMBERED) records.delete(records.keys().next().value);
  return record;
}

export const isPending = () => !shown || !areEqual(shown.scene, sceneOf(state));

export const viewProgress = () => running.get("view")?.record.replies.get("view")?.progress;

const NO_REPLY = {};
export const replyTo = (question) => shown?.replies.get(question) ?? NO_REPLY;

export const comparison = (name) => (state.compared.includes(name) ? replyTo(name).answer : null);

export const shownAxes = () => (shown.scene.axes.length ? shown.scene.axes : shown.view.axes);

// A view's columns are in the model's order. This gives the column that each axis shows.
export function axisOrder() {
  const columnOf = (truth) => shown.view.pairs.findIndex((pair) => pair[1] === truth);
  return shownAxes().length ? shownAxes().map(columnOf) : [0, 1];
}

export const inAxisOrder = (byColumn) => axisOrder().map((column) => byColumn[column]);

export const isOnFace = ({ normal, offset }, point) =>
  Math.abs(dot(normal, point) - offset) <= PIN_ROUNDING * offset;

// The state's pin as a target, if the picture has it.
export function pinned() {
  if (!state.pin || isPending()) return null;
  const { kind, index, point } = state.pin;
  const { shape, maxMin, pairs } = shown.view;
  const isPlace = point?.length === pairs.length && point.every((e) => e >= 0 && e < Infinity);
  if (kind === "facet") {
    const face = shape.faces[index];
    if (face?.kind !== "facet") return null;
    return { kind, index, point: isPlace && isOnFace(face, point) ? point : undefined };
  }
  const found = {
    vertex: shape.corners[index],
    maxMin: maxMin?.point,
    point: isPlace && point,
    simulated: comparison("simulated")?.runs[index]?.place,
    nonAdaptive:
      index < comparison(kind)?.shape?.paretoCount && comparison(kind).shape.corners[index],
  }[kind];
  return found ? { kind, index, point: found } : null;
}

export const policyQuestion = (target) =>
  target?.kind === "vertex" && `policy ${shown.view.shape.above[target.index]}`;

const comparisonQuestions = () => ASKED_COMPARISONS.filter((name) => state.compared.includes(name));

const isAnswered = (question, record = shown) => {
  const { answer, error } = record.replies.get(question) ?? {};
  return Boolean(answer || error);
};

export const isAwaited = () => isPending() && !hasNoRemedy;

export const isBusy = () =>
  isPending() ? isAwaited() : !comparisonQuestions().every((q) => isAnswered(q));

// Fetching

function wantedQuestions() {
  if (isPending()) return ["view"];
  const verdict = (state.isVerifying || !data.isLive) && "verdict";
  return [policyQuestion(pinned() ?? pointed), ...comparisonQuestions(), verdict].filter(Boolean);
}

// Slow questions go to another process, which must trace just what is on screen.
export function askAbout({ scene, view }, question, options) {
  const isOfPictures = /^(view|policy)/.test(question);
  return supplier.ask(
    question,
    isOfPictures ? scene : { ...scene, tolerance: view.tolerance },
    options,
  );
}

// One question of each kind runs at a time, and is superseded once it is no longer wanted.
function askWhatIsWanted(record) {
  const wanted = wantedQuestions().filter((question) => !isAnswered(question, record));
  for (const job of running.values()) {
    if (job.record !== record || !wanted.includes(job.question)) job.superseded.abort();
  }
  for (const question of wanted) {
    const [kind] = question.split(" ");
    if (!running.has(kind)) ask(kind, { record, question, superseded: new AbortController() });
  }
}

async function ask(kind, job) {
  const { record, question, superseded } = job;
  const note = (reply) => {
    record.replies.set(question, reply);
    refresh();
  };
  running.set(kind, job);
  const onProgress = (progress) => note({ progress });
  const reply = await askAbout(record, question, { superseded: superseded.signal, onProgress });
  running.delete(kind);
  if (reply.isStopped) isStopped = true;
  if (question !== "view") return note(reply);
  record.view = reply.answer;
  // A view that a drag has already passed is still the nearest that there is.
  if (record.view && isPending()) show(record);
  if (reply.error && areEqual(record.scene, sceneOf(state))) takeBack(reply);
  note(NO_REPLY);
}

function show(record) {
  if (record !== shown) [shown, pointed] = [record, null];
}

// Taking back what is refused

function complain(entry, path, text, problem) {
  if (isFromAddress) notices = [...notices, `“${entry}”: ${problem}`];
  else if (!drafts.has(path)) drafts.set(path, { text, problem });
}

function withoutEdit(position, problem) {
  const [change, path, text] = state.edits[position];
  const entry = text ? `${path}=${text}` : `${change}=${path}`;
  complain(entry, path, change === "set" ? text : null, problem);
  return { edits: state.edits.toSpliced(position, 1) };
}

function withoutLevel(truth, problem) {
  const levels = new Map(state.hold);
  complain(
    `hold=${data.names[truth]}=${levels.get(truth)}`,
    heldPath(truth),
    levels.get(truth),
    problem,
  );
  const before = Array.isArray(shown?.scene.hold) && new Map(shown.scene.hold).get(truth);
  if (before) levels.set(truth, before);
  else levels.delete(truth);
  return { hold: [...levels] };
}

// The members to change, so that as little as possible is lost. Null if nothing is left to try.
function remedy({ error, edit, held }) {
  if (edit !== undefined) return withoutEdit(edit, error);
  if (held !== undefined) return withoutLevel(held, error);
  const last = state.edits.length - 1;
  if (shown && (!isFromAddress || isStopped)) {
    if (!isFromAddress && last >= shown.scene.edits.length) return withoutEdit(last, error);
    notices = [...notices, `That picture: ${error}`];
    return shown.scene;
  }
  if (isStopped) return null;
  const parts = { hold: "The slice", axes: "The choice of axes", declared: "The hypothesis" };
  const member = Object.keys(parts).find((name) => !areEqual(state[name], START[name]));
  if (!member && last >= 0) return withoutEdit(last, error);
  notices = [...notices, `${parts[member] ?? "The first picture"}: ${error}`];
  return member ? { [member]: START[member] } : null;
}

function takeBack(reply) {
  const members = remedy(reply);
  hasNoRemedy = !members;
  if (!members) return;
  [state, lastGesture] = [{ ...state, ...members }, null];
  // The entry that Back reached may be good on another server, so it is left as it is.
  (isStopped && isFromAddress ? addAddress : rewriteAddress)(state, drafts);
}

function dropStalePin() {
  if (!state.pin || pinned() || isPending() || isBusy()) return;
  notices = [...notices, "The pinned point: the picture has none such."];
  state = { ...state, pin: null };
  rewriteAddress(state, drafts);
}

// Showing

function update() {
  isScheduled = false;
  const record = recordOf(sceneOf(state));
  if (record.view) show(record);
  dropStalePin();
  if (!hasNoRemedy) askWhatIsWanted(record);
  render();
  waiters = waiters.filter(({ isMet, resolve }) => !isMet() || resolve());
}

// Brings the page up to date, once the code that is running has made all of its changes.
export function refresh() {
  if (!isScheduled) queueMicrotask(update);
  isScheduled = true;
}

export function until(isMet) {
  refresh();
  return new Promise((resolve) => waiters.push({ isMet, resolve }));
}

// Changing

function apply(members, { gesture = null, isMinor = false } = {}) {
  const isSameGesture = gesture !== null && gesture === lastGesture;
  const next = withMembers(state, members(state, isSameGesture));
  const isNewStep = !isMinor && !isSameGesture && !areEqual(next, state);
  if (!isMinor) [isFromAddress, hasNoRemedy] = [false, false];
  [state, lastGesture] = [next, gesture];
  if (isNewStep) addAddress(state, drafts);
  else rewriteAddress(state, drafts, { canWait: isSameGesture });
  refresh();
}

// `members(state, isSameGesture)` says what changes. All steps of one `gesture`, such as a drag, are
// one step for Back, and a change that `isMinor`, such as turning the picture, is none.
export function change(members, options) {
  enterDrafts();
  // A refused drag leaves no text to mend, so its message lasts only until the next change.
  for (const [path, { text }] of drafts)
    if (text === null && !options?.isMinor) setDraft(path, null);
  apply(members, options);
}

// With no `draft`, the field goes back to the state's value.
export function setDraft(path, draft) {
  if (!draft && !drafts.has(path)) return;
  if (draft) drafts.set(path, draft);
  else drafts.delete(path);
  rewriteAddress(state, drafts, { canWait: true });
  refresh();
}

export function enterDraft(path) {
  const { text, problem } = drafts.get(path) ?? {};
  if (text === undefined || problem) return;
  setDraft(path, null);
  apply((now) => withNumber(now, "set", path, text.trim()));
}

const enterDrafts = () => [...drafts.keys()].forEach(enterDraft);

// For an action: enters what is typed, and waits for its picture.
export function settled() {
  enterDrafts();
  return until(() => !isPending());
}

export function pointAt(target) {
  if (!target && !pointed) return;
  pointed = target;
  refresh();
}

export function dismissNotices() {
  notices = [];
  refresh();
}

async function followAddress() {
  const { state: read, lost } = readAddress();
  [state, notices, drafts] = [read, lost, readDrafts()];
  [isFromAddress, hasNoRemedy, lastGesture] = [true, false, null];
  await until(() => !isPending());
  enterDrafts();
}

export function begin(renderPage) {
  render = renderPage;
  onNavigation(followAddress);
  supplier.watch((isNowStopped) => {
    if (isNowStopped === isStopped) return;
    [isStopped, hasNoRemedy] = [isNowStopped, false];
    for (const { replies } of records.values()) {
      for (const [question, reply] of replies) if (reply.isStopped) replies.delete(question);
    }
    refresh();
  });
  followAddress();
}
