"""Laws from numpy arrays, pandas tables and frozen scipy.stats distributions."""

from collections.abc import Iterable, Mapping, Sequence
from typing import Any

import numpy as np

from regionlab.model import values
from regionlab.model.laws import (
    Bernoulli,
    Categorical,
    Divergences,
    Exponential,
    Gaussian,
    JointCategorical,
    JointGaussian,
    Law,
    Poisson,
)
from regionlab.support.errors import InputError

MAX_OUTCOMES = 100_000


def by_source(given: Any) -> Mapping[Any, Any]:
    """Names for a list of laws. The columns of a pandas table are sources already."""
    if hasattr(given, "items"):
        return dict(given.items())
    if not isinstance(given, Iterable):
        raise InputError("sources: give a list of them, or a dict by name.")
    return {f"s{position + 1}": law for position, law in enumerate(given)}


def is_one_table(given: Any) -> bool:
    if isinstance(given, list | tuple) and given and isinstance(given[0], list | tuple):
        return not any(isinstance(entry, list | tuple | np.ndarray) for entry in given[0])
    return getattr(given, "ndim", None) == 2


def first_labels(laws: Iterable[Any]) -> list[str] | None:
    """The hypotheses that some pandas rows are labelled with."""
    return next((_labels(law.index) for law in laws if _is_labelled(law)), None)


def _is_labelled(given: Any) -> bool:
    return hasattr(given, "iloc") and given.index.tolist() != list(range(len(given)))


def _labels(index: Any) -> list[str]:
    return [str(label) for label in index]


def _positions(index: Any, hypotheses: Any) -> list[int]:
    labels, names = _labels(index), values.ordered_names("hypotheses", hypotheses)
    if sorted(labels) != sorted(names):
        raise InputError(
            f"its labels {labels} are not the hypotheses {list(names)}. "
            "Make them agree, or go by position with .to_numpy()."
        )
    return [labels.index(name) for name in names]


def as_divergences(given: Any, hypotheses: Any, unit: str) -> Divergences:
    if _is_labelled(given) and given.ndim == 2:
        rows, columns = (_positions(axis, hypotheses) for axis in given.axes)
        given = given.iloc[rows, columns]
    return Divergences(given, unit)


def as_law(given: Any, hypotheses: Any) -> Law:
    """A list of chances is Bernoulli, a table is categorical, and a deeper array is a group."""
    if isinstance(given, Law):
        return given
    if isinstance(given, list | tuple) and given and all(hasattr(law, "rvs") for law in given):
        return _from_scipy(given)
    if hasattr(given, "rvs"):
        raise InputError("give a list of frozen scipy.stats laws, one per hypothesis.")
    if _is_labelled(given):
        given = given.iloc[_positions(given.index, hypotheses)]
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
