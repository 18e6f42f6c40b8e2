"""The oracle that states the paper's program as it stands. It also serves curved budgets."""

from collections.abc import Sequence

import cvxpy as cp
import numpy as np

from regionlab.model.policy import Policy
from regionlab.model.values import Floats, Ints
from regionlab.region.oracles.protocol import Optima, Pairs
from regionlab.region.programs import ConstraintSet, solve
from regionlab.support.errors import InputError

# HiGHS accepts no dual tolerance below 1e-10. A larger objective has the effect of one.
LINEAR_MAGNIFICATION = 1e3
# Added to an interior-point solver's value to make it an upper bound: 100 times its tolerance.
CONIC_ALLOWANCE = 1e-7


class CvxpyOracle:
    """An `Oracle` over C, cut down by any `extra` constraints on the same `ConstraintSet`."""

    batch_limit = 4

    def __init__(
        self, constraint_set: ConstraintSet, pairs: Pairs, extra: Sequence[cp.Constraint] = ()
    ) -> None:
        self.dimension = len(pairs)
        self._set = constraint_set
        # (m, m) is always 0, and keeps the program from being empty.
        self._reached, self._scale = constraint_set.exponents([*pairs, (0, 0)])
        # The parameter multiplies this short variable: beside the long one it compiles slowly.
        scaled = cp.Variable(len(self._scale))
        self._weights = cp.Parameter(len(self._scale), nonneg=True)
        self._problem = cp.Problem(
            cp.Maximize(self._weights @ scaled),
            [*constraint_set.constraints, *extra, scaled == self._reached],
        )
        self._is_linear = self._problem.is_lp()
        self._solutions: list[tuple[Ints, Floats]] = []

    def maximize(self, weights: Floats, starts: Ints | None = None) -> Optima:
        first = len(self._solutions)
        points, bounds, prices = map(np.array, zip(*map(self._solve, weights), strict=True))
        return Optima(points, bounds, prices, np.arange(first, len(self._solutions)))

    def _solve(self, weights: Floats) -> tuple[Floats, float, Floats]:
        objective = np.append(weights, 0) * self._scale
        unit = (objective.max() or 1) / (LINEAR_MAGNIFICATION if self._is_linear else 1)
        self._weights.value = objective / unit
        if not solve(self._problem):
            raise InputError("no policy meets the extra constraints. Loosen them.")
        bound = (
            unit
            * float(self._problem.solution.opt_val)
            * (1 if self._is_linear else 1 + CONIC_ALLOWANCE)
        )
        self._set.settle()
        frequency = self._set.solved_frequency()
        self._solutions.append((np.flatnonzero(frequency), frequency[frequency != 0]))
        point = (self._scale * np.asarray(self._reached.value))[:-1]
        return point, max(bound, float(weights @ point)), unit * self._set.prices()

    def policy(self, solution_id: int) -> Policy:
        frequency = np.zeros(len(self._set.coordinates))
        used, values = self._solutions[solution_id]
        frequency[used] = values
        return self._set.policy(frequency)
