"""Figures for hypotheses that are too many, or too alike, for a panel each.

Many get a map of the largest exponents, beside the sharpest trade-offs. In a symmetric search the
map's cells would all be equal. What differs there is how many rivals a policy guards against.
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

import matplotlib
import numpy as np
from matplotlib.axes import Axes
from matplotlib.cm import ScalarMappable
from matplotlib.colors import LogNorm, Normalize, to_rgba
from matplotlib.figure import Figure
from matplotlib.ticker import FixedFormatter, LogLocator, MaxNLocator, NullFormatter

from regionlab.figures import drawing, style, views
from regionlab.figures.captions import Heading, Names, rounded
from regionlab.figures.drawing import Scale, layers_of
from regionlab.figures.fonts import drawable
from regionlab.figures.layout import Page, PageWords, add_legend, panel_figure
from regionlab.figures.panel import (
    HEADROOM,
    TEXT_SHARE,
    Panel,
    PanelOptions,
    add_heading,
    fitting_names,
)
from regionlab.model.values import Floats
from regionlab.region.report_lists import class_lines, condensed_inequalities
from regionlab.region.result import Region, SubRegion
from regionlab.support.progress import report_progress
from regionlab.support.text import cut_short, printable

PANEL_WIDTH = style.PAGE_WIDTH / 3
# In inches. Longer names beside the map would squeeze the panels.
ROOM_FOR_A_NAME = 0.9
# With fewer, the matrices of all sub-regions fit one page.
LEAST_HYPOTHESES_FOR_A_MAP = 7
# The map takes the upper left 2 × 2 of a 3 × 3 grid, and the panels the rest in this order.
PLACES = ((0, 2), (1, 2), (2, 0), (2, 1), (2, 2))
# The search takes up to one solve for each hypothesis and pair of its rivals.
MAX_HYPOTHESES_SEARCHED_WHOLE, MAX_RIVALS_SEARCHED = 32, 64

MAX_NAMED_ROWS = 26
MAX_ROWS_WITH_NUMBERS, MAX_DIGITS_IN_A_ROW = 10, 55
# The colours are on a logarithmic scale if the largest exponent is this many times the least.
WIDE_RANGE = 30
# Exponents that differ by less than this share all get one colour, with no scale.
LEVEL = 1e-4
DIAGONAL, ZERO, UNBOUNDED, LEVEL_COLOR = "#E6E6E6", "white", style.PALETTE[1], "#7FB8D8"

# A symmetric figure has at most this many rows, and a row this many classes of rivals.
MAX_KINDS = 3
# Past these, tracing the orbits would take far longer than the rest of the figure.
MAX_RIVALS_TRACED, SECONDS_FOR_ORBITS = 128, 10.0
SYMMETRIC_CAPTION = (
    "Left: the largest exponent that the errors against k interchangeable rivals can all have, "
    "with the others given up. Right: the sharpest trade-off of two, if there is one."
)


@dataclass(frozen=True)
class Kind:
    """A sub-region that stands for `count`, itself and its relabelled copies. Its rivals are in
    `classes`, within each of which they are interchangeable."""

    part: SubRegion
    classes: list[list[str]]
    count: int = 1


@dataclass(frozen=True)
class TradeOff:
    """`score` is the most that the two exponents reach together, each as a share of its own
    largest value: from 1, the sharpest, up to 2."""

    part: SubRegion
    axes: tuple[str, ...]
    score: float


def overview_figure(
    region: Region, label: str, options: PanelOptions, words: PageWords
) -> Figure | None:
    """None if the hypotheses are few enough, and unlike enough, to have a panel each."""
    if kinds := _kinds(region):
        return _symmetric_figure(kinds, label, options, words)
    if len(region) < LEAST_HYPOTHESES_FOR_A_MAP:
        return None
    searched = _hardest_parts(region)
    found = _sharpest(searched)
    annotate = len(found) <= 1 if options.annotate is None else options.annotate
    room = ROOM_FOR_A_NAME if options.notation == "words" else None
    names = fitting_names(Names(region.model.hypotheses), options, room)
    options = replace(options, annotate=annotate, names=names)
    panels = [Panel(layers_of({label: each.part}), each.axes, options) for each in found]
    first_axes = views.default_axes(searched[:1])[:2]
    panels = panels or [Panel(layers_of({label: searched[0]}), first_axes, options)]
    choice, largest = _choice(searched, len(region), len(found)), region.largest_exponents
    if 0 < np.nanmax(largest) <= (1 + LEVEL) * np.nanmin(largest) < np.inf:
        alone = f"Alone, every exponent can be {rounded(np.nanmax(largest))} {region.unit}."
        return panel_figure(panels, words.saying(alone, choice), pairs=False)
    page = Page(words, 3, 2 if len(panels) <= 2 else 3, PANEL_WIDTH, 0.85 * PANEL_WIDTH)
    page.words = words.saying(_draw_map(page.add_axes(np.s_[:2, :2], ""), region, options), choice)
    page.named.update(region if len(region) <= MAX_NAMED_ROWS else ())
    for panel, place in zip(panels, PLACES, strict=False):
        ax = page.draw(panel, np.s_[:, 2] if len(panels) == 1 else place)
        ax.set_box_aspect(1 if len(panels) == 1 else None)
    return page.finish()


def _kinds(region: Region) -> list[Kind]:
    """The sub-regions up to relabelling. Empty unless they, and their classes, are few."""
    problem, most = region.subregions[0].problem, min(MAX_KINDS, (len(region) - 1) // 2)
    if problem is None or not problem.is_plain:
        return []
    kinds: list[Kind] = []
    for part in region.subregions:
        report_progress(f"Looking for symmetry: {part.declared}")
        for position, kind in enumerate(kinds):
            if problem.symmetry.relabelling(kind.part.declared, part.declared):
                kinds[position] = replace(kind, count=kind.count + 1)
                break
        else:
            kinds.append(Kind(part, problem.symmetry.classes(part.declared, part.axes)))
            if max(len(kinds), len(kinds[-1].classes)) > most or not part.extent.any():
                return []
    return kinds


def _symmetric_figure(
    kinds: Sequence[Kind], label: str, options: PanelOptions, words: PageWords
) -> Figure:
    """A row for each kind: its exponent against the number of rivals, and a pair of its axes."""
    page, facts = Page(words.saying(SYMMETRIC_CAPTION), 2, len(kinds), style.COLUMN_WIDTH, 2.4), []
    names = fitting_names(Names.of(kinds[0].part), options)
    options = replace(options, annotate=bool(options.annotate), names=names)
    for row, kind in enumerate(kinds):
        part, ax = kind.part, page.add_axes((row, 0), "")
        _draw_common_exponents(ax, kind, names)
        page.named |= {members[0] for members in kind.classes}
        alike = f"{kind.count - 1} more hypotheses are the same, relabelled."
        page.headings.append(Heading(names.title(part), [alike] * (kind.count > 1)))
        if not options.bare:
            add_heading(ax, page.headings[-1], page.width)
        # Any two rivals of one class will do.
        among = [truth for members in kind.classes for truth in members[:2]]
        pair = next(iter(part.sharpest_pairs(among=among)), views.default_axes([part])[:2])
        page.draw(Panel(layers_of({label: part}), pair, options), (row, 1))
        facts += _facets_in_words(part, options)
    return page.finish(facts=facts)


def _draw_common_exponents(ax: Axes, kind: Kind, names: Names) -> None:
    """By symmetry, what k rivals can all have is the largest sum of theirs, divided by k."""
    part = kind.part
    for position, members in enumerate(kind.classes):
        weights = np.zeros((len(members), len(part.axes)))
        weights[:, [*map(part.axes.index, members)]] = np.tri(len(members))
        counts = np.arange(1, len(members) + 1)
        common = (part.polytope.best_points(weights) * weights).sum(axis=1) / counts
        name = names[members[0]] + f" and {len(members) - 1} like it" * (len(members) > 1)
        ax.plot(
            counts,
            common,
            color=style.PALETTE[position],
            lw=style.LINE_WIDTH,
            marker="s^v"[position] if len(members) <= drawing.MAX_MARKED_VERTICES else "none",
            ms=3,
            label=style.wrap(name, style.COLUMN_WIDTH / 2, style.NOTE_SIZE, max_lines=2),
        )
    style.style_axes(ax)
    scale = Scale(HEADROOM * part.extent.max(), has_numbers=True, is_unbounded=False)
    scale.apply(ax.yaxis, TEXT_SHARE * PANEL_WIDTH)
    ax.xaxis.set_major_locator(MaxNLocator(8, integer=True, steps=[1, 2, 5, 10]))
    ax.set(xlabel="number of rivals, k", ylabel=f"largest common\nexponent{scale.unit(part.unit)}")
    if len(kind.classes) > 1:
        add_legend(ax, ax.lines)


def _facets_in_words(part: SubRegion, options: PanelOptions) -> list[str]:
    """Each orbit of facets as one inequality."""
    if part.orbits is None and len(part.axes) <= MAX_RIVALS_TRACED:
        part = part.view(time_limit=options.effort.keywords()["time_limit"] or SECONDS_FOR_ORBITS)
    subject = f"{options.names.title(part)}: its {len(part.axes)} exponents, in {part.unit},"
    if part.orbits is None or part.gap > 0:
        return [f"{subject} obey: any k on a curve sum to at most k times its height at k."]
    inequalities = cut_short(condensed_inequalities(part.orbits), False, "{} more such bounds hold")
    lines = [f"• {line}".replace(" x (", " × (") for line in inequalities]
    classes = class_lines(part.orbits) if len(part.orbits.classes) > 1 else []
    return [f"{subject} can be had together exactly if", *lines, *classes]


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


def _draw_map(ax: Axes, region: Region, options: PanelOptions) -> str:
    """Rows are declared hypotheses and columns true ones. Returns words for the caption."""
    table = region.largest_exponents
    positive = table[np.isfinite(table) & (table > 0)]
    least, most = (positive.min(), positive.max()) if positive.size else (1, 1)
    is_level = most <= least * (1 + LEVEL)
    norm = (LogNorm if most > WIDE_RANGE * least else Normalize)(least, most)
    scale = ScalarMappable(norm, matplotlib.colormaps["viridis"])
    colors = scale.to_rgba(np.where(np.isfinite(table), table, least))
    if is_level:
        colors[:] = to_rgba(LEVEL_COLOR)
    special = {DIAGONAL: np.isnan(table), ZERO: table == 0, UNBOUNDED: np.isinf(table)}
    for color, cells in special.items():
        colors[cells] = to_rgba(color)
    ax.imshow(colors, interpolation="none", aspect="auto")
    is_paper, names = options.notation == "paper", options.names
    _name_rows_and_columns(ax, [names.index(name) if is_paper else names[name] for name in region])
    if len(table) <= MAX_ROWS_WITH_NUMBERS:
        _write_numbers(ax, table, colors)
    ax.set_xlabel("true hypothesis" + r" $\theta$" * is_paper, fontsize=style.LABEL_SIZE)
    ax.set_ylabel("declared hypothesis" + " $m$" * is_paper, fontsize=style.LABEL_SIZE)
    quantity = r"$e_{m\,|\,\theta}$" if is_paper else "exponent of each error"
    title = f"largest {quantity} ({region.unit})"
    if not options.bare:
        ax.set_title(f"The {title}", fontsize=style.TITLE_SIZE)
    meanings = ["Map: each exponent when all others are given up"]
    meanings += ["white is always 0"] * bool(special[ZERO].any())
    meanings += ["orange is unbounded"] * bool(special[UNBOUNDED].any())
    if not is_level:
        _add_color_bar(ax, scale, title if options.bare else "")
    elif positive.size:
        meanings.append(f"blue is {rounded(most)} {region.unit} throughout")
    return "; ".join(meanings) + "."


def _name_rows_and_columns(ax: Axes, names: Sequence[str]) -> None:
    step = -(-len(names) // MAX_NAMED_ROWS)
    positions = range(0, len(names), step)
    labels = [style.literal(printable(names[k])) for k in positions]
    for axis in (ax.xaxis, ax.yaxis):
        axis.set_ticks(positions, labels, fontsize=style.NOTE_SIZE)
        # Tick labels are set afresh at each draw, which would undo the escapes of `fit_fonts`.
        axis.set_major_formatter(FixedFormatter([*map(drawable, labels)]))
    widest = max(style.text_width(label, style.NOTE_SIZE) for label in labels)
    if widest * len(labels) > 0.35 * style.PAGE_WIDTH:
        ax.tick_params(axis="x", labelrotation=90)
    ax.tick_params(length=2, width=0.5, pad=1.5)
    ax.spines[:].set_linewidth(0.6)


def _write_numbers(ax: Axes, table: Floats, colors: Floats) -> None:
    words = {
        cell: "∞" if np.isinf(value) else f"{value:.2g}".replace("e-0", "e-")
        for cell, value in np.ndenumerate(table)
        if not np.isnan(value)
    }
    if max(map(len, words.values())) * len(table) > MAX_DIGITS_IN_A_ROW:
        return
    look: dict[str, Any] = {"ha": "center", "va": "center", "fontsize": style.NOTE_SIZE}
    for (row, column), text in words.items():
        is_light = colors[row, column, :3] @ [0.3, 0.59, 0.11] > 0.5
        ax.text(column, row, text, color=style.INK if is_light else "white", **look)


def _add_color_bar(ax: Axes, scale: ScalarMappable, label: str) -> None:
    bar = ax.figure.colorbar(scale, cax=ax.inset_axes((1.02, 0, 0.035, 1)))
    bar.ax.tick_params(which="both", labelsize=style.NOTE_SIZE, length=2, width=0.5, pad=1.5)
    bar.set_label(label, fontsize=style.LABEL_SIZE)
    bar.ax.spines["outline"].set_linewidth(0.5)
    if isinstance(scale.norm, LogNorm):
        decades = np.log10(bar.ax.get_ylim()[1] / bar.ax.get_ylim()[0])
        bar.ax.yaxis.set_major_locator(LogLocator(subs=(1, 2, 5) if decades < 3 else (1,)))
        bar.ax.yaxis.set_minor_formatter(NullFormatter())
    bar.ax.yaxis.set_major_formatter(lambda value, _: rounded(value))
