"""One point of a sweep: computing it as plain JSON, and keeping it so that a sweep can resume.

Every point takes this form, wherever it was computed and whether or not it was stored, so all of
them give the same numbers.
"""

import hashlib
import json
import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from importlib.metadata import version
from pathlib import Path
from typing import Any

from regionlab.analysis.queries.twins import Twins
from regionlab.model.document import model_to_json
from regionlab.model.model import Model
from regionlab.model.parameters import with_value
from regionlab.programs.constraints import AddedConstraints, premises_of
from regionlab.programs.optima import max_min_value
from regionlab.programs.oracles.choice import OracleMaker, oracle_maker
from regionlab.programs.oracles.protocol import Pair
from regionlab.programs.units import per_nat
from regionlab.region.compute import exponent_region
from regionlab.region.result import Region, SubRegion
from regionlab.support.errors import InputError, RegionlabError
from regionlab.support.files import finite_or_none, read_json, write_file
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
            exponents = [per_nat(self.unit) * e for e in _values(maker, self.series)]
        caveats = [caveat.text for caveat in premises_of(model, self.constraints).caveats]
        return {
            "exponents": [*map(finite_or_none, exponents)],
            "regions": parts,
            "caveats": caveats,
        }

    def key(self, value: float) -> str:
        """Equal only for the same model, path, options, value and release of regionlab."""
        return _digest([self._fingerprint, value])

    @cached_property
    def _fingerprint(self) -> str:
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


def _values(maker: OracleMaker, series: Sequence[Series]) -> Iterator[float]:
    """In nats, with one solve for hypotheses that are relabellings of each other."""
    twins: Twins[float] = Twins(maker)
    for each in series:
        m = maker.model.hypothesis_index(each[0])
        if each[1] is None and (twin := twins.find(m)):
            yield twin[0]
        else:
            twins.keep(m, value := max_min_value(maker, series_pairs(maker, each)))
            yield value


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
