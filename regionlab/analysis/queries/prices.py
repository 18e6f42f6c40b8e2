"""How fast a goal's value grows as each budget's rate is raised: its right derivative.

The value is concave in the rates, and a dual price is one of its slopes. At a kink there are many,
and only the least is what more budget would buy. A linear program gives that one exactly, through
`LinearProgram.tangent`. An interior-point solver gives the middle one, so with cones each price is
read again just past the rate.
"""

import math
from contextlib import suppress
from dataclasses import replace

import numpy as np

from regionlab.analysis.queries.rates import ZeroRates, typical_rates, value_and_prices
from regionlab.model.values import Floats, Ints
from regionlab.programs.optima import Goal, Objective, fairest
from regionlab.programs.oracles.choice import OracleMaker
from regionlab.programs.oracles.linear_oracle import program_for
from regionlab.programs.oracles.linear_program import LinearProgram, Solution
from regionlab.programs.oracles.protocol import Pairs
from regionlab.support.errors import InputError, SolverError
from regionlab.support.progress import report_progress
from regionlab.support.tolerances import ACCURACY, CONIC_ERROR, ROUNDING

# One budget's basis often serves hundreds of others, but finding out costs several solves.
SOLVES_PER_RANGING = 8
# The first step past a rate, as a share of it. A conic solver blurs a kink that is nearer.
STEP = 1e-4
# From 0 the value starts out straight, so a long step costs nothing, and keeps more digits.
STEP_FROM_ZERO = 0.1
# Each further step is this share of the last.
SHRINKING, MAX_STEPS = 0.03, 8


def shadow_prices(
    zero_rates: ZeroRates,
    pairs: Pairs,
    program: LinearProgram,
    goal: Goal,
    best: Solution,
    most_refined: float = math.inf,
) -> Floats:
    """By budget, per unit of its rate. A price is infinite where the value jumps.

    At a kink with more than `most_refined` priced budgets, each gets one of its slopes there.
    """
    maker, rates = zero_rates.maker, zero_rates.maker.model.rates
    prices, paid = np.zeros(len(rates)), np.flatnonzero(rates > 0)
    if not len(rates) or not goal.weights.any():
        return prices
    goal = replace(goal, floors=np.minimum(goal.floors, best.point))
    if not maker.is_exact:
        prices[paid] = program.prices_by_budget(best)[paid] / rates[paid]
        prices = _least_slopes(maker, pairs, goal, best.value, prices)
    elif len(paid):
        prices[paid] = _derivatives(program, goal, best, paid, most_refined) / rates[paid]

    is_unpriced = zero_rates.closed & (prices == 0)
    if is_unpriced.any() and zero_rates.share_a_program(pairs):
        closed = np.flatnonzero(zero_rates.closed)
        found = _from_zero(zero_rates, zero_rates.all_opened, closed, pairs, goal, best)
        prices[is_unpriced] = found[is_unpriced[closed]]
        return prices
    for budget in np.flatnonzero(is_unpriced).tolist():
        opened = zero_rates.opened(budget)
        # A source that the rate of 0 held back may make an axis unbounded.
        kept = np.array([pair in opened.bounded_pairs[pair[0]] for pair in pairs])
        rest = replace(goal, weights=goal.weights[kept], floors=goal.floors[kept])
        bounded = [pair for pair, is_kept in zip(pairs, kept, strict=True) if is_kept]
        is_ray = goal.objective is Objective.RAY
        if not rest.weights.any() or (not is_ray and goal.weights[~kept].any()):
            prices[budget] = math.inf
        elif not opened.is_exact:
            prices[budget] = _slope_past_rate(maker, budget, bounded, rest, best.value)
        else:
            alone, at = np.array([budget]), replace(best, point=best.point[kept])
            prices[alone] = _from_zero(zero_rates, opened, alone, bounded, rest, at)
    return prices


def _from_zero(
    zero_rates: ZeroRates,
    opened: OracleMaker,
    budgets: Ints,
    pairs: Pairs,
    goal: Goal,
    best: Solution,
) -> Floats:
    program, shares = program_for(opened.items, pairs), zero_rates.shares[budgets]
    with program.rate_between(budgets, shares, shares):
        return _derivatives(program, goal, best, budgets) / opened.model.rates[budgets]


def _derivatives(
    program: LinearProgram,
    goal: Goal,
    best: Solution,
    budgets: Ints,
    most_refined: float = math.inf,
) -> Floats:
    """The right derivative in each of these budgets' ρ."""
    linear, is_cusp = goal, goal.objective is Objective.FAIR and best.value == 0
    if is_cusp:
        linear = replace(goal, objective=Objective.RAY)
    elif goal.objective is Objective.FAIR:
        # The fair point has the same optimality conditions as the sum along its gradient.
        linear = Goal(Objective.WEIGHTED, goal.gradient(best.point), goal.floors)

    def duals(solution: Solution) -> Floats:
        return program.prices_by_budget(solution)[budgets]

    at_rate = linear.solved_in(program)
    if at_rate.value > best.value + 100 * ACCURACY * at_rate.value and not is_cusp:
        return np.full(len(budgets), math.inf)
    # Any dual solution bounds the derivatives from above.
    slopes = duals(at_rate)
    slopes[slopes <= ROUNDING * best.value] = 0
    priced = np.flatnonzero(slopes)
    if not is_cusp and (len(priced) > most_refined or not program.is_degenerate()):
        return slopes
    with program.tangent():
        if len(priced) > 2 and not is_cusp and _has_one_dual(program, linear, budgets[priced]):
            return slopes
        is_settled, solves = slopes == 0, 0
        for done, k in enumerate(priced.tolist()):
            if is_settled[k]:
                continue
            report_progress(f"Pricing budget {done + 1:,} of {len(priced):,}")
            # Where gains tie to twelve digits, HiGHS may find no end. The dual then stands.
            with suppress(SolverError):
                with program.rate_between(budgets[k], 1, 1):
                    raised = linear.solved_in(program)
                    slopes[duals(raised) <= ROUNDING * slopes] = 0
                    if slopes[k] > 0:
                        slopes[k] = (
                            _at_cusp(program, goal, best, raised) if is_cusp else raised.value
                        )
                is_settled |= slopes == 0
                is_settled[k], solves = True, solves + 1
                if solves % SOLVES_PER_RANGING == 0 and not is_cusp:
                    unmoved = duals(linear.solved_in(program))
                    is_exact = program.has_exact_price(budgets) & ~is_settled
                    slopes[is_exact], is_settled[is_exact] = unmoved[is_exact], True
    return slopes


def _random_moves(count: int) -> tuple[Floats, Floats]:
    """Two solves in place of one a budget. Moving all rates up and down a random direction picks
    the two extreme dual solutions along it, and these agree only where there is no kink."""
    move = np.random.default_rng(0).uniform(0.5, 1.5, count)
    return move, -move


def _has_one_dual(program: LinearProgram, goal: Goal, budgets: Ints) -> bool:
    duals = []
    for move in _random_moves(len(budgets)):
        with program.rate_between(budgets, move, move):
            try:
                duals.append(program.prices_by_budget(goal.solved_in(program))[budgets])
            except SolverError:  # The floors, or the added rows, need all of some rate.
                return False
    return bool(np.allclose(duals[0], duals[1], rtol=ACCURACY, atol=0))


def _at_cusp(program: LinearProgram, goal: Goal, best: Solution, raised: Solution) -> float:
    """A geometric mean of 0 that starts to rise does so like a root, unless every one of its
    exponents starts from 0. It then rises in proportion, at the fair point of the rates of change.
    """
    asked = goal.weights > 0
    if best.point[asked].any():
        return math.inf
    if raised.point[asked].min() <= 0:
        return 0.0
    return goal.value(fairest(goal, raised, program.weighted_sum).point)


def _least_slopes(
    maker: OracleMaker, pairs: Pairs, goal: Goal, value: float, duals: Floats
) -> Floats:
    """The right derivatives of a conic program, from its dual prices."""
    rates = maker.model.rates
    prices = np.where(duals * rates > 10 * CONIC_ERROR * value, duals, 0)
    is_priced = prices > 0
    if is_priced.sum() > 2:
        moved = (rates * (1 + STEP * is_priced * move) for move in _random_moves(len(rates)))
        slopes = (value_and_prices(maker, each, pairs, goal)[1][is_priced] for each in moved)
        # Either error means that the floors, or added constraints, need the rates.
        with suppress(InputError, SolverError):
            if all(np.allclose(each, prices[is_priced], rtol=10 * STEP, atol=0) for each in slopes):
                return prices
    for budget in np.flatnonzero(is_priced).tolist():
        # The dual price is itself a slope at the rate, and stands if the solver stalls past it.
        with suppress(SolverError):
            price = _slope_past_rate(maker, budget, pairs, goal, value)
            if price < prices[budget] * (1 - 10 * STEP):
                prices[budget] = price if price > prices[budget] * 10 * STEP else 0
    return prices


def _slope_past_rate(
    maker: OracleMaker, budget: int, pairs: Pairs, goal: Goal, value: float
) -> float:
    """The step shrinks until the tangent past it goes through the value at the rate, so that no
    kink lies between. Infinite if none does: the value jumps, or rises with an infinite slope."""
    rates = maker.model.rates
    extra = STEP * rates[budget] or STEP_FROM_ZERO * typical_rates(maker.model)[budget]
    for _ in range(MAX_STEPS):
        raised = rates + extra * (np.arange(len(rates)) == budget)
        new_value, prices = value_and_prices(maker, raised, pairs, goal)
        if new_value - value <= prices[budget] * extra * (1 + 10 * STEP) + CONIC_ERROR * new_value:
            return float(prices[budget])
        extra *= SHRINKING
    return math.inf
