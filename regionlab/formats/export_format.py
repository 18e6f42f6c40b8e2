"""What `export` must know of a format. Each module in `writers/` lists its own in `FORMATS`."""

import importlib
import pkgutil
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cache
from pathlib import Path

from regionlab.figures.captions import Notation
from regionlab.formats import writers
from regionlab.formats.names import file_safe
from regionlab.region.named_polytope import NamedPolytope
from regionlab.region.result import Region
from regionlab.support.errors import InputError

Files = dict[Path, str | bytes]


@dataclass(frozen=True)
class ExportRequest:
    """The arguments of `export`, once checked.

    `omission` is a sentence for the file if `pareto_only` was not asked for, but had to be.
    """

    subject: Region | NamedPolytope
    pareto_only: bool
    policies: bool
    formulas: bool
    notation: Notation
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
