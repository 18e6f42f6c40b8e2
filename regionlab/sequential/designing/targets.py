"""What a simulation aims at: target exponents, and policies that reach them."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from regionlab.analysis.queries.answers import Achievability, OperatingPoint
from regionlab.analysis.queries.solve import check, exponent_table, optimize
from regionlab.model import values
from regionlab.model.assumptions import axis_kinds
from regionlab.model.model import Model
from regionlab.model.pairs import PairValues
from regionlab.model.policy import Policy
from regionlab.model.policy_by_state import policy_from_json
from regionlab.model.values import Floats
from regionlab.programs.units import per_nat
from regionlab.sequential.catalogue import PolicyLike, feasible_policies
from regionlab.sequential.sampling.policies import own_exponents
from regionlab.sequential.states import over_states, states_as_hypotheses
from regionlab.support.errors import InputError, RegionlabError, located
from regionlab.support.files import PathLike, read_json
from regionlab.support.spelling import option

FILE_FORMATS = ("regionlab.operating-point/1", "regionlab.achievability/1")
# The accuracy of the least accurate solver behind `optimize` and `check`.
SHORTFALL = 1e-6

Target = OperatingPoint | Achievability | PairValues


class UnreachableError(RegionlabError):
    """No test can do what was asked. The command line exits with 1, not 2."""


@dataclass(frozen=True, eq=False)
class Aim:
    """`exponents` are in nats, by [declared, truth]. `policies` are by state."""

    exponents: Floats
    policies: tuple[Policy, ...]

    def with_fresh_cases(self) -> "Aim":
        """The same, on a model that takes each slot for a fresh case, as exponents need."""
        model = self.policies[0].model
        if not model.limits_readings:
            return self
        model = model.replace(readings=None)
        return Aim(self.exponents, tuple(replace(each, model=model) for each in self.policies))


def aim_at(
    model: Model,
    target: Target | None,
    policies: Sequence[PolicyLike] | PolicyLike | None,
    *,
    force: bool = False,
) -> Aim:
    """The target defaults to what the policies give, and both to the max-min point."""
    model.require_readings()
    if target is None and policies is None:
        target = optimize(model)
    if isinstance(target, OperatingPoint | Achievability):
        point = target if isinstance(target, OperatingPoint) else target.point
        # The policy for one state need not serve the others.
        if policies is None and not any(part.state for part in point):
            policies = point.policies
        asked = point.exponents if isinstance(target, OperatingPoint) else target.target
        target = asked / per_nat(point.unit)
    if policies is None:
        assert target is not None
        wanted = exponent_table(model, "target", target)
        return Aim(wanted, _policies_for(model, wanted, force))
    checked = feasible_policies(model, policies)
    reached = over_states(model, np.minimum, own_exponents(checked), 0, 1)
    wanted = reached if target is None else exponent_table(model, "target", target)
    unbounded = over_states(model, np.logical_and, axis_kinds(states_as_hypotheses(model))[1], 0, 1)
    short = np.argwhere((reached < wanted * (1 - SHORTFALL)) & ~unbounded)
    if len(short) and not force:
        _policies_for(model, wanted, force)
        m, theta = short[0]
        raise InputError(
            f"the policies give {model.hypotheses[m]}|{model.hypotheses[theta]} an exponent of "
            f"{reached[m, theta]:.6g}, below its target of {wanted[m, theta]:.6g}. "
            "Compute them for this model and target, or leave them out."
        )
    return Aim(wanted, checked)


def _policies_for(model: Model, wanted: Floats, force: bool) -> tuple[Policy, ...]:
    answer = check(model, wanted)
    if not answer.achievable and not force:
        raise UnreachableError(
            f"the target lies outside the region: it breaks {answer.inequality}. "
            f"At most {answer.factor:.6g} times it can be had. "
            f"Lower it, or use {option('test', 'forced')} to see the time constraint break."
        )
    return answer.point.policies


def read_target(model: Model, path: PathLike) -> tuple[Floats, list[Policy] | None]:
    """The target in nats, and the policies, in what `optimize --json` or `check --json` printed."""
    document = read_json(path)
    with located(path):
        try:
            return _parse_target(model, document)
        except (KeyError, TypeError, AttributeError):
            raise InputError(
                'it needs "target": a list of {"declared", "truth", "exponent"}. '
                "Save the output of `optimize --json` or `check --json`."
            ) from None


def _parse_target(model: Model, document: Any) -> tuple[Floats, list[Policy] | None]:
    if (stated := document.get("format", FILE_FORMATS[0])) not in FILE_FORMATS:
        raise InputError(
            f"format: {stated!r} is not a target that this version reads. "
            "Save the output of `optimize --json` or `check --json`, or upgrade regionlab."
        )
    given: dict[tuple[str, str], Any] = {}
    for row in document["target"]:
        pair = row["declared"], row["truth"]
        if pair in given:
            raise InputError(f"target: {'|'.join(pair)!r} is given twice. Keep one.")
        given[pair] = np.inf if row["exponent"] is None else row["exponent"]
    exponents = exponent_table(model, "target", given) / per_nat(document.get("unit", "nats"))
    if document.get("policies") is None or document.get("state"):
        return exponents, None
    key = "states" if model.has_states else "hypotheses"
    names = values.names(key, document.get(key) or model.states)
    if set(names) != set(model.states) or len(names) != len(document["policies"]):
        raise InputError(f"policies: give one for each of this model's {key}.")
    with located("policies"):
        by_name = dict(zip(names, document["policies"], strict=True))
        policies = [policy_from_json(model, by_name[name]) for name in model.states]
    return exponents, list(feasible_policies(model, policies))
