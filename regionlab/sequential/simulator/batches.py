"""Running a test many times, in batches whose seeds do not depend on who runs them."""

import math
from collections.abc import Iterator
from concurrent.futures import CancelledError
from dataclasses import dataclass
from functools import partial
from threading import Event
from typing import Any

import numpy as np

from regionlab.model.budget import spending
from regionlab.model.model import Model
from regionlab.model.values import Floats, Ints
from regionlab.sequential.procedure import SequentialTest
from regionlab.sequential.sampler import Sampler
from regionlab.sequential.simulator import kernel
from regionlab.sequential.simulator.draws import Draws
from regionlab.sequential.simulator.runs import Runner
from regionlab.sequential.stopping import UNDECIDED, Stopping
from regionlab.support.parallel import run_tasks
from regionlab.support.progress import report_progress

# Runs of different phases never share random numbers. Further checks count on from the last.
PILOT, CALIBRATION, VALIDATION = range(3)
DOING = {PILOT: "Trying the test", CALIBRATION: "Calibrating"}
# Enough batches to share out, and to give intervals by the jackknife: over all truths, and for one.
BATCHES_IN_ALL, BATCHES_FOR_A_TRUTH = 256, (8, 32)
# Batches stay short, so that Ctrl-C is answered, and small.
BATCH_SECONDS, BATCH_NUMBERS = 0.4, 1_000_000
# The runs under each of a few truths that show how long a test takes.
PILOT_RUNS, PILOT_TRUTHS = 8, 8


@dataclass(frozen=True, eq=False)
class Batch:
    """Some runs under one truth.

    Attributes:
        times, spending: By run, and by run and budget.
        declared: How often each hypothesis was.
        undecided: How many runs ran out of readings. The rest were cut off.
        counts, used: The readings of each part and of each source, over all runs.
        log_weights: With w = exp(−S[truth, θ]) on the runs that declare the truth, ln Σw and ln Σw²
            by θ. A last column has the same for the posterior odds against the truth.
        ladder: See `kernel.RunTally`.
    """

    times: Ints
    spending: Floats
    declared: Ints
    undecided: int
    counts: Floats
    used: Floats
    log_weights: Floats
    ladder: Floats


@dataclass(frozen=True, eq=False, kw_only=True)
class _Job:
    """All that a worker needs."""

    sampler: Sampler
    draws: Draws
    world: kernel.World
    stopping: Stopping
    slot_cap: int
    slots_before_pause: int
    abandoned: Event | None = None
    guesses: bool
    costs: Floats
    norms: Floats


class Simulator:
    """One test, ready to run. A run is cut off after `slot_cap` slots."""

    def __init__(
        self,
        test: SequentialTest,
        runner: Runner,
        slot_cap: int,
        *,
        stopping: Stopping | None = None,
        under: Model | None = None,
    ) -> None:
        self.test, self._runner = test, runner
        self._draws = Draws(test, under)
        self._job = partial(
            _Job,
            sampler=test.sampler,
            draws=self._draws,
            stopping=test.stopping if stopping is None else stopping,
            slot_cap=slot_cap,
            slots_before_pause=math.ceil(BATCH_SECONDS / seconds_for_a_run(test, 1)),
            guesses=test.guesses,
            costs=test.model.costs,
            norms=test.model.norms,
        )

    def typical_slots(self) -> float:
        """The mean time of a few runs, to plan the rest by."""
        count = len(self.test.model.hypotheses)
        truths = np.linspace(0, count - 1, min(count, PILOT_TRUTHS)).astype(int).tolist()
        self._compile()
        batches = [self._under(truth, PILOT_RUNS, 1, PILOT)[0] for truth in truths]
        return float(np.mean([batch.times for batch in batches]))

    def batches(self, trials: int, slots: float, phase: int) -> Iterator[list[Batch]]:
        """The batches under each truth in turn. A run should take about `slots`."""
        model = self.test.model
        count = len(model.hypotheses)
        width = count + len(model.sources) + len(model.budgets)
        seconds = seconds_for_a_run(self.test, slots)
        largest = max(1, int(min(BATCH_SECONDS / seconds, BATCH_NUMBERS / width)))
        least = int(np.clip(BATCHES_IN_ALL // count, *BATCHES_FOR_A_TRUTH))
        pieces = min(trials, max(least, math.ceil(trials / largest)))
        self._compile()
        return (self._under(truth, trials, pieces, phase) for truth in range(count))

    def _compile(self) -> None:
        """With a batch of no runs in this thread, where Ctrl-C can stop it."""
        if self._runner.client is None:
            report_progress("Preparing the sampling rule, which is compiled on its first use")
            _run(self._job(world=self._draws.world(0)), (0, [0]))

    def _under(self, truth: int, trials: int, pieces: int, phase: int) -> list[Batch]:
        runner, names = self._runner, self.test.model.hypotheses
        abandoned = Event()  # It cannot be sent to a cluster, which cancels its own tasks.
        local = abandoned if runner.client is None else None
        job = self._job(world=self._draws.world(truth), abandoned=local)
        tasks = [((trials + k) // pieces, [runner.seed, phase, truth, k]) for k in range(pieces)]
        cores = runner.cores if job.sampler.is_compiled else 1  # Python runs one thread at a time.
        done: dict[int, Batch] = {}
        doing = f"{DOING.get(phase, 'Simulating')} with {names[truth]!r} true"
        doing += f" ({truth + 1} of {len(names)})"
        report_progress(doing)
        for k, batch in run_tasks(
            partial(_run, job), tasks, client=runner.client, cores=cores, on_stop=abandoned.set
        ):
            done[k] = batch
            report_progress(f"{doing}: {len(done)} of {pieces} batches")
        return [done[k] for k in range(pieces)]


def seconds_for_a_run(test: SequentialTest, slots: float) -> float:
    """A rough figure, from the sizes of the model alone."""
    model = test.model
    count = len(model.hypotheses)
    drawing = 0 if test.sampler.policies else 2 * len(model.sources)
    slot = (
        10 + 2 * count + model.most_at_once * (8 + count / 2) + drawing + test.sampler.nanoseconds
    )
    return 1e-9 * (slots * slot + 100 * count + 10 * len(model.sources))


def _run(job: _Job, task: tuple[int, list[Any]]) -> Batch:
    runs, (seed, *key) = task
    random = np.random.default_rng(np.random.SeedSequence(seed, spawn_key=key))
    world, truth = job.world, job.world.truth
    count = len(world.first_scores)
    tally = _blank_tally(job, runs)
    if job.guesses:
        tally.times[:], tally.declared[:] = 1, random.integers(count, size=runs)
    else:
        loop, rule = job.sampler.loop(kernel.simulation_loop), job.sampler.arguments()
        limits = job.slot_cap, job.slots_before_pause
        arguments = rule, world, job.stopping, limits, random, tally
        while (part := loop(*arguments)) != kernel.ALL_DONE:
            if job.abandoned is not None and job.abandoned.is_set():
                raise CancelledError
            if part != kernel.PAUSED:
                job.draws.fill(tally, part, truth, random)
    right = tally.scores[tally.declared == truth]
    against = right - right[:, [truth]]
    odds = np.logaddexp.reduce(np.delete(against, truth, axis=1), axis=1)
    log_weights = np.column_stack([against - world.first_scores + world.first_scores[truth], odds])
    return Batch(
        times=tally.times,
        spending=spending(tally.used, job.costs, job.norms),
        declared=np.bincount(tally.declared[tally.declared >= 0], minlength=count),
        undecided=int((tally.declared == UNDECIDED).sum()),
        counts=tally.counts,
        used=tally.used.sum(axis=0),
        log_weights=np.logaddexp.reduce([log_weights, 2 * log_weights], axis=1),
        ladder=tally.ladder,
    )


def _blank_tally(job: _Job, runs: int) -> kernel.RunTally:
    sources, parts = len(job.world.readings), len(job.sampler.parts)
    return kernel.RunTally(
        times=np.zeros(runs, np.int64),
        declared=np.zeros(runs, np.int64),
        scores=np.zeros((runs, len(job.world.first_scores))),
        used=np.zeros((runs, sources)),
        counts=np.zeros(parts),
        ladder=np.zeros((2, 3, job.stopping.rungs + 1)),
        pools=np.empty(job.draws.pool_shape),
        stock=np.zeros(parts, np.int64),
        bookmark=np.zeros(4, np.int64),
        chosen=np.zeros(sources, np.int64),
        up=np.ones(sources, bool),
        left=np.zeros(sources),
    )
