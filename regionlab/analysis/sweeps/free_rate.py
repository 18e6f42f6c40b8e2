"""One budget's rate as a variable of the linear program, for exact curves and solids."""

import numpy as np

from regionlab.analysis.queries.rates import most_spending, with_rate
from regionlab.model.model import Model
from regionlab.model.values import Floats
from regionlab.programs.constraints import Constraints
from regionlab.programs.oracles.choice import OracleMaker, oracle_maker
from regionlab.support.errors import InputError, unknown


class FreeRate:
    """The model with one budget raised until it cannot bind. Its ρ then runs from 0 to 1.

    Attributes:
        position: The budget's place in the model.
        ample: The rate at ρ = 1.
        maker: Oracles for the model at that rate.
    """

    def __init__(self, model: Model, budget: str, constraints: Constraints = None) -> None:
        if not isinstance(budget, str) or budget not in model.budgets:
            raise unknown("budget", budget, model.budgets)
        self.position = list(model.budgets).index(budget)
        self.ample = float(most_spending(model)[self.position]) or 1.0
        self.maker = oracle_maker(
            with_rate(model, self.position, self.ample), constraints=constraints
        )
        self._makers = {self.ample: self.maker}
        if self.maker.uses_cvxpy:
            raise InputError(
                "the exponents are piecewise linear in a rate only if every budget and constraint "
                "is linear, and here one is not. Sweep a grid of rates instead."
            )

    def maker_at(self, rate: float) -> OracleMaker:
        """For the model at a lower rate, which the constraints must allow."""
        if rate not in self._makers:
            model = with_rate(self.maker.model, self.position, rate)
            self._makers[rate] = OracleMaker(model, constraints=self.maker.constraints)
        return self._makers[rate]

    def costs(self, price: float) -> Floats:
        """For `LinearProgram`: this price on the budget's ρ, and none on the others."""
        return price * np.eye(1, len(self.maker.model.budgets), self.position)[0]
