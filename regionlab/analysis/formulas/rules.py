"""A policy as a mixture of pure rules, each of which has exact frequencies.

A *rule* draws no lots: it makes one choice for each available set, or follows one priority order.
"""

from collections import defaultdict
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from itertools import pairwise
from typing import TypeVar

import numpy as np
from flint import fmpq

from regionlab.analysis.formulas.rational_model import RationalModel
from regionlab.model.availability import ListedAvailability
from regionlab.model.model import Selection
from regionlab.model.policy import FrequencyPolicy, Policy, PriorityPolicy, priority_policy

# A smaller share of the slots may be a solver's rounding.
NOISE = 1e-11
IDLE: Selection = ()

Key = TypeVar("Key")
# Whether sampling these sources this often would show in the exponents.
Matters = Callable[[Selection, float], bool]


@dataclass(frozen=True)
class RationalPolicy:
    """Either `frequencies` by (available set, selection), or the probabilities of `orders`.

    `rates` says how often each selection is sampled, or with orders each source.
    """

    rates: Mapping[Selection, fmpq]
    frequencies: Mapping[tuple[Selection, Selection], fmpq] = field(default_factory=dict)
    orders: Mapping[Selection, fmpq] = field(default_factory=dict)

    @cached_property
    def usage(self) -> dict[int, fmpq]:
        """How often each source is sampled."""
        return totals((source, rate) for chosen, rate in self.rates.items() for source in chosen)


def pure_rules(
    numbers: RationalModel, policy: Policy, matters: Matters
) -> list[tuple[RationalPolicy, float]]:
    """The rules that the policy mixes, each with its share of the slots as a float."""
    if isinstance(policy, FrequencyPolicy):
        return _choice_rules(numbers, policy, matters)
    assert isinstance(policy, PriorityPolicy)
    model = policy.model
    orders = [(tuple(map(model.source_index, o.priority)), o.probability) for o in policy.orders]
    if isinstance(model.availability, ListedAvailability):
        return pure_rules(numbers, priority_policy(model, orders), matters)
    return [
        (RationalPolicy(numbers.priority_rates(order), orders={order: fmpq(1)} if order else {}), p)
        for order, p in _with_idling(orders, matters)
    ]


def mixed(rules: Sequence[RationalPolicy], shares: Sequence[fmpq]) -> RationalPolicy:
    def weighted(tables: Iterable[Mapping[Key, fmpq]]) -> dict[Key, fmpq]:
        pairs = [pair for pair in zip(tables, shares, strict=True) if pair[1]]
        return totals((key, share * x) for table, share in pairs for key, x in table.items())

    return RationalPolicy(
        weighted(rule.rates for rule in rules),
        weighted(rule.frequencies for rule in rules),
        weighted(rule.orders for rule in rules),
    )


def totals(entries: Iterable[tuple[Key, fmpq]]) -> dict[Key, fmpq]:
    """The sum for each key, where it is not 0."""
    sums: dict[Key, fmpq] = defaultdict(fmpq)
    for key, value in entries:
        sums[key] += value
    return {key: total for key, total in sums.items() if total}


def _choice_rules(
    numbers: RationalModel, policy: FrequencyPolicy, matters: Matters
) -> list[tuple[RationalPolicy, float]]:
    """Lay each set's choices along [0, 1] by their shares. One draw from [0, 1] then settles every
    set's choice, and each stretch between two cuts is a rule."""
    chances, selection = numbers.set_chances, policy.model.selection
    given: dict[Selection, list[tuple[Selection, float]]] = defaultdict(list)
    for choice in policy.choices:
        up = selection(choice.available)
        given[up].append((selection(choice.select), choice.frequency / float(chances[up])))
    choices = {up: _with_idling(entries, matters) for up, entries in given.items()}
    starts = {up: np.cumsum([0, *(p for _, p in row[:-1])]) for up, row in choices.items()}
    cuts = {float(f"{start:.12g}") for row in starts.values() for start in row}
    rules = []
    for low, high in pairwise(sorted(cuts | {0.0, 1.0})):
        draw = (low + high) / 2
        made = {up: row[starts[up].searchsorted(draw) - 1][0] for up, row in choices.items()}
        frequencies = {(up, chosen): chances[up] for up, chosen in made.items() if chosen}
        rates = totals((chosen, chance) for (_, chosen), chance in frequencies.items())
        rules.append((RationalPolicy(rates, frequencies), high - low))
    return rules


def _with_idling(
    shares: list[tuple[Selection, float]], matters: Matters
) -> list[tuple[Selection, float]]:
    """Without noise, and with idling for what is left. Small shares go first, to keep their digits
    in a running sum."""
    kept = [(chosen, p) for chosen, p in shares if p > NOISE or matters(chosen, p)]
    left = 1 - sum(p for _, p in kept)
    return sorted(kept + [(IDLE, left)] * (left > NOISE), key=lambda entry: entry[1])
