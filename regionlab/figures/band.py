"""A fitted region with its bootstrap band, and the point that held-out cases deliver."""

import math
from collections.abc import Sequence
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.lines import Line2D
from matplotlib.patches import Patch

from regionlab.figures import drawing, style, views
from regionlab.figures.fonts import fit_fonts
from regionlab.figures.regions import plot_polytope
from regionlab.figures.views import rectangle
from regionlab.fitting.assessment import Assessment
from regionlab.fitting.bootstrap import Band
from regionlab.region.result import Region
from regionlab.support.errors import InputError
from regionlab.support.public import Kind, public

FITTED = style.PALETTE[0]
BAND: dict[str, Any] = {"color": FITTED, "alpha": 0.28, "lw": 0}
PROMISED: dict[str, Any] = {"marker": "+", "ms": 8, "mew": 1.1, "ls": "none", "color": style.INK}
DELIVERED: dict[str, Any] = {"marker": "X", "ms": 5.5, "mew": 0, "ls": "none", "color": "#B2182B"}
HEADROOM = 1.06


@public(
    region=Kind(Region, "Give the region of the fitted model."),
    assessment=Kind(Assessment, "Give the fit's assessment."),
)
def plot_band(region: Region, bands: Sequence[Band], assessment: Assessment) -> Figure:
    """One panel per band. `Fit.plot` chooses the bands; `Fit.bands` gives any others."""
    if not (isinstance(bands, Sequence) and bands and all(isinstance(b, Band) for b in bands)):
        raise InputError("bands: give a list of one or more, as Fit.bands returns.")
    columns = 2 if len(bands) == 4 else min(len(bands), 3)
    rows = math.ceil(len(bands) / columns)
    width = min(style.PAGE_WIDTH / columns, style.COLUMN_WIDTH)
    figure = style.new_figure(columns * width, rows * (width + 0.1) + 0.75)
    for position, band in enumerate(bands):
        _draw_panel(figure.add_subplot(rows, columns, position + 1), region, band, assessment)
    title = style.wrap(region.model.title, columns * width - 0.3, style.TITLE_SIZE + 1)
    figure.suptitle(title, fontsize=style.TITLE_SIZE + 1)
    handles = [
        Line2D([], [], color=FITTED, lw=style.LINE_WIDTH, label="fitted region"),
        Patch(label=f"{100 * assessment.level:g}% bootstrap band", **BAND),
        Line2D([], [], color=FITTED, label="max-min point", **drawing.MAX_MIN_MARKER),
        Line2D([], [], label="given by its policy", **PROMISED),
        Line2D([], [], label="delivered on held-out cases", **DELIVERED),
    ]
    figure.legend(
        handles=handles,
        loc="outside lower center",
        ncols=len(handles) if columns > 1 else 2,
        frameon=False,
        fontsize=style.TICK_SIZE,
        columnspacing=1.2,
    )
    fit_fonts(figure)
    return figure


def _draw_panel(ax: Axes, region: Region, band: Band, assessment: Assessment) -> None:
    names = region.model.hypotheses
    by_pair = {(estimate.declared, estimate.truth): estimate for estimate in assessment.pairs}
    shown = [by_pair[names[m], names[theta]] for m, theta in band.pairs]
    promised, delivered = np.array([[e.promised, e.delivered] for e in shown]).T
    ring = np.vstack([views.outline(band.upper), views.outline(band.lower)[::-1]])
    ax.fill(*ring.T, gid="band", **BAND)
    for point, marker in ((promised, PROMISED), (delivered, DELIVERED)):
        ax.plot(*point, clip_on=False, in_layout=False, zorder=11, **marker)
    # The region is drawn last: it keeps limits that are already wide enough, and sets the ticks.
    reach = HEADROOM * np.maximum(band.upper.extent, delivered)
    ax.set(xlim=(0, reach[0] or 1), ylim=(0, reach[1] or 1))
    style.style_axes(ax)
    part = rectangle(region) if len(names) == 2 else region[shown[0].declared]
    axes = [names[theta] for _, theta in band.pairs]
    plot_polytope(part, ax=ax, axes=axes, annotate=False, color=FITTED)
    ax.set_label(part.name)
