"""The printed accounts of a held-out design, of a choice among several, and of a replay."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from typing import TYPE_CHECKING

from rich.console import RenderableType

from regionlab.fitting.promises.binomial import CONFIDENCE
from regionlab.fitting.promises.runs import Tally
from regionlab.fitting.result import counted, what_a_case_is
from regionlab.model.premises import Premises
from regionlab.sequential.catalogue import follows_policies
from regionlab.sequential.procedure import SequentialTest
from regionlab.sequential.report import bounds_lines
from regionlab.support.spelling import spelt
from regionlab.support.text import short_list, table

if TYPE_CHECKING:
    from regionlab.fitting.promises.replay import Replay
    from regionlab.fitting.promises.result import ErrorTradeOff, HeldOutDesign

MOST_TRUTHS, MOST_BUDGETS, MOST_SOURCES = 10, 2, 32


def design_report(design: HeldOutDesign, *, full: bool = False) -> Iterator[RenderableType]:
    overall, test = design.overall, design.test
    yield design.promise.sentence
    if design.never_declared:
        yield never_declared_sentence(design.never_declared)
    if design.kept:
        yield f"It keeps {counted(len(design.kept), 'source')}: {', '.join(design.kept)}."
    yield from design.notes
    yield from (caveat.text for caveat in Premises(test.model).caveats_of_held_out_cases)
    yield (
        f"Of the held-out cases, {_share(overall.undecided)} were undecided. "
        f"{_wrong_if_decided(overall)}{_effort(overall)}"
    )
    yield ""
    shown = _worst(design.truths, full)
    rows = [[str(each.truth), f"{each.cases:,}", *_figures(each, full)] for each in shown]
    rows.append(["All cases", f"{overall.cases:,}", *_figures(overall, full)])
    rows.append([everything(design), "", *_figures(design.every_source, full)])
    yield table(["Truth", "Cases", *_headings(overall, full)], rows)
    yield from _rest(shown, design.truths)
    yield ""
    yield _sources_read(design.read_shares, full)
    yield what_a_case_is(design._recipe) + (
        " The promise holds from a case's first row, and on average over the rows at which a test "
        "may begin. The table gives that average."
        if design._recipe.has_runs
        else ""
    )
    if test.pools_states:
        yield f"To use the sources' dependence, the classes have {len(test.model.states)} states."
    yield f"{_sampling(test)} {_stopping(design, full)}"
    yield from bounds_lines(test)


def trade_off_report(choice: ErrorTradeOff, *, full: bool = False) -> Iterator[RenderableType]:
    first, is_by_count = choice.first, choice.varied == "keep"
    scope = "under each truth" if first.promise.prior is None else "on average"
    bound = first.promise.bound if is_by_count else f"at most its error, {scope}"
    yield (
        f"For new cases like these, each test's chance of a wrong decision is {bound}, "
        f"at {CONFIDENCE:.0%} confidence. On {first.overall.cases:,} held-out cases:"
    )
    for key, design in choice.designs.items():
        if design.never_declared:
            yield f"At {key:g}: {never_declared_sentence(design.never_declared)}"
    yield ""
    rows = [[f"{key:g}", *_figures(d.overall, full)] for key, d in choice.designs.items()]
    if not is_by_count:
        rows.append([everything(first), *_figures(first.every_source, full)])
    yield table([choice.varied.capitalize(), *_headings(first.overall, full)], rows)
    for kept in dict.fromkeys(design.kept for design in choice.designs.values() if design.kept):
        yield f"Keep {len(kept)}: {', '.join(kept)}."
    for key, reason in choice.refused.items():
        yield f"{key:g} is refused: {reason}"
    yield from first.notes
    yield from bounds_lines(first.test)
    yield from (caveat.text for caveat in Premises(first.test.model).caveats_of_held_out_cases)


def replay_report(replay: Replay, *, full: bool = False) -> Iterator[RenderableType]:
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
    caveats = (
        premises.caveats_of_held_out_cases if "errors" in promise else premises.caveats_of_a_test
    )
    yield from (caveat.text for caveat in caveats)


def never_declared_sentence(names: Sequence[str]) -> str:
    return (
        f"This test never declared {short_list(names)} for a held-out case. Expect every such "
        "case to end wrong or undecided."
    )


def ignored_notes(no_evidence: Counter[str], unused: Counter[str]) -> Iterator[str]:
    """Each argument counts cells by column."""
    for counts, what in (
        (
            no_evidence,
            "gave no evidence, being unknown to the model or far out of its range",
        ),
        (unused, "were ignored, since the test has no source for them"),
    ):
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
