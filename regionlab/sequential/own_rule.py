"""A user's Python function as a sampling rule. It runs in the same loops, uncompiled."""

from __future__ import annotations

from collections.abc import Callable, Iterable
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

import numpy as np

from regionlab.model.coordinates import selections_within
from regionlab.model.model import Model, Selection
from regionlab.model.values import Floats
from regionlab.sequential.sampling.actions import action_tables
from regionlab.sequential.sampling.sampler import SKIPPED, Sampler, Situation, Stage
from regionlab.sequential.states import mixed
from regionlab.sequential.stopping import leader_of
from regionlab.support.errors import InputError, located

if TYPE_CHECKING:
    from regionlab.sequential.procedure import SequentialTest

NANOSECONDS_A_SLOT = 40_000


@dataclass(frozen=True, eq=False)
class Evidence:
    """What a sampling rule of your own is told at the start of a slot.

    The rule is a function from this to the sources to read: a name, several names, or none. Give
    it to `design` or `simulate` as `rule=`.

    Attributes:
        model: The model. Arrays are in the order of its hypotheses.
        scores: Each hypothesis's log-likelihood in nats, plus the log of its prior if the test
            has one, less the largest.
        leader: The hypothesis with the highest score.
        state_scores: Likewise for each state, with the log of its share added.
        available: The sources that are up, have readings left, and fit under any cap.
        slots: How many slots have passed.
        random: Draw from this, so that one seed gives one result.

    Examples:
        >>> import regionlab as rl
        >>> def rule(evidence):
        ...     return "swab" if evidence.leader == "viral" or evidence.slots % 2 else "culture"
        >>> rl.design(rl.load("chernoff"), 0.1, rule=rule, trials=20).achieved
        True
    """

    model: Model
    scores: Floats
    leader: str
    state_scores: Floats
    available: tuple[str, ...]
    slots: int
    random: np.random.Generator
    _used: Floats

    @property
    def posterior(self) -> Floats:
        """The probability of each hypothesis, from the test's prior or else a uniform one."""
        return np.exp(self.scores - np.logaddexp.reduce(self.scores))

    @property
    def readings(self) -> dict[str, int]:
        """How often each source has been read."""
        return dict(zip(self.model.sources, map(int, self._used), strict=True))

    @property
    def spent(self) -> dict[str, float]:
        """What each budget has been charged so far."""
        return dict(zip(self.model.budgets, self.model.spending(self._used).tolist(), strict=True))


OwnRule = Callable[[Evidence], str | Iterable[str] | None]


class _Caller:
    """Asks the function, and checks its answer against the model's actions."""

    def __init__(self, model: Model, rule: OwnRule) -> None:
        self._model, self._rule = model, rule
        self.parts = action_tables(model)[1]
        self._numbers = {part.members: number for number, part in enumerate(self.parts)}

    def take(
        self,
        tables: None,
        scratch: None,
        worth: Floats,
        state: Situation,
        random: Any,
        planned: int,
    ) -> int:
        model, up = self._model, tuple(np.flatnonzero(state.up).tolist())
        scores = mixed(model, state.scores)
        leader, top = model.hypotheses[leader_of(scores)], scores.max()
        standing = scores - top, leader, state.scores - top
        available, used = model.source_names(up), state.used.copy()
        answer = self._rule(Evidence(model, *standing, available, state.slots, random, used))
        with located("the rule's selection"):
            parts = model.selection_laws(self._checked(answer, up))
        state.chosen[: len(parts)] = [self._numbers[part.members] for part in parts]
        return len(parts)

    def _checked(self, answer: Any, up: Selection) -> Selection:
        model = self._model
        if not isinstance(answer, Iterable | None):
            raise InputError(f"{answer!r} names no source. Return a name, or a list of names.")
        names = [] if answer is None else [answer] if isinstance(answer, str) else list(answer)
        selection = model.selection(names)
        if not set(selection) <= set(up):
            raise InputError(
                f"{names} are not all available now. Choose among `evidence.available`."
            )
        if model.max_sources is None:
            is_action = not selection or selection in selections_within(model, up)
        else:
            is_action = len(selection) <= model.max_sources
        if not is_action:
            raise InputError(f"no action reads {names} in one slot. Keep to the model's actions.")
        return selection


def own_sampler(test: SequentialTest, rule: OwnRule) -> Sampler:
    caller = _Caller(test.model, rule)
    return Sampler(
        assess=SKIPPED,
        take=Stage(caller.take),
        parts=caller.parts,
        nanoseconds=NANOSECONDS_A_SLOT + 1000 * len(test.model.states),
        is_compiled=False,
    )
