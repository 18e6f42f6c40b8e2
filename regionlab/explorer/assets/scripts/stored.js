// The offline supplier: it looks up the answers that were written into the page.

function keyOf({ declared, axes, edits }) {
  const numbers = edits.map(([path, text]) => [path, Number(text)]);
  return JSON.stringify([declared, axes.toSorted((a, b) => a - b), numbers]);
}

export function storedSupplier({ answers, scenes }) {
  const byKey = new Map();
  // The first scene of each hypothesis has its default axes, so it is entered last.
  for (const scene of scenes.toReversed()) {
    byKey.set(keyOf(scene), scene.answers).set(keyOf({ ...scene, axes: [] }), scene.answers);
  }
  const find = (question, state) => answers[byKey.get(keyOf(state))?.[question]];

  return {
    async ask(question, state) {
      const answer = find(question, state) ?? { error: "It was left out of this page; see below." };
      if (answer.error) throw new Error(answer.error);
      return answer;
    },
    has: (question, state) => find(question, state) !== undefined,
    // Only one slider at a time can be away from the model's own value.
    withEdit: (_, edit) => [edit],
    onStopped() {},
  };
}
