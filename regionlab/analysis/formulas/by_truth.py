"""The vertices of Remark 4's region, as mixtures of the sub-regions' own vertices.

Such a vertex can lie where facets of different sub-regions cross. Its policies then mix exact ones
in shares that are ratios of divergences, and no fractions. So each share is given a name, λ, and is
fixed by the ties between the sub-regions.
"""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from itertools import count
from typing import Any, NamedTuple

from regionlab.analysis.formulas.result import VertexFormula
from regionlab.geometry.mixtures import mixtures_above
from regionlab.model.values import Floats
from regionlab.region.result import TruthRegion
from regionlab.support.displayed import Displayed, Report
from regionlab.support.errors import SolverError, unknown
from regionlab.support.text import number
from regionlab.support.tolerances import ACCURACY, TIGHT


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
        """The formulas with their values, and then the policies."""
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


def truth_formulas(
    by_truth: TruthRegion, writers: Mapping[str, Callable[[int], VertexFormula]]
) -> list[TruthFormula]:
    """`writers[declared](k)` is the formula of that sub-region's k-th Pareto vertex."""
    vertices, above, found = by_truth.pareto_vertices, {}, []
    for declared, part in by_truth.region.items():
        if columns := [*map(by_truth.axes.index, part.axes)]:
            above[declared] = mixtures_above(vertices[:, columns], part.pareto_vertices)
    for row, vertex in enumerate(vertices):
        numbers, mixtures = count(1), {}
        for declared, shares in above.items():
            kept = {k: share for k, share in shares[row].items() if share > TIGHT}
            total, write = sum(kept.values()), writers[declared]
            mixtures[declared] = [
                Share(next(numbers) if len(kept) > 1 else 0, share / total, write(k))
                for k, share in kept.items()
            ]
        found.append(_confirmed(by_truth, vertex, mixtures))
    return found


def _confirmed(
    by_truth: TruthRegion, vertex: Floats, mixtures: dict[str, list[Share]]
) -> TruthFormula:
    exponents, limited_by = {}, {}
    for truth, traced, extent in zip(by_truth.axes, vertex, by_truth.extent, strict=True):
        reached = {
            declared: sum(share.value * share.vertex.exponents[truth] for share in mixture)
            for declared, mixture in mixtures.items()
            if truth in mixture[0].vertex.exponents
        }
        exponents[truth] = least = min(reached.values())
        if abs(least - traced) > ACCURACY * extent:
            raise SolverError(
                f"{by_truth.title}: no mixture was confirmed for the vertex {vertex.tolist()}. "
                "Round the model's numbers to fewer digits."
            )
        tied = [declared for declared, e in reached.items() if e <= least + TIGHT * extent]
        limited_by[truth] = sorted(tied, key=lambda declared: len(mixtures[declared]))
    return TruthFormula(exponents, mixtures, limited_by)
