"""What more of a budget buys: its shadow price, and the least rate that reaches a target.

A goal's value is concave in the rates, and a dual price is one of its slopes. At a kink there are
many, and only the least is what more budget would buy. A linear program gives that one exactly,
through `LinearProgram.tangent`. Where that cannot serve, the price is read just past the rate.
"""

import math
from contextlib import suppress
from dataclasses import replace
from itertools import compress

import numpy as np

from regionlab.model.budget import Budget
from regionlab.model.model import Model
from regionlab.model.values import Bools, Floats, Ints
from regionlab.programs.optima import Goal, Objective, achievable_set, ray_goal
from regionlab.programs.oracles.choice import OracleMaker
from regionlab.programs.oracles.linear_oracle import program_for
from regionlab.programs.oracles.linear_program import LinearProgram, Solution
from regionlab.programs.oracles.protocol import Pairs
from regionlab.support.errors import InputError, SolverError
from regionlab.support.progress import report_progress
from regionlab.support.tolerances import CONIC_ERROR, ROUNDING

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
# A rate that buys less than this share of its cheapest source is too small to scale a program by.
NEARLY_ZERO = 1e-9
# One budget's basis often serves hundreds of others, but finding out costs several solves.
SOLVES_PER_RANGING = 8
# The first step past a rate, as a share of it. A conic solver blurs a kink that is nearer.
STEP = 1e-4
# From 0 the value starts out straight, so a long step costs nothing, and keeps more digits.
STEP_FROM_ZERO = 0.1
# Each further step is this share of the last.
SHRINKING, MAX_STEPS = 0.03, 8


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


class Pricer:
    """A budget of rate 0 is *closed*: its sources are in none of the model's programs. It is priced
    in a program in which it is open, with its ρ held where it has its own rate again."""

    def __init__(self, maker: OracleMaker) -> None:
        self._maker, model = maker, maker.model
        spent = model.costs * model.availability.chances
        cheapest = np.where(spent > 0, spent, np.inf).min(axis=1)
        self._is_closed = (model.rates < NEARLY_ZERO * cheapest) & (cheapest < np.inf)
        self._opened = opening(maker, self._is_closed) if self._is_closed.any() else maker

    def shadow_prices(self, program: LinearProgram, goal: Goal, best: Solution) -> Floats:
        """By budget, per unit of its rate. A price is infinite where the value jumps."""
        maker, opened, pairs = self._maker, self._opened, program.pairs
        rates, goal = maker.model.rates, replace(goal, floors=np.minimum(goal.floors, best.point))
        prices, paid = np.zeros(len(rates)), np.flatnonzero(rates > 0)
        if not len(rates) or not goal.weights.any():
            return prices
        if goal.objective is Objective.FAIR and best.value == 0:
            # Such a mean has no gradient. It starts to rise only where its least exponent does.
            of_least = self.shadow_prices(program, replace(goal, objective=Objective.RAY), best)
            for budget in np.flatnonzero(of_least).tolist():
                prices[budget] = self._slope_past_rate(budget, pairs, goal, 0)
            return prices
        if not maker.is_exact:
            prices[paid] = program.prices_by_budget(best)[paid] / rates[paid]
            prices = self._least_slopes(pairs, goal, best.value, prices)
        elif len(paid):
            prices[paid] = _derivatives(program, goal, best, paid) / rates[paid]
        closed = np.flatnonzero(self._is_closed)
        if len(closed) and opened.is_exact and (opened.is_unbounded == maker.is_unbounded).all():
            program, units = program_for(opened.items, pairs), opened.model.rates[closed]
            with program.rate_between(closed, rates[closed] / units, rates[closed] / units):
                prices[closed] = _derivatives(program, goal, best, closed) / units
        else:
            for budget in closed.tolist():
                prices[budget] = self._slope_past_rate(budget, pairs, goal, best.value)
        return prices

    def _least_slopes(self, pairs: Pairs, goal: Goal, value: float, duals: Floats) -> Floats:
        """The right derivatives of a conic program, whose duals are the middle slopes at a kink."""
        maker, rates = self._maker, self._maker.model.rates
        prices = np.where(duals * rates > 10 * CONIC_ERROR * value, duals, 0)
        is_priced = prices > 0
        if is_priced.sum() > 2:
            # Two solves in place of one a budget. Moving all rates up and down a random direction
            # picks the two extreme dual solutions along it, which agree only if there is no kink.
            move = STEP * is_priced * np.random.default_rng(0).uniform(0.5, 1.5, len(rates))
            moved = rates * (1 + move), rates * (1 - move)
            slopes = (value_and_prices(maker, each, pairs, goal)[1] * is_priced for each in moved)
            # Either error means that the floors, or added constraints, need the rates.
            with suppress(InputError, SolverError):
                if all(np.allclose(each, prices, rtol=10 * STEP, atol=0) for each in slopes):
                    return prices
        for budget in np.flatnonzero(is_priced).tolist():
            # The dual price is itself a slope at the rate, and stands if the solver stalls past it.
            with suppress(SolverError):
                price = self._slope_past_rate(budget, pairs, goal, value)
                if price < prices[budget] * (1 - 10 * STEP):
                    prices[budget] = price if price > prices[budget] * 10 * STEP else 0
        return prices

    def _slope_past_rate(self, budget: int, pairs: Pairs, goal: Goal, value: float) -> float:
        """The step shrinks until the tangent past it meets the value at the rate, so that no kink
        lies between. Infinite if none does: the value jumps, or rises with an infinite slope."""
        rates, step = self._maker.model.rates, STEP * self._maker.model.rates[budget]
        if self._is_closed[budget]:
            step = STEP_FROM_ZERO * self._opened.model.rates[budget]
        for extra in step * SHRINKING ** np.arange(MAX_STEPS):
            raised = rates + extra * (np.arange(len(rates)) == budget)
            reached, prices = value_and_prices(self._maker, raised, pairs, goal)
            if reached * (1 - CONIC_ERROR) - value <= prices[budget] * extra * (1 + 10 * STEP):
                return float(prices[budget])
        return math.inf


def _derivatives(program: LinearProgram, goal: Goal, best: Solution, budgets: Ints) -> Floats:
    """The right derivative in each of these budgets' ρ."""
    if goal.objective is Objective.FAIR:
        # The fair point has the same optimality conditions as the sum along its gradient.
        goal = Goal(Objective.WEIGHTED, goal.gradient(best.point), goal.floors)

    def duals(solution: Solution) -> Floats:
        return program.prices_by_budget(solution)[budgets]

    # Any dual solution bounds the derivatives from above.
    slopes = duals(goal.solved_in(program))
    slopes[slopes <= ROUNDING * best.value] = 0
    priced = np.flatnonzero(slopes)
    if not program.is_degenerate():
        return slopes
    with program.tangent():
        is_settled = slopes == 0
        for done, k in enumerate((k for k in priced.tolist() if not is_settled[k]), start=1):
            report_progress(f"Pricing the budgets: {(~is_settled).sum():,} are left")
            # Where gains tie to twelve digits, HiGHS may find no end. The dual then stands.
            with suppress(SolverError):
                with program.rate_between(budgets[k], 1, 1):
                    raised = goal.solved_in(program)
                slopes[duals(raised) <= ROUNDING * slopes] = 0
                slopes[k] = slopes[k] and raised.value
                is_settled |= slopes == 0
                is_settled[k] = True
                if done % SOLVES_PER_RANGING == 0:
                    unmoved = duals(goal.solved_in(program))
                    is_exact = program.has_exact_price(budgets) & ~is_settled
                    slopes[is_exact], is_settled[is_exact] = unmoved[is_exact], True
    return slopes
