"""Tracing one view from inside and from outside at once, so that the work follows the answer.

From inside, the hull of some of the vertices can have far more facets than the view itself. From
outside, some of the facets can meet in far more vertices. Whichever direction ends first is taken.
They alternate by counts of their work and not by the clock, so the winner is always the same.
"""

from __future__ import annotations

from functools import cached_property
from typing import TYPE_CHECKING

import numpy as np

from regionlab.geometry.hull import AXES_PER_FACET
from regionlab.geometry.insertion import insert_all
from regionlab.geometry.polytope import Polytope
from regionlab.model.values import Floats, Ints
from regionlab.programs.oracles.protocol import Optima, Oracle
from regionlab.region.outcome import Abandoned, Direction, Outcome, Status
from regionlab.region.problem import ViewProblem, tracing_tolerance
from regionlab.region.result import SubRegion
from regionlab.region.symmetry.orbits import ChamberOracle
from regionlab.region.tracing import Tracer
from regionlab.support.errors import SolverError, TooLargeError

if TYPE_CHECKING:
    from regionlab.region.outside import AntiBlocker

# A projection or a slice with no more axes is traced sooner than its symmetry is found.
FEW_AXES = 3
# Most sets are done from inside before their facets × axes reach this.
HEAD_START = 90_000
# With fewer axes, no hull on the way is much larger than the answer.
LEAST_AXES_FROM_OUTSIDE = 5
# Work is counted in facets, and one linear program for a ray as this many.
RAY_COST = 4
# Work after which the way from outside waits for the other to fail.
OUTSIDE_SHARE = 12_000
# But once it has met this many true vertices for each facet, it is likely to win and goes first.
PROMISING = 0.6
# It is given up past this many such programs, or this many vertices for each facet found.
MAX_SOLVES, MAX_VERTICES_PER_NORMAL = 4000, 600
# While it is promising, it may have this many programs.
MORE_SOLVES = 12_000
SAMPLED_DIRECTIONS = 200


class Search:
    """Traces one view, by its orbits where rivals are interchangeable.

    Attributes:
        weight: How often its facets count against the limit: once for each relabelled copy.
        gap: The last known bound on the gap from inside.
    """

    def __init__(self, view: ViewProblem, tolerance: float | None, uses: int, among: int) -> None:
        """It stands for `uses` of the `among` views that share the limits."""
        self.view, self._among, is_linear = view, among, view.region.maker.is_exact
        classes = _interchangeable(view)
        self._chamber = ChamberOracle(view, classes) if len(classes) < view.dimension else None
        # Copies of orbits take little room.
        self.weight = 1 if self._chamber else uses
        if self._chamber is None:
            # A hull is apt to have 2^axes facets, and each costs a pass over every source and axis.
            facets = among * 2.0**view.dimension
            insert_all.expect(facets * view.dimension * len(view.region.model.sources))
        self._oracle = _Counted(self._chamber or view.oracle())
        tolerance = tracing_tolerance(is_linear, view.dimension, tolerance)
        self._is_exact = tolerance == 0
        # With many axes even a box is large, and twice that is always allowed.
        box = view.dimension**2 / AXES_PER_FACET
        self._head_start = max(HEAD_START / max(view.dimension, 1), 2 * box)
        self._inside: Tracer | None = Tracer(self._oracle, tolerance)
        self.gap = self._inside.gap
        self._outside: tuple[AntiBlocker, Tracer] | None = None
        self._may_go_outside = is_linear and view.dimension >= LEAST_AXES_FROM_OUTSIDE
        self._found: tuple[Polytope, Direction, Status] | None = None
        self._abandoned: Abandoned | None = None

    @property
    def size(self) -> int:
        """The facets that its hulls hold, or that it has found."""
        if self._found:
            return len(self._found[0].offsets)
        outside = self._outside[1].size if self._outside else 0
        return outside + (self._inside.size if self._inside else 0)

    @property
    def weighted_sums(self) -> int:
        return self._oracle.weighted_sums

    @property
    def is_small(self) -> bool:
        """Whether it is too early to give up."""
        return self.size <= self._head_start

    @property
    def forecast(self) -> float:
        """The size that it is heading for, if facets grow only in proportion to vertices."""
        inside = self._inside
        if not (inside and self._is_exact and inside.size > self._head_start):
            return self.size
        return self.size + inside.size * max(self._vertices_seen / inside.point_count - 1, 0)

    @property
    def is_promising(self) -> bool:
        """Whether tracing from outside is likely to end soon."""
        return self._outside is not None and self._outside[0].vertices_per_facet >= PROMISING

    def step(self) -> bool:
        """Do one short round. False once the view is found, or both directions are given up."""
        if self._may_go_outside and self._is_outside_due():
            try:
                self._step_outside()
            except (TooLargeError, SolverError):
                self._give_up_outside()
        elif self._inside:
            try:
                self._step_inside(self._inside)
            except TooLargeError:
                self._give_up_inside(self._inside)
        return self._inside is not None or self._may_go_outside

    def shed(self) -> None:
        """Free memory by giving up one direction: that from inside, if it is still open."""
        if self._inside:
            self._give_up_inside(self._inside)
        else:
            self._give_up_outside()

    def cut_short(self, seconds: float) -> None:
        """Take what has been found from inside, with up to `seconds` to measure its gap."""
        if self._inside and self._inside.has_outline:
            self._finish(self._inside.polytope(seconds=seconds), Direction.INSIDE, Status.CUT_SHORT)

    def result(self, *, was_stopped: bool = False) -> SubRegion:
        """Once it has ended, or was cut short. `was_stopped` is by the clock or by Ctrl-C."""
        view = self.view
        if self._found is None and was_stopped:
            return SubRegion.of(view, self._outcome(Status.STOPPED))
        if self._found is None:
            self.shed()
            return SubRegion.of(view, self._outcome(Status.TOO_MANY_FACETS))
        traced, direction, status = self._found
        if self._chamber is None:
            polytope = traced.scaled(view.region.per_nat).with_witnesses(self._oracle.policy)
            return SubRegion.of(view, self._outcome(status, direction), polytope)
        orbits = self._chamber.orbits(traced)
        polytope = orbits.full_lists(view.region.model, share=1 / self._among)
        if not polytope.has_both_lists:
            status = Status.ORBITS_ONLY
        return SubRegion.of(view, self._outcome(status, direction), polytope, orbits)

    def _outcome(self, status: Status, direction: Direction | None = None) -> Outcome:
        abandoned = self._abandoned if status is Status.TOO_MANY_FACETS else None
        return Outcome(status, self.view.oracle_name, direction, self.weighted_sums, abandoned)

    def _is_outside_due(self) -> bool:
        if self._inside is None or self.is_promising:
            return True
        work = (
            self._outside[1].size + RAY_COST * self._outside[0].rays.solves if self._outside else 0
        )
        return work < min(self._inside.size - self._head_start, OUTSIDE_SHARE)

    def _step_inside(self, tracer: Tracer) -> None:
        has_more, self.gap = tracer.step(), tracer.gap
        if not has_more:
            self._finish(tracer.polytope(), Direction.INSIDE)

    def _step_outside(self) -> None:
        if self._outside is None:
            from regionlab.region.outside import AntiBlocker  # It loads HiGHS.

            anti_blocker = AntiBlocker(self._oracle)
            self._outside = anti_blocker, Tracer(anti_blocker)
        anti_blocker, tracer = self._outside
        if not tracer.step():
            self._finish(anti_blocker.polytope(tracer.polytope()), Direction.OUTSIDE)
        elif anti_blocker.rays.solves > (MORE_SOLVES if self.is_promising else MAX_SOLVES) or (
            tracer.size > max(MAX_VERTICES_PER_NORMAL * tracer.point_count, self._head_start)
        ):
            self._give_up_outside()

    def _finish(
        self, traced: Polytope, direction: Direction, status: Status = Status.COMPLETE
    ) -> None:
        self._found, self.gap = (traced, direction, status), traced.gap
        self._inside, self._outside, self._may_go_outside = None, None, False

    def _give_up_inside(self, tracer: Tracer) -> None:
        self._abandon(tracer, Direction.INSIDE, self._vertices_seen if self._is_exact else 0)
        self._inside = None

    def _give_up_outside(self) -> None:
        if self._outside and self.is_promising and not self._inside:
            self._abandon(self._outside[1], Direction.OUTSIDE, 0)
        self._outside, self._may_go_outside = None, False

    def _abandon(self, tracer: Tracer, direction: Direction, vertices_seen: int) -> None:
        self._abandoned = Abandoned(
            direction, tracer.point_count, tracer.facet_count, vertices_seen, self.gap, self._among
        )

    @cached_property
    def _vertices_seen(self) -> int:
        """How many different vertices some random directions lead to."""
        oracle, dimension = self._oracle, self.view.dimension
        extent = oracle.maximize(np.eye(dimension)).points.max(axis=0)
        scale = np.where(extent > 0, extent, 1)
        count = min(SAMPLED_DIRECTIONS, 8 * oracle.batch_limit)
        weights = np.random.default_rng(0).exponential(size=(count, dimension)) ** 2 / scale
        return len(np.unique((oracle.maximize(weights).points / scale).round(9), axis=0))


class _Counted:
    """An `Oracle` that counts the weighted sums that are asked of another."""

    def __init__(self, oracle: Oracle) -> None:
        self._oracle, self.policy, self.weighted_sums = oracle, oracle.policy, 0
        self.dimension, self.batch_limit = oracle.dimension, oracle.batch_limit

    def maximize(self, weights: Floats, starts: Ints | None = None) -> Optima:
        self.weighted_sums += len(weights)
        return self._oracle.maximize(weights, starts)


def _interchangeable(view: ViewProblem) -> list[list[str]]:
    """Swapping two of the axes leaves the held exponents as they are, so slices keep symmetry."""
    is_worthwhile = len(view.axes) > FEW_AXES or view.is_whole
    if view.region.is_plain and not view.common_floors and is_worthwhile:
        return view.region.symmetry.classes(view.declared, view.axes)
    return [[truth] for truth in view.axes]
