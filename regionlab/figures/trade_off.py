"""Wrong cases, undecided cases and cost, drawn against each other for several errors."""

from itertools import combinations

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import PercentFormatter

from regionlab.figures import style
from regionlab.figures.fonts import fit_fonts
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
    figure = style.new_figure(style.PAGE_WIDTH, 2.9)
    for ax, pair in zip(figure.subplots(1, 3), combinations(range(3), 2), strict=True):
        ax.plot(*points[:, pair].T, color=style.FAINT, lw=style.LINE_WIDTH)
        colours = style.shades(len(points))
        for error, own, colour in zip(choice.designs, points[:, pair], colours, strict=True):
            ax.plot(
                *own,
                "o",
                color=colour,
                ms=5,
                clip_on=False,
                zorder=3,
                label=f"promised {100 * error:g}%",
            )
        last = np.array(point(first.every_source))[list(pair)]
        ax.plot(
            *last,
            "X",
            color=style.PALETTE[1],
            clip_on=False,
            zorder=3,
            label=everything(first).lower(),
        )
        _style(ax, pair, np.maximum(points[:, pair].max(axis=0), last), labels)
    handles, names = ax.get_legend_handles_labels()
    columns = min(len(names), 6)
    figure.legend(
        handles,
        names,
        loc="outside lower center",
        ncols=columns,
        frameon=False,
        columnspacing=1.0,
        handletextpad=0.2,
        fontsize=style.TICK_SIZE,
    )
    scope = "under each truth" if first.promise.prior is None else "on average"
    title = f"What each promised error ({scope}) costs, on {first.overall.cases:,} held-out cases"
    figure.suptitle(title, fontsize=style.TITLE_SIZE)
    fit_fonts(figure)
    return figure


def _style(ax: Axes, pair: tuple[int, ...], largest: Floats, labels: list[str]) -> None:
    right, top = np.where(largest > 0, HEADROOM * largest, 0.01)
    ax.set(xlim=(0, right), ylim=(0, top), xlabel=labels[pair[0]], ylabel=labels[pair[1]])
    for axis, quantity in zip((ax.xaxis, ax.yaxis), pair, strict=True):
        if quantity < 2:
            axis.set_major_formatter(PercentFormatter(1))
    ax.locator_params(nbins=5)
    style.style_axes(ax)
