"""Which two exponents are hardest to have together."""

from collections.abc import Sequence

import numpy as np

from regionlab.geometry.polytope import Polytope
from regionlab.support.tolerances import ACCURACY

PAIRS_PER_ROUND = 64


def sharpest_pairs(polytope: Polytope, count: int, axes: Sequence[int]) -> list[tuple[int, int]]:
    """Up to `count` pairs of these axes that trade off, sharpest first.

    A pair's score is the largest sum of the two exponents, each as a share of its own largest
    value: 2 if both can be had in full, and 1 at the least. Every point that is found bounds all
    scores from below, so that most pairs need no solve of their own.
    """
    live = np.intersect1d(np.flatnonzero(polytope.extent > 0), axes).astype(np.int64)
    first, second = (live[side] for side in np.triu_indices(len(live), 1))
    on_axis = np.diag(1 / np.where(polytope.extent > 0, polytope.extent, np.inf))
    scores, is_final = np.zeros(len(first)), np.zeros(len(first), bool)
    while len(scores):
        order = np.argsort(scores.round(9), kind="stable")
        if is_final[order[:count]].all():
            sharpest = [k for k in order[:count] if scores[k] < 2 * (1 - ACCURACY)]
            return [(int(first[k]), int(second[k])) for k in sharpest]
        asked = order[~is_final[order]][:PAIRS_PER_ROUND]
        is_final[asked] = True
        points = polytope.best_points(on_axis[first[asked]] + on_axis[second[asked]])
        for shares in points @ on_axis:
            np.maximum(scores, shares[first] + shares[second], out=scores)
    return []
