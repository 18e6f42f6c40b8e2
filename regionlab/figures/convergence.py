"""Figures of simulated tests: exponents against the horizon, and times against the error."""

import math
from collections.abc import Sequence
from typing import Any

import numpy as np
from matplotlib.figure import Figure
from matplotlib.ticker import LogLocator

from regionlab.figures import style, views
from regionlab.figures.captions import Heading, Names, Notation, rounded
from regionlab.figures.drawing import Marks, layers_of
from regionlab.figures.layout import Page, PageWords, add_legend, grid_of
from regionlab.figures.panel import Panel, PanelOptions, add_heading
from regionlab.model.premises import Premises
from regionlab.region.result import Region
from regionlab.sequential.designing.comparison import RuleComparison
from regionlab.sequential.reports import error_words
from regionlab.sequential.simulator.result import Simulation
from regionlab.sequential.simulator.simulation import Convergence
from regionlab.support.text import evenly_spread

MOST_TICKS, MOST_LABELLED_ERRORS = 6, 8
INTERVALS = "Bars are 95% intervals, unless a mark hides them."
TARGET: dict[str, Any] = {"marker": "*", "ms": 11, "color": style.PALETTE[1], "mew": 0}
BARS: dict[str, Any] = {"fmt": "none", "elinewidth": 0.8}
TIMES = {"ls": "-", "ms": 4, "mfc": "none", "lw": style.LINE_WIDTH, "capsize": 2}

Pair = tuple[str, str]


def plot_convergence(result: Convergence, region: Region | None, notation: Notation) -> Figure:
    """With a region in nats, a panel for each sub-region stands above the shares."""
    last, options = result.simulations[-1], PanelOptions(annotate=False, notation=notation)
    shown = _pairs_by_panel(last) if region else []
    columns = grid_of(len(shown) or 1, 2, pairs=False)[0]
    words = PageWords(last.model.title, INTERVALS)
    if not shown:
        words = words.saying(*last.premises.brief_lines())
    elif len(shown) > 3:
        words = words.saying("Each panel has the two pairs of least share.")
    page = Page(words, columns, math.ceil(len(shown) / columns) + 1, style.PAGE_WIDTH / columns, 2)
    for place, pairs in enumerate(shown):
        assert region is not None
        part = views.rectangle(region) if len(region) == 2 else region[pairs[0][0]]
        axes, marks = [truth for _, truth in pairs], _marks(result.simulations, pairs)
        panel = Panel(layers_of({"": part}), axes, options.naming(Names.of(part)), marks=marks)
        ax: Any = page.draw(panel, place)
        for run, dot in zip(result.simulations, ax.lines[-len(marks) + 1 :], strict=True):
            x, y = dot.get_xydata()[0]
            xerr, yerr = map(_reach, (x, y), (run[pair].exponent_interval for pair in pairs))
            ax.errorbar(x, y, yerr, xerr, color=dot.get_color(), zorder=11, **BARS)
    _draw_shares(page, result)
    return page.finish()


def _pairs_by_panel(last: Simulation) -> list[list[Pair]]:
    """The two errors on each panel's axes: those with the least share of a bounded target."""
    names = last.model.hypotheses
    rows = [[(declared, truth) for truth in names if truth != declared] for declared in names]
    if len(names) == 2:
        return [rows[0] + rows[1]]

    def interest(pair: Pair) -> tuple[bool, float]:
        return last[pair].target_exponent == math.inf, last[pair].share or math.inf

    return [sorted(sorted(row, key=interest)[:2], key=row.index) for row in rows]


def _marks(runs: Sequence[Simulation], pairs: list[Pair]) -> list[Marks]:
    """The target, and then a point for each horizon."""
    marks = [Marks([[runs[-1][pair].target_exponent for pair in pairs]], "target", TARGET)]
    for run, shade in zip(runs, style.shades(len(runs)), strict=True):
        is_bound = any(run[pair].is_bound for pair in pairs)
        look = {"marker": "o", "ms": 3.5, "color": shade, "mfc": "none" if is_bound else shade}
        label = f"T = {run.horizon:,.10g}" + ", a bound" * is_bound
        marks.append(Marks([[run[pair].best_known_exponent for pair in pairs]], label, look))
    return marks


def _draw_shares(page: Page, result: Convergence) -> None:
    """The paper's guarantee begins many powers of ten later, so it has its own narrow panel."""
    row = page.grid[-1, :].subgridspec(1, 2, width_ratios=[3.5, 1])
    ax = style.style_axes(page.figure.add_subplot(row[0] if result.paper_curve else row[:]))
    runs, horizons = result.simulations, [run.horizon for run in result.simulations]
    blue, orange, green = style.PALETTE[:3]
    line: dict[str, Any] = {"lw": style.LINE_WIDTH, "ms": 3.5}
    # Where the worst pair was not measured, all that is known is its guarantee.
    shares = [math.nan if s.worst_error and s.worst_error.is_bound else s.share for s in runs]
    if not np.isnan(shares).all():
        ax.plot(horizons, shares, "o-", color=blue, label="measured, with 95% intervals", **line)
    guaranteed = [run.guaranteed_share for run in runs]
    ax.plot(horizons, guaranteed, "s--", color=green, label="guaranteed by the thresholds", **line)
    if broken := [(run.horizon, run.share) for run in runs if run.breaches]:
        ax.plot(*zip(*broken, strict=True), "x", color=style.INK, label="over time or budget")
    add_legend(ax, ax.lines)
    for run, share in zip(runs, shares, strict=True):
        if share > 0 and (interval := _share_interval(run)):
            ax.errorbar(run.horizon, share, _reach(share, interval), color=blue, capsize=4, **BARS)
    ax.set(xscale="log", xlabel="horizon T (slots)", ylabel="worst share of the target")
    ticks = [horizons[k] for k in evenly_spread(len(horizons), MOST_TICKS)]
    ax.set_xticks(ticks, [f"{tick:,.7g}" for tick in ticks])
    ax.set_ylim(0, 1.05 * max(1, *(run.share for run in runs)))
    both, notes = [ax], [result.paper_note]
    if result.paper_curve:
        both.append(paper := style.style_axes(page.figure.add_subplot(row[1], sharey=ax)))
        first = result.paper_curve[0][0]
        curve = np.transpose([(first / 10, 0), (first, 0), *result.paper_curve])
        paper.semilogx(*curve, "-.", color=orange, **line)
        paper.set_xlabel("horizon T")
        paper.xaxis.set_major_locator(LogLocator(numticks=3))
        notes = ["The paper's own test", f"guesses below T = {rounded(first)}"]
    add_heading(both[-1], Heading("", notes), style.PAGE_WIDTH)
    for each in both:
        each.axhline(1, color=style.FAINT, lw=0.8, zorder=1)
        each.minorticks_off()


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


def plot_stopping_times(result: RuleComparison) -> Figure:
    """Each rule's mean time over the truths against ln(1/δ), above the converse's bound."""
    caveats = [f"{caveat.label}." for caveat in Premises(result.model).caveats_of_a_test]
    words = PageWords(result.model.title).saying(INTERVALS, *caveats)
    page = Page(words, 1, 1, style.PAGE_WIDTH, 3)
    ax, nats = page.add_axes(0), -np.log(result.errors)
    for k, (name, row) in enumerate(result.designs.items()):
        times = [each.simulation.average_time for each in row]
        means, errors = [time.mean for time in times], [time.half_width for time in times]
        is_cut_off, look = [time.is_lower_bound for time in times], style.look(k) | TIMES
        ax.errorbar(nats, means, errors, lolims=is_cut_off, label=style.literal(name), **look)
        if any(is_cut_off):
            page.words = words.saying("An arrow marks a lower bound, where runs were cut off.")
    handles: list[Any] = [*ax.containers]
    if result.lower_bounds is not None:
        bounds, label = result.lower_bounds, "lower bound for any test"
        handles += ax.plot(nats, bounds, "_--", color=style.INK, lw=style.LINE_WIDTH, label=label)
    ax.set_xlabel(f"ln(1/δ), for {error_words(result.first.goal)} of at most δ")
    ax.set(ylabel="mean stopping time (slots)", xlim=(0, 1.05 * nats.max()), ylim=(0, None))
    top = ax.secondary_xaxis("top")
    shown = slice(None, None, -(-len(nats) // MOST_LABELLED_ERRORS))
    top.set_xticks(nats[shown], [f"{error:.2g}" for error in result.errors[shown]])
    top.set_xlabel("δ", fontsize=style.TICK_SIZE)
    top.tick_params(labelsize=style.TICK_SIZE)
    return page.finish(handles)
