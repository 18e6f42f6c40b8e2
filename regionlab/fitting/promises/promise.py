"""A promise about a test's errors, and the most that held-out cases may err if it is to be made."""

import math
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np

from regionlab.fitting.promises import binomial
from regionlab.fitting.promises.binomial import CONFIDENCE, RISK
from regionlab.model import values
from regionlab.model.values import Floats, Ints
from regionlab.sequential.designing.targets import UnreachableError
from regionlab.sequential.goals import ErrorGoal
from regionlab.support.errors import InputError
from regionlab.support.spelling import option
from regionlab.support.text import short_list

# With more truths than this, a risk for each costs more than a threshold for each gains.
MOST_SEPARATE_THRESHOLDS = 12


class TooFewCasesError(UnreachableError):
    """The cases are too few for the error that was asked for.

    Attributes:
        least_error: The least error that they can support.
        cases_needed: How many the error would take: of the rarest class, or in all for an average.
    """

    def __init__(self, message: str, least_error: float, cases_needed: int) -> None:
        super().__init__(message)
        self.least_error, self.cases_needed = least_error, cases_needed


@dataclass(frozen=True, eq=False)
class Limits:
    """Sums of the cases' losses, and the most that each sum may be.

    Attributes:
        weights: By [truth, sum], what a wrong case of that truth adds.
        whole: By sum, its limit if each case is either right or wrong.
        partial: By sum, its limit if a case can be partly wrong.
        separate: Whether each truth may have a threshold of its own.
    """

    weights: Floats
    whole: Floats
    partial: Floats
    separate: bool


@dataclass(frozen=True, eq=False)
class Promise:
    """The most that the chance of a wrong decision is.

    Attributes:
        errors: One for each truth, where 1 promises nothing; or with a prior, one for the average.
        prior: The share of each truth in that average, or None.
    """

    hypotheses: tuple[str, ...]
    errors: Floats
    prior: Floats | None

    @staticmethod
    def of_goal(hypotheses: tuple[str, ...], goal: ErrorGoal) -> "Promise":
        """An error that is named for a pair bounds every wrong decision under its truth."""
        if goal.prior is None:
            return Promise(hypotheses, np.minimum(goal.pairs.min(axis=0), goal.overall or 1), None)
        if goal.overall is None or (goal.pairs < 1).any():
            raise InputError(
                f"with {option('prior')}, held-out cases bound only the average error. "
                "Give one number for it, and none for pairs."
            )
        return Promise(hypotheses, np.array([goal.overall]), goal.prior)

    @staticmethod
    def from_json(
        hypotheses: tuple[str, ...], prior: Floats | None, stored: Mapping[str, Any]
    ) -> "Promise":
        errors = values.chances("promise.errors", stored.get("errors"), dimensions=(1,))
        if len(errors) != (len(hypotheses) if prior is None else 1):
            raise InputError("promise.errors: they do not match the test. Design it again.")
        return Promise(hypotheses, errors, prior)

    def to_json(self) -> dict[str, Any]:
        return {"errors": self.errors.tolist(), "confidence": CONFIDENCE, "words": self.sentence}

    @property
    def level(self) -> float:
        """The one number that stands for this promise on an axis."""
        return float(self.errors[self.errors < 1].max())

    @property
    def bound(self) -> str:
        """As in "at most 5% under each truth"."""
        if self.prior is not None:
            shares = (f"{n} {p:.3g}" for n, p in zip(self.hypotheses, self.prior, strict=True))
            return f"at most {_percent(self.errors[0])} on average ({short_list(shares)})"
        if np.ptp(self.errors) == 0:
            return f"at most {_percent(self.errors[0])} under each truth"
        named = zip(self.hypotheses, self.errors, strict=True)
        return "at most " + short_list(f"{_percent(e)} under {n}" for n, e in named if e < 1)

    @property
    def sentence(self) -> str:
        return (
            f"For new cases like these, the chance of a wrong decision is {self.bound}, "
            f"at {CONFIDENCE:.0%} confidence."
        )

    def limits(self, cases: Ints) -> Limits:
        """`cases` is the count under each truth. Raises `TooFewCasesError`."""
        if self.prior is not None:
            return self._average_limits(cases, self.prior)
        needed = np.array([*map(binomial.cases_needed, self.errors)])
        if (cases < needed).any():
            raise self._too_few(cases, needed)
        is_few = len(cases) <= MOST_SEPARATE_THRESHOLDS
        shared = binomial.shared_risks(cases, self.errors) if is_few else None
        # One threshold is kept only while every truth passes, so each may run the whole risk.
        risks = np.full(len(cases), RISK) if shared is None else shared
        each = list(zip(cases.tolist(), self.errors.tolist(), risks.tolist(), strict=True))
        return Limits(
            weights=np.eye(len(cases)),
            whole=np.array([binomial.most_errors(*own) for own in each], dtype=float),
            partial=np.array([binomial.most_loss(*own) for own in each]),
            separate=shared is not None,
        )

    def _average_limits(self, cases: Ints, prior: Floats) -> Limits:
        # Each case counts for its truth's share of the prior, scaled so that none exceeds 1.
        weights, total = prior / cases, int(cases.sum())
        scale = weights.max() * total
        error, least = self.errors[0] / scale, scale * binomial.least_error(total)
        if total < (needed := binomial.cases_needed(error)):
            raise TooFewCasesError(
                f"{total:,} cases cannot show an average error of {self.errors[0]:g}. "
                f"{_supported(least)}, and {self.errors[0]:g} needs {needed:,} cases in all. "
                "Allow a larger error, or add cases.",
                least,
                needed,
            )
        partial = binomial.most_loss(total, error, RISK)
        are_equal = np.allclose(weights, weights.max(), rtol=1e-9, atol=0)
        whole = binomial.most_errors(total, error, RISK) if are_equal else partial
        return Limits(
            weights[:, None] / weights.max(), np.array([whole]), np.array([partial]), False
        )

    def _too_few(self, cases: Ints, needed: Ints) -> TooFewCasesError:
        worst = int(np.argmax(needed / cases))
        error, least = self.errors[worst], binomial.least_error(cases[worst])
        message = (
            f"{cases[worst]:,} cases of {self.hypotheses[worst]!r} cannot show an error of "
            f"{error:g} under that truth. {_supported(least)}, and {error:g} needs "
            f"{needed[worst]:,} cases of each class. Allow a larger error, or add cases."
        )
        if cases.sum() >= needed[worst]:
            message += (
                f" There are enough to bound the average error: add {option('prior', 'data')}."
            )
        return TooFewCasesError(message, least, int(needed[worst]))


def _percent(chance: float) -> str:
    return f"{100 * chance:.6g}%"


def _supported(error: float) -> str:
    """Rounded up, so that the figure can be typed as it is."""
    unit = 10 ** (math.floor(math.log10(error)) - 2)
    return f"The least that they can support is {min(math.ceil(error / unit) * unit, 1):.3g}"
