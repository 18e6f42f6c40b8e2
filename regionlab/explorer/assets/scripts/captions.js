// The axes' titles and the legend. They are HTML, so that long names wrap and none is cut off.

import { AXIS_LETTERS, data, mistakeName } from "data";
import { byId, element, svg } from "dom";
import { COLOURS, DASHES, diamond, disc, square, stateLook } from "marks";
import { axisOrder, inAxisOrder, shown } from "store";
import { maxMinLabel, symbols } from "words";

const bold = (text) => element("b", {}, text);

// Said of the region itself, whatever else sets the axis's scale.
function remarkOn({ corners }, column) {
  if (!corners.length) return null;
  if (corners[0][column] === null) return "no limit";
  return corners.some((corner) => corner[column] > 0) ? null : "always 0";
}

function flatTitle(pair, remark, sign) {
  const words = `${mistakeName(pair)} (${remark ?? `${data.unit} per slot`})`;
  return [bold(`${sign}: `), words];
}

function showTitles(pairs, remarks) {
  const [upper, lower] = [byId("upper-title"), byId("lower-title")];
  if (pairs.length === 2) {
    const [across, up] = inAxisOrder(symbols());
    lower.replaceChildren(...flatTitle(pairs[0], remarks[0], `→ ${across}`));
    upper.replaceChildren(...flatTitle(pairs[1], remarks[1], `↑ ${up}`));
    return;
  }
  const declared = data.shortNames[shown.scene.declared];
  upper.replaceChildren(
    "Exponents of wrongly declaring ",
    bold(declared),
    ` (${data.unit} per slot).`,
    element("span", { className: "on-screen" }, " Drag to turn."),
  );
  const titles = pairs.map(([, truth], axis) => {
    const remark = remarks[axis] && ` (${remarks[axis]})`;
    return element(
      "span",
      {},
      bold(`${AXIS_LETTERS[axis]}: `),
      `${data.shortNames[truth]} is true`,
      remark,
    );
  });
  lower.replaceChildren(...titles);
}

function showLegend({ region, outer, start, states, nonAdaptive, runs, maxMin }) {
  const middle = [11, 7];
  const dashed = (stroke, dashes) =>
    svg("path", { d: "M1,7H21", stroke, "stroke-width": 2, "stroke-dasharray": dashes });
  const isMeasured = runs.map((run) => run.measured.every(Boolean));
  const entries = [
    region.corners.length && [disc(middle, 5, { fill: COLOURS.region }), "vertex"],
    maxMin && [diamond(middle, 6), maxMinLabel()],
    start && [dashed(COLOURS.start, DASHES.start), "starting region"],
    outer && [dashed(COLOURS.region, DASHES.outer), "outer bound"],
    ...states.map(([u], k) => [dashed(...stateLook(k)), `in state ${data.states[u]}`]),
    nonAdaptive && [dashed(COLOURS.nonAdaptive, DASHES.nonAdaptive), "non-adaptive test"],
    isMeasured.includes(true) && [square(middle, true), "simulated: measured"],
    isMeasured.includes(false) && [square(middle, false), "simulated: only guaranteed"],
  ].filter(Boolean);
  const entry = ([mark, words]) =>
    element("span", {}, svg("svg", { width: 22, height: 14 }, mark), words);
  byId("legend").replaceChildren(...entries.map(entry));
}

export function showCaptions(layers) {
  byId("picture").classList.toggle("long-names", symbols()[0].length === 1);
  showTitles(
    inAxisOrder(shown.view.pairs),
    axisOrder().map((column) => remarkOn(layers.region, column)),
  );
  showLegend(layers);
}
