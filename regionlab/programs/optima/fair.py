"""The proportionally fair point of a polytope, as a mixture of a few corners, by Newton's method.

A conic solver places the peak of so flat an objective to five digits, and uses every point a
little. This places it to rounding, and uses only the points that matter.
"""

from collections.abc import Callable

import numpy as np
from scipy.optimize import nnls

from regionlab.model.values import Floats
from regionlab.programs.optima.goals import Goal
from regionlab.support.errors import SolverError

MAX_CORNERS, MAX_STEPS = 2000, 200
# A corner is worth adding if it beats every known one by this share.
IMPROVEMENT = 1e-11
# From a relative move this small, one full step ends at rounding.
LAST_MOVE = 1e-7


def fairest_mixture(
    goal: Goal, first: Floats, best_for: Callable[[Floats], Floats]
) -> tuple[Floats, Floats]:
    """The fair point of a polytope, which `best_for` gives the best corner of for any weights.

    `first` is positive wherever the goal has a weight. Returns the point, and the shares in it of
    `first` and of each answer of `best_for` but the last.
    """
    asked, corners, shares = goal.weights > 0, first[None], np.ones(1)
    for _ in range(MAX_CORNERS):
        point = shares @ corners
        slopes = goal.gradient(point)
        best = best_for(slopes)
        if slopes @ best <= (corners @ slopes).max() * (1 + IMPROVEMENT):
            return point, shares
        corners = np.vstack([corners, best])
        shares = _fairest_shares(corners[:, asked], goal.weights[asked], np.append(shares, 0))
    raise SolverError("the search for the fair point did not end. Try weights of similar sizes.")


def _fairest_shares(points: Floats, weights: Floats, shares: Floats) -> Floats:
    """Maximize Σ weights·ln(shares @ points), from shares that make every coordinate positive."""
    roots = np.sqrt(weights / weights.sum())
    for _ in range(MAX_STEPS):
        ratios = points / (shares @ points)
        # To second order ln u is a constant less (u − 2)²/2, so the step is to the point of a
        # convex hull that is nearest the origin: a non-negative least-squares fit, rescaled.
        columns = np.vstack([(roots * (ratios - 2)).T, np.ones(len(points))])
        lengths = np.linalg.norm(columns, axis=0)
        target = nnls(columns / lengths, np.append(0 * roots, 1))[0] / lengths
        target /= target.sum()
        move = np.abs(target @ ratios - 1).max()
        if move < LAST_MOVE:
            return np.asarray(target)
        # Damped so, the step keeps every coordinate positive and always gains.
        shares = shares + (target - shares) / (1 + move)
    return shares
