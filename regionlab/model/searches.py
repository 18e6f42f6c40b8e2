"""The field's standard search problems, each in one call."""

import math
from collections.abc import Iterable, Iterator, Sequence
from itertools import combinations
from typing import Any

import numpy as np

from regionlab.model import values
from regionlab.model.conversion import as_law
from regionlab.model.law import Law
from regionlab.model.limits import MAX_HYPOTHESES, require_few
from regionlab.model.model import Model
from regionlab.support.errors import InputError, TooLargeError, located


def anomaly_search(
    cells: int | Sequence[str], laws: Any, *, odd_cells: int | Iterable[int] = 1, **options: Any
) -> Model:
    """The search for odd cells among normal ones. Each source probes the cell of its name.

    Args:
        cells: How many cells there are, or their names. By default they are "cell1", "cell2", ...
        laws: The law of a probe of a normal cell, and then of an odd one, written as a source with
            two hypotheses: `[0.15, 0.7]`, two scipy.stats laws, or `Gaussian([0, 1], 1)`.
        odd_cells: How many cells are odd. A list such as `[0, 1]` allows each of those numbers.
        **options: Those of `Model`, such as `max_sources`, the number of probes in a slot.

    Returns:
        A model with a hypothesis for each set of odd cells: "cell3", "cell1+cell4" or "none".

    Examples:
        >>> import regionlab as rl
        >>> rl.anomaly_search(3, [0.15, 0.7], max_sources=2).hypotheses
        ('cell1', 'cell2', 'cell3')
        >>> rl.anomaly_search(["a", "b", "c"], rl.Poisson([1, 4]), odd_cells=[0, 2]).hypotheses
        ('none', 'a+b', 'a+c', 'b+c')
    """
    names, law = _cell_names(cells), _two_laws(laws, "normal", "odd")
    odd_sets = _odd_sets(len(names), odd_cells)
    hypotheses = ["+".join(names[cell] for cell in odd) or "none" for odd in odd_sets]
    sources = {
        name: law.under(np.array([cell in odd for odd in odd_sets], dtype=np.int64))
        for cell, name in enumerate(names)
    }
    return Model(hypotheses, sources, **options)


def bisection_search(cells: int | Sequence[str], laws: Any, **options: Any) -> Model:
    """Noisy bisection: the search for a target in a row of cells, by asking about intervals.

    Each source asks whether the target lies in one interval: a half of the row, a half of a half,
    and so on down to single cells. It is named after its ends, as "cell1..cell8".

    Args:
        cells: How many cells there are, or their names in order.
        laws: The law of an answer when the target is outside the interval, and then when it is
            inside, as for `anomaly_search`. `[0.2, 0.8]` is a yes or no that is wrong 20% of the
            time.
        **options: Those of `Model`.

    Returns:
        A model with a hypothesis for each cell.

    Examples:
        >>> import regionlab as rl
        >>> rl.bisection_search(4, [0.2, 0.8]).sources
        ('cell1..cell2', 'cell3..cell4', 'cell1', 'cell2', 'cell3', 'cell4')
    """
    names, law = _cell_names(cells), _two_laws(laws, "outside", "inside")
    require_few("hypotheses", len(names))
    sources = {}
    for interval in _halves(range(len(names))):
        ends = dict.fromkeys([names[interval[0]], names[interval[-1]]])
        is_inside = np.isin(np.arange(len(names)), interval)
        sources["..".join(ends)] = law.under(is_inside.astype(np.int64))
    return Model(names, sources, **options)


def _cell_names(cells: Any) -> tuple[str, ...]:
    if isinstance(cells, Iterable):
        return values.ordered_names("cells", cells)
    count = values.count("cells", cells, least=2)
    if count > MAX_HYPOTHESES:
        raise TooLargeError(f"cells: {count:,} is past the limit of {MAX_HYPOTHESES}.")
    return tuple(f"cell{number}" for number in range(1, count + 1))


def _two_laws(given: Any, first: str, second: str) -> Law:
    with located("laws"):
        law = as_law(given, [first, second])
        if law.hypothesis_count != 2 or law.width != 1:
            raise InputError(f"give two laws of one source: {first}, then {second}.")
    return law


def _odd_sets(cells: int, odd_cells: Any) -> list[tuple[int, ...]]:
    given = odd_cells if isinstance(odd_cells, Iterable) else [odd_cells]
    sizes = sorted({values.count("odd_cells", size, least=0) for size in given})
    hypotheses = sum(math.comb(cells, size) for size in sizes)
    if hypotheses < 2 or sizes[-1] > cells:
        raise InputError(f"odd_cells: among {cells} cells, use a number from 1 to {cells - 1}.")
    if hypotheses > MAX_HYPOTHESES:
        raise TooLargeError(
            f"odd_cells: there are {hypotheses:,} ways to choose them among {cells} cells, past "
            f"the limit of {MAX_HYPOTHESES} hypotheses. Use fewer cells or fewer odd ones."
        )
    return [odd for size in sizes for odd in combinations(range(cells), size)]


def _halves(row: range) -> Iterator[range]:
    """The intervals of repeated halving, the longest first."""
    level = [row]
    while level:
        cuts = ((whole, (len(whole) + 1) // 2) for whole in level if len(whole) > 1)
        level = [half for whole, cut in cuts for half in (whole[:cut], whole[cut:])]
        yield from level
