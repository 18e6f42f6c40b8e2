"""`optimize` and `check`. The region is a product, so each declared hypothesis is its own
program, and none of them traces the region."""

import math
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import replace
from itertools import compress
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np

from regionlab.analysis.queries.answers import (
    Achievability,
    HypothesisOptimum,
    Inequality,
    NotAchievableError,
    OperatingPoint,
)
from regionlab.analysis.queries.rates import Pricer, least_rates
from regionlab.analysis.queries.report import rank
from regionlab.analysis.queries.unbounded import SLIVER, awaited_sources, reaching_unbounded
from regionlab.model import values
from regionlab.model.model import A_MODEL, Model
from regionlab.model.pairs import PairValues, pair_name, pair_table
from regionlab.model.policy import Policy
from regionlab.model.policy_by_state import for_states, under
from regionlab.model.values import Floats
from regionlab.programs.constraints import Constraints, premises_of
from regionlab.programs.optima import AchievableSet, Goal, Objective, achievable_set
from regionlab.programs.oracles.choice import OracleMaker, oracle_maker, owner_of
from regionlab.programs.oracles.linear_program import Solution
from regionlab.programs.oracles.protocol import FloorsTooHighError, Pair, Pairs
from regionlab.programs.units import per_nat
from regionlab.support.errors import InputError, located, unknown
from regionlab.support.progress import Progress, stage
from regionlab.support.public import public
from regionlab.support.text import short_list

if TYPE_CHECKING:
    from regionlab.region.symmetry.relabelling import Relabelling

# Finding a relabelling takes longer than a solve unless hypotheses and available sets are many.
MANY_HYPOTHESES, MANY_SETS = 20, 64
# The most hypotheses that a new one is compared with.
MAX_KEPT = 4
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
    declared: str | Sequence[str] | None = None,
    state: str | None = None,
    constraints: Constraints = None,
    unit: str = "nats",
    progress: Progress | None = None,
) -> OperatingPoint:
    """Find the best Pareto optimal point, with a policy and shadow prices for each hypothesis.

    Args:
        objective: What to maximize of each declared hypothesis's exponents: the least
            ("max-min", Corollary 2), the weighted sum ("weighted"), the weighted geometric mean
            ("fair"), or the multiple of `weights` that they reach ("ray").
        weights: Written as the target of `check` is. They default to 1, except for a ray.
        floors: The least acceptable exponents, in `unit`, written so too.
        declared: Apply the objective to these hypotheses alone.
        state: Apply it to this state's hypothesis alone, for when this state is true.
        constraints, unit, progress: As for `exponent_region`.

    Raises:
        NotAchievableError: No policy meets the floors.

    Examples:
        >>> import regionlab as rl
        >>> leak = rl.optimize(rl.load("pipeline"))["leak"]
        >>> round(leak.value, 4), leak.binding
        (0.3667, ('ok', 'jam'))
    """
    maker = oracle_maker(model, constraints=constraints, state=state)
    only = chosen_hypotheses(model, declared)
    if state is not None:
        only = [owner_of(model, state, only if declared else ())]
    query, wishes = _Query(maker, unit), _weights(model, objective, weights, only)
    least = exponent_table(model, "floors", {} if floors is None else floors, maker)
    try:
        return query.point(served.part for served in query.serve(objective, wishes, least))
    except FloorsTooHighError:
        raise NotAchievableError(query.check(least)) from None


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
        target: The exponents wanted, in `unit`: one number for all, a [declared, truth] table, or
            a dict by "declared|truth" with 0 for the pairs left out. A * in a key stands for
            every hypothesis, and "*" alone for every pair.
        every_budget: Find the rate that would reach the target for every budget. Otherwise, where
            very many might do (always over 50), it is found for the 6 whose rates are worth most.
        constraints, unit, progress: As for `exponent_region`.

    Examples:
        >>> import regionlab as rl
        >>> answer = rl.check(rl.load("pipeline"), {"leak|ok": 0.4, "leak|jam": 0.4})
        >>> answer.achievable, round(answer.factor, 4)
        (False, 0.9167)
        >>> round(answer.least_rates["energy"], 4)
        1.9848
    """
    maker = oracle_maker(model, constraints=constraints)
    return _Query(maker, unit).check(exponent_table(model, "target", target, maker), every_budget)


def chosen_hypotheses(model: Model, declared: str | Sequence[str] | None) -> list[str]:
    given = values.names("declared", [declared] if isinstance(declared, str) else declared or ())
    return sorted(given or model.hypotheses, key=model.hypothesis_index)


def exponent_table(
    model: Model, role: str, given: PairValues, maker: OracleMaker | None = None
) -> Floats:
    """[declared, truth], with 0 for what is left out. Only an unbounded pair may be given inf."""
    with located(role):
        table = np.nan_to_num(pair_table(model, given), posinf=np.inf)
        for pair in np.argwhere(table < 0)[:1].tolist():
            values.require(repr(pair_name(model, pair)), table[*pair], False, "Use 0 or more.")
        if np.isinf(table).any():
            bounded = (maker or OracleMaker(model)).bounded_pairs
            for pair in (pair for pairs in bounded for pair in pairs if table[pair] == np.inf):
                name = pair_name(model, pair)
                raise InputError(f"{name!r} is bounded, so it cannot be inf. Give a number.")
    return table


def _weights(model: Model, objective: str, given: PairValues | None, only: list[str]) -> Floats:
    if not isinstance(objective, str) or objective not in OBJECTIVES:
        raise unknown("objective", objective, OBJECTIVES)
    is_served = np.isin(model.hypotheses, only)
    if given is None or (isinstance(given, Mapping) and not given):
        if objective == "ray":
            raise InputError("weights: a ray needs a direction. Give a weight for some pairs.")
        return (1 - np.eye(len(is_served))) * is_served[:, None]
    if objective == "max-min":
        raise InputError('weights: max-min takes none. Use the objective "weighted" or "ray".')
    weights = exponent_table(model, "weights", given)
    if not weights.any():
        raise InputError("weights: all are 0. Make at least one positive.")
    if weights[~is_served].any():
        raise InputError(f"weights: only {short_list(only)} is optimized. Weigh no other pairs.")
    return weights


def twins(maker: OracleMaker) -> Iterator["tuple[int, Relabelling] | None"]:
    """For each hypothesis in turn: an earlier one, and the relabelling from that one's program,
    which leaves every budget as it is. None if there is none, or if it would not pay to look."""
    model, names = maker.model, maker.model.hypotheses
    is_costly = not maker.is_exact or model.availability.set_count > MANY_SETS
    if not is_costly or len(names) <= MANY_HYPOTHESES or maker.constraints or model.has_states:
        yield from [None] * len(names)
        return
    from regionlab.region.symmetry.relabelling import Symmetry

    symmetry, costs, originals = Symmetry(model), model.costs, list[int]()
    for m, name in enumerate(names):
        for original in originals[:MAX_KEPT]:
            found = symmetry.relabelling(names[original], name)
            if found and (costs[:, found.sources] == costs).all():
                yield original, found
                break
        else:
            originals.append(m)
            yield None


class _Served(NamedTuple):
    """One hypothesis's answer, with the program that gave it, which may be a twin's."""

    part: HypothesisOptimum
    achievable: AchievableSet
    best: Solution
    # The rival on each of the program's axes.
    rivals: list[int]


class _Query:
    def __init__(self, maker: OracleMaker, unit: str) -> None:
        self._maker, self._model, self._pricer = maker, maker.model, Pricer(maker)
        self._per_nat, self._unit = per_nat(unit), unit
        self._premises = premises_of(maker.model, maker.constraints)

    def point(self, parts: Iterable[HypothesisOptimum]) -> OperatingPoint:
        added = self._maker.constraints
        return OperatingPoint(self._model, tuple(parts), unit=self._unit, constraints=added)

    def serve(self, objective: str, weights: Floats, floors: Floats) -> Iterator[_Served]:
        """Each hypothesis in turn. `weights` and `floors` are by [declared, truth]."""
        asked, originals = np.stack([weights, floors], axis=1), dict[int, _Served]()
        for m, twin in enumerate(twins(self._maker)):
            if twin and twin[0] in originals:
                original, relabelling = twin
                if (asked[m][:, relabelling.hypotheses] == asked[original]).all():
                    yield self._relabelled(m, originals[original], relabelling)
                    continue
            with stage(f"Hypothesis {m + 1} of {len(asked)}"):
                served = self._solve(m, objective, *asked[m])
            # Where every rival binds there is one best point, and no tie to break in another order.
            is_unique = len(served.part.binding) == len(served.rivals)
            is_ray = OBJECTIVES[served.part.objective] is Objective.RAY
            if is_unique and is_ray and len(originals) < MAX_KEPT:
                originals[m] = served
            yield served

    def check(self, target: Floats, every: bool = False) -> Achievability:
        parts, factors, broken, rates = [], {}, [], self._model.rates
        for m, served in enumerate(self.serve("ray", target, np.zeros(target.shape))):
            part, program = served.part, served.achievable.program
            factors[part.declared] = factor = part.value if part.objective == "ray" else math.inf
            if factor < 1 - program.accuracy:
                asked = target[m, served.rivals] / self._per_nat
                broken.append(self._inequality(served, asked))
                prices = np.array(list(part.shadow_prices.values()))
                rates = least_rates(self._maker, program, asked, factor, prices, rates, every)
            elif (share := (1 - 1 / factor) / 2) > SLIVER:
                # Half of the slots that are left over, so that a test need not wait long.
                part = self._with_share(m, part, target[m], share)
            parts.append(part)
        named = zip(self._model.budgets, rates.tolist(), strict=True) if broken else ()
        return Achievability(
            target=target,
            factors=factors,
            broken=tuple(sorted(broken, key=lambda inequality: factors[inequality.declared])),
            least_rates={name: r if r < math.inf else None for name, r in named if r >= 0},
            point=self.point(parts),
        )

    def _solve(self, m: int, objective: str, weights: Floats, floors: Floats) -> _Served:
        model, pairs = self._model, self._maker.bounded_pairs[m]
        rivals = [theta for _, theta in pairs]
        if not weights[rivals].any():
            objective, weights = "max-min", np.ones(len(weights))
        goal = Goal(OBJECTIVES[objective], weights[rivals], floors[rivals] / self._per_nat)
        achievable = achievable_set(self._maker, pairs)
        best = achievable.pareto_optimum(goal)
        prices = self._per_nat * self._pricer.shadow_prices(achievable.program, goal, best)
        exponents = np.full(len(model.hypotheses), math.inf)
        exponents[m], exponents[rivals] = 0, self._per_nat * best.point
        # A rival binds if its exponent sits on the ray or on its floor.
        on_ray = goal.weights * (goal.objective is Objective.RAY) > 0
        least = np.maximum(goal.floors, np.where(on_ray, best.value, 0) * goal.weights)
        is_tight = best.point <= least * (1 + 10 * achievable.accuracy)
        binds = is_tight & (on_ray | (goal.floors > 0))
        states = [model.states[u] for u in model.states_of(m)]
        part = HypothesisOptimum(
            declared=model.hypotheses[m],
            state=self._maker.state if self._maker.state in states else None,
            objective=objective,
            value=self._per_nat * best.value,
            exponents=exponents,
            binding=tuple(model.hypotheses[theta] for theta in compress(rivals, binds)),
            held_down_by=_held_down_by(model, best, achievable) if model.has_states else {},
            shadow_prices=dict(zip(model.budgets, prices.tolist(), strict=True)),
            premises=self._premises,
            is_exact=self._maker.is_exact,
            **self._reaching_unbounded(m, achievable.policy(best), np.ones(len(weights)), SLIVER),
        )
        return _Served(part, achievable, best, rivals)

    def _reaching_unbounded(
        self, m: int, policy: Policy, wanted: Floats, share: float
    ) -> dict[str, Any]:
        """The `policy` and `waits_for` of a part, once each state's policy gives `share` of its
        slots to the unbounded exponents against the rivals that are `wanted`."""
        maker, model, states = self._maker, self._model, self._maker.sides.declared[m]
        policies, awaited = [], set()
        for u in states:
            is_rival = maker.is_unbounded[u] & (model.hypothesis_of != m)
            pairs: Pairs = [(u, s) for s in np.flatnonzero(is_rival).tolist()]
            asked = [(u, s) for _, s in pairs if wanted[model.hypothesis_of[s]]]
            policies.append(reaching_unbounded(under(policy, model.states[u]), asked, maker, share))
            awaited |= awaited_sources(policies[-1], pairs, maker)
        waits_for: dict[str, tuple[str, ...]] = defaultdict(tuple)
        for theta, source in sorted(awaited):
            waits_for[model.hypotheses[theta]] += (model.sources[source],)
        return {"policy": for_states(states, policies), "waits_for": dict(waits_for)}

    def _with_share(
        self, m: int, part: HypothesisOptimum, wanted: Floats, share: float
    ) -> HypothesisOptimum:
        states = self._maker.sides.declared[m]
        changed = replace(part, **self._reaching_unbounded(m, part.policy, wanted, share))
        if changed.policy == part.policy:
            return part
        by_state = np.min([changed.policy.exponents_for(u) for u in states], axis=0)
        exponents = np.array([by_state[own].min() for own in self._maker.sides.rival])
        return replace(changed, exponents=self._per_nat * exponents)

    def _relabelled(self, m: int, twin: _Served, relabelling: "Relabelling") -> _Served:
        names, images = self._model.hypotheses, list(relabelling.hypotheses)
        rivals, policy = [images[theta] for theta in twin.rivals], twin.part.policy
        part = replace(
            twin.part,
            declared=names[m],
            exponents=twin.part.exponents[np.argsort(images)],
            binding=tuple(names[theta] for theta in sorted(rivals)),
            **self._reaching_unbounded(m, relabelling.policy(policy), np.zeros(len(names)), 0),
        )
        return twin._replace(part=part, rivals=rivals)

    def _inequality(self, served: _Served, asked: Floats) -> Inequality:
        """The ray leaves the region through the face whose normal is its dual weights."""
        duals, achievable = served.best.duals, served.achievable
        normal = np.where(duals * asked > achievable.accuracy / 10 * duals @ asked, duals, 0)
        normal /= normal.sum()
        truths = [self._model.hypotheses[theta] for theta in served.rivals]
        return Inequality(
            declared=served.part.declared,
            normal={truths[k]: float(normal[k]) for k in np.flatnonzero(normal)},
            offset=self._per_nat * float(achievable.oracle.maximize(normal[None]).bounds[0]),
            asked=self._per_nat * float(normal @ asked),
        )


def _held_down_by(
    model: Model, best: Solution, achievable: AchievableSet
) -> dict[str, tuple[str, str]]:
    """By rival. A flat axis has no dual at `best`, so its own maximum is asked for."""
    flat = achievable.program.weighted_sum(1.0 * (achievable.rough_extent == 0))
    by_rival: dict[int, dict[Pair, float]] = defaultdict(dict)
    for pair, dual in (flat.pair_weights | best.pair_weights).items():
        by_rival[model.hypothesis_of[pair[1]]][pair] = dual
    return {model.hypotheses[t]: dearest_states(model, by_rival[t]) for t in sorted(by_rival)}


def dearest_states(model: Model, duals: Mapping[Pair, float]) -> tuple[str, str]:
    """The state and the rival's state with the largest dual: they hold the objective down."""
    state, rival = min(duals, key=lambda pair: (-rank(duals[pair]), pair))
    return model.states[state], model.states[rival]
