"""Outcomes that are ranges of a measurement: "below 2.5", "2.5 to 4", "4 or more".

The names are all that a model keeps of its bins. A measurement on an edge goes to the upper bin.
"""

from collections.abc import Iterable, Sequence
from itertools import pairwise

import numpy as np

from regionlab.model.values import Floats

# Up to this size, every whole number is a float.
LARGEST_EXACT_WHOLE_NUMBER = 2**53


def bin_names(edges: Iterable[float]) -> tuple[str, ...]:
    """The names of the ranges into which one or more ascending `edges` cut the line."""
    cuts = [_written(float(edge)) for edge in edges]
    between = (f"{low} to {high}" for low, high in pairwise(cuts))
    return (f"below {cuts[0]}", *between, f"{cuts[-1]} or more")


def bin_edges(outcomes: Sequence[str]) -> Floats | None:
    """The inverse of `bin_names`, or None if these are not the names of bins."""
    try:
        edges = np.array([float(name.partition(" ")[0]) for name in outcomes[1:]])
    except ValueError:
        return None
    are_ascending = len(edges) and np.isfinite(edges).all() and (np.diff(edges) > 0).all()
    return edges if are_ascending and bin_names(edges) == tuple(outcomes) else None


def _written(edge: float) -> str:
    is_whole = edge.is_integer() and abs(edge) < LARGEST_EXACT_WHOLE_NUMBER
    return str(int(edge) if is_whole else edge)
