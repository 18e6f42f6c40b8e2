"""What `sweep` returns, and its report: a row for each value, or for each piece of a curve."""

import math
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import cache, cached_property
from typing import TYPE_CHECKING, Any

import numpy as np
from rich.text import Text

from regionlab.analysis.queries.answers import Answer
from regionlab.analysis.queries.report import Lines, Row, caveats, rank, short_table
from regionlab.analysis.sweeps.curves import BudgetCurve, Series
from regionlab.geometry.lists import LazyList
from regionlab.geometry.polytope import Polytope
from regionlab.model.policy_by_state import sampling_summaries
from regionlab.model.values import Floats
from regionlab.region.result import Region, SubRegion
from regionlab.support.displayed import Report
from regionlab.support.errors import InputError
from regionlab.support.files import PathLike, attributes_as_json, finite_or_none
from regionlab.support.spelling import spelt
from regionlab.support.text import cut_short, evenly_spread, number, or_unbounded, short_list, table

if TYPE_CHECKING:
    from regionlab.analysis.sweeps.sweep import SweepSettings

Point = dict[str, Any]
# Past these, the default report sums up.
MAX_COLUMNS, MAX_ROWS = 5, 25


@dataclass(frozen=True, eq=False, repr=False)
class Sweep(Answer):
    """Exponents against one number of `model`, in `unit`, under any added `constraints`.

    Attributes:
        series: (declared, truth) for a pair's largest exponent, with no truth for a max-min.
        values: Those of `parameter`. Without a grid, they are the breakpoints of all the curves.
        curves: Without a grid, the exact curve of each series. Otherwise it is empty.
        resumed: How many points were read from the checkpoint instead of computed.
    """

    settings: "SweepSettings"
    parameter: str
    series: tuple[Series, ...]
    values: Floats
    curves: tuple[BudgetCurve, ...]
    resumed: int
    _points: Sequence[Point] = field(repr=False)

    @cached_property
    def caveats(self) -> list[list[str]]:
        """For each value, a sentence on each premise that a reader must know of there."""
        return [point["caveats"] for point in self._points]

    @cached_property
    def exponents(self) -> Floats:
        """[value, series]. An exponent is infinite where it is unbounded."""
        rows = (point["exponents"] for point in self._points)
        return np.array([[math.inf if e is None else e for e in row] for row in rows])

    @cached_property
    def gaps(self) -> Floats:
        """[value, series]: that of the sub-region, if it was traced, and otherwise 0."""
        by_name = [{p["declared"]: p["gap"] for p in point["regions"]} for point in self._points]
        return np.array([[gaps.get(name, 0.0) for name, _ in self.series] for gaps in by_name])

    @cached_property
    def regions(self) -> tuple[Region, ...]:
        """The region at each value."""
        if not self.settings.regions:
            raise InputError("this sweep traced no regions. Run it with regions=True.")
        return tuple(map(self._region, self.values.tolist(), self._points))

    def rows(self) -> list[dict[str, Any]]:
        """The tidy table, with a row per value and series. `pandas.DataFrame` takes it."""
        rows = []
        for (i, j), exponent in np.ndenumerate(self.exponents):
            declared, truth = self.series[j]
            row: dict[str, Any] = {"parameter": self.parameter, "value": float(self.values[i])}
            row |= {"quantity": "largest" if truth else "max-min"}
            row |= {"declared": declared, "truth": truth, "exponent": float(exponent)}
            row |= {"unit": self.unit, "gap": float(self.gaps[i, j])}
            if self.model.has_states:
                row["state"], row["rival_state"] = self._points[i]["held_down_by"][j] or [None] * 2
            rows.append(row)
        return rows

    def to_json(self) -> dict[str, Any]:
        document = self._document("regionlab.sweep/1") | {
            **attributes_as_json(self, "parameter", "values", "caveats"),
            "rows": [r | {"exponent": finite_or_none(r["exponent"])} for r in self.rows()],
        }
        if self.curves:
            document["curves"] = [curve.to_json() for curve in self.curves]
        if self.settings.regions:
            document["regions"] = [point["regions"] for point in self._points]
        return document

    def plot(self, ax: Any = None) -> Any:
        """Draw exponent against value, and return the Axes. See `regionlab.plot_sweep`."""
        from regionlab.figures.sweep import plot_sweep

        return plot_sweep(self, ax=ax)

    def discard_checkpoint(self, folder: PathLike) -> None:
        """Delete this sweep's points from a checkpoint folder, and leave any others."""
        for path in map(self.settings.checkpoint(folder).path, self.values.tolist()):
            path.unlink(missing_ok=True)

    def _summary(self) -> str:
        return f"{self.parameter}, {len(self.values)} values, {len(self.series)} series"

    def _region(self, value: float, point: Point) -> Region:
        """Policies can outweigh a region a thousandfold, so a sweep keeps none. Tracing is
        deterministic, and is done again when one is asked for."""
        model, added, parts = self.settings.model_at(value), self.constraints, []
        traced = cache(lambda: self.settings.trace(model))
        for plain in point["regions"]:
            declared, axes = plain["declared"], tuple(plain["axes"])
            vertices, normals = (
                np.reshape(plain[key], (len(plain[key]), len(axes)))
                for key in ("pareto_vertices", "normals")
            )
            keys = [(declared, k) for k in range(len(vertices))]
            polytope = Polytope(
                vertices,
                normals,
                np.array(plain["offsets"]),
                outer_offsets=np.array(plain["outer_offsets"]),
                gap=plain["gap"],
                witnesses=LazyList(lambda key: traced()[key[0]].policies[key[1]], keys),
            )
            names = {"declared": declared, "axes": axes, "unbounded": tuple(plain["unbounded"])}
            parts.append(SubRegion(**names, polytope=polytope, unit=self.unit, constraints=added))
        return Region(model, tuple(parts), unit=self.unit)

    def _report(self, full: bool = False) -> Report:
        yield from _curves(self, full) if self.curves else _grid(self, full)
        if gap := self.gaps.max():
            yield from ["", f"The regions are inner bounds, with a gap of at most {number(gap)}."]
        yield from _caveats(self, full)


def series_name(series: Series) -> str:
    declared, truth = series
    return f"declare {declared}" if truth is None else f"{declared}|{truth}"


def quantity(sweep: Sweep) -> str:
    return "max-min exponent" if sweep.series[0][1] is None else "largest exponent"


def distinct_names(values: Floats, least_digits: int = 6) -> list[str]:
    """With as many digits as it takes to tell them apart."""
    for digits in (least_digits, 9, 12, 17):
        names = [f"{value:.{digits}g}" for value in values]
        if len(set(names)) == len(names):
            break
    return names


def _caveats(sweep: Sweep, full: bool) -> list[str]:
    """The model's own, unless the parameter changes them. Each then names where it holds."""
    own = [caveat.text for caveat in sweep.premises.caveats]
    by_value = [*zip(distinct_names(sweep.values), sweep.caveats, strict=True)]
    if sweep.curves:  # A curve shows for itself that a rate of 0 buys nothing.
        by_value = by_value[1:] or by_value
    if all(texts == own for _, texts in by_value):
        return caveats(sweep.premises, full=full)
    where = defaultdict(list)
    for value, texts in by_value:
        for text in texts:
            where[text].append(value)
    lines = [
        text if len(at) == len(by_value) else f"At {sweep.parameter} = {short_list(at)}: {text}"
        for text, at in where.items()
    ]
    return ["", *cut_short(lines, full, "and {} more")] if lines else []


def _grid(sweep: Sweep, full: bool) -> Lines:
    yield f"The {quantity(sweep)}, in {sweep.unit} per slot:"
    names, count = list(map(series_name, sweep.series)), len(sweep.values)
    shown, values = evenly_spread(count, count if full else MAX_ROWS), distinct_names(sweep.values)
    blocks = [slice(first, first + MAX_COLUMNS) for first in range(0, len(names), MAX_COLUMNS)]
    if full or len(blocks) == 1 or len(blocks) * (len(shown) + 3) <= MAX_ROWS + 6:
        for block in blocks:
            rows = [[values[k], *map(or_unbounded, sweep.exponents[k, block])] for k in shown]
            yield from ("", table([sweep.parameter, *names[block]], rows))
    else:
        rows = []
        for k, row in zip(shown, sweep.exponents[shown], strict=True):
            lowest = names[np.argmin([*map(rank, row)])]
            rows.append([values[k], or_unbounded(row.min()), or_unbounded(row.max()), lowest])
        yield from ("", table([sweep.parameter, "lowest", "highest", "lowest for"], rows))
        yield from ["", f"These are the extremes of {len(names)} series. {_for_the_rest()}"]
    if sweep.model.has_states:
        yield from _limiting_states(sweep, full)
    if len(shown) < count:
        yield from ["", f"These are {len(shown)} of {count:,} values. {_for_the_rest()}"]


def _limiting_states(sweep: Sweep, full: bool) -> Lines:
    where, values = defaultdict(list), distinct_names(sweep.values)
    for j, name in enumerate(map(series_name, sweep.series)):
        for value, point in zip(values, sweep._points, strict=True):
            where[name, " against ".join(point["held_down_by"][j])].append(value)
    rows = [
        (-len(at), [*key, ", ".join(cut_short(at, full))]) for key, at in where.items() if key[1]
    ]
    yield from short_table(["", "held down by", "at"], rows, full, "commonest")


def _curves(sweep: Sweep, full: bool) -> Lines:
    curves, names = sweep.curves, list(map(series_name, sweep.series))
    end = f"{sweep.parameter} = {max(curve.saturation for curve in curves):.7g}"
    which = "the" if len(curves) == 1 else "any"
    yield Text(f"Past {end}, more adds nothing to {which} {quantity(sweep)}.", "bold")
    yield f"Between breakpoints it is exactly linear. Exponents are in {sweep.unit} per slot."
    if len(curves) == 1 or full:
        for name, curve in zip(names, curves, strict=True):
            yield from ("", Text(name, "bold underline"), *_pieces(curve, full))
    elif sum(len(curve.rates) for curve in curves) <= MAX_ROWS:
        rows: list[Row] = [
            [name if k == 0 else "", *row]
            for name, curve in zip(names, curves, strict=True)
            for k, row in enumerate(_piece_rows(curve))
        ]
        yield from ("", _piece_table(rows, ""))
    else:
        yield from _curve_summary(curves, names)
    if jumping := [name for name, curve in zip(names, curves, strict=True) if curve.jumps]:
        yield ""
        yield (
            f"The curve jumps at 0 for {short_list(jumping)}: any positive rate buys a reading "
            "that rules a rival out. The exponent shown is that just above 0."
        )
    if len(curves) > 1 and not full:
        policies = "--full, or --declared NAME for one hypothesis, adds each piece's policy."
        yield from ["", spelt(python=".curves has every piece and its policy.", flag=policies)]


def _curve_summary(curves: Sequence[BudgetCurve], names: list[str]) -> Lines:
    rows = []
    for name, curve in zip(names, curves, strict=True):
        first, last = _piece_rows(curve)[0][2], or_unbounded(curve.exponents[-1])
        row: Row = [name, float(len(curve.slopes)), first, curve.saturation, last]
        rows.append((-curve.saturation, row))
    headers = ["", "kinks", "first slope", "saturates at", "exponent there"]
    yield from short_table(headers, rows, which="last to saturate")


def _pieces(curve: BudgetCurve, full: bool) -> Lines:
    rows, count = _piece_rows(curve), len(curve.rates)
    shown = evenly_spread(count, count if full else MAX_ROWS // 2)
    yield from (_piece_table([rows[k] for k in shown]), "")
    yield "What to sample at each breakpoint. Between two neighbours, mix their policies."
    for k in shown:
        lines = [f"  {rows[k][0]}: {line}" for line in sampling_summaries(curve.policies[k])]
        yield from cut_short(lines, full, "  and {} more states")
    if len(shown) < count:
        yield from ["", f"These are {len(shown)} of {count:,} breakpoints. {_for_the_rest()}"]


def _piece_rows(curve: BudgetCurve) -> list[Row]:
    columns = distinct_names(curve.rates, 7), map(or_unbounded, curve.exponents)
    states = map(" against ".join, curve.held_down_by)
    return list(zip(*columns, [*curve.slopes.tolist(), 0.0], states, strict=True))


def _piece_table(rows: list[Row], *first: str) -> Any:
    headers = [*first, "from rate", "exponent", "slope"]
    headers += ["held down by"] * any(row[-1] for row in rows)
    return table(headers, [row[: len(headers)] for row in rows])


def _for_the_rest() -> str:
    return spelt(python=".rows() has all.", flag="--full prints all.")
