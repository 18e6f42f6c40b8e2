"""A policy for each state of one hypothesis. A test follows that of the likeliest state."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, NoReturn

import numpy as np

from regionlab.model import policy as plain
from regionlab.model.model import Model
from regionlab.model.policy import Policy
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

    def selections_when(self, up: plain.Selection) -> NoReturn:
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


def mixture(policies: Sequence[Policy], shares: Iterable[float]) -> Policy:
    """`policy.mixture`, state by state."""
    first, shares = policies[0], list(shares)
    if not isinstance(first, PolicyByState):
        return plain.mixture(policies, shares)
    mixed = {u: plain.mixture([under(p, u) for p in policies], shares) for u in first.policies}
    return PolicyByState(first.model, mixed)


def policy_from_json(model: Model, rows: Sequence[Any], states: Sequence[str]) -> Policy:
    """The inverse of `to_json`, for a policy that serves these states, together or each alone."""
    if not any(isinstance(row, Mapping) and "state" in row for row in rows):
        return plain.policy_from_json(model, rows)
    are_tables = all(isinstance(row, Mapping) and type(row.get("policy")) is list for row in rows)
    if not are_tables or [row.get("state") for row in rows] != list(states):
        raise InputError(
            f'a policy is a list of {{"state", "policy"}}, for {short_list(states)}. Write it so.'
        )
    policies = {row["state"]: plain.policy_from_json(model, row["policy"]) for row in rows}
    return PolicyByState(model, policies)
