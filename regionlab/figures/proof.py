"""Proposition 1 as a picture: the images of V_c, and their hull over the traced region."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np
from matplotlib.figure import Figure

from regionlab.figures import style
from regionlab.figures.captions import Notation
from regionlab.figures.drawing import Marks, layers_of
from regionlab.figures.layout import PageWords
from regionlab.figures.panel import Panel, PanelOptions
from regionlab.figures.regions import figure_of, with_states
from regionlab.geometry.polytope import Polytope
from regionlab.programs.units import per_nat
from regionlab.proof.claims import own_states
from regionlab.proof.paper_checks import Enumeration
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
    listed, region = result.require_enumeration(), result.region
    assert region is not None
    options = PanelOptions(annotate=False, notation=notation, bare=bare)
    axes = None if axes is None else one_or_more("axes", axes)
    parts = [
        _on_shown_axes(region[name], axes) for name in _with_panels(result, region, declared, axes)
    ]
    panels = [_panel(listed, region, part, options) for part in parts]
    if has_outlines := any(own_states(part, region.model)[1:] for part in parts):
        panels = with_states(panels)
    title = region.model.title if title is None else title
    words = PageWords(title, _caption(listed, region, parts), bare=bare)
    return figure_of(panels, words, pairs=has_outlines)


def _panel(listed: Enumeration, region: Region, part: SubRegion, options: PanelOptions) -> Panel:
    by_state = (
        listed.vertices.images(region.model, u, part.axes) for u in own_states(part, region.model)
    )
    images = np.vstack([*by_state]) * per_nat(part.unit)
    # A vertex that rules out every state of a rival, under one true state, has no dot there.
    dots = np.unique(images[np.isfinite(images).all(axis=1)], axis=0)
    # The dots shrink and fade as they grow in number, and are smaller in the cells of a matrix.
    size = 0.7 if len(part.axes) > 3 else 1
    crowding = np.clip(np.log10(len(images)) - 1, 0, 3) / 3
    look = {"ms": size * (3.2 - 2 * crowding), "alpha": 0.9 - 0.5 * crowding}
    look["rasterized"] = len(dots) > MAX_VECTOR_DOTS
    marks = [Marks(dots, "image of a vertex of C", IMAGE | look)]
    if _has_several_states(region):
        return Panel(layers_of({"traced region": part}), part.axes, options, marks=marks)
    hull = replace(part, polytope=Polytope.from_points(images), orbits=None)
    traced, outline = layers_of({"traced region": part, "hull of the images": hull})
    extreme = images[list(listed.comparisons[part.declared].extreme)]
    marks.append(Marks(extreme, "one that matters", MATTERS | {"ms": 5.5 * size}))
    return Panel([traced, replace(outline, is_filled=False)], part.axes, options, marks=marks)


def _has_several_states(region: Region) -> bool:
    return len(region.model.states) > len(region.model.hypotheses)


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
    if _has_several_states(region):
        words.append(
            "A dot is what a vertex gives under one true state, against each rival's worst state. "
            "A mixture of vertices can reach beyond the dots' hull."
        )
    elif any(len(part.axes) > 3 or _hides_an_axis(part, region) for part in parts):
        words.append("A ring that lies inside matters on other axes.")
    if len(parts) < len(region):
        words.append(f"Sub-regions shown: {len(parts)} of {len(region)}.")
    if any(region[part.declared].unbounded for part in parts):
        words.append("Unbounded exponents are left out.")
    return " ".join(words)
