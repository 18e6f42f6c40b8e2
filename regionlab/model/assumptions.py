"""Assumptions 1 and 2 of Hsu and Wang, and the axes that their failure makes special."""

from dataclasses import dataclass
from itertools import compress
from typing import Any

import numpy as np

from regionlab.model.coordinates import expand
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
    made = compress(coordinates.selections, coordinates.affordable)
    parts = {part.members: part for each in made for part in model.selection_laws(each)}
    return [parts[members] for members in sorted(parts)]


def axis_kinds(model: Model, parts: list[Group] | None = None) -> tuple[Bools, Bools]:
    """By [state, rival state]: whether the exponent can be positive, and whether unbounded."""
    count = len(model.states)
    positive, unbounded = np.zeros((2, count, count), dtype=bool)
    all_positive = False
    for part in usable_parts(model) if parts is None else parts:
        # With many hypotheses a whole table takes long to spell out, and most add nothing.
        if not all_positive:
            positive |= part.law.divergences > 0
            all_positive = np.count_nonzero(positive) == count * (count - 1)
        if part.law.rules_out:
            unbounded |= np.isinf(part.law.divergences)
    return positive, unbounded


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
        table = law.variant_divergences
        if law.rules_out or (law.has_unbounded_ratios and table.any()):
            marked = np.isinf(table) if law.rules_out else table > 0
            variants = np.unravel_index(marked.argmax(), marked.shape)
            m, theta = (names[np.argmax(law.variants == variant)] for variant in variants)
            reason = f"{law.family} readings have no bound"
            if law.rules_out:
                reason = f"a reading that {m} allows is impossible under {theta}"
            unbounded.append(UnboundedRatio(sources, (m, theta), reason))
        elif law.has_unbounded_ratios is None:
            unchecked += sources
    separated, _ = axis_kinds(model, parts)
    are_rivals = model.hypothesis_of[:, None] != model.hypothesis_of
    inseparable = [(names[m], names[theta]) for m, theta in np.argwhere(are_rivals & ~separated)]
    return Assumptions(tuple(unbounded), tuple(unchecked), tuple(inseparable))
