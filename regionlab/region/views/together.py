"""Listing several views at once, within one limit on time and one on memory.

Relabelled sub-regions are traced once. Where tracing is given up, V_c may still give the vertices.
"""

from collections import Counter, deque
from collections.abc import Sequence

from regionlab.geometry.hull import MAX_FACETS
from regionlab.region.problem import ViewProblem
from regionlab.region.symmetry.copies import copied_listing
from regionlab.region.symmetry.relabelling import Relabelling
from regionlab.region.turns import Turns, taking_turns
from regionlab.region.views.effort import Effort
from regionlab.region.views.implicit import STOPPED
from regionlab.region.views.listing import Listing, partial_listing
from regionlab.region.views.race import Race
from regionlab.region.views.search import Search
from regionlab.region.views.vertex_list import vertex_policies
from regionlab.support.errors import TooLargeError
from regionlab.support.parallel import core_count
from regionlab.support.progress import report_progress

# Once this many views have been given up, and none listed, the rest are not tried.
MAX_FAILURES = 32
# Vertices of C × views: each such point may need a linear program.
MAX_IMAGES = 60_000
NOT_TRIED = "It was not traced, since other sub-regions had too many facets."


def list_together(views: Sequence[ViewProblem], effort: Effort) -> tuple[list[Listing], bool]:
    """Each view's listing, and whether Ctrl-C cut the work short. The views share one problem."""
    if not views:
        return [], False
    copies = _copies(views)
    report_progress("Starting (the first run after installing compiles for some seconds)")
    tracing = Tracing(Counter(copies[v][0] if v in copies else v for v in views), effort)
    workers = (effort.cores or core_count()) if views[0].region.maker.allows_threads else 1
    with taking_turns(workers, effort.time_limit) as turns:
        tracing.run(turns)
    listings = tracing.listings | _without_facets(tracing.failures)
    for done, view in enumerate(tracing.failures):
        report_progress(f"Finding max-min exponents: {done} of {len(tracing.failures)} done")
        if tracing.failures[view] != STOPPED:
            listings[view].polytope.summary()
    for copy, (original, relabelling) in copies.items():
        listings[copy] = copied_listing(listings[original], original, copy, relabelling)
    return [listings[view] for view in views], turns.was_interrupted


class Tracing:
    """Starts searches while there is memory for them, and gives up those that outgrow it.

    Attributes:
        listings: Of the views that were traced.
        failures: For each of the others, why not.
    """

    def __init__(self, uses: Counter[ViewProblem], effort: Effort) -> None:
        """`uses` says for how many views each one stands: itself and its relabelled copies."""
        self.listings: dict[ViewProblem, Listing] = {}
        self.failures: dict[ViewProblem, str] = {}
        self._waiting, self._count = deque(uses), uses.total()
        self._uses, self._effort, self._share = uses, effort, 1 / uses.total()
        self._running: list[Search] = []
        self._listed_facets, self._most_each = 0, float(MAX_FACETS)

    def run(self, turns: Turns) -> None:
        has_time_limit = self._effort.time_limit is not None
        self._start_more(turns)
        while self._running and not turns.is_over:
            self._collect(turns.give_each_a_turn(self._running))
            self._report()
            if has_time_limit and self._size > MAX_FACETS:
                break
            if not has_time_limit and not turns.is_over:
                self._shed()
            self._start_more(turns)
        was_over = turns.is_over
        self._keep_inner_bounds(turns, was_over)
        self.failures |= dict.fromkeys(self._waiting, STOPPED if was_over else NOT_TRIED)

    @property
    def _size(self) -> int:
        return self._listed_facets + sum(s.race.size * s.weight for s in self._running)

    @property
    def _is_hopeless(self) -> bool:
        return len(self.failures) >= MAX_FAILURES and not self.listings

    def _start_more(self, turns: Turns) -> None:
        held = sum(search.race.size for search in self._running)
        while self._waiting and held < MAX_FACETS / 2:
            if self._is_hopeless or turns.was_interrupted:
                return
            view = self._waiting.popleft()
            self._running.append(Search(view, self._effort.tolerance, self._uses[view]))
            held += self._running[-1].race.size

    def _collect(self, unfinished: list[Search]) -> None:
        for search in self._running:
            if (frontier := search.race.result) is not None:
                self.listings[search.view] = search.listing(frontier, self._share)
                self._listed_facets += len(frontier.outer_offsets) * search.weight
            elif search not in unfinished:
                self.failures[search.view] = search.why_given_up(self._count)
        self._running = unfinished

    def _shed(self) -> None:
        """Once all are heading past the limit together, each keeps to an equal share of it.

        One that is near its end may go on for as long as they are really within the limit.
        """
        room, running = MAX_FACETS - self._listed_facets, self._running
        if running and sum(search.race.forecast * search.weight for search in running) > room:
            self._most_each = min(self._most_each, room / sum(search.weight for search in running))
        for search in running:
            race = search.race
            is_spared = race.is_small or (race.is_promising and self._size <= MAX_FACETS)
            if race.forecast > self._most_each and not is_spared:
                race.shed()

    def _keep_inner_bounds(self, turns: Turns, was_over: bool) -> None:
        races = [search.race for search in self._running]
        frontiers = turns.close(Race.inner_bound, races)
        for search, frontier in zip(self._running, frontiers, strict=True):
            if frontier is not None:
                self.listings[search.view] = search.listing(frontier, self._share)
            elif was_over:
                self.failures[search.view] = STOPPED
            else:
                search.race.shed()
                self.failures[search.view] = search.why_given_up(self._count)

    def _report(self) -> None:
        gap = max((search.race.gap for search in self._running), default=0)
        done = sum(self._uses[view] for view in (*self.listings, *self.failures))
        report_progress(
            f"Tracing: {done} of {self._count} done, {self._size:,} facets, "
            f"gap at most {max(gap, 0):.2g}"
        )


def _copies(views: Sequence[ViewProblem]) -> dict[ViewProblem, tuple[ViewProblem, Relabelling]]:
    """The whole sub-regions that are an earlier one relabelled."""
    originals: list[ViewProblem] = []
    copies = {}
    for done, view in enumerate(view for view in views if view.is_whole):
        report_progress(f"Looking for symmetry: {done} of {len(views)}")
        for original in originals:
            if found := view.region.symmetry.relabelling(original.declared, view.declared):
                copies[view] = original, found
                break
        else:
            originals.append(view)
    return copies


def _without_facets(failures: dict[ViewProblem, str]) -> dict[ViewProblem, Listing]:
    """Listings for views that could not be traced, with their vertices if V_c is small."""
    listings = {view: partial_listing(view, reason) for view, reason in failures.items()}
    plain = [view for view in failures if view.is_plain and failures[view] != STOPPED]
    if not plain:
        return listings
    try:
        candidates = vertex_policies(plain[0].region.model, MAX_IMAGES // len(plain))
    except TooLargeError:
        return listings
    for done, view in enumerate(plain):
        report_progress(f"Listing vertices without facets: {done} of {len(plain)} done")
        vertices, policies = candidates.pareto_vertices(view)
        listings[view] = partial_listing(view, failures[view], vertices=vertices, policies=policies)
    return listings
