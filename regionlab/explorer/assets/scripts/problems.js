// Messages about refused changes, each beside the control that asked for the change.

import { element } from "dom";
import { changeRefused, viewShown } from "shown";

export function problemLine(origin) {
  const line = element("p", { className: "problem", role: "alert" });
  line.dataset.origin = origin;
  return line;
}

const lines = () => [...document.querySelectorAll(".problem[data-origin]")];

changeRefused.listen((origin, message) => {
  const line = lines().find((one) => one.dataset.origin === origin);
  if (!line) return;
  line.textContent = message;
  line.scrollIntoView({ block: "nearest" });
});

// Once another state is shown, every control holds that state's value again.
viewShown.listen(() => lines().forEach((line) => (line.textContent = "")));
