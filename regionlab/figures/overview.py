"""The figure for many hypotheses: a map of the largest exponents, and the sharpest trade-offs."""

from dataclasses import dataclass, replace

import numpy as np
from matplotlib.figure import Figure

from regionlab.figures import style, views
from regionlab.figures.exponent_map import draw_map
from regionlab.figures.layers import layers_of
from regionlab.figures.layout import finish_figure, flat_figure
from regionlab.figures.panel import Panel, PanelOptions
from regionlab.region.result import Region, SubRegion
from regionlab.support.progress import report_progress

# The map takes the upper left 2 × 2 of a 3 × 3 grid, and the panels the rest in this order.
PLACES = ((0, 2), (1, 2), (2, 0), (2, 1), (2, 2))
PANEL_WIDTH = style.PAGE_WIDTH / 3
ROW_HEIGHT = 0.7 * PANEL_WIDTH
# The search takes up to one solve for each hypothesis and pair of its rivals.
MAX_HYPOTHESES_SEARCHED_WHOLE = 32
MAX_RIVALS_SEARCHED = 64


@dataclass(frozen=True)
class TradeOff:
    """`score` is the most that the two exponents reach together, each as a share of its own
    largest value: from 1, the sharpest, up to 2."""

    part: SubRegion
    axes: tuple[str, ...]
    score: float


def overview_figure(
    region: Region, label: str, options: PanelOptions, title: str, caption: str | None
) -> Figure:
    searched = _hardest_parts(region)
    found = _sharpest(searched)
    shown = [(each.part, list(each.axes)) for each in found]
    shown = shown or [(searched[0], views.default_axes(searched[:1])[:2])]
    rows = 2 if len(shown) <= 2 else 3
    figure = flat_figure(style.PAGE_WIDTH, rows * ROW_HEIGHT)
    grid = figure.add_gridspec(rows, 3)
    colors_meaning = draw_map(figure.add_subplot(grid[:2, :2]), region, options.notation)
    if options.annotate is None:
        options = replace(options, annotate=len(shown) == 1)
    drawn = []
    for (part, axes), place in zip(shown, PLACES, strict=False):
        ax = figure.add_subplot(grid[:, 2] if len(shown) == 1 else grid[place], label=part.name)
        if len(shown) == 1:
            ax.set_box_aspect(1)
        layers = layers_of({label: part})
        Panel(layers, axes, options, PANEL_WIDTH).draw(ax)
        drawn += layers
    if caption is not None:
        caption = f"{caption} {colors_meaning} {_choice(searched, len(region), len(found))}"
    finish_figure(figure, drawn, rows, title, caption)
    return figure


def _hardest_parts(region: Region) -> list[SubRegion]:
    """The parts to search for trade-offs: all, or those whose nearest rival is nearest."""
    nearest = []
    for position, part in enumerate(region.subregions, start=1):
        report_progress(f"The largest exponents of hypothesis {position} of {len(region)}")
        nearest.append(part.extent[part.extent > 0].min(initial=np.inf))
    if len(region) <= MAX_HYPOTHESES_SEARCHED_WHOLE:
        return list(region.subregions)
    order = np.argsort(_rounded(nearest), kind="stable")
    return [region.subregions[k] for k in order[: len(PLACES)]]


def _sharpest(parts: list[SubRegion]) -> list[TradeOff]:
    """Each part's sharpest trade-off, sharpest first. Of those that are alike, only the first."""
    distinct: dict[tuple[float, ...], TradeOff] = {}
    for part in parts:
        report_progress(f"Looking for the sharpest trade-off of {part.declared}")
        for pair in part.sharpest_pairs(among=_nearest_rivals(part)):
            largest = [views.reach([part], truth) for truth in pair]
            score = part.support({t: 1 / e for t, e in zip(pair, largest, strict=True)})
            shape = _rounded([score, *sorted(largest)])
            distinct.setdefault(tuple(shape), TradeOff(part, pair, shape[0]))
    return sorted(distinct.values(), key=lambda each: each.score)[: len(PLACES)]


def _nearest_rivals(part: SubRegion) -> list[str] | None:
    """The axes to search for a trade-off. None for all of them."""
    live = np.flatnonzero(part.extent > 0)
    if len(live) <= MAX_RIVALS_SEARCHED:
        return None
    nearest = live[np.argsort(_rounded(part.extent[live].tolist()), kind="stable")]
    return [part.axes[k] for k in nearest[:MAX_RIVALS_SEARCHED]]


def _rounded(numbers: list[float]) -> list[float]:
    """So that rounding errors break no tie."""
    return [float(f"{number:.7g}") for number in numbers]


def _choice(searched: list[SubRegion], count: int, found: int) -> str:
    """How the panels were chosen."""
    among = f"all {count} hypotheses"
    if len(searched) < count:
        among = f"the {len(searched)} hypotheses that are hardest to tell from a rival"
    if any(map(_nearest_rivals, searched)):
        among += f" (each against its {MAX_RIVALS_SEARCHED} nearest rivals)"
    if found == 1:
        return f"Panel: the sharpest trade-off of two exponents among {among}."
    if found:
        return f"Panels: the sharpest distinct trade-offs among {among}, at most one for each."
    larger_sets = ", though larger sets cannot" * any(part.has_tradeoff for part in searched)
    return f"For {among}, any two exponents can be at their largest together{larger_sets}."
