"""A renaming of hypotheses and sources, and what it makes of a policy."""

from collections.abc import Iterable
from dataclasses import dataclass, replace
from typing import cast

from regionlab.model.model import Model
from regionlab.model.policy import Choice, FrequencyPolicy, Policy, PriorityPolicy


@dataclass(frozen=True)
class Relabelling:
    """Hypothesis i becomes `hypotheses[i]` and source j becomes `sources[j]`, by position.

    It keeps availability, actions and budgets, and the divergences from a declared hypothesis m:
    D_j(m ‖ θ) equals D_sources[j](hypotheses[m] ‖ hypotheses[θ]).
    """

    hypotheses: tuple[int, ...]
    sources: tuple[int, ...]

    def then(self, other: "Relabelling") -> "Relabelling":
        return Relabelling(
            tuple(other.hypotheses[h] for h in self.hypotheses),
            tuple(other.sources[s] for s in self.sources),
        )

    def renamed(self, model: Model, hypotheses: Iterable[str]) -> list[str]:
        position = {name: k for k, name in enumerate(model.hypotheses)}
        return [model.hypotheses[self.hypotheses[position[name]]] for name in hypotheses]

    def policy(self, policy: Policy) -> Policy:
        """The policy that does with the new sources what this one does with the old."""
        model = policy.model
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
