"""The field's standard search problems, each in one call."""

import math
from collections.abc import Iterable, Iterator, Sequence
from itertools import combinations, islice
from typing import Any

import numpy as np

from regionlab.model import values
from regionlab.model.conversion import as_law, first_labels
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
        A model with a hypothesis for each set of odd cells, such as "cell1+cell4" or "none".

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


def anomaly_detection(
    cells: int | Sequence[str], laws: Any, *, odd_cells: int | Iterable[int] = 1, **options: Any
) -> Model:
    """Is any cell odd? It is `anomaly_search` for one who need not know which.

    Args:
        cells, laws, options: As for `anomaly_search`.
        odd_cells: How many cells are odd, if any are. A list allows each of those numbers.

    Returns:
        A model of the hypotheses "none" and "some". The second has a state for each set of odd
        cells.

    Examples:
        >>> import regionlab as rl
        >>> rl.anomaly_detection(3, [0.2, 0.7]).states
        ('none', 'cell1', 'cell2', 'cell3')
    """
    sizes = odd_cells if isinstance(odd_cells, Iterable) else [odd_cells]
    search = anomaly_search(cells, laws, odd_cells=[0, *sizes], **options)
    return search.replace(hypotheses=["none", "some"], states={"some": search.hypotheses[1:]})


def best_arm(laws: Any, *, arms: Sequence[str] | None = None, **options: Any) -> Model:
    """Some arms have these laws in an unknown order. Which has the largest mean?

    Args:
        laws: One law for each arm, written as a source is: `[0.3, 0.45, 0.6]`, scipy.stats laws,
            or `Gaussian([0, 0, 1], 1)`. One of them must have the largest mean.
        arms: Their names, which are both the sources and the hypotheses. By default they are a
            pandas series's labels, or "arm1", "arm2", ...
        **options: Those of `Model`.

    Returns:
        A model with a state for each order, named after the arms' means.

    Examples:
        >>> import regionlab as rl
        >>> rl.best_arm([0.3, 0.45, 0.6]).states[:2]
        ('0.6/0.3/0.45', '0.6/0.45/0.3')
    """
    arms = first_labels([laws]) if arms is None else arms
    with located("laws"):
        law = as_law(laws, arms)
        means = law.means()
        if len(means) < 2 or np.count_nonzero(means == means.max()) > 1:
            raise InputError("give two or more laws, of which one has the largest mean.")
    require_few("hypotheses", len(means))
    default_names = [f"arm{number}" for number in range(1, len(means) + 1)]
    names = values.ordered_names("arms", default_names if arms is None else arms)
    if len(names) != len(means):
        raise InputError(f"arms: {len(names)} names for {len(means)} laws. Give one for each.")
    # Arms of equal law are interchangeable, so each goes by the first that has its law.
    kinds = np.argmax(law.divergences == 0, axis=1).tolist()
    if len(set(kinds)) > len(set(means.tolist())):
        raise InputError("laws: two of them differ but have the same mean. List the states.")
    orders = list(islice(_distinct_orders(kinds), MAX_HYPOTHESES + 1))
    if len(orders) > MAX_HYPOTHESES:
        raise TooLargeError(
            f"laws: they have more orders than the limit of {MAX_HYPOTHESES} states. Use at most "
            "five different arms, or give several arms the same law."
        )
    best = int(means.argmax())
    orders.sort(key=lambda order: order.index(best))
    states: dict[str, list[str]] = {name: [] for name in names}
    for order in orders:
        states[names[order.index(best)]].append("/".join(f"{means[k]:.12g}" for k in order))
    sources = dict(zip(names, map(law.under, np.array(orders).T), strict=True))
    return Model(names, sources, states=states, **options)


def _distinct_orders(kinds: Sequence[int]) -> Iterator[tuple[int, ...]]:
    if not kinds:
        yield ()
    for first in sorted(set(kinds)):
        rest = list(kinds)
        rest.remove(first)
        yield from ((first, *order) for order in _distinct_orders(rest))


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
