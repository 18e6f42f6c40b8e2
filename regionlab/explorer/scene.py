"""A *variant* is the model after the reader's edits, and a *scene* is one view of a variant."""

import math
import sys
import time
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

import numpy as np

from regionlab.explorer.state import State
from regionlab.model.model import Model
from regionlab.programs.units import per_nat
from regionlab.region.compute import exponent_region
from regionlab.region.outcome import Status
from regionlab.region.problem import Effort, EmptySliceError
from regionlab.region.result import Region, SubRegion
from regionlab.support.errors import TooLargeError

# A browser turns a solid of this many Pareto vertices smoothly. Past it, a gap is accepted.
MAX_VERTICES = 1500
COARSER_TOLERANCES = (0.001, 0.003, 0.01, 0.03, 0.1, 0.3, 1.0)
MAX_AXES = 3
# Comparing every pair of more axes than this would keep the reader waiting.
MAX_AXES_TO_PAIR = 40
SECONDS_PER_ANSWER = 10.0
# How many variants keep what was worked out for them: enough for every stop of an offline page.
REMEMBERED = 80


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

    @property
    def view(self) -> tuple[Any, ...]:
        """The arguments of `Region.view` that give this picture."""
        return () if self.is_rectangle else ([self.declared], self.truths, self.held or None)

    @cached_property
    def drawn(self) -> tuple[float, Region | EmptySliceError]:
        """The finest tolerance that suits a page, and just what is drawn, or why nothing is.

        A tracing that was cut short is never drawn, since it could not be repeated to verify it.
        """
        whole, settings = self.variant.region, self.variant.settings
        least = self.state.tolerance or 0
        coarser = [t for t in COARSER_TOLERANCES if t > (settings.tolerance or 0)]
        tolerances, had_numba = [settings.tolerance, *coarser], "numba" in sys.modules
        for tolerance in tolerances:
            is_last = tolerance == tolerances[-1]
            if (tolerance or 0) < least and not is_last:
                continue
            is_timed = self.state.tolerance is None and not is_last
            seconds = settings.seconds_per_answer / 4 if is_timed else None
            try:
                region = whole.view(*self.view, tolerance=tolerance, time_limit=seconds)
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


def timed(job: Callable[[], Any]) -> tuple[Any, float]:
    """Its result and its seconds. What a page holds should depend neither on how busy the machine
    is, nor on whether this is the one run after installing in which numba compiles."""
    had_numba, wall, processor = "numba" in sys.modules, time.monotonic(), time.process_time()
    result = job()
    seconds = min(time.monotonic() - wall, time.process_time() - processor)
    return result, seconds if had_numba or "numba" not in sys.modules else 0.0


def default_axes(region: Region, declared: int) -> tuple[int, ...]:
    """Every exponent that can vary if they fit one picture, or else the sharpest trade-off."""
    model = region.model
    if len(model.hypotheses) == 2:
        return ()
    part = region[model.hypotheses[declared]]
    hardest_first = np.argsort(part.extent, kind="stable")
    chosen = [part.axes[axis] for axis in hardest_first if part.extent[axis] > 0]
    if len(chosen) > MAX_AXES:
        sharpest = part.sharpest_pairs(among=chosen[:MAX_AXES_TO_PAIR])
        chosen = list(sharpest[0] if sharpest else chosen[:2])
    fillers = [truth for truth in (*part.axes, *part.unbounded) if truth not in chosen]
    chosen += fillers[: max(2 - len(chosen), 0)]
    return tuple(sorted(map(model.hypothesis_index, chosen)))
