"""`simulate`: build a test for a target, run it, and measure what it reaches."""

import math
from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from regionlab.model import values
from regionlab.model.model import Model
from regionlab.model.policy import Policy
from regionlab.sequential.design import Errors, design
from regionlab.sequential.measurement import as_given, measure
from regionlab.sequential.paper import PaperTest
from regionlab.sequential.practical import forced_test, practical_test
from regionlab.sequential.procedure import SequentialTest
from regionlab.sequential.result import Simulation
from regionlab.sequential.runs import Runner, checked_horizon, slot_cap
from regionlab.sequential.targets import Target, aim_at
from regionlab.support.errors import InputError, unknown
from regionlab.support.progress import Progress, silent

TESTS = ("practical", "paper", "forced")
DEFAULT_SHARE = 0.8


def simulate(
    model: Model,
    horizon: float | None = None,
    *,
    error: Errors | None = None,
    target: Target | None = None,
    policies: Sequence[Policy] | None = None,
    test: str = "practical",
    share: float = DEFAULT_SHARE,
    trials: int | None = None,
    seed: int | np.random.Generator = 0,
    client: Any = None,
    cores: int | None = None,
    progress: Progress = silent,
) -> Simulation:
    """Run a test under every truth, and estimate its errors, time and spending.

    horizon: T, the bound on the expected stopping time. Or give `error`, as for `design`.
    target: a result of `optimize` or `check`, or exponents in nats by pair. One outside the
        region raises `UnreachableError`. The default is what `policies` give, or max-min.
    policies: one per hypothesis. By default `check` finds them.
    test: "practical" calibrates its thresholds to the horizon; "paper" is Section IV as printed;
        "forced" takes horizon × target as thresholds, even outside the region.
    share: how much of every target exponent must be guaranteed for `achieved`.
    trials: runs under each truth. The default keeps the work to seconds.
    client: a Dask client, to use instead of `cores` local ones. Neither changes the numbers.
    """
    running: dict[str, Any] = {"trials": trials, "seed": seed, "client": client, "cores": cores}
    if (horizon is None) == (error is None):
        raise InputError("give either a horizon (--horizon 1000) or an error (--error 1e-3).")
    if test not in TESTS:
        raise unknown("test", test, TESTS)
    if error is not None:
        if target is not None or policies is not None or test != "practical":
            raise InputError("the errors decide the test. Drop the target, the policies and test.")
        return design(model, error, progress=progress, **running).simulation
    runner, slots = Runner(progress=progress, **running), checked_horizon(horizon)
    share = _checked_share(share)
    aim = aim_at(model, target, policies, force=test == "forced")
    if test == "paper":
        built = PaperTest(model, target=aim.exponents, policies=aim.policies).at(slots)
    elif test == "forced":
        built = forced_test(model, aim.policies, aim.exponents, slots)
    else:
        built = practical_test(model, aim.policies, aim.exponents, slots, runner)
    return replace(
        _run(built, slots, runner),
        target=aim.exponents,
        required_share=share,
        least_threshold=math.log(len(model.hypotheses)),
    )


def run_test(
    test: SequentialTest,
    horizon: float,
    *,
    trials: int | None = None,
    seed: int | np.random.Generator = 0,
    client: Any = None,
    cores: int | None = None,
    progress: Progress = silent,
) -> Simulation:
    """Run a test exactly as given. Its target is its own thresholds over the horizon."""
    runner = Runner(trials=trials, seed=seed, client=client, cores=cores, progress=progress)
    return _run(test, checked_horizon(horizon), runner)


def _run(test: SequentialTest, horizon: float, runner: Runner) -> Simulation:
    return as_given(test, horizon, measure(test, horizon, slot_cap(horizon), runner), runner)


def _checked_share(share: Any) -> float:
    number = values.number("share", share)
    values.require("share", number, 0 <= number <= 1, "Give a number from 0 to 1, such as 0.9.")
    return number
