// Saying that a picture is on its way, or that the server has stopped.

import { byId } from "dom";
import { waiting } from "shown";
import { supplier } from "supplier";

// A quicker answer needs no word, and one would only flicker.
const SLOW_MS = 300;

const progress = byId("progress");
let timer = null;

function showSlow(isSlow) {
  progress.hidden = !isSlow;
  byId("plot").classList.toggle("waiting", isSlow);
}

waiting.listen((line) => {
  byId("picture").ariaBusy = Boolean(line);
  if (line) {
    progress.textContent = `${line}…`;
    timer ??= setTimeout(showSlow, SLOW_MS, true);
    return;
  }
  clearTimeout(timer);
  timer = null;
  showSlow(false);
});

supplier.onStopped((isStopped) => {
  byId("stopped").hidden = !isStopped;
  byId("controls")
    .querySelectorAll("fieldset")
    .forEach((controls) => (controls.disabled = isStopped));
});
