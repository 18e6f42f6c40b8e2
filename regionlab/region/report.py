"""The printed report of one polytope: a sub-region, a view of one, or the region by truth."""

from __future__ import annotations

import math
from collections.abc import Iterator
from typing import TYPE_CHECKING, cast

from rich.console import RenderableType
from rich.text import Text

from regionlab.model.assumptions import Assumptions
from regionlab.model.values import Floats
from regionlab.region.report_lists import list_sections
from regionlab.region.views.implicit import UNTRACED, views_that_work
from regionlab.support.displayed import Report
from regionlab.support.text import cut_short, number, printable, short_list
from regionlab.support.tolerances import ACCURACY

if TYPE_CHECKING:
    from regionlab.region.named_polytope import NamedPolytope
    from regionlab.region.result import SubRegion


def polytope_report(part: NamedPolytope) -> Report:
    unit = f" ({part.unit} per slot)" if part.unit else ""
    return [heading(part.title + unit), *constraint_lines(part), *details(part, full=False)]


def heading(text: str) -> Text:
    return Text(printable(text), "bold")


def details(part: NamedPolytope, *, full: bool) -> Iterator[RenderableType]:
    yield from summary_lines(part, full=full)
    if part.axes and part.why_unlisted not in UNTRACED:
        yield from list_sections(part, full=full)
    yield from unlisted_lines(part)


def constraint_lines(part: NamedPolytope) -> list[str]:
    if part.constraints is None:
        return []
    return [
        f"With added constraints: {'; '.join(cut_short(part.constraints.descriptions, False))}."
    ]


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
        lines = [f"{first} cannot be checked for {names}: no such bound is known."]
    else:
        lines = [f"{first} holds."]
    if assumptions.separable:
        return [*lines, f"{second} holds."]
    pairs = [f"{a} from {b}" for a, b in assumptions.inseparable]
    return [*lines, f"{second} fails: nothing separates {', '.join(cut_short(pairs, full))}."]


def summary_lines(part: NamedPolytope, *, full: bool = False) -> list[str]:
    lines = view_lines(part, full=full) + special_axis_lines(part, full=full)
    if not part.axes:
        return [*lines, "No exponent is bounded, so there is no trade-off."]
    if part.why_unlisted in UNTRACED:
        return lines
    lines += [_verdict(part)]
    max_min = f"Max-min exponent: {number(part.max_min)}"
    if part.gap == 0:
        return [*lines, f"{max_min}."]
    at_most = number(_outer_facets(part)[1].min())
    return [
        *lines,
        f"{max_min}." if at_most == number(part.max_min) else f"{max_min}, or at most {at_most}.",
        gap_line(part.gap),
    ]


def gap_line(gap: float) -> str:
    return (
        f"Gap: {gap:.3g}. All that is listed can be reached, and the true region lies "
        f"within (1 + {gap:.3g}) times it."
    )


def view_lines(part: NamedPolytope, *, full: bool = False) -> list[str]:
    """What a slice holds and what a projection gives up."""
    if not part.has_policies:
        return []
    part, lines = cast("SubRegion", part), []
    if part.held:
        held = [f"e({part.label(truth)}) = {number(e)}" for truth, e in part.held.items()]
        if len(held) > 1 and len(levels := set(part.held.values())) == 1 and not part.given_up:
            held = [f"the other {len(held)} exponents at {number(levels.pop())}"]
        lines += [f"A slice, which holds {', '.join(cut_short(held, full))}."]
    if part.common_floor:
        floor = number(part.common_floor)
        lines += [f"A non-adaptive slice: one policy also keeps all other hypotheses at {floor}."]
    if part.given_up:
        rivals = ", ".join(cut_short(part.given_up, full))
        lines += [f"A projection: the exponents against {rivals} are given up."]
    return lines


def special_axis_lines(part: NamedPolytope, *, full: bool = False) -> list[str]:
    flat = () if part.why_unlisted in UNTRACED else part.flat
    lines = []
    for kind, truths in (("Unbounded", part.unbounded), ("Flat, always 0", flat)):
        if full or len(truths) == 1:
            lines += [f"{kind}: {part.label(t)} ({part.describe(t)})." for t in truths]
        elif truths:
            lines += [f"{kind}: {short_list(map(part.label, truths))}."]
    return lines


def unlisted_lines(part: NamedPolytope) -> list[str]:
    if not part.why_unlisted or not part.axes:
        return []
    return ["", part.why_unlisted, views_that_work(part.name, part.axes)]


def is_tradeoff_settled(part: NamedPolytope) -> bool:
    """Whether the outer bound, too, says that the largest values cannot all be had at once."""
    if part.gap == 0 or len(part.axes) == 1:
        return True
    normals, outer_offsets = _outer_facets(part)
    return bool((normals @ part.extent > outer_offsets * (1 + ACCURACY)).any())


def percentage(share: float) -> str:
    """With enough digits to tell it from 100%."""
    digits = 3 + max(0, -int(math.log10(max(100 - 100 * share, 1e-10))))
    return f"{100 * share:.{digits}g}%"


def _outer_facets(part: NamedPolytope) -> tuple[Floats, Floats]:
    orbits = cast("SubRegion", part).orbits if part.has_policies else None
    return (
        (part.normals, part.outer_offsets)
        if orbits is None
        else (orbits.normals, orbits.outer_offsets)
    )


def _verdict(part: NamedPolytope) -> str:
    if len(part.axes) == 1:
        is_view = part.has_policies and cast("SubRegion", part).is_view
        cause = "only one exponent is bounded" if part.unbounded else "there is only one rival"
        return f"There is no trade-off: {'this view has one axis' if is_view else cause}."
    if not is_tradeoff_settled(part):
        return "Whether there is a trade-off is not settled at this gap."
    if part.gap == 0 and not part.has_tradeoff:
        return "There is no trade-off: every exponent can have its largest value at once."
    return (
        f"There is a trade-off: all exponents can reach {percentage(part.polytope.common_share)} "
        "of their largest values at once" + (", but no more." if part.gap == 0 else ".")
    )
