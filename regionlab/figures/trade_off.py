"""Wrong cases, undecided cases and cost, drawn against each other for several tests."""

from itertools import combinations
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator

from regionlab.figures import style
from regionlab.figures.layout import Page, PageWords
from regionlab.fitting.promises.result import ErrorTradeOff, everything, scope_of
from regionlab.fitting.promises.runs import Tally

HEADROOM, STEPS = 1.12, (1, 2, 5, 10)


def plot_trade_off(choice: ErrorTradeOff) -> Figure:
    """One panel for each two of the three. A colour stands for one test throughout."""
    first, is_by_count = choice.first, choice.varied == "keep"
    budget = first.test.minimize or next(iter(first.overall.spent), None)

    def point(key: float, each: Tally) -> list[float]:
        spent = each.readings if budget is None else each.spent[budget]
        return [key if is_by_count else each.wrong, each.undecided, spent]

    cost = "readings" if budget is None else style.literal(style.shorten(budget, 24))
    labels = [
        "Sources kept" if is_by_count else "Wrong, of all cases",
        "Undecided",
        f"Mean {cost} a case",
    ]
    points = np.array([point(key, design.overall) for key, design in choice.designs.items()])
    varied = (
        "count of sources gives" if is_by_count else f"promised error ({scope_of(choice)}) costs"
    )
    title = f"What each {varied}, on {first.overall.cases:,} held-out cases"
    page = Page(PageWords(title), 3, 1, style.PAGE_WIDTH / 3, 2.3)
    on_top: dict[str, Any] = {"clip_on": False, "zorder": 3, "ls": ""}
    for place, pair in enumerate(combinations(range(3), 2)):
        ax = page.add_axes(place)
        ax.plot(*points[:, pair].T, color=style.FAINT, lw=style.LINE_WIDTH)
        colours = style.shades(len(points))
        for key, own, colour in zip(choice.designs, points[:, pair], colours, strict=True):
            name = f"keep {key}" if is_by_count else f"promised {100 * key:g}%"
            ax.plot(*own, marker="o", color=colour, ms=5, label=name, **on_top)
        if not is_by_count:
            last, name = np.array(point(0, first.every_source))[list(pair)], everything(first)
            ax.plot(*last, marker="X", color=style.PALETTE[1], label=name.lower(), **on_top)
        _style(ax, pair, labels, is_by_count)
    return page.finish(ax.get_legend_handles_labels()[0])


def _style(ax: Axes, pair: tuple[int, ...], labels: list[str], is_by_count: bool) -> None:
    right, top = (HEADROOM * end if end > 0 else 0.01 for end in ax.dataLim.max)
    ax.set(xlim=(0, right), ylim=(0, top), xlabel=labels[pair[0]], ylabel=labels[pair[1]])
    for axis, quantity in zip((ax.xaxis, ax.yaxis), pair, strict=True):
        axis.set_major_locator(MaxNLocator(5, integer=is_by_count and not quantity, steps=STEPS))
        if quantity == 1 or not (quantity or is_by_count):
            axis.set_major_formatter(lambda share, _: f"{100 * share:g}%")
    style.style_axes(ax)
