"""A policy for each state of a hypothesis, and what serves policies with or without states."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, NoReturn

import numpy as np

from regionlab.model import values
from regionlab.model.model import Model, Selection
from regionlab.model.policy import (
    FrequencyPolicy,
    Policy,
    Priority,
    PriorityPolicy,
    frequency_policy,
    priority_policy,
)
from regionlab.model.values import Floats
from regionlab.support.errors import InputError, located, unknown
from regionlab.support.text import short_list


@dataclass(frozen=True, repr=False)
class PolicyByState(Policy):
    """What to read under each state of a hypothesis. `policy["drip"]` is one state's policy.

    Its `usage` and `spending` are the most under any state. In `exponents`, the row of each state
    is that of its own policy, and those of other hypotheses are 0.

    Attributes:
        policies: By the name of the state.
    """

    policies: Mapping[str, Policy]

    def __getitem__(self, state: str) -> Policy:
        if state not in self.policies:
            raise unknown("state", state, self.policies)
        return self.policies[state]

    def selection_rates(self) -> NoReturn:
        example = next(iter(self.policies))
        raise InputError(f"this is a policy for each state. Take one, as policy[{example!r}].")

    def selections_when(self, up: Selection) -> NoReturn:
        self.selection_rates()

    def usage(self) -> Floats:
        return np.max([policy.usage() for policy in self.policies.values()], axis=0)

    def spending(self) -> Floats:
        return np.max([policy.spending() for policy in self.policies.values()], axis=0)

    def exponents(self) -> Floats:
        return np.array([self.exponents_for(state) for state in self.model.states])

    def exponents_for(self, declared: int | str) -> Floats:
        state = declared if isinstance(declared, str) else self.model.states[declared]
        if state not in self.policies:
            return np.zeros(len(self.model.states))
        return self.policies[state].exponents_for(state)

    def require_feasible(self) -> None:
        for state, policy in self.policies.items():
            with located(f"state {state!r}"):
                policy.require_feasible()

    def to_json(self) -> list[dict[str, Any]]:
        return [{"state": state, "policy": p.to_json()} for state, p in self.policies.items()]

    def rules_in_words(self) -> list[str]:
        return [
            f"if {state}: {rule}"
            for state, policy in self.policies.items()
            for rule in policy.rules_in_words() or ["idle"]
        ]

    def _summary(self) -> str:
        return f"one for each of {short_list(self.policies)}"


def for_states(states: Sequence[int], policies: Sequence[Policy]) -> Policy:
    """One policy for each of these states. A lone policy stands for itself."""
    model = policies[0].model
    if len(policies) == 1:
        return policies[0]
    return PolicyByState(model, {model.states[u]: p for u, p in zip(states, policies, strict=True)})


def under(policy: Policy, state: str) -> Policy:
    """The plain policy that is followed when this state is true."""
    return policy[state] if isinstance(policy, PolicyByState) else policy


def sampling_summaries(policy: Policy) -> list[str]:
    """The commonest selections on a line, for each state if there is a policy for each."""
    if not isinstance(policy, PolicyByState):
        return [policy._summary()]
    return [f"if {state}: {own._summary()}" for state, own in policy.policies.items()]


def mixture(policies: Sequence[Policy], shares: Iterable[float]) -> Policy:
    """In each slot, follow one of these policies, all of one kind, drawn with these shares."""
    first, shares, model = policies[0], list(shares), policies[0].model
    if isinstance(first, PolicyByState):
        mixed = {u: mixture([under(p, u) for p in policies], shares) for u in first.policies}
        return PolicyByState(model, mixed)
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


def policy_from_json(model: Model, rows: Sequence[Any], states: Sequence[str] = ()) -> Policy:
    """The inverse of `to_json`. It checks the names, but not feasibility.

    There may be a policy for each of `states`.
    """
    if states and any(isinstance(row, Mapping) and "state" in row for row in rows):
        are_tables = all(isinstance(r, Mapping) and type(r.get("policy")) is list for r in rows)
        if not are_tables or [row.get("state") for row in rows] != list(states):
            form = f'{{"state", "policy"}}, for {short_list(states)}'
            raise InputError(f"a policy is a list of {form}. Write it so.")
        return PolicyByState(
            model, {r["state"]: policy_from_json(model, r["policy"]) for r in rows}
        )
    try:
        if rows and "priority" in rows[0]:
            return PriorityPolicy(model, tuple(_order(model, row) for row in rows))
        entries = [
            (model.selection(r["available"]), model.selection(r["select"]), _share(r, "frequency"))
            for r in rows
        ]
    except (KeyError, TypeError):
        form = '{"available", "select", "frequency"}, or of {"priority", "probability"}'
        raise InputError(f"a policy is a list of {form}. Write it so.") from None
    return frequency_policy(model, entries)


def _order(model: Model, row: Mapping[str, Any]) -> Priority:
    positions = map(model.source_index, values.names("priority", row["priority"]))
    return Priority(model.source_names(positions), _share(row, "probability"))


def _share(row: Mapping[str, Any], key: str) -> float:
    if (value := values.number(key, row[key])) < 0:
        raise InputError(f"{key}: {value:g} is not allowed. Use 0 or more.")
    return value
