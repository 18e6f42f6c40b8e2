"""Vertices' policies on a figure: in words beside them where all fit, or as numbers and a key."""

from collections import defaultdict
from collections.abc import Sequence
from typing import Any

import numpy as np
from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.collections import LineCollection
from matplotlib.lines import Line2D
from matplotlib.offsetbox import AnchoredOffsetbox, DrawingArea
from matplotlib.text import Text
from matplotlib.transforms import Affine2D

from regionlab.figures import style
from regionlab.figures.placement import IN_THE_WAY, Scene, flattened
from regionlab.model.policy import Policy
from regionlab.model.policy_by_state import PolicyByState
from regionlab.model.values import Floats
from regionlab.support.tolerances import CONIC_ERROR

WORDS_MEANING = "Labels give each policy's samples per slot."
KEY_HEADING, STATE_HEADING = "Samples per slot at", "in state"
MAX_LINES_BESIDE_VERTEX = 4
MAX_KEY_SOURCES = 10
# The sources' names may take this share of the key's width before they are wrapped.
NAMES_SHARE = 0.45
# In inches: a line of the key, the space between two of its columns, and the room for a state.
KEY_LINE, KEY_SPACE, STATE_WIDTH = 0.125, 0.1, 1.1
LOOK: dict[str, Any] = {"fontsize": style.NOTE_SIZE, "color": style.INK, "multialignment": "left"}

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


def rates_by_state(policy: Policy) -> dict[str, Rates]:
    """A policy that is the same under every state stands under the name ""."""
    policies = policy.policies if isinstance(policy, PolicyByState) else {"": policy}
    rates = {state: sampling_rates(each) for state, each in policies.items()}
    first, *others = rates.values()
    return {"": first} if all(each == first for each in others) else rates


class PolicyLabels(Artist):
    """The labels of one panel. They are placed at each draw, when the size of the Axes and all
    that has been drawn on them are known."""

    def __init__(self, ax: Axes, points: Floats, policies: Sequence[Policy]) -> None:
        super().__init__()
        self.rates, self._ax, self._points = [*map(rates_by_state, policies)], ax, points
        look: dict[str, Any] = LOOK | {"ha": "center", "va": "center", "annotation_clip": False}
        look |= {"xytext": (0, 0), "textcoords": "offset points", "zorder": 20, "in_layout": False}
        self.texts = [
            ax.annotate(_in_words(rates.get("", {})), tuple(point), **look)
            for rates, point in zip(self.rates, flattened(ax, points), strict=True)
        ]
        # After the edges of a solid, which are projected by then, and before the texts.
        self.set(zorder=19, in_layout=False)
        ax.add_artist(self)

    def fit_in_words(self, size: Floats) -> bool:
        """Whether all would stand clear of the region and near their vertices, in Axes of this
        size in inches. A solid's vertices lie among its faces, where words never do."""
        is_brief = all(
            "" in each and len(each[""]) <= MAX_LINES_BESIDE_VERTEX for each in self.rates
        )
        is_distinct = len({text.get_text() for text in self.texts}) == len(self.texts)
        if self._ax.name == "3d" or not is_brief or not is_distinct:
            return False
        return bool(Scene(self._ax, self.texts, 72 * size).place()[2].max() < IN_THE_WAY)

    def draw(self, renderer: Any) -> None:
        for text, point in zip(self.texts, flattened(self._ax, self._points), strict=True):
            text.xy = tuple(point)
            text.set_visible(True)
        size = np.array(self._ax.bbox.size) / renderer.points_to_pixels(1)
        offsets, leaders, costs = Scene(self._ax, self.texts, size, renderer).place()
        for text, offset, cost in zip(self.texts, offsets, costs, strict=True):
            text.set(position=tuple(offset), visible=bool(np.isfinite(cost)))
        transform = Affine2D().scale(*1 / size) + self._ax.transAxes
        look: dict[str, Any] = {"colors": style.INK, "lw": 0.35, "figure": self.figure}
        LineCollection([*leaders], transform=transform, **look).draw(renderer)


def _in_words(rates: Rates) -> str:
    ranked = sorted(rates, key=lambda sources: (-rates[sources], sources))
    lines = [f"{sources[1]}: {rates[sources]:.2g}" for sources in ranked]
    return style.literal("\n".join(lines)) or "idle"


def number_policies(panels: Sequence[PolicyLabels], width: float) -> AnchoredOffsetbox:
    """Put numbers in place of the words, and return their key. A policy that reaches vertices in
    several panels has the same number in all."""
    policies: list[dict[str, Rates]] = []
    for labels in panels:
        for text, rates in zip(labels.texts, labels.rates, strict=True):
            if rates not in policies:
                policies.append(rates)
            text.set(text=str(policies.index(rates) + 1), fontweight="bold")
    numbers = [str(k) for k, policy in enumerate(policies, start=1) for _ in policy]
    states = [style.wrap(u, STATE_WIDTH, style.NOTE_SIZE) for policy in policies for u in policy]
    rows = _key_rows([rates for policy in policies for rates in policy.values()])
    table = _table([(KEY_HEADING, numbers), (STATE_HEADING, states), *rows], width)
    return AnchoredOffsetbox("lower center", pad=0, borderpad=0, child=table, frameon=False)


def _key_rows(policies: Sequence[Rates]) -> list[tuple[str, list[str]]]:
    """Of many sources, those in which the policies differ most, and then the rest as one."""
    used = sorted(set().union(*policies))
    table = {each[1]: np.array([rates.get(each, 0) for rates in policies]) for each in used}
    if len(table) > MAX_KEY_SOURCES:
        rest = sorted(table, key=lambda name: -table[name].std())[MAX_KEY_SOURCES - 1 :]
        table[f"{len(rest)} other sources, in all"] = np.sum([*map(table.pop, rest)], axis=0)
    rows = [(name, [f"{r:.3g}" if r else "" for r in row]) for name, row in table.items()]
    return rows or [("any source", ["0"] * len(policies))]


def _table(rows: Sequence[tuple[str, list[str]]], width: float) -> DrawingArea:
    """Rows of a name and cells. Columns that do not fit `width` go into further tables below."""
    count, every_cell = len(rows[0][1]), "\n".join(cell for _, cells in rows for cell in cells)
    column = KEY_SPACE + style.text_width(every_cell, style.NOTE_SIZE)
    room = max(NAMES_SHARE * width, width - count * column) - KEY_SPACE
    rows = [(style.wrap(name, room, style.NOTE_SIZE), cells) for name, cells in rows]
    start = KEY_SPACE / 2 + max(style.text_width(name, style.NOTE_SIZE) for name, _ in rows)
    blocks = np.array_split(range(count), -(-count // max(1, int((width - start) / column))))
    area, bottom = DrawingArea(72 * (start + len(blocks[0]) * column), 0), 0.0
    for block in reversed(blocks):
        for name, cells in [row for row in rows[::-1] if any(row[1][k] for k in block)]:
            breaks = max(text.count("\n") for text in [name, *cells])
            height = 72 * KEY_LINE * (1 + breaks)
            look: dict[str, Any] = LOOK | {"va": "center" if breaks else "center_baseline"}
            area.add_artist(Line2D([0, area.width], [bottom] * 2, color=style.FAINT, lw=0.4))
            area.add_artist(Text(0, bottom + height / 2, name, **look))
            look |= {"ha": "center", "fontweight": "bold" if cells is rows[0][1] else "normal"}
            for place, k in enumerate(block):
                x = 72 * (start + (place + 0.5) * column)
                area.add_artist(Text(x, bottom + height / 2, cells[k], **look))
            bottom += height
        bottom += 72 * KEY_LINE / 2
    area.height = bottom
    return area
