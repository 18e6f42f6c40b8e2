"""`export`: write a region in the format that the file's name asks for.

Each module in `writers/` lists its own formats in `FORMATS`.
"""

import importlib
import os
import pkgutil
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, replace
from functools import cache
from pathlib import Path

from regionlab.figures.captions import Notation, check_notation
from regionlab.formats import writers
from regionlab.formats.names import file_safe
from regionlab.geometry.polytope import Polytope
from regionlab.geometry.shadows import MAX_AXES_FOR_ALL_VERTICES, MAX_VERTICES
from regionlab.region.named_polytope import NamedPolytope, named_polytope
from regionlab.region.outcome import views_that_work
from regionlab.region.result import Region, SubRegion, TruthRegion
from regionlab.support.errors import InputError, TooLargeError, require_type
from regionlab.support.files import PathLike, check_output_path, write_files
from regionlab.support.progress import Progress, report_progress, stage
from regionlab.support.public import Kind, public
from regionlab.support.spelling import option

Files = dict[Path, str | bytes]
# As many as one polytope with 16 axes takes.
MAX_HULLS = 2**16
PARETO_ONLY = "Pareto vertices only: the dominated ones are too many to list."


@dataclass(frozen=True)
class ExportRequest:
    """The arguments of `export`, once checked.

    `omission` is a sentence for the file if `pareto_only` was not asked for, but had to be.
    """

    subject: Region | NamedPolytope
    pareto_only: bool = False
    policies: bool = False
    formulas: bool = False
    notation: Notation = "words"
    omission: str = ""

    @property
    def parts(self) -> Sequence[NamedPolytope]:
        return self.subject.subregions if isinstance(self.subject, Region) else (self.subject,)

    def file_per_part(self, path: Path, text: Callable[[NamedPolytope], str]) -> Files:
        """For a format that holds one polytope: a region's go to "<stem>-<hypothesis>"."""
        parts = [part for part in self.parts if part.axes]
        if not parts:
            raise InputError(f"{path}: no exponent is bounded, so there is no polytope. Use .json.")
        if not isinstance(self.subject, Region):
            return {path: text(self.subject)}
        names = file_safe(part.name for part in parts)
        paths = [path.with_stem(f"{path.stem}-{name}") for name in names]
        return dict(zip(paths, map(text, parts), strict=True))


def lacks_vertices(part: NamedPolytope) -> str:
    return "" if part.lists_vertices else "vertices"


@dataclass(frozen=True)
class ExportFormat:
    """One kind of file.

    Attributes:
        suffix: In lower case, with its dot.
        write: Gives the content of each file that a path stands for.
        lacks: Names the list that the format needs and a part does not have.
            Empty if the part can be written.
        has_dominated_vertices: Whether it holds them, unless `pareto_only` is set.
        options: Which of "policies" and "formulas" it can add.
    """

    suffix: str
    write: Callable[[ExportRequest, Path], Files]
    lacks: Callable[[NamedPolytope], str] = lambda part: ""
    has_dominated_vertices: bool = False
    options: tuple[str, ...] = ()


@cache
def export_formats() -> dict[str, ExportFormat]:
    """Every format, by suffix."""
    names = [module.name for module in pkgutil.iter_modules(writers.__path__)]
    modules = [importlib.import_module(f"{writers.__name__}.{name}") for name in names]
    return dict(sorted((each.suffix, each) for module in modules for each in module.FORMATS))


@public(region=Kind(Region | NamedPolytope | Polytope, "Give what rl.exponent_region returns."))
def export(
    region: Region | NamedPolytope | Polytope,
    *paths: PathLike,
    pareto_only: bool = False,
    policies: bool = False,
    formulas: bool = False,
    notation: Notation = "words",
    names: Sequence[str] | None = None,
    progress: Progress | None = None,
) -> list[Path]:
    """Write a region for other programs. Either every file is written or none is.

    Args:
        region: A region, one of its parts or views such as `region["leak"]`, or a `Polytope`.
        *paths: The files. The suffix picks the format: .csv, .json, .npz, .tex, .ine, .ext or .vlp.
            The last three hold one polytope, so for a region "out.ine" stands for one file
            "out-<hypothesis>.ine" for each hypothesis that has a bounded exponent.
        pareto_only: Leave the dominated vertices out of .csv, .npz and .ext. Where they are
            too many to list they are left out anyway, and the file says so.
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
    if isinstance(region, Polytope):
        region = named_polytope(region, names)
    elif names is not None:
        raise InputError("names: a region's axes have their names already. Leave it out.")
    for given in paths:
        require_type("path", given, str | os.PathLike, "Give each file as an argument of its own.")
    targets = formats_of(map(Path, paths), policies=policies, formulas=formulas)
    check_notation(notation)
    request = ExportRequest(region, pareto_only, bool(policies), formulas, notation)
    # Remark 4's formulas mix the policies of its sub-regions.
    needs_policies = policies or (formulas and not isinstance(region, TruthRegion))
    if needs_policies and not isinstance(request.parts[0], SubRegion):
        asked = option("policies" if policies else "formulas", True)
        raise InputError(f"this polytope's vertices have no policies. Leave out {asked}.")
    for path, kind in targets.items():
        _require_lists(request, path, kind)
    if not pareto_only and any(kind.has_dominated_vertices for kind in targets.values()):
        if omission := why_pareto_only(request.parts):
            request = replace(request, pareto_only=True, omission=omission)
        else:
            _list_vertices(request.parts)
    contents: Files = {}
    for path, kind in targets.items():
        report_progress(f"Writing {path}")
        contents |= kind.write(request, path)
    write_files(contents)
    return list(contents)


def formats_of(paths: Iterable[Path], **options: bool) -> dict[Path, ExportFormat]:
    """Each file's format. It refuses an option that none would show, and is instant."""
    formats, targets = export_formats(), {}
    for path in paths:
        check_output_path(path, list(formats))
        targets[path] = formats[path.suffix.lower()]
    if not targets:
        raise InputError('there is no file to write. Give one or more, such as "region.json".')
    for keyword, is_asked in options.items():
        if is_asked and not any(keyword in kind.options for kind in targets.values()):
            takers = " and ".join(f.suffix for f in formats.values() if keyword in f.options)
            raise InputError(
                f"{option(keyword, True)} changes only {takers} files. Add one, or leave it out."
            )
    return targets


def _require_lists(request: ExportRequest, path: Path, kind: ExportFormat) -> None:
    """Refuse a format that needs a list which some part lacks, and name those that work."""

    def first_lacking(kind: ExportFormat) -> NamedPolytope | None:
        return next((part for part in request.parts if kind.lacks(part)), None)

    if (part := first_lacking(kind)) is None:
        return
    working = [suffix for suffix, other in export_formats().items() if first_lacking(other) is None]
    raise TooLargeError(
        f"{path}: it needs the {kind.lacks(part)} of {part.name!r}. "
        f"{part.why_unlisted} These formats work: {', '.join(working)}. "
        + views_that_work(part.name, part.axes)
    )


def why_pareto_only(parts: Sequence[NamedPolytope]) -> str:
    """A sentence if the dominated vertices are out of reach, and so left out. It is instant."""
    parts = [part for part in parts if part.lists_vertices]
    widths = [int((part.pareto_vertices > 0).sum(axis=1).max()) for part in parts]
    # A vertex with k positive axes has 2^k below it, and in a trade-off each may need a hull.
    hulls = sum(2**width for width, part in zip(widths, parts, strict=True) if part.has_tradeoff)
    is_within_reach = (
        all(part.lists_facets for part in parts)
        and max(widths, default=0) <= MAX_AXES_FOR_ALL_VERTICES
        and hulls <= MAX_HULLS
        and sum(2**width for width in widths) <= MAX_VERTICES
    )
    return "" if is_within_reach else PARETO_ONLY


def _list_vertices(parts: Sequence[NamedPolytope]) -> None:
    """The slow step, done ahead of the writers, which find the lists cached."""
    count, quicker = 0, option("pareto_only", True)
    for part in (part for part in parts if part.lists_vertices):
        try:
            with stage(f"Listing the vertices of {part.title} ({quicker} is quicker)"):
                count += len(part.polytope.vertices)
        except TooLargeError as error:
            raise TooLargeError(f"{part.title}: {error} {quicker} exports just those.") from None
        if count > MAX_VERTICES:
            raise TooLargeError(
                f"there are more than the limit of {MAX_VERTICES:,} vertices. Add {quicker}."
            )
