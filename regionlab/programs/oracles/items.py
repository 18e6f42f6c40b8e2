"""What a policy chooses from, with the gains, costs and added weights of each choice.

An *item* is a single source where priority orders are optimal, and a whole selection otherwise.
A *rule* says which items to take for each available set. Every policy is a mixture of rules.
"""

from collections.abc import Sequence
from functools import cached_property
from itertools import compress
from typing import NamedTuple

import numpy as np

from regionlab.model.availability import ListedAvailability
from regionlab.model.budget import budget_rows
from regionlab.model.coordinates import Coordinates, expand
from regionlab.model.model import Model, Selection
from regionlab.model.policy import Policy, frequency_policy, priority_policy
from regionlab.model.values import Bools, Floats, Ints
from regionlab.programs.constraints import AddedConstraints, LinearRow
from regionlab.programs.oracles.protocol import Demand, Pairs
from regionlab.support.errors import InputError

NO_MAXIMUM = "an unbounded exponent has no maximum. Leave that pair out."


class Sides(NamedTuple):
    """The states that a pair's first position stands for, and those that its second does."""

    declared: Sequence[Sequence[int]]
    rival: Sequence[Sequence[int]]

    @staticmethod
    def of(model: Model, true_state: int | None = None) -> "Sides":
        """Each position is a hypothesis. That of `true_state` is declared under that one alone."""
        rival = [model.states_of(m) for m in range(len(model.hypotheses))]
        if true_state is None:
            return Sides(rival, rival)
        return Sides([[true_state] if true_state in own else own for own in rival], rival)

    @property
    def are_single(self) -> bool:
        """Whether every pair is one state pair."""
        return len(self.rival) == self.rival[-1][-1] + 1


class Items:
    """The items that a model's budgets allow. One instance serves every declared hypothesis.

    Attributes:
        are_sources: Whether items are sources, of which a rule takes up to `max_sources`.
        selections: Each item's sources.
        costs: [item, budget row], as a share of the rate. A curved row takes their norm.
        loads: [item, added row], from the rows' weights on usage.
        form: Added constraints that are no plain rows.
        has_cones: Whether there are such, or curved budgets.
        closed: State pairs that are bounded only because the items that settle them are forbidden.
        states: For each side of a pair, the states that each position stands for.
    """

    has_one_policy = False

    def __init__(
        self,
        model: Model,
        constraints: AddedConstraints | None = None,
        closed: Pairs = (),
        states: Sides | None = None,
    ) -> None:
        self.states = states or Sides.of(model)
        added = (constraints and constraints.rows) or ()
        self.model, self.added, self.closed = model, added, closed
        self.rows, self.form = budget_rows(model), constraints.form if constraints else None
        self.has_cones = self.form is not None or not model.is_polyhedral
        self.is_exact = model.is_polyhedral and (constraints is None or constraints.is_linear)
        terms = self.form.terms if self.form else ()
        self.weighs_frequencies = bool(terms) or any(row.frequencies for row in added)
        self.are_sources = model.has_priority_policies and not self.weighs_frequencies
        self.selections: list[Selection]
        if self.are_sources:
            self._kept = np.flatnonzero(model.affordable & (model.availability.chances > 0))
            self.selections = [(source,) for source in self._kept.tolist()]
        else:
            self.coordinates = coordinates = expand(model)
            self._kept = np.flatnonzero(coordinates.affordable)
            self.selections = [coordinates.selections[s] for s in self._kept]
        self.costs: Floats = self._totals(self.rows.costs.T / self.rows.rates)
        self.loads: Floats = self._totals(usage_weights(model, added).T)
        self._bans, self._is_banned = _bans(added, self.loads)

    def _totals(self, by_source: Floats) -> Floats:
        """[item, column]: the sum of the rows of each item's sources."""
        if self.are_sources:
            return by_source[self._kept]
        totals, members = np.zeros((len(self._kept), by_source.shape[1])), self.coordinates.members
        for source, row in enumerate(by_source):
            totals[members[self._kept, source]] += row
        return totals

    def demands(self, pairs: Pairs) -> list[Demand]:
        """One for each state of the declared hypothesis, as each has its own policy. Pairs of
        several declared hypotheses ask for one policy that serves them all, under every state.

        An unbounded state pair caps nothing, since any share of the slots serves it.
        """
        if self.states.are_single or not len(pairs):
            return [Demand(pairs, np.arange(len(pairs)))]
        declared, rival = self.states
        rows = [
            (u, s, axis)
            for axis, (m, theta) in enumerate(pairs)
            for u in declared[m]
            for s in (rival[theta] if theta != m else [u])
        ]
        state_pairs, (states, _, axes) = [row[:2] for row in rows], np.transpose(rows)
        is_bounded = ~_is_unbounded(self._divergences(state_pairs), state_pairs, self.closed)
        if len(set(axes[is_bounded])) < len(pairs):
            raise InputError(NO_MAXIMUM)
        served = {u: is_bounded & (states == u) for u in declared[pairs[0][0]]}
        if self.has_one_policy or len({m for m, _ in pairs}) > 1:
            served = {0: is_bounded}
        return [Demand([*compress(state_pairs, own)], axes[own], u) for u, own in served.items()]

    def gains(self, pairs: Pairs) -> Floats:
        """[item, state pair]: the divergence of one reading. It is 0 for an item that the added
        rows ban, which would otherwise set the scale of an axis that it cannot serve."""
        gains = finite_gains(self._divergences(pairs), pairs, self.closed)
        return np.where(self._is_banned[:, None], 0, gains)

    def ban_prices(self, pairs: Pairs, weights: Floats) -> Floats:
        """What to add to the added rows' duals so that banned items have no positive reduced cost
        at their true gains either.

        Those rows have a bound of 0, so a dual bound stays the same."""
        prices = np.zeros(len(self.added))
        if self._bans:
            reduced_costs = finite_gains(self._divergences(pairs), pairs, self.closed) @ weights
            for row, banned in reversed(self._bans):
                # Twice what is needed, so that rounding cannot leave a positive reduced cost.
                prices[row] = 2 * (reduced_costs[banned] / self.loads[banned, row]).max(initial=0)
                reduced_costs -= prices[row] * self.loads[:, row]
        return prices

    def _divergences(self, pairs: Pairs) -> Floats:
        if self.are_sources:
            return self.model.pair_divergences(pairs)[self._kept]
        declared, truths = np.array(pairs, dtype=np.int64).reshape(-1, 2).T
        return self.coordinates.divergences[self._kept[:, None], declared, truths]

    @property
    def can_fill_every_slot(self) -> bool:
        """Chernoff's setting: a slot holds one item, and any item can be taken in all of them."""
        is_one_at_once = not self.are_sources or self.model.max_sources == 1
        is_limited = self.costs.size or self.added or self.form
        return is_one_at_once and self.set_count == 1 and not is_limited and self.states.are_single

    @property
    def set_count(self) -> int:
        return (self.model.availability if self.are_sources else self.availability).set_count

    @cached_property
    def availability(self) -> ListedAvailability:
        """Every available set. Check `set_count` first where the items are sources."""
        return (
            self.model.availability.listed() if self.are_sources else self.coordinates.availability
        )

    @cached_property
    def offers(self) -> tuple[Ints, Ints]:
        """(set, item) for each item that can be taken while that set is up, in order of sets."""
        if self.are_sources:
            sets, items = np.nonzero(self.availability.sets[:, self._kept])
            return sets, items
        usable, coordinates = self.coordinates.affordable, self.coordinates
        on_offer = usable[coordinates.selection_of]
        return coordinates.set_of[on_offer], (usable.cumsum() - 1)[
            coordinates.selection_of[on_offer]
        ]

    def offer_loads(self) -> Floats:
        """[offer, added row], from the rows' weights on both usage and frequencies."""
        loads = self.loads[self.offers[1]]
        if self.weighs_frequencies:
            on_offer = self.coordinates.affordable[self.coordinates.selection_of]
            loads += frequency_weights(self.coordinates, self.added).T[on_offer]
        return loads

    def policy(self, rules: Sequence[tuple[Ints, float]]) -> Policy:
        """From rules as `best_response` gives them, each with its share of the slots."""
        if self.are_sources:
            return priority_policy(
                self.model, [(self._kept[rule].tolist(), share) for rule, share in rules]
            )
        law = self.availability
        entries = [
            (up, self.selections[rule[z]], share * law.probabilities[z])
            for z, up in enumerate(law.members)
            for rule, share in rules
            if rule[z] >= 0
        ]
        return frequency_policy(self.model, entries)


def _bans(rows: Sequence[LinearRow], loads: Floats) -> tuple[list[tuple[int, Bools]], Bools]:
    """Each row that holds items at 0, given the rows before it, with those; and all of them."""
    bans: list[tuple[int, Bools]] = []
    is_banned = np.zeros(len(loads), dtype=bool)
    can_ban = np.array([row.bound == 0 and not row.frequencies for row in rows], dtype=bool)
    while True:
        left = loads[~is_banned]
        banning = np.flatnonzero(can_ban & (left >= 0).all(axis=0) & left.any(axis=0))
        if not len(banning):
            return bans, is_banned
        for row in banning.tolist():
            bans.append((row, ~is_banned & (loads[:, row] > 0)))
            is_banned |= bans[-1][1]


def finite_gains(divergences: Floats, pairs: Pairs, closed: Pairs) -> Floats:
    """Divergences by [item, pair]. An infinite one is 0 for a closed pair, as it is never had."""
    if _is_unbounded(divergences, pairs, closed).any():
        raise InputError(NO_MAXIMUM)
    return np.where(np.isinf(divergences), 0, divergences)


def _is_unbounded(divergences: Floats, pairs: Pairs, closed: Pairs) -> Bools:
    is_unbounded = np.asarray(np.isinf(divergences).any(axis=0))
    is_unbounded[is_unbounded] = [pair not in closed for pair in compress(pairs, is_unbounded)]
    return is_unbounded


def usage_weights(model: Model, rows: Sequence[LinearRow]) -> Floats:
    """[row, source]."""
    weights = np.zeros((len(rows), len(model.sources)))
    for line, row in zip(weights, rows, strict=True):
        line[[*map(model.source_index, row.usage)]] = [*row.usage.values()]
    return weights


def frequency_weights(coordinates: Coordinates, rows: Sequence[LinearRow]) -> Floats:
    """[row, coordinate]."""
    weights = np.zeros((len(rows), len(coordinates)))
    if not any(row.frequencies for row in rows):
        return weights
    ups, selections = coordinates.availability.members, coordinates.selections
    listed = zip(coordinates.set_of.tolist(), coordinates.selection_of.tolist(), strict=True)
    positions = {(ups[z], selections[s]): position for position, (z, s) in enumerate(listed)}
    for line, row in zip(weights, rows, strict=True):
        for term in row.frequencies:
            key = (
                coordinates.model.selection(term.available),
                coordinates.model.selection(term.select),
            )
            if key not in positions:
                raise InputError(
                    f"constraints: no action selects {list(term.select)} while "
                    f"{list(term.available)} are up. Use the model's actions."
                )
            line[positions[key]] += term.weight
    return weights
