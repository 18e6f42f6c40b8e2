// The finding, and how far it can be trusted: the verdict and the assumptions.

import { data } from "data";
import { byId, element, paragraphs } from "dom";
import { follower } from "follower";
import { shown, viewShown } from "shown";

// Offline, the verdicts are stored. Live, one is worked out for the state that it was asked of.
let askedOf = null;
const isAsked = () => !data.isLive || askedOf === shown.state;
const verdicts = follower(() => isAsked() && "verdict");

const badge = (text, href, tone = "") => element("a", { className: `badge ${tone}`, href }, text);

const verifyButton = element(
  "button",
  { type: "button", id: "verify", className: "badge" },
  "Verify this picture",
);
verifyButton.onclick = () => {
  askedOf = shown.state;
  verdicts.refresh();
  showVerdict();
};

function currentVerdict() {
  const { answer, error, progress } = verdicts.current();
  if (answer) return answer;
  if (error) return { heading: "Not checked", lines: [error] };
  if (isAsked()) return { heading: "Checking…", lines: [progress ?? ""] };
  return {
    heading: "Not checked yet",
    lines: ["Press “Verify this picture”, at the top of the page."],
  };
}

function showVerdict() {
  const { verified, heading, lines } = currentVerdict();
  const warnings = shown.view.conditions.map(({ warning }) => warning).filter(Boolean);
  const verdict = badge(heading, "#verification", verified && !warnings.length ? "good" : "");
  byId("badges").replaceChildren(
    isAsked() ? Object.assign(verdict, { id: "verdict-badge" }) : verifyButton,
    ...warnings.map((warning) => badge(warning, "#assumptions")),
  );
  byId("verdict").replaceChildren(
    element("p", {}, element("b", {}, heading)),
    ...paragraphs(lines),
  );
}

const modelFiles = follower(() => byId("model-box").open && "model");

function showModel() {
  const { answer, error } = modelFiles.current();
  byId("model").textContent = answer?.text ?? error ?? "…";
}

viewShown.listen(() => {
  const { finding, notes, conditions } = shown.view;
  byId("headline").textContent = finding.headline;
  byId("detail").textContent = finding.detail;
  byId("notes").replaceChildren(...paragraphs(notes));
  byId("conditions").replaceChildren(...paragraphs(conditions.map(({ text }) => text)));
  showVerdict();
  showModel();
});
verdicts.onChange(showVerdict);
modelFiles.onChange(showModel);
byId("model-box").ontoggle = modelFiles.refresh;
byId("formula").textContent = data.unit === "bits" ? "2^(−e × T)" : "exp(−e × T)";
byId("left-out").append(...paragraphs(data.leftOut ?? []));
byId("omissions").hidden = !data.leftOut?.length;
