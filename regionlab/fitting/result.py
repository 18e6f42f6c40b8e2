"""What `fit` returns."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any

from regionlab.fitting import bootstrap
from regionlab.fitting.assessment import Assessment, resampled
from regionlab.fitting.bootstrap import Band
from regionlab.fitting.decisions import Decision
from regionlab.fitting.report import fit_report
from regionlab.fitting.sample import Sample
from regionlab.model.document import model_to_json
from regionlab.model.model import Model
from regionlab.region.compute import exponent_region
from regionlab.support.displayed import Displayed, Report
from regionlab.support.errors import InputError
from regionlab.support.progress import Progress
from regionlab.support.public import public

FORMAT = "regionlab.fit/1"
# A region that takes longer to trace is drawn with its gap.
TRACING_SECONDS = 10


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
        if any(isinstance(view, str) or len(view) != 2 for view in views):
            raise InputError('views: give each two pairs, as in [("a|b", "a|c")].')
        pairs = [(self.model.pair_index(x), self.model.pair_index(y)) for x, y in views]
        models = resampled(self._sample, self.assessment.replicates)
        bolder, level = self._sample.less_smoothed(), self.assessment.level
        return list(bootstrap.bands(self.model, bolder, models, pairs, level))

    def plot(
        self,
    ) -> Any:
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
            "columns": [decision.to_json() for decision in self.decisions],
            **self.assessment.to_json(),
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

    def _report(self) -> Report:
        return fit_report(self)
