"""One column for each source's usage, with the limits on sets of sources added as they break.

Where hundreds of budgets or rivals bind, the optimum mixes hundreds of priority orders, and
generating them takes minutes. It then lies deep inside a face of `UsagePolytope`, which a few
limits describe. Near a vertex it is the other way round. So a program that has needed too many
limits closes these columns, and goes on by generating orders.
"""

import numpy as np
from scipy import sparse

from regionlab.model.policy import Policy
from regionlab.model.values import Floats, Ints
from regionlab.programs.oracles.columns import TIGHT, Cuts
from regionlab.programs.oracles.generated_columns import RuleColumns
from regionlab.programs.oracles.items import Items
from regionlab.programs.oracles.protocol import Pairs
from regionlab.programs.oracles.usage_polytope import UsagePolytope

MAX_CUTS, CUTS_PER_RANKING = 1500, 40
# A share of a column's unit, or of a limit, that shows in no answer.
NEGLIGIBLE = 1e-13


class UsageColumns(RuleColumns):
    """The columns of usage come first. In the row of the slots, the most usage in all counts 1."""

    def __init__(self, items: Items, pairs: Pairs) -> None:
        super().__init__(items, pairs)
        self._polytope = polytope = UsagePolytope(self._actions)
        self._count = count = len(items.selections)
        self._total = polytope.best_order(np.ones(count))[1].sum()
        in_total = np.full((1, count), 1 / self._total)
        self.matrix = sparse.csc_array(sparse.vstack([self._by_row, in_total]) * self._most)
        self.upper, self._shares = polytope.chances / self._most, np.zeros(count)
        self._limited: set[bytes] = set()
        self._is_open = True

    def extend(self, worth: Floats, amounts: Floats, value: float) -> int:
        return 0 if self._is_open else super().extend(worth, amounts, value)

    def cuts(self, worth: Floats, amounts: Floats) -> Cuts | None:
        if not self._is_open:
            return None
        usage = amounts.clip(0) * self._most
        order, rates = self._polytope.ranking(usage)
        loads = usage[order].cumsum() / rates.cumsum()
        # Limits that are only just met are added too, so that the tangent program has them all.
        fullest = np.argsort(-loads)[: np.count_nonzero(loads >= 1 - TIGHT)]
        rows = self._new_rows(order, rates, fullest)
        if not rows:
            return None
        if loads.max() > 1 + TIGHT:
            # If the prices stay as they are, these limits will hold the next optimum.
            order, rates = self._polytope.best_order(self._entries @ worth[:-1])
            rows += self._new_rows(order, rates, np.arange(len(order)))
        if len(self._limited) > MAX_CUTS:
            self._is_open, self.upper = False, np.zeros(self._count)
            rows = []
        return Cuts(np.reshape(rows, (-1, self._count)), self.upper)

    def overshoot(self, amounts: Floats) -> float:
        usage = amounts[: self._count] * self._most
        order, rates = self._polytope.ranking(usage)
        return float((usage[order].cumsum() / rates.cumsum()).max(initial=1))

    def policy(self, used: Ints, amounts: Floats) -> Policy:
        if (used >= self._count).any():
            return super().policy(used, amounts)
        usage = np.bincount(used, amounts, self._count) * self._most
        return self._items.policy(self._polytope.split(usage, NEGLIGIBLE * self._most))

    def _new_rows(self, order: Ints, rates: Floats, ends: Ints) -> list[Floats]:
        """The limits of the leading sets of an order that end at these places. Those of the
        shortest sets follow from the columns' bounds, and those of the longest from the total."""
        limits, rows = rates.cumsum(), []
        is_own = (ends >= self._actions.max_sources) & (
            limits[ends] < self._total * (1 - NEGLIGIBLE)
        )
        for end in ends[is_own].tolist():
            members = np.sort(order[: end + 1])
            if members.tobytes() not in self._limited:
                self._limited.add(members.tobytes())
                rows.append(np.bincount(members, self._most[members], self._count) / limits[end])
            if len(rows) == CUTS_PER_RANKING:
                break
        return rows
