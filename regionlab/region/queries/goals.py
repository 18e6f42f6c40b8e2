"""What `optimize` and `check` maximize, stated in CVXPY."""

import math
from contextlib import suppress
from dataclasses import dataclass
from typing import Literal

import cvxpy as cp
import numpy as np

from regionlab.model.values import Floats
from regionlab.region.programs import solve
from regionlab.support.errors import SolverError

# Each attempt gives the objective's size, and the share by which the floors give way. A large
# objective has the effect of a finer dual tolerance. Floors on the boundary leave a program with no
# interior, which now and then defeats the simplex method, and always strains an interior-point one.
LINEAR_ATTEMPTS = ((1e3, 0.0), (1.0, 0.0), (1.0, 1e-10), (1e-3, 3e-10))
CONIC_ATTEMPTS = ((1.0, 2e-9), (1e-2, 2e-8), (1.0, 1e-7))


@dataclass(frozen=True, eq=False)
class Goal:
    """Maximize a function of some exponents e, in nats, such that e ≥ floors.

    "weighted": weights·e.
    "ray": the largest t with e ≥ t × weights.
    "fair": the geometric mean of e, with these weights.
    """

    kind: Literal["weighted", "ray", "fair"]
    weights: Floats
    floors: Floats

    def value(self, point: Floats) -> float:
        asked = self.weights > 0
        weights, point = self.weights[asked], point[asked]
        if not asked.any():
            return math.inf
        if self.kind == "weighted":
            return float(weights @ point)
        if self.kind == "ray":
            return float((point / weights).min())
        return float(np.prod(point ** (weights / weights.sum())))

    def maximize(
        self, reached: cp.Expression, scale: Floats, constraints: list[cp.Constraint]
    ) -> tuple[Floats, Floats]:
        """Solve over e ≤ scale × reached, where `reached` is of size 1 and meets the floors.

        Returns the least e that is optimal and meets the floors, and the dual weights: how fast
        the value would grow with a gift of each exponent.
        """
        is_linear = all(c.args[0].is_affine() for c in constraints)
        for size, room in LINEAR_ATTEMPTS if is_linear else CONIC_ATTEMPTS:
            with suppress(SolverError):
                return self._attempt(reached, scale, constraints, size, room)
        raise SolverError("the solver found no optimum. Lower the floors a little, if any.")

    def _attempt(
        self,
        reached: cp.Expression,
        scale: Floats,
        constraints: list[cp.Constraint],
        size: float,
        room: float,
    ) -> tuple[Floats, Floats]:
        asked, held = np.flatnonzero(self.weights), np.flatnonzero(self.floors)
        exponents, height = cp.Variable(len(scale)), cp.Variable()
        within = exponents <= reached
        constraints = [*constraints, within]
        if len(held):
            constraints.append(exponents[held] >= (self.floors / scale)[held] * (1 - room))
        if self.kind == "weighted":
            unit = (self.weights * scale).max()
            objective = (self.weights * scale / unit) @ exponents
        elif self.kind == "ray":
            unit = (scale[asked] / self.weights[asked]).min()
            constraints.append(exponents[asked] >= height * (unit * self.weights / scale)[asked])
            objective = height
        else:
            objective = (self.weights[asked] / self.weights.sum()) @ cp.log(exponents[asked])
        if not solve(cp.Problem(cp.Maximize(size * objective), constraints)):
            raise SolverError("the solver lost a feasible point.")

        needs = np.where(self.weights > 0, scale * np.asarray(reached.value).clip(0), 0)
        if self.kind == "ray":
            needs = max(float(np.asarray(height.value)), 0) * unit * self.weights
        elif self.kind == "fair":
            unit = self.value(needs)
        duals = np.maximum(within.dual_value, 0) * unit / (size * scale)
        return np.maximum(needs, self.floors), duals
