"""Checking the arguments of `Model`, and putting each into the one form in which it is kept."""

import datetime
import math
import os
from collections.abc import Iterable, Mapping, Sequence
from contextlib import suppress
from typing import Any

import numpy as np

from regionlab.model import values
from regionlab.model.availability import (
    MAX_REMEMBERED,
    Availability,
    IndependentAvailability,
    ListedAvailability,
)
from regionlab.model.budget import Budget
from regionlab.model.conversion import as_law
from regionlab.model.law import Law
from regionlab.model.values import Floats, distribution
from regionlab.support.errors import InputError, located, require_type, unknown
from regionlab.support.text import short_list

# Positions in `Model.sources`, in ascending order.
Selection = tuple[int, ...]
# The share of each state, by name. They sum to 1.
Shares = dict[str, float]
MAX_ESTIMATE_DEPTH = 16


class SourceIndex:
    """Finds sources by name."""

    def __init__(self, names: Sequence[str]) -> None:
        self.names = names
        self._positions = {name: position for position, name in enumerate(names)}
        # Thousands of stored policies name the same few sets.
        self._selections: dict[tuple[str, ...], Selection] = {}
        self._names: dict[Selection, tuple[str, ...]] = {}

    def position(self, name: str) -> int:
        # Whole numbers serve as names too.
        if str(name) not in self._positions:
            raise unknown("source", name, self.names)
        return self._positions[str(name)]

    def selection(self, names: Iterable[str]) -> Selection:
        if isinstance(names, list | tuple):
            with suppress(KeyError, TypeError):
                return self._selections[tuple(names)]
        checked = values.names("sources", names)
        selection = tuple(sorted(map(self.position, checked)))
        if len(self._selections) < MAX_REMEMBERED:
            self._selections[checked] = selection
        return selection

    def positions_of(self, sources: Any) -> set[int]:
        """Of one source or several, each given by its name or its position."""
        is_one = isinstance(sources, str) or not isinstance(sources, Iterable)
        return set(map(self._position_of, [sources] if is_one else sources))

    def _position_of(self, source: Any) -> int:
        is_position = isinstance(source, int | np.integer) and 0 <= source < len(self.names)
        return int(source) if is_position else self.position(source)

    def names_at(self, positions: Iterable[int]) -> tuple[str, ...]:
        positions = tuple(positions)
        if (names := self._names.get(positions)) is None:
            names = tuple(self.names[position] for position in positions)
            if len(self._names) < MAX_REMEMBERED:
                self._names[positions] = names
        return names

    def by_name(self, given: Any) -> Mapping[str, Any]:
        """A setting by source, where one value stands for every source and None for none."""
        if given is None:
            return {}
        return dict(given.items()) if hasattr(given, "items") else dict.fromkeys(self.names, given)


def shares_by_hypothesis(hypotheses: Sequence[str], given: Any) -> dict[str, Shares]:
    """In the order of `hypotheses`. One that is left out has one state, of its own name."""
    found = {name: {name: 1.0} for name in hypotheses}
    if not isinstance(given, Mapping | None):
        raise InputError('states: give them by hypothesis, such as leak = ["drip", "burst"].')
    for hypothesis, states in (given or {}).items():
        with located("states"):
            if str(hypothesis) not in found:
                raise unknown("hypothesis", hypothesis, hypotheses)
        found[str(hypothesis)] = _shares(f"states.{hypothesis}", states)
    _require_distinct(found)
    return found


def as_stated(by_hypothesis: Mapping[str, Shares]) -> dict[str, list[str] | Shares]:
    """The shortest argument that `shares_by_hypothesis` turns into this."""
    return {
        hypothesis: list(shares) if len(set(shares.values())) == 1 else dict(shares)
        for hypothesis, shares in by_hypothesis.items()
        if list(shares) != [hypothesis]
    }


def _shares(field: str, given: Any) -> Shares:
    has_shares = isinstance(given, Mapping)
    names = values.ordered_names(field, list(given) if has_shares else given)
    if not names:
        raise InputError(f"{field}: the list is empty. Name a state, or leave this line out.")
    shares = np.ones(len(names))
    if has_shares:
        shares = distribution(field, values.positive(field, [*given.values()], dimensions=(1,)))
    if np.ptp(shares) == 0:
        return dict.fromkeys(names, 1 / len(names))
    return dict(zip(names, shares.tolist(), strict=True))


def _require_distinct(by_hypothesis: Mapping[str, Shares]) -> None:
    """Reports and options name a state by itself, so no other hypothesis may use its name."""
    owners = {hypothesis: hypothesis for hypothesis in by_hypothesis}
    for hypothesis, shares in by_hypothesis.items():
        for state in shares:
            if owners.setdefault(state, hypothesis) != hypothesis:
                raise InputError(
                    f"states.{hypothesis}: the name {state!r} belongs to {owners[state]!r} too. "
                    f"Give each state a name of its own, such as {f'{hypothesis} {state}'!r}."
                )


def named_laws(
    sources: Mapping[Any, Any], states: Sequence[str], has_states: bool
) -> list[tuple[tuple[str, ...], Law]]:
    """Each group's names and law. Lone sources come first, as they do in the file."""
    named = []
    for key, given in sources.items():
        members = key if isinstance(key, tuple | frozenset) else [key]
        names = values.ordered_names("sources", members)
        with located(f"sources.{names[0]}" if len(names) == 1 else f"joint {list(names)}"):
            named.append((names, _law(given, states, has_states, len(names))))
    return sorted(named, key=lambda entry: len(entry[0]) > 1)


def _law(given: Any, states: Sequence[str], has_states: bool, width: int) -> Law:
    law = as_law(given, states)
    key = law.parameter_keys[0] if law.parameter_keys else type(law).__name__
    if law.hypothesis_count != len(states):
        remedy = "hypotheses. Give one per hypothesis"
        if has_states:
            remedy = f"states. Give one per state, in this order: {short_list(states)}"
        raise InputError(f"{key}: {law.hypothesis_count} entries for {len(states)} {remedy}.")
    if law.width != width:
        raise InputError(
            f"{key}: it describes {law.width} source(s), but {width} are named. Make the two agree."
        )
    return law


def availability(index: SourceIndex, by_source: Any, by_set: Any) -> Availability:
    chances_by_name = index.by_name(by_source)
    if by_set is not None:
        if chances_by_name:
            raise InputError("availability: it is given both by set and by source. Keep one.")
        return _listed_availability(index, by_set)
    chances = np.ones(len(index.names))
    for name, chance in chances_by_name.items():
        with located("available"):
            position = index.position(name)
        chances[position] = values.chances(f"sources.{name}: available", chance, dimensions=(0,))
    return IndependentAvailability(chances)


def _listed_availability(index: SourceIndex, given: Any) -> ListedAvailability:
    pairs = given.items() if isinstance(given, Mapping) else given
    entries = list(pairs) if isinstance(pairs, Iterable) else [pairs]
    if not all(isinstance(entry, tuple | list) and len(entry) == 2 for entry in entries):
        raise InputError("availability: give a dict of set → probability, or use available=.")
    merged: dict[Selection, float] = {}
    with located("availability"):
        chances = values.chances("probability", [p for _, p in entries], dimensions=(1,))
        for (names, _), chance in zip(entries, distribution("all sets", chances), strict=True):
            if chance > 0:
                is_set = isinstance(names, tuple | list | set | frozenset)
                up = index.selection(names if is_set else [names])
                merged[up] = min(1, merged.get(up, 0) + chance)
    sets = np.zeros((len(merged), len(index.names)), dtype=bool)
    for row, up in zip(sets, merged, strict=True):
        row[list(up)] = True
    return ListedAvailability(sets, np.array(list(merged.values()), dtype=float))


def reading_limits(index: SourceIndex, given: Any) -> Floats:
    limits = np.full(len(index.names), np.inf)
    for name, limit in index.by_name(given).items():
        field = f"sources.{name}: readings"
        count = values.numbers(field, limit, dimensions=(0,), infinite=True)
        is_whole = (count >= 1) & (count == np.floor(count))
        values.require(field, count, is_whole, "Use a whole number from 1 up, or leave it out.")
        with located("readings"):
            limits[index.position(name)] = count
    limits.flags.writeable = False
    return limits


def actions(
    index: SourceIndex, max_sources: Any, sets: Any
) -> tuple[int | None, tuple[Selection, ...] | None]:
    """The most sources in a slot, or else the allowed sets. The other of the two is None."""
    if sets is None:
        most = 1 if max_sources is None else values.count("actions.max_sources", max_sources)
        return min(most, len(index.names)), None
    if max_sources is not None:
        raise InputError("actions: both max_sources and sets are given. Keep one.")
    with located("actions.sets"):
        if isinstance(sets, str | Mapping) or not isinstance(sets, Iterable):
            raise InputError('write a list of lists of sources, such as [["a"], ["a", "b"]].')
        distinct = dict.fromkeys(index.selection(action) for action in sets)
    return None, tuple(action for action in distinct if action)


def costs(index: SourceIndex, budgets: Mapping[str, Budget]) -> Floats:
    """[budget, source]: the charge for one selection."""
    table = np.zeros((len(budgets), len(index.names)))
    for row, (name, budget) in zip(table, budgets.items(), strict=True):
        require_type(f"budgets.{name}", budget, Budget, "Give a Budget(cost, rate).")
        with located(f"budgets.{name}.cost"):
            row[[*map(index.position, budget.cost)]] = [*budget.cost.values()]
    return table


def estimate(value: Any, depth: int = 0) -> Any:
    """The free table in a form that JSON and TOML both hold: dates and infinities become text."""
    if depth > MAX_ESTIMATE_DEPTH:
        raise InputError(f"estimate: it is nested over {MAX_ESTIMATE_DEPTH} deep. Flatten it.")
    match value:
        case np.ndarray() | np.generic():
            return estimate(value.tolist(), depth)
        case Mapping():
            kept = ((key, entry) for key, entry in value.items() if entry is not None)
            return {estimate(str(key)): estimate(entry, depth + 1) for key, entry in kept}
        case list() | tuple():
            return [estimate(entry, depth + 1) for entry in value]
        case datetime.date() | datetime.time():
            return value.isoformat()
        case str() | os.PathLike():
            return os.fspath(value).encode(errors="backslashreplace").decode()
        case float():
            return value if math.isfinite(value) else str(value)
        case int() | None:
            return value
    return estimate(values.number("estimate", value))
