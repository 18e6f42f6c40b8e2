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

from regionlab.geometry.highs import MAGNIFICATION, Failure, HighsProgram, NoOptimumError, Vertex
from regionlab.geometry.sparse import Sparse
from regionlab.model.policy import Policy
from regionlab.model.policy_by_state import for_states
from regionlab.model.values import Bools, Floats, Ints
from regionlab.programs.constraints import UNMET
from regionlab.programs.oracles.columns import OUT_OF_REACH, Columns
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
        row_prices, floor_prices: By added row, and by exponent.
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
    floor_prices: Floats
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


class PolicySet:
    """One copy of C within a program: where its rows, its columns `x` and its cuts are."""

    def __init__(self, solver: HighsProgram, columns: Columns, extent: Floats) -> None:
        """`extent` is the rough extent of each of the program's axes."""
        self._solver, self.columns, self.axes = solver, columns, columns.demand.axes
        exponents, budgets = np.zeros(len(self.axes)), np.zeros(len(columns.budget_of))
        limits = [exponents, budgets, columns.added_limits, columns.own_limits]
        self.rows = solver.add_empty_rows(np.hstack(limits))
        self._ends = np.cumsum([*map(len, limits)])[:-1]
        self.exponent_rows, self.budget_rows, self.added_rows, _ = np.split(self.rows, self._ends)
        self.x: Ints = np.zeros(0, np.int64)
        # The solver's error is to be small beside an axis, so each exponent's row takes that unit.
        self._units = np.where(extent[self.axes] > 0, extent[self.axes], columns.scale)
        self._factors = np.ones(len(self.rows))
        self._factors[: len(self.axes)] = np.minimum(columns.scale / self._units, OUT_OF_REACH)

    def add_columns(self, matrix: Sparse) -> None:
        upper = self.columns.upper[len(self.x) :]
        matrix = replace(matrix, entries=matrix.entries * self._factors[matrix.rows])
        self.x = np.append(self.x, self._solver.add_columns(matrix, self.rows, upper))

    def add_cuts(self, vertex: Vertex) -> bool:
        """False if none is missing at this optimum."""
        cuts = self.columns.cuts(self._duals(vertex), vertex.x[self.x])
        if cuts is not None:
            self._solver.add_rows(Sparse.of(cuts), self.x, np.ones(len(cuts)))
            changed = np.flatnonzero(self.columns.upper != self._solver.upper[self.x])
            self._solver.set_bounds(self.x[changed], 0, self.columns.upper[changed])
        return cuts is not None

    def generate_columns(self, vertex: Vertex, size: float) -> bool:
        """False if none gains anything beside an objective of this size."""
        matrix = self.columns.extend(self._duals(vertex), vertex.x[self.x], size)
        if matrix is not None:
            self.add_columns(matrix)
        return matrix is not None

    def feasible(self, amounts: Floats, rates: Floats) -> Floats:
        """The amounts, shrunk by the factor by which rounding took them past a budget or a slot."""
        columns = self.columns
        amounts = np.minimum(amounts, columns.upper)
        _, spent, _, busy = np.split(columns.matrix @ amounts, self._ends)
        most_spent = spent[rates[columns.budget_of] == 1].max(initial=1)
        fullest = (busy / columns.own_limits).max()
        return amounts / max(most_spent, fullest, columns.overshoot(amounts))

    def exponents(self, amounts: Floats) -> Floats:
        """By state pair, in nats."""
        return 0.0 - self.columns.scale * (self.columns.matrix @ amounts)[: len(self.axes)]

    def pair_weights(self, duals: Floats) -> Floats:
        """By state pair, for one nat."""
        return duals[self.exponent_rows] / self._units

    def row_prices(self, duals: Floats) -> Floats:
        columns = self.columns
        prices = duals[self.added_rows] / columns.added_units
        if columns.items and len(prices):
            prices += columns.items.ban_prices(columns.demand.state_pairs, self.pair_weights(duals))
        return prices

    def _duals(self, vertex: Vertex) -> Floats:
        return vertex.duals[self.rows] * self._factors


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
        self.items, self.pairs, self._budget_of = copies[0].items, pairs, copies[0].budget_of
        self.budget_count = len(self.items.model.budgets) if self.items else 0
        # For all exponents' rows, copy after copy: the axis that each one caps.
        self._axis_of = np.hstack([columns.demand.axes for columns in copies])
        self._state_pairs = [pair for columns in copies for pair in columns.demand.state_pairs]
        axes = self._axis_of.max(initial=-1) + 1
        self.rough_extent = self._least(np.hstack([c.rough_extent for c in copies]), axes)
        self.scale = np.where(self.rough_extent > 0, self.rough_extent, 1)
        self._solver = solver = self._solver_class()
        self._ray_rows = solver.add_empty_rows(np.zeros(axes))
        self._sets = [PolicySet(solver, columns, self.rough_extent) for columns in copies]
        self._exponent_rows = np.hstack([policies.exponent_rows for policies in self._sets])
        self._e = self._add(
            np.append(self._ray_rows, self._exponent_rows),
            np.append(np.arange(axes), self._axis_of),
            np.repeat([-1.0, 1.0], [axes, len(self._axis_of)]),
            axes,
        )
        self._t = solver.add_variables(np.full(1, np.inf))
        rows = np.hstack([policies.budget_rows for policies in self._sets])
        budgets = np.tile(self._budget_of, len(copies))
        self._rho = self._add(rows, budgets, -np.ones(len(rows)), self.budget_count)
        solver.set_bounds(self._rho, 1, 1)
        # The columns at hand may be unable to meet the floors, or rows with a negative limit. An
        # artificial variable then lets phase one of the simplex method generate some that can.
        negative = np.flatnonzero(solver.limits < 0)
        rows = np.append(self._exponent_rows, negative)
        entries = np.append(-np.ones(len(self._axis_of)), solver.limits[negative])
        self._artificial = self._add(rows, 0 * rows, entries, 1)
        solver.set_bounds(self._artificial, 0, 0)
        for policies in self._sets:
            policies.add_columns(policies.columns.matrix)
        self._direction, self._is_tangent = np.zeros(axes), False
        if self._add_cones() or len(negative):
            self._require_feasible()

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
        policies = []
        for copy in self._sets:
            is_own = np.isin(solution.used, copy.x)
            used = np.searchsorted(copy.x, solution.used[is_own])
            policies.append(copy.columns.policy(used, solution.amounts[is_own]))
        return for_states([copy.columns.demand.state for copy in self._sets], policies)

    def prices_by_budget(self, solution: Solution) -> Floats:
        """For a rise of each budget's whole rate."""
        by_row = solution.budget_prices
        return np.bincount(self._budget_of, by_row, self.budget_count).astype(float)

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
        solver, limits = self._solver, self._solver.limits
        is_tight, at_lower, at_upper = self._tight()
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
        return self._solver.can_rise(self._rho[budgets])

    def is_degenerate(self) -> bool:
        """Whether more limits meet at the last optimum than have to. If not, it has no kink."""
        is_tight, at_lower, at_upper = self._tight()
        return bool(is_tight.sum() + (at_lower | at_upper).sum() > len(at_lower))

    def _add(self, rows: Ints, columns: Ints, entries: Floats, count: int) -> Ints:
        """`count` variables, with one entry in each of these rows."""
        matrix = Sparse(np.arange(len(rows)), columns, entries, (len(rows), count))
        return self._solver.add_columns(matrix, rows, np.full(count, np.inf))

    def _least(self, by_row: Floats, axes: int) -> Floats:
        """For each axis, the least value among its exponent's rows."""
        least = np.full(axes, np.inf)
        np.minimum.at(least, self._axis_of, by_row)
        return least

    def _add_cones(self) -> bool:
        """Add whatever is no plain row, and say whether that may leave no policy."""
        return False

    @contextmanager
    def _bounded(
        self, columns: Ints, lower: Floats | float, upper: Floats | float
    ) -> Iterator[None]:
        before = self._solver.lower[columns], self._solver.upper[columns]
        self._solver.set_bounds(columns, lower, upper)
        try:
            yield
        finally:
            self._solver.set_bounds(columns, *before)

    def _tight(self) -> tuple[Bools, Bools, Bools]:
        """The rows, lower bounds and upper bounds that the last optimum meets. A row with a price
        is among them, whatever slack rounding has left it."""
        solver, last = self._solver, self._last
        slivers = np.full(len(last.x), TIGHT)
        for policies in self._sets:
            slivers[policies.x] = policies.columns.sliver
        return (
            (solver.limits - last.activities <= TIGHT) | (last.duals > 0),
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
            self._solver.set_entries(rows, int(self._t[0]), self._direction[changed])
        costs = np.zeros(len(self._rho)) if rate_costs is None else rate_costs
        objective = np.hstack([weights * self.scale, t_unit, -costs])
        unit = np.abs(objective).max() or 1.0
        self._solver.set_objective(np.hstack([self._e, self._t, self._rho]), objective / unit)
        floors = 0 * weights if floors is None else floors
        vertex = self._generate() if self._is_tangent else self._solve_above(floors)
        found = self._solution(vertex, unit)
        on_ray = max(vertex.x[self._t[0]], 0) * t_unit * direction
        return replace(found, needs=np.max([floors, on_ray, found.point * (weights > 0)], axis=0))

    def _solve_above(self, floors: Floats) -> Vertex:
        *earlier, last = self._floor_rooms if floors.any() else [0]
        for room in earlier:
            self._solver.set_bounds(self._e, floors * (1 - room) / self.scale, np.inf)
            with suppress(SolverError):
                return self._solve()
        self._solver.set_bounds(self._e, floors * (1 - last) / self.scale, np.inf)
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

    def _phase_one(self) -> float:
        """How far the limits must give way. Finding out generates columns that meet them."""
        objective = self._solver.objective
        self._solver.set_objective(self._artificial, -np.ones(1))
        try:
            with self._bounded(self._artificial, 0, np.inf):
                return -self._generate().value
        finally:
            self._solver.set_objective(np.arange(len(objective)), objective)

    def _generate(self) -> Vertex:
        """Solve, and add cuts or columns until none is missing."""
        while True:
            self._last = vertex = self._solver.solve()
            # The tangent program is degenerate, and its duals are less sure by about this factor.
            size = vertex.value * (MAGNIFICATION if self._is_tangent else 1)
            if not self._is_tangent and sum(copy.add_cuts(vertex) for copy in self._sets):
                report_progress(f"Solving: {len(self._solver.limits):,} limits tried")
            elif sum(copy.generate_columns(vertex, size) for copy in self._sets):
                report_progress(f"Solving: {len(self._solver.lower):,} rules tried")
            else:
                return vertex

    def _feasible(self, policies: PolicySet, amounts: Floats, rates: Floats) -> Floats:
        return policies.feasible(np.where(amounts > self._noise, amounts, 0), rates)

    def _solution(self, vertex: Vertex, unit: float) -> Solution:
        sets, duals, rates = self._sets, unit * vertex.duals, vertex.x[self._rho]
        amounts = np.zeros(len(vertex.x))
        for copy in sets:
            own = vertex.x[copy.x]
            amounts[copy.x] = own if self._is_tangent else self._feasible(copy, own, rates)
        reached = np.hstack([copy.exponents(amounts[copy.x]) for copy in sets])
        if self._is_tangent:
            # An exponent changes as the slowest of the rows that were its least.
            point = self._least(np.where(self._was_least, reached, np.inf), len(self.scale))
        else:
            point = self._least(reached, len(self.scale))
            self._was_least: Bools = reached <= (point + TIGHT * self.scale)[self._axis_of]
        weights = np.hstack([copy.pair_weights(duals) for copy in sets])
        weighted = np.flatnonzero(weights).tolist() if self._state_pairs else []
        return Solution(
            value=unit * vertex.value,
            bound=unit * vertex.value * (1 + vertex.error),
            point=point,
            needs=point,
            rates=rates,
            duals=np.bincount(self._axis_of, weights, len(self.scale)).astype(float),
            budget_prices=np.sum([duals[copy.budget_rows] for copy in sets], axis=0),
            row_prices=np.sum([copy.row_prices(duals) for copy in sets], axis=0),
            floor_prices=unit * np.maximum(-vertex.reduced_costs[self._e], 0) / self.scale,
            pair_weights={self._state_pairs[k]: float(weights[k]) for k in weighted},
            used=np.flatnonzero(amounts),
            amounts=amounts[amounts != 0],
        )
