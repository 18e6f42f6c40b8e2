"""Running a test many times, in batches whose seeds do not depend on who runs them."""

import math
from collections.abc import Iterator
from concurrent.futures import CancelledError
from functools import partial
from threading import Event
from typing import Any

import numpy as np

from regionlab.model.budget import spending
from regionlab.model.model import Model
from regionlab.model.values import Floats
from regionlab.sequential.limits import case_draws
from regionlab.sequential.procedure import SequentialTest
from regionlab.sequential.running.slots import blank_runs, compiled_loop, tables_of
from regionlab.sequential.simulator.kernel import Cases, Draws, Tally, World, simulation_loop
from regionlab.sequential.simulator.means import Batch, summarize
from regionlab.sequential.simulator.result import Simulation
from regionlab.sequential.simulator.runs import Runner
from regionlab.sequential.states import mixed, over_states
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
# Weighing a group that is drawn for the case, which is not compiled.
BY_CASE_NANOSECONDS = 2000
# The runs under each of a few truths that show how long a test takes.
PILOT_RUNS, PILOT_TRUTHS = 8, 8


class Simulator:
    """One test, ready to run. A run is cut off after `cutoff` slots."""

    def __init__(
        self, test: SequentialTest, runner: Runner, cutoff: int, under: Model | None = None
    ) -> None:
        self.test, self.cutoff, self._runner, self._under = test, cutoff, runner, under
        self._draws = Draws(test, under, cutoff)
        self._is_prepared = runner.client is not None

    def typical_slots(self) -> float:
        """The mean time of a few runs, to plan the rest by."""
        count = len(self.test.model.states)
        truths = np.linspace(0, count - 1, min(count, PILOT_TRUTHS)).astype(int).tolist()
        batches = [
            self._batches(truth, self.test.stopping, PILOT_RUNS, 1, PILOT)[0] for truth in truths
        ]
        return float(np.mean([batch.times for batch in batches]))

    def measure(
        self, slots: float, phase: int = VALIDATION, effort: float = 1, horizon: float | None = None
    ) -> Simulation:
        """Runs of about this many slots under every state. The target is the test's thresholds."""
        test, parts = self.test, self.test.sampler.all_parts
        trials = trials_for(test, slots, self._runner, effort)
        by_state = enumerate(self.batches(test.stopping, trials, slots, phase))
        states = tuple(summarize(test.model, parts, *each) for each in by_state)
        longest = horizon or max(runs.time.mean for runs in states)
        return Simulation(
            test=test,
            horizon=longest,
            has_horizon=horizon is not None,
            target=np.maximum(test.thresholds, 0) / longest,
            states=states,
            seed=self._runner.seed,
            under=self._under,
        )

    def batches(
        self, stopping: Stopping, trials: int, slots: float, phase: int
    ) -> Iterator[list[Batch]]:
        """The batches under each truth in turn. A run should take about `slots`."""
        model = self.test.model
        count = len(model.states)
        width = count + 2 * len(model.sources) + len(model.budgets)
        seconds = seconds_for_a_run(self.test, slots)
        largest = max(1, int(min(BATCH_SECONDS / seconds, BATCH_NUMBERS / width)))
        least = int(np.clip(BATCHES_IN_ALL // count, *BATCHES_FOR_A_TRUTH))
        pieces = min(trials, max(least, math.ceil(trials / largest)))
        return (self._batches(truth, stopping, trials, pieces, phase) for truth in range(count))

    def _batches(
        self, truth: int, stopping: Stopping, trials: int, pieces: int, phase: int
    ) -> list[Batch]:
        runner, names = self._runner, self.test.model.states
        world = self._draws.world(truth)
        if not self._is_prepared:  # With a batch of no runs in this thread, where Ctrl-C is heard.
            report_progress("Preparing the sampling rule, which is compiled on its first use")
            _run(self._draws, stopping, None, world, (0, [0]))
            self._is_prepared = True
        abandoned = Event()  # It cannot be sent to a cluster, which cancels its own tasks.
        local = abandoned if runner.client is None else None
        job = partial(_run, self._draws, stopping, local, world)
        tasks = [((trials + k) // pieces, [runner.seed, phase, truth, k]) for k in range(pieces)]
        cores = runner.cores if self.test.sampler.is_compiled else 1
        done: dict[int, Batch] = {}
        doing = f"{DOING.get(phase, 'Simulating')} with {names[truth]!r} true"
        doing += f" ({truth + 1} of {len(names)})"
        report_progress(doing)
        running = run_tasks(job, tasks, client=runner.client, cores=cores, on_stop=abandoned.set)
        for k, batch in running:
            done[k] = batch
            report_progress(f"{doing}: {len(done)} of {pieces} batches")
        return [done[k] for k in range(pieces)]


def trials_for(test: SequentialTest, slots: float, runner: Runner, effort: float = 1) -> int:
    """Runs under each truth, if one takes about this many slots."""
    seconds = seconds_for_a_run(test, 1 if test.guesses else slots)
    return runner.trials_for(test.model, seconds, effort)


def seconds_for_a_run(test: SequentialTest, slots: float) -> float:
    """A rough figure, from the sizes of the model alone."""
    model = test.model
    count = len(model.states)
    drawing = 0 if test.sampler.policies else 2 * len(model.sources)
    slot = 10 + 2 * count + model.most_at_once * (8 + count / 2) + drawing
    slot += test.sampler.nanoseconds + BY_CASE_NANOSECONDS * bool(case_draws(model, model.readings))
    return 1e-9 * (slots * slot + 100 * count + 10 * len(model.sources))


def _run(
    draws: Draws, stopping: Stopping, abandoned: Event | None, world: World, task: Any
) -> Batch:
    size, (seed, *key) = task
    random = np.random.default_rng(np.random.SeedSequence(seed, spawn_key=key))
    test, world, model = draws.test, draws.with_pools(world), draws.test.model
    runs, parts = blank_runs(test, size, test.pace), len(world.sizes)
    rungs, ladder = np.zeros((size, 2), np.int64), np.zeros((2, 2, stopping.rungs + 1))
    drawn = model.availability.chances > 0
    tally = Tally(np.zeros(parts), np.zeros(parts, np.int64), rungs, ladder, drawn)
    if test.guesses:
        runs.times[:], runs.declared[:] = 1, random.integers(len(model.hypotheses), size=size)
    tables = tables_of(test, test.sampler)._replace(stopping=stopping)
    advance = compiled_loop(test.sampler, simulation_loop, tables, world, runs, tally)
    cases, first = Cases(draws, world.state, runs, random), 0
    fuel = math.ceil(BATCH_SECONDS / seconds_for_a_run(test, 1))  # So that Ctrl-C is heard.
    while (first := advance(random, first, fuel)) < size or cases.weigh():
        if abandoned is not None and abandoned.is_set():
            raise CancelledError
        first %= size
        draws.fill_pools(world, tally, runs.scores[first], random)
    log_weights = _log_weights(test, world.state, runs.scores[runs.declared == world.truth])
    return Batch(
        times=runs.times,
        spending=spending(runs.used, model.costs, model.norms),
        declared=np.bincount(runs.declared[runs.declared >= 0], minlength=len(model.hypotheses)),
        undecided=int((runs.declared == UNDECIDED).sum()),
        counts=tally.counts,
        used=runs.used.sum(axis=0),
        information=cases.information,
        log_weights=np.logaddexp.reduce([log_weights, 2 * log_weights], axis=1),
        ladder=ladder,
        rungs=rungs.min(axis=0, initial=stopping.rungs),
    )


def _log_weights(test: SequentialTest, state: int, scores: Floats) -> Floats:
    """By run, the terms of `Batch.log_weights`."""
    model, log_shares = test.model, np.log(test.model.shares)
    truth = model.hypothesis_of[state]
    against = scores - mixed(model, scores)[:, [truth]] - log_shares + log_shares[state]
    rivals = np.delete(over_states(model, np.maximum, against), truth, axis=1)
    pairs = against - test.log_prior[model.hypothesis_of] + test.log_prior[truth]
    return np.column_stack([pairs, np.logaddexp.reduce(rivals, axis=1)])
