"""What a region says beyond its certificate: its gap, its full lists, and its other policies.

A certificate proves a set. These checks tie the rest of a `Region` to that set, and each raises
`FalseProof`.
"""

import math
from collections import Counter
from collections.abc import Mapping

import numpy as np

from regionlab.model.values import Bools, Floats
from regionlab.programs.units import per_nat
from regionlab.proof.checker.intervals import precision
from regionlab.proof.checker.model import ExactModel, Sources
from regionlab.proof.checker.policies import feasible_rates
from regionlab.proof.checker.reading import FalseProof, at, claim
from regionlab.proof.checker.sub_region import Proved
from regionlab.proof.gauge import HullGauge, scaled_to_one
from regionlab.proof.lists import Lists, full_lists, shortest_lists, unit_normals
from regionlab.region.result import Region, SubRegion
from regionlab.region.symmetry.orbits import Orbits
from regionlab.support.tolerances import ACCURACY

# A listed row is needless only if the others make it up to within this. Tracing leaves more.
ROUNDING = 1e-13
SCORES_PER_STEP = 4_000_000


def check_parts_fit(region: Region, part: SubRegion) -> None:
    """Needed before anything else is read from a region that was put together by hand."""
    is_alike = (part.unit, part.constraints) == (region.unit, region.constraints)
    claim(is_alike, "its unit or added constraints are not those of the rest")
    listed: list[SubRegion | Orbits] = [] if part.orbits is None else [part.orbits]
    for holder in listed + [part] * part.lists_vertices:
        claim(len(holder.policies) == len(holder.pareto_vertices), "a vertex has no policy")
    for holder in listed + [part] * part.lists_facets:
        claim(len(holder.outer_offsets) == len(holder.offsets), "a facet has no outer offset")


def is_relabelled(origin: SubRegion, part: SubRegion, moves: Mapping[str, str]) -> bool:
    """Whether the lists of `part` are exactly those of `origin`, with the truths so renamed."""
    old, new = shortest_lists(origin), shortest_lists(part)
    renamed = [moves.get(truth, truth) for truth in old.axes]
    if set(renamed) != set(new.axes) or part.gap != origin.gap:
        return False
    column = {truth: j for j, truth in enumerate(renamed)}
    order = [column[truth] for truth in new.axes]
    if {frozenset(order[j] for j in c) for c in new.classes} != set(map(frozenset, old.classes)):
        return False
    for was, now in (old.vertices, new.vertices), (old.facets, new.facets):
        if was is None or now is None:
            if was is not now:
                return False
            continue
        moved = np.hstack([was[:, order], was[:, len(order) :]])
        if _tally(new.falling(moved)) != _tally(new.falling(now)):
            return False
    return True


def check_full_lists(part: SubRegion) -> None:
    """Where there are orbits, a full list holds each of their members once, and nothing else."""
    if part.orbits is None:
        return
    orbits, full = shortest_lists(part), full_lists(part)
    for kind, members, rows in (
        ("vertices", orbits.vertices, full.vertices),
        ("facets", orbits.facets, full.facets),
    ):
        if rows is not None and members is not None:
            sizes = {_key(row): orbit_size(row, orbits.classes) for row in orbits.falling(members)}
            is_whole = _tally(orbits.falling(rows)) == sizes and len(_tally(rows)) == len(rows)
            claim(is_whole, f"its {kind} are not those that its orbits give")


def orbit_size(row: Floats | list[float], classes: list[list[int]]) -> int:
    size = 1
    for members in classes:
        repeats = Counter(row[j] for j in members).values()
        size *= math.factorial(len(members)) // math.prod(map(math.factorial, repeats))
    return size


def check_bounds(part: SubRegion, proved: Proved) -> None:
    """The stated gap and outer offsets hold, and normals sum to 1, on which `max_min` rests."""
    room = (1 + part.gap) * (1 + ACCURACY)
    claim(1 + proved.gap <= room, f"it states a gap of {part.gap:.3g}, not {proved.gap:.3g}")
    facets = shortest_lists(part).facets
    if facets is None:
        return
    normals, offsets, outer = facets[:, :-2], facets[:, -2], facets[:, -1]
    claim((abs(normals.sum(axis=1) - 1) <= ACCURACY).all(), "a facet's normal does not sum to 1")
    claim((outer <= offsets * room).all(), "an outer offset lies beyond its stated gap")
    if proved.supports:  # A copy has none, and its facets are its original's.
        holds = np.array(proved.supports) <= outer * (1 + ACCURACY)
        claim(holds[offsets > 0].all(), "an outer offset cuts into the true region")


class PolicyCheck:
    """For the policies that a certificate leaves out: those of copies and of whole orbits, and
    those that it replaces by a priority order."""

    def __init__(self, model: ExactModel) -> None:
        self._model = model
        self._divergences: dict[tuple[Sources, tuple[int, ...]], Floats] = {}

    def check(self, part: SubRegion) -> None:
        """Each lies in C and reaches its own vertex, with the axes in the stated order."""
        m, *axes = map(self._model.hypotheses.index, [part.declared, *part.axes])
        rounding = ACCURACY * part.extent / per_nat(part.unit)
        for lists in [full_lists(part), *([shortest_lists(part)] if part.orbits else [])]:
            if lists.vertices is None:
                continue
            for index, (vertex, policy) in enumerate(
                zip(lists.vertices, lists.policies, strict=True)
            ):
                with at(f"vertex {index}"), precision():
                    rates = feasible_rates(self._model, policy.to_json()).items()
                    reached = sum(float(rate) * self._row(s, m)[axes] for s, rate in rates)
                    claim((vertex <= reached + rounding).all(), "its policy falls short of it")

    def _row(self, selection: Sources, m: int) -> Floats:
        """D(m ‖ θ) for every θ. Hypotheses with the same laws share it."""
        model = self._model
        key = selection, model.kinds(selection, m)
        if key not in self._divergences:
            row = [model.divergence(selection, m, t) for t in range(len(model.hypotheses))]
            self._divergences[key] = np.array(row, dtype=float)
        return self._divergences[key]


def check_nothing_needless(part: SubRegion) -> None:
    """No listed vertex lies below the others' hull, and no listed facet follows from the others."""
    lists = shortest_lists(part)
    if lists.vertices is None:
        return
    vertices = lists.falling(lists.vertices)
    claim(len(_tally(vertices)) == len(vertices), "it lists a vertex twice")
    normals, solid = vertices[:0], np.zeros(0, np.int64)
    if lists.facets is not None:
        facets = lists.falling(lists.facets)
        claim(len(_tally(facets[:, :-1])) == len(facets), "it lists a facet twice")
        solid = np.flatnonzero(facets[:, -2] > 0)
        normals = unit_normals(facets[solid]) * (lists.partial_sums(vertices).max(axis=0) > 0)
    if (index := _needless(lists, vertices, normals)) is not None:
        raise FalseProof(f"vertex {index} is no Pareto vertex: the others reach it")
    if (index := _needless(lists, normals, vertices)) is not None:
        raise FalseProof(f"facet {solid[index]} is no facet: the others imply it")


def _needless(lists: Lists, rows: Floats, planes: Floats) -> int | None:
    """A row that lies below the hull of the other rows' orbits, if there is one.

    The rows are vertices and the planes facets h·x ≤ 1, or the other way round.
    """
    if len(rows) < 2:
        return None
    if not rows.any():
        return 0
    [points] = scaled_to_one(lists.partial_sums(rows))
    doubtful = ~_is_exposed(rows, planes)
    hull = HullGauge(points, range(len(points)) if doubtful.any() else ())
    for index in np.flatnonzero(doubtful).tolist():
        with hull.without(index):
            shares = hull.mixture(points[index])
        if shares.sum() <= 1 + ROUNDING and (points[index] <= shares @ points + ROUNDING).all():
            return int(index)
    return None


def _is_exposed(rows: Floats, planes: Floats) -> Bools:
    """Whether each row is alone the furthest along the mean of the planes that it lies on."""
    is_exposed = np.zeros(len(rows), dtype=bool)
    step = max(1, SCORES_PER_STEP // max(len(rows), len(planes)))
    for start in range(0, len(rows), step):
        some = rows[start : start + step]
        directions = ((some @ planes.T >= 1 - ACCURACY) @ planes) * (some > 0)
        own = (directions * some).sum(axis=1, keepdims=True)
        as_far = directions @ rows.T >= own * (1 - ROUNDING)
        is_exposed[start : start + step] = as_far.sum(axis=1) == 1
    return is_exposed


def _tally(rows: Floats) -> Counter[bytes]:
    return Counter(map(_key, rows))


def _key(row: Floats) -> bytes:
    return (row + 0.0).tobytes()  # Adding 0 makes one zero of −0 and +0.
