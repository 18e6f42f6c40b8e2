// Making elements. Users' text enters the page only as text nodes and attribute values.

export const byId = (id) => document.getElementById(id);

export function element(tag, properties = {}, ...children) {
  const made = Object.assign(document.createElement(tag), properties);
  made.append(...children.filter(Boolean));
  return made;
}

export function svg(tag, attributes = {}, ...children) {
  const made = document.createElementNS("http://www.w3.org/2000/svg", tag);
  for (const [name, value] of Object.entries(attributes)) made.setAttribute(name, value);
  made.append(...children.filter(Boolean));
  return made;
}

export const paragraph = (text, className = "") => element("p", { className }, text);

export const paragraphs = (lines) => lines.map((line) => paragraph(line));

export const cell = (text) => element("td", {}, text);

// A cell that is never broken across lines.
export const numberCell = (text) => element("td", { className: "number" }, text);

export const row = (...cells) => element("tr", {}, ...cells);

export function table(headers, rows) {
  const head = row(...headers.map((header) => element("th", { scope: "col" }, header)));
  return element("table", {}, element("thead", {}, head), element("tbody", {}, ...rows));
}

// A list of listeners.
export function signal() {
  const listeners = [];
  return {
    listen: (listener) => listeners.push(listener),
    emit: (...details) => listeners.forEach((listener) => listener(...details)),
  };
}
