"""Finding the relabellings that leave a model as it is: which rivals are interchangeable, and
which sub-regions are copies of each other."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import product
from typing import cast

import numpy as np

from regionlab.model.model import Model
from regionlab.model.policy import Choice, FrequencyPolicy, Policy, PriorityPolicy
from regionlab.model.policy_by_state import PolicyByState, for_states
from regionlab.model.values import Bools, Floats, Ints
from regionlab.region.symmetry.graphs import ColouredGraph, ModelGraphs, match
from regionlab.support.tolerances import ACCURACY

GRAPHS_KEPT = 16


@dataclass(frozen=True)
class Relabelling:
    """Hypothesis i becomes `hypotheses[i]` and source j becomes `sources[j]`, by position.

    It keeps availability, actions and budgets, and the divergences from a declared hypothesis m:
    D_j(m ‖ θ) equals D_sources[j](hypotheses[m] ‖ hypotheses[θ]). A hypothesis's states become
    those of its image, in their order.
    """

    hypotheses: tuple[int, ...]
    sources: tuple[int, ...]

    def then(self, other: "Relabelling") -> "Relabelling":
        return Relabelling(
            tuple([other.hypotheses[h] for h in self.hypotheses]),
            tuple([other.sources[s] for s in self.sources]),
        )

    def renamed(self, model: Model, hypotheses: Iterable[str]) -> list[str]:
        position = {name: k for k, name in enumerate(model.hypotheses)}
        return [model.hypotheses[self.hypotheses[position[name]]] for name in hypotheses]

    def policy(self, policy: Policy) -> Policy:
        """The policy that does with the new sources what this one does with the old."""
        model = policy.model
        if isinstance(policy, PolicyByState):
            declared = model.hypothesis_of[model.state_index(next(iter(policy.policies)))]
            moved_policies = [*map(self.policy, policy.policies.values())]
            return for_states(model.states_of(self.hypotheses[declared]), moved_policies)
        place = dict(zip(model.sources, self.sources, strict=True))
        image = {name: model.sources[position] for name, position in place.items()}
        if isinstance(policy, PriorityPolicy):
            orders = (
                replace(o, priority=tuple(map(image.__getitem__, o.priority)))
                for o in policy.orders
            )
            return PriorityPolicy(model, tuple(orders))

        def moved(names: tuple[str, ...]) -> tuple[str, ...]:
            return tuple(map(image.__getitem__, sorted(names, key=place.__getitem__)))

        choices = cast(FrequencyPolicy, policy).choices
        renamed = [Choice(moved(c.available), moved(c.select), c.frequency) for c in choices]
        return FrequencyPolicy(model, tuple(renamed))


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
        self._swaps: dict[tuple[str, str, str], Relabelling | None] = {}

    def swap(self, declared: str, first: str, second: str) -> Relabelling | None:
        """The relabelling that swaps two rivals and no other hypothesis, if there is one."""
        key = declared, first, second
        if key not in self._swaps:
            m, a, b = (self._positions[name] for name in key)
            images = np.arange(len(self._positions))
            images[[a, b]] = b, a
            self._swaps[key] = self._match(m, m, np.arange(len(images)), images)
        return self._swaps[key]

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
        """[source, truth]: the divergences from a declared hypothesis, summed over the states,
        with infinite ones as 0."""
        model = self._model
        states, starts = (
            len(model.states),
            model.hypothesis_of.searchsorted(self.identity.hypotheses),
        )
        gains = model.pair_divergences([*product(model.states_of(m), range(states))])
        by_state = np.where(gains < np.inf, gains, 0).reshape(len(gains), -1, states).sum(axis=1)
        return np.add.reduceat(by_state, starts, axis=1) if model.has_states else by_state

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
    return np.asarray(np.abs(first - second) <= ACCURACY * np.abs(second))
