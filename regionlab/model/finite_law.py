"""Laws on finitely many outcomes, for which everything follows from one table."""

import math
from abc import abstractmethod
from functools import cached_property
from numbers import Real
from typing import Any

import numpy as np

from regionlab.model import divergence, values
from regionlab.model.bins import Bins
from regionlab.model.divergence import mean_gap
from regionlab.model.law import MOST_NODES, Law
from regionlab.model.values import Floats, Ints
from regionlab.support.errors import InputError, TooLargeError, unknown
from regionlab.tables.text import tidy

# Hypotheses × outcomes, which is the memory; and hypotheses² × outcomes, which is the work.
MAX_PROBABILITIES, MAX_TERMS = 2**21, 2**27


def require_table_fits(field: str, hypotheses: int, outcomes: int, remedy: str) -> None:
    most = min(MAX_PROBABILITIES // hypotheses, MAX_TERMS // hypotheses**2)
    if outcomes > most:
        raise TooLargeError(
            f"{field}: {outcomes:,} outcomes is past the limit of {most:,} for {hypotheses} "
            f"hypotheses. {remedy}"
        )


class FiniteLaw(Law):
    """A subclass gives `log_table`. A reading is the position of an outcome, counted from 0."""

    has_unbounded_ratios = False

    @property
    @abstractmethod
    def log_table(self) -> Floats:
        """[hypothesis, outcome]: log-probabilities, which are −inf only for the impossible.

        A group's outcomes are its members' combinations, with the last member changing fastest.
        """

    @property
    def table(self) -> Floats:
        """[hypothesis, outcome]: probabilities. The very smallest may have become 0."""
        return np.exp(self.log_table)

    @property
    def outcome_counts(self) -> tuple[int, ...]:
        """How many outcomes each member has."""
        return (self.log_table.shape[1],)

    def divergence_table(self) -> Floats:
        return divergence.from_logs(self.log_table)

    def chernoff_table(self, s: Floats) -> Floats:
        logs, step = self.log_table, max(divergence.BLOCK // self.log_table.size, 1)
        blocks = (slice(start, start + step) for start in range(0, len(logs), step))
        return np.vstack([_chernoff(logs[b, None], logs, s[b, :, None]) for b in blocks])

    def sample(self, truth: int, count: int, rng: np.random.Generator) -> Ints:
        return self.quantiles(truth, rng.random(count))

    def quantiles(self, truth: int, levels: Floats) -> Ints:
        cumulative = self.table[truth].cumsum()
        outcomes = np.searchsorted(cumulative, levels * cumulative[-1], side="right")
        if self.is_joint:
            return np.column_stack(np.unravel_index(outcomes, self.outcome_counts))
        return outcomes

    def log_likelihoods(self, readings: np.ndarray) -> Floats:
        by_member = np.asarray(readings, dtype=np.int64).reshape(-1, self.width).T
        return self.log_table.T[np.ravel_multi_index(tuple(by_member), self.outcome_counts)]

    @cached_property
    def outcome_grid(self) -> Floats:
        return self.table if self.log_table.shape[1] <= MOST_NODES else super().outcome_grid

    def largest_log_ratios(self) -> Floats:
        def largest(log_p: Floats) -> Floats:
            possible = log_p > -np.inf
            return (log_p[possible] - self.log_table[:, possible]).max(axis=1)

        return np.array([largest(log_p) for log_p in self.log_table])

    def ruling_out(self) -> tuple[Floats, Floats]:
        pmf, possible = self.table, self.log_table > -np.inf
        finite_logs = np.where(possible, self.log_table, 0)
        shared = (pmf * finite_logs) @ possible.T - pmf @ finite_logs.T
        return pmf @ ~possible.T, np.where(np.isinf(self.divergences), shared, self.divergences)

    def outcome_names(self, member: int = 0) -> tuple[str, ...] | None:
        return tuple(map(str, range(self.outcome_counts[member])))

    def remoteness(self, readings: Floats, member: int = 0) -> Floats:
        """An outcome is explained unless it is impossible, however rare the law calls it."""
        return self._remoteness[member][readings.astype(np.int64)]

    @cached_property
    def _remoteness(self) -> list[Floats]:
        """By member, a table [outcome, hypothesis]."""
        is_possible = (self.log_table > -np.inf).reshape(-1, *self.outcome_counts)
        members = range(1, is_possible.ndim)
        alone = (is_possible.any(axis=tuple(set(members) - {member})) for member in members)
        return [np.where(each.T, 0, np.inf) for each in alone]

    def bins(self, member: int = 0) -> Bins | None:
        """How a measurement that names no outcome is given one, if it can be."""
        return None

    def encode(self, raw: Any, member: int = 0) -> Floats:
        column = values.column(raw)
        if not self._positions[member] or column.dtype.kind not in "fiu":
            return super().encode(column, member)
        if bins := self.bins(member):
            return bins.positions(column.astype(float))
        distinct, places = np.unique(column, return_inverse=True)
        return self._encode_each(distinct, member)[places]

    def encode_one(self, raw: Any, member: int = 0) -> float:
        """The position of the outcome that `raw` names, or of the bin in which it lies."""
        positions = self._positions[member]
        if not positions:
            return super().encode_one(raw, member)
        number = _as_number(raw)
        # True, 1, 1.0 and "1.0" are one outcome.
        spellings = [str(raw), tidy(number)] if math.isfinite(number) else [str(raw)]
        for spelling in spellings:
            if spelling in positions:
                return positions[spelling]
        bins = self.bins(member)
        position = float(bins.positions(np.array(number))) if bins else math.nan
        if math.isnan(position):
            raise unknown("outcome", raw, positions)
        return int(position)

    @cached_property
    def _positions(self) -> list[dict[str, int]]:
        names = (self.outcome_names(member) or () for member in range(self.width))
        return [{name: position for position, name in enumerate(each)} for each in names]


def _chernoff(log_p: Floats, log_q: Floats, s: Floats) -> Floats:
    """−ln Σ p^s·q^(1−s) over the last axis, from what the sum lacks of 1 where that is little."""
    missing = mean_gap(log_p, log_q, s).sum(axis=-1)
    result, far = -np.log1p(-np.minimum(missing, 0.5)), missing > 0.5
    if far.any():
        result[far] = -np.logaddexp.reduce((s * log_p + (1 - s) * log_q)[far], axis=-1)
    return result


def _as_number(raw: Any) -> float:
    try:
        return float(raw) if isinstance(raw, Real | np.bool_) else values.number("value", raw)
    except (InputError, OverflowError):
        return math.nan
