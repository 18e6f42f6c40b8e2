"""Running a test on real readings, one slot at a time."""

import json
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from typing import Any

import numpy as np

from regionlab.model.document import model_from_json, model_to_json
from regionlab.model.model import Selection
from regionlab.model.policy import Policy
from regionlab.model.values import Floats
from regionlab.sequential import kernel, tables
from regionlab.sequential.design import Design
from regionlab.sequential.procedure import SequentialTest
from regionlab.sequential.readings import log_likelihoods
from regionlab.sequential.result import Simulation
from regionlab.sequential.runs import whole_number, whole_seed
from regionlab.support.errors import InputError, located
from regionlab.support.files import PathLike, finite_or_none, read_json, write_file

FORMAT = "regionlab.live-test/1"


class LiveTest:
    """In each slot, `select` the sources to sample and then `observe` their readings.

    test: a result of `design` or `simulate`, or a `SequentialTest`.
    seed: for the policy's own random choices. By default they differ from run to run.

    decision: the declared hypothesis, or None while the test continues.
    slots: how many have begun. selections: how often each source was selected.
    pending: the sources whose readings are awaited.
    """

    def __init__(
        self,
        test: SequentialTest | Design | Simulation,
        *,
        seed: int | np.random.Generator | None = None,
    ) -> None:
        if not isinstance(test, SequentialTest | Design | Simulation):
            raise InputError(
                "a live test needs rules. Give it the result of `design` or `simulate`."
            )
        self.test = test if isinstance(test, SequentialTest) else test.test
        self.model = self.test.model
        self.decision: str | None = None
        self.slots = 0
        self.selections: Counter[str] = Counter()
        self.pending: tuple[str, ...] = ()
        self._scores = np.zeros(len(self.model.hypotheses))
        self._stopping = tables.stopping_tables(self.test, slot_cap=0)
        self._random = np.random.default_rng(None if seed is None else whole_seed(seed))

    @property
    def leader(self) -> str:
        return self.model.hypotheses[kernel.leader_of(self._scores)]

    @property
    def log_likelihoods(self) -> dict[str, float]:
        """Relative to the likeliest hypothesis. One that is ruled out has −inf."""
        return dict(zip(self.model.hypotheses, self._scores.tolist(), strict=True))

    def select(self, available: Iterable[str] | None = None) -> tuple[str, ...]:
        """Begin a slot in which these sources are up (by default all). It may select none."""
        self._require_undecided()
        if self.pending:
            raise InputError(
                f"the readings of {list(self.pending)} are awaited. Observe them first."
            )
        model, scores, rules = self.model, self._scores, self._stopping
        up = model.selection(model.sources if available is None else available)
        leader = kernel.leader_of(scores)
        mode = kernel.mode_of(scores, leader, rules.lowest, rules.leads, rules.modes, rules.lasts)
        self.pending = model.source_names(self._selection(self.test.modes[mode], up))
        self.slots += 1
        self.selections.update(self.pending)
        return self.pending

    def observe(self, readings: Mapping[str, Any]) -> str | None:
        """End the slot. Gives the declared hypothesis, or None to continue.

        readings: by selected source, an outcome's name, or a number. None means that none came.
        After an error the state is as it was.
        """
        self._require_undecided()
        if not isinstance(readings, Mapping) or set(readings) != set(self.pending):
            raise InputError(
                f"the selected sources are {list(self.pending)}. "
                "Give a mapping with one reading for each of them, and no others."
            )
        scores = self._scores + self._log_likelihoods(readings)
        if scores.max() == -np.inf:
            raise InputError(
                f"no hypothesis allows the readings {dict(readings)} along with the earlier ones. "
                "Correct them, give None for a faulty one, or mend the model."
            )
        self._scores, self.pending = scores - scores.max(), ()
        self.decision = self._declared() if self.slots else None
        return self.decision

    def to_json(self) -> dict[str, Any]:
        generator = self._random.bit_generator.state["state"]
        return {
            "format": FORMAT,
            "model": model_to_json(self.model),
            "test": self.test.to_json(),
            "log_likelihoods": [*map(finite_or_none, self._scores)],
            "slots": self.slots,
            "selections": dict(self.selections),
            "pending": list(self.pending),
            "decision": self.decision,
            # As text, because other JSON readers round integers of this size.
            "random": {key: str(number) for key, number in generator.items()},
        }

    def save(self, path: PathLike) -> None:
        """Write the whole state as JSON, with the model and the rules."""
        write_file(path, json.dumps(self.to_json(), allow_nan=False) + "\n")

    @classmethod
    def load(cls, path: PathLike) -> "LiveTest":
        """Resume a saved test. It goes on exactly as the original would have."""
        document = read_json(path)
        with located(path):
            return cls.from_json(document)

    @classmethod
    def from_json(cls, document: Any) -> "LiveTest":
        stated = document.get("format") if isinstance(document, Mapping) else None
        if stated != FORMAT:
            raise InputError(
                f"format: this is {stated!r}, not {FORMAT!r}. "
                "Give a file from `LiveTest.save`, or upgrade regionlab."
            )
        try:
            live = cls(
                SequentialTest.from_json(model_from_json(document["model"]), document["test"])
            )
            live._restore(document)
        except InputError:
            raise
        except (KeyError, TypeError, ValueError, AttributeError, OverflowError) as error:
            raise InputError(f"the saved state is damaged ({error!r}). Use a whole copy.") from None
        return live

    def __repr__(self) -> str:
        state = f"{self.leader!r} leads" if self.decision is None else f"{self.decision!r} declared"
        return f"<LiveTest after {self.slots} slots: {state}>"

    def _restore(self, document: Mapping[str, Any]) -> None:
        model, saved = self.model, document["log_likelihoods"]
        scores = np.array([-np.inf if score is None else float(score) for score in saved])
        if scores.shape != self._scores.shape or not np.isfinite(scores.max()):
            raise InputError("log_likelihoods: give one for each hypothesis, not all null.")
        self._scores, self.slots = scores, whole_number("slots", document["slots"], 0)
        model.selection(list(document["selections"]))
        for name, count in document["selections"].items():
            self.selections[name] = whole_number(f"selections.{name}", count, 0)
        self.pending = model.source_names(model.selection(document["pending"]))
        if document["decision"] is not None:
            self.decision = model.hypotheses[model.hypothesis_index(document["decision"])]
        generator = {key: int(number) for key, number in document["random"].items()}
        self._random.bit_generator.state = {**self._random.bit_generator.state, "state": generator}

    def _require_undecided(self) -> None:
        if self.decision is not None:
            raise InputError(f"this test has declared {self.decision!r}. Start a new one.")

    def _selection(self, policy: Policy, up: Selection) -> Selection:
        return self._draw(policy.selections_when(up))

    def _draw(self, options: Sequence[tuple[Selection, float]]) -> Selection:
        """What the probabilities leave over is idling."""
        cumulative = np.cumsum([probability for _, probability in options])
        position = int(np.searchsorted(cumulative, self._random.random(), side="right"))
        return options[position][0] if position < len(options) else ()

    def _log_likelihoods(self, readings: Mapping[str, Any]) -> Floats:
        model, total = self.model, np.zeros(len(self._scores))
        arrived = model.selection([name for name in readings if readings[name] is not None])
        for part in model.selection_laws(arrived):
            given = [readings[name] for name in model.source_names(part.members)]
            total += log_likelihoods(model, part, given)
        return total

    def _declared(self) -> str | None:
        names, scores, stopping = self.model.hypotheses, self._scores, self._stopping
        if self.test.guesses:
            return names[int(self._random.random() * len(names))]
        for m in np.flatnonzero(scores > -np.inf).tolist():
            if kernel.rungs_passed(scores, m, stopping.lowest, stopping.step, 1):
                return names[m]
        return None
