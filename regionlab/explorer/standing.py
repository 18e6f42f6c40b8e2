"""How far a scene can be trusted: the theorem's assumptions, and the verdict of `verify`."""

from typing import Any

from regionlab.explorer.names import listed, quoted
from regionlab.explorer.scene import Scene
from regionlab.model.assumptions import Assumptions
from regionlab.proof.verification import verify

FIRST = "Assumption 1 (no single reading is overwhelming evidence)"
SECOND = "Assumption 2 (every two hypotheses can be told apart)"
ESTIMATES = (
    "The laws are estimates, fitted to data. All that is shown holds for these laws, and real "
    "cases may do worse."
)


def conditions(scene: Scene) -> list[dict[str, str]]:
    """A sentence for each condition, with a short `warning` if it is not met."""
    assumptions = scene.variant.region.assumptions
    found = [_first_assumption(assumptions), _second_assumption(assumptions)]
    if scene.model.estimate:
        found.append({"text": ESTIMATES, "warning": "The laws are estimates"})
    return found


def verdict(scene: Scene, *, vertex_seconds: float) -> dict[str, Any]:
    """Of the very polytope that is drawn. V_c is listed too, if `vertex_seconds` are enough."""
    if not scene.variant.region.assumptions.separable:
        reason = "The theorem needs Assumption 2, so no proof is claimed for this picture."
        return {"verified": False, "heading": "No proof", "lines": [reason]}
    gap = scene.region.gap
    result = verify(scene.region, tolerance=1.01 * gap or None, vertex_seconds=vertex_seconds)
    if not result.verified:
        heading = "Not verified" if scene.model.is_polyhedral else "Curved region"
        return {"verified": False, "heading": heading, "lines": result.reasons}
    lines = [
        "A checked certificate proves that the shape drawn and the one that the theorem's formula "
        f"gives each lie within 1 + {result.gap:.2g} times the other."
    ]
    if count := result.constraint_vertex_count:
        lines += [
            f"The set of policies has {count:,} vertices, and the hull of their images agrees."
        ]
    heading = "Verified" + " for the estimated laws" * bool(scene.model.estimate)
    heading += f" to a gap of {result.gap:.2g}" if gap else ""
    return {"verified": True, "heading": heading, "lines": [*lines, *result.caveats]}


def _first_assumption(assumptions: Assumptions) -> dict[str, str]:
    if assumptions.unbounded_ratios:
        causes = assumptions.unbounded_ratios
        sources = dict.fromkeys(quoted(source) for cause in causes for source in cause.sources)
        return {
            "text": f"{FIRST} fails for {listed(sources)}. The region is still defined, but the "
            "paper's proof that tests can reach it does not cover this model.",
            "warning": "Assumption 1 fails",
        }
    if assumptions.unchecked:
        sources_text = listed(map(quoted, assumptions.unchecked))
        return {
            "text": f"{FIRST} cannot be checked for {sources_text}, whose likelihood ratios have "
            "no known bound.",
            "warning": "Assumption 1 is unchecked",
        }
    return {"text": f"{FIRST} holds."}


def _second_assumption(assumptions: Assumptions) -> dict[str, str]:
    if assumptions.separable:
        return {"text": f"{SECOND} holds."}
    pairs = dict.fromkeys(tuple(sorted(pair)) for pair in assumptions.inseparable)
    alike = listed(f"{quoted(one)} from {quoted(other)}" for one, other in pairs)
    return {
        "text": f"{SECOND} fails: no source that can be read separates {alike}.",
        "warning": "Assumption 2 fails",
    }
