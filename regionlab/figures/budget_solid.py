"""The solid of two exponents against a budget's rate: the region at every rate at once."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from matplotlib.figure import Figure

from regionlab.analysis.sweeps.curves import BudgetSolid, budget_solid
from regionlab.figures import drawing, style, views
from regionlab.figures.captions import Heading, Names, Notation
from regionlab.figures.drawing import Scale, layers_of
from regionlab.figures.layout import Page, PageWords
from regionlab.figures.panel import SOLID_HEADROOM, SOLID_SHARES, Panel, PanelOptions
from regionlab.figures.regions import chosen_hypotheses, too_many
from regionlab.geometry.polytope import Polytope
from regionlab.model import values
from regionlab.model.model import A_MODEL, Model
from regionlab.programs.constraints import Constraints
from regionlab.region.compute import exponent_region
from regionlab.support.errors import InputError
from regionlab.support.progress import Progress
from regionlab.support.public import public
from regionlab.support.spelling import option

MAX_SOLIDS_ON_A_PAGE = 12
# The rate's axis runs this far past the last kink, to show that the region has stopped growing.
PAST_SATURATION = 1.15
# In inches. Longer names leave no room for three solids across a page.
SHORT_NAME = 0.37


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
    two exponents. `constraints`, `unit` and `progress` are as for `exponent_region`, and the other
    options as for `plot_region`.

    Args:
        model: A model with linear budgets.
        budget: The name of the budget whose rate varies.
        axes: The two true hypotheses to draw. With three hypotheses they need not be named.

    Examples:
        >>> import regionlab as rl
        >>> list(rl.panels(rl.plot_budget_solid(rl.load("pipeline"), "energy", declared="jam")))
        ['jam']
    """
    options = PanelOptions(notation=notation, bare=bare).naming(Names(model.hypotheses))
    region = exponent_region(model, constraints=constraints, unit=unit, lists=False)
    chosen = chosen_hypotheses(model.hypotheses, declared, axes)
    if len(chosen) > MAX_SOLIDS_ON_A_PAGE:
        raise too_many("solids", len(chosen), MAX_SOLIDS_ON_A_PAGE)
    given: dict[str, Any] = {"constraints": region.constraints, "unit": unit}
    solids = [budget_solid(model, budget, m, _two_axes(model, m, axes), **given) for m in chosen]
    top = PAST_SATURATION * max(max(solid.saturation, solid.rate) for solid in solids) or 1
    labelled = [budget, *(options.names[truth] for solid in solids for truth in solid.axes)]
    is_wordy = max(style.text_width(name, style.TICK_SIZE) for name in labelled) > SHORT_NAME
    columns = min(len(solids), 2 if is_wordy or len(solids) == 4 else 3)
    width = min(style.COLUMN_WIDTH, style.PAGE_WIDTH / columns)
    words = PageWords(model.title if title is None else title, bare=bare)
    page = Page(words, columns, math.ceil(len(solids) / columns), width, min(width, 2.75))
    for place, solid in enumerate(solids):
        layers = layers_of({"": region[solid.declared]})
        page.draw(_SolidPanel(layers, solid.axes, options, solid=solid, top=top), place, True)
    return page.finish()


def _two_axes(model: Model, declared: str, axes: Sequence[str] | None) -> list[str]:
    given = model.hypotheses if axes is None else values.names("axes", axes)
    rivals = [truth for truth in given if truth != declared]
    if len(model.hypotheses) == 2:
        raise InputError("two hypotheses have one exponent each, and no solid. Draw a sweep.")
    if len(rivals) != 2:
        raise InputError(
            f"a solid has the rate and two exponents of {declared!r}, not {len(rivals)}. "
            f"Name two true hypotheses with {option('axes')}."
        )
    return rivals


@dataclass(frozen=True, kw_only=True)
class _SolidPanel(Panel):
    """The rate grows away from the reader, up to `top`, so that the curved side is in view."""

    solid: BudgetSolid
    top: float

    def _draw(self, ax: Any, width: float) -> Heading:
        solid, rates, (length, room) = self.solid, Scale(self.top), width * SOLID_SHARES
        drawing.style_solid(ax)
        rates.apply(ax.xaxis, length)
        ax.invert_xaxis()
        words = style.wrap(solid.budget, room, style.TICK_SIZE, max_lines=2)
        ax.set_xlabel(f"{words}\nrate{rates.unit('per slot')}", fontsize=style.TICK_SIZE)
        for truth, ruler, ends in zip(
            solid.axes, (ax.yaxis, ax.zaxis), solid.corners.T, strict=False
        ):
            self._rule(ruler, truth, Scale(SOLID_HEADROOM * ends.max() or 1, ends.any()), width)
        drawing.fit_solid(ax)
        # In (top − rate, e) the solid is down-closed, like any other that is drawn.
        shape = Polytope.from_points(np.roll(solid.polytope(self.top).pareto_vertices, 1, axis=1))
        corners = shape.vertices * [-1, 1, 1] + [self.top, 0, 0]
        drawing.draw_surface(ax, shape, corners, self.layers[0], opacity=0.95)
        cut = np.insert(views.outline(solid.region_at(solid.rate)), 0, solid.rate, axis=1)
        label = f"the region at the model's rate of {solid.rate:g}"
        ax.plot(*cut.T, color=style.PALETTE[1], lw=style.LINE_WIDTH, zorder=5, label=label)
        notes = [f"Stops growing at a rate of {solid.saturation:,.4g}."]
        notes += ["Projection: other exponents free."] * (len(views.rivals(self.parts)) > 2)
        return Heading(self.options.names.title(self.parts[0]), notes)
