// Drawing what is shown.

import { axisMarks, axisScales, forgetScales } from "axes";
import { projection } from "camera";
import { showCaptions } from "captions";
import { data } from "data";
import { byId, svg, whenChanged } from "dom";
import { filledLayer, outlineLayer, stretched } from "layers";
import { COLOURS, diamond, label, lines, square, stateLook } from "marks";
import { COMPARISONS } from "state";
import { axisOrder, comparison, inAxisOrder, refresh, shown, shownAxes, state } from "store";

// A smaller gap would put the outer bound under the region's own line.
const VISIBLE_GAP = 1e-3;
// Room for the marks that lie on the frame.
const CLIP_MARGIN = 9;

const plot = byId("plot");
// Counts the reasons to draw again that are no part of the state.
let redraws = 0;

// The projection, the scales and the layers, as they were last drawn.
export let drawn = null;

function currentLayers() {
  const { shape, start, outlines, maxMin } = shown.view;
  return {
    region: shape,
    outer: shape.gap > VISIBLE_GAP ? stretched(shape, 1 + shape.gap) : null,
    start: state.compared.includes("start") && start?.corners.length ? start : null,
    states: state.compared.includes("states") ? outlines : [],
    nonAdaptive: comparison("nonAdaptive")?.shape,
    runs: comparison("simulated")?.runs ?? [],
    maxMin,
  };
}

function runMarks(view, runs) {
  const pixels = runs.map((run) => view.toScreen(run.place));
  // Towards the middle, where the frame cannot cut it off.
  function name(k) {
    const [x, y] = pixels[k];
    const [side, anchor] = x < view.frame.x + view.frame.width / 2 ? [1, "start"] : [-1, "end"];
    const look = { class: "horizon", fill: "#00684c" };
    return label([x + 10 * side, y + (k ? -12 : 2)], `T = ${runs[k].horizon}`, anchor, look);
  }
  return [
    lines([pixels], COLOURS.simulated),
    ...runs.map((run, k) => square(pixels[k], run.measured.every(Boolean))),
    ...[...new Set([0, runs.length - 1])].map(name),
  ];
}

function layerMarks(view, { region, outer, start, states, nonAdaptive: common, runs, maxMin }) {
  return [
    start && outlineLayer(view, start, "start"),
    outer && outlineLayer(view, outer, "outer", COLOURS.region),
    region.corners.length && filledLayer(view, region, "region"),
    ...states.map(([, shape], k) => outlineLayer(view, shape, "state", ...stateLook(k))),
    common && filledLayer(view, common, "nonAdaptive"),
    ...(runs.length ? runMarks(view, runs) : []),
    maxMin && diamond(view.toScreen(maxMin.point)),
  ];
}

function clipped({ camera, frame }, marks) {
  const margin = camera.zoom > 1 ? 0 : CLIP_MARGIN;
  const [x, y] = [frame.x - margin, frame.y - margin];
  const [width, height] = [frame.width + 2 * margin, frame.height + 2 * margin];
  const box = svg("rect", { x, y, width, height });
  return [
    svg("clipPath", { id: "frame" }, box),
    svg("g", { "clip-path": "url(#frame)" }, ...marks),
  ];
}

function draw() {
  const layers = currentLayers();
  const shapes = [layers.region, layers.outer, layers.start, layers.nonAdaptive].filter(Boolean);
  const isEmpty = !layers.region.corners.length;
  const points = [
    ...shapes.flatMap((shape) => shape.corners),
    ...layers.states.flatMap(([, shape]) => shape.corners),
    ...layers.runs.map((run) => run.place),
    // An empty slice keeps the axes of the region that it misses.
    ...(isEmpty ? [shown.view.largest] : []),
  ];
  const { declared, edits } = shown.scene;
  const scales = axisScales(
    points,
    [declared, shownAxes(), state.compared, edits.length > 0].join(),
  );

  // The captions come first, because they take their room from the picture.
  showCaptions(layers);
  const { width, height } = plot.getBoundingClientRect();
  const limits = scales.map((scale) => scale.limit);
  const view = projection(state.camera, width, height, axisOrder(), limits);
  const names = shownAxes().map((truth) => data.shortNames[truth]);
  const look = { class: "empty", fill: COLOURS.ink, "font-size": 15 };
  byId("drawing").replaceChildren(
    ...axisMarks(view, inAxisOrder(scales), names),
    ...clipped(view, layerMarks(view, layers)),
    isEmpty ? label([width / 2, height / 2], "The slice is empty", "middle", look) : "",
  );
  plot.classList.toggle("movable", view.isSolid || state.camera.zoom > 1);
  drawn = { view, scales, layers };
}

export const showPicture = whenChanged(
  () => [shown, state.camera, state.compared, ...COMPARISONS.map(comparison), redraws],
  draw,
);

function drawAgain() {
  redraws++;
  refresh();
}

export function fitScales() {
  forgetScales();
  drawAgain();
}

new ResizeObserver(() => requestAnimationFrame(drawAgain)).observe(byId("canvas"));
