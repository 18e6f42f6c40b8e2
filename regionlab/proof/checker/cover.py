"""No facet is missing: whatever lies under the listed facets lies near the listed vertices' hull.

Work on the d axes where some listed vertex is positive. A *generator* is a listed vertex v or a
direction −e_j. Each facet h·x ≤ 1 lists *simplices* of d generators, and each simplex spans a cone.
A simplex's *height* is the least Σ h_j·v_j over its vertices, where the sum leaves out the axes of
its own directions. For a piece of the hull's boundary, and the right facet, it is 1 up to rounding.

1. Let x = Σ λ_v·v − Σ μ_j·e_j ≥ 0 lie in a cone, with Λ = Σ λ_v. On the directions' axes
   h_j·x_j ≥ 0, and on the others x agrees with Σ λ_v·v. So h·x ≥ Λ·height.
2. If the height is positive, x = 0 forces Λ = 0 and then μ = 0: the simplex misses the origin.
   Add the simplex of all d directions. If each ridge (d − 1 generators of a simplex) now occurs
   an even number of times, the simplices form a cycle modulo 2 in Rᵈ without the origin. The
   number of cones that hold a generic point then has the same parity everywhere: its degree.
3. A cone without direction j has x_j ≥ 0. So a negative vector lies in the added cone alone, the
   parity is odd, and the other cones, being closed, cover the orthant.
4. Hence any x ≥ 0 under all facets lies in a cone, where Λ ≤ 1/height by 1. And x ≤ Σ λ_v·v, so
   x lies in Λ × the down-closed hull of the vertices.

The roles can be swapped, with the facets' normals as generators and each vertex holding simplices.
That is far smaller where few facets have many vertices each. It shows that any h ≥ 0 with h·v ≤ 1
at every vertex lies below c × a mixture of the normals. So h·x ≤ c for any x under the facets, no
such h separates x/c from the vertices' hull, and the conclusion is the same.
"""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from typing import Any

from flint import arb

from regionlab.proof.checker.reading import claim, expect, items


class Cover:
    """Generator i ≥ 0 is vertex i, and generator −1−j is the direction of axis j."""

    def __init__(self, vertices: Sequence[Sequence[arb]], live_axes: Iterable[int]) -> None:
        self._vertices = vertices
        self._directions = frozenset(-1 - j for j in live_axes)
        self._generators = self._directions.union(range(len(vertices)))
        # A ridge is a bit for each direction that it lacks, and then its vertices in order.
        self._odd_ridges: set[tuple[int, ...]] = set()
        self._toggle_ridges(self._directions, ())

    def add(self, normal: Sequence[arb], simplices: Any) -> arb:
        """Take the simplices of the facet normal·x ≤ 1. Gives an upper bound on 1/height."""
        by_directions: dict[frozenset[int], set[int]] = defaultdict(set)
        for simplex in items(simplices):
            expect(all(type(g) is int for g in items(simplex)), "a simplex needs whole numbers.")
            claim(self._generators.issuperset(simplex), "it uses a vertex or axis not listed")
            is_simplex = len(set(simplex)) == len(simplex) == len(self._directions)
            claim(is_simplex and max(simplex, default=-1) >= 0, "it lists a false simplex")
            directions = self._directions.intersection(simplex)
            vertices = tuple(sorted(simplex)[len(directions) :])
            by_directions[directions].update(vertices)
            self._toggle_ridges(directions, vertices)
        lowest = arb(1)
        for directions, used in by_directions.items():
            axes = [-1 - g for g in self._directions - directions]
            for vertex in (self._vertices[g] for g in used):
                lowest = min(lowest, sum((normal[j] * vertex[j] for j in axes), arb(0)).lower())
        claim(lowest > 0, "it lies beyond the vertices that span it")
        return (1 / lowest).upper()

    @property
    def is_closed(self) -> bool:
        return not self._odd_ridges

    def _toggle_ridges(self, directions: frozenset[int], vertices: tuple[int, ...]) -> None:
        lacking = sum(1 << -g for g in self._directions - directions)
        self._odd_ridges ^= {(lacking | 1 << -g, *vertices) for g in directions}
        self._odd_ridges ^= {
            (lacking, *vertices[:k], *vertices[k + 1 :]) for k in range(len(vertices))
        }
