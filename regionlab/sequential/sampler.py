"""The seam between a sampling rule and whatever runs it: the simulator, recorded cases, live use.

A *part* is a set of sources that is read jointly, and is independent of every other part in its
slot. Most parts are one source. In each slot a sampler goes through three stages:

1. `assess(tables, scratch, state)` weighs the evidence. This is the rule proper. It gives either
   the `Worth` of each part, or the position of a policy to follow.
2. `plan(tables, scratch, assessed, state, random)` brings in the budgets.
3. `take(tables, scratch, planned, state, random, chosen)` fills `chosen` with the parts to read
   and gives their count, or `NOTHING_USEFUL`.
"""

from collections.abc import Callable, Iterable, Sequence
from copy import deepcopy
from dataclasses import dataclass
from functools import cache
from typing import Any, NamedTuple

import numpy as np
from scipy import sparse

from regionlab.model.model import Group
from regionlab.model.policy import Policy
from regionlab.model.values import Bools, Floats, Ints
from regionlab.sequential.compiling import compile_loop, step

# From `take`: no source that is up can tell anything, as opposed to a slot left idle to save.
NOTHING_USEFUL = -1


class Situation(NamedTuple):
    """What a rule knows at the start of a slot.

    Attributes:
        scores: By hypothesis, the log-likelihood plus the log of the prior, up to a shared term.
        leader: The hypothesis with the highest score.
        up: By source, whether it is up and has readings left.
        used: By source, how often it has been read.
        slots: How many slots have passed.
        as_modelled: Whether `up` was drawn from the model's law of outages. If so a budget can be
            balanced over the sets that might have been up. Otherwise it must hold for this one.
    """

    scores: Floats
    leader: int
    up: Bools
    used: Floats
    slots: int
    as_modelled: bool


class Worth(NamedTuple):
    """What reading each part is worth, and whether the slot is to be idle all the same, to save."""

    by_part: Floats
    is_saving: bool


class Ragged(NamedTuple):
    """Lists of whole numbers, end to end. List k is `entries[starts[k]:starts[k + 1]]`."""

    starts: Ints
    entries: Ints


class Stage(NamedTuple):
    """A step, the tables that it reads, and the arrays that it writes to."""

    function: Callable[..., Any]
    tables: Any = ()
    scratch: Any = ()


@dataclass(frozen=True, eq=False, kw_only=True)
class Sampler:
    """One rule for one test, ready to run.

    Attributes:
        assess, plan, take: The three stages.
        parts: What `take` numbers.
        nanoseconds: A rough cost of one slot, from which the default number of runs is chosen.
        policies: The policies that `plan` numbers, if it ends in one. `take` then draws outages
            for itself.
        is_compiled: False for a rule in plain Python, whose loops then run uncompiled.
    """

    assess: Stage
    plan: Stage
    take: Stage
    parts: tuple[Group, ...]
    nanoseconds: float
    policies: tuple[Policy, ...] = ()
    is_compiled: bool = True

    def arguments(self) -> tuple[Any, ...]:
        """The tables and the scratch of each stage. Every thread needs scratch of its own."""
        stages = self.assess, self.plan, self.take
        return tuple(each for stage in stages for each in (stage.tables, deepcopy(stage.scratch)))

    def loop(self, make_loop: Callable[..., Any]) -> Any:
        """`make_loop(assess, plan, take)`, compiled if the rule can be."""
        steps = self.assess.function, self.plan.function, self.take.function
        return _compiled(make_loop, steps) if self.is_compiled else make_loop(*steps)


@cache
def _compiled(make_loop: Callable[..., Any], steps: tuple[Callable[..., Any], ...]) -> Any:
    return compile_loop(make_loop(*steps))


@step
def as_assessed(tables: Any, scratch: Any, assessed: Any, state: Situation, random: Any) -> Any:
    """The plan of a rule that sees to the budgets itself."""
    return assessed


def starts_of(lengths: Iterable[int]) -> Ints:
    return np.cumsum([0, *lengths], dtype=np.int64)


def ragged(lists: Sequence[Sequence[int]]) -> Ragged:
    entries = np.array([entry for each in lists for entry in each], dtype=np.int64)
    return Ragged(starts_of(map(len, lists)), entries)


def members_of(parts: Sequence[Group]) -> Ragged:
    return ragged([part.members for part in parts])


def membership(parts: Sequence[Group], source_count: int) -> sparse.csr_array:
    """[part, source]: 1 where the part holds the source."""
    starts, sources = members_of(parts)
    return sparse.csr_array((np.ones(len(sources)), sources, starts), (len(parts), source_count))
