"""A promise about a test's errors, and the most that held-out cases may err if it is to be made."""

import math
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np

from regionlab.fitting.promises import binomial
from regionlab.fitting.promises.binomial import CONFIDENCE, RISK
from regionlab.fitting.units import Units
from regionlab.model import values
from regionlab.model.values import Floats, Ints
from regionlab.sequential.designing.targets import UnreachableError
from regionlab.sequential.goals import ErrorGoal
from regionlab.support.errors import InputError
from regionlab.support.spelling import option
from regionlab.support.text import short_list
from regionlab.support.tolerances import ACCURACY

# With more truths than this, a risk for each costs more than a threshold for each gains.
MOST_SEPARATE_THRESHOLDS = 12


class TooFewCasesError(UnreachableError):
    """The cases are too few for the error that was asked for.

    Attributes:
        least_error: The least error that they can support.
        cases_needed: How many independent ones the error would take: of the rarest class, or in
            all for an average.
    """

    def __init__(self, message: str, least_error: float, cases_needed: int) -> None:
        super().__init__(message)
        self.least_error, self.cases_needed = least_error, cases_needed


@dataclass(frozen=True, eq=False)
class Limits:
    """Sums of the cases' losses, and the most that each sum may be.

    Attributes:
        weights: By [truth, sum], what a wrong case of that truth adds.
        whole: By sum, its limit if each case is begun once.
        partial: By sum, its limit if a case is begun several times, and can be partly wrong.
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

    def limits(self, truths: Ints, units: Units) -> Limits:
        """For cases of these truths. Raises `TooFewCasesError`."""
        cases = np.bincount(truths)
        noun = "units" if units.are_grouped else "cases"
        if self.prior is not None:
            weights = self.prior / cases
            return self._average_limits(weights, len(truths), units.worth(weights[truths]), noun)
        worth = np.array([units.worth(truths == truth) for truth in range(len(cases))])
        needed = np.array([*map(binomial.cases_needed, self.errors)])
        if (worth < needed).any():
            raise self._too_few(worth, needed, units.worth(np.ones(len(truths))), noun)
        is_few = len(cases) <= MOST_SEPARATE_THRESHOLDS
        shared = binomial.shared_risks(worth, self.errors) if is_few else None
        # One threshold is kept only while every truth passes, so each may run the whole risk.
        risks = np.full(len(cases), RISK) if shared is None else shared
        each = list(zip(worth.tolist(), self.errors.tolist(), risks.tolist(), strict=True))
        return Limits(
            weights=np.diag(worth / cases),
            whole=np.array([binomial.most_errors(*own) for own in each], dtype=float),
            partial=np.array([binomial.most_loss(*own) for own in each]),
            separate=shared is not None,
        )

    def _average_limits(self, weights: Floats, cases: int, worth: int, noun: str) -> Limits:
        """A case has its truth's weight, and all the cases are `worth` so many independent ones."""
        # The bounds are for losses of at most 1.
        scale = weights.max() * cases
        error, least = self.errors[0] / scale, scale * binomial.least_error(worth)
        if worth < (needed := binomial.cases_needed(error)):
            raise TooFewCasesError(
                f"{worth:,} {noun} cannot show an average error of {self.errors[0]:g}. "
                f"{_supported(least)}, and {self.errors[0]:g} needs {needed:,} {noun} in all. "
                f"Allow a larger error, or add {noun}.",
                least,
                needed,
            )
        partial = binomial.most_loss(worth, error, RISK)
        are_equal = np.allclose(weights, weights.max(), rtol=ACCURACY, atol=0)
        whole = binomial.most_errors(worth, error, RISK) if are_equal else partial
        losses = weights[:, None] / weights.max() * worth / cases
        return Limits(losses, np.array([whole]), np.array([partial]), False)

    def _too_few(self, worth: Ints, needed: Ints, in_all: int, noun: str) -> TooFewCasesError:
        worst = int(np.argmax(needed / worth))
        error, least = self.errors[worst], binomial.least_error(worth[worst])
        message = (
            f"{worth[worst]:,} {noun} of {self.hypotheses[worst]!r} cannot show an error of "
            f"{error:g} under that truth. {_supported(least)}, and {error:g} needs "
            f"{needed[worst]:,} {noun} of each class. Allow a larger error, or add {noun}."
        )
        if in_all >= needed[worst]:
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
