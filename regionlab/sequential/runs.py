"""Running a test many times, in batches whose seeds do not depend on who runs them."""

import math
from collections.abc import Iterator
from dataclasses import dataclass
from functools import partial
from numbers import Integral
from typing import Any

import numpy as np
from scipy import sparse

from regionlab.model import values
from regionlab.model.budget import spending
from regionlab.model.model import Group
from regionlab.model.values import Floats, Ints
from regionlab.sequential import kernel, tables
from regionlab.sequential.procedure import SequentialTest
from regionlab.support.errors import InputError, TooLargeError
from regionlab.support.parallel import run_tasks
from regionlab.support.progress import Progress, silent

CALIBRATION, VALIDATION = range(2)
# Enough batches to share out, and to give intervals by the jackknife.
LEAST_BATCHES = 32
# Batches stay short, so that Ctrl-C is answered, and small.
BATCH_SLOTS, BATCH_NUMBERS = 20_000_000, 1_000_000
# Work is in slots of a small model, of which one core does some tens of millions a second.
DEFAULT_WORK, MAX_DEFAULT_WORK, MAX_WORK = 1.2e8, 1e10, 1e13
LEAST_DEFAULT_TRIALS, MOST_DEFAULT_TRIALS = 500, 10_000
# Times and costs are kept run by run, for their percentiles.
MAX_KEPT_NUMBERS = 50_000_000


def checked_horizon(horizon: Any) -> float:
    slots = values.number("horizon", horizon)
    values.require("horizon", slots, slots >= 1, "A test takes at least one slot: use 1 or more.")
    return slots


def slot_cap(slots: float) -> int:
    """Where a run that should take about this many slots is cut off."""
    return int(min(50 * slots + 1000, 2.0**62))


def whole_seed(seed: int | np.random.Generator) -> int:
    if isinstance(seed, np.random.Generator):
        return int(seed.integers(2**63))
    return whole_number("seed", seed, 0)


def whole_number(field: str, value: Any, least: int) -> int:
    if isinstance(value, float) and value.is_integer():
        value = int(value)
    if not isinstance(value, Integral) or int(value) < least:
        raise InputError(f"{field}: {value!r} is not a whole number from {least} up.")
    return int(value)


class Runner:
    """How often, from which seed and where to run. With no `trials`, the work decides."""

    def __init__(
        self,
        *,
        trials: int | None = None,
        seed: int | np.random.Generator = 0,
        client: Any = None,
        cores: int | None = None,
        progress: Progress = silent,
    ) -> None:
        self.trials = None if trials is None else whole_number("trials", trials, 2)
        self.cores = None if cores is None else whole_number("cores", cores, 1)
        self.seed, self.client, self.progress = whole_seed(seed), client, progress

    def trials_for(self, test: SequentialTest, slots: float) -> int:
        """Runs under each truth, if one takes about this many slots."""
        count = len(test.policies)
        readings = max(policy.usage().sum() for policy in test.policies)
        work = count * slots * (13 + 2 * count + readings * (8 + count)) / 30
        affordable = int(float(f"{DEFAULT_WORK / work:.1e}"))
        trials = self.trials or min(max(affordable, LEAST_DEFAULT_TRIALS), MOST_DEFAULT_TRIALS)
        if trials * work > (MAX_WORK if self.trials else MAX_DEFAULT_WORK):
            remedy = "Ask for fewer trials, a shorter horizon or larger errors."
            if not self.trials and 2 * work <= MAX_WORK:
                remedy = "That limit is the default's: give --trials to run all the same."
            raise TooLargeError(
                f"{trials:,} runs of about {slots:.3g} slots under each of {count} hypotheses "
                f"are past the limit of work. {remedy}"
            )
        most = MAX_KEPT_NUMBERS // (1 + len(test.model.budgets))
        if trials > most:
            raise TooLargeError(f"trials: {trials:,} is past the limit of {most:,}. Use fewer.")
        return trials


@dataclass(frozen=True, eq=False)
class Batch:
    """Some runs under one truth.

    times, spending: by run, and by run and budget.
    declared: how often each hypothesis was. Runs that hit the cap declare none.
    counts: the samples of each part, over all runs.
    log_weights: with w = exp(−S[truth, θ]) on runs that declare the truth, ln Σw and ln Σw² by θ.
    ladder: see `kernel.Tally`.
    """

    times: Ints
    spending: Floats
    declared: Ints
    counts: Floats
    log_weights: Floats
    ladder: Floats


@dataclass(frozen=True, eq=False)
class _Job:
    """All that a worker needs."""

    actions: kernel.Actions
    readings: kernel.Readings
    stopping: kernel.Stopping
    truth: int
    guesses: bool
    members: sparse.csr_array
    costs: Floats
    norms: Floats


class Simulator:
    """One test, ready to run. `parts` are the independent parts that its batches count."""

    def __init__(self, test: SequentialTest, stopping: kernel.Stopping, runner: Runner) -> None:
        self.test, self._stopping, self._runner = test, stopping, runner
        self._actions, self.parts = tables.action_tables(test)
        self.members = _members(self.parts, len(test.model.sources))

    def batches(self, trials: int, slots: float, phase: int) -> Iterator[list[Batch]]:
        """The batches under each truth in turn. Phases never share random numbers."""
        model, runner = self.test.model, self._runner
        count = len(model.hypotheses)
        width = count + len(model.sources) + len(self.parts) + len(model.budgets)
        largest = max(1, int(min(BATCH_SLOTS / slots, BATCH_NUMBERS / width)))
        pieces = min(trials, max(LEAST_BATCHES, math.ceil(trials / largest)))
        doing = "Calibrating" if phase == CALIBRATION else "Simulating"
        for truth, name in enumerate(model.hypotheses):
            job = _Job(
                actions=self._actions,
                readings=tables.reading_tables(self.parts, truth, count),
                stopping=self._stopping,
                truth=truth,
                guesses=self.test.guesses,
                members=self.members,
                costs=model.costs,
                norms=model.norms,
            )
            tasks = [
                ((trials + k) // pieces, [runner.seed, phase, truth, k]) for k in range(pieces)
            ]
            done: dict[int, Batch] = {}
            for position, batch in run_tasks(
                partial(_run, job), tasks, client=runner.client, cores=runner.cores
            ):
                done[position] = batch
                runner.progress(f"{doing} with {name!r} true: {len(done)} of {pieces} batches")
            yield [done[position] for position in range(pieces)]


def _members(parts: list[Group], sources: int) -> sparse.csr_array:
    """[part, source]: 1 where the part holds the source."""
    rows = [number for number, part in enumerate(parts) for _ in part.members]
    columns = [source for part in parts for source in part.members]
    return sparse.csr_array((np.ones(len(rows)), (rows, columns)), shape=(len(parts), sources))


def _run(job: _Job, task: tuple[int, list[Any]]) -> Batch:
    runs, (seed, *key) = task
    random = np.random.default_rng(np.random.SeedSequence(seed, spawn_key=key))
    count, truth = len(job.stopping.lowest), job.truth
    tally = kernel.Tally(
        times=np.ones(runs, np.int64),
        declared=np.zeros(runs, np.int64),
        scores=np.zeros((runs, count)),
        counts=np.zeros((runs, len(job.readings.families))),
        ladder=np.zeros((2, 3, job.stopping.rungs + 1)),
    )
    if job.guesses:
        tally.declared[:] = random.integers(count, size=runs)
    else:
        reach = 2 * kernel.TIE - job.stopping.lowest.min()
        normals = np.zeros(job.members.shape[1])
        kernel.run_batch(
            job.actions, job.readings, job.stopping, truth, reach, random, normals, tally
        )
    right = tally.scores[tally.declared == truth]
    log_weights = right - right[:, [truth]]
    return Batch(
        times=tally.times,
        spending=spending(tally.counts @ job.members, job.costs, job.norms),
        declared=np.bincount(tally.declared[tally.declared != kernel.UNDECIDED], minlength=count),
        counts=tally.counts.sum(axis=0),
        log_weights=np.logaddexp.reduce([log_weights, 2 * log_weights], axis=1),
        ladder=tally.ladder,
    )
