"""A fitted region with its bootstrap band, and the point that held-out cases deliver."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from matplotlib.figure import Figure
from matplotlib.patches import Patch

from regionlab.figures import style, views
from regionlab.figures.drawing import MAX_MIN_MARKER, Marks, layers_of
from regionlab.figures.layout import PageWords, panel_figure
from regionlab.figures.panel import Panel, PanelOptions
from regionlab.fitting.assessment import Assessment, Band
from regionlab.region.result import Region
from regionlab.support.errors import InputError
from regionlab.support.public import Kind, public

FITTED = style.PALETTE[0]
BAND: dict[str, Any] = {"color": FITTED, "alpha": 0.28, "lw": 0}
PROMISED: dict[str, Any] = {"marker": "+", "ms": 8, "mew": 1.1, "color": style.INK}
DELIVERED: dict[str, Any] = {"marker": "X", "ms": 5.5, "mew": 0, "color": "#B2182B"}


@public(
    region=Kind(Region, "Give the region of the fitted model."),
    assessment=Kind(Assessment, "Give the fit's assessment."),
)
def plot_band(region: Region, bands: Sequence[Band], assessment: Assessment) -> Figure:
    """One panel per band. `Fit.plot` chooses the bands; `Fit.bands` gives any others."""
    if not (isinstance(bands, Sequence) and bands and all(isinstance(b, Band) for b in bands)):
        raise InputError("bands: give a list of one or more, as Fit.bands returns.")
    panels = [_panel(region, band, assessment) for band in bands]
    entry = Patch(label=f"{100 * assessment.level:g}% bootstrap band", **BAND)
    figure = panel_figure(panels, PageWords(region.model.title), pairs=False, handles=[entry])
    for ax, band in zip(figure.axes, bands, strict=True):
        ring = np.vstack([views.outline(band.upper), views.outline(band.lower)[::-1]])
        ax.fill(*ring.T, gid="band", **BAND)
    return figure


def _panel(region: Region, band: Band, assessment: Assessment) -> Panel:
    names = region.model.hypotheses
    by_pair = {(estimate.declared, estimate.truth): estimate for estimate in assessment.pairs}
    shown = [by_pair[names[m], names[theta]] for m, theta in band.pairs]
    part = views.rectangle(region) if len(names) == 2 else region[shown[0].declared]
    axes = [names[theta] for _, theta in band.pairs]
    marks = [
        Marks(views.max_min_mark(part, axes, {}), "max-min point", MAX_MIN_MARKER | {"c": FITTED}),
        Marks([[each.promised for each in shown]], "given by its policy", PROMISED),
        Marks([[each.delivered for each in shown]], "delivered on held-out cases", DELIVERED),
        Marks([band.upper.extent], "_room for the band", {}),
    ]
    return Panel(
        layers_of({"fitted region": part}), axes, PanelOptions(annotate=False), marks=marks
    )
