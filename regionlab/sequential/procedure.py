"""A sequential test, written out in full: what to sample, and when to stop."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from regionlab.model import values
from regionlab.model.model import Model
from regionlab.model.policy import Policy, policy_from_json
from regionlab.model.values import Floats
from regionlab.sequential.readings import require_readings
from regionlab.sequential.report import procedure_report
from regionlab.support.displayed import Displayed, Report
from regionlab.support.errors import InputError, located
from regionlab.support.files import finite_or_none
from regionlab.support.text import short_list


@dataclass(frozen=True)
class Exploration:
    """While `leader` is the likeliest but less than `lead` nats ahead of `rival`, follow `policy`.

    Hypotheses are positions in `Model.hypotheses`. An infinite lead means until ruled out.

    last: only while no other rival is short of its threshold.
    """

    leader: int
    rival: int
    lead: float
    policy: Policy
    last: bool = False


@dataclass(frozen=True, eq=False, init=False, repr=False)
class SequentialTest(Displayed):
    """With S[m, θ] the log-likelihood ratio of m against θ, in each slot:

    1. The likeliest hypothesis leads; the first in model order wins a tie.
    2. Follow the leader's policy, unless an exploration applies. The nearest rival's goes first.
    3. Declare the first m with S[m, θ] ≥ thresholds[m, θ] for every θ.

    So m is declared under θ with probability at most exp(−thresholds[m, θ]). Every policy meets
    the budgets slot by slot, so constraint (3) holds whenever E[τ] ≤ T.

    thresholds: a [declared, truth] table in nats, or one number for every pair.
    guesses: ignore all this, and declare a hypothesis at random after one idle slot.
    """

    model: Model
    policies: tuple[Policy, ...]
    thresholds: Floats
    explorations: tuple[Exploration, ...]
    guesses: bool

    def __init__(
        self,
        model: Model,
        policies: Sequence[Policy],
        thresholds: Any,
        *,
        explorations: Sequence[Exploration] = (),
        guesses: bool = False,
    ) -> None:
        count = len(model.hypotheses)
        require_readings(model)
        table = values.numbers("thresholds", thresholds, dimensions=(0, 2), infinite=True)
        if table.ndim and table.shape != (count, count):
            raise InputError(f"thresholds: give {count} rows of {count}, as [declared, truth].")
        for exploration in explorations:
            exploration.policy.require_feasible()
        vars(self).update(
            model=model,
            policies=feasible_policies(model, policies),
            thresholds=np.where(np.eye(count, dtype=bool), 0, table),
            explorations=tuple(explorations),
            guesses=guesses,
        )

    @property
    def modes(self) -> tuple[Policy, ...]:
        """Every policy that may run: the leaders' and then the explorations'."""
        return self.policies + tuple(exploration.policy for exploration in self.explorations)

    def to_json(self) -> dict[str, Any]:
        """Null stands for an infinite threshold or lead."""
        names = self.model.hypotheses
        return {
            "policies": [policy.to_json() for policy in self.policies],
            "thresholds": [[*map(finite_or_none, row)] for row in self.thresholds],
            "explorations": [
                {
                    "leader": names[each.leader],
                    "rival": names[each.rival],
                    "lead": finite_or_none(each.lead),
                    "policy": each.policy.to_json(),
                    "last": each.last,
                }
                for each in self.explorations
            ],
            "guesses": self.guesses,
        }

    @classmethod
    def from_json(cls, model: Model, document: Mapping[str, Any]) -> "SequentialTest":
        explorations = [
            Exploration(
                *model.pair_index((each["leader"], each["rival"])),
                np.inf if each["lead"] is None else values.number("lead", each["lead"]),
                policy_from_json(model, each["policy"]),
                bool(each.get("last")),
            )
            for each in document["explorations"]
        ]
        return cls(
            model,
            [policy_from_json(model, rows) for rows in document["policies"]],
            [[np.inf if h is None else h for h in row] for row in document["thresholds"]],
            explorations=explorations,
            guesses=bool(document["guesses"]),
        )

    def _report(self) -> Report:
        return procedure_report(self)

    def _summary(self) -> str:
        return short_list(self.model.hypotheses)


def own_exponents(policies: Sequence[Policy]) -> Floats:
    """e*[m, θ], with each hypothesis served by its own policy."""
    return np.array([policy.exponents()[m] for m, policy in enumerate(policies)])


def feasible_policies(model: Model, policies: Sequence[Policy]) -> tuple[Policy, ...]:
    """One policy of this model for each hypothesis, each a point of C."""
    count = len(model.hypotheses)
    if not isinstance(policies, Sequence) or len(policies) != count:
        raise InputError(f"policies: give a list of {count}, one per hypothesis in model order.")
    for name, policy in zip(model.hypotheses, policies, strict=True):
        with located(f"policies, {name!r}"):
            if not isinstance(policy, Policy):
                raise InputError("this is not a Policy. Take one from `optimize` or a region.")
            if policy.model is not model and policy.model != model:
                raise InputError("it was made for another model. Compute it for this one.")
            policy.require_feasible()
    return tuple(policies)
