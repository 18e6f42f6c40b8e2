"""A *variant* is the model after the reader's edits, and a *scene* is one view of a variant."""

import math
import sys
import time
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any, Literal, NamedTuple

import numpy as np

from regionlab.explorer.shapes import EMPTY_SHAPE, region_shape
from regionlab.figures import views
from regionlab.model.model import Model
from regionlab.programs.units import per_nat
from regionlab.region.compute import exponent_region
from regionlab.region.outcome import Status
from regionlab.region.problem import Effort, EmptySliceError
from regionlab.region.result import Region, SubRegion
from regionlab.support.errors import InputError, TooLargeError

# A browser turns a solid of this many Pareto vertices smoothly. Past it, a gap is accepted.
MAX_VERTICES = 1500
COARSER_TOLERANCES = (0.001, 0.003, 0.01, 0.03, 0.1, 0.3, 1.0)
MAX_AXES, MAX_OUTLINES = 3, 6
# Comparing every pair of more axes than this would keep the reader waiting.
MAX_AXES_TO_PAIR = 40
SECONDS_PER_ANSWER = 10.0
# How many variants keep what was worked out for them: enough for every stop of an offline page.
REMEMBERED = 80


class Edit(NamedTuple):
    """`path` names a number, a whole law or a source. `text` is the value as it was typed."""

    change: Literal["set", "drag", "off", "on"]
    path: str
    text: str


class Refusal(InputError):
    """`culprit` tells the page what to take back: the position of an `edit`, or a `held` truth."""

    def __init__(self, cause: Exception, **culprit: int) -> None:
        super().__init__(str(cause))
        self.culprit = culprit


@dataclass(frozen=True)
class State:
    """The part of the page's state that decides the region. Hypotheses go by their positions.

    Attributes:
        declared: The hypothesis whose sub-region is shown.
        axes: Two or three true hypotheses, or none for the default.
        hold: For a slice, "max-min" or (truth, exponent) pairs. None for a projection.
        edits: Changes to the model, in the order in which they were made.
        tolerance: The least at which to trace. That of a view gives its very picture again.
    """

    declared: int = 0
    axes: tuple[int, ...] = ()
    hold: Literal["max-min"] | tuple[tuple[int, float], ...] | None = None
    edits: tuple[Edit, ...] = ()
    tolerance: float | None = None


@dataclass(frozen=True)
class Settings:
    """The options of `explore` that both modes share."""

    tolerance: float | None = None
    time_limit: float | None = None
    unit: str = "nats"
    seed: int = 0

    def __post_init__(self) -> None:
        Effort(self.tolerance, self.time_limit)  # Each of these checks its arguments.
        per_nat(self.unit)

    @property
    def seconds_per_answer(self) -> float:
        return SECONDS_PER_ANSWER if self.time_limit is None else self.time_limit


@dataclass(frozen=True, eq=False)
class Variant:
    """It keeps what all of its pictures share. `changed` has the edited numbers, by path."""

    model: Model
    settings: Settings
    changed: Mapping[str, float] = field(default_factory=dict)

    @cached_property
    def region(self) -> Region:
        """Nothing is traced until a view of it is asked for."""
        return exponent_region(self.model, unit=self.settings.unit, lists=False)

    def default_axes(self, declared: int) -> tuple[int, ...]:
        """Every exponent that can vary if they fit one picture, or else the sharpest trade-off."""
        part = self.region.subregions[declared]
        chosen: Sequence[str] = views.default_axes([part]) if len(self.region) > 2 else ()
        if len(chosen) > MAX_AXES:
            hardest_first = sorted(chosen, key=lambda truth: views.reach([part], truth))
            chosen = views.sharpest_of(part, hardest_first[:MAX_AXES_TO_PAIR])
        return tuple(sorted(map(self.model.hypothesis_index, chosen)))


@dataclass(frozen=True, eq=False)
class Scene:
    """Its columns are the axes in the model's order; the page itself puts them in the reader's.

    `start` is the same view of the model before any edit, or None if it is not edited.
    """

    variant: Variant
    state: State
    start: "Scene | None" = None

    @property
    def model(self) -> Model:
        return self.variant.model

    @property
    def is_rectangle(self) -> bool:
        """Two hypotheses have one exponent each, and share one picture."""
        return len(self.model.hypotheses) == 2

    @property
    def declared(self) -> str:
        return self.model.hypotheses[self.state.declared]

    @property
    def pairs(self) -> list[tuple[int, int]]:
        """Each column's (declared, truth)."""
        if self.is_rectangle:
            return [(0, 1), (1, 0)]
        return [(self.state.declared, truth) for truth in sorted(self.state.axes)]

    @property
    def truths(self) -> list[str]:
        return [self.model.hypotheses[truth] for _, truth in self.pairs]

    @cached_property
    def hidden(self) -> list[str]:
        """The true hypotheses whose exponents are bounded, and are not drawn."""
        return [truth for truth in self.whole.axes if truth not in self.truths]

    @cached_property
    def held(self) -> dict[str, float]:
        """The hidden exponents that are kept above 0. With any, the scene is a slice."""
        if self.state.hold == "max-min":
            levels = dict.fromkeys(self.hidden, self.whole.max_min)
        else:
            levels = {self.model.hypotheses[truth]: e for truth, e in self.state.hold or ()}
        return {truth: levels[truth] for truth in self.hidden if levels.get(truth)}

    @cached_property
    def drawn(self) -> tuple[float, Region | EmptySliceError]:
        """The finest tolerance that suits a page, and just what is drawn, or why nothing is.

        A tracing that was cut short is never drawn, since it could not be repeated to verify it.
        """
        settings, least = self.variant.settings, self.state.tolerance or 0
        view = () if self.is_rectangle else ([self.declared], self.truths, self.held or None)
        coarser = [t for t in COARSER_TOLERANCES if t > (settings.tolerance or 0)]
        tolerances, had_numba = [settings.tolerance, *coarser], "numba" in sys.modules
        for tolerance in tolerances:
            is_last = tolerance == tolerances[-1]
            if (tolerance or 0) < least and not is_last:
                continue
            is_timed = self.state.tolerance is None and not is_last
            seconds = settings.seconds_per_answer / 4 if is_timed else None
            try:
                region = self.variant.region.view(*view, tolerance=tolerance, time_limit=seconds)
            except EmptySliceError as error:
                return 0, error
            if any(part.outcome.status is not Status.COMPLETE for part in region.subregions):
                if "numba" in sys.modules and not had_numba:  # The time went on compiling.
                    return self.drawn
                least = region.gap or math.inf
            elif all(len(part.pareto_vertices) <= MAX_VERTICES for part in region.subregions):
                return tolerance or 0, region
        raise TooLargeError(
            f"even a coarse picture has more than the page's limit of {MAX_VERTICES:,} vertices. "
            "Use `regionlab plot`."
        )

    @property
    def is_empty(self) -> bool:
        return isinstance(self.drawn[1], EmptySliceError)

    @property
    def region(self) -> Region:
        if isinstance(region := self.drawn[1], EmptySliceError):
            raise region
        return region

    @cached_property
    def shape(self) -> dict[str, Any]:
        return EMPTY_SHAPE if self.is_empty else region_shape(self.region, self.truths)

    @property
    def part(self) -> SubRegion:
        """What is drawn of the declared hypothesis."""
        return self.region[self.declared]

    @property
    def whole(self) -> SubRegion:
        """The declared hypothesis's sub-region, on all of its axes."""
        return self.variant.region[self.declared]

    @cached_property
    def max_min_point(self) -> Mapping[str, float]:
        """By true hypothesis, for every bounded exponent, drawn or not."""
        wholes = self.variant.region.subregions if self.is_rectangle else [self.whole]
        return {
            truth: exponent
            for whole in wholes
            for truth, exponent in zip(whole.axes, whole.max_min_point.tolist(), strict=True)
        }

    @cached_property
    def limits(self) -> list[list[tuple[str, str]]]:
        """With states: for each facet, the pairs of a state and a rival's state that set it."""
        faces = self.shape["faces"] if self.model.has_states else ()
        normals = np.array([face["normal"] for face in faces if face["kind"] == "facet"])
        found: list[list[tuple[str, str]]] = [[] for _ in normals]
        for part in self.region.subregions if found else ():
            if part.axes:
                sums = normals[:, [*map(self.truths.index, part.axes)]]
                for pairs, more in zip(found, part._asked.limiting_states(sums), strict=True):
                    pairs += more
        return found

    @cached_property
    def own_states(self) -> list[SubRegion]:
        """What each state of a declared hypothesis allows by itself, if that has several."""
        parts = () if self.is_empty else self.region.subregions
        return [own for part in parts for own in views.by_state(part)]

    @cached_property
    def outlined(self) -> list[SubRegion]:
        """As many of those as can be told apart. Limiting states are preferred."""
        limiting = {state for pairs in self.limits for state, _ in pairs}
        chosen = sorted(self.own_states, key=lambda own: own.state not in limiting)[:MAX_OUTLINES]
        return sorted(chosen, key=lambda own: self.model.state_index(str(own.state)))

    def outline(self, own: SubRegion) -> dict[str, Any]:
        """The shape if the hypothesis had no other state than this part's."""
        rivals = [truth for truth in self.truths if truth != own.declared]
        alone = own.view(rivals, self.held or None, tolerance=self.drawn[0] or None)
        parts = tuple({**self.region, own.declared: alone}.values())
        return region_shape(replace(self.region, subregions=parts), self.truths)


def timed(job: Callable[[], Any]) -> tuple[Any, float]:
    """Its result and its seconds. What a page holds should depend neither on how busy the machine
    is, nor on whether this is the one run after installing in which numba compiles."""
    had_numba, wall, processor = "numba" in sys.modules, time.monotonic(), time.process_time()
    result = job()
    seconds = min(time.monotonic() - wall, time.process_time() - processor)
    return result, seconds if had_numba or "numba" not in sys.modules else 0.0
