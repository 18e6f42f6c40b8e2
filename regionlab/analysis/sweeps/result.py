"""What `sweep` returns."""

import math
from collections.abc import Callable
from dataclasses import dataclass, field
from functools import cache, cached_property
from pathlib import Path
from typing import Any

import numpy as np

from regionlab.analysis.sweeps.curves import BudgetCurve
from regionlab.analysis.sweeps.points import Checkpoint, Point, SweepSettings
from regionlab.analysis.sweeps.report import sweep_report
from regionlab.analysis.sweeps.series import Series
from regionlab.geometry.polytope import LazyList, Polytope
from regionlab.model.values import Floats
from regionlab.region.result import Region, SubRegion
from regionlab.support.displayed import Displayed, Report
from regionlab.support.errors import InputError
from regionlab.support.files import PathLike, finite_or_none

FORMAT = "regionlab.sweep/1"


@dataclass(frozen=True, eq=False, kw_only=True, repr=False)
class Sweep(Displayed):
    """Exponents against one number of a model.

    Attributes:
        values: The values of the parameter. Without a grid, they are the breakpoints of all the
            curves, from 0 to saturation.
        curves: Without a grid, the exact curve of each series. Otherwise it is empty.
        resumed: How many points were read from the checkpoint instead of computed.
        settings: The model, the parameter's path and the options.
    """

    settings: SweepSettings
    values: Floats
    curves: tuple[BudgetCurve, ...] = ()
    resumed: int
    _points: tuple[Point, ...] = field(repr=False)

    @property
    def parameter(self) -> str:
        """The path of the number that varies."""
        return self.settings.parameter

    @property
    def unit(self) -> str:
        """That of the exponents: "nats" or "bits" per slot."""
        return self.settings.unit

    @property
    def series(self) -> tuple[Series, ...]:
        """(declared, truth) for a pair's largest exponent, or (declared, None) for the max-min."""
        return self.settings.series

    @cached_property
    def exponents(self) -> Floats:
        """[value, series]. An exponent is infinite where it is unbounded."""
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
        if not self.settings.regions:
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
            "hypotheses": list(self.settings.model.hypotheses),
            "parameter": self.parameter,
            "values": self.values.tolist(),
            "rows": [r | {"exponent": finite_or_none(r["exponent"])} for r in self.rows()],
        }
        if self.curves:
            document["curves"] = [curve.to_json() for curve in self.curves]
        if self.settings.constraints:
            document["constraints"] = self.settings.constraints.to_json()
        if self.settings.regions:
            document["regions"] = [point["regions"] for point in self._points]
        return document

    def plot(self, ax: Any = None) -> Any:
        """Draw exponent against value, and return the Axes. See `regionlab.plot_sweep`."""
        from regionlab.figures.sweep import plot_sweep

        return plot_sweep(self, ax=ax)

    def discard_checkpoint(self, folder: PathLike) -> None:
        """Delete this sweep's points from a checkpoint folder, and leave any others."""
        for value in self.values.tolist():
            Checkpoint(Path(folder)).discard(self.settings.key(value))

    def __repr__(self) -> str:
        return f"<Sweep of {self.parameter}: {len(self.values)} values, {len(self.series)} series>"

    def _region(self, value: float, point: Point) -> Region:
        model = self.settings.model_at(value)
        trace = cache(lambda: self.settings.trace(model))
        parts = tuple(_sub_region(part, self.settings, trace) for part in point["regions"])
        return Region(model, parts, unit=self.unit)

    def _report(self) -> Report:
        return sweep_report(self)


def _sub_region(
    plain: dict[str, Any], settings: SweepSettings, trace: Callable[[], Region]
) -> SubRegion:
    """Policies can outweigh a region a thousandfold, so a sweep keeps none. Tracing is
    deterministic, and is done again when one is asked for."""
    vertices, normals = (
        np.array(plain[key], dtype=float).reshape(len(plain[key]), len(plain["axes"]))
        for key in ("pareto_vertices", "normals")
    )
    polytope = Polytope(
        vertices,
        normals,
        np.array(plain["offsets"]),
        outer_offsets=np.array(plain["outer_offsets"]),
        gap=plain["gap"],
        witnesses=LazyList(lambda k: trace()[plain["declared"]].policies[k], range(len(vertices))),
    )
    return SubRegion(
        declared=plain["declared"],
        axes=tuple(plain["axes"]),
        unbounded=tuple(plain["unbounded"]),
        polytope=polytope,
        unit=settings.unit,
        constraints=settings.constraints,
    )
