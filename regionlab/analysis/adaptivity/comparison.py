"""What adaptivity buys: three kinds of test, each tuned for its least exponent."""

from dataclasses import dataclass, field
from typing import Any

import numpy as np

from regionlab.analysis.adaptivity.fixed_length import MET, best_fixed_length
from regionlab.analysis.adaptivity.non_adaptive import CommonPolicies
from regionlab.analysis.queries.answers import Answer
from regionlab.analysis.queries.report import Lines, Row, caveats, short_table
from regionlab.analysis.queries.solve import optimize
from regionlab.analysis.queries.unbounded import reaching_unbounded
from regionlab.model.model import A_MODEL, Model
from regionlab.model.policy import Policy
from regionlab.model.policy_text import sampling_summary, spelt_out
from regionlab.model.values import Floats
from regionlab.programs.constraints import Constraints
from regionlab.programs.oracles.choice import oracle_maker
from regionlab.programs.units import per_nat
from regionlab.support.displayed import Report
from regionlab.support.files import finite_or_none
from regionlab.support.progress import Progress, report_progress
from regionlab.support.public import public
from regionlab.support.spelling import spelt
from regionlab.support.text import number, or_unbounded, table, title_lines

MAX_ROWS = 8
# A smaller factor would be printed as 1.
VISIBLE_GAIN = 1.005


@dataclass(frozen=True, eq=False, kw_only=True, repr=False)
class Comparison(Answer):
    """Three kinds of test, by each declared hypothesis's least exponent over its rivals.

    The arrays follow the hypotheses of `model`, in `unit` per slot, and hold under every state.

    Attributes:
        adaptive: The policy follows the likeliest hypothesis, and the test stops when it is sure.
            These are the max-min exponents of Corollary 2.
        non_adaptive: The test stops when it is sure, but has one policy: the best for the worst
            hypothesis, then for the next worst, and so on.
        fixed_length: What the best test found reaches with a fixed number of slots, choosing its
            readings by the outages alone. None if some source's Chernoff exponent is unknown, as
            when it has only its divergences.
        fixed_length_upper: No such test has a least exponent above this. It is None likewise.
        non_adaptive_policy: The policy that gives `non_adaptive`.
        fixed_length_policy: The schedule that gives `fixed_length`.
        fixed_length_fallback: If not None, that test goes over to this schedule, which ignores the
            budgets, once the outages so far are not typical. That grows rare as tests grow long.
        held_down_by: With states, a state and a rival's state that hold each of `adaptive` down.
    """

    adaptive: Floats
    non_adaptive: Floats
    fixed_length: Floats | None
    fixed_length_upper: float | None
    non_adaptive_policy: Policy = field(repr=False)
    fixed_length_policy: Policy | None = field(repr=False)
    fixed_length_fallback: Policy | None = field(repr=False)
    held_down_by: dict[str, tuple[str, str]]

    @property
    def fixed_length_exact(self) -> bool:
        """Whether the least of `fixed_length` meets `fixed_length_upper`, to a relative 1e-6."""
        lower, upper = self.fixed_length, self.fixed_length_upper
        return lower is not None and upper is not None and bool(lower.min() >= upper * (1 - MET))

    def to_json(self) -> dict[str, Any]:
        """What `compare --json` prints. An unbounded exponent is null."""
        document = self._document("regionlab.comparison/1")
        for key in ("adaptive", "non_adaptive", "fixed_length"):
            exponents = getattr(self, key)
            document[key] = None if exponents is None else [*map(finite_or_none, exponents)]
        for key in ("non_adaptive_policy", "fixed_length_policy", "fixed_length_fallback"):
            document[key] = (policy := getattr(self, key)) and policy.to_json()
        document["fixed_length_exact"], upper = self.fixed_length_exact, self.fixed_length_upper
        document["fixed_length_upper"] = upper and finite_or_none(upper)
        return document | ({"held_down_by": self.held_down_by} if self.held_down_by else {})

    def _report(self) -> Report:
        return comparison_report(self)

    def _summary(self) -> str:
        least = self.adaptive.min(), self.non_adaptive.min()
        return "adaptive {}, non-adaptive {}".format(*map(number, least))


@public(model=A_MODEL)
def compare_adaptivity(
    model: Model,
    *,
    constraints: Constraints = None,
    unit: str = "nats",
    progress: Progress | None = None,
) -> Comparison:
    """Compare the adaptive test with one that does not adapt, and with one of fixed length.

    Args:
        model: A model of up to 24 hypotheses.
        constraints, unit, progress: As for `exponent_region`.

    Examples:
        >>> import regionlab as rl
        >>> result = rl.compare_adaptivity(rl.anomaly_search(3, [0.1, 0.9]))
        >>> (result.adaptive / result.non_adaptive).round(3).tolist()
        [1.5, 1.5, 1.5]
    """
    maker = oracle_maker(model, constraints=constraints)
    scale, of = per_nat(unit), model.hypothesis_of
    report_progress("Solving for the non-adaptive test")
    common = CommonPolicies(maker)
    solution = common.fairest()
    unbounded = [(u, s) for u, s in np.argwhere(maker.is_unbounded).tolist() if of[u] != of[s]]
    policy = reaching_unbounded(common.achievable.policy(solution), unbounded, maker)
    fixed, upper = best_fixed_length(maker) or (None, None)

    def least(declared: Any, nats: Floats) -> Floats:
        by_hypothesis = np.full(len(model.hypotheses), np.inf)
        np.minimum.at(by_hypothesis, np.array(declared, dtype=int), nats)
        return scale * by_hypothesis

    def weakest(part: Any) -> str:
        return min(part.held_down_by, key=lambda t: part.exponents[model.hypothesis_index(t)])

    report_progress("Solving for the adaptive test")
    point = optimize(model, constraints=maker.constraints, unit=unit)
    return Comparison(
        model=model,
        unit=unit,
        adaptive=point.values,
        held_down_by={p.declared: p.held_down_by[weakest(p)] for p in point if p.held_down_by},
        non_adaptive=least([m for m, _ in common.pairs], solution.point),
        fixed_length=None if fixed is None else least(of, fixed.exponents.min(axis=1)),
        fixed_length_upper=None if upper is None else scale * upper,
        non_adaptive_policy=policy,
        fixed_length_policy=None if fixed is None else fixed.policy,
        fixed_length_fallback=None if fixed is None else fixed.fallback,
        constraints=maker.constraints,
    )


def comparison_report(comparison: Comparison, *, full: bool = False) -> Lines:
    yield from title_lines(comparison.model.title)
    yield from [_answer(comparison), ""]
    yield f"Each hypothesis's least exponent over its rivals, in {comparison.unit} per slot:"
    yield from _table(comparison, full)
    limits = [(0, [m, " against ".join(pair)]) for m, pair in comparison.held_down_by.items()]
    yield from short_table(["declare", "adaptive test held down by"], limits, full, "first")
    leader = "state" if comparison.model.has_states else "hypothesis"
    yield from ["", f"Adaptive: reads what suits the likeliest {leader}, and stops when sure."]
    yield "Non-adaptive: one policy, the best for the least exponent; stops when sure."
    yield from _policy(comparison.non_adaptive_policy, full)
    yield from _fixed_length(comparison, full)
    yield from caveats(comparison.premises, full=full)


def _fixed_length(comparison: Comparison, full: bool) -> Lines:
    schedule, upper = comparison.fixed_length_policy, comparison.fixed_length_upper
    if schedule is None or upper is None or comparison.fixed_length is None:
        yield "Fixed-length: unknown, since a source's divergences do not determine it."
        return
    yield "Fixed-length: one schedule and a fixed number of slots (Chernoff information)."
    yield from _policy(schedule, full)
    if fallback := comparison.fixed_length_fallback:
        yield "  In the rare runs whose outages are not typical, it then ignores the budgets."
        yield from _policy(fallback, full) if full else ()
    least = number(comparison.fixed_length.min())
    if comparison.fixed_length_exact:
        yield "  No such test has a higher least exponent."
    elif np.isfinite(upper):
        yield f"  The best such test has a least exponent between {least} and {number(upper)}."
    else:
        yield f"  The best such test has a least exponent of {least} or more."


def _answer(comparison: Comparison) -> str:
    adaptive, common = comparison.adaptive, comparison.non_adaptive
    comparable = np.isfinite(adaptive) & (common > 0)
    gains = np.divide(adaptive, common, out=np.ones(len(common)), where=comparable)
    if gains.max() < VISIBLE_GAIN:
        return "Adapting raises no hypothesis's least exponent by as much as 0.5%."
    if adaptive.min() >= VISIBLE_GAIN * common.min() > 0:
        return (
            f"Adapting raises the least exponent of all from {common.min():.3g} to "
            f"{adaptive.min():.3g} {comparison.unit} per slot, a factor of "
            f"{adaptive.min() / common.min():.3g}."
        )
    name = comparison.model.hypotheses[int(gains.argmax())]
    return (
        f"Adapting does little or nothing for the least exponent of all, but raises that of "
        f"{name} by a factor of {gains.max():.3g}."
    )


def _table(comparison: Comparison, full: bool) -> Lines:
    columns = {"adaptive": comparison.adaptive, "non-adaptive": comparison.non_adaptive}
    if comparison.fixed_length is not None:
        label = "" if comparison.fixed_length_exact else " (lower bound)"
        columns[f"fixed-length{label}"] = comparison.fixed_length
    names = comparison.model.hypotheses
    weakest_first = np.argsort(comparison.adaptive.astype(np.float32), kind="stable")
    shown = sorted(weakest_first[: None if full else MAX_ROWS].tolist())
    rows: list[Row] = [[names[m], *(or_unbounded(e[m]) for e in columns.values())] for m in shown]
    rows.append(["(the least)", *(or_unbounded(column.min()) for column in columns.values())])
    yield table(["declare", *columns], rows)
    if len(shown) < len(names):
        rest = spelt(python="The attributes hold", flag="--full lists")
        yield f"These {len(shown)} have the least adaptive exponents. {rest} all {len(names)}."


def _policy(policy: Policy, full: bool) -> Lines:
    if full:
        yield from (f"  {line}" for line in spelt_out(policy).splitlines())
    else:
        yield f"  Share of slots: {sampling_summary(policy)}"
