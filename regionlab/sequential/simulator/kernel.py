"""The simulator's loop over runs and slots. It knows no rule and no family of laws."""

from typing import Any, NamedTuple

import numpy as np

from regionlab.model.values import Bools, Floats, Ints
from regionlab.sequential.limits import count_left
from regionlab.sequential.loops import search, step
from regionlab.sequential.running.slots import Loop, Runs, Tables, is_stuck
from regionlab.sequential.sampling.sampler import Situation
from regionlab.sequential.stopping import (
    CUT_OFF,
    UNDECIDED,
    UNFINISHED,
    WAITING,
    Stopping,
    is_hopeless,
    leader_of,
    rungs_passed,
    standings,
)

# In place of a part's number of outcomes: its readings come from a pool that is drawn in advance;
# or it belongs to a group that is drawn for the case, which the caller weighs.
POOLED, BY_CASE = 0, -1
# The two clocks of `Tally.ladder`, and what it sums for each.
ANYONE, TRUTH = range(2)
TIME, SQUARED_TIME = range(2)


class World(NamedTuple):
    """How outages and readings are drawn under one state. A reading is a row of log-likelihoods.

    Attributes:
        state, truth: The true state, and its hypothesis.
        cutoff: The slots after which a run is cut off.
        readings: By source, how many there may be in one run.
        up_set: `UNLISTED` or `UNDRAWN`, where there are no `sets`.
        flaky, chances: The sources that fail independently, and how often each is up.
        sets, set_cumulative: Otherwise the sets that can be up, and their cumulative chances.
        sizes: By part, how many outcomes it has, or `POOLED` or `BY_CASE`.
        starts: By part, its first row in `rows`.
        rows, cumulative: A row for each outcome of each finite part, and its cumulative chance.
            The pools follow in `rows`.
    """

    state: int
    truth: int
    cutoff: int
    readings: Floats
    up_set: int
    flaky: Ints
    chances: Floats
    sets: Bools
    set_cumulative: Floats
    sizes: Ints
    starts: Ints
    rows: Floats
    cumulative: Floats


class Tally(NamedTuple):
    """What a batch of runs keeps besides their `Runs`.

    Attributes:
        counts: By part, its readings over all runs.
        stock: By part, how many readings are left in its pool. At −1, the last run is owed one.
        rungs: By [run, clock], how many it has passed.
        ladder: By [clock, sum], the differences from rung to rung of sums over the runs. The clock
            ANYONE stops when any hypothesis passes the rung; TRUTH when the true one does, or the
            run ends.
        drawn: By source, whether it is up, with readings left or not.
    """

    counts: Floats
    stock: Ints
    rungs: Ints
    ladder: Floats
    drawn: Bools


def simulation_loop(select: Loop) -> Loop:
    def advance(
        test: Tables, world: World, runs: Runs, tally: Tally, random: Any, first: int, fuel: int
    ) -> int:
        """Take each run from `first` on until it ends or is `WAITING`. Gives the run at which it
        paused instead, for a pool to be filled or after `fuel` slots, or else their number."""
        drawn, left, chosen, up_set = tally.drawn, runs.left, runs.chosen, world.up_set
        for run in range(first, len(runs.times)):
            scores, used = runs.scores[run], runs.used[run]
            time, declared = runs.times[run], runs.declared[run]
            while declared == UNFINISHED and fuel > 0:
                leader, up = leader_of(scores), drawn
                has_run_out = count_left(test.limits, world.readings, used, time, left)
                if time:
                    declared = _climb(test.stopping, runs, tally, run, world.truth, leader, time)
                    if declared != UNFINISHED:
                        break
                    is_over = is_hopeless(test.stopping, test.limits, scores, leader, used, left)
                    if is_over or time >= world.cutoff:
                        declared = UNDECIDED if is_over else CUT_OFF
                        break
                for position in range(len(world.flaky)):
                    drawn[world.flaky[position]] = random.random() < world.chances[position]
                if len(world.sets) > 1:
                    up_set = search(world.set_cumulative, 0, len(world.sets), random.random())
                    for source in range(len(drawn)):
                        drawn[source] = world.sets[up_set, source]
                if has_run_out:
                    up = runs.up
                    for source in range(len(up)):
                        up[source] = drawn[source] and left[source] > 0
                state = Situation(
                    scores, leader, time, used, left, has_run_out, up, up_set, True,
                    runs.expected, chosen, runs.accounts[run],
                )  # fmt: skip
                time, fuel = time + 1, fuel - 1
                count = select(test, state, random)
                if is_stuck(test, state, count):
                    declared = UNDECIDED
                for position in range(count):
                    part = chosen[position]
                    row, size = world.starts[part], world.sizes[part]
                    if size == BY_CASE:
                        declared = WAITING
                        continue
                    tally.counts[part] += 1
                    if size == POOLED:
                        tally.stock[part] -= 1
                        if tally.stock[part] < 0:
                            fuel = 0
                            continue
                        row += tally.stock[part]
                    else:
                        row = search(world.cumulative, row, size, random.random())
                    for m in range(len(scores)):
                        scores[m] += world.rows[row, m]
            runs.times[run], runs.declared[run] = time, declared
            if fuel <= 0:
                return run
        return len(runs.times)

    return advance


@step
def _climb(
    stopping: Stopping, runs: Runs, tally: Tally, run: int, truth: int, leader: int, time: int
) -> int:
    """`stopping.verdict` at the top rung. It also notes the rungs that are newly passed."""
    scores, rungs, ladder = runs.scores[run], tally.rungs[run], tally.ladder
    if scores[leader] == -np.inf:  # Only laws other than the test's own rule every one out.
        return UNDECIDED
    own, rivals = standings(stopping, scores, runs.standings)
    for m in range(len(own)):
        if own[m] < scores[leader] - stopping.behind:
            continue
        passed = rungs_passed(stopping, m, own[m], rivals)
        for clock in range(2 if m == truth or passed == stopping.rungs else 1):
            if passed > rungs[clock]:
                ladder[clock, TIME, rungs[clock]] += time
                ladder[clock, TIME, passed] -= time
                ladder[clock, SQUARED_TIME, rungs[clock]] += 1.0 * time * time
                ladder[clock, SQUARED_TIME, passed] -= 1.0 * time * time
                rungs[clock] = passed
        if passed == stopping.rungs:
            return m
    return UNFINISHED
