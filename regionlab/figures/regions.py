"""Figures of a region and of its parts. Data coordinates are always the exponents themselves."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any

from matplotlib.axes import Axes
from matplotlib.figure import Figure

from regionlab.figures import views
from regionlab.figures.captions import Notation
from regionlab.figures.drawing import Layer, Marks, layers_of, outlines_of
from regionlab.figures.layout import PageWords, draw_on_own_axes, panel_figure
from regionlab.figures.panel import DRAWN, Panel, PanelOptions
from regionlab.figures.views import SharedEffort, is_rectangle, rectangle
from regionlab.geometry.polytope import Polytope
from regionlab.model import values
from regionlab.region.named_polytope import NamedPolytope, named_polytope
from regionlab.region.result import Region
from regionlab.region.views import Hold, one_or_more
from regionlab.support.errors import InputError, TooLargeError, require_type, unknown
from regionlab.support.progress import Progress
from regionlab.support.public import Kind, public
from regionlab.support.spelling import option

# More would hide one another, so they are drawn as projections.
MAX_SOLIDS = 2
# From here on, each sub-region is a matrix of pairs, and one page may not hold them all.
MANY_HYPOTHESES = 5
MAX_PANELS, PANELS_OF_TOO_MANY = 64, 12
# With more cells of matrices than this in all, each panel shows its sharpest trade-off alone.
MAX_CELLS = 66
SHARPEST_CAPTION = "Each panel shows the two axes with the sharpest trade-off, if there is one."
STAR: dict[str, Any] = {"marker": "*", "ms": 9, "mec": "white", "mew": 0.4}
AN_AXES = Kind(Axes | None, "Give one matplotlib Axes.")

Part = NamedPolytope | Polytope


@public(ax=AN_AXES)
def plot_polytope(
    part: Part | Mapping[str, Part],
    *,
    ax: Axes | None = None,
    axes: Sequence[str] | None = None,
    hold: Hold = None,
    each_state: bool = False,
    pairs: bool | None = None,
    annotate: bool | None = None,
    notation: Notation = "words",
    bare: bool = False,
    ordered: bool = False,
    label: str = "",
    color: str | None = None,
    note: str = "",
    title: str | None = None,
    names: Sequence[str] | None = None,
) -> Axes:
    """Draw a sub-region or a `Polytope`, or several overlaid as label → part.

    Two axes give a polygon, three a solid, and more a matrix of pairs. Only what is drawn is
    traced. A second call on the same `ax` draws over the first.

    Args:
        part: Such as `region["leak"]`, a view of it, or a `Polytope` of your own points.
        ax: Your own Axes. On 2-D ones, a solid is drawn in a 3-D inset.
        axes: The true hypotheses to draw, in order. By default flat and unbounded ones are left
            out, and named in a note, as long as two remain.
        hold: Draw a slice instead of a projection, with the other exponents at this number, at
            "max-min", or at the values given by name.
        each_state: Outline what each state allows by itself. The region is their intersection.
        pairs: A matrix even for three axes. The default is a solid, unless more than two overlap.
        annotate: Give the vertices' policies, in words or as numbers and a key. The default is to,
            unless there is an overlay.
        notation: "words", or "paper" for e_{m|θ} on the axes.
        bare: Leave out every heading and note, for a figure that gets a caption of its own. In a
            new figure, `figure.get_label()` has what they would have said.
        ordered: Colour an overlay from dark to light, as for a sweep.
        label: The legend's entry, for a single part.
        color: The colour, for a single part.
        note: A sentence to print under the panel's title.
        title: A heading for the figure, if `ax` is not given. For a `Polytope`, the panel's title.
        names: For a `Polytope`, the names of all its axes. The default is x1, x2 and so on.

    Returns:
        The Axes, or the inset that holds a solid. A matrix's cells are its `child_axes`.

    Examples:
        >>> import regionlab as rl
        >>> own = rl.Polytope.from_points([[1, 3], [2, 2.5], [3, 1]])
        >>> rl.plot_polytope(own, names=["speed", "accuracy"]).get_xlabel()
        'speed'
    """
    given = dict(part) if isinstance(part, Mapping) else {label: part}
    parts = {key: _named(each, names, title) for key, each in given.items()}
    _check_names(views.rivals(parts.values()), axes, hold)
    pairs = each_state or len(parts) > MAX_SOLIDS if pairs is None else pairs
    options, notes = PanelOptions(hold, annotate, notation, bare), [note] if note != "" else []
    before = ax and _drawn_on(ax)
    earlier = [*before.earlier, *before.layers] if before else []
    layers = layers_of(parts, ordered, color, earlier)
    if ax is None:
        words = PageWords("" if title in (None, layers[0].part.title) else str(title), bare=bare)
        panel = Panel(layers, shown_axes(layers, axes, hold), options, notes)
        return figure_of(with_states([panel]) if each_state else [panel], words, pairs).axes[0]
    if before:
        if axes is not None and list(axes) != list(before.axes):
            raise InputError(f"these Axes show {list(before.axes)}. Keep to those, or use others.")
        axes, pairs = before.axes, any(cell.name != "3d" for cell in ax.child_axes)
    shown, host = shown_axes(layers, axes, hold, least=3 if ax.name == "3d" else 2), ax
    if ax.name == "3d":
        shown = shown if axes else shown[:3]
        if len(shown) != 3:
            raise InputError(f"3-D Axes need three axes, not {shown}. Give ordinary Axes.")
    elif len(shown) == 3 and not pairs:
        ax = _solid_inset(host)
    elif math.comb(len(shown), 2) > MAX_CELLS:
        shown = views.sharpest_of(layers[0].part, shown)
    options = replace(options, annotate=bool(annotate)) if label else options
    panel = Panel(layers, shown, options, notes, earlier)
    draw_on_own_axes(with_states([panel])[0] if each_state else panel, ax, host)
    return ax


@public(caption=Kind(str | None, "Give text."))
def plot_region(
    region: Region | Mapping[str, Region],
    *,
    declared: str | Sequence[str] | None = None,
    axes: Sequence[str] | None = None,
    hold: Hold = None,
    each_state: bool = False,
    pairs: bool | None = None,
    annotate: bool | None = None,
    notation: Notation = "words",
    bare: bool = False,
    ordered: bool = False,
    title: str | None = None,
    caption: str = "",
    legend: bool = True,
    tolerance: float | None = None,
    time_limit: float | None = None,
    progress: Progress | None = None,
) -> Figure:
    """A figure of a region, or of several overlaid as label → region.

    It has one panel per declared hypothesis, which `panels(figure)` gives by name. Two hypotheses
    share one panel, "both". Seven or more get a map of the largest exponents, beside the sharpest
    trade-offs. Of five or more that are alike by symmetry, one is drawn for all. Only what is drawn
    is traced, so `exponent_region(model, lists=False)` will do. The options that are not
    listed here are those of `plot_polytope`.

    Args:
        region: What `exponent_region` or `load_region` returns, or a dict of them.
        declared: Only these panels. With `axes`, the default is the hypotheses that are not axes.
        title: The heading. The default is the model's title.
        caption: A sentence to print with the legend, under the panels.
        legend: Whether to draw the legend and the caption.
        tolerance: As for `exponent_region`, for whatever has to be traced.
        time_limit: As for `exponent_region`, for all panels together.
        progress: Called now and then with one line of text.

    Examples:
        >>> import regionlab as rl
        >>> region = rl.exponent_region(rl.load("raters"), lists=False)
        >>> figure = rl.plot_region(region, declared="wren", axes=["robin", "finch"])
        >>> list(rl.panels(figure))
        ['wren']
    """
    is_overlay = isinstance(region, Mapping) and not isinstance(region, Region)
    regions: dict[str, Any] = dict(region) if is_overlay else {"": region}
    hypotheses = shared_hypotheses(regions)
    _check_names(hypotheses, axes, hold)
    options = PanelOptions(hold, annotate, notation, bare, SharedEffort(tolerance, time_limit))
    titles = {each.model.title for each in regions.values()}
    title = (titles.pop() if len(titles) == 1 else "") if title is None else title
    words = PageWords(title, caption or "", legend, bare)
    (label, first), *others = regions.items()
    is_default = declared is None and axes is None and hold is None and not each_state
    if is_default and not others and first.is_whole and len(first) >= MANY_HYPOTHESES:
        from regionlab.figures.overview import overview_figure

        if overview := overview_figure(first, label, options, words):
            return overview
    groups: list[Mapping[str, NamedPolytope]]
    if declared is None and all(map(is_rectangle, regions.values())):
        groups = [{label: rectangle(each) for label, each in regions.items()}]
    else:
        names = chosen_hypotheses(list(first) if declared is None else hypotheses, declared, axes)
        if declared is None and len(names) > MAX_PANELS:
            chosen = f"These are the first {PANELS_OF_TOO_MANY} of {len(names)} hypotheses."
            words = words.saying(chosen)
            names = names[:PANELS_OF_TOO_MANY]
        groups = [{label: each[name] for label, each in regions.items()} for name in names]
    overlays = [layers_of(group, ordered) for group in groups]
    panels = [Panel(layers, shown_axes(layers, axes, hold), options) for layers in overlays]
    pairs = each_state or len(regions) > MAX_SOLIDS if pairs is None else pairs
    return figure_of(with_states(panels) if each_state else panels, words, pairs)


@public(figure=Kind(Figure, "Give what rl.plot_region(region) returns."))
def panels(figure: Figure) -> dict[str, Axes]:
    """The Axes of a figure from `plot_region`, by declared hypothesis.

    The map of a figure for many hypotheses is no panel, nor is the curve of a symmetric one. Either
    is `figure.axes[0]`.
    """
    return {str(ax.get_label()): ax for ax in figure.axes if ax.get_label()}


def figure_of(panels: Sequence[Panel], words: PageWords, pairs: bool) -> Figure:
    """Settle how much of each panel one page can show, and draw it."""
    if len(panels) > MAX_PANELS:
        raise too_many("panels", len(panels), MAX_PANELS)
    if sum(math.comb(len(panel.axes), 2) for panel in panels) > MAX_CELLS:
        words, options = words.saying(SHARPEST_CAPTION), panels[0].options
        options = replace(options, annotate=bool(options.annotate)) if panels[1:] else options
        panels = [
            replace(each, axes=views.sharpest_of(each.parts[0], each.axes), options=options)
            for each in panels
        ]
    return panel_figure(panels, words, pairs)


def with_states(panels: Sequence[Panel]) -> list[Panel]:
    if panels[0].layers[1:]:
        raise InputError(f"{option('each_state')} outlines the states of one region. Give one.")
    states = [views.by_state(panel.parts[0]) for panel in panels]
    if not any(states):
        raise InputError(f"nothing that is drawn has several states. Drop {option('each_state')}.")
    outlines = iter(outlines_of([part for parts in states for part in parts]))
    return [
        replace(
            panel,
            layers=[replace(each, label=each.label or "in every state") for each in panel.layers],
            outlines=[next(outlines) for _ in parts],
            options=replace(panel.options, annotate=bool(panel.options.annotate)),
        )
        for panel, parts in zip(panels, states, strict=True)
    ]


def too_many(kind: str, count: int, limit: int) -> TooLargeError:
    remedy = f"Choose fewer with {option('declared')}."
    return TooLargeError(f"{count} {kind} are past the limit of {limit}. {remedy}")


def comparison_panel(
    parts: Mapping[str, NamedPolytope],
    points: Mapping[str, Mapping[str, float]],
    notes: Sequence[str],
    options: PanelOptions,
    *,
    among: int,
) -> Panel:
    """One of `among` panels: two parts overlaid, with the point of each that lies farthest outside
    the other, if one does. Of too many axes, it has the two on which that point stands out most."""
    layers = layers_of(parts)
    axes, both = shown_axes(layers, None, None), list(parts.values())

    def excess(truth: str) -> float:
        least = min(views.reach([part], truth) for part in both) or views.reach(both, truth) or 1
        return max((point.get(truth, 0) / least for point in points.values()), default=0)

    if among * math.comb(len(axes), 2) > MAX_CELLS:
        axes = sorted(sorted(axes, key=excess, reverse=True)[:2], key=axes.index)
    marks = []
    for layer in [layer for layer in layers if layer.label in points]:
        point = [points[layer.label].get(truth, 0) for truth in axes]
        marks.append(Marks([point], "the point that needs the factor", STAR | {"c": layer.color}))
    return Panel(layers, axes, options, notes, marks=marks)


def shown_axes(
    layers: Sequence[Layer], axes: Sequence[str] | None, hold: Hold, least: int = 2
) -> Sequence[str]:
    parts = [layer.part for layer in layers]
    asked = views.default_axes(parts, least=least, hold=hold) if axes is None else axes
    if not (shown := [truth for truth in asked if truth in views.rivals(parts)]):
        raise InputError(f"{parts[0].title}: no axis is left to draw. Name or free another one.")
    return shown


def shared_hypotheses(regions: Mapping[str, Region]) -> tuple[str, ...]:
    if not regions:
        raise InputError("there is nothing to draw. Give at least one region.")
    for each in regions.values():
        remedy = "Give what rl.exponent_region(model) returns. For one part, use rl.plot_polytope."
        require_type("region", each, Region, remedy)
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
        taken = () if axes is None else values.names("axes", axes)
        return [name for name in hypotheses if name not in taken] or hypotheses
    names = one_or_more("declared", declared)
    _check_names(hypotheses, names, None)
    if not names:
        raise InputError(f"{option('declared')} is an empty list. Name a hypothesis.")
    return names


def _named(part: Part, names: Sequence[str] | None, title: str | None) -> NamedPolytope:
    require_type("part", part, Part, 'Give a sub-region such as region["name"], or a Polytope.')
    if isinstance(part, Polytope):
        return named_polytope(part, names, title or "")
    if names is not None:
        raise InputError("names: a region's axes have their names already. Use axes= to choose.")
    return part


def _drawn_on(ax: Axes) -> Panel | None:
    """What earlier calls left on these Axes or their 3-D inset. Cleared Axes have nothing."""
    holders: list[Any] = [ax, *ax.child_axes]
    return next((DRAWN[h] for h in holders if h in DRAWN and (h.has_data() or h.child_axes)), None)


def _solid_inset(ax: Axes) -> Axes:
    ax.set_axis_off()
    insets: list[Any] = [child for child in ax.child_axes if child.name == "3d"]
    return insets[0] if insets else ax.inset_axes((0, 0, 1, 1), projection="3d")


def _check_names(known: Sequence[str], axes: Sequence[str] | None, hold: Hold) -> None:
    held = list(hold) if isinstance(hold, Mapping) else []
    for name in [*values.names("axes", axes or []), *held]:
        if name not in known:
            raise unknown("hypothesis", name, known)
    if hold is not None and hold != "max-min":
        levels = list(hold.values()) if isinstance(hold, Mapping) else [hold]
        values.non_negative("the slice", levels, dimensions=(1,))
