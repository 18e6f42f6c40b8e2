"""Tracing one set from inside and from outside at once, so that the work follows the answer.

From inside, the hull of some of the vertices can have far more facets than the set itself. From
outside, some of the facets can meet in far more vertices. Whichever way ends first is taken. They
take turns by counts of their work and not by the clock, so the winner is always the same.
"""

from functools import cached_property

import numpy as np

from regionlab.geometry.hull import AXES_PER_FACET
from regionlab.programs.oracles.protocol import Oracle
from regionlab.region.tracing import Frontier, Tracer
from regionlab.region.views.anti_blocker import AntiBlocker
from regionlab.support.errors import SolverError, TooLargeError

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


class Race:
    """The two tracers of one oracle.

    Attributes:
        result: The frontier, once either way has ended.
        gap: The last known bound on the gap from inside.
        facts: How far the likelier way had come, if it was given up.
    """

    def __init__(self, oracle: Oracle, tolerance: float, is_linear: bool) -> None:
        self.oracle, self._is_exact = oracle, tolerance == 0
        self.result: Frontier | None = None
        self.facts = ""
        # With many axes even a box is large, and twice that is always allowed.
        box = oracle.dimension**2 / AXES_PER_FACET
        self._head_start = max(HEAD_START / max(oracle.dimension, 1), 2 * box)
        self._inside: Tracer | None = Tracer(oracle, tolerance)
        self.gap = self._inside.gap
        self._outside: tuple[AntiBlocker, Tracer] | None = None
        self._may_go_outside = is_linear and oracle.dimension >= LEAST_AXES_FROM_OUTSIDE

    @property
    def size(self) -> int:
        """The facets that its hulls hold."""
        outside = self._outside[1].size if self._outside else 0
        return outside + (self._inside.size if self._inside else 0)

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

    def step(self) -> bool:
        """Do one short round. False once there is a result, or both ways are given up."""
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
        return self.result is None and (self._inside is not None or self._may_go_outside)

    def shed(self) -> None:
        """Free memory by giving up one way: that from inside, if it is still open."""
        if self._inside:
            self._give_up_inside(self._inside)
        else:
            self._give_up_outside()

    def inner_bound(self, seconds: float) -> Frontier | None:
        """What has been found from inside so far, if that is anything."""
        if self._inside and self._inside.has_outline:
            return self._inside.frontier(seconds=seconds)
        return None

    @property
    def is_promising(self) -> bool:
        """Whether the way from outside is likely to end soon."""
        return self._outside is not None and self._outside[0].vertices_per_facet >= PROMISING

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
            self._finish(tracer.frontier())

    def _step_outside(self) -> None:
        if self._outside is None:
            anti_blocker = AntiBlocker(self.oracle)
            self._outside = anti_blocker, Tracer(anti_blocker)
        anti_blocker, tracer = self._outside
        if not tracer.step():
            self._finish(anti_blocker.frontier(tracer.frontier()))
        elif anti_blocker.rays.solves > (MORE_SOLVES if self.is_promising else MAX_SOLVES) or (
            tracer.size > max(MAX_VERTICES_PER_NORMAL * tracer.point_count, self._head_start)
        ):
            self._give_up_outside()

    def _finish(self, frontier: Frontier) -> None:
        self.result, self.gap, self._inside = frontier, frontier.gap, None
        self._give_up_outside()

    def _give_up_inside(self, tracer: Tracer) -> None:
        points, seen = tracer.point_count, self._vertices_seen if self._is_exact else 0
        among = f"of its {seen:,} or more vertices" if seen > points else "points"
        self.facts = f"the hull of {points:,} {among} had {tracer.facet_count:,} facets"
        self._inside = None

    def _give_up_outside(self) -> None:
        if self._outside and self.is_promising and not self._inside:
            tracer = self._outside[1]
            self.facts = (
                f"{tracer.point_count:,} of its facets met in {tracer.facet_count:,} corners"
            )
        self._outside, self._may_go_outside = None, False

    @cached_property
    def _vertices_seen(self) -> int:
        """How many different vertices some random directions lead to."""
        dimension = self.oracle.dimension
        extent = self.oracle.maximize(np.eye(dimension)).points.max(axis=0)
        scale = np.where(extent > 0, extent, 1)
        count = min(SAMPLED_DIRECTIONS, 8 * self.oracle.batch_limit)
        weights = np.random.default_rng(0).exponential(size=(count, dimension)) ** 2 / scale
        return len(np.unique((self.oracle.maximize(weights).points / scale).round(9), axis=0))
