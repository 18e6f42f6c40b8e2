"""The words on a panel: policies in brief, and what has been projected, held or left out."""

from collections import defaultdict
from collections.abc import Mapping, Sequence

from regionlab.figures.style import shorten
from regionlab.figures.views import Hold, held_values, reach, rivals
from regionlab.model.policy import Policy, PriorityPolicy
from regionlab.region.result import NamedPolytope

MAX_POLICY_LINES = 4
LONGEST_SOURCE_NAME = 18


def sampling_rates(policy: Policy) -> list[tuple[tuple[str, ...], float]]:
    """Samples per slot of each source, or of correlated sources taken together, largest first."""
    rates: dict[tuple[int, ...], float] = defaultdict(float)
    for selection, rate in policy.selection_rates().items():
        for part in policy.model.selection_laws(selection):
            rates[part.members] += rate
    ranked = sorted(rates, key=lambda members: (-round(rates[members], 12), members))
    return [(policy.model.source_names(members), rates[members]) for members in ranked]


def brief_policy(policy: Policy) -> str:
    """At most `MAX_POLICY_LINES` short lines."""
    if isinstance(policy, PriorityPolicy) and policy.orders:
        order = max(policy.orders, key=lambda order: order.probability).priority
        first = [shorten(name, LONGEST_SOURCE_NAME) for name in order[:3]]
        return " > ".join(first + ["…"] * (len(order) > 3))
    lines = [
        f"{shorten(' & '.join(names), LONGEST_SOURCE_NAME)}: {rate:.2g}"
        for names, rate in sampling_rates(policy)
    ]
    if len(lines) > MAX_POLICY_LINES:
        lines[MAX_POLICY_LINES - 1 :] = [f"+ {len(lines) - MAX_POLICY_LINES + 1} more"]
    return "\n".join(lines) or "idle"


def policy_meaning(policy: Policy) -> str:
    """How to read `brief_policy`."""
    if isinstance(policy, PriorityPolicy):
        return "Labels give each policy's likeliest order of priority."
    return "Labels give each policy's samples per slot."


def panel_notes(
    parts: Sequence[NamedPolytope], axes: Sequence[str], hold: Hold, *, in_pairs: bool
) -> list[str]:
    hidden = [truth for truth in rivals(parts) if truth not in axes]
    live = [truth for truth in hidden if reach(parts, truth) > 0]
    unbounded = [t for t in rivals(parts) if all(t in part.unbounded for part in parts)]
    flat = [t for t in rivals(parts) if all(t in part.flat for part in parts)]
    plural = "s" * in_pairs
    notes = []
    if isinstance(hold, Mapping):
        if held := [f"{hold[t]:.3g} against {t}" for t in hidden if t in hold]:
            rest = ", the others free" * (in_pairs or any(t not in hold for t in live))
            notes.append(f"Slice{plural} at {', '.join(held)}{rest}.")
    elif hold and (hidden or in_pairs):
        level = "the max-min value" if hold == "max-min" else f"{hold:.3g}"
        notes.append(f"Slice{plural}: other exponents held at {level}.")
    if not notes and (live or in_pairs):
        notes.append(f"Projection{plural}: other exponents free.")
    if missed := sum(not p.polytope.contains(held_values(p, axes, hold)) for p in parts):
        notes.append("It is empty." if len(parts) == 1 else f"It is empty for {missed} of them.")
    if len(parts) == 1 and parts[0].axes:
        bound = "at least " * (parts[0].gap > 0)
        notes.append(f"Max-min {bound}{parts[0].max_min:.3g} {parts[0].unit}.")
    if unbounded:
        notes.append(f"Unbounded against {_listed(unbounded)}.")
    if flat:
        notes.append(f"Always 0 against {_listed(flat)}.")
    if gap := max(part.gap for part in parts):
        notes.append(f"Inner and outer bounds, within a gap of {gap:.2g}.")
    return notes


def _listed(names: Sequence[str]) -> str:
    return ", ".join(names) if len(names) <= 4 else f"{len(names)} other hypotheses"
