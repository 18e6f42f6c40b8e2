"""Many seeded runs of the procedure.

An experiment that passes changes nothing, so the wait for the next rejection is drawn in one go
from its geometric law. The m − 1 samples that follow are drawn one by one. Time therefore grows
with the number of rejections, not with the length of the stage.
"""

import math
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from regionlab.finite_memory.analysis import ScheduleAnalysis
from regionlab.finite_memory.logspace import Floats, log10_json
from regionlab.finite_memory.stage import StageAnalysis
from regionlab.finite_memory.values import CountLike, log_count, whole
from regionlab.support.compiled import kernel
from regionlab.support.errors import InputError, TooLargeError, require_type
from regionlab.support.progress import Progress, report_progress
from regionlab.support.public import public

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
    counts: NDArray[np.int64]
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


@public()
def simulate(
    analysis: StageAnalysis | ScheduleAnalysis,
    *,
    runs: CountLike = 1000,
    seed: int | np.random.Generator = 0,
    progress: Progress | None = None,
) -> SimulatedStages:
    """Run the stages of `analysis` on random samples. Their exact law only sizes the job."""
    remedy = "Give what analyze_stage or analyze_schedule returns."
    require_type("analysis", analysis, StageAnalysis | ScheduleAnalysis, remedy)
    grid = np.array(analysis if isinstance(analysis, StageAnalysis) else analysis.stages, object)
    stages: list[StageAnalysis] = list(grid.flat)
    runs = _affordable(runs, stages)
    if isinstance(seed, int) and seed < 0:
        raise InputError(f"seed is {seed}. Give a whole number, 0 or more.")
    random = np.random.default_rng(seed)
    counts = np.zeros((len(stages), len(stages[0].chain.means)), np.int64)
    wrong, log_samples = np.zeros(len(stages), np.int64), np.zeros(len(stages))
    for k, stage in enumerate(stages):
        batch = max(1, int(_DRAWS_PER_BATCH / math.exp(_log_draws(stage))))
        _walk.expect(runs * math.exp(_log_draws(stage)))
        rejections = 0
        for done in range(0, runs, batch):
            report_progress(f"simulated {(k + done / runs) / len(stages):.0%}")
            rejections += _run_stage(stage, min(batch, runs - done), random, counts[k])
        wrong[k] = counts[k] @ (np.array(stage.chain.means) != stage.chain.true_mean)
        extra = (counts.shape[1] - 1) * rejections / runs
        log_samples[k] = stage.log_steps + math.log1p(extra * math.exp(-stage.log_steps))
    shape = grid.shape
    error = (wrong / runs).reshape(shape) if stages[0].has_truth else None
    return SimulatedStages(runs, counts.reshape(*shape, -1), error, log_samples.reshape(shape))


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


def _run_stage(
    stage: StageAnalysis, runs: int, random: np.random.Generator, counts: NDArray[np.int64]
) -> int:
    chain = stage.chain
    # ⌈E / hazard⌉ is geometric for an exponential E, with hazard = −ln(1 − A). That is A itself
    # where A is too small for a float.
    with np.errstate(divide="ignore"):
        log_hazard = np.maximum(np.log(-chain.log_acceptance), chain.log_rejection)
    countable = stage.steps <= _COUNTABLE
    log_unit = 0.0 if countable else stage.log_steps
    with np.errstate(over="ignore"):
        mean_waits = np.exp(-log_hazard - log_unit)
    offsets = (np.array(chain.means) - chain.true_mean) / chain.sd
    length = float(stage.steps) if countable else 1.0
    return _walk(
        offsets, chain.width / chain.sd, mean_waits, length, countable, runs, random, counts
    )


@kernel
def _walk(
    offsets: Floats,
    width: float,
    mean_waits: Floats,
    length: float,
    countable: bool,
    runs: int,
    random: np.random.Generator,
    counts: NDArray[np.int64],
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
