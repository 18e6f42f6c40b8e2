// The one seam between the page and the library. A supplier has:
//
//   ask(question, scene, { superseded, onProgress })
//       A promise of { answer }, or of { error } with perhaps the `edit` or the `held` truth that
//       is at fault, or `isStopped`. `superseded` is an AbortSignal: a slow question is then given
//       up, and the promise is of {}.
//   has(question, scene)   Whether the question can be asked at all.
//   watch(listener)        Calls it now and then with whether answers have stopped coming.

import { data } from "data";
import { parsed } from "numbers";

// Giving up a question restarts a worker, so one that is this young is allowed to finish.
const PATIENCE_MS = 1000;
const HEARTBEAT_MS = 1500;

// With its token.
const SERVER = `/${location.search}`;

const isAlive = () =>
  fetch(SERVER, { method: "HEAD" }).then(
    (response) => response.ok,
    () => false,
  );

async function* messages(response) {
  const reader = response.body.pipeThrough(new TextDecoderStream()).getReader();
  let unfinished = "";
  for (let chunk = await reader.read(); !chunk.done; chunk = await reader.read()) {
    const lines = (unfinished + chunk.value).split("\n");
    unfinished = lines.pop();
    yield* lines.map((line) => JSON.parse(line));
  }
}

async function finalMessage(question, state, { superseded, onProgress }, giveUp) {
  const abort = () => giveUp.abort();
  const losePatience = () =>
    superseded?.aborted ? abort() : superseded?.addEventListener("abort", abort);
  const body = JSON.stringify({ question, state });
  const response = await fetch(SERVER, { method: "POST", body, signal: giveUp.signal });
  if (!response.ok) return { error: await response.text() };
  let last, timer;
  for await (last of messages(response)) {
    if (last.begun) timer = setTimeout(losePatience, PATIENCE_MS);
    if (last.progress) onProgress?.(last.progress);
  }
  clearTimeout(timer);
  return last;
}

// It asks the server that the page came from.
const served = () => ({
  async ask(question, scene, options = {}) {
    const giveUp = new AbortController();
    const message = await finalMessage(question, scene, options, giveUp).catch(() => null);
    if (message?.answer) return message;
    if (giveUp.signal.aborted) return {};
    if (!(await isAlive())) return { error: "the server has stopped.", isStopped: true };
    return message?.error ? message : { error: "the server did not answer." };
  },
  has: () => true,
  watch: (listener) => setInterval(async () => listener(!(await isAlive())), HEARTBEAT_MS),
});

// It looks up the answers that were written into the page, where one slider at a time can be away
// from the model's own value. So only the last edit counts.
function stored({ answers, defaultAxes, pictures: kept }) {
  const ownValues = new Map(data.groups[0].fields.map(({ path, value }) => [path, value]));
  function viewKey({ declared, axes, hold }) {
    const levels = Array.isArray(hold) && hold.map(([truth, level]) => [truth, parsed(level)]);
    const drawn = axes.length ? axes : defaultAxes[declared];
    return JSON.stringify([declared, drawn?.toSorted(), levels ? levels.sort() : hold]);
  }
  const byView = new Map();
  for (const [scene, byQuestion] of kept) {
    const [key, [, path, text]] = [viewKey(scene), scene.edits[0] ?? []];
    if (!byView.has(key)) byView.set(key, []);
    byView.get(key).push({ path, value: path && parsed(text), byQuestion });
  }
  const pictures = (scene) => byView.get(viewKey(scene)) ?? [];
  function find(question, scene) {
    const [, path, text] = scene.edits.at(-1) ?? [];
    const isOwn = !path || ownValues.get(path) === parsed(text);
    const isAtStop = (one) => (isOwn ? !one.path : one.path === path && one.value === parsed(text));
    return pictures(scene).find(isAtStop)?.byQuestion[question];
  }
  const read = (position) => JSON.parse(answers[position]);

  return {
    async ask(question, scene) {
      const found = find(question, scene);
      if (found === undefined) {
        const isEditAtFault = scene.edits.length && pictures(scene).length;
        const culprit = isEditAtFault ? { edit: scene.edits.length - 1 } : {};
        return { error: "it was left out of this page.", ...culprit };
      }
      if (question !== "view") return read(found);
      const members = Object.entries(found).map(([name, position]) => [name, read(position)]);
      return { answer: Object.fromEntries(members) };
    },
    has: (question, scene) => find(question, scene) !== undefined,
    watch() {},
    // Offline only: the values at which a slider has this view.
    stops: (path, scene) =>
      pictures(scene)
        .filter((one) => !one.path || one.path === path)
        .map((one) => one.value ?? ownValues.get(path))
        .sort((a, b) => a - b),
  };
}

export const supplier = data.isLive ? served() : stored(data);
