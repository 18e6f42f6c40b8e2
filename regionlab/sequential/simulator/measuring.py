"""Running a finished test on fresh seeds."""

from regionlab.model.model import Model
from regionlab.sequential.procedure import SequentialTest
from regionlab.sequential.simulator.batches import VALIDATION, Simulator, seconds_for_a_run
from regionlab.sequential.simulator.estimates import TruthRuns, summarize
from regionlab.sequential.simulator.runs import Runner


def trials_for(test: SequentialTest, slots: float, runner: Runner, effort: float = 1) -> int:
    """Runs under each truth, if one takes about this many slots."""
    seconds = seconds_for_a_run(test, 1 if test.guesses else slots)
    return runner.trials_for(test.model, seconds, effort)


def measure(
    test: SequentialTest,
    slots: float,
    cap: int,
    runner: Runner,
    *,
    trials: int | None = None,
    phase: int = VALIDATION,
    under: Model | None = None,
) -> tuple[TruthRuns, ...]:
    """A run should take about `slots`, and is cut off at `cap`."""
    trials = trials or trials_for(test, slots, runner)
    by_truth = Simulator(test, runner, cap, under=under).batches(trials, slots, phase)
    parts = test.sampler.parts
    return tuple(summarize(test.model, parts, m, batches) for m, batches in enumerate(by_truth))
