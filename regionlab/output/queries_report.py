"""The printed reports of `optimize`, `check` and `compare`."""

import math
from collections.abc import Sequence

from rich.console import RenderableType
from rich.text import Text

from regionlab.output.policy_text import policy_lines, sampling_summary
from regionlab.output.text import number, or_unbounded, table
from regionlab.region.adaptivity.comparison import Comparison
from regionlab.region.queries.answers import Achievability, HypothesisOptimum, OperatingPoint

# Past this, only the budgets that matter are listed, unless all are asked for.
MAX_BUDGETS = 8

VALUE_NAMES = {
    "max-min": "Least exponent",
    "weighted": "Weighted sum",
    "fair": "Geometric mean",
    "ray": "Multiple of the direction",
}
KEY = '"a|b" is the exponent of the error "declare a when b is true", in {} per slot.'


def operating_point_report(
    point: OperatingPoint, *, declared: str | None = None, full: bool = False
) -> list[RenderableType]:
    """Every hypothesis's part, or that of `declared` alone."""
    names = point.model.hypotheses
    lines: list[RenderableType] = [*_title(point.model.title), KEY.format(point.unit)]
    for part in point.parts if declared is None else [point[declared]]:
        rows = [
            [
                f"{part.declared}|{truth}",
                or_unbounded(exponent),
                "binds" if truth in part.binding else "",
            ]
            for truth, exponent in zip(names, part.exponents.tolist(), strict=True)
            if truth != part.declared
        ]
        value = number(part.value) if math.isfinite(part.value) else "unbounded"
        lines += ["", Text(f"Declare {part.declared}", "bold underline")]
        lines += [f"{VALUE_NAMES[part.objective]}: {value}", ""]
        lines += [table(["error", "exponent", "rival"], rows), "", *policy_lines(part.policy, full)]
        lines += _budgets(part, full)
    if point.model.budgets:
        lines += ["", "A shadow price is what the objective gains per unit of extra rate."]
    return lines


def achievability_report(
    answer: Achievability, *, subject: str = "target", full: bool = False
) -> list[RenderableType]:
    """`subject` is what the user calls the exponents that were asked for."""
    point, names = answer.point, answer.point.model.hypotheses
    lines: list[RenderableType] = [*_title(point.model.title), *_verdict(answer, subject), ""]
    rows = [
        [f"{names[m]}|{names[theta]}", or_unbounded(asked), or_unbounded(point.exponents[m, theta])]
        for m, row in enumerate(answer.target.tolist())
        for theta, asked in enumerate(row)
        if asked > 0
    ]
    lines += [table(["error", subject, "reached"], rows), "", KEY.format(point.unit)]
    if answer.achievable:
        for part, row in zip(point.parts, answer.target, strict=True):
            if row.any():
                lines += ["", Text(f"Declare {part.declared}", "bold underline")]
                lines += [
                    _room(answer.factors[part.declared] - 1),
                    *policy_lines(part.policy, full),
                ]
    return lines


def comparison_report(comparison: Comparison) -> list[RenderableType]:
    fixed = comparison.fixed_length
    columns = {"adaptive": comparison.adaptive, "non-adaptive": comparison.non_adaptive}
    if fixed is not None:
        label = "" if comparison.fixed_length_exact else " (lower bound)"
        columns[f"fixed-length{label}"] = fixed
    rows: list[Sequence[str | float]] = [
        [name, *(or_unbounded(column[m]) for column in columns.values())]
        for m, name in enumerate(comparison.model.hypotheses)
    ]
    rows += [["(the least)", *(or_unbounded(column.min()) for column in columns.values())]]
    lines: list[RenderableType] = [
        *_title(comparison.model.title),
        f"Each hypothesis's least exponent over its rivals, in {comparison.unit} per slot.",
        "",
        table(["declare", *columns], rows),
        "",
        "Adaptive: the policy follows the likeliest hypothesis, and the test stops when sure.",
        "Non-adaptive: one policy, the best for the least exponent; it stops when sure.",
        f"  Share of slots: {sampling_summary(comparison.non_adaptive_policy)}",
    ]
    if comparison.fixed_length_policy is None:
        return [*lines, "Fixed-length: unknown, since a source has divergences but no laws."]
    return [
        *lines,
        "Fixed-length: one schedule and a fixed number of slots (Chernoff information).",
        f"  Share of slots: {sampling_summary(comparison.fixed_length_policy)}",
    ]


def _title(title: str) -> list[RenderableType]:
    return [Text(title, "bold")] if title else []


def _verdict(answer: Achievability, subject: str) -> list[RenderableType]:
    if answer.achievable:
        return [Text("Achievable.", "bold"), _room(answer.margin)]
    lines: list[RenderableType] = [Text("Not achievable.", "bold")]
    for broken in answer.broken:
        lines += [f"Every test has {broken}, but the {subject} would make it {broken.asked:.9g}."]
    if answer.factor == 0:
        return [*lines, "No shrinking helps: no source that can be used separates that pair."]
    return [*lines, f"Shrink the {subject} by a factor of {answer.factor:.10g}."]


def _room(margin: float) -> str:
    if math.isinf(margin):
        return "Margin: unlimited, since no bounded exponent is asked for."
    if margin < 1e-9:
        return "Margin: none. The target lies on the boundary."
    return f"Margin: the target could grow by {100 * margin:.6g}%."


def _budgets(part: HypothesisOptimum, full: bool) -> list[RenderableType]:
    budgets = part.policy.model.budgets
    if not budgets:
        return []
    lists_all = full or len(budgets) <= MAX_BUDGETS
    rows = [
        [name, part.spending[name], budget.rate, or_unbounded(part.shadow_prices[name])]
        for name, budget in budgets.items()
        if lists_all or part.shadow_prices[name] > 0
    ]
    lines: list[RenderableType] = [""]
    if rows:
        lines += [table(["budget", "spent", "rate", "shadow price"], rows)]
    if len(rows) < len(budgets):
        lines += [f"{len(budgets) - len(rows)} budgets have a price of 0 (--full lists them)."]
    return lines
