"""Users' names, made harmless for file systems, spreadsheets and comment lines."""

import csv
import io
import re
import unicodedata
from collections.abc import Iterable, Sequence
from typing import Any

from regionlab.region.named_polytope import NamedPolytope
from regionlab.region.result import SubRegion
from regionlab.support.text import printable

# At up to four bytes a character, these fit a file's name and cddlib's buffer for one word.
LONGEST_IN_FILE_NAME = 40
LONGEST_IN_COMMENT = 100
CDDLIB_KEYWORDS = ("begin", "equality", "linearity", "partial_enum", "H-repr", "V-repr")


def file_safe(names: Iterable[str]) -> list[str]:
    """Distinct even where a file system ignores case. Names that are safe already go first."""
    given = list(names)
    plain = [re.sub(r"[^\w+-]+", "_", unicodedata.normalize("NFC", name)) for name in given]
    plain = [name[:LONGEST_IN_FILE_NAME] for name in plain]
    safe, taken = list(plain), set()
    for position in sorted(range(len(given)), key=lambda k: plain[k] != given[k]):
        copy = 1
        while safe[position].casefold() in taken:
            copy += 1
            safe[position] = f"{plain[position]}.{copy}"
        taken.add(safe[position].casefold())
    return safe


def cell(text: str) -> str:
    """An apostrophe in front stops a spreadsheet from reading a formula. "-1" or "+" needs none."""
    text = printable(text, keep="\n")
    is_formula = re.match(r"\s*[=+@-]", text) and not re.fullmatch(r"-\d+(\.\d+)?|[+-]", text)
    return f"'{text}" if is_formula else text


def csv_text(rows: Iterable[Sequence[Any]]) -> str:
    """Floats keep every digit, None is an empty cell, and text never becomes a formula."""
    text = io.StringIO()
    csv.writer(text).writerows([cell(c) if isinstance(c, str) else c for c in row] for row in rows)
    return text.getvalue()


def word(name: str) -> str:
    """One quoted word. cddlib skips no comment: it obeys any word that starts with `begin`."""
    visible = (c if c.isprintable() and c != " " else "_" for c in name[:LONGEST_IN_COMMENT])
    return f'"{"".join(visible)}"'


def heading(part: NamedPolytope, column: str) -> list[str]:
    """Comment lines that say which polytope a file holds, and what each `column` is."""
    lines = [
        f"regionlab: {word(part.title)}" + f", error exponents in {part.unit}" * bool(part.unit)
    ]
    lines += [f"{column} {k}: {word(part.label(truth))}" for k, truth in enumerate(part.axes, 1)]
    lines += [f"unbounded, left out: {word(part.label(truth))}" for truth in part.unbounded]
    notes = *premise_lines(part), *view_lines(part)
    return lines + [" ".join(map(_harmless, note.split(" "))) for note in notes]


def _harmless(text: str) -> str:
    """One word of a sentence, quoted only if cddlib would obey it or could not hold it."""
    is_plain = text.isprintable() and len(text) <= LONGEST_IN_COMMENT
    return text if is_plain and not text.startswith(CDDLIB_KEYWORDS) else word(text)


def premise_lines(part: NamedPolytope) -> list[str]:
    """What it rests on. A file names every added constraint, where a report may cut them short."""
    if part.premises is None:
        return []
    lines = [line.strip() for line in part.premises.lines()]
    return lines + [added for added in part.premises.constraints if added not in lines[0]]


def view_lines(part: NamedPolytope) -> list[str]:
    """A sentence for each way in which a part is not a whole sub-region."""
    if not isinstance(part, SubRegion):
        return []
    lines = [f"Only for when the state {part.state} is true."] if part.state else []
    lines += [f"A slice at {part.label(truth)} = {e:.12g}." for truth, e in part.held.items()]
    if floor := part.common_floor:
        lines.append(f"A non-adaptive slice, with the other hypotheses at {floor:.12g}.")
    if part.given_up:
        lines.append("A projection: the exponents that are not named are given up.")
    return lines


def gap_remark(part: NamedPolytope) -> list[str]:
    remark = f"An inner bound: the true region lies within (1 + {part.gap:.6g}) times this one."
    return [remark] if part.gap > 0 else []
