"""A greedy rule gives each part a worth. This chooses how to act on it for a given model."""

from collections.abc import Callable, Sequence
from dataclasses import replace

import numpy as np

from regionlab.model.model import Group
from regionlab.model.policy import Policy
from regionlab.sequential.procedure import SequentialTest
from regionlab.sequential.sampling import budgets
from regionlab.sequential.sampling.actions import action_tables, can_list_actions, take_best
from regionlab.sequential.sampling.capped_exponents import CappedExponents
from regionlab.sequential.sampling.policies import part_rates, plan_worthiest, policy_sampler
from regionlab.sequential.sampling.prices import price_stage
from regionlab.sequential.sampling.sampler import NO_PLAN, SKIPPED, Sampler, Stage

# The stage that gives these parts their worth, and a rough cost of it in nanoseconds.
Appraiser = Callable[[SequentialTest, Sequence[Group]], tuple[Stage, float]]
# With few hypotheses and many sources, a short list of policies loses little and is far quicker.
FLEET_HYPOTHESES, FLEET_SOURCES = 5, 50
# A policy for each pair makes M² of them, which is too many to compare past this M.
MOST_HYPOTHESES_FOR_ALL_PAIRS = 12
# A policy that would need this many times its usual time to pass a rival gets help with it.
LAGGING = 1.5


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
    plan = NO_PLAN
    if len(rows):
        plan = budgets.budgeted_plan(model, actions, parts, rows)
        choosing *= (3 + plan.tables.costs.shape[1]) * (2 + len(plan.tables.sets))
    assess, assessing = appraise(test, parts)
    return Sampler(
        assess=assess,
        price=price_stage(test, actions, parts),
        plan=plan,
        take=Stage(take_best, actions),
        parts=parts,
        nanoseconds=assessing + choosing,
    )


def _from_a_list(test: SequentialTest, appraise: Appraiser) -> Sampler:
    follower = policy_sampler(SKIPPED, [*test.policies, *_policies_against_one_rival(test)])
    assess, assessing = appraise(test, follower.parts)
    rates = part_rates(follower.policies, follower.parts)
    plan = Stage(plan_worthiest, rates)
    return replace(follower, assess=assess, plan=plan, nanoseconds=assessing + rates.size)


def _policies_against_one_rival(test: SequentialTest) -> list[Policy]:
    capped = CappedExponents(test.model, test.state_aim)
    wanted = test.state_aim > 0
    if len(wanted) > MOST_HYPOTHESES_FOR_ALL_PAIRS:
        times = capped.times(test.policies)
        wanted &= times > LAGGING * np.median(times, axis=1, keepdims=True)
    return [policy for *_, policy in capped.fastest_policies(wanted)]
