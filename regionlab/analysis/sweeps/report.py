"""A sweep in print: a row for each value of a grid, or for each piece of an exact curve."""

from __future__ import annotations

from collections.abc import Iterator
from typing import TYPE_CHECKING

import numpy as np
from rich.console import RenderableType
from rich.text import Text

from regionlab.analysis.sweeps.series import series_name
from regionlab.model.policy_text import sampling_summary
from regionlab.support.spelling import spelt
from regionlab.support.text import evenly_spread, number, or_unbounded, short_list, table

if TYPE_CHECKING:
    from regionlab.analysis.sweeps.curves import BudgetCurve
    from regionlab.analysis.sweeps.result import Sweep

# Past these, the default report sums up.
MAX_COLUMNS, MAX_ROWS, MAX_CURVES = 5, 25, 8

Lines = Iterator[RenderableType]


def quantity(sweep: Sweep) -> str:
    return "max-min exponent" if sweep.series[0][1] is None else "largest exponent"


def value_names(sweep: Sweep) -> list[str]:
    """The values with as many digits as it takes to tell them apart."""
    return _distinct_names(sweep.values.tolist())


def sweep_report(sweep: Sweep, *, full: bool = False) -> Lines:
    if sweep.settings.constraints:
        yield f"With added constraints: {sweep.settings.constraints.description}"
    yield from _curves(sweep, full) if sweep.curves else _grid(sweep, full)
    if gap := sweep.gaps.max():
        yield from [
            "",
            f"These can be reached. The true ones are at most {number(1 + gap)} times them.",
        ]


def _distinct_names(values: list[float], least_digits: int = 6) -> list[str]:
    for digits in (least_digits, 9, 12, 17):
        names = [f"{value:.{digits}g}" for value in values]
        if len(set(names)) == len(names):
            break
    return names


def _grid(sweep: Sweep, full: bool) -> Lines:
    yield f"The {quantity(sweep)}, in {sweep.unit} per slot:"
    names, count = list(map(series_name, sweep.series)), len(sweep.values)
    shown = list(range(count)) if full else evenly_spread(count, MAX_ROWS)
    values, exponents = np.array(value_names(sweep))[shown].tolist(), sweep.exponents[shown]
    blocks = range(0, len(names), MAX_COLUMNS)
    if full or len(blocks) == 1 or len(blocks) * (len(shown) + 3) <= MAX_ROWS + 6:
        for columns in (slice(first, first + MAX_COLUMNS) for first in blocks):
            rows = [
                [v, *map(or_unbounded, e)]
                for v, e in zip(values, exponents[:, columns], strict=True)
            ]
            yield ""
            yield table([sweep.parameter, *names[columns]], rows)
    else:
        rows = [
            [value, or_unbounded(row.min()), or_unbounded(row.max()), names[_lowest(row)]]
            for value, row in zip(values, exponents, strict=True)
        ]
        yield ""
        yield table([sweep.parameter, "lowest", "highest", "lowest for"], rows)
        yield from ["", f"These are the extremes of {len(names)} series. {_for_the_rest()}"]
    if len(shown) < count:
        yield from ["", f"These are {len(shown)} of {count:,} values. {_for_the_rest()}"]


def _lowest(exponents: np.ndarray) -> int:
    """The first of those that tie."""
    return int((exponents <= exponents.min() * (1 + 1e-9)).argmax())


def _curves(sweep: Sweep, full: bool) -> Lines:
    curves = sweep.curves
    saturation = max(curve.saturation for curve in curves)
    yield Text(
        f"Past {sweep.parameter} = {saturation:.7g}, more adds nothing to "
        f"{'the' if len(curves) == 1 else 'any'} {quantity(sweep)}.",
        "bold",
    )
    yield f"Between breakpoints it is exactly linear. Exponents are in {sweep.unit} per slot."
    if len(curves) == 1 or full:
        for curve in curves:
            yield ""
            yield Text(_name(curve), "bold underline")
            yield from _pieces(curve, full)
    elif sum(len(curve.rates) for curve in curves) <= MAX_ROWS:
        rows = [
            [_name(curve) if k == 0 else "", *row]
            for curve in curves
            for k, row in enumerate(_piece_rows(curve))
        ]
        yield ""
        yield table(["", "from rate", "exponent", "slope"], rows)
    else:
        yield from _curve_summary(curves)
    if jumping := [_name(curve) for curve in curves if curve.jumps]:
        yield ""
        yield (
            f"The curve jumps at 0 for {short_list(jumping)}: any positive rate buys a reading "
            "that rules a rival out. The exponent shown is that just above 0."
        )
    if len(curves) > 1 and not full:
        policies = "--full, or --declared NAME for one hypothesis, adds each piece's policy."
        yield from ["", spelt(python=".curves has every piece and its policy.", flag=policies)]


def _curve_summary(curves: tuple[BudgetCurve, ...]) -> Lines:
    shown = sorted(curves, key=lambda curve: -float(f"{curve.saturation:.9g}"))[:MAX_CURVES]
    rows: list[list[str | float]] = [
        [
            _name(curve),
            float(len(curve.slopes)),
            float(curve.slopes[0]) if len(curve.slopes) else 0.0,
            curve.saturation,
            or_unbounded(curve.exponents[-1]),
        ]
        for curve in (curves if len(curves) <= MAX_CURVES else shown)
    ]
    yield ""
    yield table(["", "kinks", "first slope", "saturates at", "exponent there"], rows)
    if len(rows) < len(curves):
        yield f"These are the {len(rows)} of {len(curves)} curves that saturate last."


def _pieces(curve: BudgetCurve, full: bool) -> Lines:
    rows, count = _piece_rows(curve), len(curve.rates)
    shown = list(range(count)) if full else evenly_spread(count, MAX_ROWS // 2)
    yield table(["from rate", "exponent", "slope"], [rows[k] for k in shown])
    yield from [
        "",
        "What to sample at each breakpoint. Between two neighbours, mix their policies.",
    ]
    yield from (f"  {rows[k][0]}: {sampling_summary(curve.policies[k])}" for k in shown)
    if len(shown) < count:
        yield from ["", f"These are {len(shown)} of {count:,} breakpoints. {_for_the_rest()}"]


def _piece_rows(curve: BudgetCurve) -> list[list[str | float]]:
    rates, slopes = _distinct_names(curve.rates.tolist(), 7), [*curve.slopes.tolist(), 0.0]
    return [
        [rate, or_unbounded(exponent), slope]
        for rate, exponent, slope in zip(rates, curve.exponents, slopes, strict=True)
    ]


def _name(curve: BudgetCurve) -> str:
    return series_name((curve.declared, curve.truth))


def _for_the_rest() -> str:
    return spelt(python=".rows() has all.", flag="--full prints all.")
