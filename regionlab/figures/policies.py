"""Vertices' policies on a figure: in words beside them where all fit, or as numbers and a key.

Each label has some candidate places, in rings around its point. A place costs its distance, and
more for whatever is in the way, which is read off a grid of the Axes with one cell to a point.
Lengths there are in points. A segment is its two ends, and a box two opposite corners.
"""

from collections import defaultdict
from collections.abc import Sequence
from typing import Any

import numpy as np
from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.collections import LineCollection, PathCollection
from matplotlib.lines import Line2D
from matplotlib.offsetbox import AnchoredOffsetbox, DrawingArea
from matplotlib.path import Path
from matplotlib.text import Annotation, Text
from matplotlib.transforms import Affine2D, Bbox, BboxTransform
from mpl_toolkits.mplot3d import proj3d

from regionlab.figures import style
from regionlab.model.policy import Policy
from regionlab.model.policy_by_state import PolicyByState
from regionlab.model.values import Floats, Ints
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
DISTANCES = np.array([4, 6, 10, 14, 19, 26, 35, 46, 60])
# Outward first, since a region lies below and to the left of its vertices.
ANGLES = np.radians(45 + 22.5 * np.array([0, -1, 1, -2, 2, -3, 3, -4, 4, -5, 5, -6, 6, -7, 7, 8]))
# Kept free around a label: from lines, and from other text. A taller label keeps more.
CLEARANCE, TEXT_CLEARANCE = 0.5, 2
# A label that is further than this from its point gets a leader line, which starts outside the dot.
ADJACENT, DOT_RADIUS = 6.5, 2.5
# The costs of each line that a leader crosses, of standing on the shading, and of touching a line.
CROSSING, IN_THE_WAY, ON_A_LINE = 14, 30, 300
# What a cell holds, and by that the cost of a label on it and of a leader through it.
FREE, LINE, LEADER, TEXT = range(4)
LABEL_COSTS = np.array([0, ON_A_LINE, np.inf, np.inf])
LEADER_COSTS = np.array([0, CROSSING, IN_THE_WAY, np.inf])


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


class Scene:
    """All that is on the Axes but these labels, as it would lie if they had this size."""

    def __init__(self, ax: Any, labels: Sequence[Annotation], size: Floats, renderer: Any = None):
        points = BboxTransform(ax.bbox, Bbox.from_bounds(0, 0, *size)).transform
        self._size, self._grid = size, np.full(size.astype(int) + 1, FREE, np.int8)
        self._anchors = points(ax.transData.transform([label.xy for label in labels]))
        pixels = [Text.get_window_extent(label, renderer).size for label in labels]
        self._halves = np.array(pixels) / 2 * 72 / ax.figure.dpi + CLEARANCE
        self._shading = [Path(points(area.get_verts())) for area in ax.patches]
        curves, dots, texts = _obstacles(ax)
        self._dots, self._radii = points(dots[:, :2]), dots[:, 2]
        for curve in map(points, curves):
            segments = np.stack([curve[:-1], curve[1:]], axis=1)
            self._grid[self._cells(segments[np.isfinite(segments).all(axis=(1, 2))])] = LINE
        for text in set(texts) - set(labels):
            box = points(text.get_window_extent(renderer).get_points())
            self._grid[_window(box, TEXT_CLEARANCE)] = TEXT

    def place(self) -> tuple[Floats, Floats, Floats]:
        """Each label's offset from its point, the leader lines, and each label's cost, which is
        infinite if it found no room. The labels choose in turn. Whichever fared worst then goes
        first, and the best of a few such rounds is kept."""
        options = [*map(self._candidates, self._anchors, self._halves)]
        order, rounds = list(range(len(options))), []
        for _ in range(min(len(options), 4)):
            rounds.append(self._choose_in_turn(options, order))
            costs = rounds[-1][2]
            if costs.max() < ADJACENT + CROSSING:
                break
            order.insert(0, order.pop(order.index(int(costs.argmax()))))
        boxes, leaders, costs = min(rounds, key=lambda r: np.minimum(r[2], 10 * ON_A_LINE).sum())
        return boxes.mean(axis=1) - self._anchors, leaders[np.isfinite(costs)], costs

    def _candidates(self, anchor: Floats, half: Floats) -> tuple[Floats, Floats, Floats]:
        """Boxes, their leaders, and their costs but for the grid's."""
        towards = np.column_stack([np.cos(ANGLES), np.sin(ANGLES)])
        to_centre = half * towards / np.abs(towards).max(axis=1, keepdims=True)
        centres = anchor + (DISTANCES[:, None, None] - CLEARANCE) * towards + to_centre
        centres = np.clip(centres.reshape(-1, 2), half, self._size - half)
        boxes = np.stack([centres - half, centres + half], axis=1)
        ends = np.clip(anchor, boxes[:, 0], boxes[:, 1])
        lengths = np.linalg.norm(ends - anchor, axis=1)
        has_leader = lengths > ADJACENT
        skipped = np.where(has_leader, DOT_RADIUS / np.maximum(lengths, 1), 1)[:, None]
        leaders = np.stack([anchor + skipped * (ends - anchor), ends], axis=1)
        costs = lengths + np.tile(np.linspace(0, 2, len(ANGLES)), len(DISTANCES))
        costs += IN_THE_WAY * np.any([area.contains_points(centres) for area in self._shading], 0)
        nearest = np.clip(self._dots, boxes[:, None, 0], boxes[:, None, 1])
        to_dots = np.linalg.norm(nearest - self._dots, axis=2)
        # With no leader, it must be plain which dot a label belongs to.
        to_others = to_dots[:, np.linalg.norm(self._dots - anchor, axis=1) > 1]
        costs += CROSSING * ((to_others < lengths[:, None] + 2).any(axis=1) & ~has_leader)
        costs[(to_dots < self._radii).any(axis=1) | (2 * half > self._size).any()] = np.inf
        return boxes, leaders, costs

    def _choose_in_turn(self, options: Sequence[Any], order: Sequence[int]) -> tuple[Floats, ...]:
        grid, chosen = self._grid.copy(), {}
        for label in order:
            boxes, leaders, costs = options[label]
            lengths = np.linalg.norm(leaders[:, 1] - leaders[:, 0], axis=1)
            costs = costs + LABEL_COSTS[[grid[_window(box)].max(initial=FREE) for box in boxes]]
            costs += LEADER_COSTS[grid[self._cells(leaders)]].mean(axis=0) * np.maximum(lengths, 1)
            best = costs.argmin()
            chosen[label] = boxes[best], leaders[best], costs[best]
            if np.isfinite(costs[best]):
                grid[self._cells(leaders[[best]])] = LEADER
                grid[_window(boxes[best], max(TEXT_CLEARANCE, self._halves[label, 1] / 2))] = TEXT
        return tuple(map(np.array, zip(*map(chosen.__getitem__, sorted(chosen)), strict=True)))

    def _cells(self, segments: Floats) -> tuple[Ints, ...]:
        """An index of the grid, by step along a segment and then by segment."""
        steps = 2 + int(2 * np.ptp(segments, axis=1).clip(max=self._size).max(initial=0))
        along = np.linspace(segments[:, 0], segments[:, 1], steps).clip(0, self._size)
        return tuple(np.moveaxis(along.astype(int), -1, 0))


def _window(box: Floats, margin: float = 0) -> tuple[slice, ...]:
    return tuple(slice(int(max(a - margin, 0)), int(max(b + margin + 1, 0))) for a, b in box.T)


def _obstacles(ax: Any) -> tuple[list[Floats], Floats, list[Any]]:
    """Curves and dots in pixels, each dot followed by its radius, and texts."""
    # The axis lines, ticks and names of a solid lie inside its Axes.
    rulers = [ax.xaxis, ax.yaxis, ax.zaxis] if ax.name == "3d" else []
    curves, dots, texts = [], [], [*ax.texts, *[ax.title] * bool(rulers)]
    for ruler in rulers:
        curves.append(ruler.line.get_transform().transform(ruler.line.get_xydata()))
        # Not get_majorticklabels, which moves them from where they were drawn.
        texts += [ruler.label, *(tick.label1 for tick in ruler.get_major_ticks())]
    for line in ax.lines:
        data = line.get_data_3d() if hasattr(line, "get_data_3d") else line.get_xydata().T
        pixels = line.get_transform().transform(flattened(ax, np.transpose(data)))
        curves += [pixels] * (line.get_linestyle() != "None")
        dots += [(*dot, 0.7 * line.get_ms()) for dot in pixels if line.get_marker() != "None"]
    for many in ax.collections:
        if isinstance(many, PathCollection):
            pixels = many.get_offset_transform().transform(many.get_offsets())
            dots += [(*dot, DOT_RADIUS) for dot in pixels]
        elif isinstance(many, LineCollection):
            curves += [many.get_transform().transform(path.vertices) for path in many.get_paths()]
    texts = [text for text in texts if text.get_visible() and text.get_text()]
    return curves, np.reshape(dots, (-1, 3)), texts + [ax.get_legend()] * bool(ax.get_legend())


def flattened(ax: Any, points: Floats) -> Floats:
    """Rows of data coordinates, or for a solid their projections."""
    is_flat = points.shape[1] == 2
    return points if is_flat else np.transpose(proj3d.proj_transform(*points.T, ax.get_proj())[:2])
