"""The errors that a test may make, and the thresholds that are proved to keep within them."""

import math
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np

from regionlab.model import values
from regionlab.model.model import Model
from regionlab.model.pairs import PairValues, pair_table
from regionlab.model.values import Bools, Floats, Ints
from regionlab.support.errors import InputError, located
from regionlab.support.spelling import spelt

# A number bounds the chance of any wrong decision. A mapping may give that under the key "*", and
# bound pairs such as "ok|leak", "*|leak" or "*|*". A table bounds each [declared, truth].
Errors = float | PairValues
ANY_ERROR = "*"


@dataclass(frozen=True, eq=False)
class ErrorGoal:
    """How often a test may err.

    Attributes:
        overall: The most that the chance of any wrong decision may be: under each truth, or on
            average if there is a prior. None if only pairs are bounded.
        pairs: By [declared, truth], the most for that one error. It is 1 where none was given.
        waived: The pairs that were given a probability of 1. `overall` does not count them.
        prior: The probability of each hypothesis, or None.
        has_states: Whether some hypothesis has several. Every bound holds under the worst.
    """

    overall: float | None
    pairs: Floats
    waived: Bools
    prior: Floats | None
    has_states: bool = False

    @property
    def bounds_totals(self) -> bool:
        return self.overall is not None and self.prior is None

    @property
    def bounds_average(self) -> bool:
        return self.overall is not None and self.prior is not None

    @property
    def counted(self) -> Bools:
        """The errors that `overall` counts."""
        return ~self.waived & ~np.eye(len(self.pairs), dtype=bool)

    @property
    def level(self) -> float:
        """The one number that stands for this goal on an axis."""
        return self.overall or float(self.pairs[self.pairs < 1].max())

    def bounds_under(self, truth: int) -> Iterator[tuple[Ints, float]]:
        """Each set of wrong decisions that has a bound under this truth, and the bound."""
        for m in np.flatnonzero(self.pairs[:, truth] < 1):
            yield np.array([m]), self.pairs[m, truth]
        if self.overall is not None and self.prior is None and self.counted[:, truth].any():
            yield np.flatnonzero(self.counted[:, truth]), self.overall

    def allowed(self) -> Floats:
        """[declared, truth]: what each pair may have. A total is shared out evenly among its pairs,
        and what a tighter pair leaves over goes to the others."""
        allowed = self.pairs.copy()
        if self.overall is None or self.prior is not None:
            return allowed
        for truth, counted in enumerate(self.counted.T):
            rivals, left = np.flatnonzero(counted), self.overall
            for done, m in enumerate(rivals[np.argsort(allowed[rivals, truth])]):
                allowed[m, truth] = min(allowed[m, truth], left / (len(rivals) - done))
                left -= allowed[m, truth]
        return allowed

    def thresholds(self) -> Floats:
        """By Ville's inequality, a lead of ln(1/δ) is reached wrongly at most δ of the time."""
        thresholds = np.abs(np.log(self.allowed()))
        # With a prior, a likely hypothesis may be declared even though the readings are against it.
        return np.where(self.pairs < 1, thresholds, -np.inf) if self.bounds_average else thresholds

    def odds(self) -> float | None:
        """Stopping at a posterior of 1 − δ errs with a chance of at most δ, on average. The error
        is δ/(1 − δ) times the chance of being right, which under worst states may exceed 1 − δ."""
        if self.overall is None or self.prior is None:
            return None
        return (0 if self.has_states else math.log1p(-self.overall)) - math.log(self.overall)


def error_goal(model: Model, error: Errors, prior: Any = None) -> ErrorGoal:
    count, overall, shares = len(model.hypotheses), None, prior_shares(model, prior)
    with located("error"):
        if isinstance(error, Mapping):
            if ANY_ERROR in error:
                overall = values.number(ANY_ERROR, error[ANY_ERROR])
            pairs = pair_table(model, {k: p for k, p in error.items() if k != ANY_ERROR})
        elif np.ndim(error) == 0:
            overall, pairs = values.number("value", error), np.full((count, count), np.nan)
        else:
            pairs = pair_table(model, error)
        np.fill_diagonal(pairs, 1)
        remedy = "Give a probability above 0 and at most 1, such as 1e-3."
        given = np.append(pairs[~np.isnan(pairs)], 1 if overall is None else overall)
        values.require("value", given, (given > 0) & (given <= 1), remedy)
        if overall is None:
            _require_every_pair(model, pairs)
        waived = (pairs == 1) & ~np.eye(count, dtype=bool)
        goal = ErrorGoal(
            overall=None if overall == 1 else overall,
            pairs=np.nan_to_num(pairs, nan=1),
            waived=waived,
            prior=shares,
            has_states=len(model.states) > count,
        )
        if not (goal.pairs < 1).any() and (goal.overall is None or not goal.counted.any()):
            raise InputError("every probability is 1, so no test is needed. Ask for less.")
        if goal.bounds_average and waived.any():
            raise InputError(
                "an average counts every error, so none can be waived. Drop the prior."
            )
    return goal


def prior_shares(model: Model, prior: Any) -> Floats | None:
    """From None, "uniform", "data", a mapping by hypothesis, or a list in the model's order."""
    count = len(model.hypotheses)
    if prior is None:
        return None
    with located("prior"):
        if isinstance(prior, str):
            return _named_prior(model, prior)
        if isinstance(prior, Mapping):
            for name in prior:
                model.hypothesis_index(name)
            if missing := [name for name in model.hypotheses if name not in prior]:
                raise InputError(f"{missing[0]!r} has no probability. Give one to each hypothesis.")
            prior = [prior[name] for name in model.hypotheses]
        shares = values.non_negative("probability", prior, dimensions=(1,))
        if len(shares) != count:
            raise InputError(f"give {count} probabilities, one for each hypothesis.")
        if not shares.all():
            raise InputError(
                f"{model.hypotheses[shares.argmin()]!r} has a probability of 0, so it could never "
                "be declared. Give it a small one, such as 1e-9, or drop it from the model."
            )
        if abs(shares.sum() - 1) > 0.011:  # As from three times 0.33.
            raise InputError(f"the probabilities sum to {shares.sum():.6g}. Make them sum to 1.")
    return shares if abs(shares.sum() - 1) < 1e-12 else shares / shares.sum()


def _named_prior(model: Model, name: str) -> Floats:
    count = len(model.hypotheses)
    if name == "uniform":
        return np.full(count, 1 / count)
    if name != "data":
        raise InputError(f'{name!r} is unknown. Use "uniform", "data", or a probability for each.')
    rows: Any = model.estimate.get("rows")
    if isinstance(rows, Mapping):
        rows = [rows.get(hypothesis, 0) for hypothesis in model.hypotheses]
    if np.shape(rows) != (count,):
        raise InputError(
            'this model records no count of cases by class, which "data" needs. '
            'Use "uniform", or a probability for each hypothesis.'
        )
    counts = values.positive("estimate.rows", rows, dimensions=(1,))
    return np.asarray(counts / counts.sum())


def _require_every_pair(model: Model, pairs: Floats) -> None:
    for m, truth in np.argwhere(np.isnan(pairs)):
        remedy = spelt(python='the key "*" or "*|*"', flag='--error 1e-3 or --error "*|*=1e-3"')
        raise InputError(
            f"{model.hypotheses[m]}|{model.hypotheses[truth]} has no probability. "
            f"Bound the other errors too, with {remedy}."
        )
