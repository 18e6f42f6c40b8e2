"""Remark 4's region: one exponent g_θ for each true hypothesis, of all its errors together.

It is the set of g whose entries on the axes of each sub-region lie in that sub-region. The steps
are those of `sub_region.py`, for an intersection: a vertex needs a policy for every declared
hypothesis, and a facet needs the prices of just one.
"""

from collections.abc import Mapping
from typing import Any

from flint import arb, fmpq

from regionlab.proof.checker.bounds import DualBounds
from regionlab.proof.checker.intervals import FLAT_TOLERANCE
from regionlab.proof.checker.policies import reached
from regionlab.proof.checker.reading import at, claim, fields, name, names
from regionlab.proof.checker.sub_region import PolytopeProof, Proved, Setting, live_axes


class TruthProof(PolytopeProof):
    """`bounded` has the axes of every whole sub-region, which are proved to be its bounded ones."""

    def __init__(self, setting: Setting, part: Any, bounded: Mapping[str, list[str]]) -> None:
        super().__init__(
            setting, fields(part, ["axes", "unbounded", "vertices", "facets"]), "by truth"
        )
        axes, hypotheses = part["axes"], self._model.hypotheses
        claim(set(axes) == set().union(*bounded.values()), "its axes are not the bounded ones")
        others = set(hypotheses).difference(axes)
        claim(set(names(part["unbounded"])) == others, "it misnames the unbounded exponents")
        # For each declared hypothesis that limits some axes: which those are, and their truths.
        self._columns = {m: [*map(axes.index, own)] for m, own in bounded.items() if own}
        self._truths = {m: [*map(hypotheses.index, bounded[m])] for m in self._columns}
        self._bounds = {
            m: DualBounds(self._model, hypotheses.index(m), truths, {})
            for m, truths in self._truths.items()
        }

    def prove(self) -> Proved:
        vertices = []
        exponents: dict[str, list[list[arb]]] = {m: [] for m in self._columns}
        for place, vertex in self._each("vertex", self._part["vertices"]):
            with at(place):
                vertices.append(self._point(vertex, "policies"))
                for m, policy in fields(vertex["policies"], self._columns).items():
                    index = self._model.hypotheses.index(m)
                    exponents[m].append(reached(self._model, policy, index, self._truths[m]))
        a = arb(1)
        for m, columns in self._columns.items():
            with at(f"declare {m}"):
                shadows = [[vertex[j] for j in columns] for vertex in vertices]
                a = max(a, self._reach(shadows, exponents[m], [[k] for k in range(len(columns))]))
        live = live_axes(vertices)
        facets, b, flat = self._check_facets(live, FLAT_TOLERANCE, ["declared"])
        return self._proved(a * b * self._check_completeness(vertices, facets, live), flat)

    def _bound(self, normal: list[fmpq], facet: dict[str, Any]) -> arb:
        declared = name(facet["declared"])
        claim(declared in self._columns, "its prices are for a hypothesis that limits no axis")
        weights = [normal[j] for j in self._columns[declared]]
        claim(sum(weights) == sum(normal), f"it weighs an axis that {declared} does not limit")
        return self._bounds[declared].bound(weights, facet["prices"])
