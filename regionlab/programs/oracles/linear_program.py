"""Theorem 1 as one program, with floors, a ray, and rates that can be set free.

    maximize   weights·e + t − rate_costs·ρ
    such that  floors ≤ e,   t × direction ≤ e,
               e ≤ gains @ x,   spending @ x ≤ ρ,   added rows,   and the rows of the columns x

The last line is one copy of C, and there is one for each state of the declared hypothesis. In a
copy, an exponent has a row for each state of its rival. ρ is each budget's rate as a multiple of
the model's, and is held at 1 unless it is set free.

Curved budgets and constraints add cones to it: see `conic_oracle.py`.
"""

from collections.abc import Iterator, Sequence
from contextlib import AbstractContextManager, contextmanager, suppress
from dataclasses import dataclass, replace

import numpy as np

from regionlab.geometry.highs import (
    MAGNIFICATION,
    Failure,
    HighsProgram,
    NoOptimumError,
    Sparse,
    Vertex,
)
from regionlab.model.policy import Policy
from regionlab.model.values import Bools, Floats, Ints
from regionlab.programs.constraints import UNMET
from regionlab.programs.oracles.columns import Columns
from regionlab.programs.oracles.policy_sets import STEEPEST, PolicySets, policy_of
from regionlab.programs.oracles.protocol import Pair, Pairs
from regionlab.support.errors import InputError, SolverError
from regionlab.support.progress import report_progress
from regionlab.support.tolerances import ACCURACY, NOISE, TIGHT


@dataclass(frozen=True, eq=False)
class Solution:
    """An optimum, in nats. Every price is how fast `value` grows as its limit is loosened.

    Attributes:
        value, bound: The objective, and the most that its true optimum can be.
        point: The exponents of the policy.
        needs: The least exponents that meet the floors and give the same value.
        rates: ρ, by budget.
        duals: The price of a gift of each exponent.
        budget_prices: By budget row, for a rise of its whole rate.
        row_prices: By added row.
        pair_weights: `duals`, shared out among the state pairs that hold the objective down.
        used, amounts: The policy's columns, as the solver numbers them, and how much of each.
    """

    value: float
    bound: float
    point: Floats
    needs: Floats
    rates: Floats
    duals: Floats
    budget_prices: Floats
    row_prices: Floats
    pair_weights: dict[Pair, float]
    used: Ints
    amounts: Floats

    def following(self, solutions: Sequence["Solution"], shares: Floats) -> "Solution":
        """With the same value and prices, but a mixture of these solutions' policies."""
        used, places = np.unique(np.hstack([each.used for each in solutions]), return_inverse=True)
        parts = [share * each.amounts for share, each in zip(shares, solutions, strict=True)]
        amounts = np.bincount(places, np.hstack(parts)).astype(float)
        point = shares @ np.array([each.point for each in solutions])
        return replace(self, point=point, used=used[amounts > 0], amounts=amounts[amounts > 0])


class LinearProgram:
    """One thread may use it at a time. Raises `InputError` if the added constraints cannot be met.

    Attributes:
        accuracy: The relative error of its answers.
        items, pairs: What it is made of and for, if it comes from a model.
        rough_extent: For each axis, 0 if it is flat, and otherwise of the size of its extent.
    """

    accuracy = ACCURACY
    # An amount of a column below this is the solver's noise.
    _noise = NOISE
    # Floors on the boundary leave no interior, which now and then defeats the solver. They then
    # give way by each of these shares in turn.
    _floor_rooms = (0.0, TIGHT, ACCURACY / 4)
    _solver_class = HighsProgram

    def __init__(self, *copies: Columns, pairs: Pairs = ()) -> None:
        """It has one copy of C for each set of columns."""
        self.items, self.pairs = copies[0].items, pairs
        self.budget_count = len(self.items.model.budgets) if self.items else 0
        self.solver = solver = self._solver_class()
        self._sets = sets = PolicySets(solver, copies)
        self.copies = sets.copies
        self.rough_extent, self.scale, axes = sets.rough_extent, sets.scale, len(sets.scale)
        self._ray_rows = solver.add_empty_rows(np.zeros(axes))
        self._e = self._add(
            np.append(self._ray_rows, sets.exponent_rows),
            np.append(np.arange(axes), sets.axis_of),
            np.append(-np.ones(axes), sets.slopes),
            axes,
        )
        self._t = solver.add_variables(np.full(1, np.inf))
        rows, budgets = sets.budget_rows.ravel(), np.tile(sets.budget_of, len(copies))
        self._rho = self._add(rows, budgets, -np.ones(len(rows)), self.budget_count)
        solver.set_bounds(self._rho, 1, 1)
        # The columns at hand may be unable to meet the floors, or rows with a negative limit. An
        # artificial variable then lets phase one of the simplex method generate some that can.
        negative = np.flatnonzero(solver.limits < 0)
        rows = np.append(sets.exponent_rows, negative)
        entries = np.append(-np.ones(len(sets.axis_of)), solver.limits[negative])
        self._artificial = self._add(rows, 0 * rows, entries, 1)
        solver.set_bounds(self._artificial, 0, 0)
        sets.add_columns([columns.matrix for columns in copies])
        self._direction, self._is_tangent = np.zeros(axes), False
        if self._add_cones() or len(negative):
            self._require_feasible()
        self._steep = np.flatnonzero(sets.slopes < 1)
        if len(self._steep):
            self._sliver = self._best_for_steep_rows()

    def weighted_sum(
        self, weights: Floats, floors: Floats | None = None, rate_costs: Floats | None = None
    ) -> Solution:
        """The floors must be met by some solution that this program has given."""
        return self._maximize(weights, 0 * weights, floors, rate_costs)

    def ray(
        self, direction: Floats, floors: Floats | None = None, rate_costs: Floats | None = None
    ) -> Solution:
        """Maximize t, where e ≥ t × direction."""
        return self._maximize(0 * direction, direction, floors, rate_costs)

    def policy(self, solution: Solution) -> Policy:
        return policy_of(self.copies, solution.used, solution.amounts)

    def prices_by_budget(self, solution: Solution) -> Floats:
        """For a rise of each budget's whole rate."""
        by_row = solution.budget_prices
        return np.bincount(self._sets.budget_of, by_row, self.budget_count).astype(float)

    def meeting_needs(self, found: Solution) -> Solution:
        """The solver's error is small beside an axis's scale, but may be all of a tiny need. A
        sliver of a policy for such axes makes it up, at no visible cost to the others."""
        lacking = found.needs - found.point
        is_short = lacking > found.needs * self.accuracy / 10
        if not is_short.any():
            return found
        other = self.ray(np.where(is_short, self.scale, 0))
        if (lacking > 10 * self.accuracy * other.point)[is_short].any():
            return found
        share = (lacking[is_short] / other.point[is_short]).max()
        return found.following([found, other], np.array([1 - share, share]))

    def rate_between(
        self, budgets: int | Ints, least: Floats | float, most: Floats | float
    ) -> AbstractContextManager[None]:
        """Let the ρ of these linear budgets range so, for the length of a `with` block."""
        return self._bounded(np.atleast_1d(self._rho[budgets]), least, most)

    @contextmanager
    def tangent(self) -> Iterator[None]:
        """Inside, every variable is a rate of change from the last optimum, and only the limits
        that are tight there remain. With one ρ set to 1, an optimum is the exact right derivative
        in that rate (the program is piecewise linear, and this is its piece at the optimum)."""
        is_tight, at_lower, at_upper = self._tight()
        solver, limits = self.solver, self.solver.limits
        lower, upper = np.where(at_lower, 0, -np.inf), np.where(at_upper, 0, np.inf)
        solver.set_limits(np.where(is_tight, 0, np.inf))
        self._is_tangent = True
        try:
            with self._bounded(np.arange(len(lower)), lower, upper):
                yield
        finally:
            self._is_tangent = False
            solver.set_limits(limits)

    def has_exact_price(self, budgets: Ints) -> Bools:
        """Inside `tangent`, after a solve with no rate moved: whether each of these budgets' dual
        price is known to be its right derivative."""
        return self.solver.can_rise(self._rho[budgets])

    def is_degenerate(self) -> bool:
        """Whether more limits meet at the last optimum than have to. If not, it has no kink."""
        is_tight, at_lower, at_upper = self._tight()
        return bool(is_tight.sum() + (at_lower | at_upper).sum() > len(at_lower))

    def _add(self, rows: Ints, columns: Ints, entries: Floats, count: int) -> Ints:
        """`count` variables, with one entry in each of these rows."""
        matrix = Sparse(np.arange(len(rows)), columns, entries, (len(rows), count))
        return self.solver.add_columns(matrix, rows, np.full(count, np.inf))

    def _add_cones(self) -> bool:
        """Add whatever is no plain row, and say whether that may leave no policy."""
        return False

    @contextmanager
    def _bounded(
        self, columns: Ints, lower: Floats | float, upper: Floats | float
    ) -> Iterator[None]:
        before = self.solver.lower[columns], self.solver.upper[columns]
        self.solver.set_bounds(columns, lower, upper)
        try:
            yield
        finally:
            self.solver.set_bounds(columns, *before)

    def _tight(self) -> tuple[Bools, Bools, Bools]:
        """The rows, lower bounds and upper bounds that the last optimum meets. A row with a price
        is among them, whatever slack rounding has left it."""
        solver, last = self.solver, self._last
        self._sets.add_cuts(last, are_tight=True)
        known = len(last.duals)
        is_tight = (solver.limits[:known] - last.activities <= TIGHT) | (last.duals > 0)
        slivers = np.full(len(last.x), TIGHT)
        for copy in self.copies:
            slivers[copy.x] = copy.columns.sliver
        return (
            np.pad(is_tight, (0, len(solver.limits) - known), constant_values=True),
            last.x - solver.lower <= slivers,
            solver.upper - last.x <= TIGHT,
        )

    def _maximize(
        self, weights: Floats, direction: Floats, floors: Floats | None, rate_costs: Floats | None
    ) -> Solution:
        # A weighted sum leaves the last ray in place, unweighted, so that its basis still serves.
        slopes, t_unit = direction / self.scale, 0.0
        if slopes.any():
            # t is measured against the most that any one axis allows.
            t_unit = 1 / slopes.max()
            changed = np.flatnonzero(slopes * t_unit != self._direction)
            self._direction = slopes * t_unit
            rows = self._ray_rows[changed]
            self.solver.set_entries(rows, int(self._t[0]), self._direction[changed])
        costs = np.zeros(len(self._rho)) if rate_costs is None else rate_costs
        objective = np.hstack([weights * self.scale, t_unit, -costs])
        unit = np.abs(objective).max() or 1.0
        self.solver.set_objective(np.hstack([self._e, self._t, self._rho]), objective / unit)
        floors = 0 * weights if floors is None else floors
        vertex = self._generate() if self._is_tangent else self._solve_above(floors)
        found = self._solution(vertex, unit)
        on_ray = max(vertex.x[self._t[0]], 0) * t_unit * direction
        return replace(found, needs=np.max([floors, on_ray, found.point * (weights > 0)], axis=0))

    def _solve_above(self, floors: Floats) -> Vertex:
        *earlier, last = self._floor_rooms if floors.any() else [0]
        for room in earlier:
            self.solver.set_bounds(self._e, floors * (1 - room) / self.scale, np.inf)
            with suppress(SolverError):
                return self._solve()
        self.solver.set_bounds(self._e, floors * (1 - last) / self.scale, np.inf)
        return self._solve()

    def _solve(self) -> Vertex:
        with suppress(SolverError):
            return self._generate()
        self._phase_one()
        return self._generate()

    def _require_feasible(self) -> None:
        try:
            is_feasible = self._phase_one() <= self.accuracy / 10
        except NoOptimumError as error:
            if error.failure is not Failure.INFEASIBLE:
                raise
            is_feasible = False
        if not is_feasible:
            raise InputError(UNMET)

    def _best_for_steep_rows(self) -> tuple[Floats, Floats]:
        """The amounts and the exponents by state pair of a policy that is high on all of them."""
        rows = self._sets.exponent_rows[self._steep]
        height = self._add(rows, 0 * rows, np.full(len(rows), STEEPEST), 1)
        self.solver.set_objective(height, np.ones(1))
        found = self._sets.feasible(self._solve(), self._noise, np.ones(self.budget_count))
        self.solver.set_bounds(height, 0, 0)
        return found

    def _meeting_steep_rows(
        self, e: Floats, amounts: Floats, reached: Floats
    ) -> tuple[Floats, Floats]:
        """The solver's error in a steep row may be all of the exponent. It is as little of what
        that row can reach, so a sliver of the slots makes it up."""
        more, high = self._sliver
        lacking = (e[self._sets.axis_of] - reached)[self._steep]
        if (lacking <= 0).all() or (lacking > self.accuracy * high[self._steep]).any():
            return amounts, reached
        share = (lacking[lacking > 0] / high[self._steep][lacking > 0]).max()
        more = np.pad(more, (0, len(amounts) - len(more)))
        return amounts + share * (more - amounts), reached + share * (high - reached)

    def _phase_one(self) -> float:
        """How far the limits must give way. Finding out generates columns that meet them."""
        objective = self.solver.objective
        self.solver.set_objective(self._artificial, -np.ones(1))
        try:
            with self._bounded(self._artificial, 0, np.inf):
                return -self._generate().value
        finally:
            self.solver.set_objective(np.arange(len(objective)), objective)

    def _generate(self) -> Vertex:
        """Solve, and add cuts or columns until none is missing."""
        while True:
            self._last = vertex = self.solver.solve()
            # The tangent program is degenerate, and its duals are less sure by about this factor.
            size = vertex.value * (MAGNIFICATION if self._is_tangent else 1)
            if not self._is_tangent and self._sets.add_cuts(vertex):
                report_progress(f"Solving: {len(self.solver.limits):,} limits tried")
            elif self._sets.generate_columns(vertex, size):
                report_progress(f"Solving: {len(self.solver.lower):,} rules tried")
            else:
                return vertex

    def _solution(self, vertex: Vertex, unit: float) -> Solution:
        sets, duals, rates = self._sets, unit * vertex.duals, vertex.x[self._rho]
        if self._is_tangent:
            # An exponent changes as the slowest of the rows that were its least.
            amounts, changes = sets.changes(vertex)
            point = sets.least(np.where(self._was_least, changes, np.inf))
        else:
            amounts, reached = sets.feasible(vertex, self._noise, rates)
            if len(self._steep) and rates.all():
                e = vertex.x[self._e] * self.scale
                amounts, reached = self._meeting_steep_rows(e, amounts, reached)
            point = sets.least(reached)
            self._was_least: Bools = reached <= (point + TIGHT * self.scale)[sets.axis_of]
        weights = sets.pair_weights(duals)
        weighted = np.flatnonzero(weights).tolist() if sets.state_pairs else []
        return Solution(
            value=unit * vertex.value,
            bound=unit * vertex.value * (1 + vertex.error),
            point=point,
            needs=point,
            rates=rates,
            duals=np.bincount(sets.axis_of, weights, len(self.scale)).astype(float),
            budget_prices=duals[sets.budget_rows].sum(axis=0),
            row_prices=sets.row_prices(duals),
            pair_weights={sets.state_pairs[k]: float(weights[k]) for k in weighted},
            used=np.flatnonzero(amounts),
            amounts=amounts[amounts != 0],
        )
