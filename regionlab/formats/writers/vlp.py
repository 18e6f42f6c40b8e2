"""Bensolve's .vlp: maximize the vector Px, subject to Ax ≤ b and x ≥ 0."""

from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from regionlab.formats.export import ExportFormat, ExportRequest, Files
from regionlab.formats.names import gap_remark, heading, word
from regionlab.model.budget import budget_rows
from regionlab.model.coordinates import Coordinates, coordinate_count, expand
from regionlab.model.model import Model
from regionlab.model.values import Floats, Ints
from regionlab.programs.oracles.items import frequency_weights, usage_weights
from regionlab.programs.oracles.protocol import Demand
from regionlab.programs.units import per_nat
from regionlab.region.named_polytope import NamedPolytope
from regionlab.region.result import SubRegion
from regionlab.support.errors import TooLargeError

# In all of one region's files together, at about 30 bytes each.
MAX_COEFFICIENTS = 10_000_000
# Bensolve's tolerances are absolute: far outside this range it silently loses vertices.
ORDINARY_SIZES = (1e-3, 1e4)

# A row's columns that are not 0, and its entries there.
SparseRow = tuple[Ints, Floats]


@dataclass
class ProgramRows:
    """matrix·x ≤ limits, and comments that say what the rows and columns are."""

    matrix: list[SparseRow]
    limits: list[float]
    comments: list[str]

    def add_row(self, weights: Floats, limit: float, comment: str) -> None:
        (unit,) = _units(np.abs(weights).max(keepdims=True))
        self.matrix.append(_sparse(weights / unit))
        self.limits.append(float(limit / unit))
        self.comments.append(f"row {len(self.limits)}: {comment}")

    def repeated(self, count: int, width: int) -> "ProgramRows":
        """So many times, each on `width` columns of its own."""
        matrix = [(at + k * width, entries) for k in range(count) for at, entries in self.matrix]
        return ProgramRows(matrix, self.limits * count, list(self.comments))


def model_programs(model: Model, parts: Sequence[SubRegion]) -> list[str]:
    """Theorem 1's program for each declared hypothesis, or else that of the computed polytope."""
    added, coordinates = parts[0].constraints, None
    with suppress(TooLargeError):
        coordinates = expand(model) if model.is_polyhedral and _fits(model) else None
    if not model.is_polyhedral:
        reason = "The model has a curved budget, and so no linear program."
    elif added is not None and added.rows is None:
        reason = "The added constraints are not plain linear rows."
    elif any(part.problem is None for part in parts):
        reason = "It is not the region of the model's own program."
    elif coordinates is None:
        reason = "The model's own program is too large to write."
    elif not coordinates.affordable.any():
        reason = "The model can sample nothing."
    else:
        columns = np.flatnonzero(coordinates.affordable[coordinates.selection_of])
        constraints = _constraint_set(coordinates, columns)
        rows = (added and added.rows) or ()
        on_usage = (usage_weights(model, rows) @ coordinates.members.T)[:, coordinates.selection_of]
        for row, weights in zip(rows, on_usage + frequency_weights(coordinates, rows), strict=True):
            constraints.add_row(weights[columns], row.bound, f"added {word(str(row))}")
        selections = coordinates.selection_of[columns]
        return [_part_program(part, coordinates, selections, constraints) for part in parts]
    return [polytope_program(part, reason) for part in parts]


def _part_program(
    part: SubRegion, coordinates: Coordinates, selections: Ints, one_copy: ProgramRows
) -> str:
    """`selections` are those of the columns of `one_copy` of C."""
    assert part.problem is not None
    model, truths = coordinates.model, (*part.axes, *part.held)
    demands = part.problem.maker.items.demands(
        [model.pair_index((part.declared, truth)) for truth in truths]
    )

    def gains(demand: Demand) -> Floats:
        states, rivals = np.array(demand.state_pairs, np.int64).reshape(-1, 2).T
        nats = coordinates.divergences[:, states, rivals][selections]
        # An infinite gain on a bounded axis is that of a column which the added rows keep at 0.
        return np.where(np.isinf(nats), 0, nats).T * per_nat(part.unit)

    width = len(selections)
    program = one_copy.repeated(len(demands), width)
    if model.has_states:
        # The exponents are columns too, each capped by a row for every pair of states.
        first, units = len(demands) * width, _units(np.append(part.extent, [*part.held.values()]))
        program.comments += [
            f"Those rows and columns come once for each of: "
            f"{' '.join(word(model.states[demand.state]) for demand in demands)}",
            *(
                f"column {first + k}: {word(part.label(truth))}, in units of {unit:g}"
                for k, (truth, unit) in enumerate(zip(truths, units, strict=True), 1)
            ),
        ]
        exponents = np.pad(np.diag(units), [(0, 0), (first, 0)])
        for copy, demand in enumerate(demands):
            for pair, axis, row in zip(demand.state_pairs, demand.axes, gains(demand), strict=True):
                weights = exponents[axis].copy()
                weights[copy * width : (copy + 1) * width] = -row
                program.add_row(weights, 0.0, " against ".join(word(model.states[u]) for u in pair))
    else:
        exponents = gains(demands[0])
    for (truth, level), row in zip(part.held.items(), exponents[len(part.axes) :], strict=True):
        program.add_row(-row, -level, f"holds {word(part.label(truth))}")
    return _text(part, exponents[: len(part.axes)], program)


def polytope_program(part: NamedPolytope, *reasons: str) -> str:
    comments = [
        *reasons,
        "This is the computed polytope, not the model: column j weighs Pareto vertex j.",
        *gap_remark(part),
    ]
    weights = [_sparse(np.ones(len(part.pareto_vertices)))]
    return _text(part, part.pareto_vertices.T, ProgramRows(weights, [1.0], comments))


def _fits(model: Model) -> bool:
    """A column has an entry per axis, one for its set, and one per budget row that charges it."""
    charged = budget_rows(model).costs > 0
    charges = min(len(charged), model.most_at_once * int(charged.sum(axis=0).max()))
    count = len(model.states)
    return coordinate_count(model) * (count + charges) * count <= MAX_COEFFICIENTS


def _constraint_set(coordinates: Coordinates, columns: Ints) -> ProgramRows:
    """C: a row per available set (8) and per budget (7). Idling is the slack."""
    model, law = coordinates.model, coordinates.availability
    budgets = budget_rows(model)
    sets, selections = coordinates.set_of[columns], coordinates.selection_of[columns]
    by_set = np.split(np.arange(len(columns)), np.searchsorted(sets, range(1, law.set_count)))
    matrix = [(of_set, np.ones(len(of_set))) for of_set in by_set]
    units = _units(budgets.rates)
    for costs in budgets.costs / units[:, None]:
        charged = np.flatnonzero(costs)
        matrix.append(_sparse((coordinates.members[:, charged] @ costs[charged])[selections]))
    words, budget_names = list(map(word, model.sources)), list(model.budgets)

    def listed(sources: Iterable[int]) -> str:
        return " ".join(words[source] for source in sources) or "nothing"

    rows = [f"available {listed(np.flatnonzero(up))}" for up in law.sets]
    rows += [f"budget {word(budget_names[budget])}" for budget in budgets.budgets]
    comments = ["The model's own program. A column is the frequency of one selection."]
    comments += [f"row {k}: {row}" for k, row in enumerate(rows, 1)]
    comments += [
        f"column {k}: in row {up + 1}, select {listed(coordinates.selections[selection])}"
        for k, (up, selection) in enumerate(zip(sets, selections, strict=True), 1)
    ]
    return ProgramRows(
        matrix, np.append(law.probabilities, budgets.rates / units).tolist(), comments
    )


def _text(part: NamedPolytope, gains: Floats, constraints: ProgramRows) -> str:
    units = _units(part.polytope.extent)
    objectives = [*_entries("o", map(_sparse, gains / units[:, None]))]
    matrix = [*_entries("a", constraints.matrix)]
    rows, columns = len(constraints.limits), gains.shape[1]
    comments = heading(part, "objective") + [
        f"Objective {k} is in units of {unit:g} {part.unit}."
        for k, unit in enumerate(units.tolist(), 1)
        if unit != 1
    ]
    lines = [
        *(f"c {comment}" for comment in comments + constraints.comments),
        f"p vlp max {rows} {columns} {len(matrix)} {len(part.axes)} {len(objectives)}",
        *matrix,
        *objectives,
        *(f"i {row} u {limit!r}" for row, limit in enumerate(constraints.limits, 1)),
        # A column with no such line would be fixed at 0.
        *(f"j {column} l 0" for column in range(1, columns + 1)),
        "e",
    ]
    return "\n".join(lines) + "\n"


def _units(sizes: Floats) -> Floats:
    """1 for an ordinary size, and otherwise the power of ten that brings it near 1."""
    is_extreme = (sizes > 0) & ((sizes < ORDINARY_SIZES[0]) | (sizes > ORDINARY_SIZES[1]))
    return 10.0 ** np.floor(np.log10(np.where(is_extreme, sizes, 1)))


def _sparse(row: Floats) -> SparseRow:
    columns = np.flatnonzero(row)
    return columns, row[columns]


def _entries(kind: str, matrix: Iterable[SparseRow]) -> Iterator[str]:
    for row, (columns, entries) in enumerate(matrix, 1):
        for column, value in zip(columns.tolist(), entries.tolist(), strict=True):
            yield f"{kind} {row} {column + 1} {value!r}"


def _write(request: ExportRequest, path: Path) -> Files:
    parts: list[Any] = [part for part in request.parts if part.axes]
    if not parts or (isinstance(request.subject, NamedPolytope) and parts[0].lists_vertices):
        return request.file_per_part(path, polytope_program)
    programs = iter(model_programs(parts[0].premises.model, parts))
    return request.file_per_part(path, lambda part: next(programs))


def _lacks(part: NamedPolytope) -> str:
    """The model's own program needs no list, but a mixture of the vertices does."""
    problem = part.problem if isinstance(part, SubRegion) else None
    has_program = problem is not None and problem.maker.is_exact and _fits(problem.model)
    return "" if has_program or part.lists_vertices else "vertices"


FORMATS = [ExportFormat(".vlp", _write, _lacks)]
