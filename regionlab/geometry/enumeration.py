"""Every vertex of a polytope {x ≥ 0 : A·x ≤ b}, in exact arithmetic.

cddlib lists the vertices in floats. Each is solved again exactly, from the inequalities that it
lies on, and its edges are found. The graph of a polytope is connected, so the list is complete if
it holds both ends of every such edge.

Where cddlib's list is wrong or missing, a walk lists them. Raising b_i by εⁱ for an infinitesimal ε
makes the polytope simple. Its vertices are then bases, and its edges are pivots under the
lexicographic ratio test. Each vertex of the original polytope is the limit of one or more of them,
so a walk over all edges misses none.
"""

import json
import subprocess
import sys
import time
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from enum import StrEnum
from itertools import tee
from pathlib import Path
from tempfile import TemporaryFile

import numpy as np
from flint import fmpq, fmpq_mat

from regionlab.geometry.exact_simplex import Vector, minimize
from regionlab.support.errors import SolverError, TooLargeError
from regionlab.support.progress import report_progress

WORKER = Path(__file__).with_name("cddlib_worker.py")
# cddlib's time grows with the cube of the dimension, even for a simplex: 4 s at this one.
MAX_CDDLIB_DIMENSION = 500
# In seconds: how long cddlib works alone, and how long it may go on after the walk has ended.
HEAD_START, PATIENCE = 0.25, 10.0
SECONDS_BEFORE_FORECAST = 1.0

# Positions number the entries of x, and then those of the slack b − A·x.
# A point is given by its positive entries. Their positions, its support, determine a vertex.
Point = dict[int, fmpq]
Support = frozenset[int]
# One position for each row. All other entries are 0. Several bases can give one vertex.
Basis = frozenset[int]


class Lister(StrEnum):
    CDDLIB = "cddlib"
    WALK = "exact walk"


@dataclass(frozen=True)
class CddlibTally:
    """How cddlib's list, made in floats, compares with the true one."""

    confirmed: int
    missed: int
    spurious: int

    @property
    def is_right(self) -> bool:
        return not (self.missed or self.spurious)


@dataclass(frozen=True)
class Allowance:
    """How many vertices may be listed, and in how many seconds from now."""

    vertices: int
    seconds: float
    started: float = field(default_factory=time.monotonic)

    @property
    def spent(self) -> float:
        return time.monotonic() - self.started

    def check(self, done: int, known: int) -> None:
        """Raises `TooLargeError` once it is plain that the `known` bases will pass a limit."""
        if known > self.vertices:
            raise TooLargeError(
                f"C has more than the limit of {self.vertices:,} vertices, "
                "counting a degenerate one once for each basis."
            )
        spent = self.spent
        if spent * (known / done if spent > SECONDS_BEFORE_FORECAST else 1) > self.seconds:
            raise TooLargeError(
                f"listing would take more than the limit of {self.seconds:g} seconds."
            )


class Inequalities:
    """A·x + slack = b with x ≥ 0 and slack ≥ 0, for a bounded set. An empty A is the point 0."""

    def __init__(self, matrix: Sequence[Vector], limits: Vector) -> None:
        self.matrix, self.limits = matrix, list(limits)
        self.height, self.width = len(matrix), len(matrix[0]) if matrix else 0
        self._columns = [list(column) for column in zip(*matrix, strict=True)]
        self._columns += [
            [fmpq(int(i == k)) for i in range(self.height)] for k in range(self.height)
        ]
        self._system = fmpq_mat([*self._columns, self.limits]).transpose()

    def bases(self, allowance: Allowance) -> Iterator[tuple[Basis, Point]]:
        """The exact walk: each basis of the perturbed polytope, with its vertex."""
        if not self.height:
            yield frozenset(), {}
            return
        start = frozenset(range(self.width, self.width + self.height))
        if min(self.limits) < 0:
            start = self._basis_of(self._some_support())
        for basis, point, _ in self._walk(start, allowance, leaves_vertex=True):
            report_progress("Listing V_c by the exact walk")
            yield basis, point

    def confirmed(self, supports: Sequence[Support], allowance: Allowance) -> list[Point] | None:
        """The vertices with these supports. None unless that is every vertex, each once."""
        points: list[Point] = []
        # An edge is named by the support of its inner points, as the bits of a number.
        with_one_end: set[int] = set()
        for support in sorted(supports, key=sorted):
            point = self._vertex(support)
            if point is None or (points and point == points[-1]):
                return None
            points.append(point)
            with_one_end ^= self._edges(support, allowance)
            allowance.check(len(points), len(supports))
            report_progress(f"Confirming cddlib's vertex {len(points):,} of {len(supports):,}")
        return points if points and not with_one_end else None

    def _vertex(self, support: Support) -> Point | None:
        """None unless exactly one solution has this support, and is positive on it."""
        positions, size = sorted(support), len(support)
        if size > self.height or not all(0 <= k < len(self._columns) for k in positions):
            return None
        columns = [*(self._columns[k] for k in positions), self.limits]
        reduced, rank = fmpq_mat(columns).transpose().rref()
        point = {k: reduced[row, size] for row, k in enumerate(positions)}
        is_unique = rank == size and all(reduced[row, row] == 1 for row in range(size))
        return point if is_unique and all(value > 0 for value in point.values()) else None

    def _edges(self, support: Support, allowance: Allowance) -> set[int]:
        """At a simple vertex each other position gives one. A degenerate one is split by a walk."""
        bits = sum(1 << k for k in support)
        if len(support) == self.height:
            return {bits | 1 << k for k in range(len(self._columns)) if k not in support}
        visits = self._walk(self._basis_of(support), allowance, leaves_vertex=False)
        return {bits | rising for _, _, exits in visits for rising in exits}

    def _walk(
        self, start: Basis, allowance: Allowance, *, leaves_vertex: bool
    ) -> Iterator[tuple[Basis, Point, list[int]]]:
        """Each basis that pivots lead to, and its vertex. For each pivot that is not taken since it
        would leave that vertex, also the positions that would rise, as the bits of a number."""
        known, pending, perturbed = {start}, [start], sorted(start)
        while pending:
            basis = pending.pop()
            basic, exits = sorted(basis), []
            square = fmpq_mat([self._columns[k] for k in basic]).transpose()
            *tableau, values = square.solve(self._system).transpose().tolist()
            tie_breakers = [values, *(tableau[k] for k in perturbed)]
            for entering, column in enumerate(tableau):
                if entering in basis:
                    continue
                row = _leaving(column, tie_breakers)
                if not leaves_vertex and values[row]:
                    rising = (k for k, entry in zip(basic, column, strict=True) if entry < 0)
                    exits.append(sum(1 << k for k in (entering, *rising)))
                elif (neighbour := basis ^ {entering, basic[row]}) not in known:
                    known.add(neighbour)
                    pending.append(neighbour)
            allowance.check(len(known) - len(pending) if leaves_vertex else len(known), len(known))
            yield basis, {k: value for k, value in zip(basic, values, strict=True) if value}, exits

    def _basis_of(self, support: Support) -> Basis:
        """The support of a vertex, with as many slacks as make its columns a basis."""
        order = [*support, *range(self.width, self.width + self.height)]
        reduced, _ = fmpq_mat([self._columns[k] for k in order]).transpose().rref()
        return frozenset(order[row.index(fmpq(1))] for row in reduced.tolist())

    def _some_support(self) -> Support:
        x = minimize([fmpq()] * self.width, self.matrix, self.limits)
        if x is None:
            raise SolverError("in exact arithmetic, no policy meets the constraints.")
        slacks = fmpq_mat([self.limits]) - fmpq_mat([x]) * fmpq_mat(self.matrix).transpose()
        return frozenset(k for k, value in enumerate([*x, *slacks.entries()]) if value)


def _leaving(column: Vector, tie_breakers: Sequence[Vector]) -> int:
    """The row that reaches 0 first. The rows of an inverse differ, so one is left in the end."""
    rows = [i for i, entry in enumerate(column) if entry > 0]
    for values in tie_breakers:
        if len(rows) == 1:
            break
        ratios = [values[i] / column[i] for i in rows]
        least = min(ratios)
        rows = [i for i, ratio in zip(rows, ratios, strict=True) if ratio == least]
    return rows[0]


def list_vertices(
    polytope: Inequalities, allowance: Allowance, *, asks_cddlib: bool = True
) -> tuple[list[Point], CddlibTally | None]:
    """Each vertex's x, and how cddlib did. The list is cddlib's if the tally `is_right`.

    The tally is None if cddlib gave no list. Raises `TooLargeError` past the allowance.
    """
    scout, walk = tee(polytope.bases(allowance))
    listed = points = tally = None
    if asks_cddlib and 0 < polytope.width <= MAX_CDDLIB_DIMENSION:
        listed = _cddlib_supports(polytope, allowance, scout)
    if listed is not None and len(listed) <= allowance.vertices:
        points = polytope.confirmed(listed, allowance)
    if points is None:
        points = list({frozenset(point): point for _, point in walk}.values())
    if listed is not None:
        right = len(set(map(frozenset, points)).intersection(listed))
        tally = CddlibTally(right, len(points) - right, len(listed) - right)
    return [{k: x for k, x in point.items() if k < polytope.width} for point in points], tally


def _cddlib_supports(
    polytope: Inequalities, allowance: Allowance, scout: Iterator[object]
) -> list[Support] | None:
    """None if cddlib fails or takes too long.

    It cannot say how far it has come. So while it is slow, the walk `scout` goes on beside it, to
    raise `TooLargeError` as soon as the vertices are seen to be too many.
    """
    report_progress("Listing V_c with cddlib")
    with TemporaryFile("w+") as rows, TemporaryFile("w+") as answer:
        json.dump(_scaled_rows(polytope), rows)
        rows.seek(0)
        command = [sys.executable, "-P", str(WORKER)]
        worker = subprocess.Popen(command, stdin=rows, stdout=answer, stderr=subprocess.DEVNULL)
        try:
            with suppress(subprocess.TimeoutExpired):
                worker.wait(min(HEAD_START, allowance.seconds))
            while worker.poll() is None and next(scout, None):
                pass
            worker.wait(min(PATIENCE, allowance.seconds - allowance.spent))
            answer.seek(0)
            return [*map(frozenset, json.load(answer))]
        except (subprocess.TimeoutExpired, ValueError):
            return None
        finally:
            worker.kill()
            worker.wait()


def _scaled_rows(polytope: Inequalities) -> list[list[float]]:
    """[b, −a] for x ≥ 0 and then for A. cddlib's tolerance is absolute, so each coordinate's range
    and each row's largest entry become 1."""
    matrix, limits = np.array(polytope.matrix), np.array(polytope.limits)[:, None]
    caps = (limits[:, 0] > 0) & (matrix >= 0).all(axis=1)
    rows = np.hstack([limits, -matrix / (matrix[caps] / limits[caps]).max(axis=0)])
    rows = (rows / abs(rows).max(axis=1, keepdims=True)).astype(float)
    return [*np.eye(polytope.width, 1 + polytope.width, 1).tolist(), *rows.tolist()]
