"""What a scene shows, in words for someone who has not read the paper, and in the user's names."""

import math
import unicodedata
from collections.abc import Iterable, Sequence
from itertools import takewhile

from regionlab.explorer.scene import Scene
from regionlab.programs.units import per_nat
from regionlab.region.report import percentage
from regionlab.region.result import SubRegion
from regionlab.support.text import cut_short, number, printable
from regionlab.support.tolerances import ACCURACY

# Unicode's FIRST STRONG ISOLATE and POP DIRECTIONAL ISOLATE.
START_ISOLATE, END_ISOLATE = "\u2068", "\u2069"
LEFT_TO_RIGHT_OR_NEUTRAL = {"L", "EN", "ES", "ET", "CS", "NSM", "BN", "WS", "ON"}
# Names up to this long are never shortened.
MAX_SHORT_NAME = 24


def summary(scene: Scene) -> dict[str, str]:
    """A headline on the trade-off, and a sentence or two on how fast the mistakes get rare."""
    if scene.is_empty:
        detail = printable(str(scene.drawn[1]))
        return {"headline": "This slice is empty.", "detail": detail[0].upper() + detail[1:]}
    if not scene.is_rectangle:
        rivals = [truth for truth in scene.model.hypotheses if truth != scene.declared]
        mistakes = f"It is a mistake whenever {_names(scene, rivals, 'or')} is true."
        return {"headline": _headline(scene), "detail": f"{mistakes} {_speed(scene)}"}
    headline = "Two hypotheses force no trade-off: both mistakes can fall at their best rates."
    if any(part.flat for part in scene.region.subregions):
        headline = f"No reading tells {_names(scene, scene.model.hypotheses)} apart."
    fates = (_fate(scene, part) for part in scene.region.subregions)
    return {"headline": headline, "detail": " ".join(fates)}


def notes(scene: Scene) -> list[str]:
    """What must be known to read the picture rightly."""
    lines = []
    if scene.held:
        held = (f"{_name(scene, truth)} at {number(e)}" for truth, e in scene.held.items())
        lines += [f"A slice: the exponents against {_listed(held)} are kept."]
    if scene.is_empty:
        return lines
    if scene.part.given_up:
        others = _names(scene, scene.part.given_up, "or")
        lines += [f"A projection: it asks nothing of the mistakes when {others} is true."]
    if not scene.is_rectangle and (share := scene.part.polytope.common_share) < 1 - ACCURACY:
        lines += [f"These exponents can have {percentage(share)} of their largest values at once."]
    for part in scene.region.subregions:
        lines += _special_axes(scene, part)
    if scene.model.has_states:
        lines += ["Exponents, and all that is said of them, are for each hypothesis's worst state."]
    if (count := len(scene.own_states)) > (drawn := len(scene.outlined)):
        lines += [f"Only {drawn} of {count} states have outlines, the limiting ones by preference."]
    if scene.region.gap:
        lines += [
            "An inner bound: all that is shaded can be reached, and the true region is at most "
            f"{100 * scene.region.gap:.2g}% larger on each axis."
        ]
    return lines


def _special_axes(scene: Scene, part: SubRegion) -> list[str]:
    def exponent(truths: Iterable[str]) -> str:
        rivals = _names(scene, truths, "or")
        return f"the exponent of declaring {_name(scene, part.declared)} when {rivals} is true"

    lines = []
    if part.flat:
        where = "0 throughout this slice" if part.held else "always 0"
        lines += [f"Flat: {exponent(part.flat)} is {where}."]
    if unbounded := [truth for truth in part.unbounded if truth in scene.truths]:
        lines += [f"Unbounded: {exponent(unbounded)} has no limit. One reading can rule that out."]
    return lines


def _headline(scene: Scene) -> str:
    declared, part = _name(scene, scene.declared), scene.part
    if scene.whole.axes and not scene.whole.extent.any() and not scene.whole.unbounded:
        return f"No reading can support declaring {declared}."
    share = part.polytope.common_share
    mistakes = "the mistakes shown" if part.is_view else "its mistakes"
    if share * (1 + part.gap) < 1 - ACCURACY:
        return (
            f"Declaring {declared} forces a trade-off: {mistakes} cannot all be made as rare as "
            "possible at once."
        )
    if share < 1 - ACCURACY or (part.gap and len(part.axes) > 1):
        return f"Declaring {declared} forces little or no trade-off among {mistakes}."
    return f"Declaring {declared} forces no trade-off among {mistakes}."


def _speed(scene: Scene) -> str:
    if scene.whole.flat:
        truths = _names(scene, scene.whole.flat)
        return f"No source that can be read tells it from {truths}, however long the test runs."
    if not scene.max_min_point:
        return "One reading can rule each of these out, so nothing limits how rare they get."
    pace = _pace(scene, min(scene.max_min_point.values()))
    return f"With the best balance of readings, each such mistake {pace}, or better."


def _fate(scene: Scene, part: SubRegion) -> str:
    """Of the one mistake that declaring one of two hypotheses can be."""
    if not part.axes:
        fate = "can be avoided altogether"
    else:
        fate = "gets no rarer in a longer test" if part.flat else _pace(scene, part.max_min)
    return f"Wrongly declaring {_name(scene, part.declared)} {fate}."


def _pace(scene: Scene, exponent: float) -> str:
    """Slots are rounded up, so that the promise holds. Limited readings allow no long test."""
    unit = scene.region.unit
    if math.isfinite(scene.region.premises.longest_horizon):
        return f"has an exponent of {number(exponent)} {unit} per slot"
    slots = math.log(10) * per_nat(unit) / exponent
    step = 10 ** (math.floor(math.log10(slots)) - 1)
    more = f"{math.ceil(slots / step) * step:,.6g} more slots (time steps)"
    return f"gets ten times rarer for every {more} of a long test"


def _name(scene: Scene, hypothesis: str) -> str:
    names = scene.model.hypotheses
    return f"“{shown(short_names(names)[names.index(hypothesis)])}”"


def _names(scene: Scene, hypotheses: Iterable[str], conjunction: str = "and") -> str:
    return _listed((_name(scene, name) for name in hypotheses), conjunction)


def shown(name: str) -> str:
    """A right-to-left name is isolated, or it would reorder "e(a|b)" and the words around it."""
    text = printable(name)
    if all(unicodedata.bidirectional(letter) in LEFT_TO_RIGHT_OR_NEUTRAL for letter in text):
        return text
    return f"{START_ISOLATE}{text}{END_ISOLATE}"


def _listed(entries: Iterable[str], conjunction: str = "and") -> str:
    """As in "a, b and c". A long list is cut short."""
    *first, last = cut_short(list(entries), full=False, rest="{} others")
    return f"{', '.join(first)} {conjunction} {last}" if first else last


def short_names(names: Sequence[str]) -> list[str]:
    """Long names lose what they all begin and end with, which leaves what tells them apart."""
    if max(map(len, names)) <= MAX_SHORT_NAME:
        return list(names)
    start = _shared_words(names)
    end = _shared_words([name[start:][::-1] for name in names])
    before, after = "…" * (start > 0), "…" * (end > 0)
    return [f"{before}{name[start : len(name) - end]}{after}" for name in names]


def _shared_words(names: Sequence[str]) -> int:
    """The length of the whole words that begin every name, and are the whole of none."""
    columns = zip(*(name[:-1] for name in names), strict=False)
    shared = "".join(letters[0] for letters in takewhile(lambda c: len(set(c)) == 1, columns))
    return max(shared.rfind(separator) for separator in " _-") + 1
