"""The achievable set where a constraint is curved: each goal is one CVXPY program on C itself."""

from contextlib import suppress
from functools import cached_property, partial

import cvxpy as cp
import numpy as np

from regionlab.model.values import Floats
from regionlab.programs.optima.achievable_set import AchievableSet, Solution
from regionlab.programs.optima.goals import Goal
from regionlab.programs.oracles.choice import OracleMaker
from regionlab.programs.oracles.cvxpy_oracle import CONIC_ERROR, make
from regionlab.programs.oracles.protocol import Pairs
from regionlab.programs.oracles.solving import solve
from regionlab.support.errors import SolverError
from regionlab.support.tolerances import ACCURACY

# Each attempt gives the objective's size, and the share by which the floors give way. A large
# objective has the effect of a finer dual tolerance. Floors on the boundary leave a program with no
# interior, which now and then defeats the simplex method, and always strains an interior-point one.
LINEAR_ATTEMPTS = ((1e3, 0.0), (1.0, 0.0), (1.0, 1e-10), (1e-3, 3e-10))
CONIC_ATTEMPTS = ((1.0, 2e-9), (1e-2, 2e-8), (1.0, 1e-7))


class CvxpySet(AchievableSet):
    def __init__(self, maker: OracleMaker, pairs: Pairs) -> None:
        oracle = make(maker, pairs, {})
        super().__init__(oracle, ACCURACY if oracle.is_linear else 2 * CONIC_ERROR)
        self._maker, self._pairs, self._set = maker, pairs, maker.constraint_set
        self._constraints, self._is_linear = oracle.constraints, oracle.is_linear
        # An interior-point solver leaves a trace of what added constraints forbid.
        if maker.constraints and pairs:
            unconstrained = self._set.exponents(pairs, closed=maker.closed_pairs)[1]
            self.extent[self.extent < self.accuracy / 10 * unconstrained] = 0
        self._scale = np.where(self.extent > 0, self.extent, 1)

    @cached_property
    def _reached(self) -> cp.Expression:
        """e*(β), with each axis as a share of its extent."""
        scaled, scale = self._set.exponents(self._pairs, closed=self._maker.closed_pairs)
        return cp.multiply(scale / self._scale, scaled)

    def least_rate(self, budget: int, target: Floats, most: float) -> float | None:
        multiple = cp.Variable(nonneg=True)
        constraints = self._set.with_rate(budget, multiple)
        constraints += self._maker.added_in_cvxpy
        if target.any():
            # A solver is surer of an optimum than of infeasibility, so first see how far one gets.
            height, needs = cp.Variable(), target / self._scale
            along = [self._reached >= height * needs, height <= 2, multiple <= most]
            solve(cp.Problem(cp.Maximize(height), [*constraints, *along]))
            factor = float(np.asarray(height.value))
            if factor < 1 - self.accuracy:
                return None
            constraints.append(self._reached >= needs * min(1, factor * (1 - self.accuracy / 4)))
        if not solve(cp.Problem(cp.Minimize(multiple), constraints)):
            raise SolverError("the solver lost a feasible point.")
        return float(np.asarray(multiple.value))

    def _maximize(self, goal: Goal) -> Solution:
        for size, room in LINEAR_ATTEMPTS if self._is_linear else CONIC_ATTEMPTS:
            with suppress(SolverError):
                return self._attempt(goal, size, room)
        raise SolverError("the solver found no optimum. Lower the floors a little, if any.")

    def _attempt(self, goal: Goal, size: float, room: float) -> Solution:
        weights, scale = goal.weights, self._scale
        asked, held = np.flatnonzero(weights), np.flatnonzero(goal.floors)
        exponents, height = cp.Variable(len(scale)), cp.Variable()
        within = exponents <= self._reached
        constraints = [*self._constraints, within]
        if len(held):
            constraints.append(exponents[held] >= (goal.floors / scale)[held] * (1 - room))
        if goal.kind == "weighted":
            unit = (weights * scale).max()
            objective = (weights * scale / unit) @ exponents
        elif goal.kind == "ray":
            unit = (scale[asked] / weights[asked]).min()
            constraints.append(exponents[asked] >= height * (unit * weights / scale)[asked])
            objective = height
        else:
            objective = (weights[asked] / weights.sum()) @ cp.log(exponents[asked])
        if not solve(cp.Problem(cp.Maximize(size * objective), constraints)):
            raise SolverError("the solver lost a feasible point.")

        needs = np.where(weights > 0, scale * np.asarray(self._reached.value).clip(0), 0)
        if goal.kind == "ray":
            needs = max(float(np.asarray(height.value)), 0) * unit * weights
        elif goal.kind == "fair":
            unit = goal.value(needs)
        duals = np.maximum(within.dual_value, 0) * unit / (size * scale)
        self._set.settle(curved=not self._is_linear)
        point = scale * np.asarray(self._reached.value, dtype=float)
        position = self._add(point, partial(self._set.policy, self._set.solved_frequency()))
        return Solution({position: 1.0}, point, np.maximum(needs, goal.floors), duals)
