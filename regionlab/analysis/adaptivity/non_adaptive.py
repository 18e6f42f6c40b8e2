"""The non-adaptive test: one β serves every hypothesis and state, so its region is no product."""

from collections.abc import Sequence
from contextlib import suppress
from copy import copy
from dataclasses import replace
from itertools import compress
from typing import NamedTuple

import numpy as np

from regionlab.model import values
from regionlab.model.model import A_MODEL, Model
from regionlab.programs.constraints import Constraints
from regionlab.programs.optima import SMALLEST_DUAL, Goal, Objective, achievable_set, ray_goal
from regionlab.programs.oracles.choice import OracleMaker
from regionlab.programs.oracles.linear_program import Solution
from regionlab.programs.oracles.protocol import Pair
from regionlab.region.problem import Effort, RegionProblem, ViewProblem
from regionlab.region.result import Region
from regionlab.region.schedule import trace
from regionlab.support.errors import SolverError, TooLargeError
from regionlab.support.progress import Progress, report_progress
from regionlab.support.public import public
from regionlab.support.spelling import spelt

# One program holds all M(M−1) exponents.
MAX_HYPOTHESES = 24
# The default for a slice, by its axes: each of its points costs a program, and it is for a figure.
TOLERANCES, COARSE_TOLERANCE = {0: 1e-4, 1: 1e-4, 2: 1e-4, 3: 2e-3}, 2e-2


class Slices(NamedTuple):
    """The non-adaptive region, cut once for each declared hypothesis. `region` has the slices for
    its sub-regions, and `statement` says where the cuts were made."""

    region: Region
    statement: str


class CommonPolicies:
    """What one policy can reach on every bounded pair at once.

    Those `pairs` are the axes of every `Solution`, and `separable` marks those that are not flat.
    """

    def __init__(self, maker: OracleMaker) -> None:
        if (count := len(maker.model.hypotheses)) > MAX_HYPOTHESES:
            adaptive = spelt(python="`optimize`", flag="`regionlab optimize`")
            raise TooLargeError(
                f"hypotheses: {count} is past the limit of {MAX_HYPOTHESES} for the non-adaptive "
                f"test. Use fewer, or get the adaptive exponents alone from {adaptive}."
            )
        self.pairs = [pair for pairs in maker.bounded_pairs for pair in pairs]
        self.achievable = achievable_set(maker.with_one_policy, self.pairs)
        self.separable = self.achievable.rough_extent > 0

    def floors(self, declared: int, level: float) -> dict[Pair, float]:
        """`level` for each pair of the other hypotheses whose exponent can be positive."""
        pairs = compress(self.pairs, self.separable)
        return {pair: level for pair in pairs if level and pair[0] != declared}

    def max_min(self) -> Solution:
        """The best for the least of the exponents that can be positive."""
        return self.achievable.optimum(ray_goal(self.separable.astype(float)))

    def fairest(self) -> Solution:
        """Max-min; then the same for the hypotheses that did not hold it down, and so on."""
        declared = np.array([m for m, _ in self.pairs], dtype=np.int64)
        solution, free = self.max_min(), self.separable.copy()
        while free.any():
            duals = np.where(free, solution.duals, 0)
            free &= ~np.isin(declared, declared[duals >= SMALLEST_DUAL * duals.max()])
            if free.any():
                goal = Goal(Objective.RAY, free.astype(float), solution.needs)
                # Near ties can leave the solver no room. The last policy then stands.
                with suppress(SolverError):
                    solution = self.achievable.maximize(goal, solution)
        return self.achievable.undominated(solution)


class Slicer:
    """Cuts the non-adaptive region where the other hypotheses keep `share` of its max-min."""

    def __init__(self, problem: RegionProblem, share: float = 1.0) -> None:
        report_progress("Solving for the non-adaptive test")
        self._problem, self._common = copy(problem), CommonPolicies(problem.maker)
        self._problem.maker = problem.maker.with_one_policy
        reached = self._common.max_min().point[self._common.separable]
        self._level = share * reached.min() if len(reached) else 0.0

    def slices(
        self, views: Sequence[ViewProblem], tolerance: float | None, time_limit: float | None
    ) -> Slices:
        """A view may be a projection, which is far quicker to trace than a whole sub-region."""
        problem, common, level = self._problem, self._common, self._level
        index = problem.model.hypothesis_index
        floors = {view.declared: common.floors(index(view.declared), level) for view in views}
        views = [replace(v, region=problem, common_floors=floors[v.declared]) for v in views]
        if tolerance is None:
            tolerance = TOLERANCES.get(max(len(view.axes) for view in views), COARSE_TOLERANCE)
        traced, interrupted = trace(views, Effort(tolerance, time_limit))
        if interrupted:
            raise KeyboardInterrupt
        # Views traced from the problem would be those of the adaptive region.
        floor = float(level * problem.per_nat)
        parts = [replace(part, common_floor=floor, problem=None) for part in traced]
        which = "exponents" if common.separable.all() else "exponents that can be positive"
        statement = (
            "Non-adaptive test (one policy for every hypothesis), sliced where the other "
            f"hypotheses' {which} are all at least {floor:.6g} {problem.unit}."
        )
        return Slices(Region(problem.model, tuple(parts), unit=problem.unit), statement)


@public(model=A_MODEL)
def non_adaptive_slices(
    model: Model,
    *,
    share: float = 1.0,
    constraints: Constraints = None,
    tolerance: float | None = None,
    time_limit: float | None = 30,
    unit: str = "nats",
    progress: Progress | None = None,
) -> Slices:
    """What each hypothesis's exponents can be, if one policy has to serve all hypotheses.

    Under one policy the hypotheses compete, so each is shown while all the others keep a floor.

    Args:
        model: The model.
        share: The floor, as a share of the best exponent that one policy gives to all pairs. At 0,
            the slices are the adaptive sub-regions, unless a hypothesis has states.
        tolerance: The relative gap at which tracing stops. By default it is fine enough to draw.
        time_limit: The most seconds to trace for, or None.
        constraints, unit, progress: As for `exponent_region`.

    Examples:
        >>> import regionlab as rl
        >>> slices, statement = rl.non_adaptive_slices(rl.anomaly_search(3, [0.1, 0.9]))
        >>> slices["cell1"].pareto_vertices.round(3).tolist()
        [[1.172, 1.172]]
    """
    share = values.number("share", share)
    values.require("share", share, 0 <= share <= 1, "Give a number from 0 to 1.")
    problem = RegionProblem(model, unit, constraints=constraints)
    views = [problem.whole(name) for name in model.hypotheses]
    return Slicer(problem, share).slices(views, tolerance, time_limit)
