"""The oracle for floors, added rows and very many budgets, which are all rows of one program."""

from collections.abc import Mapping
from functools import partial

import numpy as np

from regionlab.model.policy import Policy
from regionlab.model.values import Floats, Ints
from regionlab.programs.oracles.choice import OracleMaker
from regionlab.programs.oracles.items import Items
from regionlab.programs.oracles.linear_program import LinearProgram, LinearSolution, columns_for
from regionlab.programs.oracles.protocol import FloorsTooHighError, Optima, Pair, Pairs
from regionlab.support.tolerances import ACCURACY


class LinearOracle:
    """An `Oracle` on `pairs`, among the policies that keep to the items' rows and to `floors`."""

    batch_limit = 16

    def __init__(
        self, items: Items, pairs: Pairs, floors: Mapping[Pair, float] | None = None
    ) -> None:
        self.dimension, self._rates = len(pairs), items.rows.rates
        floors = floors or {}
        every = [*pairs, *(pair for pair in floors if pair not in pairs)]
        self._ban_prices = partial(items.ban_prices, every)
        self._held = [every.index(pair) for pair in floors]
        self.program = LinearProgram(columns_for(items, every), len(items.model.rates))
        self._solutions: list[LinearSolution] = []
        self._floors = least = np.array([floors.get(pair, 0.0) for pair in every])
        if least.any():
            factor = self.program.ray(least).value
            if factor < 1 - ACCURACY:
                raise FloorsTooHighError(factor)
            self._floors = least * min(factor, 1)
            self.program.set_floors(self._floors)

    def maximize(self, weights: Floats, starts: Ints | None = None) -> Optima:
        first, held_alone = len(self._solutions), len(self.program.scale) - self.dimension
        solutions = [*map(self._solve, np.pad(weights, [(0, 0), (0, held_alone)]))]
        self._solutions += solutions
        points = np.array([solution.point[: self.dimension] for solution in solutions])
        return Optima(
            points=points,
            bounds=np.maximum([s.value for s in solutions], (points * weights).sum(axis=1)),
            prices=np.array([s.budget_prices for s in solutions]) / self._rates,
            solution_ids=np.arange(first, len(self._solutions)),
            row_prices=np.array([s.row_prices + self._ban_prices(s.duals) for s in solutions]),
            floor_prices=np.array([s.floor_prices[self._held] for s in solutions]),
        )

    def _solve(self, weights: Floats) -> LinearSolution:
        """The solver's error is small beside an axis's scale, but may be all of a tiny floor. A
        sliver of that axis's best solution makes it up."""
        solution, floors = self.program.weighted_sum(weights), self._floors
        for axis in np.flatnonzero(solution.point < floors * (1 - ACCURACY / 10)).tolist():
            best = self.program.weighted_sum(np.eye(1, len(floors), axis)[0])
            lacking, gain = (
                floors[axis] - solution.point[axis],
                best.point[axis] - solution.point[axis],
            )
            if 0 < lacking < ACCURACY * gain:
                solution = solution.with_sliver(best, lacking / gain)
        return solution

    def policy(self, solution_id: int) -> Policy:
        return self.program.policy(self._solutions[solution_id])


def make(maker: OracleMaker, pairs: Pairs, floors: Mapping[Pair, float]) -> LinearOracle:
    return LinearOracle(maker.items, pairs, floors)
