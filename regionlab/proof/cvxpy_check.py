"""Theorem 1 taken literally: its program in CVXPY, solved along the normals of the listed facets.

The tracer uses other solvers on other forms of the program, so this checks those too.
"""

from dataclasses import dataclass

import numpy as np

from regionlab.model.values import Floats
from regionlab.programs.oracles.choice import OracleMaker
from regionlab.programs.units import per_nat
from regionlab.proof.claims import shortest_lists
from regionlab.region.result import Region, SubRegion
from regionlab.support.progress import report_progress

# A solve takes time for each coordinate of C, and as much again as OVERHEAD of them. All solves
# together get WORK coordinates, which is about a second, but at least one is made.
WORK, OVERHEAD = 100_000, 500
SEED = 0
# For a sub-region that lists no facets.
RANDOM_DIRECTIONS = 50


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

    @property
    def is_sample(self) -> bool:
        return self.solves < self.directions


def check_program(region: Region) -> ProgramCheck:
    """Raises `TooLargeError` if the model cannot be expanded into C's coordinates."""
    report_progress("Stating Theorem 1's program in CVXPY")
    maker, random = (
        OracleMaker(region.model, "cvxpy", region.constraints),
        np.random.default_rng(SEED),
    )
    most = max(1, WORK // (len(maker.constraint_set.coordinates) + OVERHEAD))
    parts = [part for part in region.subregions if part.axes]
    listed = [_directions(part, random) for part in parts]
    owners = np.repeat(range(len(parts)), [len(values) for _, values in listed])
    is_drawn = random.permutation(len(owners)) < most
    largest = 0.0
    for position, (part, (normals, values)) in enumerate(zip(parts, listed, strict=True)):
        if (drawn := is_drawn[owners == position]).any():
            largest = max(largest, _difference(maker, part, normals[drawn], values[drawn]))
    return ProgramCheck(int(is_drawn.sum()), len(owners), largest)


def _directions(part: SubRegion, random: np.random.Generator) -> tuple[Floats, Floats]:
    """Normals, and how far the lists reach along each, in nats."""
    lists, _ = shortest_lists(part)
    if lists.lists_facets:
        return lists.normals, lists.offsets
    normals = random.exponential(size=(RANDOM_DIRECTIONS, len(part.axes))) ** 2
    normals /= np.where(lists.extent > 0, lists.extent, 1)
    return normals, (lists.pareto_vertices @ normals.T).max(axis=0)


def _difference(maker: OracleMaker, part: SubRegion, normals: Floats, values: Floats) -> float:
    index = maker.model.hypothesis_index
    pairs = [(index(part.declared), index(truth)) for truth in part.axes]
    floors = {
        (index(part.declared), index(t)): e / per_nat(part.unit) for t, e in part.held.items()
    }
    oracle, optima = maker(pairs, floors), np.zeros(len(normals))
    for row, normal in enumerate(normals):
        report_progress(f"{part.title}: solving with CVXPY, {row + 1} of {len(normals)}")
        optima[row] = oracle.maximize(normal[None]).bounds[0]
    # A slice or added rows can leave almost nothing of an axis. HiGHS's error does not shrink with
    # it, and stays relative to the units in which the program is stated.
    _, units = maker.constraint_set.exponents(pairs, closed=maker.closed_pairs)
    return float((abs(optima - values) / np.maximum(values, (normals * units).max(axis=1))).max())
