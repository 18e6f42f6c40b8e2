"""A limit on expected spending per slot: inequality (7) of Hsu and Wang."""

import math
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

from regionlab.errors import InputError
from regionlab.model import values


@dataclass(frozen=True, init=False)
class Budget:
    """‖cost × usage‖ ≤ rate, where usage is how often each source is selected per slot.

    The default norm, 1, is the plain sum. Sources left out of `cost` cost nothing.
    """

    cost: Mapping[str, float]
    rate: float
    norm: float

    def __init__(self, cost: Mapping[str, Any], rate: Any, norm: Any = 1) -> None:
        if not isinstance(cost, Mapping):
            raise InputError("cost: write a cost for each source by name, such as { camera = 4 }.")
        prices = {
            str(source): float(values.non_negative(f"cost.{source}", price, dimensions=(0,)))
            for source, price in cost.items()
        }
        order = float(values.numbers("norm", norm, dimensions=(0,), infinite=True))
        values.require("norm", order, order >= 1, "Use 1 (the sum), more than 1, or inf.")
        object.__setattr__(self, "cost", prices)
        object.__setattr__(self, "rate", float(values.non_negative("rate", rate, dimensions=(0,))))
        object.__setattr__(self, "norm", order)

    @property
    def is_linear(self) -> bool:
        """Whether finitely many linear inequalities state this budget."""
        charged = sum(price > 0 for price in self.cost.values())
        return self.norm in (1, math.inf) or self.rate == 0 or charged <= 1

    def to_json(self) -> dict[str, Any]:
        document: dict[str, Any] = {"cost": dict(self.cost), "rate": self.rate}
        if self.norm != 1:
            document["norm"] = "inf" if self.norm == math.inf else self.norm
        return document
