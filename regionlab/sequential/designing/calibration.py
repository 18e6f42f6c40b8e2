"""Lowering proved thresholds until the measured errors just meet their targets.

A proved threshold ignores the overshoot, and assumes that every rival is passed only at the last
moment. Each error falls about as exp(−threshold), so a few rounds of measuring and shifting find
the slack. Fresh runs then check the result, and raise whatever they cannot confirm.
"""

import math

import numpy as np
from scipy.special import ndtri

from regionlab.model.values import Floats
from regionlab.sequential.goals import ErrorGoal
from regionlab.sequential.procedure import SequentialTest
from regionlab.sequential.simulator.batches import CALIBRATION, VALIDATION, Simulator
from regionlab.sequential.simulator.estimates import Sample, counted_interval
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


def calibrated(
    proved: SequentialTest, goal: ErrorGoal, slots: float, cutoff: int, runner: Runner
) -> Simulation:
    """The runs that confirmed a test. If no check passes, they are of the proved one."""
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
        )
        phase = CALIBRATION if attempt < 0 else VALIDATION + attempt
        runs = Simulator(test, runner, cutoff).measure(slots, phase, EFFORT)
        slack = _slack(runs, goal, tail, CUSHION if attempt < 0 else 0)
        shift = np.nan_to_num(slack, posinf=0)
        if attempt >= 0:
            failed = (lowered > 0) & ~(slack >= 0)
            if not failed.any():
                return runs
            # What cannot be measured falls back on its proof.
            shift = np.where(failed, np.fmax(slack, -np.inf) - FIRST_RAISE * 3**attempt, 0)
        lowered = np.clip(lowered + shift, 0, np.maximum(levels, 0))
    return Simulator(proved, runner, cutoff).measure(slots, VALIDATION + MOST_CHECKS)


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
