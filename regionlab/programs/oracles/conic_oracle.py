"""The program of `linear_program.py`, with curved budgets and constraints that are no plain rows.

A budget sees only the sources' usage u, so its norm needs no list of the available sets. With
y_j = u_j / (the most that u_j can be), a budget in the p-norm reads

    Σ_j weight_j × t_j ≤ 1,   where t_j ≥ y_j^p.

That is one linear row. All budgets in one norm share the variables t and their cones, so thousands
of them cost little more than linear ones do.
"""

from contextlib import suppress
from dataclasses import replace
from typing import Any

import numpy as np
from scipy import sparse

from regionlab.geometry.cones import WORKING_ROWS, ConeSolver
from regionlab.geometry.highs import Sparse, Vertex
from regionlab.model.values import Floats
from regionlab.programs.constraints import ConicForm, LinearRow
from regionlab.programs.oracles.columns import Columns
from regionlab.programs.oracles.items import Items, frequency_weights
from regionlab.programs.oracles.linear_oracle import make as make
from regionlab.programs.oracles.linear_oracle import program_for
from regionlab.programs.oracles.linear_program import LinearProgram, Solution
from regionlab.programs.oracles.policy_sets import Copy
from regionlab.programs.oracles.protocol import Pairs
from regionlab.support.errors import SolverError, TooLargeError
from regionlab.support.tolerances import ACCURACY, CONIC_ERROR

# A cone is needed for each source that is charged, in each different norm.
MAX_CONES = 20_000
# Solving without the cones pays if it serves one time in four. It gets a few tries to begin with.
FIRST_TRIES, TRIES_PER_SUCCESS = 12, 4


class ConicProgram(LinearProgram):
    """Each of its columns takes one item. With linear cones alone it is still exact."""

    _solver_class = ConeSolver
    solver: ConeSolver

    def __init__(self, *copies: Columns, pairs: Pairs) -> None:
        assert copies[0].items is not None
        self._items: Items = copies[0].items
        if not self._items.is_exact:
            self.accuracy, self._noise = 2 * CONIC_ERROR, ACCURACY
            self._floor_rooms = (2 * ACCURACY, CONIC_ERROR / 5, CONIC_ERROR)
        self._tries_left = FIRST_TRIES if self._items.form is None else 0
        self._usage = _usage(self._items, copies[0])
        rows = self._items.rows
        self._curved = np.flatnonzero(rows.norms != 1)
        self._costs = rows.costs[self._curved] / rows.rates[self._curved, None]
        self._norms = rows.norms[self._curved]
        super().__init__(*copies, pairs=pairs)

    def fairest(self, weights: Floats, floors: Floats) -> Solution:
        """Maximize the geometric mean of the exponents, with these weights."""
        # Its cones would slow every later solve, so they go into a program of their own.
        program: Any = program_for(self._items, self.pairs)
        asked, solver = np.flatnonzero(weights), program.solver
        shares, logs = weights[asked] / weights.sum(), self._free_variables(solver, len(asked))
        # (log, 1, e) lies in the exponential cone where log ≤ ln e.
        in_cones = sparse.kron(sparse.eye_array(len(asked)), -np.eye(3)[:, ::2])
        variables = np.column_stack([logs, program._e[asked]]).ravel()
        offsets = np.tile([0.0, 1, 0], len(asked))
        solver.add_cones(in_cones, variables, offsets, [("Exponential",)] * len(asked))
        solver.set_objective(logs, shares)
        vertex = program._solve_above(floors)
        mean = float(np.exp(vertex.value + shares @ np.log(self.scale[asked])))
        found = program._solution(vertex, mean)
        return replace(found, value=mean, needs=np.maximum(floors, found.point * (weights > 0)))

    def _add_cones(self) -> bool:
        is_charged = {p: self._costs[self._norms == p].any(axis=0) for p in set(self._norms)}
        if (count := sum(map(np.count_nonzero, is_charged.values()))) > MAX_CONES:
            raise TooLargeError(
                f"budgets: the curved ones charge {count:,} sources, counting a source once for "
                f"each different norm. That is past the limit of {MAX_CONES:,}. Use fewer norms."
            )
        for copy in self._sets.copies:
            for norm in sorted(is_charged):
                self._add_budgets(copy, float(norm), np.flatnonzero(is_charged[norm]))
            if len(copy.budget_rows) > WORKING_ROWS:
                self.solver.make_lazy(copy.budget_rows)
            if self._items.form:
                self._add_form(copy, self._items.form)
        return self._items.form is not None

    def _add_budgets(self, copy: Copy, norm: float, sources: Any) -> None:
        solver, usage = self.solver, self._usage[sources]
        # A source can be used at most this often, and then breaks no budget by itself.
        most = np.minimum(usage.sum(axis=1), 1 / self._costs[:, sources].max(axis=0))
        sources, usage, most = sources[most > 0], usage[most > 0], most[most > 0]
        weights = (self._costs[self._norms == norm][:, sources] * most) ** norm
        rows = copy.budget_rows[self._curved[self._norms == norm]]
        t = solver.add_columns(Sparse.of(weights), rows, np.full(len(most), np.inf))
        # No t need pass 1. This bound keeps it finite while its budgets' rows are left out.
        solver.set_bounds(t, -np.inf, 2 if len(copy.budget_rows) > WORKING_ROWS else np.inf)
        # t ≥ y^p says that (t, 1, y) lies in a power cone. For p = 2, Clarabel is quicker and
        # surer with (t + 1, t − 1, 2y) in a second-order one.
        cone, of_t, of_y, offsets = ("Power", 1 / norm), [1, 0, 0], [0, 0, 1], [0, 1, 0]
        if norm == 2:
            cone, of_t, of_y, offsets = ("SecondOrder", 3), [1, 1, 0], [0, 0, 2], [1, -1, 0]
        y, identity = sparse.diags_array(1 / most) @ usage, sparse.eye_array(len(t))
        matrix = sparse.hstack([sparse.kron(y, np.c_[of_y]), sparse.kron(identity, np.c_[of_t])])
        variables = np.append(copy.x, t)
        solver.add_cones(-matrix, variables, np.tile(offsets, len(t)), [cone] * len(t))

    def _add_form(self, copy: Copy, form: ConicForm) -> None:
        solver, model = self.solver, self._items.model
        named = self._usage[[*map(model.source_index, form.sources)]]
        if form.terms:
            named = sparse.vstack([named, _frequencies(self._items, copy.columns, form)])
        own = self._free_variables(solver, form.matrix.shape[1] - named.shape[0])
        matrix = form.matrix @ sparse.block_diag([named, sparse.eye_array(len(own))])
        variables = np.append(copy.x, own)
        if not form.is_linear:
            solver.add_cones(matrix, variables, form.offsets, form.cones)
            return
        units = abs(matrix).max(axis=1).toarray()
        units[units == 0] = 1
        scaled = (sparse.diags_array(1 / units) @ matrix).tocoo()
        rows = Sparse(scaled.row, scaled.col, scaled.data, scaled.shape)
        solver.add_rows(rows, variables, form.offsets / units)

    @staticmethod
    def _free_variables(solver: ConeSolver, count: int) -> Any:
        variables = solver.add_variables(np.zeros(count))
        solver.set_bounds(variables, -np.inf, np.inf)
        return variables

    def _generate(self) -> Vertex:
        """Where the limits on sets of sources bind, the curved budgets often do not. The simplex
        method finds those limits far sooner, so it goes first once any has been needed."""
        if self.solver.has_cuts and self._tries_left:
            self._tries_left -= 1
            with self.solver.without_cones(), suppress(SolverError):
                if self._spent(vertex := super()._generate()).max() <= 1:
                    self._tries_left += TRIES_PER_SUCCESS
                    return vertex
        return super()._generate()

    def _spent(self, vertex: Vertex) -> Floats:
        """For each copy of C, the most of any curved budget as a share of its rate, or else 1."""
        usages = (self._usage @ vertex.x[copy.x].clip(0) for copy in self._sets.copies)
        with np.errstate(over="ignore"):  # Only far past a budget, with a high norm.
            powers = [((self._costs * u) ** self._norms[:, None]).sum(axis=1) for u in usages]
        return np.asarray(np.max(np.array(powers) ** (1 / self._norms), axis=1, initial=1))

    def _solution(self, vertex: Vertex, unit: float) -> Solution:
        self._sets.overshoots = np.maximum(self._sets.overshoots, self._spent(vertex))
        found = super()._solution(vertex, unit)
        # A curved budget's row limits the p-th power of its rate.
        return replace(found, budget_prices=found.budget_prices * self._items.rows.norms)


def _usage(items: Items, columns: Columns) -> Any:
    """[source, column]: how often an amount of 1 takes each source."""
    sources = np.array([source for selection in items.selections for source in selection], int)
    starts = np.cumsum([0, *map(len, items.selections)])
    shape = len(items.model.sources), len(items.selections)
    members = sparse.csc_array((np.ones(len(sources)), sources, starts), shape)
    return (members[:, columns.item_of] @ sparse.diags_array(columns.most)).tocsr()


def _frequencies(items: Items, columns: Columns, form: ConicForm) -> Any:
    """[term, column] for listed columns, which are the coordinates that budgets allow."""
    coordinates = items.coordinates
    numbered = tuple(replace(term, weight=k + 1) for k, term in enumerate(form.terms))
    numbers = frequency_weights(coordinates, [LinearRow({}, numbered, 0)])[0].astype(int)
    numbers = numbers[coordinates.affordable[coordinates.selection_of]]
    named = np.flatnonzero(numbers)
    shape = len(form.terms), len(numbers)
    return sparse.csr_array((columns.most[named], (numbers[named] - 1, named)), shape)
