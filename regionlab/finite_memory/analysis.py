"""The exact error of a schedule, stage by stage."""

import math
from collections.abc import Iterable
from contextlib import suppress
from dataclasses import dataclass
from functools import partial
from itertools import product
from typing import Any

import numpy as np

from regionlab.finite_memory import logspace
from regionlab.finite_memory.logspace import CountLike, log10_json, log_count, whole
from regionlab.finite_memory.report import schedule_report
from regionlab.finite_memory.schedule import Schedule
from regionlab.finite_memory.stage import Chain, StageAnalysis, analyze_stage
from regionlab.model import values
from regionlab.model.values import Floats
from regionlab.support.displayed import Displayed, Report
from regionlab.support.errors import InputError, RegionlabError, TooLargeError
from regionlab.support.progress import Progress, report_progress
from regionlab.support.public import Kind, public
from regionlab.support.spelling import spelt
from regionlab.support.text import from_log

# One chain is solved for each stage and true mean, in time that grows as m³.
MAX_CHAINS = 100_000
MAX_WORK = 3e9
MAX_STAGE_NUMBER = 10**15
FAR_STAGES = (100, 10_000, 1_000_000)


@dataclass(frozen=True, eq=False, repr=False)
class ScheduleAnalysis(Displayed):
    """``stages[k][t]`` is stage ``numbers[k]`` when the true mean is ``true_means[t]``.

    The array properties are indexed in the same way.
    """

    schedule: Schedule
    means: tuple[float, ...]
    sd: float
    true_means: tuple[float, ...]
    numbers: tuple[int, ...]
    stages: tuple[tuple[StageAnalysis, ...], ...]

    @property
    def log_error(self) -> Floats:
        """By stage and then true mean, the logarithm of the chance of a wrong decision."""
        return np.array([[stage.log_error for stage in row] for row in self.stages])

    @property
    def log_error_sum(self) -> Floats | None:
        """The errors' partial sums: wrong decisions expected so far. None if stages are skipped."""
        return self._running_total(self.log_error)

    @property
    def log_total_samples(self) -> Floats | None:
        """Samples expected up to the end of each stage. None if stages are skipped."""
        return self._running_total(np.array([[s.log_samples for s in row] for row in self.stages]))

    @property
    def mixed(self) -> tuple[bool, ...]:
        """Whether each stage is long enough to mix under all of `true_means`."""
        return tuple(all(stage.mixed for stage in row) for row in self.stages)

    @property
    def mixed_from(self) -> int | None:
        """The stage from which all those analysed mix; None if the last one does not."""
        unmixed = [k for k, is_mixed in enumerate(self.mixed) if not is_mixed]
        return next(iter(self.numbers[max(unmixed, default=-1) + 1 :]), None)

    def _running_total(self, logs: Floats) -> Floats | None:
        return np.logaddexp.accumulate(logs) if self.numbers[-1] == len(self.numbers) else None

    def to_json(self) -> dict[str, Any]:
        totals = {"error_sum": self.log_error_sum, "total_samples": self.log_total_samples}
        stages = []
        for k, (row, mixed) in enumerate(zip(self.stages, self.mixed, strict=True)):
            truths = [stage.outcome_json() for stage in row]
            for (t, outcome), (name, logs) in product(enumerate(truths), totals.items()):
                outcome[f"log10_{name}"] = None if logs is None else log10_json(logs[k, t])
            size = {"width": row[0].chain.width, "log10_steps": log10_json(row[0].log_steps)}
            stages.append({"stage": self.numbers[k], **size, "mixed": mixed, "truths": truths})
        return {
            "format": "regionlab.finite-memory-schedule/1",
            "means": list(self.means),
            "sd": self.sd,
            "schedule": str(self.schedule),
            "mixed_from": self.mixed_from,
            "stages": stages,
        }

    def _report(self) -> Report:
        return schedule_report(self, {}, None)

    def _summary(self) -> str:
        error = from_log(self.log_error[-1].max())
        return f"{self.schedule.name} schedule, error {error} at stage {self.numbers[-1]}"


@dataclass(frozen=True, eq=False, repr=False)
class ErrorCurve:
    """Per stage: the samples expected since the start, and the error of that stage's decision."""

    log10_samples: Floats
    log10_error: Floats

    def log10_samples_for(self, log10_error: float) -> float | None:
        """At the first point from which the error stays this low; None if the last is higher."""
        worst_ahead = np.maximum.accumulate(self.log10_error[::-1])[::-1]
        reached = self.log10_samples[worst_ahead <= log10_error]
        return float(reached[0]) if len(reached) else None

    def to_json(self) -> dict[str, Any]:
        return {name: logs.tolist() for name, logs in vars(self).items()}

    def __repr__(self) -> str:
        error, samples = self.log10_error[-1], self.log10_samples[-1]
        return f"<ErrorCurve ending at an error of 10^{error:.3g} for 10^{samples:.3g} samples>"


@public(schedule=Kind(Schedule, "Give one such as default_schedule(scale)."))
def analyze_schedule(
    means: Iterable[float],
    schedule: Schedule,
    *,
    sd: float,
    true_mean: float | None = None,
    stages: CountLike | Iterable[CountLike] = 20,
    progress: Progress | None = None,
) -> ScheduleAnalysis:
    """The exact law of stages 1 to `stages`, or of the stages listed.

    Args:
        means: The samples' mean under each hypothesis.
        schedule: The width and the length of each stage.
        sd: The samples' true standard deviation.
        true_mean: One of `means`. Without it, each is taken as true in turn.
        stages: The last stage, or a list of stages.
        progress: Called with a line of text now and then.

    Examples:
        >>> from regionlab import finite_memory as fm
        >>> analysis = fm.analyze_schedule([0, 1, 2.5], fm.default_schedule(1), sd=1, stages=10)
        >>> analysis.log_error.shape  # by stage, then by true mean
        (10, 3)
    """
    means, sd = logspace.distinct_means(means), logspace.positive("sd", sd)
    truths = means if true_mean is None else (values.number("the true mean", true_mean),)
    if truths[0] not in means:
        raise InputError(f"the true mean {truths[0]!r} is not among the means. Give one, or none.")
    numbers = _stage_numbers(stages, len(means), len(truths))
    rows = []
    # From the last, since a schedule that passes a limit usually does so there.
    for done, number in enumerate(reversed(numbers)):
        width, steps = schedule.stage(number)
        row = []
        for truth in truths:
            report_progress(f"{done} of {len(numbers)} stages analysed")
            row.append(analyze_stage(means, sd=sd, true_mean=truth, width=width, steps=steps))
        rows.append(tuple(row))
    return ScheduleAnalysis(schedule, means, sd, truths, numbers, tuple(reversed(rows)))


@public(analysis=Kind(ScheduleAnalysis, "Give what analyze_schedule returns."))
def look_ahead(analysis: ScheduleAnalysis) -> dict[int, float]:
    """ln(d_n / relaxation time) at a few far stages, under the worst of the true means.

    A schedule can mix at first and fail later, or the reverse. Stages already analysed are left
    out, and so are those where the schedule is undefined or past the limits.
    """
    lengths = {}
    for number in (number for number in FAR_STAGES if number > analysis.numbers[-1]):
        with suppress(RegionlabError):
            width, steps = analysis.schedule.stage(number)
            chain = partial(Chain, analysis.means, sd=analysis.sd, width=width)
            times = [chain(true_mean=mean).log_relaxation_time for mean in analysis.true_means]
            lengths[number] = log_count(steps) - max(times)
    return lengths


def error_against_samples(
    means: Iterable[float],
    schedule: Schedule,
    *,
    sd: float,
    true_mean: float | None = None,
    stages: int = 20,
) -> ErrorCurve:
    """What an error costs in samples, exactly, for stages 1 to `stages`.

    Without `true_mean`, the error and the samples are each the largest over the hypotheses.
    """
    analysis = analyze_schedule(means, schedule, sd=sd, true_mean=true_mean, stages=stages)
    totals = analysis.log_total_samples
    if totals is None:
        raise InputError("stages: a total of samples needs every stage. Give the last one.")
    return ErrorCurve(*np.max([totals, analysis.log_error], axis=2) / math.log(10))


def _stage_numbers(
    stages: CountLike | Iterable[CountLike], states: int, truths: int
) -> tuple[int, ...]:
    most = int(min(MAX_CHAINS, MAX_WORK / states**3) / truths)
    listed = isinstance(stages, Iterable) and not isinstance(stages, str)
    given: Any = stages if listed else [stages]
    numbers = sorted({whole("stages", number) for number in given})
    if not numbers:
        raise InputError("stages: the list is empty. Give one stage or more.")
    if numbers[-1] > MAX_STAGE_NUMBER:
        raise TooLargeError(f"stages: the last can be {MAX_STAGE_NUMBER:g}. Give an earlier one.")
    if (len(numbers) if listed else numbers[0]) > most:
        raise TooLargeError(
            f"stages: at most {most} can be analysed with {states} means, {truths} taken as true. "
            f"List only some stages, as in {spelt(python='stages=[10, 1000]', flag='--at 10,1000')}"
            + (", or give the true mean." if truths > 1 else ".")
        )
    return tuple(map(int, numbers) if listed else range(1, int(numbers[0]) + 1))
