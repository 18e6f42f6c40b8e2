"""`fit`: from a table of labelled rows to a model, with an honest account of it."""

import os
from collections.abc import Iterable, Iterator, Mapping, Sequence
from numbers import Integral
from typing import Any

import numpy as np
import pandas as pd

from regionlab.fitting.assessment import assess
from regionlab.fitting.cells import Spelling
from regionlab.fitting.decisions import BINNED, CATEGORICAL, GAUSSIAN, LEFT_OUT
from regionlab.fitting.estimators import Source
from regionlab.fitting.observations import (
    Observations,
    Request,
    file_name,
    located_in,
    long_observations,
    wide_observations,
)
from regionlab.fitting.presence import Presence
from regionlab.fitting.reading import Data
from regionlab.fitting.result import Fit
from regionlab.fitting.sample import Sample
from regionlab.fitting.selection import Wishes, choose_sources
from regionlab.model import values
from regionlab.model.budget import Budget
from regionlab.support.errors import InputError, located, unknown
from regionlab.support.progress import Progress, silent

__all__ = ["Fit", "fit"]

LEAST_SMOOTHING = 1e-6
MAX_REPLICATES = 100_000

# One name or position, or several.
Names = str | int | Iterable[str | int]


def fit(
    data: Data,
    label: str | int | None = None,
    *,
    labels: Data | None = None,
    long: Names = (),
    repeats: str | None = None,
    header: bool | None = None,
    sheet: str | None = None,
    decimal: str | None = None,
    missing: Names = (),
    keep_case: bool = False,
    classes: Names = (),
    columns: Names = (),
    exclude: Names = (),
    categorical: Names = (),
    gaussian: Names = (),
    binned: Names = (),
    groups: Iterable[Names] = (),
    max_sources: int | None = None,
    costs: Mapping[str, Any] | None = None,
    budget: float | None = None,
    smoothing: float = 1.0,
    min_count: int = 10,
    replicates: int = 200,
    level: float = 0.95,
    seed: int | np.random.Generator = 0,
    progress: Progress = silent,
) -> Fit:
    """Estimate a model from a DataFrame or a CSV, TSV or xlsx file, and assess it.

    A column is given by its name, by its position from 1, or as "last".

    label: the column that holds each row's class. `classes` chooses and orders some of them.
    long: the (item, source, reading) columns of a table with one reading to a row. `labels` is a
        second table of items and their classes. `repeats`, "first" or "last", says which to keep
        of a source's different readings of one item.
    header, sheet, decimal: settle what a file leaves ambiguous.
    missing: more cells that mean "unavailable". keep_case: "Aa" and "AA" are two categories.
    columns, exclude: use only these sources, or leave these out.
    categorical, gaussian, binned: fit these sources so, whatever their cells suggest.
    groups: lists of sources to fit with a joint law.
    max_sources: how many may be selected in a slot. The default is 1, or the largest group's size.
    costs, budget: the price of selecting each source, and the most to spend per slot on average.
    smoothing: what is added to every count.
    min_count: a source needs this many readings under every class.
    replicates, level: of the bootstrap. With no replicates there are no intervals.
    """
    _check_tables(data, label, labels, repeats, decimal)
    seed = int(seed.integers(2**63)) if isinstance(seed, np.random.Generator) else seed
    _check_numbers(smoothing, min_count, replicates, level, seed, max_sources)
    spelling = Spelling(decimal, tuple(map(str, _listed(missing))), keep_case)
    request = Request(label, _listed(classes), header, sheet, spelling, repeats, min_count)
    progress("Reading the table")
    if labels is not None or _listed(long):
        rows = long_observations(data, _listed(long), labels, request)
    else:
        rows = wide_observations(data, request)
    kinds = {CATEGORICAL: categorical, GAUSSIAN: gaussian, BINNED: binned}
    with located_in(data):
        by_kind = {kind: _listed(names) for kind, names in kinds.items()}
        joint = [_listed(group) for group in groups]
        wishes = Wishes.resolve(rows, _listed(columns), _listed(exclude), by_kind, joint)
        decisions, sources = choose_sources(rows, wishes, min_count=min_count, progress=progress)
        sample = Sample(
            rows,
            sources,
            wishes.groups,
            smoothing=smoothing,
            min_count=min_count,
            max_sources=int(max_sources or max(map(len, wishes.groups), default=1)),
            budgets=_budgets(rows, sources, costs, budget),
            seed=seed,
        )
    record = {
        "data": file_name(data) or "a DataFrame",
        "label": rows.label,
        "rows": np.bincount(rows.truths).tolist(),
        "smoothing": float(smoothing),
        "min_count": int(min_count),
        "left_out": [decision.column for decision in decisions if decision.kind == LEFT_OUT],
    }
    model = sample.model(title=f"{rows.label}, from {len(rows.truths):,} rows", estimate=record)
    return Fit(
        model=model,
        decisions=tuple(decisions),
        assessment=assess(sample, model, replicates=replicates, level=level, progress=progress),
        notes=(*rows.notes, *_copy_notes(sample), *_availability_notes(sample.presence)),
        _sample=sample,
    )


def _listed(names: Names) -> Sequence[Any]:
    return list(names) if isinstance(names, Iterable) and not isinstance(names, str) else [names]


def _check_tables(data: Any, label: Any, labels: Any, repeats: Any, decimal: Any) -> None:
    if isinstance(label, pd.Series | np.ndarray | list):
        raise InputError('label: give a column\'s name, as in fit(table.assign(y=classes), "y").')
    for role, table in (("data", data), ("labels", "" if labels is None else labels)):
        if not isinstance(table, pd.DataFrame | str | os.PathLike):
            raise InputError(f"{role}: give a pandas DataFrame or a file's path.")
    if repeats not in (None, "first", "last"):
        raise unknown("value of --repeats", repeats, ["first", "last"])
    if decimal not in (None, ".", ","):
        raise unknown("decimal mark", decimal, [".", ","])


def _check_numbers(
    smoothing: float, min_count: int, replicates: int, level: float, seed: int, most: int | None
) -> None:
    wholes = {
        "--min-count": (min_count, 2),
        "--replicates": (replicates, 0),
        "--seed": (seed, 0),
        "--max-sources": (1 if most is None else most, 1),
    }
    for option, (value, least) in wholes.items():
        if not isinstance(value, Integral) or value < least:
            raise InputError(f"{option}: {value!r} is not a whole number from {least} up.")
    is_enough = values.number("--smoothing", smoothing) >= LEAST_SMOOTHING
    remedy = f"Raw counts make divergences infinite: use {LEAST_SMOOTHING:g} or more."
    values.require("--smoothing", smoothing, is_enough, remedy)
    is_share = 0 < values.number("--level", level) < 1
    values.require("--level", level, is_share, "Use a share between 0 and 1, such as 0.95.")
    fewest = int(np.ceil(round(2 / (1 - level), 6))) - 1
    remedy = f"At a level of {level:g} use {fewest} to {MAX_REPLICATES:,}, or 0 for no intervals."
    is_usable = replicates == 0 or fewest <= replicates <= MAX_REPLICATES
    values.require("--replicates", replicates, is_usable, remedy)


def _budgets(
    rows: Observations,
    sources: Mapping[str, Source],
    costs: Mapping[str, Any] | None,
    rate: float | None,
) -> dict[str, Budget]:
    if not costs and rate is None:
        return {}
    if not costs or rate is None:
        raise InputError("give --cost and --budget together: the prices, and the rate per slot.")
    with located("--cost and --budget"):
        prices = {rows.resolve(name): price for name, price in costs.items()}
        return {"cost": Budget({n: price for n, price in prices.items() if n in sources}, rate)}


def _copy_notes(sample: Sample) -> Iterator[str]:
    """No held-out row can tell a perfect source from the label under another name."""
    count = len(sample.hypotheses)
    for source in sample.sources:
        if len(source.outcomes or ()) == count:
            cells = (count * sample.truths + source.readings)[source.is_up]
            if np.count_nonzero(np.bincount(cells)) == count:
                yield (
                    f"{source.name} matches the class in every row. If it is a copy of the label, "
                    "leave it out with --exclude."
                )


def _availability_notes(presence: Presence) -> Iterator[str]:
    if presence.share_ignored:
        yield (
            f"Availability lists the commonest of {presence.observed_set_count:,} observed sets, "
            f"to keep a model with groups small. It counts {presence.share_ignored:.1%} of the "
            "readings as unavailable, which understates the exponents."
        )
    elif presence.sets is None and presence.observed_set_count > 2:
        yield (
            f"{presence.observed_set_count:,} different sets of sources were observed, so each "
            "source is taken to be available independently. Held-out rows keep their own sets."
        )
    if names := presence.class_dependent:
        shown = ", ".join(names[:8]) + (f" and {len(names) - 8} more" if len(names) > 8 else "")
        yield (
            f"The share of empty cells clearly depends on the class for {shown}. The model "
            "assumes that it does not; the held-out figures make no such assumption."
        )
