"""The printed report of a whole region: the answer first, then as much as fits on a screen."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterator, Sequence
from typing import TYPE_CHECKING

from rich.console import Console, Group, RenderableType

from regionlab.region import report
from regionlab.region.report_lists import SCREEN_WIDTH, vertex_table
from regionlab.region.symmetry.wording import large_count
from regionlab.region.views.implicit import UNTRACED
from regionlab.support.spelling import is_command_line, spelt
from regionlab.support.text import as_text, cut_short, short_list, table, title_lines

if TYPE_CHECKING:
    from regionlab.region.named_polytope import NamedPolytope
    from regionlab.region.result import Region, SubRegion

SCREEN_HEIGHT = 40
MAX_TABLE_ROWS = 16
# With no more hypotheses than this, each has a row even if it is another one relabelled.
FEW_HYPOTHESES = 5
HOW_TO_SEE_ALL = "--full prints every vertex and facet, and each policy in full."

Lines = list[RenderableType]


def region_report(
    region: Region, by_truth: NamedPolytope | None = None, *, full: bool = False
) -> Lines:
    """Of the sub-regions, or else of the polytope `by_truth` that was made of them."""
    parts = region.subregions
    top: Lines = [*title_lines(region.model.title), *report.constraint_lines(parts[0])]
    notes = ["", *_notes(region, by_truth is None, full)]
    if by_truth is not None or len(parts) == 1:
        part = by_truth or parts[0]
        more = [HOW_TO_SEE_ALL] if is_command_line() and not full else []
        return [*top, report.heading(part.title), *report.details(part, full=full), *notes, *more]
    parts = tuple(part for part in parts if part.why_unlisted not in UNTRACED)
    if not parts:
        return [
            *top,
            "Nothing is traced yet. Its view() lists it, or a projection or slice.",
            *notes,
        ]
    if len(parts) < len(region):
        top += [f"Tracing was stopped, and only these {len(parts)} of {len(region)} have a result."]
    top += [_answer(parts), "", *_summary_table(parts, full)]
    if full:
        return [*top, *_sections(parts, full=True), *notes]
    notes.append(_how_to_see_one(parts[0].declared))
    for middle in _extras(parts):
        if _height(lines := [*top, *middle, *notes]) <= SCREEN_HEIGHT:
            return lines
    return [*top, *notes]


def _answer(parts: Sequence[SubRegion]) -> str:
    settled = [part for part in parts if report.is_tradeoff_settled(part)]
    names = [p.declared for p in settled if len(p.axes) > 1 and (p.gap > 0 or p.has_tradeoff)]
    unsettled = len(parts) - len(settled)
    rest = f" For {unsettled} more that is not settled at this gap." if unsettled else ""
    where = " in this view" if any(part.is_view for part in parts) else ""
    if len(names) == len(parts):
        return f"Whichever hypothesis below is declared, its error exponents trade off{where}."
    if names:
        return f"The error exponents trade off{where} in declaring {short_list(names)}.{rest}"
    if unsettled:
        return "Whether the error exponents trade off is not settled at this gap."
    return f"There is no trade-off{where}: every exponent can have its largest value at once."


def _summary_table(parts: Sequence[SubRegion], full: bool) -> Lines:
    copies = Counter(part.copy_of[0] for part in parts if part.copy_of)
    is_merged = not full and len(parts) > FEW_HYPOTHESES
    shown = [part for part in parts if not (is_merged and part.copy_of)]
    notes: Lines = []
    if not full and len(shown) > MAX_TABLE_ROWS:
        kept = sorted(shown, key=lambda part: part.max_min)[: MAX_TABLE_ROWS // 2]
        notes = [f"These are the {len(kept)} of {len(shown)} with the lowest max-min exponent."]
        shown = kept
    has_gap = any(part.gap for part in parts)
    rows = [_row(part, copies[part.declared] if is_merged else 0, has_gap) for part in shown]
    if copies and not full:
        notes += ["Those that are alike differ only by a relabelling of hypotheses and sources."]
    headers = ["declare", "max-min", "at once", "Pareto vertices", "facets", "gap"]
    return [
        table(headers[: len(rows[0])], rows),
        *notes,
        "max-min: the largest exponent that all of its errors can have together.",
        "at once: the share of their own largest values that they can all reach.",
    ]


def _row(part: SubRegion, copies: int, has_gap: bool) -> list[str | float]:
    name = f"{part.declared} and {copies} like it" if copies else part.declared
    if not part.axes:
        return [name, "unbounded", "", "", "", *([""] if has_gap else [])]
    vertices: str | int = len(part.pareto_vertices) if part.lists_vertices else "not listed"
    facets: str | int = len(part.offsets) if part.lists_facets else "not listed"
    if part.orbits is not None:
        vertices = large_count(sum(part.orbits.vertex_counts))
        facets = large_count(sum(part.orbits.facet_counts))
    share = report.percentage(part.polytope.common_share) if part.has_tradeoff else "100%"
    return [name, part.max_min, share, vertices, facets, *([f"{part.gap:.3g}"] if has_gap else [])]


def _extras(parts: Sequence[SubRegion]) -> Iterator[Lines]:
    """What might follow the summary, from the most to the least."""
    originals = [part for part in parts if part.copy_of is None]
    remarks = _remarks(parts)
    if len(parts) <= FEW_HYPOTHESES and all(part.lists_vertices for part in parts):
        yield [*remarks, *(line for part in parts for line in _vertices(part))]
    if len(originals) < len(parts):
        yield _sections(originals[:1], full=False)
    if first := next((p for p in parts if p.lists_vertices and p.has_tradeoff), None):
        yield [*remarks, *_vertices(first)]
    yield remarks


def _vertices(part: SubRegion) -> Lines:
    if not part.axes:
        return []
    title, rows = vertex_table(part, full=False)
    return ["", report.heading(f"{part.title}. {title}"), rows]


def _remarks(parts: Sequence[SubRegion]) -> Lines:
    special = [line for part in parts for line in report.special_axis_lines(part)]
    lines: Lines = [*cut_short(special, False, "And {} more lines like these.")]
    if gap := max(part.gap for part in parts):
        lines += [report.gap_line(gap)]
    if viewed := next((part for part in parts if part.is_view), None):
        lines += [f"{viewed.declared}: {line}" for line in report.view_lines(viewed)]
    if unlisted := next((part for part in parts if part.why_unlisted and part.axes), None):
        blank, reason, remedy = report.unlisted_lines(unlisted)
        lines += [blank, f"{unlisted.declared}: {reason}", remedy]
    return lines


def _sections(parts: Sequence[SubRegion], *, full: bool) -> Lines:
    lines: Lines = []
    for part in parts:
        lines += ["", report.heading(part.title), *report.details(part, full=full)]
    return lines


def _notes(region: Region, names_pairs: bool, full: bool) -> list[str]:
    unit = f"in {region.unit} per slot"
    pairs = f'"a|b" is the exponent of declaring a when b is true, {unit}.'
    lines = [pairs if names_pairs else f"Exponents are {unit}."]
    if region.model.limits_readings:
        lines += ["Readings are limited in one test, so each slot is taken for a fresh case here."]
    assumptions = region.assumptions
    if assumptions.bounded_ratios and assumptions.separable and not full:
        return [*lines, "The paper's Assumptions 1 and 2 hold."]
    return lines + report.assumption_lines(assumptions, full)


def _how_to_see_one(declared: str) -> str:
    return spelt(
        python=f"region[{declared!r}] shows one hypothesis's vertices and facets.",
        flag="--declared NAME shows one hypothesis's vertices and facets; --full shows all.",
    )


def _height(lines: Lines) -> int:
    texts = (as_text(line) if isinstance(line, str) else line for line in lines)
    return len(Console(width=SCREEN_WIDTH).render_lines(Group(*texts)))
