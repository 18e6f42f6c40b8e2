"""What the fitted test gets from cases that it was not fitted to.

The test declares m once the fitted log-likelihood ratio S against each θ reaches T × drift, where
the drift is the mean step under m. Under θ, Wald's martingale puts the chance of that near
exp(−s × T × drift), where s > 0 solves E_θ[exp(s × step)] = 1. With the true laws s = 1. With
wrong ones the drift can look as promised while s is far lower: two copies of a source give ½.
The rows of one case are not independent steps, so s must also hold for the sums over cases.

For a sum of near-normal steps, s is 2|mean| / variance under the rival. So dependence among sources
that are selected together overstates an exponent by the variance of their sum over the sum of their
variances.
"""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np
from scipy import sparse
from scipy.special import stdtrit

from regionlab.analysis.queries.solve import optimize
from regionlab.fitting.sample import Sample, distinct_sets
from regionlab.model.availability import first_up
from regionlab.model.model import Group, Model
from regionlab.model.policy import FrequencyPolicy, Policy, PriorityPolicy, set_probability
from regionlab.model.values import Bools, Floats, Ints
from regionlab.support.progress import report_progress

# A tilt below the first is 0. Newton's method ends at a step below the second.
SMALLEST_TILT, TILT_TOLERANCE = 1e-6, 1e-8
# The confidence at which units must favour their own class.
CLEARLY = 0.95
# A law weighs a row under all hypotheses at once. So that this is done about this many times, and
# not once for each of hundreds, the ratios of the next few hypotheses are kept.
PASSES = 16
# Clear dependence is this many standard errors, and overstates by at least this factor.
CLEAR_SCORE, NOTICEABLE_FACTOR = 3.0, 1.1
# With more pairs of hypotheses than this, each is checked against its nearest rivals only.
MOST_PAIRS = 1024


class Draws(NamedTuple):
    """All that a random policy may do in some rows. A *draw* is one selection in one row.

    Attributes:
        positions, chances: By draw, its row and its chance there. What is left over is idle.
        parts: Independent parts of the selections, each with the draws that take it.
    """

    positions: Ints
    chances: Floats
    parts: list[tuple[Group, Ints]]


class ScoredRows:
    """Some rows of a sample, on which policies are followed."""

    def __init__(self, sample: Sample, rows: Ints) -> None:
        self.rows, self.truths = rows, sample.truths[rows]
        self.up, self._sources = sample.presence.up[rows], sample.sources

    @cached_property
    def _sets(self) -> tuple[dict[tuple[str, ...], int], Ints]:
        """The number of each set of sources that is up in some row, and each row's set."""
        sets, set_of_row, _ = distinct_sets(self.up)
        names = np.array([source.name for source in self._sources], dtype=object)
        return {tuple(names[row]): k for k, row in enumerate(sets)}, set_of_row

    def draws(self, policy: Policy) -> Draws:
        if isinstance(policy, PriorityPolicy):
            return self._by_priority(policy)
        assert isinstance(policy, FrequencyPolicy)
        return self._by_frequency(policy)

    def _by_priority(self, policy: PriorityPolicy) -> Draws:
        model, size, parts = policy.model, len(self.rows), []
        for number, sources in enumerate(policy._positions):
            taken = first_up(self.up[:, sources], model.most_at_once).T
            for k in np.flatnonzero(taken.any(axis=1)):
                parts.append((model.part(sources[k]), number * size + np.flatnonzero(taken[k])))
        chances = np.repeat([order.probability for order in policy.orders], size)
        return Draws(np.arange(len(chances)) % size, chances, parts)

    def _by_frequency(self, policy: FrequencyPolicy) -> Draws:
        model, (numbers, set_of_row) = policy.model, self._sets
        by_selection: dict[tuple[str, ...], Floats] = defaultdict(lambda: np.zeros(len(numbers)))
        for choice in policy.choices:
            if choice.available in numbers:
                share = set_probability(model, model.selection(choice.available))
                by_selection[choice.select][numbers[choice.available]] += choice.frequency / share
        chances = np.reshape([*by_selection.values()], (-1, len(numbers)))[:, set_of_row]
        selections, positions = np.nonzero(chances)
        parts = [
            (group, np.flatnonzero(selections == number))
            for number, names in enumerate(by_selection)
            for group in model.selection_laws(names)
        ]
        return Draws(positions, chances[selections, positions], parts)

    def log_likelihoods(self, group: Group, positions: Ints) -> Floats:
        """[position, hypothesis], for rows in which the whole group is up."""
        rows = self.rows[positions]
        readings = [self._sources[source].readings[rows] for source in group.members]
        return group.law.log_likelihoods(
            np.column_stack(readings) if group.law.is_joint else readings[0]
        )


def _some_rows(sample: Sample, rows: Ints, share: float = 1) -> Ints:
    """Every policy scores every class against every rival, hence the cube."""
    truths, count = sample.truths[rows], len(sample.hypotheses)
    most = int(share * np.clip(2e7 / count**3, 200, 100_000))
    return np.concatenate([rows[truths == m][:most] for m in range(count)])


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
        scored, draws = self.scored, self.scored.draws(self.policies[declared])
        evidence, steps = np.zeros(len(self.policies)), np.zeros(len(draws.chances))
        for group, taking in draws.parts:
            where = draws.positions[taking]
            steps[taking] += self._against_own_class(group, declared)[where]
            is_own = scored.truths[where] == declared
            logs = scored.log_likelihoods(group, where[is_own])
            evidence += draws.chances[taking[is_own]] @ (logs[:, [declared]] - logs)
        if (declared + 1) % self._at_once == 0:
            self._kept.clear()
        return evidence, np.array([scored.rows[draws.positions], steps, draws.chances])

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


def cross_validate(sample: Sample) -> tuple[Floats, Floats]:
    """By [declared, truth], the drift and the tilt s, which is never credited above 1. Both the
    laws and the max-min policy are fitted anew without each fold."""
    count, cases, folds = len(sample.hypotheses), sample.data.cases, []
    has_runs = sample.data.table.recipe.has_runs
    for number, (model, rows) in enumerate(sample.folds(), 1):
        report_progress(f"Holding out fold {number} of {sample.fold_count}")
        chosen = _some_rows(sample, rows, 1 / sample.fold_count)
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
        if has_runs:
            seen = np.unique(case)
            sums = np.bincount(case, steps * chances)[seen]
            by_case = tilt(sums, np.ones(len(seen)), cases.truths[seen], count)
            tilts[m] = np.minimum(tilts[m], by_case)
        if has_runs or sample.units.are_grouped:
            units = sample.units.of_case[case]
            tilts[m] *= _clearly_falls(steps * chances, units, cases.truths[case], count)
    np.fill_diagonal(tilts, 1)
    return drifts, tilts


def _clearly_falls(steps: Floats, units: Ints, truths: Ints, count: int) -> Bools:
    """By truth, whether its units' sums are clearly below 0. Many rows of few units show little."""
    keys, position = np.unique(units * count + truths, return_inverse=True)
    sums, truths = np.bincount(position, steps), keys % count
    sizes = np.bincount(truths, minlength=count)
    freedom = np.maximum(sizes - 1, 1)
    means = np.bincount(truths, sums, count) / np.maximum(sizes, 1)
    variances = np.bincount(truths, (sums - means[truths]) ** 2, count) / freedom
    margins = stdtrit(freedom, CLEARLY) * np.sqrt(variances / np.maximum(sizes, 1))
    return np.asarray((sizes > 1) & (means + margins < 0))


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


@dataclass(frozen=True)
class Dependence:
    """The promise for (declared, truth) is about `factor` times too high. `sources` are the two
    that contribute most, and `correlation` is that of their evidence under `truth`."""

    declared: str
    truth: str
    sources: tuple[str, ...]
    correlation: float
    factor: float


def find_dependence(
    sample: Sample, policies: Sequence[Policy], exponents: Floats
) -> Iterator[Dependence]:
    """`exponents` are those of the policies, by [declared, truth]."""
    if policies[0].model.max_sources == 1:
        return
    count, rows = len(sample.hypotheses), _some_rows(sample, sample.shuffled)
    by_truth = [ScoredRows(sample, rows[sample.truths[rows] == theta]) for theta in range(count)]
    for m, policy in enumerate(policies):
        report_progress(f"Looking for dependent sources under {sample.hypotheses[m]}")
        rivals = [theta for theta in np.argsort(exponents[m]).tolist() if theta != m]
        for theta in sorted(rivals[: MOST_PAIRS // count]):
            draws = by_truth[theta].draws(policy)
            if len(draws.parts) > 1:
                yield from _dependence(sample, by_truth[theta], draws, m, theta)


def _dependence(
    sample: Sample, scored: ScoredRows, draws: Draws, m: int, theta: int
) -> Iterator[Dependence]:
    parts, entries = [*dict.fromkeys(group.members for group, _ in draws.parts)], []
    for group, taking in draws.parts:
        logs = scored.log_likelihoods(group, draws.positions[taking])
        column = np.full(len(taking), parts.index(group.members))
        entries.append((taking, column, logs[:, m] - logs[:, theta], draws.chances[taking]))
    taking, columns, ratios, chances = map(np.concatenate, zip(*entries, strict=True))
    means = np.bincount(columns, ratios * chances)[columns] / np.bincount(columns, chances)[columns]
    # By [draw, part]: the ratio less the part's mean, times the root of the chance.
    centred = (ratios - means) * np.sqrt(chances)
    evidence = sparse.csr_array((centred, (taking, columns)), (len(draws.chances), len(parts)))
    squares = evidence.power(2)
    # Each row's cross terms have mean 0 if the parts are independent.
    crosses = evidence.sum(axis=1) ** 2 - squares.sum(axis=1)
    by_row = np.bincount(draws.positions, crosses)
    excess, variance = by_row.sum(), squares.sum()
    if excess <= max(CLEAR_SCORE * np.linalg.norm(by_row), (NOTICEABLE_FACTOR - 1) * variance):
        return
    products = sparse.triu(evidence.T @ evidence, k=1, format="coo")
    pair = [int(axis[products.data.argmax()]) for axis in products.coords]
    first, second = evidence[:, pair].toarray().T
    scale = np.linalg.norm(first[second != 0]) * np.linalg.norm(second[first != 0])
    yield Dependence(
        declared=sample.hypotheses[m],
        truth=sample.hypotheses[theta],
        sources=tuple(sample.sources[j].name for j in sorted(parts[pair[0]] + parts[pair[1]])),
        correlation=float(first @ second / scale),
        factor=float(1 + excess / variance),
    )
