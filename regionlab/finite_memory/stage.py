"""The exact outcome of one stage."""

import math
from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any

import numpy as np

from regionlab.finite_memory.chain import Chain
from regionlab.finite_memory.logspace import Floats, log10_json
from regionlab.finite_memory.report import stage_report
from regionlab.finite_memory.values import Count, CountLike, log_count, whole
from regionlab.support.displayed import Displayed, Report
from regionlab.support.text import from_log, number

MIXED_WITHIN = 0.01


@dataclass(frozen=True, eq=False, repr=False)
class StageAnalysis(Displayed):
    """A stage of `steps` experiments on `chain`, begun in the first state.

    Attributes:
        log_law: the law of the state that it ends in.
        log_rejections: how many experiments are expected to reject, and so use m samples, not 1.
        distance: the total variation between the final and the stationary law, from the worst
            start. From the first state alone, a stuck chain would look mixed when that is true.
    """

    chain: Chain
    steps: Count
    log_law: Floats
    log_rejections: float
    distance: float

    @property
    def mixed(self) -> bool:
        """Whether the stage is long enough to forget its start, to within 1%."""
        return self.distance <= MIXED_WITHIN

    @property
    def log_steps(self) -> float:
        return log_count(self.steps)

    @property
    def has_truth(self) -> bool:
        """Whether one of the hypotheses is true, so that an error is defined."""
        return self.chain.true_mean in self.chain.means

    @property
    def log_samples(self) -> float:
        """The number of samples that the stage is expected to use."""
        extra = math.log(len(self.chain.means) - 1) + self.log_rejections
        return float(np.logaddexp(self.log_steps, extra))

    @property
    def log_error(self) -> float | None:
        """The chance of ending in a wrong state; None if no hypothesis is true."""
        return self._log_wrong(self.log_law)

    @property
    def log_stationary_error(self) -> float | None:
        """The error of an endless stage, which is what the paper's theorem bounds."""
        return self._log_wrong(self.chain.log_stationary)

    def _log_wrong(self, log_law: Floats) -> float | None:
        wrong = np.array(self.chain.means) != self.chain.true_mean
        return min(0.0, float(np.logaddexp.reduce(log_law[wrong]))) if self.has_truth else None

    def outcome_json(self) -> dict[str, Any]:
        """The part of `to_json` that a schedule's report repeats for each stage and truth."""
        return {
            "true_mean": self.chain.true_mean,
            "log10_stationary": log10_json(self.chain.log_stationary),
            "log10_law": log10_json(self.log_law),
            "log10_error": log10_json(self.log_error),
            "log10_stationary_error": log10_json(self.log_stationary_error),
            "log10_relaxation_time": log10_json(self.chain.log_relaxation_time),
            "log10_samples": log10_json(self.log_samples),
            "distance": self.distance,
            "mixed": self.mixed,
        }

    def to_json(self) -> dict[str, Any]:
        return {
            "format": "regionlab.finite-memory-stage/1",
            "means": list(self.chain.means),
            "sd": self.chain.sd,
            "width": self.chain.width,
            "log10_steps": log10_json(self.log_steps),
            **self.outcome_json(),
            "log10_rejection": log10_json(self.chain.log_rejection),
            "log10_transition": log10_json(self.chain.log_transition),
        }

    def _report(self) -> Report:
        return stage_report(self, None)

    def _summary(self) -> str:
        return f"width {number(self.chain.width)}, {from_log(self.log_steps)} steps"


def analyze_stage(
    means: Iterable[float], *, sd: float, true_mean: float, width: float, steps: CountLike
) -> StageAnalysis:
    """The exact law after `steps` experiments: a whole number of any size, or text like "1e524"."""
    chain = Chain(means, sd=sd, true_mean=true_mean, width=width)
    count = whole("steps", steps)
    moves, rejections = chain.advance(count)
    distance = np.abs(np.exp(moves) - np.exp(chain.log_stationary)).sum(axis=1).max() / 2
    return StageAnalysis(
        chain, count, moves[0].copy(), float(rejections[0]), min(1.0, float(distance))
    )
