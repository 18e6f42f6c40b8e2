"""The model of Section II of Hsu and Wang. It describes its actions and availability, and
expands neither: `coordinates.py` does that on request."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property, partial
from pathlib import Path
from typing import Any

import numpy as np

from regionlab.model import values
from regionlab.model.availability import (
    MAX_LISTED_SETS,
    Availability,
    IndependentAvailability,
    ListedAvailability,
)
from regionlab.model.budget import Budget, spending
from regionlab.model.conversion import as_divergences, as_law, by_source, first_labels, is_one_table
from regionlab.model.law import Law
from regionlab.model.report import model_report
from regionlab.model.rescaling import distribution
from regionlab.model.values import Bools, Floats
from regionlab.support.displayed import Displayed, Report
from regionlab.support.errors import InputError, TooLargeError, located, unknown

MAX_HYPOTHESES = 256
MAX_SOURCES = 10_000
MAX_BUDGETS = 2_000

# Positions in `Model.sources`, in ascending order.
Selection = tuple[int, ...]


@dataclass(frozen=True)
class Group:
    """Sources that share one law. Most groups are one source; groups are independent."""

    members: tuple[int, ...]
    law: Law


class Model(Displayed):
    """Hypotheses, sources, availability, actions and budgets. Treat it as immutable.

    sources: name → law. A law is a `Law`, an array, or a list of frozen scipy.stats laws. A
        tuple of names is a correlated group.
    available: name → the chance that the source is up, independently. Others are always up.
        One number stands for every source.
    availability: instead, the law of Z: set of names → probability.
    max_sources, sets: the actions, either "at most this many" (default 1) or a list of sets.
        Idling is always allowed.
    readings: name → the most readings of that source in one test. Others have no limit. One
        number stands for every source.
    origin: the file that the model was read from. It is neither saved nor compared.
    estimate: how the laws were estimated, if they were. It is stored with the model.
    """

    def __init__(
        self,
        hypotheses: Sequence[str],
        sources: Mapping[Any, Any],
        *,
        available: Mapping[str, Any] | float | None = None,
        availability: Mapping[Any, Any] | Iterable[tuple[Iterable[str], Any]] | None = None,
        max_sources: int | None = None,
        sets: Iterable[Iterable[str]] | None = None,
        budgets: Mapping[str, Budget] | None = None,
        readings: Mapping[str, Any] | int | None = None,
        title: str = "",
        estimate: Mapping[str, Any] | None = None,
        origin: Path | None = None,
    ) -> None:
        self.title, self.origin = title, origin
        self.estimate = dict(estimate or {})
        self.hypotheses = values.ordered_names("hypotheses", hypotheses)
        if len(self.hypotheses) < 2:
            raise InputError("hypotheses: name at least two.")
        if not isinstance(sources, Mapping) or not sources:
            raise InputError("sources: there are none. Give at least one, with its name and law.")
        if not isinstance(budgets, Mapping | None):
            raise InputError("budgets: give a dict of name → Budget(cost, rate).")
        _limit("hypotheses", len(self.hypotheses), MAX_HYPOTHESES)
        _limit("sources", len(sources), MAX_SOURCES)
        _limit("budgets", len(budgets or {}), MAX_BUDGETS)

        # Lone sources come first, as they do in the file.
        named = sorted(((_members(key), law) for key, law in sources.items()), key=_is_group)
        self.sources = values.names("sources", [name for names, _ in named for name in names])
        self._positions = {name: position for position, name in enumerate(self.sources)}
        self._stated_groups = self.groups = tuple(self._group(names, law) for names, law in named)
        self.availability = self._availability(available, availability)
        self.readings = self._reading_limits(readings)
        # Exactly one of the two is None.
        self.max_sources, self.action_sets = self._actions(max_sources, sets)
        # Sources that the available sets leave out, whether or not they are up.
        self.ignored: frozenset[int] = frozenset()
        self._drop_unobservable()
        self.budgets = dict(budgets or {})
        values.names("budgets", list(self.budgets))
        # costs[i, j] is what budget i is charged for one selection of source j.
        self.costs = np.zeros((len(self.budgets), len(self.sources)))
        for row, (name, budget) in zip(self.costs, self.budgets.items(), strict=True):
            if not isinstance(budget, Budget):
                raise InputError(f"budgets.{name}: give a Budget(cost, rate).")
            with located(f"budgets.{name}.cost"):
                row[[self.source_index(source) for source in budget.cost]] = [*budget.cost.values()]
        self.rates = np.array([budget.rate for budget in self.budgets.values()])
        self.norms = np.array([budget.norm for budget in self.budgets.values()])
        self._marginals: dict[Selection, Law] = {}

    @classmethod
    def chernoff(cls, laws: Any, *, hypotheses: Sequence[str] | None = None) -> "Model":
        """Corollary 1: one source per slot, always up, no budgets. `laws` is a list or a dict."""
        laws = by_source(laws)
        hypotheses = first_labels(laws.values()) if hypotheses is None else hypotheses
        return cls._from_laws(laws, partial(as_law, hypotheses=hypotheses), hypotheses)

    @classmethod
    def from_divergences(
        cls,
        tables: Any,
        *,
        hypotheses: Sequence[str] | None = None,
        unit: str = "nats",
        **options: Any,
    ) -> "Model":
        """tables[source][m][θ] = D(P_m ‖ P_θ), in `unit`. `options` are those of `Model`.

        `tables` is a dict by source, a list, or one table. A table with pandas labels is read by
        them, and they name the hypotheses.
        """
        if is_one_table(tables):
            tables = [tables]
        tables = by_source(tables)
        hypotheses = first_labels(tables.values()) if hypotheses is None else hypotheses
        convert = partial(as_divergences, hypotheses=hypotheses, unit=unit)
        return cls._from_laws(tables, convert, hypotheses, **options)

    @classmethod
    def _from_laws(
        cls, given: Mapping[Any, Any], convert: Any, hypotheses: Any, **options: Any
    ) -> "Model":
        laws = {}
        for name, law in given.items():
            with located(f"sources.{name}"):
                laws[name] = convert(law)
        if hypotheses is None:
            count = next((law.hypothesis_count for law in laws.values()), 2)
            hypotheses = [f"H{m}" for m in range(count)]
        return cls(hypotheses, laws, **options)

    def replace(self, **changes: Any) -> "Model":
        """A copy in which some of the constructor's arguments are changed."""
        arguments = self.arguments()
        for rivals in ({"available", "availability"}, {"max_sources", "sets"}):
            if rivals & changes.keys():
                arguments = {key: value for key, value in arguments.items() if key not in rivals}
        return Model(**(arguments | changes))

    def with_budgets(self, *, individual: Any = None, total: float | None = None) -> "Model":
        """Example 1: add a limit on each source's selections per slot, and one on their sum.

        `individual` is one rate for all sources, a list in their order, or a dict by name.
        """
        if individual is not None and not isinstance(individual, Mapping):
            rates = values.numbers("individual", individual, dimensions=(0, 1))
            if rates.ndim and len(rates) != len(self.sources):
                raise InputError("individual: give one rate, or one for each source.")
            individual = dict(zip(self.sources, np.resize(rates, len(self.sources)), strict=True))
        added = {f"cap_{name}": Budget({name: 1}, cap) for name, cap in (individual or {}).items()}
        if total is not None:
            added["total"] = Budget(dict.fromkeys(self.sources, 1), total)
        return self.replace(budgets=self.budgets | added)

    def arguments(self) -> dict[str, Any]:
        """The constructor's arguments that rebuild this model."""
        arguments: dict[str, Any] = {
            "hypotheses": self.hypotheses,
            "sources": {
                self.source_names(group.members): group.law for group in self._stated_groups
            },
            "budgets": self.budgets,
            "readings": {
                name: int(limit)
                for name, limit in zip(self.sources, self.readings, strict=True)
                if limit < np.inf
            },
            "title": self.title,
            "estimate": self.estimate,
            "origin": self.origin,
        }
        law = self.availability
        if isinstance(law, ListedAvailability):
            sets = [*map(self.source_names, law.members)]
            arguments["availability"] = dict(zip(sets, law.probabilities.tolist(), strict=True))
        else:
            chances = zip(self.sources, law.chances.tolist(), strict=True)
            arguments["available"] = {name: chance for name, chance in chances if chance < 1}
        if self.action_sets is None:
            return arguments | {"max_sources": self.max_sources}
        return arguments | {"sets": [self.source_names(action) for action in self.action_sets]}

    def hypothesis_index(self, name: str) -> int:
        if name not in self.hypotheses:
            raise unknown("hypothesis", name, self.hypotheses)
        return self.hypotheses.index(name)

    def pair_index(self, pair: str | tuple[str, str]) -> tuple[int, int]:
        """(declared, truth) from "leak|ok" or ("leak", "ok"). Names may hold "|" themselves."""
        if isinstance(pair, str):
            cuts = [(pair[:at], pair[at + 1 :]) for at, sign in enumerate(pair) if sign == "|"]
            if not cuts:
                example = "|".join(self.hypotheses[:2])
                raise InputError(f"{pair!r} is not a pair. Write declared|truth, as {example!r}.")
            cuts += [(declared.strip(), truth.strip()) for declared, truth in cuts]
            pair = next((cut for cut in cuts if set(cut) <= set(self.hypotheses)), cuts[-1])
        declared, truth = map(self.hypothesis_index, pair)
        if declared == truth:
            raise InputError(f"{'|'.join(pair)!r} is no error. Name two different hypotheses.")
        return declared, truth

    def source_index(self, name: str) -> int:
        if name not in self._positions:
            raise unknown("source", name, self.sources)
        return self._positions[name]

    def selection(self, names: Iterable[str]) -> Selection:
        return tuple(sorted(map(self.source_index, values.names("sources", names))))

    def source_names(self, positions: Iterable[Any]) -> tuple[str, ...]:
        return tuple(self.sources[position] for position in positions)

    @property
    def most_at_once(self) -> int:
        """The size of the largest action."""
        return self.max_sources or max(map(len, self.action_sets or ()), default=0)

    @property
    def limits_readings(self) -> bool:
        """Whether some source can be read only so often in one test."""
        return bool(np.isfinite(self.readings).any())

    @property
    def is_polyhedral(self) -> bool:
        """Whether Proposition 1 applies: the budgets are finitely many linear inequalities."""
        return all(budget.is_linear for budget in self.budgets.values())

    @property
    def has_priority_policies(self) -> bool:
        """Whether independent sources and "at most k at once" make priority orders optimal."""
        return self.max_sources is not None and len(self.groups) == len(self.sources)

    @cached_property
    def affordable(self) -> Bools:
        """Sources that no budget of rate 0 forbids."""
        return ~self.costs[self.rates == 0].any(axis=0)

    def selection_laws(self, selection: Iterable[int]) -> list[Group]:
        """The independent parts of a selection, each with the marginal law of its members."""
        touched: dict[int, list[int]] = {}
        for source in sorted(selection):
            touched.setdefault(self._group_of[source], []).append(source)
        parts = []
        for index, sources in touched.items():
            group, members = self.groups[index], tuple(sources)
            if members not in self._marginals:
                self._marginals[members] = group.law.marginal([*map(group.members.index, members)])
            parts.append(Group(members, self._marginals[members]))
        return parts

    def divergences(self, selection: Iterable[int]) -> Floats:
        """D[m, θ] = D(P_m ‖ P_θ) for one joint sample of these sources, in nats."""
        nothing = np.zeros((len(self.hypotheses),) * 2)
        return sum((part.law.divergences for part in self.selection_laws(selection)), nothing)

    @cached_property
    def source_divergences(self) -> Floats:
        """`divergences` of each source alone, stacked."""
        return np.array([self.divergences([source]) for source in range(len(self.sources))])

    def require_readings(self) -> None:
        """Raise an `InputError` unless every source's readings can be drawn and weighed."""
        for group in self.groups:
            if not group.law.has_readings:
                raise InputError(
                    f"sources.{self.sources[group.members[0]]}: only its divergences are known, "
                    "so it has no readings to draw or weigh. Give its law, or leave it out."
                )

    def log_likelihoods(self, part: Group, raw_values: Sequence[Any]) -> Floats:
        """By hypothesis, of one raw value from each member of `part`, up to a shared term."""
        reading = []
        for member, (source, raw) in enumerate(zip(part.members, raw_values, strict=True)):
            with located(f"the reading of {self.sources[source]!r}"):
                reading.append(part.law.encode_one(raw, member))
        return part.law.log_likelihoods(np.array([reading] if part.law.is_joint else reading))[0]

    def spending(self, usage: Floats) -> Floats:
        """Each budget's left-hand side in (7), given how often each source is selected."""
        return spending(np.atleast_2d(usage), self.costs, self.norms)[0]

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Model) and self._comparable() == other._comparable()

    def __repr__(self) -> str:
        return (
            f"<Model {self.title!r}: {len(self.hypotheses)} hypotheses, "
            f"{len(self.sources)} sources, {len(self.budgets)} budgets>"
        )

    def _comparable(self) -> dict[str, Any]:
        arguments = self.arguments()
        laws = [
            (names, (type(law), law.to_json()) if law.keys else law)
            for names, law in arguments["sources"].items()
        ]
        return arguments | {"sources": laws, "origin": None}

    @cached_property
    def _group_of(self) -> list[int]:
        return [index for index, group in enumerate(self.groups) for _ in group.members]

    def _group(self, names: tuple[str, ...], given: Any) -> Group:
        with located(f"sources.{names[0]}" if len(names) == 1 else f"joint {list(names)}"):
            law = as_law(given, self.hypotheses)
            key = law.parameter_keys[0] if law.parameter_keys else type(law).__name__
            if law.hypothesis_count != len(self.hypotheses):
                raise InputError(
                    f"{key}: {law.hypothesis_count} entries for {len(self.hypotheses)} "
                    "hypotheses. Give one per hypothesis."
                )
            if law.width != len(names):
                raise InputError(
                    f"{key}: it describes {law.width} source(s), but {len(names)} are "
                    "named. Make the two agree."
                )
        return Group(tuple(self._positions[str(name)] for name in names), law)

    def _availability(self, available: Any, listed: Any) -> Availability:
        if listed is None:
            chances = np.ones(len(self.sources))
            if not isinstance(available, Mapping | None):
                available = dict.fromkeys(self.sources, available)
            for name, chance in (available or {}).items():
                field = f"sources.{name}: available"
                chances[self.source_index(name)] = values.chances(field, chance, dimensions=(0,))
            return IndependentAvailability(chances)
        if available:
            raise InputError("availability: it is given both by set and by source. Keep one.")
        if not isinstance(listed, Iterable):
            raise InputError("availability: give a dict of set → probability, or use available=.")
        entries = list(listed.items() if isinstance(listed, Mapping) else listed)
        with located("availability"):
            given = values.chances("probability", [p for _, p in entries], dimensions=(1,))
            merged: dict[Selection, float] = {}
            for (names, _), p in zip(entries, distribution("all sets", given), strict=True):
                if p > 0:
                    up = self.selection(_as_tuple(names))
                    merged[up] = min(1, merged.get(up, 0) + p)
        sets = np.zeros((len(merged), len(self.sources)), dtype=bool)
        for row, up in zip(sets, merged, strict=True):
            row[list(up)] = True
        return ListedAvailability(sets, np.array(list(merged.values()), dtype=float))

    def _reading_limits(self, given: Any) -> Floats:
        limits = np.full(len(self.sources), np.inf)
        if not isinstance(given, Mapping | None):
            given = dict.fromkeys(self.sources, given)
        for name, limit in (given or {}).items():
            field = f"sources.{name}: readings"
            count = values.numbers(field, limit, dimensions=(0,), infinite=True)
            is_whole = (count >= 1) & (count == np.floor(count))
            values.require(field, count, is_whole, "Use a whole number from 1 up, or leave it out.")
            with located("readings"):
                limits[self.source_index(name)] = count
        limits.flags.writeable = False
        return limits

    def _actions(self, most: Any, sets: Any) -> tuple[int | None, tuple[Selection, ...] | None]:
        if sets is None:
            count = 1.0 if most is None else values.number("actions.max_sources", most)
            if not count.is_integer() or count < 1:
                raise InputError(f"actions.max_sources: {most!r} is not a whole number from 1 up.")
            return min(int(count), len(self.sources)), None
        if most is not None:
            raise InputError("actions: both max_sources and sets are given. Keep one.")
        with located("actions.sets"):
            if isinstance(sets, str | Mapping) or not isinstance(sets, Iterable):
                raise InputError('write a list of lists of sources, such as [["a"], ["a", "b"]].')
            actions = dict.fromkeys(self.selection(action) for action in sets)
        return None, tuple(action for action in actions if action)

    def _drop_unobservable(self) -> None:
        """Where the sets are many, spare the expansion what cannot change the region."""
        law = self.availability
        if isinstance(law, ListedAvailability) or law.set_count <= MAX_LISTED_SETS:
            return
        if self.action_sets is not None:
            self.ignored = frozenset(range(len(self.sources))).difference(*self.action_sets)
            self.availability = IndependentAvailability(law.chances, self.ignored)
        elif self.max_sources == 1:  # One source at a time never sees a correlation.
            self.groups = tuple(
                Group((source,), group.law.marginal([position]))
                for group in self.groups
                for position, source in enumerate(group.members)
            )

    def _report(self) -> Report:
        return model_report(self)


def _members(key: Any) -> tuple[str, ...]:
    return values.ordered_names("sources", key if isinstance(key, tuple | frozenset) else [key])


def _as_tuple(names: Any) -> tuple[Any, ...]:
    return tuple(names) if isinstance(names, tuple | list | set | frozenset) else (names,)


def _is_group(entry: tuple[tuple[str, ...], Any]) -> bool:
    return len(entry[0]) > 1


def _limit(field: str, count: int, most: int) -> None:
    if count > most:
        raise TooLargeError(f"{field}: {count:,} is past the limit of {most:,}. Use fewer.")
