"""A sweep as printed tables: a row per value, and a column per series."""

from __future__ import annotations

from typing import TYPE_CHECKING

from rich.console import RenderableType

from regionlab.region.sweeps.points import Series
from regionlab.support.text import number, or_unbounded, table

if TYPE_CHECKING:
    from regionlab.region.sweeps.sweep import Sweep

MAX_COLUMNS = 5


def quantity(sweep: Sweep) -> str:
    return "max-min exponent" if sweep.series[0][1] is None else "largest exponent"


def series_name(series: Series) -> str:
    declared, truth = series
    return f"declare {declared}" if truth is None else f"{declared}|{truth}"


def value_names(sweep: Sweep) -> list[str]:
    """The values with as many digits as it takes to tell them apart."""
    for digits in (6, 9, 12, 17):
        names = [f"{value:.{digits}g}" for value in sweep.values]
        if len(set(names)) == len(names):
            break
    return names


def sweep_report(sweep: Sweep) -> list[RenderableType]:
    parts: list[RenderableType] = [f"The {quantity(sweep)}, in {sweep.unit} per slot:"]
    for first in range(0, len(sweep.series), MAX_COLUMNS):
        shown = slice(first, first + MAX_COLUMNS)
        rows = [
            [name, *map(or_unbounded, exponents)]
            for name, exponents in zip(
                value_names(sweep), sweep.exponents[:, shown].tolist(), strict=True
            )
        ]
        parts += ["", table([sweep.parameter, *map(series_name, sweep.series[shown])], rows)]
    if gap := sweep.gaps.max():
        parts += [
            "",
            f"These can be reached. The true ones are at most {number(1 + gap)} times them.",
        ]
    return parts
