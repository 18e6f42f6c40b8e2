"""What the page asks of a scene: its view, the policies behind a vertex, and its verdict.

Hypotheses, states and sources are given by their positions in the model.
"""

import re
from collections.abc import Callable
from dataclasses import asdict
from typing import Any

import numpy as np

from regionlab.explorer import downloads, wording
from regionlab.explorer.overlays import reading_shares
from regionlab.explorer.scene import Refusal, Scene
from regionlab.model import values
from regionlab.model.policy import FrequencyPolicy, Policy
from regionlab.model.policy_by_state import under
from regionlab.programs.units import per_nat
from regionlab.support.errors import InputError, RegionlabError
from regionlab.support.tolerances import ACCURACY

SECONDS_TO_LIST_V_C = 1
# A sentence of advice for another command, which names a flag that `explore` lacks.
FOREIGN_ADVICE = re.compile(r"(?<=\. )(?:(?!\. ).)*--(?!time-limit|tolerance)\w(?:(?!\. ).)*\.? ?")


def attempt(answer: Callable[..., Any], *arguments: Any) -> dict[str, Any]:
    """{"answer"}, or {"error"} with the reason why there is none."""
    try:
        return {"answer": answer(*arguments)}
    except RegionlabError as error:
        culprit = error.culprit if isinstance(error, Refusal) else {}
        return {"error": FOREIGN_ADVICE.sub("", str(error)).strip(), **culprit}


def view(scene: Scene) -> dict[str, Any]:
    """What to draw and to say. The model's file comes too, in case the server stops."""
    premises, whole = scene.variant.region.premises, scene.whole
    index, state = scene.model.hypothesis_index, scene.model.state_index
    largest = dict(zip(whole.axes, whole.extent.tolist(), strict=True))
    return {
        "axes": scene.state.axes,
        "pairs": scene.pairs,
        "tolerance": scene.drawn[0],
        "shape": scene.shape,
        "start": scene.start and scene.start.shape,
        "limits": [[[*map(state, pair)] for pair in pairs] for pairs in scene.limits],
        "outlines": [[state(str(own.state)), scene.outline(own)] for own in scene.outlined],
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


def _max_min(scene: Scene) -> dict[str, Any] | None:
    """None if there is no such point, or if it lies below the slice that is shown."""
    point = scene.max_min_point
    if not point or any(point[truth] < e * (1 - ACCURACY) for truth, e in scene.held.items()):
        return None
    hidden = [[scene.model.hypothesis_index(truth), point[truth]] for truth in scene.hidden]
    return {"point": [*map(point.get, scene.truths)], "alsoGives": hidden}


def vertex_policies(scene: Scene, vertex: int) -> dict[str, Any]:
    """One for each state of each declared hypothesis in the picture."""
    if not 0 <= vertex < len(scene.part.pareto_vertices):
        raise InputError(f"the picture has no vertex {vertex + 1}. Reload the page.")
    model, index = scene.model, scene.model.hypothesis_index
    policies = {
        u: under(part.policies[vertex], model.states[u])
        for part in scene.region.subregions
        for u in model.states_of(index(part.declared))
    }
    worst = np.min([policy.exponents_for(u) for u, policy in policies.items()], axis=0)
    hidden, factor = map(index, scene.hidden), per_nat(scene.region.unit)
    return {
        "policies": [[u, _described(policy)] for u, policy in policies.items()],
        "alsoGives": [[m, factor * worst[model.states_of(m)].min()] for m in hidden],
    }


def _described(policy: Policy) -> dict[str, Any]:
    model, usage = policy.model, policy.usage()
    spending = zip(model.budgets.items(), model.costs @ usage, model.spending(usage), strict=True)
    positions = {name: k for k, name in enumerate(model.sources)}
    return {
        **reading_shares(policy),
        "spends": [
            [wording.shown(name), total, values.plain(budget.norm), normed, budget.rate]
            for (name, budget), total, normed in spending
        ],
        "firstOf": None if isinstance(policy, FrequencyPolicy) else model.max_sources,
        # [up, read, share], or with `firstOf`, [order of priority, share].
        "rules": [
            [*([*map(positions.get, names)] for names in lists), share]
            for *lists, share in map(dict.values, policy.to_json())
        ],
    }


def verdict(scene: Scene, *, is_thorough: bool) -> dict[str, Any]:
    """Of the very polytope that is drawn: by its certificate, or by all the checks of `verify`."""
    # Imported here, so that the first picture need not wait for it.
    from regionlab.proof.verification import certify, verify

    if scene.is_empty:
        return {"heading": "No proof", "lines": ["An empty slice has no vertex to prove."]}
    region, tolerance = scene.region, max(1.01 * scene.region.gap, ACCURACY)
    if not region.assumptions.separable:
        return {"heading": "No proof", "lines": [each.text for each in region.premises.caveats]}
    if is_thorough:
        result = verify(region, tolerance=tolerance, vertex_seconds=SECONDS_TO_LIST_V_C)
    else:
        result = certify(region, tolerance, is_given=True)
    if not result.verified:
        heading = "Not verified" if scene.model.is_polyhedral else "Curved region"
        return {"heading": heading, "lines": result.reasons}
    lines = [
        "A checked certificate proves that the shaded region and the true one each lie within "
        f"1 + {result.gap:.2g} times the other. It says nothing of the chances after T slots, or "
        "of the comparisons."
    ]
    if count := result.constraint_vertex_count:
        lines += [f"The set of policies has {count:,} vertices, and their images' hull agrees."]
    if result.program:
        lines += ["Theorem 1's program, solved in CVXPY, agrees."]
    heading = f"Verified to a gap of {result.gap:.2g}" if region.gap else "Verified"
    heading += ", with caveats" * bool(result.caveats)
    return {"heading": heading, "lines": [*lines, *result.caveats], "isClean": not result.caveats}
