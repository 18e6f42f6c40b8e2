"""What is needed of frozen scipy.stats laws: their names, parameters and log-probabilities."""

from typing import Any

import numpy as np

from regionlab.model.values import Floats, Ints
from regionlab.support.errors import InputError

# Below this, a probability is about to lose digits, and then to become 0.
SMALLEST_SAFE = 1e-290
# A 0 right beside a probability this small is taken for a tail that has underflowed.
FADING = 1e-100


def family_name(law: Any) -> str:
    """scipy's name for the law's family, such as "binom"."""
    if hasattr(law, "dist"):
        return str(law.dist.name)
    return type(law).__name__.removesuffix("_frozen")


def shape_parameters(law: Any) -> dict[str, Any]:
    """The arguments that the law was frozen with, by name."""
    names = [*(law.dist.shapes or "").replace(",", " ").split(), "loc", "scale"]
    return dict(zip(names, law.args, strict=False)) | law.kwds


def log_pmf(law: Any, outcomes: Ints) -> Floats:
    """scipy's `pmf` is the more accurate where it is not tiny, and its `logpmf` elsewhere."""
    with np.errstate(divide="ignore"):
        pmf = law.pmf(outcomes)
        return np.where(pmf > SMALLEST_SAFE, np.log(pmf), law.logpmf(outcomes))


def finite_log_pmf(law: Any, outcomes: Ints) -> Floats:
    """`log_pmf` of any law on some of these consecutive outcomes, with no tail lost."""
    name = family_name(law)
    if name in LOG_WEIGHTS:
        first, last = map(int, law.support())
        shapes = shape_parameters(law)
        weights = LOG_WEIGHTS[name](
            np.arange(first, last + 1) - int(shapes.pop("loc", 0)), **shapes
        )
        result = np.full(len(outcomes), -np.inf)
        result[first - outcomes[0] : last - outcomes[0] + 1] = weights - weights.max()
        return result - np.log(np.exp(result).sum())
    result = log_pmf(law, outcomes)
    if not hasattr(getattr(law, "dist", law), "xk") and _has_lost_tail(law, outcomes, result):
        raise InputError(
            f"scipy.stats gives 0 for the far tail of this {name} law, where the probabilities "
            "are too small for a float. Give their logarithms, as Categorical(log_pmf=...)."
        )
    return result


def _has_lost_tail(law: Any, outcomes: Ints, logs: Floats) -> bool:
    first, last = law.support()
    inside = logs[(outcomes >= first) & (outcomes <= last)]
    is_zero, is_fading = inside == -np.inf, np.isfinite(inside) & (inside < np.log(FADING))
    return bool((is_zero[1:] & is_fading[:-1]).any() or (is_zero[:-1] & is_fading[1:]).any())


def _boltzmann(k: Ints, lambda_: float, N: int) -> Floats:
    return np.multiply(-lambda_, k, dtype=float)


def _fisher(k: Ints, M: int, n: int, N: int, odds: float) -> Floats:
    from scipy.stats import hypergeom

    return hypergeom.logpmf(k, M, n, N) + k * np.log(odds)


def _poisson_binomial(k: Ints, p: Any) -> Floats:
    logs = np.zeros(1)
    with np.errstate(divide="ignore"):
        for chance in np.ravel(p):
            failed, succeeded = logs + np.log1p(-chance), logs + np.log(chance)
            logs = np.logaddexp(np.append(failed, -np.inf), np.append(-np.inf, succeeded))
    return np.asarray(logs[k], dtype=float)


# Log-probabilities, up to a constant, of the laws whose `logpmf` in scipy is only log(pmf).
LOG_WEIGHTS: dict[str, Any] = {
    "boltzmann": _boltzmann,
    "nchypergeom_fisher": _fisher,
    "poisson_binom": _poisson_binomial,
}
