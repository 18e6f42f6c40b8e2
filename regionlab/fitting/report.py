"""The printed account of a fit."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from typing import TYPE_CHECKING

from rich.console import RenderableType

from regionlab.fitting.assessment import Assessment, ExponentEstimate
from regionlab.fitting.decisions import BINNED, CATEGORICAL, GAUSSIAN, LEFT_OUT, Decision
from regionlab.fitting.dependence import Dependence
from regionlab.fitting.recipe import Recipe
from regionlab.fitting.selection import group_option
from regionlab.support.spelling import option, spelt
from regionlab.support.text import cut_short, short_list, table

if TYPE_CHECKING:
    from regionlab.fitting.result import Fit

# The most lines of each kind that the short report has.
MOST_HYPOTHESES, MOST_COLUMNS, MOST_DEPENDENCES = 8, 8, 3
# An exponent is called out if held-out cases deliver less than this share of it.
SHORTFALL = 0.5


def fit_report(fit: Fit, *, full: bool = False) -> Iterator[RenderableType]:
    model, assessment = fit.model, fit.assessment
    sizes = zip(model.hypotheses, model.estimate["cases"], strict=True)
    classes = cut_short([f"{name} ({size:,})" for name, size in sizes], full)
    yield (
        f"Fitted {counted(len(model.sources), 'source')} to "
        f"{sum(model.estimate['cases']):,} cases of {model.estimate['label']}: "
        f"{', '.join(classes)}. {what_a_case_is(fit._sample.data.table.recipe)}"
    )
    yield from fit.notes
    yield ""
    yield from _columns(fit.decisions, full)
    for group in model.groups:
        if len(group.members) > 1:
            yield f"Fitted jointly: {', '.join(model.source_names(group.members))}."
    yield ""
    yield (
        f"Max-min exponents in nats, with up to {counted(model.max_sources or 1, 'source')} a slot"
        + (", and each slot a fresh case:" if model.limits_readings else ":")
    )
    yield from _exponents(assessment, full)
    yield from _dependence(assessment.dependence, full)


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'' if count == 1 else 's'}"


def what_a_case_is(recipe: Recipe) -> str:
    if recipe.stream:
        return "A case is a stretch of rows with one label, and a slot is one row."
    if recipe.case is not None:
        return f"A case is the rows that share a {recipe.case}, and a slot is one row."
    one = "an item" if recipe.long else "a row"
    return f"A case is {one}, in which each source can be read once."


def _columns(decisions: Sequence[Decision], full: bool) -> Iterator[RenderableType]:
    if full or len(decisions) <= MOST_COLUMNS:
        yield table(
            ["Column", "Kind", "Seen", "Why"],
            [
                [d.column, d.kind, "" if d.seen is None else f"{d.seen:.1%}", d.reason]
                for d in decisions
            ],
        )
    else:
        for kind in (CATEGORICAL, GAUSSIAN, BINNED):
            if names := [d.column for d in decisions if d.kind == kind]:
                yield f"{kind.capitalize()}: {short_list(names)}."
        if left_out := [f"{d.column} ({d.reason})" for d in decisions if d.kind == LEFT_OUT]:
            yield f"Left out: {short_list(left_out)}."
        yield f"{spelt(python='`decisions`', flag='--full')} has every column, with the reason."
    keywords = ", ".join(map(option, (CATEGORICAL, GAUSSIAN, BINNED, "exclude")))
    yield f"Change these with {keywords} or {option('columns')}."


def _figure(value: float) -> float:
    """An estimate has no more digits than this."""
    return float(f"{value:.3g}")


def _exponents(assessment: Assessment, full: bool) -> Iterator[RenderableType]:
    shown: list[ExponentEstimate] = list(assessment.pairs)
    if len(assessment.max_min) > 2 and full:
        order = {least.declared: k for k, least in enumerate(assessment.max_min)}
        shown = sorted([*shown, *assessment.max_min], key=lambda each: order[each.declared])
    elif len(assessment.max_min) > 2:
        weakest = sorted(assessment.max_min, key=lambda least: least.delivered)[:MOST_HYPOTHESES]
        shown = [least for least in assessment.max_min if least in weakest]
    interval = f"{100 * assessment.level:g}% interval"
    yield table(
        ["Declared", "Truth", "Fitted", interval, "Drift", "Delivered", ""],
        [
            [
                e.declared,
                "(worst)" if e.truth is None else e.truth,
                _figure(e.promised),
                "{:.3g} to {:.3g}".format(*e.interval) if e.interval else "",
                _figure(e.drift),
                _figure(e.delivered),
                "*" * e.extrapolated,
            ]
            for e in shown
        ],
    )
    if len(shown) < len(assessment.max_min):
        yield f"These are the {len(shown)} classes that deliver least."
    yield (
        "Beside what the fitted laws give, held-out cases give the drift, which is the mean "
        "evidence in a slot, and the exponent that is delivered. Plan with that."
    )
    if any(estimate.extrapolated for estimate in shown):
        yield "* Too few cases to confirm errors this rare: both rest on the fitted tails."
    short = [e.declared for e in assessment.max_min if e.delivered < SHORTFALL * e.promised]
    if short:
        yield f"Under half of the fitted exponent is delivered for: {short_list(short)}."


def _dependence(found: Sequence[Dependence], full: bool) -> Iterator[RenderableType]:
    if not found:
        return
    worst = sorted(found, key=lambda dependence: -dependence.factor)
    worst = worst if full else worst[:MOST_DEPENDENCES]
    yield ""
    yield f"Sources that are read together are clearly dependent. Fit them with {group_option()}."
    yield table(
        ["Declared", "Truth", "Sources", "Correlation", "Exponent overstated"],
        [
            [
                d.declared,
                d.truth,
                ", ".join(d.sources),
                round(d.correlation, 2),
                f"about {d.factor:.2f} times",
            ]
            for d in worst
        ],
    )
    if len(found) > len(worst):
        rest = spelt(python="`assessment.dependence`", flag="--full")
        yield f"{rest} lists the other {len(found) - len(worst)}."
