"""Checks of a horizon and a seed, for callers that need no simulator."""

from numbers import Integral
from typing import Any

import numpy as np

from regionlab.model import values


def checked_horizon(horizon: Any) -> float:
    slots = values.number("horizon", horizon)
    values.require("horizon", slots, slots >= 1, "A test takes at least one slot: use 1 or more.")
    return slots


def whole_seed(seed: int | np.random.Generator) -> int:
    if isinstance(seed, np.random.Generator):
        return int(seed.integers(2**63))
    if isinstance(seed, Integral) and int(seed) >= 0:  # It may be too large for a float.
        return int(seed)
    return values.count("seed", seed, least=0)
