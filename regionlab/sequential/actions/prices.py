"""What a reading costs, set against its worth, so that a test does not spend for nothing."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

from regionlab.model.model import Group, Model
from regionlab.model.values import Bools, Floats
from regionlab.sequential.actions.best import NO_PART, Actions, few_sets, part_that_is_up
from regionlab.sequential.compiling import step
from regionlab.sequential.sampler import Situation, Worth, membership

# The quickest test gives up at most this share of a slot's progress to save a slot's budget.
THRIFT = 0.02
# The cheapest test counts a slot as this share of the lowest price, and so ends even where a free
# source has almost nothing left to tell.
PRICE_OF_TIME = 1e-3
# The cheapest test reads only what is this near to the best worth for its price.
NEARLY_BEST = 1 - 1e-6


class PriceList(NamedTuple):
    """A part's price is `charge` times the best buy: the highest worth over burden of anything
    that can be read. Only what can be read counts, so something is always worth its price.

    Attributes:
        charge, burden: By part. Both are infinite for one that a budget of rate 0 forbids.
        least_burden: What any reading or action counts as at least.
        discounts: By source, or by row of `sets`: the factor for a buy that is not always there.
        sets: The sets that can be up, where actions are listed. With none, the best buy is sought
            among the sources that are up now.
    """

    actions: Actions
    charge: Floats
    burden: Floats
    least_burden: float
    discounts: Floats
    sets: Bools


def price_tables(
    model: Model, actions: Actions, parts: Sequence[Group], minimize: str | None, *, can_bind: bool
) -> PriceList:
    """For the quickest test, the burden is the slots that the budgets take to pay for a reading,
    so the price is a share of what a slot can bring. For the cheapest it is the cost, so only the
    best buy is worth its price. `can_bind` says whether some action could break a budget."""
    held = membership(parts, len(model.sources))
    chances, sets = model.availability.chances, np.zeros((0, 0), dtype=bool)
    if not actions.limit and (can_bind or minimize is not None):
        sets, chances = few_sets(model)
    if minimize is None:
        funded = model.rates > 0
        shares = held @ (model.costs[funded].T / model.rates[funded])
        charge = THRIFT * shares.sum(axis=1) / max(funded.sum(), 1)
        burden, least_burden = shares.max(axis=1, initial=0), 1.0
        discounts = chances / chances.max() if len(sets) else chances
    else:
        burden = held @ model.costs[list(model.budgets).index(minimize)]
        least_burden = PRICE_OF_TIME * float(min(burden[burden > 0], default=1))
        burden += least_burden
        charge = NEARLY_BEST * burden
        # Waiting 1 / chance slots for the best buy to come up costs only their price.
        discounts = chances / (chances + PRICE_OF_TIME * (1 - chances))
    is_forbidden = held @ ~model.affordable > 0
    charge[is_forbidden] = burden[is_forbidden] = np.inf
    return PriceList(actions, charge, burden, least_burden, np.array(discounts), sets)


@step
def net_of_prices(prices: PriceList, worth: Floats, state: Situation, net_worth: Floats) -> None:
    best_buy = 0.0
    if prices.actions.limit:
        for source in range(len(worth)):
            discount = prices.discounts[source] if state.as_modelled else 1.0 * state.up[source]
            burden = max(prices.burden[source], prices.least_burden)
            best_buy = max(best_buy, discount * worth[source] / burden)
    else:
        over_outages = state.as_modelled and len(prices.sets) > 0
        for z in range(len(prices.sets) if over_outages else 1):
            buy = _best_listed_buy(prices, worth, prices.sets[z] if over_outages else state.up)
            best_buy = max(best_buy, buy * prices.discounts[z] if over_outages else buy)
    for part in range(len(worth)):
        charge = prices.charge[part]
        net_worth[part] = -np.inf if charge == np.inf else worth[part] - charge * best_buy


@step
def _best_listed_buy(prices: PriceList, worth: Floats, up: Bools) -> float:
    """An action reads all of its sources that are up, so they are bought together."""
    (starts, pieces), best_buy = prices.actions.pieces, 0.0
    for action in range(len(starts) - 1):
        total, burden = 0.0, 0.0
        for entry in range(starts[action], starts[action + 1]):
            part = part_that_is_up(prices.actions, pieces[entry], up)
            if part != NO_PART:
                total, burden = total + worth[part], burden + prices.burden[part]
        best_buy = max(best_buy, total / max(burden, prices.least_burden))
    return best_buy


@step
def plan_by_prices(
    prices: PriceList, net_worth: Floats, worth: Worth, state: Situation, random: Any
) -> Worth:
    """The plan where no action can break a budget. With no budgets, `net_worth` is empty."""
    if not len(net_worth):
        return worth
    net_of_prices(prices, worth.by_part, state, net_worth)
    return Worth(net_worth, False)
