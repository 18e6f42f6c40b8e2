"""What `design` returns when its thresholds come from held-out cases."""

from dataclasses import asdict, dataclass, field
from itertools import repeat
from typing import Any

from regionlab.fitting.promises.binomial import CONFIDENCE
from regionlab.fitting.promises.promise import Promise
from regionlab.fitting.promises.report import design_report, trade_off_report
from regionlab.fitting.promises.runs import Tally
from regionlab.fitting.units import Units
from regionlab.model.premises import Premises
from regionlab.sequential.procedure import SequentialTest
from regionlab.sequential.saving import save_test
from regionlab.support.displayed import Displayed, Report
from regionlab.support.files import PathLike
from regionlab.tables.recipe import Recipe


@dataclass(frozen=True, eq=False, kw_only=True, repr=False)
class CaseFigures(Displayed):
    """What a design and a replay both tell of their cases."""

    overall: Tally
    truths: tuple[Tally, ...]
    read_shares: dict[str, float]
    ignored: dict[str, int]
    notes: tuple[str, ...]

    def _figures(self, test: SequentialTest, promise: Promise | None) -> dict[str, Any]:
        bounds = promise.errors.tolist() if promise and promise.prior is None else repeat(None)
        return {
            "overall": asdict(self.overall) | ({} if self.truths else {"wrong": None}),
            "truths": [*map(asdict, self.truths)],
            "total_errors": [
                {"truth": t.truth, "bound": bound, "measured": t.wrong if t.cases else None}
                for t, bound in zip(self.truths, bounds, strict=False)
            ],
            "undecided": [each.undecided for each in self.truths],
            "read_shares": self.read_shares,
            "ignored": self.ignored,
            "premises": Premises(test.model).to_json(),
            "notes": list(self.notes),
        }


@dataclass(frozen=True, eq=False, kw_only=True, repr=False)
class HeldOutDesign(CaseFigures):
    """A test with a promise that rests on held-out cases. `LiveTest` and `replay` take it.

    Attributes:
        test: The test, with the laws fitted to all the cases.
        promise: What is promised. Its `sentence` says so in words.
        never_declared: The hypotheses that the test declared for no held-out case.
        kept: The sources that `keep` chose, or None without it.
        truths: By truth, the shares of held-out cases that were `wrong` and `undecided`, their
            mean number of `readings`, and what they `spent` of each budget.
        overall: The same for all the cases together.
        every_source: The same for declaring the leader only once nothing is left to read.
        read_shares: By source, the share of the cases in which it was read.
        ignored: By column, how many of the table's cells could give no evidence.
        notes: What is doubtful about the table, in sentences.
    """

    test: SequentialTest
    promise: Promise
    never_declared: tuple[str, ...]
    kept: tuple[str, ...] | None
    every_source: Tally
    _recipe: Recipe = field(repr=False)
    _units: Units = field(repr=False)

    def save(self, path: PathLike) -> None:
        """Write the test as JSON, for `LiveTest.load` and `replay`."""
        save_test(self.test, path)

    def to_json(self) -> dict[str, Any]:
        """What `regionlab design --json` prints."""
        errors, prior, average = self.promise.errors.tolist(), self.promise.prior, None
        if prior is not None:
            measured = float(prior @ [each.wrong for each in self.truths])
            average = {"prior": prior.tolist(), "bound": errors[0], "measured": measured}
        return {
            "format": "regionlab.held-out-design/1",
            "achieved": True,
            "promise": self.promise.sentence,
            "confidence": CONFIDENCE,
            "hypotheses": list(self.test.model.hypotheses),
            **self._figures(self.test, self.promise),
            "average_error": average,
            "every_source": asdict(self.every_source),
            "never_declared": list(self.never_declared),
            "kept": self.kept and list(self.kept),
            "state_count": len(self.test.model.states),
            "units": self._units.to_json(),
            "test": self.test.to_json(),
        }

    def _summary(self) -> str:
        return f"wrong {self.promise.bound}, {self.overall.undecided:.0%} undecided"

    def _report(self, full: bool = False) -> Report:
        return design_report(self, full=full)


@dataclass(frozen=True, eq=False, kw_only=True, repr=False)
class ErrorTradeOff(Displayed):
    """Tests for several errors, or with several counts of sources, to choose among.

    Attributes:
        designs: By error, from the largest, the test that keeps it. Or by count, from the least.
        refused: Likewise, why there is no such test.
        varied: "error" or "keep": what those keys are.
    """

    designs: dict[float, HeldOutDesign]
    refused: dict[float, str]
    varied: str

    @property
    def first(self) -> HeldOutDesign:
        """The first of `designs`."""
        return next(iter(self.designs.values()))

    @property
    def achieved(self) -> bool:
        """Whether none was refused."""
        return not self.refused

    def plot(self) -> Any:
        """A figure of the wrong cases or the count kept, the undecided cases, and the cost."""
        from regionlab.figures.trade_off import plot_trade_off

        return plot_trade_off(self)

    def to_json(self) -> dict[str, Any]:
        """What `regionlab design --json` prints."""
        return {
            "format": "regionlab.error-trade-off/1",
            "achieved": self.achieved,
            "designs": [{self.varied: k} | design.to_json() for k, design in self.designs.items()],
            "premises": Premises(self.first.test.model).to_json(),
            "refusals": [{self.varied: k, "refused": why} for k, why in self.refused.items()],
        }

    def _summary(self) -> str:
        return f"{len(self.designs)} tests, {len(self.refused)} refused"

    def _report(self, full: bool = False) -> Report:
        return trade_off_report(self, full=full)
