"""Running a test on real readings, one slot at a time."""

import math
from collections import Counter
from collections.abc import Callable, Iterable, Mapping, Sequence
from typing import Any

import numpy as np

from regionlab.model.model import Selection
from regionlab.model.values import Bools, Floats, Ints
from regionlab.sequential import saving, stopping
from regionlab.sequential.catalogue import follows_policies
from regionlab.sequential.own_rule import OwnRule
from regionlab.sequential.running import outages
from regionlab.sequential.sampler import Sampler, Situation
from regionlab.sequential.simulator.runs import whole_number, whole_seed
from regionlab.support.errors import InputError, located
from regionlab.support.files import PathLike, finite_or_none, read_json, write_file


class LiveTest:
    """In each slot, `select` the sources to sample and then `observe` their readings.

    Args:
        test: A result of `design` or `simulate`, or a `SequentialTest`.
        seed: For the rule's own random choices. By default they differ from run to run.

    Attributes:
        decision: The declared hypothesis, or None.
        slots: How many have begun.
        selections: How often each source was selected, or read unasked.
        pending: The sources whose readings are awaited.

    Examples:
        >>> import regionlab as rl
        >>> live = rl.LiveTest(rl.design_test(rl.load("chernoff"), 0.01))
        >>> results = {"swab": 1, "culture": 0}
        >>> while not live.finished:
        ...     decision = live.observe({name: results[name] for name in live.select()})
        >>> decision
        'viral'
    """

    def __init__(self, test: Any, *, seed: int | np.random.Generator | None = None) -> None:
        self.test = saving.the_test_of(test)
        self.model = self.test.model
        self.decision: str | None = None
        self.slots = 0
        self.selections: Counter[str] = Counter()
        self.pending: tuple[str, ...] = ()
        self._withdrawn: set[str] = set()
        # The sources that were up in the last slot, and in how many slots on end before it.
        self._last_up: Selection | None = None
        self._repeats = 0
        self._scores = self.test.first_scores
        self._random = np.random.default_rng(None if seed is None else whole_seed(seed))

    @property
    def leader(self) -> str:
        """The likeliest hypothesis, counting the test's prior if it has one."""
        return self.model.hypotheses[stopping.leader_of(self._scores)]

    @property
    def lead(self) -> float:
        """How many nats the leader is ahead of the next hypothesis."""
        return float(stopping.leads_of(self._scores))

    @property
    def log_likelihoods(self) -> dict[str, float]:
        """Relative to the likeliest hypothesis. One that is ruled out has −inf."""
        logs = self._scores - self.test.first_scores
        return dict(zip(self.model.hypotheses, (logs - logs.max()).tolist(), strict=True))

    @property
    def undecided(self) -> bool:
        """Whether the test has ended without a decision: the readings left cannot give one."""
        if not self._can_run_out() or self.decision is not None or self.pending:
            return False
        if not self.slots and self._left().any():
            return False
        leader, tables = stopping.leader_of(self._scores), self.test.stopping_with_limits
        return bool(stopping.is_hopeless(tables, self._scores, leader, self._left()))

    @property
    def finished(self) -> bool:
        """Whether the test has declared a hypothesis or ended undecided."""
        return self.decision is not None or self.undecided

    def select(self, available: Iterable[str] | None = None) -> tuple[str, ...]:
        """Begin a slot, and give the sources to read in it. To keep a budget, it may give none.

        Args:
            available: The sources that are up. Leave it out if any can be read at will.
        """
        self._require_unfinished()
        if self.pending:
            raise InputError(
                f"the readings of {list(self.pending)} are awaited. Observe them first."
            )
        up = self._sources_up(available) & (self._left() > 0)
        members = tuple(np.flatnonzero(up).tolist())
        repeats = self._repeats + 1 if members == self._last_up else 0
        is_at_will = available is None and self._reads_any_few()
        as_modelled = not (is_at_will or self._can_run_out()) and outages.is_as_modelled(
            self.model.availability, up, repeats
        )
        leader = stopping.leader_of(self._scores)
        state = Situation(self._scores, leader, up, self._used(), self.slots, as_modelled)
        self.pending = self.model.source_names(self._selection(self.test.sampler, state))
        self.slots, self._last_up, self._repeats = self.slots + 1, members, repeats
        self.selections.update(self.pending)
        return self.pending

    def observe(self, readings: Mapping[str, Any]) -> str | None:
        """End the slot. After an error the state is as it was.

        Args:
            readings: By source, an outcome's name or a number. A measurement is put in its bin.
                None or NaN means that no reading came. Each selected source needs an entry.
                Readings that were not asked for count too, with or without a `select` before.

        Returns:
            The declared hypothesis. With None, go on unless `undecided` is true.
        """
        self._require_unfinished()
        if not isinstance(readings, Mapping) or not set(readings) >= set(self.pending):
            raise InputError(
                f"the selected sources are {list(self.pending)}. "
                "Give a mapping with one reading for each of them."
            )
        arrived = {name: value for name, value in readings.items() if not _is_missing(value)}
        self.model.selection(list(readings))
        unasked = [name for name in arrived if name not in self.pending]
        self._require_readings_left(unasked)
        scores = self._scores + self._log_likelihoods(arrived)
        if scores.max() == -np.inf:
            raise InputError(
                f"no hypothesis allows the readings {dict(readings)} along with the earlier ones. "
                "Correct them, give None for a faulty one, or mend the model."
            )
        self.selections.update(unasked)
        self._scores, self.pending = scores - scores.max(), ()
        self.decision = self._declared() if self.selections or self.slots else None
        return self.decision

    def withdraw(self, sources: Iterable[str]) -> None:
        """Say that these sources can give no more readings in this test. It may end undecided."""
        names = [sources] if isinstance(sources, str) else list(sources)
        self._withdrawn.update(self.model.source_names(self.model.selection(names)))

    def to_json(self) -> dict[str, Any]:
        """The whole state, with the model and the rules."""
        generator = self._random.bit_generator.state["state"]
        last_up = None if self._last_up is None else sorted(self.model.source_names(self._last_up))
        return saving.stored_test(self.test, saving.LIVE_FORMATS[-1]) | {
            "scores": [*map(finite_or_none, self._scores)],
            "slots": self.slots,
            "selections": dict(self.selections),
            "pending": list(self.pending),
            "withdrawn": sorted(self._withdrawn),
            "last_available": last_up,
            "repeats": self._repeats,
            "decision": self.decision,
            # As text, because other JSON readers round integers of this size.
            "random": {key: str(number) for key, number in generator.items()},
        }

    def save(self, path: PathLike) -> None:
        """Write the whole state as JSON."""
        write_file(path, saving.json_text(self.to_json()))

    @classmethod
    def load(
        cls, path: PathLike, *, rule: OwnRule | None = None, seed: int | None = None
    ) -> "LiveTest":
        """Start a saved test, or resume a saved live test exactly as it would have gone on.

        Args:
            path: A file from `design`, `save_test` or `LiveTest.save`.
            rule: The function, if the test was saved with a rule of your own.
            seed: For a test that has not begun. A resumed one keeps its random state.
        """
        document = read_json(path)
        with located(path):
            return cls.from_json(document, rule=rule, seed=seed)

    @classmethod
    def from_json(
        cls, document: Any, *, rule: OwnRule | None = None, seed: int | None = None
    ) -> "LiveTest":
        """As `load`, from the file's content."""
        live = cls(saving.restored_test(document, rule), seed=seed)
        if document["format"] in saving.LIVE_FORMATS:
            with saving.refusing_damage():
                live._restore(document)
        return live

    def __repr__(self) -> str:
        state = f"{self.leader!r} leads by {self.lead:.3g} nats"
        if self.finished:
            state = f"undecided, {state}" if self.undecided else f"{self.decision!r} declared"
        return f"<LiveTest after {self.slots} slots: {state}>"

    def _restore(self, document: Mapping[str, Any]) -> None:
        model = self.model
        key = "log_likelihoods" if document["format"] == saving.LIVE_FORMATS[0] else "scores"
        scores = np.array([-np.inf if score is None else float(score) for score in document[key]])
        if scores.shape != self._scores.shape or not np.isfinite(scores.max()):
            raise InputError(f"{key}: give one for each hypothesis, not all null.")
        self._scores, self.slots = scores, whole_number("slots", document["slots"], 0)
        model.selection(list(document["selections"]))
        for name, count in document["selections"].items():
            self.selections[name] = whole_number(f"selections.{name}", count, 0)
        self.pending = model.source_names(model.selection(document["pending"]))
        self.withdraw(document.get("withdrawn", []))
        if document.get("last_available") is not None:
            self._last_up = model.selection(document["last_available"])
            self._repeats = whole_number("repeats", document["repeats"], 0)
        if document["decision"] is not None:
            self.decision = model.hypotheses[model.hypothesis_index(document["decision"])]
            if not self.test.guesses and self.decision != self._declared():
                raise InputError(
                    f"decision: the saved {key} do not declare {self.decision!r}. "
                    "Use a copy that was not edited."
                )
        generator = {key: int(number) for key, number in document["random"].items()}
        self._random.bit_generator.state = {**self._random.bit_generator.state, "state": generator}

    def _require_unfinished(self) -> None:
        if self.decision is not None:
            raise InputError(f"this test has declared {self.decision!r}. Start a new one.")
        if self.undecided:
            raise InputError(
                f"this test has ended undecided, with {self.leader!r} {self.lead:.3g} nats ahead: "
                "the readings that are left cannot decide. Loop while not `live.finished`."
            )

    def _require_readings_left(self, names: Sequence[str]) -> None:
        for name in names:
            if self.selections[name] >= (
                most := self.model.readings[self.model.source_index(name)]
            ):
                raise InputError(
                    f"{name!r} has given the {most:g} reading(s) that the model allows in one "
                    "test. Another would not be new evidence, so leave it out."
                )

    def _used(self) -> Floats:
        return np.array([self.selections[name] for name in self.model.sources], dtype=float)

    def _left(self) -> Floats:
        left = self.model.readings - self._used()
        left[[*map(self.model.source_index, self._withdrawn)]] = 0
        return left

    def _can_run_out(self) -> bool:
        return self.model.limits_readings or bool(self._withdrawn)

    def _reads_any_few(self) -> bool:
        """Whether the rule takes the best few of what is up, so that more up is never worse."""
        return self.model.has_priority_policies and not self.test.sampler.policies

    def _sources_up(self, available: Iterable[str] | None) -> Bools:
        """A policy may idle in a set that is seldom up, and a listed action may be too dear with
        all its sources. So where any source can be read, a set is drawn as the model expects."""
        model = self.model
        if available is not None:
            return np.isin(np.arange(len(model.sources)), model.selection(available))
        is_free = self._reads_any_few() or self._can_run_out() or not self.test.sampler.is_compiled
        if is_free or (model.availability.chances == 1).all():
            return np.ones(len(model.sources), dtype=bool)
        return outages.drawn_set(model.availability, self._random)

    def _selection(self, sampler: Sampler, state: Situation) -> Selection:
        rule = sampler.arguments()
        if sampler.policies:
            policy = sampler.policies[sampler.loop(_policy_choice)(rule, state, self._random)]
            options = policy.selections_when(tuple(np.flatnonzero(state.up).tolist()))
            if self._gives_up_policy(options, state) and self.test.sampler_for_any_set:
                return self._selection(self.test.sampler_for_any_set, state)
            cumulative = np.cumsum([probability for _, probability in options])
            position = int(np.searchsorted(cumulative, self._random.random(), side="right"))
            return options[position][0] if position < len(options) else ()
        chosen = np.zeros(len(state.up), dtype=np.int64)
        count = max(sampler.loop(_part_choice)(rule, state, self._random, chosen), 0)
        return tuple(sorted(j for part in chosen[:count] for j in sampler.parts[part].members))

    def _gives_up_policy(self, options: list[tuple[Selection, float]], state: Situation) -> bool:
        """A policy was made for the model's outages. Under others it may never end the test."""
        if state.as_modelled or self.test.guesses:
            return False
        is_stuck = not any(selection and chance for selection, chance in options)
        return is_stuck or bool(self._withdrawn) or not follows_policies(self.test.rule)

    def _log_likelihoods(self, arrived: Mapping[str, Any]) -> Floats:
        model, total = self.model, np.zeros(len(self._scores))
        for part in model.selection_laws(model.selection(list(arrived))):
            given = [arrived[name] for name in model.source_names(part.members)]
            total += self.test.weight_of(part) * model.log_likelihoods(part, given)
        return total

    def _declared(self) -> str | None:
        names, scores = self.model.hypotheses, self._scores
        if self.test.guesses:
            return names[int(self._random.random() * len(names))]
        declared = stopping.verdict(self.test.stopping, scores, stopping.leader_of(scores))
        return None if declared == stopping.UNFINISHED else names[declared]


def _is_missing(value: Any) -> bool:
    return value is None or (isinstance(value, float | np.floating) and math.isnan(value))


def _policy_choice(
    assess: Callable[..., Any], plan: Callable[..., Any], take: Callable[..., Any]
) -> Callable[..., int]:
    def choose_policy(rule: Any, state: Situation, random: Any) -> int:
        return int(plan(rule[2], rule[3], assess(rule[0], rule[1], state), state, random))

    return choose_policy


def _part_choice(
    assess: Callable[..., Any], plan: Callable[..., Any], take: Callable[..., Any]
) -> Callable[..., int]:
    def choose_parts(rule: Any, state: Situation, random: Any, chosen: Ints) -> int:
        planned = plan(rule[2], rule[3], assess(rule[0], rule[1], state), state, random)
        return int(take(rule[4], rule[5], planned, state, random, chosen))

    return choose_parts
