"""The proof for one declared hypothesis.

Let R be the true sub-region, or its projection or slice. Let V be the down-closed hull of the
listed vertices, and H the points e ≥ 0 under the listed facets. Then

    V ⊆ a·R   by a policy for each vertex,
    R ⊆ b·H   by prices for each facet,
    H ⊆ c·V   by the simplices of `cover.py`.

So each of the three sets lies within 1 + gap = a·b·c times each other one. With a symmetry, each
listed vertex and facet stands for its orbit, and `chamber.py` gives the last step. Without facets,
`corners.py` gives R ⊆ b·V.

Two exceptions. On an axis where every listed vertex is 0, R may reach a tiny stated value. And a
slice's levels are floats, which can lie just outside the region, so R is the slice at the levels
that every listed policy meets. Those lie within the gap of the stated ones.
"""

import math
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from typing import Any

from flint import arb, fmpq

from regionlab.proof.checker import chamber
from regionlab.proof.checker.bounds import DualBounds
from regionlab.proof.checker.corners import Corner, hull_factor
from regionlab.proof.checker.cover import Cover
from regionlab.proof.checker.intervals import FLAT_TOLERANCE, shortfall, within
from regionlab.proof.checker.model import ExactModel
from regionlab.proof.checker.policies import feasible_rates, reached
from regionlab.proof.checker.reading import (
    amount,
    at,
    claim,
    fields,
    items,
    names,
    number,
    table,
    vector,
)
from regionlab.proof.checker.symmetry import Symmetries

# In a slice, rounding in the levels can leave a flat axis this share of the highest level.
FLAT_SHARE_OF_LEVEL = fmpq(1, 10**9)
ENTRIES_PER_REPORT = 100

Point = list[arb]


@dataclass(frozen=True)
class Proved:
    """Upper bounds, in nats, on each axis listed as `flat` and on each facet's normal·e."""

    gap: float
    flat: dict[str, float]
    supports: list[float]


@dataclass(frozen=True)
class Setting:
    """What the sub-regions of one certificate share. `corners` is V_c, or empty if not given."""

    model: ExactModel
    symmetries: Symmetries
    corners: list[Corner]
    tolerance: float
    progress: Callable[[str], None]


class PolytopeProof(ABC):
    """The steps that do not depend on whose exponents the axes are."""

    def __init__(self, setting: Setting, part: dict[str, Any], title: str) -> None:
        self._setting, self._model, self._tolerance = setting, setting.model, setting.tolerance
        self._part, self._title, self._width = part, title, len(names(part["axes"]))
        claim(items(part["vertices"]), "it lists no vertex")
        self._is_polar = "facets" in part and "simplices" in table(part["vertices"][0])
        self._classes: chamber.Classes = [[j] for j in range(self._width)]
        self._supports: list[float] = []

    @abstractmethod
    def _bound(self, normal: list[fmpq], facet: dict[str, Any]) -> arb:
        """An upper bound on normal·e over R, from the facet's prices."""

    def _point(self, vertex: Any, evidence: str) -> Point:
        keys = ["point", evidence] + ["simplices"] * self._is_polar
        return [*map(arb, vector(fields(vertex, keys)["point"], self._width))]

    def _reach(
        self, vertices: list[Point], exponents: list[Point], classes: chamber.Classes
    ) -> arb:
        """An a with each vertex in a·R, given the exponents of a policy for each."""
        extent = [arb(0)] * len(vertices[0])
        for members in classes:
            most = max(e[members[0]].lower() for e in exponents)
            for j in members:
                extent[j] = most
        a = arb(1)
        for index, (vertex, found) in enumerate(zip(vertices, exponents, strict=True)):
            with at(f"vertex {index}"):
                factor = 1 + shortfall(vertex, found, extent)
                a = max(a, within(factor, self._tolerance, "its policy falls short of it"))
        return a

    def _check_facets(
        self, live: set[int], flat_bound: fmpq, extra_keys: Sequence[str] = ()
    ) -> tuple[list[Point | None], arb, dict[int, arb]]:
        """Each facet as the h of h·e ≤ 1, the b of R ⊆ b·H, and a bound on each flat axis.

        The facet of a flat axis, e_j ≤ 0, has no such h, and is given as None.
        """
        has_simplices = not self._is_polar and "chamber" not in self._part
        keys = ["normal", "offset", "prices", *extra_keys] + ["simplices"] * has_simplices
        facets: list[Point | None] = []
        flat: dict[int, arb] = {}
        b = arb(1)
        for place, facet in self._each("facet", self._part["facets"]):
            with at(place):
                normal = vector(fields(facet, keys)["normal"], self._width)
                offset, bound = number(facet["offset"]), self._bound(normal, facet)
                self._supports.append(_float_above(bound))
                support = [j for j, weight in enumerate(normal) if weight]
                if offset == 0 and len(support) == 1 and support[0] not in live:
                    most = (bound / sum(normal)).upper()
                    claim(most <= flat_bound, "its axis is not flat")
                    claim(not facet.get("simplices"), "it is flat, and cannot hold simplices")
                    members = next(members for members in self._classes if support[0] in members)
                    flat |= dict.fromkeys(members, max(most, arb(FLAT_TOLERANCE).upper()))
                    facets.append(None)
                    continue
                claim(offset > 0, "its offset is not positive")
                room = within(bound / offset, self._tolerance, "its prices leave room beyond it")
                b = max(b, room)
                facets.append(chamber.falling([arb(w / offset) for w in normal], self._classes))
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
        sums = [h and chamber.partial_sums(h, self._classes) for h in facets]
        keys = ["weights", "implied_by"] + ["simplices"] * (not self._is_polar)
        inequalities: list[Point | None] = []
        factor = arb(1)
        for place, entry in self._each("chamber inequality", self._part["chamber"]):
            with at(place):
                weights = [*map(arb, vector(fields(entry, keys)["weights"], self._width))]
                size = chamber.implied_factor(
                    weights, entry["implied_by"], sums, self._classes, live
                )
                complaint = "the listed facets reach beyond the vertices there"
                factor = max(factor, within(size, self._tolerance, complaint))
                inequalities.append(weights)
        return inequalities, factor

    def _proved(self, factor: arb, flat: dict[int, arb], least: Sequence[arb] = ()) -> Proved:
        """`factor` is a·b·c. The gap also covers each of the factors `least`."""
        factor = within(factor, self._tolerance, "the steps together leave a gap")
        gap = max([factor, *(ratio.upper() for ratio in least)]) - 1
        most = {self._part["axes"][j]: _float_above(flat[j]) for j in sorted(flat)}
        return Proved(_float_above(gap), most, self._supports)

    def _each(self, kind: str, entries: Sequence[Any]) -> Iterator[tuple[str, Any]]:
        """Each entry with its name for messages, while reporting progress."""
        for index, entry in enumerate(items(entries)):
            if index % ENTRIES_PER_REPORT == 0:
                place = f"{self._title}, {kind} {index + 1:,}"
                self._setting.progress(f"Checking the certificate: {place} of {len(entries):,}")
            yield f"{kind} {index}", entry


def live_axes(points: list[Point]) -> set[int]:
    """Those on which some point is positive."""
    return {j for point in points for j, value in enumerate(point) if not value.is_zero()}


class SubRegionProof(PolytopeProof):
    def __init__(self, setting: Setting, part: dict[str, Any]) -> None:
        optional = ["held", "unbounded_by", "bounded_by"]
        if "mixtures" in part:
            route = ["mixtures"]
        else:
            route = ["facets", "symmetry", "chamber"] if "symmetry" in part else ["facets"]
        fields(part, ["declared", "axes", "unbounded", "vertices", *route], optional)
        super().__init__(setting, part, f"declare {part['declared']}")
        position = self._model.hypotheses.index
        self._m = position(part["declared"])
        self._axes = [*map(position, names(part["axes"]))]
        self._held = {position(t): amount(e) for t, e in table(part.get("held", {})).items()}
        claim(not self._held or route == ["facets"], "a slice needs its facets in full")
        claim(all(self._held.values()), "it holds an exponent at 0")
        if "symmetry" in part:
            self._classes = chamber.confirmed_classes(
                setting.symmetries, self._m, part["axes"], part["symmetry"]
            )

    def prove(self) -> Proved:
        self._check_unbounded()
        vertices, a, levels = self._check_vertices()
        self._bounds = bounds = DualBounds(self._model, self._m, self._axes, levels)
        if bounds.ruling_out:
            is_bounded = bounds.never_samples(self._part.get("bounded_by", []))
            claim(is_bounded, "an exponent that it lists as bounded is not shown to be so")
        sums = [chamber.partial_sums(vertex, self._classes) for vertex in vertices]
        live = live_axes(sums)
        if "mixtures" in self._part:
            b = hull_factor(self._images(), self._part["mixtures"], vertices, self._tolerance)
            c, flat = arb(1), dict.fromkeys(set(range(self._width)) - live, arb(FLAT_TOLERANCE))
        else:
            by_level = (FLAT_SHARE_OF_LEVEL * e for e in self._held.values())
            facets, b, flat = self._check_facets(live, max([FLAT_TOLERANCE, *by_level]))
            c = self._check_completeness(sums, facets, live)
        shortfalls = [self._held[theta] / level for theta, level in levels.items()]
        return self._proved(a * b * c, flat, shortfalls)

    def _bound(self, normal: list[fmpq], facet: dict[str, Any]) -> arb:
        return self._bounds.bound(normal, facet["prices"])

    def _check_unbounded(self) -> None:
        """Some policy in C must sample a selection whose divergence is infinite."""
        model, sampled = self._model, set(self._model.usable)
        if model.added:
            with at("unbounded_by"):
                policies = items(self._part.get("unbounded_by", []))
                sampled = {s for policy in policies for s in feasible_rates(model, policy)}
        for truth in self._part["unbounded"]:
            theta = model.hypotheses.index(truth)
            is_unbounded = any(model.rules_out(s, self._m, theta) for s in sampled)
            claim(is_unbounded, f"the exponent against {truth} is not shown to be unbounded")

    def _check_vertices(self) -> tuple[list[Point], arb, dict[int, arb]]:
        """The vertices, the a of V ⊆ a·R, and the held exponents that every policy meets."""
        vertices, exponents = [], []
        levels = {theta: arb(level).lower() for theta, level in self._held.items()}
        for place, vertex in self._each("vertex", self._part["vertices"]):
            with at(place):
                point = self._point(vertex, "policy")
                found = reached(self._model, vertex["policy"], self._m, [*self._axes, *levels])
                for (theta, level), met in zip(
                    self._held.items(), found[self._width :], strict=True
                ):
                    claim(met > 0, "its policy does not meet the slice")
                    within(level / met, self._tolerance, "its policy does not meet the slice")
                    levels[theta] = min(levels[theta], met.lower())
            vertices.append(chamber.falling(point, self._classes))
            exponents.append(chamber.falling(found[: self._width], self._classes))
        return vertices, self._reach(vertices, exponents, self._classes), levels

    def _images(self) -> list[Point]:
        claim(self._setting.corners, "it has neither facets nor V_c")
        divergence = self._model.divergence
        return [
            [
                sum((x * divergence(s, self._m, theta) for s, x in corner), arb(0))
                for theta in self._axes
            ]
            for corner in self._setting.corners
        ]


def _float_above(value: arb) -> float:
    return 0.0 if value.is_zero() else math.nextafter(float(value.upper()), math.inf)
