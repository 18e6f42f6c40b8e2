"""How fast a schedule of readings tells two hypotheses apart, in a test of fixed length.

A reading has Chernoff's exponent c(s) = −ln ∫ p^s·q^(1−s), whose peak is its Chernoff information.
With x_z the mean of c over the schedule of the available set z, maximum likelihood confuses the two
with the exponent

    max over s of  −ln Σ_z α_z·exp(−x_z).

With outages that is less than the mean Σ α_z·x_z, because a run of outages is itself a way to err.
"""

from collections import defaultdict
from collections.abc import Callable, Sequence
from itertools import chain

import numpy as np
from scipy import sparse
from scipy.optimize.elementwise import find_minimum

from regionlab.model.law import Law
from regionlab.model.model import Selection
from regionlab.model.observable import observable_availability
from regionlab.model.policy import FrequencyPolicy, Policy, PriorityPolicy, set_probability
from regionlab.model.surrogate import Tables
from regionlab.model.values import Floats, Ints

# c jumps at 0 and 1 where one law allows what the other does not, so the search stays inside.
EDGE = 1e-11
# Where c is first tried, to bracket its peak.
GRID = np.array([EDGE, 100 * EDGE, 0.5, 1 - 100 * EDGE, 1 - EDGE])
# Laws that are searched together, since each step of the search has a fixed cost.
BATCH = 64
TOLERANCES = {"xatol": 1e-9, "xrtol": 0, "fatol": 0, "frtol": 1e-13}
# Past this chance, 1 less it has lost digits.
NEARLY_ALL = 0.999


def chernoff_information(laws: Sequence[Law]) -> dict[Law, Floats]:
    """Each law's table [m, θ] of Chernoff information, in nats."""

    def of_batch(batch: Sequence[Law]) -> Floats:
        def exponents(s: Floats) -> Floats:
            return np.array(
                [law.chernoff_exponents(own) for law, own in zip(batch, s, strict=True)]
            )

        return maximize_over_s(exponents, (len(batch), *batch[0].divergences.shape))[1]

    batches = (laws[start : start + BATCH] for start in range(0, len(laws), BATCH))
    return dict(zip(laws, chain.from_iterable(map(of_batch, batches)), strict=True))


def maximize_over_s(
    function: Callable[[Floats], Floats], shape: tuple[int, ...]
) -> tuple[Floats, Floats]:
    """Where each entry of an array peaks, and its height there.

    Each entry of `function(s)` is concave in the same entry of s, and depends on no other.
    """
    heights = np.array([function(np.full(shape, s)).ravel() for s in GRID])
    best = heights.argmax(axis=0)
    peaks, highest = GRID[best], heights.max(axis=0)

    def negated(s: Floats, entries: Ints) -> Floats:
        table = peaks.copy()
        table[entries] = s
        return -function(table.reshape(shape)).ravel()[entries]

    inside = np.flatnonzero((best > 0) & (best < len(GRID) - 1) & np.isfinite(highest))
    if len(inside):
        bracket = [GRID[best[inside] + step] for step in (-1, 0, 1)]
        found = find_minimum(negated, bracket, args=(inside,), tolerances=TOLERANCES)
        peaks[inside], highest[inside] = found.x, -found.f_x
    return peaks.reshape(shape), highest.reshape(shape)


def schedule_exponents(policy: Policy) -> Callable[[Tables], Floats]:
    """−ln Σ_z α_z·exp(−x_z) for every pair, as a function of the readings' c."""
    if isinstance(policy, PriorityPolicy) and policy.orders:
        return _by_order(policy)
    return _by_set(
        policy if isinstance(policy, FrequencyPolicy) else FrequencyPolicy(policy.model, ())
    )


def _by_set(policy: FrequencyPolicy) -> Callable[[Tables], Floats]:
    model = policy.model
    sets: dict[Selection, int] = {}
    parts: dict[Law, int] = {}
    rates: dict[tuple[int, int], float] = defaultdict(float)
    for choice in policy.choices:
        z = sets.setdefault(model.selection(choice.available), len(sets))
        for part in model.selection_laws(model.selection(choice.select)):
            rates[z, parts.setdefault(part.law, len(parts))] += choice.frequency
    chances = np.array([set_probability(model, up) for up in sets])
    # Sparse, so that an infinite c is never multiplied by 0. The last row is the idle sets.
    schedule = sparse.dok_array((len(sets) + 1, len(parts)))
    for (z, position), rate in rates.items():
        schedule[z, position] = rate / chances[z]
    idle = 0 if len(sets) == observable_availability(model).set_count else max(1 - chances.sum(), 0)
    rows, chances, count = schedule.tocsr(), np.append(chances, idle), len(model.states)

    def exponents(c: Tables) -> Floats:
        by_set = rows @ np.reshape([c(law) for law in parts], (len(parts), count**2))
        return _soft_least(chances[:, None], by_set).reshape(count, count)

    return exponents


def _by_order(policy: PriorityPolicy) -> Callable[[Tables], Floats]:
    """Each order has its share of the slots whatever is up, so their exponents add up."""
    model = policy.model
    shares = np.array([order.probability for order in policy.orders])
    # [place, order]. Short orders end in a source that is never up.
    places = np.full((max(len(order.priority) for order in policy.orders), len(shares)), -1)
    for column, order in zip(places.T, policy.orders, strict=True):
        column[: len(order.priority)] = [*map(model.source_index, order.priority)]
    up = np.append(model.availability.chances, 0)[places][..., None, None]
    used, rows = np.unique(np.where(places < 0, places.max(), places), return_inverse=True)

    def exponents(c: Tables) -> Floats:
        tables = np.array([c(model.part(source).law) for source in used.tolist()])
        # rest[k] is what the places behind give when there is room for k more sources.
        rest = np.zeros(((model.max_sources or 0) + 1, len(shares), *tables.shape[1:]))
        for row, chance in zip(rows[::-1], up[::-1], strict=True):
            outcomes = np.stack([tables[row] + rest[:-1], rest[1:]])
            rest[1:] = _soft_least(np.stack([chance, 1 - chance])[:, None], outcomes)
        return np.asarray((shares[:, None, None] * rest[-1]).sum(axis=0))

    return exponents


def _soft_least(chances: Floats, exponents: Floats) -> Floats:
    """−ln Σ chances·exp(−exponents) over the first axis, accurate when small and when large."""
    missing = -(chances * np.expm1(-exponents)).sum(axis=0)
    if missing.max() < NEARLY_ALL:
        return np.abs(np.log1p(-missing))
    with np.errstate(divide="ignore"):
        far = -np.logaddexp.reduce(np.log(chances) - exponents, axis=0)
    return np.where(missing < NEARLY_ALL, -np.log1p(-np.minimum(missing, NEARLY_ALL)), far)
