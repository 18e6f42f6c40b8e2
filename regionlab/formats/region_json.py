"""A region as JSON, and back. The file holds its model, so it can stand in for one."""

from collections.abc import Mapping
from typing import Any

import numpy as np

from regionlab.geometry.polytope import ACCURACY, Polytope
from regionlab.model import values
from regionlab.model.assumptions import bounded_pairs
from regionlab.model.document import model_from_json, model_to_json
from regionlab.model.model import Model
from regionlab.model.policy import policy_from_json
from regionlab.model.values import Floats
from regionlab.region.result import NamedPolytope, Region, SubRegion
from regionlab.region.units import per_nat
from regionlab.support.errors import InputError, located
from regionlab.support.files import PathLike, read_json

KIND = "regionlab.region/"
FORMAT = f"{KIND}1"
POLYTOPE_FORMAT = "regionlab.polytope/1"
REMEDY = "Export the region again."


def to_json(subject: Region | NamedPolytope) -> dict[str, Any]:
    """A lone polytope has the keys of one entry of a region's "regions"."""
    if isinstance(subject, Region):
        return region_to_json(subject)
    labels = {"format": POLYTOPE_FORMAT, "unit": subject.unit, "title": subject.title}
    return labels | polytope_to_json(subject)


def region_to_json(region: Region) -> dict[str, Any]:
    return {
        "format": FORMAT,
        "unit": region.unit,
        "hypotheses": list(region),
        "regions": [polytope_to_json(part) for part in region.subregions],
        "gap": float(region.gap),
        "assumptions": region.assumptions.to_json(),
        "model": model_to_json(region.model),
    }


def polytope_to_json(part: NamedPolytope) -> dict[str, Any]:
    facets = zip(
        part.normals.tolist(), part.offsets.tolist(), part.outer_offsets.tolist(), strict=True
    )
    document = {
        "axes": list(part.axes),
        "unbounded": list(part.unbounded),
        "flat": list(part.flat),
        "pareto_vertices": part.pareto_vertices.tolist(),
        "facets": [{"normal": n, "offset": c, "outer_offset": outer} for n, c, outer in facets],
        "max_min": part.max_min if part.axes else None,
        "tradeoff": part.has_tradeoff,
        "gap": float(part.gap),
    }
    if not isinstance(part, SubRegion):
        return document
    policies = [policy.to_json() for policy in part.policies]
    return {"declared": part.declared, **document, "policies": policies}


def is_region(document: Any) -> bool:
    """Whether parsed JSON says that it is a region, of whatever version."""
    return isinstance(document, Mapping) and str(document.get("format")).startswith(KIND)


def load_region(path: PathLike, *, unit: str | None = None) -> Region:
    """Read back an exported region, with its model and policies, in `unit` or else its own."""
    document = read_json(path)
    with located(path):
        return region_from_json(document, unit=unit)


def region_from_json(document: Any, *, unit: str | None = None) -> Region:
    if not is_region(document):
        raise InputError(
            "this is not a whole region. Write one with `regionlab export MODEL -o FILE.json`."
        )
    if document["format"] != FORMAT:
        raise InputError(f"format: {document['format']!r} is not {FORMAT!r}. Upgrade regionlab.")
    with located("model"):
        model = model_from_json(_field(document, "model", dict))
    stored_unit = _field(document, "unit", str)
    unit = unit or stored_unit
    factor = per_nat(unit) / per_nat(stored_unit)
    entries = _field(document, "regions", list)
    if len(entries) != len(model.hypotheses):
        raise InputError(f"regions: there must be one for each hypothesis. {REMEDY}")
    parts = []
    for declared, pairs, entry in zip(model.hypotheses, bounded_pairs(model), entries, strict=True):
        with located(f"regions, {declared!r}"):
            axes = tuple(model.hypotheses[truth] for _, truth in pairs)
            parts.append(_sub_region(entry, model, declared, axes, unit, factor))
    return Region(model, tuple(parts), unit=unit)


def _sub_region(
    entry: Any, model: Model, declared: str, axes: tuple[str, ...], unit: str, factor: float
) -> SubRegion:
    if _field(entry, "declared", str) != declared or tuple(_field(entry, "axes", list)) != axes:
        raise InputError(f"its name and axes are not those of the model. {REMEDY}")
    facets = _field(entry, "facets", list)
    polytope = Polytope(
        _rows("pareto_vertices", _field(entry, "pareto_vertices", list), len(axes)),
        _rows("normal", [_field(facet, "normal", list) for facet in facets], len(axes)),
        _column(facets, "offset"),
    )
    _require_agreement(polytope)
    policies = _field(entry, "policies", list)
    if len(policies) != len(polytope.pareto_vertices) or not all(type(p) is list for p in policies):
        raise InputError(f"policies: there must be a list for each Pareto vertex. {REMEDY}")
    return SubRegion(
        declared=declared,
        axes=axes,
        unbounded=tuple(name for name in model.hypotheses if name not in (declared, *axes)),
        polytope=polytope.scaled(factor),
        outer_offsets=_column(facets, "outer_offset") * factor,
        gap=float(_column([entry], "gap")[0]),
        unit=unit,
        policies=tuple(policy_from_json(model, rows) for rows in policies),
    )


def _require_agreement(polytope: Polytope) -> None:
    """Every facet touches the hull of the vertices, and every axis has a facet."""
    if len(polytope.pareto_vertices) and polytope.normals.any(axis=0).all():
        heights = [polytope.support(normal) for normal in polytope.normals]
        if np.allclose(heights, polytope.offsets, rtol=ACCURACY, atol=0):
            return
    raise InputError(f"its vertices and its facets describe different sets. {REMEDY}")


def _field(table: Any, key: str, kind: Any) -> Any:
    if not isinstance(table, Mapping) or not isinstance(table.get(key), kind):
        raise InputError(f"{key}: it is missing or of the wrong kind. {REMEDY}")
    return table[key]


def _column(tables: list[Any], key: str) -> Floats:
    return _rows(key, [[_field(table, key, float | int)] for table in tables], 1)[:, 0]


def _rows(field: str, rows: list[Any], width: int) -> Floats:
    if any(not isinstance(row, list) or len(row) != width for row in rows):
        raise InputError(f"{field}: each row needs {width} numbers, one per axis. {REMEDY}")
    if not rows or not width:
        return np.zeros((len(rows), width))
    array = values.numbers(field, rows, dimensions=(2,))
    values.require(field, array, array >= 0, REMEDY)
    return array
