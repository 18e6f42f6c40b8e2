"""The default oracle for linear budgets. It lists actions only where it has to."""

import numpy as np

from regionlab.model.availability import ListedAvailability
from regionlab.model.policy import Policy
from regionlab.model.values import Floats, Ints
from regionlab.programs.oracles import best_response, simplex
from regionlab.programs.oracles.basis import Basis
from regionlab.programs.oracles.best_response import ActionTable
from regionlab.programs.oracles.items import Items
from regionlab.programs.oracles.protocol import Optima, Pairs

MAX_BATCH = 2048
# Arithmetic in one batch, roughly a few hundredths of a second.
BATCH_WORK = 1e8
# Once the solved bases fill their arrays, these get room for at least this many more.
ROOM_FOR_SOLVES = 32


def action_table(items: Items, entries: Floats) -> ActionTable:
    """The items as `best_response` takes them, with these entries by [item, entry]."""
    no_table, no_offers = np.zeros((0, 0)), np.zeros(0, np.int64)
    entries, law = np.ascontiguousarray(entries), items.model.availability
    if not items.are_sources:
        (sets, offered), listed = items.offers, items.availability
        starts = np.searchsorted(sets, np.arange(listed.set_count + 1))
        chances = np.array(listed.probabilities)
        kind = best_response.LISTED_SELECTIONS
        return ActionTable(kind, 0, entries, chances, no_table, starts, offered)
    sources = [source for (source,) in items.selections]
    if isinstance(law, ListedAvailability):
        kind, chances = best_response.LISTED_PRIORITY, np.array(law.probabilities)
        up = np.ascontiguousarray(law.sets.T[sources], dtype=float)
    else:
        kind, chances, up = best_response.INDEPENDENT_PRIORITY, law.chances[sources], no_table
    return ActionTable(
        kind, items.model.max_sources or 0, entries, chances, up, no_offers, no_offers
    )


class FastOracle:
    """An `Oracle` whose bounds come from feasible duals, so they hold whatever the solver
    did. It keeps its bases, and most sums only confirm one without a pivot."""

    def __init__(self, items: Items, pairs: Pairs) -> None:
        self.dimension = len(pairs)
        self._items = items
        self._actions = actions = action_table(items, np.hstack([items.gains(pairs), items.costs]))
        self._row_count = rows = len(items.rows.rates) + 1
        pivot_work = (
            actions.entries.size + actions.up.size + actions.offered.size + min(rows, 100) ** 3
        )
        self._pivot_work = pivot_work
        self.batch_limit = int(np.clip(BATCH_WORK / (rows * pivot_work), 1, MAX_BATCH))
        rule_size = 2 * actions.entries.shape[1] + 1
        self._basis = Basis(
            size=np.zeros(1, np.int64),
            rules=np.zeros((rows + 1, rule_size)),
            stored_at=np.zeros(rows + 1, np.int64),
            scales=np.zeros(rows + 1),
            rows=np.zeros(rows + 1, np.int64),
            shares=np.zeros(rows),
            duals=np.zeros(rows),
            right_side=np.ones(rows),
            factors=np.zeros((rows, rows)),
            pivots=np.zeros(rows, np.int64),
            values=np.zeros(2 * rows),
            direction=np.zeros(2 * rows),
            column=np.zeros(rows),
            basic_duals=np.zeros(rows),
        )
        self._response = best_response.blank_response(actions)
        self._solved = simplex.SolvedBases(
            used=np.zeros(3, np.int64),
            rules=np.zeros((0, rule_size)),
            starts=np.zeros(1, np.int64),
            points=np.zeros((0, self.dimension)),
            member_rules=np.zeros(0, np.int64),
            member_rows=np.zeros(0, np.int64),
            member_shares=np.zeros(0),
        )

    def maximize(self, weights: Floats, starts: Ints | None = None) -> Optima:
        count = len(weights)
        weights = np.array(weights, dtype=float, order="C")
        solution_ids = np.full(count, -1) if starts is None else np.array(starts, dtype=np.int64)
        points, bounds = np.empty_like(weights), np.empty(count)
        prices = np.zeros((count, self._row_count - 1))
        # With no hint, a sum takes about a pivot for each rule of its basis.
        pivots = min(self._row_count, len(self._actions.entries)) if starts is None else 1
        simplex.solve_all.expect(count * pivots * self._pivot_work)
        done, first_new = 0, int(self._solved.used[simplex.SOLUTIONS])
        while True:
            rest = (array[done:] for array in (weights, solution_ids, points, bounds, prices))
            done += simplex.solve_all(
                self._actions, self._solved, self._basis, *rest, self._response, first_new
            )
            if done == count:
                break
            self._make_room()
        return Optima(points, bounds, prices / self._items.rows.rates, solution_ids)

    def policy(self, solution_id: int) -> Policy:
        solved, width = self._solved, self._actions.entries.shape[1]
        rates, rules = np.empty(len(self._actions.entries)), []
        for member in range(solved.starts[solution_id], solved.starts[solution_id + 1]):
            multipliers = solved.rules[solved.member_rules[member], width + 1 :]
            rule = best_response.best_response(self._actions, multipliers, rates)
            rules.append((rule, float(solved.member_shares[member])))
        return self._items.policy(rules)

    def _make_room(self) -> None:
        old = self._solved
        rules, members, solutions = old.used.tolist()
        most = self._row_count * ROOM_FOR_SOLVES
        self._solved = simplex.SolvedBases(
            used=old.used,
            rules=_with_room(old.rules, rules, most),
            starts=_with_room(old.starts, solutions + 1, ROOM_FOR_SOLVES),
            points=_with_room(old.points, solutions, ROOM_FOR_SOLVES),
            member_rules=_with_room(old.member_rules, members, most),
            member_rows=_with_room(old.member_rows, members, most),
            member_shares=_with_room(old.member_shares, members, most),
        )


def _with_room(array: np.ndarray, used: int, more: int) -> np.ndarray:
    """An array that begins with the same `used` rows, and has room for `more`."""
    if len(array) >= used + more:
        return array
    larger = np.empty((3 * used + more, *array.shape[1:]), array.dtype)
    larger[:used] = array[:used]
    return larger
