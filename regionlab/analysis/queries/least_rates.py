"""The cheapest way to a target that is out of reach: the rate of one budget that would do."""

import math

import numpy as np

from regionlab.analysis.queries.rates import ZeroRates, most_spending, with_rate
from regionlab.model.values import Floats
from regionlab.programs.optima.achievable_set import AchievableSet, achievable_set
from regionlab.programs.oracles.choice import OracleMaker
from regionlab.programs.oracles.protocol import Pairs
from regionlab.support.errors import SolverError
from regionlab.support.progress import report_progress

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


class LeastRates:
    """Each budget's least rate at which, with the others unchanged, every target so far is met.

    Each takes solves of its own, so unless `every` budget is asked for, only the most promising
    are followed.
    """

    def __init__(self, maker: OracleMaker, zero_rates: ZeroRates, every: bool) -> None:
        self._maker, self._zero_rates = maker, zero_rates
        self._ample, self._every = most_spending(maker.model), every
        # Infinite if no rate is enough, and NaN for a budget that is not followed to the end.
        self._rates = maker.model.rates.astype(float)

    def by_name(self) -> dict[str, float | None]:
        """None where no rate is enough. Budgets that were not followed are left out."""
        named = zip(self._maker.model.budgets, self._rates.tolist(), strict=True)
        return {name: r if r < math.inf else None for name, r in named if not math.isnan(r)}

    def require(
        self,
        pairs: Pairs,
        achievable: AchievableSet,
        target: Floats,
        factor: float,
        prices: Floats,
    ) -> None:
        """Only `factor` × `target` is achievable now. `prices` are that factor's shadow prices."""
        model = self._maker.model
        # The multiple of the target is concave in a rate, so it stays below its tangent.
        spare = np.maximum(self._ample - model.rates, 0)
        gain = np.multiply(prices, spare, out=np.zeros(len(spare)), where=spare > 0)
        self._rates[factor + gain * PRICE_ERROR < 1 - achievable.accuracy] = np.inf
        hopeful = np.flatnonzero(np.isfinite(self._rates)).tolist()
        many = MANY if self._maker.uses_cvxpy else max(MANY, QUICK_SOLVES // len(model.hypotheses))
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
                needed = self._least(budget, pairs, achievable, target)
            except SolverError:  # The verdict stands without this budget's rate.
                needed = math.nan
            self._rates[budget] = np.maximum(self._rates[budget], needed)

    def _least(self, budget: int, pairs: Pairs, achievable: AchievableSet, target: Floats) -> float:
        maker = self._maker
        if maker.model.rates[budget] == 0:
            maker = self._zero_rates.opened(budget)
            # Any positive rate meets the target on the axes that it makes unbounded.
            kept = [k for k, pair in enumerate(pairs) if pair in maker.bounded_pairs[pair[0]]]
            pairs, target = [pairs[k] for k in kept], target[kept]
            achievable = achievable_set(maker, pairs)
        # A program is scaled for one rate, so a far higher one gets a program of its own.
        while True:
            rate = float(maker.model.rates[budget])
            most = min(2 * self._ample[budget] / rate, WIDEST_RANGE)
            if (multiple := achievable.least_rate(budget, target, most)) is not None:
                return rate * max(multiple, LEAST_POSITIVE)
            if most < WIDEST_RANGE:
                return math.inf
            raised = with_rate(maker.model, budget, rate * WIDEST_RANGE / 2)
            maker = OracleMaker(raised, constraints=maker.constraints)
            achievable = achievable_set(maker, pairs)
