"""Figures for hypotheses that are too many, or too alike, for a panel each.

Many get a map of the largest exponents, beside the sharpest trade-offs. In a symmetric search the
map's cells would all be equal. What differs there is how many rivals a policy guards against.
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from matplotlib import colormaps
from matplotlib.axes import Axes
from matplotlib.colors import LogNorm, Normalize
from matplotlib.figure import Figure
from matplotlib.ticker import LogLocator, MaxNLocator

from regionlab.figures import drawing, style, views
from regionlab.figures.captions import Heading, Names, rounded
from regionlab.figures.drawing import Scale, layers_of
from regionlab.figures.layout import Page, PageWords, add_legend, panel_figure
from regionlab.figures.panel import HEADROOM, TEXT_SHARE, Panel, PanelOptions, add_heading
from regionlab.region.report_lists import class_lines, condensed_inequalities
from regionlab.region.result import Region, SubRegion
from regionlab.support.progress import report_progress
from regionlab.support.text import cut_short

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
# Exponents that differ by less than this share count as equal.
LEVEL = 1e-4
# The diagonal is grey, an exponent that is always 0 white, and an unbounded one orange.
COLORS = colormaps["viridis"].with_extremes(bad="#E6E6E6", under="white", over=style.PALETTE[1])

# A symmetric figure has at most this many rows, and classes of rivals in a row; and this many
# inequalities are all given.
MAX_KINDS, MAX_INEQUALITIES = 3, 10
# Past these, tracing the orbits would take far longer than the rest of the figure.
MAX_RIVALS_TRACED, SECONDS_FOR_ORBITS = 128, 10.0
SYMMETRIC_CAPTION = (
    "Left: the largest exponent that the errors against k interchangeable rivals can all have, "
    "with the others given up. Right: the sharpest trade-off of two, if there is one."
)


@dataclass
class Kind:
    """A sub-region that stands for `count`, itself and its relabelled copies. Its rivals are in
    `classes`, within each of which they are interchangeable."""

    part: SubRegion
    classes: list[list[str]]
    count: int = 1


def overview_figure(
    region: Region, label: str, options: PanelOptions, words: PageWords
) -> Figure | None:
    """None if the hypotheses are few enough, and unlike enough, to have a panel each."""
    names = Names(region.model.hypotheses)
    if kinds := _kinds(region):
        options = replace(options.naming(names), annotate=bool(options.annotate))
        return _symmetric_figure(kinds, label, options, words)
    if len(region) < LEAST_HYPOTHESES_FOR_A_MAP:
        return None
    searched = _hardest_parts(region)
    found = _sharpest(searched)
    options = options.naming(names, ROOM_FOR_A_NAME if options.notation == "words" else 0)
    if options.annotate is None:
        options = replace(options, annotate=len(found) <= 1)
    shown = found or [(searched[0], views.default_axes(searched[:1])[:2])]
    panels = [Panel(layers_of({label: part}), pair, options) for part, pair in shown]
    choice, largest = _choice(searched, len(region), len(found)), region.largest_exponents
    if 0 < np.nanmax(largest) <= (1 + LEVEL) * np.nanmin(largest) < np.inf:
        alone = f"Alone, every exponent can be {rounded(np.nanmax(largest))} {region.unit}."
        return panel_figure(panels, words.saying(alone, choice), pairs=False)
    page = Page(words, 3, 2 if len(panels) <= 2 else 3, PANEL_WIDTH, 0.85 * PANEL_WIDTH)
    page.words = words.saying(_draw_map(page.add_axes(np.s_[:2, :2]), region, options), choice)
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
        for kind in kinds:
            if problem.symmetry.relabelling(kind.part.declared, part.declared):
                kind.count += 1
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
    for row, kind in enumerate(kinds):
        part, ax = kind.part, page.add_axes((row, 0))
        _draw_common_exponents(ax, kind, options.names)
        alike = f"{kind.count - 1} more hypotheses are the same, relabelled."
        page.headings.append(Heading(options.names.title(part), [alike] * (kind.count > 1)))
        if not options.bare:
            add_heading(ax, page.headings[-1], page.width)
        # Any two rivals of one class will do.
        among = [truth for members in kind.classes for truth in members[:2]]
        pair = views.sharpest_of(part, among)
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
        label = style.wrap(name, style.COLUMN_WIDTH / 2, style.NOTE_SIZE, max_lines=2)
        size = 3 if len(members) <= drawing.MAX_MARKED_VERTICES else 0
        ax.plot(counts, common, lw=style.LINE_WIDTH, ms=size, label=label, **style.look(position))
    scale = Scale(HEADROOM * part.extent.max())
    scale.apply(ax.yaxis, TEXT_SHARE * PANEL_WIDTH)
    ax.xaxis.set_major_locator(MaxNLocator(8, integer=True, steps=[1, 2, 5, 10]))
    ax.set(xlabel="number of rivals, k", ylabel=f"largest common\nexponent{scale.unit(part.unit)}")
    if len(kind.classes) > 1:
        add_legend(ax, ax.lines)


def _facets_in_words(part: SubRegion, options: PanelOptions) -> list[str]:
    """Each orbit of facets as one inequality."""
    if part.orbits is None and len(part.axes) <= MAX_RIVALS_TRACED:
        part = part.view(time_limit=options.effort.seconds_left() or SECONDS_FOR_ORBITS)
    subject = f"{options.names.title(part)}: its {len(part.axes)} exponents, in {part.unit},"
    if part.orbits is None or part.gap > 0:
        return [f"{subject} obey: any k on a curve sum to at most k times its height at k."]
    found = condensed_inequalities(part.orbits)
    inequalities = cut_short(found, len(found) <= MAX_INEQUALITIES, "{} more such bounds hold")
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
    return [region.subregions[k] for k in _least(nearest, len(PLACES))]


def _sharpest(parts: list[SubRegion]) -> list[tuple[SubRegion, Sequence[str]]]:
    """Each part's sharpest trade-off, sharpest first. Of those that are alike, only the first.

    The score is the most that two exponents reach together, each as a share of its largest value.
    """
    distinct: dict[tuple[float, ...], tuple[SubRegion, Sequence[str]]] = {}
    for part in parts:
        report_progress(f"Looking for the sharpest trade-off of {part.declared}")
        nearest = _least(np.where(part.extent > 0, part.extent, np.inf), MAX_RIVALS_SEARCHED)
        for pair in part.sharpest_pairs(among=[part.axes[k] for k in nearest]):
            largest = [views.reach([part], truth) for truth in pair]
            score = part.support({t: 1 / e for t, e in zip(pair, largest, strict=True)})
            distinct.setdefault(_rounded([score, *sorted(largest)]), (part, pair))
    return [distinct[shape] for shape in sorted(distinct, key=lambda s: s[0])][: len(PLACES)]


def _least(numbers: Any, count: int) -> Any:
    return np.argsort(_rounded(numbers), kind="stable")[:count]


def _rounded(numbers: Any) -> tuple[float, ...]:
    """So that rounding errors break no tie."""
    return tuple(float(f"{number:.7g}") for number in numbers)


def _choice(searched: list[SubRegion], count: int, found: int) -> str:
    """How the panels were chosen."""
    among = f"all {count} hypotheses"
    if len(searched) < count:
        among = f"the {len(searched)} hypotheses that are hardest to tell from a rival"
    if any(np.count_nonzero(part.extent) > MAX_RIVALS_SEARCHED for part in searched):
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
    least /= 2 if most <= least * (1 + LEVEL) else 1  # A scale needs some length.
    is_wide, is_paper = most > WIDE_RANGE * least, options.notation == "paper"
    norm = (LogNorm if is_wide else Normalize)(least, most)
    cells, names = table.clip(least / 2, 2 * most), options.names
    image = ax.imshow(cells, COLORS, norm, aspect="auto", interpolation="none")
    positions = range(0, len(table), -(-len(table) // MAX_NAMED_ROWS))
    written = names.index if is_paper else names.__getitem__
    labels = [style.literal(written([*region][k])).replace("\n", r"\n") for k in positions]
    for axis in (ax.xaxis, ax.yaxis):
        axis.set_ticks(positions, labels, fontsize=style.NOTE_SIZE)
    if style.text_width("\n".join(labels), style.NOTE_SIZE) * len(labels) > 0.35 * style.PAGE_WIDTH:
        ax.tick_params(axis="x", labelrotation=90)
    ax.spines[:].set(visible=True, linewidth=0.6)
    if len(table) <= MAX_ROWS_WITH_NUMBERS:
        _write_numbers(ax, table, image.to_rgba(cells))
    ax.set_xlabel("true hypothesis" + r" $\theta$" * is_paper)
    ax.set_ylabel("declared hypothesis" + " $m$" * is_paper)
    quantity = r"$e_{m\,|\,\theta}$" if is_paper else "exponent of each error"
    title = f"largest {quantity} ({region.unit})"
    ax.set_title("" if options.bare else f"The {title}", fontsize=style.TITLE_SIZE)
    decades = np.log10(most / least)
    ticks = LogLocator(subs=(1, 2, 5) if decades < 3 else (1,)) if is_wide else None
    strip = style.style_axes(ax.inset_axes((1.02, 0, 0.035, 1)))
    bar = ax.figure.colorbar(image, strip, ticks=ticks, label=title if options.bare else "")
    bar.minorticks_off()
    strip.yaxis.set_major_formatter(lambda value, _: rounded(value))
    meanings = ["Map: each exponent when all others are given up"]
    meanings += ["white is always 0"] * bool((table == 0).any())
    meanings += ["orange is unbounded"] * bool(np.isinf(table).any())
    return "; ".join(meanings) + "."


def _write_numbers(ax: Axes, table: Any, colors: Any) -> None:
    words = {cell: f"{value:.2g}".replace("e-0", "e-") for cell, value in np.ndenumerate(table)}
    if max(map(len, words.values())) * len(table) <= MAX_DIGITS_IN_A_ROW:
        for row, column in np.argwhere(~np.isnan(table)):
            ink = style.INK if colors[row, column, :3] @ [0.3, 0.59, 0.11] > 0.5 else "white"
            text = words[row, column].replace("inf", "∞")
            ax.text(column, row, text, c=ink, ha="center", va="center", fontsize=style.NOTE_SIZE)
