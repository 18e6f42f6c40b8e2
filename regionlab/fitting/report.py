"""The printed account of a fit."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from typing import TYPE_CHECKING

from rich.console import RenderableType

from regionlab.fitting.assessment import Assessment, Estimate
from regionlab.fitting.dependence import Dependence
from regionlab.support.text import table

if TYPE_CHECKING:
    from regionlab.fitting.result import Fit

# With more hypotheses than this, only each one's least exponent is printed.
MOST_HYPOTHESES_IN_FULL = 8
MOST_DEPENDENCES = 10
# A promise is called out if held-out rows deliver less than this share of it.
SHORTFALL = 0.5


def fit_report(fit: Fit) -> Iterator[RenderableType]:
    model, assessment = fit.model, fit.assessment
    sizes = zip(model.hypotheses, model.estimate["rows"], strict=True)
    yield f"Classes of {model.estimate['label']}, with rows: " + ", ".join(
        f"{name} ({size:,})" for name, size in sizes
    )
    yield ""
    yield table(
        ["Column", "Fitted as", "Seen", "Why"],
        [
            [d.column, d.kind, "" if d.seen is None else f"{d.seen:.1%}", d.reason]
            for d in fit.decisions
        ],
    )
    yield "Change these with --categorical, --gaussian, --binned, --exclude or --columns."
    for group in model.groups:
        if len(group.members) > 1:
            yield f"Fitted jointly: {', '.join(model.source_names(group.members))}."
    yield from fit.notes
    yield ""
    yield f"Exponents of the max-min policy in nats, up to {model.max_sources} source(s) a slot"
    yield from _exponents(assessment)
    yield from _dependence(assessment.dependence)


def _figure(value: float) -> float:
    """An estimate has no more digits than this."""
    return float(f"{value:.3g}")


def _exponents(assessment: Assessment) -> Iterator[RenderableType]:
    count = len(assessment.max_min)
    shown: list[Estimate] = []
    for least in assessment.max_min:
        if count <= MOST_HYPOTHESES_IN_FULL:
            shown += [pair for pair in assessment.pairs if pair.declared == least.declared]
        if count > 2:
            shown.append(least)
    interval = f"{100 * assessment.level:g}% interval"
    yield table(
        ["Declared", "Truth", "Promised", interval, "Held-out drift", "Delivered", ""],
        [
            [
                e.declared,
                "(least)" if e.truth is None else e.truth,
                _figure(e.promised),
                "{:.3g} to {:.3g}".format(*e.interval) if e.interval else "",
                _figure(e.drift),
                _figure(e.delivered),
                "*" * e.extrapolated,
            ]
            for e in shown
        ],
    )
    yield "The interval is for what the true laws would promise. Plan with what is delivered:"
    yield "the exponent that this fitted test attains on rows it was not fitted to."
    if any(estimate.extrapolated for estimate in shown):
        yield "* Too few rows to confirm errors this rare: the figures rest on the fitted tails."
    short = [e.declared for e in assessment.max_min if e.delivered < SHORTFALL * e.promised]
    if short:
        yield f"Under half of the promise is delivered for: {', '.join(short)}."


def _dependence(found: Sequence[Dependence]) -> Iterator[RenderableType]:
    if not found:
        return
    worst = sorted(found, key=lambda dependence: -dependence.factor)[:MOST_DEPENDENCES]
    yield ""
    yield "Sources that are selected together are clearly dependent. Fit them with --group."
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
        yield f"--json lists the other {len(found) - len(worst)}."
