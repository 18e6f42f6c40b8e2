"""A greedy rule gives each part a worth. This takes off its price, and acts on what remains.

A *buy* is a selection that some action makes, together with the wait for it to come up. The best
buy has the most worth for its burden, and a part's price is what its own burden would get there.
Only what can be read is a buy, so something is always worth its price.

For the cheapest test, the burden is the fee and a small price for each slot. For the quickest it is
the slots alone, and a part is charged only a small share of them.
"""

from collections.abc import Callable, Sequence
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np

from regionlab.model.coordinates import MAX_COORDINATES, coordinate_count, expand
from regionlab.model.model import Group, Model
from regionlab.model.policy import Policy
from regionlab.model.values import Bools, Floats
from regionlab.sequential.limits import Charges, case_draws, charges, spent
from regionlab.sequential.loops import Ragged, ragged, step, totals_by_part
from regionlab.sequential.procedure import SequentialTest
from regionlab.sequential.sampling import budgets
from regionlab.sequential.sampling.actions import (
    NO_PART,
    ListedActions,
    action_tables,
    can_list_actions,
    part_that_is_up,
    take_best,
)
from regionlab.sequential.sampling.budgets import Basis, Program
from regionlab.sequential.sampling.policies import (
    CappedExponents,
    follow_worthiest,
    part_rates,
    policy_sampler,
)
from regionlab.sequential.sampling.sampler import Sampler, Situation, Stage

# The stage that gives these parts their worth, and a rough cost of it in nanoseconds.
Appraiser = Callable[[SequentialTest, Sequence[Group]], tuple[Stage, float]]
# With few hypotheses and many sources, a short list of policies loses little and is far quicker.
FLEET_HYPOTHESES, FLEET_SOURCES = 5, 50
# A policy for each pair makes M² of them, which is too many to compare past this M.
MOST_HYPOTHESES_FOR_ALL_PAIRS = 12
# A policy that would need this many times its usual time to pass a rival gets help with it.
LAGGING = 1.5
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


def greedy_sampler(appraise: Appraiser, test: SequentialTest) -> Sampler:
    """Take the best action of the slot, mixed at random where that is needed to meet a budget.

    Where that is impractical, follow the best of a list of the test's policies and some others.
    """
    model, (rows, _) = test.model, budgets.binding_rows(test.model)
    may_list = bool(test.policies) and test.minimize is None and not model.limits_readings
    is_fleet = len(model.states) <= FLEET_HYPOTHESES and len(model.sources) > FLEET_SOURCES
    loses_some = len(rows) > 0 and not budgets.is_exact(model, rows)
    if may_list and (is_fleet or loses_some or not can_list_actions(model)):
        return _from_a_list(test, appraise)
    actions, parts = action_tables(model)
    if test.minimize is not None and actions.limit:
        # A second reading in the same slot may turn out not to have been needed.
        actions = actions._replace(limit=1)
    choosing = 5.0 * (len(parts) + (len(actions.listed.pieces.entries) if actions.listed else 0))
    take = Stage(take_best, actions)
    if budgets.is_priced(model):
        program, basis = budgets.program_of(model, actions, parts, rows)
        prices = _price_list(test, program, parts)
        marginal_fees = np.zeros(0 if prices.curve is None else len(parts))
        take = Stage(_take_for_its_price, prices, Workings(marginal_fees, basis))
        if len(rows):
            choosing *= (3 + program.costs.shape[1]) * (2 + len(program.sets))
    assess, assessing = appraise(test, parts)
    return Sampler(assess, take, parts, assessing + choosing)


def _from_a_list(test: SequentialTest, appraise: Appraiser) -> Sampler:
    follower = policy_sampler(Stage(None), [*test.policies, *_policies_against_one_rival(test)])
    assess, assessing = appraise(test, follower.parts)
    rates, (_, policies, turns) = part_rates(follower.policies, follower.parts), follower.take
    take = Stage(follow_worthiest, policies._replace(rates=rates), turns)
    return replace(follower, assess=assess, take=take, nanoseconds=assessing + rates.size)


def _policies_against_one_rival(test: SequentialTest) -> list[Policy]:
    capped = CappedExponents(test.model, test.state_aim)
    wanted = test.state_aim > 0
    if len(wanted) > MOST_HYPOTHESES_FOR_ALL_PAIRS:
        times = capped.times(test.policies)
        wanted &= times > LAGGING * np.median(times, axis=1, keepdims=True)
    return [policy for *_, policy in capped.fastest_policies(wanted)]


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

    program: Program
    fees: Floats
    slots: Floats
    charged_slots: Floats
    buys: Ragged
    waits: Floats
    curve: Charges | None
    draws: Floats


class Workings(NamedTuple):
    """Scratch. The fees are by part, or empty without a `curve`."""

    marginal_fees: Floats
    basis: Basis


def _price_list(test: SequentialTest, program: Program, parts: Sequence[Group]) -> PriceList:
    model, draws = test.model, np.zeros(len(test.model.sources))
    for group, count in case_draws(model, model.readings):
        draws[list(group.members)] = count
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
    draws = draws if draws.any() else draws[:0]
    return PriceList(program, fees, slots, charged_slots, *_buys(model, parts), curve, draws)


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
def _take_for_its_price(
    prices: PriceList, workings: Workings, worth: Floats, state: Situation, random: Any, _: int
) -> int:
    program, basis = prices.program, workings.basis
    _net_of_prices(prices, workings.marginal_fees, worth, state)
    if len(basis.shares) > 1 and not budgets.draw_column(program, basis, worth, state, random):
        return 0
    return take_best(program.actions, None, worth, state, random, 0)


@step
def _net_of_prices(
    prices: PriceList, marginal_fees: Floats, worth: Floats, state: Situation
) -> None:
    """While a budget is balanced over the sets that might be up, no price depends on `state.up`."""
    actions, members = prices.program.actions, prices.program.members
    starts, sources = members.starts, members.entries
    for part in range(len(worth) if len(prices.draws) else 0):
        for member in range(starts[part], starts[part + 1]):
            if state.used[sources[member]] < prices.draws[sources[member]]:
                worth[part] = max(worth[part], LEAST_WORTH)
    _marginal_fees(prices.curve, members, state.used, marginal_fees)
    fees = marginal_fees if len(marginal_fees) else prices.fees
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
        if state.as_modelled or actions.limit:
            wait = prices.waits[buy] if state.as_modelled else 1.0
            best_buy = max(best_buy, total / (fee + max(slots, wait)))
    if state.has_run_out or not state.as_modelled or not len(prices.waits):
        best_buy = max(best_buy, _best_listed_buy(actions.listed, prices, fees, worth, state.up))
    for part in range(len(worth)):
        charge = NEARLY_BEST * fees[part] + prices.charged_slots[part]
        worth[part] = -np.inf if charge == np.inf else worth[part] - charge * best_buy


@step
def _best_listed_buy(
    listed: ListedActions | None, prices: PriceList, fees: Floats, worth: Floats, up: Bools
) -> float:
    """The most worth for its burden that a listed action gets from what is up."""
    if listed is None:
        return 0.0
    starts, best_buy = listed.pieces.starts, 0.0
    for action in range(len(starts) - 1):
        total, burden = 0.0, 0.0
        for entry in range(starts[action], starts[action + 1]):
            part = part_that_is_up(listed, listed.pieces.entries[entry], up)
            if part != NO_PART:
                total, burden = total + worth[part], burden + fees[part] + prices.slots[part]
        if burden:
            best_buy = max(best_buy, total / burden)
    return best_buy


@step
def _marginal_fees(curve: Charges | None, members: Ragged, used: Floats, fees: Floats) -> None:
    """What one more reading of each part adds to the norm of the run's charges."""
    if curve is None:
        return
    norm, so_far = curve.norms[0], spent(curve, 0, used)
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
