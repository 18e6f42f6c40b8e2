"""Two regions side by side: is one inside the other, and by what factor is it not?"""

import math
import os
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import starmap
from pathlib import Path
from typing import Any, Literal

import numpy as np

from regionlab.figures.captions import Notation, file_labels, premise_remarks
from regionlab.geometry.containment import Stretch
from regionlab.geometry.polytope import Polytope
from regionlab.model import values
from regionlab.model.file import load
from regionlab.model.model import Model
from regionlab.programs.units import per_nat
from regionlab.region.compute import exponent_region, truth_region
from regionlab.region.containment import in_unit, least_factor, paired, rivals
from regionlab.region.document import is_region
from regionlab.region.named_polytope import NamedPolytope
from regionlab.region.problem import Effort
from regionlab.region.report import heading, view_lines
from regionlab.region.result import Region, SubRegion, TruthRegion
from regionlab.region.views import Hold, one_or_more, requests_for, view_request, viewed
from regionlab.support.displayed import Displayed, Report
from regionlab.support.errors import InputError, located, unknown
from regionlab.support.files import attributes_as_json, read_json, strict_json
from regionlab.support.progress import Progress
from regionlab.support.public import Kind, public
from regionlab.support.spelling import option
from regionlab.support.text import cut_short, number, short_list, table

Comparable = Model | Region | NamedPolytope | Polytope | str | os.PathLike
Relation = Literal["equal", "first_inside", "second_inside", "neither"]
A_REGION = Kind(Comparable, "Give a model, a region, one part of one, a Polytope or a file's name.")
MAX_ROWS, MAX_PANELS = 8, 6
# Two solids with more vertices hide each other, so they are drawn in pairs of axes.
MAX_SOLID_VERTICES = 12


class PartComparison:
    """The sub-regions of one `declared` hypothesis, `first` and `second`, in the same unit.

    Attributes:
        axes: The true hypotheses against which either has a bounded exponent.
        factor: The least t such that t × `first` holds `second`. It is infinite if none does.
        witness: A point of `second` that needs `factor`, on `axes`.
        reverse_factor, reverse_witness: The same, with the two swapped.
    """

    def __init__(self, first: NamedPolytope, second: NamedPolytope) -> None:
        self.first, self.second, self.declared = first, second, first.name
        self.axes = tuple(dict.fromkeys((*first.axes, *second.axes)))
        self._sides = forward, reverse = self._stretch(first, second), self._stretch(second, first)
        self.factor, self.witness = forward.factor, forward.point
        self.reverse_factor, self.reverse_witness = reverse.factor, reverse.point

    def __repr__(self) -> str:
        return f"<{self.declared}: factor {self.factor:g}, reverse {self.reverse_factor:g}>"

    @property
    def relation(self) -> Relation:
        """Which lies inside the other, as far as their accuracy tells."""
        return _relation([self])

    def to_json(self) -> dict[str, Any]:
        """An infinite number is None."""
        document = attributes_as_json(self, "declared", "relation", "axes")
        for prefix, found in zip(("", "reverse_"), self._sides, strict=True):
            document |= attributes_as_json(self, f"{prefix}factor", f"{prefix}witness")
            document[f"{prefix}factor_bounds"] = strict_json([found.least, found.most])
        return document

    def _stretch(self, holder: NamedPolytope, other: NamedPolytope) -> Stretch:
        found, names = least_factor(holder, other), (*other.axes, *other.unbounded)
        return found._replace(point=found.point[[*map(names.index, self.axes)]])

    def _beyond(self, side: int, labels: Sequence[str]) -> Iterator[tuple[str, dict[str, float]]]:
        """If this one of the two does not hold the other: how far it has to grow, and for what."""
        found, holder, other = self._sides[side], labels[side], labels[1 - side]
        words = f"No multiple of {holder} holds {other}"
        if found.factor < np.inf:
            digits = min(9, 4 + max(0, -int(math.log10(abs(found.factor - 1) or 1))))
            words = f"It takes {found.factor:.{digits}g} × {holder} to hold {other}"
        if not found.is_held:
            yield words, dict(zip(self.axes, found.point, strict=True))

    def _limiting_states(self, side: int, point: dict[str, float]) -> list[tuple[str, str]]:
        """The state pairs behind the facet of this one of the two that `point` is farthest past."""
        holder: Any = (self.first, self.second)[side]
        problem, is_finite = getattr(holder, "problem", None), np.isfinite([*point.values()]).all()
        if not (problem and problem.model.has_states and holder.lists_facets and is_finite):
            return []
        heights = holder.normals @ [point[truth] for truth in holder.axes]
        excess = heights - holder.offsets
        shares = np.divide(excess, heights, out=0 * excess, where=excess > 0)
        return list(holder.limiting_states(holder.normals[shares.argmax()]))


@dataclass(frozen=True, eq=False, repr=False)
class RegionComparison(Displayed):
    """How two regions, called `labels`, lie to each other. Its `regions` has one part for each
    declared hypothesis, by which it can be indexed."""

    regions: tuple[PartComparison, ...]
    labels: tuple[str, str]

    def __getitem__(self, declared: str) -> PartComparison:
        by_name = {part.declared: part for part in self.regions}
        if declared not in by_name:
            raise unknown("hypothesis", declared, by_name)
        return by_name[declared]

    def __iter__(self) -> Iterator[PartComparison]:
        return iter(self.regions)

    @property
    def factor(self) -> float:
        """The least t such that t × the first holds the second, for all hypotheses at once."""
        return max(part.factor for part in self)

    @property
    def reverse_factor(self) -> float:
        """The least t such that t × the second holds the first."""
        return max(part.reverse_factor for part in self)

    @property
    def relation(self) -> Relation:
        """One of "equal", "first_inside", "second_inside" and "neither"."""
        return _relation(self.regions)

    @property
    def accuracy(self) -> float:
        """The share by which a factor can be off, for regions that have a gap. 0 is exact."""
        found = [each for part in self for each in part._sides]
        spans = (max(f.most / f.factor, f.factor / f.least) for f in found if 0 < f.least < np.inf)
        return max(spans, default=1) - 1

    def to_json(self) -> dict[str, Any]:
        """What `regionlab compare FIRST SECOND --json` prints."""
        first, second = self.regions[0].first, self.regions[0].second
        return {
            "format": "regionlab.region-comparison/1",
            "unit": first.unit,
            **attributes_as_json(self, "labels", "relation", "factor", "reverse_factor"),
            **attributes_as_json(self, "accuracy", "regions"),
            "premises": first.premises and first.premises.to_json(),
            "second_premises": second.premises and second.premises.to_json(),
        }

    def plot(
        self,
        *,
        pairs: bool | None = None,
        notation: Notation = "words",
        bare: bool = False,
        title: str | None = None,
    ) -> Any:
        """The two overlaid, with the points that need the factors. Options are `plot_region`'s."""
        from regionlab.figures.layout import PageWords
        from regionlab.figures.panel import PanelOptions
        from regionlab.figures.regions import comparison_panel, figure_of

        shown, panels = _most_different(self.regions, MAX_PANELS), []
        options = PanelOptions(annotate=False, notation=notation, bare=bare)
        for part in shown:
            sides = dict(zip(self.labels, (part.first, part.second), strict=True))
            beyond = {self.labels[1 - k]: b for k in (0, 1) for b in part._beyond(k, self.labels)}
            points = {label: point for label, (_, point) in beyond.items()}
            notes = [f"{words}." for words, _ in beyond.values()] or ["They are the same."]
            panels.append(comparison_panel(sides, points, notes, options, among=len(shown)))
        if pairs is None:
            parts = [part for panel in panels for part in panel.parts if part.lists_vertices]
            pairs = any(len(part.pareto_vertices) > MAX_SOLID_VERTICES for part in parts)
        title = self._summary().rstrip(".") if title is None else title
        return figure_of(panels, PageWords(title, self._choice(shown), bare=bare), pairs)

    def _report(self, full: bool = False) -> Report:
        first, second = self.labels
        yield heading(self._summary())
        for side in (0, 1):
            worst = max(self, key=lambda part: round(part._sides[side].least, 9))
            for words, point in worst._beyond(side, self.labels):
                named = [f"{worst.first.label(t)} = {_exponent(e)}" for t, e in point.items()]
                listed = ", ".join(cut_short(named, full))
                yield f"{words}, which reaches {listed} {worst.first.unit}".rstrip() + "."
                if pairs := [*map(" against ".join, worst._limiting_states(side, point))]:
                    yield f"There {self.labels[side]} is held down by {short_list(pairs)}."
        shown = self.regions if full else _most_different(self.regions, MAX_ROWS)
        if len(self.regions) > 1:
            inside = {"equal": "both", "first_inside": first, "second_inside": second}
            rows: list[list[str | float]] = [
                [p.declared, inside.get(p.relation, "neither"), p.factor, p.reverse_factor]
                for p in shown
            ]
            yield from ("", table(["declare", "inside the other", "factor", "reverse"], rows))
            yield f"factor: the least t such that t × {first} holds {second}."
            yield f"reverse: the least t such that t × {second} holds {first}."
        yield from filter(None, [self._choice(shown)])
        if self.accuracy:
            yield f"The regions are known only so far that a factor can be off by {self._margin}."
        for label, part in zip(self.labels, (shown[0].first, shown[0].second), strict=True):
            if state := getattr(part, "state", None):
                yield f"{label} is for declaring {part.name} in state {state}."
            yield from (f"{label}, {part.name}: {line}" for line in view_lines(part, full=full))
        premises = shown[0].first.premises, shown[0].second.premises
        yield from premise_remarks(zip(self.labels, premises, strict=True), in_full=True)

    def _summary(self) -> str:
        first, second = self.labels
        answer = {
            "equal": f"{first} and {second} are the same region",
            "first_inside": f"{first} lies inside {second}",
            "second_inside": f"{second} lies inside {first}",
            "neither": f"Neither of {first} and {second} lies inside the other",
        }[self.relation]
        is_rough = self.accuracy > 0 and self.relation != "neither"
        where = " in this view" * any(getattr(p.first, "is_view", False) for p in self)
        return f"{answer}{where}{f', to within {self._margin}' * is_rough}."

    @property
    def _margin(self) -> str:
        return f"{np.format_float_positional(100 * self.accuracy, 2, fractional=False, trim='-')}%"

    def _choice(self, shown: Sequence[PartComparison]) -> str:
        chosen = f"For the other hypotheses, of {len(self.regions)} in all, the two differ no more."
        return chosen if len(shown) < len(self.regions) else ""


def _relation(parts: Sequence[PartComparison]) -> Relation:
    holds_second = all(part._sides[0].is_held for part in parts)
    if all(part._sides[1].is_held for part in parts):
        return "equal" if holds_second else "first_inside"
    return "second_inside" if holds_second else "neither"


def _most_different(parts: Sequence[PartComparison], count: int) -> list[PartComparison]:
    """All if they are few, and else in their own order some whose factors are not the same."""
    if len(parts) <= count:
        return list(parts)
    by_factors = {(round(p.factor, 9), round(p.reverse_factor, 9)): p for p in reversed(parts)}
    chosen = [by_factors[factors] for factors in sorted(by_factors, key=max)[-count:]]
    return [part for part in parts if part in chosen]


def _exponent(value: float) -> str:
    return number(value) if value < np.inf else "∞"


@public(first=A_REGION, second=A_REGION)
def compare_regions(
    first: Comparable,
    second: Comparable,
    *,
    declared: str | Sequence[str] | None = None,
    axes: Sequence[str] | None = None,
    hold: Hold = None,
    labels: Sequence[str] | None = None,
    unit: str | None = None,
    tolerance: float | None = None,
    time_limit: float | None = None,
    progress: Progress | None = None,
) -> RegionComparison:
    """For each declared hypothesis, the least factor by which each of two regions holds the other.

    Args:
        first, second: Each a model, a region, a part of one, a `Polytope`, or a file's name.
        declared: Only these declared hypotheses.
        axes: Compare the projections on these true hypotheses.
        hold: Compare slices, as for `SubRegion.view`. The values are in `unit`.
        labels: What to call the two. The default is their files' names, or "first" and "second".
        unit: "nats" or "bits". The default is that of the first.
        tolerance, time_limit, progress: As for `exponent_region`, for each of the two.

    Raises:
        TooLargeError: If neither has the lists that it takes. The message names a view.

    Examples:
        >>> import regionlab as rl
        >>> model = rl.load("chernoff")
        >>> result = rl.compare_regions(model, model.with_budgets(total=0.5))
        >>> result.relation, round(result["viral"].reverse_factor, 6)
        ('second_inside', 2.0)
    """
    files = [each for each in (first, second) if isinstance(each, str | os.PathLike)]
    default = file_labels(files) if len(files) == 2 else ["first", "second"]
    names = values.ordered_names("labels", default if labels is None else labels)
    if len(names) != 2:
        raise InputError(f"labels: {len(names)} for two regions. Give one for each.")
    sides = [_opened(each, unit or getattr(first, "unit", "nats")) for each in (first, second)]
    unit = unit or next((side.unit for side in sides if hasattr(side, "unit")), "")
    effort = Effort(tolerance, time_limit)
    both = _same_parts(sides, declared, effort)
    for own, name in enumerate(names):
        parts = [p if isinstance(p, Polytope) else in_unit(p, unit) for p in both[own]]
        with located(name):
            both[own] = _same_view(parts, both[1 - own], axes, hold, effort)
    return RegionComparison(tuple(starmap(PartComparison, paired(*both))), (names[0], names[1]))


def _opened(given: Comparable, unit: str) -> Any:
    if isinstance(given, str | os.PathLike):
        if Path(given).suffix.lower() == ".json" and is_region(read_json(given)):
            from regionlab.formats.stored_region import load_region

            return load_region(given)
        given = load(given)
    return exponent_region(given, lists=False, unit=unit) if isinstance(given, Model) else given


def _same_parts(
    sides: Sequence[Any], declared: str | Sequence[str] | None, effort: Effort
) -> list[list[Any]]:
    """Of a whole region, the parts that the other has too."""
    regions = [side for side in sides if isinstance(side, Region)]
    if len(regions) == 2 and len({frozenset(each.model.hypotheses) for each in regions}) == 2:
        first, second = (short_list(each.model.hypotheses) for each in regions)
        raise InputError(
            f"the first has the hypotheses {first}, and the second {second}. "
            "Compare models with the same hypotheses."
        )
    if any(isinstance(side, TruthRegion) for side in sides):
        limits: dict[str, Any] = {"tolerance": effort.tolerance, "time_limit": effort.time_limit}
        return [[truth_region(s.view(**limits)) if isinstance(s, Region) else s] for s in sides]
    known = [[*s] if isinstance(s, Region) else [s.name] for s in sides if hasattr(s, "unit")]
    shared = [name for name in next(iter(known), [""]) if all(name in each for each in known)]
    names = shared if declared is None else one_or_more("declared", declared)
    if not names or (regions and len(known) == 1 and len(names) > 1):
        raise InputError(
            f"the two have no one declared hypothesis in common. Name it with {option('declared')}."
        )
    for name in set(names) - set(shared):
        raise unknown("hypothesis", name, shared)
    return [[side[m] for m in names] if isinstance(side, Region) else [side] for side in sides]


def _same_view(
    parts: list[Any], others: list[Any], axes: Sequence[str] | None, hold: Hold, effort: Effort
) -> list[Any]:
    """The view that was asked for, or else the other's if that has fewer axes."""
    is_asked = axes is not None or hold is not None
    if not isinstance(parts[0], SubRegion):
        if is_asked:
            raise InputError(f"only sub-regions have views. Drop {option('axes')} and the slice.")
        return parts
    requests = requests_for(parts, axes, hold)
    for k, (part, other) in enumerate(zip(parts, others, strict=True)):
        if not is_asked and isinstance(other, SubRegion) and rivals(other) < rivals(part):
            scale = per_nat(part.unit) / per_nat(other.unit)
            held = {t: e * scale for t, e in other.held.items() if t in rivals(part)}
            requests[k] = view_request(part, [*other.axes, *other.unbounded], held)
    return viewed(parts, requests, effort)
