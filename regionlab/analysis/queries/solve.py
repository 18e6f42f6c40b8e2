"""`optimize` and `check`. The region is a product, so each declared hypothesis is its own
program, and none of them traces the region."""

import math

import numpy as np

from regionlab.analysis.queries.answers import (
    Achievability,
    Inequality,
    NotAchievableError,
    OperatingPoint,
)
from regionlab.analysis.queries.least_rates import MANY, LeastRates
from regionlab.analysis.queries.requests import PairValues, objective_weights, pair_table
from regionlab.analysis.queries.serving import Query, Served
from regionlab.model.model import A_MODEL, Model
from regionlab.model.values import Floats
from regionlab.programs.constraints import Constraints
from regionlab.programs.oracles.protocol import FloorsTooHighError
from regionlab.programs.units import per_nat
from regionlab.support.progress import Progress
from regionlab.support.public import public

__all__ = ["Achievability", "OperatingPoint", "PairValues", "check", "optimize", "pair_table"]


@public(model=A_MODEL)
def optimize(
    model: Model,
    objective: str = "max-min",
    *,
    weights: PairValues | None = None,
    floors: PairValues | None = None,
    declared: str | None = None,
    constraints: Constraints = None,
    unit: str = "nats",
    progress: Progress | None = None,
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
    query = Query(model, constraints, unit)
    wishes = objective_weights(model, objective, weights, declared)
    least = pair_table(model, "floors", {} if floors is None else floors, query.maker.bounded_pairs)
    try:
        parts = [query.serve(m, objective, wishes[m], least[m]).part for m in range(len(least))]
    except FloorsTooHighError:
        answer = check(model, least, constraints=query.maker.constraints, unit=unit)
        raise NotAchievableError(answer) from None
    return query.point(parts)


@public(model=A_MODEL)
def check(
    model: Model,
    target: PairValues,
    *,
    constraints: Constraints = None,
    every_budget: bool = False,
    unit: str = "nats",
    progress: Progress | None = None,
) -> Achievability:
    """Say whether some exponents can be had together: with a policy if so, and a reason if not.

    Args:
        model: The model.
        target: The exponents wanted, in `unit`: by "declared|truth", with 0 for the pairs left
            out, or as a [declared, truth] table.
        constraints: A function from the `ConstraintSet` to convex CVXPY constraints, which every
            hypothesis's policy must keep to.
        every_budget: Find the rate that would reach the target for every budget. Otherwise, where
            very many might do (always over 50), it is found for the 6 whose rates are worth most,
            and at a kink the shadow prices of the answer's point may be slopes to the left.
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
    query = Query(model, constraints, unit, math.inf if every_budget else MANY)
    wanted = pair_table(model, "target", target, query.maker.bounded_pairs)
    least_rates = LeastRates(query.maker, query.zero_rates, every_budget)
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
    return Achievability(
        target=wanted,
        factors=factors,
        broken=tuple(broken),
        least_rates=least_rates.by_name() if broken else {},
        point=query.point(parts),
    )


def _inequality(model: Model, served: Served, asked: Floats, unit: str) -> Inequality:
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
