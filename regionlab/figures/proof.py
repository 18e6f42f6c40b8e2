"""Proposition 1 as a picture: the images of V_c, and their hull over the traced region."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np
from matplotlib.figure import Figure

from regionlab.figures import style
from regionlab.figures.captions import Notation, check_notation
from regionlab.figures.drawing import Marks, layers_of
from regionlab.figures.layout import PageWords
from regionlab.figures.panel import Panel, PanelOptions
from regionlab.figures.regions import figure_of
from regionlab.geometry.polytope import Polytope
from regionlab.programs.units import per_nat
from regionlab.proof.comparison import Enumeration
from regionlab.proof.result import Verification
from regionlab.region.result import Region, SubRegion
from regionlab.region.views import one_or_more
from regionlab.support.errors import InputError

MAX_PANELS = 6
# With more axes, a panel shows the two with the sharpest trade-off.
MAX_AXES = 5
# More dots than this are drawn as a picture inside a vector file, to keep that small.
MAX_VECTOR_DOTS = 5000
IMAGE: dict[str, Any] = {
    "ls": "none",
    "marker": "o",
    "mew": 0,
    "color": style.MUTED,
    "gid": "images",
}
MATTERS: dict[str, Any] = IMAGE | {"mew": 0.8, "mfc": "none", "color": style.INK, "gid": "matter"}


def plot_proof(
    result: Verification,
    *,
    declared: str | Sequence[str] | None = None,
    axes: Sequence[str] | None = None,
    notation: Notation = "words",
    title: str | None = None,
    bare: bool = False,
) -> Figure:
    """See `Verification.plot`."""
    check_notation(notation)
    listed, region = result.require_enumeration(), result.region
    assert region is not None
    if region.model.has_states:
        raise InputError("with states, V_c's images have an axis for each state. Plot the region.")
    options = PanelOptions(annotate=False, notation=notation, bare=bare)
    axes = None if axes is None else one_or_more("axes", axes)
    parts = [
        _on_shown_axes(region[name], axes) for name in _with_panels(result, region, declared, axes)
    ]
    panels = [_panel(listed, region, part, options) for part in parts]
    title = region.model.title if title is None else title
    return figure_of(
        panels, PageWords(title, _caption(listed, region, parts), bare=bare), pairs=False
    )


def _panel(listed: Enumeration, region: Region, part: SubRegion, options: PanelOptions) -> Panel:
    images = listed.vertices.images(region.model, part.declared, part.axes) * per_nat(part.unit)
    hull = replace(part, polytope=Polytope.from_points(images), orbits=None)
    traced, outline = layers_of({"traced region": part, "hull of the images": hull})
    # The dots shrink and fade as they grow in number, and are smaller in the cells of a matrix.
    dots, size = np.unique(images, axis=0), 0.7 if len(part.axes) > 3 else 1
    crowding = np.clip(np.log10(len(listed.vertices)) - 1, 0, 3) / 3
    look = {"ms": size * (3.2 - 2 * crowding), "alpha": 0.9 - 0.5 * crowding}
    look["rasterized"] = len(dots) > MAX_VECTOR_DOTS
    extreme = images[list(listed.comparisons[part.declared].extreme)]
    marks = [
        Marks(dots, "image of a vertex of C", IMAGE | look),
        Marks(extreme, "one that matters", MATTERS | {"ms": 5.5 * size}),
    ]
    return Panel([traced, replace(outline, is_filled=False)], part.axes, options, marks=marks)


def _with_panels(
    result: Verification,
    region: Region,
    declared: str | Sequence[str] | None,
    axes: Sequence[str] | None,
) -> list[str]:
    """By default, the first few that have a bounded exponent and are no relabelled copies."""
    if declared is not None:
        names = list(one_or_more("declared", declared))
    else:
        names = [name for name in region if name not in (axes or ())] or list(region)
        copies = {row["declared"] for row in result.sub_regions() if row["copy_of"]}
        names = [name for name in names if name not in copies or axes][:MAX_PANELS]
    if not (names := [name for name in names if region[name].axes]):
        raise InputError("no exponent is bounded, so there is nothing to draw.")
    return names


def _on_shown_axes(part: SubRegion, axes: Sequence[str] | None) -> SubRegion:
    """An unbounded exponent has no axis, and a flat one is left out by default."""
    live = [truth for truth in part.axes if truth not in part.flat] or part.axes[:2]
    shown = [truth for truth in axes or live if truth != part.declared]
    shown = [part.axes[part.axis_index(truth)] for truth in shown]
    if len(shown) > MAX_AXES:
        shown = list(next(iter(part.sharpest_pairs(among=shown)), shown[:2]))
    return replace(part if tuple(shown) == part.axes else part.view(shown), unbounded=())


def _hides_an_axis(shown: SubRegion, region: Region) -> bool:
    whole = region[shown.declared]
    return not set(whole.axes) <= {*shown.axes, *whole.flat}


def _caption(listed: Enumeration, region: Region, parts: list[SubRegion]) -> str:
    verdict = "holds" if listed.holds else "is not confirmed"
    words = [f"Proposition 1 {verdict}.", listed.sizes]
    if any(len(part.axes) > 3 or _hides_an_axis(part, region) for part in parts):
        words.append("A ring that lies inside matters on other axes.")
    if len(parts) < len(region):
        words.append(f"Sub-regions shown: {len(parts)} of {len(region)}.")
    if any(region[part.declared].unbounded for part in parts):
        words.append("Unbounded exponents are left out.")
    return " ".join(words)
