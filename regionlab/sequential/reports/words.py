"""Phrases, numbers and tables that the reports of `design` and `simulate` share."""

from __future__ import annotations

import math
from collections.abc import Iterator, Sequence
from typing import TYPE_CHECKING

import numpy as np
from rich.console import RenderableType

from regionlab.support.spelling import spelt
from regionlab.support.text import from_log, number, table

if TYPE_CHECKING:
    from regionlab.sequential.simulator.estimates import ErrorEstimate, MeanEstimate, TotalError
    from regionlab.sequential.simulator.result import Simulation

# Past these, only the worst are printed.
MAX_TRUTHS, MAX_PAIRS, MAX_BUDGETS, MAX_SENTENCES = 8, 6, 3, 4
NO_ESTIMATE = "-"
PAIR_KEY = '"a|b" is the error "declare a when b is true".'


def the_rest() -> str:
    return spelt(python="to_json() has all", flag="--full has all")


def few(sentences: Sequence[str], full: bool = False) -> list[str]:
    if full or len(sentences) <= MAX_SENTENCES:
        return list(sentences)
    return [*sentences[: MAX_SENTENCES - 1], f"... and {len(sentences) - MAX_SENTENCES + 1} more."]


def label(error: ErrorEstimate) -> str:
    return f"{error.declared}|{error.truth}"


def short(value: float) -> str:
    return f"{value:.4g}" if math.isfinite(value) else "unbounded"


def slots(mean: float) -> str:
    return f"{mean:,.0f}" if mean >= 1000 else f"{mean:.3g}"


def duration(mean: float) -> str:
    return "1 slot" if slots(mean) == "1" else f"{slots(mean)} slots"


def chance(log_value: float, digits: int = 3) -> str:
    return "0" if log_value == -math.inf else from_log(min(log_value, 0), digits)


def pair_probability(error: ErrorEstimate) -> str:
    if error.log_probability is None or error.log_interval is None:
        return "0" if error.threshold == math.inf else NO_ESTIMATE
    return _relative(error.log_probability, error.log_interval[1])


def total_probability(error: TotalError) -> str:
    if error.log_measured is None:
        return NO_ESTIMATE
    if error.log_measured == -math.inf:
        upper = error.log_interval[1]
        return "0" if upper == -math.inf else f"under {chance(upper, 1)}"
    return _relative(error.log_measured, error.log_interval[1])


def _relative(log_value: float, log_upper: float) -> str:
    return f"{chance(log_value, 2)} ±{max(100 * math.expm1(log_upper - log_value), 1):.0f}%"


def with_interval(estimate: MeanEstimate) -> str:
    width = estimate.interval[1] - estimate.mean
    if width < 1e-9 * estimate.mean or not 1e-6 < width < 1e6:
        return number(estimate.mean) + (f" ±{width:.2g}" if width > 1e-9 * estimate.mean else "")
    decimals = max(-math.floor(math.log10(width / 2)), 0)
    return f"{estimate.mean:.{decimals}f} ±{width:.{decimals}f}"


def truth_table(
    simulation: Simulation, full: bool, *, bounds: bool = True
) -> Iterator[RenderableType]:
    """The time and the total error under each truth."""
    truths, totals = simulation.truths, simulation.total_errors
    shown = list(range(len(truths)))
    if not full and len(shown) > MAX_TRUTHS:
        times, half = simulation.mean_stopping_time, MAX_TRUTHS // 2
        errors = np.array([-np.inf if e.log_measured is None else e.log_measured for e in totals])
        shown = sorted({*np.argsort(-times)[:half], *np.argsort(-errors, kind="stable")[:half]})
    columns: dict[str, list[str | float]] = {
        "truth": [truths[m].truth for m in shown],
        "mean slots": [with_interval(truths[m].time) for m in shown],
        "95th percentile": [truths[m].time.percentile_95 for m in shown],
        "wrong": [total_probability(totals[m]) for m in shown],
    }
    if bounds and simulation.under is None:
        columns["at most"] = [chance(totals[m].log_bound) for m in shown]
    if simulation.model.limits_readings or simulation.undecided.any():
        del columns["95th percentile"]
        columns["undecided"] = [f"{simulation.undecided[m]:.1%}" for m in shown]
    yield table(list(columns), zip(*columns.values(), strict=True))
    if len(shown) < len(truths):
        yield f"These are the slowest and the most often wrong of {len(truths)}; {the_rest()}."
    if NO_ESTIMATE in columns["wrong"]:
        yield f'"{NO_ESTIMATE}": too rare to measure from these runs.'


def budget_table(simulation: Simulation, full: bool) -> Iterator[RenderableType]:
    """Under the truth that spends most, or with `full` under each."""
    budgets, truths = simulation.model.budgets, simulation.truths
    if not budgets:
        return
    rates = {name: max(runs.rates[name][0] for runs in truths) for name in budgets}
    tightest = sorted(budgets, key=lambda name: -rates[name] / (budgets[name].rate or 1))
    names = [name for name in budgets if full or name in tightest[:MAX_BUDGETS]]
    dearest = {name: max(truths, key=lambda runs: runs.spending[name].mean) for name in names}
    yield ""
    yield table(
        ["in one test", "truth" if full else "dearest truth", "mean", "a slot", "rate"],
        [
            [
                *(f"{name} spent", runs.truth, with_interval(runs.spending[name])),
                *(f"{runs.rates[name][0]:.3g}", f"{budgets[name].rate:.3g}"),
            ]
            for name in names
            for runs in (truths if full else [dearest[name]])
        ],
    )
    if len(names) < len(budgets):
        yield f"These are the tightest of {len(budgets):,} budgets; {the_rest()}."
    yield "A budget limits the mean: one slot, or one run, may spend more than its rate."


def runs_line(simulation: Simulation) -> str:
    return (
        f"From {simulation.trials:,} runs under each truth, seed {simulation.seed}. "
        "± gives 95% intervals."
    )
