"""What the fitted test gets from cases that it was not fitted to.

The test declares m once the fitted log-likelihood ratio S against each θ reaches T × drift, where
the drift is the mean step under m. Under θ, Wald's martingale puts the chance of that near
exp(−s × T × drift), where s > 0 solves E_θ[exp(s × step)] = 1. With the true laws s = 1. With
wrong ones the drift can look as promised while s is far lower: two copies of a source give ½.
The rows of one case are not independent steps, so s must also hold for the sums over cases.
"""

from dataclasses import dataclass

import numpy as np
from scipy.special import stdtrit

from regionlab.analysis.queries.solve import optimize
from regionlab.fitting.sample import Sample
from regionlab.fitting.scoring import ScoredRows, at_most_per_class, rows_to_score
from regionlab.model.model import Group, Model
from regionlab.model.values import Floats, Ints
from regionlab.support.progress import report_progress

SMALLEST_TILT, TILT_TOLERANCE = 1e-6, 1e-8
# The confidence at which cases must favour their own class.
CLEARLY = 0.95
# A law weighs a row under all hypotheses at once. So that this is done about this many times, and
# not once for each of hundreds, the ratios of the next few hypotheses are kept.
PASSES = 16


@dataclass(frozen=True, eq=False)
class HeldOut:
    """Tables by [declared, truth]. `tilts` holds s, which is never credited above 1."""

    drifts: Floats
    tilts: Floats


class _Fold:
    """Held-out rows, and the max-min policies of a model that was fitted without them."""

    def __init__(self, model: Model, scored: ScoredRows) -> None:
        self.policies, self.scored = optimize(model).policies, scored
        self._at_once = max(len(self.policies) // PASSES, 1)
        self._kept: dict[tuple[int, ...], Floats] = {}

    def follow(self, declared: int) -> tuple[Floats, Floats]:
        """Follow the policy of a hypothesis on every row. Take the hypotheses in their order.

        Returns:
            By rival, the summed evidence in the rows of `declared`. And for every draw in every
            row, a column of the row, the step against the row's own class, and the draw's chance.
        """
        scored = self.scored
        evidence, found = np.zeros(len(self.policies)), [np.zeros((3, 0))]
        for draw in scored.draws(self.policies[declared]):
            steps = np.zeros(len(draw.positions))
            for part in draw.parts:
                where = draw.positions[part.positions]
                steps[part.positions] += self._against_own_class(part.group, declared)[where]
                is_own = scored.truths[where] == declared
                logs = scored.log_likelihoods(part.group, where[is_own])
                evidence += draw.chances[part.positions[is_own]] @ (logs[:, [declared]] - logs)
            found.append(np.array([scored.rows[draw.positions], steps, draw.chances]))
        if (declared + 1) % self._at_once == 0:
            self._kept.clear()
        return evidence, np.hstack(found)

    def _against_own_class(self, group: Group, declared: int) -> Floats:
        """By row, the log-likelihood ratio of `declared` to the row's class."""
        scored, first = self.scored, declared - declared % self._at_once
        if group.members not in self._kept:
            up = np.flatnonzero(scored.up[:, group.members].all(axis=1))
            logs = scored.log_likelihoods(group, up)
            some = logs[:, first : first + self._at_once].T
            ratios = self._kept[group.members] = np.zeros((len(some), len(scored.rows)))
            ratios[:, up] = some - logs[np.arange(len(up)), scored.truths[up]]
        return np.asarray(self._kept[group.members][declared - first])


def cross_validate(sample: Sample) -> HeldOut:
    """Both the laws and the max-min policy are fitted anew without each fold."""
    count, cases, folds = len(sample.hypotheses), sample.data.cases, []
    for number, (model, rows) in enumerate(sample.folds(), 1):
        report_progress(f"Holding out fold {number} of {sample.fold_count}")
        chosen = at_most_per_class(rows, sample.truths, rows_to_score(count) // sample.fold_count)
        folds.append(_Fold(model, ScoredRows(sample, chosen)))
    sizes = np.bincount(np.concatenate([fold.scored.truths for fold in folds]))
    drifts, tilts = np.zeros((count, count)), np.ones((count, count))
    for m in range(count):
        report_progress(f"Scoring held-out rows for {sample.hypotheses[m]}")
        evidence, found = zip(*(fold.follow(m) for fold in folds), strict=True)
        drifts[m] = np.sum(evidence, axis=0) / sizes[m]
        scored_rows, steps, chances = np.hstack(found)
        case = cases.of_row[scored_rows.astype(int)]
        tilts[m] = tilt(steps, chances, cases.truths[case], count)
        if sample.data.table.recipe.has_runs:
            seen = np.unique(case)
            sums = np.bincount(case, steps * chances)[seen]
            tilts[m] = np.minimum(tilts[m], _tilt_of_cases(sums, cases.truths[seen], count))
    np.fill_diagonal(tilts, 1)
    return HeldOut(drifts, tilts)


def _tilt_of_cases(sums: Floats, truths: Ints, count: int) -> Floats:
    """Many rows of few cases show little: it is 0 unless the cases' mean is clearly below 0."""
    sizes = np.bincount(truths, minlength=count)
    freedom = np.maximum(sizes - 1, 1)
    means = np.bincount(truths, sums, count) / np.maximum(sizes, 1)
    variances = np.bincount(truths, (sums - means[truths]) ** 2, count) / freedom
    margins = stdtrit(freedom, CLEARLY) * np.sqrt(variances / np.maximum(sizes, 1))
    is_clear = (sizes > 1) & (means + margins < 0)
    return np.where(is_clear, tilt(sums, np.ones(len(sums)), truths, count), 0.0)


def tilt(steps: Floats, weights: Floats, truths: Ints, count: int) -> Floats:
    """By truth, the largest s in [0, 1] for which the weighted mean of exp(s × step) is at most 1.

    Idle slots are steps of 0, which do not move that root. The log of the mean is convex in s, so
    Newton's method comes down to it from 1 and never passes it.
    """
    totals, highest = np.bincount(truths, weights, count), np.zeros(count)
    np.maximum.at(highest, truths, steps)
    is_rising = np.bincount(truths, weights * steps, count) >= 0
    tilts = np.where(is_rising & (highest > 0), 0.0, 1.0)
    is_moving = ~is_rising & (highest > 0)
    while is_moving.any():
        kept = is_moving[truths]
        steps, weights, truths = steps[kept], weights[kept], truths[kept]
        terms = weights * np.exp(tilts[truths] * (steps - highest[truths]))
        mass, moment = (np.bincount(truths, t, count)[is_moving] for t in (terms, terms * steps))
        log_mean = np.log(mass / totals[is_moving]) + (tilts * highest)[is_moving]
        fall = np.divide(log_mean * mass, moment, out=np.zeros(len(mass)), where=log_mean > 0)
        tilts[is_moving] -= fall
        is_moving[is_moving] = (fall > TILT_TOLERANCE) & (tilts[is_moving] > SMALLEST_TILT)
    return np.where(tilts > SMALLEST_TILT, tilts, 0.0)
