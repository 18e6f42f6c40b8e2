"""A LaTeX document with a pgfplots figure and a table of Pareto vertices for each polytope."""

from collections.abc import Sequence
from itertools import combinations, pairwise

import numpy as np

from regionlab.figures.rectangle import rectangle
from regionlab.figures.views import faces, outline
from regionlab.formats.latex_text import escaped, number, unicode_declarations
from regionlab.formats.names import gap_remark
from regionlab.geometry.polytope import Polytope
from regionlab.model.policy_text import sampling_summary
from regionlab.model.values import Floats
from regionlab.region.result import NamedPolytope, Region, SubRegion
from regionlab.support.text import evenly_spread

# Past these, pdflatex takes minutes or runs out of memory.
MAX_FACES = 600
MAX_AXES_FOR_ALL_PAIRS = 5
MAX_CURVE_POINTS = 2000
MAX_MARKED_VERTICES = 40
# What fits across the page.
MAX_COLUMNS = 6
MAX_AXES_BESIDE_POLICY = 4

PREAMBLE = r"""% Written by regionlab. It compiles as it is; copy any figure or table into a paper.
\documentclass{article}
\usepackage[margin=2cm]{geometry}
\usepackage[T1]{fontenc}
\usepackage{lmodern,array,booktabs,longtable,pgfplots}
\pgfplotsset{compat=1.16}
\definecolor{region}{HTML}{0072B2}"""


def latex_document(subject: Region | NamedPolytope) -> str:
    parts = list(subject.subregions) if isinstance(subject, Region) else [subject]
    lines = []
    if isinstance(subject, Region) and subject.model.title:
        lines += [rf"\section*{{{escaped(subject.model.title)}}}"]
    # Two hypotheses have one exponent each, and so one figure between them.
    is_rectangle = isinstance(subject, Region) and len(subject) == 2
    if isinstance(subject, Region) and is_rectangle:
        lines += _figure(rectangle(subject))
    for part in parts:
        lines += ["", rf"\subsection*{{{escaped(part.title)}}}", *_remarks(part)]
        lines += ([] if is_rectangle else _figure(part)) + _tables(part)
        lines += [] if is_rectangle else [r"\clearpage"]
    body = "\n".join(lines)
    preamble = [PREAMBLE, *unicode_declarations(body)]
    return "\n".join([*preamble, r"\begin{document}", body, r"\end{document}", ""])


def _remarks(part: NamedPolytope) -> list[str]:
    lines = [f"The max-min exponent is {number(part.max_min)} {part.unit}."] if part.axes else []
    if part.unbounded:
        lines += [f"Unbounded: {'; '.join(escaped(part.describe(t)) for t in part.unbounded)}."]
    return lines + gap_remark(part)


def _tables(part: NamedPolytope) -> list[str]:
    """Wide polytopes are cut into several tables, whose row numbers agree."""
    columns = [
        [escaped(part.label(truth)), *map(number, exponents)]
        for truth, exponents in zip(part.axes, part.pareto_vertices.T.tolist(), strict=True)
    ]
    count = len(part.pareto_vertices)
    lines = []
    for first in range(0, len(columns), MAX_COLUMNS):
        shown = [["", *map(str, range(1, count + 1))], *columns[first : first + MAX_COLUMNS]]
        layout = "r" + r">{\raggedleft\arraybackslash}p{2.25cm}" * (len(shown) - 1)
        if isinstance(part, SubRegion) and len(columns) <= MAX_AXES_BESIDE_POLICY:
            shown += [["Share of slots", *(escaped(sampling_summary(p)) for p in part.policies)]]
            layout += rf">{{\raggedright\arraybackslash}}p{{{15.8 - 2.7 * len(columns):.1f}cm}}"
        header, *rows = (" & ".join(row) + r" \\" for row in zip(*shown, strict=True))
        lines += [
            "",
            rf"\begin{{longtable}}{{{layout}}}",
            rf"\caption{{{escaped(part.title)}: Pareto vertices, in {part.unit}.}} \\",
            rf"\toprule {header} \midrule \endfirsthead",
            rf"\toprule {header} \midrule \endhead",
            *rows,
            r"\bottomrule",
            r"\end{longtable}",
        ]
    return lines


def _figure(part: NamedPolytope) -> list[str]:
    live = [axis for axis, truth in enumerate(part.axes) if truth not in part.flat]
    axes = live if len(live) >= 2 else list(range(min(len(part.axes), 2)))
    if len(axes) < 2:
        return []
    remark = ""
    if len(axes) == 3 and len(part.offsets) <= MAX_FACES:
        plots = _solid(part, axes)
    elif len(axes) == 2:
        plots = _polygon(part, axes, "8cm")
    else:
        is_few = len(axes) <= MAX_AXES_FOR_ALL_PAIRS
        pairs = combinations(axes, 2) if is_few else pairwise(axes)
        plots = [line for pair in pairs for line in _polygon(part, pair, "5cm")]
        remark = f"Projections on {'all' if is_few else 'neighbouring'} pairs of axes. "
    remark += "Dots are Pareto vertices; the diamond is the max-min point."
    return [r"\begin{center}", *plots, "", remark, r"\end{center}"]


def _polygon(part: NamedPolytope, axes: Sequence[int], width: str) -> list[str]:
    shadow = part.polytope.project(axes)
    boundary = outline(shadow)
    kept = evenly_spread(len(boundary), MAX_CURVE_POINTS)
    plots = [
        rf"\addplot[region, thick, fill=region!15] {_points(boundary[kept])} \closedcycle;",
        *_marks(r"\addplot", shadow, part.max_min),
    ]
    return _picture(part, axes, f"width={width}, height={width}, axis lines*=left", plots)


def _solid(part: NamedPolytope, axes: Sequence[int]) -> list[str]:
    """Seen from the positive octant, no facet hides another, so their order does not matter."""
    solid = part.polytope.project(axes)
    style = "region, line join=round, fill=region!15"
    plots = [
        rf"\addplot3[{style}] {_points(solid.vertices[ring])} -- cycle;" for ring in faces(solid)
    ]
    plots += _marks(r"\addplot3", solid, part.max_min)
    options = (
        "width=9.5cm, view={128}{24}, 3d box=background, "
        "xlabel style={sloped}, ylabel style={sloped}"
    )
    return _picture(part, axes, options, plots)


def _marks(command: str, polytope: Polytope, max_min: float) -> list[str]:
    diagonal = np.full((1, polytope.dimension), max_min)
    marks = [
        f"{command}[only marks, mark=diamond*, mark size=3pt, fill=white] {_points(diagonal)};"
    ]
    if len(polytope.pareto_vertices) <= MAX_MARKED_VERTICES:
        vertices = _points(polytope.pareto_vertices)
        marks += [f"{command}[only marks, region, mark size=1.3pt] {vertices};"]
    return marks


def _picture(part: NamedPolytope, axes: Sequence[int], options: str, plots: list[str]) -> list[str]:
    scales = [
        f"  {letter}min=0, {letter}max={1.08 * part.polytope.extent[axis] or 1:.6g}, "
        f"{letter}label={{{escaped(part.describe(part.axes[axis]))} ({part.unit})}},"
        for letter, axis in zip("xyz", axes, strict=False)
    ]
    return [
        r"\begin{tikzpicture}[baseline]",
        rf"\begin{{axis}}[{options},",
        r"  label style={font=\footnotesize, text width=4cm, align=center},",
        r"  tick label style={font=\footnotesize, /pgf/number format/fixed},",
        "  max space between ticks=50,",
        *scales,
        "]",
        *plots,
        r"\end{axis}",
        r"\end{tikzpicture}",
    ]


def _points(points: Floats) -> str:
    listed = " ".join(f"({','.join(f'{x:.9g}' for x in point)})" for point in points.tolist())
    return f"coordinates {{{listed}}}"
