"""The whole policy behind a vertex, as tables."""

from collections.abc import Iterable
from typing import Any

import numpy as np

from regionlab.explorer.names import shown
from regionlab.explorer.scene import Scene
from regionlab.model.policy import Policy
from regionlab.programs.units import per_nat
from regionlab.support.errors import InputError


def vertex_policies(scene: Scene, vertex: int) -> list[dict[str, Any]]:
    """One policy for each declared hypothesis in the picture."""
    if not 0 <= vertex < len(scene.part.pareto_vertices):
        raise InputError(f"the picture has no vertex {vertex + 1}. Reload the page.")
    parts = scene.region.subregions
    return [_described(scene, part.declared, part.policies[vertex]) for part in parts]


def reading_shares(policy: Policy) -> list[tuple[str, float]]:
    """The share of the slots in which each source is read, the largest first."""
    usage = policy.usage()
    read = [source for source in np.argsort(-usage, kind="stable") if usage[source] > 0]
    return [(shown(policy.model.sources[source]), float(usage[source])) for source in read]


def _described(scene: Scene, declared: str, policy: Policy) -> dict[str, Any]:
    model = scene.model
    m = model.hypothesis_index(declared)
    hidden = [truth for truth in scene.whole.axes if truth not in scene.truths]
    exponents = policy.exponents()[m] * per_nat(scene.region.unit) if hidden else np.zeros(0)
    spending = zip(model.budgets, policy.spending().tolist(), model.rates.tolist(), strict=True)
    return {
        "declared": m,
        "reads": reading_shares(policy),
        "spends": [[shown(name), spent, rate] for name, spent, rate in spending],
        "alsoGives": [[t, float(exponents[t])] for t in map(model.hypothesis_index, hidden)],
        **_rules(policy),
    }


def _rules(policy: Policy) -> dict[str, Any]:
    entries = policy.to_json()
    if entries and "priority" in entries[0]:
        return {
            "headers": [f"Read the first {policy.model.max_sources} that are up of", "Slots"],
            "rules": [[_joined(e["priority"], " > "), e["probability"]] for e in entries],
        }
    return {
        "headers": ["When these are up", "Read", "Slots"],
        "rules": [
            [_joined(e["available"], ", "), _joined(e["select"], " + "), e["frequency"]]
            for e in entries
        ],
    }


def _joined(sources: Iterable[str], separator: str) -> str:
    return separator.join(map(shown, sources))
