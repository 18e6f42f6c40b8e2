"""The coordinates of the constraint set C: one per available set z and distinct non-empty a∩z."""

import math
from dataclasses import dataclass
from decimal import Decimal
from functools import cached_property
from itertools import combinations

import numpy as np

from regionlab.model.availability import (
    MAX_LISTED_SETS,
    Availability,
    IndependentAvailability,
    ListedAvailability,
)
from regionlab.model.model import Model, Selection
from regionlab.model.values import Bools, Floats, Ints
from regionlab.support.errors import TooLargeError

MAX_COORDINATES = 500_000
# Numbers held for the divergences and the members of all distinct selections.
MAX_TABLE_ENTRIES = 100_000_000


@dataclass(frozen=True, eq=False)
class Coordinates:
    """Coordinate c is "select `selections[selection_of[c]]` while set `set_of[c]` is up".

    The sets are those of `availability`, and `set_of` never decreases.
    """

    model: Model
    availability: ListedAvailability
    selections: tuple[Selection, ...]
    set_of: Ints
    selection_of: Ints

    def __len__(self) -> int:
        return len(self.set_of)

    @cached_property
    def members(self) -> Bools:
        """members[s, j]: selection s holds source j."""
        members = np.zeros((len(self.selections), len(self.model.sources)), dtype=bool)
        for row, selection in zip(members, self.selections, strict=True):
            row[list(selection)] = True
        return members

    @cached_property
    def divergences(self) -> Floats:
        """divergences[s, m, θ] of selection s. It may be infinite."""
        count = len(self.model.states)
        tables = [self.model.divergences(selection) for selection in self.selections]
        return np.reshape(tables, (-1, count, count))

    @cached_property
    def affordable(self) -> Bools:
        """Selections that no budget of rate 0 forbids."""
        return self.members @ ~self.model.affordable == 0


def coordinate_count(model: Model) -> int:
    """The count without expanding anything: exact under `max_sources`, else an upper bound."""
    if model.max_sources is None:
        return observable_availability(model).set_count * len(model.action_sets or ())
    total = 0
    for size, sets in model.availability.sets_by_size():
        for taken in range(1, min(model.max_sources, size) + 1):
            total += sets * math.comb(size, taken)
            if total > 10**300:  # No need to be exact, and the sum itself would take long.
                return total
    return total


def expand(model: Model) -> Coordinates:
    """The coordinates of C, over the sets of `observable_availability`."""
    law, count = observable_availability(model), coordinate_count(model)
    if max(count, law.set_count) > MAX_COORDINATES:
        raise TooLargeError(
            f"this needs the model expanded, and it has {_size(count)} pairs of an available set "
            f"and a selection ({_size(law.set_count)} available sets), past the "
            f"limit of {MAX_COORDINATES:,}. Use fewer sources that can fail or fewer actions. "
            "The region of independent sources with max_sources and linear budgets needs no "
            "expansion."
        )
    availability = law.listed()
    numbering: dict[Selection, int] = {}
    set_of, selection_of = [], []
    for index, up in enumerate(availability.members):
        for selection in selections_within(model, up):
            set_of.append(index)
            selection_of.append(numbering.setdefault(selection, len(numbering)))
    if len(numbering) * (len(model.states) ** 2 + len(model.sources)) > MAX_TABLE_ENTRIES:
        raise TooLargeError(
            f"{len(numbering):,} selections with {len(model.states)} hypotheses and "
            f"{len(model.sources):,} sources need a table past the limit of "
            f"{MAX_TABLE_ENTRIES:,} entries. Allow fewer actions."
        )
    return Coordinates(
        model, availability, tuple(numbering), *np.array([set_of, selection_of], dtype=np.int64)
    )


def selections_within(model: Model, up: Selection) -> list[Selection]:
    """The distinct non-empty a∩z over all actions a, for z = `up`."""
    if model.max_sources is not None:
        sizes = range(1, min(model.max_sources, len(up)) + 1)
        return [selection for size in sizes for selection in combinations(up, size)]
    is_up = set(up).__contains__
    met = dict.fromkeys(tuple(filter(is_up, action)) for action in model.action_sets or ())
    return [selection for selection in met if selection]


def _size(count: int) -> str:
    if count > 10**300:
        return "over 1e+300"
    return f"{count:,}" if count < 10**12 else f"{Decimal(count):.2e}"


def observable_availability(model: Model) -> Availability:
    """The law of the sets that the expansion and policies name."""
    if not _drops_unobservable(model):
        return model.availability
    return IndependentAvailability(model.availability.chances * model.selectable)


def observable_set(model: Model, up: Selection) -> Selection:
    """The set that stands for `up` in the expansion and in policies."""
    return tuple(j for j in up if model.selectable[j]) if _drops_unobservable(model) else up


def _drops_unobservable(model: Model) -> bool:
    """Whether a source that is in no action is up changes no selection. Where the sets are many,
    it is taken to be always down, and a set stands for all that differ only in such sources."""
    law = model.availability
    if model.action_sets is None or not isinstance(law, IndependentAvailability):
        return False
    return not model.selectable.all() and law.set_count > MAX_LISTED_SETS
