"""Drawing layers on one set of Axes: an interval, a polygon or a solid."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from itertools import cycle
from typing import Any, NamedTuple

import numpy as np
from matplotlib.axes import Axes
from matplotlib.colors import is_color_like, to_rgb
from matplotlib.ticker import FuncFormatter, MaxNLocator
from mpl_toolkits.mplot3d.art3d import Line3DCollection, Poly3DCollection

from regionlab.figures import style
from regionlab.figures.captions import power_of_ten
from regionlab.figures.views import faces, outline, rivals
from regionlab.geometry.polytope import Polytope
from regionlab.model.values import Floats, Ints
from regionlab.region.named_polytope import NamedPolytope
from regionlab.region.result import SubRegion
from regionlab.support.errors import InputError

# Past this many, markers would merge into a thick line.
MAX_MARKED_VERTICES = 40
MAX_NAMED_OUTLINES = 10
VERTEX_MARKER: dict[str, Any] = {"marker": "o", "ms": 3.2}
MAX_MIN_MARKER: dict[str, Any] = {"marker": "D", "ms": 5.5, "mfc": "white", "mew": 0.9}
OUTER_LINE: dict[str, Any] = {"lw": 0.8, "ls": (0, (1, 1.5)), "label": "outer bound"}
# In inches, between the labels of two ticks.
TICK_SPACE = 0.05
# A solid ends at this share of the height of its Axes.
SOLID_TOP = 0.92
# Where a solid is lit from.
LIGHT = np.array([0.25, 0.5, 0.83])


@dataclass(frozen=True)
class Layer:
    """One of the parts that a panel overlays, with its own look."""

    part: NamedPolytope
    label: str
    color: str
    dashes: Any
    is_filled: bool = True


def layers_of(
    parts: Mapping[str, NamedPolytope],
    ordered: bool = False,
    color: str | None = None,
    earlier: Sequence[Layer] = (),
) -> list[Layer]:
    """`earlier` are the layers that the Axes show already, whose looks are taken."""
    if color and not is_color_like(color):
        raise InputError(f"color: {color!r} is no colour. Give one such as 'teal' or '#0072b2'.")
    if not parts:
        raise InputError("there is nothing to draw. Give at least one region.")
    together = [*(layer.part for layer in earlier), *parts.values()]
    if len({part.unit for part in together} - {""}) > 1:
        raise InputError("some regions are in nats and some in bits. Compute them in one unit.")
    if len({frozenset(rivals([part])) for part in together}) > 1:
        raise InputError("these parts have different axes. Give each hypothesis its own Axes.")
    looks = [*map(style.look, range(len(earlier), len(together)))]
    if ordered or len(parts) > len(style.PALETTE):
        looks = [{"color": shade, "ls": "-"} for shade in style.shades(len(parts))]
    return [
        Layer(part, str(label), color or look["color"], look["ls"])
        for (label, part), look in zip(parts.items(), looks, strict=True)
    ]


def outlines_of(parts: Sequence[SubRegion], after: int = 1) -> list[Layer]:
    """For the sub-regions of single states, `after` so many layers. Too many to tell apart share
    one look and one entry."""
    if len(parts) > MAX_NAMED_OUTLINES:
        return [Layer(part, "one state by itself", style.MUTED, "-", False) for part in parts]
    looks = zip(parts, cycle(style.PALETTE[after:]), cycle(style.LINE_STYLES[1:-1]))
    return [Layer(part, f"in state {part.state}", color, ls, False) for part, color, ls in looks]


class Marks(NamedTuple):
    """Points on a panel's axes, one to a row, with their legend entry and `Line2D` keywords."""

    points: Any
    label: str
    look: Mapping[str, Any]

    def draw(self, ax: Axes) -> None:
        on_top: dict[str, Any] = {"clip_on": False, "in_layout": False, "zorder": 10, "ls": "none"}
        ax.plot(*np.transpose(self.points), label=self.label, **on_top | dict(self.look))


@dataclass(frozen=True)
class Scale:
    """An axis from 0 to `limit`. Data keep their true values; only the ticks are rescaled."""

    limit: float
    has_numbers: bool = True
    is_unbounded: bool = False

    @property
    def power(self) -> int:
        is_plain = not self.has_numbers or 0.05 <= self.limit < 1000
        return 0 if is_plain else math.floor(math.log10(self.limit))

    def unit(self, unit: str) -> str:
        """In brackets after a space, as it follows an axis's name. Empty if there is none."""
        power = f"{power_of_ten(self.power)} " if self.power else ""
        return f" ({power}{unit}".rstrip() + ")" if power or unit else ""

    def apply(self, axis: Any, length: float, *, has_neighbour: bool = False) -> None:
        """Set the limits of an axis that is this many inches long, and as many ticks as fit.

        Its end stays free for "∞", and for the ticks of a neighbour that begins or ends there.
        """
        getattr(axis.axes, f"set_{axis.axis_name}lim")(0, self.limit)
        axis.set_major_formatter(FuncFormatter(self._tick))
        is_upright = axis.axis_name == ("z" if axis.axes.name == "3d" else "y")
        for bins in (5, 4, 3, 2):
            locator = MaxNLocator(bins, steps=[1, 2, 5, 10], min_n_ticks=2)
            ticks = locator.tick_values(0, self.limit)
            widest = max(style.text_width(self._tick(tick), style.TICK_SIZE) for tick in ticks[:3])
            widest = style.TICK_SIZE / 72 if is_upright else widest
            if (ticks[1] - ticks[0]) / self.limit * length > widest + TICK_SPACE:
                break
        axis.set_major_locator(locator)
        if has_neighbour or self.is_unbounded or not self.has_numbers:
            free = (widest / 2 + TICK_SPACE) / length if self.is_unbounded else 0
            last = self.limit * (min(0.8, 0.95 - free) if self.is_unbounded else 0.9)
            kept = [tick for tick in ticks if 0 < tick < last] or [ticks[1] / 2]
            ends = [self.limit] if self.is_unbounded else []
            axis.set_ticks([0, *(kept if self.has_numbers else []), *ends])

    def _tick(self, value: float, _: object = None) -> str:
        return "∞" if self.is_unbounded and value == self.limit else f"{value / 10**self.power:g}"


def draw_interval(ax: Axes, layer: Layer, bounds: Sequence[Polytope], height: float) -> None:
    """`bounds` are the region and, if it is not exact, an outer bound."""
    ends, level = [0, *(each.extent[0] for each in bounds)], [height] * 2
    ax.plot(ends[:2], level, color=layer.color, lw=4, solid_capstyle="butt", gid="region")
    if ends[2:]:
        ax.plot(ends[1:], level, color=layer.color, **OUTER_LINE)


def draw_polygon(
    ax: Axes, layer: Layer, bounds: Sequence[Polytope], opacity: float, width: float
) -> None:
    boundary, extent = outline(bounds[0]), bounds[0].extent
    if layer.is_filled:
        ax.fill(*np.vstack([boundary, [0, 0]]).T, color=layer.color, alpha=opacity, lw=0)
    for outer in bounds[1:]:
        ax.plot(*outline(outer).T, color=layer.color, **OUTER_LINE)
    # An unbounded side has no edge.
    is_open, is_flat = extent >= (ax.get_xlim()[1], ax.get_ylim()[1]), not extent.all()
    edges = boundary[1 if is_open[1] else 0 : -1 if is_open[0] else None]
    look: dict[str, Any] = {"color": layer.color, "ls": layer.dashes, "lw": width * (1 + is_flat)}
    ax.plot(*edges.T, clip_on=not is_flat, in_layout=False, zorder=2.6, gid="region", **look)


def draw_solid(ax: Any, layer: Layer, bounds: Sequence[Polytope], opacity: float) -> None:
    width = draw_surface(ax, bounds[0], bounds[0].vertices, layer, opacity * layer.is_filled)
    for outer in bounds[1:]:
        apart = np.insert(outer.vertices[_edges(faces(outer))], 2, np.nan, axis=1).reshape(-1, 3)
        ax.plot(*apart.T, color=style.MUTED, **OUTER_LINE | {"lw": min(width, 0.5)})


def draw_surface(ax: Any, solid: Polytope, corners: Floats, layer: Layer, opacity: float) -> float:
    """The facets and edges of a solid whose vertices go at `corners`. Returns the edges' width."""
    rings = faces(solid)
    normals = solid.normals * np.ptp([ax.get_xlim(), ax.get_ylim(), ax.get_zlim()], axis=1)
    brightness = normals @ LIGHT / np.linalg.norm(normals, axis=1)
    tint = (0.66 - 0.5 * brightness)[:, None]
    colors = 1 - tint * (1 - np.array(to_rgb(layer.color)))
    # Seen from the positive octant, no facet of a down-closed solid hides another.
    polygons = [corners[ring] for ring in rings]
    surface = Poly3DCollection(polygons, facecolors=colors, alpha=opacity, lw=0, gid="region")
    ax.add_collection3d(surface, autolim=False)
    width = float(np.clip(4 / math.sqrt(len(polygons)), 0.12, 0.9))
    lines = Line3DCollection(corners[_edges(rings)], colors=layer.color, lw=width, ls=layer.dashes)
    ax.add_collection3d(lines, autolim=False)
    return width


def _edges(rings: Sequence[Ints]) -> Ints:
    """Each edge once, so that dashes are not drawn over one another."""
    pairs = np.vstack([np.column_stack([ring, np.roll(ring, 1)]) for ring in rings])
    return np.unique(np.sort(pairs, axis=1), axis=0)


def style_solid(ax: Any) -> None:
    ax.computed_zorder = False
    ax.set_proj_type("ortho")
    ax.view_init(elev=24, azim=40)
    ax.patch.set_alpha(0)
    ax.tick_params(labelsize=style.TICK_SIZE)
    ax.grid(False)
    for axis in (ax.xaxis, ax.yaxis, ax.zaxis):
        axis.pane.set(facecolor="#F6F6F6", edgecolor=style.FAINT, alpha=1, linewidth=0.5)
        axis.line.set_linewidth(0.6)


def fit_solid(ax: Any) -> None:
    """Shrink the solid to leave room for its labels, which the layout engine overlooks."""
    labels = ax.get_xlabel(), ax.get_ylabel(), ax.get_zlabel()
    zoom = 0.86 - 0.04 * max(label.count("\n") for label in labels)
    ax.set_box_aspect((1, 1, 0.9), zoom=zoom)
    # Matplotlib adds 8 to a tick's pad and 21 to a label's, and then scales both by the zoom.
    ax.tick_params(pad=5.2 / zoom - 8)
    for axis, distance in ((ax.xaxis, 14), (ax.yaxis, 14), (ax.zaxis, 17)):
        text = axis.get_label_text()
        # A symbol with a subscript is as high as two lines of words.
        axis.labelpad = (distance + 4 * (text.count("\n") + text.startswith("$"))) / zoom - 21
    # The foot of the upright axis would repeat its neighbour's 0.
    ax.set_zticks([tick for tick in ax.get_zticks() if 0 < tick <= ax.get_zlim()[1]])
