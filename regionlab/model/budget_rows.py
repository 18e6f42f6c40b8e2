"""A model's budgets, one constraint to a row."""

import math
from dataclasses import dataclass

import numpy as np

from regionlab.model.model import Model
from regionlab.model.values import Floats, Ints


@dataclass(frozen=True, eq=False)
class BudgetRows:
    """‖costs[i] × usage‖ ≤ rates[i] in the norm `norms[i]`, from the budget numbered `budgets[i]`.

    A budget in the maximum norm gives one linear row per source. Budgets that cost nothing give
    no row, and nor do those of rate 0: `Model.affordable` removes their sources instead.
    """

    costs: Floats
    rates: Floats
    norms: Floats
    budgets: Ints


def budget_rows(model: Model) -> BudgetRows:
    costs, norms, owners = [], [], []
    for index, (budget, cost) in enumerate(zip(model.budgets.values(), model.costs, strict=True)):
        if budget.rate == 0 or not cost.any():
            continue
        rows = [cost]
        if budget.norm == math.inf:
            rows = [cost * (np.arange(len(cost)) == source) for source in np.flatnonzero(cost)]
        costs += rows
        norms += [1 if budget.is_linear else budget.norm] * len(rows)
        owners += [index] * len(rows)
    return BudgetRows(
        np.reshape(costs, (-1, len(model.sources))),
        model.rates[owners],
        np.array(norms, dtype=float),
        np.array(owners, dtype=np.int64),
    )
