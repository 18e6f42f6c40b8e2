"""How fast a goal's value grows as each budget's rate is raised.

The value is concave in the rates, and a dual price is one of its slopes. At a kink there are many,
and only the least is what more budget would buy. So each price is read just beyond the rate.
"""

import math
from dataclasses import replace

import numpy as np

from regionlab.model.assumptions import axis_kinds
from regionlab.model.budget import Budget
from regionlab.model.budget_rows import budget_rows
from regionlab.model.model import Model
from regionlab.model.values import Floats
from regionlab.region.oracles.protocol import Pairs
from regionlab.region.queries.achievable_set import reach_maker
from regionlab.region.queries.goals import Goal
from regionlab.region.queries.pareto import FloorsTooHighError, optimum

# How far beyond, as a share of the rate. An interior-point solver blurs any nearer kink.
LINEAR_STEP, CONIC_STEP = 1e-6, 1e-4
# A budget whose whole rate is worth less than this share of the value has no price.
LINEAR_NOISE, CONIC_NOISE = 1e-11, 1e-6
# From a rate of 0, a gain of this share of the value beyond what the slope explains is a jump.
JUMP = 1e-3


def shadow_prices(model: Model, pairs: Pairs, goal: Goal) -> Floats:
    """The right derivative of the value in each rate. It is infinite where the value jumps."""
    if not model.budgets or not goal.weights.any():
        return np.zeros(len(model.budgets))
    step, noise = (LINEAR_STEP, LINEAR_NOISE) if model.is_polyhedral else (CONIC_STEP, CONIC_NOISE)
    value, prices = _value_and_prices(model, pairs, goal)
    prices[prices * model.rates <= noise * value] = 0
    doubtful = prices > 0
    if doubtful.sum() > 2 and _is_smooth(model, pairs, goal, prices, step):
        doubtful[:] = False
    for index in np.flatnonzero(doubtful | ((model.rates == 0) & model.costs.any(axis=1))):
        rate, costs = model.rates[index], model.costs[index]
        extra = step * (rate or costs[costs > 0].min())
        richer = _with_rates(model, model.rates + extra * (np.arange(len(prices)) == index))
        new_value, new_prices = _value_and_prices(richer, pairs, goal)
        price = new_prices[index]
        if rate == 0:
            jumps = new_value - price * extra > value + JUMP * new_value or math.isinf(new_value)
            prices[index] = math.inf if jumps else price
        elif price < prices[index] * (1 - 10 * step):
            prices[index] = price if price > prices[index] * 10 * step else 0
    return prices


def _is_smooth(model: Model, pairs: Pairs, goal: Goal, prices: Floats, step: float) -> bool:
    """Two solves in place of one a budget. Moving the rates up and down a random direction picks
    the two extreme slopes along it, and these agree only where there is no kink."""
    priced = prices > 0
    move = step * priced * np.random.default_rng(0).uniform(0.5, 1.5, len(prices))
    for factors in (1 + move, 1 - move):
        try:
            slopes = _value_and_prices(_with_rates(model, factors * model.rates), pairs, goal)[1]
        except FloorsTooHighError:
            return False
        if not np.allclose(slopes[priced], prices[priced], rtol=10 * step, atol=0):
            return False
    return True


def _with_rates(model: Model, rates: Floats) -> Model:
    budgets = zip(model.budgets.items(), rates.tolist(), strict=True)
    return model.replace(
        budgets={name: Budget(b.cost, rate, b.norm) for (name, b), rate in budgets}
    )


def _value_and_prices(model: Model, pairs: Pairs, goal: Goal) -> tuple[float, Floats]:
    # A source that a rate of 0 held back may make an axis unbounded.
    unbounded = axis_kinds(model)[1]
    kept = np.array([not unbounded[pair] for pair in pairs])
    prices = np.zeros(len(model.budgets))
    if not goal.weights[kept].any() or (goal.kind != "ray" and goal.weights[~kept].any()):
        return math.inf, prices
    reach = reach_maker(model)([pair for pair in pairs if not unbounded[pair]])
    best = optimum(reach, replace(goal, weights=goal.weights[kept], floors=goal.floors[kept]))
    # With the goal's dual weights, the prices of that weighted sum complete a dual solution.
    np.add.at(prices, budget_rows(model).budgets, reach.oracle.maximize(best.duals[None]).prices[0])
    return best.value, prices
