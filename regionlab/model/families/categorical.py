"""A reading that is one of several outcomes, alone or in a correlated group."""

import math
from collections.abc import Hashable, Sequence
from decimal import localcontext
from functools import cached_property
from typing import Any, ClassVar

import numpy as np

from regionlab.model import divergence, values
from regionlab.model.bins import Bins, bins_of
from regionlab.model.divergence import logs
from regionlab.model.finite_law import FiniteLaw, require_table_fits
from regionlab.model.values import Floats, distribution, log_distribution
from regionlab.support.errors import InputError

# Marginals of a table up to this size are summed in decimals, and so come out as if typed.
MAX_DECIMAL_ENTRIES = 100_000


class Categorical(FiniteLaw):
    """A source that reads one of finitely many outcomes.

    Args:
        pmf: The outcomes' probabilities, in one row for each hypothesis.
        outcomes: The outcomes' names. Without them, outcomes are numbered from 0.
        log_pmf: In place of `pmf`, its natural logarithms, with −inf for an impossible outcome.
            Use it for probabilities below 1e-308, which a float cannot hold.
    """

    family = "categorical"
    keys = ("pmf", "log_pmf", "outcomes")
    # How many axes `pmf` may have. None is any number.
    _dimensions: ClassVar[tuple[int, ...] | None] = (2,)

    def __init__(self, pmf: Any = None, outcomes: Any = None, log_pmf: Any = None) -> None:
        if pmf is None and log_pmf is None:
            raise InputError("the key 'pmf' is missing. Add it.")
        if pmf is not None and log_pmf is not None:
            raise InputError("both pmf and log_pmf are given. Keep one.")
        self.log_pmf = None
        if log_pmf is None:
            self.parameter_keys = ("pmf",)
            self.pmf = self._rows("pmf", values.chances("pmf", pmf, dimensions=self._dimensions))
        else:
            self.parameter_keys = ("log_pmf",)
            given = values.log_chances("log_pmf", log_pmf, dimensions=self._dimensions)
            self.log_pmf = self._rows("log_pmf", given)
            self.pmf = np.exp(self.log_pmf)
        self.outcomes = None if outcomes is None else self._checked_outcomes(outcomes)

    @property
    def table(self) -> Floats:
        return self.pmf.reshape(len(self.pmf), -1)

    @cached_property
    def log_table(self) -> Floats:
        return logs(self.table) if self.log_pmf is None else self.log_pmf.reshape(self.table.shape)

    @property
    def outcome_counts(self) -> tuple[int, ...]:
        return self.pmf.shape[1:]

    def divergence_table(self) -> Floats:
        if self.log_pmf is None:
            return divergence.from_probabilities(self.table)
        return super().divergence_table()

    def pair_key(self, m: int, theta: int) -> Hashable:
        """The order of the outcomes changes nothing."""
        ((key, stored),) = self.parameters.items()
        columns = stored[[m, theta]].reshape(2, -1)
        return key, columns[:, np.lexsort(columns)].tobytes()

    def outcome_names(self, member: int = 0) -> tuple[str, ...] | None:
        return self.outcomes or super().outcome_names(member)

    def bins(self, member: int = 0) -> Bins | None:
        return self._bins[member] if self.outcomes else None

    @cached_property
    def _bins(self) -> list[Bins | None]:
        return [bins_of(self.outcome_names(member) or ()) for member in range(self.width)]

    def arguments(self) -> dict[str, Any]:
        return self.parameters | ({} if self.outcomes is None else {"outcomes": self.outcomes})

    def _rows(self, key: str, table: Floats) -> Floats:
        if table.ndim < 2:
            raise InputError(f"{key}: write one table per hypothesis, with one axis per source.")
        require_table_fits(key, len(table), math.prod(table.shape[1:]), "Merge some outcomes.")
        rescale = distribution if key == "pmf" else log_distribution
        rows = np.array([rescale(f"{key}, row {m + 1}", row) for m, row in enumerate(table)])
        rows.flags.writeable = False
        return rows

    def _checked_outcomes(self, outcomes: Any) -> tuple[Any, ...]:
        return _checked_names(outcomes, self.pmf.shape[1])


def _checked_names(outcomes: Sequence[str], count: int) -> tuple[str, ...]:
    result = values.ordered_names("outcomes", outcomes)
    if len(result) != count:
        raise InputError(f"outcomes: {len(result)} names for {count} outcomes. Give one each.")
    return result


class JointCategorical(Categorical):
    """A correlated group of sources, each with finitely many outcomes.

    Args:
        pmf: For each hypothesis, a table of probabilities with one axis for each member.
        outcomes: For each member, its outcomes' names. Without them, they are numbered from 0.
        log_pmf: In place of `pmf`, its natural logarithms, as for `Categorical`.
    """

    is_joint = True
    _dimensions = None

    def __init__(self, pmf: Any = None, outcomes: Any = None, log_pmf: Any = None) -> None:
        super().__init__(pmf, outcomes, log_pmf)
        self.width = self.pmf.ndim - 1

    def outcome_names(self, member: int = 0) -> tuple[str, ...] | None:
        return self.outcomes[member] if self.outcomes else super().outcome_names(member)

    def marginal(self, members: Sequence[int]) -> "JointCategorical":
        if len(members) == self.width:
            return self
        outcomes = self.outcomes and [self.outcomes[member] for member in members]
        if self.log_pmf is not None:
            from scipy.special import logsumexp  # Slow to import.

            log_pmf = logsumexp(_others_last(self.log_pmf, members), axis=-1)
            return JointCategorical(outcomes=outcomes, log_pmf=np.minimum(log_pmf, 0))
        with localcontext(prec=50):
            pmf = _others_last(self._summable_pmf, members).sum(axis=-1).astype(float)
        return JointCategorical(np.minimum(pmf, 1), outcomes)

    @cached_property
    def _summable_pmf(self) -> np.ndarray:
        if self.pmf.size > MAX_DECIMAL_ENTRIES:
            return self.pmf
        return np.vectorize(values.typed, otypes=[object])(self.pmf)

    def _checked_outcomes(self, outcomes: Any) -> tuple[Any, ...]:
        if not isinstance(outcomes, list | tuple) or len(outcomes) != len(self.outcome_counts):
            raise InputError("outcomes: write one list of names for each source of the group.")
        return tuple(map(_checked_names, outcomes, self.outcome_counts))


def _others_last(table: Floats, members: Sequence[int]) -> Floats:
    """The table by hypothesis and these members, with all other members merged into a last axis.

    That axis is contiguous, which makes numpy sum it pairwise, with little rounding.
    """
    moved = np.moveaxis(table, [1 + member for member in members], range(1, 1 + len(members)))
    return np.ascontiguousarray(moved.reshape(*moved.shape[: 1 + len(members)], -1))
