"""V_c as CSV, in floats, or as JSON, in exact fractions."""

import json
from collections.abc import Iterator
from typing import Any

from regionlab.formats.names import csv_text
from regionlab.proof.paper_checks import Enumeration
from regionlab.proof.result import Verification
from regionlab.support.errors import located
from regionlab.support.files import PathLike, as_path, check_output_path, write_file
from regionlab.support.public import Kind, public

FORMAT = "regionlab.constraint-vertices/1"
SUFFIXES = (".csv", ".json")


@public(result=Kind(Verification, "Give what rl.verify(model) returned."))
def export_constraint_vertices(result: Verification, path: PathLike) -> None:
    """Write V_c, the vertices of the constraint set, as `verify` listed them.

    Args:
        result: What `verify` returned.
        path: A .csv file for floats, or a .json file for exact fractions.
    """
    path = as_path(path)
    check_output_path(path, SUFFIXES)
    with located(f"{path}: not written"):
        enumeration = result.require_enumeration()
    if path.suffix.lower() == ".csv":
        write_file(path, csv_text(_rows(enumeration)))
    else:
        write_file(path, json.dumps(_document(enumeration)) + "\n")


def _rows(enumeration: Enumeration) -> Iterator[list[Any]]:
    coordinates = enumeration.vertices.coordinates
    labels = [f"select {'+'.join(c.select)} of {'+'.join(c.available)}" for c in coordinates]
    yield [*labels, *(f"matters to {declared}" for declared in enumeration.comparisons)]
    extremes = [set(comparison.extreme) for comparison in enumeration.comparisons.values()]
    for index, vertex in enumerate(enumeration.vertices.vertices):
        frequencies = [float(vertex[k]) if k in vertex else 0 for k in range(len(coordinates))]
        yield [*frequencies, *(index in extreme for extreme in extremes)]


def _document(enumeration: Enumeration) -> dict[str, Any]:
    coordinates = enumeration.vertices.coordinates
    return {
        "format": FORMAT,
        "coordinates": [vars(coordinate) for coordinate in coordinates],
        "vertices": [
            [str(vertex.get(k, 0)) for k in range(len(coordinates))]
            for vertex in enumeration.vertices.vertices
        ],
        "matter": {declared: c.extreme for declared, c in enumeration.comparisons.items()},
    }
