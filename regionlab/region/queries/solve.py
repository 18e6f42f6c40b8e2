"""`optimize` and `check`. The region is a product, so each declared hypothesis is its own
program, and none of them traces the region."""

import math
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from regionlab.model.model import Model
from regionlab.model.policy import Policy
from regionlab.model.values import Floats
from regionlab.region.constraints import Constraints
from regionlab.region.oracles.choice import oracle_maker
from regionlab.region.oracles.protocol import FloorsTooHighError, Pairs
from regionlab.region.queries.achievable_set import AchievableSet, achievable_set
from regionlab.region.queries.answers import (
    Achievability,
    HypothesisOptimum,
    Inequality,
    NotAchievableError,
    OperatingPoint,
)
from regionlab.region.queries.goals import Goal
from regionlab.region.queries.least_rates import LeastRates
from regionlab.region.queries.pareto import GoalOptimum, pareto_optimum
from regionlab.region.queries.rates import ZeroRates
from regionlab.region.queries.requests import PairValues, objective_weights, pair_table
from regionlab.region.queries.shadow_prices import shadow_prices
from regionlab.region.queries.unbounded import SLIVER, reaching_unbounded, seldom_decided
from regionlab.region.units import per_nat
from regionlab.support.progress import Progress, silent

__all__ = ["Achievability", "OperatingPoint", "PairValues", "check", "optimize", "pair_table"]


def optimize(
    model: Model,
    objective: str = "max-min",
    *,
    weights: PairValues | None = None,
    floors: PairValues | None = None,
    declared: str | None = None,
    constraints: Constraints = None,
    unit: str = "nats",
    progress: Progress = silent,
) -> OperatingPoint:
    """Find the best Pareto optimal point, with a policy and shadow prices for each hypothesis.

    Unbounded exponents are left out of the objective. A hypothesis with no weight on a bounded
    one gets its max-min point.

    Args:
        model: The model.
        objective: What to maximize of each declared hypothesis's exponents: the least
            ("max-min", Corollary 2), the weighted sum ("weighted"), the weighted geometric mean
            ("fair"), or the multiple of `weights` that they reach ("ray").
        weights: By "declared|truth", or as a [declared, truth] table. They default to 1, except
            for a ray.
        floors: The least acceptable exponents, in `unit`, written as `weights` are.
        declared: Apply the objective to this hypothesis alone.
        constraints: A function from the `ConstraintSet` to convex CVXPY constraints, which every
            hypothesis's policy must keep to.
        unit: "nats" or "bits" per slot.
        progress: Called now and then with a line of text.

    Returns:
        The point, of which `point["leak"]` is one hypothesis's part.

    Raises:
        NotAchievableError: No policy meets the floors.

    Examples:
        >>> import regionlab as rl
        >>> leak = rl.optimize(rl.load("pipeline"))["leak"]
        >>> round(leak.value, 4), leak.binding
        (0.3667, ('ok', 'jam'))
    """
    query = _Query(model, constraints, unit, progress)
    wishes = objective_weights(model, objective, weights, declared)
    least = pair_table(model, "floors", {} if floors is None else floors, query.maker.bounded_pairs)
    try:
        parts = [query.serve(m, objective, wishes[m], least[m]).part for m in range(len(least))]
    except FloorsTooHighError:
        answer = check(
            model, least, constraints=query.maker.constraints, unit=unit, progress=progress
        )
        raise NotAchievableError(answer) from None
    return query.point(parts)


def check(
    model: Model,
    target: PairValues,
    *,
    constraints: Constraints = None,
    unit: str = "nats",
    progress: Progress = silent,
) -> Achievability:
    """Say whether some exponents can be had together: with a policy if so, and a reason if not.

    Args:
        model: The model.
        target: The exponents wanted, in `unit`: by "declared|truth", with 0 for the pairs left
            out, or as a [declared, truth] table.
        constraints: A function from the `ConstraintSet` to convex CVXPY constraints, which every
            hypothesis's policy must keep to.
        unit: "nats" or "bits" per slot.
        progress: Called now and then with a line of text.

    Returns:
        The answer, which is true in an `if` when the target is achievable.

    Examples:
        >>> import regionlab as rl
        >>> answer = rl.check(rl.load("pipeline"), {"leak|ok": 0.4, "leak|jam": 0.4})
        >>> answer.achievable, round(answer.factor, 4)
        (False, 0.9167)
        >>> round(answer.least_rates["energy"], 4)
        1.9848
    """
    query = _Query(model, constraints, unit, progress)
    wanted = pair_table(model, "target", target, query.maker.bounded_pairs)
    least_rates = LeastRates(query.maker, query.zero_rates, progress)
    parts, factors, broken = [], {}, []
    for m, row in enumerate(wanted):
        served = query.serve(m, "ray", row, np.zeros(len(row)))
        part = served.part
        factors[part.declared] = factor = part.value if part.objective == "ray" else math.inf
        if factor < 1 - served.achievable.accuracy:
            asked = np.array([wanted[pair] for pair in served.pairs]) / per_nat(unit)
            broken.append(_inequality(model, served, asked, unit))
            prices = np.array(list(part.shadow_prices.values()))
            least_rates.require(served.pairs, served.achievable, asked, factor, prices)
        else:
            part = query.with_margin_spent(served, row, factor)
        parts.append(part)
    broken.sort(key=lambda inequality: factors[inequality.declared])
    rates = [rate if math.isfinite(rate) else None for rate in least_rates.rates.tolist()]
    return Achievability(
        target=wanted,
        factors=factors,
        broken=tuple(broken),
        least_rates=dict(zip(model.budgets, rates, strict=True)) if broken else {},
        point=query.point(parts),
    )


@dataclass(frozen=True, eq=False)
class _Served:
    """One hypothesis's answer, with the program that gave it."""

    m: int
    part: HypothesisOptimum
    pairs: Pairs
    achievable: AchievableSet
    best: GoalOptimum


class _Query:
    """What the programs of all hypotheses share."""

    def __init__(self, model: Model, constraints: Constraints, unit: str, progress: Progress):
        self._per_nat, self._unit, self._progress = per_nat(unit), unit, progress
        self.maker = oracle_maker(model, constraints=constraints)
        self.zero_rates = ZeroRates(self.maker)

    def point(self, parts: list[HypothesisOptimum]) -> OperatingPoint:
        maker = self.maker
        return OperatingPoint(
            maker.model, tuple(parts), unit=self._unit, constraints=maker.constraints
        )

    def serve(self, m: int, objective: str, weights: Floats, floors: Floats) -> _Served:
        """Solve for hypothesis m. `weights` and `floors` are by truth."""
        model, pairs = self.maker.model, self.maker.bounded_pairs[m]
        stage = f"Hypothesis {m + 1} of {len(weights)}"
        self._progress(stage)

        def progress(message: str) -> None:
            self._progress(f"{stage}. {message}")

        axes = [theta for _, theta in pairs]
        if not weights[axes].any():
            objective, weights = "max-min", np.ones(len(weights))
        kind: Any = "ray" if objective == "max-min" else objective
        goal = Goal(kind, weights[axes], floors[axes] / self._per_nat)
        achievable = achievable_set(self.maker, pairs, progress)
        best = pareto_optimum(achievable, goal)
        prices = shadow_prices(self.maker, self.zero_rates, pairs, achievable, goal, best, progress)

        exponents = np.full(len(weights), math.inf)
        exponents[m], exponents[axes] = 0, self._per_nat * best.solution.point
        unbounded = [(m, theta) for theta in np.flatnonzero(np.isinf(exponents)).tolist()]
        policy = reaching_unbounded(achievable.policy(best.solution), unbounded, self.maker)
        part = HypothesisOptimum(
            declared=model.hypotheses[m],
            objective=objective,
            value=self._per_nat * best.value,
            exponents=exponents,
            binding=tuple(model.hypotheses[axes[k]] for k in _binding(goal, best, achievable)),
            policy=policy,
            shadow_prices=dict(zip(model.budgets, (self._per_nat * prices).tolist(), strict=True)),
            waits_for=_waits_for(policy, unbounded),
        )
        return _Served(m, part, pairs, achievable, best)

    def with_margin_spent(
        self, served: _Served, target: Floats, factor: float
    ) -> HypothesisOptimum:
        """Give half of the slots that the target leaves over to the unbounded exponents that it
        asks for, so that a test need not wait long for them."""
        part, m = served.part, served.m
        unbounded = [(m, theta) for theta in np.flatnonzero(np.isinf(part.exponents)).tolist()]
        asked, share = [pair for pair in unbounded if target[pair[1]] > 0], (1 - 1 / factor) / 2
        if not asked or share <= SLIVER:
            return part
        policy = reaching_unbounded(part.policy, asked, self.maker, share)
        if policy is part.policy:
            return part
        exponents = self._per_nat * policy.exponents_for(m)
        waits_for = _waits_for(policy, unbounded)
        return replace(part, policy=policy, exponents=exponents, waits_for=waits_for)


def _waits_for(policy: Policy, unbounded: Pairs) -> dict[str, tuple[str, ...]]:
    seldom = seldom_decided(policy, unbounded)
    return {policy.model.hypotheses[theta]: sources for (_, theta), sources in seldom.items()}


def _binding(goal: Goal, best: GoalOptimum, achievable: AchievableSet) -> list[int]:
    """The axes that sit on the ray or on their floor."""
    on_ray = goal.kind == "ray" and math.isfinite(best.value)
    least = np.maximum(goal.floors, best.value * goal.weights if on_ray else 0)
    limited = (goal.floors > 0) | (on_ray & (goal.weights > 0))
    is_tight = best.solution.point <= least * (1 + 10 * achievable.accuracy)
    return np.flatnonzero(limited & is_tight).tolist()


def _inequality(model: Model, served: _Served, asked: Floats, unit: str) -> Inequality:
    """The ray leaves the region through the face whose normal is its dual weights."""
    duals, achievable = served.best.duals, served.achievable
    terms = duals * asked
    normal = np.where(terms > achievable.accuracy / 10 * terms.sum(), duals, 0)
    normal /= normal.sum()
    truths = [model.hypotheses[theta] for _, theta in served.pairs]
    return Inequality(
        declared=served.part.declared,
        normal={truths[k]: float(normal[k]) for k in np.flatnonzero(normal)},
        offset=per_nat(unit) * float(achievable.oracle.maximize(normal[None]).bounds[0]),
        asked=per_nat(unit) * float(normal @ asked),
    )
