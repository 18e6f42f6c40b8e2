"""A *scene* is one view of one variant: the picture on the page, and all that is said of it."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from functools import cached_property, lru_cache

import numpy as np

from regionlab.explorer.state import Edit, State
from regionlab.explorer.variant import Settings, Variant, switched_off, with_edit
from regionlab.model.model import Model
from regionlab.region.result import Region, SubRegion
from regionlab.region.views import Hold
from regionlab.support.errors import TooLargeError

# A browser turns a solid of this many Pareto vertices smoothly. Past it, a gap is accepted.
MAX_VERTICES = 1500
COARSER_TOLERANCES = (0.001, 0.003, 0.01, 0.03, 0.1, 0.3, 1.0)
MAX_AXES = 3
# Past this, comparing every pair of axes would keep the reader waiting.
MAX_AXES_TO_PAIR = 40
# How many edited models, and how many scenes, are remembered.
REMEMBERED = 16


@dataclass(frozen=True, eq=False)
class Scene:
    """Its columns are the axes in the model's order; the page itself puts them in the reader's."""

    variant: Variant
    state: State

    @property
    def model(self) -> Model:
        return self.variant.model

    @property
    def is_rectangle(self) -> bool:
        """Two hypotheses have one exponent each, and share one picture."""
        return len(self.model.hypotheses) == 2

    @property
    def declared(self) -> str:
        return self.model.hypotheses[self.state.declared]

    @property
    def pairs(self) -> list[tuple[int, int]]:
        """Each column's (declared, truth)."""
        if self.is_rectangle:
            return [(0, 1), (1, 0)]
        return [(self.state.declared, truth) for truth in sorted(self.state.axes)]

    @property
    def truths(self) -> list[str]:
        return [self.model.hypotheses[truth] for _, truth in self.pairs]

    @property
    def hold(self) -> Hold:
        if isinstance(self.state.hold, str):
            return "max-min"
        hidden = [(truth, e) for truth, e in self.state.hold if truth not in self.state.axes]
        return {self.model.hypotheses[truth]: e for truth, e in hidden} or None

    @cached_property
    def region(self) -> Region:
        """Just what is drawn, exactly if its vertices are few enough."""
        settings = self.variant.settings
        coarser = [t for t in COARSER_TOLERANCES if t > (settings.tolerance or 0)]
        for tolerance in [settings.tolerance, *coarser]:
            region = self.view_of(self.variant.region, tolerance)
            if all(len(part.pareto_vertices) <= MAX_VERTICES for part in region.subregions):
                return region
        raise TooLargeError(
            f"even a coarse picture has more than the page's limit of {MAX_VERTICES:,} vertices. "
            "Use `regionlab plot`."
        )

    @property
    def part(self) -> SubRegion:
        """What is drawn of the declared hypothesis."""
        return self.region[self.declared]

    @property
    def whole(self) -> SubRegion:
        """The declared hypothesis's sub-region, on all of its axes."""
        return self.variant.region[self.declared]

    def view_of(self, region: Region, tolerance: float | None = None) -> Region:
        """These axes and this slice, of any region of the model."""
        return region.view(
            list(region) if self.is_rectangle else [self.declared],
            None if self.is_rectangle else self.truths,
            self.hold,
            tolerance=tolerance,
            time_limit=self.variant.settings.time_limit / 4,
        )

    @cached_property
    def max_min_point(self) -> Mapping[str, float]:
        """By true hypothesis, for every bounded exponent, drawn or not."""
        wholes = [self.variant.region[declared] for declared in self.region]
        return {
            truth: exponent
            for whole in wholes
            for truth, exponent in zip(whole.axes, whole.max_min_point.tolist(), strict=True)
        }


class Scenes:
    """The scenes of one starting model. Recent ones are kept, as questions come in runs."""

    def __init__(self, model: Model, settings: Settings) -> None:
        self.start = Variant(model, settings)
        self.scene = lru_cache(REMEMBERED)(self._scene)
        self._variant = lru_cache(REMEMBERED)(self._new_variant)
        # The edits made so far, each with the model that it gave.
        self._history: list[tuple[Edit, Model]] = []

    def edited(self, edits: tuple[Edit, ...]) -> Model:
        """A drag changes the last edit only, so the models before it are used again."""
        model = self.start.model
        for position, edit in enumerate(edits):
            if position == len(self._history) or self._history[position][0] != edit:
                self._history[position:] = [(edit, with_edit(model, edit))]
            model = self._history[position][1]
        return model

    def _new_variant(self, edits: tuple[Edit, ...], off: tuple[int, ...]) -> Variant:
        if not edits and not off:
            return self.start
        return replace(self.start, model=switched_off(self.edited(edits), off))

    def _scene(self, state: State) -> Scene:
        axes = state.axes or default_axes(self.start.region, state.declared)
        return Scene(self._variant(state.edits, state.off), replace(state, axes=axes))


def default_axes(region: Region, declared: int) -> tuple[int, ...]:
    """Every exponent that can vary if they fit one picture, or else the sharpest trade-off."""
    model = region.model
    if len(model.hypotheses) == 2:
        return ()
    part = region[model.hypotheses[declared]]
    chosen = [part.axes[axis] for axis in np.flatnonzero(part.extent > 0)]
    if len(chosen) > MAX_AXES_TO_PAIR:
        chosen = _hardest_and_its_rival(part)
    elif len(chosen) > MAX_AXES:
        chosen = list(next(iter(part.sharpest_pairs()), chosen[:2]))
    fillers = [truth for truth in (*part.axes, *part.unbounded) if truth not in chosen]
    chosen += fillers[: max(2 - len(chosen), 0)]
    return tuple(sorted(map(model.hypothesis_index, chosen)))


def _hardest_and_its_rival(part: SubRegion) -> list[str]:
    """The axis with the smallest largest exponent, and the one that trades off most with it."""
    live = np.flatnonzero(part.extent > 0)
    hardest, *others = live[np.argsort(part.extent[live], kind="stable")]
    as_shares = np.diag(1 / np.where(part.extent > 0, part.extent, np.inf))
    weights = as_shares[hardest] + as_shares[others]
    best_sums = (weights * part.polytope.best_points(weights)).sum(axis=1)
    return [part.axes[hardest], part.axes[others[best_sums.argmin()]]]
