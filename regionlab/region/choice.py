"""Which oracle serves a model."""

from collections.abc import Callable
from functools import partial

from regionlab.errors import unknown
from regionlab.model.model import Model
from regionlab.region.oracle import Oracle, Pairs


def oracle_maker(model: Model, name: str = "auto") -> Callable[[Pairs], Oracle]:
    """`name` is "fast", "cvxpy", or "auto": the fast one unless a budget is curved."""
    if name == "fast" or (name == "auto" and model.is_polyhedral):
        from regionlab.region.fast_oracle import FastOracle, Items

        return partial(FastOracle, Items(model))
    if name in ("auto", "cvxpy"):
        from regionlab.region.cvxpy_oracle import CvxpyOracle
        from regionlab.region.programs import ConstraintSet

        return partial(CvxpyOracle, ConstraintSet(model))
    raise unknown("oracle", name, ["auto", "fast", "cvxpy"])
