"""Orbits of facets and of vertices, in words that can be quoted."""

from __future__ import annotations

from decimal import Decimal
from itertools import groupby
from typing import TYPE_CHECKING

import numpy as np

from regionlab.geometry.pruning import TIGHT
from regionlab.model.values import Floats
from regionlab.support.text import number, short_list

if TYPE_CHECKING:
    from regionlab.region.symmetry.orbits import Orbits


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
    return [
        _inequality(orbits, *facet) for facet in zip(orbits.normals, orbits.offsets, strict=True)
    ]


def vertex_in_words(orbits: Orbits, vertex: Floats, digits: int) -> str:
    """Such as "3 at 1.2, 96 at 0.4": how many exponents of each class have each value."""
    parts = []
    for axes, label in zip(orbits.columns.members, _class_labels(orbits), strict=True):
        runs = [
            (text, len([*run])) for text, run in groupby(f"{e:.{digits}g}" for e in vertex[axes])
        ]
        if len(axes) == 1:
            parts.append(f"{label} = {runs[0][0]}")
            continue
        listed = ", ".join(text if count == 1 else f"{count} at {text}" for text, count in runs)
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


def _inequality(orbits: Orbits, normal: Floats, offset: float) -> str:
    """Falling weights are a sum of multiples of "any k", one for each step by which they fall."""
    terms = []
    for axes, label in zip(orbits.columns.members, _class_labels(orbits), strict=True):
        steps = -np.diff(normal[axes], append=0)
        for k in np.flatnonzero(steps > TIGHT * normal[axes[0]]).tolist():
            terms.append((steps[k], k + 1, len(axes), label))
    largest = max(step for step, *_ in terms)
    bound = number(offset / largest)
    if len(terms) == 1:
        _, count, size, label = terms[0]
        if count == 1:
            return f"{label if size == 1 else f'each of {label}'} is at most {bound}"
        return f"{'all' if count == size else 'any'} {count} of {label} sum to at most {bound}"
    words = []
    for step, count, size, label in terms:
        of = "" if len(orbits.classes) == 1 else f" of {label}"
        amount = (
            f"the sum of {'all' if count == size else 'any'} {count}" if count > 1 else "any one"
        )
        multiple = number(step / largest)
        factor = "" if multiple == "1" else f"{multiple} x "
        words.append(factor + (label if size == 1 else f"({amount}{of})"))
    return f"{' + '.join(words)} is at most {bound}"


def large_count(count: int) -> str:
    """An orbit can have more members than a float can hold."""
    return f"{count:,}" if count < 10**9 else f"{Decimal(count):.2e}"
