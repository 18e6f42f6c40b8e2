"""The compiled simulator, and the rules that it shares with `LiveTest`.

`scores` holds each hypothesis's log-likelihood, up to a term that they share.
"""

from typing import NamedTuple

import numpy as np
from numba import njit

from regionlab.model.values import Bools, Floats, Ints

# On a lattice a ratio can equal a threshold or another ratio, and rounding must not decide which.
TIE = 1e-7
FINITE, GAUSSIAN, POISSON, EXPONENTIAL = range(4)
UNDECIDED = -1
# The two clocks of `Tally.ladder`, and what it sums for each.
ANYONE, TRUTH = range(2)
TIME, SQUARED_TIME, CAPPED = range(3)


class Actions(NamedTuple):
    """Mode k draws one of the rules from `rule_starts[k]` on, by `cumulative`. Rule r goes through
    the entries from `entry_starts[r]` on and samples the first `limits[r]` parts that are up."""

    rule_starts: Ints
    cumulative: Floats
    limits: Ints
    entry_starts: Ints
    parts: Ints
    chances: Floats


class Readings(NamedTuple):
    """How to draw each part under one truth. Part p owns the `rows` from `starts[p]` on, which
    have one column per hypothesis. `parameters` has one number per row.

    FINITE: a row of log-ratios for each of `sizes[p]` outcomes, with its cumulative chance.
    GAUSSIAN: the log-determinants; then, for each of `sizes[p]` whitened coordinates, its mean
        and its slope in every standard normal.
    POISSON, EXPONENTIAL: the intercept, beside the rate; then the slope in the reading.
    """

    families: Ints
    starts: Ints
    sizes: Ints
    parameters: Floats
    rows: Floats


class Stopping(NamedTuple):
    """A ladder of tests, run at once: rung r has the thresholds `lowest + r * step`.

    leads, modes, lasts: by [leader, rival], the lead up to which to explore, with which mode, and
        whether only once every other rival is past its lowest threshold.
    """

    lowest: Floats
    step: Floats
    rungs: int
    leads: Floats
    modes: Ints
    lasts: Bools
    slot_cap: int


class Tally(NamedTuple):
    """By run, as it ends at the top rung: the time, the decision, the scores and parts' counts.

    ladder[clock, sum]: differences, from rung to rung, of sums over the runs. The clock ANYONE
    stops when any hypothesis passes the rung; TRUTH when the true one does, or the run ends.
    """

    times: Ints
    declared: Ints
    scores: Floats
    counts: Floats
    ladder: Floats


@njit(cache=True)
def leader_of(scores: Floats) -> int:
    best = scores[0]
    for m in range(1, len(scores)):
        best = max(best, scores[m])
    leader = 0
    while scores[leader] < best - TIE:
        leader += 1
    return leader


@njit(cache=True)
def mode_of(
    scores: Floats, leader: int, lowest: Floats, leads: Floats, modes: Ints, lasts: Bools
) -> int:
    short = 0
    for rival in range(len(scores)):
        short += scores[leader] - scores[rival] < lowest[leader, rival] - TIE
    mode, nearest = leader, -np.inf
    for rival in range(len(scores)):
        if lasts[leader, rival] and short > 1:
            continue
        if scores[leader] - scores[rival] < leads[leader, rival] - TIE and scores[rival] > nearest:
            mode, nearest = modes[leader, rival], scores[rival] + TIE
    return mode


@njit(cache=True, error_model="numpy")
def rungs_passed(scores: Floats, m: int, lowest: Floats, step: Floats, rungs: int) -> int:
    """At how many rungs hypothesis m, which is not ruled out, may be declared."""
    passed = rungs
    for rival in range(len(scores)):
        if rival != m and scores[rival] > -np.inf:
            excess = scores[m] - scores[rival] + TIE - lowest[m, rival]
            if excess < 0:
                return 0
            if excess < (passed - 1) * step[m, rival]:
                passed = int(excess / step[m, rival]) + 1
    return passed


@njit
def _search(cumulative: Floats, start: int, size: int, chance: float) -> int:
    """A bisection whose only branch is predictable, which makes it several times faster."""
    while size > 1:
        half = size // 2
        start += half * (cumulative[start + half - 1] <= chance)
        size -= half
    return start


@njit
def _record(ladder: Floats, clock: int, first: int, end: int, time: float) -> None:
    ladder[clock, TIME, first] += time
    ladder[clock, TIME, end] -= time
    ladder[clock, SQUARED_TIME, first] += time * time
    ladder[clock, SQUARED_TIME, end] -= time * time


# The sampler allocates, so it needs the reference counting that `run_batch` turns off.
@njit(_nrt=True)  # type: ignore[call-overload]
def _poisson(random: np.random.Generator, rate: float) -> float:
    return float(random.poisson(rate))


@njit
def _read_unbounded(
    family: int,
    row: int,
    size: int,
    rate: float,
    rows: Floats,
    scores: Floats,
    normals: Floats,
    random: np.random.Generator,
) -> None:
    for m in range(len(scores)):
        scores[m] += rows[row, m]
    if family == GAUSSIAN:
        for k in range(size):
            normals[k] = random.standard_normal()
        for first in range(row + 1, row + 1 + size * (size + 1), size + 1):
            for m in range(len(scores)):
                whitened = rows[first, m]
                for k in range(size):
                    whitened += rows[first + 1 + k, m] * normals[k]
                scores[m] -= whitened * whitened / 2
        return
    reading = _poisson(random, rate) if family == POISSON else random.standard_exponential() / rate
    if reading > 0:  # A slope may be infinite.
        for m in range(len(scores)):
            scores[m] += reading * rows[row + 1, m]


# Without reference counting, which would take most of the time. So nothing is allocated here.
@njit(cache=True, nogil=True, _nrt=False)  # type: ignore[call-overload]
def run_batch(
    actions: Actions,
    readings: Readings,
    stopping: Stopping,
    truth: int,
    reach: float,
    random: np.random.Generator,
    normals: Floats,
    tally: Tally,
) -> None:
    """Fill a zeroed `tally`. No hypothesis further than `reach` behind the leader can stop."""
    rule_starts, cumulative, limits, entry_starts, parts, chances = actions
    families, starts, sizes, parameters, rows = readings
    lowest, step, rungs, leads, modes, lasts, slot_cap = stopping
    ladder, explores = tally.ladder, len(rule_starts) - 1 > len(lowest)
    for run in range(len(tally.times)):
        scores, counts = tally.scores[run], tally.counts[run]
        time = leader = by_anyone = by_truth = 0
        declared = UNDECIDED
        while declared == UNDECIDED and time < slot_cap:
            time += 1
            mode = mode_of(scores, leader, lowest, leads, modes, lasts) if explores else leader
            rule, choices = rule_starts[mode], rule_starts[mode + 1] - rule_starts[mode]
            if choices > 1:
                rule = _search(cumulative, rule, choices, random.random())
            room = limits[rule]
            for entry in range(entry_starts[rule], entry_starts[rule + 1]):
                if chances[entry] < 1 and random.random() >= chances[entry]:
                    continue
                part = parts[entry]
                counts[part] += 1
                family, row, size = families[part], starts[part], sizes[part]
                if family == FINITE:
                    row = _search(parameters, row, size, random.random())
                    for m in range(len(scores)):
                        scores[m] += rows[row, m]
                else:
                    rate = parameters[row]
                    _read_unbounded(family, row, size, rate, rows, scores, normals, random)
                room -= 1
                if room == 0:
                    break
            leader = leader_of(scores)
            for m in range(len(scores)):
                if scores[m] < scores[leader] - reach:
                    continue
                passed = rungs_passed(scores, m, lowest, step, rungs)
                if passed > by_anyone:
                    _record(ladder, ANYONE, by_anyone, passed, float(time))
                    by_anyone = passed
                if passed > by_truth and (m == truth or passed == rungs):
                    _record(ladder, TRUTH, by_truth, passed, float(time))
                    by_truth = passed
                if passed == rungs:
                    declared = m
                    break
        ladder[ANYONE, CAPPED, by_anyone] += 1
        ladder[TRUTH, CAPPED, by_truth] += 1
        tally.times[run], tally.declared[run] = time, declared
