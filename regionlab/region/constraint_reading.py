"""From a user's CVXPY constraints to plain rows, wherever they are linear."""

import math
from collections.abc import Callable
from functools import cached_property
from itertools import product

import cvxpy as cp
import numpy as np
from cvxpy.atoms.affine.affine_atom import AffAtom
from cvxpy.atoms.atom import Atom
from cvxpy.constraints import Equality, Inequality
from scipy import sparse

from regionlab.model.coordinates import Coordinates, expand
from regionlab.model.model import Model
from regionlab.model.values import Floats
from regionlab.region.constraints import (
    AddedConstraints,
    ConstraintFunction,
    FrequencyTerm,
    LinearRow,
)
from regionlab.region.programs import ConstraintSet, stated_constraints
from regionlab.support.errors import InputError

# A sum of n absolute values is 2^n rows. Past this many, CVXPY keeps the constraint as it is.
MAX_PIECES = 256


class _Symbols(ConstraintSet):
    """A `ConstraintSet` whose usage and frequencies are bare variables. It lists the actions only
    if the frequencies are asked for, so constraints on usage can be read for any fleet."""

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
    constraints = stated_constraints(function, symbols)
    sides = [_affine_sides(constraint, symbols) for constraint in constraints]
    if all(side is not None for side in sides):
        rows = (row for side in sides for affine in side or () for row in _rows(affine, symbols))
        return AddedConstraints.from_rows(rows)
    is_linear = cp.Problem(cp.Minimize(0), constraints).is_lp()
    descriptions = tuple(" ".join(str(constraint).split()) for constraint in constraints)
    return AddedConstraints(None, is_linear, descriptions, function)


def _affine_sides(constraint: cp.Constraint, symbols: _Symbols) -> list[cp.Expression] | None:
    """Affine expressions that are all at most 0 exactly where the constraint holds."""
    for variable in constraint.variables():
        if variable is not symbols.usage and variable is not vars(symbols).get("frequency"):
            return None
    if isinstance(constraint, Equality):
        return [constraint.expr, -constraint.expr]
    return _pieces(constraint.expr) if isinstance(constraint, Inequality) else None


def _pieces(expression: cp.Expression) -> list[cp.Expression] | None:
    """Affine expressions whose maximum, entry by entry, is this convex one, or whose minimum is
    this concave one. None if it is curved, or has too many."""
    if expression.is_affine():
        return [expression]
    if not isinstance(expression, Atom) or not expression.is_pwl():
        return None
    first = expression.args[0]
    if isinstance(expression, cp.abs) and first.is_affine():
        return [first, -first]
    if isinstance(expression, cp.norm_inf) and expression.axis is None:
        return _pieces(cp.max(cp.abs(first)))
    if isinstance(expression, cp.norm1) and expression.axis is None:
        return _pieces(cp.sum(cp.abs(first)))

    if isinstance(expression, cp.max | cp.min | cp.Sum) and expression.axis is None:
        inner = _pieces(first)
        if inner is None or first.size * len(inner) > MAX_PIECES:
            return None
        by_entry = [[cp.vec(piece, order="F")[k] for piece in inner] for k in range(first.size)]
        if not isinstance(expression, cp.Sum):
            return [piece for pieces in by_entry for piece in pieces]
        return _combinations(by_entry, lambda chosen: sum(chosen[1:], chosen[0]))

    by_argument = [pieces for pieces in map(_pieces, expression.args) if pieces is not None]
    if len(by_argument) < len(expression.args):
        return None
    if isinstance(expression, cp.maximum | cp.minimum):
        return [piece + np.zeros(expression.shape) for pieces in by_argument for piece in pieces]
    if isinstance(expression, AffAtom) and _keeps_entries_apart(expression):
        return _combinations(by_argument, expression.copy)
    return None


def _keeps_entries_apart(atom: AffAtom) -> bool:
    """Whether no entry of the result adds up several entries of one argument."""
    names = ("AddExpression", "NegExpression", "multiply", "DivExpression", "Promote", "index")
    return type(atom).__name__ in names


def _combinations(
    choices: list[list[cp.Expression]], combine: Callable[[list[cp.Expression]], cp.Expression]
) -> list[cp.Expression] | None:
    if math.prod(map(len, choices)) > MAX_PIECES:
        return None
    return [combine(list(chosen)) for chosen in product(*choices)]


def _rows(affine: cp.Expression, symbols: _Symbols) -> list[LinearRow]:
    """The rows of affine ≤ 0: its slopes, and its value where nothing is sampled."""
    for variable in affine.variables():
        variable.value = np.zeros(variable.shape)
    bounds = 0.0 - np.ravel(np.asarray(affine.value, dtype=float), order="F")
    usage: list[dict[str, float]] = [{} for _ in bounds]
    terms: list[list[FrequencyTerm]] = [[] for _ in bounds]
    for variable, gradient in affine.grad.items():
        slopes = sparse.coo_array(
            gradient if sparse.issparse(gradient) else np.array(gradient, ndmin=2)
        )
        slopes.sum_duplicates()
        slopes.eliminate_zeros()
        _require_finite(slopes.data)
        for entry, row, weight in zip(slopes.row, slopes.col, slopes.data.tolist(), strict=True):
            if variable is symbols.usage:
                usage[row][symbols.model.sources[entry]] = weight
            else:
                terms[row].append(_term(symbols.coordinates, entry, weight))
    _require_finite(bounds[bounds != np.inf])
    return [
        LinearRow(weights, tuple(frequencies), bound)
        for weights, frequencies, bound in zip(usage, terms, bounds.tolist(), strict=True)
        if bound < 0 or (bound < np.inf and (weights or frequencies))
    ]


def _term(coordinates: Coordinates, position: int, weight: float) -> FrequencyTerm:
    up = coordinates.availability.members[coordinates.set_of[position]]
    selection = coordinates.selections[coordinates.selection_of[position]]
    names = coordinates.model.source_names
    return FrequencyTerm(names(up), names(selection), weight)


def _require_finite(numbers: Floats) -> None:
    if not np.isfinite(numbers).all():
        raise InputError("constraints: one holds an infinite number or NaN. Use finite numbers.")
