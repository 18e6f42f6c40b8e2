"""`exponent_region`: trace every sub-region, in turns, until all are done or time is up."""

import math
import signal
import threading
import time
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager, suppress
from functools import partial

from regionlab.geometry.hull import MAX_FACETS
from regionlab.model.assumptions import bounded_pairs
from regionlab.model.model import Model
from regionlab.region.oracles.choice import oracle_maker
from regionlab.region.oracles.protocol import Oracle, Pairs
from regionlab.region.result import OraclePolicies, Region, SubRegion
from regionlab.region.tracing import Frontier, Tracer
from regionlab.region.units import per_nat
from regionlab.support.errors import InputError, TooLargeError
from regionlab.support.parallel import core_count
from regionlab.support.progress import Progress, silent

SECONDS_PER_TURN = 0.05
# After an early stop, making the gap the true one may take this share of the time spent.
CLOSING_SHARE, LEAST_CLOSING_SECONDS = 0.25, 0.5
# Below this, a conic solver's own error would be most of the gap.
SMALLEST_CURVED_TOLERANCE = 1e-6


class Interrupted(KeyboardInterrupt):
    """Ctrl-C during tracing. `region` is what had been found, with its gap."""

    def __init__(self, region: Region) -> None:
        super().__init__(f"stopped at a gap of {region.gap:.3g}; see this exception's .region")
        self.region = region


def exponent_region(
    model: Model,
    *,
    tolerance: float | None = None,
    time_limit: float | None = None,
    unit: str = "nats",
    oracle: str = "auto",
    cores: int | None = None,
    progress: Progress = silent,
) -> Region:
    """Theorem 1: every sub-region's Pareto vertices, policies and facets.

    tolerance: stop once the true region lies within (1 + tolerance) × the one found. By default
        the result is exact, or within `tracing_tolerance` if a budget is curved.
    time_limit: stop tracing after this many seconds, with whatever gap is left.
    oracle: "fast", "cvxpy", or "auto". `cores` (default: all cores) changes no number.
    """
    per_nat(unit)
    if time_limit is not None and not time_limit > 0:
        raise InputError(f"time limit: {time_limit} is not allowed. Give a positive number.")
    if cores is not None and cores < 1:
        raise InputError(f"cores: {cores} is not allowed. Give 1 or more.")
    axes = bounded_pairs(model)
    tolerances = [tracing_tolerance(model, len(pairs), tolerance) for pairs in axes]
    make_oracle = oracle_maker(model, oracle)
    # CVXPY's oracles share their variables, and would gain nothing from threads.
    workers = (cores or core_count()) if model.is_polyhedral and oracle != "cvxpy" else 1
    progress("Starting (the first run after installing compiles for some seconds)")
    tracers = _start([make_oracle(pairs) for pairs in axes], tolerances)

    started = time.monotonic()
    with ThreadPoolExecutor(workers) as pool, _deferred_interrupt() as interrupted:
        deadline = started + (time_limit or math.inf)
        finished = _take_turns(tracers, pool, deadline, interrupted, progress)
        closing = max(LEAST_CLOSING_SECONDS, CLOSING_SHARE * (time.monotonic() - started))
        seconds = math.inf if finished else closing * workers / len(tracers)
        frontiers = list(pool.map(partial(Tracer.frontier, seconds=seconds), tracers))
    parts = [
        sub_region(model, m, axes[m], tracer, frontier, unit)
        for m, (tracer, frontier) in enumerate(zip(tracers, frontiers, strict=True))
    ]
    region = Region(model, tuple(parts), unit=unit)
    if interrupted.is_set():
        raise Interrupted(region)
    return region


def check_tolerance(tolerance: float | None) -> None:
    if tolerance is not None and not 0 <= tolerance < math.inf:
        raise InputError(f"tolerance: {tolerance} is not allowed. Give 0 or more, such as 0.001.")


def tracing_tolerance(model: Model, dimension: int, requested: float | None) -> float:
    """A curved region has no last vertex, and needs about tolerance^((1 − dimension)/2) points."""
    check_tolerance(requested)
    if model.is_polyhedral:
        return requested or 0.0
    if requested is None:
        return 1e-4 if dimension <= 2 else {3: 2e-3, 4: 1e-2}.get(dimension, 5e-2)
    if requested < SMALLEST_CURVED_TOLERANCE:
        raise InputError(
            f"tolerance: a curved region cannot be traced to {requested:g}. "
            f"Give {SMALLEST_CURVED_TOLERANCE:g} or more."
        )
    return requested


def _start(oracles: list[Oracle], tolerances: list[float]) -> list[Tracer]:
    tracers: list[Tracer] = []
    with suppress(TooLargeError):
        for oracle, tolerance in zip(oracles, tolerances, strict=True):
            if sum(tracer.facet_count for tracer in tracers) > MAX_FACETS:
                break
            tracers.append(Tracer(oracle, tolerance))
    if len(tracers) < len(oracles):
        raise TooLargeError(
            f"with {len(oracles)} hypotheses, even the roughest outline of this region has too "
            "many facets to list. Use fewer hypotheses, or ask `optimize` and `check`."
        )
    return tracers


def _take_turns(
    tracers: list[Tracer],
    pool: ThreadPoolExecutor,
    deadline: float,
    interrupted: threading.Event,
    progress: Progress,
) -> bool:
    """Whether every tracer reached its tolerance."""

    overflowed = threading.Event()

    def take_turn(tracer: Tracer) -> bool:
        until = min(time.monotonic() + SECONDS_PER_TURN, deadline)
        while time.monotonic() < until and not interrupted.is_set():
            try:
                if not tracer.step():
                    return False
            except TooLargeError:
                overflowed.set()
                break
        return True

    unfinished = tracers
    while unfinished and time.monotonic() < deadline and not interrupted.is_set():
        has_more = list(pool.map(take_turn, unfinished))
        unfinished = [tracer for tracer, more in zip(unfinished, has_more, strict=True) if more]
        facets, gap = sum(t.facet_count for t in tracers), max(t.gap for t in tracers)
        progress(f"Tracing: {facets:,} facets, gap at most {max(gap, 0):.2g}")
        if overflowed.is_set() or (unfinished and facets > MAX_FACETS):
            if deadline < math.inf:
                break
            raise TooLargeError(
                f"the region has too many facets to list: after {facets:,}, its gap is "
                f"still up to {gap:.2g}. Accept a gap with --tolerance {2 * gap:.1g}, or stop "
                "early with --time-limit SECONDS. `optimize` and `check` need no tracing."
            )
    return not unfinished


@contextmanager
def _deferred_interrupt() -> Iterator[threading.Event]:
    """Note the first Ctrl-C, so that no hull is left half updated. A second one acts at once."""
    interrupted = threading.Event()
    is_ours = threading.current_thread() is threading.main_thread()
    if not is_ours or signal.getsignal(signal.SIGINT) is not signal.default_int_handler:
        yield interrupted
        return

    def defer(*_: object) -> None:
        interrupted.set()
        signal.signal(signal.SIGINT, signal.default_int_handler)

    signal.signal(signal.SIGINT, defer)
    try:
        yield interrupted
    finally:
        signal.signal(signal.SIGINT, signal.default_int_handler)


def sub_region(
    model: Model, m: int, pairs: Pairs, tracer: Tracer, frontier: Frontier, unit: str
) -> SubRegion:
    declared, axes = model.hypotheses[m], tuple(model.hypotheses[theta] for _, theta in pairs)
    return SubRegion(
        declared=declared,
        axes=axes,
        unbounded=tuple(name for name in model.hypotheses if name not in (declared, *axes)),
        polytope=frontier.inner.scaled(per_nat(unit)),
        outer_offsets=frontier.outer_offsets * per_nat(unit),
        gap=frontier.gap,
        unit=unit,
        policies=OraclePolicies(tracer.oracle, frontier.solution_ids),
    )
