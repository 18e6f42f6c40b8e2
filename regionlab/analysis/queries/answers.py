"""What `optimize` and `check` return."""

from collections.abc import Iterator
from dataclasses import asdict, dataclass, field
from functools import cached_property
from itertools import permutations
from typing import Any

import numpy as np

from regionlab.analysis.queries import report
from regionlab.model.model import Model
from regionlab.model.policy import Policy
from regionlab.model.policy_by_state import under
from regionlab.model.premises import Premises
from regionlab.model.values import Floats
from regionlab.programs.constraints import AddedConstraints, premises_of
from regionlab.support.displayed import Displayed, Report
from regionlab.support.errors import RegionlabError
from regionlab.support.files import attributes_as_json, finite_or_none
from regionlab.support.text import cut_short, number, short_list


@dataclass(frozen=True, eq=False, repr=False)
class Answer(Displayed):
    """It is about `model`, with any added `constraints`, and in `unit`: nats or bits per slot."""

    model: Model
    unit: str = field(kw_only=True)
    constraints: AddedConstraints | None = field(default=None, kw_only=True)

    @cached_property
    def premises(self) -> Premises:
        """What it rests on: the assumptions, fitted laws, limited readings, added constraints."""
        return premises_of(self.model, self.constraints)

    def _document(self, kind: str) -> dict[str, Any]:
        document = {"format": kind, "unit": self.unit, "hypotheses": list(self.model.hypotheses)}
        added = {"constraints": self.constraints.to_json()} if self.constraints else {}
        return document | added | {"premises": self.premises.to_json()}


@dataclass(frozen=True, eq=False, kw_only=True, repr=False)
class HypothesisOptimum(Displayed):
    """The best point of the sub-region of `declared`, which rests on `premises`.

    Attributes:
        state: The one state of it that is taken to be true, or None if it holds under them all.
        value: That of `objective`, over the bounded exponents. It is infinite if there are none.
        exponents: By truth, in model order, in the point's unit per slot.
        binding: The rivals whose exponent, or floor, holds the value down.
        held_down_by: With states: by rival, a state and a rival's state that limit the exponent.
        policy: What to follow while this hypothesis leads. With states it is a `PolicyByState`.
        shadow_prices: By budget, how fast `value` grows as its rate is raised.
        waits_for: The rivals whose unbounded exponent the policy reaches only in the limit, since
            it almost never reads the sources that can rule them out; and those sources.
        is_exact: False under a curved budget or constraint. Values then have about seven digits,
            and shadow prices three.
    """

    declared: str
    state: str | None
    objective: str
    value: float
    exponents: Floats
    binding: tuple[str, ...]
    held_down_by: dict[str, tuple[str, str]]
    policy: Policy
    shadow_prices: dict[str, float]
    waits_for: dict[str, tuple[str, ...]]
    premises: Premises
    is_exact: bool

    @cached_property
    def spending(self) -> dict[str, float]:
        """Expected spending per slot, by budget: the most under any state."""
        return dict(zip(self.policy.model.budgets, self.policy.spending().tolist(), strict=True))

    def to_json(self) -> dict[str, Any]:
        return {
            **attributes_as_json(self, "declared", "objective", "value", "binding"),
            "waits_for": {truth: list(sources) for truth, sources in self.waits_for.items()},
            "budgets": [
                {
                    "name": name,
                    "rate": budget.rate,
                    "spent": self.spending[name],
                    "shadow_price": finite_or_none(self.shadow_prices[name]),
                }
                for name, budget in self.policy.model.budgets.items()
            ],
        }

    def _report(self) -> Report:
        return [*report.optimum_report(self), *report.caveats(self.premises)]

    def _summary(self) -> str:
        return f"declare {self.declared}, {self.objective} {number(self.value)}"


@dataclass(frozen=True, eq=False, repr=False)
class OperatingPoint(Answer):
    """A Pareto optimal point of the region of `model`, in `unit`, under any added `constraints`.
    Its `parts` are in model order, and `point["leak"]` is one hypothesis's."""

    parts: tuple[HypothesisOptimum, ...]

    def __getitem__(self, declared: str) -> HypothesisOptimum:
        return self.parts[self.model.hypothesis_index(declared)]

    def __iter__(self) -> Iterator[HypothesisOptimum]:
        return iter(self.parts)

    @property
    def policies(self) -> tuple[Policy, ...]:
        """What to follow while each state leads, in model order. A plain hypothesis has one."""
        states = zip(self.model.hypothesis_of, self.model.states, strict=True)
        return tuple(under(self.parts[m].policy, state) for m, state in states)

    @property
    def exponents(self) -> Floats:
        """[declared, truth], in `unit`: 0 on the diagonal, and infinite on unbounded axes."""
        return np.array([part.exponents for part in self.parts])

    @property
    def values(self) -> Floats:
        """The objective's value for each declared hypothesis."""
        return np.array([part.value for part in self.parts])

    def to_json(self) -> dict[str, Any]:
        return self._document("regionlab.operating-point/1") | {
            "target": _pair_rows(self.model, self.exponents),
            "optima": [part.to_json() for part in self.parts],
        }

    def _document(self, kind: str) -> dict[str, Any]:
        document = super()._document(kind) | {"policies": [p.to_json() for p in self.policies]}
        if self.model.has_states:
            document["states"] = list(self.model.states)
            document["state"] = next((part.state for part in self if part.state), None)
            document["held_down_by"] = [
                {"declared": part.declared, "truth": truth, "state": state, "rival_state": rival}
                for part in self
                for truth, (state, rival) in part.held_down_by.items()
            ]
        return document

    def _report(self) -> Report:
        return report.operating_point_report(self)

    def _summary(self) -> str:
        return short_list(f"{part.declared}: {number(part.value)}" for part in self)


@dataclass(frozen=True)
class Inequality:
    """Σ normal[truth] × e(declared|truth) ≤ offset holds all over the region. The normal sums
    to 1, and `asked` is the left side at the target."""

    declared: str
    normal: dict[str, float]
    offset: float
    asked: float

    def text(self, *, full: bool = False) -> str:
        """The inequality on one line. Unless `full`, a long one is cut short."""
        terms = [f"{w:.6g} e({self.declared}|{truth})" for truth, w in self.normal.items()]
        left = " + ".join(cut_short(terms, full, rest="{} more terms")).removeprefix("1 ")
        return f"{left} <= {self.offset:.9g}"

    __str__ = text


@dataclass(frozen=True, eq=False, kw_only=True, repr=False)
class Achievability(Displayed):
    """Whether `target`, by [declared, truth], lies in the region.

    Attributes:
        factors: By declared hypothesis, the largest t such that t × its target is achievable.
        broken: One inequality for each hypothesis that is asked too much, the worst first.
        least_rates: If the target is out of reach, the least rate of each budget that would alone
            bring it within reach, or None if no rate would. It is empty otherwise.
        point: A Pareto optimal point that is at least `factors` × `target`. Where the target asks
            for an unbounded exponent, up to half of the margin is spent on reading for it.
    """

    target: Floats
    factors: dict[str, float]
    broken: tuple[Inequality, ...]
    least_rates: dict[str, float | None]
    point: OperatingPoint

    @property
    def achievable(self) -> bool:
        """Whether the whole target can be had."""
        return not self.broken

    @property
    def factor(self) -> float:
        """The largest multiple of the whole target that is achievable."""
        return min(self.factors.values())

    @property
    def margin(self) -> float:
        """The share by which the target could grow. It is negative if the target must shrink."""
        return max(self.factor - 1, 0) if self.achievable else self.factor - 1

    @property
    def inequality(self) -> Inequality | None:
        """The worst of `broken`."""
        return self.broken[0] if self.broken else None

    @property
    def premises(self) -> Premises:
        """What it rests on, as for its `point`."""
        return self.point.premises

    def __bool__(self) -> bool:
        return self.achievable

    def to_json(self) -> dict[str, Any]:
        model = self.point.model
        return self.point._document("regionlab.achievability/1") | {
            **attributes_as_json(self, "achievable", "factor", "margin"),
            "factors": [finite_or_none(factor) for factor in self.factors.values()],
            "broken": [asdict(inequality) for inequality in self.broken],
            "target": _pair_rows(model, self.target),
            "reached": _pair_rows(model, self.point.exponents),
            "least_rates": [{"name": name, "rate": r} for name, r in self.least_rates.items()],
        }

    def _report(self, full: bool = False) -> Report:
        return report.achievability_report(self, full=full)

    def _summary(self) -> str:
        return f"{'' if self else 'not '}achievable, factor {number(self.factor)}"


class NotAchievableError(RegionlabError):
    """No policy meets the floors. `answer` is what `check` says of them."""

    def __init__(self, answer: Achievability) -> None:
        super().__init__(answer)
        self.answer = answer

    def __str__(self) -> str:
        return (
            f"the floors cannot be met: they break {self.answer.inequality}. "
            f"Lower them to {report.shrinking(self.answer)} times their size."
        )


def _pair_rows(model: Model, exponents: Floats) -> list[dict[str, Any]]:
    return [
        {"declared": declared, "truth": truth, "exponent": finite_or_none(exponents[m, theta])}
        for (m, declared), (theta, truth) in permutations(enumerate(model.hypotheses), 2)
    ]
