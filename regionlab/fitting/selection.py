"""From columns to sources: the user's wishes first, and then what the cells suggest."""

import math
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np
import pandas as pd

from regionlab.fitting.cases import Observations
from regionlab.fitting.decisions import Decision, Kind, decide, identifier_sign, pooled_answers
from regionlab.fitting.estimators import MAX_GROUP_CELLS, Source, complete_rows
from regionlab.fitting.units import Units
from regionlab.model.bins import bin_names
from regionlab.model.values import Floats, Ints
from regionlab.support.errors import InputError, TooLargeError, located
from regionlab.support.progress import report_progress
from regionlab.support.spelling import option, spelt
from regionlab.tables.columns import FEW_VALUES, Column, as_categories, doubtful_words
from regionlab.tables.recipe import code_option, option_name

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


@dataclass(frozen=True)
class Wishes:
    """Columns by their own names. `chosen` is None if all may be used."""

    chosen: frozenset[str] | None
    excluded: frozenset[str]
    kinds: Mapping[str, Kind]
    groups: tuple[tuple[str, ...], ...]

    def allows(self, name: str) -> bool:
        return name not in self.excluded and (self.chosen is None or name in self.chosen)

    @staticmethod
    def resolve(
        data: Observations,
        columns: Sequence[Any],
        exclude: Sequence[Any],
        by_kind: Mapping[Kind, Sequence[Any]],
        groups: Sequence[Sequence[Any]],
    ) -> "Wishes":
        def own(keyword: str, names: Sequence[Any]) -> tuple[str, ...]:
            with located(keyword):
                return tuple(dict.fromkeys(map(data.table.resolve, names)))

        kinds: dict[str, Kind] = {}
        for kind, names in by_kind.items():
            for name in own(option_name(kind), names):
                if kinds.setdefault(name, kind) != kind:
                    raise InputError(f"{name!r} cannot be {kinds[name]} and {kind}. Choose one.")
        own_groups = tuple(own(group_option(), group) for group in groups)
        grouped = [name for group in own_groups for name in group]
        if any(len(group) < 2 for group in own_groups) or len(set(grouped)) < len(grouped):
            raise InputError(
                f"{group_option()}: give each two or more columns, and no column two groups."
            )
        listed = own(option_name("columns"), columns)
        chosen = frozenset([*listed, *kinds, *grouped]) if listed else None
        return Wishes(chosen, frozenset(own(option_name("exclude"), exclude)), kinds, own_groups)


@dataclass
class ChosenSources:
    """What became of the columns, in the table's order.

    Attributes:
        measured_in, ranges: By source, for `estimate`. `model/cells.py` reads later cells by them.
        rare_raters: The sources that lean on the law of all raters. None if they are no raters.
    """

    decisions: dict[str, Decision]
    groups: tuple[tuple[str, ...], ...]
    sources: dict[str, Source] = field(default_factory=dict)
    doubts: dict[str, list[str]] = field(default_factory=dict)
    measured_in: dict[str, str] = field(default_factory=dict)
    ranges: dict[str, list[float]] = field(default_factory=dict)
    rare_raters: list[str] | None = None

    def parts(self) -> list[list[Source]]:
        """The lone sources, and then the groups."""
        lone = [(name,) for name in self.sources if not any(name in each for each in self.groups)]
        return [[self.sources[name] for name in names] for names in (*lone, *self.groups)]

    def leave_out(self, name: str, reason: str) -> None:
        self.decisions[name] = replace(self.decisions[name], kind=Kind.LEFT_OUT, reason=reason)
        for by_source in (self.sources, self.doubts, self.measured_in, self.ranges):
            by_source.pop(name, None)

    def require_sources(self) -> None:
        if not self.sources:
            reasons = "".join(f"{d.column}: {d.reason}. " for d in [*self.decisions.values()][:5])
            raise InputError(
                f"no column can serve as a source. {reasons}Add rows, lower {option('min_count')}, "
                f"or name a column in {option('categorical')}, {option('gaussian')} or "
                f"{option('binned')}."
            )


def choose_sources(data: Observations, wishes: Wishes, *, min_count: int) -> ChosenSources:
    _check_size_at_a_glance(data, wishes, min_count)
    decisions = {name: Decision(name, Kind.LEFT_OUT, "as asked") for name in data.table.names}
    chosen = ChosenSources(decisions, wishes.groups)
    allowed = [*filter(wishes.allows, data.table.names)]
    if (unit := data.table.recipe.unit) in allowed and data.table.recipe.rows_in_a_unit is None:
        allowed.remove(unit)
        chosen.leave_out(unit, "an identifier: it names the units")
    are_categories = {*wishes.kinds.values()} <= {Kind.CATEGORICAL}
    is_plain = wishes.chosen is None and not wishes.groups and are_categories
    if is_plain and (answers := pooled_answers(data, allowed, min_count)):
        _add_raters(chosen, answers, data, min_count)
        return chosen
    group_of = {name: group for group in wishes.groups for name in group}
    for members in dict.fromkeys(group_of.get(name, (name,)) for name in allowed):
        report_progress(f"Fitting {members[0]}")
        _add_part(chosen, members, data, wishes, min_count)
        _check_size(len(chosen.sources), len(data.truths))
    chosen.sources = {name: chosen.sources[name] for name in allowed if name in chosen.sources}
    chosen.require_sources()
    return chosen


def leave_out_identifiers(
    chosen: ChosenSources, data: Observations, wishes: Wishes, units: Units
) -> None:
    """A column that has a value for each unit shows as an identifier only once those are known."""
    if not units.are_grouped:
        return
    asked_for = {*wishes.kinds, *(name for group in wishes.groups for name in group)}
    for name in [name for name in chosen.sources if name not in asked_for]:
        cells = data.table.column(name, data.cases.rows).cells
        pairs = pd.DataFrame({"unit": units.of_case[data.cases.of_row[cells.index]], "cell": cells})
        once, distinct = pairs.drop_duplicates()["cell"], cells.nunique()
        if isinstance(cells.dtype, pd.CategoricalDtype):
            is_identifier = distinct > max(FEW_VALUES, len(once) / 2)
        else:
            is_constant = len(once) <= 2 * units.count
            truths = data.truths[once.index]
            is_identifier = is_constant and bool(identifier_sign(name, once, distinct, truths))
        if is_identifier:
            chosen.leave_out(name, "an identifier: it names the units")
    chosen.require_sources()


def _add_part(
    chosen: ChosenSources,
    members: Sequence[str],
    data: Observations,
    wishes: Wishes,
    min_count: int,
) -> None:
    """A lone column, or a group."""
    columns = {}
    for name in filter(wishes.allows, members):
        wanted = wishes.kinds.get(name)
        measured = None if wanted is None else wanted is not Kind.CATEGORICAL
        with data.table.located(name):
            column = columns[name] = data.table.column(name, data.cases.rows, measured=measured)
            chosen.decisions[name] = decide(name, column, data, wanted=wanted, min_count=min_count)
    judged = [chosen.decisions[name] for name in members]
    for decision in judged:
        if decision.kind is Kind.LEFT_OUT and len(members) > 1:
            raise InputError(
                f"{decision.column!r} is left out ({decision.reason}). Take it out of its group."
            )
    is_mixed = len({decision.kind is Kind.GAUSSIAN for decision in judged}) > 1
    for name, decision in zip(members, judged, strict=True):
        if decision.kind is Kind.LEFT_OUT:
            continue
        if decision.kind is Kind.GAUSSIAN and is_mixed:
            decision = chosen.decisions[name] = _binned_for_group(decision, wishes)
        column = columns[name]
        chosen.sources[name] = _source(name, column, decision.kind, data, len(members))
        chosen.doubts[name] = [*_doubts(name, column.cells, data)]
        if column.vague:
            chosen.doubts[name].append(
                f"{name}: cells whose limit lies past the middle of the other readings are left "
                f"out: {column.vague:,}."
            )
        if column.unit:
            chosen.measured_in[name] = column.unit
        if column.cells.dtype.kind == "f":
            chosen.ranges[name] = _usual_range(column.cells.to_numpy())
    if len(members) > 1:
        with located(f"the group {list(members)}"):
            _check_group([chosen.sources[name] for name in members], data, min_count)


def _check_group(members: Sequence[Source], data: Observations, min_count: int) -> None:
    counts = np.bincount(data.truths[complete_rows(members)], minlength=len(data.hypotheses))
    if counts.min() < min_count:
        raise InputError(
            f"its members are seen together in {counts.min()} row(s) under "
            f"{data.hypotheses[counts.argmin()]}, and {min_count} are needed. "
            f"Make it smaller, or lower {option('min_count')}."
        )
    if (cells := math.prod(len(member.outcomes or " ") for member in members)) > MAX_GROUP_CELLS:
        raise TooLargeError(
            f"its {cells:,} combinations of outcomes are past the limit of {MAX_GROUP_CELLS:,}. "
            "Make it smaller."
        )


def _add_raters(
    chosen: ChosenSources, answers: Mapping[str, pd.Series], data: Observations, min_count: int
) -> None:
    rare = []
    for name, cells in answers.items():
        counts = np.bincount(data.truths[cells.index], minlength=len(data.hypotheses))
        reason = f"a rater with {len(cells):,} answers"
        if counts.min() < min_count:
            rare.append(name)
            reason += ", who leans on the law of all raters"
        chosen.decisions[name] = Decision(
            name, Kind.CATEGORICAL, reason, len(cells) / len(data.truths)
        )
    _check_size(len(answers) - len(rare), len(data.truths))
    room = min(MAX_FITTED_SOURCES, MAX_CELLS // len(data.truths)) - (len(answers) - len(rare))
    rare.sort(key=lambda name: -len(answers[name]))
    chosen.rare_raters = rare[: min(room, MOST_RARE_RATERS)]
    as_new = set(rare[len(chosen.rare_raters) :])
    for name, cells in answers.items():
        if name in as_new:
            reason = "a rater with few answers, who takes the law of all raters in a test"
            chosen.decisions[name] = replace(
                chosen.decisions[name], kind=Kind.POOLED, reason=reason
            )
        else:
            codes, outcomes = cells.cat.codes, tuple(cells.cat.categories)
            chosen.sources[name] = Source.of_codes(name, codes, outcomes, len(data.truths))
            chosen.doubts[name] = [] if name in rare else [*_doubts(name, cells, data)]


def _source(name: str, column: Column, kind: Kind, data: Observations, group_size: int) -> Source:
    """Members of a group get fewer bins, since their cells multiply."""
    cells, truths = column.cells, data.truths
    if kind is Kind.GAUSSIAN:
        return Source(name, cells.reindex(range(len(truths))).to_numpy(), None)
    if kind is Kind.CATEGORICAL:
        categories = as_categories(cells).cat
        return Source.of_codes(name, categories.codes, tuple(categories.categories), len(truths))
    values, own_truths = column.within_limits().to_numpy(), truths[cells.index]
    count = round(1.5 * (np.bincount(own_truths).min() * data.row_worth) ** (1 / (2 + group_size)))
    most = min(MOST_BINS, int((MAX_GROUP_CELLS / 4) ** (1 / group_size)))
    edges = _bin_edges(values, own_truths, max(FEWEST_BINS, min(count, most)))
    codes = pd.Series(np.searchsorted(edges, values, side="right"), cells.index)
    return Source.of_codes(name, codes, bin_names(edges), len(truths))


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


def _doubts(name: str, column: pd.Series, data: Observations) -> Iterator[str]:
    """What a user should check about a source, each with the option that settles it."""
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


def _binned_for_group(decision: Decision, wishes: Wishes) -> Decision:
    if decision.column in wishes.kinds:
        raise InputError(
            f"{decision.column!r} is to be Gaussian, but others in its group are not. "
            f"Name them all in {option(Kind.GAUSSIAN)}, or none."
        )
    return replace(
        decision, kind=Kind.BINNED, reason="measurements in a group that is not Gaussian"
    )


def _check_size_at_a_glance(data: Observations, wishes: Wishes, min_count: int) -> None:
    """Judging thousands of columns takes seconds, so plain numbers are counted beforehand."""
    names = [*filter(wishes.allows, data.table.names)]
    if not data.table.is_wide or len(names) <= MAX_FITTED_SOURCES:
        return
    sources = 0
    for name in names:
        cells = data.table.cells(name).to_numpy()[data.cases.rows]
        if cells.dtype.kind in "if":
            is_up = ~np.isnan(cells)
            counts = np.bincount(data.truths[is_up], minlength=len(data.hypotheses))
            distinct = np.unique(cells[is_up])
            # Many whole numbers may be an identifier.
            is_plain = 1 < len(distinct) <= FEW_VALUES or (distinct != distinct.round()).sum() > 1
            sources += int(is_plain and counts.min() >= min_count)
            _check_size(sources, len(data.truths))


def _check_size(sources: int, rows: int) -> None:
    if sources > MAX_FITTED_SOURCES or sources * rows > MAX_CELLS:
        raise TooLargeError(
            f"{sources:,} or more sources on {rows:,} rows are past the limit of "
            f"{MAX_FITTED_SOURCES:,} sources and {MAX_CELLS:,} cells. Choose some with "
            f"{option('columns')}, or raise {option('min_count')}."
        )
