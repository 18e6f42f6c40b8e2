"""Figures of a sweep: exponent against the swept value, and nested regions."""

from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from regionlab.analysis.sweeps.result import Sweep, distinct_names, quantity, series_name
from regionlab.figures import style
from regionlab.figures.layout import MAX_ENTRIES, PageWords, curves_on
from regionlab.figures.regions import AN_AXES, plot_region
from regionlab.model.values import Bools, Floats
from regionlab.support.public import Kind, public
from regionlab.support.text import evenly_spread

MAX_MARKED_POINTS = 25
# Of more series than this, the figure draws the lowest and the highest, and shades between.
MAX_SERIES = 12
# An exact curve is drawn this far past the last saturation, to show that it stays flat.
FLAT_TAIL = 1.12
A_SWEEP = Kind(Sweep, "Give the result of rl.sweep.")


@public(sweep=A_SWEEP, ax=AN_AXES)
def plot_sweep(sweep: Sweep, *, ax: Axes | None = None) -> Axes:
    """Draw each exponent against the swept value. A curve breaks where it is unbounded.

    Args:
        sweep: The result of `sweep`. The marks are its kinks if it is exact, and else its grid.
        ax: Where to draw. By default it is a new figure, one column wide.
    """
    words = PageWords(sweep.settings.model.title).saying(*sweep.premises.brief_lines())
    return curves_on(ax, lambda drawn: _draw_curves(drawn, sweep), words, 2.3)


def _draw_curves(ax: Any, sweep: Sweep) -> None:
    names, values, table, is_marked = _table(sweep)
    if len(names) > MAX_SERIES:
        extremes = np.array([table.min(axis=0), table.max(axis=0)])
        # A mark stays where a series that has it is the extreme.
        is_marked = (is_marked & (table == extremes[:, None])).any(axis=1)
        names, table = [f"{word} of {len(names)}" for word in ("lowest", "highest")], extremes
        ax.fill_between(values, *table, color=style.FAINT, alpha=0.5, lw=0)
    for k, (name, row, marked) in enumerate(zip(names, table, is_marked, strict=True)):
        if np.isinf(row).any():
            name += " (unbounded)" if np.isinf(row).all() else " (unbounded where missing)"
        look = style.look(k) | ({} if marked.any() else {"marker": "none"})
        look |= {"markevery": marked, "ms": 3 if marked.sum() <= MAX_MARKED_POINTS else 1.8}
        label = style.wrap(name, style.COLUMN_WIDTH - 0.7, style.TICK_SIZE)
        ax.plot(values, row, lw=style.LINE_WIDTH, clip_on=False, label=label, **look)
    if sweep.curves:
        ax.set_xlim(0, values[-1])
        ax.plot([], [], "o", ms=3, color=style.MUTED, label="a mark is a kink")
        if 0 < (rate := sweep.settings.model.budgets[sweep.curves[0].budget].rate) < values[-1]:
            ax.axvline(rate, color=style.MUTED, lw=0.6, ls=":", zorder=0, label="the model's rate")
    elif _is_geometric(values):
        ax.set_xscale("log")
    ax.set_xlabel(style.wrap(sweep.parameter, style.COLUMN_WIDTH - 0.8, style.LABEL_SIZE))
    ax.set(ylim=(0, None), ylabel=f"{quantity(sweep)} ({sweep.unit})")


def _table(sweep: Sweep) -> tuple[list[str], Floats, Floats, Bools]:
    """The series' names, ascending values, and by series and value the exponents and the marks."""
    names, curves = [*map(series_name, sweep.series)], sweep.curves
    if not curves:
        table = sweep.exponents[np.argsort(sweep.values)].T
        is_marked = np.full(table.shape, len(sweep.values) <= MAX_MARKED_POINTS)
        return names, np.sort(sweep.values), table, is_marked
    end = FLAT_TAIL * sweep.values[-1] or 1
    values = np.unique(np.hstack([*(each.rates for each in curves), end]))
    names = [name + " (above 0)" * each.jumps for name, each in zip(names, curves, strict=True)]
    table = np.array([np.interp(values, each.rates, each.exponents) for each in curves])
    return names, values, table, np.array([np.isin(values, each.rates[1:]) for each in curves])


@public(sweep=A_SWEEP)
def plot_sweep_regions(sweep: Sweep, **options: Any) -> Figure:
    """Overlay the regions of a sweep, from dark to light as the value grows.

    Args:
        sweep: The result of `sweep` with `regions=True`. Of a long one, evenly spread values are
            drawn.
        **options: Those of `plot_region`.
    """
    order, names = np.argsort(sweep.values), distinct_names(sweep.values)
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
