"""Assumptions 1 and 2 of Hsu and Wang, and the axes that their failure makes special."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from regionlab.model.coordinates import expand
from regionlab.model.law import Law
from regionlab.model.model import A_MODEL, Group, Model
from regionlab.model.values import Bools
from regionlab.support.public import public


@dataclass(frozen=True)
class UnboundedRatio:
    """Sources whose log-likelihood ratio for some pair has no bound, against Assumption 1."""

    sources: tuple[str, ...]
    pair: tuple[str, str]
    reason: str


@dataclass(frozen=True)
class Assumptions:
    """Which of the paper's assumptions a model meets, among the sources that it can read.

    Attributes:
        unbounded_ratios: Against Assumption 1: sources whose log-likelihood ratio has no bound,
            each with its `sources`, one such `pair` of hypotheses, and the `reason`.
        unchecked: Sources for which Assumption 1 cannot be checked, since they are known only by
            their divergences or by a user's own law.
        inseparable: Against Assumption 2: pairs (declared, truth) that nothing tells apart.
            They are states, of different hypotheses.
    """

    unbounded_ratios: tuple[UnboundedRatio, ...]
    unchecked: tuple[str, ...]
    inseparable: tuple[tuple[str, str], ...]

    @property
    def bounded_ratios(self) -> bool | None:
        """Assumption 1. None if it cannot be checked."""
        return False if self.unbounded_ratios else None if self.unchecked else True

    @property
    def separable(self) -> bool:
        """Assumption 2."""
        return not self.inseparable

    def to_json(self) -> dict[str, Any]:
        return {
            "assumption_1": self.bounded_ratios,
            "assumption_2": self.separable,
            "unbounded_ratios": [
                {"sources": list(u.sources), "pair": list(u.pair), "reason": u.reason}
                for u in self.unbounded_ratios
            ],
            "unchecked": list(self.unchecked),
            "inseparable": [list(pair) for pair in self.inseparable],
        }


def usable_parts(model: Model) -> list[Group]:
    """The independent parts of every selection that some feasible policy makes."""
    if model.has_priority_policies:
        usable = model.affordable & (model.availability.chances > 0)
        return [model.part(source) for source in np.flatnonzero(usable).tolist()]
    coordinates = expand(model)
    parts = {
        part.members: part
        for selection, affordable in zip(
            coordinates.selections, coordinates.affordable, strict=True
        )
        if affordable
        for part in model.selection_laws(selection)
    }
    return [parts[members] for members in sorted(parts)]


def axis_kinds(model: Model) -> tuple[Bools, Bools]:
    """By [state, rival state]: whether the exponent can be positive, and whether unbounded."""
    return _axis_kinds(model, usable_parts(model))


def bounded_pairs(model: Model, unbounded: Bools | None = None) -> list[list[tuple[int, int]]]:
    """For each declared hypothesis, the axes of its sub-region as (declared, truth).

    An axis is unbounded only if every pair of states is. `unbounded` replaces that of `axis_kinds`.
    """
    unbounded = axis_kinds(model)[1] if unbounded is None else unbounded
    firsts = np.searchsorted(model.hypothesis_of, range(len(model.hypotheses)))
    for side in (0, 1):
        unbounded = np.logical_and.reduceat(unbounded, firsts, axis=side)
    return [
        [(m, theta) for theta in np.flatnonzero(~row).tolist() if theta != m]
        for m, row in enumerate(unbounded)
    ]


def _axis_kinds(model: Model, parts: list[Group]) -> tuple[Bools, Bools]:
    count = len(model.states)
    positive, unbounded = np.zeros((2, count, count), dtype=bool)
    all_positive = False
    for part in parts:
        # With many hypotheses a whole table takes long to spell out, and most add nothing.
        if not all_positive:
            positive |= part.law.divergences > 0
            all_positive = np.count_nonzero(positive) == count * (count - 1)
        if part.law.rules_out:
            unbounded |= np.isinf(part.law.divergences)
    return positive, unbounded


@public(model=A_MODEL)
def check_assumptions(model: Model) -> Assumptions:
    """Check the paper's two assumptions, which its theorems need.

    Assumption 1 is that log-likelihood ratios are bounded. Assumption 2 is that some source that
    can be read tells each pair of hypotheses apart.

    Examples:
        >>> import regionlab as rl
        >>> found = rl.check_assumptions(rl.Model.chernoff([[0.2, 0.6, 0.6]]))
        >>> found.bounded_ratios, found.inseparable
        (True, (('H1', 'H2'), ('H2', 'H1')))
    """
    names, parts = model.states, usable_parts(model)
    unbounded = []
    unchecked: list[str] = []
    for part in parts:
        law, sources = part.law, model.source_names(part.members)
        if law.rules_out:
            m, theta = _first_pair(law, np.isinf(law.variant_divergences))
            reason = f"a reading that {names[m]} allows is impossible under {names[theta]}"
            unbounded.append(UnboundedRatio(sources, (names[m], names[theta]), reason))
        elif law.has_unbounded_ratios and law.variant_divergences.any():
            m, theta = _first_pair(law, law.variant_divergences > 0)
            reason = f"{law.family} readings have no bound"
            unbounded.append(UnboundedRatio(sources, (names[m], names[theta]), reason))
        elif law.has_unbounded_ratios is None:
            unchecked += sources
    separated, _ = _axis_kinds(model, parts)
    are_rivals = model.hypothesis_of[:, None] != model.hypothesis_of
    inseparable = [(names[m], names[theta]) for m, theta in np.argwhere(are_rivals & ~separated)]
    return Assumptions(tuple(unbounded), tuple(unchecked), tuple(inseparable))


def _first_pair(law: Law, by_variant: Bools) -> tuple[int, int]:
    """The first pair of hypotheses whose variants are marked."""
    row, column = np.unravel_index(by_variant.argmax(), by_variant.shape)
    return int(np.argmax(law.variants == row)), int(np.argmax(law.variants == column))
