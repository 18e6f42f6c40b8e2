"""The proof for one listed polytope: a sub-region, a view of it, or Remark 4's region.

Let R be the true set, which `states.py` describes. Let V be the down-closed hull of the listed
vertices, and H the points e ≥ 0 under the listed facets. Then

    V ⊆ a·R   by policies for each vertex,
    R ⊆ b·H   by prices for each facet,
    H ⊆ c·V   by the simplices of `cover.py`.

So each of the three sets lies within 1 + gap = a·b·c times each other one. With a symmetry, each
listed vertex and facet stands for its orbit, and `symmetry.py` gives the last step. Without facets,
`corners.py` gives R ⊆ b·V.

Two exceptions. On an axis where every listed vertex is 0, R may reach a tiny stated value. And a
slice's levels are floats, which can lie just outside the region, so R is the slice at the levels
that every listed policy meets. Those lie within the gap of the stated ones.
"""

import math
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from typing import Any

from flint import arb, fmpq

from regionlab.proof.checker import symmetry
from regionlab.proof.checker.corners import Corner, hull_factor
from regionlab.proof.checker.cover import Cover
from regionlab.proof.checker.intervals import FLAT_TOLERANCE, shortfall, within
from regionlab.proof.checker.model import ExactModel
from regionlab.proof.checker.reading import amount, at, claim, fields, items, number, table, vector
from regionlab.proof.checker.states import Intersection

# In a slice, rounding in the levels can leave a flat axis this share of the highest level.
FLAT_SHARE_OF_LEVEL = fmpq(1, 10**9)
ENTRIES_PER_REPORT = 100

Point = list[arb]


@dataclass(frozen=True)
class Proved:
    """`flat` has an upper bound, in nats, on each axis that is listed as always 0."""

    gap: float
    flat: dict[str, float]


@dataclass(frozen=True)
class Setting:
    """What the sub-regions of one certificate share. `corners` is V_c, or empty if not given."""

    model: ExactModel
    symmetries: symmetry.Symmetries
    corners: list[Corner]
    tolerance: float
    progress: Callable[[str], None]


class PolytopeProof:
    """For an entry whose names have been checked, and that must hold under these `states`."""

    def __init__(
        self, setting: Setting, part: dict[str, Any], states: Sequence[int], title: str
    ) -> None:
        self._setting, self._tolerance = setting, setting.tolerance
        self._part, self._states, self._title, self._width = part, states, title, len(part["axes"])
        route = ["facets", "symmetry", "chamber"] if "symmetry" in part else ["facets"]
        route = ["mixtures"] if "mixtures" in part else route
        optional = ["declared", "state", "held", "unbounded_by", "bounded_by"]
        fields(part, ["axes", "unbounded", "vertices", *route], optional)
        claim(items(part["vertices"]), "it lists no vertex")
        self._is_polar = "facets" in part and "simplices" in table(part["vertices"][0])
        self._held = [*map(amount, part.get("held", {}).values())]
        claim(not self._held or route == ["facets"], "a slice needs its facets in full")
        claim(all(self._held), "it holds an exponent at 0")
        self._classes: symmetry.Classes = [[j] for j in range(self._width)]
        if "symmetry" in part:
            self._classes = symmetry.confirmed_classes(
                setting.symmetries, part["declared"], part["axes"], part["symmetry"]
            )
        self._true = Intersection(setting.model, states, part)

    def prove(self) -> Proved:
        vertices, a, levels = self._check_vertices()
        sums = [symmetry.partial_sums(vertex, self._classes) for vertex in vertices]
        live = {j for point in sums for j, value in enumerate(point) if not value.is_zero()}
        if "mixtures" in self._part:
            b = hull_factor(self._images(), self._part["mixtures"], vertices, self._tolerance)
            c, flat = arb(1), dict.fromkeys(set(range(self._width)) - live, arb(FLAT_TOLERANCE))
        else:
            facets, b, flat = self._check_facets(live, levels)
            c = self._check_completeness(sums, facets, live)
        factor = within(a * b * c, self._tolerance, "the steps together leave a gap")
        shortfalls = ((held / met).upper() for held, met in zip(self._held, levels, strict=True))
        most = {self._part["axes"][j]: _float_above(flat[j]) for j in sorted(flat)}
        return Proved(_float_above(max([factor, *shortfalls]) - 1), most)

    def _check_vertices(self) -> tuple[list[Point], arb, Point]:
        """The vertices, the a of V ⊆ a·R, and the held exponents that every policy meets."""
        vertices, exponents, levels = [], [], [arb(held).lower() for held in self._held]
        for place, vertex in self._each("vertex", self._part["vertices"]):
            with at(place):
                fields(vertex, ["point", "policy"] + ["simplices"] * self._is_polar)
                point = [*map(arb, vector(vertex["point"], self._width))]
                found = self._true.reached(vertex["policy"])
                for k, met in enumerate(found[self._width :]):
                    claim(met > 0, "its policy does not meet the slice")
                    within(
                        self._held[k] / met, self._tolerance, "its policy does not meet the slice"
                    )
                    levels[k] = min(levels[k], met)
            vertices.append(symmetry.falling(point, self._classes))
            exponents.append(symmetry.falling(found[: self._width], self._classes))
        most = {members[0]: max(e[members[0]] for e in exponents) for members in self._classes}
        extent, a = [most[self._class_of(j)[0]] for j in range(self._width)], arb(1)
        for index, (point, found) in enumerate(zip(vertices, exponents, strict=True)):
            with at(f"vertex {index}"):
                factor = 1 + shortfall(point, found, extent)
                a = max(a, within(factor, self._tolerance, "its policy falls short of it"))
        return vertices, a, levels

    def _check_facets(
        self, live: set[int], levels: Point
    ) -> tuple[list[Point | None], arb, dict[int, arb]]:
        """Each facet as the h of h·e ≤ 1, the b of R ⊆ b·H, and a bound on each flat axis.

        The facet of a flat axis, e_j ≤ 0, has no such h, and is given as None.
        """
        has_simplices = not self._is_polar and "chamber" not in self._part
        keys = ["normal", "offset", "prices"] + ["simplices"] * has_simplices
        flat_bound = max([FLAT_TOLERANCE, *(FLAT_SHARE_OF_LEVEL * held for held in self._held)])
        facets: list[Point | None] = []
        flat: dict[int, arb] = {}
        b = arb(1)
        for place, facet in self._each("facet", self._part["facets"]):
            with at(place):
                normal = vector(fields(facet, keys)["normal"], self._width)
                offset = number(facet["offset"])
                bound = self._true.bound(normal, facet["prices"], levels)
                support = [j for j, weight in enumerate(normal) if weight]
                if offset == 0 and len(support) == 1 and support[0] not in live:
                    most = max((bound / sum(normal)).upper(), arb(FLAT_TOLERANCE).upper())
                    claim(bound / sum(normal) <= flat_bound, "its axis is not flat")
                    claim(not facet.get("simplices"), "it is flat, and cannot hold simplices")
                    flat |= dict.fromkeys(self._class_of(support[0]), most)
                    facets.append(None)
                    continue
                claim(offset > 0, "its offset is not positive")
                room = within(bound / offset, self._tolerance, "its prices leave room beyond it")
                b = max(b, room)
                facets.append(symmetry.falling([arb(w / offset) for w in normal], self._classes))
        claim(len(flat) + len(live) == self._width, "a flat axis has no facet")
        return facets, b, flat

    def _check_completeness(
        self, points: list[Point], facets: list[Point | None], live: set[int]
    ) -> arb:
        """The c of H ⊆ c·V. With a symmetry, `points` are the vertices' partial sums."""
        kind, holders, implied = "facet", self._part["facets"], arb(1)
        if "chamber" in self._part:
            kind, holders = "chamber inequality", self._part["chamber"]
            facets, implied = self._check_chamber(facets, live)
        normals = [normal or [arb(0)] * self._width for normal in facets]
        if self._is_polar:
            kind, holders, points, normals = "vertex", self._part["vertices"], normals, points
        cover, c = Cover(points, live), arb(1)
        for (place, holder), normal in zip(self._each(kind, holders), normals, strict=True):
            with at(place):
                stretch = cover.add(normal, holder["simplices"])
                complaint = "it lies beyond the vertices that span it"
                if self._is_polar:
                    complaint = "the facets that meet there lie beyond it"
                c = max(c, within(stretch, self._tolerance, complaint))
        others = "vertices" if self._is_polar else "facets"
        claim(cover.is_closed, f"the {others} do not close up, so one is missing")
        return c * implied

    def _check_chamber(
        self, facets: list[Point | None], live: set[int]
    ) -> tuple[list[Point | None], arb]:
        """The chamber's inequalities u·s ≤ 1, and a factor within which the facets imply all."""
        sums = [h and symmetry.partial_sums(h, self._classes) for h in facets]
        keys = ["weights", "implied_by"] + ["simplices"] * (not self._is_polar)
        inequalities: list[Point | None] = []
        factor = arb(1)
        for place, entry in self._each("chamber inequality", self._part["chamber"]):
            with at(place):
                weights = [*map(arb, vector(fields(entry, keys)["weights"], self._width))]
                size = symmetry.implied_factor(
                    weights, entry["implied_by"], sums, self._classes, live
                )
                complaint = "the listed facets reach beyond the vertices there"
                factor = max(factor, within(size, self._tolerance, complaint))
                inequalities.append(weights)
        return inequalities, factor

    def _images(self) -> list[Point]:
        model, m = self._setting.model, self._states[0]
        claim(self._setting.corners, "it has neither facets nor V_c")
        truths = [*map(model.hypotheses.index, self._part["axes"])]
        return [
            [sum((x * model.divergence(s, m, t) for s, x in corner), arb(0)) for t in truths]
            for corner in self._setting.corners
        ]

    def _class_of(self, axis: int) -> Sequence[int]:
        return next(members for members in self._classes if axis in members)

    def _each(self, kind: str, entries: Sequence[Any]) -> Iterator[tuple[str, Any]]:
        """Each entry with its name for messages, while reporting progress."""
        for index, entry in enumerate(items(entries)):
            if index % ENTRIES_PER_REPORT == 0:
                place = f"{self._title}, {kind} {index + 1:,}"
                self._setting.progress(f"Checking the certificate: {place} of {len(entries):,}")
            yield f"{kind} {index}", entry


def _float_above(value: arb) -> float:
    return 0.0 if value.is_zero() else math.nextafter(float(value.upper()), math.inf)
