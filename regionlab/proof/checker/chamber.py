"""A symmetric sub-region, from one vertex and one facet of each orbit.

Sort a point e downward along each class of interchangeable rivals, and let s(e) hold its partial
sums: the largest exponent of the class, the two largest together, and so on. By Rado's theorem, e
lies in the down-closed hull of the vertices' orbits once s(e) lies in that of their partial sums.
That polytope in s is the *chamber*, and `cover.py` can be used on it however large the orbits are.

It remains to derive each of the chamber's inequalities u·s ≤ 1 from the facets. It reads w·e ≤ 1
for sorted e, with w_k = u_k + u_(k+1) + … along each class. Summing by parts, w·e ≤ h·e whenever
no partial sum of w exceeds that of h. So it is enough to give such an h as a mixture of the facets.
"""

from collections.abc import Sequence
from itertools import accumulate, pairwise
from typing import Any

from flint import arb

from regionlab.proof.checker.reading import at, claim, fields, items, mixture, names
from regionlab.proof.checker.symmetry import Symmetries

# Positions among the axes. Each axis is in one class, which may hold it alone.
Classes = Sequence[Sequence[int]]


def confirmed_classes(
    symmetries: Symmetries, declared: str, axes: list[str], symmetry: Any
) -> Classes:
    """The classes, once a source permutation is confirmed for each two neighbours in them."""
    fields(symmetry, ["classes", "swaps"])
    classes = [names(members) for members in items(symmetry["classes"])]
    listed = [rival for members in classes for rival in members]
    claim(all(classes) and sorted(listed) == sorted(axes), "its classes do not split its axes")
    neighbours = [pair for members in classes for pair in pairwise(members)]
    swaps = items(symmetry["swaps"])
    claim(len(swaps) == len(neighbours), "it needs one swap for each two neighbours in a class")
    for (one, other), sources in zip(neighbours, swaps, strict=True):
        with at(f"swapping {one} and {other}"):
            symmetries.confirm(declared, {one: other, other: one}, sources)
    return [[axes.index(rival) for rival in members] for members in classes]


def falling(point: Sequence[arb], classes: Classes) -> list[arb]:
    """The member of a point's orbit that falls along each class."""
    result = list(point)
    for members in classes:
        values = sorted((point[j] for j in members), key=arb.mid, reverse=True)
        for j, value in zip(members, values, strict=True):
            result[j] = value
    return result


def partial_sums(point: Sequence[arb], classes: Classes) -> list[arb]:
    result = list(point)
    for members in classes:
        for j, running in zip(members, accumulate(point[j] for j in members), strict=True):
            result[j] = running
    return result


def implied_factor(
    weights: Sequence[arb],
    parts: Any,
    facet_sums: Sequence[Sequence[arb] | None],
    classes: Classes,
    live: set[int],
) -> arb:
    """A c with weights·s(e) ≤ c under all facets, from the mixture `parts` of them.

    `facet_sums` has the partial sums of each facet h·e ≤ 1, and None for that of a flat axis.
    """
    backward = [members[::-1] for members in classes]
    needed = partial_sums(partial_sums(weights, backward), classes)
    mixed, total = [arb(0)] * len(weights), arb(0)
    for index, share in mixture(parts, len(facet_sums)):
        sums = facet_sums[index]
        claim(sums is not None, "it mixes in the facet of a flat axis")
        mixed = [had + share * more for had, more in zip(mixed, sums or (), strict=True)]
        total += share
    scale = arb(0)
    for j in live:
        if not needed[j].is_zero():
            claim(mixed[j] > 0, "the facets do not imply it, so an orbit is missing")
            scale = max(scale, (needed[j] / mixed[j]).upper())
    return scale * total
