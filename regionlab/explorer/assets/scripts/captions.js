// The axes' titles and the legend. They are HTML, so that long names wrap and none is cut off.

import { data, exponentName, mistakeName } from "data";
import { byId, element, svg } from "dom";
import { COLOURS, DASHES, diamond, disc, lines, square } from "marks";
import { shown } from "shown";

const bold = (text) => element("b", {}, text);
// Past this many characters, saying the names twice would crowd out the picture.
const MAX_SYMBOL = 30;

function flatTitle(pair, scale, arrow) {
  const symbol = exponentName(pair);
  const words = `${mistakeName(pair)} (${scale.label ?? `${data.unit} per slot`})`;
  return [bold(symbol.length > MAX_SYMBOL ? `${arrow} ` : `${arrow} ${symbol}: `), words];
}

function showTitles(pairs, scales) {
  const [upper, lower] = [byId("upper-title"), byId("lower-title")];
  if (pairs.length === 2) {
    lower.replaceChildren(...flatTitle(pairs[0], scales[0], "→"));
    upper.replaceChildren(...flatTitle(pairs[1], scales[1], "↑"));
    return;
  }
  const declared = data.shortNames[shown.state.declared];
  upper.replaceChildren("Exponents of wrongly declaring ", bold(declared), ` (${data.unit} per slot). Drag to turn.`);
  const titles = pairs.map(([, truth], axis) => {
    const remark = scales[axis].label && ` (${scales[axis].label})`;
    return element("span", {}, bold(`${"xyz"[axis]}: `), `${data.shortNames[truth]} is true`, remark);
  });
  lower.replaceChildren(...titles);
}

function showLegend({ outer, start, nonAdaptive, runs, maxMin }) {
  const middle = [11, 7];
  const stroke = (name, colour = COLOURS[name]) =>
    lines([[[1, 7], [21, 7]]], colour, 2, { "stroke-dasharray": DASHES[name] });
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
  const entry = ([mark, words]) => element("span", {}, svg("svg", { width: 22, height: 14 }, mark), words);
  byId("legend").replaceChildren(...entries.map(entry));
}

// `scales` are by column, and `order` gives each axis's column.
export function showCaptions(order, scales, layers) {
  showTitles(order.map((column) => shown.view.pairs[column]), order.map((column) => scales[column]));
  showLegend(layers);
}
