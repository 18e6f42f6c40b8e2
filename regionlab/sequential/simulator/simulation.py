"""`simulate`: build a test for a target, run it, and measure what it reaches."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from regionlab.model import values
from regionlab.model.model import A_MODEL, Model
from regionlab.model.policy import Policy
from regionlab.sequential.catalogue import DEFAULT_RULE, LEADER_RULE, PolicyLike, RuleLike
from regionlab.sequential.designing.design import design, patient_simulator
from regionlab.sequential.designing.horizon import forced_test, practical_test
from regionlab.sequential.designing.paper import PaperTest
from regionlab.sequential.designing.targets import Target, aim_at
from regionlab.sequential.goals import Errors
from regionlab.sequential.saving import the_test_of
from regionlab.sequential.simulator.batches import Simulator
from regionlab.sequential.simulator.draws import require_same_shape
from regionlab.sequential.simulator.result import Simulation
from regionlab.sequential.simulator.runs import Runner, checked_horizon, cutoff_for, whole_seed
from regionlab.support.errors import InputError, unknown
from regionlab.support.progress import Progress
from regionlab.support.public import public
from regionlab.support.spelling import option

TESTS = ("practical", "paper", "forced")
DEFAULT_SHARE = 0.8


@public(model=A_MODEL)
def simulate(
    model: Model,
    horizon: float | None = None,
    *,
    error: Errors | None = None,
    deadline: int | None = None,
    cap: Mapping[str, float] | None = None,
    target: Target | None = None,
    policies: Sequence[PolicyLike] | PolicyLike | None = None,
    rule: RuleLike | None = None,
    test: str = "practical",
    share: float = DEFAULT_SHARE,
    under: Model | None = None,
    trust_laws: bool = False,
    trials: int | None = None,
    seed: int | np.random.Generator = 0,
    client: Any = None,
    cores: int | None = None,
    progress: Progress | None = None,
) -> Simulation:
    """Run a test under every truth, and estimate its errors, time and spending.

    Args:
        model: The model. With a horizon, each slot is a fresh case, so `readings` sets no limit.
        horizon: T, the bound on the mean stopping time, in slots.
        error, deadline, cap: Instead of a horizon, the errors to meet and any bounds on one run,
            as for `design`.
        target: A result of `optimize` or `check`, or exponents in nats by pair. One outside the
            region raises `UnreachableError`. The default is what `policies` give, or max-min.
        policies: One for each hypothesis or one for all, such as `{"a": 0.5, "b": 0.5}`.
        rule: The sampling rule, as for `design`. Given policies are followed by the leader rule.
        test: "practical" calibrates its thresholds to the horizon; "paper" is Section IV as
            printed; "forced" takes horizon × target as thresholds, even outside the region.
        share: How much of every target exponent must be guaranteed for `achieved`.
        under: A model with other laws, from which the readings are then drawn.
        trust_laws: With `error`, take the laws of a fitted model for known.
        trials: Runs under each truth. The default keeps the work to seconds.
        seed: One seed gives one result.
        client: A Dask client, to use instead of local cores. Neither changes the numbers.
        cores: How many local cores to use. The default is all.
        progress: Called with a line of text as the work goes on.

    Examples:
        >>> import regionlab as rl
        >>> result = rl.simulate(rl.load("chernoff"), 200, trials=500)
        >>> result.achieved, bool(result.mean_stopping_time.max() <= 200)
        (True, True)
    """
    running: Any = {"trials": trials, "seed": whole_seed(seed), "client": client, "cores": cores}
    if (horizon is None) == (error is None):
        raise InputError(
            f"give either a horizon ({option('horizon', 1000)}) "
            f"or an error ({option('error', 0.001)})."
        )
    if error is not None:
        if target is not None or policies is not None or test != "practical":
            raise InputError("the errors decide the test. Drop the target, the policies and test.")
        choices: Any = {"rule": rule, "deadline": deadline, "cap": cap, "trust_laws": trust_laws}
        designed = design(model, error, under=under, **choices, **running)
        return designed.misspecified or designed.simulation
    if deadline is not None or cap:
        raise InputError(
            f"{option('cap' if cap else 'deadline')} bounds one run, and exponents need runs of "
            f"any length. Give {option('error')} in place of the horizon."
        )
    runner, horizon = Runner(**running), checked_horizon(horizon)
    share = values.number("share", share)
    values.require("share", share, 0 <= share <= 1, "Give a number from 0 to 1, such as 0.9.")
    require_same_shape(model, under)
    if test not in TESTS:
        raise unknown("test", test, TESTS)
    if test == "paper" and rule is not None:
        raise InputError(f"the paper's test has a rule of its own. Drop {option('rule')}.")
    if isinstance(rule, Policy | Mapping):
        if policies is not None:
            raise InputError("rule: a policy is given twice. Keep either the rule or the policies.")
        policies, rule = rule, LEADER_RULE
    if rule is None:
        rule = DEFAULT_RULE if policies is None else LEADER_RULE
    aim = aim_at(model, target, policies, force=test == "forced")
    if test == "paper":
        built = PaperTest(model, target=aim.exponents, policies=aim.policies).at(horizon)
    elif test == "forced":
        built = forced_test(aim.with_fresh_cases(), horizon, rule)
    else:
        built = practical_test(aim.with_fresh_cases(), horizon, rule, runner)
    return replace(
        run_test(built, horizon, under=under, **running),
        target=aim.exponents,
        required_share=share,
        least_threshold=math.log(len(model.hypotheses)),
        aim=aim,
    )


@public()
def run_test(
    test: Any,
    horizon: float | None = None,
    *,
    under: Model | None = None,
    trials: int | None = None,
    seed: int | np.random.Generator = 0,
    client: Any = None,
    cores: int | None = None,
    progress: Progress | None = None,
) -> Simulation:
    """Run a test exactly as given. Its target is its own thresholds over the horizon.

    Args:
        test: A `SequentialTest`, or a result of `design` or `simulate`.
        horizon: The bound on the mean stopping time to check, in slots. By default there is none.
        under: A model with other laws, from which the readings are then drawn. The test still
            weighs them by its own, so this shows what a wrong model costs.
        trials, seed, client, cores, progress: As for `simulate`.

    Examples:
        >>> import regionlab as rl
        >>> test = rl.design_test(rl.Model.chernoff([[0.2, 0.8]]), 0.01)
        >>> result = rl.run_test(test, under=rl.Model.chernoff([[0.4, 0.6]]))
        >>> round(result.total_errors[0].measured, 1)
        0.2
    """
    built = the_test_of(test)
    runner = Runner(trials=trials, seed=seed, client=client, cores=cores)
    if horizon is None:
        simulator = patient_simulator(built, runner, under)
        return simulator.measure(simulator.typical_slots())
    horizon = checked_horizon(horizon)
    return Simulator(built, runner, cutoff_for(horizon), under).measure(horizon, horizon=horizon)
