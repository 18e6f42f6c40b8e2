"""What `optimize` and `check` maximize."""

import math
from dataclasses import dataclass
from typing import Literal

import numpy as np

from regionlab.model.values import Floats


@dataclass(frozen=True, eq=False)
class Goal:
    """Maximize a function of some exponents e, in nats, such that e ≥ floors.

    "weighted": weights·e.
    "ray": the largest t with e ≥ t × weights.
    "fair": the geometric mean of e, with these weights.
    """

    kind: Literal["weighted", "ray", "fair"]
    weights: Floats
    floors: Floats

    def value(self, point: Floats) -> float:
        asked = self.weights > 0
        weights, point = self.weights[asked], point[asked]
        if not asked.any():
            return math.inf
        if self.kind == "weighted":
            return float(weights @ point)
        if self.kind == "ray":
            return float((point / weights).min())
        return float(np.prod(point ** (weights / weights.sum())))

    def gradient(self, point: Floats) -> Floats:
        """That of the geometric mean, at a point that is positive wherever it has a weight."""
        shares = self.weights / self.weights.sum()
        return np.divide(self.value(point) * shares, point, out=0 * shares, where=shares > 0)


def max_min_goal(axes: int) -> Goal:
    return Goal("ray", np.ones(axes), np.zeros(axes))
