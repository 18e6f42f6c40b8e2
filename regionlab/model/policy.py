"""Sampling policies: points β of the constraint set C, in the user's names."""

from abc import ABC, abstractmethod
from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from regionlab.model import values
from regionlab.model.availability import MAX_LISTED_SETS, ListedAvailability
from regionlab.model.coordinates import selections_within
from regionlab.model.model import Model, Selection
from regionlab.model.policy_text import sampling_summary, spelt_out
from regionlab.model.values import Floats
from regionlab.support.displayed import Displayed, Report
from regionlab.support.errors import InputError
from regionlab.support.text import number

FEASIBILITY_TOLERANCE = 1e-9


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
    """Whatever share of the slots a policy leaves over is spent idle."""

    model: Model

    @abstractmethod
    def selection_rates(self) -> dict[Selection, float]:
        """Parts whose divergences add up to this policy's, and how often each is sampled."""

    @abstractmethod
    def to_json(self) -> list[dict[str, Any]]: ...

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
        nothing = np.zeros((len(self.model.hypotheses),) * 2)
        return sum((rate * self.model.divergences(part) for part, rate in rates if rate), nothing)

    def require_feasible(self) -> None:
        """Raise an `InputError` that names the first constraint of C which this policy breaks."""
        for (name, budget), spent in zip(self.model.budgets.items(), self.spending(), strict=True):
            if spent > budget.rate * (1 + FEASIBILITY_TOLERANCE):
                raise InputError(
                    f"the policy spends {spent:.9g} per slot of budget {name!r}, whose rate is "
                    f"{budget.rate:.9g}. Sample less."
                )

    @abstractmethod
    def rules_in_words(self) -> list[str]: ...

    def idle_share(self) -> float | None:
        """The share of slots in which nothing is read. None where rates are kept by source."""
        return None

    def _report(self) -> Report:
        return ["Policy, as shares of all slots:", *spelt_out(self).splitlines()]

    def _summary(self) -> str:
        return sampling_summary(self)


@dataclass(frozen=True, repr=False)
class FrequencyPolicy(Policy):
    choices: tuple[Choice, ...]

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
            if not _is_allowed(self.model, up, selection):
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
    orders: tuple[Priority, ...]

    def selection_rates(self) -> dict[Selection, float]:
        usage = np.zeros(len(self.model.sources))
        for order in self.orders:
            sources = np.array([*map(self.model.source_index, order.priority)], dtype=np.int64)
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


def set_probability(model: Model, up: Selection) -> float:
    """α_z: the chance that exactly these sources are up."""
    row = np.zeros(len(model.sources), dtype=bool)
    row[list(up)] = True
    return model.availability.probability(row)


def _is_allowed(model: Model, up: Selection, selection: Selection) -> bool:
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
    entries = []
    for row, chance in zip(listed.sets.tolist(), listed.probabilities.tolist(), strict=True):
        up = tuple(source for source, is_up in enumerate(row) if is_up)
        for order, probability in merged.items():
            taken = [source for source in order if row[source]][: model.max_sources]
            entries.append((up, tuple(sorted(taken)), chance * probability))
    return frequency_policy(model, entries)


def mixture(policies: Sequence[Policy], shares: Iterable[float]) -> Policy:
    """In each slot, follow one of these policies, all of one kind, drawn with these shares."""
    model = policies[0].model
    choices, orders = [], []
    for policy, share in zip(policies, shares, strict=True):
        if isinstance(policy, FrequencyPolicy):
            for c in policy.choices:
                up, selection = model.selection(c.available), model.selection(c.select)
                choices.append((up, selection, share * c.frequency))
        elif isinstance(policy, PriorityPolicy):
            for o in policy.orders:
                orders.append(([*map(model.source_index, o.priority)], share * o.probability))
    if choices and orders:
        raise InputError("frequencies and priority orders cannot be mixed. Use one kind.")
    return priority_policy(model, orders) if orders else frequency_policy(model, choices)


def policy_from_json(model: Model, rows: Sequence[Mapping[str, Any]]) -> Policy:
    """The inverse of `Policy.to_json`. It checks the names, but not feasibility."""

    def share(row: Mapping[str, Any], key: str) -> float:
        value = values.number(key, row[key])
        values.require(key, value, value >= 0, "Use 0 or more.")
        return value

    try:
        if rows and "priority" in rows[0]:
            orders = [
                (values.names("priority", r["priority"]), share(r, "probability")) for r in rows
            ]
            for names, _ in orders:
                model.selection(names)
            return PriorityPolicy(model, tuple(Priority(*order) for order in orders))
        entries = [
            (model.selection(r["available"]), model.selection(r["select"]), share(r, "frequency"))
            for r in rows
        ]
    except (KeyError, TypeError):
        raise InputError(
            'a policy is a list of {"available", "select", "frequency"}, '
            'or of {"priority", "probability"}. Write it so.'
        ) from None
    return frequency_policy(model, entries)
