"""Columns that are too many to list, and are generated when their reduced cost is positive
(Dantzig and Wolfe). They bring one row: their shares of the slots sum to at most 1."""

from abc import abstractmethod
from collections.abc import Iterator
from typing import Any

import numpy as np

from regionlab.geometry.highs import Sparse
from regionlab.model.policy import Policy
from regionlab.model.policy_by_state import mixture
from regionlab.model.values import Floats, Ints
from regionlab.programs.oracles.best_response import best_response
from regionlab.programs.oracles.columns import Columns
from regionlab.programs.oracles.fast import action_table
from regionlab.programs.oracles.items import Items
from regionlab.programs.oracles.protocol import Demand, Oracle
from regionlab.support.tolerances import ACCURACY, ROUNDING

# Finding a column costs far less than solving the program, so each round looks for many.
MAX_PROBES = 300
# The share of the running mean of the duals that each round keeps.
MEMORY = 0.7
# How far one column moves a dual, as a logarithm: at first, and then its fall in each round.
FIRST_STEP, STEP_FALL = 0.4, 0.9


class _GeneratedColumns(Columns):
    generates = True

    def __init__(self, row_count: int) -> None:
        self.own_limits, self.upper = np.ones(1), np.zeros(0)
        self.matrix = Sparse.of(np.zeros((row_count + 1, 0)))
        self._known: set[bytes] = set()
        # For each generated column: what it stands for, and the share of the slots in one unit.
        self._labels: list[Any] = []
        self._shares = np.zeros(0)
        # How far the best column found may fall short of the best that there is.
        self._error = 0.0
        self._centre: Floats | None = None
        self._step = FIRST_STEP

    @abstractmethod
    def _best(self, duals: Floats) -> tuple[Floats, Any]:
        """The pricing problem: the best column at these duals of the shared rows, and its label."""

    def extend(self, duals: Floats, amounts: Floats, value: float) -> Sparse | None:
        shared, of_slots = duals[:-1], duals[-1]
        best = self._best(shared)
        reduced_cost = -best[0] @ shared - of_slots
        if reduced_cost <= ROUNDING * abs(value) + self._error or best[0].tobytes() in self._known:
            self._centre = None
            return None
        columns = []
        for column, label in [best, *self._herd(shared, (self.matrix @ amounts)[:-1])]:
            if column.tobytes() not in self._known and -column @ shared > of_slots:
                self._known.add(column.tobytes())
                self._labels.append(label)
                columns.append(np.append(column, 1))
        block = np.array(columns)
        shares = 1 / np.abs(block[:, len(self.scale) :]).max(axis=1)
        new = Sparse.of(block * shares[:, None]).T
        self.matrix, self._shares = self.matrix.beside(new), np.append(self._shares, shares)
        self.upper = np.append(self.upper, np.full(len(shares), np.inf))
        return new

    def _herd(self, duals: Floats, activities: Floats) -> Iterator[tuple[Floats, Any]]:
        """Columns that together suit duals near these.

        A simplex method's duals swing from round to round, so this starts from their running mean.
        Each column then raises the duals of the rows that it fills more than the optimum so far
        does, so that the next one serves the others (Welling's herding).
        """
        if self._centre is None:
            self._centre, self._step = np.full(len(duals), duals.mean()), FIRST_STEP
        self._centre = duals = MEMORY * self._centre + (1 - MEMORY) * duals
        self._step *= STEP_FALL
        for _ in range(min(len(duals), MAX_PROBES)):
            column, label = self._best(duals)
            yield column, label
            excess = column - activities
            duals = duals * np.exp(self._step * excess / (np.abs(excess).max() or 1))


class RuleColumns(_GeneratedColumns):
    """One column for each rule that `best_response` has found."""

    items: Items
    # Orders that differ only far down their lists scatter one kink into many, this close together.
    sliver = ACCURACY

    def __init__(self, items: Items, demand: Demand) -> None:
        chances = items.model.availability.chances
        rarest = [chances[list(selection)].min() for selection in items.selections]
        self.item_of = np.arange(len(rarest))
        self.most = np.minimum(1 / items.costs.max(axis=1, initial=1), rarest)
        self._by_item = Sparse.of(self._entries(items, demand, items.loads))
        self._actions = action_table(items, np.zeros((len(rarest), 1)))
        super().__init__(self._by_item.shape[1])

    def _best(self, duals: Floats) -> tuple[Floats, Ints]:
        rates = np.empty(len(self.most))
        self._actions.entries[:, 0] = self._by_item @ -duals
        rule = best_response(self._actions, np.ones(1), rates)
        return self._by_item.T @ rates, rule

    def policy(self, used: Ints, amounts: Floats) -> Policy:
        shares = (amounts * self._shares[used]).tolist()
        # The rules' columns are the last ones.
        rules = [self._labels[k - len(self._shares)] for k in used.tolist()]
        return self.items.policy([*zip(rules, shares, strict=True)])


class PointColumns(_GeneratedColumns):
    """One column for each point that an oracle has found."""

    def __init__(self, oracle: Oracle) -> None:
        super().__init__(oracle.dimension)
        self._oracle, self.demand = oracle, Demand((), np.arange(oracle.dimension))
        axes = np.eye(max(oracle.dimension, 1), oracle.dimension)
        self.rough_extent = oracle.maximize(axes).points.max(axis=0)
        self.budget_of = np.zeros(0, np.int64)
        self.added_units = self.added_limits = np.zeros(0)

    def _best(self, duals: Floats) -> tuple[Floats, int]:
        optima = self._oracle.maximize(duals[None] / self.scale)
        gains = optima.points[0] / self.scale
        self._error = float(optima.bounds[0] - duals @ gains)
        return -gains, int(optima.solution_ids[0])

    def policy(self, used: Ints, amounts: Floats) -> Policy:
        return mixture([self._oracle.policy(self._labels[k]) for k in used], amounts)
