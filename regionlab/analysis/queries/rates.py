"""The same problem at other rates of its budgets, and the least rate that reaches a target."""

import math
from dataclasses import replace
from itertools import compress

import numpy as np

from regionlab.model.budget import Budget
from regionlab.model.model import Model
from regionlab.model.values import Bools, Floats
from regionlab.programs.optima import Goal, Objective, achievable_set, ray_goal
from regionlab.programs.oracles.choice import OracleMaker
from regionlab.programs.oracles.linear_oracle import program_for
from regionlab.programs.oracles.linear_program import LinearProgram
from regionlab.programs.oracles.protocol import Pairs
from regionlab.support.errors import SolverError
from regionlab.support.progress import report_progress
from regionlab.support.tolerances import CONIC_ERROR

# The rate given where any positive one would do, as a share of the rate that is tried first.
LEAST_POSITIVE = 1e-12
# If more than MANY budgets might do, only the FEW most promising are followed.
MANY, FEW = 50, 6
# Linear programs are quick, so more are followed while budgets × hypotheses stays within this.
QUICK_SOLVES = 1000
# The largest multiple of a rate that one program looks at.
WIDEST_RANGE = 1e5
# A price of a curved program is surely within this factor of the true one.
PRICE_ERROR = 1.01
MAX_NEWTON_STEPS = 60


def with_rates(model: Model, rates: Floats) -> Model:
    named = zip(model.budgets.items(), rates.tolist(), strict=True)
    changed = {name: Budget(b.cost, rate, b.norm) for (name, b), rate in named if rate != b.rate}
    return model.replace(budgets=model.budgets | changed)


def with_rate(model: Model, budget: int, rate: float) -> Model:
    return with_rates(model, np.where(np.arange(len(model.rates)) == budget, rate, model.rates))


def opening(maker: OracleMaker, budgets: Bools) -> OracleMaker:
    """With each of these budgets at what it would spend on its dearest source alone."""
    model = maker.model
    dearest = (model.costs * model.availability.chances).max(axis=1)
    return maker.for_model(with_rates(model, np.where(budgets, dearest, model.rates)))


def most_spending(model: Model) -> Floats:
    """A rate for each budget at which it cannot bind, whatever its norm."""
    dearest = -np.sort(-model.costs, axis=1)[:, : model.most_at_once]
    return np.minimum(dearest.sum(axis=1), model.costs @ model.availability.chances)


def value_and_prices(
    maker: OracleMaker, rates: Floats, pairs: Pairs, goal: Goal
) -> tuple[float, Floats]:
    """A goal's value at these rates, and a dual price for a unit of each."""
    maker = maker.for_model(with_rates(maker.model, rates))
    kept = _are_bounded(maker, pairs)
    if goal.objective is not Objective.RAY and goal.weights[~kept].any():
        return math.inf, 0 * rates
    achievable = achievable_set(maker, [*compress(pairs, kept)])
    best = achievable.optimum(replace(goal, weights=goal.weights[kept], floors=goal.floors[kept]))
    return best.value, achievable.program.prices_by_budget(best) / np.where(rates > 0, rates, 1)


def _are_bounded(maker: OracleMaker, pairs: Pairs) -> Bools:
    """A source that a rate of 0 held back may make an axis unbounded."""
    return np.array([pair in maker.bounded_pairs[pair[0]] for pair in pairs], dtype=bool)


def least_rates(
    maker: OracleMaker,
    program: LinearProgram,
    target: Floats,
    factor: float,
    prices: Floats,
    so_far: Floats,
    every: bool,
) -> Floats:
    """Each budget's least rate, from `so_far` up, at which `target` is met with the others as they
    are. Only `factor` × `target` is met now, and `prices` are that factor's shadow prices.

    A rate is infinite if none is enough. Each takes solves of its own, so unless `every` budget is
    asked for, all but the most promising may be left at NaN.
    """
    model, ample = maker.model, most_spending(maker.model)
    # The multiple of the target is concave in a rate, so it stays below its tangent.
    spare = np.maximum(ample - model.rates, 0)
    gain = np.multiply(prices, spare, out=np.zeros(len(spare)), where=spare > 0)
    rates = np.where(factor + gain * PRICE_ERROR < 1 - program.accuracy, np.inf, so_far)
    hopeful = np.flatnonzero(np.isfinite(rates)).tolist()
    many = max(MANY, QUICK_SOLVES // len(model.hypotheses)) if maker.is_exact else MANY
    if len(hopeful) > many and not every:
        hopeful.sort(key=lambda budget: -prices[budget] * (model.rates[budget] or spare[budget]))
        rates[hopeful[FEW:]], hopeful = np.nan, hopeful[:FEW]
    for done, k in enumerate(hopeful, start=1):
        report_progress(f"Finding the rate that would do: budget {done:,} of {len(hopeful):,}")
        try:
            rates[k] = max(rates[k], _least_rate(maker, program, target, k, ample[k]))
        except SolverError:  # The verdict stands without this budget's rate.
            rates[k] = np.nan
    return rates


def _least_rate(
    maker: OracleMaker, program: LinearProgram, target: Floats, budget: int, ample: float
) -> float:
    rate = float(maker.model.rates[budget])
    if rate == 0:
        maker = opening(maker, np.arange(program.budget_count) == budget)
    elif not maker.is_exact:
        return _least_by_newton(maker, program.pairs, target, budget, ample)
    else:
        most = min(2 * ample / rate, WIDEST_RANGE)
        with program.rate_between(budget, 0, most):
            factor = program.ray(target).value if target.any() else 1.0
            if factor >= 1 - program.accuracy:
                costs = np.eye(1, program.budget_count, budget)[0]
                cheapest = program.weighted_sum(0 * target, target * min(factor, 1), costs)
                return rate * max(float(cheapest.rates[budget]), LEAST_POSITIVE)
        if most < WIDEST_RANGE:
            return math.inf
        # A program is scaled for one rate, so a far higher one gets a program of its own.
        maker = maker.for_model(with_rate(maker.model, budget, rate * WIDEST_RANGE / 2))
    kept = _are_bounded(maker, program.pairs)
    program = program_for(maker.items, [*compress(program.pairs, kept)])
    return _least_rate(maker, program, target[kept], budget, ample)


def _least_by_newton(
    maker: OracleMaker, pairs: Pairs, target: Floats, budget: int, ample: float
) -> float:
    """The multiple of the target is concave in the rate, so a tangent never leads past the root."""
    rates = maker.model.rates.copy()
    least = LEAST_POSITIVE * rates[budget]
    for _ in range(MAX_NEWTON_STEPS):
        rate = float(rates[budget])
        factor, prices = value_and_prices(maker, rates, pairs, ray_goal(target))
        slope = float(prices[budget])
        if abs(factor - 1) <= CONIC_ERROR / 2 or (factor > 1 and rate <= least):
            return rate
        if factor < 1 and factor + slope * (ample - rate) * PRICE_ERROR < 1:
            return math.inf
        rates[budget] = max(rate + (1 - factor) / slope if slope else 0, rate / 100, least)
    raise SolverError("the search for a rate did not end.")
