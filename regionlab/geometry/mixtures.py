"""Questions about the down-closed hull of some points, answered with no facet listed: how far other
points lie within it, the mixtures that show that, and which points are its vertices."""

from collections.abc import Iterator
from contextlib import contextmanager

import numpy as np

from regionlab.geometry.highs import MAGNIFICATION, HighsProgram, Sparse, Vertex
from regionlab.geometry.pruning import ON_FACET, row_order
from regionlab.model.values import Floats, Ints
from regionlab.support.tolerances import NOISE, ROUNDING

# A solve takes time for each row, and needs few of them. Past this many for each axis, the rows
# with more slack than SLACK leave the program, until a normal breaks them again.
ROWS_PER_AXIS, SLACK = 25, 1e-7
# A normal of the whole set is at most 1. This bound keeps the program finite while points lack.
LONGEST_NORMAL = 2
MAX_GUESSES = 2000
# The share of each of some points, by its row.
Mixture = dict[int, float]


class NormalProgram:
    """Maximize n·target over the normals n ≥ 0 with n·p ≤ 1 for every point p of a hull.

    The points come from a set that is scaled to reach about 1 on every axis. The optimum is above 1
    exactly when the target lies outside their hull. Each solve starts from the last one's basis.

    Attributes:
        points: All that were added, one to a row. A point's index is its row here.
        is_held: For each, whether it is still in the hull.
    """

    def __init__(self, dimension: int) -> None:
        self.points, self.is_held = np.zeros((0, dimension)), np.zeros(0, bool)
        # Which point each row of the program is.
        self._rows: Ints = np.zeros(0, np.int64)
        self._program, self._normal = HighsProgram(), np.zeros(dimension)
        self._axes = self._program.add_variables(np.full(dimension, LONGEST_NORMAL * MAGNIFICATION))

    def add(self, point: Floats) -> None:
        """Add a point that the next normal is likely to touch."""
        self.set_aside(point[None])
        self._add_rows(np.array([len(self.points) - 1]))

    def set_aside(self, points: Floats) -> None:
        """Add points that become rows of the program only once a normal passes them."""
        self.points = np.vstack([self.points, points])
        self.is_held = np.append(self.is_held, np.ones(len(points), bool))

    @contextmanager
    def without(self, index: int) -> Iterator[None]:
        self._hold(index, False)
        yield
        self._hold(index, True)

    def best_normal(self, target: Floats) -> Floats:
        """A vertex of the set of normals, so a facet of the hull."""
        return self._solve(target)[1]

    def gauge(self, target: Floats) -> tuple[float, Floats]:
        """The least t with the target in t × the hull, and a normal that shows it."""
        normal = self.best_normal(target)
        # Between nearly equal points, HiGHS can return a normal that is a little too long.
        normal /= (self.points @ normal).max(initial=1, where=self.is_held)
        return float(normal @ target), normal

    def mixture(self, target: Floats) -> Floats:
        """A share for each of `points`. Their mixture lies above the target, with the least sum."""
        duals = self._solve(target)[0].duals * target.max()
        return np.bincount(self._rows, duals, len(self.points)).astype(float)

    def _solve(self, target: Floats) -> tuple[Vertex, Floats]:
        if len(self._rows) > ROWS_PER_AXIS * len(target):
            self._delete_slack_rows()
        self._program.set_objective(self._axes, target / (target.max() or 1))
        while True:
            vertex = self._program.solve()
            self._normal = normal = np.maximum(vertex.x, 0) / MAGNIFICATION
            heights = self.points @ normal * self.is_held
            heights[self._rows] = 0
            beyond = np.flatnonzero(heights > 1 + ROUNDING)
            if not len(beyond):
                return vertex, normal.copy()
            self._add_rows(beyond[np.argsort(-heights[beyond])[: 2 * len(target)]])

    def _add_rows(self, indices: Ints) -> None:
        limits = np.full(len(indices), MAGNIFICATION)
        self._program.add_rows(Sparse.of(self.points[indices]), self._axes, limits)
        self._rows = np.append(self._rows, indices)

    def _delete_slack_rows(self) -> None:
        slack = np.flatnonzero(self.points[self._rows] @ self._normal < 1 - SLACK)
        self._program.delete_rows(slack)
        self._rows = np.delete(self._rows, slack)

    def _hold(self, index: int, is_held: bool) -> None:
        self.is_held[index] = is_held
        self._program.set_limits(np.where(self.is_held[self._rows], MAGNIFICATION, np.inf))


def pareto_rows(points: Floats) -> Ints:
    """Which rows are the Pareto vertices of the down-closed hull, in the order of `Polytope`.

    A point either lies below the vertices found so far, or some normal cuts it off from them.
    The best of all points along that normal is then a further vertex.
    """
    extent = points.max(axis=0)
    if not extent.any():
        return np.zeros(1, np.int64)
    scaled = points[:, extent > 0] / extent[extent > 0]
    dimension, random = scaled.shape[1], np.random.default_rng(0)
    tie_breaks = scaled @ random.uniform(1, 2, dimension)
    program, is_vertex = NormalProgram(dimension), np.zeros(len(points), bool)

    def add_best_along(normal: Floats) -> bool:
        heights = scaled @ normal
        best = np.where(heights >= heights.max() * (1 - NOISE), tie_breaks, -1).argmax()
        if is_vertex[best]:
            return False
        is_vertex[best] = True
        program.add(scaled[best])
        return True

    # A guess costs far less than a linear program, and most vertices are found so.
    guesses = random.exponential(size=(min(2 * len(points), MAX_GUESSES), dimension)) ** 3
    for normal in (*np.eye(dimension), *guesses):
        add_best_along(normal)
    for row, point in enumerate(scaled):
        while not is_vertex[row] and not (scaled[is_vertex] >= point).all(axis=1).any():
            normal = program.best_normal(point)
            if normal @ point <= 1 + ON_FACET or not add_best_along(normal):
                break
    rows = np.flatnonzero(is_vertex)
    return rows[row_order(points[rows])]


def mixtures_above(targets: Floats, points: Floats) -> list[Mixture]:
    """For each target, a mixture of the points that lies above it wherever one of them is positive.

    The shares sum to as little as they can: to at most 1, if the target is in the points' hull. But
    one point that lies above the target serves alone, with the share 1.
    """
    points, targets = scaled_to_one(points, targets)
    if not points.size:
        return [{0: 1.0} if len(points) else {} for _ in targets]
    hull, highest = hull_program(points), points.argmax(axis=0)
    mixtures = []
    for target in targets:
        uncovered = np.maximum(target - points, 0).sum(axis=1)
        if uncovered.min() < NOISE:
            shares = (np.arange(len(points)) == uncovered.argmin()).astype(float)
        else:
            shares = hull.mixture(target)
        # What rounding leaves uncovered on an axis, the highest point there makes up.
        np.add.at(shares, highest, np.maximum(target - shares @ points, 0))
        mixtures.append({int(k): float(shares[k]) for k in np.flatnonzero(shares > 0)})
    return mixtures


def excess(targets: Floats, points: Floats, *, near: float = NOISE) -> float:
    """The least g ≥ 0 with every target in (1 + g) × the points' hull.

    For a target that is `near` one of the points, their distance stands in for a linear program.
    """
    from scipy.spatial import KDTree

    if targets[:, ~points.any(axis=0)].any():
        return np.inf
    points, targets = scaled_to_one(points, targets)
    if not targets.size:
        return 0.0
    distances, _ = KDTree(points).query(targets, p=1, distance_upper_bound=near)
    is_far, hull = np.isinf(distances), hull_program(points)
    beyond = [hull.gauge(target)[0] - 1 for target in targets[is_far]]
    return float(max([*beyond, distances[~is_far].max(initial=0)]))


def hull_program(points: Floats) -> NormalProgram:
    """For points that are `scaled_to_one`."""
    program = NormalProgram(points.shape[1])
    program.set_aside(points)
    return program


def scaled_to_one(points: Floats, *others: Floats) -> list[Floats]:
    """All on the axes where one of `points` is positive, and in units of the largest there."""
    extent = points.max(axis=0, initial=0)
    return [rows[:, extent > 0] / extent[extent > 0] for rows in (points, *others)]
