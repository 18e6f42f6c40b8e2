"""The practical test: the paper's policy and stopping rule, with calibrated thresholds."""

import math
from collections.abc import Sequence

import numpy as np
from scipy.special import ndtri

from regionlab.model.assumptions import axis_kinds
from regionlab.model.model import Model
from regionlab.model.policy import Policy
from regionlab.model.values import Floats, Ints
from regionlab.sequential import kernel, tables
from regionlab.sequential.pace import Pace, Plan
from regionlab.sequential.procedure import SequentialTest, own_exponents
from regionlab.sequential.runs import CALIBRATION, Runner, Simulator, slot_cap

RUNGS = 4097
LEAST_CALIBRATION_TRIALS = 100
# The chance that fresh runs put some mean stopping time above the horizon.
RISK = 0.002
# Rungs that the worst hypothesis may give up so that each can have its own.
SACRIFICE = 8
# A lead under one nat is given up if it is also under this share of the largest.
NEGLIGIBLE = 0.01


def practical_test(
    model: Model, policies: Sequence[Policy], target: Floats, horizon: float, runner: Runner
) -> SequentialTest:
    """The largest thresholds along `target` that keep E[τ] ≤ horizon under every truth.

    Leads that come early are kept whole. If even they take too long, they are scaled too.
    """
    plan = _plan(model, policies, target, horizon, ruling_out=True)
    test = _calibrated(model, policies, plan, np.where(plan.early, plan.leads, 0), horizon, runner)
    if test is None:
        plan = _plan(model, policies, target, horizon, ruling_out=False)
        test = _calibrated(model, policies, plan, np.zeros(target.shape), horizon, runner)
    assert test is not None  # Thresholds of 0 stop every run in its first slot.
    return test


def forced_test(
    model: Model, policies: Sequence[Policy], target: Floats, horizon: float
) -> SequentialTest:
    """Thresholds of horizon × target, whatever time they take."""
    plan = _plan(model, policies, target, horizon, ruling_out=True)
    floors = np.minimum(plan.leads, _floor(horizon))
    thresholds = np.where(target > 0, horizon * target, floors)
    return SequentialTest(model, policies, thresholds, explorations=plan.explorations)


def _floor(horizon: float) -> float:
    """The least lead to aim for, so that even errors with no target vanish, like 1/T."""
    return max(math.log(horizon), 1)


def _plan(
    model: Model, policies: Sequence[Policy], target: Floats, horizon: float, *, ruling_out: bool
) -> Plan:
    unbounded, slots = axis_kinds(model)[1], np.full(len(target), horizon)
    floors = np.full(target.shape, _floor(horizon))
    paces, reached = Pace(model, floors).of(policies), own_exponents(policies)
    # A target inside the region is stretched out to what the policy gives.
    aimed = (target > 0) & ~unbounded
    stretch = np.divide(reached, target, out=np.full(target.shape, np.inf), where=aimed).min(axis=1)
    stretch = np.where(aimed.any(axis=1), stretch, 1)[:, None]
    wanted = np.maximum(horizon * np.where(aimed, stretch, 1) * target, floors)
    given_up = np.isinf(wanted) & (not ruling_out)
    while True:
        wanted = np.where(given_up, np.maximum(horizon * paces, floors), wanted)
        plan = Pace(model, wanted).plan(policies, slots, unbounded)
        given_up = np.isinf(wanted) & np.isfinite(plan.leads)
        if not given_up.any():
            return plan


def _calibrated(
    model: Model,
    policies: Sequence[Policy],
    plan: Plan,
    lowest: Floats,
    horizon: float,
    runner: Runner,
) -> SequentialTest | None:
    """Sampling does not depend on the thresholds, so one set of runs times a whole ladder of
    them. None if the lowest rung already takes too long."""
    test = SequentialTest(model, policies, lowest, explorations=plan.explorations)
    rise = np.subtract(plan.leads, lowest, out=np.zeros(lowest.shape), where=lowest < plan.leads)
    # Waiting for a lead too small to bound anything would hold every other threshold down with it.
    rise[rise < min(1, NEGLIGIBLE * rise.max())] = 0
    step = rise / (RUNGS - 1)
    fresh = runner.trials_for(test, horizon)
    trials = max(fresh, LEAST_CALIBRATION_TRIALS)
    stopping = tables.stopping_tables(test, slot_cap(horizon), step=step, rungs=RUNGS)
    margin = -ndtri(RISK / len(policies)) * math.sqrt(1 / trials + 1 / fresh)
    highest = np.array(
        [
            _highest_rungs(
                np.sum([batch.ladder for batch in batches], axis=0), trials, margin, horizon
            )
            for batches in Simulator(test, stopping, runner).batches(trials, horizon, CALIBRATION)
        ]
    )
    # The clock TRUTH bounds the time under a truth whatever rungs the others take.
    shared, own = highest[:, kernel.ANYONE].min(), highest[:, kernel.TRUTH]
    if shared < 0 and lowest.any():
        return None
    shared = max(shared, 0)
    rungs = own if own.min() >= max(shared - SACRIFICE, 0) else np.full(len(own), shared)
    thresholds = lowest + rungs[:, None] * step
    return SequentialTest(model, policies, thresholds, explorations=plan.explorations)


def _highest_rungs(ladder: Floats, trials: int, margin: float, horizon: float) -> Ints:
    """For each clock, the last rung up to which all are safely in time, or −1."""
    sums = ladder.cumsum(axis=2)[:, :, :-1] / trials
    mean = sums[:, kernel.TIME]
    # Runs that all took equally long do not show that none takes longer.
    spread = np.sqrt(np.maximum(sums[:, kernel.SQUARED_TIME] - mean**2, 0) + 1 / trials)
    in_time = (mean + margin * spread <= horizon) & (sums[:, kernel.CAPPED] == 0)
    return in_time.cumprod(axis=1).sum(axis=1) - 1
