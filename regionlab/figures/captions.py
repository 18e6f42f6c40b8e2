"""The words on a panel: policies in brief, and what has been projected, held or left out."""

from collections import defaultdict
from collections.abc import Mapping, Sequence

from regionlab.figures.style import shorten
from regionlab.figures.views import View, reach, rivals, whole_of
from regionlab.model.policy import Policy, PriorityPolicy
from regionlab.model.premises import Premises
from regionlab.region.named_polytope import NamedPolytope
from regionlab.region.result import SubRegion
from regionlab.region.views import Hold
from regionlab.support.text import short_list

MAX_POLICY_LINES = 4
LONGEST_SOURCE_NAME = 18
LONGEST_REMARK = 145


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
    parts: Sequence[NamedPolytope],
    axes: Sequence[str],
    hold: Hold,
    drawn: Sequence[Sequence[View | None]],
    *,
    in_pairs: bool,
) -> list[str]:
    """`drawn` has, for each part that was just drawn, its view in each cell."""
    notes = _view_notes(parts, axes, hold, in_pairs)
    if missed := sum(not any(views) for views in drawn):
        notes.append("It is empty." if len(parts) == 1 else f"It is empty for {missed} of them.")
    if len(parts) == 1 and (whole := whole_of(parts[0])) and whole.axes:
        bound = "at least " * (whole.gap > 0)
        notes.append(f"Max-min {bound}{whole.max_min:.3g} {whole.unit}".rstrip() + ".")
    if unbounded := [t for t in rivals(parts) if all(t in part.unbounded for part in parts)]:
        notes.append(f"Unbounded against {_listed(unbounded)}.")
    flat_by_part = [set(part.flat) for part in parts]
    if flat := [t for t in rivals(parts) if all(t in names for names in flat_by_part)]:
        notes.append(f"Always 0 {'against' if parts[0].unit else 'on'} {_listed(flat)}.")
    gaps = [view.gap for views in drawn for view in views if view]
    if gap := max(gaps + [part.gap for part in parts[len(drawn) :]], default=0):
        notes.append(f"Inner and outer bounds, within a gap of {gap:.2g}.")
    return notes


def standing_remarks(parts: Sequence[NamedPolytope]) -> list[str]:
    """What a reader must know of the problem behind any panel of these parts."""
    return remarks_on([part.premises for part in parts if part.premises])


def remarks_on(premises: Sequence[Premises]) -> list[str]:
    """Constraints are spelt out only if they are the same wherever there are any."""
    distinct = list(dict.fromkeys(premises))
    if len({tuple(each.constraints) for each in distinct if each.constraints}) > 1:
        distinct = [Premises(each.model) for each in distinct]
    lines = dict.fromkeys(line for each in distinct for line in each.brief_lines())
    return [shorten(line, LONGEST_REMARK) for line in lines]


def _view_notes(
    parts: Sequence[NamedPolytope], axes: Sequence[str], hold: Hold, in_pairs: bool
) -> list[str]:
    """Whether the panel is a projection or a slice, counting what the parts were taken as."""
    hidden = [truth for truth in rivals(parts) if truth not in axes]
    taken = [part for part in parts if isinstance(part, SubRegion)]
    if len({tuple(part.held.items()) for part in taken}) > 1:
        return ["Not all are sliced at the same exponents."]
    held = dict(taken[0].held) if taken else {}
    if isinstance(hold, Mapping):
        held |= {truth: hold[truth] for truth in hidden if truth in hold}
    elif hold and (hidden or in_pairs):
        level = "the max-min value" if hold == "max-min" else f"{hold:.3g}"
        besides = f", and {_levels(held)}" if held else ""
        return [f"Slice{'s' * in_pairs}: other exponents held at {level}{besides}."]
    is_projected = (
        in_pairs
        or any(part.given_up for part in taken)
        or any(truth not in held and reach(parts, truth) > 0 for truth in hidden)
    )
    if held:
        return [f"Slice{'s' * in_pairs} at {_levels(held)}{', the others free' * is_projected}."]
    others = "exponents" if parts[0].unit else "axes"
    return [f"Projection{'s' * in_pairs}: other {others} free."] if is_projected else []


def _levels(held: Mapping[str, float]) -> str:
    if len(levels := {f"{level:.3g}" for level in held.values()}) == 1:
        return f"{levels.pop()} against {_listed(list(held))}"
    return short_list(f"{level:.3g} against {truth}" for truth, level in held.items())


def _listed(names: Sequence[str]) -> str:
    return ", ".join(names) if len(names) <= 4 else f"{len(names)} other hypotheses"
