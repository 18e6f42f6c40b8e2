"""The procedure of the paper's Section 2, fed one sample at a time."""

from collections.abc import Iterable

import numpy as np

from regionlab.finite_memory.schedule import Schedule, default_schedule
from regionlab.finite_memory.values import distinct_means, positive, whole
from regionlab.model.values import number
from regionlab.support.errors import InputError, require_type


class Procedure:
    """Decides which of `means` a stream of normal samples has, without knowing their variance.

    An experiment keeps the state i if its first sample is within the stage's width of mean i.
    Otherwise it tries one more sample on each other mean, and moves to one of those that pass,
    chosen uniformly. No sample is stored.

    Give either `scale`, a rough guess of the noise's standard deviation for the default schedule,
    or a `schedule`. `seed` drives the choice among means that pass.

    Attributes:
        decision: the index of the mean accepted by the last finished stage; None before that.
        state: the index of the mean held now. Each stage restarts at 0, so this is no answer.
        stage: the number of the stage that took the last sample, from 1.
        experiments: how many of that stage's experiments are finished.
    """

    def __init__(
        self,
        means: Iterable[float],
        *,
        scale: float | None = None,
        schedule: Schedule | None = None,
        seed: int | np.random.Generator | None = None,
    ) -> None:
        self.means = distinct_means(means)
        if (scale is None) == (schedule is None):
            raise InputError("give either scale, a rough guess of the noise's sd, or schedule.")
        self.schedule = schedule or default_schedule(positive("scale", scale))
        require_type("schedule", self.schedule, Schedule, "Give one such as default_schedule(1).")
        self.decision: int | None = None
        self._random = np.random.default_rng(seed)
        self._begin_stage(1)

    def observe(self, sample: float) -> int | None:
        """Take one sample. Return the decision if this sample ends a stage, and None if not."""
        value = number("the sample", sample)
        if self.experiments == self._steps:
            self._begin_stage(self.stage + 1)
        if not self._ends_experiment(value):
            return None
        self.experiments += 1
        if self.experiments < self._steps:
            return None
        self.decision = self.state
        return self.decision

    def run(self, samples: Iterable[float], *, stages: int | None = None) -> int | None:
        """Take samples until they run out or `stages` more stages end, and return `decision`.

        It reads no sample that it does not use, so a later call can go on with the same iterator.
        """
        wanted = None if stages is None else whole("stages", stages)
        ended = 0
        for sample in samples:
            ended += self.observe(sample) is not None
            if ended == wanted:
                break
        return self.decision

    def _begin_stage(self, stage: int) -> None:
        self._width, self._steps = self.schedule.stage(stage)
        self.stage = stage
        self.experiments = self.state = 0
        self._rivals_left = self._passed = self._chosen = 0

    def _ends_experiment(self, sample: float) -> bool:
        if self._rivals_left == 0:
            if self._passes(sample, self.state):
                return True
            self._rivals_left, self._passed, self._chosen = len(self.means) - 1, 0, self.state
            return False
        place = len(self.means) - 1 - self._rivals_left
        rival = place + (place >= self.state)
        if self._passes(sample, rival):
            # Keeping the k-th passer with chance 1/k picks uniformly without listing them.
            self._passed += 1
            if self._random.random() * self._passed < 1:
                self._chosen = rival
        self._rivals_left -= 1
        if self._rivals_left == 0:
            self.state = self._chosen
        return self._rivals_left == 0

    def _passes(self, sample: float, index: int) -> bool:
        return abs(sample - self.means[index]) <= self._width
