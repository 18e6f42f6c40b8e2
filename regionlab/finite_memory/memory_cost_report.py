"""The printed comparison of the finite-memory test with the sequential one."""

from __future__ import annotations

import math
from typing import TYPE_CHECKING

from rich.console import RenderableType

from regionlab.support.text import cut_short, from_log, number, table

if TYPE_CHECKING:
    from regionlab.finite_memory import ErrorCurve
    from regionlab.finite_memory.memory_cost import MemoryCost


def cost_setting(cost: MemoryCost) -> str:
    means = ", ".join(cut_short([*map(number, cost.means)], full=False))
    truth = "the worst true mean" if cost.true_mean is None else f"true mean {cost.true_mean:g}"
    return f"Means {means}; σ = {number(cost.sd)}; {truth}"


def memory_cost_report(cost: MemoryCost) -> list[RenderableType]:
    curves = [cost.sequential, *cost.schedules.values()]
    rows = [
        [_power(level), *(_samples(curve, level) for curve in curves)]
        for level in cost.sequential.log10_error
    ]
    return [
        f"{cost_setting(cost)}. Samples expected until the error stays this low:",
        "",
        table(["error", "sequential, σ known", *(f"{n} schedule" for n in cost.schedules)], rows),
        "",
        "The schedules' figures are exact. The sequential test's errors are guaranteed, and its "
        f"samples are simulated, with a standard error up to {cost.relative_error:.1%}.",
    ]


def _samples(curve: ErrorCurve, log10_error: float) -> str:
    needed = curve.log10_samples_for(log10_error)
    return f"higher at stage {len(curve.log10_error):,}" if needed is None else _power(needed)


def _power(log10: float) -> str:
    return from_log(log10 * math.log(10))
