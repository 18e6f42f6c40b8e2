// The shapes and colours that the picture and its legend share.

import { svg } from "dom";

// Okabe and Ito's colours, as in the figures.
export const COLOURS = {
  region: "#0072b2",
  nonAdaptive: "#d55e00",
  simulated: "#009e73",
  start: "#6b7178",
  ink: "#1a1a1a",
  grid: "#e6eaed",
  muted: "#56606a",
};

export const DASHES = { start: "5 4", nonAdaptive: "7 3", outer: "1 3" };

// Dashes of unlike lengths let outlines that coincide show through one another.
export const stateLook = (k) => [
  ["#b5508a", "#7a8a00", "#6a4bb5", "#1a1a1a", "#b87800", "#3a9fd8"][k],
  `${9 - k} ${5 + k}`,
];

const pathOf = (pixels) =>
  `M${pixels.map(([x, y]) => `${x.toFixed(2)},${y.toFixed(2)}`).join("L")}`;

export function lines(runs, stroke, width = 1, look = {}) {
  const ends = { "stroke-linejoin": "round", "stroke-linecap": "round" };
  return svg("path", {
    d: runs.map(pathOf).join(""),
    fill: "none",
    stroke,
    "stroke-width": width,
    ...ends,
    ...look,
  });
}

export const polygon = (pixels, look) => svg("path", { d: `${pathOf(pixels)}Z`, ...look });

export const disc = ([cx, cy], r, look) => svg("circle", { cx, cy, r, ...look });

export function diamond([x, y], size = 8) {
  return svg("path", {
    d: `M${x - size},${y}L${x},${y - size}L${x + size},${y}L${x},${y + size}Z`,
    class: "max-min",
    fill: "none",
    stroke: COLOURS.ink,
    "stroke-width": 1.6,
  });
}

// Filled if measured, and hollow if only guaranteed.
export function square([x, y], isMeasured, size = 5) {
  const fill = isMeasured ? COLOURS.simulated : "white";
  const box = { x: x - size, y: y - size, width: 2 * size, height: 2 * size };
  return svg("rect", { ...box, class: "run", fill, stroke: COLOURS.simulated, "stroke-width": 2 });
}

export function label([x, y], text, anchor = "middle", look = {}) {
  return svg(
    "text",
    { x, y, dy: "0.35em", "text-anchor": anchor, fill: COLOURS.muted, ...look },
    text,
  );
}
