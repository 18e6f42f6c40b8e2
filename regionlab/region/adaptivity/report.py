"""The printed report of `compare`."""

from __future__ import annotations

from collections.abc import Sequence
from typing import TYPE_CHECKING

from rich.console import RenderableType

from regionlab.model.policy_text import sampling_summary
from regionlab.support.text import or_unbounded, table, title_lines

if TYPE_CHECKING:
    from regionlab.region.adaptivity.comparison import Comparison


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
        *title_lines(comparison.model.title),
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
