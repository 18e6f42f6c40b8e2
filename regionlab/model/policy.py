"""Sampling policies: points β of the constraint set C, in the user's names."""

from abc import ABC, abstractmethod
from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import compress
from typing import Any, Self

import numpy as np

from regionlab.model import values
from regionlab.model.availability import MAX_LISTED_SETS, ListedAvailability, first_up
from regionlab.model.coordinates import (
    expand,
    observable_availability,
    observable_set,
    selections_within,
)
from regionlab.model.model import A_MODEL, Model, Selection
from regionlab.model.values import Bools, Floats, Ints
from regionlab.support.displayed import Displayed, Report
from regionlab.support.errors import InputError, located, require_type
from regionlab.support.public import public
from regionlab.support.text import cut_short, number

FEASIBILITY_TOLERANCE = 1e-9
# A conic solver leaves up to about this share of the slots idle for no reason.
NEGLIGIBLE_IDLING = 1e-7


@dataclass(frozen=True)
class Choice:
    """β_{a,z}: the share of all slots in which `available` is up and `select` is sampled."""

    available: tuple[str, ...]
    select: tuple[str, ...]
    frequency: float


@dataclass(frozen=True)
class Priority:
    """With this probability, take the first `max_sources` of `priority` that are up."""

    priority: tuple[str, ...]
    probability: float


@dataclass(frozen=True, repr=False)
class Policy(Displayed, ABC):
    """A rule for choosing which sources to read in each slot, given which are up.

    Whatever share of the slots a policy leaves over is spent idle.

    Attributes:
        model: The model whose sources it selects.
    """

    model: Model

    def __new__(cls, *arguments: Any, **keywords: Any) -> Self:
        if cls is Policy:
            raise InputError('make a policy with Policy.from_shares(model, {"a": 0.5, "b": 0.5}).')
        return super().__new__(cls)

    @staticmethod
    @public(model=A_MODEL)
    def from_shares(model: Model, shares: Mapping[Any, Any]) -> "Policy":
        """In each slot, pick an action with its share as the chance, and read what is up of it.

        An action is a source's name, a tuple of names, or names joined by "+".
        """
        require_type("policy", shares, Mapping, 'Give a dict such as {"a": 0.5, "a+b": 0.5}.')
        chosen = [_typed_choice(model, key, share) for key, share in shares.items()]
        if (total := sum(share for _, share in chosen)) > 1 + FEASIBILITY_TOLERANCE:
            raise InputError(f"policy: the shares sum to {total:.9g}. Keep them within 1.")
        if model.has_priority_policies:
            return priority_policy(model, chosen)
        listed = expand(model).availability
        entries = (
            (up, tuple(source for source in action if source in up), chance * share)
            for up, chance in zip(listed.members, listed.probabilities, strict=True)
            for action, share in chosen
        )
        return frequency_policy(model, entries)

    @abstractmethod
    def selection_rates(self) -> dict[Selection, float]:
        """Parts whose divergences add up to this policy's, and how often each is sampled."""

    @abstractmethod
    def selections_when(self, up: Selection) -> list[tuple[Selection, float]]:
        """What is selected while exactly these sources are up, and with what chances.

        The order is fixed, so that a saved test draws the same selections when it is resumed.
        """

    @abstractmethod
    def to_json(self) -> list[dict[str, Any]]:
        """The policy's rules, as they are stored in files."""

    def usage(self) -> Floats:
        """How often each source is selected, per slot."""
        usage = np.zeros(len(self.model.sources))
        for selection, rate in self.selection_rates().items():
            usage[list(selection)] += rate
        return usage

    def spending(self) -> Floats:
        """Expected spending per slot, for each budget in order."""
        return self.model.spending(self.usage())

    def exponents(self) -> Floats:
        """e*[m, θ] = Σ β·D(P_m ‖ P_θ) in nats. Row m applies when the policy serves m."""
        rates = self.selection_rates().items()
        nothing = np.zeros((len(self.model.states),) * 2)
        return sum((rate * self.model.divergences(part) for part, rate in rates if rate), nothing)

    def exponents_for(self, declared: int | str) -> Floats:
        """Row `declared` of `exponents`, without the work for the other rows."""
        rates = self.selection_rates().items()
        rows = (rate * self.model.divergences_from(declared, part) for part, rate in rates if rate)
        return sum(rows, np.zeros(len(self.model.states)))

    def require_feasible(self) -> None:
        """Raise an `InputError` that names the first constraint of C which this policy breaks."""
        for (name, budget), spent in zip(self.model.budgets.items(), self.spending(), strict=True):
            if spent > budget.rate * (1 + FEASIBILITY_TOLERANCE):
                raise InputError(
                    f"the policy spends {spent:.9g} per slot of budget {name!r}, whose rate is "
                    f"{budget.rate:.9g}. Sample less."
                )

    @abstractmethod
    def rules_in_words(self) -> list[str]:
        """One line for each of the policy's rules."""

    def idle_share(self) -> float | None:
        """The share of slots in which nothing is read. None where rates are kept by source."""
        return None

    def _report(self) -> Report:
        return ["Policy, as shares of all slots:", *spelt_out(self).splitlines()]

    def _summary(self) -> str:
        """The commonest selections and the share of all slots that each takes, on one line."""
        rates, idle = self.selection_rates(), self.idle_share() or 0
        ranked = sorted(rates, key=lambda selection: (-round(rates[selection], 12), selection))
        entries = [f"{' + '.join(self.model.source_names(s))}: {rates[s]:.3g}" for s in ranked]
        idling = [f"idle: {idle:.3g}"] if idle > NEGLIGIBLE_IDLING else []
        return ", ".join(cut_short(entries, full=False) + idling) or "idle: 1"


@dataclass(frozen=True, repr=False)
class FrequencyPolicy(Policy):
    """A policy that says, for each set of sources that can be up, how often to read what.

    Attributes:
        choices: Each has the names `available` and `select`, and `frequency`, the share of all
            slots in which exactly the first are up and the second are read.
    """

    choices: tuple[Choice, ...]

    def selections_when(self, up: Selection) -> list[tuple[Selection, float]]:
        model, up = self.model, observable_set(self.model, up)
        chance = set_probability(model, up)
        # A set that the model never expects has no rule: take what is up of any selection.
        choices = self._choices_by_set.get(up, []) if chance > 0 else self.choices
        # By name, since the sources' order is lost when a tool sorts a saved file's keys.
        options = sorted((sorted(c.select), c.frequency / (chance or 1)) for c in choices)
        is_up = set(up).__contains__
        return [(tuple(filter(is_up, model.selection(names))), share) for names, share in options]

    @cached_property
    def _choices_by_set(self) -> dict[Selection, list[Choice]]:
        by_set = defaultdict(list)
        for choice in self.choices:
            by_set[self.model.selection(choice.available)].append(choice)
        return by_set

    def selection_rates(self) -> dict[Selection, float]:
        by_name: dict[tuple[str, ...], float] = defaultdict(float)
        for choice in self.choices:
            by_name[choice.select] += choice.frequency
        return {self.model.selection(names): rate for names, rate in by_name.items()}

    def to_json(self) -> list[dict[str, Any]]:
        return [
            {"available": list(c.available), "select": list(c.select), "frequency": c.frequency}
            for c in self.choices
        ]

    def require_feasible(self) -> None:
        busy: dict[tuple[str, ...], float] = defaultdict(float)
        for choice in self.choices:
            busy[choice.available] += choice.frequency
            up, selection = map(self.model.selection, (choice.available, choice.select))
            if not is_allowed(self.model, up, selection):
                raise InputError(
                    f"no action selects {list(choice.select)} while {list(choice.available)} "
                    "are up. Use the model's actions."
                )
        for names, frequency in busy.items():
            chance = set_probability(self.model, self.model.selection(names))
            if frequency > chance * (1 + FEASIBILITY_TOLERANCE):
                raise InputError(
                    f"the policy samples in {frequency:.9g} of the slots while exactly "
                    f"{list(names)} are up, which happens in {chance:.9g}. Lower its frequencies."
                )
        super().require_feasible()

    def idle_share(self) -> float:
        return 1 - sum(self.selection_rates().values())

    def rules_in_words(self) -> list[str]:
        by_set = defaultdict(list)
        for choice in self.choices:
            selected = f"{' + '.join(choice.select)}: {number(choice.frequency)}"
            by_set[choice.available].append(selected)
        return [f"while {{{', '.join(up)}}} up, {', '.join(row)}" for up, row in by_set.items()]


@dataclass(frozen=True, repr=False)
class PriorityPolicy(Policy):
    """A policy that draws an order of the sources, and reads the first ones that are up.

    Attributes:
        orders: Each has `priority`, the names from the most wanted on, and its `probability`.
    """

    orders: tuple[Priority, ...]

    def selections_when(self, up: Selection) -> list[tuple[Selection, float]]:
        is_up = _as_row(self.model, up)[None]
        return [
            (_selected_by_set(self.model, sources, is_up)[0], order.probability)
            for order, sources in zip(self.orders, self._positions, strict=True)
        ]

    @cached_property
    def _positions(self) -> list[Ints]:
        by_order = ([*map(self.model.source_index, order.priority)] for order in self.orders)
        return [np.array(sources, dtype=np.int64) for sources in by_order]

    def selection_rates(self) -> dict[Selection, float]:
        usage = np.zeros(len(self.model.sources))
        for order, sources in zip(self.orders, self._positions, strict=True):
            taken = self.model.availability.priority_usage(sources, self.model.max_sources or 0)
            usage += order.probability * taken
        return {(source,): rate for source, rate in enumerate(usage.tolist()) if rate}

    def to_json(self) -> list[dict[str, Any]]:
        return [{"priority": list(o.priority), "probability": o.probability} for o in self.orders]

    def require_feasible(self) -> None:
        if not self.model.has_priority_policies:
            raise InputError("priority orders need independent sources and actions.max_sources.")
        total = sum(order.probability for order in self.orders)
        if total > 1 + FEASIBILITY_TOLERANCE:
            raise InputError(f"the orders' probabilities sum to {total:.9g}. Keep them within 1.")
        super().require_feasible()

    def rules_in_words(self) -> list[str]:
        most = self.model.max_sources
        return [
            f"with probability {number(order.probability)}, the first {most} that are up of "
            + " > ".join(order.priority)
            for order in self.orders
        ]


def spelt_out(policy: Policy) -> str:
    return "\n".join(policy.rules_in_words()) or "idle"


def set_probability(model: Model, up: Selection) -> float:
    """α_z: the chance that exactly these sources are up, of those that policies name."""
    return observable_availability(model).probability(_as_row(model, up))


def _selected_by_set(model: Model, order: Ints, sets: Bools) -> list[Selection]:
    taken, sources = first_up(sets[:, order], model.max_sources or 0), order.tolist()
    return [tuple(sorted(compress(sources, row))) for row in taken.tolist()]


def _as_row(model: Model, up: Selection) -> Bools:
    row = np.zeros(len(model.sources), dtype=bool)
    row[list(up)] = True
    return row


def is_allowed(model: Model, up: Selection, selection: Selection) -> bool:
    if model.max_sources is not None:
        return set(selection) <= set(up) and len(selection) <= model.max_sources
    return not selection or selection in selections_within(model, up)


def frequency_policy(
    model: Model, entries: Iterable[tuple[Selection, Selection, float]]
) -> FrequencyPolicy:
    """From (available, selected, frequency). Repeats are added up and idling is left out."""
    merged: dict[Selection, dict[Selection, float]] = defaultdict(lambda: defaultdict(float))
    for up, selection, frequency in entries:
        if selection and frequency > 0:
            merged[up][selection] += float(frequency)
    choices: list[Choice] = []
    for up, row in merged.items():
        available = model.source_names(up)
        choices += [Choice(available, model.source_names(s), row[s]) for s in sorted(row)]
    return FrequencyPolicy(model, tuple(choices))


def priority_policy(model: Model, orders: Iterable[tuple[Sequence[int], float]]) -> Policy:
    """From (sources in order of priority, probability), spelt out where the sets are few."""
    merged: dict[tuple[int, ...], float] = defaultdict(float)
    for order, probability in orders:
        if len(order) and probability > 0:
            merged[tuple(map(int, order))] += float(probability)
    law = model.availability
    if not isinstance(law, ListedAvailability) and law.set_count > MAX_LISTED_SETS:
        named = (Priority(model.source_names(order), p) for order, p in merged.items())
        return PriorityPolicy(model, tuple(named))
    listed = law.listed()
    selections = [_selected_by_set(model, np.array(order), listed.sets) for order in merged]
    entries = (
        (up, by_set[z], chance * probability)
        for z, (up, chance) in enumerate(zip(listed.members, listed.probabilities, strict=True))
        for by_set, probability in zip(selections, merged.values(), strict=True)
    )
    return frequency_policy(model, entries)


def _typed_choice(model: Model, key: Any, share: Any) -> tuple[Selection, float]:
    chance = float(values.chances(f"policy: {key}", share, dimensions=(0,)))
    if isinstance(key, str):
        key = [key] if key in model.sources else [name.strip() for name in key.split("+")]
    with located("policy"):
        action = model.selection(key)
    if not is_allowed(model, tuple(range(len(model.sources))), action):
        names = " + ".join(model.source_names(action))
        raise InputError(f"policy: no action reads {names} in a slot. Use the model's actions.")
    return action, chance
