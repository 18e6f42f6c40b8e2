"""`sweep`: how the exponents move as one number of the model does.

Each point is computed as plain JSON, wherever that is done and whether or not it is kept so that a
sweep can resume. So all of them give the same numbers.
"""

import hashlib
import json
import math
import os
from collections.abc import Iterable, Mapping, Sequence
from contextlib import closing
from dataclasses import dataclass
from importlib.metadata import version
from itertools import islice
from pathlib import Path
from typing import Any

import numpy as np

from regionlab.analysis.queries.solve import chosen_hypotheses
from regionlab.analysis.sweeps.curves import (
    BudgetCurve,
    Series,
    budget_curves,
    limiting_states,
    series_optima,
)
from regionlab.analysis.sweeps.result import Point, Sweep
from regionlab.model import values as checked
from regionlab.model.document import model_to_json
from regionlab.model.model import A_MODEL, Model
from regionlab.model.pairs import named_pairs
from regionlab.model.parameters import changed_document, with_value
from regionlab.programs.constraints import (
    AddedConstraints,
    Constraints,
    added_constraints,
    premises_of,
)
from regionlab.programs.oracles.choice import oracle_maker
from regionlab.programs.units import per_nat
from regionlab.region.compute import exponent_region
from regionlab.region.problem import tracing_tolerance
from regionlab.region.result import Region, SubRegion
from regionlab.support.errors import InputError, RegionlabError, TooLargeError, located
from regionlab.support.files import (
    PathLike,
    attributes_as_json,
    finite_or_none,
    read_json,
    write_file,
)
from regionlab.support.parallel import run_tasks
from regionlab.support.progress import Progress, report_progress
from regionlab.support.public import Kind, public
from regionlab.support.spelling import option, spelt
from regionlab.support.tolerances import TIGHT

FORMAT = "regionlab.sweep-point/1"
LISTS = "pareto_vertices", "normals", "offsets", "outer_offsets"
REGION_KEYS = "declared", "axes", "unbounded", *LISTS, "gap"
MAX_POINTS = 10_000
# More rates than this are read off the exact curves, which is quicker than solving at each.
LONG_GRID = 500
# Processes take seconds to start. A sweep gets them once it is about this many small programs.
WORK_FOR_PROCESSES = 3000
# What one hypothesis at one value costs, in small programs, if a budget is curved.
CURVED_WORK = 5


@dataclass(frozen=True, eq=False)
class SweepSettings:
    """Everything but the value that a point's numbers depend on."""

    model: Model
    parameter: str
    series: tuple[Series, ...]
    constraints: AddedConstraints | None
    regions: bool
    tolerance: float | None
    unit: str

    def model_at(self, value: float) -> Model:
        return with_value(self.model, self.parameter, value)

    def trace(self, model: Model) -> Region:
        return exponent_region(
            model, constraints=self.constraints, tolerance=self.tolerance, unit=self.unit, cores=1
        )

    def caveats(self, model: Model) -> list[str]:
        return [caveat.text for caveat in premises_of(model, self.constraints).caveats]

    def compute(self, value: float) -> Point:
        try:
            model = self.model_at(value)
            parts: Mapping[str, SubRegion] = self.trace(model) if self.regions else {}
            solved = series_optima(oracle_maker(model, constraints=self.constraints), self.series)
            return {
                "exponents": [finite_or_none(per_nat(self.unit) * best.value) for best in solved],
                "held_down_by": [limiting_states(model, best) for best in solved],
                "regions": [attributes_as_json(part, *REGION_KEYS) for part in parts.values()],
                "caveats": self.caveats(model),
            }
        except RegionlabError as error:
            error.args = (f"at {self.parameter} = {value:g}: {error}",)
            raise

    def checkpoint(self, folder: PathLike) -> "Checkpoint":
        """Its points serve only the same model, path, options and release of regionlab."""
        added: Any = self.constraints and self.constraints.to_json()
        if self.constraints and (form := self.constraints.form):
            # Their descriptions are rounded, and name variables by when they were made.
            matrix = form.matrix
            arrays = (matrix.indptr, matrix.indices, matrix.data, form.offsets)
            added = [form.cones, form.sources, form.terms, *(each.tolist() for each in arrays)]
        options = [self.parameter, self.series, added, self.regions, self.tolerance, self.unit]
        # Two laws of a user's own can differ in their parameters alone, or in their code alone.
        documents = [model_to_json(self.model, keep_own_laws=keep) for keep in (False, True)]
        return Checkpoint(folder, _digest([FORMAT, version("regionlab"), documents, options]))


class Checkpoint:
    """A folder with one file per finished point. Any number of sweeps can share it."""

    def __init__(self, folder: PathLike, fingerprint: str) -> None:
        self._folder, self._fingerprint = Path(folder), fingerprint
        try:
            self._folder.mkdir(parents=True, exist_ok=True)
        except OSError as error:
            raise InputError(
                f"{folder}: finished points cannot be kept there ({error.strerror}). "
                f"Give a writable folder with {option('checkpoint')}."
            ) from None

    def path(self, value: float) -> Path:
        return self._folder / f"{_digest([self._fingerprint, value])}.json"

    def read(self, value: float) -> Point | None:
        """None if the point is missing or damaged: either way it is computed again."""
        try:
            stored = read_json(path := self.path(value))
        except InputError:
            return None
        point = stored.get("point") if isinstance(stored, dict) else None
        return point if point and stored.get("digest") == _digest([path.stem, point]) else None

    def write(self, value: float, point: Point) -> None:
        path = self.path(value)
        stored = {"format": FORMAT, "digest": _digest([path.stem, point]), "point": point}
        write_file(path, json.dumps(stored, allow_nan=False))


def _digest(content: Any) -> str:
    return hashlib.sha256(json.dumps(content, default=str).encode()).hexdigest()


@public(
    model=A_MODEL,
    parameter=Kind(str, 'Give a path, such as "budgets.energy.rate".'),
    pairs=Kind(Iterable, 'Give a list, such as ["declared|truth"].'),
    checkpoint=Kind(str | os.PathLike | None, "Give a folder's name."),
)
def sweep(
    model: Model,
    parameter: str,
    values: Iterable[Any] | None = None,
    *,
    pairs: Sequence[str | tuple[str, str]] = (),
    declared: str | Sequence[str] | None = None,
    constraints: Constraints = None,
    regions: bool = False,
    tolerance: float | None = None,
    unit: str = "nats",
    checkpoint: PathLike | None = None,
    client: Any = None,
    cores: int | None = None,
    progress: Progress | None = None,
) -> Sweep:
    """Follow each hypothesis's max-min exponent as one number of the model moves.

    Args:
        parameter: The number's path in the model file, such as "budgets.energy.rate",
            "sources.camera.available" or "sources.switch.p.leak".
        values: Its values. For a budget's rate they can be left out: the result is then the exact
            curve, whose `values` are its breakpoints.
        pairs: Follow the largest exponent of each of these instead. They are written
            "declared|truth", where a * stands for every hypothesis.
        declared: Follow the max-min exponents of these hypotheses alone.
        regions: Trace and keep the whole region at each value. Otherwise none is traced.
        tolerance: The relative gap to which those regions are traced. By default it is 0.
        checkpoint: A folder that keeps each finished point. A later sweep reuses those of the same
            model, parameter, value and options.
        client: A `distributed.Client` to run on. The numbers are the same.
        cores: Without a client, the most local cores to use. By default a long sweep uses all.
        constraints, unit, progress: As for `exponent_region`.

    Examples:
        >>> import regionlab as rl
        >>> result = rl.sweep(rl.load("pipeline"), "budgets.energy.rate", declared="jam")
        >>> result.values.round(6).tolist()
        [0.0, 1.5, 1.794113, 2.900972, 2.94]
    """
    cores = None if cores is None else checked.count("cores", cores)
    per_nat(unit)
    if tolerance is not None and not regions:
        remedy = f"Add {option('regions', True)}, or drop it."
        raise InputError(f"tolerance: it applies only to traced regions. {remedy}")
    added = added_constraints(model, constraints)
    tracing_tolerance(model.is_polyhedral and (not added or added.is_linear), 1, tolerance)
    series = _chosen_series(model, pairs, declared)
    settings = SweepSettings(model, parameter, series, added, regions, tolerance, unit)
    budget, curves, resumed = _budget_of(settings), tuple[BudgetCurve, ...](), 0
    if values is not None:
        grid = _grid(settings, values, budget)
    elif budget is not None:
        curves = budget_curves(model, budget, series, added, unit)
        rates = np.sort(np.hstack([curve.rates for curve in curves]))
        grid = rates[np.append(True, np.diff(rates) > TIGHT * rates[1:])].tolist()
        if len(grid) > MAX_POINTS:
            raise TooLargeError(
                f"the curves have {len(grid):,} breakpoints, past the limit of {MAX_POINTS:,}. "
                f"Follow one hypothesis with {option('declared')}, or give a grid."
            )
    else:
        remedy = spelt(python="values", flag="--values A,B,..., or --from and --to")
        raise InputError(f"the grid is missing. Give {remedy}. Only a budget's rate needs none.")
    is_long = len(grid) > LONG_GRID and np.isin(model.norms, [1, math.inf]).all() and not added
    if budget is not None and not regions and (curves or is_long):
        exact = curves or budget_curves(model, budget, series, added, unit)
        # Of the rate, the premises depend only on whether it is 0.
        samples = {rate > 0: rate for rate in grid}
        texts = {key: settings.caveats(settings.model_at(rate)) for key, rate in samples.items()}
        points = [_read_off(exact, rate) | {"caveats": texts[rate > 0]} for rate in grid]
    else:
        store = None if checkpoint is None else settings.checkpoint(checkpoint)
        points, resumed = _computed(settings, grid, store, client, cores)
    found = np.array(grid), curves, resumed, points
    return Sweep(model, settings, parameter, series, *found, unit=unit, constraints=added)


def _chosen_series(model: Model, keys: Sequence[Any], declared: Any) -> tuple[Series, ...]:
    with located("pairs"):
        listed = [keys] if isinstance(keys, str) else keys
        pairs = dict.fromkeys(pair for key in listed for pair in named_pairs(model, key))
    if pairs and declared is not None:
        flags = f"{option('declared')} and {spelt(python='pairs=', flag='--pair')}"
        raise InputError(f"{flags} both say what to follow. Keep one.")
    named = tuple((model.hypotheses[m], model.hypotheses[theta]) for m, theta in pairs)
    return named or tuple((name, None) for name in chosen_hypotheses(model, declared))


def _read_off(curves: Sequence[BudgetCurve], rate: float) -> Point:
    exponents = [finite_or_none(curve.exponent(rate)) for curve in curves]
    pieces = ((curve, int(curve.rates[1:].searchsorted(rate, "right"))) for curve in curves)
    states = [[] if rate == 0 and curve.jumps else curve.held_down_by[k] for curve, k in pieces]
    return {"exponents": exponents, "held_down_by": states, "regions": []}


def _computed(
    settings: SweepSettings, grid: list[float], store: Checkpoint | None, client: Any, cores: Any
) -> tuple[list[Point], int]:
    """The point at each value, and how many of them the checkpoint had."""
    points = {value: point for value in grid if store and (point := store.read(value))}
    resumed, pending = len(points), [value for value in grid if value not in points]
    report_progress(f"Sweeping: {resumed} of {len(grid)} points")
    # Tracing grows quickly with the number of axes.
    count = len(settings.model.hypotheses)
    work = count * 3.0 ** min(count - 2, 10) if settings.regions else len(settings.series)
    work *= len(pending) * (1 if settings.model.is_polyhedral else CURVED_WORK)
    cores = 1 if work < WORK_FOR_PROCESSES else cores
    finished = run_tasks(settings.compute, pending, client=client, cores=cores, holds_lock=True)
    with closing(finished):
        for position, point in finished:
            points[pending[position]] = point
            if store:
                store.write(pending[position], point)
            report_progress(f"Sweeping: {len(points)} of {len(grid)} points")
    return [points[value] for value in grid], resumed


def _budget_of(settings: SweepSettings) -> str | None:
    """The budget whose rate is the parameter, if it is one."""
    with located(settings.parameter):
        if not settings.parameter.strip().startswith("budgets"):
            changed_document(settings.model, settings.parameter, 1)
            return None
        # No model has a negative rate, so whatever rate has changed is one that the path names.
        budgets = changed_document(settings.model, settings.parameter, -1).get("budgets", {})
    named = [name for name, budget in budgets.items() if budget["rate"] == -1]
    return named[0] if len(named) == 1 else None


def even_grid(start: float, stop: float, count: int, *, log: bool = False) -> list[float]:
    """Values with equal steps, or equal ratios, as they would be typed: 0.3, not 0.30...04."""
    count = min(count, MAX_POINTS + 1)  # Enough for `sweep` to refuse it.
    ends = checked.numbers("the grid's ends", [start, stop])
    if log:
        checked.require("the grid's ends", ends, ends > 0, "A logarithmic grid is positive.")
        inner = [float(f"{value:.13g}") for value in np.geomspace(start, stop, count)[1:-1]]
        return [start, *inner, stop]
    first, last = checked.exact(start), checked.exact(stop)
    return [float(first + (last - first) * step / (count - 1)) for step in range(count)]


def _grid(settings: SweepSettings, values: Iterable[Any], budget: str | None) -> list[float]:
    """The distinct values in their order. A bad one is refused before any work is done."""
    if isinstance(values, str) or not isinstance(values, Iterable):
        raise InputError("values: give a list of numbers.")
    given = list(islice(values, MAX_POINTS + 1))
    grid = checked.numbers("values", given, dimensions=(1,)).tolist()
    if len(grid) > MAX_POINTS:
        raise TooLargeError(f"values: there are more than the limit of {MAX_POINTS:,}. Use fewer.")
    # If the least of some rates is allowed, all are.
    for done, value in enumerate(grid if budget is None else [min(grid)]):
        report_progress(f"Checking the values: {done:,} done")
        with located(f"at {settings.parameter} = {value:g}"):
            settings.model_at(value)
    return list(dict.fromkeys(grid))
