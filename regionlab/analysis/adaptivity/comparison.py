"""What adaptivity buys: three kinds of test, each tuned for its least exponent."""

from dataclasses import dataclass, field
from typing import Any

import numpy as np

from regionlab.analysis.adaptivity.fixed_length import best_fixed_length
from regionlab.analysis.adaptivity.non_adaptive import CommonPolicies, Slices, non_adaptive_slices
from regionlab.analysis.adaptivity.report import comparison_report
from regionlab.analysis.queries.solve import optimize
from regionlab.analysis.queries.unbounded import reaching_unbounded
from regionlab.model.model import A_MODEL, Model
from regionlab.model.policy import Policy
from regionlab.model.values import Floats
from regionlab.programs.oracles.choice import oracle_maker
from regionlab.programs.units import per_nat
from regionlab.support.displayed import Displayed, Report
from regionlab.support.files import finite_or_none
from regionlab.support.progress import Progress, report_progress
from regionlab.support.public import public
from regionlab.support.text import number

__all__ = ["Comparison", "Slices", "compare_adaptivity", "non_adaptive_slices"]


@dataclass(frozen=True, eq=False, kw_only=True, repr=False)
class Comparison(Displayed):
    """Three kinds of test, by each declared hypothesis's least exponent over its rivals.

    The arrays follow the model's hypotheses, and are in `unit` per slot.

    Attributes:
        model: The model.
        unit: "nats" or "bits".
        adaptive: The policy follows the likeliest hypothesis, and the test stops when it is sure.
            These are the max-min exponents of Corollary 2.
        non_adaptive: The test stops when it is sure, but has one policy: the best for the worst
            hypothesis, then for the next worst, and so on.
        fixed_length: One schedule and a fixed number of slots. None if some source's Chernoff
            exponent is unknown, as when it has only its divergences.
        fixed_length_exact: Whether no schedule has a better least exponent. If not, the least of
            `fixed_length` is a lower bound.
        non_adaptive_policy: The policy that gives `non_adaptive`.
        fixed_length_policy: The schedule that gives `fixed_length`.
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
        """What `compare --json` prints. An unbounded exponent is null."""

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


@public(model=A_MODEL)
def compare_adaptivity(
    model: Model, *, unit: str = "nats", progress: Progress | None = None
) -> Comparison:
    """Compare the adaptive test with one that does not adapt, and with one of fixed length.

    Args:
        model: A model of up to 24 hypotheses.
        unit: "nats" or "bits".
        progress: Is called with a line of text now and then.

    Examples:
        >>> import regionlab as rl
        >>> result = rl.compare_adaptivity(rl.anomaly_search(3, [0.1, 0.9]))
        >>> (result.adaptive / result.non_adaptive).round(3).tolist()
        [1.5, 1.5, 1.5]
    """
    maker = oracle_maker(model)
    factor, count = per_nat(unit), len(model.hypotheses)
    report_progress("Solving for the non-adaptive test")
    common = CommonPolicies(maker)
    solution = common.fairest()
    shared = np.full((count, count), np.inf)
    for pair, exponent in zip(common.pairs, solution.point, strict=True):
        shared[pair] = exponent
    unbounded = [(m, theta) for m, theta in np.argwhere(np.isinf(shared)).tolist() if m != theta]
    fixed = best_fixed_length(model)
    report_progress("Solving for the adaptive test")
    return Comparison(
        model=model,
        unit=unit,
        adaptive=optimize(model, unit=unit).values,
        non_adaptive=factor * _least_by_row(shared),
        fixed_length=None if fixed is None else factor * _least_by_row(fixed.exponents),
        fixed_length_exact=fixed is not None and fixed.exact,
        non_adaptive_policy=reaching_unbounded(common.achievable.policy(solution), unbounded),
        fixed_length_policy=None if fixed is None else fixed.policy,
    )


def _least_by_row(table: Floats) -> Floats:
    return np.asarray(table.min(axis=1, initial=np.inf, where=~np.eye(len(table), dtype=bool)))
