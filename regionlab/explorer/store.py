"""The answers that an offline page carries."""

import json
from collections.abc import Callable
from typing import Any

from regionlab.explorer.document import as_json
from regionlab.explorer.scene import Scene
from regionlab.support.errors import RegionlabError


class AnswerStore:
    """Answers by scene and question. Equal answers, which are common, are kept once."""

    def __init__(self) -> None:
        self._positions: dict[str, int] = {}
        self._entries: dict[Scene, dict[str, int]] = {}
        self.size = 0

    def put(self, scene: Scene, question: str, answer: Any) -> None:
        text = as_json(answer)
        if text not in self._positions:
            self._positions[text] = len(self._positions)
            self.size += len(text)
        self._entries.setdefault(scene, {})[question] = self._positions[text]

    def attempt(self, scene: Scene, question: str, answer: Callable[[Scene], Any]) -> str | None:
        """Store an answer, or else the reason why there is none, which is then returned."""
        try:
            self.put(scene, question, answer(scene))
        except RegionlabError as error:
            self.put(scene, question, {"error": str(error)})
            return str(error)
        return None

    def to_json(self, scenes: list[Scene]) -> dict[str, Any]:
        """The first of `scenes` for each declared hypothesis has its default axes."""
        return {
            "answers": [*map(json.loads, self._positions)],
            "scenes": [
                {
                    "declared": scene.state.declared,
                    "axes": scene.state.axes,
                    "edits": scene.state.edits,
                    "answers": self._entries[scene],
                }
                for scene in scenes
            ],
        }
