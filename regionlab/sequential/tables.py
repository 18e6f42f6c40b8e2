"""A test and its model as the flat arrays that the kernel reads."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from regionlab.model import laws
from regionlab.model.availability import IndependentAvailability
from regionlab.model.model import Group
from regionlab.model.policy import Policy, PriorityPolicy, priority_policy
from regionlab.model.values import Floats
from regionlab.sequential import kernel, readings
from regionlab.sequential.procedure import SequentialTest
from regionlab.support.errors import TooLargeError

# Past this a count no longer fits a float exactly.
MAX_POISSON_RATE = 1e15
# A share of the slots that only rounding leaves idle.
ROUNDING = 1e-12


class _Rule(NamedTuple):
    """Take the first `limit` entries that are up. An entry is a part and its chance of being up."""

    probability: float
    limit: int
    entries: list[tuple[Group, float]]


class _Block(NamedTuple):
    """One part's share of `kernel.Readings`."""

    family: int
    size: int
    parameters: Floats | float
    rows: Floats


def action_tables(test: SequentialTest) -> tuple[kernel.Actions, list[Group]]:
    """The tables, and the independent parts that they number."""
    by_mode = [_with_idling(_rules(policy)) for policy in test.modes]
    rules = [rule for mode in by_mode for rule in mode]
    entries = [entry for rule in rules for entry in rule.entries]
    parts = {part.members: part for part, _ in entries}
    numbers = {members: number for number, members in enumerate(parts)}
    actions = kernel.Actions(
        rule_starts=_starts([len(mode) for mode in by_mode]),
        cumulative=np.concatenate([np.cumsum([r.probability for r in mode]) for mode in by_mode]),
        limits=np.array([rule.limit for rule in rules], dtype=np.int64),
        entry_starts=_starts([len(rule.entries) for rule in rules]),
        parts=np.array([numbers[part.members] for part, _ in entries], dtype=np.int64),
        chances=np.array([chance for _, chance in entries], dtype=float),
    )
    return actions, list(parts.values())


def _rules(policy: Policy) -> list[_Rule]:
    """Availability says nothing of the truth, so only the law of the selection matters."""
    model = policy.model
    if isinstance(policy, PriorityPolicy):
        orders = [([*map(model.source_index, o.priority)], o.probability) for o in policy.orders]
        if isinstance(model.availability, IndependentAvailability):
            chances, limit = model.availability.chances, model.max_sources or 0
            return [
                _Rule(share, limit, [(model.part(source), chances[source]) for source in order])
                for order, share in orders
            ]
        policy = priority_policy(model, orders)
    return [
        _Rule(rate, len(selection), [(part, 1.0) for part in model.selection_laws(selection)])
        for selection, rate in policy.selection_rates().items()
    ]


def _with_idling(rules: list[_Rule]) -> list[_Rule]:
    idle = 1.0 - sum(rule.probability for rule in rules)
    return [*rules, _Rule(idle, 0, [])] if idle > ROUNDING else rules


def _starts(lengths: Sequence[int]) -> np.ndarray:
    return np.cumsum([0, *lengths], dtype=np.int64)


def reading_tables(parts: Sequence[Group], truth: int, hypotheses: int) -> kernel.Readings:
    blocks = [_block(part.law, truth) for part in parts]
    return kernel.Readings(
        families=np.array([block.family for block in blocks], dtype=np.int64),
        starts=_starts([len(block.rows) for block in blocks]),
        sizes=np.array([block.size for block in blocks], dtype=np.int64),
        parameters=np.concatenate([[], *(np.resize(b.parameters, len(b.rows)) for b in blocks)]),
        rows=np.vstack([np.zeros((0, hypotheses)), *(b.rows for b in blocks)]).copy(order="C"),
    )


def _block(law: laws.Law, truth: int) -> _Block:
    """The rows are relative to the truth, so nothing cancels."""
    if isinstance(law, readings.FINITE_LAWS):
        table = readings.outcome_table(law)
        table = table[:, table[truth] > 0]
        with np.errstate(divide="ignore"):
            ratios = np.log(table) - np.log(table[truth])
        return _Block(kernel.FINITE, table.shape[1], table[truth].cumsum(), ratios.T)
    if isinstance(law, laws.Poisson | laws.Exponential):
        rate = law.rate[truth]
        with np.errstate(divide="ignore"):
            # A Poisson rate of 0 gives only counts of 0, whose slope is never used.
            logs = np.log(law.rate / (rate or 1))
        if isinstance(law, laws.Exponential):
            return _Block(kernel.EXPONENTIAL, 1, rate, np.array([logs, rate - law.rate]))
        if rate > MAX_POISSON_RATE:
            raise TooLargeError(
                f"a Poisson rate of {rate:g} is past the simulator's limit of "
                f"{MAX_POISSON_RATE:g}. Describe that source as Gaussian."
            )
        return _Block(kernel.POISSON, 1, rate, np.array([rate - law.rate, logs]))
    assert isinstance(law, laws.Gaussian | laws.JointGaussian)
    mean, factors = readings.gaussian_factors(law)
    shifts = np.linalg.solve(factors, (mean[truth] - mean)[..., None])
    whitened = np.concatenate([shifts, np.linalg.solve(factors, factors[truth][None])], axis=2)
    determinants = readings.log_determinants(factors)
    rows = np.vstack([determinants[truth] - determinants, whitened.reshape(len(mean), -1).T])
    return _Block(kernel.GAUSSIAN, law.width, 0.0, rows)


def stopping_tables(
    test: SequentialTest, slot_cap: int, *, step: Floats | None = None, rungs: int = 1
) -> kernel.Stopping:
    """The test's own thresholds are the lowest rung."""
    leads = np.full(test.thresholds.shape, -np.inf)
    modes, lasts = np.zeros(leads.shape, dtype=np.int64), np.zeros(leads.shape, dtype=bool)
    for mode, each in enumerate(test.explorations, start=len(test.policies)):
        pair = each.leader, each.rival
        leads[pair], modes[pair], lasts[pair] = each.lead, mode, each.last
    step = np.zeros(leads.shape) if step is None else np.ascontiguousarray(step)
    lowest = np.ascontiguousarray(test.thresholds)
    return kernel.Stopping(lowest, step, rungs, leads, modes, lasts, slot_cap)
