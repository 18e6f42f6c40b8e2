"""The non-adaptive test: one β serves every hypothesis, so its region is no product."""

import time
from typing import NamedTuple

import numpy as np

from regionlab.model.assumptions import bounded_pairs
from regionlab.model.model import Model
from regionlab.model.policy import Policy
from regionlab.model.values import Bools, Floats, Ints
from regionlab.region.compute import SMALLEST_CURVED_TOLERANCE, sub_region, tracing_tolerance
from regionlab.region.oracles.protocol import Optima
from regionlab.region.queries.achievable_set import AchievableSet, Solution, reach_maker
from regionlab.region.queries.goals import Goal
from regionlab.region.queries.pareto import SMALLEST_DUAL, undominated
from regionlab.region.result import Region
from regionlab.region.tracing import Tracer
from regionlab.region.units import per_nat
from regionlab.support.errors import InputError, TooLargeError
from regionlab.support.progress import Progress, silent

# One program holds all M(M−1) exponents.
MAX_HYPOTHESES = 24
# The default for a slice, by its axes: each of its points costs a program, and it is for a figure.
TOLERANCES, COARSE_TOLERANCE = {2: 1e-4, 3: 2e-3}, 2e-2


class Slices(NamedTuple):
    """One slice of the non-adaptive region per declared hypothesis, and a sentence saying which."""

    region: Region
    statement: str


class CommonPolicies:
    """What one policy can reach on every bounded pair at once."""

    def __init__(self, model: Model) -> None:
        if len(model.hypotheses) > MAX_HYPOTHESES:
            raise TooLargeError(
                f"hypotheses: {len(model.hypotheses)} is past the limit of {MAX_HYPOTHESES} for "
                "the non-adaptive test. Use fewer; `optimize` has no such limit."
            )
        self.axes = bounded_pairs(model)
        self.pairs = [pair for pairs in self.axes for pair in pairs]
        self.declared = np.array([m for m, _ in self.pairs], dtype=np.int64)
        self.reach = reach_maker(model)(self.pairs)
        self.live = self.reach.extent > 0

    def max_min(self) -> Solution:
        """The best for the least of the exponents that can be positive."""
        start = self.reach.anywhere()
        return self._raise(self.live, start.needs, start) if self.live.any() else start

    def fairest(self) -> Solution:
        """Max-min; then the same for the hypotheses that did not hold it down, and so on."""
        solution, free = self.max_min(), self.live.copy()
        while free.any():
            duals = np.where(free, solution.duals, 0)
            free &= ~np.isin(self.declared, self.declared[duals >= SMALLEST_DUAL * duals.max()])
            if free.any():
                solution = self._raise(free, solution.needs, solution)
        return undominated(self.reach, solution)

    def _raise(self, axes: Bools, floors: Floats, start: Solution) -> Solution:
        return self.reach.maximize(Goal("ray", axes.astype(float), floors), start)


class SliceOracle:
    """An `Oracle` for the axes `own`, while the others keep to floors that `start` meets."""

    batch_limit = 1

    def __init__(self, reach: AchievableSet, own: Bools, floors: Floats, start: Solution) -> None:
        self.dimension = int(own.sum())
        self._reach, self._own, self._floors, self._start = reach, own, floors, start
        self._solutions: list[Solution] = []

    def maximize(self, weights: Floats, starts: Ints | None = None) -> Optima:
        first = len(self._solutions)
        self._solutions += map(self._solve, weights)
        points = np.array([solution.point[self._own] for solution in self._solutions[first:]])
        solution_ids = np.arange(first, len(self._solutions))
        return Optima(
            points, (points * weights).sum(axis=1), np.zeros((len(points), 0)), solution_ids
        )

    def policy(self, solution_id: int) -> Policy:
        return self._reach.policy(self._solutions[solution_id])

    def _solve(self, own_weights: Floats) -> Solution:
        weights = np.zeros(len(self._own))
        weights[self._own] = own_weights * (self._reach.extent[self._own] > 0)
        if not weights.any():
            return self._start
        return self._reach.maximize(Goal("weighted", weights, self._floors), self._start)


def non_adaptive_slices(
    model: Model,
    *,
    share: float = 1.0,
    tolerance: float | None = None,
    time_limit: float | None = 30,
    unit: str = "nats",
    progress: Progress = silent,
) -> Slices:
    """What each hypothesis's exponents can be under one common policy, while every other
    hypothesis keeps `share` of the best exponent that such a policy gives to all pairs.

    At a share of 0 the slices are the adaptive sub-regions. `tolerance` and `time_limit` are those
    of `exponent_region`.
    """
    if not 0 <= share <= 1:
        raise InputError(f"share: {share} is not allowed. Give a number from 0 to 1.")
    factor, common = per_nat(unit), CommonPolicies(model)
    start = common.max_min()
    level = share * start.point[common.live].min() if common.live.any() else 0.0
    parts = []
    for m, pairs in enumerate(common.axes):
        progress(f"Slicing the non-adaptive region: {m + 1} of {len(common.axes)}")
        deadline = time.monotonic() + (time_limit or np.inf) / len(common.axes)
        own = common.declared == m
        oracle = SliceOracle(common.reach, own, level * (common.live & ~own), start)
        wanted = TOLERANCES.get(len(pairs), COARSE_TOLERANCE) if tolerance is None else tolerance
        wanted = tracing_tolerance(model, len(pairs), wanted)
        tracer = Tracer(oracle, max(wanted, SMALLEST_CURVED_TOLERANCE))
        while time.monotonic() < deadline and tracer.step():
            pass
        frontier = tracer.frontier(seconds=max(deadline - time.monotonic(), 0))
        parts.append(sub_region(model, m, pairs, tracer, frontier, unit))
    which = "exponents" if common.live.all() else "exponents that can be positive"
    statement = (
        "Non-adaptive test (one policy for every hypothesis), sliced where the other "
        f"hypotheses' {which} are all at least {factor * level:.6g} {unit}."
    )
    return Slices(Region(model, tuple(parts), unit=unit), statement)
