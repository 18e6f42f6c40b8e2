// The page's data, and the words for what can be pointed at. A description is
// { title, lines, more }: the tooltip shows the lines, and the details panel shows all.

const data = JSON.parse(document.getElementById("data").textContent);

const number = (value) => String(Number(value.toPrecision(6)));
const pairName = (declared, truth) => `${data.hypotheses[declared]}|${data.hypotheses[truth]}`;

// Plotly reads some HTML tags and entities in every text that it is given.
const literal = (text) => text.replaceAll("&", "&amp;").replaceAll("<", "&lt;").replaceAll(">", "&gt;");

function wrapped(text, columns) {
  const lines = text.match(new RegExp(`\\S.{0,${columns - 1}}(?=\\s|$)|\\S{${columns}}`, "gu")) ?? [];
  return lines.map(literal).join("<br>");
}

function shortened(text, most) {
  const letters = [...text];
  if (letters.length <= most) return text;
  return `${letters.slice(0, most / 2).join("")}…${letters.slice(1 - most / 2).join("")}`;
}

function tooltip({ title, lines }) {
  return [`<b>${wrapped(title, 36)}</b>`, ...lines.map((line) => wrapped(line, 36))].join("<br>");
}

const exponentLine = (declared, truth, value) =>
  `e(${pairName(declared, truth)}) = ${number(value)} ${data.unit}`;

function describeVertex(scene, layer, row, point, isPareto) {
  const { shape, kind } = layer;
  const [summary, inFull] = shape.policies[row];
  const lines = scene.axes.map((truth, k) => exponentLine(scene.declared, truth, point[k]));
  const hidden = shape.axes.flatMap((truth, k) =>
    scene.axes.includes(truth) ? [] : [exponentLine(scene.declared, truth, shape.vertices[row][k])],
  );
  return {
    title: `${kind}${isPareto ? "Pareto vertex" : "Dominated vertex"}`,
    lines: [...lines, `Policy, as shares of the slots: ${summary}`],
    more: [...(hidden.length ? [`It also gives\n${hidden.join("\n")}`] : []), inFull],
  };
}

function describeFacet(scene, layer, inequality) {
  const terms = scene.axes.flatMap((truth, k) => {
    const weight = inequality[layer.order[k]];
    const factor = weight === 1 ? "" : `${number(weight)} `;
    return weight ? [`${factor}e(${pairName(scene.declared, truth)})`] : [];
  });
  const { gap } = layer.shape;
  return {
    title: `${layer.kind}Facet`,
    lines: [`${terms.join(" + ")} ≤ ${number(inequality.at(-1))} ${data.unit}`],
    more: gap ? [`This is the inner bound. The true limit is at most 1 + ${gap.toPrecision(2)} times it.`] : [],
  };
}

function describeMaxMin(value) {
  return {
    title: "Max-min point",
    lines: [`Every exponent can be ${number(value)} ${data.unit} at once.`],
    more: [],
  };
}

function describeRun(scene, run) {
  const lines = scene.axes.map((truth) => {
    const [value, isMeasured] = run.points[scene.declared][truth];
    const source = isMeasured ? "measured" : "guaranteed; no reliable estimate";
    return `${exponentLine(scene.declared, truth, value)} (${source})`;
  });
  return { title: `Simulated, T = ${run.horizon.toLocaleString("en")}`, lines, more: run.violations };
}

// Points inside a solid cannot be pointed at, so they are listed too.
function describeRuns(scene) {
  const runs = scene.runs.map((run) => describeRun(scene, run));
  const more = runs.map(({ title, lines, more }) => [title, ...lines, ...more].join("\n"));
  return { title: "Simulated points", lines: [], more };
}

function axisTitle(scene, truth, columns) {
  const [declared, actual] = [scene.declared, truth].map((m) => shortened(data.hypotheses[m], 30));
  // A solid's edges are too short for the whole sentence.
  const words = scene.axes.length === 3
    ? `${shortened(actual, 20)} is true`
    : `declare ${declared} when ${actual} is true (${data.unit})`;
  return wrapped(words, columns);
}
