"""A test in words: what it samples, and when it stops."""

from __future__ import annotations

import math
from collections.abc import Iterator
from typing import TYPE_CHECKING

import numpy as np
from rich.console import RenderableType

from regionlab.model.policy_text import sampling_summary, spelt_out
from regionlab.model.report import table_by_rival
from regionlab.sequential.catalogue import OPEN_LOOP, follows_policies, rule_module
from regionlab.support.text import cut_short
from regionlab.support.tolerances import ACCURACY

if TYPE_CHECKING:
    from regionlab.sequential.procedure import SequentialTest

MOST_HYPOTHESES_IN_A_TABLE = 8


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
        lines.append(f"  {when}, sample {sampling_summary(policy)}")
        if full:
            lines += [f"    {line}" for line in spelt_out(policy).splitlines()]
    yield from cut_short(lines, full, "  ... and {} more.")


def stopping_line(test: SequentialTest) -> str:
    if test.odds is not None:
        doubt = _span(np.exp(-np.logaddexp(0, test.odds)))
        implied = test.odds[:, None] * (1 - np.eye(len(test.odds)))
        also = ", and it has passed each named pair's threshold" * bool(
            (test.score_thresholds > implied + ACCURACY).any()
        )
        also += ", with each rival in its likeliest state" * (
            test.model.has_states and not test.pools_states
        )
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
