"""One stage: the Markov chain M(n) that the procedure's state follows, and its exact outcome."""

import math
from collections.abc import Iterable
from dataclasses import dataclass
from functools import cache, cached_property
from typing import Any

import numpy as np
from scipy.special import erf, erfcx, log_ndtr

from regionlab.finite_memory import logspace
from regionlab.finite_memory.logspace import Count, CountLike, log10_json, log_count, whole
from regionlab.finite_memory.report import stage_report
from regionlab.model.values import Floats, number
from regionlab.support.displayed import Displayed, Report
from regionlab.support.errors import TooLargeError
from regionlab.support.text import from_log

MAX_HYPOTHESES = 500
# In units of σ. The logarithms grow as the square of these, and carry 16 digits in all.
MIN_WIDTH, MAX_WIDTH, MAX_DISTANCE = 1e-100, 1e6, 1e100
# No stage takes more squarings than this, however long it is.
SQUARINGS = 64
MIXED_WITHIN = 0.01


class Chain:
    """One stage's chain, when samples are N(`true_mean`, `sd`²) and the window is ±`width`.

    Attributes:
        log_rejection: ln A_j, the chance that a sample falls outside the window about mean j.
        log_acceptance: ln(1 − A_j).
        log_stationary: the stationary law. The chain is reversible, so it is ∝ (1 − A_j) / A_j.
    """

    def __init__(
        self, means: Iterable[float], *, sd: float, true_mean: float, width: float
    ) -> None:
        self.means = logspace.distinct_means(means)
        self.sd = logspace.positive("sd", sd)
        self.true_mean = number("the true mean", true_mean)
        self.width = logspace.positive("width", width)
        distances = [abs(mean - self.true_mean) / self.sd for mean in self.means]
        width_in_sd = self.width / self.sd
        _check_limits(distances, width_in_sd)
        tails = zip(*(_log_tails(distance, width_in_sd) for distance in distances), strict=True)
        self.log_rejection, self.log_acceptance = map(np.array, tails)
        (self.log_stationary,) = logspace.normalize(self.log_acceptance - self.log_rejection[None])

    def __repr__(self) -> str:
        return f"Chain({self.means}, sd={self.sd}, true_mean={self.true_mean}, width={self.width})"

    @property
    def log_transition(self) -> Floats:
        """ln P_{ij}, where P_{ij} = A_i·(1 − A_j)·∫₀¹ Π_{k≠i,j} (A_k + (1 − A_k)·u) du for i ≠ j.

        The integral is the paper's sum over subsets, since ∫₀¹ u^{h−1} du = 1/h. It is of a
        polynomial, so the quadrature is exact, and it lies between 1/(m − 1) and 1.
        """
        nodes, weights = _unit_quadrature(len(self.means) // 2 + 1)
        factors = np.exp(self.log_rejection) + np.outer(nodes, np.exp(self.log_acceptance))
        integral = ((weights * factors.prod(axis=1)) / factors.T) @ (1 / factors)
        moves = self.log_rejection[:, None] + self.log_acceptance + np.log(integral)
        # The state stays if its own sample passes, or if all m samples fail.
        np.fill_diagonal(moves, np.logaddexp(self.log_acceptance, self.log_rejection.sum()))
        return logspace.normalize(moves)

    @cached_property
    def log_relaxation_time(self) -> float:
        """ln 1/(1 − λ₂), in experiments, where λ₂ is the second largest eigenvalue.

        λ₂ is often 1 to hundreds of digits. So this takes the largest eigenvalue of the inverse
        of I − P instead, formed from the times spent on the way to the likeliest state.
        """
        moves = self.log_transition
        ground = int(self.log_stationary.argmax())
        rest = np.delete(np.arange(len(moves)), ground)
        times = logspace.green(moves[np.ix_(rest, rest)], moves[rest, ground])
        symmetric = (times + times.T) / 2
        roots = np.exp(self.log_stationary / 2)
        centring = np.eye(len(moves)) - np.outer(roots, roots)
        inverse = centring[:, rest] @ np.exp(symmetric - symmetric.max()) @ centring[rest]
        return float(symmetric.max() + math.log(np.linalg.eigvalsh(inverse)[-1]))

    def log_law(self, steps: CountLike) -> Floats:
        """The law of the state after `steps` experiments, from the first state."""
        return self.advance(whole("steps", steps))[0][0]

    def advance(self, steps: Count) -> tuple[Floats, Floats]:
        """ln P^{steps}, and ln of the rejections that are expected, by starting state."""
        if steps <= 2**SQUARINGS:
            return logspace.power(self.log_transition, self.log_rejection, int(steps))
        log_steps = log_count(steps)
        # |P^t_ij / π_j − 1| ≤ exp(−t / relaxation time) / min π, which is nil by this time.
        log_settled = self.log_relaxation_time + math.log(100 - self.log_stationary.min())
        moves, rejections = self._advance_in_blocks(min(log_steps, log_settled))
        if log_steps > log_settled:
            log_rest = log_steps + math.log(-math.expm1(log_settled - log_steps))
            log_rate = np.logaddexp.reduce(self.log_stationary + self.log_rejection)
            rejections = np.logaddexp(rejections, log_rest + log_rate)
        return moves, rejections

    def _advance_in_blocks(self, log_steps: float) -> tuple[Floats, Floats]:
        """Cut the stage into 2^64 blocks of geometric length, with mean h = steps / 2^64.

        One block has the matrix (I + h·(I − P))⁻¹. The total length has the right mean and a
        relative variance of about 2^-64, so the law is off by far less than its rounding.
        """
        log_block = log_steps - SQUARINGS * math.log(2)
        leak = np.zeros(len(self.means))
        block = logspace.normalize(logspace.green(self.log_transition + log_block, leak).copy())
        rejections = log_block + np.logaddexp.reduce(block + self.log_rejection, axis=1)
        return logspace.power(block, rejections, 2**SQUARINGS)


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
        """The natural logarithm of `steps`, which may be too large for a float."""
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
        wrong = np.not_equal(self.chain.means, self.chain.true_mean)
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
        return f"width {self.chain.width:.6g}, {from_log(self.log_steps)} steps"


def analyze_stage(
    means: Iterable[float], *, sd: float, true_mean: float, width: float, steps: CountLike
) -> StageAnalysis:
    """The exact law after `steps` experiments: a whole number of any size, or text like "1e524"."""
    chain = Chain(means, sd=sd, true_mean=true_mean, width=width)
    count = whole("steps", steps)
    moves, rejections = chain.advance(count)
    distance = np.abs(np.exp(moves) - np.exp(chain.log_stationary)).sum(axis=1).max().item() / 2
    return StageAnalysis(chain, count, moves[0].copy(), rejections[0].item(), min(1.0, distance))


def _check_limits(distances: list[float], width: float) -> None:
    if len(distances) > MAX_HYPOTHESES:
        raise TooLargeError(f"means: the exact law takes at most {MAX_HYPOTHESES}. Give fewer.")
    if not MIN_WIDTH <= width <= MAX_WIDTH:
        raise TooLargeError(
            f"the width is {width:.3g} times sd, and the exact law takes {MIN_WIDTH:g} to "
            f"{MAX_WIDTH:g}. Give a width nearer to the noise's scale."
        )
    if min(distances) > MAX_WIDTH or max(distances) > MAX_DISTANCE:
        raise TooLargeError(
            f"the exact law needs the true mean within {MAX_WIDTH:g} sd of one of the means and "
            f"within {MAX_DISTANCE:g} sd of all. Check their units."
        )


def _log_tails(distance: float, width: float) -> tuple[float, float]:
    """ln of the chances that a standard normal is outside and inside distance ± width."""
    near, far = distance - width, distance + width
    outside = float(np.logaddexp(log_ndtr(near), log_ndtr(-far)))
    if outside < -math.log(2):
        return outside, math.log1p(-math.exp(outside))
    root2 = math.sqrt(2)
    if near < 0:
        inside = math.log((erf(far / root2) + erf(-near / root2)) / 2)
    elif width * far < 1:
        # The two tails nearly cancel, but the density is nearly flat across so narrow a window.
        nodes, weights = _unit_quadrature(16)
        offsets = width * (2 * nodes - 1)
        mass = 2 * width * (weights @ np.exp(-distance * offsets - offsets**2 / 2))
        inside = math.log(mass / math.sqrt(2 * math.pi)) - distance**2 / 2
    else:
        tail_ratio = math.exp(-2 * distance * width) * erfcx(far / root2) / erfcx(near / root2)
        inside = float(log_ndtr(-near)) + math.log1p(-tail_ratio)
    return math.log1p(-math.exp(inside)), inside


@cache
def _unit_quadrature(count: int) -> tuple[Floats, Floats]:
    """Gauss–Legendre nodes and weights on [0, 1], exact up to degree 2·count − 1."""
    nodes, weights = np.polynomial.legendre.leggauss(count)
    return (nodes + 1) / 2, weights / 2
