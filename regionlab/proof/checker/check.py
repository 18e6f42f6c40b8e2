"""What a certificate proves, and the three steps that prove it.

For one declared hypothesis let R be the true sub-region, V the down-closed hull of the listed
vertices, and H the points e ≥ 0 under the listed facets. Then

    V ⊆ a·R   by a policy for each vertex,
    R ⊆ b·H   by prices for each facet,
    H ⊆ c·V   by the simplices of `cover.py`.

So each of the three sets lies within 1 + gap = a·b·c times each other one. The only exception is
an axis on which every listed vertex is 0: there R may reach up to FLAT_ALLOWANCE.
"""

import math
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any

from flint import arb, ctx, fmpq

from regionlab.proof.checker.bounds import dual_bound, reached
from regionlab.proof.checker.cover import Cover
from regionlab.proof.checker.model import ExactModel
from regionlab.proof.checker.reading import (
    FalseProof,
    claim,
    expect,
    fields,
    items,
    name,
    names,
    number,
    table,
)
from regionlab.support.errors import InputError, located

FORMAT = "regionlab.certificate/1"
BITS = 128
# In nats. Laws that agree to 15 digits, as 0.1 + 0.2 and 0.3 do, differ by less.
FLAT_ALLOWANCE = fmpq(1, 10**28)


def check(certificate: Any, tolerance: float, progress: Callable[[str], None]) -> dict[str, float]:
    """The proved gap of each sub-region, all within `tolerance`. Otherwise raises `FalseProof`."""
    stated = table(certificate).get("format")
    expect(stated == FORMAT, f"its format is {stated!r:.40}, not {FORMAT!r}.")
    fields(certificate, ["format", "unit", "model", "regions"])
    expect(certificate["unit"] == "nats", "its unit is not nats.")
    with ctx.workprec(BITS):
        with located("model"):
            model = ExactModel(certificate["model"])
        keys = "declared", "axes", "unbounded", "vertices", "facets"
        with located("regions"):
            parts = [fields(part, keys) for part in items(certificate["regions"])]
            declared = [name(part["declared"]) for part in parts]
        claim(declared == model.hypotheses, "it does not list one sub-region for each hypothesis")
        gaps = {}
        for m, part in enumerate(parts):
            progress(f"Checking the certificate: sub-region {m + 1} of {len(parts)}")
            with _at(f"declare {declared[m]}"):
                gaps[declared[m]] = _sub_region_gap(model, m, part, tolerance)
    return gaps


def _sub_region_gap(model: ExactModel, m: int, part: dict[str, Any], tolerance: float) -> float:
    axes, unbounded = model.rivals(m)
    for key, truths in ("axes", axes), ("unbounded", unbounded):
        expected = [model.hypotheses[theta] for theta in truths]
        claim(names(part[key]) == expected, f"{key!r} should be {expected}")
    claim(items(part["vertices"]), "it lists no vertex")
    points, exponents = [], []
    for index, vertex in enumerate(part["vertices"]):
        with _at(f"vertex {index}"):
            points.append(_vector(fields(vertex, ["point", "policy"])["point"], len(axes)))
            exponents.append(reached(model, vertex["policy"], m, axes))
    live = {j for j in range(len(axes)) if any(point[j] for point in points)}
    vertices = [[*map(arb, point)] for point in points]

    a = _vertex_factor(vertices, exponents, tolerance)
    b = c = arb(1)
    cover, open_axes = Cover(vertices, live), set(range(len(axes))) - live
    for index, facet in enumerate(items(part["facets"])):
        with _at(f"facet {index}"):
            fields(facet, ["normal", "offset", "prices", "simplices"])
            normal, offset = _vector(facet["normal"], len(axes)), number(facet["offset"])
            bound = dual_bound(model, normal, facet["prices"], m, axes)
            support = [j for j, weight in enumerate(normal) if weight]
            if offset == 0 and len(support) == 1 and support[0] not in live:
                claim(bound <= FLAT_ALLOWANCE * sum(normal), "its axis is not flat")
                claim(not items(facet["simplices"]), "it is flat, and cannot hold simplices")
                open_axes.discard(support[0])
                continue
            claim(offset > 0, "its offset is not positive")
            b = max(b, _within(bound / offset, tolerance, "its prices leave room beyond it"))
            stretch = cover.add([arb(weight / offset) for weight in normal], facet["simplices"])
            c = max(c, _within(stretch, tolerance, "it lies beyond the vertices that span it"))
    claim(not open_axes, "a flat axis has no facet")
    cover.require_closed()
    gap = _within(a * b * c, tolerance, "the three steps together leave a gap") - 1
    return 0.0 if gap.is_zero() else math.nextafter(float(gap.upper()), math.inf)


def _vertex_factor(vertices: list[list[arb]], exponents: list[list[arb]], tolerance: float) -> arb:
    """The a of V ⊆ a·R.

    R holds best_j·e_j, where best_j is the most that any listed policy reaches on axis j. So if
    a policy falls short of its vertex by s_j on each axis, the vertex lies in (1 + Σ s_j/best_j)·R.
    """
    best = [max(e.lower() for e in column) for column in zip(*exponents, strict=True)]
    a = arb(1)
    for index, (vertex, reach) in enumerate(zip(vertices, exponents, strict=True)):
        with _at(f"vertex {index}"):
            factor = arb(1)
            for listed, exponent, most in zip(vertex, reach, best, strict=True):
                if not listed.is_zero() and not listed <= exponent:
                    claim(most > 0, "no policy reaches one of its axes")
                    factor += (listed - exponent).upper() / most
            a = max(a, _within(factor, tolerance, "its policy falls short of it"))
    return a


def _vector(value: Any, length: int) -> list[fmpq]:
    vector = [*map(number, items(value, length))]
    claim(all(entry >= 0 for entry in vector), "it has a negative entry")
    return vector


def _within(factor: arb, tolerance: float, otherwise: str) -> arb:
    """An exact upper bound on a factor, which must not exceed 1 + tolerance."""
    excess = f"by a relative {float(factor - 1):.3g}, where {tolerance:.3g} is allowed"
    claim(factor <= 1 + number(tolerance), f"{otherwise}, {excess}")
    return factor.upper()


@contextmanager
def _at(place: str) -> Iterator[None]:
    try:
        yield
    except (FalseProof, InputError) as error:
        raise type(error)(f"{place}: {error}") from None
