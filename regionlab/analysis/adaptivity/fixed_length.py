"""Bounds on the best test of fixed length whose choices see the outages but not the readings.

With states, each pair is a state and a state of another hypothesis. A reading has Chernoff's
exponent c(s) = −ln ∫ p^s·q^(1−s), whose peak is its Chernoff information. With x_z the mean of c
over the schedule of the available set z, maximum likelihood confuses a pair with the exponent

    max over s of  −ln Σ_z α_z·exp(−x_z).

With outages that is less than the mean Σ α_z·x_z, because a run of outages is itself a way to err.

**A test.** Follow one schedule while the outages so far are typical, and otherwise fall back on one
that ignores the budgets. That happens with a vanishing chance, so the budgets still hold in the
mean. An error takes typical slots under the first schedule, and then any slots under the second. So
at each s its exponent is the lesser of the first one's mean and the second one's exponent above.
That is concave in the schedules and in s, but not in both, so the search takes turns.

**An upper bound.** Give every reading its own best s. No test beats the best mean, since outages
are typical nearly always. Nor, for any weights on the pairs, does it beat the exponent of taking
the readings of most weight in every slot, whatever they cost.
"""

from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import replace
from functools import cache, partial
from itertools import compress
from typing import NamedTuple

import numpy as np
from scipy import sparse
from scipy.optimize.elementwise import find_minimum

from regionlab.model.assumptions import usable_parts
from regionlab.model.coordinates import coordinate_count, expand, observable_availability
from regionlab.model.law import Law
from regionlab.model.model import Model, Selection
from regionlab.model.policy import (
    FrequencyPolicy,
    Policy,
    PriorityPolicy,
    priority_policy,
    set_probability,
)
from regionlab.model.surrogate import Tables, with_tables
from regionlab.model.values import Floats, Ints
from regionlab.programs.constraints import AddedConstraints
from regionlab.programs.optima import achievable_set
from regionlab.programs.oracles.choice import OracleMaker
from regionlab.programs.oracles.protocol import Pairs
from regionlab.support.errors import SolverError
from regionlab.support.progress import report_progress

# Bounds that agree to this share have met, and a turn that gains less is the last.
MET = 1e-6
MAX_TURNS = 6
# Coordinates × pairs up to which the search itself allows for runs of outages.
MAX_CONIC_ENTRIES = 20_000
# Below this exponent, a conic solver's error would pass `MET`.
FAINTEST_CONIC = 2e-3
# In the search, a reading that settles a pair for good counts as this many times the best other.
DECISIVE = 1e3
# How many of the weakest pairs are each tried alone for the upper bound.
BOUNDING_PAIRS = 6
# Of the thousands of pairs of states few bind, so they join a program this many at a time.
WORKING_PAIRS = 300
# c jumps at 0 and 1 where one law allows what the other does not, so the search stays inside.
EDGE = 1e-11
# Where c is first tried, to bracket its peak.
GRID = np.array([EDGE, 100 * EDGE, 0.5, 1 - 100 * EDGE, 1 - EDGE])
# Entries that are searched together. A step has a fixed cost, but keeps dozens of copies of them.
BATCH = 50_000
# Any s gives a true lower bound, so past this many states its search gets only a few steps.
MANY_STATES, FEW_STEPS, MAX_STEPS = 32, 8, 100
TOLERANCES = {"xatol": 1e-9, "xrtol": 0, "fatol": 0, "frtol": 1e-13}
# Past this chance, 1 less it has lost digits.
NEARLY_ALL = 0.999


class FixedLength(NamedTuple):
    """`policy` reaches `exponents`, in nats, with `fallback` where outages are not typical.

    The tables are by [state, state], and `s` has each pair's best s. Two states of one hypothesis
    need not be told apart, so their exponent is infinite.
    """

    exponents: Floats
    s: Floats
    policy: Policy
    fallback: Policy | None
    least: float


def best_fixed_length(maker: OracleMaker) -> tuple[FixedLength, float] | None:
    """The best test found, and an upper bound on any test's least exponent.

    None if a source is known by its divergences alone, which do not determine the answer.
    """
    laws = [part.law for part in usable_parts(maker.model)]
    if not all(law.has_chernoff_exponents for law in laws):
        return None
    report_progress("Searching for the fixed-length test")
    search = _Search(maker, laws)
    best = search.best_for(search.information)
    upper = search.upper_bound(best)
    for s in (best.s, np.full(best.s.shape, 0.5)):
        reached = -np.inf
        for _ in range(MAX_TURNS):
            if best.least >= upper * (1 - MET):
                break
            report_progress(f"Searching for the fixed-length test: {best.least:.3g} nats so far")
            found = search.best_for(_tables_at(s))
            best = max(best, found, key=lambda test: test.least)
            if found.least <= reached * (1 + MET):
                break
            s, reached = found.s, found.least
    return best, max(upper, best.least)


class _Search:
    def __init__(self, maker: OracleMaker, laws: list[Law]) -> None:
        self._model, self._added, self._laws = maker.model, maker.constraints, laws
        self._information, of = chernoff_information(laws), maker.model.hypothesis_of
        self._pairs = [(u, s) for s, u in np.argwhere(of[:, None] > of).tolist()]
        self._places = tuple(np.transpose(self._pairs))
        self._has_outages = observable_availability(maker.model).set_count > 1
        # A rate of 0 allows no reading however seldom, so it stays.
        bans = {name: budget for name, budget in maker.model.budgets.items() if budget.rate == 0}
        self._unbudgeted = maker.model.replace(budgets=bans)

    def information(self, law: Law) -> Floats:
        """Each pair at its own best s."""
        return (self._information if law in self._information else chernoff_information([law]))[law]

    def best_for(self, c: Tables) -> FixedLength:
        """The best test among those that suit readings with these exponents."""
        model, capped = self._model, self._capped(c)
        usual = replace(self._for_the_mean(model, capped)[0], model=model)
        best = _tuned(usual, None)
        if not self._has_outages:
            return best
        fallback, mean, _ = self._for_the_mean(self._unbudgeted, capped)
        is_small = coordinate_count(model) * len(self._pairs) <= MAX_CONIC_ENTRIES
        if is_small and mean > FAINTEST_CONIC and not (self._added and self._added.form):
            # The policy for the mean still gives a true lower bound, should the conic solver fail.
            with suppress(SolverError):
                fallback = _against_outages(fallback.model, self._added, self._pairs)
        if (model.spending(fallback.usage()) <= model.rates).all():
            other = _tuned(replace(fallback, model=model), None)
        else:
            other = _tuned(usual, replace(fallback, model=self._unbudgeted))
        return other if other.least > best.least * (1 + MET / 10) else best

    def upper_bound(self, found: FixedLength) -> float:
        bounds = [self._for_the_mean(self._model, self.information)[1]]
        if self._has_outages:
            duals = self._for_the_mean(self._unbudgeted, self._capped(self.information))[2]
            weakest = np.argsort(found.exponents[self._places])[:BOUNDING_PAIRS]
            tried = [*(np.eye(1, len(duals), pair)[0] for pair in weakest), duals]

            def gain(weights: Floats, law: Law) -> float:
                exponents = self.information(law)[self._places][weights > 0]
                return float(np.average(exponents, weights=weights[weights > 0]))

            bounds += [_greedy(self._unbudgeted, partial(gain, w)) for w in tried if w.any()]
        return min(bounds)

    def _capped(self, c: Tables) -> Tables:
        tables = np.array([c(law) for law in self._laws])
        cap = DECISIVE * (tables[np.isfinite(tables)].max(initial=0) or 1)
        return lambda law: np.minimum(c(law), cap)

    def _for_the_mean(self, model: Model, c: Tables) -> tuple[Policy, float, Floats]:
        """The policy with the best least mean on the bounded pairs, that mean, and the duals."""
        # A source that has no Chernoff exponents is one that can never be read.
        nothing = np.zeros((len(model.states),) * 2)
        tabled = with_tables(model, lambda law: c(law) if law.has_chernoff_exponents else nothing)
        maker = OracleMaker(tabled, constraints=self._added).by_state
        waiting = ~maker.is_unbounded[self._places]
        joining, is_in = np.flatnonzero(waiting)[:WORKING_PAIRS], np.zeros(len(waiting), bool)
        while True:
            is_in[joining], waiting[joining] = True, False
            achievable = achievable_set(maker, [*compress(self._pairs, is_in)])
            policy = achievable.policy(best := achievable.max_min())
            reached = np.where(waiting, policy.exponents()[self._places], np.inf)
            joining = np.argsort(reached)[: min(WORKING_PAIRS, (reached < best.value).sum())]
            if not len(joining):
                duals = np.zeros(len(is_in))
                duals[is_in] = best.duals
                return policy, best.value, duals


def _tables_at(s: Floats) -> Tables:
    return cache(lambda law: law.chernoff_exponents(s))


def _tuned(policy: Policy, fallback: Policy | None) -> FixedLength:
    model, in_any_slots = policy.model, schedule_exponents(fallback or policy)
    rates = policy.selection_rates().items()
    readings = [(rate, part.law) for taken, rate in rates for part in model.selection_laws(taken)]

    def exponents(s: Floats) -> Floats:
        c = _tables_at(s)
        if fallback is None:
            return in_any_slots(c)
        return np.minimum(in_any_slots(c), sum(rate * c(law) for rate, law in readings))

    steps = FEW_STEPS if len(model.states) > MANY_STATES else MAX_STEPS
    s, table = maximize_over_s(exponents, (len(model.states),) * 2, steps)
    table[model.hypothesis_of[:, None] == model.hypothesis_of] = np.inf
    return FixedLength(table, s, policy, fallback, float(table.min()))


def _greedy(model: Model, gain: Callable[[Law], float]) -> float:
    """−ln Σ_z α_z·exp(−x_z), where x_z is the most that any selection gains while z is up."""
    if model.has_priority_policies:
        usable = sorted(usable_parts(model), key=lambda part: -gain(part.law))
        rule = priority_policy(model, [([part.members[0] for part in usable], 1)])
        return float(schedule_exponents(rule)(lambda law: np.full((1, 1), gain(law)))[0, 0])
    listed = expand(model)
    gains, best = np.zeros(len(listed.selections)), np.zeros(len(listed.availability.members))
    for k in np.flatnonzero(listed.affordable):
        gains[k] = sum(gain(part.law) for part in model.selection_laws(listed.selections[k]))
    np.maximum.at(best, listed.set_of, gains[listed.selection_of])
    return float(_soft_least(listed.availability.probabilities, best))


def _against_outages(tabled: Model, added: AddedConstraints | None, pairs: Pairs) -> Policy:
    """Maximize the least of −ln Σ_z α_z·exp(−x_z), with the model's divergences for c."""
    # Imported here, since they are slow to load.
    import cvxpy as cp

    from regionlab.programs.parametric import ConstraintSet, solve

    policies = ConstraintSet(tabled)
    coordinates, least = policies.coordinates, cp.Variable()
    chances, sets = coordinates.availability.probabilities, coordinates.set_of
    constraints = [*policies.constraints, *map(policies.row, (added and added.rows) or ())]
    for pair in pairs:
        gains = coordinates.divergences[coordinates.selection_of, *pair] / chances[sets]
        by_set = sparse.csr_array((gains, (sets, np.arange(len(sets)))), (len(chances), len(sets)))
        constraints.append(cp.log_sum_exp(np.log(chances) - by_set @ policies.frequency) <= -least)
    if not solve(cp.Problem(cp.Maximize(least), constraints)):
        raise SolverError("the solver found no schedule. Try less extreme numbers.")
    policies.settle(curved=True)
    return policies.policy()


def chernoff_information(laws: Sequence[Law]) -> dict[Law, Floats]:
    def stacked(batch: Sequence[Law], s: Floats) -> Floats:
        return np.array([law.chernoff_exponents(own) for law, own in zip(batch, s, strict=True)])

    found, step = dict[Law, Floats](), 1 + BATCH // laws[0].divergences.size if laws else 1
    for batch in (laws[start : start + step] for start in range(0, len(laws), step)):
        shape = (len(batch), *batch[0].divergences.shape)
        found |= zip(batch, maximize_over_s(partial(stacked, batch), shape)[1], strict=True)
    return found


def maximize_over_s(
    function: Callable[[Floats], Floats], shape: tuple[int, ...], steps: int = MAX_STEPS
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
        found = find_minimum(negated, bracket, args=(inside,), tolerances=TOLERANCES, maxiter=steps)
        peaks[inside], highest[inside] = found.x, -found.f_x
    return peaks.reshape(shape), highest.reshape(shape)


def schedule_exponents(policy: Policy) -> Callable[[Tables], Floats]:
    """−ln Σ_z α_z·exp(−x_z) for every pair, as a function of the readings' c."""
    if isinstance(policy, PriorityPolicy) and policy.orders:
        return _by_order(policy)
    model, sets, parts, entries = policy.model, dict[Selection, int](), dict[Law, int](), []
    for choice in policy.choices if isinstance(policy, FrequencyPolicy) else ():
        z = sets.setdefault(model.selection(choice.available), len(sets))
        for part in model.selection_laws(model.selection(choice.select)):
            entries.append((z, parts.setdefault(part.law, len(parts)), choice.frequency))
    chances = np.array([set_probability(model, up) for up in sets])
    # Sparse, so that an infinite c is never multiplied by 0. The last row is the idle sets.
    schedule = sparse.dok_array((len(sets) + 1, len(parts)))
    for z, position, rate in entries:
        schedule[z, position] += rate / chances[z]
    idle = 0 if len(sets) == observable_availability(model).set_count else max(1 - chances.sum(), 0)
    rows, chances = schedule.tocsr(), np.append(chances, idle)

    def exponents(c: Tables) -> Floats:
        tables = [c(law) for law in parts]
        count = len(tables[0]) if tables else len(model.states)
        by_set = rows @ np.reshape(tables, (len(parts), count**2))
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
