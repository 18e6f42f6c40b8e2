"""A budget as an axis: the regions at all of its rates, as one polytope."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from regionlab.analysis.sweeps.curves import FreeRate
from regionlab.geometry.polytope import Polytope
from regionlab.model.model import Model
from regionlab.model.policy import Policy
from regionlab.model.values import Floats, Ints
from regionlab.programs.constraints import Constraints
from regionlab.programs.oracles.linear_oracle import program_for
from regionlab.programs.oracles.linear_program import Solution
from regionlab.programs.oracles.protocol import Optima, Pairs
from regionlab.programs.units import per_nat
from regionlab.region.tracing import Tracer
from regionlab.support.errors import InputError
from regionlab.support.progress import report_progress


@dataclass(frozen=True, eq=False, kw_only=True)
class BudgetSolid:
    """The points (e, rate) such that exponents e can be had within that rate of one budget.

    `axes` are the truths of e, and `rate` is the model's own. `corners` are by [corner, axis], with
    the rate last. The solid is their convex hull, and all with lower exponents or a higher rate.
    """

    declared: str
    axes: tuple[str, ...]
    budget: str
    rate: float
    unit: str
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
    oracle = _RateAxisOracle(free, pairs)
    tracer = Tracer(oracle)
    while tracer.step():
        report_progress(f"Tracing against the rate: {tracer.facet_count:,} facets")
    solutions = [oracle.solutions[k] for k in tracer.polytope().witnesses]
    corners = [[*per_nat(unit) * s.point, free.ample * s.rates[free.position]] for s in solutions]
    return BudgetSolid(
        declared=declared,
        axes=tuple(axes),
        budget=budget,
        rate=model.budgets[budget].rate,
        unit=unit,
        corners=np.maximum(corners, 0),
    )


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
