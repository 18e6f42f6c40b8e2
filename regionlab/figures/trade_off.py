"""Wrong cases, undecided cases and cost, drawn against each other for several errors."""

from itertools import combinations
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import PercentFormatter

from regionlab.figures import style
from regionlab.figures.layout import Page, PageWords
from regionlab.fitting.promises.report import everything
from regionlab.fitting.promises.result import ErrorTradeOff
from regionlab.fitting.promises.runs import Tally
from regionlab.model.values import Floats

HEADROOM = 1.12


def plot_trade_off(choice: ErrorTradeOff) -> Figure:
    """One panel for each two of the three. A colour stands for one promised error throughout."""
    first = next(iter(choice.designs.values()))
    budget = first.test.minimize or next(iter(first.overall.spent), None)

    def point(each: Tally) -> list[float]:
        return [each.wrong, each.undecided, each.readings if budget is None else each.spent[budget]]

    cost = "readings" if budget is None else style.literal(style.shorten(budget, 24))
    labels = ["Wrong, of all cases", "Undecided", f"Mean {cost} a case"]
    points = np.array([point(design.overall) for design in choice.designs.values()])
    scope = "under each truth" if first.promise.prior is None else "on average"
    title = f"What each promised error ({scope}) costs, on {first.overall.cases:,} held-out cases"
    page = Page(PageWords(title), 3, 1, style.PAGE_WIDTH / 3, 2.3)
    on_top: dict[str, Any] = {"clip_on": False, "zorder": 3}
    for place, pair in enumerate(combinations(range(3), 2)):
        ax = page.add_axes(place, "")
        ax.plot(*points[:, pair].T, color=style.FAINT, lw=style.LINE_WIDTH)
        colours = style.shades(len(points))
        for error, own, colour in zip(choice.designs, points[:, pair], colours, strict=True):
            ax.plot(*own, "o", color=colour, ms=5, label=f"promised {100 * error:g}%", **on_top)
        last = np.array(point(first.every_source))[list(pair)]
        ax.plot(*last, "X", color=style.PALETTE[1], label=everything(first).lower(), **on_top)
        _style(ax, pair, np.maximum(points[:, pair].max(axis=0), last), labels)
    return page.finish(ax.get_legend_handles_labels()[0])


def _style(ax: Axes, pair: tuple[int, ...], largest: Floats, labels: list[str]) -> None:
    right, top = np.where(largest > 0, HEADROOM * largest, 0.01)
    ax.set(xlim=(0, right), ylim=(0, top), xlabel=labels[pair[0]], ylabel=labels[pair[1]])
    for axis, quantity in zip((ax.xaxis, ax.yaxis), pair, strict=True):
        if quantity < 2:
            axis.set_major_formatter(PercentFormatter(1))
    ax.locator_params(nbins=5)
    style.style_axes(ax)
