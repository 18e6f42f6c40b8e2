"""Running a test on cases that were recorded, reading only the cells that it asks for."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from regionlab.model.model import Group
from regionlab.model.values import Bools, Floats, Ints
from regionlab.sequential.compiling import step
from regionlab.sequential.procedure import SequentialTest
from regionlab.sequential.sampler import NOTHING_USEFUL, Ragged, Situation, members_of
from regionlab.sequential.simulator.draws import relative_to_likeliest
from regionlab.sequential.stopping import (
    UNDECIDED,
    UNFINISHED,
    Stopping,
    is_hopeless,
    leader_of,
    leads_of,
    verdict,
)
from regionlab.support.errors import InputError

# A rule that idles on one row for this many slots in a row is taken to want nothing that is there.
MOST_IDLE_SLOTS = 10_000
# The log-likelihoods of every cell are worked out beforehand, for about this many numbers at once.
NUMBERS_AT_ONCE = 8_000_000
NO_SOURCE = -1


@dataclass(frozen=True, eq=False)
class Recorded:
    """What a test did on each case.

    Attributes:
        decision: By case, the position of the declared hypothesis, or −1 if it is undecided.
        leader, lead: By case, the best hypothesis at the end, and its score less the next best.
        offsets: Case k has the slots from `offsets[k]` up to `offsets[k + 1]`.
        read: By slot, the positions of the sources that were read, padded with −1.
        scores: By [slot, hypothesis], the log-likelihoods after it, without the prior and less the
            largest. It is empty unless a trace was asked for.
    """

    decision: Ints
    leader: Ints
    lead: Floats
    offsets: Ints
    read: Ints
    scores: Floats


class _Cases(NamedTuple):
    """`evidence` is by [part, row, hypothesis], and `present` by [row, source]. A case of
    `one_row` looks at its first row in every slot."""

    first: Ints
    last: Ints
    one_row: bool
    evidence: Floats
    present: Bools
    members: Ragged
    readings: Floats
    first_scores: Floats
    gives_up: bool


class _Log(NamedTuple):
    """The fields of `Recorded`, each case's last scores, and scratch."""

    decision: Ints
    offsets: Ints
    read: Ints
    trace: Floats
    scores: Floats
    up: Bools
    left: Floats
    used: Floats
    chosen: Ints


def run_recorded(
    test: SequentialTest,
    values: Floats,
    first: Ints,
    last: Ints | None = None,
    *,
    trace: bool = False,
    seed: int = 0,
) -> Recorded:
    """Run the test once on each case. Cases may overlap.

    Args:
        test: The test.
        values: By [row, source], an outcome's position or a number. NaN is an empty cell, whose
            source is down. Infinity is a cell that is read and paid for, but is no evidence.
        first: By case, its first row.
        last: By case, the row after its last. Slot k then looks at row `first + k`. Without it a
            case is one row, and none of its cells is read twice.
        trace: Keep the scores after each slot, and do not give up on a case early.
        seed: For rules that draw at random.
    """
    if test.guesses:
        raise InputError("this test only guesses, so it reads no case. Use another.")
    model, one_row = test.model, last is None
    first = np.asarray(first, dtype=np.int64)
    last = first + 1 if last is None else np.asarray(last, dtype=np.int64)
    stopping = test.stopping_with_limits if one_row else test.stopping
    random, parts, count = np.random.default_rng(seed), test.sampler.parts, len(model.hypotheses)
    pieces = []
    for some in _batches(first, last, NUMBERS_AT_ONCE // (count * max(len(parts), 1))):
        rows, starts = _rows_of(first[some], last[some])
        cells = np.asfortranarray(values[rows])
        evidence = np.zeros((len(parts), len(rows), count))
        for table, part in zip(evidence, parts, strict=True):
            _weigh(part, cells, test.weight_of(part), table)
        cases = _Cases(
            first=starts,
            last=starts + last[some] - first[some],
            one_row=one_row,
            evidence=evidence,
            present=np.ascontiguousarray(~np.isnan(cells)),
            members=members_of(parts),
            readings=np.minimum(model.readings, 1 if one_row else np.inf),
            first_scores=test.first_scores,
            gives_up=not trace and stopping.most_gained.size > 0,
        )
        pieces.append(_run(test, cases, stopping, trace, random))
    return _joined(test, pieces)


def _batches(first: Ints, last: Ints, rows: int) -> Iterator[Ints]:
    """Consecutive cases that together look at about this many rows, or fewer."""
    is_shared = (first[1:] >= first[:-1]) & (first[1:] < last[:-1])
    fresh = last - np.append(first[:1], np.where(is_shared, last[:-1], first[1:]))
    batch_of = np.maximum(fresh, 1).cumsum() // max(rows, 1)
    yield from np.split(np.arange(len(first)), np.flatnonzero(np.diff(batch_of)) + 1)


def _rows_of(first: Ints, last: Ints) -> tuple[Ints, Ints]:
    """The rows that these cases cover, and where each case begins among them."""
    lowest = first.min(initial=last.max(initial=0))
    span = last.max(initial=0) - lowest + 1
    begun, ended = (np.bincount(each - lowest, minlength=span) for each in (first, last))
    rows = lowest + np.flatnonzero((begun - ended).cumsum())
    return rows, np.searchsorted(rows, first)


def _weigh(part: Group, cells: Floats, weight: float, table: Floats) -> None:
    own = cells[:, part.members]
    is_known = np.isfinite(own).all(axis=1)
    readings = own[is_known] if part.law.is_joint else own[is_known, 0]
    # numpy is far quicker at the largest of each short row if the columns are contiguous.
    logs = np.asfortranarray(part.law.log_likelihoods(readings))
    table[is_known] = weight * relative_to_likeliest(logs)


def _run(test: SequentialTest, cases: _Cases, stopping: Stopping, trace: bool, random: Any) -> _Log:
    model, case_count = test.model, len(cases.first)
    count, sources = len(model.hypotheses), len(model.sources)
    log = _Log(
        decision=np.zeros(case_count, np.int64),
        offsets=np.zeros(case_count + 1, np.int64),
        read=np.zeros((0, model.most_at_once), np.int64),
        trace=np.zeros((0, count if trace else 0)),
        scores=np.zeros((case_count, count)),
        up=np.zeros(sources, bool),
        left=np.zeros(sources),
        used=np.zeros(sources),
        chosen=np.zeros(sources, np.int64),
    )
    loop, rule, done = test.sampler.loop(_case_loop), test.sampler.arguments(), 0
    while done < case_count:
        more = ((0, max(len(log.read), 4 * case_count)), (0, 0))
        log = log._replace(read=np.pad(log.read, more), trace=np.pad(log.trace, more))
        done = loop(rule, cases, stopping, random, log, done)
    slots = log.offsets[-1]
    return log._replace(read=log.read[:slots].copy(), trace=log.trace[:slots].copy())


def _joined(test: SequentialTest, logs: list[_Log]) -> Recorded:
    scores, trace = np.vstack([log.scores for log in logs]), np.vstack([log.trace for log in logs])
    if trace.size:
        trace -= test.first_scores
        trace -= trace.max(axis=1, keepdims=True)
    return Recorded(
        decision=np.concatenate([log.decision for log in logs]),
        leader=scores.argmax(axis=1),
        lead=leads_of(scores),
        offsets=np.concatenate([[0], *(np.diff(log.offsets) for log in logs)]).cumsum(),
        read=np.vstack([log.read for log in logs]),
        scores=trace,
    )


def _case_loop(
    assess: Callable[..., Any], plan: Callable[..., Any], take: Callable[..., Any]
) -> Callable[..., int]:
    def run_cases(
        rule: Any, cases: _Cases, stopping: Stopping, random: Any, log: _Log, done: int
    ) -> int:
        """Go on from case `done`. Gives the first case for whose slots the log has no room."""
        for case in range(done, len(cases.first)):
            scores, row, slot = log.scores[case], cases.first[case], log.offsets[case]
            _begin(cases, log, row, scores)
            leader, decision, idle = leader_of(scores), UNFINISHED, 0
            while decision == UNFINISHED and row < cases.last[case] and idle < MOST_IDLE_SLOTS:
                if slot == len(log.read):
                    return case
                if not _look(cases, log, row):
                    break
                state = Situation(scores, leader, log.up, log.used, slot - log.offsets[case], False)
                planned = plan(rule[2], rule[3], assess(rule[0], rule[1], state), state, random)
                count = take(rule[4], rule[5], planned, state, random, log.chosen)
                if cases.one_row and count == NOTHING_USEFUL:
                    break
                _read(cases, log, row, slot, count, scores)
                slot, leader = slot + 1, leader_of(scores)
                if cases.one_row:
                    idle = 0 if count else idle + 1
                else:
                    row += 1
                decision = verdict(stopping, scores, leader)
                if cases.gives_up and decision == UNFINISHED:  # noqa: SIM102
                    if is_hopeless(stopping, scores, leader, log.left):
                        break
            log.decision[case], log.offsets[case + 1] = max(decision, UNDECIDED), slot
        return len(cases.first)

    return run_cases


@step
def _begin(cases: _Cases, log: _Log, row: int, scores: Floats) -> None:
    for m in range(len(scores)):
        scores[m] = cases.first_scores[m]
    for source in range(len(log.left)):
        is_absent = cases.one_row and not cases.present[row, source]
        log.left[source], log.used[source] = 0.0 if is_absent else cases.readings[source], 0.0


@step
def _look(cases: _Cases, log: _Log, row: int) -> bool:
    """Note which sources are up. Gives whether any has readings left."""
    any_left = False
    for source in range(len(log.left)):
        log.up[source] = cases.present[row, source] and log.left[source] > 0
        any_left |= log.left[source] > 0
    return any_left


@step
def _read(cases: _Cases, log: _Log, row: int, slot: int, count: int, scores: Floats) -> None:
    taken = 0
    for position in range(count):
        part, is_possible = log.chosen[position], False
        for m in range(len(scores)):
            is_possible |= scores[m] + cases.evidence[part, row, m] > -np.inf
        if is_possible:  # A cell that would rule out every hypothesis is no evidence.
            for m in range(len(scores)):
                scores[m] += cases.evidence[part, row, m]
        for entry in range(cases.members.starts[part], cases.members.starts[part + 1]):
            source = cases.members.entries[entry]
            log.read[slot, taken] = source
            log.left[source] -= 1
            log.used[source] += 1
            taken += 1
    for column in range(taken, log.read.shape[1]):
        log.read[slot, column] = NO_SOURCE
    for m in range(log.trace.shape[1]):
        log.trace[slot, m] = scores[m]
