"""The printed report of `compare`."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from typing import TYPE_CHECKING

import numpy as np
from rich.console import RenderableType

from regionlab.model.policy import Policy
from regionlab.model.policy_text import sampling_summary, spelt_out
from regionlab.model.values import Floats
from regionlab.support.spelling import spelt
from regionlab.support.text import or_unbounded, table, title_lines

if TYPE_CHECKING:
    from regionlab.analysis.adaptivity.comparison import Comparison

MAX_ROWS = 8
# A smaller factor would be printed as 1.
VISIBLE_GAIN = 1.005


def comparison_report(comparison: Comparison, *, full: bool = False) -> Iterator[RenderableType]:
    yield from title_lines(comparison.model.title)
    yield _answer(comparison)
    yield ""
    yield f"Each hypothesis's least exponent over its rivals, in {comparison.unit} per slot:"
    yield from _table(comparison, full)
    yield ""
    yield "Adaptive: reads what suits the likeliest hypothesis, and stops when sure."
    yield "Non-adaptive: one policy, the best for the least exponent; stops when sure."
    yield from _policy(comparison.non_adaptive_policy, full)
    if comparison.fixed_length_policy is None:
        yield "Fixed-length: unknown, since a source's divergences do not determine it."
    else:
        yield "Fixed-length: one schedule and a fixed number of slots (Chernoff information)."
        yield from _policy(comparison.fixed_length_policy, full)
    if comparison.model.limits_readings:
        yield "Exponents need unlimited readings, so each slot is taken for a fresh case."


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


def _table(comparison: Comparison, full: bool) -> Iterator[RenderableType]:
    columns: dict[str, Floats] = {
        "adaptive": comparison.adaptive,
        "non-adaptive": comparison.non_adaptive,
    }
    if comparison.fixed_length is not None:
        label = "" if comparison.fixed_length_exact else " (lower bound)"
        columns[f"fixed-length{label}"] = comparison.fixed_length
    names = comparison.model.hypotheses
    weakest_first = np.argsort(comparison.adaptive.astype(np.float32), kind="stable")
    shown = sorted(weakest_first[: None if full else MAX_ROWS].tolist())
    rows: list[Sequence[str | float]] = [
        [names[m], *(or_unbounded(column[m]) for column in columns.values())] for m in shown
    ]
    rows.append(["(the least)", *(or_unbounded(column.min()) for column in columns.values())])
    yield table(["declare", *columns], rows)
    if len(shown) < len(names):
        rest = spelt(python="The attributes hold", flag="--full lists")
        yield f"These {len(shown)} have the least adaptive exponents. {rest} all {len(names)}."


def _policy(policy: Policy, full: bool) -> Iterator[str]:
    if full:
        yield from (f"  {line}" for line in spelt_out(policy).splitlines())
    else:
        yield f"  Share of slots: {sampling_summary(policy)}"
