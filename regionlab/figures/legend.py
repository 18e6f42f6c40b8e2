"""The key under a figure, or inside a user's own Axes."""

from collections.abc import Sequence
from typing import Any

from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.lines import Line2D

from regionlab.figures import drawing, style
from regionlab.figures.layers import Layer
from regionlab.figures.placement import PointLabels
from regionlab.support.text import evenly_spread

# Of a longer family, evenly spaced members are listed.
MAX_ENTRIES = 12
# The line sample and the spaces around one entry.
ENTRY_MARGIN = 0.5


def add_axes_legend(ax: Axes, layers: Sequence[Layer], width: float) -> None:
    """Keeps the entries of an earlier call on the same Axes."""
    earlier = ax.get_legend()
    handles = [h for h in (earlier.legend_handles if earlier else []) if h is not None]
    handles += _layer_entries(layers, width / 2)
    labels = [str(handle.get_label()) for handle in handles]
    place: Any = "upper right" if ax.name == "3d" or ax.child_axes else "best"
    ax.legend(handles, labels, loc=place, fontsize=style.NOTE_SIZE, frameon=False)


def add_figure_legend(figure: Figure, layers: Sequence[Layer], caption: str) -> None:
    """Explains just the marks that the figure has."""
    width = figure.get_figwidth() - 0.3
    handles = _layer_entries(layers, width - ENTRY_MARGIN)
    cells = [cell for ax in figure.axes for cell in (ax, *ax.child_axes)]
    markers = {line.get_marker() for cell in cells for line in cell.lines}
    color = layers[0].color if len({layer.color for layer in layers}) == 1 else style.MUTED
    marks = {"Pareto vertex": drawing.VERTEX_MARKER, "max-min point": drawing.MAX_MIN_MARKER}
    for label, marker in marks.items():
        if marker["marker"] in markers:
            handles.append(Line2D([], [], color=color, label=label, **marker))
    if figure.findobj(lambda artist: artist.get_gid() == drawing.OUTER_LINE["gid"]):
        handles.append(Line2D([], [], color=color, label="outer bound", **drawing.OUTER_LINE))
    meanings = dict.fromkeys(found.meaning for found in figure.findobj(PointLabels))
    add_key(figure, handles, " ".join([caption, *meanings]).strip())


def add_key(figure: Figure, handles: Sequence[Line2D], caption: str) -> None:
    """A caption under the figure, and beneath it these entries in as few rows as fit."""
    width = figure.get_figwidth() - 0.3
    labels = [str(handle.get_label()) for handle in handles]
    lines = [line for label in labels for line in label.split("\n")]
    widest = max((style.text_width(line, style.TICK_SIZE) for line in lines), default=0)
    if handles or caption:
        figure.legend(
            handles,
            labels,
            loc="outside lower center",
            ncols=max(1, min(len(handles), int(width / (widest + ENTRY_MARGIN)))),
            frameon=False,
            fontsize=style.TICK_SIZE,
            title=style.wrap(caption, width, style.TICK_SIZE, max_lines=8),
            title_fontsize=style.TICK_SIZE,
            columnspacing=1.5,
        )


def add_curve_legend(ax: Axes, own_figure: Figure | None, count: int, *, columns: int) -> None:
    """For the last `count` lines drawn: under a figure of our own, or else inside the Axes."""
    look: dict[str, Any] = {"frameon": False, "fontsize": style.TICK_SIZE, "handlelength": 2.8}
    # Given in full, since matplotlib would pass over a label that starts with "_".
    lines = list(ax.lines)[-count:]
    labels = [str(line.get_label()) for line in lines]
    if own_figure is None:
        ax.legend(lines, labels, **look)
    else:
        own_figure.legend(lines, labels, loc="outside lower center", ncols=columns, **look)


def _layer_entries(layers: Sequence[Layer], width: float) -> list[Line2D]:
    named = list({layer.label: layer for layer in layers if layer.label}.values())
    picks = evenly_spread(len(named), MAX_ENTRIES)
    return [
        Line2D(
            [],
            [],
            color=layer.color,
            ls=layer.dashes,
            lw=style.LINE_WIDTH,
            label=style.wrap(layer.label, width, style.TICK_SIZE, max_lines=2),
        )
        for layer in (named[pick] for pick in picks)
    ]
