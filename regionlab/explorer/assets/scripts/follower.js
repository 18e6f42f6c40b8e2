// A further answer about the state that is shown, such as its verdict or an overlay.
// It is forgotten the moment that another state is shown.

import { signal } from "dom";
import { latestOnly } from "latest";
import { shown, viewShown } from "shown";
import { supplier } from "supplier";

// `wanted()` gives the question to ask now, or nothing. Call `refresh` when that changes.
export function follower(wanted) {
  const changed = signal();
  let last = {};

  const current = () => (last.state === shown.state && last.question === wanted() ? last : {});
  const refresh = latestOnly(async (superseded) => {
    const asked = { question: wanted(), state: shown.state };
    const known = current();
    if (!asked.question || !shown.view || known.answer || known.error) return;
    const report = (outcome) => {
      last = { ...asked, ...outcome };
      changed.emit();
    };
    try {
      const onProgress = (progress) => report({ progress });
      report({
        answer: await supplier.ask(asked.question, asked.state, { superseded, onProgress }),
      });
    } catch (error) {
      if (error.name !== "AbortError") report({ error: error.message });
    }
  });
  viewShown.listen(refresh);

  // `current()` has an `answer`, an `error`, a line of `progress`, or none of these.
  return { current, refresh, onChange: changed.listen };
}
