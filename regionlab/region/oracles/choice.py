"""Which oracle serves a model."""

from collections.abc import Callable
from functools import partial

from regionlab.model.model import Model
from regionlab.region.oracles.protocol import Oracle, Pairs
from regionlab.support.errors import unknown


def oracle_maker(model: Model, name: str = "auto") -> Callable[[Pairs], Oracle]:
    """`name` is "fast", "cvxpy", or "auto": the fast one unless a budget is curved."""
    if name == "fast" or (name == "auto" and model.is_polyhedral):
        from regionlab.region.oracles.fast import FastOracle, Items

        return partial(FastOracle, Items(model))
    if name in ("auto", "cvxpy"):
        from regionlab.region.oracles.cvxpy_oracle import CvxpyOracle
        from regionlab.region.programs import ConstraintSet

        return partial(CvxpyOracle, ConstraintSet(model))
    raise unknown("oracle", name, ["auto", "fast", "cvxpy"])
