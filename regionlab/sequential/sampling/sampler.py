"""The seam between a sampling rule and whatever runs it: the simulator, recorded cases, live use.

A *part* is a set of sources that is read jointly, and is independent of every other part in its
slot. Most parts are one source. In each slot a sampler goes through two stages, which share one
array of `worth` by part:

1. `assess(tables, scratch, worth, state)` weighs the evidence. This is the rule proper. It fills in
   the worths and gives 0, or it gives the position of a policy to follow.
2. `take(tables, scratch, worth, state, random, assessed)` brings in the actions and the budgets. It
   fills `state.chosen` with the parts to read, and gives their count or `NOTHING_USEFUL`.

Last, `running/slots.py` drops what would overspend a rate or pass a cap.
"""

from __future__ import annotations

from dataclasses import dataclass
from functools import cached_property
from typing import Any, NamedTuple

from regionlab.model.availability import ListedAvailability
from regionlab.model.model import Group
from regionlab.model.policy import Policy
from regionlab.model.values import Bools, Floats, Ints
from regionlab.sequential.loops import Parts, Ragged, parts_of, step

# No source that is up can tell anything. A slot that is left idle to save has a count of 0.
NOTHING_USEFUL = -1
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
        account: What `keep_pace` has charged the run so far.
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
    account: Floats


class Stage(NamedTuple):
    """A step, the tables that it reads, and the arrays that it writes to, which begin as zeros."""

    function: Any
    tables: Any = None
    scratch: Any = None


@dataclass(frozen=True, eq=False)
class Sampler:
    """One rule for one test, ready to run.

    Attributes:
        assess, take: The stages.
        parts: What `take` numbers.
        nanoseconds: A rough cost of one slot, from which the default number of runs is chosen.
        policies: The policies that `take` follows, if it follows any.
        sets: The sets of sources that can be up, if those policies go by them.
        fallback: Takes over once a source that the policies read has run out, and in any slot in
            which this one finds `NOTHING_USEFUL`.
        is_compiled: False for a rule in plain Python, whose loops then run uncompiled.
    """

    assess: Stage
    take: Stage
    parts: tuple[Group, ...]
    nanoseconds: float
    policies: tuple[Policy, ...] = ()
    sets: ListedAvailability | None = None
    fallback: Sampler | None = None
    is_compiled: bool = True

    @property
    def all_parts(self) -> tuple[Group, ...]:
        """Its own, and then its fallback's."""
        return self.parts + (self.fallback.parts if self.fallback else ())

    @cached_property
    def part_tables(self) -> Parts:
        return parts_of(self.all_parts)


@step
def expect(members: Ragged, part: int, chance: float, expected: Floats) -> None:
    for entry in range(members.starts[part], members.starts[part + 1]):
        expected[members.entries[entry]] += chance
