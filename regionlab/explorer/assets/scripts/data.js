// What Python wrote into the page, and the names in it. Hypotheses go by their positions.

export const data = JSON.parse(document.getElementById("data").textContent);

export const hypothesisCount = data.hypotheses.length;

export const exponentName = ([declared, truth]) =>
  `e(${data.shortNames[declared]}|${data.shortNames[truth]})`;

// A longer "e(a|b)" would crowd out what stands beside it.
export const hasShortSymbol = (pair) => exponentName(pair).length <= 30;

export const mistakeName = ([declared, truth]) =>
  `declare ${data.shortNames[declared]} when ${data.shortNames[truth]} is true`;
