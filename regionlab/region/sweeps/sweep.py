"""`sweep`: how the exponents move as one number of the model does."""

import math
from collections.abc import Callable, Iterable, Sequence
from contextlib import closing
from dataclasses import dataclass, field
from functools import cache, cached_property
from itertools import islice
from pathlib import Path
from typing import Any

import numpy as np

from regionlab.geometry.polytope import Polytope
from regionlab.model import values as checked
from regionlab.model.model import Model
from regionlab.model.policy import Policy
from regionlab.model.values import Floats
from regionlab.region.compute import tracing_tolerance
from regionlab.region.result import Region, SubRegion
from regionlab.region.sweeps.parameters import changed_document
from regionlab.region.sweeps.points import Checkpoint, Plan, Point, Series
from regionlab.region.sweeps.report import sweep_report
from regionlab.region.units import per_nat
from regionlab.support.displayed import Displayed, Report
from regionlab.support.errors import InputError, TooLargeError, located
from regionlab.support.files import PathLike, finite_or_none
from regionlab.support.parallel import run_tasks
from regionlab.support.progress import Progress, silent

FORMAT = "regionlab.sweep/1"
MAX_POINTS = 10_000


@dataclass(frozen=True, eq=False, kw_only=True, repr=False)
class Sweep(Displayed):
    """exponents[i, j] belongs to values[i] and series[j]. It is infinite where unbounded.

    resumed: how many points were read from the checkpoint instead of computed.
    """

    plan: Plan
    values: Floats
    resumed: int
    _points: tuple[Point, ...] = field(repr=False)

    @property
    def parameter(self) -> str:
        return self.plan.parameter

    @property
    def unit(self) -> str:
        return self.plan.unit

    @property
    def series(self) -> tuple[Series, ...]:
        """(declared, truth) for a pair's largest exponent, or (declared, None) for the max-min."""
        return self.plan.series

    @cached_property
    def exponents(self) -> Floats:
        rows = (point["exponents"] for point in self._points)
        return np.array([[math.inf if e is None else e for e in row] for row in rows])

    @cached_property
    def gaps(self) -> Floats:
        """Each true exponent is at most (1 + gap) times the one listed."""
        by_name = [{p["declared"]: p["gap"] for p in point["regions"]} for point in self._points]
        return np.array([[gaps.get(name, 0.0) for name, _ in self.series] for gaps in by_name])

    @cached_property
    def regions(self) -> tuple[Region, ...]:
        """The region at each value."""
        if not self.plan.regions:
            raise InputError("this sweep traced no regions. Run it with regions=True.")
        return tuple(map(self._region, self.values.tolist(), self._points))

    def rows(self) -> list[dict[str, Any]]:
        """The tidy table, with a row per value and series. `pandas.DataFrame` takes it."""
        return [
            {
                "parameter": self.parameter,
                "value": float(self.values[i]),
                "quantity": "max-min" if self.series[j][1] is None else "largest",
                "declared": self.series[j][0],
                "truth": self.series[j][1],
                "exponent": float(exponent),
                "unit": self.unit,
                "gap": float(self.gaps[i, j]),
            }
            for (i, j), exponent in np.ndenumerate(self.exponents)
        ]

    def to_json(self) -> dict[str, Any]:
        document = {
            "format": FORMAT,
            "unit": self.unit,
            "hypotheses": list(self.plan.model.hypotheses),
            "parameter": self.parameter,
            "values": self.values.tolist(),
            "rows": [r | {"exponent": finite_or_none(r["exponent"])} for r in self.rows()],
        }
        if self.plan.regions:
            document["regions"] = [point["regions"] for point in self._points]
        return document

    def plot(self, ax: Any = None) -> Any:
        """Draw exponent against value, and return the Axes. See `regionlab.plot_sweep`."""
        from regionlab.figures.sweep import plot_sweep

        return plot_sweep(self, ax=ax)

    def discard_checkpoint(self, folder: PathLike) -> None:
        """Delete this sweep's points from a checkpoint folder, and leave any others."""
        for value in self.values.tolist():
            Checkpoint(Path(folder)).discard(self.plan.key(value))

    def __repr__(self) -> str:
        return f"<Sweep of {self.parameter}: {len(self.values)} values, {len(self.series)} series>"

    def _region(self, value: float, point: Point) -> Region:
        model = self.plan.model_at(value)
        trace = cache(lambda: self.plan.trace(model))
        parts = tuple(_sub_region(part, self.unit, trace) for part in point["regions"])
        return Region(model, parts, unit=self.unit)

    def _report(self) -> Report:
        return sweep_report(self)


def sweep(
    model: Model,
    parameter: str,
    values: Iterable[Any],
    *,
    pairs: Sequence[str | tuple[str, str]] = (),
    regions: bool = False,
    tolerance: float | None = None,
    unit: str = "nats",
    checkpoint: PathLike | None = None,
    client: Any = None,
    cores: int | None = None,
    progress: Progress = silent,
) -> Sweep:
    """Each hypothesis's max-min exponent, for each of the values of one parameter.

    parameter: its path in the model file, such as "budgets.energy.rate",
        "sources.camera.available" or "sources.switch.p.leak".
    pairs: give the largest exponent of each of these, "declared|truth", instead.
    regions: trace and keep the whole region at each value, to `tolerance`. Otherwise none is.
    checkpoint: a folder that keeps each finished point. A later sweep reuses those of the same
        model, parameter, value and options.
    client: a `distributed.Client` to run on. Otherwise up to `cores` local cores are used, by
        default all. The numbers are the same.
    """
    per_nat(unit)
    if tolerance is not None and not regions:
        raise InputError("tolerance: it applies only to traced regions. Add --regions, or drop it.")
    tracing_tolerance(model, 1, tolerance)
    plan = Plan(
        model=model,
        parameter=parameter,
        series=_series(model, pairs),
        regions=regions,
        tolerance=tolerance,
        unit=unit,
    )
    grid = _grid(plan, values)
    store = None if checkpoint is None else Checkpoint(Path(checkpoint))
    points: dict[float, Point] = {}
    if store:
        store.prepare()
        points = {value: point for value in grid if (point := store.read(plan.key(value)))}
    resumed, pending = len(points), [value for value in grid if value not in points]
    progress(f"Sweeping: {resumed} of {len(grid)} points")
    finished = run_tasks(plan.compute, pending, client=client, cores=cores, holds_lock=True)
    with closing(finished):
        for position, point in finished:
            points[pending[position]] = point
            if store:
                store.write(plan.key(pending[position]), point)
            progress(f"Sweeping: {len(points)} of {len(grid)} points")
    ordered = tuple(points[value] for value in grid)
    return Sweep(plan=plan, values=np.array(grid), resumed=resumed, _points=ordered)


def even_grid(start: float, stop: float, count: int, *, log: bool = False) -> list[float]:
    """Values with equal steps, or equal ratios, as they would be typed: 0.3, not 0.30...04."""
    _require_few(count)
    ends = checked.numbers("the grid's ends", [start, stop])
    if log:
        checked.require("the grid's ends", ends, ends > 0, "A logarithmic grid is positive.")
        inner = [float(f"{value:.13g}") for value in np.geomspace(start, stop, count)[1:-1]]
        return [start, *inner, stop]
    first, last = checked.exact(start), checked.exact(stop)
    return [float(first + (last - first) * step / (count - 1)) for step in range(count)]


def _require_few(count: int) -> None:
    if count > MAX_POINTS:
        raise TooLargeError(f"values: there are more than the limit of {MAX_POINTS:,}. Use fewer.")


def _series(model: Model, pairs: Sequence[Any]) -> tuple[Series, ...]:
    names = model.hypotheses
    with located("pairs"):
        chosen = dict.fromkeys(map(model.pair_index, [pairs] if isinstance(pairs, str) else pairs))
    return tuple([(names[m], names[t]) for m, t in chosen] or [(name, None) for name in names])


def _grid(plan: Plan, values: Iterable[Any]) -> list[float]:
    """The distinct values in their order. A bad one is refused before any work is done."""
    if isinstance(values, str) or not isinstance(values, Iterable):
        raise InputError("values: give a list of numbers.")
    given = list(islice(values, MAX_POINTS + 1))
    grid = checked.numbers("values", given, dimensions=(1,)).tolist()
    _require_few(len(grid))
    with located(plan.parameter):
        changed_document(plan.model, plan.parameter, grid[0])
    for value in grid:
        with located(f"at {plan.parameter} = {value:g}"):
            plan.model_at(value)
    return list(dict.fromkeys(grid))


class RetracedPolicies(Sequence[Policy]):
    """Policies can outweigh a region a thousandfold, so a sweep keeps none. Tracing is
    deterministic, and is done again when one is asked for."""

    def __init__(self, trace: Callable[[], Region], declared: str, count: int) -> None:
        self._trace, self._declared, self._count = trace, declared, count

    def __len__(self) -> int:
        return self._count

    def __getitem__(self, index: Any) -> Any:
        return self._trace()[self._declared].policies[index]


def _sub_region(plain: dict[str, Any], unit: str, trace: Callable[[], Region]) -> SubRegion:
    vertices, normals = (
        np.array(plain[key], dtype=float).reshape(len(plain[key]), len(plain["axes"]))
        for key in ("pareto_vertices", "normals")
    )
    return SubRegion(
        declared=plain["declared"],
        axes=tuple(plain["axes"]),
        unbounded=tuple(plain["unbounded"]),
        polytope=Polytope(vertices, normals, np.array(plain["offsets"])),
        outer_offsets=np.array(plain["outer_offsets"]),
        gap=plain["gap"],
        unit=unit,
        policies=RetracedPolicies(trace, plain["declared"], len(vertices)),
    )
