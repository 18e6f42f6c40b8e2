"""A policy in words."""

from collections import defaultdict

from regionlab.geometry.polytope import ACCURACY
from regionlab.model.policy import FrequencyPolicy, Policy, PriorityPolicy
from regionlab.output.text import cut_short, number

# Past these, a policy is summed up unless it is asked for in full.
MAX_POLICY_ENTRIES = 24
MAX_POLICY_CHARACTERS = 1500


def sampling_summary(policy: Policy) -> str:
    """The commonest selections and the share of all slots that each takes, on one line."""
    rates = policy.selection_rates()
    ranked = sorted(rates, key=lambda selection: (-round(rates[selection], 12), selection))
    entries = [f"{' + '.join(policy.model.source_names(s))}: {rates[s]:.3g}" for s in ranked]
    idle = 1 - sum(rates.values())
    # A priority order's rates are per source, and add up to no share of the slots.
    idling = (
        [f"idle: {idle:.3g}"] if isinstance(policy, FrequencyPolicy) and idle > ACCURACY else []
    )
    return ", ".join(cut_short(entries, full=False) + idling) or "idle: 1"


def spelt_out(policy: Policy) -> str:
    if isinstance(policy, PriorityPolicy):
        most = policy.model.max_sources
        lines = [
            f"with probability {number(order.probability)}, the first {most} that are up of "
            + " > ".join(order.priority)
            for order in policy.orders
        ]
    else:
        assert isinstance(policy, FrequencyPolicy)
        by_set = defaultdict(list)
        for choice in policy.choices:
            selected = f"{' + '.join(choice.select)}: {number(choice.frequency)}"
            by_set[choice.available].append(selected)
        lines = [f"while {{{', '.join(up)}}} up, {', '.join(row)}" for up, row in by_set.items()]
    return "\n".join(lines) or "idle"


def policy_lines(policy: Policy, full: bool) -> list[str]:
    text = spelt_out(policy)
    if full or (len(policy.to_json()) <= MAX_POLICY_ENTRIES and len(text) <= MAX_POLICY_CHARACTERS):
        return ["Policy, as shares of all slots:", *(f"  {line}" for line in text.splitlines())]
    return [f"Policy, summed up (--full spells it out): {sampling_summary(policy)}"]
