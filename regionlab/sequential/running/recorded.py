"""Running a test on cases that were recorded, reading only the cells that it asks for."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from regionlab.model.finite_law import FiniteLaw
from regionlab.model.model import Group
from regionlab.model.values import Bools, Floats, Ints
from regionlab.sequential.limits import count_left, limits_of
from regionlab.sequential.loops import Parts, step
from regionlab.sequential.procedure import SequentialTest
from regionlab.sequential.running.groups import GroupRecord, group_records, relative_to_likeliest
from regionlab.sequential.running.slots import (
    Loop,
    Runs,
    Tables,
    blank_runs,
    compiled_loop,
    tables_of,
)
from regionlab.sequential.sampling.sampler import NOTHING_USEFUL, UNLISTED, Situation
from regionlab.sequential.states import mixed
from regionlab.sequential.stopping import (
    UNDECIDED,
    UNFINISHED,
    WAITING,
    is_hopeless,
    leader_of,
    leads_of,
    standings,
    verdict,
)
from regionlab.support.errors import InputError

# A rule that idles on one row for this many slots in a row is taken to want nothing that is there.
MOST_IDLE_SLOTS = 10_000
# The log-likelihoods of every cell are worked out beforehand, for about this many numbers at once.
NUMBERS_AT_ONCE = 8_000_000
NO_SOURCE, BY_CASE = -1, -1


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
    """`evidence` is by [entry, state], `entries` by [part, row], and `present` by [row, source].
    A case of `one_row` looks at its first row in every slot. `readings` are the most of each
    source, and `own` is scratch for those of one case. A part has the entry `BY_CASE` if the
    caller weighs it, given the rest of its group."""

    first: Ints
    last: Ints
    one_row: bool
    evidence: Floats
    entries: Ints
    present: Bools
    readings: Floats
    own: Floats


class _Log(NamedTuple):
    """An entry for each slot, in the order in which they were run. `size` is one number, and
    `latest` is each case's last entry."""

    case: Ints
    read: Ints
    trace: Floats
    size: Ints
    latest: Ints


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
    readings = np.minimum(model.readings, 1 if one_row else np.inf)
    tables = tables_of(test, test.sampler)._replace(pace=None if one_row else test.pace)
    if one_row or test.is_limited:
        is_own = np.array_equal(readings, model.readings) and not trace
        limits = test.limits if is_own else limits_of(test, readings, gives_up_early=not trace)
        tables = tables._replace(limits=limits)
    random, count, pieces = np.random.default_rng(seed), len(model.states), []
    in_a_row = count + sum(1 if _is_tabled(part) else count for part in test.sampler.all_parts)
    for some in _batches(first, last, NUMBERS_AT_ONCE // in_a_row):
        rows, starts = _rows_of(first[some], last[some])
        cells = np.asfortranarray(values[rows])
        groups = group_records(test, readings, len(some))
        weighed = _weighed(test, cells, {j for group in groups for j in group.members})
        present, ends = np.ascontiguousarray(~np.isnan(cells)), starts + last[some] - first[some]
        cases = _Cases(starts, ends, one_row, *weighed, present, readings, readings.copy())
        pieces.append(_run(test, tables, cases, cells, groups, trace, random))
    lengths, decision, scores, read, logs = map(np.concatenate, zip(*pieces, strict=True))
    if trace:
        logs -= test.log_prior
        logs -= logs.max(axis=1, keepdims=True)
    offsets = np.append(0, lengths.cumsum())
    return Recorded(decision, scores.argmax(axis=1), leads_of(scores), offsets, read, logs)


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


def _is_tabled(part: Group) -> bool:
    return isinstance(part.law, FiniteLaw) and not part.law.is_joint


def _weighed(test: SequentialTest, cells: Floats, by_case: set[int]) -> tuple[Floats, Ints]:
    """The `evidence` and `entries` of `_Cases`. Entry 0 is no evidence."""
    parts, tables = test.sampler.all_parts, [np.zeros((1, len(test.model.states)))]
    entries, size = np.zeros((len(parts), len(cells)), dtype=np.int64), 1
    for part, row in zip(parts, entries, strict=True):
        if part.members[0] in by_case:
            row[:] = BY_CASE
            continue
        own = cells[:, part.members]
        is_known = np.isfinite(own).all(axis=1)
        readings = own[is_known] if part.law.is_joint else own[is_known, 0]
        row[is_known] = size + (readings if _is_tabled(part) else np.arange(len(readings)))
        if _is_tabled(part):
            readings = np.arange(readings.max(initial=0) + 1)
        # numpy is far quicker at the largest of each short row if the columns are contiguous.
        logs = np.asfortranarray(part.law.log_likelihoods(readings))
        tables.append(test.weight_of(part) * relative_to_likeliest(logs))
        size += len(logs)
    return np.ascontiguousarray(np.vstack(tables)), entries


def _run(
    test: SequentialTest,
    tables: Tables,
    cases: _Cases,
    cells: Floats,
    groups: list[GroupRecord],
    trace: bool,
    random: np.random.Generator,
) -> tuple[np.ndarray, ...]:
    """By case its slots, decision and last scores; and by slot what was read, and the scores."""
    model, size = test.model, len(cases.first)
    runs, first = blank_runs(test, size, tables.pace), 0
    log = _Log(
        case=np.zeros(0, np.int64),
        read=np.zeros((0, model.most_at_once), np.int64),
        trace=np.zeros((0, len(model.hypotheses) if trace else 0)),
        size=np.zeros(1, np.int64),
        latest=np.zeros(size, np.int64),
    )
    while (runs.declared < UNDECIDED).any():
        if log.size[0] == len(log.case):
            more = (0, max(len(log.case), 4 * size)), (0, 0)
            case, read = np.pad(log.case, more[0]), np.pad(log.read, more)
            log = log._replace(case=case, read=read, trace=np.pad(log.trace, more))
        advance = compiled_loop(test.sampler, _case_loop, tables, cases, runs, log)
        first = advance(random, first) % size
        if groups and not first:
            waiting = np.flatnonzero(runs.declared == WAITING)
            rows = cases.first[waiting] + (0 if cases.one_row else runs.times[waiting] - 1)
            for group in groups:
                group.weigh(runs, waiting, cells[np.ix_(rows, group.members)])
            runs.declared[waiting] = UNFINISHED
    order = np.argsort(log.case[: log.size[0]], kind="stable")
    return runs.times, runs.declared, mixed(model, runs.scores), log.read[order], log.trace[order]


def _case_loop(select: Loop) -> Loop:
    def advance(test: Tables, cases: _Cases, runs: Runs, log: _Log, random: Any, first: int) -> int:
        """Take each case from `first` on until it ends or is `WAITING`. Gives the case at which the
        log ran out of room, or else their number."""
        stopping, readings, up, left = test.stopping, cases.own, runs.up, runs.left
        for case in range(first, len(cases.first)):
            scores, used, idle = runs.scores[case], runs.used[case], 0
            for source in range(len(left)):
                is_absent = cases.one_row and not cases.present[cases.first[case], source]
                readings[source] = 0.0 if is_absent else cases.readings[source]
            while runs.declared[case] == UNFINISHED:
                time, leader, entry = runs.times[case], leader_of(scores), log.size[0]
                row = cases.first[case] + (0 if cases.one_row else time)
                has_run_out = count_left(test.limits, readings, used, time, left)
                if time:
                    own, rivals = standings(stopping, scores, runs.standings)
                    for m in range(len(log.trace[0])):
                        log.trace[log.latest[case], m] = own[m]
                    runs.declared[case] = verdict(stopping, own, rivals, scores[leader])
                    if runs.declared[case] != UNFINISHED:
                        break
                is_over = row >= cases.last[case] or idle >= MOST_IDLE_SLOTS
                if time and not is_over:
                    is_over = is_hopeless(stopping, test.limits, scores, leader, used, left)
                if not is_over and entry == len(log.case):
                    return case
                any_up = False
                for source in range(0 if is_over else len(up)):
                    up[source] = cases.present[row, source] and left[source] > 0
                    any_up |= up[source]
                state = Situation(
                    scores, leader, time, used, left, has_run_out, up, UNLISTED, False,
                    runs.expected, runs.chosen, runs.accounts[case],
                )  # fmt: skip
                count = select(test, state, random) if any_up else NOTHING_USEFUL
                if is_over or (cases.one_row and count == NOTHING_USEFUL):
                    runs.declared[case] = UNDECIDED
                    break
                if _read(cases, test.parts, runs.chosen, count, row, scores, log.read[entry]):
                    runs.declared[case] = WAITING
                log.case[entry], log.size[0] = case, entry + 1
                runs.times[case], log.latest[case] = time + 1, entry
                idle = idle + 1 if cases.one_row and not count else 0
        return len(cases.first)

    return advance


@step
def _read(
    cases: _Cases, parts: Parts, chosen: Ints, count: int, row: int, scores: Floats, read: Ints
) -> bool:
    """Gives whether a part is left for the caller to weigh."""
    taken, is_waiting = 0, False
    for position in range(count):
        part, is_possible = chosen[position], False
        is_waiting |= cases.entries[part, row] == BY_CASE
        evidence = cases.evidence[max(cases.entries[part, row], 0)]
        for m in range(len(scores)):
            is_possible |= scores[m] + evidence[m] > -np.inf
        if is_possible:  # A cell that would rule out every hypothesis is no evidence.
            for m in range(len(scores)):
                scores[m] += evidence[m]
        for entry in range(parts.members.starts[part], parts.members.starts[part + 1]):
            read[taken] = parts.members.entries[entry]
            taken += 1
    for column in range(taken, len(read)):
        read[column] = NO_SOURCE
    return is_waiting
