"""Maximizing a `Goal` over the exponents that one policy can reach, without tracing them."""

from abc import ABC, abstractmethod
from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import partial

import cvxpy as cp
import numpy as np

from regionlab.geometry.polytope import ACCURACY
from regionlab.model.model import Model
from regionlab.model.policy import Policy, mixture
from regionlab.model.values import Floats
from regionlab.region.oracles.choice import oracle_maker
from regionlab.region.oracles.cvxpy_oracle import CONIC_ERROR, CvxpyOracle
from regionlab.region.oracles.protocol import Optima, Oracle, Pairs
from regionlab.region.programs import LINEAR_NOISE, ConstraintSet
from regionlab.region.queries.fair import fairest_shares
from regionlab.region.queries.goals import Goal
from regionlab.support.errors import SolverError

# A point is worth adding if it beats every known one by this share.
IMPROVEMENT = 1e-12
# A call of the oracle costs far less than a solve of the master, so each round makes many.
PROBES = 48
MAX_ROUNDS = 2000
ENDLESS = "the search for the best policy did not end. Try less extreme numbers."


@dataclass(frozen=True, eq=False)
class Solution:
    """A mixture of known achievable points: `shares` by position, and its exponents.

    needs: the least exponents that are as good. duals: see `Goal.maximize`.
    """

    shares: dict[int, float]
    point: Floats
    needs: Floats
    duals: Floats


class AchievableSet(ABC):
    """The set of e*(β) on some bounded pairs, known through points that policies reach.

    Point j is the best for axis j. One thread may use it at a time.
    """

    # The relative error of its answers.
    accuracy: float

    def __init__(self, oracle: Oracle) -> None:
        self.oracle = oracle
        self._points = np.zeros((0, oracle.dimension))
        self._policies: list[Callable[[], Policy]] = []
        extremes = oracle.maximize(np.eye(max(oracle.dimension, 1), oracle.dimension))
        self._add(extremes, list(range(len(extremes.points))))
        self.extent = self._points.max(axis=0)
        self.scale = np.where(self.extent > 0, self.extent, 1)

    def anywhere(self) -> Solution:
        nothing = np.zeros(len(self.extent))
        return Solution({0: 1.0}, self._points[0], nothing, nothing)

    def maximize(self, goal: Goal, start: Solution) -> Solution:
        """`start` meets the floors, to `accuracy`. No flat axis may have a weight."""
        goal = replace(goal, floors=np.minimum(goal.floors, start.point))
        return self._made_up(self._maximize(goal, start))

    def policy(self, solution: Solution) -> Policy:
        policies = [self._policies[position]() for position in solution.shares]
        return policies[0] if len(policies) == 1 else mixture(policies, solution.shares.values())

    @abstractmethod
    def _maximize(self, goal: Goal, start: Solution) -> Solution: ...

    def _add(self, optima: Optima, rows: list[int]) -> None:
        self._points = np.vstack([self._points, optima.points[rows]])
        self._policies += [
            partial(self.oracle.policy, int(optima.solution_ids[row])) for row in rows
        ]

    def _shares(self, solution: Solution) -> Floats:
        shares = np.zeros(len(self._points))
        shares[list(solution.shares)] = list(solution.shares.values())
        return shares

    def _mixed(self, shares: Floats, needs: Floats, duals: Floats) -> Solution:
        shares = shares / shares.sum()
        used = {position: float(shares[position]) for position in np.flatnonzero(shares).tolist()}
        return Solution(used, shares @ self._points, needs, duals)

    def _made_up(self, found: Solution) -> Solution:
        """A solver's error is small beside an axis's extent, but may be all of a tiny need. A
        sliver of that axis's best point makes it up, at no visible cost to the others."""
        short = np.flatnonzero(found.point < found.needs * (1 - self.accuracy / 10))
        shares = self._shares(found)
        shares[short] += ((found.needs - found.point) / self.scale)[short]
        return self._mixed(shares, found.needs, found.duals)


class Mixtures(AchievableSet):
    """For linear budgets: a small master program mixes the points known so far, and the oracle
    adds its best point at the master's dual weights until it has no better one."""

    accuracy = ACCURACY

    def __init__(self, oracle: Oracle) -> None:
        super().__init__(oracle)
        self._random = np.random.default_rng(0)
        if len(self.extent) > 1:
            self._probe(1 / self.scale, 1 / self.scale, widest=2)

    def _maximize(self, goal: Goal, start: Solution) -> Solution:
        if goal.kind == "fair":
            return self._fairest(goal, start)
        centre = None
        for _ in range(MAX_ROUNDS):
            found = self._master(goal, start)
            weights = found.duals / (found.duals @ self.scale)
            centre = weights if centre is None else (centre + weights) / 2
            if not self._probe(weights, centre, widest=0.5):
                return found
        raise SolverError(ENDLESS)

    def _fairest(self, goal: Goal, start: Solution) -> Solution:
        """Mix points that meet the floors, adding the best one for the objective's gradient."""
        asked = goal.weights > 0
        corners = [self.maximize(Goal("ray", asked * self.extent, goal.floors), start)]
        point, shares = corners[0].point, np.ones(1)
        for _ in range(MAX_ROUNDS):
            slopes = np.zeros(len(point))
            slopes[asked] = (
                goal.value(point) * (goal.weights / goal.weights.sum())[asked] / point[asked]
            )
            best = self.maximize(Goal("weighted", slopes, goal.floors), start)
            points = np.array([corner.point for corner in corners])
            if slopes @ best.point <= (points @ slopes).max() * (1 + 10 * IMPROVEMENT):
                mixed = shares @ np.array([self._shares(corner) for corner in corners])
                return self._mixed(mixed, np.maximum(asked * point, goal.floors), best.duals)
            corners.append(best)
            points = np.vstack([points, best.point])
            shares = fairest_shares(points[:, asked], goal.weights[asked], np.append(shares, 0))
            point = shares @ points
        raise SolverError(ENDLESS)

    def _master(self, goal: Goal, start: Solution) -> Solution:
        # Stated as moves from the start, which so stays feasible whatever the rounding.
        moves = cp.Variable(len(self._points), nonneg=True)
        steps = (self._points - start.point) / self.scale
        reached = start.point / self.scale + steps.T @ moves
        needs, duals = goal.maximize(reached, self.scale, [cp.sum(moves) <= 1])
        shares = np.maximum(np.asarray(moves.value), 0)
        shares += max(1 - shares.sum(), 0) * self._shares(start)
        return self._mixed(np.where(shares > LINEAR_NOISE, shares, 0), needs, duals)

    def _probe(self, weights: Floats, centre: Floats, *, widest: float) -> bool:
        """Add the best points at and around `weights`. True if they held a better one for it.

        Dual weights swing from round to round, so the probes lean toward their running mean.
        """
        count = min(PROBES, self.oracle.batch_limit + 3)
        lean = np.linspace(0, 1, count)[:, None]
        spread = widest * lean * self._random.random((count, 1))
        noise = np.exp(spread * self._random.standard_normal((count, len(weights))))
        probes = ((1 - lean) * weights + lean * centre) * noise
        optima = self.oracle.maximize(probes)
        to_beat = (self._points @ probes.T).max(axis=0) * (1 + IMPROVEMENT)
        heights, better = optima.points @ probes.T, []
        for row in range(count):
            if heights[row, row] > to_beat[row]:
                better.append(row)
                to_beat = np.maximum(to_beat, heights[row] * (1 + IMPROVEMENT))
        self._add(optima, better)
        return 0 in better


class Conic(AchievableSet):
    """For curved budgets, which no finite mixture exhausts: one program on C itself."""

    accuracy = 2 * CONIC_ERROR

    def __init__(self, constraint_set: ConstraintSet, pairs: Pairs) -> None:
        super().__init__(CvxpyOracle(constraint_set, pairs))
        self._set, self._pairs = constraint_set, pairs

    def _maximize(self, goal: Goal, start: Solution) -> Solution:
        scaled, scale = self._set.exponents(self._pairs)
        reached = cp.multiply(scale / self.scale, scaled)
        needs, duals = goal.maximize(reached, self.scale, self._set.constraints)
        self._set.settle()
        point = self.scale * np.asarray(reached.value, dtype=float)
        self._points = np.vstack([self._points, point])
        self._policies.append(partial(self._set.policy, self._set.solved_frequency()))
        return Solution({len(self._points) - 1: 1.0}, point, needs, duals)


def reach_maker(model: Model) -> Callable[[Pairs], AchievableSet]:
    if not model.is_polyhedral:
        return partial(Conic, ConstraintSet(model))
    make_oracle = oracle_maker(model)
    return lambda pairs: Mixtures(make_oracle(pairs))
