"""Orbits of facets and of vertices, in words that can be quoted."""

from __future__ import annotations

import math
from collections import defaultdict
from collections.abc import Iterator
from decimal import Decimal
from itertools import groupby
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from regionlab.geometry.pruning import TIGHT
from regionlab.model.values import Floats
from regionlab.support.text import number, short_list

if TYPE_CHECKING:
    from regionlab.region.symmetry.orbits import Orbits

MAX_VALUES = 7
LEAST_STRETCH = 6


def class_lines(orbits: Orbits) -> list[str]:
    """Which rivals are interchangeable, under the names that the other sentences use."""
    if len(orbits.classes) == 1:
        return [f"All {len(orbits.axes)} rivals are interchangeable."]
    return [
        f"The {len(names)} rivals of {label} are interchangeable: {short_list(names)}."
        for names, label in zip(orbits.classes, _class_labels(orbits), strict=True)
        if len(names) > 1
    ]


def inequalities_in_words(orbits: Orbits) -> list[str]:
    return [_sentence(*inequality) for inequality in _inequalities(orbits)]


def condensed_inequalities(orbits: Orbits) -> list[str]:
    """The same, simplest first, with one sentence for many that follow one formula in k."""
    inequalities = sorted(_inequalities(orbits), key=lambda one: (len(one[0]), one[0][0].taken))
    bounds: dict[str, dict[int, float]] = defaultdict(dict)
    for (term, *others), bound in inequalities:
        if not others:
            bounds[term.label][term.taken] = bound
    formulas = {
        (label, k): sentence
        for label in bounds
        for stretch, sentence in _plain_sums(label, bounds[label])
        for k in stretch
    }
    sentences = (
        (len(terms) == 1 and formulas.get((terms[0].label, terms[0].taken)))
        or _sentence(terms, bound)
        for terms, bound in inequalities
    )
    return list(dict.fromkeys(sentences))


def vertex_in_words(orbits: Orbits, vertex: Floats, digits: int, full: bool) -> str:
    """Such as "3 at 1.2, 96 at 0.4": how many exponents of each class have each value."""
    parts = []
    for axes, label in zip(orbits.columns.members, _class_labels(orbits), strict=True):
        runs = [
            (text, len([*run])) for text, run in groupby(f"{e:.{digits}g}" for e in vertex[axes])
        ]
        if len(axes) == 1:
            parts.append(f"{label} = {runs[0][0]}")
            continue
        entries = [text if count == 1 else f"{count} at {text}" for text, count in runs]
        if not full and len(entries) > MAX_VALUES:
            entries[MAX_VALUES - 2 : -1] = ["..."]
        listed = ", ".join(entries)
        parts.append(listed if len(orbits.classes) == 1 else f"{label}: {listed}")
    return "; ".join(parts)


def _class_labels(orbits: Orbits) -> list[str]:
    if len(orbits.classes) == 1:
        return ["these exponents"]
    numbers = np.cumsum([len(names) > 1 for names in orbits.classes])
    return [
        f"class {k}" if len(names) > 1 else f"e({orbits.declared}|{names[0]})"
        for names, k in zip(orbits.classes, numbers, strict=True)
    ]


class _Term(NamedTuple):
    """`multiple` times the sum of any `taken` of the `size` exponents of a class."""

    multiple: float
    taken: int
    size: int
    label: str


def _terms(orbits: Orbits, normal: Floats, offset: float) -> tuple[list[_Term], float]:
    """Falling weights are a sum of multiples of "any k", one for each step by which they fall.
    The inequality is scaled so that the largest multiple is 1. Also returns its bound."""
    terms = []
    for axes, label in zip(orbits.columns.members, _class_labels(orbits), strict=True):
        steps = -np.diff(normal[axes], append=0)
        for k in np.flatnonzero(steps > TIGHT * normal[axes[0]]).tolist():
            terms.append(_Term(steps[k], k + 1, len(axes), label))
    largest = max(term.multiple for term in terms)
    return [term._replace(multiple=term.multiple / largest) for term in terms], offset / largest


def _inequalities(orbits: Orbits) -> list[tuple[list[_Term], float]]:
    return [_terms(orbits, *facet) for facet in zip(orbits.normals, orbits.offsets, strict=True)]


def _sentence(terms: list[_Term], bound: float) -> str:
    if len(terms) > 1:
        return f"{' + '.join(map(_term_in_words, terms))} is at most {number(bound)}"
    _, taken, size, label = terms[0]
    if taken == 1:
        return f"{label if size == 1 else f'each of {label}'} is at most {number(bound)}"
    return f"{'all' if taken == size else 'any'} {taken} of {label} sum to at most {number(bound)}"


def _term_in_words(term: _Term) -> str:
    multiple = number(term.multiple)
    factor = "" if multiple == "1" else f"{multiple} x "
    if term.size == 1:
        return factor + term.label
    if term.taken == 1:
        return f"{factor}(any one of {term.label})"
    which = "all" if term.taken == term.size else "any"
    return f"{factor}(the sum of {which} {term.taken} of {term.label})"


def _plain_sums(label: str, bounds: dict[int, float]) -> Iterator[tuple[range, str]]:
    """The stretches of k over which the bound on "any k" grows in equal steps, as sentences."""
    first = min(bounds)
    while first <= max(bounds):
        last, slope = first, bounds.get(first + 1, np.nan) - bounds.get(first, np.nan)
        while last + 1 in bounds and math.isclose(
            bounds[last + 1], bounds.get(first, 0) + slope * (last + 1 - first), rel_tol=TIGHT
        ):
            last += 1
        if last - first + 1 < LEAST_STRETCH:
            first += 1
            continue
        bound = f"{number(bounds[first] - slope * first)} + {number(slope)} k"
        stretch = f"for k = {first} to {last}"
        yield range(first, last + 1), f"any k of {label} sum to at most {bound}, {stretch}"
        first = last + 1


def large_count(count: int) -> str:
    """An orbit can have more members than a float can hold."""
    return f"{count:,}" if count < 10**9 else f"{Decimal(count):.2e}"
