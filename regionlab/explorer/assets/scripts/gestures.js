// The mouse, the finger and the keys on the picture. A vertical swipe is left to scroll the page.

import { HOME, turned, zoomed } from "camera";
import { byId } from "dom";
import { drawn, fitScales } from "picture";
import { change, pinned, pointAt, state } from "store";
import { pin, targetAt } from "targets";

// A press that moves less than this many pixels is a click.
const CLICK_SLACK = 5;
const ARROWS = { ArrowLeft: [-12, 0], ArrowRight: [12, 0], ArrowUp: [0, -12], ArrowDown: [0, 12] };

const plot = byId("plot");
let press = null;

function pixelOf(event) {
  const { x, y } = plot.getBoundingClientRect();
  return [event.clientX - x, event.clientY - y];
}

const targetOf = (event) => drawn && targetAt(drawn, pixelOf(event), event.pointerType);

const setCamera = (camera, gesture) => change(() => ({ camera }), { isMinor: true, gesture });

// Turns a solid, or pans a flat picture that is zoomed in.
function move(across, down) {
  const { isSolid, frame } = drawn.view;
  const { zoom, centre } = state.camera;
  const panned = [centre[0] - across / frame.width / zoom, centre[1] + down / frame.height / zoom];
  setCamera(
    isSolid ? turned(state.camera, across, down) : zoomed(state.camera, zoom, panned),
    move,
  );
}

// Zooms on what is pinned, or else keeps the centre, which begins at the max-min point.
function zoom(factor) {
  if (!drawn) return;
  const { camera } = state;
  const { region, maxMin } = drawn.layers;
  const point = pinned()?.point ?? (camera.zoom === 1 && (maxMin?.point ?? region.corners[0]));
  setCamera(zoomed(camera, camera.zoom * factor, point ? drawn.view.toUnit(point) : camera.centre));
}

plot.onpointerdown = (event) => {
  if (!drawn || event.button) return;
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
plot.ondblclick = byId("home").onclick = () => {
  fitScales();
  setCamera(HOME);
};
byId("zoom-in").onclick = () => zoom(2);
byId("zoom-out").onclick = () => zoom(0.5);

plot.onkeydown = (event) => {
  if (!ARROWS[event.key] || !plot.classList.contains("movable")) return;
  event.preventDefault();
  move(...ARROWS[event.key]);
};
