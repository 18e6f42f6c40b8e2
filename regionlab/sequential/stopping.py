"""When a test stops: the one statement of it, for the simulator, recorded cases and live use.

`scores` holds each hypothesis's log-likelihood plus the log of its prior, up to a shared term.
"""

from __future__ import annotations

import math
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from regionlab.model.assumptions import usable_parts
from regionlab.model.values import Floats
from regionlab.sequential.compiling import step

if TYPE_CHECKING:
    from regionlab.sequential.procedure import SequentialTest

# On a lattice a ratio can equal a threshold or another ratio, and rounding must not decide which.
TIE = 1e-7
# In place of a declared hypothesis: the readings ran out, or the run has not ended.
UNDECIDED, UNFINISHED = -1, -2


class Stopping(NamedTuple):
    """A ladder of tests that can be run at once: rung r asks for leads of `lowest + r * rise`.

    Attributes:
        lowest, rise: By [declared, rival], in nats of score.
        rungs: How many there are. A single test has one.
        odds: By hypothesis, the log of the posterior odds that it needs as well. May be empty.
        behind: No hypothesis further than this behind the leader can be declared.
        most_gained: By [declared, rival, source], the most that one reading adds to the lead. It is
            empty unless some source's readings are limited.
    """

    lowest: Floats
    rise: Floats
    rungs: int
    odds: Floats
    behind: float
    most_gained: Floats


def stopping_tables(test: SequentialTest, rise: Floats | None = None, rungs: int = 1) -> Stopping:
    """The test's own thresholds are the lowest rung."""
    lowest = np.ascontiguousarray(test.score_thresholds)
    return Stopping(
        lowest=lowest,
        rise=np.zeros(lowest.shape) if rise is None else np.ascontiguousarray(rise),
        rungs=rungs,
        odds=np.zeros(0) if test.odds is None else np.array(test.odds),
        behind=float(2 * TIE - lowest.min()),
        most_gained=most_gained(test) if test.model.limits_readings else np.zeros((0, 0, 0)),
    )


def most_gained(test: SequentialTest) -> Floats:
    """[declared, rival, source]. A joint reading's gain is shared out among its sources."""
    model = test.model
    gains = np.zeros((len(model.sources), *test.thresholds.shape))
    for part in usable_parts(model):
        share = test.weight_of(part) * part.law.largest_log_ratios() / len(part.members)
        for source in part.members:
            np.maximum(gains[source], share, out=gains[source])
    return np.ascontiguousarray(gains.transpose(1, 2, 0))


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
def can_be_declared(stopping: Stopping, scores: Floats, left: Floats, m: int) -> bool:
    """Whether m would pass if, against each rival, all the readings `left` went its way."""
    if scores[m] == -np.inf:
        return False
    against = 0.0
    for rival in range(len(scores)):
        if rival == m or scores[rival] == -np.inf:
            continue
        best_lead = scores[m] - scores[rival] + 2 * TIE
        for source in range(len(left)):
            if left[source] > 0 and stopping.most_gained[m, rival, source] > 0:
                best_lead += left[source] * stopping.most_gained[m, rival, source]
        if best_lead < stopping.lowest[m, rival]:
            return False
        if len(stopping.odds):
            against += math.exp(min(stopping.odds[m] - best_lead, 1.0))
    return against <= 1


@step
def is_hopeless(stopping: Stopping, scores: Floats, leader: int, left: Floats) -> bool:
    """Whether no readings that are left could decide. Giving up then changes no decision."""
    for offset in range(len(scores)):  # The leader is the likeliest to end the search.
        if can_be_declared(stopping, scores, left, (leader + offset) % len(scores)):
            return False
    return True


def leads_of(scores: Floats) -> Floats:
    """How far the best of each row is ahead of the second best."""
    ordered = np.sort(scores, axis=-1)
    return np.asarray(ordered[..., -1] - ordered[..., -2])
