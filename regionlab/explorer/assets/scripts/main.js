// Each module wires up its own controls, and has one function that shows the state in them.
// The words come before the picture, which gets the room that they leave.

import { showChoices } from "choices";
import { showDetails } from "details";
import { showDownloads } from "downloads";
import { showEditing } from "editing";
import "gestures";
import { showHighlights } from "highlights";
import { showList } from "list";
import { showPicture } from "picture";
import { showStanding, showStatus } from "standing";
import { begin, shown } from "store";

const CONTROLS = [showStatus, showChoices, showEditing, showDownloads];
const OF_THE_VIEW = [showStanding, showPicture, showHighlights, showDetails, showList];

begin(() => [...CONTROLS, ...(shown ? OF_THE_VIEW : [])].forEach((show) => show()));
