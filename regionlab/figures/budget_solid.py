"""The solid of two exponents against a budget's rate: the region at every rate at once."""

import math
from collections.abc import Sequence
from typing import Any

import numpy as np
from matplotlib.figure import Figure
from matplotlib.lines import Line2D

from regionlab.analysis.sweeps.solid import BudgetSolid, budget_solid
from regionlab.figures import drawing, style, views
from regionlab.figures.captions import Heading, Names, Notation, check_notation
from regionlab.figures.drawing import Scale
from regionlab.figures.layout import Page, PageWords
from regionlab.figures.panel import (
    SOLID_AXIS_SHARE,
    SOLID_HEADROOM,
    SOLID_TEXT_SHARE,
    PanelOptions,
    add_heading,
    fitting_names,
)
from regionlab.figures.regions import chosen_hypotheses
from regionlab.geometry.polytope import Polytope
from regionlab.model import values
from regionlab.model.model import A_MODEL, Model
from regionlab.model.premises import Premises
from regionlab.programs.constraints import Constraints, added_constraints
from regionlab.support.errors import InputError, TooLargeError
from regionlab.support.progress import Progress
from regionlab.support.public import public
from regionlab.support.spelling import option

MAX_SOLIDS_ON_A_PAGE = 12
# The rate's axis runs this far past the last kink, to show that the region has stopped growing.
PAST_SATURATION = 1.15
# In inches. Longer names leave no room for three solids across a page.
SHORT_NAME = 0.37
SOLID_COLOR, OWN_RATE_COLOR = style.PALETTE[:2]


@public(model=A_MODEL)
def plot_budget_solid(
    model: Model,
    budget: str,
    *,
    declared: str | Sequence[str] | None = None,
    axes: Sequence[str] | None = None,
    constraints: Constraints = None,
    unit: str = "nats",
    notation: Notation = "words",
    bare: bool = False,
    title: str | None = None,
    progress: Progress | None = None,
) -> Figure:
    """For each declared hypothesis, the exact solid of two exponents against one budget's rate.

    Its cut at any rate is the sub-region at that rate. Data coordinates are the rate and then the
    two exponents.

    Args:
        model: A model with linear budgets.
        budget: The name of the budget whose rate varies.
        declared: Only these hypotheses' panels.
        axes: The two true hypotheses to draw. With three hypotheses they need not be named.
        constraints: Linear constraints to add, as for `exponent_region`.
        unit: "nats" or "bits".
        notation: "words", or "paper" for e_{m|θ} on the axes.
        bare: As for `plot_polytope`.
        title: The heading. The default is the model's title.
        progress: Called now and then with one line of text.

    Examples:
        >>> import regionlab as rl
        >>> list(rl.panels(rl.plot_budget_solid(rl.load("pipeline"), "energy", declared="jam")))
        ['jam']
    """
    check_notation(notation)
    added = added_constraints(model, constraints)
    chosen = chosen_hypotheses(model.hypotheses, declared, axes)
    if len(chosen) > MAX_SOLIDS_ON_A_PAGE:
        raise TooLargeError(
            f"{len(chosen)} solids are past the limit of {MAX_SOLIDS_ON_A_PAGE}. "
            f"Choose fewer with {option('declared')}."
        )
    options: dict[str, Any] = {"constraints": added, "unit": unit}
    solids = [budget_solid(model, budget, m, _two_axes(model, m, axes), **options) for m in chosen]
    top = PAST_SATURATION * max(max(solid.saturation, solid.rate) for solid in solids) or 1
    look = PanelOptions(notation=notation, bare=bare)
    names = fitting_names(Names(model.hypotheses), look)
    named = {truth for solid in solids for truth in (solid.declared, *solid.axes)}
    labelled = [budget, *(names[name] for name in named)]
    is_wordy = max(style.text_width(name, style.TICK_SIZE) for name in labelled) > SHORT_NAME
    columns = min(len(solids), 2 if is_wordy or len(solids) == 4 else 3)
    width = min(style.COLUMN_WIDTH, style.PAGE_WIDTH / columns)
    premises = Premises(model, added.descriptions if added else ()).brief_lines()
    words = PageWords(model.title if title is None else title, bare=bare).saying(*premises)
    page = Page(words, columns, math.ceil(len(solids) / columns), width, min(width, 2.75))
    page.names, page.named = names, named
    for place, solid in enumerate(solids):
        ax = page.add_axes(place, solid.declared, is_solid=True)
        _draw(ax, solid, top, width, names, look)
        notes = [f"Stops growing at a rate of {solid.saturation:,.4g}."]
        notes += ["Projection: other exponents free."] * (len(model.hypotheses) > 3)
        page.headings.append(Heading(f"Declare {names[solid.declared]}", notes))
        if not bare:
            add_heading(ax, page.headings[-1], width)
    own_rate = f"the region at the model's rate of {solids[0].rate:g}"
    return page.finish([Line2D([], [], color=OWN_RATE_COLOR, lw=style.LINE_WIDTH, label=own_rate)])


def _two_axes(model: Model, declared: str, axes: Sequence[str] | None) -> list[str]:
    given = model.hypotheses if axes is None else values.names("axes", axes)
    rivals = [truth for truth in given if truth != declared]
    if len(model.hypotheses) == 2:
        raise InputError(
            "two hypotheses have one exponent each, and no solid. Draw a sweep instead."
        )
    if len(rivals) != 2:
        raise InputError(
            f"a solid has the rate and two exponents of {declared!r}, not {len(rivals)}. "
            f"Name two true hypotheses with {option('axes')}."
        )
    return rivals


def _draw(
    ax: Any, solid: BudgetSolid, top: float, width: float, names: Names, look: PanelOptions
) -> None:
    """The rate grows away from the reader, so that the solid's curved side is the one in view."""
    drawing.style_solid(ax)
    size, room, length = style.TICK_SIZE, SOLID_TEXT_SHARE * width, SOLID_AXIS_SHARE * width
    rates = Scale(top, has_numbers=True, is_unbounded=False)
    rates.apply(ax.xaxis, length)
    ax.invert_xaxis()
    words = style.wrap(solid.budget, room, size, max_lines=2)
    ax.set_xlabel(f"{words}\nrate{rates.unit('per slot')}", fontsize=size)
    extents = solid.corners[:, :2].max(axis=0)
    for truth, ruler, extent in zip(solid.axes, (ax.yaxis, ax.zaxis), extents, strict=True):
        scale = Scale(SOLID_HEADROOM * extent or 1, has_numbers=extent > 0, is_unbounded=False)
        scale.apply(ruler, length, has_neighbour=ruler is ax.yaxis)
        unit = scale.unit(solid.unit)
        if look.notation == "paper":
            name = style.written_symbol(
                "e", [*map(names.index, (solid.declared, truth))], unit, room
            )
        else:
            words = (
                f"declare {names[solid.declared]} " * bool(look.bare)
                + f"when {names[truth]} is true"
            )
            name = f"{style.wrap(words, room, size, max_lines=3)}\nexponent{unit}"
        style.set_label(ruler, name, size)
    drawing.fit_solid(ax)

    # In (top − rate, e) the solid is down-closed, like any other that is drawn.
    shape = Polytope.from_points(np.roll(solid.polytope(top).pareto_vertices, 1, axis=1))
    corners = shape.vertices * [-1, 1, 1] + [top, 0, 0]
    drawing.draw_surface(ax, shape, corners, SOLID_COLOR, "-", opacity=0.95)
    boundary = views.outline(solid.region_at(solid.rate))
    rate = np.full(len(boundary), solid.rate)
    ax.plot(rate, *boundary.T, color=OWN_RATE_COLOR, lw=style.LINE_WIDTH, zorder=5, gid="region")
