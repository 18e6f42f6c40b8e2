"""The sampling rules by name, and the other ways in which a caller may give one."""

import importlib
import pkgutil
from collections.abc import Mapping, Sequence
from types import ModuleType
from typing import Any

from regionlab.model.model import Model
from regionlab.model.policy import Policy, typed_policy
from regionlab.sequential import rules
from regionlab.sequential.own_rule import OwnRule
from regionlab.support.errors import InputError, located, unknown

DEFAULT_RULE, LEADER_RULE, OPEN_LOOP = "weighted-pairs", "leader", "open-loop"
RULE_NAMES = tuple(each.name.replace("_", "-") for each in pkgutil.iter_modules(rules.__path__))

# A policy, or one typed as shares of the slots, such as {"a": 0.5, "b": 0.5}.
PolicyLike = Policy | Mapping[Any, float]
# A rule's name, a function, or one policy to follow throughout.
RuleLike = str | OwnRule | PolicyLike


class _Checked(tuple[Policy, ...]):
    """Policies that are known to be feasible. Checking those of 256 hypotheses takes seconds."""


def rule_name(name: str) -> str:
    name = DEFAULT_RULE if name == "default" else name
    if name not in RULE_NAMES:
        raise unknown("rule", name, ["default", *RULE_NAMES])
    return name


def rule_module(name: str) -> ModuleType:
    return importlib.import_module(f"{rules.__name__}.{rule_name(name).replace('-', '_')}")


def follows_policies(rule: str | OwnRule) -> bool:
    return isinstance(rule, str) and bool(rule_module(rule).FOLLOWS_POLICIES)


def resolve_rule(
    model: Model, rule: RuleLike | None
) -> tuple[str | OwnRule, tuple[Policy, ...] | None]:
    """The rule's name or function, and its policies if they came with it."""
    if rule is None or isinstance(rule, str):
        return rule_name(rule or "default"), None
    if isinstance(rule, Policy | Mapping):
        return OPEN_LOOP, feasible_policies(model, rule)
    if not callable(rule):
        raise InputError(
            f"rule: a {type(rule).__name__} cannot be used here. Give a name such as "
            '"leader", a function, or a policy such as {"a": 0.5, "b": 0.5}.'
        )
    return rule, None


def feasible_policies(
    model: Model, policies: Sequence[PolicyLike] | PolicyLike
) -> tuple[Policy, ...]:
    """One policy of this model for each state, each a point of C. A lone one serves all."""
    count, each = len(model.states), "state" if model.has_states else "hypothesis"
    if isinstance(policies, _Checked) and policies[0].model is model:
        return policies
    if isinstance(policies, Policy | Mapping):
        with located("policy"):
            return _Checked([_feasible(model, policies)] * count)
    if not isinstance(policies, Sequence) or len(policies) != count:
        raise InputError(f"policies: give a list of {count}, one per {each} in model order.")
    checked = []
    for name, policy in zip(model.states, policies, strict=True):
        with located(f"policies, {name!r}"):
            checked.append(_feasible(model, policy))
    return _Checked(checked)


def _feasible(model: Model, given: Any) -> Policy:
    policy = typed_policy(model, given) if isinstance(given, Mapping) else given
    if not isinstance(policy, Policy):
        raise InputError('this is not a policy. Take one from `optimize`, or type {"a": 0.5}.')
    if policy.model is not model and policy.model != model:
        raise InputError("it was made for another model. Compute it for this one.")
    policy.require_feasible()
    return policy
