"""What each format needs. A list is written whole or not at all."""

from collections.abc import Iterable, Sequence
from pathlib import Path

from regionlab.region.result import NamedPolytope, SubRegion
from regionlab.region.views.implicit import views_that_work
from regionlab.support.errors import InputError, TooLargeError
from regionlab.support.spelling import option

SUFFIXES_BY_OPTION = {"policies": (".csv",), "formulas": (".tex", ".json")}


def require_options_used(suffixes: Iterable[str], **asked: bool) -> None:
    """Refuse an option that none of these files would show."""
    given = set(suffixes)
    if not given:
        raise InputError('there is no file to write. Give one or more, such as "region.json".')
    for keyword, is_asked in asked.items():
        if is_asked and not given & set(takers := SUFFIXES_BY_OPTION[keyword]):
            raise InputError(
                f"{option(keyword, True)} changes only {' and '.join(takers)} files. "
                "Add one, or leave it out."
            )


def require_lists(parts: Sequence[NamedPolytope], path: Path, *, pareto_only: bool) -> None:
    """Refuse a format that needs a list which some part lacks, and name those that work."""
    if not (missing := _missing(parts, path.suffix.lower(), pareto_only)):
        return
    part, what = missing
    formats = [".json", ".tex"]
    for suffix in (".csv", ".npz", ".ext", ".ine"):
        if not _missing(parts, suffix, pareto_only):
            formats.append(suffix)
        elif not _missing(parts, suffix, pareto_only=True):
            formats.append(f"{suffix} with {option('pareto_only', True)}")
    raise TooLargeError(
        f"{path}: it needs the {what} of {part.name!r}. {part.why_unlisted} These formats work: "
        f"{', '.join(formats)}. {views_that_work(part.name, part.axes)}"
    )


def _missing(
    parts: Sequence[NamedPolytope], suffix: str, pareto_only: bool
) -> tuple[NamedPolytope, str] | None:
    """The first part that lacks what this format needs, and what that is."""
    for part in parts:
        has_orbits = isinstance(part, SubRegion) and part.orbits is not None
        holds_other_lists = suffix == ".npz" and (part.lists_facets or has_orbits)
        if suffix == ".ine" and not part.lists_facets:
            return part, "facets"
        if suffix in (".csv", ".npz", ".ext"):
            if not part.lists_vertices and not holds_other_lists:
                return part, "vertices"
            if part.lists_vertices and not part.lists_facets and not pareto_only:
                return part, "dominated vertices, and so the facets,"
    return None
