"""Figures of a sweep: exponent against the swept value, and nested regions."""

from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from regionlab.figures import style
from regionlab.figures.legend import MAX_ENTRIES, add_curve_legend
from regionlab.figures.regions import plot_region
from regionlab.model.values import Floats
from regionlab.region.sweeps.report import quantity, series_name, value_names
from regionlab.region.sweeps.sweep import Sweep
from regionlab.support.text import evenly_spread

MARKERS = "os^Dv<>p"
MAX_MARKED_POINTS = 25
LEGEND_COLUMNS, LEGEND_ROW_HEIGHT = 2, 0.16


def plot_sweep(sweep: Sweep, *, ax: Axes | None = None) -> Axes:
    """One curve per series, against the swept value. A curve breaks where it is unbounded."""
    figure = None
    if ax is None:
        rows = -(-len(sweep.series) // LEGEND_COLUMNS)
        figure = style.new_figure(style.COLUMN_WIDTH, 2.6 + LEGEND_ROW_HEIGHT * rows)
        ax = figure.add_subplot()
    order = np.argsort(sweep.values)
    values, colors = sweep.values[order], style.PALETTE
    for k, (series, exponents) in enumerate(
        zip(sweep.series, sweep.exponents[order].T, strict=True)
    ):
        is_bounded = np.isfinite(exponents)
        name = series_name(series) + ("" if is_bounded.all() else " (unbounded where missing)")
        ax.plot(
            values,
            np.where(is_bounded, exponents, np.nan),
            color=colors[k % len(colors)],
            ls=style.LINE_STYLES[(k + k // len(colors)) % len(style.LINE_STYLES)],
            lw=style.LINE_WIDTH,
            marker=MARKERS[k % len(MARKERS)] if len(values) <= MAX_MARKED_POINTS else "none",
            ms=3,
            clip_on=False,
            label=style.wrap(name, style.COLUMN_WIDTH / LEGEND_COLUMNS - 0.6, style.TICK_SIZE),
        )
    if _is_geometric(values):
        ax.set_xscale("log")
    ax.set_ylim(bottom=0)
    ax.set_xlabel(style.wrap(sweep.parameter, style.COLUMN_WIDTH - 0.8, style.LABEL_SIZE))
    ax.set_ylabel(f"{quantity(sweep)} ({sweep.unit})")
    style.style_axes(ax)
    add_curve_legend(ax, figure, len(sweep.series), columns=LEGEND_COLUMNS)
    if figure is not None and sweep.plan.model.title:
        title = style.wrap(sweep.plan.model.title, style.COLUMN_WIDTH - 0.3, style.TITLE_SIZE)
        figure.suptitle(title, fontsize=style.TITLE_SIZE)
    return ax


def plot_sweep_regions(sweep: Sweep, **options: Any) -> Figure:
    """The regions overlaid, from dark to light as the value grows. Of a long sweep, evenly spread
    ones are drawn. `options` are those of `plot_region`."""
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
