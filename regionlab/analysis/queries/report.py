"""The printed reports of `optimize` and `check`: the answer first, and then what supports it."""

from __future__ import annotations

import math
from collections.abc import Iterator, Sequence
from decimal import ROUND_CEILING, ROUND_FLOOR, Context
from typing import TYPE_CHECKING

from rich.console import RenderableType
from rich.text import Text

from regionlab.model.policy_text import policy_lines, sampling_summary
from regionlab.model.premises import Premises
from regionlab.support.spelling import spelt
from regionlab.support.text import number, or_unbounded, short_list, table, title_lines

if TYPE_CHECKING:
    from regionlab.analysis.queries.answers import Achievability, HypothesisOptimum, OperatingPoint

# Past these, a table keeps the rows that matter most, unless all are asked for.
MAX_ROWS, MAX_POLICIES, MAX_INEQUALITIES = 12, 6, 2

VALUE_NAMES = {
    "max-min": "Least exponent",
    "weighted": "Weighted sum",
    "fair": "Geometric mean",
    "ray": "Multiple of the direction",
}
KEY = '"a|b" is the exponent of the error "declare a when b is true", in {} per slot.'
PRICE_KEY = "A shadow price is what the objective gains per unit of extra rate."

Lines = Iterator[RenderableType]


def operating_point_report(
    point: OperatingPoint, *, declared: str | None = None, full: bool = False
) -> Lines:
    """A row for each hypothesis; or, with `declared` or `full`, each one's whole part."""
    yield from title_lines(point.model.title)
    if declared is None and not full:
        yield from _overview(point)
    else:
        for part in point.parts if declared is None else [point[declared]]:
            yield from [*optimum_report(part, full=full), ""]
        yield KEY.format(point.unit)
        yield from [PRICE_KEY] if point.model.budgets else []
    yield from caveats(point.premises, full=full)


def caveats(premises: Premises, *, full: bool = False) -> list[str]:
    """As a paragraph of their own."""
    lines = premises.lines(full=full)
    return ["", *lines] if lines else []


def optimum_report(part: HypothesisOptimum, *, full: bool = False) -> Lines:
    model = part.policy.model
    value = number(part.value) if math.isfinite(part.value) else "unbounded"
    yield Text(f"Declare {part.declared}", "bold underline")
    yield from [f"{VALUE_NAMES[part.objective]}: {value}", ""]
    rivals = [k for k, truth in enumerate(model.hypotheses) if truth != part.declared]
    rows = [
        [
            f"{part.declared}|{model.hypotheses[k]}",
            or_unbounded(part.exponents[k]),
            "binds" if model.hypotheses[k] in part.binding else "",
        ]
        for k in rivals
    ]
    yield from _short_table(
        ["error", "exponent", "rival"], rows, part.exponents[rivals].tolist(), full
    )
    yield from ["", *policy_lines(part.policy, full), *_waiting([part])]
    if model.budgets:
        prices = part.shadow_prices
        rows = [
            [name, part.spending[name], budget.rate, _price(part, name)]
            for name, budget in model.budgets.items()
        ]
        headers, ranks = ["budget", "spent", "rate", "shadow price"], [-p for p in prices.values()]
        yield from ["", *_short_table(headers, rows, ranks, full, "highest priced")]


def achievability_report(
    answer: Achievability, *, subject: str = "target", full: bool = False
) -> Lines:
    """`subject` is what the user calls the exponents that were asked for."""
    point, names = answer.point, answer.point.model.hypotheses
    yield from title_lines(point.model.title)
    if answer.achievable:
        yield Text("Achievable.", "bold")
        yield _margin(answer.margin, point.parts[0])
    else:
        yield from _refusal(answer, subject, full)
    yield from caveats(answer.premises, full=full)
    asked = [
        (m, t, e) for m, row in enumerate(answer.target.tolist()) for t, e in enumerate(row) if e
    ]
    exponents = point.exponents.tolist()
    rows = [
        [f"{names[m]}|{names[t]}", or_unbounded(e), or_unbounded(exponents[m][t])]
        for m, t, e in asked
    ]
    ranks = [exponents[m][t] / e if math.isfinite(e) else e for m, t, e in asked]
    yield from ["", *_short_table(["error", subject, "reached"], rows, ranks, full, "tightest")]
    yield from ["", KEY.format(point.unit)]
    served = [part for part, row in zip(point.parts, answer.target, strict=True) if row.any()]
    if not answer.achievable:
        return
    if len(served) > 1 and not full:
        yield from [
            "",
            *_policies(sorted(served, key=lambda part: _rank(answer.factors[part.declared]))),
        ]
    else:
        for part in served:
            yield ""
            yield Text(f"Declare {part.declared}", "bold underline")
            yield from [_margin(answer.factors[part.declared] - 1, part)] * (len(served) > 1)
            yield from policy_lines(part.policy, full)
    yield from _waiting(served)


def _overview(point: OperatingPoint) -> Lines:
    worst = min(point.parts, key=lambda part: _rank(part.value))
    objectives = {part.objective for part in point}
    if objectives == {"max-min"} and math.isfinite(worst.value):
        yield Text(
            f"Every error exponent can be at least {number(worst.value)} {point.unit} per slot.",
            "bold",
        )
    rows: list[list[str | float]] = [
        [
            part.declared,
            VALUE_NAMES[part.objective].lower(),
            or_unbounded(part.value),
            _few(part.binding),
        ]
        for part in point
    ]
    headers = ["declare", "maximized", "value", "rivals that bind"]
    yield from ["", *_short_table(headers, rows, point.values.tolist(), False)]
    if len(point.parts) * (len(point.parts) - 1) <= MAX_ROWS:
        yield from ["", *_exponents(point)]
    by_value = sorted(point.parts, key=lambda part: part.value)
    shown = point.parts if len(point.parts) <= MAX_POLICIES else by_value
    yield from ["", *_policies(shown), *_waiting(point.parts)]
    yield from _prices(point)
    more = spelt(
        python=f"point[{worst.declared!r}] shows one hypothesis in detail.",
        flag="--declared NAME shows one hypothesis in detail, and --full shows all.",
    )
    yield from ["", more]


def _exponents(point: OperatingPoint) -> Lines:
    yield f"Exponents of declaring the row when the column is true, in {point.unit} per slot:"
    rows = [
        [part.declared, *("" if t == m else or_unbounded(e) for t, e in enumerate(part.exponents))]
        for m, part in enumerate(point.parts)
    ]
    yield table(["declare", *point.model.hypotheses], rows)


def _policies(parts: Sequence[HypothesisOptimum]) -> Lines:
    yield "What to sample while each hypothesis leads, as shares of all slots:"
    shown = parts if len(parts) <= MAX_POLICIES else parts[: MAX_POLICIES // 2]
    yield from (f"  {part.declared}: {sampling_summary(part.policy)}" for part in shown)
    if len(shown) < len(parts):
        yield f"  and {len(parts) - len(shown)} more"


def _prices(point: OperatingPoint) -> Lines:
    if not point.model.budgets:
        return
    prices = [(p, name, part.declared) for part in point for name, p in part.shadow_prices.items()]
    priced = [entry for entry in prices if entry[0] > 0]
    if not priced:
        yield from ["", "Every shadow price is 0: more of any one budget would buy nothing."]
        return
    rows: list[list[str | float]] = [
        [name, who, _price(point[who], name)] for _, name, who in priced
    ]
    ranks, headers = [-price for price, *_ in priced], ["budget", "declare", "shadow price"]
    yield from ["", *_short_table(headers, rows, ranks, False, "highest", MAX_POLICIES)]
    yield PRICE_KEY + " The others are 0." * (
        len(priced) < len(prices) and len(rows) <= MAX_POLICIES
    )


def _price(part: HypothesisOptimum, budget: str) -> str | float:
    price = part.shadow_prices[budget]
    return or_unbounded(price if part.is_exact else float(f"{price:.3g}"))


def _waiting(parts: Sequence[HypothesisOptimum]) -> Lines:
    pairs = [f"{part.declared}|{truth}" for part in parts for truth in part.waits_for]
    sources = dict.fromkeys(s for part in parts for names in part.waits_for.values() for s in names)
    if pairs:
        yield ""
        yield (
            f"This reaches {short_list(pairs)} only in the limit: it almost never reads "
            f"{short_list(sources)}, which can rule the rival out. A test of practical length "
            "needs a real share of the slots for that, and the other exponents fall by at most "
            "that share. `check` gives such a policy for a target with some margin."
        )


def _refusal(answer: Achievability, subject: str, full: bool) -> Lines:
    yield Text("Not achievable.", "bold")
    tests = "Every test whose errors all vanish"
    if answer.point.constraints:
        tests += ", and that keeps the added constraints,"
    shown = answer.broken if full else answer.broken[:MAX_INEQUALITIES]
    for broken in shown:
        inequality = broken.text(full=full)
        yield f"{tests} has {inequality}, but the {subject} would make it {broken.asked:.9g}."
    if len(shown) < len(answer.broken):
        others = [broken.declared for broken in answer.broken[len(shown) :]]
        yield f"Too much is also asked of {short_list(others)}."
    if answer.factor == 0:
        yield "No shrinking helps: no source that can be used separates that pair."
    else:
        yield f"Shrink the {subject} by a factor of {shrinking(answer)}."
    yield from _least_rates(answer, full)
    if untried := len(answer.point.model.budgets) - len(answer.least_rates):
        remedy = spelt(python="check(every_budget=True)", flag="check --full")
        yield f"No rate was worked out for {untried:,} of the budgets. {remedy} tries them all."


def _least_rates(answer: Achievability, full: bool) -> Lines:
    budgets, rates = answer.point.model.budgets, answer.least_rates
    if not rates:
        return
    enough = {name: rate for name, rate in rates.items() if rate is not None}
    if not enough:
        which = "any one budget" if len(rates) == len(budgets) else "the budgets that were tried"
        yield f"No rate of {which} would reach it."
        return
    digits = 7 if answer.point.parts[0].is_exact else 5
    rows: list[list[str | float]] = [
        [name, number(budgets[name].rate), _rounded(rate, digits, ROUND_CEILING)]
        for name, rate in enough.items()
    ]
    ranks = [
        rate / budgets[name].rate if budgets[name].rate else math.inf
        for name, rate in enough.items()
    ]
    yield "Or raise one budget alone:"
    headers = ["budget", "rate now", "rate that reaches it"]
    yield from ["", *_short_table(headers, rows, ranks, full, "least raised", MAX_POLICIES)]
    if len(enough) < len(rates):
        yield f"No rate of {short_list(name for name in rates if name not in enough)} alone would."


def shrinking(answer: Achievability) -> str:
    """The factor, such that the target times the printed number is achievable."""
    if answer.point.parts[0].is_exact:
        return f"{answer.factor:.10g}"
    return _rounded(answer.factor, 6, ROUND_FLOOR)


def _rounded(value: float, digits: int, direction: str) -> str:
    """Up or down. The error of the solve is cleared first, so that it adds no last digit."""
    cleared = f"{value:.{digits + 4}g}"
    return f"{float(Context(digits, direction).create_decimal(cleared)):.{digits}g}"


def _margin(margin: float, part: HypothesisOptimum) -> str:
    if math.isinf(margin):
        return "Margin: unlimited, since no bounded exponent is asked for."
    known = round(margin, 9 if part.is_exact else 6)
    if known <= 0:
        return "Margin: none. The target lies on the boundary."
    return f"Margin: the target could grow by {100 * known:.6g}%."


def _few(names: Sequence[str]) -> str:
    return ", ".join(names) if len(names) <= 3 else f"{names[0]} and {len(names) - 1} more"


def _short_table(
    headers: Sequence[str],
    rows: Sequence[Sequence[str | float]],
    ranks: Sequence[float],
    full: bool,
    which: str = "lowest",
    most: int = MAX_ROWS,
) -> Lines:
    """All rows in their order, or the few of lowest rank if there are more than `most`."""
    if full or len(rows) <= most:
        yield table(headers, rows)
        return
    kept = sorted(range(len(rows)), key=lambda k: _rank(ranks[k]))[: most // 2]
    yield table(headers, [rows[k] for k in kept])
    yield f"These are the {len(kept)} {which} of {len(rows):,}."


def _rank(value: float) -> float:
    """For sorting, so that rounding errors break no tie."""
    return float(f"{value:.9g}")
