"""What a scene shows, in words for someone who has not read the paper."""

import math
from collections.abc import Iterable

from regionlab.explorer.names import listed, quoted, short_names
from regionlab.explorer.scene import Scene
from regionlab.programs.units import per_nat
from regionlab.region.result import SubRegion
from regionlab.support.text import number
from regionlab.support.tolerances import ACCURACY


def finding(scene: Scene) -> dict[str, str]:
    """A headline on the trade-off, and a sentence or two on how fast the mistakes get rare."""
    if scene.is_rectangle:
        return {"headline": _two_way_headline(scene), "detail": _two_way_detail(scene)}
    return {"headline": _headline(scene), "detail": f"{_mistakes(scene)} {_speed(scene)}"}


def notes(scene: Scene) -> list[str]:
    """What must be known to read the picture rightly."""
    lines = []
    if not scene.is_rectangle and (share := _shared_best(scene)) < 1 - ACCURACY:
        lines += [f"These exponents can have {_percent(share)} of their largest values at once."]
    for part in scene.region.subregions:
        lines += _special_axes(scene, part)
    if scene.part.held:
        held = (f"{_name(scene, truth)} at {number(e)}" for truth, e in scene.part.held.items())
        lines += [f"A slice: the exponents against {listed(held)} are kept."]
    if scene.part.given_up:
        others = listed(_name(scene, truth) for truth in scene.part.given_up)
        lines += [f"A projection: it asks nothing of the mistakes when {others} is true."]
    if scene.region.gap:
        lines += [
            "An inner bound: all that is shaded can be reached, and the true region is at most "
            f"{100 * scene.region.gap:.2g}% larger on each axis."
        ]
    return lines


def _special_axes(scene: Scene, part: SubRegion) -> list[str]:
    def exponent(truths: Iterable[str]) -> str:
        rivals = listed((_name(scene, truth) for truth in truths), "or")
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
    share = _shared_best(scene)
    mistakes = "the mistakes shown" if part.is_view else "its mistakes"
    if share * (1 + part.gap) < 1 - ACCURACY:
        return (
            f"Declaring {declared} forces a trade-off: {mistakes} cannot all be made as rare as "
            "possible at once."
        )
    if share < 1 - ACCURACY or (part.gap and len(part.axes) > 1):
        return f"Declaring {declared} forces little or no trade-off among {mistakes}."
    return f"Declaring {declared} forces no trade-off among {mistakes}."


def _shared_best(scene: Scene) -> float:
    """The share of its own largest value that every exponent in the picture can have at once."""
    return 1 / max(scene.part.polytope.gauge(scene.part.extent), 1)


def _mistakes(scene: Scene) -> str:
    rivals = [truth for truth in scene.model.hypotheses if truth != scene.declared]
    truths = listed((_name(scene, truth) for truth in rivals), "or")
    return f"It is a mistake whenever {truths} is true."


def _speed(scene: Scene) -> str:
    if scene.whole.flat:
        truths = listed(_name(scene, truth) for truth in scene.whole.flat)
        return f"No source that can be read tells it from {truths}, however long the test runs."
    if not scene.max_min_point:
        return "One reading can rule each of these out, so nothing limits how rare they get."
    slots = _tenfold_slots(scene, min(scene.max_min_point.values()))
    return (
        f"With the best balance of readings, a long test makes each such mistake at least ten "
        f"times rarer for every {slots} more slots (time steps)."
    )


def _two_way_headline(scene: Scene) -> str:
    if any(part.flat for part in scene.region.subregions):
        first, second = (_name(scene, name) for name in scene.model.hypotheses)
        return f"No reading tells {first} from {second}."
    return "Two hypotheses force no trade-off: both mistakes can fall at their best rates together."


def _two_way_detail(scene: Scene) -> str:
    sentences = []
    for part in scene.region.subregions:
        if not part.axes:
            fate = "can be avoided altogether"
        elif part.flat:
            fate = "gets no rarer in a longer test"
        else:
            slots = _tenfold_slots(scene, part.max_min)
            fate = f"can get ten times rarer for every {slots} more slots (time steps)"
        sentences.append(f"Wrongly declaring {_name(scene, part.declared)} {fate}.")
    return " ".join(sentences)


def _tenfold_slots(scene: Scene, exponent: float) -> str:
    """Rounded up, so that the promise holds."""
    slots = math.log(10) * per_nat(scene.region.unit) / exponent
    step = 10 ** (math.floor(math.log10(slots)) - 1)
    return f"{math.ceil(slots / step) * step:,.6g}"


def _percent(share: float) -> str:
    """Rounded down, with enough digits to tell the share from 100%."""
    decimals = max(0, -math.floor(math.log10(100 - 100 * share)))
    return f"{math.floor(share * 10 ** (decimals + 2) + 1e-6) / 10**decimals:.{decimals}f}%"


def _name(scene: Scene, hypothesis: str) -> str:
    names = scene.model.hypotheses
    return quoted(short_names(names)[names.index(hypothesis)])
