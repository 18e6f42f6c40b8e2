"""Columns that are too many to list, and are generated when their price is right (Dantzig and
Wolfe). They bring one row: their shares of the slots sum to at most 1."""

from abc import abstractmethod
from collections.abc import Callable, Iterator
from functools import partial

import numpy as np
from scipy import sparse

from regionlab.model.policy import Policy, mixture
from regionlab.model.values import Floats, Ints
from regionlab.programs.oracles.best_response import best_response
from regionlab.programs.oracles.columns import Columns
from regionlab.programs.oracles.fast import action_table
from regionlab.programs.oracles.items import Items
from regionlab.programs.oracles.protocol import Oracle, Pairs

# A column is worth adding if it gains this share of the optimum.
IMPROVEMENT = 1e-12
# Finding a column costs far less than solving the program, so each round looks for many.
MAX_PROBES = 300
# The share of the running mean of the prices that each round keeps.
MEMORY = 0.7
# How far one column moves a price, as a logarithm: at first, and then its fall in each round.
FIRST_STEP, STEP_FALL = 0.4, 0.9


class _GeneratedColumns(Columns):
    def __init__(self, row_count: int) -> None:
        self.own_limits, self.upper = np.ones(1), np.zeros(0)
        self.matrix = sparse.csc_array((row_count + 1, 0))
        self._known: set[bytes] = set()
        # The share of the slots that one unit of each column stands for.
        self._shares = np.zeros(0)
        # How far the best column found may fall short of the best that there is.
        self._error = 0.0
        self._centre: Floats | None = None
        self._step = FIRST_STEP

    @abstractmethod
    def _best(self, worth: Floats) -> tuple[Floats, Callable[[], None]]:
        """The best column at this worth of the shared rows, and a function that keeps it."""

    def extend(self, worth: Floats, amounts: Floats, value: float) -> int:
        best = self._best(worth[:-1])
        gain = best[0] @ worth[:-1] + worth[-1]
        if gain <= IMPROVEMENT * abs(value) + self._error or best[0].tobytes() in self._known:
            self._centre = None
            return 0
        columns = []
        loads = (self.matrix @ amounts)[:-1]
        for column, keep in [best, *self._herd(worth[:-1], loads)]:
            if column.tobytes() not in self._known and column @ worth[:-1] + worth[-1] > 0:
                self._known.add(column.tobytes())
                columns.append(np.append(column, 1))
                keep()
        block = np.array(columns)
        shares = 1 / np.abs(block[:, len(self.scale) :]).max(axis=1)
        self.matrix = sparse.hstack([self.matrix, sparse.csc_array(block.T * shares)], format="csc")
        self._shares = np.append(self._shares, shares)
        self.upper = np.append(self.upper, np.full(len(shares), np.inf))
        return len(columns)

    def _herd(self, worth: Floats, loads: Floats) -> Iterator[tuple[Floats, Callable[[], None]]]:
        """Columns that together suit prices near `worth`.

        A simplex method's prices swing from round to round, so this starts from their running
        mean. Each column then makes the rows that it fills more than `loads` does less inviting,
        so that the next one serves the others (Welling's herding).
        """
        signs = np.where(np.arange(len(worth)) < len(self.scale), 1, -1)
        prices = worth * signs
        if self._centre is None:
            self._centre, self._step = np.full(len(prices), prices.mean()), FIRST_STEP
        self._centre = prices = MEMORY * self._centre + (1 - MEMORY) * prices
        self._step *= STEP_FALL
        for _ in range(min(len(prices), MAX_PROBES)):
            column, keep = self._best(prices * signs)
            yield column, keep
            excess = (column - loads) * signs
            prices = prices * np.exp(-self._step * excess / (np.abs(excess).max() or 1))


class RuleColumns(_GeneratedColumns):
    """One column for each rule that `best_response` has found."""

    # Orders that differ only far down their lists scatter one kink into many, this close together.
    sliver = 1e-9

    def __init__(self, items: Items, pairs: Pairs) -> None:
        gains, most = items.gains(pairs), 1 / items.costs.max(axis=1, initial=1)
        rarest = [items.model.availability.chances[list(s)].min() for s in items.selections]
        self._most: Floats = np.minimum(most, rarest)
        self._choose_units(items, gains, items.loads, self._most)
        entries = np.hstack([gains / self.scale, items.costs, items.loads / self.added_units])
        super().__init__(entries.shape[1])
        self._items, self._entries = items, sparse.csr_array(entries)
        self._by_row = sparse.csr_array(entries.T)
        self._actions = action_table(items, np.zeros((len(entries), 1)))
        self._rules: list[Ints] = []

    def _best(self, worth: Floats) -> tuple[Floats, Callable[[], None]]:
        rates = np.empty(self._entries.shape[0])
        self._actions.entries[:, 0] = self._entries @ worth
        rule = best_response(self._actions, np.ones(1), rates)
        return self._by_row @ rates, partial(self._rules.append, rule)

    def policy(self, used: Ints, amounts: Floats) -> Policy:
        shares = (amounts * self._shares[used]).tolist()
        # The rules' columns are the last ones.
        rules = [self._rules[k - len(self._shares)] for k in used.tolist()]
        return self._items.policy([*zip(rules, shares, strict=True)])


class PointColumns(_GeneratedColumns):
    """One column for each point that an oracle has found."""

    def __init__(self, oracle: Oracle) -> None:
        super().__init__(oracle.dimension)
        self._oracle = oracle
        axes = np.eye(max(oracle.dimension, 1), oracle.dimension)
        self.rough_extent = oracle.maximize(axes).points.max(axis=0)
        self.budget_of = np.zeros(0, np.int64)
        self.added_units = self.added_limits = np.zeros(0)
        self._solution_ids: list[int] = []

    def _best(self, worth: Floats) -> tuple[Floats, Callable[[], None]]:
        optima = self._oracle.maximize(worth[None] / self.scale)
        column, solution_id = optima.points[0] / self.scale, int(optima.solution_ids[0])
        self._error = float(optima.bounds[0] - worth @ column)
        return column, partial(self._solution_ids.append, solution_id)

    def policy(self, used: Ints, amounts: Floats) -> Policy:
        return mixture([self._oracle.policy(self._solution_ids[k]) for k in used], amounts)
