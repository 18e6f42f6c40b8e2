"""What tracing reports beside a polytope: how it ended, what found it, and why a list is absent."""

import shlex
from collections.abc import Sequence
from dataclasses import dataclass
from decimal import Decimal
from enum import StrEnum, auto
from typing import NamedTuple

from regionlab.geometry.hull import MAX_FACETS
from regionlab.geometry.lists import Lists
from regionlab.region.symmetry.orbits import Orbits
from regionlab.support.spelling import option, spelt


class Status(StrEnum):
    """How far a sub-region is listed.

    Attributes:
        COMPLETE: It has both lists, exact or to the tolerance that was asked for.
        CUT_SHORT: It has both lists of an inner bound, because time or memory ran out or Ctrl-C
            was pressed.
        ORBITS_ONLY: Its orbits are listed, and one or both of the full lists are too long.
        TOO_MANY_FACETS: Tracing was given up. It may still have its vertices, from V_c.
        NOT_TRIED: The same without a try, because many other sub-regions had too many facets.
        NOT_STORED: It was read from a file that lacks a list.
        NOT_ASKED: It has no lists, because none were asked for.
        STOPPED: It has no lists, because tracing was stopped before it had a first outline.
    """

    COMPLETE = auto()
    CUT_SHORT = auto()
    ORBITS_ONLY = auto()
    TOO_MANY_FACETS = auto()
    NOT_TRIED = auto()
    NOT_STORED = auto()
    NOT_ASKED = auto()
    STOPPED = auto()


class Direction(StrEnum):
    """How a sub-region's lists were found.

    Attributes:
        INSIDE: As the hull of its vertices, each found beyond a facet of the hull so far.
        OUTSIDE: As the intersection of its facets, each found to cut off a corner.
        V_C: Its vertices, as images of those of the constraint set (Proposition 1).
        LISTS: As a projection or slice of lists that were at hand, with no solve.
    """

    INSIDE = auto()
    OUTSIDE = auto()
    V_C = auto()
    LISTS = auto()


class Abandoned(NamedTuple):
    """How far a hull had come when it was given up."""

    direction: Direction
    points: int
    facets: int
    # The sub-region has at least this many vertices, and the hull was within this gap of it.
    vertices_seen: int
    gap: float
    # How many sub-regions shared the limit on facets.
    shared_by: int


@dataclass(frozen=True)
class Outcome:
    """How a sub-region was found. One that is another relabelled has that one's outcome.

    Attributes:
        status: How far it is listed.
        oracle: The name of what maximized the weighted sums. None if nothing was traced.
        direction: How its lists were found. None if it has none, or if they were stored.
        weighted_sums: How many the oracle maximized.
        abandoned: With `Status.TOO_MANY_FACETS`, the size of the hull that was given up.
    """

    status: Status
    oracle: str | None = None
    direction: Direction | None = None
    weighted_sums: int = 0
    abandoned: Abandoned | None = None

    @property
    def is_untraced(self) -> bool:
        """Whether nothing has been solved, so that a report has no numbers to show."""
        return self.status in (Status.NOT_ASKED, Status.STOPPED)


WHY_UNLISTED = {
    Status.NOT_ASKED: "Its vertices and facets were not asked for: its view() lists them.",
    Status.STOPPED: "Tracing was stopped before it had a first outline.",
    Status.NOT_TRIED: "It was not traced, since other sub-regions had too many facets.",
    Status.NOT_STORED: "The file does not list them all.",
}


def large_count(count: int) -> str:
    """An orbit can have more members than a float can hold."""
    return f"{count:,}" if count < 10**9 else f"{Decimal(count):.2e}"


def why_unlisted(outcome: Outcome, polytope: Lists, orbits: Orbits | None) -> str:
    if outcome.status is Status.ORBITS_ONLY and orbits is not None:
        too_many = []
        if not polytope.lists_vertices:
            too_many.append(f"{large_count(sum(orbits.vertex_counts))} Pareto vertices")
        if not polytope.lists_facets:
            too_many.append(f"{large_count(sum(orbits.facet_counts))} facets")
        return f"Its {' and '.join(too_many)} are too many to list, but their orbits are listed."
    if (hull := outcome.abandoned) is None:
        return WHY_UNLISTED[outcome.status]
    if hull.direction is Direction.OUTSIDE:
        facts = f"{hull.points:,} of its facets met in {hull.facets:,} corners"
    else:
        seen = hull.vertices_seen
        among = f"of its {seen:,} or more vertices" if seen > hull.points else "points"
        facts = f"the hull of {hull.points:,} {among} had {hull.facets:,} facets"
    shared = f", which {hull.shared_by} sub-regions share" if hull.shared_by > 1 else ""
    reason = f"Tracing was heading past the limit of {MAX_FACETS:,} facets{shared}: {facts}."
    if hull.gap > 0.25:
        return reason
    return f"{reason} Accept a gap with {option('tolerance', float(f'{2 * hull.gap:.1g}'))}."


def views_that_work(declared: str, axes: Sequence[str]) -> str:
    two = list(axes[:2])
    projection = spelt(
        python=f"region[{declared!r}].view({two})",
        flag=shlex.join(["--declared", declared, "--axes", ",".join(two)]),
    )
    return f"Projections, slices, plot, optimize and check need no list: try {projection}."
