"""The engineer's question: a quick or cheap test that meets given error probabilities."""

import math
from collections.abc import Mapping
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np

from regionlab.model.assumptions import axis_kinds
from regionlab.model.model import A_MODEL, Model
from regionlab.model.values import Floats
from regionlab.sequential.catalogue import RuleLike, follows_policies
from regionlab.sequential.designing.calibration import CONFIDENCE, calibrated
from regionlab.sequential.designing.targets import UnreachableError
from regionlab.sequential.goals import ErrorGoal, Errors, error_goal
from regionlab.sequential.limits import case_draws, largest_leads
from regionlab.sequential.procedure import SequentialTest
from regionlab.sequential.reports import design_report, promise_of
from regionlab.sequential.sampling.policies import CappedExponents, own_exponents
from regionlab.sequential.saving import save_test
from regionlab.sequential.simulator.batches import CALIBRATION, Simulator, asymptotic_times
from regionlab.sequential.simulator.estimates import counted_interval
from regionlab.sequential.simulator.kernel import require_same_shape
from regionlab.sequential.simulator.result import Simulation
from regionlab.sequential.states import by_state, over_states, states_as_hypotheses
from regionlab.sequential.stopping import TIE
from regionlab.sequential.words import duration
from regionlab.support.displayed import Displayed, Report
from regionlab.support.errors import InputError
from regionlab.support.files import PathLike, attributes_as_json
from regionlab.support.progress import report_progress
from regionlab.support.public import public
from regionlab.support.spelling import option

# Under other laws, a count misses its goal if it would be this unlikely had the goal been met.
DOUBT = 1e-3


@dataclass(frozen=True, eq=False, kw_only=True)
class Design(Displayed):
    """A test that meets the error probabilities, and what it takes.

    Attributes:
        goal: The errors that were asked for.
        simulation: The test's simulated time, cost and errors under each truth.
        confidence: None if the thresholds prove the errors. If they were calibrated, the
            confidence with which all the errors are met.
        misspecified: The same test simulated under the other laws, if any were given.
    """

    goal: ErrorGoal
    simulation: Simulation
    confidence: float | None = None
    misspecified: Simulation | None = None

    @property
    def test(self) -> SequentialTest:
        """The test itself, for `LiveTest`."""
        return self.simulation.test

    @property
    def errors(self) -> Floats:
        """By [declared, truth], the probability that each error is allowed."""
        if self.goal.bounds_average:
            return np.minimum(self.goal.pairs, np.exp(-np.maximum(self.test.thresholds, 0)))
        return self.goal.allowed()

    @cached_property
    def asymptotic_time(self) -> Floats:
        """By truth, its thresholds over its exponents, in slots. `simulation` has the real time."""
        return over_states(self.test.model, np.maximum, asymptotic_times(self.test))

    @property
    def notes(self) -> tuple[str, ...]:
        """Cautions about the result, one sentence each."""
        return self.simulation.notes

    @cached_property
    def violations(self) -> tuple[str, ...]:
        """What speaks against the test, one sentence each."""
        if self.misspecified is None:
            return self.simulation.violations
        others = (*_missed_errors(self.goal, self.misspecified), *self.misspecified.breaches)
        return (*self.simulation.violations, *(f"Other laws: {each}" for each in others))

    @property
    def achieved(self) -> bool:
        """Whether the errors are met, every run ended, and every budget holds in the mean."""
        return not self.violations

    def save(self, path: PathLike) -> None:
        """Write the test as JSON, for `LiveTest.load` and `replay`."""
        save_test(self.test, path)

    def to_json(self) -> dict[str, Any]:
        """The simulation's keys, and what was asked for."""
        document, allowed = self.simulation.to_json(), self.errors
        pairs = allowed[~np.eye(len(allowed), dtype=bool)].tolist()
        for row, probability in zip(document["errors"], pairs, strict=True):
            row["allowed_probability"] = probability
        own = "achieved", "violations", "confidence", "asymptotic_time", "misspecified"
        document |= attributes_as_json(self, *own)
        return document | {"format": "regionlab.design/1", "allowed_error": self.goal.overall}

    def __repr__(self) -> str:
        return f"<Design that takes {duration(self.simulation.average_time)} on average>"

    def _report(self, full: bool = False) -> Report:
        return design_report(self, full=full)


def design(
    model: Model,
    error: Errors,
    *,
    calibrate: bool = False,
    under: Model | None = None,
    trials: int | None = None,
    seed: int | np.random.Generator = 0,
    client: Any = None,
    cores: int | None = None,
    **choices: Any,
) -> Design:
    """`regionlab.design` for known laws: `design_test` with these `choices`, simulated."""
    require_same_shape(model, under)
    report_progress("Finding the policies")
    test = design_test(model, error, **choices)
    goal = error_goal(model, error, test.prior)
    simulator = Simulator(test, trials=trials, seed=seed, client=client, cores=cores)
    simulation = calibrated(simulator, goal) if calibrate else simulator.measure()
    if _never_declared(simulation):  # More runs must agree, however few were asked for.
        again = replace(simulator, test=simulation.test, trials=None).measure(CALIBRATION)
        for name in _never_declared(again):
            allowing, remedy = _limits_in_words(test)
            raise UnreachableError(
                f"with the readings that {allowing}, {name!r} was declared in none of "
                f"{again.trials:,} runs in which it was true. Ask for a larger error, or {remedy}."
            )
    others = None
    if under is not None:
        others = replace(simulator, test=simulation.test, under=under).measure()
    confidence = CONFIDENCE if calibrate else None
    return Design(goal=goal, simulation=simulation, confidence=confidence, misspecified=others)


@public(model=A_MODEL)
def design_test(
    model: Model,
    error: Errors,
    *,
    prior: Any = None,
    rule: RuleLike | None = None,
    minimize: str | None = None,
    deadline: int | None = None,
    cap: Mapping[str, float] | None = None,
    trust_laws: bool = False,
) -> SequentialTest:
    """A test that is proved to err at most this often, and keeps the budgets. Nothing is simulated.

    Args:
        model: The model, whose laws are taken for known.
        error: A number bounds the chance of any wrong decision, under each truth. A mapping has
            that number under "*", and may bound pairs: `{"*": 1e-3, "ok|leak": 1e-9}`. The key
            "*|*" bounds each pair on its own. A probability of 1 waives a pair.
        prior: "uniform", "data" (a fitted model's class shares), or a probability for each
            hypothesis. The number then bounds the average error.
        rule: What to sample: "weighted-pairs" (the default), "leader", "chernoff", "ejs",
            "mutual-information", "bhattacharyya" or "open-loop"; a function of `Evidence`; or one
            policy to follow throughout, such as `{"a": 0.5, "b": 0.5}`.
        minimize: "time" (the default), or the name of the budget to spend least of.
        deadline: The most slots that one run may take. It ends undecided rather than pass them.
        cap: By budget, the most that one run may spend, such as `{"fees": 20}`. Likewise.
        trust_laws: Accept a model that was fitted to data, and take its laws for known.

    Raises:
        UnreachableError: If nothing separates a pair, or the readings, slots or money allowed are
            too few.

    Examples:
        >>> import regionlab as rl
        >>> rl.design_test(rl.load("chernoff"), {"*|*": 1e-3}).thresholds.round(2).tolist()[0]
        [0.0, 6.91, 6.91]
    """
    if model.estimate and not trust_laws:
        raise InputError(
            "this model was fitted to data, so bounds from its laws need not hold on real cases. "
            f"Use `design` with its table, or give {option('trust_laws', True)} if they are known."
        )
    goal = error_goal(model, error, prior)
    model.require_readings()
    thresholds = goal.thresholds()
    wanted = by_state(model, (thresholds > 0) | goal.bounds_average & goal.counted)
    _require_separated(model, wanted)
    test = SequentialTest(
        model, None, thresholds, rule=rule, prior=goal.prior, odds=goal.odds(), minimize=minimize,
        deadline=deadline, cap=cap, promise=promise_of(goal, None),
    )  # fmt: skip
    if test.is_limited:
        _require_enough_readings(test)
    if follows_policies(test.rule):
        for m, theta in np.argwhere(wanted & (own_exponents(test.policies) == 0)):
            raise UnreachableError(
                f"the policy reads nothing that separates {model.states[m]!r} from "
                f"{model.states[theta]!r}, so runs would never end. Give a share to a source that "
                "does, or use the default rule."
            )
    elif (test.aim > 0).any():
        # A greedy rule tends to these policies as the errors vanish, and may choose among them.
        test = test.replace(policies=CappedExponents(model, test.state_aim).ray_policies())
        if minimize is None and deadline is None and cap and isinstance(test.rule, str):
            test = test.replace(minimize=_cap_too_low_for_haste(test))
    return test


def _cap_too_low_for_haste(test: SequentialTest) -> str | None:
    """A budget whose cap the quickest test would usually reach, with no free source to go on with.
    The cheapest test then decides more cases."""
    model, times = test.model, asymptotic_times(test)
    spending = np.array([policy.spending() for policy in test.policies])
    needed = (spending * np.where(times < np.inf, times, 0)[:, None]).max(axis=0)
    for name, most, costs in zip(model.budgets, needed, model.costs, strict=True):
        if most > test.cap.get(name, np.inf) and costs.all():
            return name
    return None


def _require_separated(model: Model, wanted: Any) -> None:
    separated = axis_kinds(states_as_hypotheses(model))[0]
    for group, _ in case_draws(model, model.readings):  # Its members count together over slots.
        separated |= group.law.divergences > 0
    for pair in np.argwhere(wanted & ~separated):
        state, rival = (model.states[each] for each in pair)
        one, other = (model.hypotheses[each] for each in model.hypothesis_of[pair])
        raise UnreachableError(
            f"nothing that can be sampled separates {state!r} from {rival!r}. Add a source or a "
            f'budget, or waive both errors with "{one}|{other}=1" and "{other}|{one}=1".'
        )


def _require_enough_readings(test: SequentialTest) -> None:
    names, most = test.model.hypotheses, largest_leads(test)
    is_same = np.eye(len(names), dtype=bool)
    shortfalls = np.where(is_same, -np.inf, test.thresholds - most)
    doubts = np.where(is_same, -np.inf, test.log_prior - test.log_prior[:, None] - most)
    for m, rival in enumerate(shortfalls.argmax(axis=1).tolist()):
        needed, remedy = "and the other rivals add to the doubt", "Ask for a larger error"
        if shortfalls[m, rival] > TIE:
            needed = f"where {test.thresholds[m, rival]:.3g} are needed"
            if test.odds is None and most[m, rival] > 0:
                remedy = f"Allow that error more than {math.exp(-most[m, rival]):.2g}"
        elif test.odds is None or -np.logaddexp.reduce(doubts[m]) + TIE >= test.odds[m]:
            continue
        allowing, other_remedy = _limits_in_words(test)
        raise UnreachableError(
            f"{names[m]!r} could never be declared. All the readings that {allowing} put it at "
            f"most {most[m, rival]:.3g} nats ahead of {names[rival]!r}, {needed}. "
            f"{remedy}, or {other_remedy}."
        )


def _never_declared(simulation: Simulation) -> list[str]:
    """The hypotheses that no state of theirs led to, and whose runs mostly ended undecided. The
    readings may be enough against each rival, but not against all at once."""
    model, states = simulation.model, simulation.states
    return [
        name
        for m, name in enumerate(model.hypotheses)
        if 2 * simulation.undecided[m] > 1
        and not any(states[s].declared[m] for s in model.states_of(m))
    ]


def _limits_in_words(test: SequentialTest) -> tuple[str, str]:
    """What limits the readings, and how to get more."""
    bounds = [name for name in ("deadline", "cap") if getattr(test, name)]
    if not bounds:
        return "the model allows", "add sources"
    return f"fit within the {' and the '.join(bounds)}", f"raise {' or '.join(map(option, bounds))}"


def _missed_errors(goal: ErrorGoal, simulation: Simulation) -> list[str]:
    """Where the counted errors are clearly above the goal."""
    model, trials, checks = simulation.model, simulation.trials, []
    for runs, truth in zip(simulation.states, model.hypothesis_of.tolist(), strict=True):
        for declared, allowed in goal.bounds_under(truth):
            is_named = len(declared) == 1 and allowed == goal.pairs[declared[0], truth]
            label = f"{model.hypotheses[declared[0]]}|{runs.truth}"
            label = label if is_named else f"the error under {runs.truth!r}"
            checks.append((label, runs.declared[declared].sum(), allowed))
    if goal.overall is not None and goal.prior is not None:
        checks.append(("the average error", simulation.average_sample().wrong, goal.overall))
    return [
        f"{label} is {count / trials:.2g}, above {allowed:.3g}."
        for label, count, allowed in checks
        if counted_interval(count, trials, DOUBT / len(model.states))[0] > allowed
    ]
