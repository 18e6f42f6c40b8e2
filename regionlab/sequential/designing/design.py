"""The engineer's question: a quick or cheap test that meets given error probabilities."""

import math
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from regionlab.model.assumptions import axis_kinds
from regionlab.model.model import A_MODEL, Model
from regionlab.model.values import Floats
from regionlab.sequential.capped_exponents import CappedExponents
from regionlab.sequential.catalogue import RuleLike, follows_policies, resolve_rule
from regionlab.sequential.designing.calibration import CONFIDENCE, calibrated
from regionlab.sequential.designing.targets import UnreachableError
from regionlab.sequential.goals import ErrorGoal, Errors, error_goal
from regionlab.sequential.procedure import SequentialTest
from regionlab.sequential.reports.design import design_report, promise_of
from regionlab.sequential.saving import save_test
from regionlab.sequential.simulator.batches import Simulator
from regionlab.sequential.simulator.draws import require_same_shape
from regionlab.sequential.simulator.estimates import counted_interval
from regionlab.sequential.simulator.measuring import measure, trials_for
from regionlab.sequential.simulator.result import Simulation
from regionlab.sequential.simulator.runs import Runner, slot_cap
from regionlab.sequential.stopping import can_be_declared
from regionlab.support.displayed import Displayed, Report
from regionlab.support.errors import InputError, require_type
from regionlab.support.files import PathLike, finite_or_none
from regionlab.support.progress import Progress, report_progress
from regionlab.support.public import public
from regionlab.support.spelling import option

# At moderate errors a run overshoots its thresholds, and spends time behind wrong leaders.
EXTRA_SLOTS = 10
# Small thresholds are soon reached by chance, but a run may then wait for one rare reading.
PATIENCE = 10
# The cheapest test may take a thousand times as long as the quickest, on a source that is free.
CHEAP_PATIENCE = 10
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
        return _asymptotic_times(self.test)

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
        return document | {
            "format": "regionlab.design/1",
            "achieved": self.achieved,
            "violations": list(self.violations),
            "allowed_error": self.goal.overall,
            "confidence": self.confidence,
            "asymptotic_time": [*map(finite_or_none, self.asymptotic_time)],
            "misspecified": self.misspecified and self.misspecified.to_json(),
        }

    def __repr__(self) -> str:
        return f"<Design that takes {self.simulation.average_time.mean:.4g} slots on average>"

    def _report(self, full: bool = False) -> Report:
        return design_report(self, full=full)


@public(model=A_MODEL)
def design(
    model: Model,
    error: Errors,
    *,
    prior: Any = None,
    rule: RuleLike | None = None,
    minimize: str | None = None,
    calibrate: bool = False,
    under: Model | None = None,
    trust_laws: bool = False,
    trials: int | None = None,
    seed: int | np.random.Generator = 0,
    client: Any = None,
    cores: int | None = None,
    progress: Progress | None = None,
) -> Design:
    """The test of `design_test`, with its time, cost and errors simulated.

    Args:
        model, error, prior, rule, minimize, trust_laws: As for `design_test`.
        calibrate: Lower the thresholds until the measured errors just meet the targets, at 95%
            confidence. By default the thresholds prove the errors.
        under: A model with other laws, under which the test is simulated as well.
        trials, seed, client, cores, progress: As for `simulate`.

    Examples:
        >>> import regionlab as rl
        >>> result = rl.design(rl.load("chernoff"), 1e-3, trials=1000)
        >>> round(result.simulation.total_errors[0].bound, 9)
        0.001
    """
    runner = Runner(trials=trials, seed=seed, client=client, cores=cores)
    _require_known_laws(model, trust_laws)
    goal = error_goal(model, error, prior)
    if under is not None:
        require_same_shape(model, under)
    report_progress("Finding the policies")
    test = _proved_test(model, goal, rule, minimize)
    slots, cap = time_and_cap(test, runner)
    if calibrate:
        test, truths = calibrated(test, goal, slots, cap, runner)
        test = test.replace(promise=promise_of(goal, CONFIDENCE))
    else:
        truths = measure(test, slots, cap, runner)
    misspecified = None
    if under is not None:
        others = measure(test, *time_and_cap(test, runner, under), runner, under=under)
        misspecified = Simulation.of_test(test, others, runner.seed, under=under)
    return Design(
        goal=goal,
        simulation=Simulation.of_test(test, truths, runner.seed),
        confidence=CONFIDENCE if calibrate else None,
        misspecified=misspecified,
    )


@public(model=A_MODEL)
def design_test(
    model: Model,
    error: Errors,
    *,
    prior: Any = None,
    rule: RuleLike | None = None,
    minimize: str | None = None,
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
            "mutual-information" or "open-loop"; a function of `Evidence`; or one policy to follow
            throughout, such as `{"a": 0.5, "b": 0.5}`.
        minimize: "time" (the default), or the name of the budget to spend least of.
        trust_laws: Accept a model that was fitted to data, and take its laws for known.

    Raises:
        UnreachableError: If nothing separates a pair, or the readings allowed are too few.

    Examples:
        >>> import regionlab as rl
        >>> rl.design_test(rl.load("chernoff"), {"*|*": 1e-3}).thresholds.round(2).tolist()[0]
        [0.0, 6.91, 6.91]
    """
    _require_known_laws(model, trust_laws)
    return _proved_test(model, error_goal(model, error, prior), rule, minimize)


def time_and_cap(
    test: SequentialTest, runner: Runner, under: Model | None = None
) -> tuple[float, int]:
    """About how many slots a run takes, by a few trial runs, and where to cut one off."""
    times = _asymptotic_times(test)
    expected = float(times[np.isfinite(times)].max(initial=0)) + EXTRA_SLOTS
    trials_for(test, expected, runner)  # Refuses at once what would take too long.
    cap = slot_cap(expected) * (PATIENCE if test.sampler.is_compiled else 1)
    if test.minimize is not None:
        cap *= CHEAP_PATIENCE
    return Simulator(test, runner, cap, under=under).typical_slots(), cap


def _asymptotic_times(test: SequentialTest) -> Floats:
    if test.guesses or not (test.thresholds > 0).any():
        return np.zeros(len(test.thresholds))
    capped = CappedExponents(test.model, test.thresholds)
    return capped.times(test.policies or capped.ray_policies()).max(axis=1)


def _require_known_laws(model: Model, trust_laws: bool) -> None:
    require_type("model", model, *A_MODEL)
    if model.estimate and not trust_laws:
        raise InputError(
            "this model was fitted to data, so bounds from its laws need not hold on real cases. "
            f"Use `design` with its table, or give {option('trust_laws', True)} if they are known."
        )


def _proved_test(
    model: Model, goal: ErrorGoal, rule: RuleLike | None, minimize: str | None
) -> SequentialTest:
    model.require_readings()
    follows = follows_policies(resolve_rule(model, rule)[0])
    thresholds, odds = goal.thresholds(), goal.odds()
    _require_separated(model, (thresholds > 0) | goal.bounds_average & goal.counted)
    promise = promise_of(goal, None)
    test = SequentialTest(
        model, None, thresholds, rule=rule, prior=goal.prior, odds=odds, minimize=minimize,
        promise=promise,
    )  # fmt: skip
    if model.limits_readings:
        _require_enough_readings(test)
    if follows or not (test.aim > 0).any():
        return test
    # A greedy rule tends to these policies as the errors vanish, and may choose among them.
    return test.replace(policies=CappedExponents(model, test.aim).ray_policies())


def _require_separated(model: Model, wanted: Any) -> None:
    for m, theta in np.argwhere(wanted & ~axis_kinds(model)[0]):
        one, other = model.hypotheses[m], model.hypotheses[theta]
        raise UnreachableError(
            f"nothing that can be sampled separates {one!r} from {other!r}. Add a source or a "
            f'budget, or waive both errors with "{one}|{other}=1" and "{other}|{one}=1".'
        )


def _require_enough_readings(test: SequentialTest) -> None:
    model, stopping = test.model, test.stopping
    for m, name in enumerate(model.hypotheses):
        if can_be_declared(stopping, test.first_scores, model.readings, m):
            continue
        gains = stopping.most_gained[m]
        most = np.multiply(gains, model.readings, out=np.zeros(gains.shape), where=gains > 0).sum(1)
        shortfalls = np.where(np.arange(len(most)) == m, -np.inf, test.thresholds[m] - most)
        rival = int(shortfalls.argmax())
        needed, remedy = "and the other rivals add to the doubt", "Ask for a larger error"
        if shortfalls[rival] > 0:
            needed = f"where {test.thresholds[m, rival]:.3g} are needed"
            if test.odds is None:
                remedy = f"Allow that error more than {math.exp(-most[rival]):.2g}"
        raise UnreachableError(
            f"{name!r} could never be declared. All the readings that the model allows put it at "
            f"most {most[rival]:.3g} nats ahead of {model.hypotheses[rival]!r}, {needed}. "
            f"{remedy}, or add sources."
        )


def _missed_errors(goal: ErrorGoal, simulation: Simulation) -> list[str]:
    """Where the counted errors are clearly above the goal."""
    names, trials = simulation.model.hypotheses, simulation.trials
    declared = np.column_stack([runs.declared for runs in simulation.truths])
    wrong = (declared * goal.counted).sum(axis=0)
    checks = [
        (f"{names[m]}|{names[truth]}", declared[m, truth], goal.pairs[m, truth])
        for m, truth in np.argwhere((goal.pairs < 1) & (declared > 0))
    ]
    if goal.overall is not None and goal.prior is not None:
        checks += [("the average error", wrong @ goal.prior, goal.overall)]
    elif goal.overall is not None:
        labels = (f"the error under {name!r}" for name in names)
        checks += [(label, count, goal.overall) for label, count in zip(labels, wrong, strict=True)]
    return [
        f"{label} is {count / trials:.2g}, above {allowed:.3g}."
        for label, count, allowed in checks
        if counted_interval(count, trials, DOUBT / len(names))[0] > allowed
    ]
