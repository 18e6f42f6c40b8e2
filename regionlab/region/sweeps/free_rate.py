"""One budget's rate as a variable of the linear program, for exact curves and solids."""

import numpy as np

from regionlab.model.model import Model
from regionlab.model.values import Floats
from regionlab.region.constraints import Constraints
from regionlab.region.oracles.choice import oracle_maker
from regionlab.region.oracles.linear_oracle import LinearOracle
from regionlab.region.oracles.linear_program import LinearProgram
from regionlab.region.oracles.protocol import Pairs
from regionlab.region.queries.rates import most_spending, with_rate
from regionlab.support.errors import InputError, require_type, unknown
from regionlab.support.progress import Progress, silent


class FreeRate:
    """The model with one budget raised until it cannot bind. Its ρ then runs from 0 to 1.

    Attributes:
        position: The budget's place in the model.
        ample: The rate at ρ = 1.
        maker: Oracles for the model at that rate.
    """

    def __init__(self, model: Model, budget: str, constraints: Constraints = None) -> None:
        require_type("model", model, Model, "Give a Model, such as rl.load(FILE).")
        if budget not in model.budgets:
            raise unknown("budget", budget, model.budgets)
        self._model, self.position = model, list(model.budgets).index(budget)
        self.ample = float(most_spending(model)[self.position]) or 1.0
        self.maker = oracle_maker(
            with_rate(model, self.position, self.ample), constraints=constraints
        )
        if self.maker.uses_cvxpy:
            raise InputError(
                "the exponents are piecewise linear in a rate only if every budget and constraint "
                "is linear, and here one is not. Sweep a grid of rates instead."
            )

    def program(self, pairs: Pairs, progress: Progress = silent) -> LinearProgram:
        return LinearOracle(self.maker.items, pairs, progress=progress).program

    def rate_costs(self, price: float) -> Floats:
        """For `LinearProgram`: this price per unit of the rate, and none on the other budgets."""
        return price * self.ample * np.eye(1, len(self._model.budgets), self.position)[0]
