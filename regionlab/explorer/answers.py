"""What the page asks of a scene: its view, the policies behind a vertex, and its verdict."""

import re
from collections.abc import Callable
from dataclasses import asdict
from enum import StrEnum
from typing import Any

from regionlab.explorer import downloads, wording
from regionlab.explorer.overlays import reading_shares
from regionlab.explorer.scene import Scene
from regionlab.explorer.shapes import EMPTY_SHAPE, region_shape
from regionlab.explorer.state import Refusal
from regionlab.model import values
from regionlab.model.policy import FrequencyPolicy, Policy
from regionlab.programs.units import per_nat
from regionlab.support.errors import InputError, RegionlabError
from regionlab.support.tolerances import ACCURACY

# A sentence of advice for another command, which names a flag that `explore` lacks.
FOREIGN_ADVICE = re.compile(r"(?<=\. )(?:(?!\. ).)*--(?!time-limit|tolerance)\w(?:(?!\. ).)*\.? ?")


class Verdict(StrEnum):
    VERIFIED = "verified"
    WITH_CAVEATS = "withCaveats"
    FAILED = "failed"
    NO_PROOF = "noProof"


def attempt(answer: Callable[..., Any], *arguments: Any) -> dict[str, Any]:
    """{"answer"}, or {"error"} with the reason why there is none."""
    try:
        return {"answer": answer(*arguments)}
    except RegionlabError as error:
        culprit = error.culprit if isinstance(error, Refusal) else {}
        return {"error": reason(error), **culprit}


def reason(error: RegionlabError) -> str:
    return FOREIGN_ADVICE.sub("", str(error)).strip()


def view(scene: Scene) -> dict[str, Any]:
    """What to draw and to say. The model's file comes too, in case the server stops."""
    premises, whole, index = (
        scene.variant.region.premises,
        scene.whole,
        scene.model.hypothesis_index,
    )
    largest = dict(zip(whole.axes, whole.extent.tolist(), strict=True))
    return {
        "axes": scene.state.axes,
        "pairs": scene.pairs,
        "tolerance": scene.drawn[0],
        "shape": _shape(scene),
        "start": scene.start and _shape(scene.start),
        "maxMin": _max_min(scene),
        "summary": wording.summary(scene),
        "notes": wording.notes(scene),
        "caveats": [*map(asdict, premises.caveats)],
        "whatHolds": premises.what_holds,
        "longestHorizon": values.plain(premises.longest_horizon),
        "startingMaxMin": min((scene.start or scene).max_min_point.values(), default=None),
        "changed": {path: values.plain(value) for path, value in scene.variant.changed.items()},
        "largest": [largest.get(truth) for truth in scene.truths],
        "hidden": [[index(truth), largest[truth]] for truth in scene.hidden],
        "modelFile": attempt(downloads.model_file, scene.variant),
    }


def _shape(scene: Scene) -> dict[str, Any]:
    return EMPTY_SHAPE if scene.is_empty else region_shape(scene.region, scene.truths)


def _max_min(scene: Scene) -> dict[str, Any] | None:
    """None if there is no such point, or if it lies below the slice that is shown."""
    point = scene.max_min_point
    if not point or any(point[truth] < e * (1 - ACCURACY) for truth, e in scene.held.items()):
        return None
    return {
        "point": [*map(point.get, scene.truths)],
        "least": min(point.values()),
        "alsoGives": [[scene.model.hypothesis_index(t), point[t]] for t in scene.hidden],
    }


def vertex_policies(scene: Scene, vertex: int) -> list[dict[str, Any]]:
    """One for each declared hypothesis in the picture. Sources are given by their positions."""
    if not 0 <= vertex < len(scene.part.pareto_vertices):
        raise InputError(f"the picture has no vertex {vertex + 1}. Reload the page.")
    parts = scene.region.subregions
    return [_described(scene, part.declared, part.policies[vertex]) for part in parts]


def _described(scene: Scene, declared: str, policy: Policy) -> dict[str, Any]:
    model, usage = scene.model, policy.usage()
    hidden = [*map(model.hypothesis_index, scene.hidden)]
    exponents = policy.exponents_for(declared) * per_nat(scene.region.unit) if hidden else ()
    spending = zip(model.budgets.items(), model.costs @ usage, model.spending(usage), strict=True)
    positions = {name: k for k, name in enumerate(model.sources)}
    return {
        "declared": model.hypothesis_index(declared),
        **reading_shares(policy),
        "spends": [
            [wording.shown(name), total, values.plain(budget.norm), normed, budget.rate]
            for (name, budget), total, normed in spending
        ],
        "alsoGives": [[truth, exponents[truth]] for truth in hidden],
        "firstOf": None if isinstance(policy, FrequencyPolicy) else model.max_sources,
        # [up, read, share], or with `firstOf`, [order of priority, share].
        "rules": [
            [*([*map(positions.get, names)] for names in lists), share]
            for *lists, share in map(dict.values, policy.to_json())
        ],
    }


def verdict(scene: Scene, vertex_seconds: float) -> dict[str, Any]:
    """Of the very polytope that is drawn. With no `vertex_seconds`, of its certificate alone."""
    # Imported here, so that the first picture need not wait for it.
    from regionlab.proof.verification import verify

    premises = scene.variant.region.premises
    caveats = [caveat.text for caveat in premises.caveats]
    if scene.is_empty or not premises.assumptions.separable:
        reasons = ["An empty slice has no vertex to prove."] if scene.is_empty else caveats
        return {"status": Verdict.NO_PROOF, "heading": "No proof", "lines": reasons}
    gap = scene.region.gap
    result = verify(scene.region, tolerance=1.01 * gap or None, vertex_seconds=vertex_seconds)
    if not result.verified:
        status = Verdict.FAILED if scene.model.is_polyhedral else Verdict.NO_PROOF
        heading = "Not verified" if status is Verdict.FAILED else "Curved region"
        return {"status": status, "heading": heading, "lines": result.reasons}
    lines = [
        "A checked certificate proves that the shaded region and the one that Theorem 1 "
        f"gives each lie within 1 + {result.gap:.2g} times the other. It says nothing of the "
        "chances after T slots, or of the comparisons."
    ]
    if count := result.constraint_vertex_count:
        lines += [
            f"The set of policies has {count:,} vertices, and the hull of their images agrees."
        ]
    lines += result.caveats
    heading = f"Verified to a gap of {result.gap:.2g}" if gap else "Verified"
    if caveats or result.caveats:
        return {
            "status": Verdict.WITH_CAVEATS,
            "heading": f"{heading}, with caveats",
            "lines": lines,
        }
    return {"status": Verdict.VERIFIED, "heading": heading, "lines": lines}
