"""Maximizing a `Goal` over the exponents that one policy can reach, without tracing them."""

from abc import ABC, abstractmethod
from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cached_property, partial

import numpy as np

from regionlab.model.policy import Policy, mixture
from regionlab.model.values import Floats
from regionlab.programs.optima.goals import Goal
from regionlab.programs.oracles.choice import OracleMaker
from regionlab.programs.oracles.linear_oracle import LinearOracle
from regionlab.programs.oracles.linear_program import LinearProgram, LinearSolution
from regionlab.programs.oracles.protocol import Oracle, Pairs
from regionlab.support.tolerances import ACCURACY

# With more axes than this, the fast oracle repays the time that it takes to load.
FEW_AXES = 24


@dataclass(frozen=True, eq=False)
class Solution:
    """A mixture of known achievable points.

    Attributes:
        shares: The share of each, by its position among the known points.
        point: The mixture's exponents.
        needs: The least exponents that meet the goal's floors and give the same value.
        duals: How fast the goal's value would grow with a gift of each exponent.
    """

    shares: dict[int, float]
    point: Floats
    needs: Floats
    duals: Floats


class AchievableSet(ABC):
    """The set of e*(β) on some bounded pairs, known through points that policies reach.

    One thread may use it at a time.

    Attributes:
        oracle: An oracle on the same pairs.
        accuracy: The relative error of its answers.
    """

    def __init__(self, oracle: Oracle, accuracy: float) -> None:
        self.oracle, self.accuracy = oracle, accuracy
        self._points: list[Floats] = []
        self._policies: list[Callable[[], Policy]] = []

    @cached_property
    def extent(self) -> Floats:
        """The most of each exponent."""
        return np.array([self._points[position] for position in self._extremes]).max(axis=0)

    @property
    def rough_extent(self) -> Floats:
        """0 exactly where `extent` is, and otherwise of its size. It may be quicker to get."""
        return self.extent

    def anywhere(self) -> Solution:
        nothing = np.zeros(self.oracle.dimension)
        return self._mixed({self._extremes[0]: 1.0}, nothing, nothing)

    def maximize(self, goal: Goal, start: Solution | None) -> Solution:
        """`start` meets the floors, if any, to `accuracy`. No flat axis may have a weight."""
        if start:
            goal = replace(goal, floors=np.minimum(goal.floors, start.point))
        if goal.kind == "fair" and self.accuracy <= ACCURACY:
            return self._fairest(goal, start)
        return self._made_up(self._maximize(goal))

    def policy(self, solution: Solution) -> Policy:
        policies = [self._policies[position]() for position in solution.shares]
        return policies[0] if len(policies) == 1 else mixture(policies, solution.shares.values())

    @abstractmethod
    def least_rate(self, budget: int, target: Floats, most: float) -> float | None:
        """The least multiple of this budget's rate, up to `most`, that reaches `target`."""

    @abstractmethod
    def _maximize(self, goal: Goal) -> Solution: ...

    @cached_property
    def _extremes(self) -> list[int]:
        """The position of the best point for each axis."""
        oracle, positions = self.oracle, []
        axes = np.eye(max(oracle.dimension, 1), oracle.dimension)
        for first in range(0, len(axes), oracle.batch_limit):
            optima = oracle.maximize(axes[first : first + oracle.batch_limit])
            for point, solution_id in zip(optima.points, optima.solution_ids.tolist(), strict=True):
                positions.append(self._add(point, partial(oracle.policy, solution_id)))
        return positions

    def _add(self, point: Floats, policy: Callable[[], Policy]) -> int:
        self._points.append(point)
        self._policies.append(policy)
        return len(self._points) - 1

    def _mixed(self, amounts: dict[int, float], needs: Floats, duals: Floats) -> Solution:
        total = sum(amounts.values())
        shares = {position: amount / total for position, amount in amounts.items() if amount > 0}
        point = np.array(list(shares.values())) @ np.array([self._points[k] for k in shares])
        return Solution(shares, point, needs, duals)

    def _made_up(self, found: Solution) -> Solution:
        """A solver's error is small beside an axis's extent, but may be all of a tiny need. A
        sliver of that axis's best point makes it up, at no visible cost to the others."""
        amounts, lacking = dict(found.shares), found.needs - found.point
        for axis in np.flatnonzero(lacking > found.needs * self.accuracy / 10).tolist():
            if self.extent[axis] > 0:
                amounts[self._extremes[axis]] = lacking[axis] / self.extent[axis]
        return self._mixed(amounts, found.needs, found.duals)

    def _fairest(self, goal: Goal, start: Solution | None) -> Solution:
        # Imported here, since SciPy's optimizers are slow to load.
        from regionlab.programs.optima.fair import fairest_mixture

        asked = goal.weights > 0
        corners = [self.maximize(Goal("ray", asked * self.rough_extent, goal.floors), start)]

        def best_for(weights: Floats) -> Floats:
            corners.append(self.maximize(Goal("weighted", weights, goal.floors), start))
            return corners[-1].point

        point, shares = fairest_mixture(goal, corners[0].point, best_for)
        amounts: dict[int, float] = {}
        for corner, share in zip(corners[:-1], shares.tolist(), strict=True):
            for position, part in corner.shares.items():
                amounts[position] = amounts.get(position, 0) + share * part
        return self._mixed(amounts, np.maximum(asked * point, goal.floors), corners[-1].duals)


class LinearSet(AchievableSet):
    """For linear constraints: each goal is one solve of a `LinearProgram`."""

    def __init__(
        self, oracle: Oracle, program: LinearProgram, rough_extent: Floats | None = None
    ) -> None:
        super().__init__(oracle, ACCURACY)
        self.program, self._rough_extent = program, rough_extent

    @property
    def rough_extent(self) -> Floats:
        return self.extent if self._rough_extent is None else self._rough_extent

    def anywhere(self) -> Solution:
        nothing = np.zeros(self.oracle.dimension)
        return self._solution(self.program.weighted_sum(nothing), nothing)

    def least_rate(self, budget: int, target: Floats, most: float) -> float | None:
        program = self.program
        with program.rate_between(budget, 0, most):
            factor = program.ray(target).value if target.any() else 1.0
            if factor < 1 - self.accuracy:
                return None
            with program.floors(target * min(factor, 1)):
                costs = np.eye(1, program.budget_count, budget)[0]
                return max(float(program.weighted_sum(0 * target, costs).rates[budget]), 0)

    def _maximize(self, goal: Goal) -> Solution:
        with self.program.floors(goal.floors):
            if goal.kind == "ray":
                found = self.program.ray(goal.weights)
                needs = max(found.value, 0) * goal.weights
            else:
                found = self.program.weighted_sum(goal.weights)
                needs = np.where(goal.weights > 0, found.point, 0)
        return self._solution(found, np.maximum(needs, goal.floors))

    def _solution(self, found: LinearSolution, needs: Floats) -> Solution:
        position = self._add(found.point, partial(self.program.policy, found))
        return Solution({position: 1.0}, found.point, needs, found.duals)


def achievable_set(maker: OracleMaker, pairs: Pairs, *, few_axes: int = FEW_AXES) -> AchievableSet:
    """With more than `few_axes`, plain weighted sums go to the fast oracle."""
    if maker.uses_cvxpy:
        from regionlab.programs.optima.cvxpy_set import CvxpySet

        return CvxpySet(maker, pairs)
    linear = LinearOracle(maker.items, pairs)
    oracle = maker(pairs) if maker.suits_fast_oracle and len(pairs) > few_axes else linear
    # Only a solve can tell which axes added constraints make flat.
    rough_extent = None if maker.constraints else linear.program.columns.rough_extent
    achievable = LinearSet(oracle, linear.program, rough_extent)
    if rough_extent is not None and maker.items.can_fill_every_slot:
        achievable.extent = rough_extent
    return achievable
