"""No facet is missing: whatever lies under the listed facets lies near the listed vertices' hull.

Work on the d axes where the largest listed coordinate X_j is positive. A *generator* is a listed
vertex v or a direction −X_j·e_j. Each facet h·x ≤ 1 lists *simplices* of d generators, and each
simplex spans a cone. Let its facet's *height* be the least h·v less Σ h_j·X_j over the vertices
and directions that the facet's simplices use. A direction in a true facet has h_j = 0, and a
vertex on it has h·v = 1, so an honest height is 1 up to rounding.

1. Let x = Σ λ_v·v − Σ μ_j·X_j·e_j ≥ 0 lie in a cone, with Λ = Σ λ_v. Then μ_j ≤ Λ, because no
   vertex exceeds X_j. So h·x ≥ Λ·height.
2. If the height is positive, x = 0 forces Λ = 0 and then μ = 0: the simplex misses the origin.
   Add the simplex of all d directions. If each ridge (d − 1 generators of a simplex) now occurs
   an even number of times, the simplices form a cycle modulo 2 in Rᵈ without the origin. The
   number of cones that hold a generic point then has the same parity everywhere: its degree.
3. A cone without direction j has x_j ≥ 0. So a negative vector lies in the added cone alone, the
   parity is odd, and the other cones, being closed, cover the orthant.
4. Hence any x ≥ 0 under all facets lies in a cone, where Λ ≤ 1/height by 1. And x ≤ Σ λ_v·v, so
   x lies in Λ × the down-closed hull of the vertices.
"""

from collections.abc import Sequence
from typing import Any

from flint import arb

from regionlab.proof.checker.reading import claim, expect, items


class Cover:
    """Generator i ≥ 0 is vertex i, and generator −1−j is the direction of axis j."""

    def __init__(self, vertices: Sequence[Sequence[arb]], extent: Sequence[arb]) -> None:
        self._vertices, self._extent = vertices, extent
        self._directions = frozenset(-1 - j for j, x in enumerate(extent) if not x.is_zero())
        self._odd_ridges: set[tuple[int, ...]] = set()
        self._toggle_ridges(sorted(self._directions))

    def add(self, normal: Sequence[arb], simplices: Any) -> arb:
        """Take the simplices of the facet normal·x ≤ 1. Gives an upper bound on 1/height."""
        used: set[int] = set()
        for simplex in items(simplices):
            expect(all(type(g) is int for g in items(simplex)), "a simplex holds no whole numbers.")
            is_simplex = len(set(simplex)) == len(simplex) == len(self._directions)
            claim(is_simplex and max(simplex, default=-1) >= 0, "it lists a false simplex")
            used.update(simplex)
            self._toggle_ridges(sorted(simplex))
        if not used:
            return arb(1)
        exist = all(g in self._directions or 0 <= g < len(self._vertices) for g in used)
        claim(exist, "a simplex uses a vertex or an axis that is not listed")
        lowest = min(_dot(normal, self._vertices[g]).lower() for g in used if g >= 0)
        height = lowest - sum(normal[-1 - g] * self._extent[-1 - g] for g in used if g < 0)
        claim(height > 0, "its simplices do not lie on it")
        return (1 / height).upper()

    def require_closed(self) -> None:
        claim(not self._odd_ridges, "the facets do not close up, so one is missing")

    def _toggle_ridges(self, simplex: list[int]) -> None:
        self._odd_ridges ^= {(*simplex[:k], *simplex[k + 1 :]) for k in range(len(simplex))}


def _dot(left: Sequence[arb], right: Sequence[arb]) -> arb:
    return sum((a * b for a, b in zip(left, right, strict=True)), arb(0))
