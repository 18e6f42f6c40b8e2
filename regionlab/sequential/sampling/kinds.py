"""Hypotheses that a part cannot tell apart, and the posterior mass of each kind.

In a search, a source tells only whether the target is in one cell or range. So its hypotheses are
of two *kinds*, and a rule that sums over kinds does far less work than one that sums over pairs.
"""

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from regionlab.model.model import Group
from regionlab.model.values import Floats, Ints
from regionlab.sequential.loops import Ragged, starts_of, step


class Kinds(NamedTuple):
    """In each part, kind 0 is the commonest.

    Attributes:
        counts: By part, how many kinds it has.
        of: By [part, hypothesis], the kind.
        firsts: By part, the position of its kind 0 among the kinds of all parts.
        members: By that position, the hypotheses of the kind. They are unsigned, which spares
            the loops a test for negative indices.
    """

    counts: Ints
    of: Ints
    firsts: Ints
    members: Ragged


def kinds_of(parts: Sequence[Group], hypothesis_count: int) -> tuple[Kinds, list[Ints]]:
    """The tables, and for each part one hypothesis of each kind."""
    of, examples = np.zeros((len(parts), hypothesis_count), dtype=np.int64), []
    for row, part in zip(of, parts, strict=True):
        alike = (part.law.variant_divergences == 0).argmax(axis=1)[part.law.variants]
        _, firsts, kind, sizes = np.unique_all(alike)
        by_size = np.argsort(-sizes, kind="stable")
        row[:] = np.argsort(by_size)[kind]
        examples.append(firsts[by_size])
    counts = np.array([*map(len, examples)], dtype=np.int64)
    sizes_by_kind = (size for row in of for size in np.bincount(row))
    starts: np.ndarray = starts_of(sizes_by_kind).astype(np.uint64)
    members: np.ndarray = np.argsort(of, axis=1, kind="stable").ravel().astype(np.uint16)
    return Kinds(counts, of, starts_of(counts), Ragged(starts, members)), examples


@step
def sum_by_kind(kinds: Kinds, part: int, masses: Floats, total: float, sums: Floats) -> None:
    """`masses` are by hypothesis, and add up to `total`."""
    starts, members, first = kinds.members.starts, kinds.members.entries, kinds.firsts[part]
    for kind in range(1, kinds.counts[part]):
        mass = 0.0
        for entry in range(starts[first + kind], starts[first + kind + 1]):
            mass += masses[members[entry]]
        sums[kind], total = mass, total - mass
    sums[0] = max(total, 0.0)


@step
def rival_masses(scores: Floats, leader: int, masses: Floats) -> float:
    """Fill in each rival's posterior over the leader's, with 0 for the leader, and give the sum.

    A lead of hundreds of nats would round them all to 0, so it is cut to one that floats resolve.
    """
    second = -np.inf
    for m in range(len(scores)):
        if m != leader:
            second = max(second, scores[m])
    top, total = min(scores[leader], second + 16), 0.0
    for m in range(len(scores)):
        masses[m] = 0.0 if m == leader or second == -np.inf else math.exp(scores[m] - top)
        total += masses[m]
    return total


class Outcomes(NamedTuple):
    """The chance of each outcome under each kind. A continuous law is put on a grid.

    Attributes:
        sizes: By part, its number of outcomes.
        starts: By part, where its [kind, outcome] table begins in `chances`.
    """

    kinds: Kinds
    sizes: Ints
    starts: Ints
    chances: Floats


def outcome_tables(parts: Sequence[Group], hypothesis_count: int) -> Outcomes:
    kinds, examples = kinds_of(parts, hypothesis_count)
    grids = [part.law.outcome_grid[some] for part, some in zip(parts, examples, strict=True)]
    return Outcomes(
        kinds=kinds,
        sizes=np.array([grid.shape[1] for grid in grids], dtype=np.int64),
        starts=np.cumsum([0, *(grid.size for grid in grids)], dtype=np.int64),
        chances=np.concatenate([[], *(grid.ravel() for grid in grids)]),
    )
