"""Lowering proved thresholds until the measured errors just meet their targets.

A proved threshold ignores the overshoot, and assumes that every rival is passed only at the last
moment. Each error falls about as exp(−threshold), so a few rounds of measuring and shifting find
the slack. Fresh runs then check the result, and raise whatever they cannot confirm.
"""

import math
from dataclasses import dataclass

import numpy as np
from scipy.special import ndtri

from regionlab.model.values import Floats
from regionlab.sequential.goals import ErrorGoal
from regionlab.sequential.procedure import SequentialTest
from regionlab.sequential.simulator.batches import CALIBRATION, VALIDATION, Simulator
from regionlab.sequential.simulator.estimates import (
    Sample,
    change_of_measure,
    counted_interval,
    log_sum,
)
from regionlab.sequential.simulator.result import Simulation
from regionlab.sequential.simulator.runs import Runner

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


@dataclass(frozen=True, eq=False)
class _Slack:
    """How many nats each threshold could fall. It is negative where one must rise, and NaN where
    the runs cannot tell."""

    pairs: Floats
    odds: float


def calibrated(
    proved: SequentialTest, goal: ErrorGoal, slots: float, cutoff: int, runner: Runner
) -> Simulation:
    """The runs that confirmed a test. If no check passes, they are of the proved one."""
    targets = ((goal.pairs < 1).sum(axis=0) + goal.bounds_totals)[proved.model.hypothesis_of].sum()
    targets += goal.bounds_average * (len(proved.model.states) - len(goal.pairs) + 1)
    tail = (1 - CONFIDENCE) / (targets * MOST_CHECKS)
    lowered, lowered_odds = np.zeros(goal.pairs.shape), 0.0
    for attempt in range(-SEARCH_ROUNDS, MOST_CHECKS):
        test = _lowered(proved, goal, lowered, lowered_odds)
        phase = CALIBRATION if attempt < 0 else VALIDATION + attempt
        runs = Simulator(test, runner, cutoff).measure(slots, phase, EFFORT)
        slack = _slack(runs, goal, tail, CUSHION if attempt < 0 else 0)
        pairs, odds = np.nan_to_num(slack.pairs, posinf=0), np.nan_to_num(slack.odds, posinf=0)
        if attempt >= 0:
            # What cannot be measured falls back on its proof.
            failed = (lowered > 0) & ~(slack.pairs >= 0)
            failed_odds = lowered_odds > 0 and not slack.odds >= 0
            if not failed.any() and not failed_odds:
                return runs
            extra = FIRST_RAISE * 3**attempt
            pairs = np.where(failed, np.nan_to_num(slack.pairs, nan=-np.inf) - extra, 0)
            odds = np.nan_to_num(slack.odds, nan=-np.inf) - extra if failed_odds else 0
        lowered = np.clip(lowered + pairs, 0, np.maximum(goal.thresholds(), 0))
        lowered_odds = float(np.clip(lowered_odds + odds, 0, max(goal.odds() or 0, 0)))
    return Simulator(proved, runner, cutoff).measure(slots, VALIDATION + MOST_CHECKS)


def _lowered(test: SequentialTest, goal: ErrorGoal, pairs: Floats, odds: float) -> SequentialTest:
    proved_odds = goal.odds()
    return test.replace(
        thresholds=goal.thresholds() - pairs,
        odds=None if proved_odds is None else proved_odds - odds,
        aim=None,
    )


def _slack(runs: Simulation, goal: ErrorGoal, tail: float, cushion: float) -> _Slack:
    def room(allowed: float, sample: Sample) -> float:
        """ln(allowed / the upper confidence limit)."""
        log_weights, log_bounds, wrong, _, trials = sample
        assert log_weights is not None
        log_bound = log_sum(log_bounds)
        log_mean, error, _ = change_of_measure(log_weights, trials, log_bounds)
        if log_mean is not None and error is not None:
            upper = log_mean + (cushion - float(ndtri(tail))) * error
        else:
            upper = math.log(counted_interval(wrong, trials, tail)[2])
            if upper > max(log_bound, math.log(allowed)):
                return math.nan
        return math.log(allowed) - min(upper, log_bound)

    pairs = np.full(goal.pairs.shape, np.inf)
    for state, truth in enumerate(runs.model.hypothesis_of.tolist()):
        for declared, allowed in goal.bounds_under(truth):
            found = room(allowed, runs.sample_of(declared, state))
            pairs[declared, truth] = np.minimum(pairs[declared, truth], found)
    if goal.overall is None or goal.prior is None:
        return _Slack(pairs, math.inf)
    return _Slack(pairs, room(goal.overall, runs.average_sample()))
