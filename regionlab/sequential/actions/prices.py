"""What a reading costs, set against its worth, so that a test does not spend for nothing."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

from regionlab.model.model import Group, Model
from regionlab.model.values import Floats
from regionlab.sequential.compiling import step
from regionlab.sequential.sampler import Ragged, Situation, Worth, members_of, membership

# The quickest test gives up at most this share of a slot's progress to save a slot's budget.
THRIFT = 0.02
# The cheapest test counts a slot as this share of the lowest price, and so ends even where a free
# source has almost nothing left to tell.
PRICE_OF_TIME = 1e-3
# The cheapest test reads only what is this near to the best worth for its price.
NEARLY_BEST = 1 - 1e-6


class PriceList(NamedTuple):
    """A part's price is `charge` times the highest `worth * yardstick` of any part.

    Attributes:
        charge: By part. It is infinite for one that a budget of rate 0 forbids.
        yardstick: By part. It is 0 for one that can never be read.
        chances: By part, how often it is up, as far as that lowers the yardstick.
        members: By part, its sources.
    """

    charge: Floats
    yardstick: Floats
    chances: Floats
    members: Ragged


def price_tables(model: Model, parts: Sequence[Group], minimize: str | None) -> PriceList:
    """For the quickest test, the yardstick is how often the budgets allow a part to be read, so the
    price is a share of what a slot can bring. For the cheapest it is one over the cost, so only the
    best buy is worth its price."""
    held = membership(parts, len(model.sources))
    is_allowed = held @ ~model.affordable == 0
    chances = np.array([model.availability.chances[[*part.members]].min() for part in parts])
    if minimize is None:
        funded = model.rates > 0
        shares = held @ (model.costs[funded].T / model.rates[funded])
        charge = THRIFT * shares.sum(axis=1) / max(funded.sum(), 1)
        yardstick = 1 / shares.max(axis=1, initial=1)
    else:
        costs = held @ model.costs[list(model.budgets).index(minimize)]
        costs += PRICE_OF_TIME * min(costs[costs > 0], default=1)
        charge, yardstick = NEARLY_BEST * costs, 1 / costs
        chances = np.ceil(chances)  # Waiting for the best buy to come up costs nothing.
    charge[~is_allowed] = np.inf
    return PriceList(charge, yardstick * is_allowed, chances, members_of(parts))


@step
def net_of_prices(prices: PriceList, worth: Floats, state: Situation, net_worth: Floats) -> None:
    starts, sources = prices.members
    highest = 0.0
    for part in range(len(worth)):
        chance = prices.chances[part]
        if not state.as_modelled:
            chance = 1.0
            for entry in range(starts[part], starts[part + 1]):
                chance *= state.up[sources[entry]]
        highest = max(highest, worth[part] * prices.yardstick[part] * chance)
    for part in range(len(worth)):
        charge = prices.charge[part]
        net_worth[part] = -np.inf if charge == np.inf else worth[part] - charge * highest


@step
def plan_by_prices(
    prices: PriceList, net_worth: Floats, worth: Worth, state: Situation, random: Any
) -> Worth:
    """The plan where no action can break a budget. With no budgets, `net_worth` is empty."""
    if not len(net_worth):
        return worth
    net_of_prices(prices, worth.by_part, state, net_worth)
    return Worth(net_worth, False)
