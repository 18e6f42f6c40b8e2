"""Labelled cases, each with a test whose laws were fitted without it."""

from collections.abc import Iterator
from dataclasses import dataclass, replace

import numpy as np
from scipy.special import logsumexp

from regionlab.fitting.observations import Cases
from regionlab.fitting.promises.promise import MOST_SEPARATE_THRESHOLDS
from regionlab.fitting.promises.refitting import models_without_folds
from regionlab.fitting.promises.runs import Endings, Runs
from regionlab.fitting.promises.thresholds import Trace
from regionlab.model.values import Floats, Ints
from regionlab.sequential.procedure import SequentialTest
from regionlab.sequential.running.recorded import Recorded
from regionlab.sequential.stopping import UNDECIDED
from regionlab.support.progress import report_progress

# Slots × thresholds that a trace may hold, and the most points at which one case is begun.
MOST_MARGINS, MOST_STARTS = 25_000_000, 50
# A clear difference is this many standard errors.
CLEAR_SCORE = 3


@dataclass(frozen=True, eq=False)
class Readout:
    """What runs that never stop have shown.

    Attributes:
        traces: A trace for each set of laws whose errors must be within the limits.
        endings: Of the held-out runs, each declaring its leader once nothing is left to read.
        likeliest: By case, the hypothesis that all its readings favour, whatever the prior.
    """

    traces: tuple[Trace, ...]
    endings: Endings
    likeliest: Ints


class HeldOutCases:
    """`test` never stops, and `readings` has a row for each of `cases.rows`."""

    def __init__(
        self, test: SequentialTest, cases: Cases, readings: Floats, has_runs: bool, seed: int
    ) -> None:
        self.test, self.truths = test, cases.truths
        self._readings, self._seed = readings, seed
        model, rng = test.model, np.random.default_rng(seed)
        room = MOST_MARGINS // min(len(model.hypotheses), MOST_SEPARATE_THRESHOLDS)
        starts = int(np.clip(room // len(cases.rows), 1, MOST_STARTS))
        runs = Runs.of_cases(cases, has_runs, starts)
        if not has_runs:
            runs = runs.only(_at_most(room // len(model.sources), cases.truths, rng))
        self._runs = runs
        # The count of the cases that are used, under each truth.
        self.counts = np.bincount(cases.truths[np.unique(runs.case)])
        self._folds = [(test, runs)]
        if model.estimate:
            self._folds = [
                (test.replace(model=refitted), runs.only(np.isin(runs.case, unseen)))
                for refitted, unseen in models_without_folds(model, cases, readings, rng)
            ]

    def read_to_the_end(self, separate: bool) -> Readout:
        """`separate` is as in `Limits`.

        The folds stand in for the test's own laws, which may have seen these cases. Those laws
        are tried as well, since they may have been edited, or fitted to another table.
        """
        held_out = self._read(self._folds, separate, "Trying held-out cases")
        if not self.test.model.estimate:
            return held_out
        own = self._read([(self.test, self._runs)], separate, "Trying the whole model")
        return replace(held_out, traces=(*held_out.traces, *own.traces))

    def stopped_as(self, test: SequentialTest) -> Endings:
        """What the held-out runs do with this test's thresholds.

        Laws do better on cases that they have seen. If the test's own do clearly worse than the
        folds' under some truth, they were edited or fitted elsewhere, so its own runs are given.
        """
        folds = [(test.replace(model=fold.model), runs) for fold, runs in self._folds]
        held_out = self._endings(folds, "Running the test")
        if not test.model.estimate:
            return held_out
        own = self._endings([(test, self._runs)], "Running the whole model")
        shortfalls = self._rightness(held_out) - self._rightness(own)
        sums, squares = (np.bincount(self.truths, shortfalls**power) for power in (1, 2))
        return own if (sums > CLEAR_SCORE * np.sqrt(squares)).any() else held_out

    def _rightness(self, endings: Endings) -> Floats:
        """By case, the share of its runs that ended in the right decision."""
        is_right = endings.decision == self.truths[endings.case]
        runs = np.bincount(endings.case, minlength=len(self.truths))
        return np.bincount(endings.case, is_right, len(runs)) / runs.clip(1)

    def _endings(self, folds: list[tuple[SequentialTest, Runs]], task: str) -> Endings:
        pieces = self._pieces(folds, task, trace=False)
        return Endings.joined([Endings.of(self.test.model, *piece) for piece in pieces])

    def _pieces(
        self,
        folds: list[tuple[SequentialTest, Runs]],
        task: str,
        *,
        trace: bool,
    ) -> Iterator[tuple[Runs, Recorded]]:
        done = 0
        report_progress(task)
        for test, runs in folds:
            for some, recorded in runs.in_pieces(
                test, self._readings, trace=trace, seed=self._seed
            ):
                done += len(some.first)
                report_progress(f"{task}: {done / len(self._runs.first):.0%}")
                yield some, recorded

    def _read(self, folds: list[tuple[SequentialTest, Runs]], separate: bool, task: str) -> Readout:
        lengths, leaders, margins, endings, likeliest = [], [], [], [], []
        for runs, recorded in self._pieces(folds, task, trace=True):
            scores, slots = recorded.scores + self.test.first_scores, np.diff(recorded.offsets)
            lengths.append(slots)
            leaders.append(scores.argmax(axis=1))
            margins.append(_margins(scores, separate, by_odds=self.test.prior is not None))
            at_the_end = np.where(recorded.lead > 0, recorded.leader, UNDECIDED)
            endings.append(
                Endings.of(self.test.model, runs, replace(recorded, decision=at_the_end))
            )
            last_leaders = np.append(recorded.scores.argmax(axis=1), 0)[recorded.offsets[1:] - 1]
            likeliest.append(np.where(slots > 0, last_leaders, 0))
        ended = Endings.joined(endings)
        run = np.repeat(np.arange(len(ended.case)), np.concatenate(lengths))
        truths, is_first = self.truths[ended.case], ended.is_first
        shares = (
            [is_first] if is_first.all() else [is_first, 1 / np.bincount(ended.case)[ended.case]]
        )
        is_wrong = np.concatenate(leaders) != truths[run]
        trace = Trace(run, is_wrong, np.vstack(margins), truths, np.array(shares, dtype=float))
        by_case = np.full(len(self.truths), UNDECIDED)
        by_case[ended.case[is_first]] = np.concatenate(likeliest)[is_first]
        return Readout((trace,), ended, by_case)


def _margins(scores: Floats, separate: bool, *, by_odds: bool) -> Floats:
    """[slot, threshold]: the leader's lead over each rival, or over the nearest, or over all."""
    leads = scores.max(axis=1, keepdims=True) - scores
    leads[np.arange(len(leads)), scores.argmax(axis=1)] = np.inf
    if by_odds:
        return np.asarray(-logsumexp(-leads, axis=1, keepdims=True))
    return leads if separate else leads.min(axis=1, keepdims=True)


def _at_most(count: int, truths: Ints, rng: np.random.Generator) -> Ints:
    """Cases drawn at random, in their order. The common classes give up theirs first."""
    shuffled = rng.permutation(len(truths))
    ranks = np.empty_like(shuffled)
    for truth in np.unique(truths):
        own = shuffled[truths[shuffled] == truth]
        ranks[own] = np.arange(len(own))
    return np.sort(np.argsort(ranks, kind="stable")[:count])
