"""When a test stops: the one statement of it, for the simulator, recorded cases and live use.

`scores` holds each state's log-likelihood plus the log of its prior and share, up to a shared term.
A hypothesis is declared on the mean of its states' likelihoods, weighted by their shares. Under any
rival state, the ratio of that mean to the state's own likelihood is a martingale. So a lead of h
over every state of a rival is reached wrongly at most exp(−h) of the time, under each of them.
"""

import math
from typing import NamedTuple

import numpy as np

from regionlab.model.values import Floats, Ints
from regionlab.sequential.limits import Limits, most_to_come
from regionlab.sequential.loops import search, step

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
        starts, log_shares: By hypothesis its first state, and by state the log of its share.
        pools_states: Whether a rival counts by its mean likelihood, and not by its likeliest state.
    """

    lowest: Floats
    rise: Floats
    rungs: int
    odds: Floats
    behind: float
    starts: Ints
    log_shares: Floats
    pools_states: bool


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
def standings(stopping: Stopping, scores: Floats, scratch: Floats) -> tuple[Floats, Floats]:
    """By hypothesis: the score on which it is declared, and the score that it has as a rival."""
    if len(scores) == len(stopping.lowest):
        return scores, scores
    own, as_rival = scratch[0], scratch[1]
    for m in range(len(own)):
        best, as_rival[m], total = -np.inf, -np.inf, 0.0
        for state in range(stopping.starts[m], stopping.starts[m + 1]):
            best = max(best, scores[state])
            as_rival[m] = max(as_rival[m], scores[state] - stopping.log_shares[state])
        for state in range(stopping.starts[m], stopping.starts[m + 1]):
            if scores[state] > best - AMPLE:
                total += math.exp(scores[state] - best)
        own[m] = best + math.log(max(total, 1.0))
    return own, own if stopping.pools_states else as_rival


@step
def rungs_passed(stopping: Stopping, m: int, score: float, rivals: Floats) -> int:
    """At how many rungs hypothesis m, which is not ruled out, may be declared."""
    passed = stopping.rungs
    for rival in range(len(rivals)):
        if rival != m and rivals[rival] > -np.inf:
            excess = score - rivals[rival] + TIE - stopping.lowest[m, rival]
            if excess < 0:
                return 0
            if excess < (passed - 1) * stopping.rise[m, rival]:
                passed = int(excess / stopping.rise[m, rival]) + 1
    against = 0.0
    for rival in range(len(stopping.odds)):
        if rival != m and rivals[rival] > -np.inf:
            against += math.exp(min(rivals[rival] - score + stopping.odds[m] - TIE, 1.0))
    return passed if against <= 1 else 0


@step
def verdict(stopping: Stopping, own: Floats, rivals: Floats, top: float) -> int:
    """The first hypothesis that may be declared, or `UNFINISHED`. `top` is the leader's score."""
    for m in range(len(own)):
        is_near = own[m] > -np.inf and own[m] >= top - stopping.behind
        if is_near and rungs_passed(stopping, m, own[m], rivals):
            return m
    return UNFINISHED


@step
def is_hopeless(
    stopping: Stopping,
    limits: Limits | None,
    scores: Floats,
    leader: int,
    used: Floats,
    left: Floats,
) -> bool:
    """Whether a run that has no verdict ends undecided: nothing is `left` to read, or no
    hypothesis would pass even if all of it went the way of its states that are not `LOST`."""
    if limits is None:
        return False
    any_left = False
    for source in range(len(left)):
        any_left |= left[source] > 0
    if not any_left or not len(limits.gains):
        return not any_left
    count, leading = len(stopping.lowest), search(stopping.starts, 0, len(stopping.starts), leader)
    for offset in range(count):  # The leader is the likeliest to end the search.
        if _may_pass(stopping, limits, scores, leader, (leading - 1 + offset) % count, used, left):
            return False
    return True


@step
def _may_pass(
    stopping: Stopping,
    limits: Limits,
    scores: Floats,
    leader: int,
    m: int,
    used: Floats,
    left: Floats,
) -> bool:
    starts, against = stopping.starts, 0.0
    for rival in range(len(stopping.lowest)):
        least, enough = np.inf, stopping.lowest[m, rival] + (AMPLE if len(stopping.odds) else 0.0)
        for other in range(starts[rival], starts[rival + 1] if rival != m else 0):
            lead, score = -np.inf, scores[other] - stopping.log_shares[other] - TIE
            for state in range(starts[m], starts[m + 1]):
                if scores[state] > scores[leader] - LOST and lead <= enough:
                    ahead = scores[state] - score
                    ahead += most_to_come(limits, state, other, used, left, enough - ahead)
                    lead = ahead if lead == -np.inf else _log_sum(lead, ahead)
            if lead < stopping.lowest[m, rival]:
                return False
            least = min(least, lead)
        if len(stopping.odds) and least < np.inf:
            against += math.exp(min(stopping.odds[m] - least, 1.0))
    return against <= 1


@step
def _log_sum(one: float, other: float) -> float:
    return other if other == np.inf else max(one, other) + math.log1p(math.exp(-abs(one - other)))


def leads_of(scores: Floats) -> Floats:
    """How far the best of each row is ahead of the second best."""
    ordered = np.sort(scores, axis=-1)
    return np.asarray(ordered[..., -1] - ordered[..., -2])
