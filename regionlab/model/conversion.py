"""Laws from numpy arrays, pandas tables and frozen scipy.stats distributions."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from typing import Any

import numpy as np

from regionlab.model import scipy_laws, values
from regionlab.model.families import all_families
from regionlab.model.families.bernoulli import Bernoulli
from regionlab.model.families.categorical import Categorical, JointCategorical
from regionlab.model.families.divergences import Divergences
from regionlab.model.finite_law import require_table_fits
from regionlab.model.law import Law
from regionlab.support.errors import InputError, located


def hypotheses_and_laws(
    given: Any, hypotheses: Any, convert: Callable[[Any, Any], Law]
) -> tuple[Sequence[str], dict[Any, Law]]:
    """Names and laws for a list or a dict of sources. `convert` takes one, and the hypotheses."""
    sources = _by_source(given)
    hypotheses = first_labels(sources.values()) if hypotheses is None else hypotheses
    laws = {}
    for name, law in sources.items():
        with located(f"sources.{name}"):
            laws[name] = convert(law, hypotheses)
    if hypotheses is None:
        count = next((law.hypothesis_count for law in laws.values()), 2)
        hypotheses = [f"H{m}" for m in range(count)]
    return hypotheses, laws


def _by_source(given: Any) -> Mapping[Any, Any]:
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


def _from_scipy(laws: Sequence[Any]) -> Law:
    names = sorted({scipy_laws.family_name(law) for law in laws})
    # A family that was never frozen has no parameters. A table of values needs none.
    frozen = [law for law in laws if hasattr(law, "dist") or hasattr(law, "xk")]
    supports = np.array([law.support() for law in frozen], dtype=float).reshape(-1, 2)
    if np.isnan(supports).any():
        raise InputError(f"scipy.stats does not allow these parameters of {names[0]}. Mend them.")
    is_shifted = (np.isfinite(supports[:, 0]) & (supports[:, 0] != 0)).any()
    if len(names) == 1 and not is_shifted:
        for family in all_families():
            if law := family.from_scipy(names[0], laws):
                return law
    is_discrete = len(frozen) == len(laws) and all(hasattr(law, "pmf") for law in laws)
    are_whole = not any(np.any(getattr(getattr(law, "dist", law), "xk", 0) % 1) for law in laws)
    if is_discrete and are_whole and np.isfinite(supports).all() and not (supports % 1).any():
        return _on_whole_numbers(laws, int(supports.min()), int(supports.max()))
    raise InputError(
        f"the scipy.stats laws {', '.join(names)} cannot be used here. Freeze one of "
        "norm, multivariate_normal, poisson or expon (the last two unshifted) for every "
        "hypothesis, use laws on finitely many whole numbers, or write a subclass of Law."
    )


def _on_whole_numbers(laws: Sequence[Any], first: int, last: int) -> Categorical:
    require_table_fits("scipy.stats", len(laws), last - first + 1, "Use laws of a smaller range.")
    outcomes = np.arange(first, last + 1)
    names = list(map(str, outcomes))
    logs = np.array([scipy_laws.finite_log_pmf(law, outcomes) for law in laws])
    if logs[logs > -np.inf].min() < np.log(scipy_laws.SMALLEST_SAFE):
        return Categorical(outcomes=names, log_pmf=np.minimum(logs, 0))
    return Categorical([law.pmf(outcomes) for law in laws], names)
