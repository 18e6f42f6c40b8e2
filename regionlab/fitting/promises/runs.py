"""Runs of a test on recorded cases, and what they add up to under each truth."""

from collections.abc import Iterator
from dataclasses import dataclass, fields
from typing import Any

import numpy as np

from regionlab.fitting.observations import Cases
from regionlab.model.model import Model
from regionlab.model.values import Bools, Floats, Ints
from regionlab.sequential.procedure import SequentialTest
from regionlab.sequential.running.recorded import NO_SOURCE, Recorded, run_recorded
from regionlab.sequential.stopping import UNDECIDED
from regionlab.support.parallel import core_count, run_tasks

# Slots × sources × pairs of hypotheses in one compiled call, which Ctrl-C must wait for.
WORK_AT_ONCE = 150_000_000


@dataclass(frozen=True, eq=False)
class Runs:
    """Where each run of a test begins and must end, as rows of a table of readings.

    Attributes:
        first: By run, its first row.
        last: By run, the row after its last. None if each case is one row.
        case: By run, its case.
    """

    first: Ints
    last: Ints | None
    case: Ints

    @staticmethod
    def of_cases(cases: Cases, has_runs: bool, most_starts: int = 1) -> "Runs":
        """A case of several rows is begun at its first, and at others spread evenly through it."""
        if not has_runs:
            return Runs(cases.first, None, np.arange(len(cases.first)))
        counts = np.minimum(cases.lengths, most_starts)
        case = np.repeat(np.arange(len(counts)), counts)
        number = np.arange(len(case)) - (counts.cumsum() - counts)[case]
        first = cases.first[case] + number * cases.lengths[case] // counts[case]
        return Runs(first, cases.last[case], case)

    def only(self, chosen: Any) -> "Runs":
        last = None if self.last is None else self.last[chosen]
        return Runs(self.first[chosen], last, self.case[chosen])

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


@dataclass(frozen=True, eq=False)
class Endings:
    """By run: its case, its decision, how many readings it took, and what it spent by budget."""

    case: Ints
    decision: Ints
    readings: Ints
    spent: Floats

    @property
    def is_first(self) -> Bools:
        """By run, whether it began on its case's first row."""
        return np.diff(self.case, prepend=-1) != 0

    @staticmethod
    def of(model: Model, runs: Runs, recorded: Recorded) -> "Endings":
        run_of_slot = np.repeat(np.arange(len(runs.first)), np.diff(recorded.offsets))
        slots, places = np.nonzero(recorded.read != NO_SOURCE)
        run, sources = run_of_slot[slots], recorded.read[slots, places]
        spent = np.zeros((len(runs.first), len(model.budgets)))
        for column, prices in zip(spent.T, model.costs, strict=True):
            column[:] = np.bincount(run, prices[sources], len(spent))
        return Endings(runs.case, recorded.decision, np.bincount(run, minlength=len(spent)), spent)

    @staticmethod
    def joined(pieces: list["Endings"]) -> "Endings":
        return Endings(
            *(np.concatenate([getattr(p, f.name) for p in pieces]) for f in fields(Endings))
        )


@dataclass(frozen=True)
class Tally:
    """What a test did on some cases. Each case counts once, however often it was begun.

    Attributes:
        truth: The class of these cases, or None for all cases together.
        cases: How many there are.
        wrong: The share that got a wrong decision.
        undecided: The share that got no decision.
        readings: The mean number of readings in a case.
        spent: The mean spending in a case, by budget.
    """

    truth: str | None
    cases: int
    wrong: float
    undecided: float
    readings: float
    spent: dict[str, float]

    def to_json(self) -> dict[str, Any]:
        return dict(vars(self))


def tally(model: Model, endings: Endings, truths: Ints, truth: int | None = None) -> Tally:
    """`truths` is by case. A case with no label is never wrong."""
    own = truths[endings.case]
    weights = (truth is None or own == truth) / np.bincount(endings.case)[endings.case]
    cases, is_decided = round(weights.sum()), endings.decision != UNDECIDED
    weights /= max(cases, 1)
    return Tally(
        truth=None if truth is None else model.hypotheses[truth],
        cases=cases,
        wrong=float(weights @ (is_decided & (own >= 0) & (endings.decision != own))),
        undecided=min(float(weights @ ~is_decided), 1.0),
        readings=float(weights @ endings.readings),
        spent=dict(zip(model.budgets, (weights @ endings.spent).tolist(), strict=True)),
    )


def tallies(model: Model, endings: Endings, truths: Ints) -> tuple[Tally, ...]:
    return tuple(tally(model, endings, truths, truth) for truth in range(len(model.hypotheses)))
