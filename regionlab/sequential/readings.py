"""What the test needs of each family of laws: the likelihood of a reading, and its extremes."""

import math
from collections.abc import Sequence
from numbers import Real
from typing import Any

import numpy as np
from scipy.special import xlogy

from regionlab.model import laws, values
from regionlab.model.model import Group, Model
from regionlab.model.values import Floats
from regionlab.support.errors import InputError, located, unknown

FINITE_LAWS = (laws.Bernoulli, laws.Categorical, laws.JointCategorical)


def require_readings(model: Model) -> None:
    for group in model.groups:
        if isinstance(group.law, laws.Divergences):
            raise InputError(
                f"sources.{model.sources[group.members[0]]}: only its divergences are known, so it "
                "has no readings to draw or weigh. Give its law, or leave it out."
            )


def outcome_table(law: Any) -> Floats:
    """[hypothesis, outcome] for one of `FINITE_LAWS`."""
    return np.reshape(law.pmf, (law.hypothesis_count, -1))


def gaussian_factors(law: laws.Gaussian | laws.JointGaussian) -> tuple[Floats, Floats]:
    """By hypothesis, the mean vector and the Cholesky factor of the covariance."""
    if isinstance(law, laws.Gaussian):
        return law.mean[:, None], law.sd[:, None, None]
    return law.mean, np.linalg.cholesky(law.cov).astype(float)


def log_determinants(factors: Floats) -> Floats:
    return np.log(np.diagonal(factors, axis1=1, axis2=2)).sum(axis=1)


def capped_divergences(law: laws.Law, caps: Floats) -> Floats:
    """The pace toward a lead of caps[m, θ] ≥ 1 nats: D[m, θ], but no more than the cap, and with
    a reading that rules θ out counted as the cap."""
    table = np.array(law.divergences)
    for m, theta in np.argwhere(np.isinf(table)):
        if isinstance(law, laws.Poisson):  # The rival's rate is 0, so only a count of 0 is shared.
            rate = law.rate[m]
            shared, ruling = -rate * math.exp(-rate), -math.expm1(-rate)
        else:
            p, q = outcome_table(law)[[m, theta]]
            both = (p > 0) & (q > 0)
            shared, ruling = p[both] @ np.log(p[both] / q[both]), p[q == 0].sum()
        table[m, theta] = max(shared + ruling * caps[m, theta], ruling / 2)
    return np.minimum(table, caps)


def largest_ratios(law: laws.Law) -> Floats:
    """[m, θ]: the most that one reading adds to the log-likelihood ratio, under Assumption 1."""
    if not isinstance(law, FINITE_LAWS):  # Assumption 1 leaves it the same under all hypotheses.
        return np.zeros_like(law.divergences)
    table = outcome_table(law)
    logs = np.log(table[:, table[0] > 0])
    return (logs[:, None] - logs[None]).max(axis=2)


def log_likelihoods(model: Model, part: Group, readings: Sequence[Any]) -> Floats:
    """Of one reading from each member of `part`, up to a term that the hypotheses share."""
    law, names = part.law, model.source_names(part.members)
    checked = []
    for axis, (name, reading) in enumerate(zip(names, readings, strict=True)):
        with located(f"the reading of {name!r}"):
            checked.append(_checked(law, axis, reading))
    if isinstance(law, FINITE_LAWS):
        return xlogy(1, law.pmf[:, *checked])
    if isinstance(law, laws.Poisson):
        return xlogy(checked[0], law.rate) - law.rate
    if isinstance(law, laws.Exponential):
        return np.log(law.rate) - law.rate * checked[0]
    assert isinstance(law, laws.Gaussian | laws.JointGaussian)
    mean, factors = gaussian_factors(law)
    whitened = np.linalg.solve(factors, (checked - mean)[..., None])
    return -(whitened**2).sum(axis=(1, 2)) / 2 - log_determinants(factors)


def _checked(law: laws.Law, axis: int, reading: Any) -> Any:
    """An outcome's position, or a number in the family's range."""
    if isinstance(law, FINITE_LAWS):
        names = getattr(law, "outcomes", None)
        if names is not None and isinstance(law, laws.JointCategorical):
            names = names[axis]
        return _position(reading, names or [*map(str, range(law.pmf.shape[1 + axis]))])
    number = values.number("value", reading)
    if isinstance(law, laws.Poisson) and (number < 0 or not number.is_integer()):
        raise InputError(f"no hypothesis allows {reading!r}. Give a count: 0, 1, 2, ...")
    if isinstance(law, laws.Exponential) and number < 0:
        raise InputError(f"no hypothesis allows {reading!r}. Give a number from 0 up.")
    return number


def _position(reading: Any, names: Sequence[str]) -> int:
    spellings = [str(reading)]
    if isinstance(reading, Real | np.bool_) and float(reading).is_integer():
        spellings.append(str(int(float(reading))))  # True, 1 and 1.0 are one outcome.
    for spelling in spellings:
        if spelling in names:
            return names.index(spelling)
    raise unknown("outcome", reading, names)
