"""How often policies can take each of some sources that fail independently.

A set S of sources can be taken at most f(S) = E[min(max_sources, how many of S are up)] times a
slot. The usages that keep to all these limits form a polymatroid, whose vertices are the usages of
priority orders. Only a few limits need checking (Border's theorem): rank the sources by their usage
while up, and the set that is furthest past its limit is one that leads the ranking. For such a set
gains by taking in a source exactly if that usage exceeds the chance that the set leaves room.
"""

import numpy as np

from regionlab.model.values import Floats, Ints
from regionlab.programs.oracles.best_response import (
    ActionTable,
    blank_response,
    write_best_response,
)

# The share by which rounding may take a set further past its limit, for each order split off.
ROUNDING = 4e-15


class UsagePolytope:
    """`actions` has independent sources with one entry each. One thread may use it at a time."""

    def __init__(self, actions: ActionTable) -> None:
        self.chances = actions.chances
        self._actions, self._response, self._one = actions, blank_response(actions), np.ones(1)

    def best_order(self, worth: Floats) -> tuple[Ints, Floats]:
        """The sources of positive worth, best first and as far as there is room; and how often
        that order takes each of them. The running sum of those rates is f of the leading sets."""
        self._actions.entries[:, 0] = worth
        length = write_best_response(self._actions, self._one, self._response)
        order = self._response.rule[:length].copy()
        return order, self._response.rates[order]

    def ranking(self, usage: Floats) -> tuple[Ints, Floats]:
        """`best_order` by usage while up."""
        return self.best_order(usage / self.chances)

    def split(self, usage: Floats, negligible: Floats) -> list[tuple[Ints, float]]:
        """Priority orders, with shares of the slots, that have this usage to within `negligible`.

        Each is the ranking of what is left, followed until a source has had its usage or a set
        needs all the room that remains. Such a set leads every later ranking, so there are at
        most two orders for each source.
        """
        left, slots = np.where(usage > negligible, usage, 0), 1.0
        orders: list[tuple[Ints, float]] = []
        while slots > ROUNDING and left.any():
            order, rates = self.ranking(left)
            taken = np.zeros(len(left))
            taken[order] = rates
            most = min(slots, float((left[order] / rates).min()))
            share = self._longest(left, slots, taken, most, ROUNDING * (len(orders) + 1))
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
            broken = (excess > ROUNDING / 2 * limits) & (wasted > ROUNDING * limits)
            if share == 0 or not broken.any():
                return share
            share = max(share - float((excess[broken] / wasted[broken]).max()), 0)
