"""The pricing problem of column generation: the rule with the largest reduced cost.

Only the budgets couple the available sets. So once their duals are given, each set is served on
its own: by an argmax, or by the top k of independent sources.

A rule takes *items*: single sources where priority orders are optimal, else whole selections.
"""

from typing import NamedTuple

import numpy as np

from regionlab.model.values import Floats, Ints
from regionlab.support.compiled import inlined_subroutine, lean_kernel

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


class Response(NamedTuple):
    """Where `write_best_response` writes its answer, and the space that it works in."""

    rule: Ints  # a priority order, or each set's item (−1 to idle)
    rates: Floats  # how often each item is taken
    reduced_costs: Floats  # by item: entries·multipliers. It pays to take a positive one.
    # A knockout tournament of the items: node k holds the better of nodes 2k and 2k + 1.
    winners: Ints
    winning_costs: Floats
    room: Floats  # by set, or the law of how many independent sources are taken


def blank_response(actions: ActionTable) -> Response:
    items, chances = len(actions.entries), len(actions.chances)
    nodes = 2 << items.bit_length()
    return Response(
        rule=np.zeros(max(items, chances), np.int64),
        rates=np.zeros(items),
        reduced_costs=np.zeros(items),
        winners=np.arange(nodes) - nodes // 2,
        winning_costs=np.zeros(nodes),
        room=np.zeros(max(chances, actions.max_sources)),
    )


def best_response(actions: ActionTable, multipliers: Floats, rates: Floats) -> Ints:
    """Maximize Σ rates × (entries·multipliers), filling in how often each item is taken.

    Returns the rule: a priority order, or each set's item (−1 to idle).
    """
    response = blank_response(actions)._replace(rates=rates)
    write_best_response.expect(actions.entries.size + actions.up.size + actions.offered.size)
    return response.rule[: write_best_response(actions, multipliers, response)]


@inlined_subroutine
def solve_pricing(actions: ActionTable, multipliers: Floats, response: Response) -> int:
    """`best_response`, written into `response`. Returns the length of the rule."""
    for item in range(len(actions.entries)):
        total = 0.0
        for entry in range(len(multipliers)):
            total += actions.entries[item, entry] * multipliers[entry]
        response.reduced_costs[item] = total
        response.rates[item] = 0.0
    if actions.kind == LISTED_SELECTIONS:
        return _best_offers(actions, response)
    return _best_order(actions, response)


write_best_response = lean_kernel(solve_pricing)


@inlined_subroutine
def _best_offers(actions: ActionTable, response: Response) -> int:
    for z in range(len(actions.chances)):
        best, chosen = 0.0, -1
        for offer in range(actions.offer_starts[z], actions.offer_starts[z + 1]):
            item = actions.offered[offer]
            if response.reduced_costs[item] > best:
                best, chosen = response.reduced_costs[item], item
        response.rule[z] = chosen
        if chosen >= 0:
            response.rates[chosen] += actions.chances[z]
    return len(actions.chances)


@inlined_subroutine
def _best_order(actions: ActionTable, response: Response) -> int:
    """The sources that pay, best first. A tournament ranks only as many as can be reached."""
    winners, costs, room = response.winners, response.winning_costs, response.room
    first_leaf, is_listed = len(winners) // 2, actions.kind == LISTED_PRIORITY
    for item in range(len(response.reduced_costs)):
        costs[first_leaf + item] = response.reduced_costs[item]
    for node in range(first_leaf - 1, 0, -1):
        better = 2 * node + (costs[2 * node + 1] > costs[2 * node])
        winners[node], costs[node] = winners[better], costs[better]
    for k in range(len(actions.chances) if is_listed else actions.max_sources):
        room[k] = actions.max_sources if is_listed else k == 0
    length, room_left = 0, 1.0
    while costs[1] > 0 and room_left >= NEGLIGIBLE_ROOM:
        response.rule[length] = item = winners[1]
        length += 1
        if is_listed:
            response.rates[item] = _take_where_up(actions.up[item], actions.chances, room)
        else:
            response.rates[item] = actions.chances[item] * room_left
            room_left = _take_by_chance(actions.chances[item], room, length, actions.max_sources)
        _withdraw(winners, costs, first_leaf + item)
    return length


@inlined_subroutine
def _withdraw(winners: Ints, costs: Floats, leaf: int) -> None:
    """Take an item out of the tournament, and play its matches again. The earlier wins a tie."""
    node, winner = leaf, winners[leaf]
    costs[leaf] = best = 0.0
    while node > 1:
        rival, rival_cost = winners[node ^ 1], costs[node ^ 1]
        loses = (rival_cost > best) | ((rival_cost == best) & (rival < winner))
        winner += loses * (rival - winner)  # An `if` would be mispredicted half of the time.
        best = max(best, rival_cost)
        node >>= 1
        winners[node], costs[node] = winner, best


@inlined_subroutine
def _take_where_up(up: Floats, chances: Floats, room: Floats) -> float:
    """Take a source in each set where it is up and there is room. Returns how often that is."""
    rate = 0.0
    for z in range(len(chances)):
        taken = up[z] if room[z] > 0 else 0.0
        room[z] -= taken
        rate += taken * chances[z]
    return rate


@inlined_subroutine
def _take_by_chance(chance: float, taken: Floats, offered: int, max_sources: int) -> float:
    """Carry the law of how many are taken past one more source. Returns the chance of room left."""
    room_left = 0.0
    for count in range(offered if offered < max_sources else max_sources - 1, -1, -1):
        taken[count] = taken[count] * (1 - chance) + (taken[count - 1] * chance if count else 0.0)
        room_left += taken[count]
    return room_left
