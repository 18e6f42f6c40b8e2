"""A policy as a mixture of pure rules, each with exact frequencies and an exact share.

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
from scipy.optimize import nnls

from regionlab.geometry.exact_simplex import minimize
from regionlab.model.availability import ListedAvailability
from regionlab.model.model import Selection
from regionlab.model.policy import FrequencyPolicy, Policy, PriorityPolicy, priority_policy
from regionlab.model.values import Floats
from regionlab.programs.exact_set import RationalModel
from regionlab.support.tolerances import TIGHT

# A constraint binds if the float policy leaves less than this share of its terms' size unused.
BINDING = 1e-10
FEW_RULES = 32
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


def exact_shares(
    loads: Sequence[Sequence[fmpq]], bounds: Sequence[fmpq], guesses: Sequence[float]
) -> list[fmpq] | None:
    """Shares that sum to 1, meet every constraint, and leave least room in those that bind.

    It is a linear program, since ties give more rules than equations, and degenerate vertices more
    equations than rules. `loads[i][r]` is the left side of constraint i under rule r, and `guesses`
    are the shares as floats. None if no mixture of these rules is feasible.
    """
    heights = np.array(loads, dtype=float)
    sizes = np.abs(heights) @ guesses
    binds = np.array(bounds, dtype=float) - heights @ guesses <= BINDING * sizes
    kept = _enough_rules(heights[sizes > 0] / sizes[sizes > 0, None], np.array(guesses))
    costs = [fmpq()] * len(kept)
    matrix, limits = [[fmpq(1)] * len(kept), [fmpq(-1)] * len(kept)], [fmpq(1), fmpq(-1)]
    for load, bound, is_binding in zip(loads, bounds, binds, strict=True):
        entries = [load[rule] for rule in kept]
        if is_binding:
            costs = [cost - entry for cost, entry in zip(costs, entries, strict=True)]
        if max(entries) > bound:
            matrix.insert(-2, entries)
            limits.insert(-2, bound)
    # The shares sum to 1, so a constant added to every cost changes nothing.
    least = min(costs)
    shares = minimize([cost - least for cost in costs], matrix, limits)
    if shares is None:
        return None
    by_rule = dict(zip(kept, shares, strict=True))
    return [by_rule.get(rule, fmpq()) for rule in range(len(guesses))]


def _enough_rules(heights: Floats, guesses: Floats) -> list[int]:
    """Some rules whose mixtures include one with the guessed loads.

    By Carathéodory's theorem one more than the constraints will do. Exact pivots among hundreds of
    rules would take seconds.
    """
    if len(guesses) <= FEW_RULES:
        return list(range(len(guesses)))
    system = np.vstack([heights, np.ones(len(guesses))])
    return list(np.flatnonzero(nnls(system, system @ guesses)[0]).tolist())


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
    kept = [(chosen, p) for chosen, p in shares if p > TIGHT or matters(chosen, p)]
    left = 1 - sum(p for _, p in kept)
    return sorted(kept + [(IDLE, left)] * (left > TIGHT), key=lambda entry: entry[1])
