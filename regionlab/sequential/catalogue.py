"""The sampling rules by name, and the other ways in which a caller may give one."""

import importlib
import pkgutil
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from types import ModuleType
from typing import Any

import numpy as np

from regionlab.model.model import Model, Selection
from regionlab.model.policy import Policy, is_allowed
from regionlab.model.values import Floats
from regionlab.sequential import rules
from regionlab.sequential.sampling.actions import action_tables
from regionlab.sequential.sampling.sampler import Sampler, Situation, Stage
from regionlab.sequential.states import mixed
from regionlab.sequential.stopping import leader_of
from regionlab.support.errors import InputError, located, unknown

DEFAULT_RULE, LEADER_RULE, OPEN_LOOP = "weighted-pairs", "leader", "open-loop"
RULE_NAMES = tuple(each.name.replace("_", "-") for each in pkgutil.iter_modules(rules.__path__))
OWN_RULE_NANOSECONDS = 40_000


@dataclass(frozen=True, eq=False)
class Evidence:
    """What a sampling rule of your own is told at the start of a slot.

    The rule is a function from this to the sources to read: a name, several names, or none. Give
    it to `design` or `simulate` as `rule=`.

    Attributes:
        model: The model. Arrays are in the order of its hypotheses.
        scores: Each hypothesis's log-likelihood in nats, plus the log of its prior if the test
            has one, less the largest.
        leader: The hypothesis with the highest score.
        state_scores: Likewise for each state, with the log of its share added.
        available: The sources that are up, have readings left, and fit under any cap.
        slots: How many slots have passed.
        random: Draw from this, so that one seed gives one result.

    Examples:
        >>> import regionlab as rl
        >>> def rule(evidence):
        ...     return "swab" if evidence.leader == "viral" or evidence.slots % 2 else "culture"
        >>> rl.design(rl.load("chernoff"), 0.1, rule=rule, trials=20).achieved
        True
    """

    model: Model
    scores: Floats
    leader: str
    state_scores: Floats
    available: tuple[str, ...]
    slots: int
    random: np.random.Generator
    _used: Floats

    @property
    def posterior(self) -> Floats:
        """The probability of each hypothesis, from the test's prior or else a uniform one."""
        return np.exp(self.scores - np.logaddexp.reduce(self.scores))

    @property
    def readings(self) -> dict[str, int]:
        """How often each source has been read."""
        return dict(zip(self.model.sources, map(int, self._used), strict=True))

    @property
    def spent(self) -> dict[str, float]:
        """What each budget has been charged so far."""
        return dict(zip(self.model.budgets, self.model.spending(self._used).tolist(), strict=True))


OwnRule = Callable[[Evidence], str | Iterable[str] | None]
# A policy, or one typed as shares of the slots, such as {"a": 0.5, "b": 0.5}.
PolicyLike = Policy | Mapping[Any, float]
# A rule's name, a function, or one policy to follow throughout.
RuleLike = str | OwnRule | PolicyLike


class _Checked(tuple[Policy, ...]):
    """Policies that are known to be feasible. Checking those of 256 hypotheses takes seconds."""


def rule_module(name: str) -> ModuleType:
    return importlib.import_module(f"{rules.__name__}.{name.replace('-', '_')}")


def follows_policies(rule: str | OwnRule) -> bool:
    return isinstance(rule, str) and bool(rule_module(rule).FOLLOWS_POLICIES)


def resolve_rule(
    model: Model, rule: RuleLike | None
) -> tuple[str | OwnRule, tuple[Policy, ...] | None]:
    """The rule's name or function, and its policies if they came with it."""
    if rule is None or isinstance(rule, str):
        if rule and rule not in ("default", *RULE_NAMES):
            raise unknown("rule", rule, ["default", *RULE_NAMES])
        return rule if rule in RULE_NAMES else DEFAULT_RULE, None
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
    policy = Policy.from_shares(model, given) if isinstance(given, Mapping) else given
    if not isinstance(policy, Policy):
        raise InputError('this is not a policy. Take one from `optimize`, or type {"a": 0.5}.')
    if policy.model is not model and policy.model != model:
        raise InputError("it was made for another model. Compute it for this one.")
    policy.require_feasible()
    return policy


def own_sampler(model: Model, rule: OwnRule) -> Sampler:
    """A user's function runs in the same loops as the other rules, uncompiled."""
    parts = action_tables(model)[1]
    numbers = {part.members: number for number, part in enumerate(parts)}

    def take(tables: None, scratch: None, worth: Any, state: Situation, random: Any, _: int) -> int:
        scores, up = mixed(model, state.scores), tuple(np.flatnonzero(state.up).tolist())
        leader, top = model.hypotheses[leader_of(scores)], scores.max()
        standing = scores - top, leader, state.scores - top
        available, used = model.source_names(up), state.used.copy()
        answer = rule(Evidence(model, *standing, available, state.slots, random, used))
        with located("the rule's selection"):
            chosen = model.selection_laws(_checked_selection(model, answer, up))
        state.chosen[: len(chosen)] = [numbers[part.members] for part in chosen]
        return len(chosen)

    cost = OWN_RULE_NANOSECONDS + 1000 * len(model.states)
    unassessed = Stage(lambda *_: 0)
    return Sampler(unassessed, Stage(take), parts, cost, is_compiled=False)


def _checked_selection(model: Model, answer: Any, up: Selection) -> Selection:
    if not isinstance(answer, Iterable | None):
        raise InputError(f"{answer!r} names no source. Return a name, or a list of names.")
    names = [] if answer is None else [answer] if isinstance(answer, str) else list(answer)
    selection = model.selection(names)
    if not set(selection) <= set(up):
        raise InputError(f"{names} are not all available now. Choose among `evidence.available`.")
    if not is_allowed(model, up, selection):
        raise InputError(f"no action reads {names} in one slot. Keep to the model's actions.")
    return selection
