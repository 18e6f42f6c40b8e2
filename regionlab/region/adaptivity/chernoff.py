"""Chernoff information: the maximum over s of the exponent c(s) = −ln ∫ p^s·q^(1−s)."""

from collections.abc import Callable

import numpy as np
from scipy.optimize.elementwise import find_minimum

from regionlab.model.values import Floats, Ints

# c jumps at 0 and 1 where one law allows what the other does not, so the search stays inside.
EDGE = 1e-11
# Where c is first tried, to bracket its peak.
GRID = np.array([EDGE, 100 * EDGE, 0.5, 1 - 100 * EDGE, 1 - EDGE])
TOLERANCES = {"xatol": 1e-9, "xrtol": 0, "fatol": 0, "frtol": 1e-13}


def maximize_over_s(function: Callable[[Floats], Floats], count: int) -> tuple[Floats, Floats]:
    """Where each entry of a `count` by `count` table peaks, and its height there.

    Entry [m, θ] of `function(s)` is concave in s[m, θ], and depends on no other entry of s.
    """
    heights = np.array([function(np.full((count, count), s)).ravel() for s in GRID])
    best = heights.argmax(axis=0)
    peaks, highest = GRID[best], heights.max(axis=0)

    def negated(s: Floats, entries: Ints) -> Floats:
        table = peaks.copy()
        table[entries] = s
        return -function(table.reshape(count, count)).ravel()[entries]

    inside = np.flatnonzero((best > 0) & (best < len(GRID) - 1) & np.isfinite(highest))
    if len(inside):
        bracket = [GRID[best[inside] + step] for step in (-1, 0, 1)]
        found = find_minimum(negated, bracket, args=(inside,), tolerances=TOLERANCES)
        peaks[inside], highest[inside] = found.x, -found.f_x
    return peaks.reshape(count, count), highest.reshape(count, count)
