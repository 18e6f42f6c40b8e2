"""Listing several views at once, within one limit on time and one on memory."""

from collections.abc import Sequence

from regionlab.geometry.hull import MAX_FACETS
from regionlab.region.problem import ViewProblem
from regionlab.region.tracing import Tracer
from regionlab.region.turns import taking_turns
from regionlab.region.views.effort import Effort, tracing_tolerance
from regionlab.region.views.listing import Listing, partial_listing, traced_listing
from regionlab.support.errors import TooLargeError
from regionlab.support.parallel import core_count


class Search:
    def __init__(self, view: ViewProblem, tolerance: float) -> None:
        self.view, self.overflowed = view, False
        self.tracer = Tracer(view.oracle(), tolerance)

    def step(self) -> bool:
        try:
            return self.tracer.step()
        except TooLargeError:
            self.overflowed = True
            return False

    def listing(self, seconds: float) -> Listing:
        frontier = self.tracer.frontier(seconds=seconds)
        return traced_listing(self.tracer.oracle, frontier, self.view.region.per_nat)


def list_together(views: Sequence[ViewProblem], effort: Effort) -> tuple[list[Listing], bool]:
    """Each view's listing, and whether Ctrl-C cut the work short."""
    if not views:
        return [], False
    maker = views[0].region.maker
    effort.progress("Starting (the first run after installing compiles for some seconds)")
    searches = [
        Search(view, tracing_tolerance(maker.is_exact, len(view.axes), effort.tolerance))
        for view in views
    ]
    workers = (effort.cores or core_count()) if maker.allows_threads else 1
    with taking_turns(workers, effort.time_limit) as turns:
        unfinished, facets = searches, 0
        while unfinished and not turns.is_over and facets <= MAX_FACETS:
            unfinished = turns.give_each_a_turn(unfinished)
            facets = sum(search.tracer.facet_count for search in searches)
            gap = max(search.tracer.gap for search in searches)
            effort.progress(f"Tracing: {facets:,} facets, gap at most {max(gap, 0):.2g}")
        accepts_gap = turns.was_interrupted or effort.time_limit is not None
        kept = [s for s in searches if accepts_gap or not (s in unfinished or s.overflowed)]
        listings = dict(zip(kept, turns.close(Search.listing, kept), strict=True))
    reason = f"Tracing stopped at the limit of {MAX_FACETS:,} facets."
    found = [listings.get(s) or partial_listing(s.view, reason) for s in searches]
    return found, turns.was_interrupted
