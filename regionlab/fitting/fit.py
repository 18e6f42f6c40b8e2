"""`fit`: from a table of labelled rows to a model, with an honest account of it."""

from collections.abc import Iterable, Mapping
from dataclasses import replace
from itertools import chain
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from regionlab.fitting.assessment import assess
from regionlab.fitting.cases import observe
from regionlab.fitting.decisions import Kind
from regionlab.fitting.estimators import Source
from regionlab.fitting.record import file_records
from regionlab.fitting.result import Fit
from regionlab.fitting.rows import Rows, read_rows
from regionlab.fitting.sample import MANY_CLASSES, Sample
from regionlab.fitting.selection import ChosenSources, Wishes
from regionlab.fitting.units import find_units
from regionlab.model import values
from regionlab.model.budget import Budget
from regionlab.model.values import whole_seed
from regionlab.support.errors import InputError, located, require_type
from regionlab.support.progress import Progress, report_progress
from regionlab.support.public import public
from regionlab.support.spelling import option, spelt
from regionlab.tables.reading import Data, located_in, require_table
from regionlab.tables.recipe import (
    Codes,
    Names,
    Recipe,
    checked_layout,
    option_name,
    split_codes,
    texts,
    texts_by_name,
)
from regionlab.tables.text import tidy

LEAST_SMOOTHING = 1e-6
USUAL_REPLICATES, MAX_REPLICATES = 200, 10_000


@public()
def fit(
    data: Data,
    label: str | int | None = None,
    *,
    case: str | int | None = None,
    stream: bool = False,
    unit: str | int | None = None,
    labels: Data | None = None,
    long: Names = (),
    repeats: str | None = None,
    header: bool | None = None,
    sheet: str | None = None,
    separator: str | None = None,
    decimal: str | None = None,
    missing: Codes = (),
    literal: Names = (),
    keep_case: bool = False,
    classes: Names = (),
    merge: Mapping[str, Names] | None = None,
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
    replicates: int | None = None,
    level: float = 0.95,
    seed: int | np.random.Generator = 0,
    progress: Progress | None = None,
) -> Fit:
    """Estimate a model from a table of labelled rows, and say how far to trust it.

    A column is given by its name, by its position from 1, or as "last". By default each row is
    one case, in which each source can be read once.

    Args:
        data: A DataFrame, or a CSV, TSV, xlsx, xls, ods, ARFF, Parquet or JSON Lines file.
        label: The column that holds each row's class.
        case: A column that names each row's case. A case is then a run of rows, one to a slot,
            and its sources can be read again in each.
        stream: The rows are in time order, and each stretch of one label is such a case.
        unit: Which cases are not independent, and so are held out together and count as one: a
            column whose values they share, "50 rows" for consecutive ones, or "row" if all are
            independent. By default the table decides.
        labels: For a long table, a second table of items and their classes.
        long: The (item, source, reading) columns of a table with one reading to a row.
        repeats: "first" or "last": which to keep of a source's different readings of one item.
        header: Whether the table's first row holds names. By default the file decides.
        sheet: The sheet of a workbook.
        separator: The character between the cells of a text file.
        decimal: The decimal mark, "." or ",".
        missing: More cells that mean "no reading": a list for every column, or a dict by column,
            such as `{"insulin": 0}`.
        literal: Cells such as "NA" that are categories, and not marks of an empty cell.
        keep_case: "Aa" and "AA" are two categories.
        classes: Use only these classes, in this order.
        merge: Classes to join, under their new name: `{"disease": [1, 2, 3, 4]}`.
        columns: Use only these columns as sources.
        exclude: Leave these columns out.
        categorical: Fit these columns as categories, whatever their cells suggest.
        gaussian: Fit these columns as Gaussian.
        binned: Cut these columns into bins.
        groups: Lists of columns to fit with a joint law.
        max_sources: How many sources may be read in a slot. The default is 1, or the size of the
            largest group.
        costs: The price of one reading, by source. Other sources are free.
        budget: The most to spend per slot on average. By default it pays for any slot.
        smoothing: What is added to every count.
        min_count: A source needs this many readings under every class.
        replicates: How often the bootstrap fits again. With 0 there are no intervals. The
            default is 200, or 0 with more than 32 classes, where it would take minutes.
        level: The confidence of the intervals.
        seed: For the folds and the bootstrap. It does not change the model.
        progress: Is called with a line of text at each step.

    Returns:
        The model, what became of each column, and its exponents on held-out cases.

    Examples:
        >>> import regionlab as rl
        >>> import pandas as pd
        >>> table = pd.DataFrame({"state": ["ill", "well"] * 20, "cough": ["yes", "no"] * 20})
        >>> table.loc[:5, "cough"] = "no"
        >>> fitted = rl.fit(table, "state", replicates=0)
        >>> fitted.model.hypotheses, fitted.model.sources
        (('ill', 'well'), ('cough',))
    """
    if isinstance(label, pd.Series | np.ndarray | list):
        raise InputError('label: give a column\'s name, as in fit(table.assign(y=classes), "y").')
    if labels is not None:
        require_table("labels", labels)
    seed, min_count = whole_seed(seed), values.count(option_name("min_count"), min_count, least=2)
    level = values.number(option_name("level"), level)
    resamples = _checked_replicates(USUAL_REPLICATES if replicates is None else replicates, level)
    remedy = f"Raw counts make divergences infinite: use {LEAST_SMOOTHING:g} or more."
    smoothing = values.number(option_name("smoothing"), smoothing)
    values.require(option_name("smoothing"), smoothing, smoothing >= LEAST_SMOOTHING, remedy)
    everywhere, by_column = split_codes(missing)
    recipe = Recipe(
        label=None if label is None else tidy(label),
        classes=texts(classes),
        merge=texts_by_name("merge", merge or {}),
        case=None if case is None else tidy(case),
        stream=bool(stream),
        long=texts(long),
        repeats=repeats,
        missing=everywhere,
        missing_by_column=by_column,
        literal=texts(literal),
        keep_case=bool(keep_case),
        layout=checked_layout(header, sheet, separator, decimal),
    )
    report_progress("Reading the table")
    table = read_rows(data, labels, recipe)
    with located_in(data):
        table = table.with_unit(unit)
    with located_in(data if labels is None else labels):
        rows = observe(table, min_count)
    kinds = {"categorical": categorical, "gaussian": gaussian, "binned": binned}
    with located_in(data):
        wishes = Wishes(table, columns, exclude, groups, **kinds)
        chosen = ChosenSources(rows, wishes)
        units = find_units(table, rows.cases, [*chosen.sources])
        worth = units.worth(np.ones(len(units.of_case))) / len(units.of_case)
        if worth < 1 / 2:  # Few units bear fewer bins, and their lumps say nothing of a shape.
            chosen = ChosenSources(replace(rows, row_worth=worth), wishes)
        if units.are_grouped:
            chosen.leave_out_identifiers(units)
        at_once = max(map(len, wishes.groups), default=1)
        if max_sources is not None:
            at_once = values.count(option_name("max_sources"), max_sources)
        budgets = _budgets(table, chosen.sources, costs, budget, at_once)
        sample = Sample(chosen, units, smoothing, seed, max_sources=at_once, budgets=budgets)
    notes = [*units.notes, *chain(*chosen.doubts.values())]
    # These tell `model/cells.py` how to read later cells.
    for_cells: dict[str, Any] = {"measured_in": chosen.measured_in, "ranges": chosen.ranges}
    if chosen.rare_raters is not None:
        for_cells["raters"] = sample.law_of_all_raters() | {"rare": sorted(chosen.rare_raters)}
        notes.append(
            "The sources are taken for raters. Rare ones lean on the law of all raters, and in a "
            "test any new one takes it."
        )
    if sample.unit_counts.min() < 2:
        resamples = 0
        notes.append(
            f"All cases of {rows.hypotheses[sample.unit_counts.argmin()]} are one unit. So there "
            "are no intervals, and the drift is that within a unit."
        )
    elif replicates is None and len(rows.hypotheses) > MANY_CLASSES:
        resamples = 0
        notes.append(
            "With so many classes, intervals take minutes. "
            f"Ask for them with {option('replicates', USUAL_REPLICATES)}."
        )
    record = {
        "data": "a DataFrame" if isinstance(data, pd.DataFrame) else Path(data).name,
        "label": table.recipe.label,
        "rows": np.bincount(rows.truths).tolist(),
        "cases": np.bincount(rows.cases.truths).tolist(),
        "smoothing": smoothing,
        "min_count": min_count,
        "left_out": [name for name, d in chosen.decisions.items() if d.kind is Kind.LEFT_OUT],
        **({} if table.width is None else {"width": table.width}),
        "reading": table.recipe.to_json(),
        "files": file_records(data, labels),
        **{key: entry for key, entry in for_cells.items() if entry},
    }
    title = f"{table.recipe.label}, from {len(rows.truths):,} rows"
    model = sample.model(title=title, estimate=record)
    return Fit(
        model=model,
        decisions=tuple(chosen.decisions.values()),
        assessment=assess(sample, model, replicates=resamples, level=level),
        notes=(*rows.notes, *notes, *sample.presence.doubts()),
        _sample=sample,
    )


def _checked_replicates(replicates: int, level: float) -> int:
    count = values.count(option_name("replicates"), replicates, least=0)
    values.require(option_name("level"), level, 0 < level < 1, "Use a share, such as 0.95.")
    fewest = int(np.ceil(round(2 / (1 - level), 6))) - 1
    remedy = f"At a level of {level:g} use {fewest} to {MAX_REPLICATES:,}, or 0 for no intervals."
    is_usable = count == 0 or fewest <= count <= MAX_REPLICATES
    values.require(option_name("replicates"), count, is_usable, remedy)
    return count


def _budgets(
    table: Rows, sources: Mapping[str, Source], costs: Any, rate: float | None, at_once: int
) -> dict[str, Budget]:
    costs_option = spelt(python="costs", flag="--cost")
    require_type(costs_option, costs, Mapping | None, 'Give a dict, such as {"camera": 4}.')
    if not costs:
        if rate is not None:
            raise InputError(f"a budget needs prices. Give them with {costs_option}.")
        return {}
    with located(costs_option):
        given = {table.resolve(name): price for name, price in costs.items()}
        prices = Budget({n: price for n, price in given.items() if n in sources}, 0).cost
    dearest_slot = sum(sorted(prices.values())[-at_once:])
    with located(option_name("budget")):
        return {"cost": Budget(prices, dearest_slot if rate is None else rate)}
