"""The pgfplots figure of one polytope."""

from collections.abc import Sequence
from itertools import combinations

import numpy as np

from regionlab.figures.captions import Names, Notation
from regionlab.figures.views import faces, max_min_mark, outline, view
from regionlab.formats.latex_text import breakable, in_math
from regionlab.geometry.polytope import Polytope
from regionlab.model.values import Floats
from regionlab.region.named_polytope import NamedPolytope
from regionlab.support.text import evenly_spread

# Past these, pdflatex takes minutes or runs out of memory.
MAX_FACES = 600
MAX_AXES_FOR_ALL_PAIRS = 5
MAX_CURVE_POINTS = 2000
MAX_MARKED_VERTICES = 40
SHARPEST_PAIRS = 3


def figure(part: NamedPolytope, notation: Notation) -> list[str]:
    live = [truth for truth in part.axes if truth not in part.flat]
    axes = live if len(live) >= 2 else list(part.axes[:2])
    if len(axes) < 2:
        return []
    shown: Sequence[Sequence[str]]
    remark, width = "", "8cm"
    if len(axes) == 2 or (len(axes) == 3 and len(_shape(part, axes).offsets) <= MAX_FACES):
        shown = [axes]
    elif len(axes) <= MAX_AXES_FOR_ALL_PAIRS:
        shown, width = list(combinations(axes, 2)), "5cm"
        remark = "Projections on all pairs of axes. "
    else:
        shown, width = part.sharpest_pairs(SHARPEST_PAIRS), "5cm"
        remark = "Projections on the pairs of axes with the sharpest trade-offs. "
        if not shown:
            shown, remark = (
                [axes[:2]],
                "A projection. Any two exponents can be at their largest together. ",
            )
    plots = [line for names in shown for line in _picture(part, names, width, notation)]
    remark += "Dots are Pareto vertices; the diamond is the max-min point."
    return [r"\begin{center}", *plots, "", remark, r"\end{center}"]


def _shape(part: NamedPolytope, axes: Sequence[str]) -> Polytope:
    projection = view(part, axes)
    assert projection is not None  # Only a slice can be empty.
    return projection.inner


def _picture(part: NamedPolytope, axes: Sequence[str], width: str, notation: Notation) -> list[str]:
    shape = _shape(part, axes)
    if len(axes) == 2:
        command, options = r"\addplot", f"width={width}, height={width}, axis lines*=left"
        boundary = outline(shape)
        points = _points(boundary[evenly_spread(len(boundary), MAX_CURVE_POINTS)])
        plots = [rf"\addplot[region, thick, fill=region!15] {points} \closedcycle;"]
    else:
        command = r"\addplot3"
        options = "width=9.5cm, view={128}{24}, 3d box=background, "
        options += "xlabel style={sloped}, ylabel style={sloped}"
        # Seen from the positive octant, no facet hides another, so their order does not matter.
        style = "region, line join=round, fill=region!15"
        plots = [
            rf"\addplot3[{style}] {_points(shape.vertices[ring])} -- cycle;"
            for ring in faces(shape)
        ]
    if len(point := np.array(max_min_mark(part, axes, {}))):
        plots += [
            f"{command}[only marks, mark=diamond*, mark size=4pt, fill=white] {_points(point)};"
        ]
    if len(shape.pareto_vertices) <= MAX_MARKED_VERTICES:
        plots += [
            f"{command}[only marks, region, mark size=1.3pt] {_points(shape.pareto_vertices)};"
        ]
    scales = [
        f"  {letter}min=0, {letter}max={1.08 * extent or 1:.6g}, "
        f"{letter}label={{{_label(part, truth, notation)}}},"
        for letter, truth, extent in zip("xyz", axes, shape.extent, strict=False)
    ]
    if len(axes) == 3:
        scales += map(_floor_ticks, "xy", shape.extent)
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


def _floor_ticks(letter: str, extent: float) -> str:
    """Those of a solid's floor stop short of the corner in which its two axes end."""
    power = 10 ** np.floor(np.log10(extent or 1) - 0.5)
    step = next(step for step in power * np.array([1, 2, 5, 10, 20]) if 4 * step > extent)
    ticks = np.arange(0, 0.95 * extent, step) if extent else [0]
    return f"  {letter}tick={{{','.join(f'{tick:.6g}' for tick in ticks)}}},"


def _label(part: NamedPolytope, truth: str, notation: Notation) -> str:
    """The paper's symbol if that is asked for, and else words."""
    unit = f" ({part.unit})" if part.unit else ""
    if notation != "paper" or not (symbol := Names.of(part).symbol(part, truth)):
        return breakable(part.describe(truth)) + unit
    subscript = r"\mid".join(map(in_math, symbol[1]))
    return f"${symbol[0]}_{{{subscript}}}${unit}"


def _points(points: Floats) -> str:
    listed = " ".join(f"({','.join(f'{x:.9g}' for x in point)})" for point in points.tolist())
    return f"coordinates {{{listed}}}"
