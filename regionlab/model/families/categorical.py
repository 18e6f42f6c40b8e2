"""A reading that is one of several outcomes."""

import math
from collections.abc import Hashable, Sequence
from functools import cached_property
from typing import Any, ClassVar

import numpy as np

from regionlab.model import pmf_divergence, values
from regionlab.model.bins import Bins, bins_of
from regionlab.model.divergence import logs
from regionlab.model.finite_law import FiniteLaw, require_table_fits
from regionlab.model.rescaling import distribution, log_distribution
from regionlab.model.values import Floats
from regionlab.support.errors import InputError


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
            return pmf_divergence.from_probabilities(self.table)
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
        return checked_outcome_names(outcomes, self.pmf.shape[1])


def checked_outcome_names(outcomes: Sequence[str], count: int) -> tuple[str, ...]:
    result = values.ordered_names("outcomes", outcomes)
    if len(result) != count:
        raise InputError(f"outcomes: {len(result)} names for {count} outcomes. Give one each.")
    return result
