"""The two checks that do as the paper does. Neither uses the tracer's solvers or its program.

Proposition 1: map V_c to exponents, close downward, take the hull, compare. With states, each true
state has a hull of its own, with an axis for each rival state, and the region is the intersection.
Theorem 1: solve its program in CVXPY along the normals of the listed facets.
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from regionlab.geometry.enumeration import Allowance
from regionlab.geometry.mixtures import excess, mixtures_above, pareto_rows
from regionlab.model.coordinates import coordinate_count, observable_availability
from regionlab.model.document import model_to_json
from regionlab.model.values import Floats
from regionlab.programs.exact_set import ConstraintVertices, constraint_vertices
from regionlab.programs.oracles.protocol import Pairs
from regionlab.programs.units import per_nat
from regionlab.proof.checker.intervals import FLAT_TOLERANCE, precision
from regionlab.proof.checker.model import ExactModel, Sources
from regionlab.proof.claims import own_states, shortest_lists, views_of
from regionlab.proof.evidence.prices import cap_weights
from regionlab.region.problem import ViewProblem
from regionlab.region.result import Region, SubRegion
from regionlab.support.errors import TooLargeError
from regionlab.support.progress import report_progress

POINTS_PER_STEP = 256
# A solve's work is the coordinates of each copy of C, once more for every SETS available sets, and
# OVERHEAD. All solves together get WORK, about a second. One is made in any case, up to MOST_WORK.
SETS, OVERHEAD = 256, 500
WORK, MOST_WORK = 100_000, 500_000
SEED = 0
# For a sub-region that lists no facets.
RANDOM_DIRECTIONS = 50


@dataclass(frozen=True)
class HullComparison:
    """One sub-region, as the hull of V_c's images and as listed.

    Attributes:
        extreme: The members of V_c that matter, one for each Pareto vertex of that hull. With
            states, those that are mixed to reach the listed vertices.
        hull_excess: How far that hull sticks out of the listed region, as a factor less 1.
        traced_excess: How far the listed region sticks out of that hull, likewise.
    """

    extreme: tuple[int, ...]
    hull_excess: float
    traced_excess: float

    @property
    def difference(self) -> float:
        return max(self.hull_excess, self.traced_excess)


@dataclass(frozen=True, eq=False, repr=False)
class Enumeration:
    """V_c, the vertices of the constraint set, and how their images compare with the region.

    Attributes:
        vertices: V_c, in exact fractions.
        comparisons: By declared hypothesis, how the images' hull and the listed one differ.
        allowed: The largest `difference` at which they count as the same.
    """

    vertices: ConstraintVertices
    comparisons: dict[str, HullComparison]
    allowed: float

    @property
    def holds(self) -> bool:
        """Whether each listed sub-region is the hull of the images, as Proposition 1 says."""
        return self.difference <= self.allowed

    @property
    def difference(self) -> float:
        """The largest factor by which either hull sticks out of the other, less 1."""
        return max(comparison.difference for comparison in self.comparisons.values())

    @property
    def sizes(self) -> str:
        """How many vertices C has, and how many of them matter, as a sentence."""
        count, matter = len(self.vertices), len(self.extreme)
        noun, verb = "vertex" if count == 1 else "vertices", "matters" if matter == 1 else "matter"
        return f"C has {count:,} {noun}, and {matter:,} of them {verb}."

    @property
    def extreme(self) -> set[int]:
        """The members of V_c that matter to some sub-region."""
        return {index for c in self.comparisons.values() for index in c.extreme}


def compare_with_images(
    region: Region, copies: Mapping[str, Any], allowance: Allowance, allowed: float
) -> Enumeration:
    """`copies` are the proved relabellings, as in a certificate. Raises `TooLargeError`, with the
    reason, where V_c is not listed."""
    if any(part.held for part in region.values()):
        raise TooLargeError("a slice's vertices are not images of it.")
    if not all(part.lists_vertices for part in region.values()):
        raise TooLargeError("the region's own vertices are too many to compare with it.")
    added = region.constraints.rows if region.constraints else None
    listed = constraint_vertices(region.model, added or (), allowance)
    model, views = ExactModel(model_to_json(region.model)), views_of(region)
    found = {m: _compare(model, listed, region[m], views[m]) for m in region if m not in copies}
    for declared, copy in copies.items():
        report_progress(f"Relabelling V_c for {declared}")
        found[declared] = _relabelled(found[copy["declared"]], listed, copy["sources"])
    return Enumeration(listed, {declared: found[declared] for declared in region}, allowed)


def _compare(
    model: ExactModel, listed: ConstraintVertices, part: SubRegion, view: ViewProblem
) -> HullComparison:
    lists = part.polytope.scaled(1 / per_nat(part.unit))
    selections = [frozenset(coordinate.select) for coordinate in listed.coordinates]
    normals = lists.normals if lists.lists_facets else lists.pareto_vertices[:0]
    extreme, reach, hull_excess, traced_excess = set(), np.zeros(len(normals)), 0.0, 0.0
    for (pairs, axes, _), weights in cap_weights(view, normals):
        report_progress(f"Taking the hull of V_c's images: {part.title}")
        images = listed.frequencies @ divergence_table(model, selections, pairs)
        images[(images <= float(FLAT_TOLERANCE)) & (lists.extent[axes] == 0)] = 0
        vertices = lists.pareto_vertices[:, axes]
        if model.is_plain:
            rows = pareto_rows(images).tolist()
        else:
            rows = list(set().union(*mixtures_above(vertices, images)))
        extreme.update(rows)
        traced_excess = max(traced_excess, excess(vertices, images[rows]))
        steps = np.array_split(images, 1 + len(images) // POINTS_PER_STEP)
        reach += np.max([(some @ weights.T).max(axis=0) for some in steps], axis=0)
        if not lists.lists_facets:
            hull_excess = excess(images[rows], vertices)
    if lists.lists_facets and (beyond := reach > lists.offsets).any():
        with np.errstate(divide="ignore"):
            hull_excess = float((reach[beyond] / lists.offsets[beyond]).max()) - 1
    return HullComparison(tuple(sorted(extreme)), hull_excess, traced_excess)


def _relabelled(
    comparison: HullComparison, listed: ConstraintVertices, moves: Mapping[str, str]
) -> HullComparison:
    """For a sub-region that is the compared one, with these sources in place of those."""

    def moved(names: tuple[str, ...]) -> Sources:
        return frozenset(moves.get(name, name) for name in names)

    coordinates = listed.coordinates
    column = {(frozenset(c.available), frozenset(c.select)): k for k, c in enumerate(coordinates)}
    image = [column[moved(c.available), moved(c.select)] for c in coordinates]
    vertices = ({image[k]: x for k, x in listed.vertices[v].items()} for v in comparison.extreme)
    return replace(comparison, extreme=tuple(sorted(map(listed.position, vertices))))


def divergence_table(model: ExactModel, selections: Sequence[Sources], pairs: Pairs) -> Floats:
    """[selection, state pair], from the checker's enclosures."""
    with precision():
        gains = [[float(model.divergence(s, *pair)) for pair in pairs] for s in selections]
    return np.reshape(gains, (len(selections), len(pairs)))


@dataclass(frozen=True)
class ProgramCheck:
    """How the optima of Theorem 1's program compare with the listed region.

    Attributes:
        solves: Along how many directions it was solved.
        directions: How many there are: the listed facets' normals, one for each orbit, and random
            ones where no facets are listed. If `solves` is less, those were drawn with the seed 0.
        largest_difference: The most by which an optimum and the listed value differ, relatively.
    """

    solves: int
    directions: int
    largest_difference: float


def check_program(region: Region) -> ProgramCheck | None:
    """None if the model is too large to expand into C's coordinates."""
    report_progress("Stating Theorem 1's program in CVXPY")
    model = region.model
    copies = max(len(own_states(part, model)) for part in region.subregions)
    rounds = 1 + copies * observable_availability(model).set_count // SETS
    if (work := copies * coordinate_count(model) * rounds + OVERHEAD) > MOST_WORK:
        return None
    views, random = views_of(region, "cvxpy"), np.random.default_rng(SEED)
    listed = {name: _directions(part, random) for name, part in region.items() if part.axes}
    every = [(name, row) for name, (_, values) in listed.items() for row in range(len(values))]
    drawn = sorted(random.permutation(len(every))[: max(1, WORK // work)])
    oracles: dict[str, Any] = {}
    differences: list[float] = []
    for name, row in (every[k] for k in drawn):
        report_progress(f"Solving with CVXPY: {len(differences) + 1} of {len(drawn)}")
        oracles = {name: oracles.get(name) or views[name].oracle()}
        normal, value = (column[row] for column in listed[name])
        # A slice or added rows can leave almost nothing of an axis. HiGHS's error does not shrink
        # with it, and stays relative to the units in which the program is stated.
        unit = max(value, *(normal * oracles[name].scale[: len(normal)]))
        differences.append(abs(oracles[name].maximize(normal[None]).bounds[0] - value) / unit)
    return ProgramCheck(len(drawn), len(every), float(np.max(differences, initial=0)))


def _directions(part: SubRegion, random: np.random.Generator) -> tuple[Floats, Floats]:
    """Normals, and how far the lists reach along each, in nats."""
    lists, _ = shortest_lists(part)
    if lists.lists_facets:
        return lists.normals, lists.offsets
    normals = random.exponential(size=(RANDOM_DIRECTIONS, len(part.axes))) ** 2
    normals /= np.where(lists.extent > 0, lists.extent, 1)
    return normals, (lists.pareto_vertices @ normals.T).max(axis=0)
