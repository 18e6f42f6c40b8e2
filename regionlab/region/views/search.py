"""The search for one view's lists."""

from regionlab.geometry.hull import MAX_FACETS
from regionlab.region.problem import ViewProblem
from regionlab.region.symmetry.chamber import ChamberOracle, listing_of_orbits
from regionlab.region.tracing import Frontier
from regionlab.region.views.effort import tracing_tolerance
from regionlab.region.views.listing import Listing, traced_listing
from regionlab.region.views.race import Race
from regionlab.support.spelling import option

# A projection or a slice with no more axes is traced sooner than its symmetry is found.
FEW_AXES = 3


class Search:
    """Traces a view, by its orbits where rivals are interchangeable."""

    def __init__(self, view: ViewProblem, tolerance: float | None, uses: int) -> None:
        self.view, is_linear = view, view.region.maker.is_exact
        classes = _classes(view)
        oracle = ChamberOracle(view, classes) if len(classes) < len(view.axes) else view.oracle()
        self.race = Race(oracle, tracing_tolerance(is_linear, len(view.axes), tolerance), is_linear)
        # How often its facets count against the limit. Copies of orbits take little room.
        self.weight = 1 if isinstance(oracle, ChamberOracle) else uses

    def step(self) -> bool:
        return self.race.step()

    def listing(self, frontier: Frontier, share: float) -> Listing:
        """`share` is this view's part of the limits on full lists."""
        oracle = self.race.oracle
        if isinstance(oracle, ChamberOracle):
            return listing_of_orbits(self.view, oracle.orbits(frontier), share)
        return traced_listing(oracle, frontier, self.view.region.per_nat)

    def why_given_up(self, view_count: int) -> str:
        race = self.race
        shared = f", which {view_count} sub-regions share" if view_count > 1 else ""
        reason = (
            f"Tracing was heading past the limit of {MAX_FACETS:,} facets{shared}: {race.facts}."
        )
        if race.gap > 0.25:
            return reason
        return f"{reason} Accept a gap with {option('tolerance', float(f'{2 * race.gap:.1g}'))}."


def _classes(view: ViewProblem) -> list[list[str]]:
    """Swapping two of the axes leaves the held exponents as they are, so slices keep symmetry."""
    is_worthwhile = len(view.axes) > FEW_AXES or view.is_whole
    if view.region.is_plain and not view.common_floors and is_worthwhile:
        return view.region.symmetry.classes(view.declared, view.axes)
    return [[truth] for truth in view.axes]
