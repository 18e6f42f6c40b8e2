"""`vertex_formulas`: find each vertex's exact policy, confirm it, and name its divergences."""

from fractions import Fraction
from functools import cache
from itertools import count

import numpy as np
from flint import fmpq

from regionlab.analysis.formulas.result import Formulas, Share, TruthFormula, VertexFormula
from regionlab.analysis.formulas.rules import (
    RationalPolicy,
    exact_shares,
    mixed,
    pure_rules,
    totals,
)
from regionlab.geometry.mixtures import mixtures_above
from regionlab.model.model import Model, Selection
from regionlab.model.policy import Policy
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
    if part.held:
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
        vertex, exact = vertices[k], self._exact_policy(self.listed.policies[k])
        if exact is not None and _is_feasible(self._numbers, exact):
            formula = self._named(exact)
            errors = np.abs(np.array(list(formula.exponents.values())) - vertex)
            if (errors <= ACCURACY * self._part.extent).all():
                return formula
        raise SolverError(
            f"{self._part.title}: no exact policy was confirmed for the vertex {vertex.tolist()}, "
            "as its constraints are too near a tie for floats to tell. Round the model's numbers "
            "to fewer digits."
        )

    def _exact_policy(self, policy: Policy) -> RationalPolicy | None:
        rules, guesses = zip(*pure_rules(self._numbers, policy, self._matters), strict=True)
        rows = self._numbers.rows
        loads = [[row.load(rule.usage, rule.frequencies) for rule in rules] for row in rows]
        shares = exact_shares(loads, [row.bound for row in rows], guesses)
        return None if shares is None else mixed(rules, shares)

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
