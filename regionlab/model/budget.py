"""A limit on expected spending per slot: inequality (7) of Hsu and Wang."""

import math
from collections.abc import Mapping
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

import numpy as np

from regionlab.model import values
from regionlab.model.values import Floats, Ints
from regionlab.support.errors import InputError

if TYPE_CHECKING:
    from regionlab.model.model import Model


@dataclass(frozen=True, init=False)
class Budget:
    """‖cost × usage‖ ≤ rate, where usage is how often each source is selected per slot.

    The limit holds for the mean over many slots, and not in each one.

    Args:
        cost: What one selection of a source costs, by name. Sources left out cost nothing.
        rate: The most that may be spent per slot, in the unit of the costs.
        norm: The default, 1, limits the sum over the sources. `inf` limits each source by itself,
            and anything between makes the region curved.
    """

    cost: Mapping[str, float]
    rate: float
    norm: float

    def __init__(self, cost: Mapping[str, Any], rate: Any, norm: Any = 1) -> None:
        if not isinstance(cost, Mapping):
            raise InputError("cost: write a cost for each source by name, such as { camera = 4 }.")
        prices = {str(source): _price(source, price) for source, price in cost.items()}
        order = float(values.numbers("norm", norm, dimensions=(0,), infinite=True))
        values.require("norm", order, order >= 1, "Use 1 (the sum), more than 1, or inf.")
        object.__setattr__(self, "cost", prices)
        object.__setattr__(self, "rate", float(values.non_negative("rate", rate, dimensions=(0,))))
        object.__setattr__(self, "norm", order)

    @property
    def is_linear(self) -> bool:
        """Whether finitely many linear inequalities state this budget."""
        if self.norm in (1, math.inf) or self.rate == 0:
            return True
        return sum(price > 0 for price in self.cost.values()) <= 1

    def to_json(self) -> dict[str, Any]:
        document: dict[str, Any] = {"cost": dict(self.cost), "rate": self.rate}
        if self.norm != 1:
            document["norm"] = "inf" if self.norm == math.inf else self.norm
        return document


def _price(source: Any, given: Any) -> float:
    # A model can have millions of costs, and numpy is slow on one number.
    if type(given) in (float, int) and values.SMALLEST_SCALE <= given <= values.LARGEST_NUMBER:
        return float(given)
    return float(values.non_negative(f"cost.{source}", given, dimensions=(0,)))


def spending(usages: Floats, costs: Floats, norms: Floats) -> Floats:
    """[row of `usages`, budget]: the left-hand side of (7)."""
    spent = np.zeros((len(usages), len(norms)))
    for budget, (cost, norm) in enumerate(zip(costs, norms, strict=True)):
        if not cost.any():
            continue
        charges = usages[:, cost > 0] * cost[cost > 0]
        # Divided out, so that high powers stay in range.
        largest = charges.max(axis=1, keepdims=True)
        scaled = np.divide(charges, largest, out=np.zeros_like(charges), where=largest > 0)
        spent[:, budget] = largest[:, 0] * np.linalg.norm(scaled, norm, axis=1)
    return spent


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


def budget_rows(model: "Model") -> BudgetRows:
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
