"""Labelled cases, each run by a test that was learnt without it, and the lowest thresholds at
which they keep a promise.

This is Learn then Test, by Angelopoulos, Bates, Candès, Jordan and Lei. Thresholds come down a
fixed ladder together, and stop above the first rung at which the cases err too often. A test's
sampling does not depend on its thresholds, so one run to the end of each case serves every rung.
"""

from collections.abc import Callable, Iterator
from dataclasses import replace
from functools import cached_property
from itertools import product
from typing import NamedTuple

import numpy as np
from scipy.special import logsumexp

from regionlab.fitting.cases import at_most
from regionlab.fitting.promises.learning import Fold, Learner, has_raters
from regionlab.fitting.promises.promise import MOST_SEPARATE_THRESHOLDS, Limits, Promise
from regionlab.fitting.promises.runs import Endings, Runs
from regionlab.fitting.record import as_if_all_were_new, with_places
from regionlab.model.model import Model
from regionlab.model.values import Bools, Floats, Ints
from regionlab.sequential.designing.targets import UnreachableError
from regionlab.sequential.procedure import SequentialTest
from regionlab.sequential.running.recorded import Recorded
from regionlab.sequential.stopping import TIE, UNDECIDED
from regionlab.support.progress import report_progress

# In nats. A leader must be ahead by something.
LOWEST_THRESHOLD = 0.01
RUNGS = 4000
# What a running sum of millions of fractional losses may be off by.
LOSS_SLACK = 1e-6
# Slots × thresholds that a trace may hold, and the most points at which one case is begun.
MOST_MARGINS, MOST_STARTS = 25_000_000, 50
# A clear difference is this many standard errors.
CLEAR_SCORE = 3
# The trials, as progress names them.
HELD_OUT, OWN = "held-out cases", "the whole model"
NEW_RATERS, SEEN = "new raters", "cases that were seen"
# Makes the test of a model.
Maker = Callable[[Model], SequentialTest]


class Trace(NamedTuple):
    """Runs that never stop, slot by slot.

    Attributes:
        run: By slot, its run. It never decreases.
        is_wrong: By slot, whether the leader is then not the truth.
        margins: By [slot, threshold], how high that threshold may be for the test to stop there.
        endings: By run, if it declares its leader once nothing is left to read.
        likeliest: By case, the hypothesis that all its readings favour, whatever the prior.
    """

    run: Ints
    is_wrong: Bools
    margins: Floats
    endings: Endings
    likeliest: Ints


class HeldOutCases:
    """Every case is run in each of a few *trials*, and the promise must be kept in all of them.

    The folds stand in for the test's own laws, which may have seen these cases. Those laws are
    tried as well: they may have been edited or fitted to another table, and by chance a threshold
    may let through a common reading that it stops in the folds. So are raters as if all were new,
    since those of later cases may be. The tests of `endless` never stop.
    """

    def __init__(self, learner: Learner, keep: int | None, endless: Maker, has_runs: bool) -> None:
        self._learner, self._keep, self._endless = learner, keep, endless
        model, cases, self._truths = learner.model, learner.cases, learner.cases.truths
        room = MOST_MARGINS // min(len(model.hypotheses), MOST_SEPARATE_THRESHOLDS)
        runs = Runs.of_cases(cases, has_runs, int(np.clip(room // len(cases.rows), 1, MOST_STARTS)))
        most = len(runs.case) if has_runs else room // learner.cells_in_a_row
        self._runs = runs.only(at_most(most, self._truths[runs.case], learner.seed))
        self._used = np.unique(self._runs.case)
        numbers = np.unique(learner.units.of_case[self._used], return_inverse=True)[1]
        self._units = replace(learner.units, of_case=numbers)
        self._traces: dict[bool, list[Trace]] = {}

    @property
    def model(self) -> Model:
        """The test's own."""
        return self._trials[OWN][0].model

    def lowest_thresholds(self, promise: Promise) -> tuple[Floats, Trace]:
        """One for each truth, or one for all; and the held-out trace. Raises `UnreachableError`.

        A truth that would fail on the next rung keeps its threshold, and the others go on down.
        """
        limits = promise.limits(self._truths[self._used], self._units)
        if limits.separate not in self._traces:
            self._traces[limits.separate] = [self._read(t, limits.separate) for t in self._trials]
        traces = self._traces[limits.separate]
        report_progress("Lowering the thresholds")
        finite = (np.max(t.margins, where=np.isfinite(t.margins), initial=1) for t in traces)
        ladder = np.geomspace(LOWEST_THRESHOLD, 1.01 * max(finite), RUNGS)
        count = traces[0].margins.shape[1]
        thresholds, is_moving, rung = np.zeros(count), np.ones(count, dtype=bool), RUNGS
        while is_moving.any():
            excess = [self._excess(t, limits, ladder, thresholds, is_moving) for t in traces]
            if SEEN in self._trials:
                # A tree or a choice of sources can come out quite unlike the folds'. So the test's
                # own errors count, raised by as much as the folds do worse on unseen cases.
                held_out, own, seen = excess
                excess[-1] = own + (held_out - seen)
            fails = np.array(excess).max(axis=(0, 1)) > LOSS_SLACK
            failing = np.flatnonzero(fails[:rung].any(axis=1))
            rung = failing[-1] + 1 if len(failing) else 0
            if rung == RUNGS:
                raise UnreachableError(
                    "too many cases have readings that the model calls impossible under their own "
                    "class. Mend its laws, or fit them to this table."
                )
            thresholds[is_moving] = ladder[rung]
            if rung == 0 or not limits.separate or (fails[rung - 1] & ~is_moving).any():
                break
            is_moving &= ~fails[rung - 1]
        return thresholds, traces[0]

    def _excess(
        self, trace: Trace, limits: Limits, ladder: Floats, thresholds: Floats, is_moving: Bools
    ) -> Floats:
        """[way to count, rung, sum]: how far a sum of losses is past its limit when the moving
        thresholds are on that rung. A case counts by its first run, and by the mean of them all."""
        height = np.min(trace.margins, axis=1, where=is_moving, initial=np.inf)
        is_held = ((trace.margins < thresholds - TIE) & ~is_moving).any(axis=1)
        cleared = np.where(is_held, 0, np.searchsorted(ladder, height + TIE, side="right"))
        # A slot decides on the rungs that it is the first of its run to clear.
        floor = trace.run * (RUNGS + 1)
        reached = np.maximum.accumulate(floor + cleared)
        before = np.maximum(np.append(0, reached[:-1]), floor)
        wrong = trace.is_wrong & (reached > before)
        runs, start, end = trace.run[wrong], (before - floor)[wrong], (reached - floor)[wrong]

        ended, cases, found = trace.endings, trace.endings.case[runs], []
        ways: list[tuple[np.ndarray, Floats]] = [(ended.is_first, limits.whole)]
        ways += [] if ended.is_first.all() else [(ended.share, limits.partial)]
        for (shares, most), weights in product(ways, self._weightings):
            changes = np.zeros((RUNGS + 1, len(limits.weights)))
            np.add.at(changes, (start, self._truths[cases]), shares[runs] * weights[cases])
            np.subtract.at(changes, (end, self._truths[cases]), shares[runs] * weights[cases])
            found.append(changes.cumsum(axis=0)[:RUNGS] @ limits.weights - most)
        return np.array(found)

    def stopped_as(self, make_test: Maker) -> tuple[Endings, Endings]:
        """What the held-out runs do with these thresholds, and what the test's own do.

        Laws do better on cases that they have seen. If the test's own do clearly worse than the
        folds' under some truth, they were edited or fitted elsewhere, so its own runs are given.
        """
        own = self._endings(make_test, OWN)
        held_out = self._endings(make_test, HELD_OUT) if HELD_OUT in self._trials else own
        shortfalls = self._rightness(held_out) - self._rightness(own)
        sums, squares = (np.bincount(self._truths, shortfalls**power) for power in (1, 2))
        return own if (sums > CLEAR_SCORE * np.sqrt(squares)).any() else held_out, own

    @cached_property
    def _trials(self) -> dict[str, list[Fold]]:
        *folds, (model, is_unseen) = self._learner.folds(self._keep)
        trials = ({HELD_OUT: folds} if folds else {}) | {OWN: [Fold(model, ~is_unseen)]}
        if has_raters(model):
            trials[NEW_RATERS] = folds
        elif model is not self._learner.model:
            # Each fold's cases go to the test that was learnt without the next fold.
            others = zip([*folds[1:], folds[0]], folds, strict=True)
            trials[SEEN] = [Fold(a.model, b.is_unseen) for a, b in others]
        return trials

    def _endings(self, make_test: Maker, trial: str) -> Endings:
        pieces, count = self._pieces(make_test, trial), len(self.model.sources)
        return Endings.joined([Endings.of(*piece, count) for piece in pieces])

    def _rightness(self, endings: Endings) -> np.ndarray:
        """By case, the share of its runs that ended in the right decision."""
        is_right = endings.decision == self._truths[endings.case]
        return np.bincount(endings.case, is_right * endings.share, len(self._truths))

    @cached_property
    def _weightings(self) -> list[Floats]:
        """By case. A later case may be drawn from all cases, or from a unit that was drawn first.

        The two differ if units differ in size, as when the hardest patients come back most often.
        """
        units, truths = self._units, self._truths[self._used]
        by_unit, mean_sizes = np.ones(len(self._truths)), np.bincount(truths) / units.counts(truths)
        by_unit[self._used] = mean_sizes[truths] / units.sizes(truths)
        return [np.ones(len(by_unit)), by_unit] if np.ptp(by_unit) else [by_unit]

    def _pieces(
        self, make_test: Maker, trial: str, *, trace: bool = False
    ) -> Iterator[tuple[Model, Runs, Recorded]]:
        learner, done = self._learner, 0
        report_progress(f"Trying {trial}")
        for model, is_unseen in self._trials[trial]:
            rows = np.flatnonzero(is_unseen[learner.cases.of_row])
            runs = self._runs.only(is_unseen[self._runs.case]).among(rows)
            readings = learner.readings(model, rows)
            if trial == NEW_RATERS:
                readings = as_if_all_were_new(readings, len(model.sources), learner.seed)
            test = make_test(with_places(model, readings))
            for some, recorded in runs.in_pieces(test, readings, trace=trace, seed=learner.seed):
                done += len(some.first)
                report_progress(f"Trying {trial}: {done / len(self._runs.case):.0%}")
                yield test.model, some, recorded

    def _read(self, trial: str, separate: bool) -> Trace:
        lengths, leaders, margins, endings = [], [], [], []
        test, likeliest = self._endless(self.model), np.full(len(self._truths), UNDECIDED)
        for model, runs, recorded in self._pieces(self._endless, trial, trace=True):
            scores, slots = recorded.scores + test.log_prior, np.diff(recorded.offsets)
            lengths.append(slots)
            leaders.append(scores.argmax(axis=1))
            margins.append(_margins(scores, separate, by_odds=test.prior is not None))
            at_the_end = np.where(recorded.lead > 0, recorded.leader, UNDECIDED)
            declaring = replace(recorded, decision=at_the_end)
            endings.append(Endings.of(model, runs, declaring, len(self.model.sources)))
            is_new = endings[-1].is_first & (likeliest[runs.case] == UNDECIDED) & (slots > 0)
            last_scores = recorded.scores[recorded.offsets[1:][is_new] - 1]
            likeliest[runs.case[is_new]] = last_scores.argmax(axis=1)
        ended = Endings.joined(endings)
        run = np.repeat(np.arange(len(ended.case)), np.concatenate(lengths))
        is_wrong = np.concatenate(leaders) != self._truths[ended.case[run]]
        by_slot = np.concatenate([each.T for each in margins], axis=1).T
        return Trace(run, is_wrong, by_slot, ended, likeliest)


def _margins(scores: Floats, separate: bool, *, by_odds: bool) -> Floats:
    """[slot, threshold]: the leader's lead over each rival, or over the nearest, or over all."""
    # numpy is far quicker at the largest of each short row if the columns are contiguous.
    scores = np.asfortranarray(scores)
    leads = scores.max(axis=1, keepdims=True) - scores
    leads[np.arange(len(leads)), scores.argmax(axis=1)] = np.inf
    if by_odds:
        return np.asarray(-logsumexp(-leads, axis=1, keepdims=True))
    return leads if separate else leads.min(axis=1, keepdims=True)
