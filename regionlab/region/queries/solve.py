"""`optimize` and `check`. The region is a product, so each declared hypothesis is its own
program, and none of them traces the region."""

import math
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from regionlab.model import values
from regionlab.model.assumptions import bounded_pairs
from regionlab.model.model import Model
from regionlab.model.values import Floats
from regionlab.region.oracles.protocol import Pairs
from regionlab.region.queries.achievable_set import AchievableSet, reach_maker
from regionlab.region.queries.answers import (
    Achievability,
    HypothesisOptimum,
    Inequality,
    NotAchievableError,
    OperatingPoint,
)
from regionlab.region.queries.goals import Goal
from regionlab.region.queries.pareto import FloorsTooHighError, Optimum, pareto_optimum
from regionlab.region.queries.unbounded import reaching_unbounded
from regionlab.region.units import per_nat
from regionlab.support.errors import InputError, located, unknown

__all__ = ["Achievability", "OperatingPoint", "check", "optimize", "pair_table"]

OBJECTIVES = ("max-min", "weighted", "fair", "ray")

# By "declared|truth" or (declared, truth), with 0 for pairs left out; or a [declared, truth] table.
PairValues = Mapping[Any, Any] | Sequence[Sequence[float]] | Floats


def optimize(
    model: Model,
    objective: str = "max-min",
    *,
    weights: PairValues | None = None,
    floors: PairValues | None = None,
    declared: str | None = None,
    unit: str = "nats",
) -> OperatingPoint:
    """The best Pareto optimal point, with a policy for each hypothesis.

    objective: of each declared hypothesis's exponents, maximize the least ("max-min", Corollary
        2), the weighted sum ("weighted"), the weighted geometric mean ("fair"), or the multiple
        of `weights` that they reach ("ray"). Weights default to 1, except for a ray.
    floors: the least acceptable exponents, in `unit`. If they cannot be met, this raises
        `NotAchievableError`.
    declared: apply the objective to this hypothesis alone.

    Unbounded exponents are left out of the objective. A hypothesis with no weight on a bounded
    one gets its max-min point.
    """
    per_nat(unit)
    wishes = _weights(model, objective, weights, declared)
    least = pair_table(model, "floors", {} if floors is None else floors)
    make_reach, parts = reach_maker(model), []
    try:
        for m, pairs in enumerate(bounded_pairs(model)):
            reach = make_reach(pairs)
            parts.append(_serve(model, m, pairs, reach, objective, wishes[m], least[m], unit)[0])
    except FloorsTooHighError:
        raise NotAchievableError(check(model, least, unit=unit)) from None
    return OperatingPoint(model, tuple(parts), unit=unit)


def check(model: Model, target: PairValues, *, unit: str = "nats") -> Achievability:
    """Whether these exponents, in `unit`, can be had together."""
    per_nat(unit)
    wanted = pair_table(model, "target", target)
    no_floors = np.zeros(len(wanted))
    make_reach, parts, factors, broken = reach_maker(model), [], {}, []
    for m, pairs in enumerate(bounded_pairs(model)):
        reach = make_reach(pairs)
        part, best = _serve(model, m, pairs, reach, "ray", wanted[m], no_floors, unit)
        parts.append(part)
        factors[part.declared] = part.value if part.objective == "ray" else math.inf
        if factors[part.declared] < 1 - reach.accuracy:
            broken.append(_inequality(model, pairs, reach, best, wanted, unit))
    broken.sort(key=lambda inequality: factors[inequality.declared])
    point = OperatingPoint(model, tuple(parts), unit=unit)
    return Achievability(target=wanted, factors=factors, broken=tuple(broken), point=point)


def pair_table(model: Model, role: str, given: PairValues) -> Floats:
    """Checked values as a [declared, truth] table. Only an unbounded axis may be given inf."""
    count = len(model.hypotheses)
    with located(role):
        if not isinstance(given, Mapping):
            rows = values.numbers("the table", given, dimensions=(2,), infinite=True)
            if rows.shape != (count, count):
                raise InputError(f"give {count} rows of {count}, as [declared, truth].")
            names = model.hypotheses
            given = {(names[m], names[t]): e for (m, t), e in np.ndenumerate(rows) if m != t}
        table, seen = np.zeros((count, count)), set()
        for key, value in given.items():
            if not isinstance(key, str) and not (isinstance(key, tuple) and len(key) == 2):
                raise InputError(f'{key!r} is not a pair. Write "declared|truth".')
            pair = model.pair_index(key)
            label = repr("|".join(model.hypotheses[position] for position in pair))
            if pair in seen:
                raise InputError(f"{label} is given twice. Keep one.")
            seen.add(pair)
            table[pair] = size = float(values.numbers(label, value, dimensions=(0,), infinite=True))
            values.require(label, size, size >= 0, "Use 0 or more.")
            if size == math.inf and pair in bounded_pairs(model)[pair[0]]:
                raise InputError(f"{label} is bounded, so it cannot be inf. Give a number.")
    return table


def _weights(model: Model, objective: str, given: PairValues | None, only: str | None) -> Floats:
    if objective not in OBJECTIVES:
        raise unknown("objective", objective, OBJECTIVES)
    count = len(model.hypotheses)
    served = (
        np.full(count, True) if only is None else np.arange(count) == model.hypothesis_index(only)
    )
    if given is None or (isinstance(given, Mapping) and not given):
        if objective == "ray":
            raise InputError("weights: a ray needs a direction. Give a weight for some pairs.")
        return (1 - np.eye(count)) * served[:, None]
    if objective == "max-min":
        raise InputError('weights: max-min takes none. Use the objective "weighted" or "ray".')
    weights = pair_table(model, "weights", given)
    if not weights.any():
        raise InputError("weights: all are 0. Make at least one positive.")
    if weights[~served].any():
        raise InputError(f"weights: only {only!r} is optimized. Give weights for its pairs alone.")
    return weights


def _serve(
    model: Model,
    m: int,
    pairs: Pairs,
    reach: AchievableSet,
    objective: str,
    weights: Floats,
    floors: Floats,
    unit: str,
) -> tuple[HypothesisOptimum, Optimum]:
    """Solve for hypothesis m. `weights` and `floors` are by truth."""
    axes, factor = [theta for _, theta in pairs], per_nat(unit)
    if not weights[axes].any():
        objective, weights = "max-min", np.ones(len(weights))
    kind: Any = "ray" if objective == "max-min" else objective
    goal = Goal(kind, weights[axes], floors[axes] / factor)
    best = pareto_optimum(reach, goal)
    exponents = np.full(len(weights), math.inf)
    exponents[m], exponents[axes] = 0, factor * best.solution.point
    unbounded = [(m, theta) for theta in np.flatnonzero(np.isinf(exponents)).tolist()]
    part = HypothesisOptimum(
        declared=model.hypotheses[m],
        objective=objective,
        value=factor * best.value,
        exponents=exponents,
        binding=tuple(model.hypotheses[axes[k]] for k in _binding(goal, best, reach.accuracy)),
        policy=reaching_unbounded(reach.policy(best.solution), unbounded),
        _program=(pairs, goal, factor),
    )
    return part, best


def _binding(goal: Goal, best: Optimum, accuracy: float) -> list[int]:
    """The axes that sit on the ray or on their floor."""
    on_ray = goal.kind == "ray" and math.isfinite(best.value)
    least = np.maximum(goal.floors, best.value * goal.weights if on_ray else 0)
    limited = (goal.floors > 0) | (on_ray & (goal.weights > 0))
    return np.flatnonzero(limited & (best.solution.point <= least * (1 + 10 * accuracy))).tolist()


def _inequality(
    model: Model, pairs: Pairs, reach: AchievableSet, best: Optimum, target: Floats, unit: str
) -> Inequality:
    """The ray leaves the region through the face whose normal is its dual weights."""
    asked = np.array([target[pair] for pair in pairs])
    terms = best.duals * asked
    normal = np.where(terms > reach.accuracy / 10 * terms.sum(), best.duals, 0)
    normal /= normal.sum()
    used = np.flatnonzero(normal).tolist()
    return Inequality(
        declared=model.hypotheses[pairs[0][0]],
        normal={model.hypotheses[pairs[k][1]]: float(normal[k]) for k in used},
        offset=per_nat(unit) * float(reach.oracle.maximize(normal[None]).bounds[0]),
        asked=float(normal @ asked),
    )
