"""The program of a worker process. It reads lines of JSON, and answers with lines of JSON.

The first line gives the model and the settings. Each later one is a question, which gets any
number of {"progress"} lines and then one {"answer"} or {"error", "path"}.
"""

import json
import os
import sys
import time
from collections.abc import Callable
from dataclasses import asdict
from typing import Any, TextIO

from regionlab.explorer import downloads, overlays
from regionlab.explorer.document import as_json
from regionlab.explorer.fields import field_values
from regionlab.explorer.page import explore
from regionlab.explorer.policies import vertex_policies
from regionlab.explorer.scene import Scene, Scenes
from regionlab.explorer.standing import verdict
from regionlab.explorer.state import FieldError, state_from_json
from regionlab.explorer.variant import Settings, compile_tracer
from regionlab.explorer.view import view_of_scene
from regionlab.model.document import model_from_json
from regionlab.support.errors import InputError, RegionlabError, unknown
from regionlab.support.progress import reporting_to
from regionlab.support.spelling import command_line

SECONDS_BETWEEN_PROGRESS = 0.1


class Answerer:
    def __init__(self, scenes: Scenes) -> None:
        self._scenes = scenes
        self._starting_values = field_values(scenes.start.model)
        self._questions: dict[str, Callable[[Scene], Any]] = {
            "view": self._view,
            "verdict": lambda scene: verdict(scene, vertex_seconds=1),
            "nonAdaptive": overlays.non_adaptive,
            "simulated": overlays.simulated,
            "model": downloads.model_file,
            "vertices": downloads.vertex_file,
            "figure": downloads.figure_file,
            "page": lambda scene: _page_file(scene, simulate=False),
            "simulatedPage": lambda scene: _page_file(scene, simulate=True),
        }

    def reply(self, request: Any) -> dict[str, Any]:
        try:
            return {"answer": self._answer(request)}
        except RegionlabError as error:
            return {"error": str(error), "path": error.path if type(error) is FieldError else None}

    def _answer(self, request: Any) -> Any:
        if not isinstance(request, dict):
            raise InputError("a request is an object with a question and a state.")
        scene = self._scenes.scene(state_from_json(request.get("state"), self._scenes.start.model))
        question = str(request.get("question"))
        kind, _, vertex = question.partition(" ")
        if kind == "policy" and vertex.isdecimal():
            return vertex_policies(scene, int(vertex))
        if question not in self._questions:
            raise unknown("question", question, self._questions)
        return self._questions[question](scene)

    def _view(self, scene: Scene) -> dict[str, Any]:
        """With each number that differs from the start: an edit can move other probabilities."""
        present = field_values(self._scenes.edited(scene.state.edits))
        # A set whose chance is 0 is no longer listed.
        present = dict.fromkeys(self._starting_values, 0.0) | present
        changed = {path: v for path, v in present.items() if v != self._starting_values.get(path)}
        position, whole = scene.model.hypothesis_index, scene.whole
        return view_of_scene(scene) | {
            "values": changed,
            # For the fields of a slice.
            "largest": list(zip(map(position, whole.axes), whole.extent, strict=True)),
            "held": [(position(truth), level) for truth, level in scene.part.held.items()],
        }


def _page_file(scene: Scene, *, simulate: bool) -> dict[str, str]:
    variant = scene.variant
    settings = asdict(variant.settings)
    page = explore(variant.model, **settings, simulate=simulate)
    return {"name": "page.html", "text": page.html}


class Replies:
    def __init__(self, stream: TextIO) -> None:
        self._stream, self._last_sent = stream, 0.0

    def send(self, message: dict[str, Any]) -> None:
        print(as_json(message), file=self._stream, flush=True)

    def progress(self, line: str) -> None:
        if time.monotonic() - self._last_sent > SECONDS_BETWEEN_PROGRESS:
            self._last_sent = time.monotonic()
            self.send({"progress": line})


def main() -> None:
    # Replies get a descriptor of their own, so that nothing a solver prints can spoil them.
    replies = Replies(os.fdopen(os.dup(sys.stdout.fileno()), "w"))
    os.dup2(sys.stderr.fileno(), sys.stdout.fileno())
    opening = json.loads(sys.stdin.readline())
    model, settings = model_from_json(opening["model"]), Settings(**opening["settings"])
    answerer = Answerer(Scenes(model, settings))
    compile_tracer()
    replies.send({"answer": "ready"})
    with command_line(), reporting_to(replies.progress):
        for line in sys.stdin:
            replies.send(answerer.reply(json.loads(line)))


if __name__ == "__main__":
    main()
