"""What a sweep follows: a hypothesis's max-min exponent, or the largest exponent of one pair."""

from collections.abc import Iterable, Iterator, Sequence
from typing import Any

from regionlab.analysis.queries.twins import Twins
from regionlab.model.model import Model
from regionlab.programs.optima.max_min import max_min_value
from regionlab.programs.oracles.choice import OracleMaker
from regionlab.programs.oracles.protocol import Pair
from regionlab.support.errors import InputError, located, require_type
from regionlab.support.spelling import option, spelt

# (declared, truth). No truth stands for the max-min exponent over all of them.
Series = tuple[str, str | None]


def chosen_series(model: Model, pairs: Sequence[Any], declared: str | None) -> tuple[Series, ...]:
    names = model.hypotheses
    require_type("pairs", pairs, Iterable, 'Give a list, such as ["declared|truth"].')
    with located("pairs"):
        chosen = dict.fromkeys(map(model.pair_index, [pairs] if isinstance(pairs, str) else pairs))
    if declared is None:
        return tuple([(names[m], names[t]) for m, t in chosen] or [(name, None) for name in names])
    if chosen:
        raise InputError(
            f"{option('declared')} and {spelt(python='pairs=', flag='--pair')} both say what to "
            "follow. Keep one."
        )
    return ((names[model.hypothesis_index(declared)], None),)


def series_pairs(maker: OracleMaker, series: Series) -> list[Pair]:
    """The bounded pairs of which the series is the max-min."""
    names, (declared, truth) = maker.model.hypotheses, series
    pairs = maker.bounded_pairs[names.index(declared)]
    return [pair for pair in pairs if truth in (None, names[pair[1]])]


def series_value(maker: OracleMaker, series: Series) -> float:
    """In nats. It is infinite if no pair of the series is bounded."""
    return max_min_value(maker, series_pairs(maker, series))


def series_values(maker: OracleMaker, series: Sequence[Series]) -> Iterator[float]:
    """`series_value` of each, with one solve for hypotheses that are relabellings of each other."""
    twins: Twins[float] = Twins(maker)
    for each in series:
        m = maker.model.hypothesis_index(each[0])
        if each[1] is None and (twin := twins.find(m)):
            yield twin[0]
        else:
            twins.keep(m, value := series_value(maker, each))
            yield value


def series_name(series: Series) -> str:
    declared, truth = series
    return f"declare {declared}" if truth is None else f"{declared}|{truth}"
