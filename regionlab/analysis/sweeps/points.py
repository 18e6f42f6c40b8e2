"""One point of a sweep: computing it as plain JSON, and keeping it so that a sweep can resume.

Every point takes this form, wherever it was computed and whether or not it was stored, so all of
them give the same numbers.
"""

import hashlib
import json
import math
from dataclasses import dataclass
from functools import cached_property
from importlib.metadata import version
from pathlib import Path
from typing import Any

from regionlab.analysis.sweeps.series import Series, series_values
from regionlab.model.document import model_to_json
from regionlab.model.model import Model
from regionlab.model.parameters import with_value
from regionlab.programs.constraints import AddedConstraints
from regionlab.programs.oracles.choice import oracle_maker
from regionlab.programs.units import per_nat
from regionlab.region.compute import exponent_region
from regionlab.region.result import Region, SubRegion
from regionlab.support.errors import InputError, RegionlabError
from regionlab.support.files import finite_or_none, read_json, write_file
from regionlab.support.spelling import option

FORMAT = "regionlab.sweep-point/1"

Point = dict[str, Any]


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
            return self._compute(self.model_at(value))
        except RegionlabError as error:
            error.args = (f"at {self.parameter} = {value:g}: {error}",)
            raise

    def _compute(self, model: Model) -> Point:
        parts = []
        if self.regions:
            region = self.trace(model)
            exponents = [_read_off(region[declared], truth) for declared, truth in self.series]
            parts = [_plain(part) for part in region.subregions]
        else:
            maker = oracle_maker(model, constraints=self.constraints)
            exponents = [per_nat(self.unit) * e for e in series_values(maker, self.series)]
        return {"exponents": list(map(finite_or_none, exponents)), "regions": parts}

    def key(self, value: float) -> str:
        """Equal only for the same model, path, options, value and release of regionlab."""
        return _digest([self._fingerprint, value])

    @cached_property
    def _fingerprint(self) -> str:
        added = self.constraints and self.constraints.to_json()
        options = [self.parameter, self.series, added, self.regions, self.tolerance, self.unit]
        # Two laws of a user's own can differ in their parameters alone, or in their code alone.
        documents = [model_to_json(self.model, keep_own_laws=keep) for keep in (False, True)]
        return _digest([FORMAT, version("regionlab"), documents, options])


@dataclass(frozen=True)
class Checkpoint:
    """A folder with one file per finished point. Any number of sweeps can share it."""

    folder: Path

    def prepare(self) -> None:
        try:
            self.folder.mkdir(parents=True, exist_ok=True)
        except OSError as error:
            raise InputError(
                f"{self.folder}: finished points cannot be kept there ({error.strerror}). "
                f"Give a writable folder with {option('checkpoint')}."
            ) from None

    def read(self, key: str) -> Point | None:
        """None if the point is missing or damaged: either way it is computed again."""
        try:
            stored = read_json(self._path(key))
        except InputError:
            return None
        point = stored.get("point") if isinstance(stored, dict) else None
        return point if point and stored.get("digest") == _digest([key, point]) else None

    def write(self, key: str, point: Point) -> None:
        stored = {"format": FORMAT, "digest": _digest([key, point]), "point": point}
        write_file(self._path(key), json.dumps(stored, allow_nan=False))

    def discard(self, key: str) -> None:
        self._path(key).unlink(missing_ok=True)

    def _path(self, key: str) -> Path:
        return self.folder / f"{key}.json"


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
