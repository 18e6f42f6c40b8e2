// The one seam between the page and the library. A supplier has:
//
//   ask(question, state, { superseded, onProgress })
//       A promise of the answer. It fails with an Error that may have the `path` of a bad field.
//       `superseded` is an AbortSignal: a slow question is then given up, with an AbortError.
//   has(question, state)   Whether the question can be asked at all.
//   withEdit(edits, edit)  The edits of the state in which one more number is changed.
//   onStopped(listener)    Called with true when answers stop coming, and false if they resume.
//
// A state is { declared, axes, hold, edits, off }, as in state.py.

import { data } from "data";
import { servedSupplier } from "served";
import { storedSupplier } from "stored";

export const supplier = data.isLive ? servedSupplier() : storedSupplier(data.stored);
