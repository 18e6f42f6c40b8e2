"""Theorem 1 taken literally: its program in CVXPY, solved along the normals of the listed facets.

The tracer uses other solvers on other forms of the program, so this checks those too.
"""

from dataclasses import dataclass
from typing import Any

import numpy as np

from regionlab.model.coordinates import coordinate_count
from regionlab.model.observable import observable_availability
from regionlab.model.values import Floats
from regionlab.proof.claims import own_states, shortest_lists, views_of
from regionlab.region.result import Region, SubRegion
from regionlab.support.errors import TooLargeError
from regionlab.support.progress import report_progress

# A solve's work is the coordinates of each copy of C, once more for every SETS available sets, and
# OVERHEAD. All solves together get WORK, about a second. One is made in any case, up to MOST_WORK.
SETS, OVERHEAD = 256, 500
WORK, MOST_WORK = 100_000, 500_000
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


def check_program(region: Region) -> ProgramCheck:
    """Raises `TooLargeError` if the model cannot be expanded into C's coordinates."""
    report_progress("Stating Theorem 1's program in CVXPY")
    copies = max(len(own_states(part, region.model)) for part in region.subregions)
    model = region.model
    rounds = 1 + copies * observable_availability(model).set_count // SETS
    if (work := copies * coordinate_count(model) * rounds + OVERHEAD) > MOST_WORK:
        raise TooLargeError("the model is too large to expand into C.")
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
