"""What `fit` returns, and its printed account."""

from collections.abc import Sequence
from dataclasses import asdict, astuple, dataclass, field
from typing import Any

from regionlab.fitting.assessment import Assessment, Band, ExponentEstimate, bands
from regionlab.fitting.decisions import Decision, Kind
from regionlab.fitting.held_out import Dependence
from regionlab.fitting.sample import Sample
from regionlab.fitting.selection import group_option
from regionlab.model.document import model_to_json
from regionlab.model.model import Model
from regionlab.model.premises import Premises
from regionlab.region.compute import exponent_region
from regionlab.support.displayed import Displayed, Report
from regionlab.support.errors import InputError
from regionlab.support.progress import Progress
from regionlab.support.public import public
from regionlab.support.spelling import option, spelt
from regionlab.support.text import cut_short, short_list, table
from regionlab.tables.recipe import Recipe, listed

FORMAT = "regionlab.fit/1"
# A region that takes longer to trace is drawn with its gap.
TRACING_SECONDS = 10
# The most lines of each kind that the short report has.
MOST_HYPOTHESES, MOST_COLUMNS, MOST_DEPENDENCES = 8, 8, 3
# An exponent is called out if held-out cases deliver less than this share of it.
SHORTFALL = 0.5


@dataclass(frozen=True, eq=False, kw_only=True)
class Fit(Displayed):
    """What `fit` returns. `design` takes it in place of a model, and then needs no table.

    Attributes:
        model: The estimated model.
        decisions: What became of each column, and why.
        assessment: The model's exponents, with intervals and what held-out cases deliver.
        notes: What was left out, and what is doubtful, in sentences.
    """

    model: Model
    decisions: tuple[Decision, ...]
    assessment: Assessment
    notes: tuple[str, ...]
    _sample: Sample = field(repr=False)

    @public()
    def bands(
        self, views: Sequence[Sequence[Any]], *, progress: Progress | None = None
    ) -> list[Band]:
        """Bootstrap bands around the region.

        Args:
            views: For each band, its two axes, such as `("a|b", "a|c")`.
            progress: Is called with a line of text at each replicate.

        Returns:
            For each view, a `lower` and an `upper` polytope, in nats.
        """
        if not self.assessment.replicates:
            raise InputError("a band needs the bootstrap. Fit with some replicates.")
        views = [*map(listed, listed(views))]
        if any(len(view) != 2 for view in views):
            raise InputError('views: give each two pairs, as in [("a|b", "a|c")].')
        pairs = [(self.model.pair_index(x), self.model.pair_index(y)) for x, y in views]
        replicates, level = self.assessment.replicates, self.assessment.level
        return list(bands(self._sample, self.model, pairs, replicates, level))

    def plot(self) -> Any:
        """A figure of the region with its band: each hypothesis against its two nearest rivals."""
        from regionlab.figures.band import plot_band

        region = exponent_region(self.model, time_limit=TRACING_SECONDS)
        bands = self.bands(self._nearest_rivals())
        return plot_band(region, bands, self.assessment)

    def to_json(self) -> dict[str, Any]:
        """What `regionlab fit --json` prints."""
        return {
            "format": FORMAT,
            "unit": "nats",
            "hypotheses": list(self.model.hypotheses),
            "columns": [*map(asdict, self.decisions)],
            **self.assessment.to_json(),
            "units": self._sample.units.to_json(),
            "premises": Premises(self.model).to_json(),
            "notes": list(self.notes),
            "model": model_to_json(self.model),
        }

    def _nearest_rivals(self) -> list[list[tuple[str, Any]]]:
        pairs = self.assessment.pairs
        if len(pairs) == 2:
            return [[(pair.declared, pair.truth) for pair in pairs]]
        views = []
        for declared in self.model.hypotheses:
            own = [pair for pair in pairs if pair.declared == declared]
            nearest = sorted(own, key=lambda pair: round(pair.promised, 9))[:2]
            views.append([(declared, pair.truth) for pair in own if pair in nearest])
        return views

    def __repr__(self) -> str:
        lines = [
            f"  {e.declared}: max-min {e.promised:.3g} fitted, {e.delivered:.3g} delivered"
            for e in self.assessment.max_min
        ]
        return "\n".join([f"Fit of {self.model!r}, in nats:", *lines, *self.notes])

    def _report(self, full: bool = False) -> Report:
        model, assessment = self.model, self.assessment
        sizes = zip(model.hypotheses, model.estimate["cases"], strict=True)
        classes = cut_short([f"{name} ({size:,})" for name, size in sizes], full)
        yield (
            f"Fitted {counted(len(model.sources), 'source')} to "
            f"{sum(model.estimate['cases']):,} cases of {model.estimate['label']}: "
            f"{', '.join(classes)}. {what_a_case_is(self._sample.data.table.recipe)}"
        )
        yield from self.notes
        yield ""
        yield from _columns(self.decisions, full)
        for group in model.groups:
            if len(group.members) > 1:
                yield f"Fitted jointly: {', '.join(model.source_names(group.members))}."
        yield ""
        at_once = counted(model.max_sources or 1, "source")
        yield f"Max-min exponents in nats, with up to {at_once} a slot:"
        yield from _exponents(assessment, full)
        yield from _dependence(assessment.dependence, full)
        yield ""
        premises = Premises(model)
        yield from premises.lines(full=True) if full else (each.text for each in premises.caveats)


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'' if count == 1 else 's'}"


def what_a_case_is(recipe: Recipe) -> str:
    if recipe.stream:
        return "A case is a stretch of rows with one label, and a slot is one row."
    if recipe.case is not None:
        return f"A case is the rows that share a {recipe.case}, and a slot is one row."
    one = "an item" if recipe.long else "a row"
    return f"A case is {one}, in which each source can be read once."


def _columns(decisions: Sequence[Decision], full: bool) -> Report:
    if full or len(decisions) <= MOST_COLUMNS:
        shares = ["" if d.seen is None else f"{d.seen:.1%}" for d in decisions]
        rows = [[d.column, d.kind, s, d.reason] for d, s in zip(decisions, shares, strict=True)]
        yield table(["Column", "Kind", "Seen", "Why"], rows)
    else:
        for kind in (Kind.CATEGORICAL, Kind.GAUSSIAN, Kind.BINNED, Kind.POOLED):
            if names := [d.column for d in decisions if d.kind == kind]:
                yield f"{kind.capitalize()}: {short_list(names)}."
        if left_out := [f"{d.column} ({d.reason})" for d in decisions if d.kind == Kind.LEFT_OUT]:
            yield f"Left out: {short_list(left_out)}."
        yield f"{spelt(python='`decisions`', flag='--full')} has every column, with the reason."
    keywords = ", ".join(map(option, (Kind.CATEGORICAL, Kind.GAUSSIAN, Kind.BINNED, "exclude")))
    yield f"Change these with {keywords} or {option('columns')}."


def _row(each: ExponentEstimate) -> list[str | float]:
    """An estimate has no more than three digits."""
    fitted, *held_out = (float(f"{x:.3g}") for x in (each.promised, each.drift, each.delivered))
    interval = "{:.3g} to {:.3g}".format(*each.interval) if each.interval else ""
    truth = "(worst)" if each.truth is None else each.truth
    return [each.declared, truth, fitted, interval, *held_out, "*" * each.extrapolated]


def _exponents(assessment: Assessment, full: bool) -> Report:
    shown: list[ExponentEstimate] = list(assessment.pairs)
    if len(assessment.max_min) > 2 and full:
        order = {least.declared: k for k, least in enumerate(assessment.max_min)}
        shown = sorted([*shown, *assessment.max_min], key=lambda each: order[each.declared])
    elif len(assessment.max_min) > 2:
        weakest = sorted(assessment.max_min, key=lambda least: least.delivered)[:MOST_HYPOTHESES]
        shown = [least for least in assessment.max_min if least in weakest]
    interval = f"{100 * assessment.level:g}% interval"
    yield table(
        ["Declared", "Truth", "Fitted", interval, "Drift", "Delivered", ""], map(_row, shown)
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


def _dependence(found: Sequence[Dependence], full: bool) -> Report:
    if not found:
        return
    worst = sorted(found, key=lambda dependence: -dependence.factor)
    worst = worst if full else worst[:MOST_DEPENDENCES]
    yield ""
    yield f"Sources that are read together are clearly dependent. Fit them with {group_option()}."
    rows: list[list[Any]] = []
    for declared, truth, sources, correlation, factor in map(astuple, worst):
        figures = [round(correlation, 2), f"about {factor:.2f} times"]
        rows.append([declared, truth, ", ".join(sources), *figures])
    yield table(["Declared", "Truth", "Sources", "Correlation", "Exponent overstated"], rows)
    if len(found) > len(worst):
        rest = spelt(python="`assessment.dependence`", flag="--full")
        yield f"{rest} lists the other {len(found) - len(worst)}."
