"""Following one of a list of policies. Each meets the budgets, so any way of switching does."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

from regionlab.model.availability import IndependentAvailability
from regionlab.model.model import Group
from regionlab.model.policy import Policy, PriorityPolicy, priority_policy
from regionlab.model.values import Floats, Ints
from regionlab.sequential.compiling import step
from regionlab.sequential.sampler import (
    Ragged,
    Sampler,
    Situation,
    Stage,
    Worth,
    as_assessed,
    members_of,
    ragged,
    starts_of,
)

# A share of the slots that only rounding leaves idle.
ROUNDING = 1e-12


class Policies(NamedTuple):
    """Policy k draws one of the orders from `order_starts[k]` on, by `cumulative`. An order takes
    the first `limits[order]` of its parts that are up.

    Attributes:
        orders: By order, its parts.
        chances: For each entry of `orders`, how often that part is up.
        members: By part, its sources.
    """

    order_starts: Ints
    cumulative: Floats
    limits: Ints
    orders: Ragged
    chances: Floats
    members: Ragged


class _Order(NamedTuple):
    """An entry is a part and its chance of being up."""

    probability: float
    limit: int
    entries: list[tuple[Group, float]]


def policy_sampler(assess: Stage, policies: Sequence[Policy]) -> Sampler:
    """For a rule whose `assess` gives the position of one of these policies."""
    tables, parts = policy_tables(policies)
    return Sampler(
        assess=assess,
        plan=Stage(as_assessed),
        take=Stage(follow_policy, tables),
        parts=parts,
        nanoseconds=10 * policies[0].model.most_at_once,
        policies=tuple(policies),
    )


def policy_tables(policies: Sequence[Policy]) -> tuple[Policies, tuple[Group, ...]]:
    """The tables, and the parts that they number."""
    by_policy = [_with_idling(_orders(policy)) for policy in policies]
    orders = [order for each in by_policy for order in each]
    parts = {part.members: part for order in orders for part, _ in order.entries}
    numbers = {members: number for number, members in enumerate(parts)}
    tables = Policies(
        order_starts=starts_of(map(len, by_policy)),
        cumulative=np.concatenate([np.cumsum([o.probability for o in own]) for own in by_policy]),
        limits=np.array([order.limit for order in orders], dtype=np.int64),
        orders=ragged([[numbers[part.members] for part, _ in order.entries] for order in orders]),
        chances=np.array([chance for order in orders for _, chance in order.entries], dtype=float),
        members=members_of([*parts.values()]),
    )
    return tables, tuple(parts.values())


def _orders(policy: Policy) -> list[_Order]:
    """Availability says nothing of the truth, so only the law of the selection matters."""
    model = policy.model
    if isinstance(policy, PriorityPolicy):
        orders = [([*map(model.source_index, o.priority)], o.probability) for o in policy.orders]
        if isinstance(model.availability, IndependentAvailability):
            chances, limit = model.availability.chances, model.most_at_once
            return [
                _Order(share, limit, [(model.part(source), chances[source]) for source in order])
                for order, share in orders
            ]
        policy = priority_policy(model, orders)
    return [
        _Order(rate, len(selection), [(part, 1.0) for part in model.selection_laws(selection)])
        for selection, rate in policy.selection_rates().items()
    ]


def _with_idling(orders: list[_Order]) -> list[_Order]:
    idle = 1.0 - sum(order.probability for order in orders)
    return [*orders, _Order(idle, 0, [])] if idle > ROUNDING else orders


@step
def search(cumulative: Floats, start: int, size: int, chance: float) -> int:
    """A bisection whose only branch is predictable, which makes it several times faster."""
    while size > 1:
        half = size // 2
        start += half * (cumulative[start + half - 1] <= chance)
        size -= half
    return start


@step
def follow_policy(
    policies: Policies, scratch: Any, policy: int, state: Situation, random: Any, chosen: Ints
) -> int:
    order = policies.order_starts[policy]
    choices = policies.order_starts[policy + 1] - order
    if choices > 1:
        order = search(policies.cumulative, order, choices, random.random())
    count, (starts, sources) = 0, policies.members
    for entry in range(policies.orders.starts[order], policies.orders.starts[order + 1]):
        part, is_up = policies.orders.entries[entry], True
        if not state.as_modelled:
            for member in range(starts[part], starts[part + 1]):
                is_up &= state.up[sources[member]]
        elif policies.chances[entry] < 1:
            is_up = random.random() < policies.chances[entry]
        if is_up:
            chosen[count] = part
            count += 1
            if count == policies.limits[order]:
                break
    return count


@step
def plan_worthiest(rates: Floats, scratch: Any, worth: Worth, state: Situation, random: Any) -> int:
    """The policy of the highest worth per slot. `rates` is by [policy, part]."""
    best, highest = 0, -np.inf
    for policy in range(len(rates)):
        total = 0.0
        for part in range(len(worth.by_part)):
            total += rates[policy, part] * worth.by_part[part]
        if total > highest:
            best, highest = policy, total
    return best


def part_rates(policies: Sequence[Policy], parts: Sequence[Group]) -> Floats:
    """[policy, part]: how often it is read, per slot."""
    numbers = {part.members: number for number, part in enumerate(parts)}
    rates = np.zeros((len(policies), len(parts)))
    for row, policy in zip(rates, policies, strict=True):
        for selection, rate in policy.selection_rates().items():
            for part in policy.model.selection_laws(selection):
                row[numbers[part.members]] += rate
    return rates
