"""A *variant* is the model after the reader's edits. It keeps what all of its pictures share."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

from regionlab.analysis.adaptivity.non_adaptive import Slices, non_adaptive_slices
from regionlab.explorer.state import Edit, FieldError
from regionlab.formats.tables import csv_text, vertex_rows
from regionlab.model import values
from regionlab.model.file import model_to_toml
from regionlab.model.model import Model
from regionlab.model.parameters import with_value
from regionlab.programs.units import per_nat
from regionlab.region.compute import exponent_region
from regionlab.region.problem import check_tolerance
from regionlab.region.result import Region
from regionlab.support.errors import InputError, RegionlabError
from regionlab.support.progress import report_progress
from regionlab.support.spelling import option


@dataclass(frozen=True)
class Settings:
    """The options of `explore` that both modes share."""

    tolerance: float | None
    time_limit: float
    unit: str
    seed: int

    def __post_init__(self) -> None:
        check_tolerance(self.tolerance)
        per_nat(self.unit)
        if not 0 < values.number("time limit", self.time_limit) < math.inf:
            raise InputError(
                f"time limit: {self.time_limit} is not allowed. "
                f"Give a positive number, as in {option('time_limit', 10)}."
            )


@dataclass(frozen=True, eq=False)
class Variant:
    model: Model
    settings: Settings

    @cached_property
    def region(self) -> Region:
        """Nothing is traced until a view of it is asked for."""
        return exponent_region(self.model, unit=self.settings.unit, lists=False)

    @cached_property
    def toml(self) -> str:
        return model_to_toml(self.model)

    @cached_property
    def vertex_csv(self) -> str:
        """Of the whole region."""
        tolerance, seconds = self.settings.tolerance, self.settings.time_limit
        return vertex_csv(self.region.view(tolerance=tolerance, time_limit=seconds))

    @cached_property
    def non_adaptive(self) -> Slices:
        return non_adaptive_slices(
            self.model, time_limit=self.settings.time_limit / 2, unit=self.settings.unit
        )


def vertex_csv(region: Region) -> str:
    return csv_text(vertex_rows(region.subregions, region.model.hypotheses, pareto_only=False))


def with_edit(model: Model, edit: Edit) -> Model:
    path, text = edit
    try:
        return with_value(model, path, values.number("value", text))
    except RegionlabError as error:
        raise FieldError(path, str(error)) from None


def switched_off(model: Model, sources: Sequence[int]) -> Model:
    """The model in which these sources are never up."""
    if not sources:
        return model
    names, arguments = model.source_names(sources), model.arguments()
    if "available" in arguments:
        return model.replace(available=arguments["available"] | dict.fromkeys(names, 0))
    sets = arguments["availability"].items()
    return model.replace(availability=[([s for s in up if s not in names], p) for up, p in sets])


def compile_tracer() -> None:
    """Done apart, so that compiling after an install is neither timed nor cancelled."""
    report_progress("Starting (the first run after installing compiles for some seconds)")
    exponent_region(Model.chernoff([[0.2, 0.8, 0.3], [0.2, 0.3, 0.8]]))
