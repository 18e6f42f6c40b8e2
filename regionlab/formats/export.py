"""`export`: write a region in the format that the file's name asks for."""

import json
from pathlib import Path

from regionlab.formats import cdd, latex, region_json, tables, vlp
from regionlab.formats.names import file_safe
from regionlab.geometry.polytope import MAX_VERTICES
from regionlab.region.result import NamedPolytope, Region
from regionlab.support.errors import InputError, TooLargeError
from regionlab.support.files import PathLike, write_files
from regionlab.support.paths import check_output_path
from regionlab.support.progress import Progress, silent

WHOLE_REGION_SUFFIXES = (".csv", ".json", ".npz", ".tex")
EXPORT_SUFFIXES = (*WHOLE_REGION_SUFFIXES, ".ine", ".ext", ".vlp")
VERTEX_SUFFIXES = (".csv", ".npz", ".ext")


def export(
    region: Region | NamedPolytope,
    *paths: PathLike,
    pareto_only: bool = False,
    progress: Progress = silent,
) -> list[Path]:
    """Write a region, or one polytope such as `region["leak"]`, and return the files written.

    The suffix decides: .csv, .json, .npz, .tex, .ine, .ext or .vlp. The last three hold one
    polytope, so for a region "out.ine" stands for "out-<hypothesis>.ine", one for each
    hypothesis that has a bounded exponent. Either every file is written or none is.

    pareto_only: leave the dominated vertices out of .csv, .npz and .ext.
    """
    targets = [*map(Path, paths)]
    for path in targets:
        check_output_path(path, EXPORT_SUFFIXES)
    if not pareto_only and any(path.suffix.lower() in VERTEX_SUFFIXES for path in targets):
        _list_vertices(region, progress)
    contents: dict[Path, str | bytes] = {}
    for path in targets:
        progress(f"Writing {path}")
        if path.suffix.lower() in WHOLE_REGION_SUFFIXES:
            contents[path] = _whole(region, path.suffix.lower(), pareto_only)
        else:
            contents |= _one_by_one(region, path, pareto_only)
    write_files(contents)
    return list(contents)


def _parts(region: Region | NamedPolytope) -> tuple[NamedPolytope, ...]:
    return region.subregions if isinstance(region, Region) else (region,)


def _list_vertices(region: Region | NamedPolytope, progress: Progress) -> None:
    """The slow step, done ahead of the writers, which find the lists cached."""
    count = 0
    for part in _parts(region):
        progress(f"Listing every vertex: {count:,} so far (--pareto-only is quicker)")
        count += len(part.vertices)
        if count > MAX_VERTICES:
            raise TooLargeError(
                f"there are more than the limit of {MAX_VERTICES:,} vertices. Add --pareto-only."
            )


def _whole(region: Region | NamedPolytope, suffix: str, pareto_only: bool) -> str | bytes:
    if suffix == ".json":
        return json.dumps(region_json.to_json(region), allow_nan=False) + "\n"
    if suffix == ".tex":
        return latex.latex_document(region)
    if suffix == ".npz":
        return tables.npz_bytes(_parts(region), pareto_only=pareto_only)
    truths = list(region) if isinstance(region, Region) else [*region.axes, *region.unbounded]
    return tables.csv_text(tables.vertex_rows(_parts(region), truths, pareto_only=pareto_only))


def _one_by_one(region: Region | NamedPolytope, path: Path, pareto_only: bool) -> dict[Path, str]:
    parts, suffix = [part for part in _parts(region) if part.axes], path.suffix.lower()
    if not parts:
        raise InputError(f"{path}: no exponent is bounded, so there is no polytope. Use .json.")
    if suffix == ".ine":
        texts = [cdd.ine_text(part) for part in parts]
    elif suffix == ".ext":
        texts = [cdd.ext_text(part, pareto_only=pareto_only) for part in parts]
    elif isinstance(region, Region):
        texts = vlp.model_programs(region.model, [p for p in region.subregions if p.axes])
    else:
        texts = [vlp.polytope_program(region)]
    if not isinstance(region, Region):
        return {path: texts[0]}
    names = file_safe(part.name for part in parts)
    return {path.with_stem(f"{path.stem}-{n}"): text for n, text in zip(names, texts, strict=True)}
