"""The best rule at given prices. Only the budgets couple the available sets, so once they are
priced each set is served on its own: by an argmax, or by the top k of independent sources.

A rule takes *items*: single sources where priority orders are optimal, else whole selections.
"""

from typing import NamedTuple

import numpy as np

from regionlab.model.values import Floats, Ints
from regionlab.support.compiled import kernel, subroutine, summing_subroutine

INDEPENDENT_PRIORITY, LISTED_PRIORITY, LISTED_SELECTIONS = range(3)
# An order ends where the chance of having room left falls below this.
NEGLIGIBLE_ROOM = 1e-17


class ActionTable(NamedTuple):
    kind: int
    max_sources: int
    # [item, entry]: the item's divergence for each axis, then its cost in each budget over the rate
    entries: Floats
    # by item under INDEPENDENT_PRIORITY, else by available set
    chances: Floats
    # LISTED_PRIORITY: [item, set], 1 where the item is up
    up: Floats
    # LISTED_SELECTIONS: set z offers offered[offer_starts[z]:offer_starts[z + 1]]
    offer_starts: Ints
    offered: Ints


@kernel
def best_response(actions: ActionTable, multipliers: Floats, rates: Floats) -> Ints:
    """Maximize Σ rates × (entries·multipliers), filling in how often each item is taken.

    Returns the rule: a priority order, or each set's item (−1 to idle).
    """
    worth = np.zeros(len(actions.entries))
    for item in range(len(worth)):
        total = 0.0
        for entry in range(len(multipliers)):
            total += actions.entries[item, entry] * multipliers[entry]
        worth[item] = total
        rates[item] = 0.0
    if actions.kind == LISTED_SELECTIONS:
        return _best_offers(actions, worth, rates)
    order = _profitable_in_order(worth)
    if actions.kind == LISTED_PRIORITY:
        _listed_rates(actions, order, rates)
        return order
    return order[: _independent_rates(actions, order, rates)]


@subroutine
def _profitable_in_order(worth: Floats) -> Ints:
    """A Shell sort, which compiles in a fraction of the time that numba's own sorts take."""
    order, count = np.empty(len(worth), np.int64), 0
    for item in range(len(worth)):
        if worth[item] > 0:
            order[count] = item
            count += 1
    for gap in (1750, 701, 301, 132, 57, 23, 10, 4, 1):
        for start in range(gap, count):
            item, at = order[start], start
            while at >= gap and worth[order[at - gap]] < worth[item]:
                order[at] = order[at - gap]
                at -= gap
            order[at] = item
    return order[:count]


@subroutine
def _best_offers(actions: ActionTable, worth: Floats, rates: Floats) -> Ints:
    chosen = np.full(len(actions.chances), -1)
    for z in range(len(chosen)):
        best = 0.0
        for item in actions.offered[actions.offer_starts[z] : actions.offer_starts[z + 1]]:
            if worth[item] > best:
                best, chosen[z] = worth[item], item
        if chosen[z] >= 0:
            rates[chosen[z]] += actions.chances[z]
    return chosen


@summing_subroutine
def _listed_rates(actions: ActionTable, order: Ints, rates: Floats) -> None:
    chances = actions.chances
    room = np.full(len(chances), float(actions.max_sources))
    for item in order:
        up, rate = actions.up[item], 0.0
        for z in range(len(chances)):
            taken = up[z] if room[z] > 0 else 0.0
            room[z] -= taken
            rate += taken * chances[z]
        rates[item] = rate


@subroutine
def _independent_rates(actions: ActionTable, order: Ints, rates: Floats) -> int:
    """Carry the law of how many are taken so far down the order. Returns the length used."""
    taken = np.zeros(actions.max_sources)
    taken[0] = room = 1.0
    for position in range(len(order)):
        if room < NEGLIGIBLE_ROOM:
            return position
        chance = actions.chances[order[position]]
        rates[order[position]] = chance * room
        room = 0.0
        for count in range(min(position + 1, len(taken) - 1), -1, -1):
            taken[count] = taken[count] * (1 - chance) + (taken[count - 1] * chance if count else 0)
            room += taken[count]
    return len(order)
