"""Shadow prices where a constraint is curved.

An interior-point solver gives the middle of the dual prices at a kink, so each price is read again
just past the rate. The step shrinks until the tangent there passes through the value at the rate.
The value is concave, so no kink then lies between the two.
"""

import math
from contextlib import suppress

import numpy as np

from regionlab.analysis.queries.rates import typical_rates, with_rates
from regionlab.model.budget_rows import budget_rows
from regionlab.model.values import Floats
from regionlab.programs.optima.achievable_set import AchievableSet, achievable_set
from regionlab.programs.optima.goals import Goal
from regionlab.programs.optima.pareto import GoalOptimum, optimum
from regionlab.programs.oracles.choice import OracleMaker
from regionlab.programs.oracles.protocol import Pairs
from regionlab.support.errors import InputError, SolverError

# The first step, as a share of the rate. The solver blurs a kink that is nearer than this.
STEP = 1e-4
# From 0 the value starts out straight, so a long step costs nothing, and keeps more digits.
STEP_FROM_ZERO = 0.1
# Each further step is this share of the last.
SHRINKING, MAX_STEPS = 0.03, 8
# The relative error of a value, and the share of it below which a whole rate's worth is noise.
VALUE_ERROR, NOISE = 1e-7, 1e-6


def curved_prices(
    maker: OracleMaker, pairs: Pairs, achievable: AchievableSet, goal: Goal, best: GoalOptimum
) -> Floats:
    """For the budgets whose rate is positive. The others get 0."""
    prices = _dual_prices(maker, achievable, best)
    prices[prices * maker.model.rates <= NOISE * best.value] = 0
    if np.count_nonzero(prices) > 2 and _has_no_kink(maker, pairs, goal, prices):
        return prices
    for budget in np.flatnonzero(prices).tolist():
        # The dual price is itself a slope at the rate, and stands if the solver stalls past it.
        with suppress(SolverError):
            price = price_past_rate(maker, budget, pairs, goal, best.value)
            if price < prices[budget] * (1 - 10 * STEP):
                prices[budget] = price if price > prices[budget] * 10 * STEP else 0
    return prices


def price_past_rate(
    maker: OracleMaker, budget: int, pairs: Pairs, goal: Goal, value: float
) -> float:
    """Infinite if no step is short enough: the value jumps, or rises with an infinite slope."""
    rates = maker.model.rates
    extra = STEP * rates[budget] or STEP_FROM_ZERO * typical_rates(maker.model)[budget]
    for _ in range(MAX_STEPS):
        raised = rates + extra * (np.arange(len(rates)) == budget)
        new_value, prices = _value_and_prices(maker, raised, pairs, goal)
        explained = prices[budget] * extra
        if new_value - value <= explained * (1 + 10 * STEP) + VALUE_ERROR * new_value:
            return float(prices[budget])
        extra *= SHRINKING
    return math.inf


def _has_no_kink(maker: OracleMaker, pairs: Pairs, goal: Goal, prices: Floats) -> bool:
    """Whether the prices stay the same as all rates move up and down a random direction."""
    priced = prices > 0
    move = STEP * priced * np.random.default_rng(0).uniform(0.5, 1.5, len(prices))
    for factors in (1 + move, 1 - move):
        try:
            slopes = _value_and_prices(maker, factors * maker.model.rates, pairs, goal)[1]
        except (InputError, SolverError):  # The floors, or added constraints, need the rates.
            return False
        if not np.allclose(slopes[priced], prices[priced], rtol=10 * STEP, atol=0):
            return False
    return True


def _value_and_prices(
    maker: OracleMaker, rates: Floats, pairs: Pairs, goal: Goal
) -> tuple[float, Floats]:
    changed = OracleMaker(with_rates(maker.model, rates), constraints=maker.constraints)
    achievable = achievable_set(changed, pairs)
    best = optimum(achievable, goal)
    return best.value, _dual_prices(changed, achievable, best)


def _dual_prices(maker: OracleMaker, achievable: AchievableSet, best: GoalOptimum) -> Floats:
    """With the goal's dual weights, the prices of that weighted sum complete a dual solution."""
    by_row = achievable.oracle.maximize(best.duals[None]).prices[0]
    budgets = budget_rows(maker.model).budgets
    return np.bincount(budgets, by_row, len(maker.model.budgets)).astype(float)
