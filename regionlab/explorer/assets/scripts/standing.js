// The words around the picture: what it shows, how far it can be trusted, and what is going on.

import { data } from "data";
import { byId, element, paragraph, paragraphs, setText, whenChanged } from "dom";
import { revealProblem } from "editing";
import {
  change,
  dismissNotices,
  isAwaited,
  isBusy,
  isPending,
  isStopped,
  notices,
  replyTo,
  settled,
  shown,
  state,
  viewProgress,
} from "store";
import { hasChances } from "words";

// A quicker answer needs no word, and one would only flicker.
const SLOW_MS = 300;

// A link would change the page's address, which holds the state.
function badge(text, sectionId, tone = "") {
  const onclick = () => byId(sectionId).scrollIntoView();
  return element("button", { type: "button", className: `badge ${tone}`, onclick }, text);
}

// Offline, the verdicts are stored. Live, one is worked out for the scene that it is asked of.
const isVerdictWanted = () => !data.isLive || state.isVerifying;

byId("verify").onclick = async () => {
  await settled();
  if (!revealProblem()) change(() => ({ isVerifying: true }), { isMinor: true });
};

function currentVerdict() {
  if (!isVerdictWanted()) {
    return {
      heading: "Not checked yet",
      lines: ["Press “Verify this picture”, at the top of the page."],
    };
  }
  const { answer, error, progress } = isPending() ? {} : replyTo("verdict");
  if (error) return { heading: "Not checked", lines: [`The reason: ${error}`] };
  return answer ?? { heading: "Checking…", lines: [progress ?? ""] };
}

const showVerdict = whenChanged(
  () => [isVerdictWanted(), isPending() || replyTo("verdict")],
  () => {
    const { isClean, heading, lines } = currentVerdict();
    const mark = badge(heading, "verification", isClean ? "good" : "");
    byId("verify").hidden = isVerdictWanted();
    byId("verdict-place").replaceChildren(
      isVerdictWanted() ? Object.assign(mark, { id: "verdict-badge" }) : "",
    );
    byId("verdict").replaceChildren(
      element("p", {}, element("b", {}, heading)),
      ...paragraphs(lines),
    );
  },
);

const caveatParts = ({ text, causes }) => [
  paragraph(text),
  element("ul", {}, ...causes.map((cause) => element("li", {}, cause))),
];

const showWords = whenChanged(
  () => [shown],
  () => {
    const { summary, notes, caveats, whatHolds } = shown.view;
    setText(byId("headline"), summary.headline);
    setText(byId("detail"), summary.detail);
    byId("notes").replaceChildren(...paragraphs(notes));
    byId("caveats").replaceChildren(...caveats.map(({ label }) => badge(label, "premises")));
    byId("conditions").replaceChildren(...caveats.flatMap(caveatParts), ...paragraphs(whatHolds));
  },
);

// A large model's file is laid out only if it is looked at.
function showModel() {
  const { answer, error } = shown?.view.modelFile ?? {};
  if (byId("model-box").open) setText(byId("model"), answer?.text ?? error ?? "");
}

export function showStanding() {
  [showWords, showVerdict, showModel].forEach((show) => show());
  byId("chance-formula").hidden = !hasChances();
}

let slowTimer = null;

// Each new picture starts the wait again, so a drag that is being kept up with fades nothing.
const showWaiting = whenChanged(
  () => [shown, isAwaited()],
  () => {
    clearTimeout(slowTimer);
    document.body.classList.remove("waiting");
    if (isAwaited()) slowTimer = setTimeout(() => document.body.classList.add("waiting"), SLOW_MS);
  },
);

const showNotices = whenChanged(
  () => [notices],
  () => {
    byId("notice").hidden = !notices.length;
    byId("notice-lines").replaceChildren(...notices.map((line) => element("li", {}, line)));
  },
);

export function showStatus() {
  byId("picture").ariaBusy = isBusy();
  byId("progress").textContent = `${viewProgress() ?? "Tracing the region"}…`;
  showWaiting();
  showNotices();
  byId("notice-rest").hidden = !shown;
  byId("stopped").hidden = !isStopped;
  for (const controls of document.querySelectorAll(".needs-server")) controls.disabled = isStopped;
}

byId("dismiss").onclick = dismissNotices;
byId("model-box").ontoggle = showModel;
byId("formula").textContent = data.unit === "bits" ? "2^(−e × T)" : "exp(−e × T)";
byId("left-out").append(...paragraphs(data.leftOut ?? []));
byId("omissions").hidden = !data.leftOut?.length;
