"""Choosing what an offline page holds, within its time and its size.

Each part of the page has a queue of jobs, the most wanted first, and the parts take turns. So a
small model gets everything, and a large one some of each part.
"""

import math
from collections import deque
from collections.abc import Callable, Iterator
from dataclasses import replace
from functools import partial
from itertools import combinations, islice, product
from typing import Any

from regionlab.explorer import answers, downloads, overlays
from regionlab.explorer.document import as_json
from regionlab.explorer.editing import Scenes, path_of, ranked_budgets, rate_label, top_rate
from regionlab.explorer.scene import MAX_AXES, Edit, Scene, State, timed
from regionlab.support.progress import report_progress
from regionlab.support.spelling import option

# Of computing, unless a time limit is given. A page that is half done by then gets as long again.
USUAL_SECONDS = 3.5
MAX_SLIDERS, MAX_CHOICES_OF_AXES = 8, 20_000
# Shares of a slider's range at which it stops, the most telling first, in case time runs out.
SLIDER_SHARES = (0.25, 1, 0.125, 0.75, 0.375, 0.5, 0, 0.625, 0.875)
# In characters of JSON, for the page and for the policies of one scene.
MAX_SIZE, MAX_POLICY_SIZE = 20_000_000, 2_000_000
# A picture with more Pareto vertices is shown at other rates with a gap too small to see.
MANY_VERTICES, ROUGH_TOLERANCE = 300, 0.01
INNER_BOUND = "The exact region, which is too large or too slow. The page has an inner bound."
# What a page lacks if a part is not finished. The last three go by their questions.
PARTS = {
    "hypotheses": "Some declared hypotheses",
    "stops": "Some stops of the sliders",
    "axes": "Some choices of axes",
    "verdict": "Verification, for some pictures",
    "nonAdaptive": "The non-adaptive region, for some pictures",
    "simulated": "Simulated points, for some pictures",
}


class Gathering:
    """The page opens on the picture of `opening`, with what is `compared`.

    A picture is known by a `State` whose one edit, if it has any, is a slider's stop.
    """

    def __init__(self, scenes: Scenes, opening: State, compared: list[str]) -> None:
        self._scenes, self._first, self._compared = scenes, scenes.scene(opening), compared
        self.model, self._settings = self._first.model, scenes.start.settings
        self._left_out: list[str] = []
        chosen = ranked_budgets(self.model)[:MAX_SLIDERS]
        budgets = [name for name in self.model.budgets if name in chosen]
        self._sliders = {path_of(("budgets", name, "rate")): name for name in budgets}
        self._queues: dict[str, deque[Callable[[], None]]] = {part: deque() for part in PARTS}
        self._job_count = 0
        # Equal answers, which are common, are kept once, and pictures refer to their positions.
        self._positions: dict[str, int] = {}
        self._pictures: dict[State, dict[str, Any]] = {}
        self._default_axes: dict[int, tuple[int, ...]] = {}
        self._size = 0

    def gather(self) -> dict[str, Any]:
        """The page's data. The first picture and its comparisons are there whatever they take."""
        first, everyone = self._first, range(len(self.model.hypotheses))
        opening = State(first.state.declared, tuple(sorted(first.state.axes)), first.state.hold)
        self._add_scene(opening, first)
        for question in overlays.COMPARISONS.keys() & self._compared:
            self._add_answer(opening, question, overlays.COMPARISONS[question], first)
        by_interest = sorted(everyone, key=lambda m: m != opening.declared)
        for declared in by_interest[:1] if first.is_rectangle else by_interest:
            self._queue("hypotheses", self._add_hypothesis, declared)
        for state in islice(_choices_of_axes(by_interest), MAX_CHOICES_OF_AXES):
            self._queue("axes", self._add_picture, state)
        self._run([part for part in PARTS if part != "simulated"], self._settings.time_limit)
        self._run(["simulated"], self._settings.seconds_per_answer)
        if (others := len(self.model.budgets) - MAX_SLIDERS) > 0:
            self._left_out.append(f"Sliders for {others} budgets: the limit is {MAX_SLIDERS}.")
        sliders = [
            {"path": path, "label": rate_label(name), "value": self.model.budgets[name].rate}
            for path, name in self._sliders.items()
        ]
        return {
            "groups": [{"title": "", "fields": sliders}],
            "leftOut": [*dict.fromkeys(self._left_out)],
            "answers": [*self._positions],
            "defaultAxes": self._default_axes,
            "pictures": [[vars(state), kept] for state, kept in self._pictures.items()],
        }

    def _queue(self, part: str, job: Callable[..., None], *arguments: Any) -> None:
        self._job_count += 1
        self._queues[part].append(partial(job, *arguments))

    def _run(self, parts: list[str], time_limit: float | None) -> None:
        """The part that has had the least time goes next, but the hypotheses have a head start."""
        spent, lead = dict.fromkeys(parts, 0.0), {"hypotheses": (time_limit or USUAL_SECONDS) / 2}
        while waiting := [part for part in parts if self._queues[part]]:
            is_half_done = sum(len(self._queues[part]) for part in waiting) < self._job_count / 2
            is_late = sum(spent.values()) > (time_limit or USUAL_SECONDS * (1 + is_half_done))
            if is_late or self._size > MAX_SIZE:
                why = f"time ran out (see {option('time_limit')})" if is_late else "no room is left"
                self._left_out += [f"{PARTS[part]}: {why}." for part in waiting]
                return
            part = min(waiting, key=lambda part: spent[part] - lead.get(part, 0))
            spent[part] += timed(self._queues[part].popleft())[1]

    def _add_hypothesis(self, declared: int) -> None:
        axes = self._default_axes[declared] = self._scenes.scene(State(declared)).state.axes
        self._add_picture(State(declared, axes))

    def _add_picture(self, state: State) -> None:
        if state not in self._pictures:
            edited = replace(state, edits=self._first.state.edits + state.edits)
            outcome = answers.attempt(lambda: self._add_scene(state, self._scenes.scene(edited)))
            if "error" in outcome:
                self._left_out.append(f"Some pictures: {outcome['error']}")

    def _add_scene(self, state: State, scene: Scene) -> None:
        """Its view, vertices and policies now, and the rest in their turn."""
        report_progress(f"Drawing picture {len(self._pictures) + 1:,}")
        view = answers.view(scene)
        self._pictures[state] = {"view": {name: self._keep(part) for name, part in view.items()}}
        self._add_answer(state, "vertices", downloads.vertex_file, scene)
        size_limit, vertex_count = self._size + MAX_POLICY_SIZE, view["shape"]["paretoCount"]
        for vertex in range(vertex_count):
            if self._size > size_limit:
                self._left_out.append("Some vertices' policies: they are too many or too long.")
                break
            self._add_answer(state, f"policy {vertex}", answers.vertex_policies, scene, vertex)
        if not state.edits:
            if view["tolerance"] > (self._settings.tolerance or 0):
                self._left_out.append(INNER_BOUND)
            is_rough = vertex_count > MANY_VERTICES or not self.model.is_polyhedral
            tolerance = ROUGH_TOLERANCE if is_rough else None
            for stop in self._stops():
                moved = replace(state, edits=(stop,), tolerance=tolerance)
                self._queue("stops", self._add_picture, moved)
        # The paper's checks take far longer than a proof, so only the first picture has them.
        verdict = partial(answers.verdict, is_thorough=scene is self._first)
        later: dict[str, Any] = overlays.COMPARISONS | {"verdict": verdict}
        for question, answer in later.items():
            if question != "simulated" or question in self._compared:
                self._queue(question, self._add_answer, state, question, answer, scene)

    def _add_answer(self, state: State, question: str, *call: Any) -> None:
        if question not in self._pictures[state]:
            self._pictures[state][question] = self._keep(answers.attempt(*call))

    def _keep(self, answer: Any) -> int:
        text = as_json(answer)
        self._size += 0 if text in self._positions else len(text)
        return self._positions.setdefault(text, len(self._positions))

    def _stops(self) -> Iterator[Edit]:
        """Every budget's most telling rate, then every budget's next."""
        for share, (path, name) in product(SLIDER_SHARES, self._sliders.items()):
            rate = f"{share * top_rate(self.model, name):.3g}"
            if not math.isclose(float(rate), self.model.budgets[name].rate, rel_tol=0.01):
                yield Edit("drag", path, rate)


def _choices_of_axes(hypotheses: list[int]) -> Iterator[State]:
    """All pairs, then all triples."""
    for size, declared in product(range(2, MAX_AXES + 1), hypotheses):
        rivals = sorted(set(hypotheses) - {declared})
        yield from (State(declared, axes) for axes in combinations(rivals, size))
