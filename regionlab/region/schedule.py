"""The scheduler: it traces several views in turns, within one limit on time and one on memory.

A sub-region that is another one relabelled is traced once. Where tracing is given up, the vertices
of the constraint set, V_c, may still give a view's vertices.
"""

import math
import signal
import threading
import time
from collections import Counter, deque
from collections.abc import Iterator, Sequence
from concurrent.futures import Executor, ThreadPoolExecutor
from contextlib import contextmanager
from dataclasses import replace

from regionlab.geometry.hull import MAX_FACETS
from regionlab.region.outcome import Direction, Outcome, Status
from regionlab.region.problem import Effort, TooMuchWorkError, ViewProblem
from regionlab.region.result import SubRegion
from regionlab.region.search import Search
from regionlab.region.symmetry.copies import find_copies, relabelled
from regionlab.support.errors import TooLargeError
from regionlab.support.parallel import core_count
from regionlab.support.progress import report_progress

SECONDS_PER_TURN = 0.05
# After an early stop, making the gap the true one may take this share of the time spent.
CLOSING_SHARE, LEAST_CLOSING_SECONDS = 0.25, 0.5
# Once this many views have been given up, and none listed, the rest are not tried.
MAX_FAILURES = 32
# Vertices of C × views: each such point may need a linear program.
MAX_IMAGES = 60_000


def trace(views: Sequence[ViewProblem], effort: Effort) -> tuple[list[SubRegion], bool]:
    """The views of one problem, and whether Ctrl-C cut the work short."""
    if not views:
        return [], False
    copies = find_copies(views)
    uses = Counter(copies[view][0] if view in copies else view for view in views)
    report_progress("Starting (the first large job after installing compiles for some seconds)")
    workers = (effort.cores or core_count()) if views[0].region.maker.allows_threads else 1
    with ThreadPoolExecutor(workers) as pool, _deferred_interrupt() as ctrl_c:
        parts = Scheduler(uses, effort, ctrl_c).run(pool, workers)
    unlisted = (Status.TOO_MANY_FACETS, Status.NOT_TRIED)
    given_up = {view: part for view, part in parts.items() if part.outcome.status in unlisted}
    parts |= _with_vertices({view: part for view, part in given_up.items() if view.is_plain})
    for done, view in enumerate(given_up):
        report_progress(f"Finding max-min exponents: {done} of {len(given_up)} done")
        parts[view].polytope.summary()
    for copy, (original, relabelling) in copies.items():
        parts[copy] = relabelled(parts[original], copy, relabelling)
    return [parts[view] for view in views], ctrl_c.is_set()


class Scheduler:
    """Starts a `Search` for each view while there is memory for it, gives each a turn after
    another, and gives up those that outgrow the memory."""

    def __init__(self, uses: Counter[ViewProblem], effort: Effort, ctrl_c: threading.Event) -> None:
        """`uses` says for how many views each one stands: itself and its relabelled copies."""
        self._uses, self._effort, self._ctrl_c = uses, effort, ctrl_c
        self._started = time.monotonic()
        self._deadline = self._started + (effort.time_limit or math.inf)
        self._waiting = deque(uses)
        self._running: list[Search] = []
        self._ended: dict[ViewProblem, SubRegion] = {}
        self._listed_facets, self._most_facets_each = 0, float(MAX_FACETS)

    def run(self, pool: Executor, workers: int) -> dict[ViewProblem, SubRegion]:
        has_time_limit = self._effort.time_limit is not None
        self._start_more()
        while self._running and not self._is_over:
            self._collect([*pool.map(self._take_turn, self._running)])
            self._report()
            self._require_few_sums()
            # Whoever gives a time limit accepts an inner bound, so nothing is given up.
            if has_time_limit and self._size > MAX_FACETS:
                break
            if not has_time_limit and not self._is_over:
                self._shed()
            self._start_more()
        was_stopped = self._is_over
        closing = max(LEAST_CLOSING_SECONDS, CLOSING_SHARE * (time.monotonic() - self._started))
        each = closing * workers / max(len(self._running), 1)
        list(pool.map(lambda search: search.cut_short(each), self._running))
        for search in self._running:
            self._ended[search.view] = search.result(was_stopped=was_stopped)
        not_started = Outcome(Status.STOPPED if was_stopped else Status.NOT_TRIED)
        return self._ended | {view: SubRegion.of(view, not_started) for view in self._waiting}

    @property
    def _is_over(self) -> bool:
        return self._ctrl_c.is_set() or time.monotonic() >= self._deadline

    @property
    def _size(self) -> int:
        return self._listed_facets + sum(search.size * search.weight for search in self._running)

    def _start_more(self) -> None:
        is_hopeless = len(self._ended) >= MAX_FAILURES and not self._listed_facets
        held = sum(search.size for search in self._running)
        while self._waiting and held < MAX_FACETS / 2:
            if is_hopeless or self._ctrl_c.is_set():
                return
            view = self._waiting.popleft()
            search = Search(view, self._effort.tolerance, self._uses[view], self._uses.total())
            self._running.append(search)
            held += search.size

    def _take_turn(self, search: Search) -> bool:
        """Whether it has more to do."""
        until = min(time.monotonic() + SECONDS_PER_TURN, self._deadline)
        # The memory is checked only between turns, so all together may grow by half the limit.
        largest = search.size + MAX_FACETS / 2 / len(self._running)
        while time.monotonic() < until and search.size <= largest and not self._ctrl_c.is_set():
            if not search.step():
                return False
        return True

    def _collect(self, has_more: list[bool]) -> None:
        searches, self._running = self._running, []
        for search, is_running in zip(searches, has_more, strict=True):
            if is_running:
                self._running.append(search)
            else:
                self._listed_facets += search.size * search.weight
                self._ended[search.view] = search.result()

    def _shed(self) -> None:
        """Once all are heading past the limit together, each keeps to an equal share of it.

        One that is near its end may go on for as long as they are really within the limit.
        """
        room, running = MAX_FACETS - self._listed_facets, self._running
        if running and sum(search.forecast * search.weight for search in running) > room:
            share = room / sum(search.weight for search in running)
            self._most_facets_each = min(self._most_facets_each, share)
        for search in running:
            is_spared = search.is_small or (search.is_promising and self._size <= MAX_FACETS)
            if search.forecast > self._most_facets_each and not is_spared:
                search.shed()

    def _require_few_sums(self) -> None:
        done = sum(part.outcome.weighted_sums for part in self._ended.values())
        done += sum(search.weighted_sums for search in self._running)
        if self._running and done > (most := self._effort.most_sums):
            raise TooMuchWorkError(f"tracing it takes more than {most:,} weighted sums.")

    def _report(self) -> None:
        gap = max((search.gap for search in self._running), default=0)
        done = sum(self._uses[view] for view in self._ended)
        report_progress(
            f"Tracing: {done} of {self._uses.total()} done, {self._size:,} facets, "
            f"gap at most {max(gap, 0):.2g}"
        )


def _with_vertices(parts: dict[ViewProblem, SubRegion]) -> dict[ViewProblem, SubRegion]:
    """Plain views that have no lists, now with their vertices. Empty unless V_c is small.

    With states a vertex mixes those of several copies of C, and is no image of V_c.
    """
    if not parts or not next(iter(parts)).region.maker.sides.are_single:
        return {}
    from regionlab.region.vertex_list import candidate_vertices, pareto_images

    try:
        candidates = candidate_vertices(next(iter(parts)).region.model, MAX_IMAGES // len(parts))
    except TooLargeError:
        return {}
    listed: dict[ViewProblem, SubRegion] = {}
    for view, part in parts.items():
        report_progress(f"Listing vertices without facets: {len(listed)} of {len(parts)} done")
        outcome = replace(part.outcome, direction=Direction.V_C)
        listed[view] = SubRegion.of(view, outcome, pareto_images(candidates, view))
    return listed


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
