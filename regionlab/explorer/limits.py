"""For hypotheses with states: which states hold a picture down, and what each would allow alone."""

from dataclasses import replace
from functools import lru_cache

import numpy as np

from regionlab.explorer.scene import REMEMBERED, Scene
from regionlab.explorer.shapes import as_drawn
from regionlab.programs.optima import SMALLEST_DUAL
from regionlab.programs.oracles.protocol import Pair
from regionlab.region.compute import exponent_region
from regionlab.region.problem import ViewProblem
from regionlab.region.result import Region

# More could not be told apart.
MAX_OUTLINES = 6


@lru_cache(REMEMBERED)
def limiting_pairs(scene: Scene) -> list[list[Pair]]:
    """For each facet, the (state, rival's state) pairs that have a dual along its normal."""
    drawn = as_drawn(scene.region)
    found: list[list[Pair]] = [[] for _ in drawn.normals]
    for part in scene.region.subregions:
        if part.problem and part.axes and scene.model.has_states:
            oracle = ViewProblem(part.problem, part.declared, part.axes, part.held).oracle()
            optima = oracle.maximize(drawn.normals[:, [*map(drawn.axes.index, part.axes)]])
            for pairs, duals in zip(found, optima.pair_weights or (), strict=False):
                least = SMALLEST_DUAL * max(duals.values(), default=0)
                pairs += sorted(pair for pair, dual in duals.items() if dual > least)
    return found


def own_states(scene: Scene) -> list[int]:
    """Those of each declared hypothesis in the picture that has several."""
    owners = scene.model.hypothesis_of
    is_declared = np.isin(owners, [declared for declared, _ in scene.pairs])
    return np.flatnonzero(is_declared & (np.bincount(owners)[owners] > 1)).tolist()


def outlines(scene: Scene) -> dict[int, Region]:
    """By state, the picture if it were its hypothesis's only one. Limiting states are preferred."""
    region, limiting = scene.region, {u for pairs in limiting_pairs(scene) for u, _ in pairs}
    found = {}
    for u in sorted(sorted(own_states(scene), key=lambda u: u not in limiting)[:MAX_OUTLINES]):
        alone = exponent_region(
            scene.model, state=scene.model.states[u], lists=False, unit=region.unit
        ).view(*scene.view, tolerance=scene.drawn[0] or None)
        parts = tuple(alone.get(name, part) for name, part in region.items())
        found[u] = replace(region, subregions=parts)
    return found
