"""Figures of a sweep: exponent against the swept value, and nested regions."""

from typing import Any, NamedTuple

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from regionlab.analysis.sweeps.points import series_name
from regionlab.analysis.sweeps.result import Sweep, quantity, value_names
from regionlab.figures import style
from regionlab.figures.layout import MAX_ENTRIES, PageWords, curves_on
from regionlab.figures.regions import plot_region
from regionlab.model.values import Floats
from regionlab.support.public import Kind, public
from regionlab.support.text import evenly_spread

MARKERS = "os^Dv<>p"
MAX_MARKED_POINTS = 25
# Of more series than this, the figure draws the lowest and the highest, and shades between.
MAX_SERIES = 12
# An exact curve is drawn this far past the last saturation, to show that it stays flat.
FLAT_TAIL = 1.12


class _Line(NamedTuple):
    name: str
    values: Floats
    exponents: Floats
    # The positions of the points to mark.
    marked: list[int]


@public(
    sweep=Kind(Sweep, "Give the result of rl.sweep."),
    ax=Kind(Axes | None, "Give one matplotlib Axes."),
)
def plot_sweep(sweep: Sweep, *, ax: Axes | None = None) -> Axes:
    """Draw each exponent against the swept value. A curve breaks where it is unbounded.

    Args:
        sweep: The result of `sweep`. The marks are its kinks if it is exact, and else its grid.
        ax: Where to draw. By default it is a new figure, one column wide.

    Returns:
        The Axes.
    """
    words = PageWords(sweep.settings.model.title).saying(*sweep.premises.brief_lines())
    with curves_on(ax, words, 2.3) as drawn:
        _draw_curves(drawn, sweep)
    return drawn


def _draw_curves(ax: Axes, sweep: Sweep) -> None:
    lines = _exact_lines(sweep) if sweep.curves else _grid_lines(sweep)
    is_band = len(lines) > MAX_SERIES
    lines = _extremes(lines) if is_band else lines
    for k, line in enumerate(lines):
        _draw(ax, k, line)
    if is_band:
        lowest, highest = (line.exponents for line in lines)
        ax.fill_between(lines[0].values, lowest, highest, color=style.FAINT, alpha=0.5, lw=0)
    if sweep.curves:
        _mark_kinks_and_rate(ax, sweep, lines)
    elif _is_geometric(np.sort(sweep.values)):
        ax.set_xscale("log")
    ax.set_ylim(bottom=0)
    ax.set_xlabel(style.wrap(sweep.parameter, style.COLUMN_WIDTH - 0.8, style.LABEL_SIZE))
    ax.set_ylabel(f"{quantity(sweep)} ({sweep.unit})")


def _grid_lines(sweep: Sweep) -> list[_Line]:
    order = np.argsort(sweep.values)
    marked = list(range(len(order))) if len(order) <= MAX_MARKED_POINTS else []
    return [
        _Line(series_name(series), sweep.values[order], exponents, marked)
        for series, exponents in zip(sweep.series, sweep.exponents[order].T, strict=True)
    ]


def _exact_lines(sweep: Sweep) -> list[_Line]:
    end = FLAT_TAIL * sweep.values[-1] or 1.0
    return [
        _Line(
            series_name(series) + " (above 0)" * curve.jumps,
            np.append(curve.rates, end),
            np.append(curve.exponents, curve.exponents[-1]),
            list(range(1, len(curve.rates))),
        )
        for series, curve in zip(sweep.series, sweep.curves, strict=True)
    ]


def _extremes(lines: list[_Line]) -> list[_Line]:
    values = np.unique(np.hstack([line.values for line in lines]))
    table = np.array([np.interp(values, line.values, line.exponents) for line in lines])
    # A mark stays where a line that has it is the extreme.
    is_marked = np.array([np.isin(values, line.values[line.marked]) for line in lines])
    extremes = {"lowest": table.min(axis=0), "highest": table.max(axis=0)}
    return [
        _Line(
            f"{word} of {len(lines)}",
            values,
            extreme,
            np.flatnonzero((is_marked & (table == extreme)).any(axis=0)).tolist(),
        )
        for word, extreme in extremes.items()
    ]


def _draw(ax: Axes, k: int, line: _Line) -> None:
    is_bounded, colors = np.isfinite(line.exponents), style.PALETTE
    missing = " (unbounded where missing)" if is_bounded.any() else " (unbounded)"
    name = line.name + ("" if is_bounded.all() else missing)
    ax.plot(
        line.values,
        np.where(is_bounded, line.exponents, np.nan),
        color=colors[k % len(colors)],
        ls=style.LINE_STYLES[(k + k // len(colors)) % len(style.LINE_STYLES)],
        lw=style.LINE_WIDTH,
        marker=MARKERS[k % len(MARKERS)] if line.marked else "none",
        markevery=line.marked,
        ms=3 if len(line.marked) <= MAX_MARKED_POINTS else 1.8,
        clip_on=False,
        label=style.wrap(name, style.COLUMN_WIDTH - 0.7, style.TICK_SIZE),
    )


def _mark_kinks_and_rate(ax: Axes, sweep: Sweep, lines: list[_Line]) -> None:
    """Say what the marks are, and show the model's own rate."""
    ax.set_xlim(0, lines[0].values[-1])
    ax.plot([], [], ls="none", marker="o", ms=3, color=style.MUTED, label="a mark is a kink")
    rate = sweep.settings.model.budgets[sweep.curves[0].budget].rate
    if 0 < rate < lines[0].values[-1]:
        ax.axvline(rate, color=style.MUTED, lw=0.6, ls=":", zorder=0, label="the model's rate")


@public(sweep=Kind(Sweep, "Give the result of rl.sweep."))
def plot_sweep_regions(sweep: Sweep, **options: Any) -> Figure:
    """Overlay the regions of a sweep, from dark to light as the value grows.

    Args:
        sweep: The result of `sweep` with `regions=True`. Of a long one, evenly spread values are
            drawn.
        **options: Those of `plot_region`.

    Returns:
        The figure.
    """
    order, names = np.argsort(sweep.values), value_names(sweep)
    shown = order[evenly_spread(len(order), MAX_ENTRIES)]
    title = f"The region as {sweep.parameter} varies"
    if len(shown) < len(order):
        title += f" ({len(shown)} of {len(order)} values)"
    regions = {names[k]: sweep.regions[k] for k in shown}
    options.setdefault("title", title)
    return plot_region(regions, ordered=True, **options)


def _is_geometric(values: Floats) -> bool:
    """Whether ascending values are spread more evenly on a logarithmic axis, and widely."""
    if len(values) < 3 or values[0] <= 0 or values[-1] < 50 * values[0]:
        return False
    linear, logarithmic = np.diff(values), np.diff(np.log(values))
    return bool(logarithmic.max() / logarithmic.sum() < linear.max() / linear.sum())
