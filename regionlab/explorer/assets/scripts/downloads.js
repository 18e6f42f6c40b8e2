// The download buttons. Each file is about the state that is shown when its button is pressed.

import { data } from "data";
import { byId, element, svg } from "dom";
import { label } from "marks";
import { simulated } from "overlays";
import { shown } from "shown";
import { supplier } from "supplier";

const LINE_HEIGHT = 18;

const note = byId("download-note");

function save({ name, text, base64 }) {
  const content = text ?? Uint8Array.from(atob(base64), (letter) => letter.charCodeAt(0));
  const href = URL.createObjectURL(new Blob([content]));
  element("a", { href, download: name }).click();
}

const ask = (question) =>
  supplier.ask(question, shown.state, { onProgress: (line) => (note.textContent = `${line}…`) });

// The picture as it is on screen, with its titles under it.
function pictureFile() {
  const picture = byId("plot").cloneNode(true);
  const { width, height } = byId("plot").getBoundingClientRect();
  const lower = [...byId("lower-title").querySelectorAll("span")];
  const titles = [byId("upper-title"), ...(lower.length ? lower : [byId("lower-title")])];
  const lines = titles.map((title, k) =>
    label([8, height + LINE_HEIGHT * (k + 0.5)], title.textContent, "start"),
  );
  const whole = { width, height: height + LINE_HEIGHT * lines.length };
  picture.prepend(svg("rect", { ...whole, fill: "white" }));
  picture.append(...lines);
  for (const [name, size] of Object.entries(whole)) picture.setAttribute(name, size);
  return { name: "picture.svg", text: new XMLSerializer().serializeToString(picture) };
}

function downloadButton([title, makeFile]) {
  const button = element("button", { type: "button" }, title);
  button.onclick = async () => {
    if (!shown.view) return;
    button.disabled = true;
    note.textContent = "Preparing the file…";
    try {
      const file = await makeFile();
      save(file);
      note.textContent = `Downloaded ${file.name}.`;
    } catch (error) {
      note.textContent = `Not downloaded: ${error.message}`;
    }
    button.disabled = false;
  };
  return button;
}

const files = [
  ["Vertices (CSV)", () => ask("vertices")],
  ["Model (TOML)", () => ask("model")],
  ["Picture (SVG)", pictureFile],
  data.isLive && ["Figure for a paper (PDF)", () => ask("figure")],
  data.isLive && ["Offline page (HTML)", () => ask(simulated.isOn() ? "simulatedPage" : "page")],
];
byId("downloads").append(...files.filter(Boolean).map(downloadButton));
