"""What a result rests on: the paper's two assumptions, fitted laws, limited readings and added
constraints. Every report, page, figure and export words them from here."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from regionlab.model.assumptions import Assumptions, check_assumptions
from regionlab.model.model import Model
from regionlab.support.text import cut_short, short_list

FIRST = "Assumption 1 (bounded log-likelihood ratios)"
SECOND = "Assumption 2 (every pair can be told apart)"
BOTH_HOLD = "The paper's Assumptions 1 and 2 hold."


@dataclass(frozen=True)
class Caveat:
    """One premise that a reader must know of.

    Attributes:
        label: A few words, for a badge or under a figure.
        text: The same in whole sentences.
        causes: A line for each source or pair that it is due to.
    """

    label: str
    text: str
    causes: tuple[str, ...] = ()


@dataclass(frozen=True, eq=False)
class Premises:
    """The premises of a result about `model`. `constraints` describe any that were added to it."""

    model: Model
    constraints: Sequence[str] = ()

    @cached_property
    def assumptions(self) -> Assumptions:
        return check_assumptions(self.model)

    @property
    def is_fitted(self) -> bool:
        return bool(self.model.estimate)

    @property
    def longest_horizon(self) -> float:
        """The most slots for which one test can follow any policy. Past that, exp(−T·e) is not the
        chance of any error, and must not be shown as one."""
        return float(self.model.readings.min())

    @property
    def caveats(self) -> list[Caveat]:
        """Those of a result about exponents."""
        return list(self._caveats.values())

    @property
    def caveats_of_a_test(self) -> list[Caveat]:
        """A test's proved error needs no bound on the ratios, and keeps the limits on readings."""
        return [each for key, each in self._caveats.items() if key in ("fitted", SECOND)]

    @property
    def caveats_of_held_out_cases(self) -> list[Caveat]:
        """A promise that was measured on cases does not rest on the laws being right."""
        return [each for key, each in self._caveats.items() if key == SECOND]

    @property
    def what_holds(self) -> list[str]:
        first, second = self.assumptions.bounded_ratios, self.assumptions.separable
        if first and second:
            return [BOTH_HOLD]
        return [f"{name} holds." for name, holds in ((FIRST, first), (SECOND, second)) if holds]

    def lines(self, *, full: bool = False) -> list[str]:
        """The `caveats`, for a printed report."""
        lines = []
        for caveat in self.caveats:
            causes = cut_short(caveat.causes, full, "and {} more")
            lines += [caveat.text, *(f"  {cause}" for cause in causes)]
        return lines

    def brief_lines(self) -> list[str]:
        """The `caveats` in a few words each, for a caption or a cell. Constraints are named."""
        added = self._caveats.get("constraints")
        return [added.text if each == added else f"{each.label}." for each in self.caveats]

    def to_json(self) -> dict[str, Any]:
        limited = np.flatnonzero(np.isfinite(self.model.readings))
        return {
            "assumption_1": self.assumptions.bounded_ratios,
            "assumption_2": self.assumptions.separable,
            "fitted": self.is_fitted,
            "limited_sources": list(self.model.source_names(limited)),
            "constraints": list(self.constraints),
            "caveats": [caveat.text for caveat in self.caveats],
        }

    @cached_property
    def _caveats(self) -> dict[str, Caveat]:
        """By what they are about, in the order in which they are told."""
        found = {}
        if self.constraints:
            listed = "; ".join(cut_short(self.constraints, full=False))
            found["constraints"] = Caveat("Added constraints", f"With added constraints: {listed}.")
        if self.is_fitted:
            found["fitted"] = Caveat(
                "The laws are estimates",
                "The laws are estimates, fitted to data. This holds for fresh, independent "
                "readings from these laws, and real cases may do worse.",
            )
        if self.model.limits_readings:
            found["readings"] = Caveat(
                "Each slot is a fresh case",
                "Readings are limited in one test, so each slot is taken for a fresh case here.",
            )
        if unbounded := self.assumptions.unbounded_ratios:
            found[FIRST] = Caveat(
                "Assumption 1 fails",
                f"{FIRST} fails. The region is defined, but the paper's proof does not cover it.",
                tuple(
                    f"{' & '.join(u.sources)}, for {'|'.join(u.pair)}: {u.reason}"
                    for u in unbounded
                ),
            )
        elif unchecked := self.assumptions.unchecked:
            found[FIRST] = Caveat(
                "Assumption 1 is unchecked",
                f"{FIRST} cannot be checked for {short_list(unchecked)}: no such bound is known.",
            )
        if inseparable := self.assumptions.inseparable:
            pairs = {frozenset(pair): pair for pair in reversed(inseparable)}
            alike = short_list(f"{one} from {other}" for one, other in reversed(pairs.values()))
            found[SECOND] = Caveat(
                "Assumption 2 fails",
                f"{SECOND} fails: nothing separates {alike}. So no test makes all of its errors "
                "vanish, and Theorem 1 is about tests that do.",
            )
        return found
