"""Relabellings that leave the model as it is, confirmed in exact arithmetic.

Let π permute the hypotheses and σ the sources. Suppose that σ keeps the availability, the actions
and the budgets, so that it maps C onto C. Suppose too that for every selection S and truth θ,

    D_σS(π m ‖ π θ) = D_S(m ‖ θ).

Then the sub-region of π m is that of m, with each axis θ renamed π θ. With π m = m and π a swap of
two rivals, the sub-region is symmetric in their axes. Swaps of neighbours in a list generate every
permutation of it. With states, π takes a hypothesis's states to those of its image in their order,
and the equation must hold for every state of m and of θ.

A symmetric sub-region is proved from one vertex and one facet of each orbit. Sort a point e
downward along each class of interchangeable rivals, and let s(e) hold its partial sums: the largest
exponent of the class, the two largest together, and so on. By Rado's theorem, e lies in the
down-closed hull of the vertices' orbits once s(e) lies in that of their partial sums.
That polytope in s is the *chamber*, and `cover.py` can be used on it however large the orbits are.

It remains to derive each of the chamber's inequalities u·s ≤ 1 from the facets. It reads w·e ≤ 1
for sorted e, with w_k = u_k + u_(k+1) + … along each class. Summing by parts, w·e ≤ h·e whenever
no partial sum of w exceeds that of h. So it is enough to give such an h as a mixture of the facets.
"""

from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from functools import cache, cached_property
from itertools import accumulate, pairwise, product
from operator import itemgetter
from typing import Any

from flint import arb, fmpq

from regionlab.proof.checker.divergence import Divergence, total
from regionlab.proof.checker.model import ExactModel, Sources
from regionlab.proof.checker.reading import at, claim, fields, items, mixture, name, names, table

# Positions among the axes. Each axis is in one class, which may hold it alone.
Classes = Sequence[Sequence[int]]


class Symmetries:
    def __init__(self, model: ExactModel) -> None:
        self._model = model
        self._profiles: dict[tuple[Sources, tuple[int, ...]], tuple[Divergence, ...]] = {}
        self._by_value: dict[float, list[Divergence]] = defaultdict(list)
        self._first_equal = cache(self._find_first_equal)

    def confirm(self, declared: str, hypotheses: Any, sources: Any) -> dict[str, str]:
        """Check a relabelling, given as the images of the names that move. Returns π in full."""
        model = self._model
        claim(not model.added, "a symmetry cannot be used under added constraints")
        pi, sigma = _permutation(hypotheses, model.hypotheses), _permutation(sources, model.chances)
        self._confirm_constraint_set(sigma)
        states = model.states_of
        is_kept = all(len(states[old]) == len(states[new]) for old, new in pi.items())
        claim(is_kept, "the symmetry is false: it changes a number of states")
        images = [state for hypothesis in model.hypotheses for state in states[pi[hypothesis]]]
        at_images = itemgetter(*images)
        for piece, u in product(self._pieces, states[declared]):
            theirs = at_images(self._profile(_image(piece, sigma), images[u]))
            claim(
                theirs == self._profile(piece, u),
                f"the symmetry is false: it changes a divergence of {' + '.join(sorted(piece))}",
            )
        return pi

    def _confirm_constraint_set(self, sigma: Mapping[str, str]) -> None:
        model = self._model
        if model.listed is None:
            is_kept = all(model.chances[sigma[s]] == p for s, p in model.chances.items())
        else:
            is_kept = model.listed == {_image(up, sigma): p for up, p in model.listed.items()}
        claim(is_kept, "the symmetry is false: it changes the availability")
        actions = {action for action in model.actions or () if action}
        is_kept = actions == {_image(action, sigma) for action in actions}
        claim(is_kept, "the symmetry is false: it changes the actions")
        moved = {frozenset((sigma[s], cost) for s, cost in row) for row in self._budgets}
        is_kept = moved == self._budgets and _image(model.forbidden, sigma) == model.forbidden
        claim(is_kept, "the symmetry is false: it changes the budgets")

    @cached_property
    def _budgets(self) -> set[frozenset[tuple[str, str]]]:
        """Each budget of positive rate, as the costs over its rate of the sources in use.

        The fractions are kept as text, which is quicker to hash.
        """
        used = set().union(*self._model.usable)
        return {
            frozenset((s, str(fmpq(cost / row.rate))) for s, cost in row.cost.items() if s in used)
            for row in self._model.rows.values()
            if row.rate > 0
        }

    @cached_property
    def _pieces(self) -> list[Sources]:
        """Selections whose divergences determine those of all that can be sampled."""
        if not self._model.adds_up:
            return self._model.usable
        return [frozenset([source]) for source in sorted(set().union(*self._model.usable))]

    def _profile(self, selection: Sources, m: int) -> tuple[Divergence, ...]:
        """D(m ‖ θ) for every state θ. Those that are exactly equal are the very same object."""
        key = selection, self._model.kinds(selection, m)
        if key not in self._profiles:
            groups = self._model.groups(selection)
            self._profiles[key] = tuple(
                self._first_equal(*(law.divergence(members, m, theta) for law, members in groups))
                for theta in range(len(self._model.states))
            )
        return self._profiles[key]

    def _find_first_equal(self, *parts: Divergence) -> Divergence:
        divergence = total(list(parts))
        alike = self._by_value[float(divergence.enclosure)]
        for known in alike:
            if known.equals(divergence):
                return known
        alike.append(divergence)
        return divergence


def _permutation(moves: Any, every: Iterable[str]) -> dict[str, str]:
    images = {one: one for one in every}
    given = {one: name(image) for one, image in table(moves).items()}
    is_permutation = images.keys() >= given.keys() == set(given.values())
    claim(is_permutation, "its relabelling is no permutation of the model's names")
    return images | given


def _image(sources: Iterable[str], sigma: Mapping[str, str]) -> Sources:
    return frozenset(map(sigma.__getitem__, sources))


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
