"""The engineer's question: the quickest test that meets given error probabilities."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from regionlab.model import values
from regionlab.model.assumptions import axis_kinds
from regionlab.model.model import Model
from regionlab.model.values import Floats
from regionlab.region.queries.solve import PairValues, optimize, pair_table
from regionlab.sequential.measurement import as_given, asymptotic_times, measure
from regionlab.sequential.pace import Pace
from regionlab.sequential.procedure import SequentialTest
from regionlab.sequential.readings import require_readings
from regionlab.sequential.report import design_report
from regionlab.sequential.result import Simulation
from regionlab.sequential.runs import Runner, slot_cap
from regionlab.sequential.targets import UnreachableError
from regionlab.support.displayed import Displayed, Report
from regionlab.support.errors import InputError
from regionlab.support.progress import Progress, silent

# One probability for every pair; or by pair, where the key "*" stands for the pairs left out.
Errors = float | PairValues
OTHER_PAIRS = "*"
# At moderate errors a run overshoots its thresholds, and spends time behind wrong leaders.
EXTRA_SLOTS = 10
# A policy for each last rival makes M² policies, which is too many to store past this M.
MOST_HYPOTHESES_TO_FINISH = 12


@dataclass(frozen=True, eq=False, kw_only=True)
class Design(Displayed):
    """A test that meets the error probabilities, and what it takes.

    errors: the probabilities asked for, by [declared, truth].
    asymptotic_time: by truth, ln(1/δ) over the exponent. `simulation` has the real figures.
    """

    errors: Floats
    asymptotic_time: Floats
    simulation: Simulation

    @property
    def test(self) -> SequentialTest:
        return self.simulation.test

    @property
    def notes(self) -> tuple[str, ...]:
        return self.simulation.notes

    def to_json(self) -> dict[str, Any]:
        document = self.simulation.to_json()
        for row in document["errors"]:
            pair = self.test.model.pair_index((row["declared"], row["truth"]))
            row["allowed_probability"] = float(self.errors[pair])
        return document | {
            "format": "regionlab.design/1",
            "asymptotic_time": self.asymptotic_time.tolist(),
        }

    def __repr__(self) -> str:
        times = ", ".join(f"{r.truth}: {r.time.mean:.4g}" for r in self.simulation.truths)
        return f"<Design with mean stopping times {times}>"

    def _report(self) -> Report:
        return design_report(self)


def design(
    model: Model,
    error: Errors,
    *,
    trials: int | None = None,
    seed: int | np.random.Generator = 0,
    client: Any = None,
    cores: int | None = None,
    progress: Progress = silent,
) -> Design:
    """The test of `design_test`, with its time and cost simulated. See `simulate` for the rest."""
    runner = Runner(trials=trials, seed=seed, client=client, cores=cores, progress=progress)
    errors = _error_table(model, error)
    test = design_test(model, errors)
    asymptotic = asymptotic_times(test)
    slots = float(asymptotic.max()) + EXTRA_SLOTS
    # Small thresholds are soon reached by chance, but a run may then wait for one rare reading.
    truths = measure(test, slots, 10 * slot_cap(slots), runner)
    simulation = as_given(test, max(runs.time.mean for runs in truths), truths, runner)
    return Design(errors=errors, asymptotic_time=asymptotic, simulation=simulation)


def design_test(model: Model, error: Errors) -> SequentialTest:
    """The test that errs at most this often, in the least expected time within the budgets.

    Its thresholds are ln(1/δ). Each policy goes as far as it can along the ray through them,
    which is the least time as δ → 0, and the last rival left is finished off by the fastest one.
    `error` is one δ for all pairs, or a mapping such as {"*": 1e-3, "ok|leak": 1e-9}. A δ of 1
    waives a pair.
    """
    require_readings(model)
    thresholds = np.abs(np.log(_error_table(model, error)))
    separated, unbounded = axis_kinds(model)
    for m, theta in np.argwhere((thresholds > 0) & ~separated):
        one, other = model.hypotheses[m], model.hypotheses[theta]
        raise UnreachableError(
            f"nothing that can be sampled separates {one!r} from {other!r}. Add a source or a "
            f'budget, or waive both errors with "{one}|{other}=1" and "{other}|{one}=1".'
        )
    pace = Pace(model, thresholds)
    point = optimize(pace.capped_model, "ray", weights=thresholds)
    policies = [replace(policy, model=model) for policy in point.policies]
    slots = asymptotic_times(SequentialTest(model, policies, thresholds))
    # The ray already counts on readings that rule a rival out, so they need no exploration.
    explorations = [*pace.plan(policies, slots, np.zeros_like(unbounded)).explorations]
    if len(policies) <= MOST_HYPOTHESES_TO_FINISH:
        explored = {(each.leader, each.rival) for each in explorations}
        explorations += [e for e in pace.finishes(policies) if (e.leader, e.rival) not in explored]
    return SequentialTest(model, policies, thresholds, explorations=explorations)


def _error_table(model: Model, error: Errors) -> Floats:
    """δ by [declared, truth], with 1 on the diagonal."""
    given: Any = error if isinstance(error, Mapping) or np.ndim(error) else {OTHER_PAIRS: error}
    default = 0.0
    if isinstance(given, Mapping) and OTHER_PAIRS in given:
        default = values.number("error", given[OTHER_PAIRS])
        _require_probability(default)
        given = {pair: chance for pair, chance in given.items() if pair != OTHER_PAIRS}
    table = pair_table(model, "error", given)
    named = ~np.eye(len(table), dtype=bool)
    if isinstance(given, Mapping):
        named = pair_table(model, "error", dict.fromkeys(given, 1)) > 0
    _require_probability(table[named])
    table[~named] = default
    np.fill_diagonal(table, 1)
    for m, theta in np.argwhere(table == 0):
        raise InputError(
            f"error: {model.hypotheses[m]}|{model.hypotheses[theta]} has no probability. Give one "
            f'for all other pairs: --error 1e-3, or the key "{OTHER_PAIRS}" in Python.'
        )
    if (table == 1).all():
        raise InputError("error: every probability is 1, so no test is needed. Ask for less.")
    return table


def _require_probability(chance: Any) -> None:
    remedy = "Give a probability above 0 and at most 1, such as 1e-3."
    values.require("error", chance, (chance > 0) & (chance <= 1), remedy)
