"""The readings and outages that the simulator draws, for any family of laws.

A finite law is a table that the loop draws from. Any other law draws its own readings in advance,
into a *pool*, which is filled again whenever the loop has used it up.
"""

import numpy as np

from regionlab.model.availability import IndependentAvailability
from regionlab.model.finite_law import FiniteLaw
from regionlab.model.law import Law
from regionlab.model.model import A_MODEL, Model
from regionlab.model.values import Bools, Floats, Ints
from regionlab.sequential.procedure import SequentialTest
from regionlab.sequential.sampler import members_of, starts_of
from regionlab.sequential.simulator.kernel import RunTally, World
from regionlab.support.errors import InputError, located, require_type

# Numbers in all the pools of a batch, and the range of readings in one pool.
POOL_NUMBERS, POOL_SIZES = 2_000_000, (16, 8192)
FIRST_FILL = 256


class Draws:
    """For one test. Readings are weighed by its laws, and drawn from those of `under` if given."""

    def __init__(self, test: SequentialTest, under: Model | None) -> None:
        model, parts = test.model, test.sampler.parts
        self._laws, self._weights = [part.law for part in parts], [*map(test.weight_of, parts)]
        self._true_laws = self._laws
        self._is_misspecified = under is not None
        if under is not None:
            require_same_shape(model, under)
            self._true_laws = [under.selection_laws(part.members)[0].law for part in parts]
        self._tabled = [
            number
            for number, both in enumerate(zip(self._laws, self._true_laws, strict=True))
            if all(isinstance(law, FiniteLaw) for law in both)
        ]
        count = len(model.hypotheses)
        rows = [self._weighed(k, _finite(self._laws[k]).log_table.T) for k in self._tabled]
        sizes, starts = np.zeros((2, len(parts)), dtype=np.int64)
        sizes[self._tabled] = [*map(len, rows)]
        starts[self._tabled] = starts_of(map(len, rows))[:-1]
        pooled = np.flatnonzero(sizes == 0)
        self._pool_size = int(np.clip(POOL_NUMBERS // (count * len(pooled) or 1), *POOL_SIZES))
        starts[pooled] = self._pool_size * np.arange(len(pooled))
        self.pool_shape = self._pool_size * len(pooled), count
        flaky, chances, sets, set_cumulative = _outage_tables(test)
        self._world = World(
            truth=0,
            first_scores=test.first_scores,
            readings=np.array(model.readings),
            members=members_of(parts),
            flaky=flaky,
            chances=chances,
            sets=sets,
            set_cumulative=set_cumulative,
            sizes=sizes,
            starts=starts,
            outcomes=np.vstack([np.zeros((0, count)), *rows]).copy(order="C"),
            cumulative=np.zeros(0),
        )

    def world(self, truth: int) -> World:
        logs = (_finite(self._true_laws[k]).log_table[truth] for k in self._tabled)
        sums = [np.exp(row).cumsum() for row in logs]
        # Each ends at exactly 1, so an impossible last outcome is never drawn.
        cumulative = np.concatenate([[], *(each / each[-1] for each in sums)])
        return self._world._replace(truth=truth, cumulative=cumulative)

    def fill(self, tally: RunTally, part: int, truth: int, random: np.random.Generator) -> None:
        """Draw about as many as the batch has used so far, so that few are wasted."""
        count = min(self._pool_size, FIRST_FILL + int(tally.counts[part]))
        law = self._laws[part]
        if self._is_misspecified:
            readings = self._true_laws[part].sample(truth, count, random)
            rows = self._weighed(part, law.log_likelihoods(readings))
        else:
            rows = self._weights[part] * law.sample_log_ratios(truth, count, random)
        start = self._world.starts[part]
        tally.pools[start : start + count], tally.stock[part] = rows, count

    def _weighed(self, part: int, rows: Floats) -> Floats:
        return self._weights[part] * relative_to_likeliest(rows)


def _outage_tables(test: SequentialTest) -> tuple[Ints, Floats, Bools, Floats]:
    outages, no_sources = test.model.availability, np.zeros(0, dtype=np.int64)
    no_sets = np.zeros((0, 0), dtype=bool), np.zeros(0)
    if test.sampler.policies:  # It draws its selections from their law, outages and all.
        return no_sources, np.zeros(0), *no_sets
    if isinstance(outages, IndependentAvailability):
        flaky = np.flatnonzero(outages.chances < 1)
        return flaky, outages.chances[flaky], *no_sets
    return (
        no_sources,
        np.zeros(0),
        np.array(outages.sets, order="C"),
        outages.probabilities.cumsum(),
    )


def relative_to_likeliest(rows: Floats) -> Floats:
    """[reading, hypothesis]. A reading that no hypothesis allows is no evidence."""
    best = rows.max(axis=1, keepdims=True)
    return np.subtract(rows, best, out=np.zeros(rows.shape), where=np.isfinite(best))


def _finite(law: object) -> FiniteLaw:
    assert isinstance(law, FiniteLaw)
    return law


def require_same_shape(model: Model, under: Model) -> None:
    """The other model's readings must be of the kinds that the test can weigh."""
    require_type("under", under, *A_MODEL)
    with located("under"):
        under.require_readings()
        if (under.hypotheses, under.sources) != (model.hypotheses, model.sources):
            raise InputError(
                "its hypotheses or sources are not the test's. Copy the model, keep their names "
                "and order, and change only the laws."
            )
        if [g.members for g in under.groups] != [g.members for g in model.groups]:
            raise InputError("its joint groups are not the test's. Keep the same groups.")
        if not _same_outages(model, under):
            raise InputError("its availability is not the test's. Change only the laws.")
        for own, other in zip(model.groups, under.groups, strict=True):
            for member, source in enumerate(own.members):
                names = own.law.outcome_names(member), other.law.outcome_names(member)
                if names[0] != names[1] or not _can_weigh(own.law, other.law):
                    raise InputError(
                        f"sources.{model.sources[source]}: it has readings that the test's law "
                        "does not know. Keep the outcomes, in their order, or the range of values."
                    )


def _same_outages(model: Model, under: Model) -> bool:
    own, other = model.arguments(), under.arguments()
    return all(own.get(key) == other.get(key) for key in ("available", "availability"))


def _can_weigh(law: Law, true_law: Law) -> bool:
    if isinstance(law, FiniteLaw) and isinstance(true_law, FiniteLaw):
        return law.outcome_counts == true_law.outcome_counts
    random = np.random.default_rng(0)
    samples = (true_law.sample(truth, 100, random) for truth in range(law.hypothesis_count))
    return all(law.allows(np.asarray(each, dtype=float)).all() for each in samples)
