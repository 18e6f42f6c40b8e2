"""Reading a user's CVXPY constraints, once, into plain numbers.

CVXPY compiles them as it would for a solve, with each parameter at its present value, into rows and
cones with further variables. Where they are linear, eliminating those variables leaves rows on the
usage and the frequencies alone. `verify` proves such rows, so they are kept only if they agree with
CVXPY's own solves of the constraints as they were written.
"""

import warnings
from collections.abc import Iterable
from copy import deepcopy
from functools import cached_property
from typing import Any

import cvxpy as cp
import numpy as np
from cvxpy.atoms.atom import Atom
from scipy import sparse

from regionlab.geometry.cones import Cone
from regionlab.model.coordinates import Coordinates, expand
from regionlab.model.model import Model
from regionlab.model.values import Floats
from regionlab.programs.constraints import (
    AddedConstraints,
    ConicForm,
    ConstraintFunction,
    FrequencyTerm,
    LinearRow,
)
from regionlab.programs.elimination import (
    RowSet,
    eliminated,
    signed_rows,
    weights_by_row,
    without_residues,
)
from regionlab.programs.parametric import ConstraintSet
from regionlab.support.errors import InputError, RegionlabError, require_type

EXAMPLE = "such as lambda c: [c.usage[0] <= c.usage[1]]"
CONVEX = "Write it as convex <= concave, or as affine == affine, in continuous variables."
# The rows are compared with CVXPY's solves in this many directions of each of four kinds, and
# must agree to ten times the tolerance of those solves.
DIRECTIONS, AGREEMENT = 8, 1e-6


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

    def quantities(self) -> tuple[cp.Expression, tuple[FrequencyTerm, ...]]:
        """The usage and then the frequencies, if they were asked for; and the latter by name."""
        if "frequency" not in vars(self):
            return self.usage, ()
        listed, names = self.coordinates, self.model.source_names
        ups, selections = [*map(names, listed.availability.members)], listed.selections
        places = zip(listed.set_of.tolist(), listed.selection_of.tolist(), strict=True)
        terms = tuple(FrequencyTerm(ups[z], names(selections[s]), 1) for z, s in places)
        return cp.hstack([self.usage, self.frequency]), terms


def read_constraints(model: Model, function: ConstraintFunction) -> AddedConstraints:
    symbols = _Symbols(model)
    constraints = _stated(function, symbols)
    quantities, terms = symbols.quantities()
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")  # CVXPY's advice on speed is for those who solve again.
        form = ConicForm(model.sources, terms, *_compiled(constraints, quantities))
        rows = None if form.cones else eliminated(form.matrix, form.offsets, quantities.size)
        rows = rows and rows.with_independent_equalities()
        if rows is None or not _agrees(rows, *deepcopy((constraints, quantities))):
            texts = (" ".join(str(_with_values(each)).split()) for each in constraints)
            return AddedConstraints(None, form.is_linear, tuple(texts), form)
    each_row = zip(weights_by_row(rows.matrix), rows.bounds.tolist(), strict=True)
    return AddedConstraints.from_rows(_named(*row, form) for row in each_row)


def _stated(function: ConstraintFunction, c: ConstraintSet) -> list[cp.Constraint]:
    """Call a user's function, and make sure that it gave convex constraints."""
    try:
        constraints = _flattened(function(c))
    except RegionlabError:
        raise
    except Exception as error:  # CVXPY raises a bare Exception for a chain such as a <= b <= c.
        raise InputError(
            f"constraints: the function failed ({str(error).rstrip('.')}). It gets one argument, "
            f"whose .usage has an entry for each of the {len(c.model.sources)} sources and whose "
            f".usage_of takes a name. Return constraints that use <=, >= or ==, {EXAMPLE}."
        ) from error
    for position, constraint in enumerate(constraints, start=1):
        require_type("constraints", constraint, cp.Constraint, f"Return CVXPY's, {EXAMPLE}.")
        if fault := _fault(constraint):
            raise InputError(f"constraints: number {position} {fault}")
    return constraints


def _fault(constraint: cp.Constraint) -> str | None:
    if _is_discrete(constraint) or not constraint.is_dcp():
        return f"is not convex by CVXPY's rules. {CONVEX}"
    if any(variable.parameters() for variable in constraint.variables()):
        return "has a variable whose bounds hold a parameter. Write those as constraints."
    if any(parameter.value is None for parameter in constraint.parameters()):
        return "has a parameter with no value. Set it."
    return None


def _flattened(given: Any) -> list[Any]:
    if isinstance(given, cp.Expression | str) or not isinstance(given, Iterable):
        return [given]
    return [constraint for entry in given for constraint in _flattened(entry)]


def _is_discrete(node: Any) -> bool:
    """CVXPY's rules call these convex, and leave them to a solver for integers."""
    if isinstance(node, cp.Variable):
        return bool(node.attributes["boolean"] or node.attributes["integer"])
    parts = node if isinstance(node, list) else getattr(node, "args", ())
    return isinstance(node, cp.FiniteSet) or any(map(_is_discrete, parts))


def _compiled(constraints: list[cp.Constraint], quantities: cp.Expression) -> tuple[Any, ...]:
    """The matrix, the offsets and the cones of a `ConicForm`."""
    # The objective only numbers the quantities, so that their columns can be found.
    count = quantities.size
    problem = cp.Problem(cp.Minimize(np.arange(1, count + 1) @ quantities), constraints)
    try:
        data = problem.get_problem_data(cp.CLARABEL, ignore_dpp=True)[0]
    except (cp.SolverError, ValueError, NotImplementedError) as error:
        raise InputError(f"constraints: CVXPY cannot compile them ({error}). {CONVEX}") from error
    order = np.argsort(np.where(data["c"] > 0, data["c"], np.inf), kind="stable")
    matrix, offsets, sizes = sparse.csr_array(data["A"])[:, order], data["b"], data["dims"]
    is_linear = np.arange(len(offsets)) < sizes.zero + sizes.nonneg
    is_inequality = is_linear & (np.arange(len(offsets)) >= sizes.zero)
    is_unlimited = is_inequality & (offsets == np.inf)
    if not (np.isfinite(matrix.data).all() and np.isfinite(offsets[~is_unlimited]).all()):
        raise InputError("constraints: one holds an infinite number or NaN. Use finite numbers.")
    matrix, offsets = without_residues(matrix, np.where(is_unlimited, 0, offsets))
    # No quantity is negative, so a row that only takes some away says nothing.
    can_bind = (matrix[:, :count] > 0).sum(axis=1) + (matrix[:, count:] != 0).sum(axis=1) > 0
    rows = np.flatnonzero(~is_inequality | (~is_unlimited & (can_bind | (offsets < 0))))
    if not is_linear.all():
        cones: list[Cone] = [("Zero", sizes.zero), ("Nonnegative", int(is_inequality[rows].sum()))]
        cones += [("SecondOrder", size) for size in sizes.soc]
        cones += [("PSDTriangle", size) for size in sizes.psd] + [("Exponential",)] * sizes.exp
        cones += [("Power", power) for power in sizes.p3d]
        cones += [("GenPower", list(powers), 1) for powers in sizes.pnd]
        return matrix[rows], offsets[rows], tuple(cones)
    # CVXPY puts equalities first. Here each is two inequalities, in the order in which it was made.
    compiled = data["param_prob"].constraints
    made_at = np.repeat([each.id for each in compiled], [each.size for each in compiled])
    signs = np.append(np.ones(len(rows)), -np.ones(sizes.zero))
    rows = np.append(rows, np.arange(sizes.zero))
    order = np.lexsort((rows, made_at[rows]))
    return *signed_rows(matrix, offsets, rows[order], signs[order]), ()


def _agrees(rows: RowSet, constraints: list[cp.Constraint], quantities: cp.Expression) -> bool:
    """Whether the rows reach as far as the constraints do, where every quantity is at most 1. The
    directions are some axes, the normals of some rows, some drawn ones and their opposites."""
    count, random = quantities.size, np.random.default_rng(0)
    direction = cp.Parameter(count)
    stated = [*map(_with_values, constraints), quantities <= 1]
    problem = cp.Problem(cp.Maximize(direction @ quantities), stated)
    axes = [np.eye(1, count, axis)[0] for axis in random.permutation(count)[:DIRECTIONS]]
    normals = rows.normals[random.permutation(len(rows.bounds))[:DIRECTIONS]].toarray()
    drawn: Floats = random.normal(size=(DIRECTIONS, count))
    for direction.value in (*axes, *normals, *drawn, *-drawn):
        try:
            direct = problem.solve(solver=cp.HIGHS)
        except (cp.SolverError, ValueError):  # The latter when HiGHS ends with no verdict.
            return False
        ours = rows.support(direction.value)
        if ours > direct + AGREEMENT * np.abs(direction.value).sum():
            return False
        # CVXPY's tolerance is absolute, so it may reach further only by breaking rows of tiny
        # numbers, which are read in their own scale.
        if direct > ours and rows.largest_excess(quantities.value) > AGREEMENT:
            return False
    return True


def _named(weights: dict[int, float], bound: float, form: ConicForm) -> LinearRow:
    count = len(form.sources)
    usage = {form.sources[column]: w for column, w in weights.items() if column < count}
    terms = [(form.terms[column - count], w) for column, w in weights.items() if column >= count]
    frequencies = tuple(FrequencyTerm(term.available, term.select, w) for term, w in terms)
    return LinearRow(usage, frequencies, bound)


def _with_values(node: Any) -> Any:
    """A constraint or an expression, with each part that has no variable replaced by its value."""
    if isinstance(node, Atom | cp.Parameter) and not node.variables():
        return cp.Constant(node.value)
    is_made_of_parts = isinstance(node, Atom | cp.Constraint)
    return node.copy([*map(_with_values, node.args)]) if is_made_of_parts else node
