// The download buttons. Each waits for what is typed or on its way, and its file is about that.

import { addressOf } from "address";
import { data } from "data";
import { byId, element, setText } from "dom";
import { revealProblem } from "editing";
import { pictureFile } from "svgfile";
import { askAbout, drafts, isBusy, isStopped, replyTo, settled, shown, state, until } from "store";

const note = byId("download-note");

function save({ name, text, base64 }) {
  const content = text ?? Uint8Array.from(atob(base64), (letter) => letter.charCodeAt(0));
  const href = URL.createObjectURL(new Blob([content]));
  element("a", { href, download: name }).click();
}

const ask = (...words) =>
  askAbout(shown, words.join(" "), { onProgress: (line) => setText(note, `${line}…`) });

async function askWithComparisons(...words) {
  await until(() => !isBusy());
  return ask(...words, ...state.compared.filter((name) => !replyTo(name).error));
}

// The new page's own model is the edited one.
const openingAddress = () => addressOf({ ...state, edits: [], isVerifying: false });

async function picture() {
  await until(() => !isBusy());
  return { answer: pictureFile() };
}

// `make` gives { answer } or { error }, as a supplier does.
const MODEL = { title: "Model (TOML)", make: () => shown.view.modelFile };
const FILES = [
  { title: "Vertices (CSV)", make: () => ask("vertices"), needsServer: true },
  MODEL,
  { title: "Picture (SVG)", make: picture },
  data.isLive && {
    title: "Figure for a paper (PDF)",
    make: () => askWithComparisons("figure"),
    needsServer: true,
  },
  data.isLive && {
    title: "Offline page (HTML)",
    make: () => askWithComparisons("page", openingAddress()),
    needsServer: true,
  },
].filter(Boolean);

async function download(file) {
  if (file.isPreparing) return;
  file.isPreparing = true;
  setText(note, "Preparing the file…");
  await settled();
  // With no server, no value can be mended, and what was applied must still be saved.
  const refused = !isStopped && revealProblem();
  const { answer, error } = refused
    ? { error: `mend or discard the value for ${refused} first.` }
    : await file.make();
  if (answer) save(answer);
  const without = isStopped && drafts.size ? ", without the values that were not applied" : "";
  setText(note, answer ? `Downloaded ${answer.name}${without}.` : `Not downloaded: ${error}`);
  file.isPreparing = false;
}

const buttons = FILES.map((file) =>
  element("button", { type: "button", onclick: () => download(file) }, file.title),
);

export function showDownloads() {
  buttons.forEach((button, k) => (button.disabled = isStopped && Boolean(FILES[k].needsServer)));
}

byId("downloads").append(...buttons);
byId("save-edits").onclick = () => download(MODEL);
