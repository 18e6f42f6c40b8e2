"""What the fitted test gets from cases that it was not fitted to.

The test declares m once the fitted log-likelihood ratio S against each θ reaches T × drift, where
the drift is the mean step under m. Under θ, Wald's martingale puts the chance of that near
exp(−s × T × drift), where s > 0 solves E_θ[exp(s × step)] = 1. With the true laws s = 1. With
wrong ones the drift can look as promised while s is far lower: two copies of a source give ½.
The rows of one case are not independent steps, so s must also hold for the sums over cases.
"""

from dataclasses import dataclass

import numpy as np
from scipy.optimize import brentq
from scipy.special import logsumexp, stdtrit

from regionlab.fitting.estimators import FOLDS
from regionlab.fitting.sample import Sample
from regionlab.fitting.scoring import at_most_per_class, draws, rows_to_score
from regionlab.model.values import Floats
from regionlab.region.queries.solve import optimize
from regionlab.support.progress import Progress

SMALLEST_TILT = 1e-6
# The confidence at which cases must favour their own class.
CLEARLY = 0.95


@dataclass(frozen=True, eq=False)
class HeldOut:
    """Tables by [declared, truth]. `tilts` holds s, which is never credited above 1."""

    drifts: Floats
    tilts: Floats


def cross_validate(sample: Sample, progress: Progress) -> HeldOut:
    """Both the laws and the max-min policy are fitted anew without each fold."""
    count, truths = len(sample.hypotheses), sample.truths
    folds = []
    for number, (model, rows) in enumerate(sample.folds(), 1):
        progress(f"Holding out fold {number} of {sample.blocks.folds.max() + 1}")
        scored = at_most_per_class(rows, truths, rows_to_score(count) // FOLDS)
        folds.append((optimize(model).policies, scored))
    sizes = np.bincount(truths[np.concatenate([rows for _, rows in folds])])
    drifts, tilts = np.zeros((count, count)), np.ones((count, count))
    for m in range(count):
        progress(f"Scoring held-out rows for {sample.hypotheses[m]}")
        found = [np.zeros((3, 0))]
        for policies, rows in folds:
            for draw in draws(policies[m], m, sample, rows):
                steps, own = np.zeros((len(draw.rows), count)), truths[draw.rows]
                for part in draw.parts:
                    steps[part.positions] += part.ratios
                drifts[m] += draw.chances[own == m] @ steps[own == m] / sizes[m]
                found.append(np.array([draw.rows, steps[np.arange(len(own)), own], draw.chances]))
        scored_rows, steps, chances = np.hstack(found)
        case = sample.data.cases.of_row[scored_rows.astype(int)]
        own = sample.data.cases.truths[case]
        for theta in set(range(count)) - {m}:
            its = own == theta
            tilts[m, theta] = tilt(steps[its], chances[its])
            if sample.data.table.recipe.has_runs:
                sums = np.bincount(case[its], (steps * chances)[its])[np.unique(case[its])]
                tilts[m, theta] = min(tilts[m, theta], _tilt_of_cases(sums))
    return HeldOut(drifts, tilts)


def _tilt_of_cases(sums: Floats) -> float:
    """Many rows of few cases show little: it is 0 unless the cases' mean is clearly below 0."""
    if len(sums) < 2:
        return 0.0
    margin = stdtrit(len(sums) - 1, CLEARLY) * sums.std(ddof=1) / np.sqrt(len(sums))
    return tilt(sums, np.ones(len(sums))) if sums.mean() + margin < 0 else 0.0


def tilt(steps: Floats, weights: Floats) -> float:
    """The largest s in [0, 1] for which the weighted mean of exp(s × step) is at most 1.

    Idle slots are steps of 0, which do not move that root.
    """

    def log_mean(s: float) -> float:
        return float(logsumexp(s * steps, b=weights / weights.sum()))

    if not steps.any() or log_mean(1) <= 0:
        return 1.0
    return 0.0 if log_mean(SMALLEST_TILT) >= 0 else float(brentq(log_mean, SMALLEST_TILT, 1))
