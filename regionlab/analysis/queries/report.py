"""The printed reports of `optimize` and `check`: the answer first, and then what supports it."""

from __future__ import annotations

import math
from collections.abc import Iterator, Sequence
from decimal import ROUND_CEILING, ROUND_FLOOR, Context
from typing import TYPE_CHECKING

import numpy as np
from rich.console import RenderableType
from rich.text import Text

from regionlab.model.policy import spelt_out
from regionlab.model.policy_by_state import PolicyByState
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
Row = Sequence[str | float]
# Past these, a policy is summed up unless it is asked for in full.
MAX_POLICY_RULES, MAX_POLICY_CHARACTERS = 24, 1500


def operating_point_report(
    point: OperatingPoint, *, declared: Sequence[str] = (), full: bool = False
) -> Lines:
    """A row for each hypothesis; or, with `declared` or `full`, each one's whole part."""
    yield from title_lines(point.model.title)
    chosen = [part for part in point if part.state or part.declared in declared]
    if chosen or full:
        for part in chosen or point:
            yield from [*optimum_report(part, full=full), ""]
        yield KEY.format(point.unit)
        yield from [PRICE_KEY] if point.model.budgets else []
    else:
        yield from _overview(point)
    yield from caveats(point.premises, full=full)


def caveats(premises: Premises, *, full: bool = False) -> list[str]:
    """As a paragraph of their own."""
    return ["", *lines] if (lines := premises.lines(full=full)) else []


def optimum_report(part: HypothesisOptimum, *, full: bool = False) -> Lines:
    model = part.policy.model
    value = number(part.value) if math.isfinite(part.value) else "unbounded"
    yield from (_heading(part), f"{VALUE_NAMES[part.objective]}: {value}")
    rows = [(e, [*row, "binds" * (truth in part.binding)]) for truth, e, row in _errors(part)]
    yield from short_table([*_error_headers(part), "exponent", "rival"], rows, full)
    yield from ["", *_policy(part, full), *_waiting([part])]
    rows = [
        (-part.shadow_prices[name], [name, part.spending[name], budget.rate, _price(part, name)])
        for name, budget in model.budgets.items()
    ]
    headers = ["budget", "spent", "rate", "shadow price"]
    yield from short_table(headers, rows, full, "highest priced")


def achievability_report(
    answer: Achievability, *, subject: str = "target", full: bool = False
) -> Lines:
    """`subject` is what the user calls the exponents that were asked for."""
    point, parts, names = answer.point, answer.point.parts, answer.point.model.hypotheses
    yield from title_lines(point.model.title)
    if answer.achievable:
        yield from (Text("Achievable.", "bold"), _margin(answer.margin, parts[0]))
    else:
        yield from _refusal(answer, subject, full)
    yield from caveats(answer.premises, full=full)
    rows = []
    for m, theta in np.argwhere(answer.target).tolist():
        asked, reached = answer.target[m, theta], parts[m].exponents[theta]
        row = [*_error(parts[m], names[theta]), or_unbounded(asked), or_unbounded(reached)]
        rows.append((reached / asked if math.isfinite(asked) else asked, row))
    yield from short_table([*_error_headers(parts[0]), subject, "reached"], rows, full, "tightest")
    yield from ["", KEY.format(point.unit)]
    if not answer.achievable:
        return
    served = [part for part, row in zip(parts, answer.target, strict=True) if row.any()]
    if len(served) > 1 and not full:
        yield ""
        yield from _summaries(sorted(served, key=lambda part: rank(answer.factors[part.declared])))
    else:
        for part in served:
            yield from ("", _heading(part))
            yield from [_margin(answer.factors[part.declared] - 1, part)] * (len(served) > 1)
            yield from _policy(part, full)
    yield from _waiting(served)


def _overview(point: OperatingPoint) -> Lines:
    names, by_value = point.model.hypotheses, sorted(point, key=lambda part: rank(part.value))
    if all(part.objective == "max-min" for part in point) and math.isfinite(by_value[0].value):
        least = f"{number(by_value[0].value)} {point.unit} per slot"
        yield Text(f"Every error exponent can be at least {least}.", "bold")
    rows = []
    for part in point:
        maximized, value = VALUE_NAMES[part.objective].lower(), or_unbounded(part.value)
        binding = ", ".join(part.binding)
        if len(part.binding) > 3:
            binding = f"{part.binding[0]} and {len(part.binding) - 1} more"
        rows.append((part.value, [part.declared, maximized, value, binding]))
    yield from short_table(["declare", "maximized", "value", "rivals that bind"], rows)
    if point.model.has_states:
        errors = [(e, row) for part in point for _, e, row in _errors(part)]
        yield from short_table([*_error_headers(by_value[0]), "exponent"], errors)
        yield KEY.format(point.unit)
    elif len(names) * (len(names) - 1) <= MAX_ROWS:
        yield ""
        yield f"Exponents of declaring the row when the column is true, in {point.unit} per slot:"
        cells = [
            [names[m], *("" if theta == m else or_unbounded(e) for theta, e in enumerate(row))]
            for m, row in enumerate(point.exponents)
        ]
        yield table(["declare", *names], cells)
    shown = point.parts if len(point.model.states) <= MAX_POLICIES else by_value
    yield from ["", *_summaries(shown), *_waiting(point.parts), *_prices(point), ""]
    yield spelt(
        python=f"point[{by_value[0].declared!r}] shows one hypothesis in detail.",
        flag="--declared NAME shows one hypothesis in detail, and --full shows all.",
    )


def _heading(part: HypothesisOptimum) -> Text:
    in_state = f", in state {part.state}" if part.state not in (None, part.declared) else ""
    return Text(f"Declare {part.declared}{in_state}", "bold underline")


def _error(part: HypothesisOptimum, truth: str) -> list[str]:
    """The cells that name an exponent, and with states what holds it down."""
    states = [" against ".join(part.held_down_by.get(truth, ()))]
    return [f"{part.declared}|{truth}", *states * part.policy.model.has_states]


def _errors(part: HypothesisOptimum) -> list[tuple[str, float, Row]]:
    named = zip(part.policy.model.hypotheses, part.exponents, strict=True)
    return [(t, e, [*_error(part, t), or_unbounded(e)]) for t, e in named if t != part.declared]


def _error_headers(part: HypothesisOptimum) -> list[str]:
    return ["error", "held down by"] if part.policy.model.has_states else ["error"]


def _policy(part: HypothesisOptimum, full: bool) -> Lines:
    if isinstance(part.policy, PolicyByState) and not full:
        yield from _summaries([part])
        return
    policy, text = part.policy, spelt_out(part.policy)
    if full or (len(policy.to_json()) <= MAX_POLICY_RULES and len(text) <= MAX_POLICY_CHARACTERS):
        yield "Policy, as shares of all slots:"
        yield from (f"  {line}" for line in text.splitlines())
    else:
        spelt_by = spelt(python="printing the policy", flag="--full")
        yield f"Policy, summed up ({spelt_by} spells it out): {policy._summary()}"


def _summaries(parts: Sequence[HypothesisOptimum]) -> Lines:
    leader = "state" if parts[0].policy.model.has_states else "hypothesis"
    yield f"What to sample while each {leader} leads, as shares of all slots:"
    each = (getattr(p.policy, "policies", {p.state or p.declared: p.policy}) for p in parts)
    every = [entry for by_name in each for entry in by_name.items()]
    shown = every if len(every) <= MAX_POLICIES else every[: MAX_POLICIES // 2]
    yield from (f"  {name}: {policy._summary()}" for name, policy in shown)
    if len(shown) < len(every):
        yield f"  and {len(every) - len(shown)} more"


def _prices(point: OperatingPoint) -> Lines:
    rows = [
        (-price, [name, part.declared, _price(part, name)])
        for part in point
        for name, price in part.shadow_prices.items()
        if price > 0
    ]
    headers, count = ["budget", "declare", "shadow price"], len(point.model.budgets)
    yield from short_table(headers, rows, False, "highest", MAX_POLICIES)
    if rows:
        are_others = len(rows) < count * len(point.parts) and len(rows) <= MAX_POLICIES
        yield PRICE_KEY + " The others are 0." * are_others
    elif count:
        yield from ["", "Every shadow price is 0: more of any one budget would buy nothing."]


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


def _least_rates(answer: Achievability, full: bool) -> Lines:
    budgets, rates = answer.point.model.budgets, answer.least_rates
    enough = {name: rate for name, rate in rates.items() if rate is not None}
    digits, rows = 7 if answer.point.parts[0].is_exact else 5, []
    for name, rate in enough.items():
        now, needed = budgets[name].rate, _rounded(rate, digits, ROUND_CEILING)
        rows.append((rate / now if now else math.inf, [name, number(now), needed]))
    if enough:
        yield "Or raise one budget alone:"
        headers = ["budget", "rate now", "rate that reaches it"]
        yield from short_table(headers, rows, full, "least raised", MAX_POLICIES)
        if others := [name for name in rates if name not in enough]:
            yield f"No rate of {short_list(others)} alone would."
    elif rates:
        which = "any one budget" if len(rates) == len(budgets) else "the budgets that were tried"
        yield f"No rate of {which} would reach it."
    if untried := len(budgets) - len(rates):
        remedy = spelt(python="check(every_budget=True)", flag="check --full")
        yield f"No rate was worked out for {untried:,} of the budgets. {remedy} tries them all."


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


def short_table(
    headers: Sequence[str],
    ranked: Sequence[tuple[float, Row]],
    full: bool = False,
    which: str = "lowest",
    most: int = MAX_ROWS,
    last: Sequence[Row] = (),
) -> Lines:
    """A paragraph of all rows in their order, or of the few of lowest rank if there are many."""
    is_cut = len(ranked) > most and not full
    kept = sorted(ranked, key=lambda entry: rank(entry[0]))[: most // 2] if is_cut else ranked
    yield from ("", table(headers, [*(row for _, row in kept), *last])) if kept else ()
    if is_cut:
        yield f"These are the {len(kept)} {which} of {len(ranked):,}."


def rank(value: float) -> float:
    """For sorting, so that rounding errors break no tie."""
    return float(f"{value:.9g}")
