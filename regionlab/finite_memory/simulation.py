"""Many seeded runs of the procedure.

An experiment that passes changes nothing, so the wait for the next rejection is drawn in one go
from its geometric law. The m − 1 samples that follow are drawn one by one. Time therefore grows
with the number of rejections, not with the length of the stage.
"""

import math
from dataclasses import dataclass
from typing import Any

import numpy as np

from regionlab.finite_memory.analysis import ScheduleAnalysis
from regionlab.finite_memory.logspace import log10_json
from regionlab.finite_memory.stage import StageAnalysis
from regionlab.finite_memory.values import CountLike, log_count, whole
from regionlab.model.values import Floats, Ints
from regionlab.support.compiled import kernel
from regionlab.support.errors import InputError, TooLargeError
from regionlab.support.progress import Progress, report_progress
from regionlab.support.public import Kind, public

MAX_DRAWS = 5e9
# Compiled code cannot be interrupted, so it returns after about this many draws.
_DRAWS_PER_BATCH = 1e7
# Up to here a float counts experiments exactly. Past it, one experiment is below the rounding.
_COUNTABLE = 2**52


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
    if isinstance(seed, int) and seed < 0:
        raise InputError(f"seed is {seed}. Give a whole number, 0 or more.")
    random, counts = np.random.default_rng(seed), np.zeros((*grid.shape, states), np.int64)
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
