// Each module wires up its own part of the page. Listeners run in the order of these imports:
// the selection and the horizon are settled, and the words laid out, before anything is drawn.

import "selection";
import "horizon";
import "standing";
import "problems";
import "picture";
import "highlights";
import "gestures";
import "details";
import "list";
import "choices";
import "slice";
import "editing";
import "downloads";
import "status";
import { change } from "shown";

change("declared", () => ({}));
