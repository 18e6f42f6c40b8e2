"""From columns to sources: the user's wishes first, and then what the cells suggest."""

import math
from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from regionlab.fitting.cases import Observations
from regionlab.fitting.decisions import Decision, Kind, decide, identifier_sign, pooled_answers
from regionlab.fitting.estimators import MAX_GROUP_CELLS, Source, complete_rows
from regionlab.fitting.rows import Rows
from regionlab.fitting.units import Units
from regionlab.model.bins import bin_names
from regionlab.model.values import Floats, Ints
from regionlab.support.errors import InputError, TooLargeError, located
from regionlab.support.progress import report_progress
from regionlab.support.spelling import option, spelt
from regionlab.tables.columns import FEW_VALUES, Column, as_categories, doubtful_words
from regionlab.tables.recipe import code_option, listed, option_name

# Rows × sources kept.
MAX_CELLS = 200_000_000
MAX_FITTED_SOURCES = 2000
FEWEST_BINS, MOST_BINS = 2, 32
# The busiest rare raters get a law of their own, up to this many. The others count as new.
MOST_RARE_RATERS = 200
# A reading is far out if it lies beyond an end of the fit's values by this many times the distance
# from their middle to that end.
FAR_OUT = 2


def group_option() -> str:
    return spelt(python="groups", flag="--group")


class Wishes:
    """From the keywords of `fit`, with each column under its own name."""

    def __init__(
        self, table: Rows, columns: Any, exclude: Any, groups: Any, **by_kind: Any
    ) -> None:
        def own(keyword: str, names: Any) -> tuple[str, ...]:
            with located(keyword):
                return tuple(dict.fromkeys(map(table.resolve, listed(names))))

        self.kinds = kinds = dict[str, Kind]()
        for kind, names in by_kind.items():
            for name in own(option_name(kind), names):
                if kinds.setdefault(name, Kind(kind)) != kind:
                    raise InputError(f"{name!r} cannot be {kinds[name]} and {kind}. Choose one.")
        self.groups = [own(group_option(), group) for group in listed(groups)]
        grouped = [name for group in self.groups for name in group]
        if any(len(group) < 2 for group in self.groups) or len(set(grouped)) < len(grouped):
            raise InputError(
                f"{group_option()}: give each two or more columns, and no column two groups."
            )
        self.asked_for, only = {*kinds, *grouped}, own(option_name("columns"), columns)
        allowed = {*(only or table.names), *self.asked_for} - {
            *own(option_name("exclude"), exclude)
        }
        self.allowed = [name for name in table.names if name in allowed]
        self.may_be_raters = not (only or grouped) and {*kinds.values()} <= {Kind.CATEGORICAL}


class ChosenSources:
    """What becomes of the columns, in the table's order.

    Attributes:
        measured_in, ranges: By source, for `estimate`. `model/cells.py` reads later cells by them.
        rare_raters: The sources that lean on the law of all raters. None if they are no raters.
    """

    def __init__(self, data: Observations, wishes: Wishes) -> None:
        self.data, self.wishes, table = data, wishes, data.table
        self.decisions = {name: Decision(name, Kind.LEFT_OUT, "as asked") for name in table.names}
        self.sources: dict[str, Source] = {}
        self.doubts: dict[str, list[str]] = {}
        self.measured_in: dict[str, str] = {}
        self.ranges: dict[str, list[float]] = {}
        self.rare_raters: list[str] | None = None
        allowed = dict.fromkeys(wishes.allowed)
        _check_size_at_a_glance(data, allowed)
        if (unit := table.recipe.unit) in allowed and table.recipe.rows_in_a_unit is None:
            del allowed[unit]
            self._leave_out_as_naming_units(unit)
        if wishes.may_be_raters and (answers := pooled_answers(data, allowed)):
            self._add_raters(answers)
            return
        group_of = {name: group for group in wishes.groups for name in group}
        for members in dict.fromkeys(group_of.get(name, (name,)) for name in allowed):
            report_progress(f"Fitting {members[0]}")
            self._add_part(members, allowed)
            _check_size(len(self.sources), len(data.truths))
        self.sources = {name: self.sources[name] for name in allowed if name in self.sources}
        self._require_sources()

    def parts(self) -> list[list[Source]]:
        """The lone sources, and then the groups."""
        groups = self.wishes.groups
        lone = [(name,) for name in self.sources if not any(name in each for each in groups)]
        return [[self.sources[name] for name in names] for names in (*lone, *groups)]

    def leave_out_identifiers(self, units: Units) -> None:
        """A column with a value for each unit shows as an identifier only once those are known."""
        data = self.data
        for name in [name for name in self.sources if name not in self.wishes.asked_for]:
            cells = data.table.column(name, data.cases.rows).cells
            unit = units.of_case[data.cases.of_row[cells.index]]
            once = pd.DataFrame({"unit": unit, "cell": cells}).drop_duplicates()["cell"]
            if isinstance(cells.dtype, pd.CategoricalDtype):
                if once.nunique() > max(FEW_VALUES, len(once) / 2):
                    self._leave_out_as_naming_units(name)
            elif len(once) <= 2 * units.count and identifier_sign(
                name, once, once.nunique(), data.truths[once.index]
            ):
                self._leave_out_as_naming_units(name)
        self._require_sources()

    def _leave_out_as_naming_units(self, name: str) -> None:
        self._revise(name, Kind.LEFT_OUT, "an identifier: it names the units")
        for by_source in (self.sources, self.doubts, self.measured_in, self.ranges):
            by_source.pop(name, None)

    def _revise(self, name: str, kind: Kind, reason: str) -> None:
        self.decisions[name] = replace(self.decisions[name], kind=kind, reason=reason)

    def _require_sources(self) -> None:
        if not self.sources:
            reasons = "".join(f"{d.column}: {d.reason}. " for d in [*self.decisions.values()][:5])
            raise InputError(
                f"no column can serve as a source. {reasons}Add rows, lower {option('min_count')}, "
                f"or name a column in {option('categorical')}, {option('gaussian')} or "
                f"{option('binned')}."
            )

    def _add_part(self, members: Sequence[str], allowed: Collection[str]) -> None:
        """A lone column, or a group."""
        data, columns = self.data, {}
        for name in members:
            if name in allowed:
                wanted = self.wishes.kinds.get(name)
                measured = None if wanted is None else wanted is not Kind.CATEGORICAL
                with data.table.located(name):
                    columns[name] = data.table.column(name, data.cases.rows, measured=measured)
                    kind, reason = decide(name, columns[name], data, wanted)
                seen = len(columns[name].cells) / len(data.truths)
                self.decisions[name] = Decision(name, kind, reason, seen)
            if (decision := self.decisions[name]).kind is Kind.LEFT_OUT:
                if len(members) == 1:
                    return
                raise InputError(
                    f"{name!r} is left out ({decision.reason}). Take it out of its group."
                )
        gaussian = [name for name in members if self.decisions[name].kind is Kind.GAUSSIAN]
        for name in gaussian if len(gaussian) < len(members) else ():
            if name in self.wishes.kinds:
                raise InputError(
                    f"{name!r} is to be Gaussian, but others in its group are not. "
                    f"Name them all in {option(Kind.GAUSSIAN)}, or none."
                )
            self._revise(name, Kind.BINNED, "measurements in a group that is not Gaussian")
        for name, column in columns.items():
            self.sources[name] = _source(
                name, column, self.decisions[name].kind, data, len(members)
            )
            self.doubts[name] = [*_doubts(name, column, data)]
            if column.unit:
                self.measured_in[name] = column.unit
            if column.cells.dtype.kind == "f":
                self.ranges[name] = _usual_range(column.cells.to_numpy())
        if len(members) > 1:
            with located(f"the group {list(members)}"):
                _check_group([self.sources[name] for name in members], data)

    def _add_raters(self, answers: Mapping[str, pd.Series]) -> None:
        data, rows = self.data, len(self.data.truths)
        rare = [name for name, cells in answers.items() if data.shortage(cells.index)]
        _check_size(len(answers) - len(rare), rows)
        room = min(MAX_FITTED_SOURCES, MAX_CELLS // rows) - (len(answers) - len(rare))
        rare.sort(key=lambda name: -len(answers[name]))
        self.rare_raters = rare[: min(room, MOST_RARE_RATERS)]
        as_new = set(rare[len(self.rare_raters) :])
        for name, cells in answers.items():
            kind, reason = Kind.CATEGORICAL, f"a rater with {len(cells):,} answers"
            if name in as_new:
                kind = Kind.POOLED
                reason = "a rater with few answers, who takes the law of all raters in a test"
            else:
                self.sources[name] = _coded(name, cells.cat.codes, cells.cat.categories, rows)
                if name in self.rare_raters:
                    reason += ", who leans on the law of all raters"
                else:
                    self.doubts[name] = [*_doubts(name, Column(cells), data)]
            self.decisions[name] = Decision(name, kind, reason, len(cells) / rows)


def _check_group(members: Sequence[Source], data: Observations) -> None:
    if shortage := data.shortage(complete_rows(members)):
        raise InputError(
            f"its members are seen together in only {shortage}. "
            f"Make it smaller, or lower {option('min_count')}."
        )
    if (cells := math.prod(len(member.outcomes or " ") for member in members)) > MAX_GROUP_CELLS:
        raise TooLargeError(
            f"its {cells:,} combinations of outcomes are past the limit of {MAX_GROUP_CELLS:,}. "
            "Make it smaller."
        )


def _source(name: str, column: Column, kind: Kind, data: Observations, group_size: int) -> Source:
    """Members of a group get fewer bins, since their cells multiply."""
    cells, truths = column.cells, data.truths
    if kind is Kind.GAUSSIAN:
        return Source(name, cells.reindex(range(len(truths))).to_numpy(), None)
    if kind is Kind.CATEGORICAL:
        categories = as_categories(cells).cat
        return _coded(name, categories.codes, categories.categories, len(truths))
    values, own_truths = column.within_limits().to_numpy(), truths[cells.index]
    count = round(1.5 * (np.bincount(own_truths).min() * data.row_worth) ** (1 / (2 + group_size)))
    most = min(MOST_BINS, int((MAX_GROUP_CELLS / 4) ** (1 / group_size)))
    edges = _bin_edges(values, own_truths, max(FEWEST_BINS, min(count, most)))
    codes = pd.Series(np.searchsorted(edges, values, side="right"), cells.index)
    return _coded(name, codes, bin_names(edges), len(truths))


def _coded(name: str, codes: pd.Series, outcomes: Sequence[str], rows: int) -> Source:
    """`codes` is indexed by the rows that have a reading."""
    return Source(
        name, codes.reindex(range(rows), fill_value=-1).to_numpy(np.int16), tuple(outcomes)
    )


def _bin_edges(values: Floats, truths: Ints, count: int) -> Floats:
    """Up to count − 1 cuts at quantiles of the classes' even mixture, none equal to a value."""
    distinct, positions = np.unique(values, return_inverse=True)
    mass = np.bincount(positions, weights=1 / np.bincount(truths)[truths]).cumsum()
    # The margin keeps the rows' order from deciding a quantile that falls between two values.
    below = np.searchsorted(mass, mass[-1] * (np.arange(1, count) / count - 1e-9))
    return edges_after(distinct, below)


def edges_after(distinct: Floats, positions: Ints) -> Floats:
    """Short numbers that part each of these ascending values from the next."""
    positions = np.unique(np.minimum(positions, len(distinct) - 2))
    return np.array([_short_number_between(*distinct[k : k + 2]) for k in positions])


def _short_number_between(low: float, high: float) -> float:
    rounded = (float(f"{(low + high) / 2:.{digits}g}") for digits in range(1, 18))
    return next((number for number in rounded if low < number < high), high)


def _usual_range(values: Floats) -> list[float]:
    """Outside it, a reading is far from all of these. Its ends are rounded, and are no row's."""
    low, high = values.min(), values.max()
    middle = np.median(np.unique(values[:: 1 + len(values) // 10_000]))
    # Positive measurements have a smallest usual size, which a change of unit falls below.
    by_ratio = low * (low / middle) ** FAR_OUT if low > 0 else -np.inf
    ends = max(low - FAR_OUT * (middle - low), by_ratio), high + FAR_OUT * (high - middle)
    # Each is rounded to about a tenth of its margin.
    margins = [min(abs(end - seen), abs(end)) for end, seen in zip(ends, (low, high), strict=True)]
    places = [1 - math.floor(math.log10(margin)) if margin else 15 for margin in margins]
    return [round(float(end), digits) for end, digits in zip(ends, places, strict=True)]


def _doubts(name: str, cleaned: Column, data: Observations) -> Iterator[str]:
    """What a user should check about a source, each with the option that settles it."""
    column = cleaned.cells
    is_text = isinstance(column.dtype, pd.CategoricalDtype)
    values = (column.cat.codes if is_text else column).to_numpy()
    if _fixes_the_class(values, data.truths[column.index], is_text):
        yield (
            f"{name} fixes the class in every row. If it is a copy of the label, or the label was "
            f"made from it, leave it out with {option('exclude', name)}."
        )
    recipe = data.table.recipe
    settled = {*recipe.literal, *recipe.spelling(name).missing}
    for word, count in doubtful_words(data.table.cells(name)).items() if is_text else ():
        if word not in settled:
            yield (
                f"{name}: {word!r} counts as an empty cell in {count:,} rows. If it is a category, "
                f"add {option('literal', word)}, and if not, {code_option(name, word)}."
            )
    if cleaned.vague:
        yield (
            f"{name}: cells whose limit lies past the middle of the other readings are left "
            f"out: {cleaned.vague:,}."
        )


def _fixes_the_class(values: np.ndarray, truths: Ints, is_text: bool) -> bool:
    """No held-out row can tell a perfect source from the label under another name."""
    codes, distinct = pd.factorize(values)
    if is_text or len(distinct) <= len(values) / 5:
        class_of_value = np.zeros(len(distinct), dtype=truths.dtype)
        class_of_value[codes] = truths
        return bool((class_of_value[codes] == truths).all())
    lowest, highest = np.full(truths.max() + 1, np.inf), np.full(truths.max() + 1, -np.inf)
    np.minimum.at(lowest, truths, values)
    np.maximum.at(highest, truths, values)
    return bool((np.sort(highest)[:-1] < np.sort(lowest)[1:]).all())


def _check_size_at_a_glance(data: Observations, names: Collection[str]) -> None:
    """Judging thousands of columns takes seconds, so plain numbers are counted beforehand."""
    if not data.table.is_wide or len(names) <= MAX_FITTED_SOURCES:
        return
    sources = 0
    for name in names:
        cells = data.table.cells(name).to_numpy()[data.cases.rows]
        if cells.dtype.kind in "if":
            is_up = ~np.isnan(cells)
            distinct = np.unique(cells[is_up])
            # Many whole numbers may be an identifier.
            is_plain = 1 < len(distinct) <= FEW_VALUES or (distinct != distinct.round()).sum() > 1
            sources += int(is_plain and not data.shortage(is_up))
            _check_size(sources, len(data.truths))


def _check_size(sources: int, rows: int) -> None:
    if sources > MAX_FITTED_SOURCES or sources * rows > MAX_CELLS:
        raise TooLargeError(
            f"{sources:,} or more sources on {rows:,} rows are past the limit of "
            f"{MAX_FITTED_SOURCES:,} sources and {MAX_CELLS:,} cells. Choose some with "
            f"{option('columns')}, or raise {option('min_count')}."
        )
