"""How far a ray from the origin stays in an oracle's set, and the facet through which it leaves."""

import numpy as np

from regionlab.geometry.normals import NormalProgram
from regionlab.model.values import Floats
from regionlab.programs.oracles.protocol import Optima, Oracle
from regionlab.support.errors import SolverError

# A normal is valid once no point lies further beyond it than this.
VALID = 1e-12
MAX_ROUNDS = 20_000
# Normals shaken by this share lead to a facet's far corners. Points NEAR it are taken to be on it
# if a plane fits them all to FLAT.
SHAKE, PROBES_PER_AXIS, NEAR, FLAT = 1e-6, 4, 1e-9, 1e-13


class Rays:
    """Cutting planes: take the best normal for the points known so far, and let the oracle add a
    point beyond it, until there is none.

    All vectors are on the `live` axes, those that can be positive, in units of their `extent`.
    """

    def __init__(self, oracle: Oracle) -> None:
        self.oracle = oracle
        extremes = oracle.maximize(np.eye(oracle.dimension)).points
        self.extent = extremes.max(axis=0)
        self.live = self.extent > 0
        self._program = NormalProgram(int(self.live.sum()))
        self._known: set[bytes] = set()
        self._random = np.random.default_rng(0)
        self.solves = 0
        for point in self.scaled(extremes):
            self._learn(point)

    def scaled(self, points: Floats) -> Floats:
        return points[:, self.live] / self.extent[self.live]

    def maximize(self, normals: Floats) -> Optima:
        weights = np.zeros((len(normals), self.oracle.dimension))
        weights[:, self.live] = normals / self.extent[self.live]
        return self.oracle.maximize(weights)

    def exit_facet(self, direction: Floats) -> Floats:
        """The n of a facet n·x ≤ 1 with the largest n·direction."""
        for _ in range(MAX_ROUNDS):
            self.solves += 1
            normal = self._program.best_normal(direction)
            (point,) = self.scaled(self.maximize(normal[None]).points)
            if normal @ point <= 1 + VALID or not self._learn(point):
                return np.asarray(normal / (normal @ point))
        raise SolverError("the search for a facet did not end. Try less extreme numbers.")

    def polished(self, normal: Floats) -> Floats:
        """Fit a facet to points from all over it. The program used only as many as there are
        axes, and these may lie so close together that their rounding tilts it."""
        used = normal > NEAR
        shakes = SHAKE * self._random.standard_normal((PROBES_PER_AXIS * used.sum(), len(normal)))
        probed = self.scaled(self.maximize(normal * used * (1 + shakes)).points)
        points = np.vstack([probed, self._program.points])
        on_facet = points[points @ normal >= 1 - NEAR][:, used]
        fitted = normal * used
        misses = 1 - on_facet @ fitted[used]
        fitted[used] += np.linalg.lstsq(on_facet, misses, rcond=1e-7)[0]
        is_better = np.abs(on_facet @ fitted[used] - 1).max(initial=0) < FLAT
        return fitted if is_better and (points @ fitted).max() <= 1 + VALID else normal

    def remember(self, points: Floats) -> None:
        """Points of the set that were found anyway. They spare later searches some rounds."""
        new = {row.tobytes(): k for k, row in enumerate(points.round(12))}
        self._program.set_aside(points[[k for key, k in new.items() if key not in self._known]])
        self._known.update(new)

    def _learn(self, point: Floats) -> bool:
        """False if the point was known: the program's own rounding had left it outside."""
        key = point.round(12).tobytes()
        if key in self._known:
            return False
        self._known.add(key)
        self._program.add(point)
        return True
