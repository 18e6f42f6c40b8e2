"""A policy in words."""

from __future__ import annotations

from typing import TYPE_CHECKING

from regionlab.support.spelling import spelt
from regionlab.support.text import cut_short

if TYPE_CHECKING:
    from regionlab.model.policy import Policy

# Past these, a policy is summed up unless it is asked for in full.
MAX_POLICY_ENTRIES = 24
MAX_POLICY_CHARACTERS = 1500
# A conic solver leaves up to about this share of the slots idle for no reason.
NEGLIGIBLE_IDLING = 1e-7


def sampling_summary(policy: Policy) -> str:
    """The commonest selections and the share of all slots that each takes, on one line."""
    if hasattr(policy, "policies"):  # One for each state has no shares of its own.
        return policy._summary()
    rates = policy.selection_rates()
    ranked = sorted(rates, key=lambda selection: (-round(rates[selection], 12), selection))
    entries = [f"{' + '.join(policy.model.source_names(s))}: {rates[s]:.3g}" for s in ranked]
    idle = policy.idle_share()
    idling = [f"idle: {idle:.3g}"] if idle is not None and idle > NEGLIGIBLE_IDLING else []
    return ", ".join(cut_short(entries, full=False) + idling) or "idle: 1"


def sampling_summaries(policy: Policy) -> list[str]:
    """`sampling_summary`, with a line for each state if there is a policy for each."""
    if not hasattr(policy, "policies"):
        return [sampling_summary(policy)]
    return [f"if {state}: {sampling_summary(own)}" for state, own in policy.policies.items()]


def spelt_out(policy: Policy) -> str:
    return "\n".join(policy.rules_in_words()) or "idle"


def policy_lines(policy: Policy, full: bool) -> list[str]:
    text = spelt_out(policy)
    if full or (len(policy.to_json()) <= MAX_POLICY_ENTRIES and len(text) <= MAX_POLICY_CHARACTERS):
        return ["Policy, as shares of all slots:", *(f"  {line}" for line in text.splitlines())]
    spelt_by = spelt(python="printing the policy", flag="--full")
    return [f"Policy, summed up ({spelt_by} spells it out): {sampling_summary(policy)}"]
