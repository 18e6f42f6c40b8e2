"""Reading a user's CVXPY constraints, once, into plain numbers.

CVXPY compiles them as it would for a solve, with each parameter at its present value, into rows and
cones with further variables. Where they are linear, eliminating those variables leaves rows on the
usage and the frequencies alone. `verify` proves such rows, so they are kept only if they agree with
CVXPY's own solves of the constraints as they were written.

The rows are made fit for exact arithmetic. What rounding left of a 0 is taken out, the elimination
is exact (by the method of Fourier and Motzkin), and equalities that follow from the others but for
rounding are dropped.
"""

import warnings
from collections import Counter
from collections.abc import Iterable, Iterator
from copy import deepcopy
from fractions import Fraction
from functools import cached_property
from itertools import pairwise
from typing import Any, NamedTuple

import cvxpy as cp
import numpy as np
from cvxpy.atoms.atom import Atom
from scipy import linalg, sparse

from regionlab.geometry.cones import Cone
from regionlab.geometry.highs import HighsProgram, NoOptimumError, Sparse
from regionlab.model.coordinates import Coordinates, expand
from regionlab.model.model import Model
from regionlab.model.values import Floats, Ints, exact
from regionlab.programs.constraints import (
    AddedConstraints,
    ConicForm,
    ConstraintFunction,
    FrequencyTerm,
    LinearRow,
)
from regionlab.programs.parametric import ConstraintSet
from regionlab.support.errors import InputError, RegionlabError, require_type
from regionlab.support.tolerances import ACCURACY, LAST_DIGITS, NOISE, ROUNDING

EXAMPLE = "such as lambda c: [c.usage[0] <= c.usage[1]]"
CONVEX = "Write it as convex <= concave, or as affine == affine, in continuous variables."
# The rows are compared with CVXPY's solves in this many directions of each of four kinds, and
# must agree to ten times the tolerance of those solves.
DIRECTIONS, AGREEMENT = 8, 1e-6
# A sum of n absolute values is 2^n rows. Elimination gives up rather than add more than this many.
MAX_NEW_ROWS = 1000
MAX_UNKNOWNS = 2000
# Equalities that disagree by less than this are consistent to a solver with its usual tolerance.
SOLVER_TOLERANCE = 1e-7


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


def _agrees(rows: "RowSet", constraints: list[cp.Constraint], quantities: cp.Expression) -> bool:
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


def without_residues(matrix: Any, offsets: Floats) -> tuple[Any, Floats]:
    """Rows of a SciPy matrix and their offsets, with 0 for what cancellation left of a 0, and with
    0.3 for 0.30000000000000004.

    A residue is below ACCURACY, where CVXPY's solvers ignore it too, and is no short decimal that
    someone may have typed. It also has only a few binary digits, as a difference of near equals
    does, or is negligible beside the rest of its row, or is in a row of nothing but last digits.
    """
    whole = sparse.hstack([matrix, offsets[:, None]], format="csr")
    distinct, places = np.unique(whole.data, return_inverse=True)
    decimals = np.array([float(f"{number:.12g}") for number in distinct.tolist()])[places]
    sizes = np.abs(whole.data)
    is_decimal = np.abs(decimals - whole.data) <= LAST_DIGITS * sizes
    has_few_digits = np.frexp(sizes)[0] * 2**12 % 1 == 0
    largest = np.repeat(abs(whole).max(axis=1).toarray(), np.diff(whole.indptr))
    is_negligible = (sizes < ROUNDING * largest) | (largest < 10 * LAST_DIGITS)
    is_residue = (sizes < ACCURACY) & (has_few_digits | (is_negligible & ~is_decimal))
    whole.data = np.where(is_residue, 0, np.where(is_decimal, decimals, whole.data))
    whole.eliminate_zeros()
    return whole[:, :-1], whole[:, [-1]].toarray()[:, 0]


def signed_rows(matrix: Any, offsets: Floats, rows: Ints, signs: Floats) -> tuple[Any, Floats]:
    return (sparse.diags_array(signs) @ matrix[rows]).tocsr(), 0.0 + signs * offsets[rows]


def weights_by_row(matrix: Any) -> Iterator[dict[int, float]]:
    columns, weights = matrix.indices.tolist(), matrix.data.tolist()
    for start, end in pairwise(matrix.indptr.tolist()):
        yield dict(sorted(zip(columns[start:end], weights[start:end], strict=True)))


class RowSet:
    """The points x between 0 and 1 with matrix @ x ≤ bounds. `normals` are the rows, scaled."""

    def __init__(self, matrix: Any, bounds: Floats) -> None:
        self.matrix, self.bounds, count = matrix, bounds, matrix.shape[1]
        self._units = abs(matrix).max(axis=1).toarray()
        self._units[self._units == 0] = 1
        self.normals = (sparse.diags_array(1 / self._units) @ matrix).tocsr()
        # No row reaches `count` either way, and HiGHS refuses far larger limits.
        self._limits = np.clip(bounds / self._units, -2 * count, 2 * count)
        self._program, entries = HighsProgram(), self.normals.tocoo()
        self._unknowns = self._program.add_variables(np.ones(count))
        rows = Sparse(entries.row, entries.col, entries.data, entries.shape)
        self._program.add_rows(rows, self._unknowns, self._limits)

    def support(self, direction: Floats) -> float:
        """The most of direction·x, or −inf if no point meets the rows."""
        farthest = self._farthest(direction)
        return -np.inf if farthest is None else float(direction @ farthest)

    def largest_excess(self, point: Any) -> float:
        """How far the point breaks a row: in the row's own scale, or as written if that is less."""
        excess = (self.normals @ point - self._limits) * np.minimum(self._units, 1)
        return float(excess.max(initial=0))

    def with_independent_equalities(self) -> "RowSet":
        """The same set, with no equality that the others imply.

        In floats, n equalities of rank n − 1 contradict each other a little. In exact arithmetic
        they then leave no point, or only 0.
        """
        tight = self._always_tight()
        normals = self.normals[tight]
        dense = np.c_[normals[:, np.unique(normals.indices)].toarray(), self._limits[tight]]
        triangle, order = linalg.qr(dense.T, mode="r", pivoting=True)
        rank = np.count_nonzero(np.abs(np.diagonal(triangle)) > SOLVER_TOLERANCE)
        if rank == len(tight):
            return self
        # An independent one is followed by its negative, and a dependent one is dropped.
        copies = np.ones(len(self.bounds), int)
        copies[tight[order[:rank]]], copies[tight[order[rank:]]] = 2, 0
        rows = np.repeat(np.arange(len(copies)), copies)
        signs = np.where(np.diff(rows, prepend=-1), 1.0, -1.0)
        return RowSet(*signed_rows(self.matrix, self.bounds, rows, signs))

    def _always_tight(self) -> Ints:
        """The rows that are equalities, whether or not they were written so."""
        is_tight = np.ones(len(self.bounds), bool)
        while (point := self._farthest(-1.0 * is_tight @ self.normals)) is not None:
            slack = self._limits - self.normals @ point
            has_slack = is_tight & (slack > ROUNDING * np.maximum(abs(self._limits), point.max()))
            if not has_slack.any():
                return np.flatnonzero(is_tight)
            is_tight &= ~has_slack
        # No point is left, which may be the fault of the written equalities.
        whole = sparse.hstack([self.matrix, self.bounds[:, None]], format="csr")
        firsts = np.flatnonzero(abs(whole[:-1] + whole[1:]).sum(axis=1) == 0)
        return np.union1d(firsts, firsts + 1)

    def _farthest(self, direction: Floats) -> Floats | None:
        self._program.set_objective(self._unknowns, direction)
        try:
            return self._program.solve().x
        except NoOptimumError:
            return None


class _Sum(NamedTuple):
    """An exact sum of positive multiples of the given rows at the positions `parents`. Of the
    unknowns to be eliminated, those rows hold the ones in `touched`."""

    weights: dict[int, Fraction]
    bound: Fraction
    parents: frozenset[int]
    touched: frozenset[int]


def eliminated(matrix: Any, bounds: Floats, count: int) -> RowSet | None:
    """Rows on the first `count` unknowns that hold exactly where some values of the others meet
    the given ones. None if they would be too many."""
    unknowns, sums = range(count, matrix.shape[1]), list[_Sum]()
    if len(unknowns) > MAX_UNKNOWNS:
        return None
    is_free = abs(matrix[:, count:]).sum(axis=1) == 0
    for row, bound in zip(weights_by_row(matrix[~is_free]), bounds[~is_free], strict=True):
        weights = {unknown: exact(weight) for unknown, weight in row.items()}
        touched = frozenset(unknown for unknown in row if unknown >= count)
        sums.append(_Sum(weights, exact(bound), frozenset([len(sums)]), touched))
    most, done = len(sums) + MAX_NEW_ROWS, set()
    uses = Counter(unknown for each in sums for unknown in each.touched)
    for unknown in sorted(unknowns, key=uses.__getitem__):
        done.add(unknown)
        holding = [each for each in sums if unknown in each.weights]
        sums = [each for each in sums if unknown not in each.weights]
        lower = [each for each in holding if each.weights[unknown] < 0]
        for above in (each for each in holding if each.weights[unknown] > 0):
            needed = (below for below in lower if _may_be_needed(above, below, done))
            sums += [_cancelling(unknown, above, below) for below in needed]
            if len(sums) > most:
                return None
    distinct = {(frozenset(each.weights.items()), each.bound): each for each in sums}
    kept = [each for each in distinct.values() if each.weights or each.bound < 0]
    found = sparse.lil_array((len(kept), count))
    for k, each in enumerate(kept):
        found[k, list(each.weights)] = [*map(float, each.weights.values())]
    bounds = np.append(bounds[is_free], [float(each.bound) for each in kept])
    return RowSet(sparse.vstack([matrix[is_free][:, :count], found], format="csr"), bounds)


def _may_be_needed(first: _Sum, second: _Sum, done: set[int]) -> bool:
    """Chernikov's rule: other sums imply one that takes over k + 1 rows to cancel k unknowns."""
    return len(first.parents | second.parents) <= 1 + len((first.touched | second.touched) & done)


def _cancelling(unknown: int, above: _Sum, below: _Sum) -> _Sum:
    """Each is multiplied by the other's weight, so that short decimals stay short."""
    up, down = -below.weights[unknown], above.weights[unknown]
    first = {key: up * weight for key, weight in above.weights.items()}
    second = {key: down * weight for key, weight in below.weights.items()}
    shared = {key: _total(first[key], second[key]) for key in first.keys() & second.keys()}
    weights = {key: weight for key, weight in (first | second | shared).items() if weight}
    bound = _total(up * above.bound, down * below.bound)
    return _Sum(weights, bound, above.parents | below.parents, above.touched | below.touched)


def _total(first: Fraction, second: Fraction) -> Fraction:
    """0 where only the rounding of the given floats keeps the two from cancelling."""
    total = first + second
    return total if abs(total) > NOISE * abs(first) else Fraction(0)
