"""What one run may still read, given the model's `readings` and the test's deadline and caps, and
how far those readings could move a lead."""

from __future__ import annotations

from collections.abc import Iterator
from itertools import combinations, pairwise
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from regionlab.model.assumptions import usable_parts
from regionlab.model.model import Group, Model
from regionlab.model.values import Floats
from regionlab.sequential.loops import Ragged, ragged, step
from regionlab.sequential.states import over_states
from regionlab.support.tolerances import ROUNDING

if TYPE_CHECKING:
    from regionlab.sequential.procedure import SequentialTest

# Any subset of a group's sources in one action may be all that is up, and each needs its law.
MAX_READ_JOINTLY = 10


class Charges(NamedTuple):
    """Row k charges ‖costs[k] × usage‖ in the norm `norms[k]`. It lists the `sources` that cost."""

    costs: Floats
    norms: Floats
    sources: Ragged


def charges(costs: Floats, norms: Floats) -> Charges:
    paid = ragged([*map(np.flatnonzero, costs)])
    return Charges(np.ascontiguousarray(costs), np.array(norms, dtype=float), paid)


@step
def spent(rows: Charges, row: int, usage: Floats, more: Floats | None = None) -> float:
    """What a row charges for `usage`, with `more` added to it."""
    starts, sources, norm = rows.sources.starts, rows.sources.entries, rows.norms[row]
    total, largest = 0.0, 0.0  # The powers are summed in units of the largest, to stay in range.
    for entry in range(starts[row], starts[row + 1]):
        source = sources[entry]
        charge = rows.costs[row, source] * (usage[source] + (0.0 if more is None else more[source]))
        if norm == 1:
            total += charge
        elif charge > largest:
            total, largest = 1 + total * (largest / charge) ** norm, charge
        elif charge > 0:
            total += (charge / largest) ** norm
    return total if norm == 1 else largest * total ** (1 / norm)


class Limits(NamedTuple):
    """The bounds on one run. A *sample* is one joint reading of some sources of one group.

    Attributes:
        caps: Scaled so that each allows a charge of 1.
        samples: By kind of sample, its sources.
        draws: By kind, the range of a case's draws of the group that it covers. The end is
            infinite for a sample that is drawn afresh in each slot.
        gains: By [state, rival state, kind], the most that one sample adds to the lead. If it is
            empty, a run goes on for as long as it has anything to read.
    """

    deadline: float
    caps: Charges
    samples: Ragged
    draws: Floats
    gains: Floats


def case_draws(model: Model, readings: Floats) -> list[tuple[Group, int]]:
    """The correlated groups that have limited readings, each with its largest finite limit.

    A case holds that many draws of the group, and a member's k-th reading is from the k-th draw,
    whichever slot it is read in. Any later readings are drawn afresh in each slot.
    """
    if len(model.groups) == len(model.sources):
        return []
    limited = ((group, readings[list(group.members)]) for group in model.groups)
    return [
        (group, int(limits[limits < np.inf].max()))
        for group, limits in limited
        if len(limits) > 1 and limits.min() < np.inf
    ]


def limits_of(test: SequentialTest, readings: Floats, *, gives_up_early: bool = True) -> Limits:
    model = test.model
    # Of a mixture's many states some could nearly always come back, so looking would not pay.
    count = len(model.states) if gives_up_early and not test.pools_states else 0
    capped = [list(model.budgets).index(name) for name in test.cap]
    amounts = np.maximum([*test.cap.values()], 1e-200) * (1 + ROUNDING)
    kinds = list(_kinds_of_sample(model, readings)) if count else []
    gains = np.zeros((count, count, len(kinds)))
    for kind, (part, _, _) in enumerate(kinds):
        gains[:, :, kind] = test.weight_of(part) * part.law.largest_log_ratios()
    return Limits(
        deadline=float(test.deadline or np.inf),
        caps=charges(model.costs[capped] / amounts[:, None], model.norms[capped]),
        samples=ragged([part.members for part, _, _ in kinds]),
        draws=np.array([draws for _, *draws in kinds], dtype=float).reshape(-1, 2),
        gains=gains * (1 + ROUNDING),
    )


def _kinds_of_sample(model: Model, readings: Floats) -> Iterator[tuple[Group, float, float]]:
    parts = [part.members for part in usable_parts(model)]
    usable = {source for members in parts for source in members}
    fresh = set(usable)
    for group, last in case_draws(model, readings):
        limits = {j: min(readings[j], last) for j in group.members if j in usable}
        fresh -= {j for j in limits if readings[j] < np.inf}
        for start, end in pairwise(sorted({0, *limits.values()})):
            yield model.selection_laws(j for j in limits if limits[j] >= end)[0], start, end
    subsets = {
        subset
        for members in {tuple(j for j in part if j in fresh) for part in parts}
        for size in range(1, len(members) + 1)
        if len(members) <= MAX_READ_JOINTLY or size in (1, len(members))
        for subset in combinations(members, size)
    }
    yield from ((model.selection_laws(members)[0], 0, np.inf) for members in sorted(subsets))


@step
def count_left(
    limits: Limits | None, readings: Floats, used: Floats, slots: int, left: Floats
) -> bool:
    """Fill in how often each source could still be read. Gives whether any has run out."""
    if limits is None:
        return False
    for source in range(len(left)):
        left[source] = max(min(readings[source] - used[source], limits.deadline - slots), 0.0)
    fit_under_caps(limits.caps, used, left)
    has_run_out = False
    for source in range(len(left)):
        has_run_out |= left[source] == 0
    return has_run_out


@step
def fit_under_caps(caps: Charges, used: Floats, left: Floats) -> None:
    """Lower `left` to the readings of each source that would fit if nothing else were read."""
    for row in range(len(caps.norms)):
        norm = caps.norms[row]
        room = 1 - min(spent(caps, row, used), 1.0) ** norm
        for entry in range(caps.sources.starts[row], caps.sources.starts[row + 1]):
            source = caps.sources.entries[entry]
            cost = caps.costs[row, source]
            most = np.floor((room + (cost * used[source]) ** norm) ** (1 / norm) / cost)
            left[source] = max(min(left[source], most - used[source]), 0.0)


@step
def samples_left(limits: Limits, kind: int, used: Floats, left: Floats) -> tuple[float, float]:
    """How many samples of this kind are still to come, and how many are read only in part."""
    starts, start, end = limits.samples.starts, limits.draws[kind, 0], limits.draws[kind, 1]
    fewest_left, first_unfinished, first_untouched = np.inf, end, start
    for entry in range(starts[kind], starts[kind + 1]):
        source = limits.samples.entries[entry]
        fewest_left = min(fewest_left, left[source])
        first_untouched = max(first_untouched, min(used[source], end))
        if left[source] > 0:
            first_unfinished = min(first_unfinished, max(used[source], start))
    if end == np.inf:
        return fewest_left, 0.0
    if first_unfinished == end:
        return 0.0, 0.0
    return end - first_untouched, first_untouched - first_unfinished


@step
def most_to_come(
    limits: Limits, state: int, rival: int, used: Floats, left: Floats, enough: float
) -> float:
    """The most that the readings which are left could add to a lead, or more than `enough`."""
    total = 0.0
    for kind in range(len(limits.draws)):
        if total > enough:
            break
        gain = limits.gains[state, rival, kind]
        if gain > 0:
            whole, partial = samples_left(limits, kind, used, left)
            if whole > 0:
                total += whole * gain
            if partial > 0:  # The rest of a sample may first undo what its start has counted.
                total += partial * (gain + limits.gains[rival, state, kind])
    return total


def largest_leads(test: SequentialTest) -> Floats:
    """[declared, rival]: a bound on the lead, in log-likelihood, that a whole run can reach."""
    model, limits = test.model, test.limits
    left, used = np.zeros((2, len(model.sources)))
    count_left(limits, model.readings, used, 0, left)
    counts = np.array([samples_left(limits, k, used, left)[0] for k in range(len(limits.draws))])
    gains = np.where(counts > 0, limits.gains, 0)
    leads = _total(gains, counts)
    resources = [*limits.caps.costs[limits.caps.norms == 1]]
    if test.deadline is not None:
        resources.append(np.full(len(left), 1 / (test.deadline * model.most_at_once)))
    for costs in resources if counts.size else ():
        by_member, firsts = costs[limits.samples.entries], limits.samples.starts[:-1]
        whole, least = np.add.reduceat(by_member, firsts), np.minimum.reduceat(by_member, firsts)
        prices = np.where(limits.draws[:, 1] == np.inf, whole, least)
        leads = np.minimum(leads, [_knapsack(row, counts, prices) for row in gains])
    by_declared = over_states(model, np.logaddexp, leads + np.log(model.shares)[:, None], 0)
    return over_states(model, np.minimum, by_declared)


def _knapsack(gains: Floats, counts: Floats, prices: Floats) -> Floats:
    """For each row of gains, the most that a total price of 1 buys, in fractions of samples."""
    is_paid = prices > 0
    order = np.argsort(-gains[:, is_paid] / prices[is_paid], axis=1)
    outlays = np.minimum((counts[is_paid] * prices[is_paid])[order].cumsum(axis=1), 1)
    bought = np.diff(outlays, axis=1, prepend=0) / prices[is_paid][order]
    paid = _total(np.take_along_axis(gains[:, is_paid], order, axis=1), bought)
    return paid + _total(gains[:, ~is_paid], counts[~is_paid])


def _total(gains: Floats, counts: Floats) -> Floats:
    """Σ gains × counts over the last axis, where ∞ × 0 is 0."""
    is_term = (gains > 0) & (counts > 0)
    return np.multiply(gains, counts, out=np.zeros(gains.shape), where=is_term).sum(axis=-1)
