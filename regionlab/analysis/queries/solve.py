"""`optimize` and `check`. The region is a product, so each declared hypothesis is its own
program, and none of them traces the region."""

import math
from collections.abc import Mapping
from dataclasses import dataclass, replace

import numpy as np

from regionlab.analysis.queries.answers import (
    Achievability,
    HypothesisOptimum,
    Inequality,
    NotAchievableError,
    OperatingPoint,
)
from regionlab.analysis.queries.prices import shadow_prices
from regionlab.analysis.queries.rates import MANY, LeastRates, ZeroRates
from regionlab.analysis.queries.twins import Twins
from regionlab.analysis.queries.unbounded import SLIVER, reaching_unbounded, waits_for
from regionlab.model import values
from regionlab.model.assumptions import bounded_pairs
from regionlab.model.model import A_MODEL, Model
from regionlab.model.pairs import PairValues, pair_name, pair_table
from regionlab.model.values import Floats
from regionlab.programs.constraints import Constraints, premises_of
from regionlab.programs.optima import AchievableSet, Goal, Objective, achievable_set
from regionlab.programs.oracles.choice import OracleMaker, oracle_maker
from regionlab.programs.oracles.linear_program import Solution
from regionlab.programs.oracles.protocol import FloorsTooHighError, Pairs
from regionlab.programs.units import per_nat
from regionlab.support.errors import InputError, located, unknown
from regionlab.support.progress import Progress, stage
from regionlab.support.public import public

OBJECTIVES = {
    "max-min": Objective.RAY,
    "weighted": Objective.WEIGHTED,
    "fair": Objective.FAIR,
    "ray": Objective.RAY,
}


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
        weights: Written as the target of `check` is. They default to 1, except for a ray.
        floors: The least acceptable exponents, in `unit`, written so too.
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
    query = _Query(oracle_maker(model, constraints=constraints), unit)
    wishes = _weights(model, objective, weights, declared)
    least = exponent_table(model, "floors", {} if floors is None else floors, query.maker)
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
        target: The exponents wanted, in `unit`: one number for all, a [declared, truth] table, or
            a dict by "declared|truth" with 0 for the pairs left out. A * in a key stands for
            every hypothesis, and "*" alone for every pair.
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
    query = _Query(
        oracle_maker(model, constraints=constraints), unit, math.inf if every_budget else MANY
    )
    wanted = exponent_table(model, "target", target, query.maker)
    least_rates = LeastRates(query.zero_rates, every_budget)
    parts, factors, broken = [], {}, []
    for m, row in enumerate(wanted):
        served = query.serve(m, "ray", row, np.zeros(len(row)))
        part = served.part
        factors[part.declared] = factor = part.value if part.objective == "ray" else math.inf
        if factor < 1 - served.achievable.accuracy:
            asked = row[[theta for _, theta in served.pairs]] / per_nat(unit)
            broken.append(_inequality(model, served, asked, unit))
            prices = np.array(list(part.shadow_prices.values()))
            least_rates.require(served.pairs, served.achievable.program, asked, factor, prices)
        else:
            part = query.with_margin_spent(served, m, factor)
        parts.append(part)
    broken.sort(key=lambda inequality: factors[inequality.declared])
    return Achievability(
        target=wanted,
        factors=factors,
        broken=tuple(broken),
        least_rates=least_rates.by_name() if broken else {},
        point=query.point(parts),
    )


def exponent_table(
    model: Model, role: str, given: PairValues, maker: OracleMaker | None = None
) -> Floats:
    """[declared, truth], with 0 for what is left out. Only an unbounded pair may be given inf."""
    with located(role):
        table = np.nan_to_num(pair_table(model, given), posinf=np.inf)
        for pair in np.argwhere(table < 0)[:1].tolist():
            values.require(repr(pair_name(model, pair)), table[*pair], False, "Use 0 or more.")
        if np.isinf(table).any():
            bounded = maker.bounded_pairs if maker else bounded_pairs(model)
            for pair in (pair for pairs in bounded for pair in pairs if table[pair] == np.inf):
                name = pair_name(model, pair)
                raise InputError(f"{name!r} is bounded, so it cannot be inf. Give a number.")
    return table


def _weights(model: Model, objective: str, given: PairValues | None, only: str | None) -> Floats:
    """[declared, truth]. The rows of hypotheses other than `only`, if it is given, are 0."""
    if not isinstance(objective, str) or objective not in OBJECTIVES:
        raise unknown("objective", objective, OBJECTIVES)
    count = len(model.hypotheses)
    is_served = np.full(count, only is None)
    if only is not None:
        is_served[model.hypothesis_index(only)] = True
    if given is None or (isinstance(given, Mapping) and not given):
        if objective == "ray":
            raise InputError("weights: a ray needs a direction. Give a weight for some pairs.")
        return (1 - np.eye(count)) * is_served[:, None]
    if objective == "max-min":
        raise InputError('weights: max-min takes none. Use the objective "weighted" or "ray".')
    weights = exponent_table(model, "weights", given)
    if not weights.any():
        raise InputError("weights: all are 0. Make at least one positive.")
    if weights[~is_served].any():
        raise InputError(f"weights: only {only!r} is optimized. Give weights for its pairs alone.")
    return weights


@dataclass(frozen=True, eq=False)
class _Served:
    """One hypothesis's answer, with the program that gave it."""

    part: HypothesisOptimum
    pairs: Pairs
    achievable: AchievableSet
    best: Solution
    # The weights and the floors, by truth.
    asked: Floats


class _Query:
    """What the programs of all hypotheses share."""

    def __init__(self, maker: OracleMaker, unit: str, most_refined: float = math.inf) -> None:
        self.maker, self.zero_rates, self._most_refined = maker, ZeroRates(maker), most_refined
        self._per_nat, self._unit = per_nat(unit), unit
        self._premises = premises_of(maker.model, maker.constraints)
        self._twins: Twins[_Served] = Twins(maker)

    def point(self, parts: list[HypothesisOptimum]) -> OperatingPoint:
        model, added = self.maker.model, self.maker.constraints
        return OperatingPoint(model, tuple(parts), unit=self._unit, constraints=added)

    def serve(self, m: int, objective: str, weights: Floats, floors: Floats) -> _Served:
        """Solve for hypothesis m. `weights` and `floors` are by truth."""
        asked = np.array([weights, floors])
        with stage(f"Hypothesis {m + 1} of {len(weights)}"):
            return self._of_twin(m, asked) or self._solve(m, objective, asked)

    def with_margin_spent(self, served: _Served, m: int, factor: float) -> HypothesisOptimum:
        """Give half of the slots that the target leaves over to the unbounded exponents that it
        asks for, so that a test need not wait long for them."""
        part, share = served.part, (1 - 1 / factor) / 2
        asked = _unbounded(m, np.where(served.asked[0] > 0, part.exponents, 0))
        if share <= SLIVER:
            return part
        policy = reaching_unbounded(part.policy, asked, self.maker, share)
        if policy is part.policy:
            return part
        waiting = waits_for(policy, _unbounded(m, part.exponents))
        exponents = self._per_nat * policy.exponents_for(m)
        return replace(part, policy=policy, exponents=exponents, waits_for=waiting)

    def _solve(self, m: int, objective: str, asked: Floats) -> _Served:
        model, pairs = self.maker.model, self.maker.bounded_pairs[m]
        axes = [theta for _, theta in pairs]
        weights, floors = asked[:, axes]
        if not weights.any():
            objective, weights = "max-min", np.ones(len(axes))
        goal = Goal(OBJECTIVES[objective], weights, floors / self._per_nat)
        achievable = achievable_set(self.maker, pairs)
        best = achievable.pareto_optimum(goal)
        prices = shadow_prices(
            self.zero_rates, pairs, achievable.program, goal, best, self._most_refined
        )
        exponents = np.full(len(model.hypotheses), math.inf)
        exponents[m], exponents[axes] = 0, self._per_nat * best.point
        unbounded = _unbounded(m, exponents)
        policy = reaching_unbounded(achievable.policy(best), unbounded, self.maker)
        part = HypothesisOptimum(
            declared=model.hypotheses[m],
            objective=objective,
            value=self._per_nat * best.value,
            exponents=exponents,
            binding=tuple(model.hypotheses[axes[k]] for k in _binding(goal, best, achievable)),
            policy=policy,
            shadow_prices=dict(zip(model.budgets, (self._per_nat * prices).tolist(), strict=True)),
            waits_for=waits_for(policy, unbounded),
            premises=self._premises,
            is_exact=self.maker.is_exact,
        )
        served = _Served(part, pairs, achievable, best, asked)
        # Where every rival binds there is one best point, and no tie to break in another order.
        if goal.objective is Objective.RAY and len(part.binding) == len(pairs):
            self._twins.keep(m, served)
        return served

    def _of_twin(self, m: int, asked: Floats) -> _Served | None:
        """The answer of a twin of whom the same was asked. It shares the twin's program."""
        if not (twin := self._twins.find(m)):
            return None
        (served, relabelling), names = twin, self.maker.model.hypotheses
        images = list(relabelling.hypotheses)
        if (asked[:, images] != served.asked).any():
            return None
        policy, exponents = relabelling.policy(served.part.policy), np.empty(len(images))
        exponents[images] = served.part.exponents
        pairs = [(m, images[theta]) for _, theta in served.pairs]
        part = replace(
            served.part,
            declared=names[m],
            exponents=exponents,
            binding=tuple(names[theta] for _, theta in sorted(pairs)),
            policy=policy,
            waits_for=waits_for(policy, _unbounded(m, exponents)),
        )
        return replace(served, part=part, pairs=pairs, asked=asked)


def _unbounded(m: int, exponents: Floats) -> Pairs:
    return [(m, theta) for theta in np.flatnonzero(np.isinf(exponents)).tolist()]


def _binding(goal: Goal, best: Solution, achievable: AchievableSet) -> list[int]:
    """The axes that sit on the ray or on their floor."""
    on_ray = goal.objective is Objective.RAY and math.isfinite(best.value)
    least = np.maximum(goal.floors, best.value * goal.weights if on_ray else 0)
    limited = (goal.floors > 0) | (on_ray & (goal.weights > 0))
    is_tight = best.point <= least * (1 + 10 * achievable.accuracy)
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
