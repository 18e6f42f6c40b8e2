"""Tracing what is to be proved, and advice that works where that is out of reach.

Whether a large region can be proved may show only after minutes. So tracing is given a fixed amount
of work, counted and not timed, and any advice is tried before it is given.
"""

import shlex
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from itertools import takewhile

from regionlab.proof.evidence.certificate import CertificateWriter
from regionlab.region.problem import Effort, TooMuchWorkError
from regionlab.region.result import Region, SubRegion
from regionlab.region.vertex_list import MAX_VERTICES, candidate_vertices
from regionlab.region.views import Hold, one_or_more, requests_for, viewed
from regionlab.support.errors import RegionlabError, TooLargeError
from regionlab.support.progress import stage
from regionlab.support.spelling import option, spelt

# In weighted sums: about 4 CPU seconds for what was asked for, and less for a trial.
MOST_SUMS, MOST_TRIAL_SUMS = 175_000, 25_000
TRIAL_TOLERANCES = 0.1, 0.01, 0.001


@dataclass(frozen=True)
class Request:
    """The arguments of `verify` that say what to prove. `whole` may or may not have its lists."""

    whole: Region
    declared: str | Sequence[str] | None = None
    axes: str | Sequence[str] | None = None
    hold: Hold = None
    tolerance: float | None = None

    def region(self) -> Region:
        """Giving a tolerance, even 0, lifts the limit on work."""
        if (self.declared, self.axes, self.hold) == (None, None, None) and self._is_traced:
            return self.whole
        if self.tolerance is not None:
            return self._view(Effort(self.tolerance))
        try:
            return self._view(Effort(most_sums=MOST_SUMS))
        except TooMuchWorkError as error:
            if self._has_few_constraint_vertices():
                return self._view(Effort())
            raise TooLargeError(
                f"the exact region is too large to prove soon: {error} A tolerance of 0 lifts that "
                "limit, but may take minutes and meet another."
            ) from None

    def advice(self) -> str:
        """A wider gap and a projection whose certificates are within the limits, if there are."""
        with stage("Looking for what can be proved"):
            ways = [way for way in (self._wider_gap(), self._projection()) if way]
        return f"What can be proved: {', and '.join(ways)}." if ways else ""

    @property
    def _is_traced(self) -> bool:
        return any(part.lists_vertices or part.orbits for part in self.whole.values())

    @property
    def _parts(self) -> list[SubRegion]:
        names = one_or_more("declared", self.declared or list(self.whole))
        return [self.whole[name] for name in names]

    def _view(self, effort: Effort) -> Region:
        requests = requests_for(self._parts, self.axes, self.hold)
        return replace(self.whole, subregions=tuple(viewed(self._parts, requests, effort)))

    def _has_few_constraint_vertices(self) -> bool:
        """V_c then gives the region's vertices and their proof, however tracing ends."""
        with suppress(TooLargeError):
            if not (self.whole.constraints or self.whole.model.has_states or self.hold):
                return bool(candidate_vertices(self.whole.model, MAX_VERTICES))
        return False

    def _is_within_limits(self) -> bool:
        try:
            region = self._view(Effort(self.tolerance, most_sums=MOST_TRIAL_SUMS))
            CertificateWriter(region, (0, 0), may_omit_facets=False).outline()
        except RegionlabError:
            return False
        return True

    def _wider_gap(self) -> str:
        if self._is_traced:
            return ""
        wider = [tolerance for tolerance in TRIAL_TOLERANCES if tolerance > (self.tolerance or 0)]
        working = [*takewhile(lambda t: replace(self, tolerance=t)._is_within_limits(), wider)]
        return f"{option('tolerance', working[-1])} gives the same to a gap" if working else ""

    def _projection(self) -> str:
        requests = zip(self._parts, requests_for(self._parts, self.axes, self.hold), strict=True)
        part, request = max(requests, key=lambda pair: len(pair[1].axes))
        declared, two = part.declared, list(request.axes[:2])
        if not two or not Request(self.whole, declared, two)._is_within_limits():
            return ""
        arguments = spelt(
            python=f"declared={declared!r}, axes={two}",
            flag=shlex.join(["--declared", declared, "--axes", ",".join(two)]),
        )
        return f"{arguments} gives a projection"
