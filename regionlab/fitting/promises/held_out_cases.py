"""Labelled cases, each with a test whose laws were fitted without it."""

from collections.abc import Iterator
from dataclasses import dataclass, replace

import numpy as np
from scipy.special import logsumexp

from regionlab.fitting.cases import Cases
from regionlab.fitting.estimators import Blocks, Laws, Source, complete_rows
from regionlab.fitting.promises.encoding import as_if_all_were_new, with_places
from regionlab.fitting.promises.promise import MOST_SEPARATE_THRESHOLDS, Limits, Promise
from regionlab.fitting.promises.runs import Endings, Runs
from regionlab.fitting.promises.thresholds import Trace
from regionlab.fitting.units import Units
from regionlab.model import values
from regionlab.model.cells import law_of_all_raters
from regionlab.model.model import Group, Model
from regionlab.model.values import Floats, Ints
from regionlab.sequential.procedure import SequentialTest
from regionlab.sequential.running.recorded import Recorded
from regionlab.sequential.stopping import UNDECIDED
from regionlab.support.progress import report_progress
from regionlab.tables.recipe import listed

FITTED_FAMILIES = ("categorical", "gaussian")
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


@dataclass(frozen=True, eq=False)
class _Trial:
    """One way to run every case: some models, each on its own runs of these readings."""

    task: str
    models: list[tuple[Model, Runs]]
    readings: Floats


class HeldOutCases:
    """`test` never stops, and `readings` has a row for each of `cases.rows`.

    The folds stand in for the test's own laws, which may have seen these cases. Those laws are
    tried as well, since they may have been edited, or fitted to another table. So are raters as if
    all were new, since those of later cases may be.
    """

    def __init__(
        self,
        test: SequentialTest,
        cases: Cases,
        units: Units,
        readings: Floats,
        has_runs: bool,
        seed: int,
    ) -> None:
        self.test, self.truths, self.units, self._seed = test, cases.truths, units, seed
        model, rng = test.model, np.random.default_rng(seed)
        room = MOST_MARGINS // min(len(model.hypotheses), MOST_SEPARATE_THRESHOLDS)
        starts = int(np.clip(room // len(cases.rows), 1, MOST_STARTS))
        runs = Runs.of_cases(cases, has_runs, starts)
        if not has_runs:
            # A rater's test reads no more than an item's answers, however many raters there are.
            slots = (
                int((~np.isnan(readings)).sum(axis=1).mean() + 1)
                if "raters" in model.estimate
                else len(model.sources)
            )
            runs = runs.only(_at_most(room // slots, cases.truths, rng))
        self._used, self._run_count = np.unique(runs.case), len(runs.case)
        self._trials = [_Trial("Trying the whole model", [(model, runs)], readings)]
        if model.estimate:
            laws = _laws(model, readings, Blocks.deal(cases, units, rng))
            folds = [(m, runs.only(unseen[runs.first])) for m, unseen in laws.without_folds(model)]
            self._trials.insert(0, _Trial("Trying held-out cases", folds, readings))
            if _has_raters(model):
                moved = as_if_all_were_new(readings, len(model.sources), rng)
                self._trials.append(_Trial("Trying new raters", folds, moved))

    def limits(self, promise: Promise) -> Limits:
        return promise.limits(self.truths[self._used], self._used_units)

    def read_to_the_end(self, separate: bool) -> Readout:
        """`separate` is as in `Limits`."""
        first, *others = (self._read(trial, separate) for trial in self._trials)
        return replace(first, traces=sum((each.traces for each in others), first.traces))

    def stopped_as(self, test: SequentialTest) -> Endings:
        """What the held-out runs do with this test's thresholds.

        Laws do better on cases that they have seen. If the test's own do clearly worse than the
        folds' under some truth, they were edited or fitted elsewhere, so its own runs are given.
        """
        fitted = len(test.model.sources)
        endings = [
            Endings.joined(
                [Endings.of(*piece, fitted) for piece in self._pieces(test, trial, trace=False)]
            )
            for trial in self._trials[:2]
        ]
        held_out, own = endings[0], endings[-1]
        shortfalls = self._rightness(held_out) - self._rightness(own)
        sums, squares = (np.bincount(self.truths, shortfalls**power) for power in (1, 2))
        return own if (sums > CLEAR_SCORE * np.sqrt(squares)).any() else held_out

    @property
    def _used_units(self) -> Units:
        return replace(
            self.units, of_case=np.unique(self.units.of_case[self._used], return_inverse=True)[1]
        )

    def _rightness(self, endings: Endings) -> np.ndarray:
        """By case, the share of its runs that ended in the right decision."""
        is_right = endings.decision == self.truths[endings.case]
        return np.bincount(endings.case, is_right * endings.share, len(self.truths))

    def _weightings(self) -> list[Floats]:
        """By case. A later case may be drawn from all cases, or from a unit that was drawn first.

        The two differ if units differ in size, as when the hardest patients come back most often.
        """
        units, truths = self._used_units, self.truths[self._used]
        by_unit = np.ones(len(self.truths))
        by_unit[self._used] = (np.bincount(truths) / units.counts(truths))[truths] / units.sizes(
            truths
        )
        return [np.ones(len(by_unit)), by_unit] if np.ptp(by_unit) else [by_unit]

    def _pieces(
        self, test: SequentialTest, trial: _Trial, *, trace: bool
    ) -> Iterator[tuple[Model, Runs, Recorded]]:
        done = 0
        report_progress(trial.task)
        for fitted, runs in trial.models:
            # The one step from a fitted model to the model that a test runs on.
            model = with_places(fitted, trial.readings)
            own = test if model is test.model else test.replace(model=model)
            for some, recorded in runs.in_pieces(own, trial.readings, trace=trace, seed=self._seed):
                done += len(some.first)
                report_progress(f"{trial.task}: {done / self._run_count:.0%}")
                yield model, some, recorded

    def _read(self, trial: _Trial, separate: bool) -> Readout:
        lengths, leaders, margins, endings, likeliest = [], [], [], [], []
        for model, runs, recorded in self._pieces(self.test, trial, trace=True):
            scores, slots = recorded.scores + self.test.log_prior, np.diff(recorded.offsets)
            lengths.append(slots)
            leaders.append(scores.argmax(axis=1))
            margins.append(_margins(scores, separate, by_odds=self.test.prior is not None))
            at_the_end = np.where(recorded.lead > 0, recorded.leader, UNDECIDED)
            declaring = replace(recorded, decision=at_the_end)
            endings.append(Endings.of(model, runs, declaring, len(self.test.model.sources)))
            last_leaders = np.append(recorded.scores.argmax(axis=1), 0)[recorded.offsets[1:] - 1]
            likeliest.append(np.where(slots > 0, last_leaders, 0))
        ended = Endings.joined(endings)
        run = np.repeat(np.arange(len(ended.case)), np.concatenate(lengths))
        truths, is_first = self.truths[ended.case], ended.is_first
        weightings = [weights[ended.case] for weights in self._weightings()]
        trace = Trace(
            run=run,
            is_wrong=np.concatenate(leaders) != truths[run],
            margins=np.concatenate([each.T for each in margins], axis=1).T,
            truths=truths,
            whole=[weights * is_first for weights in weightings],
            partial=[] if is_first.all() else [weights * ended.share for weights in weightings],
        )
        by_case = np.full(len(self.truths), UNDECIDED)
        by_case[ended.case[is_first]] = np.concatenate(likeliest)[is_first]
        return Readout((trace,), ended, by_case)


def _has_raters(model: Model) -> bool:
    """Whether the model has a law of all raters, and was not edited to have other sources."""
    if "raters" not in model.estimate:
        return False
    outcomes = law_of_all_raters(model).outcomes
    return all(g.law.outcome_names() == outcomes and not g.law.is_joint for g in model.groups)


def _laws(model: Model, readings: Floats, blocks: Blocks) -> Laws:
    """To fit the model's laws again. Families, outcomes and bins stay as they are."""
    smoothing = values.number("estimate.smoothing", model.estimate.get("smoothing", 1))
    parts = [_members(model, group, readings) for group in model.groups]
    if _has_raters(model):
        return Laws(parts, blocks, smoothing, listed(model.estimate["raters"].get("rare")))
    fitted = [
        members
        for group, members in zip(model.groups, parts, strict=True)
        if group.law.family in FITTED_FAMILIES and _could_be_fitted(members, blocks)
    ]
    return Laws(fitted, blocks, smoothing, None)


def _members(model: Model, group: Group, readings: Floats) -> list[Source]:
    members = []
    for member, source in enumerate(group.members):
        column, outcomes = readings[:, source], group.law.outcome_names(member)
        column = np.where(np.isfinite(column), column, np.nan if outcomes is None else -1)
        members.append(
            Source(model.sources[source], column.astype(np.int32) if outcomes else column, outcomes)
        )
    return members


def _could_be_fitted(members: list[Source], blocks: Blocks) -> bool:
    """If not, these rows are new to the law, which then needs no folds."""
    rows = complete_rows(members)
    counts = np.bincount(blocks.truths[blocks.of_row[rows]], minlength=blocks.truths[-1] + 1)
    return counts.min() >= 2 and all(np.ptp(member.readings[rows]) for member in members)


def _margins(scores: Floats, separate: bool, *, by_odds: bool) -> Floats:
    """[slot, threshold]: the leader's lead over each rival, or over the nearest, or over all."""
    # numpy is far quicker at the largest of each short row if the columns are contiguous.
    scores = np.asfortranarray(scores)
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
