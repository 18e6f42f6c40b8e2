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
from regionlab.model.values import Floats
from regionlab.sequential.limits import case_draws
from regionlab.sequential.procedure import SequentialTest
from regionlab.sequential.simulator import kernel
from regionlab.sequential.simulator.draws import Cases, Draws
from regionlab.sequential.simulator.estimates import Batch, TruthRuns, summarize
from regionlab.sequential.simulator.runs import Runner
from regionlab.sequential.states import mixed, over_states
from regionlab.sequential.stopping import UNDECIDED, UNFINISHED, Stopping
from regionlab.support.parallel import run_tasks
from regionlab.support.progress import report_progress

# Runs of different phases never share random numbers. Further checks count on from the last.
PILOT, CALIBRATION, VALIDATION = range(3)
DOING = {PILOT: "Trying the test", CALIBRATION: "Calibrating"}
# Enough batches to share out, and to give intervals by the jackknife: over all truths, and for one.
BATCHES_IN_ALL, BATCHES_FOR_A_TRUTH = 256, (8, 32)
# Batches stay short, so that Ctrl-C is answered, and small.
BATCH_SECONDS, BATCH_NUMBERS = 0.4, 1_000_000
# Weighing a group that is drawn for the case, which is not compiled.
BY_CASE_NANOSECONDS = 2000
# The runs under each of a few truths that show how long a test takes.
PILOT_RUNS, PILOT_TRUTHS = 8, 8


@dataclass(frozen=True, eq=False, kw_only=True)
class _Job:
    """All that a worker needs."""

    draws: Draws
    world: kernel.World
    stopping: Stopping
    abandoned: Event | None = None


class Simulator:
    """One test, ready to run. A run is cut off after `cutoff` slots."""

    def __init__(
        self,
        test: SequentialTest,
        runner: Runner,
        cutoff: int,
        *,
        stopping: Stopping | None = None,
        under: Model | None = None,
    ) -> None:
        self.test, self._runner = test, runner
        self._draws = Draws(test, under, max(cutoff, test.deadline or 0))
        self._job = partial(_Job, draws=self._draws, stopping=stopping or test.stopping)

    def typical_slots(self) -> float:
        """The mean time of a few runs, to plan the rest by."""
        count = len(self.test.model.states)
        truths = np.linspace(0, count - 1, min(count, PILOT_TRUTHS)).astype(int).tolist()
        self._compile()
        batches = [self._under(truth, PILOT_RUNS, 1, PILOT)[0] for truth in truths]
        return float(np.mean([batch.times for batch in batches]))

    def batches(self, trials: int, slots: float, phase: int) -> Iterator[list[Batch]]:
        """The batches under each truth in turn. A run should take about `slots`."""
        model = self.test.model
        count = len(model.states)
        width = count + 2 * len(model.sources) + len(model.budgets)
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
        runner, names = self._runner, self.test.model.states
        abandoned = Event()  # It cannot be sent to a cluster, which cancels its own tasks.
        local = abandoned if runner.client is None else None
        job = self._job(world=self._draws.world(truth), abandoned=local)
        tasks = [((trials + k) // pieces, [runner.seed, phase, truth, k]) for k in range(pieces)]
        cores = runner.cores if self.test.sampler.is_compiled else 1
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


def trials_for(test: SequentialTest, slots: float, runner: Runner, effort: float = 1) -> int:
    """Runs under each truth, if one takes about this many slots."""
    seconds = seconds_for_a_run(test, 1 if test.guesses else slots)
    return runner.trials_for(test.model, seconds, effort)


def measure(
    test: SequentialTest,
    slots: float,
    cutoff: int,
    runner: Runner,
    *,
    trials: int | None = None,
    phase: int = VALIDATION,
    under: Model | None = None,
) -> tuple[TruthRuns, ...]:
    """A run should take about `slots`, and is cut off at `cutoff`."""
    trials = trials or trials_for(test, slots, runner)
    by_truth = Simulator(test, runner, cutoff, under=under).batches(trials, slots, phase)
    parts = test.sampler.all_parts
    return tuple(summarize(test.model, parts, m, batches) for m, batches in enumerate(by_truth))


def seconds_for_a_run(test: SequentialTest, slots: float) -> float:
    """A rough figure, from the sizes of the model alone."""
    model = test.model
    count = len(model.states)
    drawing = 0 if test.sampler.policies else 2 * len(model.sources)
    slot = (
        10 + 2 * count + model.most_at_once * (8 + count / 2) + drawing + test.sampler.nanoseconds
    )
    slot += BY_CASE_NANOSECONDS * bool(case_draws(model, model.readings))
    return 1e-9 * (slots * slot + 100 * count + 10 * len(model.sources))


def _run(job: _Job, task: tuple[int, list[Any]]) -> Batch:
    size, (seed, *key) = task
    random = np.random.default_rng(np.random.SeedSequence(seed, spawn_key=key))
    test, state, truth = job.draws.test, job.world.state, job.world.truth
    count = len(test.model.hypotheses)
    runs = _blank_runs(test, size, job.stopping.rungs)
    cases = Cases(job.draws, state, runs, random)
    if test.guesses:
        runs.times[:], runs.declared[:] = 1, random.integers(count, size=size)
    else:
        _finish(job, runs, cases, random)
    log_weights = _log_weights(test, state, runs.scores[runs.declared == truth])
    return Batch(
        times=runs.times,
        spending=spending(runs.used, test.model.costs, test.model.norms),
        declared=np.bincount(runs.declared[runs.declared >= 0], minlength=count),
        undecided=int((runs.declared == UNDECIDED).sum()),
        counts=runs.counts,
        used=runs.used.sum(axis=0),
        information=cases.information,
        log_weights=np.logaddexp.reduce([log_weights, 2 * log_weights], axis=1),
        ladder=runs.ladder,
        rungs=runs.rungs.min(axis=0, initial=job.stopping.rungs),
    )


def _log_weights(test: SequentialTest, state: int, scores: Floats) -> Floats:
    """By run, the terms of `Batch.log_weights`."""
    model, log_shares, truth = (
        test.model,
        np.log(test.model.shares),
        test.model.hypothesis_of[state],
    )
    against = scores - mixed(model, scores)[:, [truth]] - log_shares + log_shares[state]
    rivals = np.delete(over_states(model, np.maximum, against), truth, axis=1)
    pairs = against - test.log_prior[model.hypothesis_of] + test.log_prior[truth]
    return np.column_stack([pairs, np.logaddexp.reduce(rivals, axis=1)])


def _finish(job: _Job, runs: kernel.Runs, cases: Cases, random: np.random.Generator) -> None:
    test, world = job.draws.test, job.draws.with_pools(job.world)
    records = test.pace, test.limits if test.is_limited else None, job.stopping, world, runs
    advance = test.sampler.compiled_loop(kernel.simulation_loop, *records)
    slots_before_pause, first = math.ceil(BATCH_SECONDS / seconds_for_a_run(test, 1)), 0
    while job.abandoned is None or not job.abandoned.is_set():
        first = int(advance(random, first, slots_before_pause))
        if first < len(runs.times):
            job.draws.fill_pools(world, runs, first, random)
        elif cases.weigh():
            first = 0
        else:
            return
    raise CancelledError


def _blank_runs(test: SequentialTest, size: int, rungs: int) -> kernel.Runs:
    sources = len(test.model.sources)
    paced = 0 if test.pace is None else sources
    return kernel.Runs(
        times=np.zeros(size, np.int64),
        declared=np.full(size, UNFINISHED),
        scores=np.tile(test.first_scores, (size, 1)),
        used=np.zeros((size, sources)),
        accounts=np.zeros((size, paced)),
        rungs=np.zeros((size, 2), np.int64),
        counts=np.zeros(len(test.sampler.all_parts)),
        ladder=np.zeros((2, 2, rungs + 1)),
        drawn=test.model.availability.chances > 0,
        up=np.ones(sources, bool),
        left=np.full(sources, np.inf),
        expected=np.zeros(paced),
        chosen=np.zeros(sources, np.int64),
        standings=np.zeros((2, len(test.model.hypotheses))),
    )
