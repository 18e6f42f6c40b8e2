"""One column for each source's usage, where sources fail independently. No set is listed.

A set S of sources can be taken at most f(S) = E[min(max_sources, how many of S are up)] times a
slot. The usages that keep to all these limits form a polymatroid, whose vertices are the usages of
priority orders. Only a few limits need checking (Border's theorem): rank the sources by their usage
while up, and the set that is furthest past its limit is one that leads the ranking. For such a set
gains by taking in a source exactly if that usage exceeds the chance that the set leaves room. So
the limits are added as cuts when they break, and the optimum is then split into orders.

Where hundreds of budgets or rivals bind, the optimum mixes hundreds of orders, and generating them
takes minutes. It then lies deep inside a face, which a few cuts describe. Near a vertex it is the
other way round. So a linear program that has needed too many cuts goes on by generating orders.
"""

import numpy as np

from regionlab.geometry.highs import Sparse
from regionlab.model.policy import Policy
from regionlab.model.values import Floats, Ints
from regionlab.programs.oracles.best_response import (
    ActionTable,
    Response,
    blank_response,
    solve_pricing,
    write_best_response,
)
from regionlab.programs.oracles.generated_columns import RuleColumns
from regionlab.programs.oracles.items import Items
from regionlab.programs.oracles.protocol import Demand
from regionlab.support.compiled import lean_kernel
from regionlab.support.tolerances import NOISE, TIGHT

MAX_CUTS, CUTS_PER_RANKING = 1500, 40
# The share by which rounding may take a set further past its limit, for each order split off.
SPLIT_ERROR = 4e-15


class UsageColumns(RuleColumns):
    """The columns of usage come first. In the row of the slots, the most usage in all counts 1."""

    def __init__(self, items: Items, demand: Demand) -> None:
        super().__init__(items, demand)
        self._polytope = polytope = UsagePolytope(self._actions)
        self._count = count = len(items.selections)
        self._total = polytope.best_order(np.ones(count))[1].sum()
        by_item = self._by_item.beside(Sparse.of(np.full((count, 1), 1 / self._total)))
        entries = by_item.entries * self.most[by_item.rows]
        self.matrix = Sparse(by_item.rows, by_item.columns, entries, by_item.shape).T
        self.upper, self._shares = polytope.chances / self.most, np.zeros(count)
        self._limited: set[bytes] = set()
        self.uses_cuts, self.generates = True, False

    def overshoots(self, amounts: Floats) -> Floats:
        """For each row of amounts, the factor by which some set passes its limit, or else 1."""
        return self._polytope.overshoots(amounts * self.most)

    def cuts(self, amounts: Floats, duals: Floats | None) -> Floats:
        """Further rows @ amounts ≤ 1 that an optimum meets or breaks. Give its `duals` if it
        breaks one. Past too many, `uses_cuts` ends, and the columns of usage are not to be used."""
        usage = np.maximum(amounts, 0) * self.most
        order, rates = self._polytope.ranking(usage)
        loads = usage[order].cumsum() / rates.cumsum()
        fullest = np.argsort(-loads)[: np.count_nonzero(loads >= 1 - TIGHT)]
        rows = self._new_rows(order, rates, fullest)
        if rows and duals is not None:
            # If the duals stay as they are, these limits will hold the next optimum.
            order, rates = self._polytope.best_order(self._by_item @ -duals[:-1])
            rows += self._new_rows(order, rates, np.arange(len(order)))
            if len(self._limited) > MAX_CUTS and not self.items.has_cones:
                self.uses_cuts, self.generates, rows = False, True, []
        return np.reshape(rows, (-1, self._count))

    def policy(self, used: Ints, amounts: Floats) -> Policy:
        if (used >= self._count).any():
            return super().policy(used, amounts)
        usage = np.bincount(used, amounts, self._count) * self.most
        return self.items.policy(self._polytope.split(usage, NOISE * self.most))

    def _new_rows(self, order: Ints, rates: Floats, ends: Ints) -> list[Floats]:
        """The limits of the leading sets of an order that end at these places. Those of the
        shortest sets follow from the columns' bounds, and those of the longest from the total."""
        limits, rows = rates.cumsum(), []
        is_own = (ends >= self._actions.max_sources) & (limits[ends] < self._total * (1 - NOISE))
        for end in ends[is_own].tolist():
            members = np.sort(order[: end + 1])
            if members.tobytes() not in self._limited:
                self._limited.add(members.tobytes())
                rows.append(np.bincount(members, self.most[members], self._count) / limits[end])
            if len(rows) == CUTS_PER_RANKING:
                break
        return rows


class UsagePolytope:
    """`actions` has independent sources with one entry each. One thread may use it at a time."""

    def __init__(self, actions: ActionTable) -> None:
        self.chances = actions.chances
        self._actions, self._response, self._one = actions, blank_response(actions), np.ones(1)

    def best_order(self, weights: Floats) -> tuple[Ints, Floats]:
        """The sources of positive weight, best first and as far as there is room; and how often
        that order takes each of them. The running sum of those rates is f of the leading sets."""
        self._actions.entries[:, 0] = weights
        length = write_best_response(self._actions, self._one, self._response)
        order = self._response.rule[:length].copy()
        return order, self._response.rates[order]

    def ranking(self, usage: Floats) -> tuple[Ints, Floats]:
        """`best_order` by usage while up."""
        return self.best_order(usage / self.chances)

    def overshoots(self, usages: Floats) -> Floats:
        factors = np.ones(len(usages))
        _raise_to_loads(self._actions, self._one, self._response, usages, factors)
        return factors

    def split(self, usage: Floats, negligible: Floats) -> list[tuple[Ints, float]]:
        """Priority orders, with shares of the slots, that have this usage to within `negligible`.

        Each is the ranking of what is left, followed until a source has had its usage or a set
        needs all the room that remains. Such a set leads every later ranking, so there are at
        most two orders for each source.
        """
        left, slots = np.where(usage > negligible, usage, 0), 1.0
        orders: list[tuple[Ints, float]] = []
        while slots > SPLIT_ERROR and left.any():
            order, rates = self.ranking(left)
            taken = np.zeros(len(left))
            taken[order] = rates
            most = min(slots, float((left[order] / rates).min()))
            share = self._longest(left, slots, taken, most, SPLIT_ERROR * (len(orders) + 1))
            orders.append((order, share))
            left, slots = left - share * taken, slots - share
            left[left <= negligible] = 0
        return orders

    def _longest(
        self, left: Floats, slots: float, taken: Floats, share: float, tolerance: float
    ) -> float:
        """The most, up to `share`, that an order with the rates `taken` can have of `slots`, such
        that the rest of `left` fits in the other slots. This is Newton's method."""
        while True:
            rest = left - share * taken
            order, rates = self.ranking(rest)
            limits = rates.cumsum()
            excess = rest[order].cumsum() - (slots - share + tolerance) * limits
            wasted = limits - taken[order].cumsum()
            broken = (excess > SPLIT_ERROR / 2 * limits) & (wasted > SPLIT_ERROR * limits)
            if share == 0 or not broken.any():
                return share
            share = max(share - float((excess[broken] / wasted[broken]).max()), 0)


@lean_kernel
def _raise_to_loads(
    actions: ActionTable, one: Floats, response: Response, usages: Floats, factors: Floats
) -> None:
    for row in range(len(usages)):
        for source in range(len(actions.chances)):
            actions.entries[source, 0] = usages[row, source] / actions.chances[source]
        used = limit = 0.0
        for source in response.rule[: solve_pricing(actions, one, response)]:
            used, limit = used + usages[row, source], limit + response.rates[source]
            factors[row] = max(factors[row], used / limit)
