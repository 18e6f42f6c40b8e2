"""Theorem 1 as one linear program in HiGHS, with floors, a ray, and rates that can be set free.

    maximize   weights·e + t − rate_costs·ρ
    such that  floors ≤ e ≤ gains @ x,   t × direction ≤ e,
               spending @ x ≤ ρ,   added rows,   and the rows of the columns x themselves

ρ is each budget's rate as a multiple of the model's, and is held at 1 unless it is set free.
"""

from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager, suppress
from dataclasses import dataclass, replace

import numpy as np

from regionlab.geometry.highs import MAGNIFICATION, HighsProgram, Vertex
from regionlab.model.availability import MAX_LISTED_SETS, IndependentAvailability
from regionlab.model.policy import Policy
from regionlab.model.values import Bools, Floats, Ints
from regionlab.programs.oracles.columns import TIGHT, Columns, Cuts, ListedColumns
from regionlab.programs.oracles.items import Items
from regionlab.programs.oracles.protocol import Pairs
from regionlab.support.errors import InputError, SolverError
from regionlab.support.progress import report_progress

# An amount of a column below this is the solver's noise.
NOISE = 1e-13
# Floors on the boundary leave no interior, which now and then defeats the simplex method. They
# then give way by each of these in turn, in scaled units.
FLOOR_ROOMS = (0.0, 1e-11, 1e-10, 4e-10)
# Sets are listed while they are few, or few beside the program's other rows.
FEW_SETS, SETS_PER_ROW, MAX_LISTED_ENTRIES = 64, 4, 30_000_000
# With more rows than this, a program over the sources' usage is quicker than one over rules. Its
# tolerances do not suit a source that is up more seldom than this.
MANY_ROWS, SELDOM_UP = 40, 1e-3
UNMET = "constraints: no policy meets them together with the model's budgets. Loosen them."


@dataclass(frozen=True, eq=False)
class LinearSolution:
    """An optimum, in nats. Every price is how fast `value` grows as its limit is loosened.

    Attributes:
        value: The objective.
        point: The exponents of the policy.
        rates: ρ, by budget.
        duals: The price of a gift of each exponent.
        budget_prices: By budget row, for a rise of its whole rate.
        row_prices, floor_prices: By added row, and by exponent.
        used, amounts: The policy's columns, and how much it has of each.
    """

    value: float
    point: Floats
    rates: Floats
    duals: Floats
    budget_prices: Floats
    row_prices: Floats
    floor_prices: Floats
    used: Ints
    amounts: Floats

    def with_sliver(self, other: "LinearSolution", share: float) -> "LinearSolution":
        """With so small a share of the slots given to `other` that the prices stay the same."""
        used, places = np.unique(np.append(self.used, other.used), return_inverse=True)
        amounts = np.bincount(places, np.append((1 - share) * self.amounts, share * other.amounts))
        point = (1 - share) * self.point + share * other.point
        return replace(self, point=point, used=used, amounts=amounts.astype(float))


def columns_for(items: Items, pairs: Pairs) -> Columns:
    """Listed columns where they are few or single frequencies matter, and else generated ones."""
    set_count = items.set_count
    rows = len(pairs) + items.costs.shape[1] + len(items.added)
    are_few = set_count <= min(max(FEW_SETS, SETS_PER_ROW * rows), MAX_LISTED_SETS) and (
        set_count == 1 or len(items.offers[0]) * rows <= MAX_LISTED_ENTRIES
    )
    if are_few or items.weighs_frequencies:
        return ListedColumns(items, pairs)
    # Imported here, since they load numba.
    from regionlab.programs.oracles.generated_columns import RuleColumns
    from regionlab.programs.oracles.usage_columns import UsageColumns

    law = items.model.availability
    if rows > MANY_ROWS and items.are_sources and isinstance(law, IndependentAvailability):
        chances = law.chances[[source for (source,) in items.selections]]
        if len(chances) and chances.min() >= SELDOM_UP:
            return UsageColumns(items, pairs)
    return RuleColumns(items, pairs)


class LinearProgram:
    """One thread may use it at a time. Raises `InputError` if the added rows cannot be met."""

    def __init__(self, columns: Columns, budget_count: int = 0) -> None:
        self.columns, self.scale = columns, columns.scale
        self.budget_count = budget_count
        axes, budget_rows = len(self.scale), len(columns.budget_of)
        # The rows are those of the ray, then those of `Columns`, and last its cuts.
        self._exponent_rows = axes + np.arange(axes)
        self._budget_rows = 2 * axes + np.arange(budget_rows)
        self._added_rows = 2 * axes + budget_rows + np.arange(len(columns.added_limits))
        limits = np.hstack(
            [np.zeros(2 * axes + budget_rows), columns.added_limits, columns.own_limits]
        )
        # A row reads e − gains @ x ≤ 0, so gains enter it with a minus sign.
        self._signs = np.where(np.arange(len(limits) - axes) < axes, -1.0, 1.0)
        self._highs = HighsProgram(limits)

        twice = np.repeat(np.arange(axes), 2)
        self._e = self._add(twice + np.tile([0, axes], axes), twice, np.tile([-1.0, 1], axes), axes)
        self._t = self._add(twice[:0], twice[:0], np.zeros(0), 1)
        self._rho = self._add(
            self._budget_rows, columns.budget_of, -np.ones(budget_rows), budget_count
        )
        self._highs.set_bounds(self._rho, 1, 1)
        # Idling breaks the floors and the rows with a negative bound. This column excuses that.
        broken = np.flatnonzero(limits < 0)
        excused = np.append(self._exponent_rows, broken)
        self._excuse = self._add(excused, 0 * excused, np.append(-np.ones(axes), limits[broken]), 1)
        self._highs.set_bounds(self._excuse, 0, 0)
        self._first_x = int(self._excuse[0]) + 1
        self._direction, self._is_tangent = np.zeros(axes), False
        self._take_new_columns()
        if len(broken) and self._least_excuse() > 1e-10:
            raise InputError(UNMET)

    def set_floors(self, floors: Floats) -> None:
        """They must be met by some solution that this program has given."""
        self._highs.set_bounds(self._e, floors / self.scale, np.inf)

    def floors(self, floors: Floats) -> AbstractContextManager[None]:
        """As `set_floors`, for the length of a `with` block."""
        return self._bounded(self._e, floors / self.scale, np.inf)

    def rate_between(
        self, budgets: int | Ints, least: Floats | float, most: Floats | float
    ) -> AbstractContextManager[None]:
        """Let the ρ of these budgets range so, for the length of a `with` block."""
        return self._bounded(np.atleast_1d(self._rho[budgets]), least, most)

    @contextmanager
    def _bounded(
        self, columns: Ints, lower: Floats | float, upper: Floats | float
    ) -> Iterator[None]:
        before = self._highs.lower[columns], self._highs.upper[columns]
        self._highs.set_bounds(columns, lower, upper)
        try:
            yield
        finally:
            self._highs.set_bounds(columns, *before)

    def weighted_sum(self, weights: Floats, rate_costs: Floats | None = None) -> LinearSolution:
        return self._maximize(weights, 0 * weights, rate_costs)

    def ray(self, direction: Floats, rate_costs: Floats | None = None) -> LinearSolution:
        """Maximize t, where e ≥ t × direction."""
        return self._maximize(0 * direction, direction, rate_costs)

    def policy(self, solution: LinearSolution) -> Policy:
        return self.columns.policy(solution.used, solution.amounts)

    @contextmanager
    def tangent(self) -> Iterator[None]:
        """Inside, every variable is a rate of change from the last optimum, and only the limits
        that are tight there remain. With one ρ set to 1, an optimum is the exact right derivative
        in that rate (the program is piecewise linear, and this is its piece at the optimum)."""
        highs, limits = self._highs, self._highs.limits
        is_tight, at_lower, at_upper = self._tight()
        lower, upper = np.where(at_lower, 0, -np.inf), np.where(at_upper, 0, np.inf)
        highs.set_limits(np.where(is_tight, 0, np.inf))
        self._is_tangent = True
        try:
            with self._bounded(np.arange(len(lower)), lower, upper):
                yield
        finally:
            self._is_tangent = False
            highs.set_limits(limits)

    def has_exact_price(self, budgets: Ints) -> Bools:
        """Inside `tangent`, after a solve with no rate moved: whether each of these budgets' dual
        price is known to be its right derivative."""
        return self._highs.can_rise(self._rho[budgets])

    def is_degenerate(self) -> bool:
        """Whether more limits meet at the last optimum than have to. If not, it has no kink."""
        is_tight, at_lower, at_upper = self._tight()
        return bool(is_tight.sum() + (at_lower | at_upper).sum() > len(at_lower))

    def _tight(self) -> tuple[Bools, Bools, Bools]:
        """The rows, lower bounds and upper bounds that the last optimum meets. A row with a price
        is among them, whatever slack rounding has left it."""
        highs, last = self._highs, self._last
        slivers = np.where(np.arange(len(last.x)) < self._first_x, TIGHT, self.columns.sliver)
        return (
            (highs.limits - last.activities <= TIGHT) | (last.duals > 0),
            last.x - highs.lower <= slivers,
            highs.upper - last.x <= TIGHT,
        )

    def _maximize(
        self, weights: Floats, direction: Floats, rate_costs: Floats | None
    ) -> LinearSolution:
        # A weighted sum leaves the last ray in place, unweighted, so that its basis still serves.
        slopes, t_unit = direction / self.scale, 0.0
        if slopes.any():
            # t is measured against the most that any one axis allows.
            t_unit = 1 / slopes.max()
            changed = np.flatnonzero(slopes * t_unit != self._direction)
            self._direction = slopes * t_unit
            self._highs.set_entries(changed, int(self._t[0]), self._direction[changed])
        costs = np.zeros(len(self._rho)) if rate_costs is None else rate_costs
        objective = np.hstack([weights * self.scale, t_unit, -costs])
        unit = np.abs(objective).max() or 1.0
        self._highs.set_objective(np.arange(len(objective)), objective / unit)
        return self._solution(self._solve_with_room(), unit)

    def _solve_with_room(self) -> Vertex:
        floors = self._highs.lower[self._e]
        if not (floors > 0).any():
            return self._solve()
        for room in FLOOR_ROOMS[:-1]:
            with suppress(SolverError), self._bounded(self._e, (floors - room).clip(0), np.inf):
                return self._solve()
        with self._bounded(self._e, (floors - FLOOR_ROOMS[-1]).clip(0), np.inf):
            return self._solve()

    def _solve(self) -> Vertex:
        try:
            return self._generate()
        except SolverError:
            if self._is_tangent:
                raise
        # The columns at hand may be unable to meet the limits, though others can.
        self._least_excuse()
        return self._generate()

    def _least_excuse(self) -> float:
        """How far the limits must give way. Finding out generates columns that meet them."""
        objective = self._highs.objective
        self._highs.set_objective(self._excuse, -np.ones(1))
        try:
            with self._bounded(self._excuse, 0, np.inf):
                return -self._generate().value
        finally:
            self._highs.set_objective(np.arange(len(objective)), objective)

    def _generate(self) -> Vertex:
        """Solve, and add cuts or columns until none is missing."""
        axes = len(self.scale)
        while True:
            self._last = vertex = self._highs.solve()
            worth = -self._signs * vertex.duals[axes : axes + len(self._signs)]
            amounts = vertex.x[self._first_x :]
            if not self._is_tangent and (cuts := self.columns.cuts(worth, amounts)):
                self._take_cuts(cuts)
                report_progress(f"Solving: {len(self._highs.limits):,} limits tried")
                continue
            # The tangent's solves may fall back on an objective that is not magnified.
            size = vertex.value * (MAGNIFICATION if self._is_tangent else 1)
            if not self.columns.extend(worth, amounts, size):
                return vertex
            self._take_new_columns()
            report_progress(f"Solving: {len(self.columns.upper):,} rules tried")

    def _solution(self, vertex: Vertex, unit: float) -> LinearSolution:
        axes, matrix = len(self.scale), self.columns.matrix
        amounts, rates = vertex.x[self._first_x :], vertex.x[self._rho]
        if not self._is_tangent:
            amounts = np.where(amounts > NOISE, np.minimum(amounts, self.columns.upper), 0)
            amounts /= max(
                self._overshoot(matrix @ amounts, rates), self.columns.overshoot(amounts)
            )
        used, worth = np.flatnonzero(amounts), unit * vertex.duals
        return LinearSolution(
            value=unit * vertex.value,
            point=self.scale * (matrix @ amounts)[:axes],
            rates=rates,
            duals=worth[self._exponent_rows] / self.scale,
            budget_prices=worth[self._budget_rows],
            row_prices=worth[self._added_rows] / self.columns.added_units,
            floor_prices=unit * np.maximum(-vertex.reduced_costs[self._e], 0) / self.scale,
            used=used,
            amounts=amounts[used],
        )

    def _overshoot(self, loads: Floats, rates: Floats) -> float:
        """The factor, at least 1, by which rounding took a solution past a budget or a slot."""
        own, allowed = self.columns.own_limits, rates[self.columns.budget_of]
        spent = loads[self._budget_rows - len(self.scale)]
        held = allowed == 1
        return float(max(1, (loads[-len(own) :] / own).max(), spent[held].max(initial=0)))

    def _take_new_columns(self) -> None:
        known, matrix = len(self._highs.lower) - self._first_x, self.columns.matrix
        starts = matrix.indptr[known:]
        rows, entries = matrix.indices[starts[0] :], matrix.data[starts[0] :]
        self._highs.add_columns(
            starts - starts[0],
            rows + len(self.scale),
            entries * self._signs[rows],
            self.columns.upper[known:],
        )

    def _take_cuts(self, cuts: Cuts) -> None:
        self._highs.add_rows(cuts.rows, np.ones(len(cuts.rows)), self._first_x)
        changed = np.flatnonzero(cuts.upper != self._highs.upper[self._first_x :])
        self._highs.set_bounds(self._first_x + changed, 0, cuts.upper[changed])

    def _add(self, rows: Ints, columns: Ints, entries: Floats, count: int) -> Ints:
        """Add `count` variables, with these entries in ascending columns."""
        starts = np.searchsorted(columns, np.arange(count + 1))
        return self._highs.add_columns(starts, rows, entries, np.full(count, np.inf))
