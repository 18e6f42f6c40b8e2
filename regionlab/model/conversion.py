"""Laws from numpy arrays and frozen scipy.stats distributions."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from regionlab.errors import InputError
from regionlab.model import values
from regionlab.model.laws import (
    Bernoulli,
    Categorical,
    Exponential,
    Gaussian,
    JointCategorical,
    JointGaussian,
    Law,
    Poisson,
)

MAX_OUTCOMES = 100_000


def as_law(given: Any) -> Law:
    """A list of chances is Bernoulli, a table is categorical, and a deeper array is a group."""
    if isinstance(given, Law):
        return given
    if isinstance(given, list | tuple) and given and all(hasattr(law, "rvs") for law in given):
        return _from_scipy(given)
    if hasattr(given, "rvs"):
        raise InputError("give a list of frozen scipy.stats laws, one per hypothesis.")
    array = values.numbers("law", given)
    if array.ndim <= 1:
        return Bernoulli(array)
    return Categorical(array) if array.ndim == 2 else JointCategorical(array)


def _scipy_family(law: Any) -> str:
    if hasattr(law, "dist"):
        return str(law.dist.name)
    return type(law).__name__.removesuffix("_frozen")


def _from_scipy(laws: Sequence[Any]) -> Law:
    families = {_scipy_family(law) for law in laws}
    if families == {"multivariate_normal"}:
        return JointGaussian([law.mean for law in laws], [law.cov for law in laws])
    if families == {"norm"}:
        return Gaussian([law.mean() for law in laws], [law.std() for law in laws])
    if all(hasattr(law, "dist") or hasattr(law, "xk") for law in laws):
        starts, ends = np.array([law.support() for law in laws], dtype=float).T
        if not starts.any():
            if families == {"bernoulli"}:
                return Bernoulli([law.mean() for law in laws])
            if families == {"poisson"}:
                return Poisson([law.mean() for law in laws])
            if families == {"expon"}:
                return Exponential([1 / law.mean() for law in laws])
        if all(hasattr(law, "pmf") for law in laws) and ends.max() - starts.min() < MAX_OUTCOMES:
            outcomes = np.arange(int(starts.min()), int(ends.max()) + 1)
            return Categorical([law.pmf(outcomes) for law in laws], list(map(str, outcomes)))
    raise InputError(
        f"the scipy.stats laws {', '.join(sorted(families))} cannot be used here. Freeze one of "
        "norm, multivariate_normal, poisson or expon (the last two unshifted) for every "
        "hypothesis, or use laws on finitely many whole numbers."
    )
