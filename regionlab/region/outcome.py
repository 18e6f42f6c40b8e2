"""What tracing reports beside a polytope: how it ended, what found it, and what that took."""

from dataclasses import dataclass
from enum import StrEnum, auto
from typing import NamedTuple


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
