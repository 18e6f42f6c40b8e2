"""Thresholds that are set by runs: the highest that a horizon allows, or the lowest that errors do.

A proved threshold ignores the overshoot, and assumes that every rival is passed only at the last
moment. Each error falls about as exp(−threshold), so a few rounds of measuring and shifting find
the slack. Fresh runs then check the result, and raise whatever they cannot confirm.
"""

import math
from dataclasses import replace
from typing import Any

import numpy as np
from scipy.special import ndtri, stdtrit

from regionlab.model.assumptions import axis_kinds
from regionlab.model.model import Model
from regionlab.model.values import Bools, Floats, Ints
from regionlab.sequential.catalogue import LEADER_RULE, RuleLike, follows_policies, resolve_rule
from regionlab.sequential.designing.targets import Aim
from regionlab.sequential.goals import ErrorGoal
from regionlab.sequential.procedure import Exploration, SequentialTest
from regionlab.sequential.reports import promise_of
from regionlab.sequential.sampling.policies import RULED_OUT, CappedExponents, own_exponents
from regionlab.sequential.simulator import kernel
from regionlab.sequential.simulator.batches import (
    CALIBRATION,
    VALIDATION,
    Batch,
    Simulator,
)
from regionlab.sequential.simulator.estimates import Sample, counted_interval
from regionlab.sequential.simulator.result import Simulation
from regionlab.sequential.states import are_rivals, by_state, over_states, states_as_hypotheses

# That every target is met at once.
CONFIDENCE = 0.95
SEARCH_ROUNDS, MOST_CHECKS = 4, 5
# A narrower margin pays for more runs than a plain simulation has.
EFFORT = 4
# The search aims this many standard errors lower still, so that the first check mostly passes.
CUSHION = 2.0
# A failed check raises a threshold by this many nats more than it seems to need, and the next by
# three times as many. On a lattice, an error does not move until a whole step is added.
FIRST_RAISE = 0.02
RUNGS = 4097
LEAST_CALIBRATION_TRIALS = 50
# The chance that fresh runs put some mean stopping time above the horizon.
RISK = 0.002
# Rungs that the worst hypothesis may give up so that each can have its own.
SACRIFICE = 8
# A lead under one nat is given up if it is also under this share of the largest.
NEGLIGIBLE = 0.01
# Rivals that a policy neglects may take at most this share of the horizon.
EXPLORING_SHARE = 0.25
# A rival is neglected if the leader's policy has under this share of its best exponent.
NEGLECT = 0.1


def calibrated(simulator: Simulator, goal: ErrorGoal) -> Simulation:
    """The runs that confirmed a test. If no check passes, they are of the proved one."""
    promise = promise_of(goal, CONFIDENCE)
    proved = simulator.test.replace(promise=promise)
    targets = ((goal.pairs < 1).sum(axis=0) + goal.bounds_totals)[proved.model.hypothesis_of].sum()
    targets += goal.bounds_average * (len(proved.model.states) - len(goal.pairs) + 1)
    tail = (1 - CONFIDENCE) / (targets * MOST_CHECKS)
    # The thresholds by pair and then the odds, in one row.
    levels = np.append(goal.thresholds(), goal.odds() or 0)
    lowered = np.zeros(len(levels))
    for attempt in range(-SEARCH_ROUNDS, MOST_CHECKS):
        *pairs, odds = levels - lowered
        test = proved.replace(
            thresholds=np.reshape(pairs, goal.pairs.shape),
            odds=odds if goal.bounds_average else None,
            aim=None,
            promise=promise,
        )
        phase = CALIBRATION if attempt < 0 else VALIDATION + attempt
        runs = replace(simulator, test=test).measure(phase, EFFORT)
        slack = _slack(runs, goal, tail, CUSHION if attempt < 0 else 0)
        shift = np.nan_to_num(slack, posinf=0)
        if attempt >= 0:
            failed = (lowered > 0) & ~(slack >= 0)
            if not failed.any():
                return runs
            # What cannot be measured falls back on its proof.
            shift = np.where(failed, np.fmax(slack, -np.inf) - FIRST_RAISE * 3**attempt, 0)
        lowered = np.clip(lowered + shift, 0, np.maximum(levels, 0))
    return replace(simulator, test=proved).measure(VALIDATION + MOST_CHECKS)


def _slack(runs: Simulation, goal: ErrorGoal, tail: float, cushion: float) -> Floats:
    """How many nats each threshold, and then the odds, could fall. It is negative where one must
    rise, and NaN where the runs cannot tell."""

    def room(allowed: float, sample: Sample) -> float:
        """ln(allowed / the upper confidence limit)."""
        log_bound, (log_mean, error, _) = sample.log_bound, sample.change_of_measure()
        if log_mean is not None:
            upper = log_mean + (cushion - float(ndtri(tail))) * error
        else:
            upper = math.log(counted_interval(sample.wrong, sample.trials, tail)[2])
            if upper > max(log_bound, math.log(allowed)):
                return math.nan
        return math.log(allowed) - min(upper, log_bound)

    pairs = np.full(goal.pairs.shape, np.inf)
    for state, truth in enumerate(runs.model.hypothesis_of.tolist()):
        for declared, allowed in goal.bounds_under(truth):
            found = room(allowed, runs.sample_of(declared, state))
            pairs[declared, truth] = np.minimum(pairs[declared, truth], found)
    if goal.overall is None or goal.prior is None:
        return np.append(pairs, math.inf)
    return np.append(pairs, room(goal.overall, runs.average_sample()))


def practical_test(aim: Aim, horizon: float, rule: RuleLike, **running: Any) -> SequentialTest:
    """The largest thresholds along the target that keep E[τ] ≤ horizon under every truth."""
    test = _planned_test(aim, horizon, rule)
    simulator = Simulator(test, horizon, **running)
    fresh = simulator.trials_for(horizon)
    trials = max(fresh, LEAST_CALIBRATION_TRIALS)
    lowest = np.where(np.isinf(test.thresholds), np.inf, 0)
    rise = np.where(np.isinf(test.thresholds), 0, test.thresholds) / (RUNGS - 1)
    # Sampling goes by the test's aim and not by its thresholds, so one set of runs times a whole
    # ladder of them.
    stopping = test.replace(thresholds=lowest).stopping._replace(rise=rise, rungs=RUNGS)
    margin = -stdtrit(trials - 1, RISK / len(test.model.states)) * math.sqrt(1 / trials + 1 / fresh)
    states = range(len(test.model.states))
    runs = (simulator.batches(state, stopping, trials, CALIBRATION) for state in states)
    highest = np.array([_highest_rungs(batches, trials, margin, horizon) for batches in runs])
    # The clock TRUTH bounds the time under a truth whatever rungs the others take.
    highest = over_states(test.model, np.minimum, highest, 0)
    shared, own = max(highest[:, kernel.ANYONE].min(), 0), highest[:, kernel.TRUTH]
    rungs = own if own.min() >= max(shared - SACRIFICE, 0) else np.full(len(own), shared)
    return test.replace(thresholds=lowest + rungs[:, None] * rise)


def forced_test(aim: Aim, horizon: float, rule: RuleLike) -> SequentialTest:
    """Thresholds of horizon × target, whatever time they take."""
    test = _planned_test(aim, horizon, rule)
    floors = np.minimum(test.thresholds, _least_lead(horizon))
    thresholds = np.where(aim.exponents > 0, horizon * aim.exponents, floors)
    return test.replace(thresholds=thresholds, aim=None)


def _least_lead(horizon: float) -> float:
    """Even an error with no target should vanish like 1/T, and after being scaled down."""
    return max(math.log(horizon), 1) / (1 - EXPLORING_SHARE)


def _planned_test(aim: Aim, horizon: float, rule: RuleLike) -> SequentialTest:
    """The test whose thresholds would be reached at the horizon if the leads grew steadily."""
    model = aim.policies[0].model
    resolved = resolve_rule(model, rule)[0]
    wanted = _wanted_leads(model, aim, horizon)
    capped = CappedExponents(model, wanted)
    own = horizon * capped.of(aim.policies)
    is_neglected = own < capped.leads * (1 - 1e-6)
    if resolved == LEADER_RULE:
        is_neglected |= _is_slow(model, own / horizon)
    helped = list(capped.fastest_policies(is_neglected))
    explored = np.zeros(own.shape)
    for pair, highest, _ in helped:
        explored[pair] = horizon * highest * _exploring_share(is_neglected, pair[0])
    leads = np.minimum(wanted, np.maximum(own, explored))
    # Waiting for a lead too small to bound anything would hold every other threshold down with it.
    leads[leads < min(1, NEGLIGIBLE * leads[np.isfinite(wanted)].max())] = 0
    leads[np.isinf(wanted)] = np.inf
    thresholds = over_states(model, np.minimum, leads, 0, 1)
    if resolved != LEADER_RULE:
        has_own_policies = follows_policies(resolved)
        return SequentialTest(
            model, None if has_own_policies else aim.policies, thresholds, rule=rule
        )
    explorations = [
        Exploration(*pair, float(leads[pair] - np.log(model.shares[pair[1]])), policy)
        for pair, _, policy in helped
        if explored[pair] > min(own[pair], capped.leads[pair]) and leads[pair] > 0
    ]
    return SequentialTest(model, aim.policies, thresholds, explorations=explorations)


def _exploring_share(pairs: Bools, leader: int) -> float:
    return float(EXPLORING_SHARE / pairs[leader].sum())


def _is_slow(model: Model, exponents: Floats) -> Bools:
    """A lead that a policy barely works on comes at a time that varies widely from run to run."""
    slow = exponents < NEGLECT * exponents.max(axis=1, keepdims=True)
    return np.asarray(slow & axis_kinds(states_as_hypotheses(model))[0] & are_rivals(model))


def _wanted_leads(model: Model, aim: Aim, horizon: float) -> Floats:
    separated, unbounded = axis_kinds(states_as_hypotheses(model))
    target = by_state(model, aim.exponents)
    least = np.where(separated & are_rivals(model), _least_lead(horizon), 0)
    # A target inside the region is stretched out to what the policy gives.
    aimed, reached = (target > 0) & ~unbounded, own_exponents(aim.policies)
    stretch = np.divide(reached, target, out=np.full(target.shape, np.inf), where=aimed).min(axis=1)
    stretch = np.where(aimed.any(axis=1), stretch, 1)[:, None]
    wanted = np.maximum(horizon * np.where(aimed, stretch, 1) * target, least)
    # Where the reading that rules a rival out is too rare to wait for, ordinary ones must do.
    ruling_out = np.isinf(wanted)
    if ruling_out.any():
        ordinary = np.maximum(horizon * CappedExponents(model, least).of(aim.policies), least)
        for pair, highest, _ in CappedExponents(model, wanted).fastest_policies(ruling_out):
            if horizon * highest * _exploring_share(ruling_out, pair[0]) < RULED_OUT:
                wanted[pair] = ordinary[pair]
    return wanted


def _highest_rungs(batches: list[Batch], trials: int, margin: float, horizon: float) -> Ints:
    """For each clock, the last rung up to which all are safely in time, or −1."""
    sums = np.sum([batch.ladder for batch in batches], axis=0).cumsum(axis=2)[:, :, :-1] / trials
    mean = sums[:, kernel.TIME]
    # Runs that all took equally long do not show that none takes longer.
    spread = np.sqrt(np.maximum(sums[:, kernel.SQUARED_TIME] - mean**2, 0) + 1 / trials)
    in_time = (mean + margin * spread <= horizon).cumprod(axis=1).sum(axis=1)
    return np.min([in_time, *(batch.rungs for batch in batches)], axis=0) - 1
