"""The oracle that states the paper's program as it stands. `verify` compares with it."""

from collections.abc import Mapping

import cvxpy as cp
import numpy as np

from regionlab.geometry.cones import STALLED_ERROR
from regionlab.geometry.highs import MAGNIFICATION
from regionlab.model.policy import Policy
from regionlab.model.policy_by_state import for_states
from regionlab.model.values import Floats, Ints
from regionlab.programs import theorem1
from regionlab.programs.constraints import UNMET
from regionlab.programs.oracles.choice import OracleMaker
from regionlab.programs.oracles.protocol import Demand, FloorsTooHighError, Optima, Pair, Pairs
from regionlab.programs.parametric import ConstraintSet, exponents_by_state, solve
from regionlab.support.errors import InputError
from regionlab.support.tolerances import ACCURACY, CONIC_ERROR, ROUNDING


class CvxpyOracle:
    """An `Oracle` over the expanded C, cut down by the added rows and by `floors`."""

    batch_limit = 4

    def __init__(self, maker: OracleMaker, pairs: Pairs, floors: Mapping[Pair, float]) -> None:
        self.dimension, self.is_linear = len(pairs), maker.is_exact
        rows = (maker.constraints and maker.constraints.rows) or ()
        every = [*pairs, *(pair for pair in floors if pair not in pairs)]
        self._demands = maker.items.demands(every)
        self._sets = [
            maker.constraint_set,
            *(ConstraintSet(maker.model) for _ in self._demands[1:]),
        ]
        self.constraints = [
            c for copy in self._sets for c in (*copy.constraints, *map(copy.row, rows))
        ]
        # (0, 0) is always 0. It caps one more axis, which keeps the program from being empty.
        spare, closed = len(every), maker.closed_pairs
        padded = [Demand([*own, (0, 0)], np.append(axes, spare)) for own, axes, _ in self._demands]
        self._reached, self._axes, self.scale = exponents_by_state(self._sets, padded, closed)
        if any(floors.values()):
            least = np.array([*(floors.get(pair, 0) for pair in every), 0]) / self.scale
            self.constraints.append(self._floors(least[self._axes]))
        # The parameter multiplies this short variable: beside the long one it compiles slowly.
        scaled = cp.Variable(len(self.scale))
        self._weights = cp.Parameter(len(self.scale), nonneg=True)
        within = theorem1.sub_region(scaled[self._axes], self._reached)
        self._problem = cp.Problem(cp.Maximize(self._weights @ scaled), self.constraints + within)
        self._solutions: list[list[tuple[Ints, Floats]]] = []

    def _floors(self, least: Floats) -> cp.Constraint:
        """Floors within the solver's error of the boundary are moved just inside it."""
        reached, least, height = self._reached[least > 0], least[least > 0], cp.Variable()
        along = reached >= height * least / least.max()
        if not solve(cp.Problem(cp.Maximize(height), [*self.constraints, along])):
            raise InputError(UNMET)
        factor = max(float(np.asarray(height.value)) / least.max(), 0)
        if factor < 1 - (ACCURACY if self.is_linear else 2 * CONIC_ERROR):
            raise FloorsTooHighError(factor)
        room = ROUNDING if self.is_linear else CONIC_ERROR
        return reached >= least * min(1, factor * (1 - room))

    def maximize(self, weights: Floats, starts: Ints | None = None) -> Optima:
        first = len(self._solutions)
        points, bounds, prices = map(np.array, zip(*map(self._solve, weights), strict=True))
        return Optima(points, bounds, prices, np.arange(first, len(self._solutions)))

    def _solve(self, weights: Floats) -> tuple[Floats, float, Floats]:
        objective = np.pad(weights, (0, len(self.scale) - self.dimension)) * self.scale
        unit = (objective.max() or 1) / (MAGNIFICATION if self.is_linear else 1)
        self._weights.value = objective / unit
        if not solve(self._problem):
            raise InputError(UNMET)
        bound = unit * float(self._problem.solution.opt_val)
        if not self.is_linear:
            bound *= 1 + (CONIC_ERROR if self._problem.status == cp.OPTIMAL else STALLED_ERROR)
        for copy in self._sets:
            copy.settle(curved=not self.is_linear)
        frequencies = (copy.solved_frequency() for copy in self._sets)
        self._solutions.append([(np.flatnonzero(beta), beta[beta != 0]) for beta in frequencies])
        least = np.full(len(self.scale), np.inf)
        np.minimum.at(least, self._axes, np.asarray(self._reached.value))
        point = (self.scale * least)[: self.dimension]
        prices = np.sum([copy.prices() for copy in self._sets], axis=0)
        return point, max(bound, float(weights @ point)), unit * prices

    def policy(self, solution_id: int) -> Policy:
        policies = [
            copy.policy(np.bincount(used, values, len(copy.coordinates)).astype(float))
            for copy, (used, values) in zip(self._sets, self._solutions[solution_id], strict=True)
        ]
        return for_states([demand.state for demand in self._demands], policies)


make = CvxpyOracle
