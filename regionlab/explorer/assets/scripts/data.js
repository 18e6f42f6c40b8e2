// What Python wrote into the page, and the names in it. Hypotheses go by their positions.

export const data = JSON.parse(document.getElementById("data").textContent);

export const hypothesisCount = data.hypotheses.length;

export const AXIS_LETTERS = "xyz";

export const exponentName = ([declared, truth]) =>
  `e(${data.shortNames[declared]}|${data.shortNames[truth]})`;

export const mistakeName = ([declared, truth]) =>
  `declare ${data.shortNames[declared]} when ${data.shortNames[truth]} is true`;
