"""The states of each hypothesis, as a model is given them. One state is true for a whole test."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from regionlab.model import values
from regionlab.model.values import distribution
from regionlab.support.errors import InputError, located, unknown

# The share of each state, by name. They sum to 1.
Shares = dict[str, float]


def shares_by_hypothesis(hypotheses: Sequence[str], given: Any) -> dict[str, Shares]:
    """In the order of `hypotheses`. One that is left out has one state, of its own name."""
    found = {name: {name: 1.0} for name in hypotheses}
    if given is None:
        return found
    if not isinstance(given, Mapping):
        raise InputError('states: give them by hypothesis, such as leak = ["drip", "burst"].')
    for hypothesis, states in given.items():
        with located("states"):
            if str(hypothesis) not in found:
                raise unknown("hypothesis", hypothesis, hypotheses)
        found[str(hypothesis)] = _shares(f"states.{hypothesis}", states)
    _require_distinct(found)
    return found


def as_stated(by_hypothesis: Mapping[str, Shares]) -> dict[str, list[str] | Shares]:
    """The shortest argument that `shares_by_hypothesis` turns into this."""
    return {
        hypothesis: list(shares) if len(set(shares.values())) == 1 else dict(shares)
        for hypothesis, shares in by_hypothesis.items()
        if list(shares) != [hypothesis]
    }


def shares_by_state(stated: Mapping[str, list[str] | Shares]) -> Shares:
    """The shares in `as_stated`, as a file keeps them."""
    return {name: own[name] for own in stated.values() if isinstance(own, dict) for name in own}


def with_shares(states: Any, shares: Mapping[str, Any]) -> Any:
    """A file's lists of states, each joined to its entries in the table of shares."""
    if not shares:
        return states
    joined, unused = {}, dict(shares)
    for hypothesis, own in states.items() if isinstance(states, Mapping) else ():
        is_covered = isinstance(own, list) and all(str(name) in unused for name in own)
        joined[hypothesis] = {name: unused.pop(str(name)) for name in own} if is_covered else own
    if unused:
        raise InputError(
            f"shares: {next(iter(unused))!r} cannot be used. Give a share to every state in a "
            "hypothesis's list under [states], or to none."
        )
    return joined


def _shares(field: str, given: Any) -> Shares:
    has_shares = isinstance(given, Mapping)
    names = values.ordered_names(field, list(given) if has_shares else given)
    if not names:
        raise InputError(f"{field}: the list is empty. Name a state, or leave this line out.")
    shares = np.ones(len(names))
    if has_shares:
        shares = distribution(field, values.positive(field, [*given.values()], dimensions=(1,)))
    if np.ptp(shares) == 0:
        return dict.fromkeys(names, 1 / len(names))
    return dict(zip(names, shares.tolist(), strict=True))


def _require_distinct(by_hypothesis: Mapping[str, Shares]) -> None:
    """Reports and options name a state by itself, so no other hypothesis may use its name."""
    owners = {hypothesis: hypothesis for hypothesis in by_hypothesis}
    for hypothesis, shares in by_hypothesis.items():
        for state in shares:
            if owners.setdefault(state, hypothesis) != hypothesis:
                raise InputError(
                    f"states.{hypothesis}: the name {state!r} belongs to {owners[state]!r} too. "
                    f"Give each state a name of its own, such as {f'{hypothesis} {state}'!r}."
                )
