"""One declared hypothesis's part of the answer to `optimize` or `check`."""

import math
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from regionlab.analysis.queries.answers import (
    HypothesisOptimum,
    OperatingPoint,
)
from regionlab.analysis.queries.rates import ZeroRates
from regionlab.analysis.queries.shadow_prices import shadow_prices
from regionlab.analysis.queries.twins import Twins
from regionlab.analysis.queries.unbounded import SLIVER, reaching_unbounded, seldom_decided
from regionlab.model.model import Model
from regionlab.model.policy import Policy
from regionlab.model.values import Floats
from regionlab.programs.constraints import Constraints
from regionlab.programs.optima.achievable_set import AchievableSet, achievable_set
from regionlab.programs.optima.goals import Goal
from regionlab.programs.optima.pareto import GoalOptimum, pareto_optimum
from regionlab.programs.oracles.choice import oracle_maker
from regionlab.programs.oracles.protocol import Pairs
from regionlab.programs.units import per_nat
from regionlab.region.symmetry.relabelling import Relabelling
from regionlab.support.progress import stage


@dataclass(frozen=True, eq=False)
class Served:
    """One hypothesis's answer, with the program that gave it."""

    m: int
    part: HypothesisOptimum
    pairs: Pairs
    achievable: AchievableSet
    best: GoalOptimum
    # The weights and the floors, by truth.
    asked: Floats


class Query:
    """What the programs of all hypotheses share."""

    def __init__(
        self, model: Model, constraints: Constraints, unit: str, most_refined: float = math.inf
    ) -> None:
        self._most_refined = most_refined
        self._per_nat, self._unit = per_nat(unit), unit
        self.maker = oracle_maker(model, constraints=constraints)
        self.zero_rates = ZeroRates(self.maker)
        self._twins: Twins[Served] = Twins(self.maker)

    def point(self, parts: list[HypothesisOptimum]) -> OperatingPoint:
        maker = self.maker
        return OperatingPoint(
            maker.model, tuple(parts), unit=self._unit, constraints=maker.constraints
        )

    def serve(self, m: int, objective: str, weights: Floats, floors: Floats) -> Served:
        """Solve for hypothesis m. `weights` and `floors` are by truth."""
        with stage(f"Hypothesis {m + 1} of {len(weights)}"):
            return self._serve(m, objective, weights, floors)

    def _serve(self, m: int, objective: str, weights: Floats, floors: Floats) -> Served:
        model, pairs = self.maker.model, self.maker.bounded_pairs[m]
        if (twin := self._twins.find(m)) and (copy := _copy(*twin, m, weights, floors)):
            return copy
        asked = np.array([weights, floors])
        axes = [theta for _, theta in pairs]
        if not weights[axes].any():
            objective, weights = "max-min", np.ones(len(weights))
        kind: Any = "ray" if objective == "max-min" else objective
        goal = Goal(kind, weights[axes], floors[axes] / self._per_nat)
        achievable = achievable_set(self.maker, pairs)
        best = pareto_optimum(achievable, goal)
        prices = shadow_prices(
            self.maker, self.zero_rates, pairs, achievable, goal, best, self._most_refined
        )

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
        served = Served(m, part, pairs, achievable, best, asked)
        # Where every rival binds there is one best point, and no tie to break in another order.
        if kind == "ray" and len(part.binding) == len(pairs):
            self._twins.keep(m, served)
        return served

    def with_margin_spent(self, served: Served, target: Floats, factor: float) -> HypothesisOptimum:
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


def _copy(
    served: Served, relabelling: Relabelling, m: int, weights: Floats, floors: Floats
) -> Served | None:
    """The same answer for hypothesis m, if the same is asked of it. It shares the program."""
    images, asked = list(relabelling.hypotheses), np.array([weights, floors])
    if (asked[:, images] != served.asked).any():
        return None
    policy, exponents = relabelling.policy(served.part.policy), np.empty(len(images))
    exponents[images] = served.part.exponents
    pairs, names = [(m, images[theta]) for _, theta in served.pairs], policy.model.hypotheses
    unbounded = [(m, theta) for theta in np.flatnonzero(np.isinf(exponents)).tolist()]
    part = replace(
        served.part,
        declared=names[m],
        exponents=exponents,
        binding=tuple(names[theta] for _, theta in sorted(pairs)),
        policy=policy,
        waits_for=_waits_for(policy, unbounded),
    )
    return replace(served, m=m, part=part, pairs=pairs, asked=asked)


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
