// Drawing what is shown.

import { axisMarks } from "axes";
import { camera, goHome, projection } from "camera";
import { showCaptions } from "captions";
import { data } from "data";
import { byId, signal, svg } from "dom";
import { filledLayer, outlineLayer, stretched } from "layers";
import { COLOURS, diamond, label, lines, square } from "marks";
import { nonAdaptive, overlayChanged, simulated } from "overlays";
import { axisScales, forgetScales } from "scales";
import { axisOrder, inAxisOrder, shown, viewShown } from "shown";

// A smaller gap would put the outer bound under the region's own line.
const VISIBLE_GAP = 1e-3;
// Room for the marks that lie on the frame.
const CLIP_MARGIN = 9;

const plot = byId("plot");
let framing = null;

// The projection and the layers, as they were last drawn.
export const drawn = { view: null, layers: null };
export const redrawn = signal();

function currentLayers() {
  const { shape, maxMin } = shown.view;
  return {
    region: shape,
    outer: shape.gap > VISIBLE_GAP ? stretched(shape, 1 + shape.gap) : null,
    start: shown.start?.shape,
    nonAdaptive: nonAdaptive.answer()?.shape,
    runs: simulated.answer()?.runs ?? [],
    maxMin,
  };
}

function runMarks(view, runs) {
  const pixels = runs.map((run) => view.toScreen(run.point));
  const last = runs.length - 1;
  return [
    lines([pixels], COLOURS.simulated),
    ...runs.map((run, k) => square(pixels[k], run.measured.every(Boolean))),
    ...[...new Set([0, last])].map((k) =>
      label([pixels[k][0] - 10, pixels[k][1] + (k ? -10 : 10)], `T = ${runs[k].horizon}`, "end", {
        fill: "#00684c",
      }),
    ),
  ];
}

function layerMarks(view, { region, outer, start, nonAdaptive: common, runs, maxMin }) {
  return [
    start && outlineLayer(view, start, "start"),
    outer && outlineLayer(view, outer, "outer", COLOURS.region),
    filledLayer(view, region, "region"),
    common && filledLayer(view, common, "nonAdaptive"),
    ...(runs.length ? runMarks(view, runs) : []),
    maxMin && diamond(view.toScreen(maxMin.point)),
  ];
}

function clipped({ frame }, marks) {
  const margin = camera.zoom > 1 ? 0 : CLIP_MARGIN;
  const [x, y] = [frame.x - margin, frame.y - margin];
  const box = svg("rect", {
    x,
    y,
    width: frame.width + 2 * margin,
    height: frame.height + 2 * margin,
  });
  return [
    svg("clipPath", { id: "frame" }, box),
    svg("g", { "clip-path": "url(#frame)" }, ...marks),
  ];
}

export function draw() {
  if (!shown.view) return;
  const layers = currentLayers();
  const shapes = [layers.region, layers.outer, layers.start, layers.nonAdaptive].filter(Boolean);
  const points = [
    ...shapes.flatMap((shape) => shape.corners),
    ...layers.runs.map((run) => run.point),
  ];
  const scales = axisScales(
    points,
    [framing, nonAdaptive.isOn(), simulated.isOn(), Boolean(layers.start)].join(),
  );

  // The captions come first, because they take their room from the picture.
  showCaptions(layers);
  const { width, height } = plot.getBoundingClientRect();
  const view = projection(
    width,
    height,
    axisOrder(),
    scales.map((scale) => scale.limit),
  );
  const grid = axisMarks(
    view,
    inAxisOrder(scales),
    shown.state.axes.map((truth) => data.shortNames[truth]),
  );
  byId("drawing").replaceChildren(...grid, ...clipped(view, layerMarks(view, layers)));
  plot.classList.toggle("movable", view.isSolid || camera.zoom > 1);
  Object.assign(drawn, { view, layers });
  redrawn.emit();
}

export function resetView() {
  goHome();
  forgetScales();
  draw();
}

viewShown.listen(() => {
  const before = framing;
  framing = `${shown.state.declared}:${shown.state.axes}`;
  if (framing !== before) goHome();
  draw();
});
overlayChanged.listen(draw);
new ResizeObserver(() => requestAnimationFrame(draw)).observe(byId("canvas"));
