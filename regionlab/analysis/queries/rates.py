"""The same problem at other rates of its budgets."""

from functools import cached_property

import numpy as np

from regionlab.model.budget import Budget
from regionlab.model.model import Model
from regionlab.model.values import Bools, Floats
from regionlab.programs.oracles.choice import OracleMaker
from regionlab.programs.oracles.protocol import Pairs

# A rate that buys less than this share of its cheapest source is too small to scale a program by.
NEARLY_ZERO = 1e-9


def with_rates(model: Model, rates: Floats) -> Model:
    named = zip(model.budgets.items(), rates.tolist(), strict=True)
    changed = {name: Budget(b.cost, rate, b.norm) for (name, b), rate in named if rate != b.rate}
    return model.replace(budgets=model.budgets | changed)


def with_rate(model: Model, budget: int, rate: float) -> Model:
    return with_rates(model, np.where(np.arange(len(model.rates)) == budget, rate, model.rates))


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
        self._maker, model = maker, maker.model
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
        return not maker.uses_cvxpy and set(pairs) <= set(maker.bounded_pairs[pairs[0][0]])

    def _opening(self, budgets: Bools) -> OracleMaker:
        model = self._maker.model
        rates = np.where(budgets, typical_rates(model), model.rates)
        return OracleMaker(with_rates(model, rates), constraints=self._maker.constraints)
