"""Columns that are too many to list, and are generated when their price is right (Dantzig and
Wolfe). They bring one row: their shares of the slots sum to at most 1."""

from abc import abstractmethod
from collections.abc import Callable, Iterable
from functools import partial

import numpy as np
from scipy import sparse

from regionlab.model.policy import Policy, mixture
from regionlab.model.values import Floats, Ints
from regionlab.region.oracles.best_response import best_response
from regionlab.region.oracles.columns import Columns
from regionlab.region.oracles.fast import action_table
from regionlab.region.oracles.items import Items
from regionlab.region.oracles.protocol import Oracle, Pairs

# A column is worth adding if it gains this share of the optimum.
IMPROVEMENT = 1e-12
# Finding a column costs far less than solving the program, so each round looks for many.
PROBES = 16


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
        self._random = np.random.default_rng(0)

    @abstractmethod
    def _best(self, probes: Floats) -> Iterable[tuple[Floats, Callable[[], None]]]:
        """For each worth of the shared rows, the best column and a function that keeps it."""

    def extend(self, worth: Floats, value: float) -> int:
        columns = []
        for rank, (column, keep) in enumerate(self._best(self._probes(worth[:-1]))):
            gains = column @ worth[:-1] + worth[-1] > IMPROVEMENT * abs(value) + self._error
            if gains and column.tobytes() not in self._known:
                self._known.add(column.tobytes())
                columns.append(np.append(column, 1))
                keep()
            elif rank == 0:
                self._centre = None
                return 0
        block = np.array(columns)
        shares = 1 / np.abs(block[:, len(self.scale) :]).max(axis=1)
        self.matrix = sparse.hstack([self.matrix, sparse.csc_array(block.T * shares)], format="csc")
        self._shares = np.append(self._shares, shares)
        self.upper = np.full(len(self._shares), np.inf)
        return len(columns)

    def _probes(self, worth: Floats) -> Floats:
        """`worth` and points around it. Prices swing from round to round, so the others lean
        toward their running mean."""
        self._centre = worth if self._centre is None else (3 * self._centre + worth) / 4
        lean = np.linspace(0, 1, PROBES)[:, None]
        spread = 0.3 * lean * self._random.random((PROBES, 1))
        noise = np.exp(spread * self._random.standard_normal((PROBES, len(worth))))
        return np.asarray(((1 - lean) * worth + lean * self._centre) * noise)


class RuleColumns(_GeneratedColumns):
    """One column for each rule that `best_response` has found."""

    def __init__(self, items: Items, pairs: Pairs) -> None:
        gains, most = items.gains(pairs), 1 / items.costs.max(axis=1, initial=1)
        rarest = [items.model.availability.chances[list(s)].min() for s in items.selections]
        self._choose_units(items, gains, items.loads, np.minimum(most, rarest))
        entries = np.hstack([gains / self.scale, items.costs, items.loads / self.added_units])
        super().__init__(entries.shape[1])
        self._items, self._entries = items, sparse.csr_array(entries)
        self._actions = action_table(items, np.zeros((len(entries), 1)))
        self._rules: list[Ints] = []

    def _best(self, probes: Floats) -> Iterable[tuple[Floats, Callable[[], None]]]:
        rates = np.empty(self._entries.shape[0])
        for worth in (self._entries @ probes.T).T:
            self._actions.entries[:, 0] = worth
            rule = best_response(self._actions, np.ones(1), rates)
            yield rates @ self._entries, partial(self._rules.append, rule)

    def policy(self, used: Ints, amounts: Floats) -> Policy:
        shares = (amounts * self._shares[used]).tolist()
        return self._items.policy([(self._rules[k], s) for k, s in zip(used, shares, strict=True)])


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

    def _best(self, probes: Floats) -> Iterable[tuple[Floats, Callable[[], None]]]:
        weights = probes[: self._oracle.batch_limit] / self.scale
        optima = self._oracle.maximize(weights)
        self._error = float(optima.bounds[0] - weights[0] @ optima.points[0])
        for point, solution_id in zip(optima.points, optima.solution_ids.tolist(), strict=True):
            yield point / self.scale, partial(self._solution_ids.append, solution_id)

    def policy(self, used: Ints, amounts: Floats) -> Policy:
        return mixture([self._oracle.policy(self._solution_ids[k]) for k in used], amounts)
