"""Running a test many times, in batches whose seeds do not depend on who runs them."""

import math
from concurrent.futures import CancelledError
from dataclasses import dataclass
from functools import cached_property, partial
from threading import Event
from typing import Any

import numpy as np

from regionlab.model import values
from regionlab.model.budget import spending
from regionlab.model.model import Model
from regionlab.model.values import Floats, checked_horizon, whole_seed
from regionlab.sequential.limits import case_draws
from regionlab.sequential.procedure import SequentialTest
from regionlab.sequential.running.slots import blank_runs, compiled_loop, tables_of
from regionlab.sequential.sampling.policies import CappedExponents
from regionlab.sequential.simulator.kernel import Cases, Draws, Tally, simulation_loop
from regionlab.sequential.simulator.means import Batch, summarize
from regionlab.sequential.simulator.result import Simulation
from regionlab.sequential.states import by_state, mixed, over_states
from regionlab.sequential.stopping import UNDECIDED, Stopping
from regionlab.support.errors import TooLargeError
from regionlab.support.parallel import run_tasks
from regionlab.support.progress import report_progress
from regionlab.support.spelling import option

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
# At moderate errors a run overshoots its thresholds, and spends time behind wrong leaders.
EXTRA_SLOTS = 10
# Small thresholds are soon reached by chance, but a run may then wait for one rare reading.
PATIENCE = 10
# A test may take a thousand times as long as the quickest, if it prefers a source that is free or
# has run out of the good ones.
MORE_PATIENCE = 10
# Work is in seconds of one core, as estimated from the model's size, so that no result depends on
# the machine. The first is what the default number of runs aims at.
USUAL_WORK, MAX_DEFAULT_WORK, MAX_WORK = 5, 600, 3e5
MOST_DEFAULT_TRIALS = 10_000
# The fewest runs under each truth: the second, unless that makes too many in all, then the first.
LEAST_DEFAULT_TRIALS, ENOUGH_IN_ALL = (50, 500), 12_800
# Hundreds of states get fewer still, down to the first, if they would take more than this work.
LEAST_FOR_A_STATE, MOST_WORK_ON_STATES = 16, 30
# Times and costs are kept run by run, for their percentiles.
MAX_KEPT_NUMBERS = 50_000_000


@dataclass(eq=False)
class Simulator:
    """One test, ready to run, with the arguments of `run_test`."""

    test: SequentialTest
    horizon: float | None = None
    under: Model | None = None
    trials: int | None = None
    seed: Any = 0
    client: Any = None
    cores: int | None = None

    def __post_init__(self) -> None:
        self.horizon = None if self.horizon is None else checked_horizon(self.horizon)
        self.trials = None if self.trials is None else values.count("trials", self.trials, least=2)
        self.cores = None if self.cores is None else values.count("cores", self.cores)
        self.seed, self._is_prepared = whole_seed(self.seed), self.client is not None
        test, times = self.test, np.zeros(0) if self.horizon else asymptotic_times(self.test)
        expected = self.horizon or float(times[np.isfinite(times)].max(initial=0)) + EXTRA_SLOTS
        self.trials_for(min(expected, test.deadline or expected))  # Refuses too much work at once.
        cutoff = 50 * expected + 1000
        if self.horizon is None:
            may_dawdle = test.minimize is not None or (test.is_limited and test.sampler.is_compiled)
            cutoff *= PATIENCE**test.sampler.is_compiled * MORE_PATIENCE**may_dawdle
        self._draws = Draws(test, self.under, int(min(cutoff, 2.0**62)))

    @cached_property
    def slots(self) -> float:
        """About how long a run takes: the horizon, or the mean time of a few runs."""
        count, stopping = len(self.test.model.states), self.test.stopping
        truths = np.linspace(0, count - 1, min(count, PILOT_TRUTHS)).astype(int).tolist()
        pilots = (self.batches(truth, stopping, PILOT_RUNS, PILOT)[0] for truth in truths)
        return self.horizon or float(np.mean([batch.times for batch in pilots]))

    def trials_for(self, slots: float, effort: float = 1) -> int:
        """Runs under each state, if one takes this long. `effort` multiplies the usual number."""
        model, count = self.test.model, len(self.test.model.states)
        work = count * seconds_for_a_run(self.test, 1 if self.test.guesses else slots)
        affordable = min(int(float(f"{USUAL_WORK / work:.1e}")), int(effort * MOST_DEFAULT_TRIALS))
        least = int(np.clip(ENOUGH_IN_ALL // count, *LEAST_DEFAULT_TRIALS))
        if model.has_states:
            least = min(least, max(int(MOST_WORK_ON_STATES / work), LEAST_FOR_A_STATE))
        trials = self.trials or max(affordable, least)
        if trials * work > (MAX_WORK if self.trials else MAX_DEFAULT_WORK):
            remedy = "Ask for fewer trials, a shorter horizon or larger errors."
            if not self.trials and 2 * work <= MAX_WORK:
                remedy = f"That limit is the default's: give {option('trials')} to run even so."
            raise TooLargeError(
                f"{trials:,} runs under each of {count} truths would take about "
                f"{trials * work / 60:,.0f} minutes of one core, which is past the limit. {remedy}"
            )
        most = MAX_KEPT_NUMBERS // (1 + len(model.budgets))
        if trials > most:
            raise TooLargeError(f"trials: {trials:,} is past the limit of {most:,}. Use fewer.")
        return trials

    def measure(self, phase: int = VALIDATION, effort: float = 1) -> Simulation:
        """Runs under every state. The target is the test's thresholds."""
        test, trials = self.test, self.trials_for(self.slots, effort)
        states = tuple(
            summarize(test, state, self.batches(state, test.stopping, trials, phase))
            for state in range(len(test.model.states))
        )
        horizon = self.horizon or max(runs.time.mean for runs in states)
        return Simulation(
            test=test,
            horizon=horizon,
            has_horizon=self.horizon is not None,
            target=np.maximum(test.thresholds, 0) / horizon,
            states=states,
            seed=self.seed,
            under=self.under,
        )

    def batches(self, state: int, stopping: Stopping, trials: int, phase: int) -> list[Batch]:
        model, count, pieces = self.test.model, len(self.test.model.states), 1
        if phase != PILOT:
            width = count + 2 * len(model.sources) + len(model.budgets)
            seconds = seconds_for_a_run(self.test, self.slots)
            largest = max(1, int(min(BATCH_SECONDS / seconds, BATCH_NUMBERS / width)))
            least = int(np.clip(BATCHES_IN_ALL // count, *BATCHES_FOR_A_TRUTH))
            pieces = min(trials, max(least, math.ceil(trials / largest)))
        if not self._is_prepared:  # With a batch of no runs in this thread, where Ctrl-C is heard.
            report_progress("Preparing the sampling rule, which is compiled on its first use")
            _run(self._draws, stopping, None, state, (0, [0]))
            self._is_prepared = True
        abandoned = Event()  # It cannot be sent to a cluster, which cancels its own tasks.
        job = partial(_run, self._draws, stopping, None if self.client else abandoned, state)
        tasks = [((trials + k) // pieces, [self.seed, phase, state, k]) for k in range(pieces)]
        cores = self.cores if self.test.sampler.is_compiled else 1
        done: dict[int, Batch] = {}
        doing = f"{DOING.get(phase, 'Simulating')} with {model.states[state]!r} true"
        doing += f" ({state + 1} of {count})"
        report_progress(doing)
        for k, batch in run_tasks(
            job, tasks, client=self.client, cores=cores, on_stop=abandoned.set
        ):
            done[k] = batch
            report_progress(f"{doing}: {len(done)} of {pieces} batches")
        return [done[k] for k in range(pieces)]


def asymptotic_times(test: SequentialTest) -> Floats:
    """By state, the thresholds over the exponents."""
    if test.guesses or not (test.thresholds > 0).any():
        return np.zeros(len(test.model.states))
    capped = CappedExponents(test.model, by_state(test.model, test.thresholds))
    return capped.times(test.policies or capped.ray_policies()).max(axis=1)


def seconds_for_a_run(test: SequentialTest, slots: float) -> float:
    """A rough figure, from the sizes of the model alone."""
    model = test.model
    count = len(model.states)
    drawing = 0 if test.sampler.policies else 2 * len(model.sources)
    slot = 10 + 2 * count + model.most_at_once * (8 + count / 2) + drawing
    slot += test.sampler.nanoseconds + BY_CASE_NANOSECONDS * bool(case_draws(model, model.readings))
    # The budgets are totted up for each run, and for each slot where a pace is kept.
    charging = (np.count_nonzero(model.costs, axis=1) * np.where(model.norms == 1, 1, 20)).sum()
    slot += charging * (model.availability.set_count > 1)
    return float(1e-9 * (slots * slot + charging + 100 * count + 10 * len(model.sources)))


def _run(draws: Draws, stopping: Stopping, abandoned: Event | None, state: int, task: Any) -> Batch:
    size, (seed, *key) = task
    random = np.random.default_rng(np.random.SeedSequence(seed, spawn_key=key))
    test, world, model = draws.test, draws.world(state), draws.test.model
    runs, parts = blank_runs(test, size, test.pace), len(world.sizes)
    rungs, ladder = np.zeros((size, 2), np.int64), np.zeros((2, 2, stopping.rungs + 1))
    drawn = model.availability.chances > 0
    tally = Tally(np.zeros(parts), np.zeros(parts, np.int64), rungs, ladder, drawn)
    if test.guesses:
        runs.times[:], runs.declared[:] = 1, random.integers(len(model.hypotheses), size=size)
    tables = tables_of(test, test.sampler)._replace(stopping=stopping)
    advance = compiled_loop(test.sampler, simulation_loop, tables, world, runs, tally)
    cases, first = Cases(draws, state, runs, random), 0
    fuel = math.ceil(BATCH_SECONDS / seconds_for_a_run(test, 1))  # So that Ctrl-C is heard.
    while (first := advance(random, first, fuel)) < size or cases.weigh():
        if abandoned is not None and abandoned.is_set():
            raise CancelledError
        first %= size
        draws.fill_pools(world, tally, runs.scores[first], random)
    log_weights = _log_weights(test, state, runs.scores[runs.declared == world.truth])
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
