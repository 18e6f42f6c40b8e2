"""A reading that is 0 or 1."""

from collections.abc import Hashable
from functools import cached_property
from typing import Any

import numpy as np

from regionlab.model import values
from regionlab.model.divergence import differences, excess, logs
from regionlab.model.finite_law import FiniteLaw
from regionlab.model.values import Floats


class Bernoulli(FiniteLaw):
    """A source that reads 0 or 1.

    Args:
        p: The chance of reading 1, under each hypothesis.
    """

    family = "bernoulli"
    keys = parameter_keys = ("p",)

    def __init__(self, p: Any) -> None:
        self.p = values.chances("p", p, dimensions=(1,))

    @classmethod
    def from_scipy(cls, name: str, laws: Any) -> "Bernoulli | None":
        return cls([law.mean() for law in laws]) if name == "bernoulli" else None

    @cached_property
    def pmf(self) -> Floats:
        """[hypothesis, reading]: the chances of 0 and of 1."""
        # Subtracted as typed, since a float near 1 has lost the digits of its complement.
        return np.array([[float(1 - values.typed(chance)), chance] for chance in self.p.tolist()])

    @property
    def table(self) -> Floats:
        return self.pmf

    @cached_property
    def log_table(self) -> Floats:
        return logs(self.pmf)

    def means(self) -> Floats:
        return self.p

    def divergence_table(self) -> Floats:
        by_reading, difference = self.pmf.T, differences(self.p)
        terms = excess(
            by_reading[:, :, None], by_reading[:, None], np.array([-difference, difference])
        )
        return terms[0] + terms[1]

    def pair_key(self, m: int, theta: int) -> Hashable:
        """Exchanging the readings 0 and 1 changes nothing."""
        p, q = values.exact(self.p[m]), values.exact(self.p[theta])
        return self.family, min((p, q), (1 - p, 1 - q))
