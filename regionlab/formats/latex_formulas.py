"""Vertices as formulas, in LaTeX. They are set in running text, so that long ones break."""

import textwrap
from collections import defaultdict
from fractions import Fraction
from functools import partial

from regionlab.analysis.formulas.formulas import vertex_formulas
from regionlab.analysis.formulas.result import CONFIRMED, TruthFormula, VertexFormula
from regionlab.formats.latex_text import escaped, number
from regionlab.region.result import SubRegion, TruthRegion

# A longer fraction is set on the line, where it can break.
MAX_STACKED_DIGITS = 40
DIGITS_BETWEEN_BREAKS = 10


def formula_list(part: SubRegion | TruthRegion, by_orbit: bool) -> list[str]:
    """Its items have the numbers of the table's rows."""
    formulas = vertex_formulas(part, by_orbit=by_orbit)
    lines = [
        "",
        rf"\subsubsection*{{{escaped(formulas.heading)}}}",
        r"$D_s(a\,\|\,b)$ is the Kullback--Leibler divergence of source $s$ between $a$ and $b$.",
        f"{CONFIRMED.replace('1e-9', '$10^{-9}$')} Policies are given as shares of all slots.",
        r"\begin{enumerate}\raggedright\setlength{\lineskip}{3pt}\setlength{\lineskiplimit}{3pt}",
    ]
    for vertex in formulas:
        equations, rules = _mixed(vertex) if isinstance(vertex, TruthFormula) else _plain(vertex)
        policy = "\\par\n".join(rules)
        lines += [r"\item", *(rf"{line}\par" for line in equations)]
        lines += [rf"{{\footnotesize {policy}\par}}"]
    return [*lines, r"\end{enumerate}"]


def _plain(vertex: VertexFormula) -> tuple[list[str], list[str]]:
    """Its equations and its policy."""
    ends: dict[str | None, str] = {None: r"$, for each axis $\theta$"}
    if vertex.is_short:
        ends = {truth: rf" \approx {number(e)}$" for truth, e in vertex.exponents.items()}
    left = partial(_exponent, vertex.declared)
    return [f"${left(t)} = {_sum(vertex, t)}{end}" for t, end in ends.items()], _policy(vertex)


def _mixed(vertex: TruthFormula) -> tuple[list[str], list[str]]:
    """The equations and the policies of a vertex of Remark 4's region."""
    equations, rules = [], []
    for truth, value in vertex.exponents.items():
        declared = vertex.limited_by[truth][0]
        terms = "\n  + ".join(
            rf"\lambda_{{{k}}}({_sum(own, truth)})" if k else _sum(own, truth)
            for k, _, own in vertex.mixtures[declared]
        )
        left = f"g_{{{_name(truth)}}} = {_exponent(declared, truth)}"
        equations.append(rf"${left} = {terms} \approx {number(value)}$")
    if ties := [f"${_exponent(a, truth)} = {_exponent(b, truth)}$" for a, b, truth in vertex.ties]:
        equations.append(
            rf"Each policy's $\lambda$ sum to 1, and those above solve {', '.join(ties)}."
        )
    for declared, mixture in vertex.mixtures.items():
        for k, share, own in mixture:
            weight = rf", with weight $\lambda_{{{k}}} \approx {number(share)}$" * bool(k)
            rules.append(f"For {escaped(declared)}{weight}: {'; '.join(_policy(own))}")
    return equations, rules


def _exponent(declared: str, truth: str | None) -> str:
    rival = r"\theta" if truth is None else _name(truth)
    return rf"e_{{{_name(declared)}\mid{rival}}}"


def _sum(vertex: VertexFormula, truth: str | None) -> str:
    declared = _name(vertex.state or vertex.declared)
    rival = r"\theta" if truth is None else _name(truth)
    terms = [
        ("" if coefficient == 1 else _fraction(coefficient) + r"\,")
        + rf"D_{{{_name(', '.join(sources))}}}({declared}\,\|\,{rival})"
        for sources, coefficient in vertex.terms(truth).items()
    ]
    return "\n  + ".join(terms) or "0"


def _policy(vertex: VertexFormula) -> list[str]:
    by_set = defaultdict(list)
    for (up, chosen), share in vertex.frequencies.items():
        by_set[up].append(f"{escaped(' + '.join(chosen))}:~${_fraction(share)}$")
    lines = [
        rf"while \{{{escaped(', '.join(up))}\}} up, {', '.join(row)}" for up, row in by_set.items()
    ]
    for order, chance in vertex.orders.items():
        lines.append(f"in order {escaped(' > '.join(order))}:~${_fraction(chance)}$")
    return lines or ["idle"]


def _fraction(value: Fraction) -> str:
    if value.denominator == 1:
        return str(value)
    if len(str(value)) <= MAX_STACKED_DIGITS:
        return rf"\frac{{{value.numerator}}}{{{value.denominator}}}"
    return r"\allowbreak ".join(textwrap.wrap(f"({value})", DIGITS_BETWEEN_BREAKS))


def _name(text: str) -> str:
    return rf"\text{{{escaped(text)}}}"
