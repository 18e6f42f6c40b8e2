"""From a user's CVXPY constraints to plain rows, wherever they are linear.

CVXPY writes a piecewise-linear constraint as linear ones with further variables. Eliminating those,
and any that the user brought, leaves rows on the usage and the frequencies alone.
"""

from collections.abc import Iterator
from functools import cached_property

import cvxpy as cp
import numpy as np
from cvxpy.constraints import Equality, Inequality, NonNeg, NonPos, Zero
from cvxpy.reductions import Dcp2Cone
from scipy import sparse

from regionlab.model.coordinates import Coordinates, expand
from regionlab.model.model import Model
from regionlab.model.values import Floats
from regionlab.programs.constraints import (
    AddedConstraints,
    ConstraintFunction,
    FrequencyTerm,
    LinearRow,
)
from regionlab.programs.elimination import Row, eliminated
from regionlab.programs.parametric import ConstraintSet, stated_constraints
from regionlab.support.errors import InputError

# For each kind of linear constraint, the multiples of its expression that it holds at or below 0.
SIGNS: dict[type, tuple[int, ...]] = {
    Inequality: (1,), NonPos: (1,), NonNeg: (-1,), Equality: (1, -1), Zero: (1, -1)
}  # fmt: skip
# The attributes of a variable that its `domain` states in full.
PLAIN_ATTRIBUTES = {"nonneg", "nonpos", "pos", "neg", "bounds"}


class _Symbols(ConstraintSet):
    """A `ConstraintSet` whose usage and frequencies are bare variables. It lists the actions only
    if the frequencies are asked for, so constraints on usage can be read for any fleet."""

    usage: cp.Variable

    def __init__(self, model: Model) -> None:
        self.model = model
        self.usage = cp.Variable(len(model.sources), nonneg=True, name="usage")
        self.rates = cp.Parameter(len(model.rates), nonneg=True, value=model.rates, name="rates")

    @cached_property
    def coordinates(self) -> Coordinates:  # type: ignore[override]
        return expand(self.model)

    @cached_property
    def frequency(self) -> cp.Variable:  # type: ignore[override]
        return cp.Variable(len(self.coordinates), nonneg=True, name="frequency")


def read_constraints(model: Model, function: ConstraintFunction) -> AddedConstraints:
    symbols = _Symbols(model)
    problem = cp.Problem(cp.Minimize(0), stated_constraints(function, symbols))
    if problem.is_lp() and (rows := _plain_rows(problem, symbols)) is not None:
        return AddedConstraints.from_rows(rows)
    descriptions = tuple(" ".join(str(constraint).split()) for constraint in problem.constraints)
    return AddedConstraints(None, problem.is_lp(), descriptions, function)


def _plain_rows(problem: cp.Problem, symbols: _Symbols) -> list[LinearRow] | None:
    """None if they would be too many, or CVXPY has a constraint or a variable of a rare kind."""
    linear = Dcp2Cone().apply(problem)[0]
    known = {symbols.usage.id, *([symbols.frequency.id] if "frequency" in vars(symbols) else [])}
    further = [variable for variable in linear.variables() if variable.id not in known]
    constraints = [*linear.constraints, *(bound for each in further for bound in each.domain)]
    if not all(map(_is_plain, further)) or any(type(each) not in SIGNS for each in constraints):
        return None
    sides = (sign * each.expr for each in constraints for sign in SIGNS[type(each)])
    unwanted = [(variable.id, entry) for variable in further for entry in range(variable.size)]
    rows = eliminated([row for side in sides for row in _rows(side)], unwanted)
    if rows is None:
        return None
    return [_named(row, symbols) for row in rows if row.weights or row.bound < 0]


def _is_plain(variable: cp.Variable) -> bool:
    return {name for name, value in variable.attributes.items() if value} <= PLAIN_ATTRIBUTES


def _rows(affine: cp.Expression) -> Iterator[Row]:
    """The rows of affine ≤ 0, whose weights go by (the variable's id, its entry)."""
    # Fresh variables take the value 0 whatever their bounds, and leave the user's as they are.
    fresh = {variable: cp.Variable(variable.shape) for variable in affine.variables()}
    ids = {copy.id: variable.id for variable, copy in fresh.items()}
    for copy in fresh.values():
        copy.value = np.zeros(copy.shape)
    affine = affine.tree_copy({id(variable): copy for variable, copy in fresh.items()})
    bounds = 0.0 - np.ravel(np.asarray(affine.value, dtype=float), order="F")
    _require_finite(bounds[bounds != np.inf])
    rows = [Row({}, bound) for bound in bounds.tolist()]
    for variable, gradient in affine.grad.items():
        slopes = sparse.coo_array(
            gradient if sparse.issparse(gradient) else np.array(gradient, ndmin=2)
        )
        slopes.sum_duplicates()
        slopes.eliminate_zeros()
        _require_finite(slopes.data)
        places = zip(slopes.row.tolist(), slopes.col.tolist(), strict=True)
        for (entry, row), weight in zip(places, slopes.data.tolist(), strict=True):
            rows[row].weights[ids[variable.id], entry] = weight
    return (row for row in rows if row.bound < np.inf)


def _named(row: Row, symbols: _Symbols) -> LinearRow:
    usage, terms = {}, []
    for (variable, entry), weight in sorted(row.weights.items()):
        if variable == symbols.usage.id:
            usage[symbols.model.sources[entry]] = weight
        else:
            terms.append(_term(symbols.coordinates, entry, weight))
    return LinearRow(usage, tuple(terms), row.bound)


def _term(coordinates: Coordinates, position: int, weight: float) -> FrequencyTerm:
    up = coordinates.availability.members[coordinates.set_of[position]]
    selection = coordinates.selections[coordinates.selection_of[position]]
    names = coordinates.model.source_names
    return FrequencyTerm(names(up), names(selection), weight)


def _require_finite(numbers: Floats) -> None:
    if not np.isfinite(numbers).all():
        raise InputError("constraints: one holds an infinite number or NaN. Use finite numbers.")
