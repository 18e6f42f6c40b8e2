"""One slot of a run, which is the same for the simulator, recorded cases and live use.

Each of them has a loop that is made from `select(test, state, random)`. That goes through the
sampler's stages, keeps the rates and the caps, and counts the readings. It fills `state.chosen`
with parts, and gives their count or `NOTHING_USEFUL`.
"""

from collections.abc import Callable
from functools import cache, partial
from typing import Any, NamedTuple

import numpy as np

from regionlab.model.values import Bools, Floats, Ints
from regionlab.sequential.limits import Limits, fit_under_caps
from regionlab.sequential.loops import Parts, step
from regionlab.sequential.procedure import SequentialTest
from regionlab.sequential.sampling.budgets import Pace, keep_pace
from regionlab.sequential.sampling.sampler import NOTHING_USEFUL, Sampler, Situation, Stage
from regionlab.sequential.stopping import UNFINISHED, Stopping
from regionlab.support.compiled import Kernel, lean_kernel, size_compiler

Loop = Callable[..., int]
# A rule whose compiled slot takes under this many nanoseconds is quick enough uncompiled.
QUICK_RULE = 10_000


class Rule(NamedTuple):
    """A sampler's stages without their functions, the sources that it needs, and its fallback."""

    assess: Stage
    take: Stage
    worth: Floats
    needed: Ints
    fallback: Any


class Tables(NamedTuple):
    """All that a loop reads of a test. Every thread needs its own, for the scratch. A test that
    `may_give_up` is limited, and gains no action by waiting for a source to fail."""

    rule: Rule
    parts: Parts
    pace: Pace | None
    limits: Limits | None
    stopping: Stopping
    may_give_up: bool


class Runs(NamedTuple):
    """A batch of runs. All of a run's state is here, so a loop can leave it and come back.

    The first five are by run. The others are scratch, for a `Situation` and the stopping rule.
    """

    times: Ints
    declared: Ints
    scores: Floats
    used: Floats
    accounts: Floats
    up: Bools
    left: Floats
    expected: Floats
    chosen: Ints
    standings: Floats


def tables_of(test: SequentialTest, sampler: Sampler) -> Tables:
    limits = test.limits if test.is_limited else None
    waits = test.model.max_sources is None and test.model.availability.set_count > 1
    may_give_up = test.is_limited and not waits
    return Tables(
        _rule(sampler), sampler.part_tables, test.pace, limits, test.stopping, may_give_up
    )


def blank_runs(test: SequentialTest, size: int, pace: Pace | None) -> Runs:
    sources = len(test.model.sources)
    paced = sources if pace is not None and len(pace.loans) else 0
    return Runs(
        times=np.zeros(size, np.int64),
        declared=np.full(size, UNFINISHED),
        scores=np.tile(test.first_scores, (size, 1)),
        used=np.zeros((size, sources)),
        accounts=np.zeros((size, paced)),
        up=np.ones(sources, bool),
        left=np.full(sources, np.inf),
        expected=np.zeros(paced),
        chosen=np.zeros(sources, np.int64),
        standings=np.zeros((2, len(test.model.hypotheses))),
    )


def select_once(test: SequentialTest, sampler: Sampler, state: Situation, random: Any) -> bool:
    """For live use. Gives whether the run can go on."""
    loop, tables = _loop(_one_slot, _steps(sampler)), tables_of(test, sampler)
    is_heavy = sampler.is_compiled and sampler.nanoseconds > QUICK_RULE
    count = (loop if is_heavy else loop.uncompiled)(tables, state, random)
    return not is_stuck(tables, state, count)


def _one_slot(select: Loop) -> Loop:
    def one_slot(test: Tables, state: Situation, random: Any) -> int:
        return select(test, state, random)

    return one_slot


def compiled_loop(sampler: Sampler, make_loop: Callable[[Loop], Loop], *records: Any) -> Loop:
    """The loop with its first arguments given, compiled if the rule can be."""
    loop = _loop(make_loop, _steps(sampler))
    if not sampler.is_compiled or loop.compiled == loop.uncompiled:
        return partial(loop.uncompiled, *records)
    from regionlab.sequential.compiling import Reference

    return partial(loop.compiled, *map(Reference, records))


@step
def is_stuck(test: Tables, state: Situation, count: int) -> bool:
    """Whether the rule wants nothing though all that is left is up, so every slot would be idle."""
    if count != NOTHING_USEFUL or not test.may_give_up:
        return False
    for source in range(len(state.left)):
        if state.left[source] > 0 and not state.up[source]:
            return False
    return True


def _rule(sampler: Sampler) -> Rule:
    stages = sampler.assess, sampler.take
    assess, take = (Stage(None, stage.tables, _zeros(stage.scratch)) for stage in stages)
    starts, sources = sampler.part_tables.members
    count, fallback = len(sampler.parts), sampler.fallback and _rule(sampler.fallback)
    return Rule(assess, take, np.zeros(count), sources[: starts[count]], fallback)


def _zeros(like: Any) -> Any:
    if isinstance(like, tuple):
        return type(like)(*map(_zeros, like))
    return None if like is None else np.zeros(like.shape, like.dtype)


def _steps(sampler: Sampler) -> tuple[Any, ...]:
    fallback = sampler.fallback and _steps(sampler.fallback)
    return sampler.assess.function, sampler.take.function, fallback


@cache
def _loop(make_loop: Callable[[Loop], Loop], steps: tuple[Any, ...]) -> Kernel:
    choose = _chooser(*steps)

    @step
    def select(test: Tables, state: Situation, random: Any) -> int:
        count = choose(test.rule, state, random)
        count = keep_pace(test.pace, test.parts.members, state, count, random)
        return _count_readings(test.limits, test.parts, state, count) if count > 0 else count

    return lean_kernel(make_loop(select), pipeline_class=size_compiler)


def _chooser(assess: Loop, take: Loop, fallback: Any) -> Any:
    @step
    def choose(rule: Rule, state: Situation, random: Any) -> int:
        assessed = assess(rule.assess.tables, rule.assess.scratch, rule.worth, state)
        return take(rule.take.tables, rule.take.scratch, rule.worth, state, random, assessed)

    if fallback is None:
        return choose
    fall_back = _chooser(*fallback)

    @step
    def choose_or_fall_back(rule: Rule, state: Situation, random: Any) -> int:
        is_intact = True
        for position in range(len(rule.needed)):
            is_intact &= state.left[rule.needed[position]] > 0
        count = choose(rule, state, random) if is_intact else NOTHING_USEFUL
        if count == NOTHING_USEFUL:
            count = fall_back(rule.fallback, state, random)
            for position in range(count):
                state.chosen[position] += len(rule.worth)
        return count

    return choose_or_fall_back


@step
def _count_readings(limits: Limits | None, parts: Parts, state: Situation, count: int) -> int:
    """Add the chosen parts to `state.used`, and give how many there are. Sources that each fit
    under a cap may not fit together, and the later ones are then left out."""
    starts, sources, kept = parts.members.starts, parts.members.entries, 0
    for position in range(count):
        part = state.chosen[position]
        for entry in range(starts[part], starts[part + 1]):
            if limits is not None:
                fit_under_caps(limits.caps, state.used, state.left)
                if not state.left[sources[entry]]:
                    part = parts.before[entry]
                    break
            state.used[sources[entry]] += 1
        state.chosen[kept] = part
        kept += part >= 0
    return kept
