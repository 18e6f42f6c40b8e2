"""The printed report of a region."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from typing import TYPE_CHECKING, cast

import numpy as np
from rich.console import RenderableType
from rich.text import Text

from regionlab.geometry.polytope import ACCURACY
from regionlab.model.assumptions import Assumptions
from regionlab.model.policy_text import sampling_summary, spelt_out
from regionlab.support.text import cut_short, evenly_spread, number, table

if TYPE_CHECKING:
    from regionlab.region.result import NamedPolytope, Region, SubRegion

# What a report shows unless it is asked for everything.
MAX_VERTICES = 12
MAX_FACETS = 12
# With more axes than this, a column for each would not fit a terminal.
MAX_COLUMNS = 4
# Past this, `print` gives each hypothesis one row.
MAX_HYPOTHESES_IN_FULL = 4


def region_report(
    region: Region, parts: Sequence[NamedPolytope], *, full: bool = False
) -> list[RenderableType]:
    """The model and its assumptions, then `parts`: the sub-regions, or a polytope made of them."""
    model = region.model
    counts = [
        _counted(len(model.hypotheses), "hypothesis", "hypotheses"),
        _counted(len(model.sources), "source"),
        _counted(len(model.budgets), "budget"),
    ]
    lines: list[RenderableType] = [Text(model.title, "bold")] if model.title else []
    lines += [f"{', '.join(counts)}. Exponents are in {region.unit} per slot."]
    if parts[0].has_policies:
        lines += ['"a|b" is the exponent of the error "declare a when b is true".']
    lines += assumption_lines(region.assumptions, full)
    for part in parts:
        lines += ["", Text(part.title, "bold underline"), *summary_lines(part)]
        if part.axes and not part.why_unlisted:
            lines += ["", *vertex_table(part, full), "", *facet_lines(part, full)]
    if not full:
        lines += ["", "--full prints every vertex and facet, and each policy in full."]
    return lines


def assumption_lines(assumptions: Assumptions, full: bool) -> list[str]:
    first = "Assumption 1 (bounded log-likelihood ratios)"
    second = "Assumption 2 (every pair can be told apart)"
    if assumptions.unbounded_ratios:
        causes = [
            f"  {' & '.join(cause.sources)}, for {'|'.join(cause.pair)}: {cause.reason}"
            for cause in assumptions.unbounded_ratios
        ]
        lines = [f"{first} fails. The region is defined, but the paper's proof does not cover it."]
        lines += cut_short(causes, full, "  and {} more")
    elif assumptions.unchecked:
        names = ", ".join(cut_short(assumptions.unchecked, full))
        lines = [f"{first} cannot be checked: only divergences are given for {names}."]
    else:
        lines = [f"{first} holds."]
    if assumptions.separable:
        return [*lines, f"{second} holds."]
    pairs = [f"{a} from {b}" for a, b in assumptions.inseparable]
    return [*lines, f"{second} fails: nothing separates {', '.join(cut_short(pairs, full))}."]


def summary_lines(part: NamedPolytope) -> list[str]:
    lines = [f"Unbounded: {part.label(t)} ({part.describe(t)})." for t in part.unbounded]
    lines += [f"Flat, always 0: {part.label(t)} ({part.describe(t)})." for t in part.flat]
    if not part.axes:
        return [*lines, "No exponent is bounded, so there is no trade-off."]
    if part.why_unlisted:
        return [*lines, part.why_unlisted]
    lines += [_verdict(part)]
    max_min = f"Max-min exponent: {number(part.max_min)}"
    if part.gap == 0:
        return [*lines, f"{max_min}."]
    return [
        *lines,
        f"{max_min}, or at most {number(part.outer_offsets.min())}.",
        f"Gap: {part.gap:.3g}. All that is listed can be reached, and the true region lies "
        f"within (1 + {part.gap:.3g}) times it.",
    ]


def _verdict(part: NamedPolytope) -> str:
    best = part.polytope.extent
    if len(part.axes) == 1:
        cause = "only one exponent is bounded" if part.unbounded else "there is only one rival"
        return f"There is no trade-off: {cause}."
    if part.gap == 0 and not part.has_tradeoff:
        return "There is no trade-off: every exponent can have its largest value at once."
    if part.gap > 0 and (part.normals @ best <= part.outer_offsets * (1 + ACCURACY)).all():
        return "Whether there is a trade-off is not settled at this gap."
    share = 100 / part.polytope.gauge(best)
    # Enough digits to tell the share from 100%.
    digits = 3 + max(0, -int(np.log10(max(100 - share, 1e-10))))
    return (
        f"There is a trade-off: all exponents can reach {share:.{digits}g}% of their largest "
        "values at once" + (", but no more." if part.gap == 0 else ".")
    )


def vertex_table(part: NamedPolytope, full: bool) -> list[RenderableType]:
    shown, title = _sample(len(part.pareto_vertices), MAX_VERTICES, full, "Pareto vertices")
    labels = [part.label(truth) for truth in part.axes]
    rows = part.pareto_vertices[shown].tolist()
    if len(labels) > MAX_COLUMNS:
        labels, rows = [", ".join(labels)], [[", ".join(map(number, row))] for row in rows]
    if part.has_policies:
        part = cast("SubRegion", part)
        policies = [part.policies[k] for k in shown]
        labels += ["policy" if full else "policy: share of slots"]
        for row, policy in zip(rows, policies, strict=True):
            row.append(spelt_out(policy) if full else sampling_summary(policy))
    numbered = [[k + 1, *row] for k, row in zip(shown, rows, strict=True)]
    return [title, table(["", *labels], numbered)]


def facet_lines(part: NamedPolytope, full: bool) -> list[str]:
    shown, title = _sample(len(part.offsets), MAX_FACETS, full, "Facets, besides e >= 0")
    lines = [title]
    for k in shown:
        terms = [
            ("" if weight == 1 else f"{number(weight)} ") + f"e({part.label(truth)})"
            for truth, weight in zip(part.axes, part.normals[k], strict=True)
            if weight
        ]
        outer = f" (outer bound {number(part.outer_offsets[k])})" if part.gap else ""
        lines += [f"  {' + '.join(terms)} <= {number(part.offsets[k])}{outer}"]
    return lines


def _sample(count: int, most: int, full: bool, name: str) -> tuple[list[int], str]:
    """Evenly spread rows, the first and the last among them, and a title that says so."""
    if full or count <= most:
        return list(range(count)), f"{name} ({count:,}):"
    return evenly_spread(count, most), f"{name} ({most} of {count:,}):"


def _counted(count: int, one: str, many: str = "") -> str:
    return f"{count:,} {one if count == 1 else many or one + 's'}"


def region_overview(region: Region) -> Iterator[RenderableType]:
    yield Text(region.model.title or "Region", "bold")
    yield f'"a|b" is the exponent of the error "declare a when b is true", in {region.unit}.'
    yield from assumption_lines(region.assumptions, full=False)
    if len(region) <= MAX_HYPOTHESES_IN_FULL:
        for part in region.subregions:
            yield from ["", *polytope_report(part)]
        return
    rows: list[list[str | float]] = [
        [p.declared, len(p.pareto_vertices), len(p.offsets), p.max_min, p.gap]
        for p in region.subregions
        if not p.why_unlisted
    ]
    yield ""
    yield table(["declare", "Pareto vertices", "facets", "max-min", "gap"], rows)
    yield ""
    yield f"region[{region.model.hypotheses[0]!r}] shows one hypothesis's vertices and facets."


def polytope_report(part: NamedPolytope) -> Iterator[RenderableType]:
    yield Text(f"{part.title} ({part.unit} per slot)", "bold")
    yield from summary_lines(part)
    if part.axes and not part.why_unlisted:
        yield from ["", *vertex_table(part, False), "", *facet_lines(part, False)]
