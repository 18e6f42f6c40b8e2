"""The same problem at other rates of its budgets, and the least rate that reaches a target."""

import math
from functools import cached_property

import numpy as np

from regionlab.model.budget import Budget
from regionlab.model.model import Model
from regionlab.model.values import Bools, Floats
from regionlab.programs.optima import Goal, achievable_set, ray_goal
from regionlab.programs.oracles.choice import OracleMaker
from regionlab.programs.oracles.linear_oracle import program_for
from regionlab.programs.oracles.linear_program import LinearProgram
from regionlab.programs.oracles.protocol import Pairs
from regionlab.support.errors import SolverError
from regionlab.support.progress import report_progress
from regionlab.support.tolerances import CONIC_ERROR

# A rate that buys less than this share of its cheapest source is too small to scale a program by.
NEARLY_ZERO = 1e-9
# The rate given where any positive one would do, as a share of the budget's typical rate.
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


def value_and_prices(
    maker: OracleMaker, rates: Floats, pairs: Pairs, goal: Goal
) -> tuple[float, Floats]:
    """A goal's value at these rates, and a dual price for a unit of each."""
    changed = OracleMaker(with_rates(maker.model, rates), constraints=maker.constraints)
    achievable = achievable_set(changed, pairs)
    best = achievable.optimum(goal)
    return best.value, achievable.program.prices_by_budget(best) / np.where(rates > 0, rates, 1)


def typical_rates(model: Model) -> Floats:
    """What each budget would spend on its dearest source alone: a unit for its rate."""
    spent = (model.costs * model.availability.chances).max(axis=1)
    return np.where(spent > 0, spent, 1)


def most_spending(model: Model) -> Floats:
    """A rate for each budget at which it cannot bind, whatever its norm."""
    dearest = -np.sort(-model.costs, axis=1)[:, : model.most_at_once]
    return np.minimum(dearest.sum(axis=1), model.costs @ model.availability.chances)


class ZeroRates:
    """A budget of rate 0 removes its sources from a model's programs. To ask what a higher rate
    would buy, it is *opened*: given its typical rate, of which a program can then allow any share.
    """

    def __init__(self, maker: OracleMaker) -> None:
        self.maker, model = maker, maker.model
        spent = model.costs * model.availability.chances
        cheapest = np.where(spent > 0, spent, np.inf).min(axis=1)
        self.closed: Bools = (model.rates < NEARLY_ZERO * cheapest) & (cheapest < np.inf)
        # The ρ at which an opened budget has its own rate again.
        self.shares = model.rates / typical_rates(model)
        self._alone: dict[int, OracleMaker] = {}

    def opened(self, budget: int) -> OracleMaker:
        """With this budget open, and the others as they are."""
        if budget not in self._alone:
            self._alone[budget] = self._opening(np.arange(len(self.closed)) == budget)
        return self._alone[budget]

    @cached_property
    def all_opened(self) -> OracleMaker:
        return self._opening(self.closed)

    def share_a_program(self, pairs: Pairs) -> bool:
        """Whether one linear program on these pairs serves them all, as it nearly always does."""
        maker = self.all_opened
        return maker.is_exact and set(pairs) <= set(maker.bounded_pairs[pairs[0][0]])

    def _opening(self, budgets: Bools) -> OracleMaker:
        model = self.maker.model
        rates = np.where(budgets, typical_rates(model), model.rates)
        return OracleMaker(with_rates(model, rates), constraints=self.maker.constraints)


class LeastRates:
    """Each budget's least rate at which, with the others unchanged, every target so far is met.

    Each takes solves of its own, so unless `every` budget is asked for, only the most promising
    are followed.
    """

    def __init__(self, zero_rates: ZeroRates, every: bool) -> None:
        self._maker = maker = zero_rates.maker
        self._zero_rates = zero_rates
        self._ample, self._every = most_spending(maker.model), every
        # Infinite if no rate is enough, and NaN for a budget that is not followed to the end.
        self._rates = maker.model.rates.astype(float)

    def by_name(self) -> dict[str, float | None]:
        """None where no rate is enough. Budgets that were not followed are left out."""
        named = zip(self._maker.model.budgets, self._rates.tolist(), strict=True)
        return {name: r if r < math.inf else None for name, r in named if not math.isnan(r)}

    def require(
        self, pairs: Pairs, program: LinearProgram, target: Floats, factor: float, prices: Floats
    ) -> None:
        """Only `factor` × `target` is achievable now. `prices` are that factor's shadow prices."""
        model = self._maker.model
        # The multiple of the target is concave in a rate, so it stays below its tangent.
        spare = np.maximum(self._ample - model.rates, 0)
        gain = np.multiply(prices, spare, out=np.zeros(len(spare)), where=spare > 0)
        self._rates[factor + gain * PRICE_ERROR < 1 - program.accuracy] = np.inf
        hopeful = np.flatnonzero(np.isfinite(self._rates)).tolist()
        many = max(MANY, QUICK_SOLVES // len(model.hypotheses)) if self._maker.is_exact else MANY
        if len(hopeful) > many and not self._every:
            hopeful.sort(
                key=lambda budget: -prices[budget] * (model.rates[budget] or spare[budget])
            )
            self._rates[hopeful[FEW:]] = np.nan
            del hopeful[FEW:]
        for done, budget in enumerate(hopeful):
            report_progress(
                f"Finding the rate that would do: budget {done + 1:,} of {len(hopeful):,}"
            )
            try:
                needed = self._least(budget, pairs, program, target)
            except SolverError:  # The verdict stands without this budget's rate.
                needed = math.nan
            self._rates[budget] = np.maximum(self._rates[budget], needed)

    def _least(self, budget: int, pairs: Pairs, program: LinearProgram, target: Floats) -> float:
        maker, ample = self._maker, self._ample[budget]
        if maker.model.rates[budget] == 0:
            maker = self._zero_rates.opened(budget)
            # Any positive rate meets the target on the axes that it makes unbounded.
            kept = [k for k, pair in enumerate(pairs) if pair in maker.bounded_pairs[pair[0]]]
            pairs, target = [pairs[k] for k in kept], target[kept]
            program = program_for(maker.items, pairs)
        if not maker.is_exact:
            return _least_by_newton(maker, budget, ample, pairs, target)
        # A program is scaled for one rate, so a far higher one gets a program of its own.
        while True:
            rate = float(maker.model.rates[budget])
            most = min(2 * ample / rate, WIDEST_RANGE)
            with program.rate_between(budget, 0, most):
                factor = program.ray(target).value if target.any() else 1.0
                if factor >= 1 - program.accuracy:
                    costs = np.eye(1, program.budget_count, budget)[0]
                    cheapest = program.weighted_sum(0 * target, target * min(factor, 1), costs)
                    return rate * max(float(cheapest.rates[budget]), LEAST_POSITIVE)
            if most < WIDEST_RANGE:
                return math.inf
            raised = with_rate(maker.model, budget, rate * WIDEST_RANGE / 2)
            maker = OracleMaker(raised, constraints=maker.constraints)
            program = program_for(maker.items, pairs)


def _least_by_newton(
    maker: OracleMaker, budget: int, ample: float, pairs: Pairs, target: Floats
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
