"""The default oracle for linear budgets. It lists actions only where it has to."""

import numpy as np

from regionlab.model.availability import ListedAvailability
from regionlab.model.budget_rows import budget_rows
from regionlab.model.coordinates import expand
from regionlab.model.model import Model, Selection
from regionlab.model.policy import Policy, frequency_policy, priority_policy
from regionlab.model.values import Floats, Ints
from regionlab.region.oracles import best_response, simplex
from regionlab.region.oracles.best_response import ActionTable
from regionlab.region.oracles.protocol import Optima, Pairs
from regionlab.support.errors import InputError

MAX_BATCH = 2048
# Arithmetic in one batch, roughly a few hundredths of a second.
BATCH_WORK = 1e8


class Items:
    """What a model's rules choose from. One instance serves every declared hypothesis."""

    def __init__(self, model: Model) -> None:
        if not model.is_polyhedral:
            raise InputError('the fast oracle needs linear budgets. Use the oracle "cvxpy".')
        self.model = model
        self.rows = budget_rows(model)
        shares_of_rate = self.rows.costs.T / self.rows.rates
        law = model.availability
        no_table, no_offers = np.zeros((0, 0)), np.zeros(0, np.int64)
        self.selections: list[Selection]
        if model.has_priority_policies:
            sources = np.flatnonzero(model.affordable & (law.chances > 0))
            self.selections = [(source,) for source in sources.tolist()]
            self.divergences = model.source_divergences[sources]
            self.costs = shares_of_rate[sources]
            if isinstance(law, ListedAvailability):
                kind, chances = best_response.LISTED_PRIORITY, np.array(law.probabilities)
                up = np.ascontiguousarray(law.sets.T[sources], dtype=float)
            else:
                kind, chances, up = (
                    best_response.INDEPENDENT_PRIORITY,
                    law.chances[sources],
                    no_table,
                )
            most = model.max_sources or 0
            self.actions = ActionTable(kind, most, no_table, chances, up, no_offers, no_offers)
            return
        coordinates = expand(model)
        usable, listed = coordinates.affordable, coordinates.availability
        self.selections = [coordinates.selections[s] for s in np.flatnonzero(usable)]
        self.sets = listed.members
        self.divergences = coordinates.divergences[usable]
        self.costs = coordinates.members[usable] @ shares_of_rate
        on_offer = usable[coordinates.selection_of]
        self.actions = ActionTable(
            kind=best_response.LISTED_SELECTIONS,
            max_sources=0,
            entries=no_table,
            chances=np.array(listed.probabilities),
            up=no_table,
            offer_starts=np.searchsorted(coordinates.set_of[on_offer], range(listed.set_count + 1)),
            offered=(usable.cumsum() - 1)[coordinates.selection_of[on_offer]],
        )

    def actions_for(self, pairs: Pairs) -> ActionTable:
        gains = self.divergences[:, [m for m, _ in pairs], [theta for _, theta in pairs]]
        if np.isinf(gains).any():
            raise InputError("an unbounded exponent has no maximum. Leave that pair out.")
        return self.actions._replace(entries=np.ascontiguousarray(np.hstack([gains, self.costs])))

    def policy(self, rules: list[tuple[Ints, float]]) -> Policy:
        """From rules as `best_response` gives them, each with its share of the slots."""
        if self.model.has_priority_policies:
            orders = [([self.selections[i][0] for i in rule], share) for rule, share in rules]
            return priority_policy(self.model, orders)
        entries = [
            (up, self.selections[rule[z]], share * self.actions.chances[z])
            for z, up in enumerate(self.sets)
            for rule, share in rules
            if rule[z] >= 0
        ]
        return frequency_policy(self.model, entries)


class FastOracle:
    """An `Oracle` whose bounds come from feasible dual prices, so they hold whatever the solver
    did. It keeps every basis, and most sums only confirm one without a pivot."""

    def __init__(self, items: Items, pairs: Pairs) -> None:
        self.dimension = len(pairs)
        self._items = items
        self._actions = actions = items.actions_for(pairs)
        self._row_count = rows = len(items.rows.rates) + 1
        step_work = (
            actions.entries.size + actions.up.size + actions.offered.size + min(rows, 100) ** 3
        )
        self.batch_limit = int(np.clip(BATCH_WORK / (rows * step_work), 1, MAX_BATCH))
        rule_size = 2 * actions.entries.shape[1] + 1
        self._basis = simplex.Basis(
            size=np.zeros(1, np.int64),
            rules=np.zeros((rows + 1, rule_size)),
            archived=np.zeros(rows + 1, np.int64),
            scales=np.zeros(rows + 1),
            rows=np.zeros(rows + 1, np.int64),
            shares=np.zeros(rows),
            prices=np.zeros(rows),
            factors=np.zeros((rows, rows)),
            pivots=np.zeros(rows, np.int64),
        )
        self._solved = simplex.SolvedBases(
            used=np.zeros(3, np.int64),
            rules=np.zeros((0, rule_size)),
            starts=np.zeros(1, np.int64),
            member_rules=np.zeros(0, np.int64),
            member_rows=np.zeros(0, np.int64),
            member_shares=np.zeros(0),
        )

    def maximize(self, weights: Floats, starts: Ints | None = None) -> Optima:
        count = len(weights)
        self._make_room(count)
        weights = np.array(weights, dtype=float, order="C")
        solution_ids = np.full(count, -1) if starts is None else np.array(starts, dtype=np.int64)
        points, bounds = np.empty_like(weights), np.empty(count)
        prices = np.zeros((count, self._row_count - 1))
        simplex.solve_all(
            self._actions, self._solved, self._basis, weights, solution_ids, points, bounds, prices
        )
        return Optima(points, bounds, prices / self._items.rows.rates, solution_ids)

    def policy(self, solution_id: int) -> Policy:
        solved, width = self._solved, self._actions.entries.shape[1]
        rates, rules = np.empty(len(self._actions.entries)), []
        for member in range(solved.starts[solution_id], solved.starts[solution_id + 1]):
            multipliers = solved.rules[solved.member_rules[member], width + 1 :]
            rule = best_response.best_response(self._actions, multipliers, rates)
            rules.append((rule, float(solved.member_shares[member])))
        return self._items.policy(rules)

    def _make_room(self, solves: int) -> None:
        old = self._solved
        rules, members, solution_ids = old.used + np.array([self._row_count] * 2 + [1]) * solves
        self._solved = simplex.SolvedBases(
            old.used,
            _at_least(old.rules, rules),
            _at_least(old.starts, solution_ids + 1),
            *(_at_least(column, members) for column in old[3:]),
        )


def _at_least(array: np.ndarray, length: int) -> np.ndarray:
    if len(array) >= length:
        return array
    larger = np.empty((2 * length, *array.shape[1:]), array.dtype)
    larger[: len(array)] = array
    return larger
