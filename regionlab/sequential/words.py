"""What the reports share: a test in words, and phrases, numbers and tables for its runs."""

from __future__ import annotations

import math
from collections.abc import Callable, Iterator, Mapping
from typing import TYPE_CHECKING, Any

import numpy as np
from rich.console import RenderableType

from regionlab.model.policy import spelt_out
from regionlab.model.report import table_by_rival
from regionlab.sequential.catalogue import OPEN_LOOP, follows_policies, rule_module
from regionlab.support.spelling import spelt
from regionlab.support.text import cut_short, from_log, table
from regionlab.support.tolerances import ACCURACY

if TYPE_CHECKING:
    from regionlab.sequential.procedure import SequentialTest
    from regionlab.sequential.simulator.estimates import ErrorEstimate, TotalError
    from regionlab.sequential.simulator.means import MeanEstimate
    from regionlab.sequential.simulator.result import Simulation

MOST_HYPOTHESES_IN_A_TABLE = 8
# Past these, only the worst are printed.
MAX_TRUTHS, MAX_PAIRS, MAX_BUDGETS = 8, 6, 3
NO_ESTIMATE, MORE_THAN = "-", "more than "
# A chance gets a third digit where its interval spans less than this share of it.
NARROW, MOST_DECIMALS = 0.1, 6
PAIR_KEY = '"a|b" is the error "declare a when b is true".'


def procedure_report(test: SequentialTest) -> Iterator[RenderableType]:
    if test.guesses:
        yield "A test that guesses at random."
        return
    if test.promise and "words" in test.promise:
        yield str(test.promise["words"])
    yield from sampling_lines(test, full=False)
    yield stopping_line(test)
    yield from bounds_lines(test)
    names = test.model.hypotheses
    if test.odds is None and len(names) <= MOST_HYPOTHESES_IN_A_TABLE:
        yield ""
        yield table_by_rival("threshold (nats)", test.model, names, test.thresholds.tolist())


def sampling_lines(test: SequentialTest, full: bool) -> Iterator[str]:
    if not isinstance(test.rule, str):
        yield f"It samples by your function {test.rule_name}."
        return
    for_price = f", for their price in {test.minimize}" if test.minimize else ""
    yield f"Rule {test.rule}: it samples {rule_module(test.rule).DESCRIPTION}{for_price}."
    if not follows_policies(test.rule):
        return
    names = test.model.states
    cases = [
        (f"While {name} leads", policy) for name, policy in zip(names, test.policies, strict=True)
    ]
    if test.rule == OPEN_LOOP or all(policy is test.policies[0] for policy in test.policies):
        cases = [("As shares of the slots", test.policies[0])]
    for each in test.explorations:
        rival = names[each.rival]
        until = "is ruled out" if each.lead == math.inf else f"is {each.lead:.3g} nats behind"
        when = f"only {rival} is short" if each.last else f"until {rival} {until}"
        cases.append((f"While {names[each.leader]} leads and {when}", each.policy))
    lines = []
    for when, policy in cases:
        lines.append(f"  {when}, sample {policy._summary()}")
        if full:
            lines += [f"    {line}" for line in spelt_out(policy).splitlines()]
    yield from cut_short(lines, full, "  ... and {} more.")


def stopping_line(test: SequentialTest) -> str:
    if test.odds is not None:
        doubt = _span(np.exp(-np.logaddexp(0, test.odds)))
        implied = test.odds[:, None] * (1 - np.eye(len(test.odds)))
        has_pairs = bool((test.score_thresholds > implied + ACCURACY).any())
        also = ", and it has passed each named pair's threshold" * has_pairs
        if test.model.has_states and not test.pools_states:
            also += ", with each rival in its likeliest state"
        return f"It stops once the leader's posterior is within {doubt} of 1{also}."
    pairs = ~np.eye(len(test.thresholds), dtype=bool)
    lead = _span(test.thresholds[pairs])
    if test.model.has_states:
        rivals = "that of each other" if test.pools_states else "each state of the others"
        return f"It stops once the mean likelihood of one's states leads {rivals} by {lead} nats."
    return f"It stops once one log-likelihood leads each of the others by {lead} nats."


def bounds_lines(test: SequentialTest) -> Iterator[str]:
    bounds = [f"spends at most {amount:g} of {name}" for name, amount in test.cap.items()]
    if test.deadline is not None:
        bounds.insert(0, f"takes at most {test.deadline:,} slot{'s' * (test.deadline > 1)}")
    if bounds:
        yield f"One run {' and '.join(bounds)}."


def _span(numbers: np.ndarray) -> str:
    low, high = (f"{x:.3g}" if x < np.inf else "∞" for x in (numbers.min(), numbers.max()))
    return low if low == high else f"{low} to {high}"


def table_of(columns: Mapping[str, Any]) -> RenderableType:
    return table(list(columns), zip(*columns.values(), strict=True))


def the_rest() -> str:
    return spelt(python="to_json() has all", flag="--full has all")


def label(error: ErrorEstimate) -> str:
    return f"{error.declared}|{error.truth}"


def short(value: float | None) -> str:
    return NO_ESTIMATE if value is None else f"{value:.4g}" if value < math.inf else "unbounded"


def slots(mean: float) -> str:
    return f"{mean:,.0f}" if mean >= 1000 else f"{mean:.3g}"


def amount(estimate: MeanEstimate) -> str:
    return MORE_THAN * estimate.is_lower_bound + slots(estimate.mean)


def duration(estimate: MeanEstimate) -> str:
    return "1 slot" if amount(estimate) == "1" else f"{amount(estimate)} slots"


def chance(log_value: float, digits: int = 3) -> str:
    return "0" if log_value == -math.inf else from_log(min(log_value, 0), digits)


def pair_probability(error: ErrorEstimate) -> str:
    if error.log_probability is None or error.log_interval is None:
        return "0" if error.threshold == math.inf else NO_ESTIMATE
    return _relative(error.log_probability, error.log_interval)


def total_probability(error: TotalError) -> str:
    if error.log_measured is None:
        return NO_ESTIMATE
    if error.log_measured == -math.inf:
        upper = error.log_interval[1]
        return "0" if upper == -math.inf else f"under {chance(_rounded(upper, 1, math.ceil), 1)}"
    return _relative(error.log_measured, error.log_interval)


def _relative(log_value: float, log_interval: tuple[float, float]) -> str:
    """The ± is taken about the value as it is printed, and reaches both ends of the interval."""
    lower, upper = log_interval
    digits = 3 if upper - lower < NARROW else 2
    centre = _rounded(log_value, digits, round)
    width = max(math.expm1(upper - centre), -math.expm1(lower - centre))
    return f"{chance(centre, digits)} ±{max(math.ceil(100 * width), 1)}%"


def _rounded(log_value: float, digits: int, to_whole: Callable[[float], int]) -> float:
    """The log of a number that is rounded to these significant digits."""
    leading = 10 ** (log_value / math.log(10) % 1 + digits - 1)
    return log_value + math.log(to_whole(leading) / leading)


def with_interval(estimate: MeanEstimate) -> str:
    mean, width = estimate.mean, estimate.half_width
    if estimate.is_lower_bound or not width:
        return amount(estimate)
    decimals = -math.floor(math.log10(width / 4))
    centre = round(mean, decimals)
    width = math.ceil((width + abs(centre - mean)) * 10**decimals) / 10**decimals
    if decimals > MOST_DECIMALS:
        return f"{centre:.12g} ±{width:.2g}"
    return f"{centre:.{max(decimals, 0)}f} ±{width:.{max(decimals, 0)}f}"


def percent(share: float) -> str:
    """Only what is none, or all, is printed as such."""
    text = f"{share:.1%}"
    return {"0.0%": "<0.1%", "100.0%": ">99.9%"}.get(text, text) if 0 < share < 1 else text


def truth_table(
    simulation: Simulation, full: bool, *, bounds: bool = True
) -> Iterator[RenderableType]:
    """The time and the total error under each state."""
    truths, totals, model = simulation.states, simulation.state_errors, simulation.model
    shown = list(range(len(truths)))
    if not full and len(shown) > MAX_TRUTHS:
        times, half = np.array([runs.time.mean for runs in truths]), MAX_TRUTHS // 2
        errors = np.array([e.seriousness for e in totals])
        shown = sorted({*np.argsort(-times)[:half], *np.argsort(-errors, kind="stable")[:half]})
    columns: dict[str, list[str | float]] = {
        "truth": [model.hypotheses[model.hypothesis_of[m]] for m in shown],
        **({"state": [truths[m].truth for m in shown]} if model.has_states else {}),
        "mean slots": [with_interval(truths[m].time) for m in shown],
    }
    if not simulation.test.is_limited and not simulation.is_cut_off:
        columns["95th percentile"] = [truths[m].time.percentile_95 for m in shown]
    if simulation.shows_chances:
        columns["wrong"] = [total_probability(totals[m]) for m in shown]
        if bounds and simulation.under is None:
            columns["at most"] = [chance(totals[m].log_bound) for m in shown]
    if simulation.test.is_limited or simulation.undecided.any():
        columns["undecided"] = [percent(truths[m].undecided / truths[m].trials) for m in shown]
    yield table_of(columns)
    if len(shown) < len(truths):
        yield f"These are the slowest and the most often wrong of {len(truths)}; {the_rest()}."
    if NO_ESTIMATE in columns.get("wrong", ()):
        yield no_estimate_key(simulation, "these runs show it too rarely")


def no_estimate_key(simulation: Simulation, reason: str) -> str:
    reason = "runs were cut off" if simulation.is_cut_off else reason
    return f'"{NO_ESTIMATE}": not measured, since {reason}.'


def budget_table(simulation: Simulation, full: bool) -> Iterator[RenderableType]:
    """Under the truth that spends most, or with `full` under each."""
    budgets, truths = simulation.model.budgets, simulation.states
    if not budgets:
        return
    rates = {name: max(runs.rates[name][0] for runs in truths) for name in budgets}
    tightest = sorted(budgets, key=lambda name: -rates[name] / (budgets[name].rate or 1))
    names = [name for name in budgets if full or name in tightest[:MAX_BUDGETS]]
    dearest = {name: max(truths, key=lambda runs: runs.spending[name].mean) for name in names}
    yield ""
    yield table(
        ["in one test", "truth" if full else "dearest truth", "mean", "a slot", "rate"],
        [
            [
                *(f"{name} spent", runs.truth, with_interval(runs.spending[name])),
                *(f"{runs.rates[name][0]:.3g}", f"{budgets[name].rate:.3g}"),
            ]
            for name in names
            for runs in (truths if full else [dearest[name]])
        ],
    )
    if len(names) < len(budgets):
        yield f"These are the tightest of {len(budgets):,} budgets; {the_rest()}."
    yield "A budget limits the mean: one slot, or one run, may spend more than its rate."


def runs_line(simulation: Simulation) -> str:
    each = "state" if simulation.model.has_states else "truth"
    return (
        f"From {simulation.trials:,} runs under each {each}, seed {simulation.seed}. "
        "± gives 95% intervals."
    )
