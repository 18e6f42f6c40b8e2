"""What adaptivity buys: three kinds of test, each tuned for its least exponent."""

from dataclasses import dataclass, field
from typing import Any

import numpy as np

from regionlab.model.model import Model
from regionlab.model.policy import Policy
from regionlab.model.values import Floats
from regionlab.region.adaptivity.fixed_length import best_fixed_length
from regionlab.region.adaptivity.non_adaptive import CommonPolicies, Slices, non_adaptive_slices
from regionlab.region.adaptivity.report import comparison_report
from regionlab.region.queries.solve import optimize
from regionlab.region.queries.unbounded import reaching_unbounded
from regionlab.region.units import per_nat
from regionlab.support.displayed import Displayed, Report
from regionlab.support.files import finite_or_none
from regionlab.support.progress import Progress, silent
from regionlab.support.text import number

__all__ = ["Comparison", "Slices", "compare_adaptivity", "non_adaptive_slices"]


@dataclass(frozen=True, eq=False, kw_only=True, repr=False)
class Comparison(Displayed):
    """For each declared hypothesis in model order, its least exponent over the rivals.

    adaptive: Corollary 2. The policy follows the likeliest hypothesis.
    non_adaptive: a sequential test with one policy for all, the best for the worst hypothesis.
    fixed_length: the same with no early stopping. None if a source has only its divergences.
    fixed_length_exact: whether the least of `fixed_length` is the best; else it is a lower bound.
    """

    model: Model
    unit: str
    adaptive: Floats
    non_adaptive: Floats
    fixed_length: Floats | None
    fixed_length_exact: bool
    non_adaptive_policy: Policy = field(repr=False)
    fixed_length_policy: Policy | None = field(repr=False)

    def to_json(self) -> dict[str, Any]:
        def listed(exponents: Floats | None) -> list[float | None] | None:
            return None if exponents is None else [*map(finite_or_none, exponents)]

        schedule = self.fixed_length_policy
        return {
            "format": "regionlab.comparison/1",
            "unit": self.unit,
            "hypotheses": list(self.model.hypotheses),
            "adaptive": listed(self.adaptive),
            "non_adaptive": listed(self.non_adaptive),
            "fixed_length": listed(self.fixed_length),
            "fixed_length_exact": self.fixed_length_exact,
            "non_adaptive_policy": self.non_adaptive_policy.to_json(),
            "fixed_length_policy": None if schedule is None else schedule.to_json(),
        }

    def _report(self) -> Report:
        return comparison_report(self)

    def _summary(self) -> str:
        least = self.adaptive.min(), self.non_adaptive.min()
        return "adaptive {}, non-adaptive {}".format(*map(number, least))


def compare_adaptivity(
    model: Model, *, unit: str = "nats", progress: Progress = silent
) -> Comparison:
    """The adaptive, the non-adaptive and the fixed-length test, hypothesis by hypothesis."""
    factor, count = per_nat(unit), len(model.hypotheses)
    progress("Solving for the non-adaptive test")
    common = CommonPolicies(model)
    solution = common.fairest()
    shared = np.full((count, count), np.inf)
    for pair, exponent in zip(common.pairs, solution.point, strict=True):
        shared[pair] = exponent
    unbounded = [(m, theta) for m, theta in np.argwhere(np.isinf(shared)).tolist() if m != theta]
    progress("Searching for the fixed-length test")
    fixed = best_fixed_length(model)
    return Comparison(
        model=model,
        unit=unit,
        adaptive=optimize(model, unit=unit).values,
        non_adaptive=factor * _least_by_row(shared),
        fixed_length=None if fixed is None else factor * _least_by_row(fixed.exponents),
        fixed_length_exact=fixed is not None and fixed.exact,
        non_adaptive_policy=reaching_unbounded(common.reach.policy(solution), unbounded),
        fixed_length_policy=None if fixed is None else fixed.policy,
    )


def _least_by_row(table: Floats) -> Floats:
    return np.asarray(table.min(axis=1, initial=np.inf, where=~np.eye(len(table), dtype=bool)))
