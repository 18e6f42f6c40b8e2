"""Runs of a test on recorded cases, and what they add up to under each truth."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from regionlab.fitting.cases import Cases
from regionlab.fitting.units import Units
from regionlab.model.model import Model
from regionlab.model.values import Bools, Floats, Ints
from regionlab.sequential.procedure import SequentialTest
from regionlab.sequential.running.recorded import NO_SOURCE, Recorded, run_recorded
from regionlab.sequential.stopping import UNDECIDED
from regionlab.support.parallel import core_count, run_tasks
from regionlab.support.progress import report_progress

# Slots × sources × pairs of hypotheses in one compiled call, which Ctrl-C must wait for.
WORK_AT_ONCE = 150_000_000
# In a stream, one call for each test would be slow. So tests are begun on this many rows at once,
# and each looks this far ahead. Those that begin inside an earlier one are thrown away.
STARTS_AT_ONCE, FIRST_REACH = 4096, 32
NEW_RATERS = "(new raters)"


@dataclass(frozen=True, eq=False)
class Runs:
    """Where each run of a test begins and must end, as rows of a table of readings.

    Attributes:
        first: By run, its first row.
        last: By run, the row after its last. None if each case is one row.
        case: By run, its case.
        share: By run, the share of its case that it stands for.
    """

    first: Ints
    last: Ints | None
    case: Ints
    share: Floats

    @staticmethod
    def of_cases(cases: Cases, has_runs: bool, most_starts: int = 1) -> "Runs":
        """A case of several rows is begun at its first, and at others spread evenly through it."""
        if not has_runs:
            return Runs(cases.first, None, np.arange(len(cases.first)), np.ones(len(cases.first)))
        counts = np.minimum(cases.lengths, most_starts)
        case = np.repeat(np.arange(len(counts)), counts)
        number = np.arange(len(case)) - (counts.cumsum() - counts)[case]
        first = cases.first[case] + number * cases.lengths[case] // counts[case]
        return Runs(first, cases.last[case], case, 1 / counts[case])

    def only(self, chosen: Any) -> "Runs":
        last = None if self.last is None else self.last[chosen]
        return Runs(self.first[chosen], last, self.case[chosen], self.share[chosen])

    def among(self, rows: Ints) -> "Runs":
        """The same runs in a table of only these rows, which hold them all."""
        last = None if self.last is None else np.searchsorted(rows, self.last)
        return Runs(np.searchsorted(rows, self.first), last, self.case, self.share)

    def in_pieces(
        self, test: SequentialTest, readings: Floats, *, trace: bool = False, seed: int = 0
    ) -> Iterator[tuple["Runs", Recorded]]:
        """Consecutive runs, and what the test does on them."""
        sources, count = len(test.model.sources), len(test.model.hypotheses)
        slots = np.full(len(self.first), sources) if self.last is None else self.last - self.first
        piece_of = (slots * sources * max(count, 4) ** 2).cumsum() // WORK_AT_ONCE
        pieces = np.split(np.arange(len(slots)), np.flatnonzero(np.diff(piece_of)) + 1)

        def run(number: int) -> tuple[Runs, Recorded]:
            some, own_seed = self.only(pieces[number]), seed + number
            return some, run_recorded(
                test, readings, some.first, some.last, trace=trace, seed=own_seed
            )

        yield run(0)  # Alone, since it may compile the loop.
        cores = core_count() if test.sampler.is_compiled else 1
        for start in range(1, len(pieces), cores):
            finished = dict(run_tasks(run, range(start, min(start + cores, len(pieces)))))
            yield from (finished[position] for position in sorted(finished))


def one_test_after_another(test: SequentialTest, readings: Floats, seed: int) -> Ints:
    """The first row of each test, in a stream where each begins after the last one ended."""
    firsts, row, total, reach = [], 0, len(readings), FIRST_REACH
    while row < total:
        report_progress(f"Following the stream: row {row + 1:,} of {total:,}")
        starts = np.arange(row, min(row + max(STARTS_AT_ONCE * FIRST_REACH // reach, 1), total))
        recorded = run_recorded(
            test, readings, starts, np.minimum(starts + reach, total), seed=seed
        )
        slots = np.maximum(np.diff(recorded.offsets), 1)
        is_cut_short = (recorded.decision < 0) & (slots == reach) & (starts + reach < total)
        while row <= starts[-1] and not is_cut_short[row - starts[0]]:
            firsts.append(row)
            row += slots[row - starts[0]]
        reach = 4 * reach if row <= starts[-1] else max(reach // 2, FIRST_REACH)
    return np.array(firsts)


def cells_read(runs: Runs, recorded: Recorded) -> tuple[Ints, Ints, Ints]:
    """The run, the row and the source of each, in the order of reading."""
    slots, places = np.nonzero(recorded.read != NO_SOURCE)
    run = np.repeat(np.arange(len(runs.first)), np.diff(recorded.offsets))[slots]
    rows = runs.first[run] + (0 if runs.last is None else slots - recorded.offsets[run])
    return run, rows, recorded.read[slots, places]


class Endings(NamedTuple):
    """How some runs ended.

    Attributes:
        case, share: As in `Runs`.
        decision, readings: By run, what it declared and how many readings it took.
        spent: By [run, budget].
        cases_read: By [piece of the runs, source], in how many cases it was read.
    """

    case: Ints
    share: Floats
    decision: Ints
    readings: Ints
    spent: Floats
    cases_read: Floats

    @property
    def is_first(self) -> Bools:
        """By run, whether it began on its case's first row."""
        return np.diff(self.case, prepend=-1) != 0

    def read_shares(self, sources: tuple[str, ...]) -> dict[str, float]:
        """The share of the cases in which each of the fitted model's sources is read."""
        shares = np.minimum(self.cases_read.sum(axis=0) / self.share.sum(), 1).tolist()
        return dict(zip((*sources, NEW_RATERS), shares, strict=False))

    @staticmethod
    def of(model: Model, runs: Runs, recorded: Recorded, fitted: int) -> "Endings":
        """Any sources after the `fitted` model's own are new raters, who are counted as one."""
        run, _, sources = cells_read(runs, recorded)
        spent = np.zeros((len(runs.first), len(model.budgets)))
        for column, prices in zip(spent.T, model.costs, strict=True):
            column[:] = np.bincount(run, prices[sources], len(spent))
        was_read = np.zeros((len(spent), min(len(model.sources), fitted + 1)), dtype=bool)
        was_read[run, np.minimum(sources, fitted)] = True
        readings, cases_read = np.bincount(run, minlength=len(spent)), runs.share @ was_read
        return Endings(runs.case, runs.share, recorded.decision, readings, spent, cases_read[None])

    @staticmethod
    def joined(pieces: list["Endings"]) -> "Endings":
        return Endings(*map(np.concatenate, zip(*pieces, strict=True)))


@dataclass(frozen=True)
class Tally:
    """What a test did on some cases. Each case counts once, however often it was begun.

    Attributes:
        truth: The class of these cases, or None for all cases together.
        cases: How many there are.
        units: How many independent cases they count as.
        wrong: The share that got a wrong decision.
        wrong_if_decided: That share among the decided cases that have a label. None if none has.
        undecided: The share that got no decision.
        readings: The mean number of readings in a case.
        spent: The mean spending in a case, by budget.
    """

    truth: str | None
    cases: int
    units: int
    wrong: float
    wrong_if_decided: float | None
    undecided: float
    readings: float
    spent: dict[str, float]


def tally(
    model: Model, endings: Endings, truths: Ints, units: Units, truth: int | None = None
) -> Tally:
    """`truths` is by case. A case with no label is never wrong."""
    own = truths[endings.case]
    weights = (truth is None or own == truth) * endings.share
    cases, is_decided = round(weights.sum()), endings.decision != UNDECIDED
    weights /= max(cases, 1)
    is_judged = is_decided & (own >= 0)
    wrong, judged = float(weights @ (is_judged & (endings.decision != own))), weights @ is_judged
    return Tally(
        truth=None if truth is None else model.hypotheses[truth],
        cases=cases,
        units=units.worth(np.bincount(endings.case, weights, len(truths)) > 0),
        wrong=wrong,
        wrong_if_decided=min(wrong / float(judged), 1.0) if judged else None,
        undecided=min(float(weights @ ~is_decided), 1.0),
        readings=float(weights @ endings.readings),
        spent=dict(zip(model.budgets, (weights @ endings.spent).tolist(), strict=True)),
    )


def tallies(model: Model, endings: Endings, truths: Ints, units: Units) -> tuple[Tally, ...]:
    return tuple(tally(model, endings, truths, units, k) for k in range(len(model.hypotheses)))
