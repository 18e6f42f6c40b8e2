"""The words of a figure: its axes' symbols, what a panel shows, and what that rests on.

The LaTeX export uses them too, so nothing here imports matplotlib.
"""

import re
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Literal, NamedTuple, get_args

from regionlab.figures.views import Rectangle, View, reach, rivals, whole_of
from regionlab.model.premises import Premises
from regionlab.region.named_polytope import NamedPolytope
from regionlab.region.result import SubRegion, TruthRegion
from regionlab.region.views import Hold
from regionlab.support.errors import unknown
from regionlab.support.files import PathLike
from regionlab.support.text import MAX_LISTED, short_list

Notation = Literal["words", "paper"]
DEFAULT_NAME = re.compile(r"H_?[0-9]+")
SUPERSCRIPTS = str.maketrans("-0123456789", "⁻⁰¹²³⁴⁵⁶⁷⁸⁹")


class Heading(NamedTuple):
    """What stands above a panel, or for a bare figure goes into its caption."""

    title: str
    notes: Sequence[str]


def check_notation(notation: str) -> None:
    if notation not in get_args(Notation):
        raise unknown("notation", notation, get_args(Notation))


@dataclass(frozen=True)
class Names:
    """What a figure calls the hypotheses: by their names or, if `is_numbered`, H0, H1, …"""

    hypotheses: Sequence[str] = ()
    is_numbered: bool = False
    _written: set[str] = field(default_factory=set, init=False)

    @staticmethod
    def of(part: NamedPolytope) -> "Names":
        return Names(part.premises.model.hypotheses if part.premises else ())

    def __getitem__(self, name: str) -> str:
        self._written.add(name)
        return f"H{self.hypotheses.index(name)}" if self.is_numbered else name

    def index(self, name: str) -> str:
        """What stands in a subscript. Of H0, H1 and so on, it is the number alone."""
        numbers = {each.lstrip("H_") for each in self.hypotheses if DEFAULT_NAME.fullmatch(each)}
        has_numbers = self.is_numbered or 0 < len(numbers) == len(self.hypotheses)
        return self[name].lstrip("H_") if has_numbers else name

    def key(self, *others: "Names") -> list[str]:
        """What the numbers stand for that these names, or the others, have been asked for."""
        shown = {name for each in (self, *others) if each.is_numbered for name in each._written}
        listed = [(k, name) for k, name in enumerate(self.hypotheses) if name in shown]
        return [f"H{k}:\N{NO-BREAK SPACE}{name}" for k, name in listed]

    def title(self, part: NamedPolytope, *overlaid: NamedPolytope) -> str:
        if isinstance(part, SubRegion) and any(each.title != part.title for each in overlaid):
            part = replace(part, state=None)
        return self._renamed(part).title

    def describe(self, part: NamedPolytope, truth: str) -> str:
        side = part.sides[truth] if isinstance(part, Rectangle) else part
        return self._renamed(side).describe(self[truth])

    def symbol(self, part: NamedPolytope, truth: str) -> tuple[str, list[str]] | None:
        """The paper's letter for an axis, and the names in its subscript. None if it has none."""
        side = part.sides[truth] if isinstance(part, Rectangle) else part
        if isinstance(side, SubRegion):
            return "e", [self.index(side.declared), self.index(truth)]
        return ("g", [self.index(truth)]) if isinstance(side, TruthRegion) else None

    def _renamed(self, part: NamedPolytope) -> NamedPolytope:
        return replace(part, declared=self[part.name]) if isinstance(part, SubRegion) else part


def file_labels(files: Sequence[PathLike]) -> list[str]:
    """As little of their names as tells them apart. For one file twice, its places in the list."""
    paths = [*map(Path, files)]
    choices = [p.stem for p in paths], [p.name for p in paths], [*map(str, paths)]
    numbered = [f"{path.stem} ({k})" for k, path in enumerate(paths, start=1)]
    return next((names for names in choices if len(set(names)) == len(paths)), numbered)


def rounded(number: float) -> str:
    """To three digits, and with no "e"."""
    digits, _, power = f"{number:.3g}".partition("e")
    return f"{digits} × {power_of_ten(int(power))}" if power else digits


def power_of_ten(power: int) -> str:
    return "10" + str(power).translate(SUPERSCRIPTS)


def premise_remarks(
    labelled: Iterable[tuple[str, Premises | None]], *, in_full: bool = False
) -> list[str]:
    """What the regions of a figure rest on. What holds for only some names their labels."""

    def said(premises: Premises) -> list[str]:
        return [each.text for each in premises.caveats] if in_full else premises.brief_lines()

    lines = {entry: said(entry[1]) if entry[1] else [] for entry in dict.fromkeys(labelled)}
    remarks = []
    for line in dict.fromkeys(line for own in lines.values() for line in own):
        labels = [label for (label, _), own in lines.items() if line in own]
        whose = short_list(dict.fromkeys(label or "one region" for label in labels))
        in_a_sentence = line if line.startswith("Assumption") else line[0].lower() + line[1:]
        remarks.append(line if len(labels) == len(lines) else f"For {whose}: {in_a_sentence}")
    return remarks


def whole_caption(title: str, headings: Sequence[Heading], caption: str) -> str:
    """All that a bare figure leaves out. A note that every panel has is given once."""
    shared = [note for note in headings[0].notes if all(note in each.notes for each in headings)]
    own = [
        f"{each.title}. {' '.join(note for note in each.notes if note not in shared)}"
        for each in headings
    ]
    sentences = [f"{title.rstrip('.')}." * bool(title), *own, *shared, caption]
    return " ".join(" ".join(sentences).split())


def panel_notes(
    parts: Sequence[NamedPolytope],
    axes: Sequence[str],
    hold: Hold,
    drawn: Sequence[Sequence[View | None]],
    names: Names,
    *,
    in_pairs: bool,
) -> list[str]:
    """`drawn` has, for each part that was just drawn, its view in each cell."""
    notes = _view_notes(parts, axes, hold, names, in_pairs)
    if missed := sum(not any(views) for views in drawn):
        notes.append("It is empty." if len(parts) == 1 else f"It is empty for {missed} of them.")
    if len(parts) == 1 and (whole := whole_of(parts[0])) and whole.axes:
        bound = "at least " * (whole.gap > 0)
        notes.append(f"Max-min {bound}{rounded(whole.max_min)} {whole.unit}".rstrip() + ".")
    if unbounded := [t for t in rivals(parts) if all(t in part.unbounded for part in parts)]:
        notes.append(f"Unbounded against {_listed(unbounded, names)}.")
    always_flat = set.intersection(*(set(part.flat) for part in parts))
    if flat := [truth for truth in rivals(parts) if truth in always_flat]:
        notes.append(f"Always 0 {'against' if parts[0].unit else 'on'} {_listed(flat, names)}.")
    gaps = [view.gap for views in drawn for view in views if view]
    if gap := max(gaps + [part.gap for part in parts[len(drawn) :]], default=0):
        notes.append(f"Inner and outer bounds, within a gap of {rounded(float(f'{gap:.2g}'))}.")
    return notes


def _view_notes(
    parts: Sequence[NamedPolytope], axes: Sequence[str], hold: Hold, names: Names, in_pairs: bool
) -> list[str]:
    """Whether the panel is a projection or a slice, counting what the parts were taken as."""
    hidden = [truth for truth in rivals(parts) if truth not in axes]
    taken = [part for part in parts if isinstance(part, SubRegion)]
    if len({tuple(part.held.items()) for part in taken}) > 1:
        return ["Not all are sliced at the same exponents."]
    held = dict(taken[0].held) if taken else {}
    if isinstance(hold, Mapping):
        held |= {truth: hold[truth] for truth in hidden if truth in hold}
    elif hold and (hidden or in_pairs):
        level = "the max-min value" if hold == "max-min" else rounded(float(hold))
        besides = f", and {_levels(held, names)}" if held else ""
        return [f"Slice{'s' * in_pairs}: other exponents held at {level}{besides}."]
    is_projected = (
        in_pairs
        or any(part.given_up for part in taken)
        or any(truth not in held and reach(parts, truth) > 0 for truth in hidden)
    )
    if held:
        return [
            f"Slice{'s' * in_pairs} at {_levels(held, names)}{', the others free' * is_projected}."
        ]
    others = "exponents" if parts[0].unit else "axes"
    return [f"Projection{'s' * in_pairs}: other {others} free."] if is_projected else []


def _levels(held: Mapping[str, float], names: Names) -> str:
    if len(levels := set(map(rounded, held.values()))) == 1:
        return f"{levels.pop()} against {_listed(list(held), names)}"
    return short_list(f"{rounded(level)} against {names[truth]}" for truth, level in held.items())


def _listed(truths: Sequence[str], names: Names) -> str:
    if len(truths) > MAX_LISTED:
        return f"{len(truths)} other hypotheses"
    return ", ".join(names[truth] for truth in truths)
