"""The stages of a query: meet the floors, maximize the goal, then give away nothing."""

from dataclasses import dataclass, replace

import numpy as np

from regionlab.model.values import Bools, Floats
from regionlab.programs.optima.achievable_set import AchievableSet, Solution
from regionlab.programs.optima.goals import Goal
from regionlab.programs.oracles.protocol import FloorsTooHighError

# Beside the largest, a dual weight below this may be the solver's noise.
SMALLEST_DUAL = 1e-6
# Among points that tie in the second stage, earlier rivals weigh up to this share more.
TIE_BREAK = 1e-5


@dataclass(frozen=True, eq=False)
class GoalOptimum:
    """A goal's value, a solution that has it, and the goal's dual weights there."""

    value: float
    solution: Solution
    duals: Floats


def optimum(achievable: AchievableSet, goal: Goal) -> GoalOptimum:
    """The first stage. Axes that must be 0 are left out, so that the rest are still served."""
    start = _meeting(achievable, goal.floors) if goal.floors.any() else None
    dead = _dead_axes(achievable, goal, start) & (goal.weights > 0)
    rest = replace(goal, weights=np.where(dead, 0, goal.weights))
    solution = (
        achievable.maximize(rest, start) if rest.weights.any() else start or achievable.anywhere()
    )
    if dead.any() and (goal.kind != "weighted" or not rest.weights.any()):
        return GoalOptimum(0.0, solution, np.eye(1, len(dead), int(dead.argmax()))[0])
    duals = solution.duals if rest.weights.any() else np.zeros(len(dead))
    return GoalOptimum(goal.value(solution.point), solution, duals)


def pareto_optimum(achievable: AchievableSet, goal: Goal) -> GoalOptimum:
    """Both stages."""
    best = optimum(achievable, goal)
    solution = undominated(achievable, best.solution)
    return replace(best, value=best.value and goal.value(solution.point), solution=solution)


def undominated(achievable: AchievableSet, solution: Solution) -> Solution:
    """The second stage: hold what the solution needs, and maximize the sum of the exponents,
    each as a share of its largest value."""
    live = achievable.rough_extent > 0
    duals = (solution.duals * achievable.rough_extent)[live]
    # What maximizes a sum with positive weights is undominated already.
    if not live.any() or duals.min() > SMALLEST_DUAL * duals.max():
        return solution
    # Unequal weights leave one best point, so that every solver finds the same.
    weights = 1 + TIE_BREAK * (np.arange(len(live), 0, -1) / len(live)) ** 1.5
    weights = np.divide(weights, achievable.extent, out=0 * weights, where=achievable.extent > 0)
    return achievable.maximize(Goal("weighted", weights, solution.needs), solution)


def _meeting(achievable: AchievableSet, floors: Floats) -> Solution:
    along = optimum(achievable, Goal("ray", floors, np.zeros(len(floors))))
    if along.value < 1 - achievable.accuracy:
        raise FloorsTooHighError(along.value)
    return replace(along.solution, needs=floors, duals=np.zeros(len(floors)))


def _dead_axes(achievable: AchievableSet, goal: Goal, start: Solution | None) -> Bools:
    """The flat axes, and those whose logarithm the floors would hold at −∞."""
    dead = achievable.rough_extent == 0
    if goal.kind == "fair" and start:
        least = 10 * achievable.accuracy * achievable.extent
        for axis in np.flatnonzero(~dead & (start.point < least)).tolist():
            alone = Goal("weighted", np.eye(1, len(dead), axis)[0], goal.floors)
            dead[axis] = achievable.maximize(alone, start).point[axis] < least[axis]
    return dead
