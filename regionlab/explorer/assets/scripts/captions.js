// The axes' titles and the legend. They are HTML, so that long names wrap and none is cut off.

import { data, exponentName, hasShortSymbol, mistakeName } from "data";
import { byId, element, svg } from "dom";
import { COLOURS, DASHES, diamond, disc, lines, square } from "marks";
import { axisOrder, inAxisOrder, shown } from "shown";

const bold = (text) => element("b", {}, text);

// Said of the region itself, whatever else sets the axis's scale.
function remarkOn({ corners }, column) {
  if (corners[0][column] === null) return "no limit";
  return corners.some((corner) => corner[column] > 0) ? null : "always 0";
}

function flatTitle(pair, remark, arrow) {
  const words = `${mistakeName(pair)} (${remark ?? `${data.unit} per slot`})`;
  return [bold(hasShortSymbol(pair) ? `${arrow} ${exponentName(pair)}: ` : `${arrow} `), words];
}

function showTitles(pairs, remarks) {
  const [upper, lower] = [byId("upper-title"), byId("lower-title")];
  if (pairs.length === 2) {
    lower.replaceChildren(...flatTitle(pairs[0], remarks[0], "→"));
    upper.replaceChildren(...flatTitle(pairs[1], remarks[1], "↑"));
    return;
  }
  const declared = data.shortNames[shown.state.declared];
  upper.replaceChildren(
    "Exponents of wrongly declaring ",
    bold(declared),
    ` (${data.unit} per slot). Drag to turn.`,
  );
  const titles = pairs.map(([, truth], axis) => {
    const remark = remarks[axis] && ` (${remarks[axis]})`;
    return element(
      "span",
      {},
      bold(`${"xyz"[axis]}: `),
      `${data.shortNames[truth]} is true`,
      remark,
    );
  });
  lower.replaceChildren(...titles);
}

function showLegend({ outer, start, nonAdaptive, runs, maxMin }) {
  const middle = [11, 7];
  const stroke = (name, colour = COLOURS[name]) =>
    lines(
      [
        [
          [1, 7],
          [21, 7],
        ],
      ],
      colour,
      2,
      { "stroke-dasharray": DASHES[name] },
    );
  const isMeasured = runs.map((run) => run.measured.every(Boolean));
  const entries = [
    [disc(middle, 5, { fill: COLOURS.region }), "vertex"],
    maxMin && [diamond(middle, 6), "max-min point: the best balance"],
    start && [stroke("start"), "starting region"],
    outer && [stroke("outer", COLOURS.region), "outer bound"],
    nonAdaptive && [stroke("nonAdaptive"), "non-adaptive test"],
    isMeasured.includes(true) && [square(middle, true), "simulated: measured"],
    isMeasured.includes(false) && [square(middle, false), "simulated: only guaranteed"],
  ].filter(Boolean);
  const entry = ([mark, words]) =>
    element("span", {}, svg("svg", { width: 22, height: 14 }, mark), words);
  byId("legend").replaceChildren(...entries.map(entry));
}

export function showCaptions(layers) {
  showTitles(
    inAxisOrder(shown.view.pairs),
    axisOrder().map((column) => remarkOn(layers.region, column)),
  );
  showLegend(layers);
}
