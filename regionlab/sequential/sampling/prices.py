"""What a reading costs, set against its worth, so that a test does not spend for nothing.

A *buy* is a selection that some action makes, together with the wait for it to come up. The best
buy has the most worth for its burden, and a part's price is what its own burden would get there.
Only what can be read is a buy, so something is always worth its price.

For the cheapest test, the burden is the fee and a small price for each slot. For the quickest it is
the slots alone, and a part is charged only a small share of them.
"""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

from regionlab.model.coordinates import MAX_COORDINATES, coordinate_count, expand
from regionlab.model.model import Group, Model
from regionlab.model.values import Floats
from regionlab.sequential.limits import Charges, case_draws, charges, spent
from regionlab.sequential.loops import Ragged, members_of, ragged, step, totals_by_part
from regionlab.sequential.procedure import SequentialTest
from regionlab.sequential.sampling.actions import Actions, best_listed
from regionlab.sequential.sampling.sampler import SKIPPED, Situation, Stage

# The quickest test gives up at most this share of a slot's progress to save a slot's budget.
THRIFT = 0.02
# The cheapest test counts a slot as this share of the lowest price, and so ends even where a free
# source has almost nothing left to tell.
PRICE_OF_TIME = 1e-3
# The cheapest test reads only what is this near to the best worth for its price.
NEARLY_BEST = 1 - 1e-6
# A member of a group may tell nothing alone, and much beside the others. While the case's draws of
# the group are not all read it is worth this much, so it is read once nothing else helps.
LEAST_WORTH = 1e-6


class PriceList(NamedTuple):
    """Arrays are by part, and fees are in units of the price of a slot.

    Attributes:
        slots: How many the budgets take to pay for a reading, and at least 1.
        charged_slots: What the part is charged for besides its fee. It is infinite for one that a
            budget of rate 0 forbids.
        buys, waits: By buy, its parts, and the mean slots from one time that it is up to the next.
        curve: The budget to minimize, if it is no plain sum. Fees then depend on what was read.
        draws: By source, how many draws of its group a case holds. Empty if there are no such.
    """

    actions: Actions
    members: Ragged
    fees: Floats
    slots: Floats
    charged_slots: Floats
    buys: Ragged
    waits: Floats
    curve: Charges | None
    draws: Floats


def price_stage(test: SequentialTest, actions: Actions, parts: Sequence[Group]) -> Stage:
    model, draws = test.model, np.zeros(len(test.model.sources))
    for group, count in case_draws(model, model.readings):
        draws[list(group.members)] = count
    if not model.budgets and not draws.any():
        return SKIPPED
    funded = model.rates > 0
    shares = totals_by_part(parts, model.costs[funded].T / model.rates[funded])
    charged_slots = THRIFT * shares.sum(axis=1) / max(funded.sum(), 1)
    fees, curve = np.zeros(len(parts)), None
    if test.minimize is not None:
        row = list(model.budgets).index(test.minimize)
        costs = model.costs[row] / (PRICE_OF_TIME * min(filter(None, model.costs[row]), default=1))
        fees, charged_slots = totals_by_part(parts, costs), np.full(len(parts), NEARLY_BEST)
        curve = None if model.norms[row] == 1 else charges(costs[None], model.norms[[row]])
    charged_slots[totals_by_part(parts, np.where(model.affordable, 0, 1.0)) > 0] = np.inf
    slots = np.where(np.isinf(charged_slots), np.inf, shares.max(axis=1, initial=1))
    prices = PriceList(
        *(actions, members_of(parts), fees, slots, charged_slots, *_buys(model, parts)),
        curve=curve,
        draws=draws if draws.any() else draws[:0],
    )
    return Stage(net_of_prices, prices, np.zeros((2, len(parts))))


def _buys(model: Model, parts: Sequence[Group]) -> tuple[Ragged, Floats]:
    """There are none if they are too many to list. The test then waits for nothing."""
    buys: Any = []
    chances: np.ndarray = np.zeros(0)
    if model.has_priority_policies:
        buys, chances = np.arange(len(parts))[:, None], model.availability.chances
    elif coordinate_count(model) <= MAX_COORDINATES:
        found, numbers = expand(model), {part.members: k for k, part in enumerate(parts)}
        buys = [[numbers[p.members] for p in model.selection_laws(s)] for s in found.selections]
        chances = np.bincount(found.selection_of, found.availability.probabilities[found.set_of])
    with np.errstate(divide="ignore"):
        return ragged(buys), 1 / chances


@step
def net_of_prices(prices: PriceList, scratch: Floats, worth: Floats, state: Situation) -> None:
    """While a budget is balanced over the sets that might be up, no price depends on `state.up`."""
    starts, sources = prices.members.starts, prices.members.entries
    for part in range(len(worth) if len(prices.draws) else 0):
        for member in range(starts[part], starts[part + 1]):
            if state.used[sources[member]] < prices.draws[sources[member]]:
                worth[part] = max(worth[part], LEAST_WORTH)
    fees = _marginal_fees(prices.curve, prices, state.used, scratch[0])
    best_buy = 0.0
    for buy in range(len(prices.waits)):
        total, fee, slots = 0.0, 0.0, 0.0
        for entry in range(prices.buys.starts[buy], prices.buys.starts[buy + 1]):
            part = prices.buys.entries[entry]
            total, fee, slots = total + worth[part], fee + fees[part], slots + prices.slots[part]
            for member in range(starts[part], starts[part + 1]):
                source = sources[member]
                if not (state.left[source] > 0 if state.as_modelled else state.up[source]):
                    slots = np.inf
        if state.as_modelled or prices.actions.limit:
            wait = prices.waits[buy] if state.as_modelled else 1.0
            best_buy = max(best_buy, total / (fee + max(slots, wait)))
    if state.has_run_out or not state.as_modelled or not len(prices.waits):
        # Dinkelbach's method finds the best listed action on what is up.
        while not prices.actions.limit:
            for part in range(len(worth)):
                burden = fees[part] + prices.slots[part]
                scratch[1, part] = -np.inf if burden == np.inf else worth[part] - burden * best_buy
            total, burden = 0.0, 0.0
            count = best_listed(prices.actions.listed, scratch[1], state.up, state.chosen)
            for position in range(count):
                part = state.chosen[position]
                total, burden = total + worth[part], burden + fees[part] + prices.slots[part]
            if not burden or not total / burden > best_buy:
                break
            best_buy = total / burden
    for part in range(len(worth)):
        charge = NEARLY_BEST * fees[part] + prices.charged_slots[part]
        worth[part] = -np.inf if charge == np.inf else worth[part] - charge * best_buy


@step
def _marginal_fees(curve: Charges | None, prices: PriceList, used: Floats, fees: Floats) -> Floats:
    """What one more reading of each part adds to the norm of the run's charges."""
    if curve is None:
        return prices.fees
    members, norm, so_far = prices.members, curve.norms[0], spent(curve, 0, used)
    for part in range(len(fees)):
        total = so_far
        for entry in range(members.starts[part], members.starts[part + 1]):
            cost = curve.costs[0, members.entries[entry]]
            charge = cost * used[members.entries[entry]]
            unit = max(total, charge + cost)  # So that high powers stay in range.
            if cost and norm == np.inf:
                total = unit
            elif cost:
                added = ((charge + cost) / unit) ** norm - (charge / unit) ** norm
                total = unit * ((total / unit) ** norm + added) ** (1 / norm)
        fees[part] = max(total - so_far, 0.0)
    return fees
