"""States that a part cannot tell apart, and the posterior mass of each kind.

In a search, a source tells only whether the target is in one cell or range. So its states are of
two *kinds*, and a rule that sums over kinds does far less work than one that sums over pairs. If a
part tells the states of one hypothesis apart, these form a *block* of kinds that hold no others.
Every other kind is a block by itself. Nothing is gained by telling apart the kinds of a block.
"""

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from regionlab.model.law import FEW_HYPOTHESES
from regionlab.model.model import Group, Model
from regionlab.model.values import Floats, Ints
from regionlab.sequential.loops import Ragged, starts_of, step
from regionlab.sequential.states import over_states, state_starts


class Kinds(NamedTuple):
    """In each part, kind 0 is the commonest, and the kinds of a block are next to each other.

    Attributes:
        counts: By part, how many kinds it has.
        of: By [part, state], the kind.
        firsts: By part, the position of its kind 0 among the kinds of all parts.
        members: By that position, the states of the kind. They are unsigned, which spares the
            loops a test for negative indices.
        blocks: By that position, a number that only the kinds of its block share in that part.
        starts, hypothesis_of: By hypothesis its first state, and by state its hypothesis.
    """

    counts: Ints
    of: Ints
    firsts: Ints
    members: Ragged
    blocks: Ints
    starts: Ints
    hypothesis_of: Ints


def kinds_of(model: Model, parts: Sequence[Group]) -> tuple[Kinds, list[Ints]]:
    """The tables, and for each part one state of each kind."""
    count, owners = len(model.states), model.hypothesis_of
    of, examples, blocks = np.zeros((len(parts), count), dtype=np.int64), [], []
    for row, part in zip(of, parts, strict=True):
        alike = part.law.variants
        if count <= FEW_HYPOTHESES or not part.law.parameter_keys:  # Equal laws were not sought.
            alike = (part.law.variant_divergences == 0).argmax(axis=1)[alike]
        is_split = over_states(model, np.minimum, alike) < over_states(model, np.maximum, alike)
        block = np.where(is_split[owners], count + owners, alike)
        _, firsts, kind, sizes = np.unique_all(block * count + alike)
        block = block[firsts]
        order = np.lexsort(
            (-sizes, block, -np.where(block[:, None] == block, sizes, 0).max(axis=1))
        )
        row[:] = np.argsort(order)[kind]
        examples.append(firsts[order])
        blocks += block[order].tolist()
    counts = np.array([*map(len, examples)], dtype=np.int64)
    starts: np.ndarray = starts_of(n for row in of for n in np.bincount(row)).astype(np.uint64)
    members: np.ndarray = np.argsort(of, axis=1, kind="stable").ravel().astype(np.uint16)
    tables = counts, of, starts_of(counts), Ragged(starts, members), np.array(blocks, np.int64)
    return Kinds(*tables, state_starts(model), owners), examples


@step
def sum_by_kind(kinds: Kinds, part: int, masses: Floats, total: float, sums: Floats) -> None:
    """`masses` are by state, and add up to `total`."""
    starts, members, first = kinds.members.starts, kinds.members.entries, kinds.firsts[part]
    for kind in range(1, kinds.counts[part]):
        mass = 0.0
        for entry in range(starts[first + kind], starts[first + kind + 1]):
            mass += masses[members[entry]]
        sums[kind], total = mass, total - mass
    sums[0] = max(total, 0.0)


@step
def posteriors(kinds: Kinds, scores: Floats, leader: int, masses: Floats) -> float:
    """Fill in each state's posterior over the leader's, and give the sum over its rivals.

    A lead of hundreds of nats would round those all to 0, so it is cut to one that floats resolve.
    """
    owners, second = kinds.hypothesis_of, -np.inf
    for state in range(len(scores)):
        if owners[state] != owners[leader]:
            second = max(second, scores[state])
    top, rivals = min(scores[leader], second + 16), 0.0
    for state in range(len(scores)):
        if owners[state] == owners[leader]:
            masses[state] = math.exp(scores[state] - scores[leader])
        else:
            masses[state] = 0.0 if second == -np.inf else math.exp(scores[state] - top)
            rivals += masses[state]
    return rivals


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


def outcome_tables(model: Model, parts: Sequence[Group]) -> Outcomes:
    kinds, examples = kinds_of(model, parts)
    grids = [part.law.outcome_grid[some] for part, some in zip(parts, examples, strict=True)]
    sizes = np.array([grid.shape[1] for grid in grids], dtype=np.int64)
    chances = np.concatenate([[], *(grid.ravel() for grid in grids)])
    return Outcomes(kinds, sizes, starts_of(grid.size for grid in grids), chances)
