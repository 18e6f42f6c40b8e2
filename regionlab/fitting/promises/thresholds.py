"""The lowest thresholds at which held-out cases keep a promise.

This is Learn then Test, by Angelopoulos, Bates, Candès, Jordan and Lei. Thresholds come down a
fixed ladder together, and stop above the first rung at which the cases err too often. A test's
sampling does not depend on its thresholds, so one run to the end of each case serves every rung.
"""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from regionlab.fitting.promises.promise import Limits
from regionlab.model.values import Bools, Floats, Ints
from regionlab.sequential.stopping import TIE

# In nats. A leader must be ahead by something.
LOWEST_THRESHOLD = 0.01
RUNGS = 4000
# What a running sum of millions of fractional losses may be off by.
LOSS_SLACK = 1e-6


@dataclass(frozen=True, eq=False)
class Trace:
    """Runs that never stop, slot by slot.

    Attributes:
        run: By slot, its run. It never decreases.
        is_wrong: By slot, whether the leader is then not the truth.
        margins: By [slot, threshold], how high that threshold may be for the test to stop there.
        truths: By run.
        whole: The ways to count the runs if each case is begun once: by run, the share of a case
            that it stands for. The promise must be kept in every way.
        partial: The same where a case is shared among several runs.
    """

    run: Ints
    is_wrong: Bools
    margins: Floats
    truths: Ints
    whole: Sequence[Floats]
    partial: Sequence[Floats]


def lowest_thresholds(traces: Sequence[Trace], estimates: Floats, limits: Limits) -> Floats | None:
    """One threshold for each truth, or one for all. None if even the highest fails.

    Each row of `estimates` weighs the traces' losses into one that must be within the limits. A
    truth whose cases would fail on the next rung keeps its threshold, and the others go on down.
    """
    finite = (np.max(t.margins, where=np.isfinite(t.margins), initial=1) for t in traces)
    ladder = np.geomspace(LOWEST_THRESHOLD, 1.01 * max(finite), RUNGS)
    count = traces[0].margins.shape[1]
    thresholds, is_moving, rung = np.zeros(count), np.ones(count, dtype=bool), RUNGS
    most = [limits.whole] * len(traces[0].whole) + [limits.partial] * len(traces[0].partial)
    while is_moving.any():
        losses = np.array([_losses(trace, ladder, thresholds, is_moving) for trace in traces])
        sums = np.tensordot(estimates, losses, 1) @ limits.weights
        fails = (sums > np.array(most)[:, None] + LOSS_SLACK).any(axis=(0, 1))
        failing = np.flatnonzero(fails[:rung].any(axis=1))
        rung = failing[-1] + 1 if len(failing) else 0
        if rung == RUNGS:
            return None
        thresholds[is_moving] = ladder[rung]
        if rung == 0 or not limits.separate or (fails[rung - 1] & ~is_moving).any():
            break
        is_moving &= ~fails[rung - 1]
    return thresholds


def _losses(trace: Trace, ladder: Floats, thresholds: Floats, is_moving: Bools) -> Floats:
    """[way to count, rung, truth]: the wrong cases when the moving thresholds are on that rung."""
    height = np.min(trace.margins, axis=1, where=is_moving, initial=np.inf)
    is_held = ((trace.margins < thresholds - TIE) & ~is_moving).any(axis=1)
    cleared = np.where(is_held, 0, np.searchsorted(ladder, height + TIE, side="right"))
    # A slot decides on the rungs that it is the first of its run to clear.
    floor = trace.run * (RUNGS + 1)
    reached = np.maximum.accumulate(floor + cleared)
    before = np.maximum(np.append(0, reached[:-1]), floor)
    deciding = trace.is_wrong & (reached > before)
    runs, start, end = trace.run[deciding], (before - floor)[deciding], (reached - floor)[deciding]

    ways = [*trace.whole, *trace.partial]
    changes = np.zeros((len(ways), RUNGS + 1, trace.truths.max() + 1))
    for own, shares in zip(changes, ways, strict=True):
        np.add.at(own, (start, trace.truths[runs]), shares[runs])
        np.subtract.at(own, (end, trace.truths[runs]), shares[runs])
    return changes.cumsum(axis=1)[:, :RUNGS]
