"""The oracle for floors, added rows and very many budgets, which are all rows of one program."""

from collections.abc import Mapping

import numpy as np

from regionlab.geometry.highs import Basis
from regionlab.model.availability import MAX_LISTED_SETS, IndependentAvailability
from regionlab.model.policy import Policy
from regionlab.model.values import Floats, Ints
from regionlab.programs.oracles.choice import OracleMaker
from regionlab.programs.oracles.columns import Columns, ListedColumns
from regionlab.programs.oracles.generated_columns import RuleColumns
from regionlab.programs.oracles.items import Items
from regionlab.programs.oracles.linear_program import LinearProgram, Solution
from regionlab.programs.oracles.policy_sets import policy_of
from regionlab.programs.oracles.protocol import Demand, FloorsTooHighError, Optima, Pair, Pairs
from regionlab.programs.oracles.usage_columns import UsageColumns

# Sets are listed while they are few, or few beside the program's other rows.
FEW_SETS, SETS_PER_ROW, MAX_LISTED_ENTRIES = 64, 4, 30_000_000
# With more rows than this, a program over the sources' usage is quicker than one over rules. Its
# tolerances do not suit a source that is up more seldom than this.
MANY_ROWS, SELDOM_UP = 20, 1e-3
# A kept basis takes a byte for each row and column.
MAX_KEPT_STATUSES = 50_000_000


def program_for(items: Items, pairs: Pairs) -> LinearProgram:
    """The program on these bounded pairs, with the columns and the solver that suit it."""
    columns = [_columns_for(items, demand) for demand in items.demands(pairs)]
    if not items.has_cones:
        return LinearProgram(*columns, pairs=pairs)
    # Imported here, since it loads SciPy.
    from regionlab.programs.oracles.conic_oracle import ConicProgram

    return ConicProgram(*columns, pairs=pairs)


def _columns_for(items: Items, demand: Demand) -> Columns:
    law, set_count = items.model.availability, items.set_count
    has_usage = items.are_sources and isinstance(law, IndependentAvailability) and items.selections
    if items.has_cones:
        # Cones are stated on the columns, so none can be generated later.
        return (UsageColumns if has_usage and set_count > FEW_SETS else ListedColumns)(
            items, demand
        )
    rows = len(demand.axes) + items.costs.shape[1] + len(items.added)
    are_few = set_count <= min(max(FEW_SETS, SETS_PER_ROW * rows), MAX_LISTED_SETS) and (
        set_count == 1 or len(items.offers[0]) * rows <= MAX_LISTED_ENTRIES
    )
    if are_few or items.weighs_frequencies:
        return ListedColumns(items, demand)
    if has_usage and rows > MANY_ROWS and law.chances[items.selections].min() >= SELDOM_UP:
        return UsageColumns(items, demand)
    return RuleColumns(items, demand)


class LinearOracle:
    """An `Oracle` on `pairs`, among the policies that keep to the items' rows and to `floors`."""

    batch_limit = 16

    def __init__(
        self, items: Items, pairs: Pairs, floors: Mapping[Pair, float] | None = None
    ) -> None:
        self.dimension, self._rates = len(pairs), items.rows.rates
        floors = floors or {}
        every = [*pairs, *(pair for pair in floors if pair not in pairs)]
        self.program = program_for(items, every)
        if floors or items.model.has_states:  # A certificate's prices are then these very duals.
            self.program.solver.refactor_always()
        self._copies = self.program.copies
        self._solutions: list[Solution] = []
        # By solution id. Starting from a neighbour's basis saves nine pivots in ten.
        self._bases: dict[int, Basis] = {}
        self._keeps_bases = not items.has_cones
        self._floors = least = np.array([floors.get(pair, 0.0) for pair in every])
        if least.any():
            factor = self.program.ray(least).value
            if factor < 1 - self.program.accuracy:
                raise FloorsTooHighError(max(factor, 0))
            self._floors = least * min(factor, 1)

    def maximize(self, weights: Floats, starts: Ints | None = None) -> Optima:
        program, first = self.program, len(self._solutions)
        padded = np.pad(weights, [(0, 0), (0, len(self._floors) - self.dimension)])
        solutions = []
        for k, w in enumerate(padded):
            if starts is not None and starts[k] in self._bases:
                program.solver.start_from(self._bases[starts[k]])
            found = program.weighted_sum(w, self._floors)
            if len(self._bases) * program.solver.size < MAX_KEPT_STATUSES and self._keeps_bases:
                self._bases[first + k] = program.solver.basis()
            solutions.append(program.meeting_needs(found))
        self._solutions += solutions
        points = np.array([solution.point[: self.dimension] for solution in solutions])
        return Optima(
            points=points,
            bounds=np.maximum([s.bound for s in solutions], (points * weights).sum(axis=1)),
            prices=np.array([s.budget_prices for s in solutions]) / self._rates,
            solution_ids=np.arange(first, len(self._solutions)),
            row_prices=np.array([s.row_prices for s in solutions]),
            pair_weights=[s.pair_weights for s in solutions],
        )

    def pair_weights(self, weights: Floats | None) -> dict[Pair, float]:
        """Those of a weighted sum. With no weights, those of the least exponent."""
        solve = self.program.ray if weights is None else self.program.weighted_sum
        weights = np.ones(self.dimension) if weights is None else weights
        padded = np.pad(weights, (0, len(self._floors) - self.dimension))
        return solve(padded, self._floors).pair_weights

    def policy(self, solution_id: int) -> Policy:
        solution = self._solutions[solution_id]
        return policy_of(self._copies, solution.used, solution.amounts)

    def __getstate__(self) -> dict[str, object]:
        """A solver cannot be pickled, and a region keeps its oracle only for the policies."""
        return {"_copies": self._copies, "_solutions": self._solutions}


def make(maker: OracleMaker, pairs: Pairs, floors: Mapping[Pair, float]) -> LinearOracle:
    return LinearOracle(maker.items, pairs, floors)
