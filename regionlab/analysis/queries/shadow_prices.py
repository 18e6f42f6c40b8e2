"""How fast a goal's value grows as each budget's rate is raised: its right derivative.

The value is concave in the rates, and a dual price is one of its slopes. At a kink there are many,
and only the least is what more budget would buy. A linear program gives that one exactly, through
`LinearProgram.tangent`. For curved programs, see `curved_prices.py`.
"""

import math
from contextlib import ExitStack, suppress
from dataclasses import replace

import numpy as np

from regionlab.analysis.queries.curved_prices import curved_prices, price_past_rate
from regionlab.analysis.queries.rates import ZeroRates
from regionlab.model.values import Floats, Ints
from regionlab.programs.optima.achievable_set import AchievableSet, LinearSet
from regionlab.programs.optima.goals import Goal
from regionlab.programs.optima.pareto import GoalOptimum
from regionlab.programs.oracles.choice import OracleMaker
from regionlab.programs.oracles.linear_oracle import LinearOracle
from regionlab.programs.oracles.linear_program import LinearProgram, LinearSolution
from regionlab.programs.oracles.protocol import Pairs
from regionlab.support.errors import SolverError
from regionlab.support.progress import report_progress
from regionlab.support.tolerances import ACCURACY

# A budget whose whole rate is worth less than this share of the value has no price.
NOISE = 1e-12
# One budget's basis often serves hundreds of others, but finding out costs several solves.
SOLVES_PER_RANGING = 8


def shadow_prices(
    maker: OracleMaker,
    zero_rates: ZeroRates,
    pairs: Pairs,
    achievable: AchievableSet,
    goal: Goal,
    best: GoalOptimum,
    most_refined: float = math.inf,
) -> Floats:
    """By budget, per unit of its rate. A price is infinite where the value jumps.

    At a kink with more than `most_refined` priced budgets, each gets one of its slopes there.
    """
    model = maker.model
    prices = np.zeros(len(model.budgets))
    if not model.budgets or not goal.weights.any():
        return prices
    goal = replace(goal, floors=np.minimum(goal.floors, best.solution.point))
    paid = np.flatnonzero(model.rates > 0)
    if not isinstance(achievable, LinearSet):
        prices = curved_prices(maker, pairs, achievable, goal, best)
    elif len(paid):
        slopes = _derivatives(achievable.program, goal, best, paid, most_refined)
        prices[paid] = slopes / model.rates[paid]

    closed = np.flatnonzero(zero_rates.closed & (prices == 0))
    if len(closed) and zero_rates.share_a_program(pairs):
        every = np.flatnonzero(zero_rates.closed)
        opened = zero_rates.all_opened
        found = _from_zero(opened, every, zero_rates.shares[every], pairs, goal, best)
        prices[closed] = found[np.isin(every, closed)]
        return prices
    for budget in closed.tolist():
        opened = zero_rates.opened(budget)
        # A source that the rate of 0 held back may make an axis unbounded.
        kept = np.array([pair in opened.bounded_pairs[pair[0]] for pair in pairs])
        rest = replace(goal, weights=goal.weights[kept], floors=goal.floors[kept])
        bounded = [pair for pair, is_kept in zip(pairs, kept, strict=True) if is_kept]
        if not rest.weights.any() or (goal.kind != "ray" and goal.weights[~kept].any()):
            prices[budget] = math.inf
        elif opened.uses_cvxpy:
            prices[budget] = price_past_rate(maker, budget, bounded, rest, best.value)
        else:
            at = replace(best, solution=replace(best.solution, point=best.solution.point[kept]))
            alone = np.array([budget])
            prices[alone] = _from_zero(opened, alone, zero_rates.shares[alone], bounded, rest, at)
    return prices


def _from_zero(
    opened: OracleMaker, budgets: Ints, shares: Floats, pairs: Pairs, goal: Goal, best: GoalOptimum
) -> Floats:
    program = LinearOracle(opened.items, pairs).program
    with program.rate_between(budgets, shares, shares):
        if goal.floors.any():
            # A program takes only floors that it has itself found a way to meet.
            program.ray(goal.floors)
        return _derivatives(program, goal, best, budgets) / opened.model.rates[budgets]


def _derivatives(
    program: LinearProgram,
    goal: Goal,
    best: GoalOptimum,
    budgets: Ints,
    most_refined: float = math.inf,
) -> Floats:
    """The right derivative in each of these budgets' ρ."""
    is_cusp = goal.kind == "fair" and best.value == 0
    linear = goal
    if goal.kind == "fair" and not is_cusp:
        # The fair point has the same optimality conditions as the sum along its gradient.
        linear = Goal("weighted", goal.gradient(best.solution.point), goal.floors)
    with ExitStack() as stack:
        stack.enter_context(program.floors(goal.floors))
        at_rate = _solve(program, linear)
        if at_rate.value > best.value + 100 * ACCURACY * at_rate.value and not is_cusp:
            return np.full(len(budgets), math.inf)
        # Any dual solution bounds the derivatives from above.
        slopes = _by_budget(program, at_rate)[budgets]
        slopes[slopes <= NOISE * best.value] = 0
        if not is_cusp and (np.count_nonzero(slopes) > most_refined or not program.is_degenerate()):
            return slopes
        stack.enter_context(program.tangent())
        priced = np.flatnonzero(slopes)
        if len(priced) > 2 and not is_cusp and _has_no_kink(program, linear, budgets[priced]):
            return slopes
        is_settled, solves = slopes == 0, 0
        for done, k in enumerate(priced.tolist()):
            if is_settled[k]:
                continue
            report_progress(f"Pricing budget {done + 1:,} of {len(priced):,}")
            # Where gains tie to twelve digits, HiGHS may find no end. The dual then stands.
            with suppress(SolverError):
                with program.rate_between(budgets[k], 1, 1):
                    raised = _solve(program, linear)
                    slopes[_by_budget(program, raised)[budgets] <= NOISE * slopes] = 0
                    if slopes[k] > 0:
                        slopes[k] = (
                            _at_cusp(program, goal, best, raised) if is_cusp else raised.value
                        )
                is_settled |= slopes == 0
                is_settled[k], solves = True, solves + 1
                if solves % SOLVES_PER_RANGING == 0 and not is_cusp:
                    duals = _by_budget(program, _solve(program, linear))[budgets]
                    is_exact = program.has_exact_price(budgets) & ~is_settled
                    slopes[is_exact], is_settled[is_exact] = duals[is_exact], True
    return slopes


def _solve(program: LinearProgram, goal: Goal) -> LinearSolution:
    solve = program.weighted_sum if goal.kind == "weighted" else program.ray
    return solve(goal.weights)


def _by_budget(program: LinearProgram, solution: LinearSolution) -> Floats:
    rows = program.columns.budget_of
    return np.bincount(rows, solution.budget_prices, program.budget_count).astype(float)


def _has_no_kink(program: LinearProgram, goal: Goal, budgets: Ints) -> bool:
    """Two solves in place of one a budget. Moving all rates up and down a random direction picks
    the two extreme dual solutions along it, and these agree only where there is just one."""
    move = np.random.default_rng(0).uniform(0.5, 1.5, len(budgets))
    duals = []
    for change in (move, -move):
        with program.rate_between(budgets, change, change):
            try:
                duals.append(_by_budget(program, _solve(program, goal))[budgets])
            except SolverError:  # The floors, or the added rows, need all of some rate.
                return False
    return bool(np.allclose(duals[0], duals[1], rtol=ACCURACY, atol=0))


def _at_cusp(
    program: LinearProgram, goal: Goal, best: GoalOptimum, raised: LinearSolution
) -> float:
    """A geometric mean of 0 that starts to rise does so like a root, unless every one of its
    exponents starts from 0. It then rises in proportion, at the fair point of the rates of change.
    """
    from regionlab.programs.optima.fair import fairest_mixture

    if best.solution.point[goal.weights > 0].any():
        return math.inf
    fairest = fairest_mixture(goal, raised.point, lambda w: program.weighted_sum(w).point)[0]
    return goal.value(fairest)
