"""The printed report of a region or of one polytope: the answer, then what fits on a screen."""

import math
from collections import Counter
from collections.abc import Iterator, Sequence

import numpy as np
from rich.cells import cell_len
from rich.console import Console, RenderableType
from rich.table import Table
from rich.text import Text

from regionlab.model.assumptions import usable_parts
from regionlab.model.law import Law
from regionlab.region.named_polytope import NamedPolytope
from regionlab.region.outcome import large_count, views_that_work
from regionlab.region.report_lists import COLUMN_GAP, SCREEN_WIDTH, list_sections, vertex_table
from regionlab.region.result import Region, SubRegion
from regionlab.support.displayed import Report
from regionlab.support.spelling import is_command_line, spelt
from regionlab.support.text import (
    as_text,
    cut_short,
    number,
    printable,
    short_list,
    table,
    title_lines,
)
from regionlab.support.tolerances import ACCURACY

SCREEN_HEIGHT = 40
MAX_TABLE_ROWS = 16
# Of a sub-region's unbounded exponents, this many get a line on what they need.
MAX_UNBOUNDED = 2
# With no more hypotheses than this, each has a row even if it is another one relabelled.
FEW_HYPOTHESES = 5
HOW_TO_SEE_ALL = "--full prints every vertex and facet, and each policy in full."

Lines = list[RenderableType]


def region_report(
    region: Region, by_truth: NamedPolytope | None = None, *, full: bool = False
) -> Lines:
    """Of the sub-regions, or else of the polytope `by_truth` that was made of them."""
    parts = region.subregions
    top: Lines = [*title_lines(region.model.title)]
    notes = ["", *_notes(region, by_truth is None, full)]
    if by_truth is not None or len(parts) == 1:
        part = by_truth or parts[0]
        more = [HOW_TO_SEE_ALL] if is_command_line() and not full else []
        return [*top, heading(part.title), *details(part, full=full), *notes, *more]
    parts = tuple(part for part in parts if not part.outcome.is_untraced)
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
        if sum(map(_height, lines := [*top, *middle, *notes])) <= SCREEN_HEIGHT:
            return lines
    return [*top, *notes]


def _answer(parts: Sequence[SubRegion]) -> str:
    settled = [part for part in parts if is_tradeoff_settled(part)]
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
    return _no_tradeoff(parts, where)


def _no_tradeoff(parts: Sequence[NamedPolytope], where: str = "") -> str:
    """An unbounded exponent takes a share of the slots, which the others may feel."""
    which = "bounded exponent" if any(part.unbounded for part in parts) else "exponent"
    return f"There is no trade-off{where}: every {which} can have its largest value at once."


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
        *_limits([(part.declared, part, None) for part in shown], "each max-min exponent", full),
    ]


def _limits(
    rows: Sequence[tuple[str, SubRegion, dict[str, float] | None]], what: str, full: bool
) -> list[str]:
    """Each row is a name, a sub-region and the weights for its `limiting_states`."""
    rows = [row for row in rows if row[1].axes and row[1].problem]
    if not any(part.problem and part.problem.model.has_states for _, part, _ in rows):
        return []
    lines = ["", f'The states that hold {what} down, as "own against rival\'s":']
    for name, part, weights in rows if full else rows[: MAX_TABLE_ROWS // 2]:
        pairs = [f"{own} against {rival}" for own, rival in part.limiting_states(weights)]
        lines += [f"  {name}: {', '.join(cut_short(pairs, full))}"]
    return lines


def _row(part: SubRegion, copies: int, has_gap: bool) -> list[str | float]:
    name = f"{part.declared} and {copies} like it" if copies else part.declared
    if not part.axes:
        return [name, "unbounded", "", "", "", *([""] if has_gap else [])]
    vertices: str | int = len(part.pareto_vertices) if part.lists_vertices else "not listed"
    facets: str | int = len(part.offsets) if part.lists_facets else "not listed"
    if part.orbits is not None:
        vertices = large_count(sum(part.orbits.vertex_counts))
        facets = large_count(sum(part.orbits.facet_counts))
    share = percentage(part.polytope.common_share) if part.has_tradeoff else "100%"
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
    title, *rows = vertex_table(part, full=False)
    return ["", heading(f"{part.title}. {title}"), *rows]


def _remarks(parts: Sequence[SubRegion]) -> Lines:
    special = [line for part in parts for line in special_axis_lines(part)]
    lines: Lines = [*cut_short(special, False, "And {} more lines like these.")]
    if gap := max(part.gap for part in parts):
        lines += [gap_line(gap)]
    if viewed := next((part for part in parts if part.is_view), None):
        lines += [f"{viewed.declared}: {line}" for line in view_lines(viewed)]
    if unlisted := next((part for part in parts if part.why_unlisted and part.axes), None):
        blank, reason, remedy = unlisted_lines(unlisted)
        lines += [blank, f"{unlisted.declared}: {reason}", remedy]
    return lines


def _sections(parts: Sequence[SubRegion], *, full: bool) -> Lines:
    lines: Lines = []
    for part in parts:
        lines += ["", heading(part.title), *details(part, full=full)]
    return lines


def _notes(region: Region, names_pairs: bool, full: bool) -> list[str]:
    unit = f"in {region.unit} per slot"
    pairs = f'"a|b" is the exponent of declaring a when b is true, {unit}.'
    meaning = pairs if names_pairs else f"Exponents are {unit}."
    return [meaning, *region.premises.lines(full=full), *region.premises.what_holds]


def _how_to_see_one(declared: str) -> str:
    return spelt(
        python=f"region[{declared!r}] shows one hypothesis's vertices and facets.",
        flag="--declared NAME shows one hypothesis's vertices and facets; --full shows all.",
    )


def _height(part: RenderableType) -> int:
    """On a screen. Only what has to be folded is laid out, since that takes longer than tracing."""
    if isinstance(part, Table):
        cells = ([column.header, *column.cells] for column in part.columns)
        width = sum(max(cell_len(str(cell)) for cell in column) + COLUMN_GAP for column in cells)
        has_breaks = any("\n" in str(cell) for cell in part.columns[-1].cells)
        if width - COLUMN_GAP <= SCREEN_WIDTH and not has_breaks:
            return part.row_count + 2
    elif cell_len(str(part := as_text(str(part)))) <= SCREEN_WIDTH:
        return 1
    return len(Console(width=SCREEN_WIDTH).render_lines(part))


def polytope_report(part: NamedPolytope) -> Report:
    unit = f" ({part.unit} per slot)" if part.unit else ""
    caveats = part.premises.lines() if part.premises else []
    return [heading(part.title + unit), *details(part, full=False), *caveats]


def heading(text: str) -> Text:
    return Text(printable(text), "bold")


def details(part: NamedPolytope, *, full: bool) -> Iterator[RenderableType]:
    yield from summary_lines(part, full=full)
    if part.axes and not part.outcome.is_untraced:
        yield from list_sections(part, full=full)
        if isinstance(part, SubRegion):
            largest = [(f"largest {part.label(t)}", part, {t: 1.0}) for t in part.axes]
            rows = [("max-min", part, None), *largest * (len(largest) > 1)]
            yield from _limits(rows, "the exponents", full)
    yield from unlisted_lines(part)


def summary_lines(part: NamedPolytope, *, full: bool = False) -> list[str]:
    lines = view_lines(part, full=full) + special_axis_lines(part, full=full)
    if not part.axes:
        return [*lines, _verdict(part)]
    if part.outcome.is_untraced:
        return lines
    lines += [_verdict(part)]
    max_min = f"Max-min exponent: {number(part.max_min)}"
    if part.gap == 0:
        return [*lines, f"{max_min}."]
    at_most = number((part.orbits or part).outer_offsets.min())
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
    if not isinstance(part, SubRegion):
        return []
    lines = []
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
    flat = () if part.outcome.is_untraced else part.flat
    lines = []
    for kind, truths in (("Unbounded", part.unbounded), ("Flat, always 0", flat)):
        if full or len(truths) == 1:
            lines += [f"{kind}: {part.label(t)} ({part.describe(t)})." for t in truths]
        elif truths:
            lines += [f"{kind}: {short_list(map(part.label, truths))}."]
        if truths is part.unbounded and isinstance(part, SubRegion) and part.premises:
            shown = truths if full else truths[:MAX_UNBOUNDED]
            lines += [_needs_of_unbounded(part, truth) for truth in shown]
    return lines


def _needs_of_unbounded(part: SubRegion, truth: str) -> str:
    assert part.premises is not None
    model = part.premises.model
    own, rival = map(model.states_of, model.pair_index((part.declared, truth)))
    states = [model.state_index(part.state)] if part.state else list(own)

    def rules_out(law: Law) -> bool:
        pairs = np.ix_(law.variants[states], law.variants[rival])
        return bool(np.isinf(law.variant_divergences[pairs]).any())

    readings = (reading for reading in usable_parts(model) if rules_out(reading.law))
    ruling_out = [" & ".join(model.source_names(reading.members)) for reading in readings]
    if len(states) * len(rival) > 1:  # No one source need rule out every state.
        return f"  Any share above 0 for each of these makes it so: {short_list(ruling_out)}."
    return (
        f"  e({part.label(truth)}) needs a share of the slots above 0, however small, for "
        f"{' or '.join(cut_short(ruling_out, full=False))}."
    )


def unlisted_lines(part: NamedPolytope) -> list[str]:
    if not part.why_unlisted or not part.axes:
        return []
    return ["", part.why_unlisted, views_that_work(part.name, part.axes)]


def is_tradeoff_settled(part: NamedPolytope) -> bool:
    """Whether the outer bound, too, says that the largest values cannot all be had at once."""
    if part.gap == 0 or len(part.axes) == 1:
        return True
    facets = part.orbits or part
    return bool((facets.normals @ part.extent > facets.outer_offsets * (1 + ACCURACY)).any())


def percentage(share: float) -> str:
    """With enough digits to tell it from 100%."""
    digits = 3 + max(0, -int(math.log10(max(100 - 100 * share, 1e-10))))
    return f"{100 * share:.{digits}g}%"


def _verdict(part: NamedPolytope) -> str:
    if len(part.axes) <= 1 and isinstance(part, SubRegion) and part.is_view:
        return f"There is no trade-off: this view has {'one' if part.axes else 'no'} axis."
    if not part.axes:
        return "No exponent is bounded, so there is no trade-off."
    if len(part.axes) == 1:
        cause = "only one exponent is bounded" if part.unbounded else "there is only one rival"
        return f"There is no trade-off: {cause}."
    if not is_tradeoff_settled(part):
        return "Whether there is a trade-off is not settled at this gap."
    if part.gap == 0 and not part.has_tradeoff:
        return _no_tradeoff([part])
    return (
        f"There is a trade-off: all exponents can reach {percentage(part.polytope.common_share)} "
        "of their largest values at once" + (", but no more." if part.gap == 0 else ".")
    )
