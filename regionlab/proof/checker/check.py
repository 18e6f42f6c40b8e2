"""What a certificate claims, and where each claim is proved.

A certificate holds a model, any rows added to its constraint set C, and an entry for each declared
hypothesis. An entry is proved by `sub_region.py`, or is a relabelled copy of one that is, which
`symmetry.py` confirms. Unless the certificate says that it is a view, it must cover every exponent.
It may hold Remark 4's region too, which is proved like a sub-region.
"""

from collections.abc import Callable, Sequence
from typing import Any

from regionlab.proof.checker.corners import confirmed_corners
from regionlab.proof.checker.intervals import precision
from regionlab.proof.checker.model import ExactModel
from regionlab.proof.checker.reading import at, claim, expect, fields, items, name, names, table
from regionlab.proof.checker.sub_region import PolytopeProof, Proved, Setting
from regionlab.proof.checker.symmetry import Symmetries
from regionlab.support.errors import located

# Version 2 only added keys, so a certificate of version 1 is read as it is.
FIRST_FORMAT, FORMAT = "regionlab.certificate/1", "regionlab.certificate/2"


def check(
    certificate: Any, tolerance: float, progress: Callable[[str], None]
) -> tuple[dict[str, Proved], Proved | None]:
    """What is proved of each sub-region and of Remark 4's region, all within `tolerance`.

    Otherwise raises `FalseProof`.
    """
    stated = table(certificate).get("format")
    expect(stated in (FIRST_FORMAT, FORMAT), f"its format is {stated!r:.40}, not {FORMAT!r}.")
    optional = ["view", "constraints", "bases", "by_truth"]
    fields(certificate, ["format", "unit", "model", "regions"], optional)
    expect(certificate["unit"] == "nats", "its unit is not nats.")
    expect(certificate.get("view", True) is True, "'view' must be true, or left out.")
    with precision():
        with located("model"):
            model = ExactModel(certificate["model"], certificate.get("constraints"))
        parts = _parts(model, certificate)
        corners = []
        if "bases" in certificate:
            corners = confirmed_corners(model, certificate["bases"], progress)
        setting = Setting(model, Symmetries(model), corners, tolerance, progress)
        proved: dict[str, Proved] = {}
        for declared, part in sorted(parts.items(), key=lambda item: "copy_of" in item[1]):
            with at(title := f"declare {declared}"):
                if "copy_of" in part:
                    proved[declared] = _proved_of_copy(setting, part, parts, proved)
                else:
                    states = _states(model, part, "view" in certificate)
                    proved[declared] = PolytopeProof(setting, part, states, title).prove()
        with at("by truth"):
            by_truth = _proved_by_truth(setting, certificate) if "by_truth" in certificate else None
    return {declared: proved[declared] for declared in parts}, by_truth


def _parts(model: ExactModel, certificate: dict[str, Any]) -> dict[str, dict[str, Any]]:
    with located("regions"):
        entries = [*map(table, items(certificate["regions"]))]
        declared = [name(part.get("declared")) for part in entries]
    is_view = "view" in certificate
    if is_view:
        is_distinct = 0 < len(declared) == len(set(declared) & set(model.hypotheses))
        claim(is_distinct, "its sub-regions are not those of distinct hypotheses")
    else:
        claim(declared == model.hypotheses, "it does not list one sub-region for each hypothesis")
    for part in entries:
        with at(f"declare {part['declared']}"):
            _check_truths(set(model.hypotheses) - {part["declared"]}, part, is_view)
    return dict(zip(declared, entries, strict=True))


def _check_truths(truths: set[str], part: dict[str, Any], is_view: bool) -> None:
    """Each is an axis, unbounded or held. In a view, it may also be given up."""
    held = table(part.get("held", {}))
    listed = [*names(part.get("axes")), *names(part.get("unbounded")), *held]
    claim(len(listed) == len(truths.intersection(listed)), "its axes are not distinct rivals")
    is_whole = len(listed) == len(truths) and not held
    claim(is_view or is_whole, "it leaves out an exponent, but does not say that it is a view")


def _states(model: ExactModel, part: dict[str, Any], is_view: bool) -> Sequence[int]:
    """Those of the declared hypothesis. A view may name one of them."""
    every = model.states_of[part["declared"]]
    named = [u for u in every if model.states[u] == part.get("state", model.states[u])]
    claim(named, "its state is not one of that hypothesis")
    claim(
        is_view or len(named) == len(every), "it leaves out a state, but is not said to be a view"
    )
    return named


def _proved_by_truth(setting: Setting, certificate: dict[str, Any]) -> Proved:
    keys = ["axes", "unbounded", "vertices", "facets"]
    part = fields(certificate["by_truth"], keys, ["unbounded_by", "bounded_by"])
    _check_truths(set(setting.model.hypotheses), part, is_view=False)
    return PolytopeProof(setting, part, range(len(setting.model.states)), "by truth").prove()


def _proved_of_copy(
    setting: Setting, part: dict[str, Any], parts: dict[str, Any], proved: dict[str, Proved]
) -> Proved:
    setting.progress(f"Checking the certificate: the relabelling for {part['declared']}")
    fields(part, ["declared", "axes", "unbounded", "copy_of"])
    relabelling = fields(part["copy_of"], ["declared", "hypotheses", "sources"])
    origin = name(relabelling["declared"])
    is_original = origin in parts and not {"copy_of", "held", "state"} & parts[origin].keys()
    claim(is_original, "it is a copy of no sub-region that is proved in full")
    image = setting.symmetries.confirm(origin, relabelling["hypotheses"], relabelling["sources"])
    claim(image[origin] == part["declared"], "its relabelling leads to another hypothesis")
    for key in "axes", "unbounded":
        images = {image[truth] for truth in parts[origin][key]}
        claim(images == set(part[key]), f"{key!r} is not that of {origin}, relabelled")
    flat = {image[truth]: most for truth, most in proved[origin].flat.items()}
    return Proved(proved[origin].gap, flat)
