"""The best random action whose expected cost is within every budget, found afresh in each slot.

This is a small linear program. A *column* is the response "take the action of the highest worth
net of these shadow prices, whatever is up". The program mixes columns, with one row for each budget
and a last row that keeps their chances within 1. It is solved by the revised simplex method with
column generation: the best response to the current duals is the column that enters.

Only the worths change from slot to slot, so the last slot's mix is a feasible start, and so is
every later mix. The expected cost of a slot is therefore within the rates even if the search is
cut short. By Wald's identity, mean spending is at most rate × mean time, under every truth.

A rule balances a budget over the sets of sources that the model expects to be up. If dear sources
are up more often than that, it would overspend. So each run keeps an account of what the rule would
spend on average, given the sets that were in fact up. Where that would pass the rate by more than
the `LEEWAY`, readings are skipped at random. The rule's own random choices do not enter the
account, so a model with no outages is never slowed.
"""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

from regionlab.model.availability import IndependentAvailability
from regionlab.model.budget import budget_rows
from regionlab.model.model import Group, Model
from regionlab.model.values import Bools, Floats, Ints
from regionlab.sequential.limits import Charges, case_draws, charges, spent
from regionlab.sequential.loops import Ragged, members_of, step, totals_by_part
from regionlab.sequential.sampling.actions import Actions, best_action, best_in_order
from regionlab.sequential.sampling.sampler import Situation, expect
from regionlab.support.tolerances import ACCURACY, ROUNDING

# Up to this many sets that can be up, a slot is planned over all of them.
MAX_AVAILABLE_SETS = 64
MAX_ROWS = 12
# The search ends when a column would add less than this share to the slot's worth.
ENOUGH = 1e-3
# The inverse is updated in place, so the mix is built anew before rounding can add up.
PIVOTS_BEFORE_RESTART = 500
# How far a run may be ahead of a rate for good, as a share of it.
LEEWAY = 0.075
# Under the model's own outages a run is often further ahead for a while, and each reading that is
# skipped costs time. So it may borrow this many of a budget's dearest readings, and repays them as
# it nears its end.
LOAN = 6.0


class Program(NamedTuple):
    """What does not change from slot to slot.

    Attributes:
        costs: By [part, row], as a share of the row's rate.
        chances: By source, where the best few of independent sources are taken. Else empty.
        sets, set_chances: Otherwise the sets that can be up. If these are empty too, there are too
            many, and the budgets are met for the set that is up.
    """

    actions: Actions
    members: Ragged
    costs: Floats
    chances: Floats
    sets: Bools
    set_chances: Floats
    everything: Bools


class Basis(NamedTuple):
    """The current mix, with one place for each row, and room to work in.

    Attributes:
        is_column: By place, whether it holds a column, as opposed to a row's slack.
        shares: By place, the column's chance or the size of the slack.
        net_worths: By [place, part], what the column maximizes. The last is the entering one.
        rates: Likewise, how often the column reads each part.
        inverse: Of the basis matrix.
        pivots_left: One number: how long this basis may still be used.
        column, direction: The entering column, and the inverse times it.
    """

    is_column: Bools
    shares: Floats
    net_worths: Floats
    rates: Floats
    inverse: Floats
    pivots_left: Ints
    duals: Floats
    column: Floats
    direction: Floats
    taken: Floats


def binding_rows(model: Model) -> tuple[Floats, Floats]:
    """The rows that some action could break: by [row, source] the cost as a share of the rate, and
    by row the norm."""
    rows = budget_rows(model)
    shares = rows.costs / rows.rates[:, None]
    dearest = np.sort(shares, axis=1)[:, len(model.sources) - model.most_at_once :].sum(axis=1)
    can_bind = dearest > 1 + ROUNDING
    return shares[can_bind], rows.norms[can_bind]


def is_priced(model: Model) -> bool:
    """Such a model gets prices, a program and a pace, even with no rows in them, so that all
    share one compiled loop."""
    return bool(model.budgets or case_draws(model, model.readings))


def is_exact(model: Model, rows: Floats) -> bool:
    """Whether the program gives up nothing of what the budgets allow."""
    is_small = _is_ordered(model) or model.availability.set_count <= MAX_AVAILABLE_SETS
    return model.is_polyhedral and len(rows) <= MAX_ROWS and is_small


def _is_ordered(model: Model) -> bool:
    return model.has_priority_policies and isinstance(model.availability, IndependentAvailability)


def program_of(
    model: Model, actions: Actions, parts: Sequence[Group], rows: Floats
) -> tuple[Program, Basis]:
    """A curved budget is charged its plain sum, which is never less than its norm."""
    costs = totals_by_part(parts, rows.T)
    if len(rows) > MAX_ROWS:  # One row that implies them all.
        costs = costs.max(axis=1, keepdims=True)
    chances, sets, set_chances = np.zeros(0), np.zeros((0, 0), dtype=bool), np.zeros(0)
    if _is_ordered(model):
        chances = np.array(model.availability.chances)
    elif model.availability.set_count <= MAX_AVAILABLE_SETS:
        listed = model.availability.listed()
        sets, set_chances = np.array(listed.sets, order="C"), np.array(listed.probabilities)
    size = costs.shape[1] + 1
    basis = Basis(
        is_column=np.zeros(size, dtype=bool),
        shares=np.zeros(size),
        net_worths=np.zeros((size + 1, len(parts))),
        rates=np.zeros((size + 1, len(parts))),
        inverse=np.zeros((size, size)),
        pivots_left=np.zeros(1, dtype=np.int64),
        duals=np.zeros(size),
        column=np.zeros(size),
        direction=np.zeros(size),
        taken=np.zeros(actions.limit),
    )
    costs, everything = np.ascontiguousarray(costs), np.ones(len(model.sources), dtype=bool)
    program = Program(actions, members_of(parts), costs, chances, sets, set_chances, everything)
    return program, basis


@step
def draw_column(
    program: Program, basis: Basis, worth: Floats, state: Situation, random: Any
) -> bool:
    """Replace the worths by those of the column that is drawn. Gives False for an idle slot."""
    size, shares, is_column = len(basis.shares), basis.shares, basis.is_column
    is_known = len(program.chances) + len(program.set_chances) > 0
    over_outages = is_known and state.as_modelled and not state.has_run_out
    if not over_outages or basis.pivots_left[0] <= 0:
        _restart(basis)
    for _ in range(4 * size + 8):
        if not _find_entering(program, basis, worth, state.up, over_outages, state.chosen):
            break
        _pivot(basis)
    if not over_outages:  # This mix is for this slot's sources only.
        basis.pivots_left[0] = 0
    draw, is_busy = random.random(), not over_outages
    for place in range(size):
        if is_column[place]:
            net_worth = basis.net_worths[place]
            if draw >= 0:
                draw -= shares[place]
                is_busy = draw < 0
                for part in range(len(worth)):
                    worth[part] = net_worth[part]
            if len(state.expected):
                count = best_action(program.actions, net_worth, state.up, state.chosen)
                for position in range(count):
                    expect(program.members, state.chosen[position], shares[place], state.expected)
    return is_busy


@step
def _restart(basis: Basis) -> None:
    """The mix that always idles."""
    basis.pivots_left[0] = PIVOTS_BEFORE_RESTART
    for place in range(len(basis.shares)):
        basis.is_column[place], basis.shares[place] = False, 1.0
        for row in range(len(basis.shares)):
            basis.inverse[place, row] = 1.0 if place == row else 0.0


@step
def _worth_of(rates: Floats, worth: Floats) -> float:
    total = 0.0
    for part in range(len(rates)):
        if rates[part] > 0:  # A forbidden part is worth minus infinity.
            total += rates[part] * worth[part]
    return total


@step
def _find_entering(
    program: Program, basis: Basis, worth: Floats, up: Bools, over_outages: bool, order: Ints
) -> bool:
    """Fill in `basis.column` with a slack or a response that improves the mix, if there is one."""
    size, duals, column = len(basis.shares), basis.duals, basis.column
    for row in range(size):
        duals[row] = column[row] = 0.0
    value = 0.0
    for place in range(size):
        if basis.is_column[place]:
            objective = _worth_of(basis.rates[place], worth)
            value += objective * basis.shares[place]
            for row in range(size):
                duals[row] += objective * basis.inverse[place, row]
    net_worth, rates = basis.net_worths[size], basis.rates[size]
    for part in range(len(rates)):
        net_worth[part], rates[part] = worth[part], 0.0
        for row in range(size - 1):
            net_worth[part] -= duals[row] * program.costs[part, row]
    for row in range(size):
        if duals[row] < -ENOUGH * abs(value):
            column[row] = 1.0
            return True
    if over_outages and len(program.chances):
        length = best_in_order(net_worth, program.everything, len(order), order)
        _priority_rates(order, length, program.chances, basis.taken, rates)
    else:
        for z in range(len(program.set_chances) if over_outages else 1):
            there = program.sets[z] if over_outages else up
            for position in range(best_action(program.actions, net_worth, there, order)):
                rates[order[position]] += program.set_chances[z] if over_outages else 1.0
    reduced_cost = _worth_of(rates, net_worth) - duals[size - 1]
    if not reduced_cost > ENOUGH * abs(value):
        return False
    column[size - 1] = 1.0
    for part in range(len(rates)):
        for row in range(size - 1):
            column[row] += rates[part] * program.costs[part, row]
    return True


@step
def _priority_rates(
    order: Ints, length: int, chances: Floats, taken: Floats, rates: Floats
) -> None:
    """How often each source is among the first few of `order` that are up."""
    room = 1.0  # `taken` is the law of how many are taken so far, while there is room for more.
    for count in range(len(taken)):
        taken[count] = 0.0 if count else 1.0
    for position in range(length):
        chance = chances[order[position]]
        rates[order[position]], room = chance * room, 0.0
        for count in range(len(taken) - 1, -1, -1):
            one_fewer = taken[count - 1] if count else 0.0
            taken[count] += chance * (one_fewer - taken[count])
            room += taken[count]


@step
def _pivot(basis: Basis) -> None:
    """The ratio test gives the entering column the place that it empties first."""
    size, inverse, direction = len(basis.shares), basis.inverse, basis.direction
    leaving, room = -1, np.inf
    for place in range(size):
        direction[place] = scale = 0.0
        for row in range(size):
            direction[place] += inverse[place, row] * basis.column[row]
            scale += abs(inverse[place, row] * basis.column[row])
        if direction[place] > ACCURACY * scale:
            allowed = max(basis.shares[place], 0.0) / direction[place]
            if allowed < room:
                leaving, room = place, allowed
    basis.pivots_left[0] -= 1
    if leaving < 0:  # The program is bounded, so only rounding leads here.
        _restart(basis)
        return
    for row in range(size):
        inverse[leaving, row] /= direction[leaving]
    for place in range(size):
        if place != leaving:
            basis.shares[place] -= room * direction[place]
            for row in range(size):
                inverse[place, row] -= direction[place] * inverse[leaving, row]
    basis.shares[leaving], basis.is_column[leaving] = room, False
    for part in range(len(basis.rates[size])):
        basis.net_worths[leaving, part] = basis.net_worths[size, part]
        basis.rates[leaving, part] = basis.rates[size, part]
        basis.is_column[leaving] |= basis.rates[size, part] > 0


class Pace(NamedTuple):
    """The budgets that can bind, scaled to a rate of 1.

    Attributes:
        loans: By row, the most that a run may borrow.
        aim: By [state, rival state], the lead at which a run ends.
        skips_slots: Whether to skip a whole selection, since a part of it may be no action.
    """

    rows: Charges
    loans: Floats
    aim: Floats
    skips_slots: bool


def pace_of(model: Model, aim: Floats) -> Pace | None:
    """It has no rows where outages cannot make a built-in rule overspend."""
    if not is_priced(model):
        return None
    costs, norms = binding_rows(model)
    if model.availability.set_count == 1:
        costs, norms = costs[:0], norms[:0]
    loans = LOAN * costs.max(axis=1).clip(1)
    return Pace(charges(costs, norms), loans, aim, model.max_sources is None)


@step
def _share_of_loan(aim: Floats, state: Situation) -> float:
    """The square of the share of the run that is still to come, roughly."""
    share = 0.0
    for rival in range(len(aim)):
        if aim[rival] > 0:
            share = max(share, 1 - (state.scores[state.leader] - state.scores[rival]) / aim[rival])
    for source in range(len(state.left)):
        if state.left[source] < np.inf:
            share = min(share, state.left[source] / (state.left[source] + state.used[source] + 1))
    return share * share


@step
def keep_pace(pace: Pace | None, members: Ragged, state: Situation, count: int, random: Any) -> int:
    """Gives how many of the `count` chosen parts are kept."""
    if pace is None:
        return count
    rows, account, expected, slots = pace.rows, state.account, state.expected, state.slots + 1.0
    starts, sources = rows.sources.starts, rows.sources.entries
    for row in range(len(rows.norms)):
        after = spent(rows, row, account, expected)
        if after <= slots * (1 + LEEWAY):
            continue
        loan = pace.loans[row] * _share_of_loan(pace.aim[state.leader], state)
        allowed = slots + max(LEEWAY * slots, min(pace.loans[row], LEEWAY * slots + loan))
        if after <= allowed:
            continue
        before = spent(rows, row, account)
        kept = (allowed - before) / (after - before) if before < allowed else 0.0
        for entry in range(starts[row], starts[row + 1]):
            expected[sources[entry]] *= kept
        if count > 0 and random.random() >= kept:
            chosen, count = count, 0
            for position in range(chosen):
                part, is_skipped = state.chosen[position], pace.skips_slots
                for entry in range(members.starts[part], members.starts[part + 1]):
                    is_skipped |= rows.costs[row, members.entries[entry]] > 0
                state.chosen[count] = part
                count += not is_skipped
    for entry in range(len(members.entries) if len(expected) else 0):
        account[members.entries[entry]] += expected[members.entries[entry]]
        expected[members.entries[entry]] = 0.0
    return count
