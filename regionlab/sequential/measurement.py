"""Running a finished test on fresh seeds."""

import numpy as np

from regionlab.model.values import Floats
from regionlab.sequential import tables
from regionlab.sequential.estimates import TruthRuns, summarize
from regionlab.sequential.pace import RULED_OUT, Pace
from regionlab.sequential.procedure import SequentialTest
from regionlab.sequential.result import Simulation
from regionlab.sequential.runs import VALIDATION, Runner, Simulator


def measure(test: SequentialTest, slots: float, cap: int, runner: Runner) -> tuple[TruthRuns, ...]:
    """A run should take about `slots`, and is cut off at `cap`."""
    slots = 1 if test.guesses else slots
    trials = runner.trials_for(test, slots)
    simulator = Simulator(test, tables.stopping_tables(test, cap), runner)
    by_truth = simulator.batches(trials, slots, VALIDATION)
    return tuple(summarize(simulator, truth, batches) for truth, batches in enumerate(by_truth))


def as_given(
    test: SequentialTest, horizon: float, truths: tuple[TruthRuns, ...], runner: Runner
) -> Simulation:
    """The result for a test whose target is its own thresholds."""
    target = np.maximum(test.thresholds, 0) / horizon
    return Simulation(
        test=test, horizon=horizon, target=target, required_share=1, truths=truths, seed=runner.seed
    )


def asymptotic_times(test: SequentialTest) -> Floats:
    """By truth, the slots that its own policy takes to its thresholds at its mean pace."""
    leads = np.clip(test.thresholds, 0, RULED_OUT)
    with np.errstate(divide="ignore"):
        paces = Pace(test.model, leads).of(test.policies)
        return np.divide(leads, paces, out=np.zeros(leads.shape), where=leads > 0).max(axis=1)
