"""The columns of a linear program over policies, and the way to list them all in advance.

Every column is scaled so that an amount of about 1 is the most that it can have alone. Its rows
are, in order: the exponents, the budget rows, the added rows, and rows that the columns bring.
"""

from abc import ABC, abstractmethod
from collections import defaultdict
from typing import NamedTuple

import numpy as np
from scipy import sparse

from regionlab.model.model import Selection
from regionlab.model.policy import Policy, frequency_policy
from regionlab.model.values import Floats, Ints
from regionlab.programs.oracles.items import Items
from regionlab.programs.oracles.protocol import Pairs

# A selection this rare, beside the rarest source in it, comes from rounding.
ROUNDING = 1e-12
# No policy loads an added row so much, in its unit. HiGHS refuses far larger entries.
OUT_OF_REACH = 1e9
# A row or a bound this near its limit is tight.
TIGHT = 1e-11


class Cuts(NamedTuple):
    """Further limits on the known columns: rows @ amounts ≤ 1, and amounts ≤ upper."""

    rows: Floats
    upper: Floats


class Columns(ABC):
    """The ways to spend slots.

    Attributes:
        rough_extent: The most of each exponent, in nats, that one item alone can give.
        budget_of: The budget of each budget row. The row's unit is that budget's rate.
        added_units, added_limits: Each added row's unit, and its bound in that unit.
        own_limits: The limits of the rows that the columns bring.
        matrix, upper: The columns known so far, and the most of each.
        sliver: An amount of a column up to which a derivative takes it for unused.
    """

    rough_extent: Floats
    budget_of: Ints
    added_units: Floats
    added_limits: Floats
    own_limits: Floats
    matrix: sparse.csc_array
    upper: Floats
    sliver = TIGHT

    @property
    def scale(self) -> Floats:
        """Nats per unit of each exponent's row."""
        return np.where(self.rough_extent > 0, self.rough_extent, 1)

    def extend(self, worth: Floats, amounts: Floats, value: float) -> int:
        """Add columns that gain at this worth of each row, and return how many. A gain is
        positive for an exponent and negative for other rows; `amounts` and `value` are those
        of the optimum so far."""
        return 0

    def cuts(self, worth: Floats, amounts: Floats) -> Cuts | None:
        """Limits that the program lacks so far, and that the optimum `amounts` meet or break."""
        return None

    def overshoot(self, amounts: Floats) -> float:
        """The factor, at least 1, by which rounding took these amounts past a limit of `cuts`."""
        return 1

    @abstractmethod
    def policy(self, used: Ints, amounts: Floats) -> Policy: ...

    def _choose_units(self, items: Items, gains: Floats, loads: Floats, most: Floats) -> None:
        """From the gains and loads by [item, row], and the `most` of each item."""
        self.rough_extent = (gains * most[:, None]).max(axis=0, initial=0)
        units = np.abs(loads * most[:, None]).max(axis=0, initial=0)
        self.added_units = np.where(units > 0, units, 1)
        limits = np.array([row.bound for row in items.added]) / self.added_units
        self.added_limits = limits.clip(-OUT_OF_REACH, OUT_OF_REACH)
        self.budget_of = items.rows.budgets


class ListedColumns(Columns):
    """One column for each item while each set is up, and one row for each set."""

    def __init__(self, items: Items, pairs: Pairs) -> None:
        self._items = items
        (sets, offered), law = items.offers, items.availability
        self._at_once = at_once = (items.model.max_sources or 1) if items.are_sources else 1
        chances = law.probabilities[sets]
        self._most = most = np.minimum(chances, 1 / items.costs.max(axis=1, initial=1)[offered])
        gains, loads = items.gains(pairs)[offered], items.offer_loads()
        self._choose_units(items, gains, loads, most)
        # Where several sources are taken at once, none is taken twice.
        alone = np.divide(most, chances, out=np.ones(len(most)), where=most > 0)
        self.upper = 1 / alone if at_once > 1 else np.full(len(most), np.inf)
        self.own_limits = np.full(law.set_count, float(at_once))
        shared = np.hstack([gains / self.scale, items.costs[offered], loads / self.added_units])
        # Each column's entry in its own set's row is put last, in place of a block of zeros.
        entries = np.column_stack([shared * most[:, None], alone])
        columns, rows = np.nonzero(entries)
        values, last = entries[columns, rows], shared.shape[1]
        rows = np.where(rows == last, last + sets[columns], rows)
        starts = np.searchsorted(columns, np.arange(len(most) + 1))
        self.matrix = sparse.csc_array((values, rows, starts), (last + law.set_count, len(most)))

    def policy(self, used: Ints, amounts: Floats) -> Policy:
        items, law = self._items, self._items.availability
        sets, offered = (column[used].tolist() for column in items.offers)
        by_set: dict[int, dict[Selection, float]] = defaultdict(dict)
        for z, item, rate in zip(sets, offered, (amounts * self._most[used]).tolist(), strict=True):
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
