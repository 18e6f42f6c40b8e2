"""What finite memory costs: the tests of the two papers on the same Gaussian hypotheses."""

import math
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np

from regionlab import finite_memory as fm
from regionlab.finite_memory.logspace import CountLike, distinct_means, positive, whole
from regionlab.model.families.gaussian import Gaussian
from regionlab.model.model import Model
from regionlab.model.values import whole_seed
from regionlab.sequential.designing.design import design
from regionlab.support.displayed import Displayed, Report
from regionlab.support.errors import TooLargeError, located
from regionlab.support.progress import Progress, report_progress
from regionlab.support.public import Kind, public
from regionlab.support.text import from_log, number, short_list, table

# The sequential test is run at up to LEVELS errors, from 0.1 down to the schedules' least. That
# end is kept between these two powers of ten; a float holds little below the second.
LEVELS, LEAST_DECADES, MOST_DECADES = 8, 6, 300
# The sequential test is designed and simulated once for each of the errors.
MAX_MEANS = 64


@dataclass(frozen=True, eq=False, repr=False)
class MemoryCost(Displayed):
    """Error against expected samples, under `true_mean` or else the worst over the hypotheses.

    Attributes:
        means: The samples' mean under each hypothesis.
        sd: Their standard deviation σ.
        true_mean: The mean that is taken as true, or None for the worst.
        schedules: The finite-memory test's curve for each schedule, with a point per stage. Both
            coordinates are exact.
        sequential: The curve of the test that knows σ and keeps its likelihood ratios. Each error
            is a guaranteed bound, and the samples are a simulated mean.
        relative_error: The largest relative standard error of those means.
    """

    means: tuple[float, ...]
    sd: float
    true_mean: float | None
    schedules: dict[str, fm.ErrorCurve]
    sequential: fm.ErrorCurve
    relative_error: float

    def plot(self, ax: Any = None) -> Any:
        """Draw on matplotlib `Axes` and return them."""
        from regionlab.figures.memory_cost import plot_memory_cost

        return plot_memory_cost(self, self._summary(), ax)

    def to_json(self) -> dict[str, Any]:
        return {
            "format": "regionlab.memory-cost/1",
            "means": list(self.means),
            "sd": self.sd,
            "true_mean": self.true_mean,
            "schedules": [{"name": n, **curve.to_json()} for n, curve in self.schedules.items()],
            "sequential": {**self.sequential.to_json(), "relative_error": self.relative_error},
        }

    def _report(self) -> Report:
        curves, rows = [self.sequential, *self.schedules.values()], []
        for level in self.sequential.log10_error:
            rows.append([from_log(level * math.log(10)), *(_needed(c, level) for c in curves)])
        headers = ["error", "sequential, σ known", *(f"{name} schedule" for name in self.schedules)]
        return [
            f"{self._summary()}. Samples expected until the error stays this low:\n",
            table(headers, rows),
            "\nThe schedules' figures are exact. The sequential test's errors are guaranteed, and "
            f"its samples are simulated, with a standard error up to {self.relative_error:.1%}.",
        ]

    def _summary(self) -> str:
        truth = "the worst true mean" if self.true_mean is None else f"true mean {self.true_mean:g}"
        return f"Means {short_list(map(number, self.means))}; σ = {number(self.sd)}; {truth}"


def _needed(curve: fm.ErrorCurve, log10_error: float) -> str:
    needed, last = curve.log10_samples_for(log10_error), len(curve.log10_error)
    return f"higher at stage {last:,}" if needed is None else from_log(needed * math.log(10))


@public(others=Kind(Mapping | None, "Give a dict of schedules by name."))
def compare_memory(
    means: Iterable[float],
    *,
    sd: float,
    true_mean: float | None = None,
    scale: float | None = None,
    others: Mapping[str, fm.Schedule] | None = None,
    stages: CountLike = 20,
    seed: int | np.random.Generator = 0,
    progress: Progress | None = None,
) -> MemoryCost:
    """How many samples an error costs with finite memory, and with the sequential test.

    Args:
        means: The samples' mean under each hypothesis.
        sd: Their true standard deviation σ.
        true_mean: One of `means`. Without it, each figure is the worst over them.
        scale: The default and summable schedules' guess of σ. By default it is right.
        others: More schedules to compare, by name.
        stages: How many stages of each schedule to follow.
        seed: The seed for simulating the sequential test.
        progress: Called with a line of text now and then.
    """
    means, sd = distinct_means(means), positive("sd", sd)
    if len(means) > MAX_MEANS:
        raise TooLargeError(f"means: the sequential test takes {MAX_MEANS}. Give fewer.")
    scale, last = sd if scale is None else scale, int(whole("stages", stages))
    schedules = {n: fm.named_schedule(n, scale=scale, means=means) for n in ("default", "summable")}
    curves = {}
    for name, schedule in (schedules | dict(others or {})).items():
        report_progress(f"Analysing the {name} schedule")
        with located(f"the {name} schedule"):
            curves[name] = fm.error_against_samples(
                means, schedule, sd=sd, true_mean=true_mean, stages=last
            )
    least = min(curve.log10_error.min() for curve in curves.values())
    true_mean = None if true_mean is None else float(true_mean)
    sequential, error = _sequential(means, sd, true_mean, least, whole_seed(seed))
    return MemoryCost(means, sd, true_mean, curves, sequential, error)


def _sequential(
    means: tuple[float, ...], sd: float, true_mean: float | None, log10_least: float, seed: int
) -> tuple[fm.ErrorCurve, float]:
    """The curve, and the largest relative standard error of its samples."""
    model = Model(list(map(repr, means)), {"sample": Gaussian(mean=means, sd=sd)})
    depth = math.ceil(np.clip(-log10_least, LEAST_DECADES, MOST_DECADES))
    decades = np.unique(np.linspace(1, depth, LEVELS).round())
    times = []
    # The smallest error goes first, so that one past the limit of work is refused at once.
    for decade in decades[::-1]:
        report_progress(f"Simulating the sequential test for an error of 1e-{decade:g}")
        try:
            runs = design(model, 10**-decade, seed=seed).simulation.truths
        except TooLargeError:
            raise TooLargeError(
                "means: two are so close, for this sd, that the sequential test is too long to "
                "simulate. Move them apart."
            ) from None
        shown = runs if true_mean is None else [runs[means.index(true_mean)]]
        times.append(max((each.time for each in shown), key=lambda time: time.mean))
    curve = fm.ErrorCurve(np.log10([time.mean for time in times[::-1]]), -decades)
    return curve, max(time.standard_error / time.mean for time in times)
