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

// A name such as "inlet_pressure" may be broken after an underscore.
export const cell = (text) =>
  element("td", {}, ...text.split(/(?<=_)/).flatMap((part, k) => [k && element("wbr"), part]));

// A cell that is never broken across lines.
export const numberCell = (text) => element("td", { className: "number" }, text);

export const row = (...cells) => element("tr", {}, ...cells);

// The heading of a column of numbers is no more to be broken than they are.
export function table(headers, rows, className = "") {
  const heading = (header, column) =>
    element("th", { scope: "col", className: rows[0]?.cells[column].className ?? "" }, header);
  const head = element("thead", {}, row(...headers.map(heading)));
  return element("table", { className }, head, element("tbody", {}, ...rows));
}

// Writing the same text again would make a screen reader repeat it.
export function setText(target, text) {
  if (target.textContent !== text) target.textContent = text;
}

// A function that calls `show` only if one of the `inputs` is not what it was the last time.
// Building the same elements again would drop the reader's focus and selected text.
export function whenChanged(inputs, show) {
  let last = null;
  return () => {
    const now = inputs();
    if (last && now.every((input, k) => input === last[k])) return;
    last = now;
    show();
  };
}
