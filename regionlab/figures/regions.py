"""Figures of a region and of its parts. Data coordinates are always the exponents themselves."""

from collections.abc import Iterator, Mapping, Sequence
from typing import Any

from matplotlib.axes import Axes
from matplotlib.figure import Figure

from regionlab.figures import style, views
from regionlab.figures.drawing import Layer
from regionlab.figures.fonts import fit_fonts
from regionlab.figures.layout import panel_figure, shown_axes
from regionlab.figures.legend import add_axes_legend
from regionlab.figures.panel import DRAWN, Panel
from regionlab.figures.rectangle import rectangle
from regionlab.figures.views import Hold
from regionlab.model import values
from regionlab.region.result import NamedPolytope, Region
from regionlab.support.errors import InputError, unknown

# More would hide one another, so they are drawn as projections.
MAX_SOLIDS = 3


def plot_polytope(
    part: NamedPolytope | Mapping[str, NamedPolytope],
    *,
    ax: Axes | None = None,
    axes: Sequence[str] | None = None,
    hold: Hold = None,
    pairs: bool | None = None,
    annotate: bool | None = None,
    ordered: bool = False,
    label: str = "",
    color: str | None = None,
    note: str = "",
    title: str | None = None,
) -> Axes:
    """Draw a sub-region, or several overlaid as label → part, and return the Axes.

    Two axes give a polygon, three a solid, and more a matrix of pairs whose cells are the
    returned Axes' `child_axes`. A second call on the same `ax` draws over the first.

    ax: your own Axes. On 2-D ones, a solid is drawn in a 3-D inset, which is returned.
    axes: the true hypotheses to draw, in order. By default flat and unbounded ones are left out,
        and named in a note, as long as two remain.
    hold: draw a slice instead of a projection, with the other exponents at this number, at
        "max-min", or at the values given by name.
    pairs: a matrix even for three axes. The default is a solid, unless more than three overlap.
    annotate: label vertices with their policies, where there is room. The default is to, unless
        there is an overlay.
    ordered: colour an overlay from dark to light, as for a sweep.
    label, color: the legend's entry and the colour, for a single part.
    note: a sentence to print under the panel's title.
    title: a heading for the figure, if `ax` is not given.
    """
    parts = {label: part} if isinstance(part, NamedPolytope) else dict(part)
    _check_names(views.rivals(parts.values()), axes, hold)
    pairs = len(parts) > MAX_SOLIDS if pairs is None else pairs
    options: dict[str, Any] = {"hold": hold, "annotate": annotate, "note": note}
    if ax is None:
        layers = _layers(parts, ordered, color)
        figure = panel_figure(
            [layers], axes=axes, pairs=pairs, title=title or "", legend=True, **options
        )
        return figure.axes[0]
    before = _drawn_on(ax)
    earlier = before.parts if before else []
    _require_comparable([*earlier, *parts.values()])
    layers = _layers(parts, ordered, color, first=len(earlier))
    if before:
        if axes is not None and list(axes) != list(before.axes):
            raise InputError(f"these Axes show {list(before.axes)}. Keep to those, or use others.")
        axes, pairs = before.axes, any(cell.name != "3d" for cell in ax.child_axes)
    shown = shown_axes(layers, axes, hold, least=3 if ax.name == "3d" else 2)
    if ax.name == "3d":
        shown = shown if axes else shown[:3]
        if len(shown) != 3:
            raise InputError(f"3-D Axes need three axes, not {shown}. Give ordinary Axes.")
    elif len(shown) == 3 and not pairs:
        ax = _solid_inset(ax)
    width = 1.2 * min(ax.bbox.size) / ax.figure.dpi
    annotate = len(layers) == 1 and not earlier and not label if annotate is None else annotate
    Panel(layers, shown, hold, annotate, note, width, earlier).draw(ax)
    if any(parts):
        add_axes_legend(ax, layers, width)
    fit_fonts(ax)
    return ax


def plot_region(
    region: Region | Mapping[str, Region],
    *,
    declared: str | Sequence[str] | None = None,
    axes: Sequence[str] | None = None,
    hold: Hold = None,
    pairs: bool | None = None,
    annotate: bool | None = None,
    ordered: bool = False,
    title: str | None = None,
    caption: str = "",
    legend: bool = True,
) -> Figure:
    """A figure of a region, or of several overlaid as label → region.

    It has one panel per declared hypothesis, which `panels(figure)` gives by name. Two hypotheses
    share one panel, "both". The other options are those of `plot_polytope`.

    declared: only these panels. With `axes`, the default is the hypotheses that are not axes.
    title: the default is the model's.
    caption: a sentence to print with the legend, under the panels.
    """
    regions = {"": region} if isinstance(region, Region) else dict(region)
    hypotheses = shared_hypotheses(regions)
    _check_names(hypotheses, axes, hold)
    groups: list[Mapping[str, NamedPolytope]]
    if len(hypotheses) == 2 and declared is None:
        groups = [{label: rectangle(each) for label, each in regions.items()}]
    else:
        names = chosen_hypotheses(hypotheses, declared, axes)
        groups = [{label: each[name] for label, each in regions.items()} for name in names]
    titles = {each.model.title for each in regions.values()}
    return panel_figure(
        [_layers(group, ordered) for group in groups],
        axes=axes,
        hold=hold,
        pairs=len(regions) > MAX_SOLIDS if pairs is None else pairs,
        annotate=annotate,
        title=(titles.pop() if len(titles) == 1 else "") if title is None else title,
        legend=legend,
        caption=caption,
    )


def panels(figure: Figure) -> dict[str, Axes]:
    """The Axes of a figure from `plot_region`, by declared hypothesis."""
    return {str(ax.get_label()): ax for ax in figure.axes}


def shared_hypotheses(regions: Mapping[str, Region]) -> tuple[str, ...]:
    if not regions:
        raise InputError("there is nothing to draw. Give at least one region.")
    (first_label, first), *others = regions.items()
    for label, other in others:
        if set(other) != set(first):
            raise InputError(
                f"{label} has the hypotheses {list(other)}, but {first_label} has {list(first)}. "
                "Overlay only models with the same hypotheses."
            )
    return first.model.hypotheses


def chosen_hypotheses(
    hypotheses: Sequence[str], declared: str | Sequence[str] | None, axes: Sequence[str] | None
) -> Sequence[str]:
    """The declared hypotheses that get a panel."""
    if declared is None:
        return [name for name in hypotheses if name not in (axes or ())] or hypotheses
    names = values.names("declared", [declared] if isinstance(declared, str) else declared)
    _check_names(hypotheses, names, None)
    if not names:
        raise InputError("declared: the list is empty. Name a hypothesis.")
    return names


def _drawn_on(ax: Axes) -> Panel | None:
    """What earlier calls left on these Axes or their 3-D inset. Cleared Axes have nothing."""
    holders: Iterator[Any] = (
        one for one in (ax, *ax.child_axes) if one.has_data() or one.child_axes
    )
    return next((DRAWN[holder] for holder in holders if holder in DRAWN), None)


def _solid_inset(ax: Axes) -> Axes:
    ax.set_axis_off()
    insets: list[Any] = [child for child in ax.child_axes if child.name == "3d"]
    return insets[0] if insets else ax.inset_axes((0, 0, 1, 1), projection="3d")


def _require_comparable(parts: Sequence[NamedPolytope]) -> None:
    if not parts:
        raise InputError("there is nothing to draw. Give at least one region.")
    if len({part.unit for part in parts}) > 1:
        raise InputError("some regions are in nats and some in bits. Compute them in one unit.")
    if len({frozenset(views.rivals([part])) for part in parts}) > 1:
        raise InputError("these parts have different axes. Give each hypothesis its own Axes.")


def _layers(
    parts: Mapping[str, NamedPolytope], ordered: bool, color: str | None = None, first: int = 0
) -> list[Layer]:
    _require_comparable(list(parts.values()))
    looks: list[tuple[str, Any]]
    if ordered or len(parts) > len(style.PALETTE):
        looks = [(shade, "-") for shade in style.shades(len(parts))]
    else:
        looks = list(zip(style.PALETTE, style.LINE_STYLES, strict=True))
        looks = [looks[(first + step) % len(looks)] for step in range(len(parts))]
    return [
        Layer(part, str(label), color or own_color, dashes)
        for (label, part), (own_color, dashes) in zip(parts.items(), looks, strict=True)
    ]


def _check_names(known: Sequence[str], axes: Sequence[str] | None, hold: Hold) -> None:
    held = list(hold) if isinstance(hold, Mapping) else []
    for name in [*values.names("axes", axes or []), *held]:
        if name not in known:
            raise unknown("hypothesis", name, known)
    if both := [name for name in held if name in (axes or ())]:
        raise InputError(f"{both[0]!r} is both drawn and held. Choose one.")
    if hold is not None and hold != "max-min":
        levels = list(hold.values()) if isinstance(hold, Mapping) else [hold]
        values.non_negative("the slice", levels, dimensions=(1,))
