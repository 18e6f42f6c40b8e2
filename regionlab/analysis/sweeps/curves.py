"""An exponent against a budget's rate, exactly: a concave curve of finitely many straight pieces.

Between two known points of the curve, charge the rate at the slope of their chord and maximize.
Either the chord is a piece of the curve, or the optimum is a new point above it. So each
breakpoint and each piece costs one solve.
"""

import math
import operator
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace
from functools import partial
from itertools import pairwise
from typing import Any, NamedTuple

import numpy as np

from regionlab.analysis.queries.rates import most_spending, with_rate
from regionlab.analysis.queries.twins import Twins
from regionlab.analysis.sweeps.points import Series, series_pairs
from regionlab.geometry.polytope import LazyList
from regionlab.model import values
from regionlab.model.model import Model
from regionlab.model.policy import Policy, mixture
from regionlab.model.values import Floats
from regionlab.programs.constraints import AddedConstraints, Constraints
from regionlab.programs.optima import max_min_value
from regionlab.programs.oracles.choice import OracleMaker, oracle_maker
from regionlab.programs.oracles.linear_oracle import program_for
from regionlab.programs.oracles.linear_program import LinearProgram
from regionlab.programs.oracles.protocol import Pairs
from regionlab.programs.units import per_nat
from regionlab.support.errors import InputError, unknown
from regionlab.support.files import finite_or_none
from regionlab.support.progress import report_progress, stage
from regionlab.support.tolerances import ACCURACY, TIGHT

# A program is scaled for one rate. Each further program is for this share of the last one's.
ZOOM, MAX_ZOOMS = 1e-3, 8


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
        rate = self._feasible(rate)
        if rate == 0 and self.at_zero is not None:
            return self.at_zero
        return float(np.interp(rate, self.rates, self.exponents))

    def policy(self, rate: float) -> Policy:
        """A policy that reaches `exponent(rate)` on every bounded axis, within this rate."""
        rate = self._feasible(rate)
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

    def _feasible(self, given: float) -> float:
        rate = float(values.numbers("rate", given, dimensions=(0,), infinite=True))
        if rate < self.rates[0] * (1 - ACCURACY):
            raise InputError(f"rate: no policy keeps to {rate}. Give {self.rates[0]:.9g} or more.")
        return rate


class FreeRate:
    """The model with one budget raised until it cannot bind. Its ρ then runs from 0 to 1.

    Attributes:
        position: The budget's place in the model.
        ample: The rate at ρ = 1.
        maker: Oracles for the model at that rate.
    """

    def __init__(self, model: Model, budget: str, constraints: Constraints = None) -> None:
        if not isinstance(budget, str) or budget not in model.budgets:
            raise unknown("budget", budget, model.budgets)
        self.position = list(model.budgets).index(budget)
        self.ample = float(most_spending(model)[self.position]) or 1.0
        self.maker = oracle_maker(
            with_rate(model, self.position, self.ample), constraints=constraints
        )
        self._makers = {self.ample: self.maker}
        if not self.maker.is_exact:
            raise InputError(
                "the exponents are piecewise linear in a rate only if every budget and constraint "
                "is linear, and here one is not. Sweep a grid of rates instead."
            )

    def maker_at(self, rate: float) -> OracleMaker:
        """For the model at a lower rate, which the constraints must allow."""
        if rate not in self._makers:
            model = with_rate(self.maker.model, self.position, rate)
            self._makers[rate] = OracleMaker(model, constraints=self.maker.constraints)
        return self._makers[rate]

    def costs(self, price: float) -> Floats:
        """For `LinearProgram`: this price on the budget's ρ, and none on the others."""
        return price * np.eye(1, len(self.maker.model.budgets), self.position)[0]


class _Point(NamedTuple):
    rate: float
    exponent: float
    policy: Callable[[], Policy]


def budget_curves(
    model: Model,
    budget: str,
    series: Sequence[Series],
    constraints: AddedConstraints | None,
    unit: str,
) -> tuple[BudgetCurve, ...]:
    free, curves = FreeRate(model, budget, constraints), []
    twins: Twins[BudgetCurve] = Twins(free.maker)
    for done, (declared, truth) in enumerate(series):
        m = model.hypothesis_index(declared)
        if truth is None and (twin := twins.find(m)):
            curve, relabelling = twin
            policies = LazyList(relabelling.policy, curve.policies)
            curves.append(replace(curve, declared=declared, policies=policies))
        else:
            with stage(f"Finding the kinks: curve {done + 1} of {len(series)}"):
                curves.append(_curve(free, budget, (declared, truth), unit))
            twins.keep(m, curves[-1])
    return tuple(curves)


def _curve(free: FreeRate, budget: str, series: Series, unit: str) -> BudgetCurve:
    pairs = series_pairs(free.maker, series)
    points = _CurveFinder(free, pairs).breakpoints()
    exponents = per_nat(unit) * np.array([point.exponent for point in points])
    at_zero = None if points[0].rate > 0 else float(exponents[0])
    # An axis that is unbounded at positive rates may be bounded at 0.
    if at_zero is not None and (bounded := series_pairs(free.maker_at(0), series)) != pairs:
        lower = per_nat(unit) * max_min_value(free.maker_at(0), bounded)
        at_zero = at_zero if math.isclose(lower, at_zero, rel_tol=TIGHT) else lower
    return BudgetCurve(
        budget=budget,
        declared=series[0],
        truth=series[1],
        rates=np.array([point.rate for point in points]),
        exponents=exponents,
        policies=LazyList(operator.call, [point.policy for point in points]),
        at_zero=at_zero,
        _model_at=partial(with_rate, free.maker.model, free.position),
    )


class _CurveFinder:
    """The max-min over some pairs, against the free rate."""

    def __init__(self, free: FreeRate, pairs: Pairs) -> None:
        self._free, self._pairs = free, pairs
        self._programs: dict[float, LinearProgram] = {}
        self._least = self._least_rate()

    def breakpoints(self) -> list[_Point]:
        done = [self._at(self._least)]
        waiting = [self._at(self._free.ample)] if self._pairs else []
        while waiting:
            left, right = done[-1], waiting[-1]
            report_progress(f"{len(done) - 1:,} so far, up to a rate of {left.rate:.4g}")
            if right.exponent <= left.exponent * (1 + TIGHT) or right.rate <= left.rate:
                waiting.pop()
                continue
            middle = self._best_between(left, right)
            if left.rate < middle.rate < right.rate and _is_kink(left, middle, right):
                waiting.append(middle)
                continue
            # Where a piece is parallel to a chord, the solver may have given its middle.
            while len(done) > 1 and not _is_kink(done[-2], done[-1], right):
                done.pop()
            done.append(waiting.pop())
        return done

    def _least_rate(self) -> float:
        """The least that added constraints allow."""
        free, program = self._free, self._program(self._free.ample)
        with program.rate_between(free.position, 0, 1):
            found = program.weighted_sum(np.zeros(len(self._pairs)), rate_costs=free.costs(1))
        share = float(found.rates[free.position])
        return free.ample * share if share > TIGHT else 0.0

    def _at(self, rate: float) -> _Point:
        return self._best(rate, 0, 1, 1)

    def _best_between(self, left: _Point, right: _Point) -> _Point:
        """The point that lies highest above their chord."""
        price = (right.exponent - left.exponent) / (right.rate - left.rate)
        rate = min(right.rate, self._free.ample)  # Rounding may have taken it just past.
        units = self._free.ample * ZOOM ** np.arange(MAX_ZOOMS)
        units = units[np.count_nonzero(units >= rate) - 1 :]
        point = self._best(units[0], price, 0, rate / units[0])
        for unit in units[1:].tolist():
            is_new = point.exponent > left.exponent * (1 + TIGHT)
            if not is_new or point.rate > unit / 2 or unit <= self._least:
                break
            point = self._best(unit, price, 0, 1)
        return point

    def _best(self, unit: float, price: float, least: float, most: float) -> _Point:
        free, program = self._free, self._program(unit)
        with program.rate_between(free.position, least, most):
            found = program.ray(np.ones(len(self._pairs)), rate_costs=free.costs(price * unit))
        share = float(found.rates[free.position])
        with program.rate_between(free.position, 0, share):
            found = program.meeting_needs(found)
        policy = partial(program.policy, found)
        return _Point(unit * share, float(found.point.min(initial=math.inf)), policy)

    def _program(self, unit: float) -> LinearProgram:
        if unit not in self._programs:
            self._programs[unit] = program_for(self._free.maker_at(unit).items, self._pairs)
        return self._programs[unit]


def _is_kink(left: _Point, middle: _Point, right: _Point) -> bool:
    chord = np.interp(middle.rate, [left.rate, right.rate], [left.exponent, right.exponent])
    return bool(middle.exponent - chord > TIGHT * middle.exponent)
