// Plotly traces and layout for a scene: { declared, axes, shape, ghost, nonAdaptive, runs }.
// Each trace keeps the descriptions of its points in `meta`.

const [REGION, NON_ADAPTIVE, SIMULATED] = data.palette;
const INK = "#1a1a1a";
const GREY = "#777777";
const MAX_LARGE_MARKERS = 60;

// Views are stored for axes in ascending order; `order` maps the chosen order onto that.
function layerOf(scene, shape, kind = "") {
  const sorted = [...scene.axes].sort((a, b) => a - b);
  const view = shape.views[sorted.join(",")];
  const order = scene.axes.map((truth) => sorted.indexOf(truth));
  const points = view.corners.map(([row, kept]) =>
    scene.axes.map((truth, k) =>
      kept & (1 << order[k]) ? shape.vertices[row][shape.axes.indexOf(truth)] : 0,
    ),
  );
  return { shape, kind, view, order, points };
}

// A null among the points breaks a line. A lone axis is drawn at height 0.
function trace(scene, points, look, descriptions) {
  const column = (k) => points.map((point) => (point ? (point[k] ?? 0) : null));
  const isSolid = scene.axes.length === 3;
  return {
    type: isSolid ? "scatter3d" : "scatter",
    x: column(0),
    y: column(1),
    ...(isSolid ? { z: column(2) } : { cliponaxis: false }),
    showlegend: false,
    hoverinfo: descriptions ? "text" : "skip",
    hovertext: descriptions?.map(tooltip),
    meta: { descriptions },
    ...look,
  };
}

function edges(scene, layer, name, line, stretch = 1) {
  const seen = new Set();
  const points = layer.view.facets.flatMap(({ ring }) =>
    ring.flatMap((from, k) => {
      const to = ring[(k + 1) % ring.length];
      const key = `${Math.min(from, to)},${Math.max(from, to)}`;
      if (seen.has(key)) return [];
      seen.add(key);
      return [...[from, to].map((corner) => layer.points[corner].map((e) => e * stretch)), null];
    }),
  );
  const bar = [[0], [layer.points[0][0] * stretch]];
  const look = { mode: "lines", name, line, showlegend: true };
  return trace(scene, scene.axes.length === 1 ? bar : points, look);
}

function area(scene, layer, color) {
  const pareto = layer.points.slice(0, layer.view.paretoCount).sort((a, b) => a[0] - b[0]);
  const points = [[0, 0], [0, pareto[0][1]], ...pareto, [pareto.at(-1)[0], 0]];
  return trace(scene, points, { mode: "none", fill: "toself", fillcolor: `${color}26` });
}

// Plotly reacts to points, not lines, so each edge carries unseen ones, clear of its ends.
function edgeTargets(scene, layer, limits) {
  const points = [];
  const descriptions = [];
  for (const { ring, inequality } of layer.view.facets) {
    const [from, to] = [ring[0], ring.at(-1)].map((corner) => layer.points[corner]);
    const count = Math.ceil(16 * Math.hypot(...from.map((e, k) => (to[k] - e) / limits[k])));
    for (let step = 0.5; step < count; step++) {
      points.push(from.map((e, k) => e + ((to[k] - e) * step) / count));
      descriptions.push(describeFacet(scene, layer, inequality));
    }
  }
  return trace(scene, points, { mode: "markers", name: "facets", marker: { size: 2, opacity: 0 } }, descriptions);
}

// One shade per facet hides the triangles that it is cut into.
function surface(scene, layer, color, limits, opacity) {
  const cells = layer.view.facets.flatMap(({ ring, inequality }) => {
    const normal = limits.map((limit, k) => limit * inequality[layer.order[k]]);
    const light = (0.25 * normal[0] + 0.5 * normal[1] + 0.83 * normal[2]) / Math.hypot(...normal);
    const description = describeFacet(scene, layer, inequality);
    return ring.slice(2).map((corner, k) => ({ corners: [ring[0], ring[k + 1], corner], light, description }));
  });
  const [i, j, k] = [0, 1, 2].map((place) => cells.map((cell) => cell.corners[place]));
  const look = {
    type: "mesh3d", name: "facets", i, j, k, opacity,
    intensity: cells.map((cell) => cell.light), intensitymode: "cell", cmin: -0.5, cmax: 1.4,
    colorscale: [[0, color], [1, "#ffffff"]], showscale: false,
    lighting: { ambient: 1, diffuse: 0, specular: 0, fresnel: 0 },
  };
  return trace(scene, layer.points, look, cells.map((cell) => cell.description));
}

function vertices(scene, layer, color) {
  const shown = [...layer.points.keys()].filter((k) => k < layer.view.paretoCount || layer.points[k].some(Boolean));
  const large = (layer.view.paretoCount > MAX_LARGE_MARKERS ? 5 : 10) * (scene.axes.length === 3 ? 1.2 : 1);
  const size = shown.map((k) => (k < layer.view.paretoCount ? large : large / 2));
  const descriptions = shown.map((k) =>
    describeVertex(scene, layer, layer.view.corners[k][0], layer.points[k], k < layer.view.paretoCount),
  );
  const look = { mode: "markers", name: "vertices", marker: { color, size, opacity: 1, line: { width: 0 } } };
  return trace(scene, shown.map((k) => layer.points[k]), look, descriptions);
}

function regionTraces(scene, layer, { name, color, dash, opacity }, limits) {
  const count = scene.axes.length;
  const traces = [edges(scene, layer, name, { color, dash, width: count === 1 ? 8 : 2.5 })];
  if (count === 3 && opacity) traces.unshift(surface(scene, layer, color, limits, opacity));
  if (count === 2) traces.unshift(area(scene, layer, color), edgeTargets(scene, layer, limits));
  if (count < 3 && layer.shape.gap > 1e-3) {
    traces.push(edges(scene, layer, "outer bound", { color, dash: "dot", width: 1 }, 1 + layer.shape.gap));
  }
  return [...traces, vertices(scene, layer, color)];
}

function sceneTraces(scene, limits) {
  const isSolid = scene.axes.length === 3;
  const traces = [];
  if (scene.ghost) {
    traces.push(edges(scene, layerOf(scene, scene.ghost), "own rates", { color: GREY, width: 1.5 }));
  }
  // A surface would keep the pointer from a solid inside it, so only its edges are drawn then.
  const opacity = scene.nonAdaptive ? 0 : scene.runs.length || scene.ghost ? 0.45 : 0.75;
  const main = { name: "region", color: REGION, dash: "solid", opacity };
  if (scene.nonAdaptive) {
    const look = { name: "non-adaptive", color: NON_ADAPTIVE, dash: isSolid ? "solid" : "dash", opacity: 0.6 };
    traces.push(...regionTraces(scene, layerOf(scene, scene.nonAdaptive, "Non-adaptive: "), look, limits));
  }
  traces.unshift(...regionTraces(scene, layerOf(scene, scene.shape), main, limits));
  const { maxMin } = scene.shape;
  const diamond = { symbol: "diamond-open", size: isSolid ? 6 : 12, color: INK, line: { width: 2 } };
  const maxMinLook = { mode: "markers", name: "max-min", marker: diamond, showlegend: true };
  traces.push(trace(scene, [scene.axes.map(() => maxMin)], maxMinLook, [describeMaxMin(maxMin)]));
  if (scene.runs.length) {
    const size = scene.runs.map((_, k) => 7 + 3 * k);
    const marker = { color: SIMULATED, symbol: "square", size, opacity: 1 };
    const look = { mode: "lines+markers", name: "simulated", marker, line: { color: SIMULATED, width: 1 }, showlegend: true };
    const points = scene.runs.map((run) => scene.axes.map((truth) => run.points[scene.declared][truth][0]));
    traces.push(trace(scene, points, look, scene.runs.map((run) => describeRun(scene, run))));
  }
  return traces;
}

function sceneLayout(scene, limits, width) {
  const isNarrow = width < 560;
  const [xaxis, yaxis, zaxis] = scene.axes.map((truth, k) => ({
    title: { text: axisTitle(scene, truth, isNarrow ? 38 : 60), font: { size: 13 } },
    range: [0, limits[k]],
    exponentformat: "e",
    gridcolor: "#e8e8e8",
    nticks: 6,
  }));
  const layout = {
    font: { family: "system-ui, sans-serif", size: 12, color: INK },
    legend: { orientation: "h", x: 0, y: 1, yanchor: "bottom", itemclick: false, itemdoubleclick: false },
    hoverlabel: { bgcolor: "white", bordercolor: GREY, align: "left", font: { color: INK } },
    hovermode: "closest",
    hoverdistance: 30,
    // The camera and the zoom stay put while a slider moves.
    uirevision: `${scene.declared}:${scene.axes}`,
  };
  if (!zaxis) {
    const flat = { automargin: true, showline: true, zeroline: false, fixedrange: isNarrow };
    const vertical = yaxis ? { ...yaxis, ...flat } : { visible: false, range: [-1, 1], fixedrange: true };
    return { ...layout, margin: { l: 50, r: 16, t: 36, b: 50 }, xaxis: { ...xaxis, ...flat }, yaxis: vertical };
  }
  const [x, y, z] = [xaxis, yaxis, zaxis].map((axis) => ({ ...axis, showspikes: false }));
  const distance = isNarrow ? 2.1 : 1.45;
  const camera = { eye: { x: distance, y: 0.85 * distance, z: 0.55 * distance }, center: { x: 0, y: 0, z: -0.15 } };
  return { ...layout, margin: { l: 0, r: 0, t: 36, b: 0 }, scene: { xaxis: x, yaxis: y, zaxis: z, aspectmode: "cube", camera } };
}
