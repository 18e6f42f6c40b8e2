"""Whatever the rule chose, and whatever is up, a run keeps its rates.

A rule balances a budget over the sets of sources that the model expects to be up. If dear sources
are up more often than that, it would overspend. So each run keeps an account of what the rule would
spend on average, given the sets that were in fact up. Where that would pass the rate by more than
the `LEEWAY`, readings are skipped at random. The rule's own random choices do not enter the
account, so a model with no outages is never slowed.
"""

from typing import Any, NamedTuple

import numpy as np

from regionlab.model.model import Model
from regionlab.model.values import Floats
from regionlab.sequential.limits import Charges, charges, spent
from regionlab.sequential.loops import Ragged, step
from regionlab.sequential.sampling.budgets import binding_rows
from regionlab.sequential.sampling.sampler import Situation

# How far a run may be ahead of a rate for good, as a share of it.
LEEWAY = 0.075
# Under the model's own outages a run is often further ahead for a while, and each reading that is
# skipped costs time. So it may borrow this many of a budget's dearest readings, and repays them as
# it nears its end.
LOAN = 6.0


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
    """None where outages cannot make a built-in rule overspend."""
    costs, norms = binding_rows(model)
    if not len(costs) or model.availability.set_count == 1:
        return None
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
    for entry in range(len(members.entries)):
        account[members.entries[entry]] += expected[members.entries[entry]]
        expected[members.entries[entry]] = 0.0
    return count
