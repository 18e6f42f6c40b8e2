"""Every vertex of {x ≥ 0 : A·x ≤ b}: walked in exact arithmetic, and compared with cddlib's."""

import json
import subprocess
import sys
import time
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from flint import fmpq

from regionlab.geometry.edge_walk import Basis, Point, Support, walk
from regionlab.support.errors import TooLargeError
from regionlab.support.progress import report_progress

SECONDS_BEFORE_FORECAST = 1.0
# The operating system takes no infinite timeout.
LONGEST_WAIT = 1e6
WORKER = Path(__file__).with_name("cddlib_worker.py")


@dataclass(frozen=True)
class CddlibTally:
    """How cddlib's list, made in floats, compares with the exact V_c."""

    confirmed: int
    missed: int
    spurious: int


def enumerate_vertices(
    matrix: list[list[fmpq]], limits: list[fmpq], *, max_vertices: int, seconds: float
) -> tuple[list[Point], CddlibTally | None]:
    """The vertices of a constraint set C with A ≥ 0 and b > 0, each as its non-zero entries.

    The tally is None if cddlib gave up or ran out of time; the list is complete all the same.
    Raises `TooLargeError` once it is plain that a limit will be passed.
    """
    deadline = time.monotonic() + seconds
    bases = feasible_bases(matrix, limits, max_vertices, seconds)
    found = {frozenset(point): point for point in bases.values()}
    report_progress(f"Comparing {len(found):,} vertices with cddlib's")
    listed = _cddlib_supports(matrix, limits, deadline - time.monotonic())
    tally = None
    if listed is not None:
        confirmed = len(found.keys() & listed)
        tally = CddlibTally(confirmed, len(found) - confirmed, len(listed) - confirmed)
    width = len(matrix[0]) if matrix else 0
    return [{k: x for k, x in point.items() if k < width} for point in found.values()], tally


def feasible_bases(
    matrix: list[list[fmpq]], limits: list[fmpq], max_vertices: int, seconds: float
) -> dict[Basis, Point]:
    """The exact walk alone, within the same limits. Slacks follow x among a point's entries."""
    found: dict[Basis, Point] = {}
    started = time.monotonic()
    for visited, (basis, point, bases) in enumerate(walk(matrix, limits), 1):
        found[basis] = point
        if bases > max_vertices:
            raise TooLargeError(
                f"C has more than the limit of {max_vertices:,} vertices, "
                "counting a degenerate one once for each basis."
            )
        # Every known basis has yet to be visited, so the speed so far foretells a lost race.
        spent = time.monotonic() - started
        if spent * (bases / visited if spent > SECONDS_BEFORE_FORECAST else 1) > seconds:
            raise TooLargeError(f"listing would take more than the limit of {seconds:g} seconds.")
        report_progress(f"Listing V_c: {len(found):,} vertices so far")
    return found


def _cddlib_supports(
    matrix: list[list[fmpq]], limits: list[fmpq], seconds: float
) -> list[Support] | None:
    """For each vertex that cddlib finds, the inequalities that it is not on."""
    if not matrix:
        return None
    # cddlib's tolerance is absolute, so every limit and each coordinate's range become 1.
    ratios = np.array(matrix, dtype=object) / np.array(limits, dtype=object)[:, None]
    scaled = (ratios / ratios.max(axis=0)).astype(float)
    height, width = scaled.shape
    rows = np.block([[np.zeros((width, 1)), np.eye(width)], [np.ones((height, 1)), -scaled]])
    try:
        run = subprocess.run(
            [sys.executable, "-P", WORKER],
            input=json.dumps(rows.tolist()),
            capture_output=True,
            text=True,
            timeout=min(seconds, LONGEST_WAIT),
            check=True,
        )
    except (subprocess.TimeoutExpired, subprocess.CalledProcessError):
        return None
    everything = frozenset(range(len(rows)))
    return [everything.difference(on) for on in json.loads(run.stdout)]
