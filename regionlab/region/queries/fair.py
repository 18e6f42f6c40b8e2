"""The proportionally fair mixture of a few points, by Newton's method.

A conic solver places the peak of so flat an objective to five digits, and uses every point a
little. This places it to rounding, and uses only the points that matter.
"""

import numpy as np
from scipy.optimize import nnls

from regionlab.model.values import Floats

MAX_STEPS = 200
# From a relative move this small, one full step ends at rounding.
LAST_MOVE = 1e-7


def fairest_shares(points: Floats, weights: Floats, shares: Floats) -> Floats:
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
