"""Taking the action of the highest worth among the sources that are up."""

import math
from collections import defaultdict
from typing import Any, NamedTuple

import numpy as np

from regionlab.model.coordinates import selections_within
from regionlab.model.model import Group, Model, Selection
from regionlab.model.values import Bools, Floats, Ints
from regionlab.sequential.limits import MAX_READ_JOINTLY
from regionlab.sequential.loops import Ragged, ragged, starts_of, step
from regionlab.sequential.sampling.sampler import NOTHING_USEFUL, Situation
from regionlab.support.errors import TooLargeError

# Where sources are correlated or actions are listed, every slot goes through every action.
MAX_ACTIONS = 20_000
NO_PART = -1


class ListedActions(NamedTuple):
    """The actions of a model that has correlated groups or names its sets.

    Attributes:
        pieces: By action, its pieces: the sources that it takes from each group.
        sources: By piece, its sources.
        parts: By piece, the part that is read for each subset of its sources that may be up. A
            subset is numbered in binary, with the first source as the lowest bit.
    """

    pieces: Ragged
    sources: Ragged
    parts: Ragged


class Actions(NamedTuple):
    """One of the `listed` actions. Without a list, any `limit` parts, which are the sources."""

    limit: int
    listed: ListedActions | None


def action_count(model: Model) -> int:
    if model.max_sources is None:
        return len(model.action_sets or ())
    return sum(math.comb(len(model.sources), size + 1) for size in range(model.max_sources))


def can_list_actions(model: Model) -> bool:
    if model.has_priority_policies:
        return True
    pieces = [piece for action in model.action_sets or () for piece in _pieces(model, action)]
    pieces = pieces or [group.members for group in model.groups]
    widest = min(max(map(len, pieces)), model.most_at_once)
    return action_count(model) <= MAX_ACTIONS and widest <= MAX_READ_JOINTLY


def action_tables(model: Model) -> tuple[Actions, tuple[Group, ...]]:
    """The tables, and the parts that they number."""
    if model.has_priority_policies:
        return Actions(model.most_at_once, None), tuple(map(model.part, range(len(model.sources))))
    if not can_list_actions(model):
        raise TooLargeError(
            f"this rule compares all actions in each slot, and takes at most {MAX_ACTIONS:,} of "
            f"them, each with at most {MAX_READ_JOINTLY} sources of one group. Allow fewer."
        )
    actions = selections_within(model, tuple(range(len(model.sources))))
    # Each gives a new key the next number.
    piece_numbers: dict[Selection, int] = defaultdict(lambda: len(piece_numbers))
    part_numbers: dict[Selection, int] = defaultdict(lambda: len(part_numbers))
    pieces = [[piece_numbers[piece] for piece in _pieces(model, action)] for action in actions]
    subsets = [
        part_numbers[subset] if subset else NO_PART
        for piece in piece_numbers
        for number in range(2 ** len(piece))
        for subset in [tuple(j for bit, j in enumerate(piece) if number >> bit & 1)]
    ]
    by_subset = Ragged(
        starts_of(2 ** len(piece) for piece in piece_numbers), np.array(subsets, dtype=np.int64)
    )
    parts = tuple(model.selection_laws(members)[0] for members in part_numbers)
    return Actions(0, ListedActions(ragged(pieces), ragged([*piece_numbers]), by_subset)), parts


def _pieces(model: Model, action: Selection) -> list[Selection]:
    return [part.members for part in model.selection_laws(action)]


@step
def best_in_order(worth: Floats, up: Bools, limit: int, chosen: Ints) -> int:
    """Up to `limit` sources of positive worth, from the best down. The first wins a tie."""
    count = 0
    for source in range(len(worth)):
        if not up[source] or not worth[source] > 0:
            continue
        if count < limit:
            count += 1
        elif worth[source] <= worth[chosen[count - 1]]:
            continue
        place = count - 1
        while place and worth[chosen[place - 1]] < worth[source]:
            chosen[place] = chosen[place - 1]
            place -= 1
        chosen[place] = source
    return count


@step
def part_that_is_up(listed: ListedActions, piece: int, up: Bools) -> int:
    first, subset = listed.sources.starts[piece], 0
    for entry in range(first, listed.sources.starts[piece + 1]):
        if up[listed.sources.entries[entry]]:
            subset += 1 << (entry - first)
    return listed.parts.entries[listed.parts.starts[piece] + subset]


@step
def best_listed(listed: ListedActions | None, worth: Floats, up: Bools, chosen: Ints) -> int:
    if listed is None:
        return 0
    starts, pieces = listed.pieces.starts, listed.pieces.entries
    count, highest = 0, 0.0
    for action in range(len(starts) - 1):
        total = 0.0
        for entry in range(starts[action], starts[action + 1]):
            part = part_that_is_up(listed, pieces[entry], up)
            if part != NO_PART:
                total += worth[part]
        if total > highest:
            count, highest = 0, total
            for entry in range(starts[action], starts[action + 1]):
                part = part_that_is_up(listed, pieces[entry], up)
                if part != NO_PART:
                    chosen[count] = part
                    count += 1
    return count


@step
def best_action(actions: Actions, worth: Floats, up: Bools, chosen: Ints) -> int:
    """Fill `chosen` with the parts of the best action, and count them. None may be worth taking."""
    if actions.limit:
        return best_in_order(worth, up, actions.limit, chosen)
    return best_listed(actions.listed, worth, up, chosen)


@step
def take_best(
    actions: Actions, scratch: None, worth: Floats, state: Situation, random: Any, assessed: int
) -> int:
    count = best_action(actions, worth, state.up, state.chosen)
    return count if count else NOTHING_USEFUL
