"""The seam between a sampling rule and whatever runs it: the simulator, recorded cases, live use.

A *part* is a set of sources that is read jointly, and is independent of every other part in its
slot. Most parts are one source. In each slot a sampler goes through four stages, which share one
array of `worth` by part:

1. `assess(tables, scratch, worth, state)` weighs the evidence. This is the rule proper. It fills in
   the worths and gives 0, or it gives the position of a policy to follow.
2. `price(tables, scratch, worth, state)` takes from each worth what the part costs.
3. `plan(tables, scratch, worth, state, random, assessed)` brings in the budgets. It may change the
   worths, name another policy, or give `IDLE`.
4. `take(tables, scratch, worth, state, random, planned)` fills `state.chosen` with the parts to
   read, and gives their count or `NOTHING_USEFUL`.

Last, `pacing.py` drops what would overspend a rate or pass a cap.
"""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cache, cached_property, partial
from typing import Any, NamedTuple

import numpy as np

from regionlab.model.availability import ListedAvailability
from regionlab.model.model import Group
from regionlab.model.policy import Policy
from regionlab.model.values import Bools, Floats, Ints
from regionlab.sequential.loops import Ragged, ragged, size_compiler, step
from regionlab.support.compiled import Kernel, lean_kernel

# No source that is up can tell anything; or one can, but the slot is left idle to save.
NOTHING_USEFUL, IDLE = -1, -2
# In place of the position of the set that is up: it is none of `Sampler.sets`; or it is not drawn
# yet, and `take` draws each source that it looks at.
UNLISTED, UNDRAWN = -1, -2


class Situation(NamedTuple):
    """What a rule knows at the start of a slot, and where it writes. Arrays are by source.

    Attributes:
        scores: By state, as `stopping.py` defines them.
        leader: The state with the highest score.
        slots: How many slots have passed.
        used, left: How often each source has been read, and how often it still could be.
        has_run_out: Whether some source has nothing left.
        up: Whether it is up and has readings left.
        up_set: The position in `Sampler.sets` of the set that is up.
        as_modelled: Whether that set was drawn from the model's law of outages. If so, a budget
            can be balanced over the sets that might have been up, and a source can be waited for.
        expected: For the rule to add each source's chance of being read in this slot, given what
            is up. It is empty where no pace is kept.
        chosen: For the parts to read.
    """

    scores: Floats
    leader: int
    slots: int
    used: Floats
    left: Floats
    has_run_out: bool
    up: Bools
    up_set: int
    as_modelled: bool
    expected: Floats
    chosen: Ints


class Stage(NamedTuple):
    """A step, the tables that it reads, and the arrays that it writes to."""

    function: Any
    tables: Any = None
    scratch: Any = None


@step
def _nothing(tables: None, scratch: None, worth: Floats, state: Situation) -> int:
    return 0


@step
def _as_assessed(
    tables: None, scratch: None, worth: Floats, state: Situation, random: Any, assessed: int
) -> int:
    return assessed


SKIPPED, NO_PLAN = Stage(_nothing), Stage(_as_assessed)


class _Rule(NamedTuple):
    """The tables and scratch of each stage, with the function left out."""

    assess: Stage
    price: Stage
    plan: Stage
    take: Stage
    worth: Floats


class _Handover(NamedTuple):
    """A rule, the sources that it needs, and its fallback, whose parts follow from `first_part`."""

    own: _Rule
    needed: Ints
    fallback: _Rule
    first_part: int


class Parts(NamedTuple):
    """By part, its sources; and for each of those, the part that holds the ones before, or −1."""

    members: Ragged
    before: Ints


@dataclass(frozen=True, eq=False, kw_only=True)
class Sampler:
    """One rule for one test, ready to run.

    Attributes:
        assess, price, plan, take: The stages.
        parts: What `take` numbers.
        nanoseconds: A rough cost of one slot, from which the default number of runs is chosen.
        policies: The policies that `take` follows, if it follows any.
        sets: The sets of sources that can be up, if those policies go by them.
        fallback: Takes over once a source that the policies read has run out, and in any slot in
            which this one finds `NOTHING_USEFUL`.
        is_compiled: False for a rule in plain Python, whose loops then run uncompiled.
    """

    assess: Stage
    price: Stage = SKIPPED
    plan: Stage = NO_PLAN
    take: Stage
    parts: tuple[Group, ...]
    nanoseconds: float
    policies: tuple[Policy, ...] = ()
    sets: ListedAvailability | None = None
    fallback: Sampler | None = None
    is_compiled: bool = True

    @property
    def all_parts(self) -> tuple[Group, ...]:
        """What `choose` numbers."""
        return self.parts + (self.fallback.parts if self.fallback else ())

    @cached_property
    def part_tables(self) -> Parts:
        parts = self.all_parts
        numbers = {part.members: number for number, part in enumerate(parts)}
        before = [numbers.get(p.members[:k], -1) for p in parts for k in range(len(p.members))]
        return Parts(members_of(parts), np.array(before, dtype=np.int64))

    def rule(self) -> Any:
        """What `choose` reads, with fresh scratch, of which every thread needs its own."""
        assess, price, plan, take = (
            Stage(None, s.tables, _copied(s.scratch)) for s in self._stages
        )
        own = _Rule(assess, price, plan, take, np.zeros(len(self.parts)))
        if self.fallback is None:
            return own
        members = self.part_tables.members
        needed = members.entries[: members.starts[len(self.parts)]]
        return _Handover(own, needed, self.fallback.rule(), len(self.parts))

    @cached_property
    def steps(self) -> tuple[Any, ...]:
        return tuple(each.function for each in self._stages), self.fallback and self.fallback.steps

    def loop(self, make_loop: Callable[..., Any]) -> Kernel:
        """`make_loop(choose)`, where `choose(rule, state, random)` goes through the stages."""
        return _loop(make_loop, self.steps)

    def compiled_loop(self, make_loop: Callable[..., Any], *records: Any) -> Callable[..., int]:
        """The loop, compiled if the rule can be, given a `rule`, `part_tables` and `records`."""
        loop, records = self.loop(make_loop), (self.rule(), self.part_tables, *records)
        if not self.is_compiled or loop.compiled == loop.uncompiled:
            return partial(loop.uncompiled, *records)
        from regionlab.sequential.compiling import Reference

        return partial(loop.compiled, *(each and Reference(each) for each in records))

    @property
    def _stages(self) -> tuple[Stage, ...]:
        return self.assess, self.price, self.plan, self.take


def _copied(scratch: Any) -> Any:
    if isinstance(scratch, tuple):
        return type(scratch)(*(array.copy() for array in scratch))
    return None if scratch is None else scratch.copy()


@cache
def _loop(make_loop: Callable[..., Any], steps: tuple[Any, ...]) -> Kernel:
    return lean_kernel(make_loop(_chooser(*steps)), pipeline_class=size_compiler)


def _chooser(own_steps: tuple[Any, ...], fallback_steps: tuple[Any, ...] | None) -> Any:
    assess, price, plan, take = own_steps

    @step
    def choose(rule: Any, state: Situation, random: Any) -> int:
        worth = rule.worth
        assessed = assess(rule.assess.tables, rule.assess.scratch, worth, state)
        price(rule.price.tables, rule.price.scratch, worth, state)
        planned = plan(rule.plan.tables, rule.plan.scratch, worth, state, random, assessed)
        if planned == IDLE:
            return 0
        return take(rule.take.tables, rule.take.scratch, worth, state, random, planned)

    if fallback_steps is None:
        return choose
    fall_back = _chooser(*fallback_steps)

    @step
    def choose_or_fall_back(rule: Any, state: Situation, random: Any) -> int:
        is_intact = True
        for position in range(len(rule.needed)):
            is_intact &= state.left[rule.needed[position]] > 0
        count = choose(rule.own, state, random) if is_intact else NOTHING_USEFUL
        if count == NOTHING_USEFUL:
            count = fall_back(rule.fallback, state, random)
            for position in range(count):
                state.chosen[position] += rule.first_part
        return count

    return choose_or_fall_back


@step
def expect(members: Ragged, part: int, chance: float, expected: Floats) -> None:
    for entry in range(members.starts[part], members.starts[part + 1]):
        expected[members.entries[entry]] += chance


def members_of(parts: Sequence[Group]) -> Ragged:
    return ragged([part.members for part in parts])


def totals_by_part(parts: Sequence[Group], by_source: Floats) -> Floats:
    """Sum the rows of a table over each part's sources."""
    starts, sources = members_of(parts)
    return np.add.reduceat(by_source[sources], starts[:-1]) if parts else by_source[:0]
