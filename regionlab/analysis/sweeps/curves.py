"""Exponents against a budget's rate, exactly: one as a concave curve of finitely many straight
pieces, or several as a polytope that has the rate for an axis.

Between two known points of a curve, charge the rate at the slope of their chord and maximize.
Either the chord is a piece of the curve, or the optimum is a new point above it. So each
breakpoint and each piece costs one solve.
"""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from functools import cache
from itertools import pairwise, repeat
from typing import Any, NamedTuple

import numpy as np

from regionlab.analysis.queries.rates import most_spending, with_rate
from regionlab.analysis.queries.solve import dearest_states, twins
from regionlab.geometry.lists import LazyList
from regionlab.geometry.polytope import Polytope
from regionlab.model import values
from regionlab.model.model import Model
from regionlab.model.policy import Policy
from regionlab.model.policy_by_state import for_states, mixture, under
from regionlab.model.values import Floats, Ints
from regionlab.programs.constraints import Constraints
from regionlab.programs.optima import achievable_set
from regionlab.programs.oracles.choice import OracleMaker, oracle_maker
from regionlab.programs.oracles.linear_oracle import program_for
from regionlab.programs.oracles.linear_program import LinearProgram, Solution
from regionlab.programs.oracles.protocol import Optima, Pair, Pairs
from regionlab.programs.units import per_nat
from regionlab.region.tracing import Tracer
from regionlab.support.errors import InputError, unknown
from regionlab.support.files import attributes_as_json, finite_or_none
from regionlab.support.progress import report_progress, stage
from regionlab.support.tolerances import ACCURACY, TIGHT

# A program is scaled for one rate. Each further program is for this share of the last one's.
ZOOM, MAX_ZOOMS = 1e-3, 8
# What a sweep follows: (declared, truth), where no truth stands for the max-min over all of them.
Series = tuple[str, str | None]


@dataclass(frozen=True, eq=False, kw_only=True)
class BudgetCurve:
    """One exponent of `declared` as a function of the rate of `budget`.

    Attributes:
        truth: The rival whose largest exponent this is, or None for the max-min over all rivals.
        rates: The breakpoints: 0, each kink, and last the rate past which more buys nothing.
            Under constraints that forbid idling, the first is the least rate that meets them.
        exponents: The exponent at each breakpoint. Between two, it is their linear interpolation.
        policies: A policy that reaches each breakpoint. On a piece, mix those of its two ends.
        held_down_by: For each breakpoint, a state and a rival's state that hold the exponent down
            from there to the next. Each entry is empty for a model without states.
        at_zero: The exponent at a rate of exactly 0, or None if the constraints need more. It is
            below `exponents[0]` where any positive rate buys a reading that rules a rival out.
    """

    budget: str
    declared: str
    truth: str | None
    rates: Floats
    exponents: Floats
    policies: Sequence[Policy] = field(repr=False)
    held_down_by: Sequence[tuple[str, ...]]
    at_zero: float | None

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
        model = with_rate(mixed.model, list(mixed.model.budgets).index(self.budget), rate)
        states = model.states_of(model.hypothesis_index(self.declared))
        own = [replace(under(mixed, model.states[u]), model=model) for u in states]
        return for_states(states, own)

    def to_json(self) -> dict[str, Any]:
        rates, exponents = self.rates.tolist(), map(finite_or_none, self.exponents.tolist())
        return {
            **attributes_as_json(self, "declared", "truth", "saturation", "jumps"),
            "breakpoints": [
                {"rate": rate, "exponent": exponent, "policy": policy.to_json()}
                for rate, exponent, policy in zip(rates, exponents, self.policies, strict=True)
            ],
            "pieces": [
                {"from": start, "to": end, "slope": slope}
                for (start, end), slope in zip(pairwise(rates), self.slopes.tolist(), strict=True)
            ],
        }

    def __getstate__(self) -> dict[str, Any]:
        """The programs that spell out the policies on request cannot be pickled."""
        return vars(self) | {"policies": list(self.policies)}

    def _feasible(self, given: float) -> float:
        rate = float(values.numbers("rate", given, dimensions=(0,), infinite=True))
        if rate < self.rates[0] * (1 - ACCURACY):
            raise InputError(f"rate: no policy keeps to {rate}. Give {self.rates[0]:.9g} or more.")
        return rate


def series_pairs(maker: OracleMaker, series: Series) -> list[Pair]:
    """The bounded pairs of which the series is the max-min."""
    names, (declared, truth) = maker.model.hypotheses, series
    pairs = maker.bounded_pairs[names.index(declared)]
    return [pair for pair in pairs if truth in (None, names[pair[1]])]


def series_twins(maker: OracleMaker, series: Sequence[Series]) -> Iterator[tuple[Series, Any]]:
    """Each with its entry of `twins`, if they are the max-min of every hypothesis."""
    are_all = series[0][1] is None and len(series) == len(maker.model.hypotheses)
    return zip(series, twins(maker) if are_all else repeat(None), strict=False)


def series_optima(maker: OracleMaker, followed: Sequence[Series]) -> list[Solution]:
    """Their values and duals alone, which is far quicker than `optimize`."""
    found = list[Solution]()
    for series, twin in series_twins(maker, followed):
        pairs = series_pairs(maker, series)
        found.append(found[twin[0]] if twin else achievable_set(maker, pairs).max_min())
    return found


def limiting_states(model: Model, best: Solution) -> tuple[str, ...]:
    duals = best.pair_weights
    return dearest_states(model, duals) if model.has_states and duals else ()


class FreeRate:
    """The model with one budget raised to a rate, `ample`, at which it cannot bind. Its ρ then runs
    from 0 to 1. `maker_at` gives the oracles for the model at any rate up to that."""

    def __init__(self, model: Model, budget: str, constraints: Constraints = None) -> None:
        if not isinstance(budget, str) or budget not in model.budgets:
            raise unknown("budget", budget, model.budgets)
        self.budget, self.position = budget, (position := list(model.budgets).index(budget))
        self.ample = float(most_spending(model)[position]) or 1.0
        self.maker = oracle_maker(with_rate(model, position, self.ample), constraints=constraints)
        self.maker_at = cache(lambda rate: self.maker.for_model(with_rate(model, position, rate)))
        # For `LinearProgram`: a price of 1 on this budget's ρ, and none on the others.
        self.costs = np.eye(1, len(model.budgets), position)[0]
        if not self.maker.is_exact:
            raise InputError(
                "the exponents are piecewise linear in a rate only if every budget and constraint "
                "is linear, and here one is not. Sweep a grid of rates instead."
            )


class _Point(NamedTuple):
    rate: float
    exponent: float
    program: LinearProgram
    solution: Solution


def budget_curves(
    model: Model, budget: str, followed: Sequence[Series], constraints: Constraints, unit: str
) -> tuple[BudgetCurve, ...]:
    free, curves = FreeRate(model, budget, constraints), list[BudgetCurve]()
    for series, twin in series_twins(free.maker, followed):
        if twin:
            policies = LazyList(twin[1].policy, curves[twin[0]].policies)
            curves.append(replace(curves[twin[0]], declared=series[0], policies=policies))
        else:
            with stage(f"Finding the kinks: curve {len(curves) + 1} of {len(followed)}"):
                curves.append(_curve(free, series, per_nat(unit)))
    return tuple(curves)


def _curve(free: FreeRate, series: Series, scale: float) -> BudgetCurve:
    (points, pieces), at_zero = _breakpoints(free, series_pairs(free.maker, series)), None
    exponents = scale * np.array([point.exponent for point in points])
    if points[0].rate == 0:
        # A pair that is unbounded at positive rates may be bounded at 0.
        closed = free.maker_at(0)
        lower = scale * achievable_set(closed, series_pairs(closed, series)).max_min().value
        at_zero = lower if lower < exponents[0] * (1 - 10 * ACCURACY) else float(exponents[0])
    return BudgetCurve(
        budget=free.budget,
        declared=series[0],
        truth=series[1],
        rates=np.array([point.rate for point in points]),
        exponents=exponents,
        policies=LazyList(lambda point: point.program.policy(point.solution), points),
        held_down_by=[limiting_states(free.maker.model, piece) for piece in pieces],
        at_zero=at_zero,
    )


def _breakpoints(free: FreeRate, pairs: Pairs) -> tuple[list[_Point], list[Solution]]:
    """Those of the max-min over these pairs, and solutions whose duals hold to their right."""
    program_at = cache(lambda unit: program_for(free.maker_at(unit).items, pairs))

    def best(unit: float, price: float, low: float, high: float) -> _Point:
        """In the program for the rate `unit`, with ρ between `low` and `high`."""
        program = program_at(unit)
        with program.rate_between(free.position, low, high):
            found = program.ray(np.ones(len(pairs)), rate_costs=price * unit * free.costs)
        share = float(found.rates[free.position])
        with program.rate_between(free.position, 0, share):
            found = program.meeting_needs(found)
        return _Point(unit * share, float(found.point.min(initial=math.inf)), program, found)

    def highest_above_chord(left: _Point, right: _Point) -> _Point:
        price = (right.exponent - left.exponent) / (right.rate - left.rate)
        rate = min(right.rate, free.ample)  # Rounding may have taken it just past.
        units = free.ample * ZOOM ** np.arange(MAX_ZOOMS)
        first, *finer = units[np.count_nonzero(units >= rate) - 1 :].tolist()
        point = best(first, price, 0, rate / first)
        for unit in finer:
            is_new = point.exponent > left.exponent * (1 + TIGHT)
            if not is_new or point.rate > unit / 2 or unit <= least:
                break
            point = best(unit, price, 0, 1)
        return point

    # Added constraints may need some of the rate.
    with program_at(free.ample).rate_between(free.position, 0, 1):
        cheapest = program_at(free.ample).weighted_sum(np.zeros(len(pairs)), rate_costs=free.costs)
    share = float(cheapest.rates[free.position])
    least = free.ample * share if share > TIGHT else 0.0
    # Where a rate of 0 bounds more pairs, the curve starts from the limit of positive rates.
    is_same = (free.maker_at(least).is_unbounded == free.maker.is_unbounded).all()
    done = [best(least, 0, 1, 1) if is_same else best(free.ample, 0, 0, 0)]
    waiting = [best(free.ample, 0, 1, 1)] if pairs else []
    pieces, beyond = list[Solution](), (waiting or done)[0].solution
    while waiting:
        left, right = done[-1], waiting.pop()
        report_progress(f"{len(done) - 1:,} so far, up to a rate of {left.rate:.4g}")
        if right.exponent <= left.exponent * (1 + TIGHT) or right.rate <= left.rate:
            continue
        middle = highest_above_chord(left, right)
        if left.rate < middle.rate < right.rate and _is_kink(left, middle, right):
            waiting += [right, middle]
            continue
        # Where a piece is parallel to a chord, the solver may have given its middle.
        while len(done) > 1 and not _is_kink(done[-2], done[-1], right):
            del done[-1], pieces[-1]
        done.append(right)
        pieces.append(middle.solution)
    return done, [*pieces, beyond]


def _is_kink(left: _Point, middle: _Point, right: _Point) -> bool:
    chord = np.interp(middle.rate, [left.rate, right.rate], [left.exponent, right.exponent])
    return bool(middle.exponent - chord > TIGHT * middle.exponent)


class BudgetSolid(NamedTuple):
    """The points (e, rate) such that exponents e can be had within that rate of one budget.

    `axes` are the truths of e, and `rate` is the model's own. `corners` are by [corner, axis], with
    the rate last. The solid is their convex hull, and all with lower exponents or a higher rate.
    """

    declared: str
    axes: tuple[str, ...]
    budget: str
    rate: float
    corners: Floats

    @property
    def saturation(self) -> float:
        """The rate past which the region grows no more."""
        return float(self.corners[:, -1].max())

    def polytope(self, top: float) -> Polytope:
        """The solid up to the rate `top` ≥ `saturation`, down-closed in (e, top − rate)."""
        exponents, rates = self.corners[:, :-1], self.corners[:, -1]
        return Polytope.from_points(np.column_stack([exponents, top - rates]))

    def region_at(self, rate: float) -> Polytope:
        """The exponents that can be had at one rate."""
        top = max(rate, self.saturation)
        return self.polytope(top).slice({len(self.axes): top - rate})


def budget_solid(
    model: Model,
    budget: str,
    declared: str,
    axes: Sequence[str],
    *,
    constraints: Constraints = None,
    unit: str = "nats",
) -> BudgetSolid:
    """The exact solid of the exponents e(declared|truth), for the truths in `axes`."""
    free = FreeRate(model, budget, constraints)
    pairs = [model.pair_index((declared, truth)) for truth in axes]
    for pair, truth in zip(pairs, axes, strict=True):
        if pair not in free.maker.bounded_pairs[pair[0]]:
            raise InputError(
                f"e({declared}|{truth}) is unbounded at every positive rate of {budget!r}. "
                "Choose other axes."
            )
    tracer = Tracer(_RateAxisOracle(free, pairs))
    while tracer.step():
        report_progress(f"Tracing against the rate: {tracer.facet_count:,} facets")
    points = tracer.polytope().pareto_vertices
    corners = np.column_stack([per_nat(unit) * points[:, :-1], free.ample - points[:, -1]])
    rate = model.budgets[budget].rate
    return BudgetSolid(declared, tuple(axes), budget, rate, np.maximum(corners, 0))


class _RateAxisOracle:
    """An `Oracle` whose last axis is the part of an ample rate that is not spent."""

    batch_limit = 16

    def __init__(self, free: FreeRate, pairs: Pairs) -> None:
        self._free, self.dimension = free, len(pairs) + 1
        self._program = program_for(free.maker.items, pairs)
        self.solutions: list[Solution] = []

    def maximize(self, weights: Floats, starts: Ints | None = None) -> Optima:
        free, first = self._free, len(self.solutions)
        with self._program.rate_between(free.position, 0, 1):
            costs = free.ample * free.costs
            found = [self._program.weighted_sum(w[:-1], None, w[-1] * costs) for w in weights]
        self.solutions += found
        points = np.array([[*s.point, free.ample * (1 - s.rates[free.position])] for s in found])
        points = np.maximum(points, 0)
        bounds, no_prices = (points * weights).sum(axis=1), np.zeros((len(found), 0))
        return Optima(points, bounds, no_prices, np.arange(first, len(self.solutions)))

    def policy(self, solution_id: int) -> Policy:
        return self._program.policy(self.solutions[solution_id])
