"""The columns of a program over policies, and the way to list them all in advance.

Every column is scaled so that an amount of about 1 is the most that it can have alone. Its rows
are, in order: the exponents, the budget rows, the added rows, and rows that the columns bring. An
exponent's row reads e − gains @ amounts ≤ 0, so gains are negative entries.
"""

from abc import ABC, abstractmethod
from collections import defaultdict

import numpy as np

from regionlab.geometry.highs import Sparse
from regionlab.model.model import Selection
from regionlab.model.policy import Policy, frequency_policy
from regionlab.model.values import Floats, Ints
from regionlab.programs.oracles.items import Items
from regionlab.programs.oracles.protocol import Demand
from regionlab.support.tolerances import ROUNDING, TIGHT

# No policy loads an added row so much, in its unit. HiGHS refuses far larger entries.
OUT_OF_REACH = 1e9


class Columns(ABC):
    """The ways to spend slots.

    Attributes:
        items: What the columns are made of, if they come from a model.
        demand: What they are for. It has an exponent's row for each state pair.
        rough_extent: The most of each exponent, in nats, that one item alone can give.
        budget_of: The budget of each budget row. The row's unit is that budget's rate.
        added_units, added_limits: Each added row's unit, and its bound in that unit.
        own_limits: The limits of the rows that the columns bring.
        matrix, upper: The columns known so far, and the most of each.
        item_of, most: Where each column takes one item: which, and how often for an amount of 1.
        sliver: An amount of a column up to which a derivative takes it for unused.
        generates: Whether `extend` may have something to add.
        uses_cuts: Whether they are `UsageColumns` that have more limits than their rows.
    """

    items: Items | None = None
    demand: Demand
    rough_extent: Floats
    budget_of: Ints
    added_units: Floats
    added_limits: Floats
    own_limits: Floats
    matrix: Sparse
    upper: Floats
    item_of: Ints
    most: Floats
    sliver = TIGHT
    generates = uses_cuts = False

    @property
    def scale(self) -> Floats:
        """Nats per unit of each exponent's row."""
        return np.where(self.rough_extent > 0, self.rough_extent, 1)

    def extend(self, duals: Floats, amounts: Floats, value: float) -> Sparse | None:
        """Add columns whose reduced cost is positive, given the optimum so far, and return them."""
        return None

    @abstractmethod
    def policy(self, used: Ints, amounts: Floats) -> Policy: ...

    def _entries(self, items: Items, demand: Demand, loads: Floats) -> Floats:
        """Choose the rows' units, and give [`item_of`, row] for one reading in those units."""
        gains, most = items.gains(demand.state_pairs)[self.item_of], self.most[:, None]
        self.items, self.demand, self.budget_of = items, demand, items.rows.budgets
        self.rough_extent = (gains * most).max(axis=0, initial=0)
        units = np.abs(loads * most).max(axis=0, initial=0)
        self.added_units = np.where(units > 0, units, 1)
        limits = np.array([row.bound for row in items.added]) / self.added_units
        self.added_limits = limits.clip(-OUT_OF_REACH, OUT_OF_REACH)
        # The row of a curved budget holds the variables of its cones instead.
        costs = items.costs[self.item_of] * (items.rows.norms == 1)
        return np.hstack([-gains / self.scale, costs, loads / self.added_units])


class ListedColumns(Columns):
    """One column for each item while each set is up, and one row for each set."""

    items: Items

    def __init__(self, items: Items, demand: Demand) -> None:
        (sets, self.item_of), law = items.offers, items.availability
        self._at_once = at_once = (items.model.max_sources or 1) if items.are_sources else 1
        chances, dearest = law.probabilities[sets], items.costs.max(axis=1, initial=1)
        self.most = most = np.minimum(chances, 1 / dearest[self.item_of])
        # Where several sources are taken at once, none is taken twice.
        alone = np.divide(most, chances, out=np.ones(len(most)), where=most > 0)
        self.upper = 1 / alone if at_once > 1 else np.full(len(most), np.inf)
        self.own_limits = np.full(law.set_count, float(at_once))
        shared = self._entries(items, demand, items.offer_loads()) * most[:, None]
        in_sets = Sparse(np.arange(len(most)), sets, alone, (len(most), law.set_count))
        self.matrix = Sparse.of(shared).beside(in_sets).T

    def policy(self, used: Ints, amounts: Floats) -> Policy:
        items, law = self.items, self.items.availability
        sets, offered = (column[used].tolist() for column in items.offers)
        by_set: dict[int, dict[Selection, float]] = defaultdict(dict)
        for z, item, rate in zip(sets, offered, (amounts * self.most[used]).tolist(), strict=True):
            by_set[z][items.selections[item]] = rate
        if self._at_once > 1:
            by_set = {
                z: together(row, law.probabilities[z], self._at_once) for z, row in by_set.items()
            }
        entries = [(law.members[z], *entry) for z, row in by_set.items() for entry in row.items()]
        return frequency_policy(items.model, entries)


def together(rates: dict[Selection, float], chance: float, at_once: int) -> dict[Selection, float]:
    """Selections of up to `at_once` sources that take each at its rate, within `chance` in all.

    This is systematic sampling: lay the rates end to end, wrap them around a circle of length
    `chance`, and take together the sources that cover one point. The shortest go first, where
    floats are densest, so that each keeps its digits.
    """
    sources = sorted(rates, key=rates.__getitem__)
    ends = np.cumsum([rates[source] for source in sources])
    cuts = np.unique(np.append(ends % chance, [0, chance]))
    selections: dict[Selection, float] = defaultdict(float)
    for start, end in zip(cuts[:-1].tolist(), cuts[1:].tolist(), strict=True):
        covering = np.searchsorted(ends, (start + end) / 2 + chance * np.arange(at_once))
        taken = {sources[k] for k in covering.tolist() if k < len(sources)}
        if end - start > ROUNDING * min((rates[source] for source in taken), default=np.inf):
            selections[tuple(sorted(source for (source,) in taken))] += end - start
    return selections
