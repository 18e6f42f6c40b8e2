"""Correlated sources that each read one of several outcomes."""

from collections.abc import Sequence
from decimal import localcontext
from functools import cached_property
from typing import Any

import numpy as np

from regionlab.model import values
from regionlab.model.families.categorical import Categorical, checked_outcome_names
from regionlab.model.values import Floats
from regionlab.support.errors import InputError

# Marginals of a table up to this size are summed in decimals, and so come out as if typed.
MAX_DECIMAL_ENTRIES = 100_000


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
        return tuple(map(checked_outcome_names, outcomes, self.outcome_counts))


def _others_last(table: Floats, members: Sequence[int]) -> Floats:
    """The table by hypothesis and these members, with all other members merged into a last axis.

    That axis is contiguous, which makes numpy sum it pairwise, with little rounding.
    """
    moved = np.moveaxis(table, [1 + member for member in members], range(1, 1 + len(members)))
    return np.ascontiguousarray(moved.reshape(*moved.shape[: 1 + len(members)], -1))
