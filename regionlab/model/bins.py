"""Outcomes that stand for a measurement: ranges such as "below 2.5", "2.5 to 4" and "4 or more",
or steps such as "19", "19.5" and "20".

The names are all that a model keeps of its bins. A measurement on an edge goes to the upper bin.
"""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from itertools import pairwise

import numpy as np

from regionlab.model.values import Floats
from regionlab.tables.text import tidy

# Two numbers are more likely to be codes than steps of a scale.
FEWEST_STEPS = 3


@dataclass(frozen=True, eq=False)
class Bins:
    """Outcome k takes the measurements from `edges[k - 1]` up to, but without, `edges[k]`.

    `codes` are the outcomes themselves, where all are whole numbers. Another whole number may
    then be a code of its own, so it is given no outcome.
    """

    edges: Floats
    codes: Floats | None = None

    def positions(self, measurements: Floats) -> Floats:
        """Each one's outcome, or NaN."""
        is_known = np.isfinite(measurements)
        if self.codes is not None:
            is_known &= (measurements != np.floor(measurements)) | np.isin(measurements, self.codes)
        return np.where(is_known, np.searchsorted(self.edges, measurements, side="right"), np.nan)


def bins_of(outcomes: Sequence[str]) -> Bins | None:
    """The bins that these names describe. Among steps, a measurement goes to the nearest."""
    if (edges := bin_edges(outcomes)) is not None:
        return Bins(edges)
    steps = _ascending_numbers(outcomes)
    if steps is None or len(steps) < FEWEST_STEPS:
        return None
    are_whole = (steps == np.floor(steps)).all()
    return Bins(steps[:-1] + np.diff(steps) / 2, steps if are_whole else None)


def bin_names(edges: Iterable[float]) -> tuple[str, ...]:
    """The names of the ranges into which one or more ascending `edges` cut the line."""
    cuts = [tidy(float(edge)) for edge in edges]
    between = (f"{low} to {high}" for low, high in pairwise(cuts))
    return (f"below {cuts[0]}", *between, f"{cuts[-1]} or more")


def bin_edges(outcomes: Sequence[str]) -> Floats | None:
    """The inverse of `bin_names`, or None if these are not the names of bins."""
    edges = _ascending_numbers([name.partition(" ")[0] for name in outcomes[1:]])
    return edges if edges is not None and bin_names(edges) == tuple(outcomes) else None


def _ascending_numbers(names: Sequence[str]) -> Floats | None:
    try:
        numbers = np.array([float(name) for name in names])
    except ValueError:
        return None
    are_ascending = len(numbers) and np.isfinite(numbers).all() and (np.diff(numbers) > 0).all()
    return numbers if are_ascending else None
