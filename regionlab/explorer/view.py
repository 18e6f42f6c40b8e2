"""The answer to the page's main question: what to draw and to say for a state."""

from typing import Any

from regionlab.explorer.finding import finding, notes
from regionlab.explorer.scene import Scene
from regionlab.explorer.shapes import region_shape
from regionlab.explorer.standing import conditions
from regionlab.support.tolerances import ACCURACY


def view_of_scene(scene: Scene) -> dict[str, Any]:
    return {
        "axes": scene.state.axes,
        "pairs": scene.pairs,
        "shape": region_shape(scene.region, scene.truths),
        "maxMin": _max_min(scene),
        "finding": finding(scene),
        "notes": notes(scene),
        "conditions": conditions(scene),
    }


def _max_min(scene: Scene) -> dict[str, Any] | None:
    """None if there is no such point, or if it lies below the slice that is shown."""
    point, held = scene.max_min_point, scene.part.held
    if not point or any(point[truth] < level * (1 - ACCURACY) for truth, level in held.items()):
        return None
    return {"point": [*map(point.get, scene.truths)], "least": min(point.values())}
