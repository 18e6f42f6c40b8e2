"""Measured exponents moving out to the frontier, and the worst pair's share against T."""

import math
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure, SubFigure
from matplotlib.lines import Line2D
from matplotlib.ticker import LogLocator, NullLocator

from regionlab.figures import style
from regionlab.figures.captions import Notation, check_notation
from regionlab.figures.fonts import fit_fonts
from regionlab.figures.regions import plot_polytope
from regionlab.figures.views import rectangle
from regionlab.region.named_polytope import NamedPolytope
from regionlab.region.result import Region
from regionlab.sequential.simulator.convergence import Convergence
from regionlab.sequential.simulator.result import Simulation
from regionlab.support.text import evenly_spread

ROW_HEIGHT, SHARE_HEIGHT = 2.45, 2.1
MOST_TICKS, MARGIN = 6, 1.15
TARGET: dict[str, Any] = {"marker": "*", "ms": 11, "color": style.PALETTE[1], "ls": "", "mew": 0}
POINT: dict[str, Any] = {"marker": "o", "ms": 3.5, "ls": "", "mew": 1}
BARS: dict[str, Any] = {"fmt": "none", "elinewidth": 0.8}
KEY: dict[str, Any] = {"fontsize": style.TICK_SIZE, "frameon": False}

Pair = tuple[str, str]


def plot_convergence(result: Convergence, region: Region | None, notation: Notation) -> Figure:
    """With a region in nats, a panel for each sub-region stands above the shares."""
    check_notation(notation)
    views = [] if region is None else _views(result.simulations[-1], region)
    columns = 2 if len(views) == 4 else min(len(views), 3)
    if not views:
        figure = style.new_figure(style.PAGE_WIDTH, SHARE_HEIGHT + 0.5)
        _add_shares(result, figure)
    else:
        rows = math.ceil(len(views) / columns)
        heights = [rows * ROW_HEIGHT + 0.25, SHARE_HEIGHT]
        figure = style.new_figure(style.PAGE_WIDTH, sum(heights) + 0.25)
        upper, lower = figure.subfigures(2, height_ratios=heights, squeeze=False).flat
        for position, (part, pairs) in enumerate(views, start=1):
            _plot_points(result, part, pairs, upper.add_subplot(rows, columns, position), notation)
        _add_key(result, upper)
        _add_shares(result, lower)
    last = result.simulations[-1]
    if last.model.title:
        words = style.wrap(
            last.model.title, style.PAGE_WIDTH - 0.3, style.TITLE_SIZE + 1, max_lines=2
        )
        figure.suptitle(words, fontsize=style.TITLE_SIZE + 1)
    notes = last.premises.brief_lines()
    if views and len(last.model.hypotheses) > 3:
        notes.append("Each panel is a projection on the two pairs of least share.")
    if notes:
        words = style.wrap(" ".join(notes), style.PAGE_WIDTH - 0.3, style.NOTE_SIZE, max_lines=2)
        figure.supxlabel(words, fontsize=style.NOTE_SIZE, color=style.MUTED)
    fit_fonts(figure)
    return figure


def _add_shares(result: Convergence, figure: Figure | SubFigure) -> None:
    """The paper's guarantee begins many powers of ten later, so it has its own narrow panel."""
    if not result.paper_curve:
        ax = plot_shares(result, figure.add_subplot())
        ax.set_title(result.paper_note, fontsize=style.NOTE_SIZE, color=style.MUTED, loc="right")
        return
    ax, paper = figure.subplots(1, 2, sharey=True, width_ratios=[3.5, 1])
    plot_shares(result, ax)
    first = result.paper_curve[0][0]
    curve = [(first / 10, 0), (first, 0), *result.paper_curve]
    paper.axhline(1, color=style.FAINT, lw=0.8)
    paper.plot(*zip(*curve, strict=True), "-.", color=style.PALETTE[1], lw=style.LINE_WIDTH)
    style.style_axes(paper)
    paper.set(xscale="log", xlabel="horizon T")
    paper.xaxis.set_major_locator(LogLocator(numticks=3))
    paper.xaxis.set_minor_locator(NullLocator())
    note = f"The paper's own test\nguesses below T = {first:.2g}"
    paper.set_title(note, fontsize=style.NOTE_SIZE, color=style.MUTED)


def plot_shares(result: Convergence, ax: Axes) -> Axes:
    """The worst pair's share of its target against T."""
    runs, horizons = result.simulations, [s.horizon for s in result.simulations]
    blue, _, green = style.PALETTE[:3]
    line: dict[str, Any] = {"lw": style.LINE_WIDTH, "ms": 3.5}
    ax.axhline(1, color=style.FAINT, lw=0.8)
    # Where the worst pair was not measured, all that is known is its guarantee.
    shares = [math.nan if s.worst_error and s.worst_error.is_bound else s.share for s in runs]
    if not np.isnan(shares).all():
        ax.plot(horizons, shares, "o-", color=blue, label="measured, with 95% intervals", **line)
    for run, share in zip(runs, shares, strict=True):
        if share > 0 and (interval := _share_interval(run)):
            ax.errorbar(run.horizon, share, _reach(share, interval), color=blue, capsize=4, **BARS)
    guaranteed = [s.guaranteed_share for s in runs]
    ax.plot(horizons, guaranteed, "s--", color=green, label="guaranteed by the thresholds", **line)
    if broken := [(s.horizon, s.share) for s in runs if s.breaches]:
        ax.plot(*zip(*broken, strict=True), "x", color=style.INK, label="over time or budget")
    style.style_axes(ax)
    ax.set(xscale="log", xlabel="horizon T (slots)", ylabel="worst share of the target")
    ticks = [horizons[k] for k in evenly_spread(len(horizons), MOST_TICKS)]
    ax.set_xticks(ticks, [f"{tick:,.7g}" for tick in ticks])
    ax.xaxis.set_minor_locator(NullLocator())
    ax.set_ylim(0, 1.05 * max(1, *(s.share for s in runs)))
    ax.legend(loc="best", **KEY)
    return ax


def _share_interval(run: Simulation) -> tuple[float, float] | None:
    """Of the least share, whichever of the measured pairs it truly belongs to."""
    ends = [
        np.array(error.exponent_interval) / error.target_exponent
        for error in run.errors
        if error.exponent_interval and 0 < error.target_exponent < math.inf
    ]
    return tuple(np.min(ends, axis=0).tolist()) if ends else None


def _reach(value: float, interval: tuple[float, float] | None) -> Any:
    """How far an error bar goes below and above the value."""
    return np.abs(np.subtract(interval or [value, value], value))[:, None]


def _views(last: Simulation, region: Region) -> list[tuple[NamedPolytope, list[Pair]]]:
    """Each panel's polytope, and the two errors on its axes: those with the least share."""
    names = last.model.hypotheses
    if len(names) == 2:
        return [(rectangle(region), [(names[0], names[1]), (names[1], names[0])])]

    def interest(pair: Pair) -> tuple[bool, float]:
        error = last[pair]
        return pair[1] in region[pair[0]].unbounded, error.share or math.inf

    views: list[tuple[NamedPolytope, list[Pair]]] = []
    for name in names:
        pairs = [(name, truth) for truth in names if truth != name]
        views += [(region[name], [p for p in pairs if p in sorted(pairs, key=interest)[:2]])]
    return views


def _plot_points(
    result: Convergence, part: NamedPolytope, pairs: list[Pair], ax: Axes, notation: Notation
) -> None:
    truths = [truth for _, truth in pairs]
    plot_polytope(part, ax=ax, axes=truths, annotate=False, notation=notation, bare=True)
    if pairs[0][0] == pairs[1][0]:
        title = style.wrap(
            f"Declare {pairs[0][0]}", style.PAGE_WIDTH / 3.5, style.TITLE_SIZE, max_lines=2
        )
        ax.set_title(title, fontsize=style.TITLE_SIZE)
    for line in ax.lines:  # Marks on the vertices would hide the points that near them.
        line.set_marker("")
    limits = [ax.get_xlim()[1], ax.get_ylim()[1]]
    for axis, pair in enumerate(pairs):  # At a short horizon a point may lie outside the region.
        if pair[1] not in part.unbounded:
            reached = max(run[pair].best_known_exponent for run in result.simulations)
            limits[axis] = max(limits[axis], MARGIN * reached)

    def mark(exponents: list[float], **look: Any) -> None:
        # An unbounded exponent sits at its axis's end, which is marked ∞.
        ax.plot(*map(min, exponents, limits), clip_on=False, scalex=False, scaley=False, **look)

    mark([result.simulations[-1][pair].target_exponent for pair in pairs], zorder=8, **TARGET)
    for run, shade in zip(result.simulations, style.shades(len(result.simulations)), strict=True):
        errors = [run[pair] for pair in pairs]
        point = [*map(min, (error.best_known_exponent for error in errors), limits)]
        fill = "none" if any(error.is_bound for error in errors) else shade
        mark(point, color=shade, mfc=fill, zorder=9, **POINT)
        xerr, yerr = map(_reach, point, (error.exponent_interval for error in errors))
        ax.errorbar(point[0], point[1], yerr=yerr, xerr=xerr, color=shade, zorder=9, **BARS)
    ax.set(xlim=(0, limits[0]), ylim=(0, limits[1]))


def _add_key(result: Convergence, figure: SubFigure) -> None:
    runs = result.simulations
    handles = [
        Line2D([], [], color=shade, label=f"T = {run.horizon:,.10g}", **POINT)
        for run, shade in zip(runs, style.shades(len(runs)), strict=True)
    ]
    handles.append(Line2D([], [], label="target", **TARGET))
    if any(line.get_markerfacecolor() == "none" for ax in figure.axes for line in ax.lines):
        handles.append(Line2D([], [], color=style.MUTED, mfc="none", label="a bound", **POINT))
    handles.append(Line2D([], [], color=style.MUTED, lw=0.8, label="95% interval"))
    figure.legend(handles=handles, loc="outside lower center", ncols=min(len(handles), 7), **KEY)
