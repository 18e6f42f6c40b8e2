"""Finding policies that reach wanted leads soon, and following one of a list of them.

An exponent is the nats per slot by which a policy pulls a true hypothesis ahead of a rival. In a
*capped* exponent, one reading counts for no more than the lead that is wanted. So a source that is
decisive, but dear or seldom so, is not mistaken for a quick one.

Each policy of a list meets the budgets, so any way of switching among them does.
"""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import cache, cached_property
from typing import Any, NamedTuple

import numpy as np

from regionlab.analysis.queries.solve import optimize
from regionlab.model.availability import ListedAvailability
from regionlab.model.coordinates import observable_availability
from regionlab.model.law import Law
from regionlab.model.model import Group, Model, Selection
from regionlab.model.policy import FrequencyPolicy, Policy, PriorityPolicy
from regionlab.model.surrogate import with_tables
from regionlab.model.values import Bools, Floats, Ints
from regionlab.programs.optima import achievable_set, ray_goal
from regionlab.programs.oracles.choice import oracle_maker
from regionlab.sequential.loops import Ragged, members_of, ragged, search, step
from regionlab.sequential.sampling.sampler import (
    NOTHING_USEFUL,
    UNDRAWN,
    Sampler,
    Situation,
    Stage,
    expect,
)
from regionlab.sequential.states import states_as_hypotheses
from regionlab.support.tolerances import ROUNDING

# Sources' names, and the chance that they are chosen.
Options = list[tuple[tuple[str, ...], float]]
# Stands for an infinite lead: only the reading that rules the rival out gets there.
RULED_OUT = 1e9
# How much later than the pairs that were solved for another may be, under a shared policy.
SLACK = 1.001


class Policies(NamedTuple):
    """A policy draws an *order* of parts, and reads the first `limit` of them that are up.

    Attributes:
        ranges: By [policy, set that is up], its first order and how many it has. The last set
            stands for any that is not listed.
        shares, cumulative: By order, its chance, and the sum of those up to it in its range.
        orders: By order, its parts.
        members: By part, its sources.
        chances: By source, how often it is up.
        rates: For `follow_worthiest`, by [policy, part], how often it is read.
    """

    ranges: Ints
    shares: Floats
    cumulative: Floats
    orders: Ragged
    limit: int
    members: Ragged
    chances: Floats
    rates: Any = None


def policy_sampler(assess: Stage, policies: Sequence[Policy]) -> Sampler:
    """For a rule whose `assess` gives the position of one of these policies."""
    model, sets = policies[0].model, None
    if any(isinstance(policy, FrequencyPolicy) for policy in policies):
        sets = observable_availability(model).listed()
    numbers: dict[Selection, int] = defaultdict(lambda: len(numbers))

    @cache
    def numbered(names: tuple[str, ...], is_priority: bool) -> list[int]:
        parts = map(model.part, names) if is_priority else model.selection_laws(names)
        return [numbers[part.members] for part in parts]

    ranges = np.zeros((len(policies), sets.set_count + 1 if sets else 1, 2), dtype=np.int64)
    orders: list[list[int]] = []
    shares, cumulative = [], []
    for own_ranges, policy in zip(ranges, policies, strict=True):
        for z, options in enumerate(_options_by_set(policy, sets)):
            own_ranges[z:, 0], total = len(orders), 0.0
            idle = 1.0 - sum(share for _, share in options)
            for names, share in [*options, ((), idle)] if idle > ROUNDING else options:
                orders.append(numbered(names, isinstance(policy, PriorityPolicy)))
                shares.append(share)
                cumulative.append(total := total + share)
            own_ranges[z:, 1] = len(orders) - own_ranges[z, 0]
    parts = tuple(model.selection_laws(members)[0] for members in numbers)
    tables = Policies(
        *(ranges, np.array(shares), np.array(cumulative), ragged(orders), model.most_at_once),
        *(members_of(parts), np.array(model.availability.chances)),
    )
    # By source, the turn in which it was last drawn; and then the current turn.
    turns = np.zeros(len(model.sources) + 1, dtype=np.int64)
    return Sampler(
        assess=assess,
        take=Stage(follow_policy, tables, turns),
        parts=parts,
        nanoseconds=10 * model.most_at_once,
        policies=tuple(policies),
        sets=sets,
    )


def _options_by_set(policy: Policy, sets: ListedAvailability | None) -> list[Options]:
    """A priority order serves every set. Frequencies have no rule for a set that the model never
    expects: there, a selection is drawn from all of them, and what is up of it is read."""
    if isinstance(policy, PriorityPolicy):
        return [[(order.priority, order.probability) for order in policy.orders]]
    assert isinstance(policy, FrequencyPolicy) and sets is not None
    by_set, overall = defaultdict(list), defaultdict[tuple[str, ...], float](float)
    # By name, since the sources' order is lost when a tool sorts a saved file's keys.
    for choice in sorted(policy.choices, key=lambda choice: sorted(choice.select)):
        by_set[frozenset(choice.available)].append(choice)
        overall[choice.select] += choice.frequency
    listed = zip(map(policy.model.source_names, sets.members), sets.probabilities, strict=True)
    return [
        *([(c.select, c.frequency / p) for c in by_set[frozenset(up)]] for up, p in listed),
        [*overall.items()],
    ]


@step
def follow_policy(
    policies: Policies, turns: Ints, worth: Floats, state: Situation, random: Any, policy: int
) -> int:
    z = state.up_set if state.up_set >= 0 else len(policies.ranges[policy]) - 1
    first, size = policies.ranges[policy, z, 0], policies.ranges[policy, z, 1]
    drawn = search(policies.cumulative, first, size, random.random()) if size > 1 else first
    if state.as_modelled and not len(state.expected):  # The other orders then do not matter.
        first, size = drawn, 1
    starts, sources, turn = policies.members.starts, policies.members.entries, 0
    if state.up_set == UNDRAWN:
        turn = turns[len(turns) - 1] = turns[len(turns) - 1] + 1
    count, is_useful = 0, state.as_modelled
    for order in range(first, first + size):
        taken = 0
        for entry in range(policies.orders.starts[order], policies.orders.starts[order + 1]):
            part, is_up = policies.orders.entries[entry], True
            for member in range(starts[part], starts[part + 1]):
                source = sources[member]
                if turn and turns[source] != turn:
                    turns[source] = turn
                    state.up[source] = random.random() < policies.chances[source]
                is_up &= state.up[source]
            if is_up:
                if order == drawn:
                    state.chosen[count] = part
                    count += 1
                if len(state.expected):
                    expect(policies.members, part, policies.shares[order], state.expected)
                taken, is_useful = taken + 1, True
                if taken == policies.limit:
                    break
    return count if is_useful else NOTHING_USEFUL


@step
def follow_worthiest(
    policies: Policies, turns: Ints, worth: Floats, state: Situation, random: Any, assessed: int
) -> int:
    """Follow the policy of the highest worth per slot."""
    rates, best, highest = policies.rates, 0, -np.inf
    for policy in range(len(rates)):
        total = 0.0
        for part in range(len(worth)):
            total += rates[policy, part] * worth[part]
        if total > highest:
            best, highest = policy, total
    return follow_policy(policies, turns, worth, state, random, best)


def part_rates(policies: Sequence[Policy], parts: Sequence[Group]) -> Floats:
    """[policy, part]: how often it is read, per slot."""
    numbers = {part.members: number for number, part in enumerate(parts)}
    rates = np.zeros((len(policies), len(parts)))
    for row, policy in zip(rates, policies, strict=True):
        for selection, rate in policy.selection_rates().items():
            for part in policy.model.selection_laws(selection):
                row[numbers[part.members]] += rate
    return rates


def own_exponents(policies: Sequence[Policy]) -> Floats:
    """e*[m, θ], by state, with each served by its own policy."""
    return np.array([policy.exponents_for(m) for m, policy in enumerate(policies)])


class CappedExponents:
    """For one table of wanted leads, in nats by [state, rival state]. Some may be infinite."""

    def __init__(self, model: Model, leads: Floats) -> None:
        self.model, self.leads = model, np.clip(leads, 0, RULED_OUT)

    def of(self, policies: Sequence[Policy]) -> Floats:
        """[leader, rival]: the capped exponent of the leader's own policy."""
        return own_exponents([replace(policy, model=self._capped_model) for policy in policies])

    def times(self, policies: Sequence[Policy]) -> Floats:
        """[leader, rival]: the slots that the leader's own policy takes to the lead."""
        return self._times_at(self.of(policies))

    def ray_policies(self) -> list[Policy]:
        """For each leader, the policy that is soonest at all of its leads."""
        point = optimize(self._capped_model, "ray", weights=self.leads)
        return [replace(policy, model=self.model) for policy in point.policies]

    def shared_policy(self) -> Policy:
        """The one policy that is soonest at every lead. Of the M² pairs, only those that turn out
        to be late are solved for."""
        make_oracle = oracle_maker(self._capped_model)
        is_solved_for = np.zeros(self.leads.shape, dtype=bool)
        lateness, rows = self.leads, np.arange(len(self.leads))
        while True:
            is_solved_for[rows, lateness.argmax(axis=1)] |= lateness.any(axis=1)
            pairs = [(m, rival) for m, rival in np.argwhere(is_solved_for).tolist()]
            achievable = achievable_set(make_oracle, pairs)
            goal = ray_goal(self.leads[is_solved_for])
            policy = achievable.policy(achievable.optimum(goal))
            times = self._times_at(policy.exponents())
            lateness = np.where(times > SLACK * times[is_solved_for].max(), times, 0)
            if not lateness.any():
                return replace(policy, model=self.model)

    def fastest_policies(self, pairs: Bools) -> Iterator[tuple[tuple[int, int], float, Policy]]:
        """For each of these pairs: the pair, its highest capped exponent, and its policy."""
        if not pairs.any():
            return
        make_oracle = oracle_maker(self._capped_model)
        for m in np.flatnonzero(pairs.any(axis=1)).tolist():
            own = [(m, rival) for rival in np.flatnonzero(pairs[m]).tolist()]
            oracle = make_oracle(own)
            best = oracle.maximize(np.eye(len(own)))
            for k, pair in enumerate(own):
                policy = oracle.policy(int(best.solution_ids[k]))
                yield pair, float(best.points[k, k]), replace(policy, model=self.model)

    def _times_at(self, rates: Floats) -> Floats:
        with np.errstate(divide="ignore"):
            return np.divide(self.leads, rates, out=np.zeros(rates.shape), where=self.leads > 0)

    @cached_property
    def _capped_model(self) -> Model:
        """The model whose exponents are the capped ones. None of its axes is unbounded."""
        caps = np.maximum(self.leads, 1)

        def capped(law: Law) -> Floats:
            table = law.divergences
            if np.isinf(table).any():
                chance, rest = law.ruling_out()
                table = np.where(
                    np.isinf(table), np.maximum(rest + chance * caps, chance / 2), table
                )
            return np.minimum(table, caps)

        model = states_as_hypotheses(self.model)
        is_capped = any(_passes(group.law, caps) for group in model.groups)
        return with_tables(model, capped) if is_capped else model


def _passes(law: Law, caps: Floats) -> bool:
    """The first test spares spelling out a table that is mostly repeats."""
    return bool(law.variant_divergences.max() > caps.min() and (law.divergences > caps).any())
