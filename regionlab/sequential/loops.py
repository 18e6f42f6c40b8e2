"""What the loops over slots are made of.

A *step* is a plain Python function that a compiled loop may also call. It allocates nothing, since
counting references to its arrays would take most of the time, and `compiling.py` says how it may
use them. It returns no array but an argument. A step that is given None for a table is compiled
without the branch that would read it.
"""

from collections.abc import Callable, Iterable, Sequence
from functools import partial
from typing import Any, NamedTuple

import numpy as np

from regionlab.model.model import Group
from regionlab.model.values import Floats, Ints
from regionlab.support.compiled import size_compiler, subroutine

step: Callable[[Callable[..., Any]], Any] = partial(
    subroutine, _nrt=False, forceinline=True, pipeline_class=size_compiler
)
# For a step whose inner loops are long. The others are compiled for size, without vectorizing.
vectorized_step: Callable[[Callable[..., Any]], Any] = partial(subroutine, _nrt=False)


class Ragged(NamedTuple):
    """Lists of whole numbers, end to end. List k is `entries[starts[k]:starts[k + 1]]`."""

    starts: Ints
    entries: Ints


def starts_of(lengths: Iterable[int]) -> Ints:
    return np.cumsum([0, *lengths], dtype=np.int64)


def ragged(lists: Sequence[Any]) -> Ragged:
    entries = np.array([entry for each in lists for entry in each], dtype=np.int64)
    return Ragged(starts_of(map(len, lists)), entries)


def members_of(parts: Sequence[Group]) -> Ragged:
    return ragged([part.members for part in parts])


class Parts(NamedTuple):
    """By part, its sources; and for each of those, the part that holds the ones before, or −1."""

    members: Ragged
    before: Ints


def parts_of(parts: Sequence[Group]) -> Parts:
    numbers = {part.members: number for number, part in enumerate(parts)}
    before = [numbers.get(p.members[:k], -1) for p in parts for k in range(len(p.members))]
    return Parts(members_of(parts), np.array(before, dtype=np.int64))


def totals_by_part(parts: Sequence[Group], by_source: Floats) -> Floats:
    """Sum the rows of a table over each part's sources."""
    starts, sources = members_of(parts)
    return np.add.reduceat(by_source[sources], starts[:-1]) if parts else by_source[:0]


@step
def search(cumulative: Floats, start: int, size: int, chance: float) -> int:
    """A bisection whose only branch is predictable, which makes it several times faster."""
    while size > 1:
        half = size // 2
        start += half * (cumulative[start + half - 1] <= chance)
        size -= half
    return start
