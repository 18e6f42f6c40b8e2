"""What every family of laws provides. The families themselves are in `families/`."""

from abc import ABC, abstractmethod
from collections.abc import Hashable, Mapping, Sequence
from functools import cached_property
from typing import Any, ClassVar

import numpy as np

from regionlab.model import values
from regionlab.model.values import Bools, Floats, Ints
from regionlab.support.errors import InputError

# With more hypotheses than this, it pays to find those under which a source behaves alike.
FEW_HYPOTHESES = 12
# The size of `Law.outcome_grid`.
NODES_PER_LAW, MOST_NODES = 32, 256
# Readings drawn to estimate what a law does not state.
DRAWS = 20_000
# What a formula may leave of a divergence that is 0.
ROUNDING = 1e-12


class Law(ABC):
    """How one source's readings are distributed under each hypothesis.

    To bring a law of your own, write a subclass with `hypothesis_count` and `divergence_table`.
    That is enough for regions. Add `sample` and `log_likelihoods` to design, simulate and run
    tests, and `chernoff_table` to compare with tests of fixed length. Hypotheses are numbered
    from 0, in the model's order.

    Attributes:
        family: The family's name in the model file and in reports.
        keys: The keys of the model file, which are also the constructor's arguments.
        parameter_keys: Those of `keys` that are arrays with one entry for each hypothesis.
        input_keys: Further keys that the constructor accepts, but does not keep as they are.
        is_joint: Whether the family describes a correlated group, and not a lone source.
        width: How many sources the law describes.
        has_unbounded_ratios: Whether the log-likelihood ratio of any two different laws of the
            family is unbounded, against Assumption 1. None if that is unknown.
        reading_range: What a reading must be, in words, for error messages.

    Examples:
        >>> import regionlab as rl
        >>> rl.Poisson([1, 2]).divergences.round(4).tolist()
        [[0.0, 0.3069], [0.3863, 0.0]]
    """

    family: ClassVar[str] = "custom"
    keys: ClassVar[tuple[str, ...]] = ()
    parameter_keys: tuple[str, ...] = ()
    input_keys: ClassVar[tuple[str, ...]] = ()
    is_joint: ClassVar[bool] = False
    has_unbounded_ratios: ClassVar[bool | None] = None
    reading_range: ClassVar[str] = "a reading that some hypothesis allows"
    width = 1

    # What a family writes.

    @property
    def hypothesis_count(self) -> int:
        """How many hypotheses the law covers."""
        if not self.parameter_keys:
            raise self._missing("hypothesis_count")
        return len(getattr(self, self.parameter_keys[0]))

    @abstractmethod
    def divergence_table(self) -> Floats:
        """Work out D[m, θ] = D(P_m ‖ P_θ), in nats. Callers use `divergences`, which keeps it."""

    def sample(self, truth: int, count: int, rng: np.random.Generator) -> np.ndarray:
        """`count` independent readings under hypothesis `truth`. A group's are rows."""
        raise self._missing("sample")

    def log_likelihoods(self, readings: np.ndarray) -> Floats:
        """[reading, hypothesis]: ln p(reading), up to a term that the hypotheses share."""
        raise self._missing("log_likelihoods")

    def chernoff_table(self, s: Floats) -> Floats:
        """[m, θ]: −ln ∫ p_m^s·p_θ^{1−s}, for a table of s strictly between 0 and 1."""
        raise self._missing("chernoff_table")

    # What a family may write, where it knows better than these defaults.

    @classmethod
    def from_scipy(cls, name: str, laws: Any) -> "Law | None":
        """The law of a list of unshifted frozen scipy.stats laws, if `name` is this family's."""
        return None

    def means(self) -> Floats:
        """The mean reading under each hypothesis, by which `best_arm` ranks them."""
        raise InputError(f"a {self.family} law has no mean here. Use a family of numbers.")

    def allows(self, readings: Floats) -> Bools:
        """Which of these numbers are in the family's range."""
        return np.isfinite(readings)

    def remoteness(self, readings: Floats, member: int = 0) -> Floats:
        """[reading, hypothesis]: r such that a member's reading lies this far out with a chance of
        about exp(−r), or less. It is 0 where that is unknown."""
        return np.zeros((len(readings), self.hypothesis_count))

    def outcome_names(self, member: int = 0) -> tuple[str, ...] | None:
        """The names of a member's outcomes, or None if its readings are numbers."""
        return None

    def marginal(self, members: Sequence[int]) -> "Law":
        """The law of some of a group's members, given by their positions in ascending order."""
        if len(members) < self.width:
            raise self._missing("marginal")
        return self

    def sample_log_ratios(self, truth: int, count: int, rng: np.random.Generator) -> Floats:
        """[reading, m]: ln(p_m / p_truth) of `count` fresh readings under `truth`."""
        table = np.asarray(self.log_likelihoods(self.sample(truth, count, rng)), dtype=float)
        if table.shape != (count, self.hypothesis_count) or not np.isfinite(table[:, truth]).all():
            raise InputError(
                f"{type(self).__name__}.log_likelihoods must give a row for each reading and a "
                "column for each hypothesis, finite under the one that drew the reading."
            )
        return np.ascontiguousarray(table - table[:, [truth]])

    def quantiles(self, truth: int, levels: Floats) -> np.ndarray:
        """Readings that represent `truth`: its quantiles, or by default as many seeded draws."""
        return self.sample(truth, len(levels), np.random.default_rng(truth))

    def largest_log_ratios(self) -> Floats:
        """[m, θ]: the most that one reading can add to ln(p_m / p_θ). Infinite if unknown."""
        return np.where(self.divergences > 0, np.inf, 0)

    def ruling_out(self) -> tuple[Floats, Floats]:
        """Two tables [m, θ], for a reading under m: the chance that θ makes it impossible, and
        the mean of ln(p_m / p_θ) with such readings counted as 0. By default they are estimated."""
        rest = np.array(self.divergences)
        chance = np.zeros_like(rest)
        for m in np.flatnonzero(np.isinf(rest).any(axis=1)).tolist():
            ratios = -self.sample_log_ratios(m, DRAWS, np.random.default_rng(m))
            rivals, impossible = np.isinf(rest[m]), np.isinf(ratios)
            chance[m, rivals] = np.maximum(impossible.mean(axis=0), 1 / DRAWS)[rivals]
            rest[m, rivals] = np.where(impossible, 0, ratios).mean(axis=0)[rivals]
        return chance, rest

    def pair_key(self, m: int, theta: int) -> Hashable:
        """Equal for two pairs of laws only if their divergences are exactly equal in the model's
        numbers. Symmetry is found by it, so the more such pairs share a key, the better."""
        if not self.parameter_keys:
            return float(self.divergences[m, theta])
        pairs = (np.asarray(value)[[m, theta]] for value in self.parameters.values())
        return type(self), *(pair.tobytes() for pair in pairs)

    def encode(self, raw: Any, member: int = 0) -> Floats:
        """A column of a member's raw values as readings, with NaN where `encode_one` refuses."""
        column = values.column(raw)
        if column.dtype.kind in "fiu":
            readings = column.astype(float)
            return np.where(self.allows(readings), readings, np.nan)
        return self._encode_each(column, member)

    def encode_one(self, raw: Any, member: int = 0) -> float:
        """One raw value of a member as a reading for `log_likelihoods`."""
        reading = values.number("value", raw)
        if not self.allows(np.array(reading)):
            raise InputError(f"no hypothesis allows {raw!r}. Give {self.reading_range}.")
        return reading

    # What follows from those.

    @property
    def has_readings(self) -> bool:
        """Whether readings can be drawn and weighed, as every test needs."""
        own = type(self)
        return own.sample is not Law.sample and own.log_likelihoods is not Law.log_likelihoods

    def lack_of_readings(self) -> InputError:
        """The error that says what a law without `has_readings` needs."""
        needed = ("sample", "log_likelihoods")
        lacking = [name for name in needed if getattr(type(self), name) is getattr(Law, name)]
        return self._missing(" or ".join(lacking))

    @property
    def has_chernoff_exponents(self) -> bool:
        """Whether `chernoff_exponents` is known."""
        return type(self).chernoff_table is not Law.chernoff_table

    @cached_property
    def variants(self) -> Ints:
        """For each hypothesis, its row of `variant_divergences`.

        In a search, a source has one law under most hypotheses. Those then share a row.
        """
        count = self.hypothesis_count
        if count <= FEW_HYPOTHESES or not self.parameter_keys:
            return np.arange(count)
        rows = np.hstack([np.reshape(value, (count, -1)) for value in self.parameters.values()])
        numbering: dict[bytes, int] = {}
        return np.array([numbering.setdefault(row.tobytes(), len(numbering)) for row in rows])

    @cached_property
    def variant_divergences(self) -> Floats:
        """The divergences between the `variants`, in nats."""
        are_distinct = self.variants[-1] == self.hypothesis_count - 1
        law = self if are_distinct else self.under(self._first_of_each_variant)
        return _checked_divergences(law.divergence_table(), law)

    @property
    def divergences(self) -> Floats:
        """D[m, θ] = D(P_m ‖ P_θ), in nats. It is infinite if P_m allows what P_θ does not."""
        table, variants = self.variant_divergences, self.variants
        return table if len(table) == len(variants) else table[:, variants][variants]

    @cached_property
    def rules_out(self) -> bool:
        """Whether some reading is possible under one hypothesis and impossible under another."""
        return bool(np.isinf(self.variant_divergences).any())

    def chernoff_exponents(self, s: Floats) -> Floats:
        """`chernoff_table`, without rounding errors about 0. It is concave in s and adds up over
        independent readings. Its maximum over s is the Chernoff information."""
        return np.where(self.divergences == 0, 0, np.maximum(self.chernoff_table(s), 0))

    @cached_property
    def outcome_grid(self) -> Floats:
        """[hypothesis, node]: a law on few outcomes that stands for this one in integrals, such
        as mutual information. The nodes are quantiles of every hypothesis, weighted by importance.
        """
        truths = self._first_of_each_variant
        per_law = int(np.clip(MOST_NODES // len(truths), 1, NODES_PER_LAW))
        # Staggered, so that even with one node each, similar laws cover their whole range.
        offsets = (np.random.default_rng(0).permutation(len(truths)) + 0.5) / len(truths)
        nodes = [
            self.quantiles(truth, (np.arange(per_law) + offset) / per_law)
            for truth, offset in zip(truths.tolist(), offsets, strict=True)
        ]
        log_likelihoods = self.log_likelihoods(np.concatenate(nodes)).T
        weights = np.exp(log_likelihoods - np.logaddexp.reduce(log_likelihoods[truths]))
        return np.ascontiguousarray(weights / weights.sum(axis=1, keepdims=True))

    @property
    def parameters(self) -> dict[str, Floats]:
        """The arrays of `parameter_keys`, by key."""
        return {key: getattr(self, key) for key in self.parameter_keys}

    def arguments(self) -> dict[str, Any]:
        """The constructor's arguments that rebuild this law."""
        return {key: getattr(self, key) for key in self.keys if getattr(self, key) is not None}

    def under(self, hypotheses: Ints) -> "Law":
        """The law whose hypothesis k is this one's `hypotheses[k]`."""
        if not self.parameter_keys:
            return _Relabelled(self, hypotheses)
        chosen = {key: np.asarray(value)[hypotheses] for key, value in self.parameters.items()}
        return self.with_parameters(chosen)

    def with_parameters(self, changed: Mapping[str, Any]) -> "Law":
        """The law of this family that has these values for some of `parameter_keys`."""
        arrays = {key: np.asarray(value) for key, value in changed.items()}
        return type(self)(**(self.arguments() | arrays)) if arrays else self

    def to_json(self) -> dict[str, Any]:
        """The law's entry in a model file."""
        entry = {key: values.plain(value) for key, value in self.arguments().items()}
        return {"family": self.family} | entry

    def __repr__(self) -> str:
        arguments = (f"{key}={values.plain(value)}" for key, value in self.arguments().items())
        return f"{type(self).__name__}({', '.join(arguments)})"

    @property
    def _first_of_each_variant(self) -> Ints:
        return np.unique(self.variants, return_index=True)[1]

    def _encode_each(self, column: np.ndarray, member: int) -> Floats:
        known: dict[Any, float] = {}
        raw_values = column.tolist()
        for raw in set(raw_values):
            try:
                known[raw] = self.encode_one(raw, member)
            except InputError:
                known[raw] = np.nan
        return np.array([known[raw] for raw in raw_values], dtype=float)

    def _missing(self, name: str) -> InputError:
        return InputError(f"the law {type(self).__name__} has no {name}. Add that to the class.")


class SourceTables:
    """The sources' `Law.variant_divergences`, laid end to end. In a search of 256 cells, a table
    by [source, declared, truth] would have 16 million entries, of which 512 say anything."""

    def __init__(self, laws: Sequence[Law]) -> None:
        tables = [law.variant_divergences for law in laws]
        sizes = np.array([len(table) for table in tables])
        self._entries = np.concatenate([table.ravel() for table in tables])
        # [source, hypothesis]: its column in the source's table, and where its row begins.
        self._columns = np.array([law.variants for law in laws])
        self._rows = (np.cumsum(sizes**2) - sizes**2)[:, None] + sizes[:, None] * self._columns

    def at(self, declared: Ints, truths: Ints) -> Floats:
        """[source, k]: D(P_declared[k] ‖ P_truths[k])."""
        return self._entries[self._rows[:, declared] + self._columns[:, truths]]


class _Relabelled(Law):
    """`Law.under` for a law that does not name its parameters."""

    def __init__(self, law: Law, hypotheses: Ints) -> None:
        self._law, self._hypotheses, self.width = law, np.asarray(hypotheses), law.width
        numbering: dict[int, int] = {}
        self.variants = np.array([numbering.setdefault(m, len(numbering)) for m in hypotheses])

    @property
    def hypothesis_count(self) -> int:
        return len(self._hypotheses)

    @property
    def has_readings(self) -> bool:
        return self._law.has_readings

    def lack_of_readings(self) -> InputError:
        return self._law.lack_of_readings()

    def divergence_table(self) -> Floats:
        return self._law.divergences[np.ix_(self._hypotheses, self._hypotheses)]

    def sample(self, truth: int, count: int, rng: np.random.Generator) -> np.ndarray:
        return self._law.sample(int(self._hypotheses[truth]), count, rng)

    def log_likelihoods(self, readings: np.ndarray) -> Floats:
        return np.asarray(self._law.log_likelihoods(readings))[:, self._hypotheses]

    def allows(self, readings: Floats) -> Bools:
        return self._law.allows(readings)

    def under(self, hypotheses: Ints) -> Law:
        return _Relabelled(self._law, self._hypotheses[hypotheses])


def _checked_divergences(given: Any, law: Law) -> Floats:
    table, count = np.array(given, dtype=float), law.hypothesis_count
    is_square = table.shape == (count, count)
    if not (is_square and table.min() >= -ROUNDING and table.trace() <= ROUNDING):
        raise InputError(
            f"{type(law).__name__}.divergence_table must give {count} rows of {count} numbers, "
            "none negative or NaN, with 0 on the diagonal."
        )
    np.maximum(table, 0, out=table)
    table.flat[:: count + 1] = 0
    table.flags.writeable = False
    return table
