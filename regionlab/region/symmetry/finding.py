"""Which rivals are interchangeable, and which sub-regions are relabellings of each other."""

from collections.abc import Sequence
from functools import cached_property

import numpy as np

from regionlab.model.model import Model
from regionlab.model.values import Bools, Floats, Ints
from regionlab.region.symmetry.graphs import ColouredGraph, match
from regionlab.region.symmetry.model_graph import ModelGraphs
from regionlab.region.symmetry.relabelling import Relabelling

# Totals that differ by more than this share are not equal but for rounding.
ROUNDING = 1e-9
GRAPHS_KEPT = 16


class Symmetry:
    """Finds exact symmetries of one model, on request. Hypotheses go by name."""

    def __init__(self, model: Model) -> None:
        self._model = model
        self._positions = {name: k for k, name in enumerate(model.hypotheses)}
        self.identity = Relabelling(
            tuple(range(len(model.hypotheses))), tuple(range(len(model.sources)))
        )
        self._known_totals: dict[int, Floats] = {}
        self._graphs: dict[int, ColouredGraph] = {}
        self._swaps: dict[tuple[int, int, int], Relabelling | None] = {}

    def swap(self, declared: str, first: str, second: str) -> Relabelling | None:
        """The relabelling that swaps two rivals and no other hypothesis, if there is one."""
        m, a, b = (self._positions[name] for name in (declared, first, second))
        if (m, a, b) not in self._swaps:
            images = np.arange(len(self._positions))
            images[[a, b]] = b, a
            self._swaps[m, a, b] = self._match(m, m, np.arange(len(images)), images)
        return self._swaps[m, a, b]

    def relabelling(self, original: str, copy: str) -> Relabelling | None:
        """One that takes the sub-region of `original` to that of `copy`, if one is found."""
        m, other = self._positions[original], self._positions[copy]
        if not _are_close(self._totals(m), self._totals(other)).all():
            return None
        return self._match(m, other, np.array([m]), np.array([other]))

    def classes(self, declared: str, rivals: Sequence[str]) -> list[list[str]]:
        """The rivals in order, split into classes within which any two can be swapped."""
        m = self._positions[declared]
        if not _are_close(self._totals(m)[1:], self._totals(m)[:-1]).any():
            return [[rival] for rival in rivals]
        # Swapped rivals stand alike to every other hypothesis, which rules out most pairs.
        gains = self._gains(m)
        products = gains.T @ gains
        classes: list[list[str]] = []
        for rival in rivals:
            here = self._positions[rival]
            lasts = [self._positions[members[-1]] for members in classes]
            is_alike = _are_close(products[lasts], products[here])
            is_alike[range(len(lasts)), lasts] = True
            is_alike[:, here] = _are_close(products[lasts, lasts], products[here, here])
            candidates = (classes[k] for k in np.flatnonzero(is_alike.all(axis=1)))
            if found := next((c for c in candidates if self.swap(declared, c[-1], rival)), None):
                found.append(rival)
            else:
                classes.append([rival])
        return classes

    def _gains(self, m: int) -> Floats:
        """[source, truth]: the divergences from a declared hypothesis, with infinite ones as 0."""
        pairs = [(m, truth) for truth in range(len(self._positions))]
        return np.nan_to_num(self._model.pair_divergences(pairs), posinf=0)

    def _totals(self, m: int) -> Floats:
        """`_gains` summed over the sources, ascending. They rule out most symmetries at once."""
        if m not in self._known_totals:
            self._known_totals[m] = np.sort(self._gains(m).sum(axis=0))
        return self._known_totals[m]

    @cached_property
    def _maker(self) -> ModelGraphs:
        return ModelGraphs(self._model)

    def _graph(self, declared: int) -> ColouredGraph:
        graph = self._graphs.get(declared) or self._maker.graph(declared)
        if len(self._graphs) >= GRAPHS_KEPT:
            self._graphs.clear()
        self._graphs[declared] = graph
        return graph

    def _match(self, m: int, other: int, nodes: Ints, images: Ints) -> Relabelling | None:
        found = match(self._graph(m), self._graph(other), nodes, images)
        if found is None:
            return None
        count = len(self._model.hypotheses)
        sources = found[count : count + len(self._model.sources)] - count
        return Relabelling(tuple(found[:count].tolist()), tuple(sources.tolist()))


def _are_close(first: Floats, second: Floats) -> Bools:
    return np.asarray(np.abs(first - second) <= ROUNDING * np.abs(second))
