"""An exponent against a budget's rate, exactly: a concave curve of finitely many straight pieces.

Between two known points of the curve, charge the rate at the slope of their chord and maximize.
Either the chord is a piece of the curve, or the optimum is a new point above it. So each
breakpoint and each piece costs one solve.
"""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace
from functools import partial
from itertools import pairwise
from typing import Any, NamedTuple

import numpy as np

from regionlab.model.model import Model
from regionlab.model.policy import Policy, mixture
from regionlab.model.values import Floats
from regionlab.region.constraints import AddedConstraints
from regionlab.region.oracles.choice import oracle_maker
from regionlab.region.oracles.columns import Columns
from regionlab.region.oracles.linear_program import LinearProgram, LinearSolution
from regionlab.region.oracles.protocol import Pairs
from regionlab.region.policies import LazyPolicies
from regionlab.region.queries.rates import with_rate
from regionlab.region.sweeps.free_rate import FreeRate
from regionlab.region.sweeps.series import Series, series_pairs, series_value
from regionlab.region.units import per_nat
from regionlab.support.errors import InputError
from regionlab.support.files import finite_or_none
from regionlab.support.progress import Progress

# A point is a kink if it lies above the chord of its neighbours by this share of its height.
KINK = 1e-11


@dataclass(frozen=True, eq=False, kw_only=True)
class BudgetCurve:
    """One exponent as a function of one budget's rate.

    Attributes:
        budget: The budget's name.
        declared: The hypothesis.
        truth: The rival whose largest exponent this is, or None for the max-min over all rivals.
        rates: The breakpoints: 0, each kink, and last the rate past which more buys nothing.
            Under constraints that forbid idling, the first is the least rate that meets them.
        exponents: The exponent at each breakpoint. Between two, it is their linear interpolation.
        policies: A policy that reaches each breakpoint. On a piece, mix those of its two ends.
        at_zero: The exponent at a rate of exactly 0, or None if the constraints need more. It is
            below `exponents[0]` where any positive rate buys a reading that rules a rival out.
    """

    budget: str
    declared: str
    truth: str | None
    rates: Floats
    exponents: Floats
    policies: Sequence[Policy] = field(repr=False)
    at_zero: float | None
    _model_at: Callable[[float], Model] = field(repr=False)

    @property
    def slopes(self) -> Floats:
        """What a unit of rate buys on each piece, from `rates[i]` to `rates[i + 1]`."""
        return np.diff(self.exponents) / np.diff(self.rates)

    @property
    def saturation(self) -> float:
        """The rate past which more buys nothing."""
        return float(self.rates[-1])

    @property
    def jumps(self) -> bool:
        """Whether any positive rate gives more than a rate of 0 does, by a fixed amount."""
        return self.at_zero is not None and self.at_zero != float(self.exponents[0])

    def exponent(self, rate: float) -> float:
        """The exponent at any rate."""
        self._require_feasible(rate)
        if rate == 0 and self.at_zero is not None:
            return self.at_zero
        return float(np.interp(rate, self.rates, self.exponents))

    def policy(self, rate: float) -> Policy:
        """A policy that reaches `exponent(rate)` on every bounded axis, within this rate."""
        self._require_feasible(rate)
        place = float(np.interp(rate, self.rates, np.arange(len(self.rates))))
        ends, share = [math.floor(place), math.ceil(place)], place % 1
        mixed = mixture([self.policies[end] for end in ends], [1 - share, share])
        return replace(mixed, model=self._model_at(rate))

    def to_json(self) -> dict[str, Any]:
        rates, exponents = self.rates.tolist(), map(finite_or_none, self.exponents.tolist())
        return {
            "declared": self.declared,
            "truth": self.truth,
            "saturation": self.saturation,
            "jumps": self.jumps,
            "breakpoints": [
                {"rate": rate, "exponent": exponent, "policy": policy.to_json()}
                for rate, exponent, policy in zip(rates, exponents, self.policies, strict=True)
            ],
            "pieces": [
                {"from": start, "to": end, "slope": slope}
                for (start, end), slope in zip(pairwise(rates), self.slopes.tolist(), strict=True)
            ],
        }

    def _require_feasible(self, rate: float) -> None:
        if not rate >= self.rates[0] * (1 - 1e-9):
            raise InputError(f"rate: no policy keeps to {rate}. Give {self.rates[0]:.9g} or more.")


class _Point(NamedTuple):
    rate: float
    exponent: float
    solution: LinearSolution


def budget_curves(
    model: Model,
    budget: str,
    series: Sequence[Series],
    constraints: AddedConstraints | None,
    unit: str,
    progress: Progress,
) -> tuple[BudgetCurve, ...]:
    free, curves = FreeRate(model, budget, constraints), []
    for done, each in enumerate(series):
        progress(f"Finding the kinks: curve {done + 1} of {len(series)}")
        pairs = series_pairs(free.maker, each)
        program = free.program(pairs, progress)
        points = _breakpoints(free, program, pairs)
        exponents = per_nat(unit) * np.array([point.exponent for point in points])
        at_zero = None if points[0].rate > 0 else float(exponents[0])
        if at_zero is not None and len(pairs) < (1 if each[1] else len(model.hypotheses) - 1):
            # An axis that is unbounded at positive rates may be bounded at 0.
            closed = oracle_maker(with_rate(model, free.position, 0), constraints=constraints)
            if series_pairs(closed, each) != pairs:
                lower = per_nat(unit) * series_value(closed, each)
                at_zero = at_zero if math.isclose(lower, at_zero, rel_tol=KINK) else lower
        curves.append(
            BudgetCurve(
                budget=budget,
                declared=each[0],
                truth=each[1],
                rates=np.array([point.rate for point in points]),
                exponents=exponents,
                policies=LazyPolicies(partial(_policy, program.columns), points),
                at_zero=at_zero,
                _model_at=partial(with_rate, model, free.position),
            )
        )
    return tuple(curves)


def _breakpoints(free: FreeRate, program: LinearProgram, pairs: Pairs) -> list[_Point]:
    ones = np.ones(len(pairs))

    def best(price: float, least: float, most: float) -> _Point:
        with program.rate_between(free.position, least, most):
            found = program.ray(ones, rate_costs=free.rate_costs(price))
        rate = free.ample * float(found.rates[free.position])
        return _Point(rate, float(found.point.min(initial=math.inf)), found)

    with program.rate_between(free.position, 0, 1):
        least = program.weighted_sum(0 * ones, free.rate_costs(1)).rates[free.position]
    least = least if least > KINK else 0.0
    done, waiting = [best(0, least, least)], [best(0, 1, 1)] if pairs else []
    while waiting:
        left, right = done[-1], waiting[-1]
        rise, run = right.exponent - left.exponent, right.rate - left.rate
        if rise <= KINK * right.exponent or run <= 0:
            waiting.pop()
            continue
        middle = best(rise / run, least, 1)
        if left.rate < middle.rate < right.rate and _is_kink(left, middle, right):
            waiting.append(middle)
            continue
        # Where a piece is parallel to a chord, the solver may have given its middle.
        while len(done) > 1 and not _is_kink(done[-2], done[-1], right):
            done.pop()
        done.append(waiting.pop())
    return done


def _is_kink(left: _Point, middle: _Point, right: _Point) -> bool:
    chord = np.interp(middle.rate, [left.rate, right.rate], [left.exponent, right.exponent])
    return bool(middle.exponent - chord > KINK * middle.exponent)


def _policy(columns: Columns, point: _Point) -> Policy:
    return columns.policy(point.solution.used, point.solution.amounts)
