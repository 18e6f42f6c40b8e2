"""Constraints that a user adds to C, and their form as plain rows in the model's names."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any

from regionlab.model import values
from regionlab.model.model import Model
from regionlab.model.policy import FrequencyPolicy, Policy
from regionlab.model.policy_by_state import PolicyByState
from regionlab.model.premises import Premises
from regionlab.model.values import Floats
from regionlab.support.errors import InputError, located
from regionlab.support.text import cut_short, number

if TYPE_CHECKING:
    import cvxpy as cp

    from regionlab.geometry.cones import Cone
    from regionlab.programs.parametric import ConstraintSet

ConstraintFunction = Callable[["ConstraintSet"], "cp.Constraint | Iterable[cp.Constraint]"]
UNMET = "constraints: no policy meets them together with the model's budgets. Loosen them."


@dataclass(frozen=True)
class FrequencyTerm:
    """weight × the share of all slots in which `available` is up and `select` is sampled."""

    available: tuple[str, ...]
    select: tuple[str, ...]
    weight: float


@dataclass(frozen=True)
class LinearRow:
    """One inequality: Σ weight × usage + Σ weight × frequency ≤ bound.

    Attributes:
        usage: The weight of each source's selections per slot. Sources left out weigh nothing.
        frequencies: The terms on single frequencies.
        bound: The right side. If it is negative, the row forbids idling all the time.
    """

    usage: Mapping[str, float]
    frequencies: tuple[FrequencyTerm, ...]
    bound: float

    def load(self, policy: Policy) -> float:
        """The left side under this policy. With one for each state, it is the largest."""
        if isinstance(policy, PolicyByState):
            return max(map(self.load, policy.policies.values()))
        used = dict(zip(policy.model.sources, policy.usage().tolist(), strict=True))
        total = sum(weight * used[source] for source, weight in self.usage.items())
        if not self.frequencies:
            return total
        if not isinstance(policy, FrequencyPolicy):
            raise InputError("a constraint on frequencies needs a policy that lists them.")
        weights = {(term.available, term.select): term.weight for term in self.frequencies}
        return total + sum(
            weights.get((choice.available, choice.select), 0) * choice.frequency
            for choice in policy.choices
        )

    def __str__(self) -> str:
        terms = [(weight, f"usage({source})") for source, weight in self.usage.items()]
        terms += [
            (term.weight, f"frequency({' + '.join(term.select)} | {', '.join(term.available)} up)")
            for term in self.frequencies
        ]
        if terms and all(weight < 0 for weight, _ in terms):
            return f"{_sum_text(terms, -1)} >= {number(0.0 - self.bound)}"
        if self.bound == 0:
            return f"{_sum_text(terms, 1)} <= {_sum_text(terms, -1)}"
        subtracted = _sum_text(terms, -1, " - ")
        left = _sum_text(terms, 1) + ("" if subtracted == "0" else f" - {subtracted}")
        return f"{left} <= {number(self.bound)}"

    def to_json(self) -> dict[str, Any]:
        frequencies = [
            {"available": list(term.available), "select": list(term.select), "weight": term.weight}
            for term in self.frequencies
        ]
        return {"usage": dict(self.usage), "frequencies": frequencies, "bound": self.bound}


@dataclass(frozen=True, eq=False)
class ConicForm:
    """Constraints as CVXPY compiles them: offsets − matrix @ z lies in a product of cones.

    z holds the usage of `sources`, then the frequencies `terms`, then variables of their own.
    `matrix` is one of SciPy's. With no `cones`, it says that matrix @ z ≤ offsets.
    """

    sources: tuple[str, ...]
    terms: tuple[FrequencyTerm, ...]
    matrix: Any
    offsets: Floats
    cones: tuple[Cone, ...]

    @property
    def is_linear(self) -> bool:
        return not self.cones


@dataclass(frozen=True)
class AddedConstraints:
    """What was added to a model's constraint set C, with its parameters as they were then.

    Attributes:
        rows: The constraints as linear inequalities. None if they cannot be so written, because
            they are curved or would take too many rows.
        is_linear: Whether a linear program states them, so that the region is a polytope.
        descriptions: One line for each constraint.
        form: What CVXPY compiled them to, where `rows` is None. It is not stored in files.
    """

    rows: tuple[LinearRow, ...] | None
    is_linear: bool
    descriptions: tuple[str, ...]
    form: ConicForm | None = field(default=None, compare=False, repr=False)

    @classmethod
    def from_rows(cls, rows: Iterable[LinearRow]) -> AddedConstraints:
        """Two rows that are each other's negatives are described as one equality."""
        rows = tuple(rows)
        descriptions: dict[Any, str] = {}
        for row in rows:
            if (opposite := _numbers(row, -1)) in descriptions:
                descriptions[opposite] = (
                    descriptions[opposite].replace(" <= ", " == ").replace(" >= ", " == ")
                )
            else:
                descriptions[_numbers(row, 1)] = str(row)
        return cls(rows, True, tuple(descriptions.values()))

    @classmethod
    def from_json(cls, model: Model, document: Any) -> AddedConstraints:
        """The inverse of `to_json`. Rows are described afresh, whatever the file calls them."""
        with located("constraints"):
            try:
                if document["rows"] is not None:
                    return cls.from_rows(_row_from_json(model, row) for row in document["rows"])
                descriptions = tuple(map(str, document["descriptions"]))
                return cls(None, document["linear"] is True, descriptions)
            except (KeyError, TypeError, AttributeError):
                raise InputError(
                    'write {"linear", "descriptions", "rows"}, '
                    'with each row as {"usage", "frequencies", "bound"}.'
                ) from None

    @property
    def description(self) -> str:
        """The first few constraints, on one line."""
        return "; ".join(cut_short(self.descriptions, full=False))

    def to_json(self) -> dict[str, Any]:
        return {
            "linear": self.is_linear,
            "descriptions": list(self.descriptions),
            "rows": None if self.rows is None else [row.to_json() for row in self.rows],
        }


Constraints = ConstraintFunction | AddedConstraints | None


def added_constraints(model: Model, constraints: Constraints) -> AddedConstraints | None:
    """Read what a caller gave as `constraints=`. None if that adds nothing."""
    if constraints is None or isinstance(constraints, AddedConstraints):
        return constraints
    if not callable(constraints):
        raise InputError(
            "constraints: give a function of the constraint set, such as "
            "lambda c: [c.usage[0] <= c.usage[1]]."
        )
    from regionlab.programs.constraint_reading import read_constraints

    added = read_constraints(model, constraints)
    return added if added.descriptions else None


def premises_of(model: Model, added: AddedConstraints | None) -> Premises:
    return Premises(model, added.descriptions if added else ())


def _numbers(row: LinearRow, sign: int) -> tuple[Any, ...]:
    """The row times `sign`, in a form that can be looked up."""
    usage = frozenset((source, sign * weight) for source, weight in row.usage.items())
    terms = frozenset((term.available, term.select, sign * term.weight) for term in row.frequencies)
    return usage, terms, sign * row.bound


def _sum_text(terms: list[tuple[float, str]], sign: int, separator: str = " + ") -> str:
    """The terms whose weights have this sign, without it."""
    written = [
        name if sign * weight == 1 else f"{number(sign * weight)} {name}"
        for weight, name in terms
        if sign * weight > 0
    ]
    return separator.join(cut_short(written, full=False, rest="{} more terms")) or "0"


def _row_from_json(model: Model, row: Mapping[str, Any]) -> LinearRow:
    def in_model_order(names: Any) -> tuple[str, ...]:
        return model.source_names(model.selection(names))

    model.selection(list(row["usage"]))
    terms = [
        FrequencyTerm(
            in_model_order(term["available"]),
            in_model_order(term["select"]),
            values.number("weight", term["weight"]),
        )
        for term in row["frequencies"]
    ]
    if len({(term.available, term.select) for term in terms}) < len(terms):
        raise InputError("a row names one frequency twice. Keep one term for it.")
    usage = {name: values.number("usage", weight) for name, weight in row["usage"].items()}
    return LinearRow(usage, tuple(terms), values.number("bound", row["bound"]))
