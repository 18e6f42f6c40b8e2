// The mouse, the finger and the keys on the picture. A vertical swipe is left to scroll the page.

import { camera, turn, zoomTo } from "camera";
import { byId } from "dom";
import { draw, drawn, resetView } from "picture";
import { pin, pointAt, selection } from "selection";
import { targetAt } from "targets";

// A press that moves less than this many pixels is a click.
const CLICK_SLACK = 5;
const ARROWS = { ArrowLeft: [-12, 0], ArrowRight: [12, 0], ArrowUp: [0, -12], ArrowDown: [0, 12] };

const plot = byId("plot");
let press = null;

function pixelOf(event) {
  const { x, y } = plot.getBoundingClientRect();
  return [event.clientX - x, event.clientY - y];
}

const targetOf = (event) => drawn.view && targetAt(drawn, pixelOf(event), event.pointerType);

// Turns a solid, or pans a flat picture that is zoomed in.
function move(across, down) {
  const { isSolid, frame } = drawn.view;
  const [x, y] = camera.centre;
  if (isSolid) turn(across, down);
  else
    zoomTo(camera.zoom, [
      x - across / frame.width / camera.zoom,
      y + down / frame.height / camera.zoom,
    ]);
  draw();
}

// Zooms on what is pinned, or else keeps the centre, which begins at the max-min point.
function zoom(factor) {
  if (!drawn.view) return;
  const { region, maxMin } = drawn.layers;
  const point =
    selection.pinned?.point ?? (camera.zoom === 1 && (maxMin?.point ?? region.corners[0]));
  zoomTo(camera.zoom * factor, point ? drawn.view.toUnit(point) : camera.centre);
  draw();
}

plot.onpointerdown = (event) => {
  if (!drawn.view || event.button) return;
  press = { at: pixelOf(event), isDrag: false };
  plot.setPointerCapture(event.pointerId);
};

plot.onpointermove = (event) => {
  if (!press) return pointAt(targetOf(event));
  const at = pixelOf(event);
  const step = at.map((pixel, k) => pixel - press.at[k]);
  if (!press.isDrag && Math.hypot(...step) < CLICK_SLACK) return;
  press = { at, isDrag: true };
  pointAt(null);
  move(...step);
};

plot.onpointerup = (event) => {
  if (press && !press.isDrag) pin(targetOf(event));
  press = null;
};

plot.onpointercancel = () => (press = null);
plot.onpointerleave = () => pointAt(null);
plot.ondblclick = byId("home").onclick = resetView;
byId("zoom-in").onclick = () => zoom(2);
byId("zoom-out").onclick = () => zoom(0.5);

plot.onkeydown = (event) => {
  if (!ARROWS[event.key] || !plot.classList.contains("movable")) return;
  event.preventDefault();
  move(...ARROWS[event.key]);
};
