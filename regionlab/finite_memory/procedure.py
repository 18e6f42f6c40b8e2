"""The procedure of the paper's Section 2: fed one sample at a time, or simulated many times.

An experiment that passes changes nothing, so a simulation draws the wait for the next rejection in
one go, from its geometric law. Its time grows with the rejections, and not with the stage's length.
"""

import math
from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any

import numpy as np

from regionlab.finite_memory import logspace
from regionlab.finite_memory.analysis import ScheduleAnalysis
from regionlab.finite_memory.logspace import CountLike, log10_json, log_count, whole
from regionlab.finite_memory.schedule import Schedule, default_schedule
from regionlab.finite_memory.stage import StageAnalysis
from regionlab.model.values import Floats, Ints, number, whole_seed
from regionlab.support.compiled import kernel
from regionlab.support.errors import InputError, TooLargeError, require_type
from regionlab.support.progress import Progress, report_progress
from regionlab.support.public import Kind, public

MAX_DRAWS = 5e9
# Compiled code cannot be interrupted, so it returns after about this many draws.
_DRAWS_PER_BATCH = 1e7
# Up to here a float counts experiments exactly. Past it, one experiment is below the rounding.
_COUNTABLE = 2**52


class Procedure:
    """Decides which of `means` a stream of normal samples has, without knowing their variance.

    An experiment keeps the state i if its first sample is within the stage's width of mean i.
    Otherwise it tries one more sample on each other mean, and moves to one of those that pass,
    chosen uniformly. No sample is stored.

    Give either `scale`, a rough guess of the noise's standard deviation for the default schedule,
    or a `schedule`. `seed` drives the choice among means that pass.

    Attributes:
        decision: the index of the mean accepted by the last finished stage; None before that.
        state: the index of the mean held now. Each stage restarts at 0, so this is no answer.
        stage: the number of the stage that took the last sample, from 1.
        experiments: how many of that stage's experiments are finished.
    """

    def __init__(
        self,
        means: Iterable[float],
        *,
        scale: float | None = None,
        schedule: Schedule | None = None,
        seed: int | np.random.Generator | None = None,
    ) -> None:
        self.means = logspace.distinct_means(means)
        if (scale is None) == (schedule is None):
            raise InputError("give either scale, a rough guess of the noise's sd, or schedule.")
        self.schedule = schedule or default_schedule(logspace.positive("scale", scale))
        require_type("schedule", self.schedule, Schedule, "Give one such as default_schedule(1).")
        self.decision: int | None = None
        self._random = np.random.default_rng(None if seed is None else whole_seed(seed))
        self._begin_stage(1)

    def observe(self, sample: float) -> int | None:
        """Take one sample. Return the decision if this sample ends a stage, and None if not."""
        value = number("the sample", sample)
        if self.experiments == self._steps:
            self._begin_stage(self.stage + 1)
        if not self._ends_experiment(value):
            return None
        self.experiments += 1
        if self.experiments < self._steps:
            return None
        self.decision = self.state
        return self.decision

    def run(self, samples: Iterable[float], *, stages: int | None = None) -> int | None:
        """Take samples until they run out or `stages` more stages end, and return `decision`.

        It reads no sample that it does not use, so a later call can go on with the same iterator.
        """
        wanted = None if stages is None else whole("stages", stages)
        ended = 0
        for sample in samples:
            ended += self.observe(sample) is not None
            if ended == wanted:
                break
        return self.decision

    def _begin_stage(self, stage: int) -> None:
        self._width, self._steps = self.schedule.stage(stage)
        self.stage = stage
        self.experiments = self.state = 0
        self._rivals_left = self._passed = self._chosen = 0

    def _ends_experiment(self, sample: float) -> bool:
        if self._rivals_left == 0:
            if abs(sample - self.means[self.state]) <= self._width:
                return True
            self._rivals_left, self._passed, self._chosen = len(self.means) - 1, 0, self.state
            return False
        place = len(self.means) - 1 - self._rivals_left
        rival = place + (place >= self.state)
        if abs(sample - self.means[rival]) <= self._width:
            # Keeping the k-th passer with chance 1/k picks uniformly without listing them.
            self._passed += 1
            if self._random.random() * self._passed < 1:
                self._chosen = rival
        self._rivals_left -= 1
        if self._rivals_left == 0:
            self.state = self._chosen
        return self._rivals_left == 0


@dataclass(frozen=True, eq=False, repr=False)
class SimulatedStages:
    """What `runs` runs did. For a schedule, each array starts with the axes (stage, true mean).

    Attributes:
        counts: how many runs ended the stage in each state.
        error: the share that ended in a wrong state; None if no hypothesis is true.
        log_samples: the mean number of samples that the stage used.
    """

    runs: int
    counts: Ints
    error: Floats | None
    log_samples: Floats

    @property
    def frequencies(self) -> Floats:
        """`counts` as shares of the runs."""
        return self.counts / self.runs

    @property
    def standard_error(self) -> Floats | None:
        """The binomial standard error of `error`."""
        return None if self.error is None else np.sqrt(self.error * (1 - self.error) / self.runs)

    def to_json(self) -> dict[str, Any]:
        return {
            "runs": self.runs,
            "counts": self.counts.tolist(),
            "error": np.asarray(self.error).tolist(),
            "standard_error": np.asarray(self.standard_error).tolist(),
            "log10_samples": log10_json(self.log_samples),
        }

    def __repr__(self) -> str:
        error = "undefined" if self.error is None else f"{np.atleast_2d(self.error)[-1].max():.3g}"
        return f"<SimulatedStages, {self.runs:,} runs: the last stage's error is {error}>"


@public(analysis=Kind(StageAnalysis | ScheduleAnalysis, "Give what an analyze_ function returns."))
def simulate(
    analysis: StageAnalysis | ScheduleAnalysis,
    *,
    runs: CountLike = 1000,
    seed: int | np.random.Generator = 0,
    progress: Progress | None = None,
) -> SimulatedStages:
    """Run the stages of `analysis` on random samples. Their exact law only sizes the job."""
    grid = np.array(analysis if isinstance(analysis, StageAnalysis) else analysis.stages, object)
    runs, states = _affordable(runs, list(grid.flat)), len(grid.flat[0].chain.means)
    random = np.random.default_rng(whole_seed(seed))
    counts = np.zeros((*grid.shape, states), np.int64)
    error, log_samples = np.zeros(grid.shape), np.zeros(grid.shape)
    for k, (at, stage) in enumerate(np.ndenumerate(grid)):
        draws, rejections = math.exp(_log_draws(stage)), 0
        batch = max(1, int(_DRAWS_PER_BATCH / draws))
        _walk.expect(runs * draws)
        for done in range(0, runs, batch):
            report_progress(f"simulated {(k + done / runs) / grid.size:.0%}")
            rejections += _walk(*_in_floats(stage), min(batch, runs - done), random, counts[at])
        error[at] = counts[at] @ np.not_equal(stage.chain.means, stage.chain.true_mean) / runs
        extra = (states - 1) * rejections / runs
        log_samples[at] = stage.log_steps + math.log1p(extra * math.exp(-stage.log_steps))
    return SimulatedStages(runs, counts, error if stage.has_truth else None, log_samples)


def _log_draws(stage: StageAnalysis) -> float:
    """The random numbers that one run is expected to need."""
    return float(np.logaddexp(0, stage.log_rejections + math.log(len(stage.chain.means))))


def _affordable(runs: CountLike, stages: list[StageAnalysis]) -> int:
    count = whole("runs", runs)
    log_most = math.log(MAX_DRAWS) - np.logaddexp.reduce([_log_draws(stage) for stage in stages])
    if log_count(count) > log_most:
        most = int(math.exp(log_most))
        remedy = f"Ask for at most {most} runs, or for" if most else "Ask for"
        raise TooLargeError(
            f"the simulation would draw over {MAX_DRAWS:g} random numbers. "
            f"{remedy} fewer or shorter stages. The exact law has no such limit."
        )
    return int(count)


def _in_floats(stage: StageAnalysis) -> tuple[Floats, float, Floats, float, bool]:
    """The first arguments of `_walk`. Time is counted in experiments, or if too many in stages."""
    chain, countable = stage.chain, stage.steps <= _COUNTABLE
    length, log_unit = (float(stage.steps), 0.0) if countable else (1.0, stage.log_steps)
    # ⌈E / hazard⌉ is geometric for an exponential E, with hazard = −ln(1 − A). That is A itself
    # where A is too small for a float.
    with np.errstate(divide="ignore", over="ignore"):
        log_hazard = np.maximum(np.log(-chain.log_acceptance), chain.log_rejection)
        mean_waits = np.exp(-log_hazard - log_unit)
    offsets = (np.array(chain.means) - chain.true_mean) / chain.sd
    return offsets, chain.width / chain.sd, mean_waits, length, countable


@kernel
def _walk(
    offsets: Floats,
    width: float,
    mean_waits: Floats,
    length: float,
    countable: bool,
    runs: int,
    random: np.random.Generator,
    counts: Ints,
) -> int:
    """Add each run's last state to `counts`, and return the number of rejections in all."""
    rejections = 0
    for _ in range(runs):
        state, elapsed = 0, 0.0
        while True:
            wait = random.standard_exponential() * mean_waits[state]
            elapsed += np.floor(wait) + 1 if countable else wait
            if elapsed > length:
                break
            rejections += 1
            chosen, passed = state, 0
            for rival in range(len(offsets)):
                if rival != state and abs(random.standard_normal() - offsets[rival]) <= width:
                    passed += 1
                    if passed == 1 or random.random() * passed < 1:
                        chosen = rival
            state = chosen
        counts[state] += 1
    return rejections
