"""Vertices' policies on a figure: in words beside them where all fit, or as numbers and a key."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.collections import LineCollection
from matplotlib.figure import Figure
from matplotlib.text import Text
from matplotlib.transforms import Affine2D, Bbox, IdentityTransform, ScaledTranslation

from regionlab.figures import style
from regionlab.figures.placement import IN_THE_WAY, Scene, flattened, scene_of
from regionlab.model.policy import Policy
from regionlab.model.values import Floats
from regionlab.support.tolerances import CONIC_ERROR

WORDS_MEANING = "Labels give each policy's samples per slot."
KEY_HEADING = "Samples per slot at"
MAX_LINES_BESIDE_VERTEX = 4
MAX_KEY_SOURCES = 10
# The sources' names may take this share of the key's width before they are wrapped.
NAMES_SHARE = 0.45
# In inches: the height of a line of the key, and the space between two of its columns.
KEY_LINE, KEY_SPACE = 0.125, 0.1

# Samples per slot of each source, or of correlated sources that are read together. A key is the
# sources' positions and their name.
Rates = dict[tuple[tuple[int, ...], str], float]


def sampling_rates(policy: Policy) -> Rates:
    """Rounded, so that one policy is recognized in several panels."""
    rates: Rates = defaultdict(float)
    for selection, rate in policy.selection_rates().items():
        for part in policy.model.selection_laws(selection):
            rates[part.members, " & ".join(policy.model.source_names(part.members))] += rate
    noise = CONIC_ERROR * max(rates.values(), default=0)
    return {sources: float(f"{rate:.6g}") for sources, rate in rates.items() if rate > noise}


class PolicyLabels(Artist):
    """The labels of one panel. They are placed at each draw, when the size of the Axes and all
    that has been drawn on them are known."""

    def __init__(self, ax: Axes, points: Floats, policies: Sequence[Policy]) -> None:
        super().__init__()
        self.rates = [*map(sampling_rates, policies)]
        self._ax, self._points = ax, points
        look: dict[str, Any] = {"ha": "center", "va": "center", "multialignment": "left"}
        look |= {"fontsize": style.NOTE_SIZE, "color": style.INK, "zorder": 20, "in_layout": False}
        self.texts = [
            ax.annotate(
                _in_words(rates),
                tuple(point),
                (0, 0),
                textcoords="offset points",
                annotation_clip=False,
                **look,
            )
            for rates, point in zip(self.rates, flattened(ax, points), strict=True)
        ]
        # After the edges of a solid, which are projected by then, and before the texts.
        self.set(zorder=19, in_layout=False)
        ax.add_artist(self)

    def fit_in_words(self, size: Floats) -> bool:
        """Whether all would stand clear of the region and near their vertices, in Axes of this
        size in inches. A solid's vertices lie among its faces, where words never do."""
        is_brief = max(map(len, self.rates)) <= MAX_LINES_BESIDE_VERTEX
        is_distinct = len({text.get_text() for text in self.texts}) == len(self.texts)
        if self._ax.name == "3d" or not is_brief or not is_distinct:
            return False
        scene = scene_of(self._ax, self.texts, 72 * size)
        return bool(self._places(scene, None)[2].max() < IN_THE_WAY)

    def draw(self, renderer: Any) -> None:
        size = np.array(self._ax.bbox.size) / renderer.points_to_pixels(1)
        scene = scene_of(self._ax, self.texts, size, renderer)
        offsets, leaders, costs = self._places(scene, renderer)
        for text, offset, cost in zip(self.texts, offsets, costs, strict=True):
            text.set(position=tuple(offset), visible=bool(np.isfinite(cost)))
        transform = Affine2D().scale(*1 / size) + self._ax.transAxes
        lines = LineCollection([*leaders], colors=style.INK, linewidths=0.35, transform=transform)
        lines.set_figure(self._ax.figure)
        lines.draw(renderer)

    def _places(self, scene: Scene, renderer: Any) -> tuple[Floats, Floats, Floats]:
        flat, sizes = flattened(self._ax, self._points), []
        for text, point in zip(self.texts, flat, strict=True):
            text.xy = tuple(point)
            text.set_visible(True)
            sizes.append(Text.get_window_extent(text, renderer).size)
        anchors = scene.from_pixels(self._ax.transData.transform(flat))
        return scene.place(anchors, np.array(sizes) * 72 / self._ax.figure.dpi)


def _in_words(rates: Rates) -> str:
    ranked = sorted(rates, key=lambda sources: (-rates[sources], sources))
    lines = [f"{sources[1]}: {rates[sources]:.2g}" for sources in ranked]
    return style.literal("\n".join(lines)) or "idle"


def number_policies(panels: Sequence[PolicyLabels]) -> list[Rates]:
    """Put numbers in place of the words, and return the policies in that order. One that reaches
    vertices in several panels has the same number in all."""
    policies: list[Rates] = []
    for labels in panels:
        for text, rates in zip(labels.texts, labels.rates, strict=True):
            if rates not in policies:
                policies.append(rates)
            text.set(text=str(policies.index(rates) + 1), fontweight="bold")
    return policies


@dataclass(frozen=True)
class _KeyRow:
    name: str
    cells: list[str]

    @property
    def height(self) -> float:
        return KEY_LINE * (1 + self.name.count("\n"))


class PolicyKey(Artist):
    """A table with a column for each numbered policy and a row for each source. Columns that do
    not fit `width` go into further tables below. Lengths are in inches."""

    def __init__(self, policies: Sequence[Rates], width: float) -> None:
        super().__init__()
        self._texts: list[Text] = []
        self._rules: list[list[tuple[float, float]]] = []
        # From inches, counted from the middle of the key's top, to pixels.
        self._inches: Any = IdentityTransform()
        numbers = [str(number) for number in range(1, len(policies) + 1)]
        table = [(KEY_HEADING, numbers), *_key_rows(policies)]
        widest = max((cell for _, cells in table for cell in cells), key=len)
        column = KEY_SPACE + style.text_width(widest, style.NOTE_SIZE)
        room = max(NAMES_SHARE * width, width - len(policies) * column) - KEY_SPACE
        rows = [_KeyRow(style.wrap(name, room, style.NOTE_SIZE), cells) for name, cells in table]
        names = KEY_SPACE / 2 + max(style.text_width(row.name, style.NOTE_SIZE) for row in rows)
        tables = -(-len(policies) // max(1, int((width - names) / column)))
        per_table = -(-len(policies) // tables)
        self.width, self.height = names + per_table * column, 0.0
        for first in range(0, len(policies), per_table):
            self.height += KEY_LINE / 2
            for row in rows:
                if any(cells := row.cells[first : first + per_table]):
                    self._add_row(_KeyRow(row.name, cells), names, column, row is rows[0])
        self.set_clip_on(False)

    def _add_row(self, row: _KeyRow, names: float, column: float, is_heading: bool) -> None:
        left, middle = -self.width / 2, -self.height - row.height / 2
        look: dict[str, Any] = {"fontsize": style.NOTE_SIZE, "color": style.INK}
        look["va"] = "center" if "\n" in row.name else "center_baseline"
        self._texts.append(Text(left, middle, row.name, **look))
        look |= {"ha": "center", "fontweight": "bold" if is_heading else "normal"}
        for position, cell in enumerate(row.cells):
            if cell:
                x = left + names + (position + 0.5) * column
                self._texts.append(Text(x, middle, cell, **look))
        self.height += row.height
        self._rules.append([(left, -self.height), (-left, -self.height)])

    def hang(self, holder: Figure | Axes, rise: float) -> None:
        """Centre it, with its top this far above the bottom of a figure or of some Axes."""
        frame = holder.transAxes if isinstance(holder, Axes) else holder.transFigure
        holder.add_artist(self)
        inches = Affine2D().translate(0, rise) + holder.figure.dpi_scale_trans
        self._inches = inches + ScaledTranslation(0.5, 0, frame)  # type: ignore[arg-type]
        for text in self._texts:
            text.set(figure=self.figure, transform=self._inches)

    def get_children(self) -> list[Artist]:
        return [*self._texts]

    def get_window_extent(self, renderer: Any = None) -> Bbox:
        box = Bbox.from_bounds(-self.width / 2, -self.height, self.width, self.height)
        return box.transformed(self._inches)

    def draw(self, renderer: Any) -> None:
        rules = LineCollection(self._rules, colors=style.FAINT, lw=0.4, transform=self._inches)
        rules.set_figure(self.figure)
        for artist in (rules, *self._texts):
            artist.draw(renderer)


def _key_rows(policies: Sequence[Rates]) -> list[tuple[str, list[str]]]:
    """Of many sources, those in which the policies differ most, and then the rest as one."""
    used = sorted(set().union(*policies))
    table = {each[1]: np.array([rates.get(each, 0) for rates in policies]) for each in used}
    if len(table) > MAX_KEY_SOURCES:
        rest = sorted(table, key=lambda name: -table[name].std())[MAX_KEY_SOURCES - 1 :]
        table[f"{len(rest)} other sources, in all"] = np.sum([*map(table.pop, rest)], axis=0)
    rows = [(name, [f"{r:.3g}" if r else "" for r in row]) for name, row in table.items()]
    return rows or [("any source", ["0"] * len(policies))]
