"""How often, from which seed and where a test is run."""

from numbers import Integral
from typing import Any

import numpy as np

from regionlab.model import values
from regionlab.model.model import Model
from regionlab.support.errors import TooLargeError
from regionlab.support.spelling import option

# Work is in seconds of one core, as estimated from the model's size, so that no result depends on
# the machine. The first is what the default number of runs aims at.
USUAL_WORK, MAX_DEFAULT_WORK, MAX_WORK = 5, 600, 3e5
MOST_DEFAULT_TRIALS = 10_000
# The fewest runs under each truth: the second, unless that makes too many in all, then the first.
LEAST_DEFAULT_TRIALS, ENOUGH_IN_ALL = (50, 500), 12_800
# Hundreds of states get fewer still, down to the first, if they would take more than this work.
LEAST_FOR_A_STATE, MOST_WORK_ON_STATES = 16, 30
# Times and costs are kept run by run, for their percentiles.
MAX_KEPT_NUMBERS = 50_000_000


def checked_horizon(horizon: Any) -> float:
    slots = values.number("horizon", horizon)
    values.require("horizon", slots, slots >= 1, "A test takes at least one slot: use 1 or more.")
    return slots


def cutoff_for(slots: float) -> int:
    """Where a run that should take about this many slots is cut off."""
    return int(min(50 * slots + 1000, 2.0**62))


def whole_seed(seed: int | np.random.Generator) -> int:
    if isinstance(seed, np.random.Generator):
        return int(seed.integers(2**63))
    if isinstance(seed, Integral) and int(seed) >= 0:  # It may be too large for a float.
        return int(seed)
    return values.count("seed", seed, least=0)


class Runner:
    """How often, from which seed and where to run. With no `trials`, the work decides."""

    def __init__(
        self,
        *,
        trials: int | None = None,
        seed: int | np.random.Generator = 0,
        client: Any = None,
        cores: int | None = None,
    ) -> None:
        self.trials = None if trials is None else values.count("trials", trials, least=2)
        self.cores = None if cores is None else values.count("cores", cores)
        self.seed, self.client = whole_seed(seed), client

    def trials_for(self, model: Model, seconds: float, effort: float = 1) -> int:
        """Runs under each truth, if one takes this long. `effort` multiplies the usual number."""
        count = len(model.states)
        work = count * seconds
        affordable = min(int(float(f"{USUAL_WORK / work:.1e}")), int(effort * MOST_DEFAULT_TRIALS))
        least = int(np.clip(ENOUGH_IN_ALL // count, *LEAST_DEFAULT_TRIALS))
        if model.has_states:
            least = min(least, max(int(MOST_WORK_ON_STATES / work), LEAST_FOR_A_STATE))
        trials = self.trials or max(affordable, least)
        if trials * work > (MAX_WORK if self.trials else MAX_DEFAULT_WORK):
            remedy = "Ask for fewer trials, a shorter horizon or larger errors."
            if not self.trials and 2 * work <= MAX_WORK:
                remedy = f"That limit is the default's: give {option('trials')} to run even so."
            raise TooLargeError(
                f"{trials:,} runs under each of {count} truths would take about "
                f"{trials * work / 60:,.0f} minutes of one core, which is past the limit. {remedy}"
            )
        most = MAX_KEPT_NUMBERS // (1 + len(model.budgets))
        if trials > most:
            raise TooLargeError(f"trials: {trials:,} is past the limit of {most:,}. Use fewer.")
        return trials
