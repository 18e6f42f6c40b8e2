"""The lists of an exported region, read for their form alone. Nothing here says they are true."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from regionlab.model import values
from regionlab.model.model import Model
from regionlab.model.policy import Policy, policy_from_json
from regionlab.model.values import Floats
from regionlab.support.errors import InputError
from regionlab.support.progress import report_progress

REMEDY = "Export the region again."


@dataclass(frozen=True, eq=False)
class StoredFacets:
    normals: Floats
    offsets: Floats
    outer_offsets: Floats


@dataclass(frozen=True, eq=False)
class StoredLists:
    """Those of a sub-region or of its orbits. A list that the file leaves null is None."""

    vertices: Floats | None
    policies: Sequence[Policy] | None
    facets: StoredFacets | None


def read_lists(entry: Mapping[str, Any], model: Model, width: int, factor: float) -> StoredLists:
    """`width` is the number of axes, and `factor` takes the file's unit to the one wanted."""
    vertices = facets = None
    policies: list[Policy] | None = None
    if (rows := field(entry, "pareto_vertices", list | None)) is not None:
        vertices = _rows("pareto_vertices", rows, width) * factor
        stored = field(entry, "policies", list)
        if not rows or len(stored) != len(rows) or not all(type(p) is list for p in stored):
            raise InputError(f"policies: there must be a list for each Pareto vertex. {REMEDY}")
        policies = []
        for policy in stored:
            report_progress(f"Reading policy {len(policies) + 1:,} of {len(stored):,}")
            policies.append(policy_from_json(model, policy))
    elif entry.get("policies") is not None:
        raise InputError(f"policies: they are given without their vertices. {REMEDY}")
    if (tables := field(entry, "facets", list | None)) is not None:
        facets = StoredFacets(
            _rows("normal", [field(table, "normal", list) for table in tables], width),
            column(tables, "offset") * factor,
            column(tables, "outer_offset") * factor,
        )
    return StoredLists(vertices, policies, facets)


def field(table: Any, key: str, kind: Any) -> Any:
    if not isinstance(table, Mapping) or key not in table or not isinstance(table[key], kind):
        raise InputError(f"{key}: it is missing or of the wrong kind. {REMEDY}")
    return table[key]


def column(tables: Sequence[Any], key: str) -> Floats:
    """The non-negative number that each table has under this key."""
    return _rows(key, [[field(table, key, float | int)] for table in tables], 1)[:, 0]


def _rows(name: str, rows: list[Any], width: int) -> Floats:
    if any(not isinstance(row, list) or len(row) != width for row in rows):
        raise InputError(f"{name}: each row needs {width} numbers, one per axis. {REMEDY}")
    if not rows or not width:
        return np.zeros((len(rows), width))
    array = values.numbers(name, rows, dimensions=(2,))
    values.require(name, array, array >= 0, REMEDY)
    return array
