"""A sequential test, written out in full: what to sample, and when to stop."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from inspect import signature
from typing import Any

import numpy as np

from regionlab.model import values
from regionlab.model.model import A_MODEL, Group, Model
from regionlab.model.policy import Policy
from regionlab.model.policy_by_state import policy_from_json
from regionlab.model.values import Floats
from regionlab.sequential import catalogue
from regionlab.sequential.catalogue import DEFAULT_RULE, LEADER_RULE, OwnRule, PolicyLike, RuleLike
from regionlab.sequential.goals import prior_shares
from regionlab.sequential.limits import Limits, limits_of
from regionlab.sequential.sampling.actions import can_list_actions
from regionlab.sequential.sampling.budgets import Pace, pace_of
from regionlab.sequential.sampling.policies import CappedExponents
from regionlab.sequential.sampling.sampler import Sampler
from regionlab.sequential.states import are_rivals, by_state, state_starts
from regionlab.sequential.stopping import TIE, Stopping
from regionlab.sequential.words import procedure_report
from regionlab.support.displayed import Displayed, Report
from regionlab.support.errors import InputError, located, require_type, unknown
from regionlab.support.files import attributes_as_json, finite_or_none, strict_json
from regionlab.support.text import short_list

# In a saved test, in place of a rule that was a Python function.
OWN_RULE = "python"
# The arguments that a saved test holds as they are. Earlier formats lack some.
_PLAIN = "prior", "pools_states", "minimize", "deadline", "cap", "weights", "promise", "guesses"
# A proved promise rests on these arguments. A measured one rests on the sampling too.
_STOPPING = {"thresholds", "odds", "prior", "pools_states", "weights", "guesses"}
_SAMPLING = {"rule", "aim", "minimize", "deadline", "cap", "explorations"}


@dataclass(frozen=True)
class Exploration:
    """An exception to the leader rule, for a rival that the leader's policy does little against.

    Attributes:
        leader: A position in `Model.states`.
        rival: Another such position.
        lead: It applies while the leader is less than this many nats ahead of the rival. An
            infinite lead means until the rival is ruled out.
        policy: What to follow meanwhile.
        last: If true, it applies only while no other rival is short of its threshold.
    """

    leader: int
    rival: int
    lead: float
    policy: Policy
    last: bool = False


class SequentialTest(Displayed):
    """A sampling rule and a stopping rule. `design` and `simulate` build one; so can you.

    With S[m, θ] the log-likelihood ratio of m against θ, the test declares the first m that has
    S[m, θ] ≥ thresholds[m, θ] for every θ. So m is declared under θ with probability at most
    exp(−thresholds[m, θ]), whatever is sampled. It ends undecided once the readings that the model,
    the deadline and the caps still allow cannot decide. The built-in rules meet every budget in
    the mean. Where hypotheses have states, S sets the mean likelihood of m's states against that of
    θ's likeliest state, and the bound holds under each state.

    Args:
        model: The model.
        policies: One for each state, or one for all, or None. A policy may be typed as shares
            of the slots, such as `{"a": 0.5, "b": 0.5}`.
        thresholds: A [declared, truth] table in nats, or one number for every pair.
        rule: A rule's name, a function of `Evidence`, or one policy to follow throughout. The
            default is "leader" if policies are given, and otherwise "weighted-pairs".
        aim: The leads, in nats of score, that the rule steers by. They default to the thresholds.
            With 0, sampling does not depend on the thresholds.
        prior: The probability of each hypothesis. A *score* is a log-likelihood plus its log.
        odds: By hypothesis, the log of the posterior odds that it must reach as well.
        pools_states: Set m against the mean likelihood of θ's states, in the thresholds and the
            odds. The bounds then hold only on average over the states, by their shares.
        minimize: The budget to spend least of, in place of time.
        deadline: The most slots that one run may take.
        cap: By budget, the most that one run may spend.
        weights: By source, a factor for its log-likelihoods. Any but 1 voids the bound above.
        promise: What the test was found to do, as JSON. Its "words" are printed.
        explorations: Exceptions to the leader rule.
        guesses: Ignore all this, and declare a hypothesis at random after one idle slot.

    Examples:
        >>> import regionlab as rl
        >>> model = rl.load("chernoff")
        >>> rl.SequentialTest(model, {"swab": 0.5, "culture": 0.5}, thresholds=5).rule
        'leader'
    """

    def __init__(
        self,
        model: Model,
        policies: Sequence[PolicyLike] | PolicyLike | None,
        thresholds: Any,
        *,
        rule: RuleLike | None = None,
        aim: Any = None,
        prior: Any = None,
        odds: Any = None,
        pools_states: bool = False,
        minimize: str | None = None,
        deadline: int | None = None,
        cap: Mapping[str, float] | None = None,
        weights: Mapping[str, float] | None = None,
        promise: Mapping[str, Any] | None = None,
        explorations: Sequence[Exploration] = (),
        guesses: bool = False,
    ) -> None:
        require_type("model", model, *A_MODEL)
        require_type("promise", promise, Mapping | None, "Give a dict.")
        model.require_readings()
        rule = LEADER_RULE if rule is None and policies is not None else rule
        self.model = model
        self.rule, own_policies = catalogue.resolve_rule(model, rule)
        self.prior = prior_shares(model, prior)
        self.odds = None if odds is None else _by_hypothesis(model, odds)
        self.pools_states = bool(pools_states) and len(model.states) > len(model.hypotheses)
        self.minimize = _checked_budget(model, minimize, self.rule)
        self.deadline = None if deadline is None else values.count("deadline", deadline)
        self.cap = _by_name("cap", cap, "budget", model.budgets, values.non_negative)
        self.weights = _by_name("weights", weights, "source", model.sources, values.positive)
        self.promise, self.guesses = promise, bool(guesses)
        self.explorations = tuple(_checked_exploration(model, each) for each in explorations)
        table = _by_pair(model, "thresholds", thresholds)
        if self.odds is not None:  # Odds against all rivals imply as much against each.
            table = np.maximum(table, self.odds[:, None] - self._head_start)
        self.thresholds = _by_pair(model, "thresholds", table)
        self.aim = self.score_thresholds if aim is None else _by_pair(model, "aim", aim)
        self.policies = own_policies or self._checked_policies(policies)

    def __setattr__(self, name: str, value: Any) -> None:
        if name in vars(self):
            raise AttributeError(f"a test cannot be changed. Use test.replace({name}=...).")
        vars(self)[name] = value

    def replace(self, **changes: Any) -> "SequentialTest":
        """A copy with some arguments changed. It samples as this one does, unless `aim` changes.
        It does not repeat a promise that rests on what was changed."""
        arguments = {name: getattr(self, name) for name in signature(SequentialTest).parameters}
        arguments["policies"] = self.policies or None
        promise = dict(self.promise or {})
        if changes.keys() & (_STOPPING | _SAMPLING if promise.get("confidence") else _STOPPING):
            promise.pop("words", None)  # One on cases keeps the rest, which `replay` goes by.
            arguments["promise"] = promise if "errors" in promise else None
        return SequentialTest(**(arguments | changes))

    @property
    def rule_name(self) -> str:
        """The rule's name, or that of its function."""
        return self.rule if isinstance(self.rule, str) else getattr(self.rule, "__name__", OWN_RULE)

    @property
    def log_prior(self) -> Floats:
        """By hypothesis, less the largest. It is 0 without a prior."""
        if self.prior is None:
            return np.zeros(len(self.model.hypotheses))
        return np.log(self.prior / self.prior.max())

    @property
    def first_scores(self) -> Floats:
        """By state, the scores before any reading: the log of its prior and of its share."""
        return self.log_prior[self.model.hypothesis_of] + np.log(self.model.shares)

    @cached_property
    def state_aim(self) -> Floats:
        """`aim` by [state, state], and −∞ between the states of one hypothesis."""
        aim = by_state(self.model, self.aim)
        if not self.pools_states:  # A rival state's small share does not help to pass it.
            aim = np.where(aim > 0, aim - np.log(self.model.shares), aim)
        return np.ascontiguousarray(np.where(are_rivals(self.model), aim, -np.inf))

    @property
    def score_thresholds(self) -> Floats:
        """The thresholds as leads in score, which count the prior."""
        return self.thresholds + self._head_start

    @property
    def state_prior(self) -> Floats:
        """The weight of each state in an average. With no prior, the hypotheses count alike."""
        return np.exp(self.first_scores) / np.exp(self.first_scores).sum()

    @property
    def log_average_bound(self) -> float:
        """What the odds prove of the error under the prior, with each truth in its worst state."""
        if self.odds is None or self.weights or self.pools_states:
            return 0.0
        is_plain = len(self.model.states) == len(self.odds)
        return -float(np.logaddexp(0 if is_plain else -np.inf, self.odds.min()))

    def weight_of(self, part: Group) -> float:
        """The factor for a part's log-likelihoods: the mean of its sources' weights."""
        names = self.model.source_names(part.members)
        return sum(self.weights.get(name, 1.0) for name in names) / len(names)

    @property
    def is_limited(self) -> bool:
        """Whether a run can run out of readings, slots or money, and so end undecided."""
        return self.model.limits_readings or self.deadline is not None or bool(self.cap)

    @cached_property
    def sampler(self) -> Sampler:
        """The rule, ready to run."""
        return self.sampler_for_any_set if self.cap else self._plain_sampler

    @cached_property
    def sampler_for_any_set(self) -> Sampler:
        """The same, for when sources drop out. Fixed policies cannot foresee that, so they fall
        back on a rule that weighs whatever is up, if the model's actions are few enough."""
        sampler = self._plain_sampler
        if not sampler.policies or self.guesses or not (self.cap or can_list_actions(self.model)):
            return sampler
        rule = DEFAULT_RULE if catalogue.follows_policies(self.rule) else self.rule
        fallback = self.replace(rule=rule, policies=None, explorations=())._plain_sampler
        return replace(sampler, fallback=fallback)

    @cached_property
    def _plain_sampler(self) -> Sampler:
        if isinstance(self.rule, str):
            built: Sampler = catalogue.rule_module(self.rule).sampler(self)
            return built
        return catalogue.own_sampler(self.model, self.rule)

    @cached_property
    def stopping(self) -> Stopping:
        """The stopping rule, ready to run."""
        thresholds = np.ascontiguousarray(self.score_thresholds)
        return Stopping(
            lowest=thresholds,
            rise=np.zeros(thresholds.shape),
            rungs=1,
            odds=np.zeros(0) if self.odds is None else np.array(self.odds),
            behind=float(2 * TIE - thresholds.min()),
            starts=state_starts(self.model),
            log_shares=np.log(self.model.shares),
            pools_states=self.pools_states,
        )

    @cached_property
    def limits(self) -> Limits:
        """The bounds on one run, ready to run."""
        return limits_of(self, self.model.readings)

    @cached_property
    def pace(self) -> Pace | None:
        """What keeps the rates whatever is up, if anything is needed."""
        return pace_of(self.model, self.state_aim) if isinstance(self.rule, str) else None

    def to_json(self) -> dict[str, Any]:
        """Everything but the model. Null stands for an infinite threshold or lead."""
        names = self.model.states
        is_usual_aim = np.array_equal(self.aim, self.score_thresholds)
        return attributes_as_json(self, "policies", "thresholds", "odds", *_PLAIN) | {
            "rule": self.rule if isinstance(self.rule, str) else OWN_RULE,
            "aim": None if is_usual_aim else strict_json(self.aim),
            "explorations": [
                {
                    "leader": names[each.leader],
                    "rival": names[each.rival],
                    "lead": finite_or_none(each.lead),
                    "policy": each.policy.to_json(),
                    "last": each.last,
                }
                for each in self.explorations
            ],
        }

    @classmethod
    def from_json(
        cls, model: Model, document: Mapping[str, Any], rule: OwnRule | None = None
    ) -> "SequentialTest":
        """The inverse of `to_json`. A test that was saved with a function needs it as `rule`."""
        saved_rule = document.get("rule", LEADER_RULE)
        if (saved_rule == OWN_RULE) != (rule is not None):
            raise InputError(
                "rule: this test samples by a Python function, which a file cannot hold. "
                "Load it in Python, and give the function as rule=."
                if rule is None
                else f"rule: this test was saved with the rule {saved_rule!r}. Leave rule= out."
            )
        require_type("rule", saved_rule, str, "Give a rule's name.")
        explorations = [
            Exploration(
                model.state_index(each["leader"]),
                model.state_index(each["rival"]),
                np.inf if each["lead"] is None else values.number("lead", each["lead"]),
                policy_from_json(model, each["policy"]),
                bool(each.get("last")),
            )
            for each in document["explorations"]
        ]
        aim, odds = document.get("aim"), document.get("odds")
        return cls(
            model,
            [policy_from_json(model, rows) for rows in document["policies"]] or None,
            _table_from_json(document["thresholds"]),
            rule=rule or saved_rule,
            aim=None if aim is None else _table_from_json(aim),
            odds=None if odds is None else _table_from_json([odds])[0],
            explorations=explorations,
            **{key: document[key] for key in _PLAIN if key in document},
        )

    @property
    def _head_start(self) -> Floats:
        """[m, θ]: the lead in score that the prior alone gives."""
        return self.log_prior[:, None] - self.log_prior

    def _checked_policies(self, given: Any) -> tuple[Policy, ...]:
        model, follows = self.model, catalogue.follows_policies(self.rule)
        if follows and model.limits_readings:
            raise InputError(
                f"rule: {self.rule!r} follows fixed policies, which cannot go on once a source's "
                "readings are used up. Use the default rule, or drop `readings` from the model."
            )
        if given is None and follows:
            leads = np.maximum(self.state_aim, 0 if (self.aim > 0).any() else are_rivals(model))
            make = getattr(catalogue.rule_module(str(self.rule)), "policies", None)
            given = make(model, leads) if make else CappedExponents(model, leads).ray_policies()
        return () if given is None else catalogue.feasible_policies(model, given)

    def _report(self) -> Report:
        return procedure_report(self)

    def _summary(self) -> str:
        return short_list(self.model.hypotheses)


def _by_pair(model: Model, field: str, given: Any) -> Floats:
    count = len(model.hypotheses)
    table = _leads(field, given, (0, 2))
    if table.ndim and table.shape != (count, count):
        raise InputError(f"{field}: give {count} rows of {count}, as [declared, truth].")
    return np.where(np.eye(count, dtype=bool), 0, table)


def _leads(field: str, given: Any, dimensions: tuple[int, ...]) -> Floats:
    """Minus infinity becomes a number that any lead passes, which can be saved and added to."""
    if isinstance(given, float | np.ndarray) and np.asarray(given).dtype == float:
        given = np.maximum(given, -1e50)
    return values.numbers(field, given, dimensions=dimensions, infinite=True)


def _by_hypothesis(model: Model, odds: Any) -> Floats:
    row = _leads("odds", odds, (0, 1))
    if row.ndim and len(row) != len(model.hypotheses):
        raise InputError("odds: give one number, or one for each hypothesis.")
    return np.resize(row, len(model.hypotheses))


def _checked_exploration(model: Model, given: Exploration) -> Exploration:
    require_type("explorations", given, Exploration, "Give a list of Exploration.")
    with located("explorations"):
        if any(each not in range(len(model.states)) for each in (given.leader, given.rival)):
            raise InputError("give the leader and the rival by their positions in `model.states`.")
        return replace(given, policy=catalogue.feasible_policies(model, given.policy)[0])


def _checked_budget(model: Model, minimize: str | None, rule: str | OwnRule) -> str | None:
    if minimize is None or (minimize == "time" and minimize not in model.budgets):
        return None
    if not isinstance(minimize, str) or minimize not in model.budgets:
        with located("minimize"):
            raise unknown("budget", minimize, ["time", *model.budgets])
    if not isinstance(rule, str) or catalogue.follows_policies(rule):
        raise InputError(
            "minimize: only a rule that weighs each source can set it against its price. "
            'Use "weighted-pairs", "ejs", "mutual-information" or "bhattacharyya".'
        )
    return minimize


def _by_name(field: str, given: Any, kind: str, known: Any, check: Any) -> dict[str, float]:
    require_type(field, given, Mapping | None, f"Give a dict of {kind} → number.")
    with located(field):
        for name in (given or {}).keys() - known:
            raise unknown(kind, name, known)
        return {name: float(check(name, x, dimensions=(0,))) for name, x in (given or {}).items()}


def _table_from_json(rows: Any) -> list[list[Any]]:
    return [[np.inf if entry is None else entry for entry in row] for row in rows]
