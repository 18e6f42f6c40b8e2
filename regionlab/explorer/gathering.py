"""Choosing what an offline page holds, within its time and its size.

The scenes form a full grid: every choice of axes that is offered is there at every slider stop.
Each step below has the time limit to itself, and looks at the clock between scenes.
"""

import time
from collections.abc import Callable, Iterator
from dataclasses import replace
from itertools import combinations
from typing import Any

from regionlab.explorer import downloads, overlays
from regionlab.explorer.fields import ranked_budgets, rate_field, slider_rates
from regionlab.explorer.policies import vertex_policies
from regionlab.explorer.scene import MAX_AXES, Scene, default_axes
from regionlab.explorer.standing import verdict
from regionlab.explorer.state import Edit, State
from regionlab.explorer.store import AnswerStore
from regionlab.explorer.variant import Variant
from regionlab.explorer.view import view_of_scene
from regionlab.model.budget import Budget
from regionlab.model.model import Model
from regionlab.support.errors import RegionlabError
from regionlab.support.progress import report_progress
from regionlab.support.spelling import option

MAX_SLIDERS = 8
# In characters of JSON, for the page and for the policies of one scene.
MAX_SIZE, MAX_POLICY_SIZE = 20_000_000, 2_000_000
# A picture with more Pareto vertices is shown at other rates with a gap too small to see.
MANY_VERTICES, ROUGH_TOLERANCE = 300, 0.01
LIVE = "The live page has it all: run `regionlab explore MODEL` with no -o."


class Gathering:
    """Call the `add_` methods in the order in which they stand."""

    def __init__(self, start: Variant) -> None:
        self.start = start
        self.store = AnswerStore()
        self.sliders: list[dict[str, Any]] = []
        self.left_out: list[str] = []
        # The rows and the columns of the grid, and its cells by row.
        self._variants: dict[tuple[Edit, ...], Variant] = {(): start}
        self._views: list[State] = []
        self._rows: dict[tuple[Edit, ...], list[Scene]] = {(): []}
        self._deadline = 0.0

    @property
    def scenes(self) -> list[Scene]:
        return [scene for row in self._rows.values() for scene in row]

    def add_hypotheses(self) -> None:
        """Each declared hypothesis on its default axes. The first is there whatever it takes."""
        self._start_clock()
        count = len(self.start.model.hypotheses)
        for declared in range(1 if count == 2 else count):
            if self._views and self._is_spent():
                self._leave_out(f"Declaring the last {count - declared} hypotheses")
                break
            self._add_view(State(declared, default_axes(self.start.region, declared)))
        gap = max(scene.region.gap for scene in self.scenes)
        if self.start.model.is_polyhedral and gap > (self.start.settings.tolerance or 0):
            self.left_out.append(
                "The exact region: it is too large for a page, or for the time limit. This is an "
                f"inner bound with a gap of {gap:.2g}. `regionlab export` gives all of it."
            )

    def add_sliders(self) -> None:
        """A slider that runs out of time keeps its stops."""
        self._start_clock()
        ranked = ranked_budgets(self.start.model)
        for position, name in enumerate(ranked):
            others = f"Sliders for the other budgets ({len(ranked) - position})"
            if position == MAX_SLIDERS:
                self.left_out.append(f"{others}: the limit is {MAX_SLIDERS} sliders. {LIVE}")
                break
            if position and self._is_spent():
                self._leave_out(others)
                break
            self._add_slider(name)

    def add_other_axes(self) -> None:
        self._start_clock()
        present = set(self._views)
        for state in self._all_views([view.declared for view in self._views]):
            if state in present:
                continue
            if self._is_spent():
                self._leave_out("Some choices of axes")
                break
            self._add_view(state)

    def add_verdicts(self) -> None:
        """Listing V_c takes far longer than a proof, so it is tried for the first picture only."""
        first, seconds = self.scenes[0], self.start.settings.time_limit / 10
        self._add_answers(
            "Verification",
            "verdict",
            lambda scene: verdict(scene, vertex_seconds=seconds if scene is first else 0),
        )

    def add_non_adaptive(self) -> None:
        self._add_answers("The non-adaptive region", "nonAdaptive", overlays.non_adaptive)

    def add_simulated(self) -> None:
        self._add_answers("Simulated points", "simulated", overlays.simulated)

    def _add_slider(self, name: str) -> None:
        field = rate_field(self.start.model, name)
        for rate in slider_rates(self.start.model, name):
            part = f"{'Part of the' if field['stops'] else 'The'} slider for {name}"
            if self._is_spent():
                self._leave_out(part)
                break
            report_progress(f"Tracing with {name} at {rate:g}")
            try:
                self._add_variant(
                    (field["path"], repr(rate)), _at_rate(self.start.model, name, rate)
                )
                field["stops"].append(rate)
            except RegionlabError as error:
                self.left_out.append(f"The stop at {rate:g} of the slider for {name}: {error}")
        if field["stops"]:
            self.sliders.append(field | {"stops": sorted([*field["stops"], field["value"]])})

    def _add_variant(self, edit: Edit, model: Model) -> None:
        settings = self.start.settings
        most = max(len(scene.part.pareto_vertices) for scene in self._rows[()])
        if most > MANY_VERTICES or not self.start.model.is_polyhedral:
            settings = replace(settings, tolerance=max(ROUGH_TOLERANCE, settings.tolerance or 0))
        variant = replace(self.start, model=model, settings=settings)
        row = [self._scene(variant, replace(view, edits=(edit,))) for view in self._views]
        self._variants[edit,], self._rows[edit,] = variant, row

    def _add_view(self, view: State) -> None:
        """At every stop or at none. Only the page's very first picture is a must."""
        try:
            column = {
                edits: self._scene(variant, replace(view, edits=edits))
                for edits, variant in self._variants.items()
            }
        except RegionlabError as error:
            if not self._views:
                raise
            self._note_once(f"Some pictures: {error}")
            return
        self._views.append(view)
        for edits, scene in column.items():
            self._rows[edits].append(scene)

    def _all_views(self, declared: list[int]) -> Iterator[State]:
        """All pairs of axes, then all triples."""
        everyone = range(len(self.start.model.hypotheses))
        for size in range(2, MAX_AXES + 1):
            for m in declared:
                rivals = [truth for truth in everyone if truth != m]
                yield from (State(m, axes) for axes in combinations(rivals, size))

    def _scene(self, variant: Variant, state: State) -> Scene:
        scene = Scene(variant, state)
        report_progress(f"Drawing picture {sum(map(len, self._rows.values())) + 1:,}")
        self.store.put(scene, "view", view_of_scene(scene))
        self.store.attempt(scene, "model", downloads.model_file)
        self.store.attempt(scene, "vertices", downloads.vertex_file)
        self._add_policies(scene)
        return scene

    def _add_policies(self, scene: Scene) -> None:
        size_limit = self.store.size + MAX_POLICY_SIZE
        deadline = time.monotonic() + self.start.settings.time_limit / 4
        for vertex in range(len(scene.part.pareto_vertices)):
            if vertex and (self.store.size > size_limit or time.monotonic() > deadline):
                self._note_once(f"Some vertices' policies: they are too many or too long. {LIVE}")
                break
            self.store.put(scene, f"policy {vertex}", vertex_policies(scene, vertex))

    def _add_answers(self, part: str, question: str, answer: Callable[[Scene], Any]) -> None:
        """For the model's own rates first. If those have no answer, no other stop is tried."""
        self._start_clock()
        for position, scene in enumerate(self.scenes):
            if self._is_spent():
                self._leave_out(f"{part}, for some pictures" if position else part)
                break
            report_progress(f"{part}: picture {position + 1:,}")
            reason = self.store.attempt(scene, question, answer)
            if reason and not position:
                self.left_out.append(f"{part}: {reason}")
                break

    def _start_clock(self) -> None:
        self._deadline = time.monotonic() + self.start.settings.time_limit

    def _is_spent(self) -> bool:
        return time.monotonic() > self._deadline or self.store.size > MAX_SIZE

    def _leave_out(self, part: str) -> None:
        is_full = self.store.size > MAX_SIZE
        reason = "the page is full" if is_full else f"time ran out (see {option('time_limit')})"
        self.left_out.append(f"{part}: {reason}. {LIVE}")

    def _note_once(self, line: str) -> None:
        if line not in self.left_out:
            self.left_out.append(line)


def _at_rate(model: Model, name: str, rate: float) -> Model:
    """Quicker than `with_value`, which reads the whole model again."""
    budget = model.budgets[name]
    return model.replace(budgets=model.budgets | {name: Budget(budget.cost, rate, budget.norm)})
