"""A greedy rule gives each part a worth. This chooses how to act on it for a given model."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import TYPE_CHECKING

import numpy as np

from regionlab.model.model import Group
from regionlab.model.policy import Policy
from regionlab.sequential.actions import best, budgeted, listed, prices
from regionlab.sequential.capped_exponents import CappedExponents
from regionlab.sequential.sampler import Sampler, Stage

if TYPE_CHECKING:
    from regionlab.sequential.procedure import SequentialTest

# The stage that gives these parts their worth, and a rough cost of it in nanoseconds.
Appraiser = Callable[["SequentialTest", Sequence[Group]], tuple[Stage, float]]
# With few hypotheses and many sources, a short list of policies loses little and is far quicker.
FLEET_HYPOTHESES, FLEET_SOURCES = 5, 50
# A policy for each pair makes M² of them, which is too many to compare past this M.
MOST_HYPOTHESES_FOR_ALL_PAIRS = 12
# A policy that would need this many times its usual time to pass a rival gets help with it.
LAGGING = 1.5


def greedy_sampler(test: SequentialTest, appraise: Appraiser) -> Sampler:
    """Take the best action of the slot, mixed at random where that is needed to meet a budget.

    Where that is impractical, follow the best of a list of the test's policies and some others.
    """
    model = test.model
    may_list = bool(test.policies) and test.minimize is None and not model.limits_readings
    is_fleet = len(model.hypotheses) <= FLEET_HYPOTHESES and len(model.sources) > FLEET_SOURCES
    if may_list and (is_fleet or not best.can_list_actions(model)):
        return _from_a_list(test, appraise)
    actions, parts = best.action_tables(model)
    costs = budgeted.binding_costs(model, parts)
    if may_list and costs.size and not budgeted.is_exact(model, costs):
        return _from_a_list(test, appraise)
    if test.minimize is not None and actions.limit:
        # A second reading in the same slot may turn out not to have been needed.
        actions = actions._replace(limit=1)
    price_list = prices.price_tables(model, actions, parts, test.minimize, can_bind=costs.size > 0)
    choosing = 5.0 * (len(parts) + len(actions.pieces.entries))
    if costs.size:
        plan = budgeted.budgeted_plan(model, price_list, costs)
        choosing *= (3 + costs.shape[1]) * (2 + len(plan.tables.sets))
    else:
        net_worth = np.zeros(len(parts) if model.budgets else 0)
        plan = Stage(prices.plan_by_prices, price_list, net_worth)
        choosing *= 1 + len(price_list.sets)
    assess, assessing = appraise(test, parts)
    take = Stage(best.take_best, actions)
    return Sampler(
        assess=assess, plan=plan, take=take, parts=parts, nanoseconds=assessing + choosing
    )


def _from_a_list(test: SequentialTest, appraise: Appraiser) -> Sampler:
    policies = [*test.policies, *_policies_against_one_rival(test)]
    tables, parts = listed.policy_tables(policies)
    assess, assessing = appraise(test, parts)
    rates = listed.part_rates(policies, parts)
    return Sampler(
        assess=assess,
        plan=Stage(listed.plan_worthiest, rates),
        take=Stage(listed.follow_policy, tables),
        parts=parts,
        nanoseconds=assessing + rates.size,
        policies=tuple(policies),
    )


def _policies_against_one_rival(test: SequentialTest) -> list[Policy]:
    capped = CappedExponents(test.model, test.aim)
    wanted = test.aim > 0
    if len(wanted) > MOST_HYPOTHESES_FOR_ALL_PAIRS:
        times = capped.times(test.policies)
        wanted &= times > LAGGING * np.median(times, axis=1, keepdims=True)
    return [policy for *_, policy in capped.fastest_policies(wanted)]
