// The controls, and the state that they change. Users' text enters the page only as text nodes.

const byId = (id) => document.getElementById(id);
const plot = byId("plot");
const HINT = {
  title: "Point at the region, or tap it",
  lines: [],
  more: ["A vertex shows its exponents and its policy; a facet shows its inequality."],
};
const PLOT_OPTIONS = {
  responsive: true,
  displaylogo: false,
  scrollZoom: false,
  modeBarButtons: [["toImage", "resetViews"]],
};

// `moved` is null at the model's own rates, and otherwise { slider, stop }.
const state = { declared: 0, axes: [], mostAxes: 3, moved: null };

function element(tag, properties = {}, ...children) {
  const made = Object.assign(document.createElement(tag), properties);
  made.append(...children);
  return made;
}

const paragraphs = (lines, className = "") =>
  lines.filter(Boolean).map((line) => element("p", { className }, line));

function showDetails({ title, lines, more }) {
  byId("details").replaceChildren(element("h2", {}, title), ...paragraphs(lines), ...paragraphs(more, "muted"));
}

function reach(shape, truth) {
  const column = shape.axes.indexOf(truth);
  return shape.vertices.reduce((most, vertex) => Math.max(most, vertex[column]), 0) * (1 + shape.gap);
}

// One scale serves every slider position, so that the region moves and the axes do not.
function axisLimits({ declared, axes }) {
  const stops = data.sliders.flatMap((slider) => slider.stops).filter((stop) => stop.shapes);
  const shapes = [data, ...stops].map((holder) => holder.shapes[declared]);
  return axes.map((truth) => {
    const simulated = (data.simulated?.runs ?? []).map((run) => run.points[declared][truth][0]);
    return 1.06 * Math.max(...shapes.map((shape) => reach(shape, truth)), ...simulated) || 1;
  });
}

function currentScene() {
  const { declared, axes, moved } = state;
  const isOn = (id) => byId(id).checked && !moved;
  return {
    declared,
    axes,
    shape: (moved?.stop ?? data).shapes[declared],
    ghost: moved && data.shapes[declared],
    nonAdaptive: isOn("non-adaptive") && data.nonAdaptive.shapes[declared],
    runs: isOn("simulated") ? data.simulated.runs : [],
  };
}

function caption(scene) {
  if (!scene.axes.length) return "No exponent of this hypothesis is bounded, so there is nothing to draw.";
  const declared = data.hypotheses[scene.declared];
  return [
    scene.axes.length === 3 && `Exponents, in ${data.unit}, of declaring ${declared} wrongly. Drag to rotate.`,
    scene.shape.axes.length > scene.axes.length && "A projection: the other exponents are free.",
    scene.shape.gap && `An inner bound, with a gap of ${scene.shape.gap.toPrecision(2)}.`,
    ...scene.shape.summary.filter((line) => /^(Unbounded|Flat)/.test(line)).slice(0, 3),
    scene.nonAdaptive && data.nonAdaptive.statement,
    scene.runs.length && data.simulated.statement,
  ].filter(Boolean).join(" ");
}

function updateControls(scene) {
  const { moved } = state;
  [...byId("declared").children].forEach((button, m) => button.setAttribute("aria-pressed", m === state.declared));
  [...byId("axes").children].forEach((select, k) => (select.value = state.axes[k] ?? ""));
  [...byId("sliders").children].forEach((row, k) => {
    const { stops } = data.sliders[k];
    const stop = moved?.slider === data.sliders[k] ? moved.stop : stops.find((one) => !one.shapes);
    row.querySelector("input").value = stops.indexOf(stop);
    row.querySelector("input").setAttribute("aria-valuetext", number(stop.rate));
    row.querySelector("output").value = number(stop.rate);
  });
  byId("reset").disabled = !moved;
  byId("non-adaptive").disabled = Boolean(moved) || !data.nonAdaptive;
  byId("simulated").disabled = Boolean(moved) || !data.simulated;
  const isMissing = !data.nonAdaptive || !data.simulated;
  byId("compare-note").textContent = moved
    ? "These were computed at the model's own rates."
    : isMissing ? "What is greyed was left out; the reason is below." : "";
  byId("download").textContent = `Download the ${(moved?.stop ?? data).file.paretoOnly ? "Pareto " : ""}vertices (CSV)`;
  const where = moved ? `, with ${moved.slider.name} at ${number(moved.stop.rate)}` : "";
  byId("summary-title").textContent = `Declare ${data.hypotheses[state.declared]}${where}`;
  byId("summary").replaceChildren(...paragraphs(scene.shape.summary));
  byId("caption").textContent = caption(scene);
}

function showPointed({ points: [point] }) {
  const description = plot.data[point.curveNumber].meta.descriptions?.[point.pointNumber];
  if (description) showDetails(description);
}

function update() {
  const scene = currentScene();
  updateControls(scene);
  showDetails(scene.runs.length && scene.axes.length ? describeRuns(scene) : HINT);
  plot.hidden = !scene.axes.length;
  if (plot.hidden) return;
  const isFirst = !plot.data;
  const limits = axisLimits(scene);
  Plotly.react(plot, sceneTraces(scene, limits), sceneLayout(scene, limits, plot.clientWidth), PLOT_OPTIONS);
  if (isFirst) for (const event of ["plotly_hover", "plotly_click"]) plot.on(event, showPointed);
}

// Choosing a hypothesis that another axis has swaps the two.
function chooseAxis(position, value) {
  const axes = [...state.axes];
  const truth = value === "" ? undefined : Number(value);
  const other = axes.indexOf(truth);
  if (other >= 0) axes[other] = axes[position] ?? data.shapes[state.declared].axes.find((t) => !axes.includes(t));
  axes[position] = truth;
  state.axes = axes.filter((axis) => axis !== undefined);
  state.mostAxes = state.axes.length;
  update();
}

function chooseDeclared(declared) {
  const shape = data.shapes[declared];
  const most = Math.max(0, ...Object.keys(shape.views).map((key) => key.split(",").length));
  const live = shape.axes.filter((truth) => reach(shape, truth) > 0);
  const wanted = Math.min(most, Math.max(live.length, 2), state.mostAxes);
  state.axes = [...new Set([...live, ...shape.axes])].slice(0, wanted).sort((a, b) => a - b);
  state.declared = declared;
  const selects = ["x", "y", "z"].slice(0, most).map((letter, position) => {
    const options = shape.axes.map((truth) => new Option(`${letter}: ${data.hypotheses[truth]}`, truth));
    if (letter === "z") options.push(new Option("z: none", ""));
    const onchange = (event) => chooseAxis(position, event.target.value);
    return element("select", { ariaLabel: `${letter} axis`, onchange }, ...options);
  });
  byId("axes").replaceChildren(...selects);
  byId("axes-choice").hidden = shape.axes.length < 3;
  update();
}

function sliderRow(slider) {
  const oninput = (event) => {
    const stop = slider.stops[event.target.value];
    state.moved = stop.shapes ? { slider, stop } : null;
    update();
  };
  const input = element("input", { type: "range", min: 0, max: slider.stops.length - 1, oninput });
  return element("label", {}, element("span", {}, slider.name), input, element("output"));
}

function download() {
  const { moved } = state;
  const href = URL.createObjectURL(new Blob([(moved?.stop ?? data).file.csv], { type: "text/csv" }));
  const name = moved ? `vertices-${moved.slider.name}-${moved.stop.rate}.csv` : "vertices.csv";
  element("a", { href, download: name }).click();
}

function start() {
  const verdict = data.verdict ?? { heading: "Not checked", lines: ["It was left out; the reason is below."] };
  byId("badge").textContent = verdict.heading;
  byId("badge").classList.toggle("verified", Boolean(verdict.verified));
  byId("verification").append(...paragraphs([`${verdict.heading}.`, ...verdict.lines]));
  byId("assumptions").append(...paragraphs(data.assumptions));
  byId("left-out").append(...paragraphs(data.leftOut));
  byId("omissions").hidden = !data.leftOut.length;
  byId("model").textContent = data.model;
  byId("declared").append(
    ...data.hypotheses.map((name, m) => element("button", { type: "button", onclick: () => chooseDeclared(m) }, name)),
  );
  byId("sliders").append(...data.sliders.map(sliderRow));
  byId("budgets").hidden = !data.sliders.length;
  byId("reset").onclick = () => {
    state.moved = null;
    update();
  };
  byId("non-adaptive").onchange = byId("simulated").onchange = update;
  byId("download").onclick = download;
  chooseDeclared(0);
}

start();
