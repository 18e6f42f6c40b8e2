"""Keeping each part of the page within its time and its size."""

import time

from regionlab.model.model import Model
from regionlab.region.compute import exponent_region
from regionlab.region.result import Region
from regionlab.support.errors import TooLargeError
from regionlab.support.progress import Progress

COARSER_TOLERANCES = (0.003, 0.01, 0.03, 0.1, 0.3, 1.0)


def within(seconds: float, progress: Progress) -> Progress:
    """A `Progress` that ends the work which reports to it once the time is up.

    The clock starts at the first report, so that compiling after an install does not count.
    """
    started = None

    def report(message: str) -> None:
        nonlocal started
        started = started or time.monotonic()
        if time.monotonic() - started > seconds:
            raise TooLargeError(f"it needs more than {seconds:g} seconds. Raise --time-limit.")
        progress(message)

    return report


def vertex_count(region: Region) -> int:
    return sum(len(part.pareto_vertices) for part in region.subregions)


def small_region(
    model: Model,
    most: int,
    *,
    tolerance: float | None,
    seconds: float,
    unit: str,
    progress: Progress,
) -> Region:
    """The region to `tolerance`, or more coarsely if it has over `most` Pareto vertices."""
    for attempt in [tolerance, *(t for t in COARSER_TOLERANCES if t > (tolerance or 0))]:
        region = exponent_region(
            model, tolerance=attempt, time_limit=seconds, unit=unit, progress=progress
        )
        if vertex_count(region) <= most:
            return region
    raise TooLargeError(
        f"even a coarse region has more than the page's limit of {most:,} vertices. "
        "Use `regionlab plot` with --time-limit."
    )
