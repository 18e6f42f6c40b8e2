"""One point of a sweep: computing it as plain JSON, and keeping it so that a sweep can resume.

Every point takes this form, wherever it was computed and whether or not it was stored, so all of
them give the same numbers.
"""

import hashlib
import json
import math
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from importlib.metadata import version
from itertools import repeat
from pathlib import Path
from typing import Any

from regionlab.analysis.queries.solve import dearest_states
from regionlab.analysis.queries.twins import twins
from regionlab.model.document import model_to_json
from regionlab.model.model import Model
from regionlab.model.parameters import with_value
from regionlab.programs.constraints import AddedConstraints, premises_of
from regionlab.programs.optima import achievable_set
from regionlab.programs.oracles.choice import OracleMaker, oracle_maker
from regionlab.programs.oracles.linear_program import Solution
from regionlab.programs.oracles.protocol import Pair
from regionlab.programs.units import per_nat
from regionlab.region.compute import exponent_region
from regionlab.region.result import Region, SubRegion
from regionlab.support.errors import InputError, RegionlabError
from regionlab.support.files import PathLike, finite_or_none, read_json, write_file
from regionlab.support.spelling import option

FORMAT = "regionlab.sweep-point/1"

Point = dict[str, Any]
# What a sweep follows: (declared, truth), where no truth stands for the max-min over all of them.
Series = tuple[str, str | None]


def series_pairs(maker: OracleMaker, series: Series) -> list[Pair]:
    """The bounded pairs of which the series is the max-min."""
    names, (declared, truth) = maker.model.hypotheses, series
    pairs = maker.bounded_pairs[names.index(declared)]
    return [pair for pair in pairs if truth in (None, names[pair[1]])]


def series_twins(maker: OracleMaker, series: Sequence[Series]) -> Iterator[tuple[Series, Any]]:
    """Each with its entry of `twins`, if they are the max-min of every hypothesis."""
    are_all = series[0][1] is None and len(series) == len(maker.model.hypotheses)
    return zip(series, twins(maker) if are_all else repeat(None), strict=False)


def limiting_states(model: Model, best: Solution) -> list[str]:
    """A state and a rival's state that hold a max-min down, or none."""
    duals = best.pair_weights
    return [*dearest_states(model, duals)] if model.has_states and duals else []


def series_name(series: Series) -> str:
    declared, truth = series
    return f"declare {declared}" if truth is None else f"{declared}|{truth}"


@dataclass(frozen=True, eq=False, kw_only=True)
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

    def compute(self, value: float) -> Point:
        try:
            model = self.model_at(value)
            parts: Mapping[str, SubRegion] = self.trace(model) if self.regions else {}
            solved = [] if parts and not model.has_states else self._solved(model)
            exponents = [_read_off(parts[declared], t) for declared, t in self.series if parts]
            exponents = exponents or [per_nat(self.unit) * best.value for best in solved]
            return {
                "exponents": [*map(finite_or_none, exponents)],
                "held_down_by": [limiting_states(model, best) for best in solved],
                "regions": [*map(_plain, parts.values())],
                "caveats": [each.text for each in premises_of(model, self.constraints).caveats],
            }
        except RegionlabError as error:
            error.args = (f"at {self.parameter} = {value:g}: {error}",)
            raise

    def _solved(self, model: Model) -> list[Solution]:
        maker, found = oracle_maker(model, constraints=self.constraints), list[Solution]()
        for series, twin in series_twins(maker, self.series):
            pairs = series_pairs(maker, series)
            found.append(found[twin[0]] if twin else achievable_set(maker, pairs).max_min())
        return found

    @cached_property
    def fingerprint(self) -> str:
        """Equal only for the same model, path, options and release of regionlab."""
        added: Any = self.constraints and self.constraints.to_json()
        if self.constraints and (form := self.constraints.form):
            # Their descriptions are rounded, and name variables by when they were made.
            matrix = form.matrix
            arrays = (matrix.indptr, matrix.indices, matrix.data, form.offsets)
            added = [form.cones, form.sources, form.terms, *(each.tolist() for each in arrays)]
        options = [self.parameter, self.series, added, self.regions, self.tolerance, self.unit]
        # Two laws of a user's own can differ in their parameters alone, or in their code alone.
        documents = [model_to_json(self.model, keep_own_laws=keep) for keep in (False, True)]
        return _digest([FORMAT, version("regionlab"), documents, options])


class Checkpoint:
    """A folder with one file per finished point. Any number of sweeps can share it."""

    def __init__(self, folder: PathLike, settings: SweepSettings) -> None:
        self._folder, self._settings = Path(folder), settings
        try:
            self._folder.mkdir(parents=True, exist_ok=True)
        except OSError as error:
            raise InputError(
                f"{folder}: finished points cannot be kept there ({error.strerror}). "
                f"Give a writable folder with {option('checkpoint')}."
            ) from None

    def path(self, value: float) -> Path:
        return self._folder / f"{_digest([self._settings.fingerprint, value])}.json"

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


def _read_off(part: SubRegion, truth: str | None) -> float:
    if truth is None:
        return part.max_min
    return math.inf if truth in part.unbounded else part.support({truth: 1})


def _plain(part: SubRegion) -> dict[str, Any]:
    arrays = ("pareto_vertices", "normals", "offsets", "outer_offsets")
    names = {"declared": part.declared, "axes": list(part.axes), "unbounded": list(part.unbounded)}
    return names | {key: getattr(part, key).tolist() for key in arrays} | {"gap": float(part.gap)}
