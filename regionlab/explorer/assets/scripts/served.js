// The live supplier: it asks the server that the page came from.

import { signal } from "dom";

// Giving up a question restarts a worker, so one that is this young is allowed to finish.
const PATIENCE_MS = 1000;
const HEARTBEAT_MS = 1500;

const withToken = (path) => `${path}${location.search}`;

async function* messages(response) {
  const reader = response.body.pipeThrough(new TextDecoderStream()).getReader();
  let unfinished = "";
  for (let chunk = await reader.read(); !chunk.done; chunk = await reader.read()) {
    const lines = (unfinished + chunk.value).split("\n");
    unfinished = lines.pop();
    yield* lines.map((line) => JSON.parse(line));
  }
}

async function finalMessage(question, state, { superseded, onProgress }) {
  const giveUp = new AbortController();
  const abort = () => giveUp.abort();
  const losePatience = () =>
    superseded?.aborted ? abort() : superseded?.addEventListener("abort", abort);
  const body = JSON.stringify({ question, state });
  const response = await fetch(withToken("/ask"), { method: "POST", body, signal: giveUp.signal });
  if (!response.ok) return { error: await response.text() };
  let last, timer;
  for await (last of messages(response)) {
    if (last.begun) timer = setTimeout(losePatience, PATIENCE_MS);
    if (last.progress) onProgress?.(last.progress);
  }
  clearTimeout(timer);
  return last;
}

export function servedSupplier() {
  const stopped = signal();
  async function checkServer() {
    const response = await fetch(withToken("/alive")).catch(() => null);
    stopped.emit(!response?.ok);
  }
  setInterval(checkServer, HEARTBEAT_MS);

  return {
    async ask(question, state, options = {}) {
      const message = await finalMessage(question, state, options).catch((error) => {
        if (error.name === "AbortError") throw error;
      });
      if (message?.answer) return message.answer;
      if (!message?.error) checkServer();
      throw Object.assign(new Error(message?.error ?? "The server did not answer."), {
        path: message?.path,
      });
    },
    has: () => true,
    // The order of edits matters, since a probability moves the others of its law.
    withEdit: (edits, edit) => [
      ...(edits.at(-1)?.[0] === edit[0] ? edits.slice(0, -1) : edits),
      edit,
    ],
    onStopped: stopped.listen,
  };
}
