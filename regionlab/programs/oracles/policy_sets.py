"""The copies of C within a program: their rows and columns, and what a solve says of them.

Rows and columns go by the solver's numbers. The copies' rows must be the first that it has.
"""

from collections.abc import Sequence
from typing import TYPE_CHECKING, NamedTuple, cast

import numpy as np

from regionlab.geometry.highs import HighsProgram, Sparse, Vertex
from regionlab.model.policy import Policy
from regionlab.model.policy_by_state import for_states
from regionlab.model.values import Floats, Ints
from regionlab.programs.oracles.columns import Columns
from regionlab.support.tolerances import CONIC_ERROR, TIGHT

if TYPE_CHECKING:
    from regionlab.programs.oracles.usage_columns import UsageColumns

# One state can tell a rival apart 1e15 times better than another. Past this ratio a row is *steep*:
# in its axis's unit, a dual too small for the solver to see would be worth more than 1e-10.
STEEPEST = 1e3


class Copy(NamedTuple):
    """One copy of C. `x` lists its columns, and grows as they are generated."""

    columns: Columns
    rows: slice
    budget_rows: Ints
    x: list[int]


def policy_of(copies: Sequence[Copy], used: Ints, amounts: Floats) -> Policy:
    policies = []
    for columns, _, _, x in copies:
        is_own = np.isin(used, x)
        policies.append(columns.policy(np.searchsorted(x, used[is_own]), amounts[is_own]))
    return for_states([copy.columns.demand.state for copy in copies], policies)


class PolicySets:
    """The copies are read together, since one at a time would take longer than the solve.

    Attributes:
        exponent_rows: One for each of `state_pairs`, copy after copy. Each caps `axis_of` it.
        slopes: The entry of that axis in each. It is 1, unless the row is steep.
        budget_rows, added_rows: By [copy, row].
        rough_extent, scale: For each axis, as in `Columns`.
        overshoots: By copy, the factor by which the last optimum passes a limit that is no row.
    """

    def __init__(self, solver: HighsProgram, each_copy: Sequence[Columns]) -> None:
        self._solver, self.copies = solver, []
        self.state_pairs = [pair for columns in each_copy for pair in columns.demand.state_pairs]
        self.axis_of = np.hstack([columns.demand.axes for columns in each_copy])
        self.budget_of = each_copy[0].budget_of
        blocks = []
        for columns in each_copy:
            exponents, budgets = np.zeros(len(columns.scale)), np.zeros(len(self.budget_of))
            limits = [exponents, budgets, columns.added_limits, columns.own_limits]
            blocks.append([solver.add_empty_rows(some) for some in limits])
            end = len(solver.limits)
            rows = slice(end - sum(map(len, limits)), end)
            self.copies.append(Copy(columns, rows, blocks[-1][1], []))
        exponent_rows, budget_rows, added_rows, own_rows = zip(*blocks, strict=True)
        self.exponent_rows, self._own_rows = np.hstack(exponent_rows), np.hstack(own_rows)
        self.budget_rows, self.added_rows = np.array(budget_rows), np.array(added_rows)
        self._own_limits = solver.limits[self._own_rows]
        self._firsts = np.array([copy.rows.start for copy in self.copies])
        self._copy_of_exponent = self._firsts.searchsorted(self.exponent_rows, side="right") - 1

        self._axis_count = self.axis_of.max(initial=-1) + 1
        self.rough_extent = self.least(np.hstack([c.rough_extent for c in each_copy]))
        self.scale = np.where(self.rough_extent > 0, self.rough_extent, 1)
        # The solver's error is to be small beside an axis, so each exponent's row takes that unit,
        # or the nearest that leaves its entries within `STEEPEST`.
        own_units, extent = np.hstack([c.scale for c in each_copy]), self.rough_extent[self.axis_of]
        axis_units = np.where(extent > 0, extent, own_units)
        self._own_units, self._units = own_units, np.maximum(axis_units, own_units / STEEPEST)
        self.slopes = axis_units / self._units
        self._factors = np.ones(len(solver.limits))
        self._factors[self.exponent_rows] = own_units / self._units
        # All copies' columns side by side, with the solver's number and the copy of each.
        self._matrix = Sparse.of(np.zeros((len(solver.limits), 0)))
        self._x = self._copy_of = np.zeros(0, np.int64)

    def least(self, by_row: Floats) -> Floats:
        """For each axis, the least value among its exponent's rows."""
        least = np.full(self._axis_count, np.inf)
        np.minimum.at(least, self.axis_of, by_row)
        return least

    def add_columns(self, matrices: Sequence[Sparse | None]) -> bool:
        """Those of each copy, on its own rows. False if there are none."""
        height, new = len(self._factors), []
        for number, (copy, matrix) in enumerate(zip(self.copies, matrices, strict=True)):
            if matrix is not None:
                rows, upper = copy.rows.start + matrix.rows, copy.columns.upper[len(copy.x) :]
                entries = matrix.entries * self._factors[rows]
                new.append(Sparse(rows, matrix.columns, entries, (height, len(upper))))
                x = self._solver.add_columns(new[-1], np.arange(height), upper)
                copy.x.extend(x.tolist())
                self._x = np.append(self._x, x)
                self._copy_of = np.append(self._copy_of, np.full(len(x), number))
        if new:
            self._matrix = self._matrix.beside(*new)
        return bool(new)

    def add_cuts(self, vertex: Vertex, *, are_tight: bool = False) -> bool:
        """The limits that this optimum breaks, or those that it meets. False if none is new."""
        self.overshoots = np.ones(len(self.copies))
        if not (cutting := [k for k, copy in enumerate(self.copies) if copy.columns.uses_cuts]):
            return False
        # The copies have the same sources, so any one can measure them all.
        first = cast("UsageColumns", self.copies[cutting[0]].columns)
        x = np.array([self.copies[k].x for k in cutting])
        self.overshoots[cutting] = first.overshoots(vertex.x[x])
        allowed, is_changed = 1 + (TIGHT if first.items.is_exact else CONIC_ERROR / 10), False
        for k, own in zip(cutting, x, strict=True):
            if are_tight or self.overshoots[k] > allowed:
                columns, rows = cast("UsageColumns", self.copies[k].columns), self.copies[k].rows
                cuts = columns.cuts(vertex.x[own], None if are_tight else self._duals(vertex)[rows])
                self._solver.add_rows(Sparse.of(cuts), own, np.ones(len(cuts)))
                if not columns.uses_cuts:
                    self._solver.set_bounds(own, 0, 0)
                is_changed |= len(cuts) > 0 or not columns.uses_cuts
        return is_changed

    def generate_columns(self, vertex: Vertex, size: float) -> bool:
        """False if none gains anything beside an objective of this size."""
        if not any(copy.columns.generates for copy in self.copies):
            return False
        duals = self._duals(vertex)
        return self.add_columns(
            [
                columns.extend(duals[rows], vertex.x[x], size) if columns.generates else None
                for columns, rows, _, x in self.copies
            ]
        )

    def changes(self, vertex: Vertex) -> tuple[Floats, Floats]:
        """The amounts by the solver's column, and their exponents by state pair, in nats."""
        amounts = np.zeros(len(vertex.x))
        amounts[self._x] = own = vertex.x[self._x]
        return amounts, 0.0 - self._units * (self._matrix @ own)[self.exponent_rows]

    def feasible(self, vertex: Vertex, noise: float, rates: Floats) -> tuple[Floats, Floats]:
        """As `changes`, but each copy's amounts are shrunk by the factor by which rounding took
        them past a budget or a slot, or else by its entry in `overshoots`."""
        own = vertex.x[self._x]
        own = np.where(own > noise, np.minimum(own, self._solver.upper[self._x]), 0)
        activities, loads = self._matrix @ own, np.ones(len(self._factors))
        loads[self._own_rows] = activities[self._own_rows] / self._own_limits
        held = self.budget_rows[:, rates[self.budget_of] == 1]
        loads[held] = activities[held]
        factors = np.maximum(np.maximum.reduceat(loads, self._firsts), self.overshoots)
        amounts = np.zeros(len(vertex.x))
        amounts[self._x] = own / factors[self._copy_of]
        gains = 0.0 - self._units * activities[self.exponent_rows]
        return amounts, gains / factors[self._copy_of_exponent]

    def pair_weights(self, duals: Floats) -> Floats:
        """By state pair, for one nat."""
        return (duals[: len(self._factors)] * self._factors)[self.exponent_rows] / self._own_units

    def row_prices(self, duals: Floats) -> Floats:
        """By added row, over all copies."""
        first = self.copies[0].columns
        if first.items is None or not self.added_rows.size:
            return np.zeros(0)
        units = np.array([copy.columns.added_units for copy in self.copies])
        for_bans = first.items.ban_prices(self.state_pairs, self.pair_weights(duals))
        return np.asarray((duals[self.added_rows] / units).sum(axis=0) + for_bans)

    def _duals(self, vertex: Vertex) -> Floats:
        """In the units of each copy's own rows."""
        return vertex.duals[: len(self._factors)] * self._factors
