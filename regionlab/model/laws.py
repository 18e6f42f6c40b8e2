"""The law of a source, or of a correlated group, under each hypothesis.

The first axis of every parameter runs over the hypotheses. A law's constructor takes the same
keys as its entry in the model file.
"""

import math
from abc import ABC, abstractmethod
from collections.abc import Sequence
from functools import cached_property
from typing import Any, ClassVar

import numpy as np

from regionlab.model import divergence, values
from regionlab.model.values import Bools, Floats
from regionlab.support.errors import InputError, unknown


class Law(ABC):
    family: ClassVar[str]
    # The first is the one that must hold an entry per hypothesis.
    keys: ClassVar[tuple[str, ...]]
    # Keys that say how to read the others, and are not kept.
    reading_keys: ClassVar[tuple[str, ...]] = ()
    has_unbounded_readings: ClassVar[bool] = False
    width = 1

    @property
    def hypothesis_count(self) -> int:
        return len(getattr(self, self.keys[0]))

    @cached_property
    def divergences(self) -> Floats:
        """D[m, θ] = D(P_m ‖ P_θ), in nats."""
        table = self._divergences()
        table.flags.writeable = False
        return table

    @abstractmethod
    def _divergences(self) -> Floats: ...

    def unbounded_ratios(self) -> Bools:
        """For each pair of hypotheses, whether the log-likelihood ratio has no finite bound."""
        table = self.divergences
        return table > 0 if self.has_unbounded_readings else np.isinf(table + table.T)

    def marginal(self, members: Sequence[int]) -> "Law":
        """The law of some of a group's members, given by their positions in ascending order."""
        return self

    def to_json(self) -> dict[str, Any]:
        given = {key: getattr(self, key) for key in self.keys if getattr(self, key) is not None}
        return {"family": self.family} | {key: _plain(value) for key, value in given.items()}

    def __repr__(self) -> str:
        arguments = (f"{key}={value}" for key, value in self.to_json().items() if key != "family")
        return f"{type(self).__name__}({', '.join(arguments)})"


def _plain(value: Any) -> Any:
    if isinstance(value, np.ndarray):
        return _plain(value.tolist())
    if isinstance(value, list | tuple):
        return [_plain(entry) for entry in value]
    return "inf" if value == np.inf else value  # Strict JSON has no infinity.


def _pmf_rows(pmf: Floats) -> Floats:
    rows = np.array([values.distribution(f"pmf, row {m + 1}", row) for m, row in enumerate(pmf)])
    rows.flags.writeable = False
    return rows


def _outcome_names(outcomes: Any, count: int) -> tuple[str, ...]:
    result = values.ordered_names("outcomes", outcomes)
    if len(result) != count:
        raise InputError(f"outcomes: {len(result)} names for {count} outcomes. Give one each.")
    return result


class Bernoulli(Law):
    family, keys = "bernoulli", ("p",)

    def __init__(self, p: Any) -> None:
        self.p = values.chances("p", p, dimensions=(1,))

    @property
    def pmf(self) -> Floats:
        return np.column_stack([1 - self.p, self.p])

    def _divergences(self) -> Floats:
        return divergence.bernoulli(self.p)


class Categorical(Law):
    family, keys = "categorical", ("pmf", "outcomes")

    def __init__(self, pmf: Any, outcomes: Sequence[str] | None = None) -> None:
        self.pmf = _pmf_rows(values.chances("pmf", pmf, dimensions=(2,)))
        self.outcomes = None if outcomes is None else _outcome_names(outcomes, self.pmf.shape[1])

    def _divergences(self) -> Floats:
        return divergence.categorical(self.pmf)


class Gaussian(Law):
    family, keys = "gaussian", ("mean", "sd")
    has_unbounded_readings = True

    def __init__(self, mean: Any, sd: Any) -> None:
        self.mean = values.numbers("mean", mean, dimensions=(1,))
        spread = values.positive("sd", sd, dimensions=(0, 1))
        if spread.ndim and len(spread) != len(self.mean):
            raise InputError(
                f"sd: {len(spread)} entries beside {len(self.mean)} means. "
                "Give one number, or one per hypothesis."
            )
        self.sd = np.broadcast_to(spread, self.mean.shape)

    def _divergences(self) -> Floats:
        return divergence.gaussian(self.mean, self.sd)


class Poisson(Law):
    family, keys = "poisson", ("rate",)
    has_unbounded_readings = True

    def __init__(self, rate: Any) -> None:
        self.rate = values.non_negative("rate", rate, dimensions=(1,))

    def _divergences(self) -> Floats:
        return divergence.poisson(self.rate)


class Exponential(Law):
    family, keys = "exponential", ("rate",)
    has_unbounded_readings = True

    def __init__(self, rate: Any) -> None:
        self.rate = values.positive("rate", rate, dimensions=(1,))

    def _divergences(self) -> Floats:
        return divergence.exponential(self.rate)


class Divergences(Law):
    """A source known only by table[m][θ] = D(P_m ‖ P_θ), kept in nats. It cannot be sampled."""

    family, keys, reading_keys = "divergences", ("table",), ("unit",)
    NATS_PER_UNIT: ClassVar = {"nats": 1.0, "bits": math.log(2)}
    # What computing the divergence of a law from itself may leave of 0.
    DIAGONAL_ROUNDING = 1e-12

    def __init__(self, table: Any, unit: str = "nats") -> None:
        given = values.numbers("table", table, dimensions=(2,), infinite=True)
        if given.shape[0] != given.shape[1]:
            raise InputError("table: it is not square. Give one row and column per hypothesis.")
        factor = self.NATS_PER_UNIT.get(str(unit).strip().lower())
        if factor is None:
            raise unknown("unit", unit, self.NATS_PER_UNIT)
        diagonal = np.diagonal(given)
        is_zero = np.abs(diagonal) <= self.DIAGONAL_ROUNDING
        values.require("table", diagonal, is_zero, "Put 0 on the diagonal.")
        self.table = table = factor * (given - np.diag(diagonal))
        values.require("table", table, table >= 0, "A divergence is 0 or more.")
        is_usable = (table == 0) | (table >= values.SMALLEST_SCALE)
        values.require("table", table, is_usable, "It is too small: write 0.")

    def _divergences(self) -> Floats:
        return self.table


class JointCategorical(Law):
    """pmf[m] has one axis per member of the group; so has `outcomes` one list."""

    family, keys = "categorical", ("pmf", "outcomes")

    def __init__(self, pmf: Any, outcomes: Sequence[Sequence[str]] | None = None) -> None:
        table = values.chances("pmf", pmf, dimensions=None)
        if table.ndim < 2:
            raise InputError("pmf: write one table per hypothesis, with one axis per source.")
        self.pmf = _pmf_rows(table)
        self.width = table.ndim - 1
        self.outcomes = None
        if outcomes is not None:
            if not isinstance(outcomes, list | tuple) or len(outcomes) != self.width:
                raise InputError("outcomes: write one list of names for each source of the group.")
            self.outcomes = tuple(map(_outcome_names, outcomes, table.shape[1:]))

    def _divergences(self) -> Floats:
        return divergence.categorical(self.pmf.reshape(len(self.pmf), -1))

    def marginal(self, members: Sequence[int]) -> "JointCategorical":
        if len(members) == self.width:
            return self
        # Summed exactly, so that marginals which are equal as typed have divergence 0.
        summed_out = tuple(1 + axis for axis in range(self.width) if axis not in members)
        pmf = np.minimum(self._exact_pmf.sum(axis=summed_out).astype(float), 1)
        return JointCategorical(pmf, self.outcomes and [self.outcomes[k] for k in members])

    @cached_property
    def _exact_pmf(self) -> np.ndarray:
        return np.vectorize(values.exact, otypes=[object])(self.pmf)


class JointGaussian(Law):
    """mean[m] has one entry per member. `cov` is one matrix, or one per hypothesis."""

    family, keys = "gaussian", ("mean", "cov")
    has_unbounded_readings = True
    # Nearer to singular than this, rounding would cost the divergences their ninth digit.
    SMALLEST_CORRELATION_EIGENVALUE = 1e-6

    def __init__(self, mean: Any, cov: Any) -> None:
        self.mean = values.numbers("mean", mean, dimensions=(2,))
        count, self.width = self.mean.shape
        given = values.numbers("cov", cov, dimensions=(2, 3))
        shape = (count, self.width, self.width)
        if given.shape not in (shape, shape[1:]):
            raise InputError(
                f"cov: write one {self.width} by {self.width} matrix, or one per hypothesis."
            )
        given = np.broadcast_to(given, shape)
        sd = np.sqrt(values.positive("cov", np.diagonal(given, axis1=1, axis2=2), dimensions=(2,)))
        correlation = given / sd[:, :, None] / sd[:, None, :]
        if not np.allclose(correlation, correlation.mT, rtol=0, atol=1e-9):
            raise InputError("cov: it is not symmetric. Make cov[i][j] equal cov[j][i].")
        if np.linalg.eigvalsh(correlation).min() < self.SMALLEST_CORRELATION_EIGENVALUE:
            raise InputError(
                "cov: it is not positive definite, or only just. "
                "Lower the covariances, or drop a source that the others determine."
            )
        self.cov = np.broadcast_to((given + given.mT) / 2, shape)

    def _divergences(self) -> Floats:
        return divergence.joint_gaussian(self.mean, self.cov)

    def marginal(self, members: Sequence[int]) -> "JointGaussian":
        kept = list(members)
        return JointGaussian(self.mean[:, kept], self.cov[:, kept][:, :, kept])
