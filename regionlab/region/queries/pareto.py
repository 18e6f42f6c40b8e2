"""The stages of a query: meet the floors, maximize the goal, then give away nothing."""

from dataclasses import dataclass, replace

import numpy as np

from regionlab.model.values import Bools, Floats
from regionlab.region.queries.achievable_set import AchievableSet, Solution
from regionlab.region.queries.goals import Goal

# Beside the largest, a dual weight below this may be the solver's noise.
SMALLEST_DUAL = 1e-6


class FloorsTooHighError(Exception):
    """No policy meets a goal's floors."""


@dataclass(frozen=True, eq=False)
class Optimum:
    """A goal's value, a solution that has it, and the goal's dual weights there."""

    value: float
    solution: Solution
    duals: Floats


def optimum(reach: AchievableSet, goal: Goal) -> Optimum:
    """The first stage. Axes that must be 0 are left out, so that the rest are still served."""
    start = _meeting(reach, goal.floors)
    dead = _dead_axes(reach, goal, start) & (goal.weights > 0)
    rest = replace(goal, weights=np.where(dead, 0, goal.weights))
    solution = reach.maximize(rest, start) if rest.weights.any() else start
    if dead.any() and (goal.kind != "weighted" or not rest.weights.any()):
        return Optimum(0.0, solution, np.eye(1, len(dead), int(dead.argmax()))[0])
    duals = solution.duals if rest.weights.any() else np.zeros(len(dead))
    return Optimum(goal.value(solution.point), solution, duals)


def pareto_optimum(reach: AchievableSet, goal: Goal) -> Optimum:
    """Both stages."""
    best = optimum(reach, goal)
    solution = undominated(reach, best.solution)
    return replace(best, value=best.value and goal.value(solution.point), solution=solution)


def undominated(reach: AchievableSet, solution: Solution) -> Solution:
    """The second stage: hold what the solution needs, and maximize the scaled sum."""
    live = reach.extent > 0
    duals = (solution.duals * reach.scale)[live]
    # What maximizes a sum with positive weights is undominated already.
    if not live.any() or duals.min() > SMALLEST_DUAL * duals.max():
        return solution
    return reach.maximize(Goal("weighted", live / reach.scale, solution.needs), solution)


def _meeting(reach: AchievableSet, floors: Floats) -> Solution:
    if not floors.any():
        return reach.anywhere()
    along = optimum(reach, Goal("ray", floors, np.zeros(len(floors))))
    if along.value < 1 - reach.accuracy:
        raise FloorsTooHighError
    return replace(along.solution, needs=floors, duals=np.zeros(len(floors)))


def _dead_axes(reach: AchievableSet, goal: Goal, start: Solution) -> Bools:
    """The flat axes, and those whose logarithm the floors would hold at −∞."""
    dead = reach.extent == 0
    if goal.kind == "fair" and goal.floors.any():
        least = 10 * reach.accuracy * reach.scale
        for axis in np.flatnonzero(~dead & (start.point < least)).tolist():
            alone = Goal("weighted", np.eye(1, len(dead), axis)[0], goal.floors)
            dead[axis] = reach.maximize(alone, start).point[axis] < least[axis]
    return dead
