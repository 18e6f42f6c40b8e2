"""V_c, the vertices of the constraint set C: listed by cddlib, and confirmed exactly."""

from collections.abc import Iterable
from dataclasses import dataclass
from fractions import Fraction
from functools import cached_property

import numpy as np
from scipy.sparse import csr_array

from regionlab.geometry.enumeration import CddlibTally, enumerate_vertices
from regionlab.model.coordinates import coordinate_count
from regionlab.model.document import model_to_json
from regionlab.model.model import Model
from regionlab.proof.checker.corners import inequalities
from regionlab.proof.checker.model import ExactModel, Sources
from regionlab.support.errors import InputError, TooLargeError

MAX_COORDINATES = 2_000
MAX_MATRIX_ENTRIES = 20_000
MAX_VERTICES = 50_000
SECONDS = 30.0


@dataclass(frozen=True)
class Coordinate:
    """β_{a,z}: how often `available` is up and `select` is sampled."""

    available: tuple[str, ...]
    select: tuple[str, ...]


@dataclass(frozen=True, eq=False, repr=False)
class ConstraintVertices:
    """Exactly V_c. `vertices[i]` maps positions in `coordinates` to its non-zero frequencies.

    Coordinates that a budget of rate 0 holds at 0 are left out. `cddlib` is None if cddlib gave
    up or ran out of time; the list is complete all the same.
    """

    coordinates: tuple[Coordinate, ...]
    vertices: tuple[dict[int, Fraction], ...]
    cddlib: CddlibTally | None

    @cached_property
    def frequencies(self) -> csr_array:
        """In floats, with one row per vertex."""
        values = np.array([value for v in self.vertices for value in v.values()], dtype=float)
        columns = np.array([column for v in self.vertices for column in v], dtype=np.int64)
        starts = np.cumsum([0, *map(len, self.vertices)])
        return csr_array((values, columns, starts), shape=(len(self), len(self.coordinates)))

    def position(self, frequencies: Iterable[tuple[tuple[Sources, Sources], Fraction]]) -> int:
        """Which vertex has these non-zero frequencies, each by (available, selected)."""
        return self._positions[frozenset(frequencies)]

    @cached_property
    def _positions(self) -> dict[frozenset[tuple[tuple[Sources, Sources], Fraction]], int]:
        pairs = [(frozenset(c.available), frozenset(c.select)) for c in self.coordinates]
        return {
            frozenset((pairs[k], frequency) for k, frequency in vertex.items()): index
            for index, vertex in enumerate(self.vertices)
        }

    def __len__(self) -> int:
        return len(self.vertices)

    def __repr__(self) -> str:
        return f"<V_c: {len(self):,} vertices, {len(self.coordinates):,} coordinates>"


def constraint_vertices(
    model: Model, *, max_vertices: int = MAX_VERTICES, seconds: float = SECONDS
) -> ConstraintVertices:
    """List V_c, or raise `TooLargeError` once it is plain that the limits will be passed."""
    if not model.is_polyhedral:
        raise InputError("a budget is curved, so C has no list of vertices. Use norm 1 or inf.")
    if max(coordinate_count(model), model.availability.set_count) > MAX_COORDINATES:
        raise TooLargeError(f"C has more than the limit of {MAX_COORDINATES:,} coordinates.")
    exact = ExactModel(model_to_json(model))
    pairs = [
        (up, selection)
        for up, offered in exact.offers.items()
        for selection in sorted(offered, key=lambda s: (len(s), model.selection(s)))
    ]
    _require_small_matrix(exact, len(pairs))
    matrix, limits = inequalities(exact, pairs)
    if _has_more_corners(exact, max_vertices):
        raise TooLargeError(f"C has more than the limit of {max_vertices:,} vertices.")
    found, tally = enumerate_vertices(matrix, limits, max_vertices=max_vertices, seconds=seconds)
    vertices = [{k: Fraction(int(x.p), int(x.q)) for k, x in point.items()} for point in found]
    coordinates = (Coordinate(*(model.source_names(model.selection(s)) for s in p)) for p in pairs)
    vertices.sort(key=lambda vertex: (len(vertex), *vertex))
    return ConstraintVertices(tuple(coordinates), tuple(vertices), tally)


def _require_small_matrix(model: ExactModel, width: int) -> None:
    used = set().union(*model.usable)
    height = sum(map(bool, model.offers.values()))
    height += sum(not used.isdisjoint(row.cost) for row in model.rows.values())
    if height * width > MAX_MATRIX_ENTRIES:
        raise TooLargeError(
            f"C's {width:,} coordinates and {height:,} inequalities make more than the limit of "
            f"{MAX_MATRIX_ENTRIES:,} entries."
        )


def _has_more_corners(model: ExactModel, count: int) -> bool:
    """A quick sign of a hopeless V_c: "in each set, idle or always take one selection" is a
    vertex whenever the budgets allow it."""
    rows = [row for row in model.rows.values() if row.rate > 0]
    shares = np.zeros((1, len(rows)))
    for up, offered in model.offers.items():
        grown = [shares]
        for selection in offered:
            added = [float(model.probability(up) * r.charge(selection) / r.rate) for r in rows]
            grown.append((shares + added)[(shares + added <= 1).all(axis=1)])
            if sum(map(len, grown)) > count:
                return True
        shares = np.concatenate(grown)
    return False
