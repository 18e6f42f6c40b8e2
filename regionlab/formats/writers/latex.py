"""A LaTeX document with a figure and a table of Pareto vertices for each polytope."""

from collections.abc import Sequence
from pathlib import Path

from regionlab.figures.views import is_rectangle, rectangle
from regionlab.formats.export import ExportFormat, ExportRequest, Files
from regionlab.formats.latex_figures import figure
from regionlab.formats.latex_text import breakable, escaped, number, unicode_declarations
from regionlab.formats.names import gap_remark, premise_lines, view_lines
from regionlab.model.policy_by_state import sampling_summaries
from regionlab.region.named_polytope import NamedPolytope
from regionlab.region.result import Region, SubRegion, TruthRegion
from regionlab.region.symmetry.orbits import Orbits
from regionlab.support.progress import report_progress

# What fits across the page.
MAX_COLUMNS = 6
MAX_AXES_BESIDE_POLICY = 4
# A longer list is given by its orbits, if it has any.
MAX_ROWS_WITH_SYMMETRY = 100

PREAMBLE = r"""% Written by regionlab. It compiles as it is; copy any figure or table into a paper.
\documentclass{article}
\usepackage[margin=2cm]{geometry}
\usepackage[T1]{fontenc}
\usepackage{lmodern,amsmath,array,booktabs,longtable,pgfplots}
\pgfplotsset{compat=1.16}
\definecolor{region}{HTML}{0072B2}"""

# A table's column: its LaTeX specification, and its header and cells.
Column = tuple[str, list[str]]


def _write(request: ExportRequest, path: Path) -> Files:
    subject, parts = request.subject, request.parts
    notation, lines, shared_figure = request.notation, [], []
    if isinstance(subject, Region):
        lines += [rf"\section*{{{escaped(subject.model.title)}}}"] * bool(subject.model.title)
        # Two hypotheses have one exponent each, and so one figure between them.
        shared_figure = figure(rectangle(subject), notation) if is_rectangle(subject) else []
    lines += [*map(escaped, premise_lines(parts[0])), *shared_figure]
    written = {part.name for part in parts}
    for part in parts:
        report_progress(f"{part.title}: writing its figure and tables")
        lines += ["", rf"\subsection*{{{escaped(part.title)}}}", *_remarks(part)]
        orbits = _orbits_instead(part)
        if orbits and isinstance(part, SubRegion) and part.copy_of and part.copy_of[0] in written:
            lines += [_relabelling(part)]
            continue
        lines += [] if shared_figure else figure(part, notation)
        lines += _symmetry(orbits) if orbits else []
        lines += _tables(part, orbits) if orbits or part.lists_vertices else []
        if request.formulas and isinstance(part, SubRegion | TruthRegion):
            from regionlab.formats.latex_formulas import formula_list

            lines += formula_list(part, by_orbit=bool(orbits))
        lines += [] if shared_figure else [r"\clearpage"]
    body = "\n".join(lines)
    preamble = [PREAMBLE, *unicode_declarations(body)]
    return {path: "\n".join([*preamble, r"\begin{document}", body, r"\end{document}", ""])}


def _orbits_instead(part: NamedPolytope) -> Orbits | None:
    is_short = part.lists_vertices and len(part.pareto_vertices) <= MAX_ROWS_WITH_SYMMETRY
    return None if is_short else part.orbits


def _remarks(part: NamedPolytope) -> list[str]:
    lines = [*map(escaped, view_lines(part))]
    if part.axes:
        kind, unit = ("exponent", f" {part.unit}") if part.unit else ("value", "")
        lines += [f"The max-min {kind} is ${number(part.max_min)}${unit}."]
    if part.unbounded:
        lines += [f"Unbounded: {'; '.join(escaped(part.describe(t)) for t in part.unbounded)}."]
    if not part.lists_vertices and not _orbits_instead(part):
        lines += [f"The Pareto vertices are not listed. {escaped(part.why_unlisted)}"]
    return lines + gap_remark(part)


def _relabelling(part: SubRegion) -> str:
    assert part.copy_of is not None and part.problem is not None
    (original, relabelling), names = part.copy_of, part.problem.model.hypotheses
    moves = [
        rf"{escaped(names[old])}~$\to$~{escaped(names[new])}"
        for old, new in enumerate(relabelling.hypotheses)
        if old != new
    ]
    return f"It is the sub-region of {escaped(original)}, relabelled: {', '.join(moves)}."


def _symmetry(orbits: Orbits) -> list[str]:
    classes = [escaped(", ".join(names)) for names in orbits.classes if len(names) > 1]
    return [
        "",
        *(f"These true hypotheses are interchangeable: {names}." for names in classes),
        "The facets are:",
        r"\begin{itemize}\raggedright",
        *(rf"\item {{}}{escaped(sentence)}" for sentence in orbits.in_words()),
        r"\end{itemize}",
    ]


def _tables(part: NamedPolytope, orbits: Orbits | None) -> list[str]:
    """Wide polytopes are cut into several tables, whose row numbers agree."""
    vertices = (orbits or part).pareto_vertices
    aligned = r">{\raggedleft\arraybackslash}p{2.25cm}"
    columns = [
        (aligned, [breakable(part.label(truth)), *(f"${number(e)}$" for e in exponents)])
        for truth, exponents in zip(part.axes, vertices.T.tolist(), strict=True)
    ]
    tables = [columns[first : first + MAX_COLUMNS] for first in range(0, len(columns), MAX_COLUMNS)]
    if isinstance(part, SubRegion) and tables:
        if len(columns) > MAX_AXES_BESIDE_POLICY:
            tables.append([])
        layout = rf">{{\raggedright\arraybackslash}}p{{{15.8 - 2.7 * len(tables[-1]):.1f}cm}}"
        summaries = (map(escaped, sampling_summaries(p)) for p in (orbits or part).policies)
        # Each further state takes a row of its own, as a page can break only between rows.
        next_row = r" \\" + "\n" + " &" * (len(tables[-1]) + 1) + " "
        tables[-1].append((layout, ["Share of slots", *map(next_row.join, summaries)]))
    what = "one Pareto vertex of each orbit" if orbits else "Pareto vertices"
    caption = f"{escaped(part.title)}: {what}" + f", in {part.unit}" * bool(part.unit)
    numbers = ("r", ["", *map(str, range(1, len(vertices) + 1))])
    return [line for table in tables for line in _longtable([numbers, *table], caption)]


def _longtable(columns: Sequence[Column], caption: str) -> list[str]:
    layouts, cells = zip(*columns, strict=True)
    header, *rows = (" & ".join(row) + r" \\" for row in zip(*cells, strict=True))
    return [
        "",
        rf"\begin{{longtable}}{{{''.join(layouts)}}}",
        rf"\caption{{{caption}.}} \\",
        rf"\toprule {header} \midrule \endfirsthead",
        rf"\toprule {header} \midrule \endhead",
        *rows,
        r"\bottomrule",
        r"\end{longtable}",
    ]


FORMATS = [ExportFormat(".tex", _write, options=("formulas",))]
