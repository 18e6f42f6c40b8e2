"""The simulator's loop over runs and slots, and what it draws, for any rule and family of laws.

A finite law is a table that the loop draws from. Any other law draws its own readings in advance,
into a *pool*, which is filled again whenever the loop has used it up. A group with
limited readings is drawn once for each run, and weighed here, for all the runs that wait for it.
"""

from typing import Any, NamedTuple

import numpy as np

from regionlab.model.availability import IndependentAvailability
from regionlab.model.finite_law import FiniteLaw
from regionlab.model.law import Law
from regionlab.model.model import A_MODEL, Model
from regionlab.model.values import Bools, Floats, Ints
from regionlab.sequential.limits import case_draws, count_left
from regionlab.sequential.loops import search, starts_of, step
from regionlab.sequential.procedure import SequentialTest
from regionlab.sequential.running.groups import group_records, relative_to_likeliest
from regionlab.sequential.running.slots import Loop, Runs, Tables, is_stuck
from regionlab.sequential.sampling.sampler import UNDRAWN, UNLISTED, Situation
from regionlab.sequential.stopping import (
    CUT_OFF,
    UNDECIDED,
    UNFINISHED,
    WAITING,
    Stopping,
    is_hopeless,
    leader_of,
    rungs_passed,
    standings,
)
from regionlab.support.errors import InputError, located, require_type

# In place of a part's number of outcomes: its readings come from a pool that is drawn in advance;
# or it belongs to a group that is drawn for the case, which the caller weighs.
POOLED, BY_CASE = 0, -1
# The two clocks of `Tally.ladder`, and what it sums for each.
ANYONE, TRUTH = range(2)
TIME, SQUARED_TIME = range(2)
# Numbers in all the pools of a batch, and the range of readings in one pool.
POOL_NUMBERS, POOL_SIZES = 2_000_000, (16, 8192)
FIRST_FILL = 256
# What other laws must keep of the test's model.
_KEPT = "hypotheses", "states", "sources", "joint groups", "outages"


class World(NamedTuple):
    """How outages and readings are drawn under one state. A reading is a row of log-likelihoods.

    Attributes:
        state, truth: The true state, and its hypothesis.
        cutoff: The slots after which a run is cut off.
        readings: By source, how many there may be in one run.
        up_set: `UNLISTED` or `UNDRAWN`, where there are no `sets`.
        flaky, chances: The sources that fail independently, and how often each is up.
        sets, set_cumulative: Otherwise the sets that can be up, and their cumulative chances.
        sizes: By part, how many outcomes it has, or `POOLED` or `BY_CASE`.
        starts: By part, its first row in `rows`.
        rows: A row for each outcome of each finite part. The pools follow.
        cumulative: By [true state, such outcome], the chance of those up to it in its part.
    """

    state: int
    truth: int
    cutoff: int
    readings: Floats
    up_set: int
    flaky: Ints
    chances: Floats
    sets: Bools
    set_cumulative: Floats
    sizes: Ints
    starts: Ints
    rows: Floats
    cumulative: Floats


class Tally(NamedTuple):
    """What a batch of runs keeps besides their `Runs`.

    Attributes:
        counts: By part, its readings over all runs.
        stock: By part, how many readings are left in its pool. At −1, the last run is owed one.
        rungs: By [run, clock], how many it has passed.
        ladder: By [clock, sum], the differences from rung to rung of sums over the runs. The clock
            ANYONE stops when any hypothesis passes the rung; TRUTH when the true one does, or the
            run ends.
        drawn: By source, whether it is up, with readings left or not.
    """

    counts: Floats
    stock: Ints
    rungs: Ints
    ladder: Floats
    drawn: Bools


def simulation_loop(select: Loop) -> Loop:
    def advance(
        test: Tables, world: World, runs: Runs, tally: Tally, random: Any, first: int, fuel: int
    ) -> int:
        """Take each run from `first` on until it ends or is `WAITING`. Gives the run at which it
        paused instead, for a pool to be filled or after `fuel` slots, or else their number."""
        drawn, left, chosen, up_set = tally.drawn, runs.left, runs.chosen, world.up_set
        cumulative = world.cumulative[world.state]
        for run in range(first, len(runs.times)):
            scores, used = runs.scores[run], runs.used[run]
            time, declared = runs.times[run], runs.declared[run]
            while declared == UNFINISHED and fuel > 0:
                leader, up = leader_of(scores), drawn
                has_run_out = count_left(test.limits, world.readings, used, time, left)
                if time:
                    declared = _climb(test.stopping, runs, tally, run, world.truth, leader, time)
                    if declared != UNFINISHED:
                        break
                    is_over = is_hopeless(test.stopping, test.limits, scores, leader, used, left)
                    if is_over or time >= world.cutoff:
                        declared = UNDECIDED if is_over else CUT_OFF
                        break
                for position in range(len(world.flaky)):
                    drawn[world.flaky[position]] = random.random() < world.chances[position]
                if len(world.sets) > 1:
                    up_set = search(world.set_cumulative, 0, len(world.sets), random.random())
                    for source in range(len(drawn)):
                        drawn[source] = world.sets[up_set, source]
                if has_run_out:
                    up = runs.up
                    for source in range(len(up)):
                        up[source] = drawn[source] and left[source] > 0
                state = Situation(
                    scores, leader, time, used, left, has_run_out, up, up_set, True,
                    runs.expected, chosen, runs.accounts[run],
                )  # fmt: skip
                time, fuel = time + 1, fuel - 1
                count = select(test, state, random)
                if is_stuck(test, state, count):
                    declared = UNDECIDED
                for position in range(count):
                    part = chosen[position]
                    row, size = world.starts[part], world.sizes[part]
                    if size == BY_CASE:
                        declared = WAITING
                        continue
                    tally.counts[part] += 1
                    if size == POOLED:
                        tally.stock[part] -= 1
                        if tally.stock[part] < 0:
                            fuel = 0
                            continue
                        row += tally.stock[part]
                    else:
                        row = search(cumulative, row, size, random.random())
                    for m in range(len(scores)):
                        scores[m] += world.rows[row, m]
            runs.times[run], runs.declared[run] = time, declared
            if fuel <= 0:
                return run
        return len(runs.times)

    return advance


@step
def _climb(
    stopping: Stopping, runs: Runs, tally: Tally, run: int, truth: int, leader: int, time: int
) -> int:
    """`stopping.verdict` at the top rung. It also notes the rungs that are newly passed."""
    scores, rungs, ladder = runs.scores[run], tally.rungs[run], tally.ladder
    if scores[leader] == -np.inf:  # Only laws other than the test's own rule every one out.
        return UNDECIDED
    own, rivals = standings(stopping, scores, runs.standings)
    for m in range(len(own)):
        if own[m] < scores[leader] - stopping.behind:
            continue
        passed = rungs_passed(stopping, m, own[m], rivals)
        for clock in range(2 if m == truth or passed == stopping.rungs else 1):
            if passed > rungs[clock]:
                ladder[clock, TIME, rungs[clock]] += time
                ladder[clock, TIME, passed] -= time
                ladder[clock, SQUARED_TIME, rungs[clock]] += 1.0 * time * time
                ladder[clock, SQUARED_TIME, passed] -= 1.0 * time * time
                rungs[clock] = passed
        if passed == stopping.rungs:
            return m
    return UNFINISHED


class Draws:
    """For one test. Readings are weighed by its laws, and drawn from those of `under` if given."""

    def __init__(self, test: SequentialTest, under: Model | None, cutoff: int) -> None:
        model, parts = test.model, test.sampler.all_parts
        require_same_shape(model, under)
        self.test, self.truth_model = test, model if under is None else under
        self._laws: list[Any] = [part.law for part in parts]
        self._weights = [*map(test.weight_of, parts)]
        self._true_laws: Any = [self.truth_model.selection_laws(p.members)[0].law for p in parts]
        by_case = {j for group, _ in case_draws(model, model.readings) for j in group.members}
        sizes = np.array([BY_CASE if p.members[0] in by_case else POOLED for p in parts], np.int64)
        tabled = [
            number
            for number, both in enumerate(zip(self._laws, self._true_laws, strict=True))
            if sizes[number] == POOLED and all(isinstance(law, FiniteLaw) for law in both)
        ]
        count, starts = len(model.states), np.zeros(len(parts), dtype=np.int64)
        rows = [self._weighed(k, self._laws[k].log_table.T) for k in tabled]
        sizes[tabled] = [*map(len, rows)]
        starts[tabled] = starts_of(map(len, rows))[:-1]
        pooled, outcomes = np.flatnonzero(sizes == POOLED), np.vstack([np.zeros((0, count)), *rows])
        self._pool_size = int(np.clip(POOL_NUMBERS // (count * len(pooled) or 1), *POOL_SIZES))
        starts[pooled] = len(outcomes) + self._pool_size * np.arange(len(pooled))
        self._pool_rows = self._pool_size * len(pooled)
        sums = (np.exp(self._true_laws[k].log_table).cumsum(axis=1) for k in tabled)
        # Each ends at exactly 1, so an impossible last outcome is never drawn.
        cumulative = (each / each[:, -1:] for each in sums)
        self._world = World(
            state=0,
            truth=0,
            cutoff=cutoff,
            readings=np.array(model.readings),
            **_outage_tables(test),
            sizes=sizes,
            starts=starts,
            rows=np.ascontiguousarray(outcomes),
            cumulative=np.ascontiguousarray(np.hstack([np.zeros((count, 0)), *cumulative])),
        )

    def world(self, state: int) -> World:
        """For one batch, which needs pools of its own."""
        rows, truth = self._world.rows, int(self.test.model.hypothesis_of[state])
        if self._pool_rows:
            rows = np.empty((len(rows) + self._pool_rows, rows.shape[1]))
            rows[: len(self._world.rows)] = self._world.rows
        return self._world._replace(state=state, truth=truth, rows=rows)

    def fill_pools(self, world: World, tally: Tally, scores: Floats, random: Any) -> None:
        """Add the readings that a run is owed to its scores. Draw about as many as the batch
        has used so far, so that few are wasted."""
        for part in np.flatnonzero(tally.stock < 0).tolist():
            count = min(self._pool_size, FIRST_FILL + int(tally.counts[part]))
            law, start = self._laws[part], world.starts[part]
            if self.truth_model is self.test.model:
                rows = self._weights[part] * law.sample_log_ratios(world.state, count, random)
            else:
                readings = self._true_laws[part].sample(world.state, count, random)
                rows = self._weighed(part, law.log_likelihoods(readings))
            world.rows[start : start + count], tally.stock[part] = rows, count - 1
            scores += rows[-1]

    def _weighed(self, part: int, rows: Floats) -> Floats:
        return self._weights[part] * relative_to_likeliest(rows)


class Cases:
    """The draws of the groups with limited readings, for one batch of runs under one truth.

    Attributes:
        information: By rival, the log-likelihood ratio that these groups gave, over all the runs.
    """

    def __init__(self, draws: Draws, truth: int, runs: Runs, random: np.random.Generator) -> None:
        test, self._truth, self._runs, self._random = draws.test, truth, runs, random
        self._records = group_records(test, test.model.readings, len(runs.times))
        self._laws = [draws.truth_model.selection_laws(r.members)[0].law for r in self._records]
        self._drawn: dict[tuple[int, int], Floats] = {}
        self.information = np.zeros(runs.scores.shape[1])

    def weigh(self) -> bool:
        """Give the runs that are `WAITING` their readings. Gives whether there were any."""
        runs = self._runs
        waiting = np.flatnonzero(runs.declared == WAITING)
        for k, record in enumerate(self._records):
            used = runs.used[np.ix_(waiting, record.members)]
            numbers = np.where(used > record.counted[waiting], record.draw_numbers(used), -1)
            values = np.full(used.shape, np.nan)
            for draw in np.unique(numbers[numbers >= 0]).tolist():
                if draw == record.draws or (k, draw) not in self._drawn:
                    sample = self._laws[k].sample(self._truth, len(runs.times), self._random)
                    self._drawn[k, draw] = sample
                np.copyto(values, self._drawn[k, draw][waiting], where=numbers == draw)
            evidence = record.weigh(runs, waiting, values)
            possible = evidence[evidence[:, self._truth] > -np.inf]
            self.information += (possible[:, [self._truth]] - possible).sum(axis=0)
        runs.declared[waiting] = UNFINISHED
        return len(waiting) > 0


def _outage_tables(test: SequentialTest) -> dict[str, Any]:
    sampler = test.sampler
    outages = sampler.sets or test.model.availability
    flaky, chances = np.zeros(0, dtype=np.int64), np.zeros(0)
    up_set, sets, cumulative = UNLISTED, np.zeros((0, 0), dtype=bool), np.zeros(0)
    if not isinstance(outages, IndependentAvailability):
        up_set, sets, cumulative = 0, np.array(outages.sets, order="C"), outages.probabilities
    elif sampler.policies and sampler.fallback is None:  # They look at only a few of the sources.
        up_set = UNDRAWN
    else:
        flaky = np.flatnonzero(outages.chances < 1)
        chances = outages.chances[flaky]
    listed = {"up_set": up_set, "sets": sets, "set_cumulative": cumulative.cumsum()}
    return listed | {"flaky": flaky, "chances": chances}


def require_same_shape(model: Model, under: Model | None) -> None:
    """The other model's readings must be of the kinds that the test can weigh."""
    if under is None:
        return
    require_type("under", under, *A_MODEL)
    with located("under"):
        under.require_readings()
        for what, own, other in zip(_KEPT, _shape(model), _shape(under), strict=True):
            if own != other:
                raise InputError(
                    f"its {what} are not the test's. Copy the model, keep all names and their "
                    "order, and change only the laws."
                )
        for own, other in zip(model.groups, under.groups, strict=True):
            for member, source in enumerate(own.members):
                names = own.law.outcome_names(member), other.law.outcome_names(member)
                if names[0] != names[1] or not _can_weigh(own.law, other.law):
                    raise InputError(
                        f"sources.{model.sources[source]}: it has readings that the test's law "
                        "does not know. Keep the outcomes, in their order, or the range of values."
                    )


def _shape(model: Model) -> tuple[Any, ...]:
    """What `_KEPT` names."""
    outages = [model.arguments().get(key) for key in ("available", "availability")]
    states, groups = (model.states, model.hypothesis_of.tolist()), [g.members for g in model.groups]
    return model.hypotheses, states, model.sources, groups, outages


def _can_weigh(law: Law, true_law: Law) -> bool:
    if isinstance(law, FiniteLaw) and isinstance(true_law, FiniteLaw):
        return law.outcome_counts == true_law.outcome_counts
    random = np.random.default_rng(0)
    samples = (true_law.sample(truth, 100, random) for truth in range(law.hypothesis_count))
    return all(law.allows(np.asarray(each, dtype=float)).all() for each in samples)
