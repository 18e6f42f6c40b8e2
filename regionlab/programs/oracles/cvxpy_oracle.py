"""The oracle that states the paper's program as it stands. `verify` compares with it."""

from collections.abc import Mapping

import cvxpy as cp
import numpy as np

from regionlab.geometry.cones import STALLED_ERROR
from regionlab.geometry.highs import MAGNIFICATION
from regionlab.model.policy import Policy
from regionlab.model.values import Floats, Ints
from regionlab.programs import theorem1
from regionlab.programs.constraints import UNMET
from regionlab.programs.oracles.choice import OracleMaker
from regionlab.programs.oracles.protocol import FloorsTooHighError, Optima, Pair, Pairs
from regionlab.programs.parametric import solve
from regionlab.support.errors import InputError
from regionlab.support.tolerances import ACCURACY, CONIC_ERROR, ROUNDING


class CvxpyOracle:
    """An `Oracle` over the expanded C, cut down by the added rows and by `floors`."""

    batch_limit = 4

    def __init__(self, maker: OracleMaker, pairs: Pairs, floors: Mapping[Pair, float]) -> None:
        self.dimension, self.is_linear = len(pairs), maker.is_exact
        self._set, closed = maker.constraint_set, maker.closed_pairs
        rows = (maker.constraints and maker.constraints.rows) or ()
        self.constraints = [*self._set.constraints, *map(self._set.row, rows)]
        if any(floors.values()):
            self.constraints.append(self._floors(floors, closed))
        # (m, m) is always 0, and keeps the program from being empty.
        self._reached, self._scale = self._set.exponents([*pairs, (0, 0)], closed=closed)
        # The parameter multiplies this short variable: beside the long one it compiles slowly.
        scaled = cp.Variable(len(self._scale))
        self._weights = cp.Parameter(len(self._scale), nonneg=True)
        within = theorem1.sub_region(scaled, self._reached)
        self._problem = cp.Problem(cp.Maximize(self._weights @ scaled), self.constraints + within)
        self._solutions: list[tuple[Ints, Floats]] = []

    def _floors(self, floors: Mapping[Pair, float], closed: Pairs) -> cp.Constraint:
        """Floors within the solver's error of the boundary are moved just inside it."""
        reached, scale = self._set.exponents(list(floors), closed=closed)
        least = np.array(list(floors.values())) / scale
        height = cp.Variable()
        along = reached >= height * least / least.max()
        if not solve(cp.Problem(cp.Maximize(height), [*self.constraints, along])):
            raise InputError(UNMET)
        factor = max(float(np.asarray(height.value)) / least.max(), 0)
        if factor < 1 - (ACCURACY if self.is_linear else 2 * CONIC_ERROR):
            raise FloorsTooHighError(factor)
        return reached >= least * min(
            1, factor * (1 - (ROUNDING if self.is_linear else CONIC_ERROR))
        )

    def maximize(self, weights: Floats, starts: Ints | None = None) -> Optima:
        first = len(self._solutions)
        points, bounds, prices = map(np.array, zip(*map(self._solve, weights), strict=True))
        return Optima(points, bounds, prices, np.arange(first, len(self._solutions)))

    def _solve(self, weights: Floats) -> tuple[Floats, float, Floats]:
        objective = np.append(weights, 0) * self._scale
        unit = (objective.max() or 1) / (MAGNIFICATION if self.is_linear else 1)
        self._weights.value = objective / unit
        if not solve(self._problem):
            raise InputError(UNMET)
        bound = unit * float(self._problem.solution.opt_val)
        if not self.is_linear:
            bound *= 1 + (CONIC_ERROR if self._problem.status == cp.OPTIMAL else STALLED_ERROR)
        self._set.settle(curved=not self.is_linear)
        frequency = self._set.solved_frequency()
        self._solutions.append((np.flatnonzero(frequency), frequency[frequency != 0]))
        point = (self._scale * np.asarray(self._reached.value))[:-1]
        return point, max(bound, float(weights @ point)), unit * self._set.prices()

    def policy(self, solution_id: int) -> Policy:
        frequency = np.zeros(len(self._set.coordinates))
        used, values = self._solutions[solution_id]
        frequency[used] = values
        return self._set.policy(frequency)


make = CvxpyOracle
