"""Assumptions 1 and 2 of Hsu and Wang, and the axes that their failure makes special."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from regionlab.model.coordinates import expand
from regionlab.model.model import Group, Model
from regionlab.model.values import Bools


@dataclass(frozen=True)
class UnboundedRatio:
    """Sources whose log-likelihood ratio for some pair has no bound, against Assumption 1."""

    sources: tuple[str, ...]
    pair: tuple[str, str]
    reason: str


@dataclass(frozen=True)
class Assumptions:
    """Only sources that some feasible policy can sample are considered."""

    unbounded_ratios: tuple[UnboundedRatio, ...]
    # Sources known by their divergences alone, or by a user's own law, for
    # which Assumption 1 cannot be checked.
    unchecked: tuple[str, ...]
    # Pairs (declared, truth) that nothing separates, against Assumption 2.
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
        return [model.groups[source] for source in np.flatnonzero(usable)]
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
    """For each [declared, truth]: whether the exponent can be positive, and whether unbounded."""
    return _axis_kinds(model, usable_parts(model))


def bounded_pairs(model: Model) -> list[list[tuple[int, int]]]:
    """For each declared hypothesis, the axes of its sub-region as (declared, truth)."""
    return [
        [(m, theta) for theta in np.flatnonzero(~unbounded).tolist() if theta != m]
        for m, unbounded in enumerate(axis_kinds(model)[1])
    ]


def _axis_kinds(model: Model, parts: list[Group]) -> tuple[Bools, Bools]:
    largest = model.divergences(())
    for part in parts:
        np.maximum(largest, part.law.divergences, out=largest)
    return largest > 0, np.isinf(largest)


def check_assumptions(model: Model) -> Assumptions:
    names, parts = model.hypotheses, usable_parts(model)
    unbounded = []
    unchecked: list[str] = []
    for part in parts:
        sources = model.source_names(part.members)
        impossible = np.argwhere(np.isinf(part.law.divergences))
        pairs = np.argwhere(part.law.unbounded_ratios())
        if len(impossible):
            m, theta = impossible[0]
            reason = f"a reading that {names[m]} allows is impossible under {names[theta]}"
            unbounded.append(UnboundedRatio(sources, (names[m], names[theta]), reason))
        elif len(pairs):
            reason = f"{part.law.family} readings have no bound"
            pair = (names[pairs[0, 0]], names[pairs[0, 1]])
            unbounded.append(UnboundedRatio(sources, pair, reason))
        elif part.law.has_unbounded_ratios is None:
            unchecked += sources
    separated, _ = _axis_kinds(model, parts)
    inseparable = [(names[m], names[theta]) for m, theta in np.argwhere(~separated) if m != theta]
    return Assumptions(tuple(unbounded), tuple(unchecked), tuple(inseparable))
