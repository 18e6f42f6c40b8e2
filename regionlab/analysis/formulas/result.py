"""Vertices as formulas, in the user's names."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from fractions import Fraction
from typing import Any, NamedTuple

from rich.text import Text

from regionlab.support.displayed import Displayed, Report
from regionlab.support.errors import unknown
from regionlab.support.spelling import option
from regionlab.support.text import cut_short, number

# One formula with θ stands for all axes, unless writing them out is at most this many times longer.
MAX_LENGTH_WRITTEN_OUT = 3
MAX_VERTICES_SHOWN = 12
MAX_POLICY_LINES_SHOWN = 12
CONFIRMED = (
    "Each policy meets every constraint in rational arithmetic, and its formulas agree with the "
    "traced vertex to 1e-9."
)

Sources = tuple[str, ...]


@dataclass(frozen=True, repr=False)
class VertexFormula(Displayed):
    """One Pareto vertex, as e(declared|θ) = Σ coefficient × D_sources(declared‖θ) for every θ.

    Attributes:
        state: That of `declared` which is taken to be true, if any. The divergences are then its.
        exponents: The formula's value against each true hypothesis, in the region's unit.
        coefficients: How often per slot each source, or each correlated set of them, is sampled.
        uninformative: For each true hypothesis, the sources whose divergence from it is 0.
        frequencies: The policy, as (sources up, sources sampled) → the share of all slots. The
            remaining slots are idle. Empty where the policy is given by `orders`.
        orders: The policy, as a priority order → its probability. An order samples the first
            `max_sources` of its sources that are up.
    """

    declared: str
    state: str | None
    exponents: Mapping[str, float]
    coefficients: Mapping[Sources, Fraction]
    uninformative: Mapping[str, frozenset[Sources]]
    frequencies: Mapping[tuple[Sources, Sources], Fraction]
    orders: Mapping[Sources, Fraction]

    def terms(self, truth: str | None = None) -> dict[Sources, Fraction]:
        """The coefficients of the divergences that are not 0 against `truth`, or else all."""
        if truth is not None and str(truth) not in self.exponents:
            raise unknown("axis", truth, self.exponents)
        zero = frozenset() if truth is None else self.uninformative[truth]
        return {sources: c for sources, c in self.coefficients.items() if sources not in zero}

    def formula(self, truth: str | None = None) -> str:
        """Such as "e(ok|leak) = 3/20·D_camera(ok‖leak)". With no truth, θ stands for any."""
        return f"e({self.declared}|{'θ' if truth is None else truth}) = {self.sum(truth)}"

    def sum(self, truth: str | None = None) -> str:
        """The right side of `formula`."""
        own, rival = self.state or self.declared, "θ" if truth is None else truth
        written = [
            f"{'' if c == 1 else f'{c}·'}D_{_subscript(sources)}({own}‖{rival})"
            for sources, c in self.terms(truth).items()
        ]
        return " + ".join(written) or "0"

    @property
    def is_short(self) -> bool:
        """Whether a formula for each axis is hardly longer than one with θ for them all."""
        written_out = sum(len(self.terms(truth)) for truth in self.exponents)
        return written_out <= MAX_LENGTH_WRITTEN_OUT * len(self.coefficients)

    def policy_lines(self, *, full: bool = True) -> list[str]:
        """The policy in words, with one line for each choice or priority order."""
        lines = [
            f"while {{{', '.join(up)}}} up, {' + '.join(chosen)}: {share}"
            for (up, chosen), share in sorted(self.frequencies.items())
        ]
        lines += [f"in order {' > '.join(order)}: {p}" for order, p in self.orders.items()]
        if not full and len(lines) > MAX_POLICY_LINES_SHOWN:
            return cut_short(lines, full, rest=f"and {{}} more: {option('full', True)} lists all")
        return lines or ["idle: 1"]

    def lines(self, *, full: bool = True) -> list[str]:
        if full or self.is_short:
            lines = [f"{self.formula(t)} ≈ {number(e)}" for t, e in self.exponents.items()]
        else:
            lines = [f"{self.formula()}, for each of the {len(self.exponents)} axes θ"]
        policy = self.policy_lines(full=full)
        return [*lines, "Policy, as shares of all slots:", *(f"  {line}" for line in policy)]

    def to_json(self) -> dict[str, Any]:
        """Fractions are text, such as "3/20". "formulas" and "exponents" follow the axes."""
        policy: list[dict[str, Any]] = [
            {"available": list(up), "select": list(chosen), "frequency": str(share)}
            for (up, chosen), share in self.frequencies.items()
        ]
        policy += [{"priority": list(o), "probability": str(p)} for o, p in self.orders.items()]
        return {
            "formulas": [*map(self.formula, self.exponents)],
            "exponents": list(self.exponents.values()),
            "terms": [{"sources": list(s), "coefficient": str(c)} for s, c in self.terms().items()],
            "policy": policy,
        }

    def _report(self) -> Report:
        return self.lines()

    def _summary(self) -> str:
        return self.formula()


class Share(NamedTuple):
    """One Pareto vertex of a sub-region in a mixture. `number` is k of λk, or 0 if it is alone."""

    number: int
    value: float
    vertex: VertexFormula


@dataclass(frozen=True, repr=False)
class TruthFormula(Displayed):
    """One Pareto vertex of Remark 4's region, where g(θ) is the least e(m|θ) over all m.

    Attributes:
        exponents: Each g(θ), in the region's unit.
        mixtures: For each declared hypothesis, the vertices whose policies its own policy mixes.
        limited_by: For each θ, the declared hypotheses m with e(m|θ) = g(θ), the simplest first.
    """

    exponents: Mapping[str, float]
    mixtures: Mapping[str, Sequence[Share]]
    limited_by: Mapping[str, Sequence[str]]

    def formula(self, truth: str | None = None) -> str:
        """Such as "g(leak) = e(ok|leak) = λ1·(D_a(ok‖leak)) + λ2·(…)". With no truth, them all."""
        if truth is None:
            return "; ".join(map(self.formula, self.exponents))
        if str(truth) not in self.exponents:
            raise unknown("axis", truth, self.exponents)
        declared = self.limited_by[truth][0]
        sums = ((k, vertex.sum(truth)) for k, _, vertex in self.mixtures[declared])
        terms = (f"λ{k}·({each})" if k else each for k, each in sums)
        return f"g({truth}) = e({declared}|{truth}) = {' + '.join(terms)}"

    @property
    def ties(self) -> list[tuple[str, str, str]]:
        """Each (m, m′, θ) with e(m|θ) = e(m′|θ) in which a λ occurs. They fix the formulas' λ."""
        return [
            (first, other, truth)
            for truth, (first, *others) in self.limited_by.items()
            for other in others
            if len(self.mixtures[other]) > 1
        ]

    def lines(self, *, full: bool = True) -> list[str]:
        lines = [f"{self.formula(truth)} ≈ {number(g)}" for truth, g in self.exponents.items()]
        if self.ties:
            ties = ", ".join(f"e({a}|{truth}) = e({b}|{truth})" for a, b, truth in self.ties)
            lines.append(f"Each policy's λ sum to 1, and those above solve {ties}.")
        for declared, mixture in self.mixtures.items():
            for k, share, vertex in mixture:
                how_often = f", with weight λ{k} ≈ {number(share)}" if k else ""
                lines.append(f"Policy for {declared}{how_often}, as shares of all slots:")
                lines += [f"  {line}" for line in vertex.policy_lines(full=full)]
        return lines

    def to_json(self) -> dict[str, Any]:
        """ "formulas" and "exponents" follow the axes. A share's fractions are text."""
        return {
            "formulas": [*map(self.formula, self.exponents)],
            "exponents": list(self.exponents.values()),
            "limited_by": [list(declared) for declared in self.limited_by.values()],
            "mixtures": {
                declared: [
                    {"name": f"λ{k}" if k else None, "share": value}
                    | {key: vertex.to_json()[key] for key in ("terms", "policy")}
                    for k, value, vertex in mixture
                ]
                for declared, mixture in self.mixtures.items()
            },
        }

    def _report(self) -> Report:
        return self.lines()

    def _summary(self) -> str:
        return self.formula()


@dataclass(frozen=True, repr=False)
class Formulas(Displayed, Sequence[VertexFormula | TruthFormula]):
    """The Pareto vertices of one sub-region as a list of formulas. Divergences are in `unit`.

    Attributes:
        vertices: One for each row of the sub-region's `pareto_vertices`, in order. Those of
            Remark 4's region are each a `TruthFormula`.
        by_orbit: Whether they are for the rows of `orbits.pareto_vertices` instead.
    """

    title: str
    unit: str
    vertices: Sequence[VertexFormula | TruthFormula]
    by_orbit: bool

    def __len__(self) -> int:
        return len(self.vertices)

    def __getitem__(self, index: Any) -> Any:
        return self.vertices[index]

    @property
    def heading(self) -> str:
        which = "one Pareto vertex of each orbit" if self.by_orbit else "each Pareto vertex"
        return f"{self.title}: {which} as a formula, in {self.unit}"

    def to_json(self) -> list[dict[str, Any]]:
        return [vertex.to_json() for vertex in self]

    def _report(self) -> Report:
        return formulas_report([self], full=True)

    def _summary(self) -> str:
        return f"{self.title}, {len(self)} {'orbits' if self.by_orbit else 'Pareto vertices'}"


def formulas_report(parts: Sequence[Formulas], *, full: bool) -> list[str | Text]:
    lines: list[str | Text] = []
    for part in parts:
        lines.append(Text(part.heading, "bold"))
        shown = part.vertices if full else part.vertices[:MAX_VERTICES_SHOWN]
        for position, vertex in enumerate(shown, start=1):
            lines += [f"Vertex {position}", *(f"  {line}" for line in vertex.lines(full=full))]
        if len(shown) < len(part):
            lines.append(f"And {len(part) - len(shown):,} more: {option('full', True)} lists all.")
        lines.append("")
    meaning = "D_s(a‖b) is the Kullback-Leibler divergence of source s between a and b."
    return [*lines, f"{meaning} {CONFIRMED}"]


def _subscript(sources: Sources) -> str:
    return sources[0] if len(sources) == 1 and sources[0].isalnum() else f"{{{', '.join(sources)}}}"
