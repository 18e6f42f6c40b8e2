"""What `design` returns from held-out cases, and the printed accounts of that and of a replay."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import asdict, dataclass, field
from itertools import repeat
from typing import TYPE_CHECKING, Any

from regionlab.fitting.promises.promise import CONFIDENCE, Promise
from regionlab.fitting.promises.runs import Tally
from regionlab.fitting.result import counted, what_a_case_is
from regionlab.fitting.units import Units
from regionlab.model.premises import Premises
from regionlab.sequential.catalogue import follows_policies
from regionlab.sequential.procedure import SequentialTest
from regionlab.sequential.saving import save_test
from regionlab.sequential.words import bounds_lines
from regionlab.support.displayed import Displayed, Report
from regionlab.support.files import PathLike
from regionlab.support.spelling import spelt
from regionlab.support.text import short_list, table
from regionlab.tables.recipe import Recipe

if TYPE_CHECKING:
    from regionlab.fitting.promises.replay import Replay

MOST_TRUTHS, MOST_BUDGETS, MOST_SOURCES = 10, 2, 32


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
        overall, test = self.overall, self.test
        yield self.promise.sentence
        if self.never_declared:
            yield never_declared_sentence(self.never_declared)
        if self.kept:
            yield f"It keeps {counted(len(self.kept), 'source')}: {', '.join(self.kept)}."
        yield from self.notes
        yield from (caveat.text for caveat in Premises(test.model).caveats_of_held_out_cases)
        yield (
            f"Of the held-out cases, {_share(overall.undecided)} were undecided. "
            f"{_wrong_if_decided(overall)}{_effort(overall)}"
        )
        yield ""
        shown = _worst(self.truths, full)
        rows = [[str(each.truth), f"{each.cases:,}", *_figures(each, full)] for each in shown]
        rows.append(["All cases", f"{overall.cases:,}", *_figures(overall, full)])
        rows.append([everything(self), "", *_figures(self.every_source, full)])
        yield table(["Truth", "Cases", *_headings(overall, full)], rows)
        yield from _rest(shown, self.truths)
        yield ""
        yield _sources_read(self.read_shares, full)
        starts = (
            " The promise holds from a case's first row, and on average over the rows at which a "
            "test may begin. The table gives that average."
        )
        yield what_a_case_is(self._recipe) + starts * self._recipe.has_runs
        if test.pools_states:
            count = len(test.model.states)
            yield f"To use the sources' dependence, the classes have {count} states."
        yield f"{_sampling(test)} {_stopping(self, full)}"
        yield from bounds_lines(test)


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
        first, is_by_count = self.first, self.varied == "keep"
        bound = first.promise.bound if is_by_count else f"at most its error, {scope_of(self)}"
        yield (
            f"For new cases like these, each test's chance of a wrong decision is {bound}, "
            f"at {CONFIDENCE:.0%} confidence. On {first.overall.cases:,} held-out cases:"
        )
        for key, design in self.designs.items():
            if design.never_declared:
                yield f"At {key:g}: {never_declared_sentence(design.never_declared)}"
        yield ""
        rows = [[f"{key:g}", *_figures(d.overall, full)] for key, d in self.designs.items()]
        if not is_by_count:
            rows.append([everything(first), *_figures(first.every_source, full)])
        yield table([self.varied.capitalize(), *_headings(first.overall, full)], rows)
        for kept in dict.fromkeys(design.kept for design in self.designs.values() if design.kept):
            yield f"Keep {len(kept)}: {', '.join(kept)}."
        for key, reason in self.refused.items():
            yield f"{key:g} is refused: {reason}"
        yield from first.notes
        yield from bounds_lines(first.test)
        yield from (caveat.text for caveat in Premises(first.test.model).caveats_of_held_out_cases)


def replay_report(replay: Replay, full: bool) -> Report:
    overall, decided = replay.overall, replay.decisions["decision"].value_counts(sort=False)
    counts = short_list(f"{name} {count:,}" for name, count in decided.items() if count)
    yield (
        f"Decided {decided.sum():,} of {counted(overall.cases, 'case')}"
        f"{f' ({counts})' if counts else ''}. {_wrong_if_decided(overall)}{_effort(overall)}"
    )
    if never := [t.truth for t in replay.truths if t.cases and not decided[t.truth]]:
        yield f"It never declared {short_list(map(str, never))}, though there were such cases."
    yield from replay.notes
    if replay.truths:
        yield _verdict(replay)
        yield ""
        shown = _worst([each for each in replay.truths if each.cases], full)
        headings, rows = _headings(overall, full), []
        for each in shown:
            wrong, *others = _figures(each, full)
            interval = "{:.1%} to {:.1%}".format(*replay.intervals[str(each.truth)])
            rows.append([str(each.truth), f"{each.cases:,}", wrong, interval, *others])
        yield table(["Truth", "Cases", "Wrong", f"{CONFIDENCE:.0%} interval", *headings[1:]], rows)
        yield from _rest(shown, [each for each in replay.truths if each.cases])
        yield ""
    yield _sources_read(replay.read_shares, full)
    premises, promise = Premises(replay._test.model), replay._test.promise or {}
    is_held_out = "errors" in promise
    caveats = premises.caveats_of_held_out_cases if is_held_out else premises.caveats_of_a_test
    yield from (caveat.text for caveat in caveats)


def never_declared_sentence(names: Sequence[str]) -> str:
    return (
        f"This test never declared {short_list(names)} for a held-out case. Expect every such "
        "case to end wrong or undecided."
    )


def ignored_notes(no_evidence: Counter[str], unused: Counter[str]) -> Iterator[str]:
    """Each argument counts cells by column."""
    useless = "gave no evidence, being unknown to the model or far out of its range"
    unread = "were ignored, since the test has no source for them"
    for counts, what in ((no_evidence, useless), (unused, unread)):
        if counts:
            where = short_list(f"{name} ({count:,})" for name, count in counts.most_common())
            yield f"Cells that {what}: {where}."


def _wrong_if_decided(each: Tally) -> str:
    share = each.wrong_if_decided
    return "" if share is None else f"Of the decided ones, {_share(share)} were wrong. "


def _sources_read(shares: Mapping[str, float], full: bool) -> str:
    names = sorted(shares, key=lambda name: -shares[name])
    listed = [f"{name} {_share(shares[name])}" for name in names[: None if full else MOST_SOURCES]]
    if len(listed) < len(names):
        where = spelt(python="`read_shares`", flag="--full")
        listed.append(f"and {len(names) - len(listed):,} more in {where}")
    return f"The share of cases in which each source was read: {', '.join(listed)}."


def _verdict(replay: Replay) -> str:
    if replay.promise is None:
        return "This test promises no error to compare with."
    promised = f"It was to be wrong {replay.promise.bound}"
    if not replay.broken:
        return f"{promised}, and these cases do not contradict that."
    where = "" if replay.promise.prior is not None else f" under {short_list(replay.broken)}"
    return f"The promise is broken{where}. {promised}, and it is clearly wrong more often here."


def _effort(each: Tally) -> str:
    costs = [f"{name}: {_amount(spent)}" for name, spent in each.spent.items()][:MOST_BUDGETS]
    spending = f" ({', '.join(costs)})" if costs else ""
    noun = "reading" if _amount(each.readings) == "1" else "readings"
    return f"A case took {_amount(each.readings)} {noun} on average{spending}."


def everything(design: HeldOutDesign) -> str:
    if design.test.deadline or design.test.cap:
        return "Reading to the bounds"
    return "Reading every row" if design._recipe.has_runs else "Reading every source"


def scope_of(choice: ErrorTradeOff) -> str:
    if choice.first.promise.prior is not None:
        return "on average"
    are_all = all(design.promise.errors.max() < 1 for design in choice.designs.values())
    return "under each truth" if are_all else "under each truth that was given one"


def weighs_sources(test: SequentialTest) -> bool:
    """Whether its rule can set each source against its price."""
    return isinstance(test.rule, str) and not follows_policies(test.rule)


def _sampling(test: SequentialTest) -> str:
    if not weighs_sources(test):
        rule = f"the rule {test.rule}" if isinstance(test.rule, str) else "your own rule"
        return f"The test reads by {rule}."
    per = "" if test.minimize is None else " for its price"
    if len(test.model.budgets) > 1 and per:
        per += f" in {test.minimize}"
    return f"The test reads what is likely to tell most{per}."


def _stopping(design: HeldOutDesign, full: bool) -> str:
    test, names = design.test, design.test.model.hypotheses
    if test.odds is not None:
        return f"It stops when the leader's posterior log odds reach {test.odds[0]:.3g} nats."
    leads = test.thresholds.max(axis=0)
    if leads.min() == leads.max() or (len(names) > 4 and not full):
        span = dict.fromkeys(f"{lead:.3g}" for lead in (leads.min(), leads.max()))
        return f"It stops when the leader is {' to '.join(span)} nats ahead of every rival."
    each = ", ".join(f"{lead:.3g} over {name}" for name, lead in zip(names, leads, strict=True))
    return f"To stop, it needs these leads in nats: {each}."


def _headings(each: Tally, full: bool) -> list[str]:
    return ["Wrong", "Undecided", "Readings", *list(each.spent)[: None if full else MOST_BUDGETS]]


def _figures(each: Tally, full: bool) -> list[str]:
    spent = [*map(_amount, each.spent.values())][: None if full else MOST_BUDGETS]
    return [_share(each.wrong), _share(each.undecided), _amount(each.readings), *spent]


def _share(share: float) -> str:
    return f"{100 * share:.2g}%" if 0 < share < 0.01 else f"{share:.1%}"


def _amount(amount: float) -> str:
    return f"{amount:,.0f}" if amount >= 100 else f"{amount:.3g}"


def _worst(truths: Sequence[Tally], full: bool) -> list[Tally]:
    worst = sorted(truths, key=lambda each: -each.wrong)[: None if full else MOST_TRUTHS]
    return [each for each in truths if each in worst]


def _rest(shown: Sequence[Tally], truths: Sequence[Tally]) -> Iterator[str]:
    if len(shown) < len(truths):
        where = spelt(python="`truths`", flag="--full")
        yield f"These {len(shown)} truths were wrong most often. {where} has all {len(truths)}."
