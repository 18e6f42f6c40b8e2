"""The program of a worker process. It reads lines of JSON, and answers with lines of JSON.

The first line gives the model and the settings. Each later one is a question, which gets any
number of {"progress"} lines and then one {"answer"} or {"error"}.
"""

import json
import os
import sys
import time
from typing import Any

from regionlab.explorer import answers, downloads, overlays
from regionlab.explorer.document import as_json
from regionlab.explorer.editing import Scenes
from regionlab.explorer.page import offline_page
from regionlab.explorer.scene import Edit, Refusal, Settings, State
from regionlab.model import values
from regionlab.model.document import model_from_json
from regionlab.support.errors import InputError
from regionlab.support.progress import reporting_to
from regionlab.support.spelling import command_line

SECONDS_BETWEEN_PROGRESS = 0.1


def answer(scenes: Scenes, request: dict[str, Any]) -> Any:
    """A question is a word, and for some, further words that say more."""
    state = state_from_json(request.get("state"), len(scenes.start.model.hypotheses))
    scene = scenes.scene(state)
    match request["question"].split():
        case ["view"]:
            return answers.view(scene)
        case ["policy", vertex] if vertex.isdecimal():
            return answers.vertex_policies(scene, int(vertex))
        case ["verdict"]:
            return answers.verdict(scene, is_thorough=True)
        case [name] if name in overlays.COMPARISONS:
            return overlays.COMPARISONS[name](scene)
        case ["vertices"]:
            return downloads.vertex_file(scene)
        case ["figure", *compared]:
            return downloads.figure_file(scene, compared)
        case ["page", address, *compared]:
            page = offline_page(scenes, state, compared, address)
            return {"name": "page.html", "text": page.html}
    raise InputError("the question is not one that this page asks. Reload the page.")


def state_from_json(document: Any, hypothesis_count: int) -> State:
    position = {k: k for k in range(hypothesis_count)}
    try:
        hold = document["hold"]
        if hold not in (None, "max-min"):
            hold = tuple((position[truth], _level(truth, text)) for truth, text in hold)
        axes = tuple(position[truth] for truth in document["axes"])
        edits = (Edit(how, str(path), str(text)) for how, path, text in document["edits"])
        tolerance = float(document["tolerance"]) if "tolerance" in document else None
        state = State(position[document["declared"]], axes, hold, tuple(edits), tolerance)
    except InputError:
        raise
    except (KeyError, TypeError, ValueError):
        raise InputError("the request is not one that this page makes. Reload the page.") from None
    rivals = set(axes) - {state.declared}
    if len(rivals) != len(axes) or len(rivals) not in (0, 2, 3):
        raise InputError("axes: choose two or three hypotheses other than the declared one.")
    return state


def _level(truth: int, text: str) -> float:
    try:
        return float(values.non_negative("exponent", text, dimensions=(0,)))
    except InputError as error:
        raise Refusal(error, held=truth) from None


def main() -> None:
    # Replies get a descriptor of their own, so that nothing a solver prints can spoil them.
    replies, last_sent = os.fdopen(os.dup(sys.stdout.fileno()), "w"), 0.0
    os.dup2(sys.stderr.fileno(), sys.stdout.fileno())

    def send(message: dict[str, Any]) -> None:
        nonlocal last_sent
        if "progress" not in message or time.monotonic() - last_sent > SECONDS_BETWEEN_PROGRESS:
            last_sent = time.monotonic()
            print(as_json(message), file=replies, flush=True)

    opening = json.loads(sys.stdin.readline())
    scenes = Scenes(model_from_json(opening["model"]), Settings(**opening["settings"]))
    send({"answer": "ready"})
    with command_line(), reporting_to(lambda line: send({"progress": line})):
        for line in sys.stdin:
            send(answers.attempt(answer, scenes, json.loads(line)))


if __name__ == "__main__":
    main()
