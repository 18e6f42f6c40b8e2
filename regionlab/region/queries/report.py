"""The printed reports of `optimize` and `check`."""

from __future__ import annotations

import math
from collections.abc import Iterator
from typing import TYPE_CHECKING

from rich.console import RenderableType
from rich.text import Text

from regionlab.model.policy_text import policy_lines, sampling_summary, spelt_out
from regionlab.model.report import table_by_rival
from regionlab.support.text import number, or_unbounded, table, title_lines

if TYPE_CHECKING:
    from regionlab.region.queries.answers import Achievability, HypothesisOptimum, OperatingPoint

# Past this, only the budgets that matter are listed, unless all are asked for.
MAX_BUDGETS = 8
# Past this, `print` gives each hypothesis one row.
MAX_HYPOTHESES_IN_FULL = 4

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
    lines: list[RenderableType] = [*title_lines(point.model.title), KEY.format(point.unit)]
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
    lines: list[RenderableType] = [*title_lines(point.model.title), *_verdict(answer, subject), ""]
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


def optima_report(point: OperatingPoint) -> Iterator[RenderableType]:
    model = point.model
    if len(model.budgets) <= MAX_BUDGETS and len(model.hypotheses) <= MAX_HYPOTHESES_IN_FULL:
        yield from operating_point_report(point)
        return
    yield table(
        ["declare", "objective", f"value ({point.unit})", "policy: share of slots"],
        [[p.declared, p.objective, p.value, sampling_summary(p.policy)] for p in point],
    )
    yield from ["", f"point[{point.parts[0].declared!r}] shows one hypothesis's exponents."]


def optimum_report(part: HypothesisOptimum) -> Iterator[RenderableType]:
    yield Text(f"Declare {part.declared}", "bold")
    yield from [f"{VALUE_NAMES[part.objective]}: {number(part.value)}", ""]
    yield table_by_rival("exponent", part.policy.model, [part.declared], [part.exponents.tolist()])
    yield from ["", "Policy, as shares of all slots:", *spelt_out(part.policy).splitlines()]
