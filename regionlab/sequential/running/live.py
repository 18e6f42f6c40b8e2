"""Running a test on real readings, one slot at a time."""

from collections import Counter
from collections.abc import Iterable, Mapping
from typing import Any

import numpy as np

from regionlab.model.availability import Availability, IndependentAvailability
from regionlab.model.cells import EMPTY, NO_EVIDENCE, ModelCells, with_new_raters
from regionlab.model.coordinates import observable_set
from regionlab.model.values import Bools, Floats, count, number, whole_seed
from regionlab.sequential import saving, stopping
from regionlab.sequential.catalogue import OwnRule, follows_policies
from regionlab.sequential.limits import count_left, spent
from regionlab.sequential.running.groups import group_records
from regionlab.sequential.running.slots import select_once
from regionlab.sequential.sampling.sampler import UNLISTED, Situation
from regionlab.sequential.states import mixed
from regionlab.support.errors import InputError, located, require_type
from regionlab.support.files import PathLike, read_json, strict_json
from regionlab.tables.text import tidy

# A source that stays up, or down, for longer than this chance allows is not as the model says.
IMPLAUSIBLE = 1e-6
THE_CASE = np.zeros(1, dtype=np.int64)


class LiveTest:
    """In each slot, `select` the sources to sample and then `observe` their readings.

    Args:
        test: A result of `design` or `simulate`, or a `SequentialTest`.
        seed: For the rule's own random choices. By default they differ from run to run.

    Attributes:
        decision: The declared hypothesis, or None.
        slots: How many have begun.
        pending: The sources whose readings are awaited.
        ignored: By name, how many values gave no evidence, or belonged to no source.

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
        self.pending: tuple[str, ...] = ()
        self.ignored: Counter[str] = Counter()
        self._cells = ModelCells(self.model)
        # Under known laws an impossible value is a fault to mend. Real cases are full of them.
        self._knows_laws = not self.model.estimate and "errors" not in (self.test.promise or {})
        self._withdrawn: set[str] = set()
        # By source: its readings; for how many slots on end it has been up, or less than 0 for
        # down; and what the pace has charged for it.
        self._used, self._streaks, self._account = np.zeros((3, len(self.model.sources)))
        self._groups = group_records(self.test, self.model.readings, 1)
        self._scores = self.test.first_scores
        self._random = np.random.default_rng(None if seed is None else whole_seed(seed))
        self._take_stock()

    @property
    def selections(self) -> Counter[str]:
        """How often each source was selected, or read unasked."""
        return Counter(self._by_name(self._used.astype(int)))

    @property
    def leader(self) -> str:
        """The likeliest hypothesis, counting the test's prior if it has one."""
        return self.model.hypotheses[stopping.leader_of(mixed(self.model, self._scores))]

    @property
    def lead(self) -> float:
        """How many nats the leader is ahead of the next hypothesis."""
        return float(stopping.leads_of(mixed(self.model, self._scores)))

    @property
    def log_likelihoods(self) -> dict[str, float]:
        """Relative to the likeliest hypothesis. One that is ruled out has −inf."""
        logs = mixed(self.model, self._scores) - self.test.log_prior
        return dict(zip(self.model.hypotheses, (logs - logs.max()).tolist(), strict=True))

    @property
    def undecided(self) -> bool:
        """Whether the test has ended without a decision: nothing that the model's limits, the
        deadline and the caps still allow could give one."""
        return self._is_hopeless and self.decision is None and not self.pending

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
            raise InputError(f"the readings of {[*self.pending]} are awaited. Observe them first.")
        up, as_modelled = self._sources_up(available)
        streaks = np.where(up, np.maximum(self._streaks, 0) + 1, np.minimum(self._streaks, 0) - 1)
        as_modelled &= _is_plausible(self.model.availability, streaks, self._left > 0)
        self.pending = self.model.source_names(self._choose(up, as_modelled))
        self.slots, self._streaks = self.slots + 1, streaks
        self._take_stock()
        return self.pending

    def observe(self, readings: Mapping[str, Any]) -> str | None:
        """End the slot. After an error the state is as it was.

        Args:
            readings: By source, an outcome's name or a number. A measurement is put in its bin.
                It is read as a table's cell is, so None or NaN means that no reading came. Each
                selected source needs an entry.
                Readings that were not asked for count too, with or without a `select` before.

        Returns:
            The declared hypothesis. With None, go on unless `undecided` is true.
        """
        if self.undecided and isinstance(readings, Mapping) and not readings:
            return None  # The last slot was idle.
        self._require_unfinished()
        require_type("readings", readings, Mapping, "Give one for each selected source, by name.")
        values, ignored = self._encoded(readings)
        is_unasked = ~np.isnan(values)
        is_blank = bool(self.pending) and not is_unasked.any()
        values[values == NO_EVIDENCE] = EMPTY
        is_unasked[list(self.model.selection(self.pending))] = False
        used = self._used + is_unasked
        if is_unasked.any():
            self._require_within_limits(used, is_unasked)
        scores = self._scores + self._evidence(used, values)
        if scores.max() == -np.inf and self._knows_laws:
            raise InputError(
                f"no hypothesis allows the readings {dict(readings)} along with the earlier ones. "
                "Correct them, give None for a faulty one, or mend the model."
            )
        if scores.max() == -np.inf:
            ignored += self.model.source_names(np.flatnonzero(~np.isnan(values)))
            scores, values[:] = self._scores, EMPTY
        for group in self._groups:
            group.keep(THE_CASE, used[None, group.members], values[None, group.members])
        self._scores, self._used, self.pending = scores - scores.max(), used, ()
        self.ignored.update(ignored)
        # A promise on cases does not cover a decision by the prior alone, from empty cells.
        if (used.any() or self.slots) and (self._knows_laws or not is_blank):
            self.decision = self._declared()
        self._take_stock()
        return self.decision

    def withdraw(self, sources: Iterable[str]) -> None:
        """Say that these sources can give no more readings in this test. It may end undecided."""
        self._withdrawn.update(self._sources_named(sources).values())
        self._take_stock()

    def to_json(self) -> dict[str, Any]:
        """The whole state, with the model and the rules."""
        generator = self._random.bit_generator.state["state"]
        return saving.stored_test(self.test, saving.LIVE_FORMATS[-1]) | {
            "scores": strict_json(self._scores),
            "slots": self.slots,
            "selections": dict(self.selections),
            "ignored": dict(self.ignored),
            "pending": list(self.pending),
            "withdrawn": sorted(self._withdrawn),
            "streaks": self._by_name(self._streaks),
            "account": self._by_name(self._account),
            "draws": {k: v for group in self._groups for k, v in group.to_json().items()},
            "decision": self.decision,
            # As text, because other JSON readers round integers of this size.
            "random": {key: str(number) for key, number in generator.items()},
        }

    def save(self, path: PathLike) -> None:
        """Write the whole state as JSON."""
        saving.write_json(path, self.to_json())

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
            raise InputError(f"{key}: give one for each hypothesis or state, not all null.")
        self._scores, self.slots = scores, count("slots", document["slots"], least=0)
        used = {name: count(name, n, least=0) for name, n in document["selections"].items()}
        by_name = used, document.get("streaks", {}), document.get("account", {})
        self._used, self._streaks, self._account = map(self._by_position, by_name)
        for name, times in document.get("ignored", {}).items():
            self.ignored[name] = count(f"ignored.{name}", times)
        self.pending = model.source_names(model.selection(document["pending"]))
        self.withdraw(document.get("withdrawn", []))
        for group in self._groups:  # The first two formats did not keep the values that were read.
            read = {name: min(n - (name in self.pending), group.draws) for name, n in used.items()}
            group.restore(document.get("draws", {name: [None] * n for name, n in read.items()}))
        if document["decision"] is not None:
            self.decision = model.hypotheses[model.hypothesis_index(document["decision"])]
            if not self.test.guesses and self.decision != self._declared():
                raise InputError(
                    f"decision: the saved {key} do not declare {self.decision!r}. "
                    "Use a copy that was not edited."
                )
        generator = {key: int(number) for key, number in document["random"].items()}
        self._random.bit_generator.state = {**self._random.bit_generator.state, "state": generator}

    def _by_name(self, by_source: np.ndarray) -> dict[str, Any]:
        return {self.model.sources[j]: by_source[j].item() for j in np.flatnonzero(by_source)}

    def _by_position(self, by_name: Mapping[str, Any]) -> Floats:
        self.model.selection(list(by_name))
        return np.array([number(name, by_name.get(name, 0)) for name in self.model.sources])

    def _require_unfinished(self) -> None:
        if self.decision is not None:
            raise InputError(f"this test has declared {self.decision!r}. Start a new one.")
        if self.undecided:
            raise InputError(
                f"this test has ended undecided, with {self.leader!r} {self.lead:.3g} nats ahead: "
                "the readings that are left cannot decide. Loop while not `live.finished`."
            )

    def _require_within_limits(self, used: Floats, is_unasked: Bools) -> None:
        model = self.model
        for source in np.flatnonzero(is_unasked & (used > model.readings)):
            raise InputError(
                f"{model.sources[source]!r} has given the {model.readings[source]:g} reading(s) "
                "that the model allows in one test. Another would not be new evidence, so leave "
                "it out."
            )
        for row, name in enumerate(self.test.cap):
            if spent(self.test.limits.caps, row, used) > 1:
                raise InputError(f"unselected readings would pass the cap on {name!r}. Drop them.")

    def _take_stock(self) -> None:
        """Work out by source what is `_left`, and whether that can decide."""
        self._left, self._is_hopeless = np.array(self.model.readings), False
        if not self.test.is_limited and not self._withdrawn:
            return
        model, limits = self.model, self.test.limits
        self._left[[*map(model.source_index, self._withdrawn)]] = 0
        count_left(limits, self._left, self._used, self.slots, self._left)
        # Before the first slot, the prior may yet decide, or new raters may come.
        has_begun = self.slots or not (self._left.any() or "raters" in model.estimate)
        if has_begun and not self.pending:
            state = self._scores, stopping.leader_of(self._scores), self._used, self._left
            self._is_hopeless = bool(stopping.is_hopeless(self.test.stopping, limits, *state))

    def _sources_up(self, available: Iterable[str] | None) -> tuple[Bools, bool]:
        """The sources that are up, and whether the model's law of outages may have chosen them.

        Where any source can be read at will, more up is not always better: a policy may idle in a
        set that is seldom up, and a listed action may be too dear with all its sources. A set is
        then drawn as the model expects.
        """
        if available is not None:
            named = set(self._sources_named(available).values())
            return np.array([name in named for name in self.model.sources]), True
        model, sampler, outages = self.model, self.test.sampler, self.model.availability
        up = np.ones(len(model.sources), dtype=bool)
        takes_any_few = model.has_priority_policies and not sampler.policies
        if takes_any_few or model.limits_readings or self._withdrawn or not sampler.is_compiled:
            return up, False
        if (outages.chances == 1).all():
            return up, True
        if isinstance(outages, IndependentAvailability):
            return self._random.random(len(up)) < outages.chances, True
        return np.array(self._random.choice(outages.sets, p=outages.probabilities)), True

    def _choose(self, up: Bools, as_modelled: bool) -> list[int]:
        test, sampler = self.test, self.test.sampler_for_any_set
        if sampler.fallback and not as_modelled and not follows_policies(test.rule):
            sampler = sampler.fallback  # Its list of policies was only a short cut.
        before, left, leader = self._used.copy(), self._left, stopping.leader_of(self._scores)
        position = UNLISTED
        if sampler.sets is not None:
            seen = observable_set(self.model, tuple(np.flatnonzero(up).tolist()))
            if seen in sampler.sets.members:
                position = sampler.sets.members.index(seen)
        state = Situation(
            *(self._scores, leader, self.slots, self._used, left, not left.all()),
            *(up & (left > 0), position, as_modelled),
            expected=np.zeros(len(up) if test.pace and len(test.pace.loans) else 0),
            chosen=np.zeros(len(up), dtype=np.int64),
            account=self._account,
        )
        if not select_once(test, sampler, state, self._random):
            self._withdrawn.update(self.model.sources)
        return np.flatnonzero(self._used > before).tolist()

    def _sources_named(self, names: Iterable[Any]) -> dict[Any, str]:
        """The source that each name stands for, if any. A new rater becomes one of the test's."""
        require_type("sources", names, Iterable, "Give a list of names.")
        names = [names] if isinstance(names, str) else list(names)
        if new := sorted({tidy(name) for name in names if self._cells.is_new_rater(name)}):
            self.model = with_new_raters(self.model, new)
            self.test = self.test.replace(model=self.model, policies=None)
            self._cells = ModelCells(self.model)
            counts = np.pad([self._used, self._streaks, self._account], [(0, 0), (0, len(new))])
            self._used, self._streaks, self._account = counts
            self._take_stock()
        found = {name: self._cells.source_named(name) for name in names}
        if self._knows_laws:
            self.model.selection([source or name for name, source in found.items()])
        return {name: source for name, source in found.items() if source}

    def _encoded(self, readings: Mapping[str, Any]) -> tuple[Floats, list[str]]:
        """By source, a reading for its law, `EMPTY` or `NO_EVIDENCE`; and the names to ignore."""
        sources = self._sources_named(readings)
        if not set(sources.values()) >= set(self.pending):
            raise InputError(
                f"the selected sources are {list(self.pending)}. "
                "Give a mapping with one reading for each of them."
            )
        values = np.full(len(self.model.sources), EMPTY)
        for name, source in sources.items():
            with located(f"the reading of {name!r}"):
                reading = self._cells.of(source).read(readings[name], strict=self._knows_laws)
            values[self.model.source_index(source)] = reading
        strays = [str(name) for name in readings if name not in sources and tidy(readings[name])]
        return values, [*strays, *self.model.source_names(np.flatnonzero(values == NO_EVIDENCE))]

    def _evidence(self, used: Floats, values: Floats) -> Floats:
        total, is_fresh = np.zeros(len(self._scores)), ~np.isnan(values)
        for group in self._groups:
            own = group.members
            total += group.evidence(THE_CASE, used[None, own], values[None, own])[0]
            is_fresh[own] = False
        for part in self.model.selection_laws(np.flatnonzero(is_fresh).tolist()):
            reading = values[list(part.members)]
            logs = part.law.log_likelihoods(reading[None] if part.law.is_joint else reading)
            total += self.test.weight_of(part) * logs[0]
        return total

    def _declared(self) -> str | None:
        names, scores = self.model.hypotheses, self._scores
        if self.test.guesses:
            return names[int(self._random.random() * len(names))]
        standings = stopping.standings(self.test.stopping, scores, np.zeros((2, len(names))))
        declared = stopping.verdict(self.test.stopping, *standings, scores.max())
        return None if declared == stopping.UNFINISHED else names[declared]


def _is_plausible(outages: Availability, streaks: Floats, matters: Bools) -> bool:
    """Whether the model's outages could have given these streaks, in the sources that matter."""
    chances = np.where(streaks > 0, outages.chances, 1 - outages.chances)[matters]
    is_possible = isinstance(outages, IndependentAvailability) or outages.probability(streaks > 0)
    repeats = np.abs(streaks[matters]) - 1
    return bool(is_possible and (chances > 0).all() and (chances**repeats >= IMPLAUSIBLE).all())
