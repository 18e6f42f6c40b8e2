"""When a test stops: the one statement of it, for the simulator, recorded cases and live use.

`scores` holds each hypothesis's log-likelihood plus the log of its prior, up to a shared term.
"""

import math
from typing import NamedTuple

import numpy as np

from regionlab.model.values import Floats
from regionlab.sequential.limits import Limits, samples_left
from regionlab.sequential.loops import step

# On a lattice a ratio can equal a threshold or another ratio, and rounding must not decide which.
TIE = 1e-7
# A run does not wait for a hypothesis that is this many nats behind the leader to come back. A true
# one falls so far behind a given rival in fewer than one run in 20,000.
LOST = 10.0
# A lead that is this many nats past its threshold adds nothing to the odds that floats resolve.
AMPLE = 40.0
# In place of a declared hypothesis: nothing that is left to read can decide; the run has not ended;
# it waits for a group's readings to be weighed; the simulator has cut it off.
UNDECIDED, UNFINISHED, WAITING, CUT_OFF = -1, -2, -3, -4


class Stopping(NamedTuple):
    """A ladder of tests that can be run at once: rung r asks for leads of `lowest + r * rise`.

    Attributes:
        lowest, rise: By [declared, rival], in nats of score.
        rungs: How many there are. A single test has one.
        odds: By hypothesis, the log of the posterior odds that it needs as well. May be empty.
        behind: No hypothesis further than this behind the leader can be declared.
    """

    lowest: Floats
    rise: Floats
    rungs: int
    odds: Floats
    behind: float


def stopping_rule(
    thresholds: Floats, odds: Floats | None, rise: Floats | None = None, rungs: int = 1
) -> Stopping:
    """The thresholds, in nats of score, are the lowest rung."""
    return Stopping(
        lowest=np.ascontiguousarray(thresholds),
        rise=np.zeros(thresholds.shape) if rise is None else np.ascontiguousarray(rise),
        rungs=rungs,
        odds=np.zeros(0) if odds is None else np.array(odds),
        behind=float(2 * TIE - thresholds.min()),
    )


@step
def leader_of(scores: Floats) -> int:
    best = scores[0]
    for m in range(1, len(scores)):
        best = max(best, scores[m])
    leader = 0
    while scores[leader] < best - TIE:
        leader += 1
    return leader


@step
def rungs_passed(stopping: Stopping, scores: Floats, m: int) -> int:
    """At how many rungs hypothesis m, which is not ruled out, may be declared."""
    passed = stopping.rungs
    for rival in range(len(scores)):
        if rival != m and scores[rival] > -np.inf:
            excess = scores[m] - scores[rival] + TIE - stopping.lowest[m, rival]
            if excess < 0:
                return 0
            if excess < (passed - 1) * stopping.rise[m, rival]:
                passed = int(excess / stopping.rise[m, rival]) + 1
    if len(stopping.odds):
        against = 0.0
        for rival in range(len(scores)):
            if rival != m and scores[rival] > -np.inf:
                against += math.exp(min(scores[rival] - scores[m] + stopping.odds[m] - TIE, 1.0))
        if against > 1:
            return 0
    return passed


@step
def verdict(stopping: Stopping, scores: Floats, leader: int) -> int:
    """The first hypothesis that may be declared, or `UNFINISHED`."""
    for m in range(len(scores)):
        is_near = scores[m] > -np.inf and scores[m] >= scores[leader] - stopping.behind
        if is_near and rungs_passed(stopping, scores, m):
            return m
    return UNFINISHED


@step
def is_hopeless(
    stopping: Stopping,
    limits: Limits,
    scores: Floats,
    leader: int,
    used: Floats,
    left: Floats,
) -> bool:
    """Whether a run that has no verdict ends undecided: nothing is `left` to read, or no
    hypothesis that is not `LOST` would pass even if all of it went its way."""
    any_left = False
    for source in range(len(left)):
        any_left |= left[source] > 0
    if not any_left or not limits.gives_up_early:
        return not any_left
    for offset in range(len(scores)):  # The leader is the likeliest to end the search.
        m = (leader + offset) % len(scores)
        if scores[m] > scores[leader] - LOST and _may_pass(stopping, limits, scores, m, used, left):
            return False
    return True


@step
def _may_pass(
    stopping: Stopping, limits: Limits, scores: Floats, m: int, used: Floats, left: Floats
) -> bool:
    against, enough = 0.0, AMPLE if len(stopping.odds) else 0.0
    for rival in range(len(scores)):
        if rival == m or scores[rival] == -np.inf:
            continue
        lead = scores[m] - scores[rival] + TIE
        for kind in range(len(limits.draws)):
            gain = limits.gains[m, rival, kind]
            if gain > 0:
                whole, partial = samples_left(limits, kind, used, left)
                if whole > 0:
                    lead += whole * gain
                if partial > 0:  # The rest of a sample may first undo what its start has counted.
                    lead += partial * (gain + limits.gains[rival, m, kind])
                if lead - stopping.lowest[m, rival] > enough:
                    break
        if lead < stopping.lowest[m, rival]:
            return False
        if len(stopping.odds):
            against += math.exp(min(stopping.odds[m] - lead, 1.0))
    return against <= 1


def leads_of(scores: Floats) -> Floats:
    """How far the best of each row is ahead of the second best."""
    ordered = np.sort(scores, axis=-1)
    return np.asarray(ordered[..., -1] - ordered[..., -2])
