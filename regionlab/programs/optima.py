"""Maximizing a goal, such as the least exponent, with no tracing.

A query has three stages: meet the floors, maximize the goal, and then give nothing away. The
*max-min point* is what they give for the least exponent (Corollary 2), wherever it is named.
"""

import math
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass, replace
from enum import Enum
from functools import cached_property

import numpy as np

from regionlab.model.model import Model
from regionlab.model.policy import Policy
from regionlab.model.values import Bools, Floats, Ints
from regionlab.programs.oracles.choice import OracleMaker
from regionlab.programs.oracles.generated_columns import PointColumns
from regionlab.programs.oracles.linear_oracle import LinearOracle
from regionlab.programs.oracles.linear_program import LinearProgram, Solution
from regionlab.programs.oracles.protocol import FloorsTooHighError, Optima, Oracle, Pairs
from regionlab.support.errors import SolverError
from regionlab.support.tolerances import ACCURACY, TIGHT

# With more axes than this, the fast oracle repays the time that it takes to load.
FEW_AXES = 24
# Beside the largest, a dual below this may be the solver's noise.
SMALLEST_DUAL = 1e-6
# Among points that tie in the last stage, earlier rivals weigh up to this share more.
TIE_BREAK = 1e-5
# Limits on the search for a fair point. From a move of LAST_MOVE, one Newton step ends at rounding.
MAX_CORNERS, MAX_STEPS, LAST_MOVE = 2000, 500, 1e-7


class Objective(Enum):
    WEIGHTED = "weights·e"
    RAY = "the largest t with e ≥ t × weights"
    FAIR = "the geometric mean of e, with these weights"


@dataclass(frozen=True, eq=False)
class Goal:
    """Maximize an objective of some exponents e, in nats, such that e ≥ floors."""

    objective: Objective
    weights: Floats
    floors: Floats

    def value(self, point: Floats) -> float:
        asked = self.weights > 0
        weights, point = self.weights[asked], point[asked]
        if not asked.any():
            return math.inf
        if self.objective is Objective.WEIGHTED:
            return float(weights @ point)
        if self.objective is Objective.RAY:
            return float((point / weights).min())
        return float(np.prod(point ** (weights / weights.sum())))

    def gradient(self, point: Floats) -> Floats:
        """That of the geometric mean, at a point that is positive wherever it has a weight."""
        shares = self.weights / self.weights.sum()
        return np.divide(self.value(point) * shares, point, out=0 * shares, where=shares > 0)

    def solved_in(self, program: LinearProgram) -> Solution:
        """One solve, of a weighted sum or a ray."""
        solve = program.ray if self.objective is Objective.RAY else program.weighted_sum
        return solve(self.weights, self.floors)


def ray_goal(direction: Floats) -> Goal:
    return Goal(Objective.RAY, direction, np.zeros(len(direction)))


class AchievableSet:
    """The set of e*(β) on some bounded pairs. One thread may use it at a time.

    Attributes:
        oracle, program: Both are on those pairs.
        accuracy: The relative error of its answers.
        rough_extent: 0 exactly where `extent` is, and otherwise of its size.
    """

    def __init__(self, oracle: Oracle, program: LinearProgram) -> None:
        self.oracle, self.program, self.accuracy = oracle, program, program.accuracy
        items, self.rough_extent = program.items, program.rough_extent
        if items is None or items.can_fill_every_slot:
            self.extent = self.rough_extent
        elif items.added or items.form:
            # Only a solve can tell which axes added constraints make flat.
            self.rough_extent = self.extent

    @cached_property
    def extent(self) -> Floats:
        """The most of each exponent."""
        oracle, axes = self.oracle, np.eye(max(self.oracle.dimension, 1), self.oracle.dimension)
        batches = np.split(axes, range(oracle.batch_limit, len(axes), oracle.batch_limit))
        extent = np.vstack([oracle.maximize(batch).points for batch in batches]).max(axis=0)
        if self.accuracy > ACCURACY:  # An interior point keeps a trace of what is forbidden.
            extent[extent < self.accuracy / 10 * self.program.scale] = 0
        return extent

    def policy(self, solution: Solution) -> Policy:
        return self.program.policy(solution)

    def optimum(self, goal: Goal) -> Solution:
        """The first two stages. Axes that must be 0 are left out, so that the rest are served.

        Raises:
            FloorsTooHighError: No policy meets the floors.
        """
        start = self._meeting(goal.floors) if goal.floors.any() else None
        dead = self._dead_axes(goal, start) & (goal.weights > 0)
        rest = replace(goal, weights=np.where(dead, 0, goal.weights))
        if rest.weights.any():
            found = self.maximize(rest, start)
        else:
            found = _unpriced(start or self.program.weighted_sum(rest.weights))
        if dead.any() and (goal.objective is not Objective.WEIGHTED or not rest.weights.any()):
            on_dead_axis = np.eye(1, len(dead), int(dead.argmax()))[0]
            blamed = self.program.weighted_sum(dead.astype(float)).pair_weights
            return replace(_unpriced(found), value=0.0, duals=on_dead_axis, pair_weights=blamed)
        return replace(found, value=goal.value(found.point))

    def max_min(self) -> Solution:
        return self.optimum(ray_goal(np.ones(self.oracle.dimension)))

    def pareto_optimum(self, goal: Goal) -> Solution:
        """All three stages. The prices are those of the goal, but for `pair_weights`."""
        best = self.optimum(goal)
        last = self.undominated(best)
        value = best.value and goal.value(last.point)
        return replace(last, value=value, duals=best.duals, budget_prices=best.budget_prices)

    def undominated(self, solution: Solution) -> Solution:
        """The last stage: hold what the solution needs, and maximize the sum of the exponents,
        each as a share of its largest value."""
        live = self.rough_extent > 0
        duals = (solution.duals * self.rough_extent)[live]
        # What maximizes a sum with positive weights is undominated already.
        if not live.any() or duals.min() > SMALLEST_DUAL * duals.max():
            return solution
        # Unequal weights leave one best point, so that every solver finds the same.
        weights = 1 + TIE_BREAK * (np.arange(len(live), 0, -1) / len(live)) ** 1.5
        weights = np.divide(weights, self.extent, out=0 * weights, where=self.extent > 0)
        # Where corners agree to twelve digits, the solver may be unable to tell them apart.
        with suppress(SolverError):
            return self.maximize(Goal(Objective.WEIGHTED, weights, solution.needs), solution)
        return solution

    def maximize(self, goal: Goal, start: Solution | None) -> Solution:
        """`start` meets the floors, if any, to `accuracy`. No flat axis may have a weight."""
        if start:
            goal = replace(goal, floors=np.minimum(goal.floors, start.point))
        if goal.objective is not Objective.FAIR:
            return self.program.meeting_needs(goal.solved_in(self.program))
        if self.accuracy > ACCURACY:
            return self.program.fairest(goal.weights, goal.floors)  # type: ignore[attr-defined]
        asked = goal.weights > 0
        first = self.maximize(Goal(Objective.RAY, asked * self.rough_extent, goal.floors), None)
        found = fairest(
            goal, first, lambda w: self.maximize(Goal(Objective.WEIGHTED, w, goal.floors), None)
        )
        return replace(found, needs=np.maximum(asked * found.point, goal.floors))

    def _meeting(self, floors: Floats) -> Solution:
        along = self.optimum(ray_goal(floors))
        if along.value < 1 - self.accuracy:
            raise FloorsTooHighError(along.value)
        return replace(along, needs=floors)

    def _dead_axes(self, goal: Goal, start: Solution | None) -> Bools:
        """The flat axes, and those whose logarithm the floors would hold at −∞."""
        dead = self.rough_extent == 0
        if goal.objective is Objective.FAIR and start:
            least = 10 * self.accuracy * self.extent
            for axis in np.flatnonzero(~dead & (start.point < least)).tolist():
                alone = Goal(Objective.WEIGHTED, np.eye(1, len(dead), axis)[0], goal.floors)
                dead[axis] = self.maximize(alone, start).point[axis] < least[axis]
        return dead


def achievable_set(maker: OracleMaker, pairs: Pairs) -> AchievableSet:
    linear = LinearOracle(maker.items, pairs)
    is_wide = maker.suits_fast_oracle and len(pairs) > FEW_AXES
    return AchievableSet(maker(pairs) if is_wide else linear, linear.program)


def _unpriced(solution: Solution) -> Solution:
    return replace(solution, duals=0 * solution.duals, budget_prices=0 * solution.budget_prices)


def fairest(goal: Goal, first: Solution, best_for: Callable[[Floats], Solution]) -> Solution:
    """The fair point of a polytope, whose best corner for any weights `best_for` gives.

    A conic solver places the peak of so flat an objective to five digits. This places it to
    rounding, as a mixture of a few corners. `first` is positive wherever the goal has a weight.
    """
    asked, corners, points, shares = goal.weights > 0, [first], first.point[None], np.ones(1)
    for _ in range(MAX_CORNERS):
        slopes = goal.gradient(shares @ points)
        best = best_for(slopes)
        if slopes @ best.point <= (points @ slopes).max() * (1 + TIGHT):
            return best.following(corners, shares)
        corners, points = [*corners, best], np.vstack([points, best.point])
        shares = _fairest_shares(points[:, asked], goal.weights[asked], np.append(shares, 0))
    raise SolverError("the search for the fair point did not end. Try weights of similar sizes.")


def _fairest_shares(points: Floats, weights: Floats, shares: Floats) -> Floats:
    """Maximize Σ weights·ln(shares @ points), by Newton's method on the points that are in use.

    A point leaves when its share reaches 0, and the best of the others enters at each peak.
    """
    weights, is_peak = weights / weights.sum(), True
    for _ in range(MAX_STEPS):
        ratios, in_use = points / (shares @ points), shares > 0
        if is_peak:
            slopes = np.where(in_use, 0, ratios @ weights)
            if slopes.max() <= 1 + TIGHT / 10:
                break
            in_use[slopes.argmax()] = True
        # To second order ln(1 + d) is a constant less (d − 1)²/2, so the step is a least-squares
        # fit. The largest share gives up what the others gain.
        largest, step = shares.argmax(), np.zeros(len(shares))
        in_use[largest] = False
        changes = np.sqrt(weights) * (ratios[in_use] - ratios[largest])
        step[in_use] = np.linalg.lstsq(changes.T, np.sqrt(weights))[0]
        step[largest] = -step.sum()
        move = np.abs(step @ ratios).max()
        # Damped so, the step keeps every coordinate positive and always gains.
        length = 1 if move < LAST_MOVE else 1 / (1 + move)
        room = np.divide(shares, -step, out=np.full(len(step), np.inf), where=step < 0)
        if room.min() == 0:  # Only rounding can drive out the point that has just entered.
            break
        is_peak = move < LAST_MOVE and room.min() > length
        length = min(length, room.min())
        shares = np.where(room <= length, 0, shares + length * step)
    return shares / shares.sum()


def max_min_point(maker: OracleMaker, declared: int) -> Floats:
    """By truth, in nats: 0 for the hypothesis itself, and infinite on unbounded axes."""
    pairs, exponents = maker.bounded_pairs[declared], np.full(len(maker.model.hypotheses), np.inf)
    exponents[declared] = 0
    exponents[[theta for _, theta in pairs]] = _max_min(achievable_set(maker, pairs))
    return exponents


def max_min_points(model: Model) -> Floats:
    """`max_min_point` by [declared, truth]."""
    maker = OracleMaker(model)
    return np.array([max_min_point(maker, m) for m in range(len(model.hypotheses))])


def max_min_of_oracle(oracle: Oracle) -> Floats:
    """The max-min point on an oracle's own axes, such as those of a slice."""
    return _max_min(AchievableSet(oracle, LinearProgram(PointColumns(oracle))))


def max_min_of_vertices(vertices: Floats) -> Floats:
    """The max-min point of the down-closed hull of these points, by [point, axis]."""
    return max_min_of_oracle(_ListedPoints(vertices))


def _max_min(achievable: AchievableSet) -> Floats:
    return achievable.undominated(achievable.max_min()).point


class _ListedPoints:
    """An `Oracle` over given points, which have no policies."""

    batch_limit = 16

    def __init__(self, points: Floats) -> None:
        self._points, self.dimension = points, points.shape[1]

    def maximize(self, weights: Floats, starts: Ints | None = None) -> Optima:
        heights = weights @ self._points.T
        best = heights.argmax(axis=1)
        return Optima(self._points[best], heights.max(axis=1), np.zeros((len(best), 0)), best)

    def policy(self, solution_id: int) -> Policy:
        raise LookupError("bare points have no policies.")
