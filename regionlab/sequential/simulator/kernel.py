"""The simulator's loop over runs and slots. It knows no rule and no family of laws."""

from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np

from regionlab.model.values import Bools, Floats, Ints
from regionlab.sequential.actions.listed import search
from regionlab.sequential.compiling import step
from regionlab.sequential.sampler import Ragged, Situation
from regionlab.sequential.stopping import (
    UNDECIDED,
    UNFINISHED,
    Stopping,
    is_hopeless,
    leader_of,
    rungs_passed,
)

# From the loop, in place of a part whose pool is empty. It pauses so that Ctrl-C can be heard.
ALL_DONE, PAUSED = -1, -2
# The two clocks of `RunTally.ladder`, and what it sums for each.
ANYONE, TRUTH = range(2)
TIME, SQUARED_TIME, CAPPED = range(3)
# What `RunTally.bookmark` holds.
RUN, CHOSEN_COUNT, RUNGS_BY_ANYONE, RUNGS_BY_TRUTH = range(4)


class World(NamedTuple):
    """How outages and readings are drawn under one truth. A reading is a row of log-likelihoods.

    Attributes:
        first_scores: By hypothesis.
        readings: By source, how many there may be in one run.
        members: By part, its sources.
        flaky, chances: The sources that fail independently, and how often each is up.
        sets, set_cumulative: Otherwise the sets that can be up, and their cumulative chances.
        sizes: By part, how many outcomes it has. With 0, its readings come from its pool.
        starts: By part, its first row in `outcomes` or in the pools.
        outcomes, cumulative: A row for each outcome of each finite part, and its cumulative chance.
    """

    truth: int
    first_scores: Floats
    readings: Floats
    members: Ragged
    flaky: Ints
    chances: Floats
    sets: Bools
    set_cumulative: Floats
    sizes: Ints
    starts: Ints
    outcomes: Floats
    cumulative: Floats


class RunTally(NamedTuple):
    """What a batch of runs writes.

    Attributes:
        times, declared, scores, used: By run, as it ends at the top rung. `used` is by source.
        counts: By part, over all runs.
        ladder: By [clock, sum], the differences from rung to rung of sums over the runs. The clock
            ANYONE stops when any hypothesis passes the rung; TRUTH when the true one does, or the
            run ends.
        pools, stock: Readings drawn in advance, and by part how many are left.
        bookmark, chosen, up, left: Where the loop is, so that it can go on after a pool is filled.
    """

    times: Ints
    declared: Ints
    scores: Floats
    used: Floats
    counts: Floats
    ladder: Floats
    pools: Floats
    stock: Ints
    bookmark: Ints
    chosen: Ints
    up: Bools
    left: Floats


def simulation_loop(
    assess: Callable[..., Any], plan: Callable[..., Any], take: Callable[..., Any]
) -> Callable[..., int]:
    def run_batch(
        rule: Any,
        world: World,
        stopping: Stopping,
        limits: tuple[int, int],
        random: Any,
        tally: RunTally,
    ) -> int:
        """Go on filling `tally`. Gives `ALL_DONE`, `PAUSED`, or a part whose pool is empty."""
        slot_cap, slots_before_pause = limits
        bookmark, chosen, is_limited = tally.bookmark, tally.chosen, stopping.most_gained.size > 0
        for run in range(bookmark[RUN], len(tally.times)):
            scores, used, time = tally.scores[run], tally.used[run], tally.times[run]
            count = bookmark[CHOSEN_COUNT]
            if not time and not count:
                _begin(world, tally, scores)
            leader, declared = leader_of(scores), UNFINISHED
            while declared == UNFINISHED and time < slot_cap:
                if count <= 0:
                    slots_before_pause -= 1
                    if slots_before_pause < 0:
                        bookmark[RUN], bookmark[CHOSEN_COUNT], tally.times[run] = run, 0, time
                        return PAUSED
                    _draw_outages(world, tally, is_limited, random)
                    state = Situation(scores, leader, tally.up, used, time, not is_limited)
                    planned = plan(rule[2], rule[3], assess(rule[0], rule[1], state), state, random)
                    count = take(rule[4], rule[5], planned, state, random, chosen)
                while count > 0:
                    part = chosen[count - 1]
                    if not world.sizes[part] and not tally.stock[part]:
                        bookmark[RUN], bookmark[CHOSEN_COUNT], tally.times[run] = run, count, time
                        return int(part)
                    _read(world, tally, part, scores, used, random)
                    count -= 1
                time, leader = time + 1, leader_of(scores)
                declared = _climb(stopping, tally, world.truth, scores, leader, time)
                if is_limited and declared == UNFINISHED:  # noqa: SIM102
                    if is_hopeless(stopping, scores, leader, tally.left):
                        declared = UNDECIDED
            tally.ladder[ANYONE, CAPPED, bookmark[RUNGS_BY_ANYONE]] += 1
            tally.ladder[TRUTH, CAPPED, bookmark[RUNGS_BY_TRUTH]] += 1
            tally.times[run], tally.declared[run], bookmark[CHOSEN_COUNT] = time, declared, 0
        return ALL_DONE

    return run_batch


@step
def _begin(world: World, tally: RunTally, scores: Floats) -> None:
    tally.bookmark[RUNGS_BY_ANYONE] = tally.bookmark[RUNGS_BY_TRUTH] = 0
    for m in range(len(scores)):
        scores[m] = world.first_scores[m]
    for source in range(len(tally.left)):
        tally.left[source], tally.up[source] = world.readings[source], True


@step
def _draw_outages(world: World, tally: RunTally, is_limited: bool, random: Any) -> None:
    up = tally.up
    for position in range(len(world.flaky)):
        up[world.flaky[position]] = random.random() < world.chances[position]
    if len(world.sets):
        z = search(world.set_cumulative, 0, len(world.sets), random.random())
        for source in range(len(up)):
            up[source] = world.sets[z, source]
    if is_limited:
        for source in range(len(up)):
            up[source] &= tally.left[source] > 0


@step
def _read(
    world: World, tally: RunTally, part: int, scores: Floats, used: Floats, random: Any
) -> None:
    if world.sizes[part]:
        row = search(world.cumulative, world.starts[part], world.sizes[part], random.random())
        for m in range(len(scores)):
            scores[m] += world.outcomes[row, m]
    else:
        tally.stock[part] -= 1
        row = world.starts[part] + tally.stock[part]
        for m in range(len(scores)):
            scores[m] += tally.pools[row, m]
    tally.counts[part] += 1
    for entry in range(world.members.starts[part], world.members.starts[part + 1]):
        used[world.members.entries[entry]] += 1
        tally.left[world.members.entries[entry]] -= 1


@step
def _climb(
    stopping: Stopping, tally: RunTally, truth: int, scores: Floats, leader: int, time: int
) -> int:
    """Note the rungs that are newly passed. Gives the first hypothesis past the top one."""
    if scores[leader] == -np.inf:  # Only laws other than the test's own rule every one out.
        return UNDECIDED
    for m in range(len(scores)):
        if scores[m] < scores[leader] - stopping.behind:
            continue
        passed = rungs_passed(stopping, scores, m)
        if passed > tally.bookmark[RUNGS_BY_ANYONE]:
            _record(tally, ANYONE, RUNGS_BY_ANYONE, passed, float(time))
        if passed > tally.bookmark[RUNGS_BY_TRUTH] and (m == truth or passed == stopping.rungs):
            _record(tally, TRUTH, RUNGS_BY_TRUTH, passed, float(time))
        if passed == stopping.rungs:
            return m
    return UNFINISHED


@step
def _record(tally: RunTally, clock: int, mark: int, passed: int, time: float) -> None:
    ladder, before = tally.ladder, tally.bookmark[mark]
    ladder[clock, TIME, before] += time
    ladder[clock, TIME, passed] -= time
    ladder[clock, SQUARED_TIME, before] += time * time
    ladder[clock, SQUARED_TIME, passed] -= time * time
    tally.bookmark[mark] = passed
