"""Pareto vertices as exact fractions of named divergences.

The tracer gives each vertex a policy in floats. That policy shows which choices are made and which
constraints bind, and so which face of the constraint set C reaches the vertex. It is a mixture of
*rules*, which draw no lots: each makes one choice for each available set, or follows one priority
order. Their exact shares on that face give the formula, which is then confirmed.
"""

from collections import defaultdict
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from fractions import Fraction
from functools import cache, cached_property
from itertools import count, pairwise
from typing import TypeVar

import numpy as np
from flint import fmpq
from scipy.optimize import nnls

from regionlab.analysis.formulas.result import Formulas, Share, TruthFormula, VertexFormula
from regionlab.geometry.exact_simplex import minimize
from regionlab.geometry.mixtures import mixtures_above
from regionlab.model.availability import ListedAvailability
from regionlab.model.model import Model, Selection
from regionlab.model.policy import FrequencyPolicy, Policy, PriorityPolicy, priority_policy
from regionlab.model.values import Floats
from regionlab.programs.exact_set import RationalModel, rational
from regionlab.programs.units import per_nat
from regionlab.region.result import SubRegion, TruthRegion
from regionlab.support.errors import InputError, SolverError, TooLargeError
from regionlab.support.progress import Progress, report_progress
from regionlab.support.public import Kind, public
from regionlab.support.spelling import option
from regionlab.support.text import short_list
from regionlab.support.tolerances import ACCURACY, TIGHT

# Python refuses to print an integer of more than 4,300 digits, and nobody could read one.
MAX_DIGITS = 4000
# A constraint binds if the float policy leaves less than this share of its terms' size unused.
BINDING = 1e-10
FEW_RULES = 32
IDLE: Selection = ()

Key = TypeVar("Key")
# Whether sampling these sources this often would show in the exponents.
Matters = Callable[[Selection, float], bool]


@dataclass(frozen=True)
class RationalPolicy:
    """Either `frequencies` by (available set, selection), or the probabilities of `orders`.

    `rates` says how often each selection is sampled, or with orders each source.
    """

    rates: Mapping[Selection, fmpq]
    frequencies: Mapping[tuple[Selection, Selection], fmpq] = field(default_factory=dict)
    orders: Mapping[Selection, fmpq] = field(default_factory=dict)

    @cached_property
    def usage(self) -> dict[int, fmpq]:
        return totals((source, rate) for chosen, rate in self.rates.items() for source in chosen)


@public(part=Kind(SubRegion | TruthRegion, 'Give one declared hypothesis\'s, as region["name"].'))
def vertex_formulas(
    part: SubRegion | TruthRegion, *, by_orbit: bool = False, progress: Progress | None = None
) -> Formulas:
    """Each Pareto vertex as exact fractions of named divergences, with its exact policy.

    Every policy is confirmed in rational arithmetic to meet the model's constraints, and its
    formulas to agree with the traced vertex to a relative 1e-9.

    Args:
        part: An exact sub-region such as `region["ok"]`, or a projection of one. The vertices
            of a `truth_region` are given as mixtures of those of its sub-regions.
        by_orbit: Where rivals are interchangeable, give only one vertex of each orbit. This is
            also what happens if the vertices are too many to list.
        progress: As for `exponent_region`.

    Raises:
        InputError: The part has no such formulas, since it is a slice, is curved, has a gap or
            holds under several states.

    Examples:
        >>> import regionlab as rl
        >>> region = rl.exponent_region(rl.load("pipeline"))
        >>> rl.vertex_formulas(region["ok"])[0].formula("leak")
        'e(ok|leak) = D_vibration(ok‖leak) + 3/20·D_camera(ok‖leak)'
    """
    if isinstance(part, TruthRegion):
        return Formulas(part.title, part.unit, tuple(_truth_formulas(part)), by_orbit=False)
    writer = _FormulaWriter(part, by_orbit or not part.lists_vertices)
    found = tuple(map(writer.formula, range(len(writer.listed.pareto_vertices))))
    return Formulas(part.title, part.unit, found, by_orbit=writer.listed is not part)


def _require_rational_vertices(part: SubRegion) -> Model:
    added, model = part.constraints, (part.premises or part.policies[0]).model
    exposed = [*part.axes, *([] if part.state else [part.declared])]
    several = [name for name in exposed if len(model.states_of(model.hypothesis_index(name))) > 1]
    if part.held or part.common_floor:
        reason = (
            "a slice's vertices depend on ratios of divergences. Ask for the whole sub-region, "
            "or a projection."
        )
    elif several:
        reason = (
            f"it holds under all states of {short_list(several)}, and so its vertices depend on "
            f"ratios of divergences. Choose a true state with {option('state')}, and project on "
            "rivals that have one."
        )
    elif added and added.rows is None:
        reason = (
            "its added constraints are curved, or come to too many rows. Write them as "
            "fewer linear inequalities in the usage or the frequencies."
        )
    elif not model.is_polyhedral:
        reason = "a curved budget gives a curved region. Use budgets of norm 1 or inf."
    elif part.gap > 0:
        reason = "it is only an inner bound. Trace it with no tolerance and no time limit."
    else:
        return model
    raise InputError(f"{part.title}: there are no exact formulas, because {reason}")


class _FormulaWriter:
    def __init__(self, part: SubRegion, by_orbit: bool = False) -> None:
        self._part, self._model = part, (model := _require_rational_vertices(part))
        self.listed = part.orbits if by_orbit and part.orbits else part
        added = part.constraints.rows if part.constraints else None
        self._numbers = RationalModel(model, added or (), rational)
        state, *rivals = (
            model.states_of(model.hypothesis_index(name))[0] for name in (part.declared, *part.axes)
        )
        scale = per_nat(part.unit)
        # Against each axis, in the part's unit.
        self._divergence = cache(
            lambda sources: scale * model.divergences_from(part.state or state, sources)[rivals]
        )

    def formula(self, k: int) -> VertexFormula:
        vertices = self.listed.pareto_vertices
        report_progress(f"{self._part.title}: the formula of vertex {k + 1:,} of {len(vertices):,}")
        vertex, policy, rows = vertices[k], self.listed.policies[k], self._numbers.rows
        rules, guesses = zip(*pure_rules(self._numbers, policy, self._matters), strict=True)
        loads = [[row.load(rule.usage, rule.frequencies) for rule in rules] for row in rows]
        shares = exact_shares(loads, [row.bound for row in rows], guesses)
        if shares is not None and _is_feasible(self._numbers, exact := mixed(rules, shares)):
            formula = self._named(exact)
            errors = np.abs(np.array(list(formula.exponents.values())) - vertex)
            if (errors <= ACCURACY * self._part.extent).all():
                return formula
        raise SolverError(
            f"{self._part.title}: no exact policy was confirmed for the vertex {vertex.tolist()}, "
            "as its constraints are too near a tie for floats to tell. Round the model's numbers "
            "to fewer digits."
        )

    def _matters(self, sources: Selection, share: float) -> bool:
        return bool((share * self._divergence(sources) > TIGHT * self._part.extent).any())

    def _named(self, exact: RationalPolicy) -> VertexFormula:
        names, axes = self._model.source_names, self._part.axes
        rates = totals(
            (group.members, rate)
            for selection, rate in exact.rates.items()
            for group in self._model.selection_laws(selection)
        )
        ranked = sorted(rates, key=lambda sources: (-rates[sources], sources))
        table = np.reshape([*map(self._divergence, ranked)], (len(ranked), len(axes)))
        exponents = np.array([float(rates[sources]) for sources in ranked]) @ table
        return VertexFormula(
            declared=self._part.declared,
            state=self._part.state,
            exponents=dict(zip(axes, exponents.tolist(), strict=True)),
            coefficients={names(sources): _fraction(rates[sources]) for sources in ranked},
            uninformative={
                truth: frozenset(names(ranked[row]) for row in np.flatnonzero(column == 0))
                for truth, column in zip(axes, table.T, strict=True)
            },
            frequencies={
                (names(up), names(chosen)): _fraction(share)
                for (up, chosen), share in exact.frequencies.items()
            },
            orders={names(order): _fraction(share) for order, share in exact.orders.items()},
        )


def _truth_formulas(by_truth: TruthRegion) -> list[TruthFormula]:
    """A vertex of Remark 4's region can lie where facets of different sub-regions cross. Its
    policies then mix exact ones in shares that are ratios of divergences, and no fractions. So each
    share is given a name, λ, and is fixed by the ties between the sub-regions."""
    writers = {name: cache(_FormulaWriter(own).formula) for name, own in by_truth.region.items()}
    vertices, above, found = by_truth.pareto_vertices, {}, []
    for declared, part in by_truth.region.items():
        if columns := [*map(by_truth.axes.index, part.axes)]:
            above[declared] = mixtures_above(vertices[:, columns], part.pareto_vertices)
    for row, vertex in enumerate(vertices):
        numbers, mixtures = count(1), {}
        for declared, shares in above.items():
            kept = {k: share for k, share in shares[row].items() if share > TIGHT}
            total, write = sum(kept.values()), writers[declared]
            mixtures[declared] = [
                Share(next(numbers) if len(kept) > 1 else 0, share / total, write(k))
                for k, share in kept.items()
            ]
        found.append(_confirmed(by_truth, vertex, mixtures))
    return found


def _confirmed(
    by_truth: TruthRegion, vertex: Floats, mixtures: dict[str, list[Share]]
) -> TruthFormula:
    exponents, limited_by = {}, {}
    for truth, traced, extent in zip(by_truth.axes, vertex, by_truth.extent, strict=True):
        reached = {
            declared: sum(share.value * share.vertex.exponents[truth] for share in mixture)
            for declared, mixture in mixtures.items()
            if truth in mixture[0].vertex.exponents
        }
        exponents[truth] = least = min(reached.values())
        if abs(least - traced) > ACCURACY * extent:
            raise SolverError(
                f"{by_truth.title}: no mixture was confirmed for the vertex {vertex.tolist()}. "
                "Round the model's numbers to fewer digits."
            )
        tied = [declared for declared, e in reached.items() if e <= least + TIGHT * extent]
        limited_by[truth] = sorted(tied, key=lambda declared: len(mixtures[declared]))
    return TruthFormula(exponents, mixtures, limited_by)


def _is_feasible(numbers: RationalModel, policy: RationalPolicy) -> bool:
    """Inequalities (7) and (8) and the added rows, with no tolerance."""
    busy = totals((up, share) for (up, _), share in policy.frequencies.items())
    return (
        all(share > 0 for share in (*policy.frequencies.values(), *policy.orders.values()))
        and all(share <= numbers.set_chances[up] for up, share in busy.items())
        and sum(policy.orders.values(), fmpq()) <= 1
        and all(row.load(policy.usage, policy.frequencies) <= row.bound for row in numbers.rows)
    )


def _fraction(value: fmpq) -> Fraction:
    if value.height_bits() * np.log10(2) > MAX_DIGITS:
        raise TooLargeError(
            f"the exact fractions have more than the limit of {MAX_DIGITS:,} digits. Round the "
            "model's availability, costs and rates to fewer digits."
        )
    return Fraction(int(value.p), int(value.q))


def pure_rules(
    numbers: RationalModel, policy: Policy, matters: Matters
) -> list[tuple[RationalPolicy, float]]:
    """The rules that the policy mixes, each with its share of the slots as a float."""
    if isinstance(policy, FrequencyPolicy):
        return _choice_rules(numbers, policy, matters)
    assert isinstance(policy, PriorityPolicy)
    model = policy.model
    orders = [(tuple(map(model.source_index, o.priority)), o.probability) for o in policy.orders]
    if isinstance(model.availability, ListedAvailability):
        return pure_rules(numbers, priority_policy(model, orders), matters)
    return [
        (RationalPolicy(numbers.priority_rates(order), orders={order: fmpq(1)} if order else {}), p)
        for order, p in _with_idling(orders, matters)
    ]


def mixed(rules: Sequence[RationalPolicy], shares: Sequence[fmpq]) -> RationalPolicy:
    def weighted(tables: Iterable[Mapping[Key, fmpq]]) -> dict[Key, fmpq]:
        pairs = [pair for pair in zip(tables, shares, strict=True) if pair[1]]
        return totals((key, share * x) for table, share in pairs for key, x in table.items())

    return RationalPolicy(
        weighted(rule.rates for rule in rules),
        weighted(rule.frequencies for rule in rules),
        weighted(rule.orders for rule in rules),
    )


def totals(entries: Iterable[tuple[Key, fmpq]]) -> dict[Key, fmpq]:
    sums: dict[Key, fmpq] = defaultdict(fmpq)
    for key, value in entries:
        sums[key] += value
    return {key: total for key, total in sums.items() if total}


def exact_shares(
    loads: Sequence[Sequence[fmpq]], bounds: Sequence[fmpq], guesses: Sequence[float]
) -> list[fmpq] | None:
    """Shares that sum to 1, meet every constraint, and leave least room in those that bind.

    It is a linear program, since ties give more rules than equations, and degenerate vertices more
    equations than rules. `loads[i][r]` is the left side of constraint i under rule r, and `guesses`
    are the shares as floats. None if no mixture of these rules is feasible.
    """
    heights = np.array(loads, dtype=float)
    sizes = np.abs(heights) @ guesses
    binds = np.array(bounds, dtype=float) - heights @ guesses <= BINDING * sizes
    kept = _enough_rules(heights[sizes > 0] / sizes[sizes > 0, None], np.array(guesses))
    costs = [fmpq()] * len(kept)
    matrix, limits = [[fmpq(1)] * len(kept), [fmpq(-1)] * len(kept)], [fmpq(1), fmpq(-1)]
    for load, bound, is_binding in zip(loads, bounds, binds, strict=True):
        entries = [load[rule] for rule in kept]
        if is_binding:
            costs = [cost - entry for cost, entry in zip(costs, entries, strict=True)]
        if max(entries) > bound:
            matrix.insert(-2, entries)
            limits.insert(-2, bound)
    # The shares sum to 1, so a constant added to every cost changes nothing.
    least = min(costs)
    shares = minimize([cost - least for cost in costs], matrix, limits)
    if shares is None:
        return None
    by_rule = dict(zip(kept, shares, strict=True))
    return [by_rule.get(rule, fmpq()) for rule in range(len(guesses))]


def _enough_rules(heights: Floats, guesses: Floats) -> list[int]:
    """Some rules whose mixtures include one with the guessed loads.

    By Carathéodory's theorem one more than the constraints will do. Exact pivots among hundreds of
    rules would take seconds.
    """
    if len(guesses) <= FEW_RULES:
        return list(range(len(guesses)))
    system = np.vstack([heights, np.ones(len(guesses))])
    return list(np.flatnonzero(nnls(system, system @ guesses)[0]).tolist())


def _choice_rules(
    numbers: RationalModel, policy: FrequencyPolicy, matters: Matters
) -> list[tuple[RationalPolicy, float]]:
    """Lay each set's choices along [0, 1] by their shares. One draw from [0, 1] then settles every
    set's choice, and each stretch between two cuts is a rule."""
    chances, selection = numbers.set_chances, policy.model.selection
    given: dict[Selection, list[tuple[Selection, float]]] = defaultdict(list)
    for choice in policy.choices:
        up = selection(choice.available)
        given[up].append((selection(choice.select), choice.frequency / float(chances[up])))
    choices = {up: _with_idling(entries, matters) for up, entries in given.items()}
    starts = {up: np.cumsum([0, *(p for _, p in row[:-1])]) for up, row in choices.items()}
    cuts = {float(f"{start:.12g}") for row in starts.values() for start in row}
    rules = []
    for low, high in pairwise(sorted(cuts | {0.0, 1.0})):
        draw = (low + high) / 2
        made = {up: row[starts[up].searchsorted(draw) - 1][0] for up, row in choices.items()}
        frequencies = {(up, chosen): chances[up] for up, chosen in made.items() if chosen}
        rates = totals((chosen, chance) for (_, chosen), chance in frequencies.items())
        rules.append((RationalPolicy(rates, frequencies), high - low))
    return rules


def _with_idling(
    shares: list[tuple[Selection, float]], matters: Matters
) -> list[tuple[Selection, float]]:
    """Without noise, and with idling for what is left. Small shares go first, to keep their digits
    in a running sum."""
    kept = [(chosen, p) for chosen, p in shares if p > TIGHT or matters(chosen, p)]
    left = 1 - sum(p for _, p in kept)
    return sorted(kept + [(IDLE, left)] * (left > TIGHT), key=lambda entry: entry[1])
