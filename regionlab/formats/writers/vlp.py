"""Bensolve's .vlp: maximize the vector Px, subject to Ax ≤ b and x ≥ 0."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from regionlab.formats.export_format import ExportFormat, ExportRequest, Files
from regionlab.formats.names import gap_remark, heading, word
from regionlab.model.budget_rows import budget_rows
from regionlab.model.coordinates import Coordinates, coordinate_count, expand
from regionlab.model.model import Model
from regionlab.model.values import Floats, Ints
from regionlab.programs.constraints import LinearRow
from regionlab.programs.units import per_nat
from regionlab.region.named_polytope import NamedPolytope
from regionlab.region.result import Region, SubRegion
from regionlab.support.errors import TooLargeError

# In all of one region's files together, at about 30 bytes each.
MAX_COEFFICIENTS = 10_000_000
# Bensolve's tolerances are absolute: far outside this range it silently loses vertices.
ORDINARY_SIZES = (1e-3, 1e4)

# A row's columns that are not 0, and its entries there.
SparseRow = tuple[Ints, Floats]


@dataclass(frozen=True)
class ProgramRows:
    """matrix·x ≤ limits, and comments that say what the rows and columns are."""

    matrix: list[SparseRow]
    limits: Floats
    comments: list[str]

    def with_row(self, weights: Floats, limit: float, comment: str) -> "ProgramRows":
        (unit,) = _units(np.abs(weights).max(keepdims=True))
        return ProgramRows(
            [*self.matrix, _sparse(weights / unit)],
            np.append(self.limits, limit / unit),
            [*self.comments, f"row {len(self.limits) + 1}: {comment}"],
        )


def model_programs(model: Model, parts: Sequence[SubRegion]) -> list[str]:
    """Theorem 1's program for each declared hypothesis, or else that of the computed polytope."""
    try:
        coordinates = expand(model) if model.is_polyhedral and _fits(model) else None
    except TooLargeError:
        coordinates = None
    added = parts[0].constraints if parts else None
    if not model.is_polyhedral:
        reason = "The model has a curved budget, and so no linear program."
    elif added is not None and added.rows is None:
        reason = "The added constraints are not plain linear rows."
    elif coordinates is None:
        reason = "The model's own program is too large to write."
    elif not coordinates.affordable.any():
        reason = "The model can sample nothing."
    else:
        columns = np.flatnonzero(coordinates.affordable[coordinates.selection_of])
        constraints = _constraint_set(coordinates, columns)
        for row in (added.rows if added else None) or ():
            weights = _added_weights(coordinates, columns, row)
            constraints = constraints.with_row(weights, row.bound, f"added {word(str(row))}")
        return [_part_program(part, coordinates, columns, constraints) for part in parts]
    return [polytope_program(part, reason) for part in parts]


def _part_program(
    part: SubRegion, coordinates: Coordinates, columns: Ints, constraints: ProgramRows
) -> str:
    index = coordinates.model.hypothesis_index
    declared, *truths = map(index, (part.declared, *part.axes, *part.held))
    nats = coordinates.divergences[:, declared, truths][coordinates.selection_of[columns]]
    # An infinite gain on a bounded axis is that of a column which the added rows keep at 0.
    gains = np.where(np.isinf(nats), 0, nats).T * per_nat(part.unit)
    for (truth, level), gain in zip(part.held.items(), gains[len(part.axes) :], strict=True):
        constraints = constraints.with_row(-gain, -level, f"holds {word(part.label(truth))}")
    return _text(part, gains[: len(part.axes)], constraints)


def _added_weights(coordinates: Coordinates, columns: Ints, row: LinearRow) -> Floats:
    model, sets = coordinates.model, coordinates.availability.members
    selections = coordinates.selection_of[columns]
    on_usage = coordinates.members @ np.array([row.usage.get(name, 0) for name in model.sources])
    terms = {
        (model.selection(term.available), model.selection(term.select)): term.weight
        for term in row.frequencies
    }
    choices = zip(coordinates.set_of[columns], selections, strict=True)
    on_frequencies = [terms.get((sets[z], coordinates.selections[s]), 0) for z, s in choices]
    return np.asarray(on_usage[selections] + on_frequencies)


def polytope_program(part: NamedPolytope, *reasons: str) -> str:
    comments = [
        *reasons,
        "This is the computed polytope, not the model: column j weighs Pareto vertex j.",
        *gap_remark(part),
    ]
    weights = [_sparse(np.ones(len(part.pareto_vertices)))]
    return _text(part, part.pareto_vertices.T, ProgramRows(weights, np.ones(1), comments))


def _fits(model: Model) -> bool:
    """A column has an entry per axis, one for its set, and one per budget row that charges it."""
    charged = budget_rows(model).costs > 0
    charges = min(len(charged), model.most_at_once * int(charged.sum(axis=0).max()))
    count = len(model.hypotheses)
    return coordinate_count(model) * (count + charges) * count <= MAX_COEFFICIENTS


def _constraint_set(coordinates: Coordinates, columns: Ints) -> ProgramRows:
    """C: a row per available set (8) and per budget (7). Idling is the slack."""
    model, law, budgets = (
        coordinates.model,
        coordinates.availability,
        budget_rows(coordinates.model),
    )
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
    return ProgramRows(matrix, np.concatenate([law.probabilities, budgets.rates / units]), comments)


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
        *(f"i {row} u {limit!r}" for row, limit in enumerate(constraints.limits.tolist(), 1)),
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
    region = request.subject
    if not isinstance(region, Region):
        return request.file_per_part(path, polytope_program)
    parts = [part for part in region.subregions if part.axes]
    programs = model_programs(region.model, parts)
    by_name = {part.name: program for part, program in zip(parts, programs, strict=True)}
    return request.file_per_part(path, lambda part: by_name[part.name])


def _lacks(part: NamedPolytope) -> str:
    """The model's own program needs no list, but a mixture of the vertices does."""
    problem = part.problem if isinstance(part, SubRegion) else None
    has_program = problem is not None and problem.maker.is_exact and _fits(problem.model)
    return "" if has_program or part.lists_vertices else "vertices"


FORMATS = [ExportFormat(".vlp", _write, _lacks)]
