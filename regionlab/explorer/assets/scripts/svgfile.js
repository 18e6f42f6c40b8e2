// The picture as a file that stands alone, with the words that are around it on the page.

import { byId, svg } from "dom";
import { COLOURS, label } from "marks";

const [MARGIN, FONT_SIZE, LINE_HEIGHT, LEGEND_MARK] = [10, 12, 17, 28];
// The program that opens the file may have a wider font.
const FILL = 0.9;

const ruler = document.createElement("canvas").getContext("2d");

// Breaks at spaces, and inside a word only if it is longer than a line.
function wrapped(text, width, weight) {
  ruler.font = `${weight} ${FONT_SIZE}px system-ui, sans-serif`;
  const fits = (line) => ruler.measureText(line.trimEnd()).width <= FILL * width;
  const pieces = text.split(/(?<= )/).flatMap((word) => (fits(word) ? [word] : [...word]));
  const lines = [""];
  for (const piece of pieces) lines.push(fits(lines.at(-1) + piece) ? lines.pop() + piece : piece);
  return lines.filter(Boolean);
}

function textOf(source) {
  const copy = source.cloneNode(true);
  copy.querySelector(".on-screen")?.remove();
  return copy.textContent;
}

export function pictureFile() {
  const { width, height } = byId("plot").getBoundingClientRect();
  const parts = [];
  let y = MARGIN;
  function write(source, { indent = 0, weight = 400, fill = COLOURS.ink } = {}) {
    for (const line of wrapped(textOf(source), width - indent, weight)) {
      parts.push(
        label([MARGIN + indent, y + LINE_HEIGHT / 2], line, "start", {
          fill,
          "font-weight": weight,
        }),
      );
      y += LINE_HEIGHT;
    }
  }
  const place = (nodes, top) =>
    parts.push(
      svg(
        "g",
        { transform: `translate(${MARGIN} ${top})` },
        ...[...nodes].map((node) => node.cloneNode(true)),
      ),
    );

  write(document.querySelector("h1"), { weight: 700 });
  write(byId("headline"));
  y += MARGIN;
  write(byId("upper-title"));
  parts.push(svg("svg", { x: MARGIN, y, width, height }, ...byId("plot").cloneNode(true).children));
  y += height;
  const axisTitles = [...byId("lower-title").querySelectorAll("span")];
  (axisTitles.length ? axisTitles : [byId("lower-title")]).forEach((title) => write(title));
  y += MARGIN;
  for (const entry of byId("legend").children) {
    place(entry.querySelector("svg").children, y + 1);
    write(entry, { indent: LEGEND_MARK });
  }
  y += MARGIN;
  const statements = document.querySelectorAll(".tick:has(:checked) + .hint");
  for (const line of [...byId("notes").children, ...statements, ...byId("caveats").children]) {
    write(line, { fill: COLOURS.muted });
  }

  const size = { width: width + 2 * MARGIN, height: y + MARGIN };
  const file = svg(
    "svg",
    {
      ...size,
      viewBox: `0 0 ${size.width} ${size.height}`,
      "font-family": "system-ui, sans-serif",
      "font-size": FONT_SIZE,
    },
    svg("title", {}, document.title),
    svg("rect", { ...size, fill: "white" }),
    ...parts,
  );
  return { name: "picture.svg", text: new XMLSerializer().serializeToString(file) };
}
