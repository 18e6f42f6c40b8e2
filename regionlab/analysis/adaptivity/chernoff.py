"""Chernoff information: the maximum over s of the exponent c(s) = −ln ∫ p^s·q^(1−s)."""

from collections.abc import Callable, Sequence
from itertools import chain

import numpy as np
from scipy.optimize.elementwise import find_minimum

from regionlab.model.law import Law
from regionlab.model.values import Floats, Ints

# c jumps at 0 and 1 where one law allows what the other does not, so the search stays inside.
EDGE = 1e-11
# Where c is first tried, to bracket its peak.
GRID = np.array([EDGE, 100 * EDGE, 0.5, 1 - 100 * EDGE, 1 - EDGE])
# Laws that are searched together, since each step of the search has a fixed cost.
BATCH = 64
TOLERANCES = {"xatol": 1e-9, "xrtol": 0, "fatol": 0, "frtol": 1e-13}


def chernoff_information(laws: Sequence[Law]) -> dict[Law, Floats]:
    """Each law's table [m, θ] of Chernoff information, in nats."""

    def of_batch(batch: Sequence[Law]) -> Floats:
        def exponents(s: Floats) -> Floats:
            return np.array(
                [law.chernoff_exponents(own) for law, own in zip(batch, s, strict=True)]
            )

        return maximize_over_s(exponents, (len(batch), *batch[0].divergences.shape))[1]

    batches = (laws[start : start + BATCH] for start in range(0, len(laws), BATCH))
    return dict(zip(laws, chain.from_iterable(map(of_batch, batches)), strict=True))


def maximize_over_s(
    function: Callable[[Floats], Floats], shape: tuple[int, ...]
) -> tuple[Floats, Floats]:
    """Where each entry of an array peaks, and its height there.

    Each entry of `function(s)` is concave in the same entry of s, and depends on no other.
    """
    heights = np.array([function(np.full(shape, s)).ravel() for s in GRID])
    best = heights.argmax(axis=0)
    peaks, highest = GRID[best], heights.max(axis=0)

    def negated(s: Floats, entries: Ints) -> Floats:
        table = peaks.copy()
        table[entries] = s
        return -function(table.reshape(shape)).ravel()[entries]

    inside = np.flatnonzero((best > 0) & (best < len(GRID) - 1) & np.isfinite(highest))
    if len(inside):
        bracket = [GRID[best[inside] + step] for step in (-1, 0, 1)]
        found = find_minimum(negated, bracket, args=(inside,), tolerances=TOLERANCES)
        peaks[inside], highest[inside] = found.x, -found.f_x
    return peaks.reshape(shape), highest.reshape(shape)
