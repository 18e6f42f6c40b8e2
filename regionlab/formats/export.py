"""`export`: write a region in the format that the file's name asks for."""

import json
import os
from collections.abc import Sequence
from pathlib import Path

from regionlab.figures.notation import Notation, check_notation
from regionlab.formats import cdd, latex, region_json, tables, vlp
from regionlab.formats.names import file_safe
from regionlab.formats.requirements import require_lists, require_options_used
from regionlab.geometry.polytope import MAX_VERTICES, Polytope
from regionlab.region.bare import named_polytope
from regionlab.region.result import NamedPolytope, Region
from regionlab.support.errors import InputError, TooLargeError, require_type
from regionlab.support.files import PathLike, write_files
from regionlab.support.paths import check_output_path
from regionlab.support.progress import Progress, silent
from regionlab.support.spelling import option

EXPORT_SUFFIXES = (".csv", ".json", ".npz", ".tex", ".ine", ".ext", ".vlp")
VERTEX_SUFFIXES = (".csv", ".npz", ".ext")
# As many as one polytope with 16 axes takes.
MAX_HULLS = 2**16


def export(
    region: Region | NamedPolytope | Polytope,
    *paths: PathLike,
    pareto_only: bool = False,
    policies: bool = False,
    formulas: bool = False,
    notation: Notation = "words",
    names: Sequence[str] | None = None,
    progress: Progress = silent,
) -> list[Path]:
    """Write a region for other programs. Either every file is written or none is.

    Args:
        region: A region, one of its parts or views such as `region["leak"]`, or a `Polytope`.
        *paths: The files. The suffix picks the format: .csv, .json, .npz, .tex, .ine, .ext or .vlp.
            The last three hold one polytope, so for a region "out.ine" stands for one file
            "out-<hypothesis>.ine" for each hypothesis that has a bounded exponent.
        pareto_only: Leave the dominated vertices out of .csv, .npz and .ext.
        policies: Add a column with each Pareto vertex's policy to .csv. A .json always has them.
        formulas: Add each Pareto vertex as exact fractions of divergences to .tex and .json.
        notation: "words", or "paper" for e_{m|θ} on the axes of the figures in .tex.
        names: For a `Polytope`, the names of its axes. The default is x1, x2 and so on.
        progress: Called now and then with one line of text.

    Returns:
        The files that were written.

    Raises:
        TooLargeError: A format needs a list that the region lacks. The message says what works.

    Examples:
        >>> import regionlab as rl
        >>> import tempfile
        >>> region = rl.exponent_region(rl.load("pipeline"))
        >>> with tempfile.TemporaryDirectory() as folder:
        ...     [path.name for path in rl.export(region, f"{folder}/facets.ine")]
        ['facets-ok.ine', 'facets-leak.ine', 'facets-jam.ine']
    """
    kinds = Region | NamedPolytope | Polytope
    require_type("region", region, kinds, "Give what rl.exponent_region(model) returns.")
    if isinstance(region, Polytope):
        region = named_polytope(region, names)
    elif names is not None:
        raise InputError("names: a region's axes have their names already. Leave it out.")
    for given in paths:
        require_type("path", given, str | os.PathLike, "Give each file as an argument of its own.")
    targets = {Path(path): Path(path).suffix.lower() for path in paths}
    for path in targets:
        check_output_path(path, EXPORT_SUFFIXES)
    check_notation(notation)
    require_options_used(targets.values(), policies=policies, formulas=formulas)
    parts = region.subregions if isinstance(region, Region) else (region,)
    if (policies or formulas) and not parts[0].has_policies:
        asked = option("formulas" if formulas else "policies", True)
        raise InputError(f"this polytope's vertices have no policies. Leave out {asked}.")
    for path in targets:
        require_lists(parts, path, pareto_only=pareto_only)
    if not pareto_only and set(targets.values()) & set(VERTEX_SUFFIXES):
        _list_vertices(parts, progress)

    contents: dict[Path, str | bytes] = {}
    for path, suffix in targets.items():
        progress(f"Writing {path}")
        if suffix == ".json":
            document = region_json.to_json(region, formulas=formulas, progress=progress)
            contents[path] = json.dumps(document, allow_nan=False) + "\n"
        elif suffix == ".tex":
            contents[path] = latex.latex_document(
                region, formulas=formulas, notation=notation, progress=progress
            )
        elif suffix == ".npz":
            contents[path] = tables.npz_bytes(parts, pareto_only=pareto_only)
        elif suffix == ".csv":
            rows = tables.vertex_rows(
                parts, _truths(region), pareto_only=pareto_only, policies=policies
            )
            contents[path] = tables.csv_text(rows)
        else:
            contents |= _one_by_one(region, parts, path, pareto_only)
    write_files(contents)
    return list(contents)


def _truths(region: Region | NamedPolytope) -> Sequence[str]:
    """The columns of a table: in the model's order, or for one part in that of its axes."""
    if isinstance(region, Region):
        return region.model.hypotheses if len(region) > 1 else _truths(region.subregions[0])
    return *region.axes, *region.unbounded


def _list_vertices(parts: Sequence[NamedPolytope], progress: Progress) -> None:
    """The slow step, done ahead of the writers, which find the lists cached."""
    count, quicker = 0, option("pareto_only", True)
    parts = [part for part in parts if part.lists_vertices]
    widest = [int((p.pareto_vertices > 0).sum(axis=1).max()) for p in parts if p.has_tradeoff]
    if (hulls := sum(2**width for width in widest)) > MAX_HULLS:
        raise TooLargeError(
            f"listing the dominated vertices takes a hull for each set of axes, {hulls:,} in all, "
            f"which is past the limit of {MAX_HULLS:,}. Add {quicker}."
        )
    for part in parts:
        progress(f"Listing every vertex: {count:,} so far ({quicker} is quicker)")
        try:
            count += len(part.vertices)
        except TooLargeError as error:
            raise TooLargeError(f"{part.title}: {error} {quicker} exports just those.") from None
        if count > MAX_VERTICES:
            raise TooLargeError(
                f"there are more than the limit of {MAX_VERTICES:,} vertices. Add {quicker}."
            )


def _one_by_one(
    region: Region | NamedPolytope, parts: Sequence[NamedPolytope], path: Path, pareto_only: bool
) -> dict[Path, str]:
    parts, suffix = [part for part in parts if part.axes], path.suffix.lower()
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
