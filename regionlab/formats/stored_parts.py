"""The entries of an exported region as sub-regions, each checked against the model."""

import math
from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

from regionlab.analysis.adaptivity.non_adaptive import CommonPolicies
from regionlab.formats import region_claims as claims
from regionlab.formats.region_claims import FalseClaimError
from regionlab.formats.stored_lists import REMEDY, StoredLists, column, field, read_lists
from regionlab.geometry.polytope import Polytope
from regionlab.model import values
from regionlab.model.model import Model
from regionlab.programs.constraints import AddedConstraints
from regionlab.programs.units import per_nat
from regionlab.region.outcome import Outcome, Status
from regionlab.region.problem import EmptySliceError, RegionProblem, ViewProblem
from regionlab.region.result import Region, SubRegion
from regionlab.region.symmetry.orbits import Orbits
from regionlab.support.errors import InputError, TooLargeError, located

NOT_STORED = Outcome(Status.NOT_STORED)
RETRACED = "the model, traced again"


@dataclass(frozen=True, eq=False)
class Entry:
    """One member of "regions", in the unit that is wanted. `document` is what it was read from."""

    document: Mapping[str, Any]
    declared: str
    axes: tuple[str, ...]
    unbounded: tuple[str, ...]
    held: dict[str, float]
    given_up: tuple[str, ...]
    common_floor: float
    gap: float
    lists: StoredLists
    orbits: StoredLists | None


@dataclass(frozen=True, eq=False)
class PartReader:
    """`factor` takes the file's unit to `unit`. `problem` is None where the file cannot state the
    added constraints, so that nothing can be solved again."""

    model: Model
    constraints: AddedConstraints | None
    problem: RegionProblem | None
    unit: str
    factor: float

    def parts(self, documents: Sequence[Any], *, may_be_unmarked_slices: bool) -> list[SubRegion]:
        """Version 1 wrote non-adaptive slices as it wrote regions. A file that is not its model's
        region is taken for those if it is true of them, and its parts then say so."""
        entries = [*map(self._entry, documents)]
        if not entries or len({entry.declared for entry in entries}) < len(entries):
            raise InputError(f"regions: list each declared hypothesis once. {REMEDY}")
        try:
            return self._checked_parts(entries)
        except FalseClaimError:
            if may_be_unmarked_slices:
                with suppress(InputError, TooLargeError):
                    return self._checked_parts(self._as_non_adaptive(entries))
            raise

    def _as_non_adaptive(self, entries: list[Entry]) -> list[Entry]:
        """With the floor that their policies keep."""
        floor = min(map(self._floor_kept, entries))
        if not 0 < floor < math.inf:
            raise FalseClaimError("the policies keep no floor for the other hypotheses")
        return [replace(entry, common_floor=floor) for entry in entries]

    def _floor_kept(self, entry: Entry) -> float:
        if not entry.lists.policies:
            raise FalseClaimError("a non-adaptive slice is given without its policies")
        pairs = self._common.floors(self.model.hypothesis_index(entry.declared), 1)
        return float(claims.least_exponent(entry.lists.policies, pairs) * per_nat(self.unit))

    @cached_property
    def _common(self) -> CommonPolicies:
        if self.problem is None or self.constraints is not None:
            raise FalseClaimError("a non-adaptive slice has no added constraints")
        return CommonPolicies(self.problem.maker)

    def _checked_parts(self, entries: list[Entry]) -> list[SubRegion]:
        parts = []
        # Policies go first, since they show most edits at once and with nothing traced.
        for entry in entries:
            with claims.claims_about(entry.declared):
                parts.append(self._as_stored(entry))
                for lists in filter(None, (entry.lists, entry.orbits)):
                    claims.check_policies(parts[-1], self.model, lists)
                floor = entry.common_floor * (1 - claims.CURVED_AGREEMENT)
                if floor and self._floor_kept(entry) < floor:
                    raise FalseClaimError('a policy does not keep the "common_floor"')
        traced = self._traced_again(entries, parts)
        checked = []
        for entry, part in zip(entries, parts, strict=True):
            with claims.claims_about(entry.declared):
                checked.append(self._checked(entry, part, traced.get(entry.declared)))
        return checked

    def _entry(self, document: Any) -> Entry:
        with located("regions"):
            declared = field(document, "declared", str)
            self.model.hypothesis_index(declared)
        with located(f"regions, {declared!r}"):
            given = {"held": {}, "given_up": [], "common_floor": 0, "orbits": None, **document}
            axes, unbounded, given_up = (
                values.names(key, field(given, key, list))
                for key in ("axes", "unbounded", "given_up")
            )
            levels = field(given, "held", dict)
            orbits = field(given, "orbits", dict | None)
            reading = self.model, len(axes), self.factor
            return Entry(
                document,
                declared,
                axes,
                unbounded,
                {truth: float(column([levels], truth)[0]) * self.factor for truth in levels},
                given_up,
                float(column([given], "common_floor")[0]) * self.factor,
                float(column([given], "gap")[0]),
                read_lists(given, *reading),
                None if orbits is None else read_lists(orbits, *reading),
            )

    def _as_stored(self, entry: Entry) -> SubRegion:
        """With its names checked, and its lists not yet."""
        named = [entry.declared, *entry.axes, *entry.unbounded, *entry.held, *entry.given_up]
        if sorted(named) != sorted(self.model.hypotheses):
            raise FalseClaimError('"axes" and "unbounded" do not name each other hypothesis once')
        if self.problem is not None:
            bounded = set(self.problem.whole(entry.declared).axes)
            if not bounded >= {*entry.axes, *entry.held} or bounded & set(entry.unbounded):
                raise FalseClaimError('"unbounded" does not name the unbounded exponents')
        return self._part(entry)

    def _part(self, entry: Entry, orbits: Orbits | None = None) -> SubRegion:
        polytope = _polytope(entry.lists).replace(gap=entry.gap)
        outcome = Outcome(Status.COMPLETE)
        if not (polytope.lists_vertices and polytope.lists_facets):
            if entry.gap:
                raise FalseClaimError("a gap is given without the lists that it is about")
            outcome = NOT_STORED
            polytope = SubRegion.of(self._view(entry), outcome, polytope, orbits).polytope
        return SubRegion(
            declared=entry.declared,
            axes=entry.axes,
            unbounded=entry.unbounded,
            held=entry.held,
            given_up=entry.given_up,
            unit=self.unit,
            constraints=self.constraints,
            common_floor=entry.common_floor,
            # Views traced from the problem would be those of the adaptive region.
            problem=None if entry.common_floor else self.problem,
            polytope=polytope,
            outcome=outcome,
            orbits=orbits,
        )

    def _view(self, entry: Entry) -> ViewProblem:
        if self.problem is None:
            raise InputError(
                f"regions, {entry.declared!r}: it has no lists, and the file cannot state its "
                "added constraints. Export a projection instead."
            )
        floors = {}
        if level := entry.common_floor / per_nat(self.unit):
            floors = self._common.floors(self.model.hypothesis_index(entry.declared), level)
        return ViewProblem(self.problem, entry.declared, entry.axes, entry.held, floors)

    def _traced_again(
        self, entries: list[Entry], parts: list[SubRegion]
    ) -> Mapping[str, SubRegion]:
        """Those that claim to be exact. Any other way to show a list whole costs as much."""
        if self.problem is None or not self.problem.maker.is_exact:
            return {}
        unlisted = tuple(
            SubRegion.of(self._view(entry), NOT_STORED)
            for entry, part in zip(entries, parts, strict=True)
            if entry.gap == entry.common_floor == 0
            and (part.lists_vertices or part.lists_facets or entry.orbits)
        )
        if not unlisted:
            return {}
        try:
            return Region(self.model, unlisted, unit=self.unit).view()
        except EmptySliceError:
            raise FalseClaimError("no policy reaches the exponents that are held") from None

    def _checked(self, entry: Entry, part: SubRegion, traced: SubRegion | None) -> SubRegion:
        facets = entry.lists.facets
        if facets is not None:
            claims.check_gap(facets, entry.gap)
        if traced is not None and _lists_as_much(traced, part):
            claims.check_lists(entry.lists, traced.polytope, traced.extent, RETRACED)
        elif part.lists_vertices and facets is not None:
            hull = Polytope.from_points(part.pareto_vertices)
            claims.check_lists(entry.lists, hull, hull.extent, "the hull of the listed vertices")
            if self.problem is not None:
                claims.check_outer_bound(self._view(entry), facets)
        elif part.lists_vertices or part.lists_facets:
            raise FalseClaimError(f"the file has a list that {RETRACED}, does not give")
        if entry.orbits is None:
            return part
        return self._part(entry, _checked_orbits(entry, traced))


def _polytope(lists: StoredLists) -> Polytope:
    facets = vars(lists.facets) if lists.facets else {}
    return Polytope(lists.vertices, witnesses=lists.policies, **facets)


def _lists_as_much(traced: SubRegion, stored: SubRegion) -> bool:
    return (
        traced.lists_vertices >= stored.lists_vertices
        and traced.lists_facets >= stored.lists_facets
    )


def _checked_orbits(entry: Entry, traced: SubRegion | None) -> Orbits:
    lists = entry.orbits
    if traced is None or traced.orbits is None:
        raise FalseClaimError('"orbits" are given, but no rivals are interchangeable')
    if lists is None or lists.vertices is None or lists.policies is None or lists.facets is None:
        raise InputError(f"regions, {entry.declared!r}: orbits: a list is missing. {REMEDY}")
    document = entry.document["orbits"]
    claims.check_keys(document, {"classes": [list(names) for names in traced.orbits.classes]})
    claims.check_gap(lists.facets, 0)
    claims.check_lists(lists, traced.orbits, traced.extent, f"the orbits of {RETRACED}")
    orbits = replace(traced.orbits, representatives=_polytope(lists))
    counts = {"vertex_counts": orbits.vertex_counts, "facet_counts": orbits.facet_counts}
    claims.check_keys(document, counts)
    return orbits
