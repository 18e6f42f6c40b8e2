"""Finding the cases for a design: in the given table, in the fit, or by the model's record."""

from typing import Any

from regionlab.fitting.promises.calibration import Calibration
from regionlab.fitting.promises.tables import read_for_model
from regionlab.fitting.recipe import checked_layout
from regionlab.fitting.record import find_table
from regionlab.fitting.result import Fit
from regionlab.fitting.rows import Rows
from regionlab.model.model import Model
from regionlab.sequential.simulator.runs import whole_seed
from regionlab.support.errors import InputError
from regionlab.support.progress import report_progress
from regionlab.support.spelling import option
from regionlab.tables.reading import Data
from regionlab.tables.table import Layout


def calibration_for(
    laws: Model,
    model: Model | Fit,
    data: Data | None,
    label: str | int | None,
    labels: Data | None,
    layout: dict[str, Any],
    seed: Any,
    **choices: Any,
) -> Calibration:
    """`model` is what the caller gave: `laws` itself, or the fit that holds them.

    `layout` has the keywords that say how `data` is laid out.
    """
    report_progress("Reading the table")
    table = _table(model, data, label, labels, checked_layout(**layout))
    return Calibration(laws, table, seed=whole_seed(seed), **choices)


def _table(
    model: Model | Fit, data: Data | None, label: Any, labels: Data | None, layout: Layout
) -> Rows:
    if isinstance(model, Fit):
        if data is None:
            return model._sample.data.table
        model = model.model
    data = find_table(model, "data") if data is None else data
    if data is None:
        raise InputError(
            "a promise about new cases needs labelled ones, and this model does not say where its "
            f"table is. Give it with {option('data')}, or use {option('trust_laws', True)} if the "
            "laws are known to be right."
        )
    labels = find_table(model, "labels") if labels is None else labels
    return read_for_model(model, data, labels, label, layout)
