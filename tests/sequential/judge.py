"""A judge of designed tests that shares none of their assumptions.

It lists the paths of a small finite model, drives each through the public `LiveTest`, and weights
it by the model's joint law, which it works out from the plain tables of a `Problem`. Paths that
have read the same outcomes are merged. If the rule never draws at random and the paths are few, the
result is exact. Otherwise the rule's choices are sampled and the lightest paths are thinned, both
without bias, and the spread of several listings gives the error.
"""

import copy
import itertools
import math
from collections import Counter, defaultdict
from dataclasses import dataclass, field

import numpy as np

import regionlab as rl

# Paths that are lighter than the first are thinned, or than the second once there are `CROWD`.
LIGHT, CROWD = (1e-4, 3e-3), 100
# A rule that draws at random is sampled once for each such weight of a path.
COARSE = 0.02
NEVER_ENDS, NUDGE = 3000, 1e-4
GREEDY = "default", "default", "ejs", "mutual-information", "bhattacharyya"
# A fault must exceed this many standard errors, in a few listings and then again in many.
DOUBT, FEW, MANY = 4, 3, 24


@dataclass
class Problem:
    """`groups` has a table [state, outcome of each member] for each tuple of names. `outages`
    has the chance of each set that can be up, `actions` the sets that can be read, and `budgets`
    a (cost by source, rate, norm) for each name. `owners` has each state's hypothesis. `options`
    are those of `design`."""

    model: rl.Model
    groups: dict
    readings: dict
    outages: dict
    actions: list
    budgets: dict
    error: float
    owners: list
    options: dict = field(default_factory=dict)

    @property
    def count(self):
        return len(self.owners)

    def spending(self, budget, usage):
        costs, _, norm = self.budgets[budget]
        return np.linalg.norm([cost * usage[name] for name, cost in costs.items()], norm, axis=0)

    def draws_of(self, names):
        """How many draws of this group belong to the case."""
        limits = [self.readings[name] for name in names if name in self.readings]
        return max(limits, default=0) if len(names) > 1 else 0

    def chance(self, names, shown):
        """By state, that one draw of a group shows these outcomes."""
        table = self.groups[names][(slice(None), *(shown.get(n, slice(None)) for n in names))]
        return table.reshape(self.count, -1).sum(axis=1)


@dataclass
class Path:
    """`fresh` counts the samples that were drawn afresh, and `held` has each (source, draw)."""

    live: rl.LiveTest
    weight: np.ndarray
    used: Counter
    fresh: Counter
    held: dict


class Listing:
    """By state: the chance of each decision, the last being none, the mean slots and the usage."""

    def __init__(self, problem, test, random):
        self.problem, self._random, self.is_exact, self.faults = problem, random, True, set()
        self.declared = np.zeros((max(problem.owners) + 2, problem.count))
        self.slots, self.usage = np.zeros(problem.count), defaultdict(lambda: 0 * self.slots)
        paths = [Path(rl.LiveTest(test), np.ones(problem.count), Counter(), Counter(), {})]
        for slot in range(1, NEVER_ENDS):
            begun = [Path(p.live, p.weight * chance, p.used, p.fresh, p.held | {None: up})
                     for p in paths for up, chance in problem.outages.items()]  # fmt: skip
            selected = [each for path in self._thinned(begun) for each in self._select(path, slot)]
            merged = self._merged(each for path in selected for each in self._outcomes(path))
            paths = [path for path in self._thinned(merged) if self._observe(path)]
            if not paths:
                return
        self.faults.add(f"some runs have not ended after {NEVER_ENDS} slots")

    def _select(self, path, slot):
        up, by_selection, tries = path.held.pop(None), defaultdict(list), 0
        while tries < math.ceil(path.weight.mean() / COARSE):
            live, stream = self._copy(path.live)
            before = stream.bit_generator.state
            by_selection[live.select(up)].append(live)
            tries += 1
            if stream.bit_generator.state == before:
                break
            self.is_exact = False
        for selection, lives in by_selection.items():
            weight, used = path.weight * len(lives) / tries, path.used + Counter(selection)
            self._check(set(selection), set(up), used, slot)
            self.slots += weight
            for name in selection:
                self.usage[name] += weight
            yield Path(lives[0], weight, used, path.fresh, path.held)

    def _check(self, selection, up, used, slot):
        problem, caps = self.problem, self.problem.options.get("cap", {})
        # A source that is used up counts as down, as does one that would not fit under a cap.
        up -= {n for n, most in problem.readings.items() if used[n] - (n in selection) >= most}
        may_drop = {name for budget in caps for name in problem.budgets[budget][0]}
        is_action = any(
            (action & up) - may_drop <= selection <= action & up for action in problem.actions
        )
        checks = {
            "it reads what no action or limit allows": selection and not is_action,
            "a run passes its deadline": slot > problem.options.get("deadline", math.inf),
            "a run passes a cap": any(problem.spending(b, used) > caps[b] + 1e-9 for b in caps),
        }
        self.faults |= {fault for fault, is_found in checks.items() if is_found}

    def _outcomes(self, path):
        problem, names = self.problem, path.live.pending
        sizes = {n: t.shape[1 + g.index(n)] for g, t in problem.groups.items() for n in g}
        for outcomes in itertools.product(*(range(sizes[name]) for name in names)):
            readings = dict(zip(names, outcomes, strict=True))
            weight, fresh, held = path.weight, path.fresh.copy(), dict(path.held)
            for group in problem.groups:
                afresh = {}
                for name in filter(readings.__contains__, group):
                    draw = path.used[name]
                    if draw > problem.draws_of(group):
                        afresh[name] = readings[name]
                        continue
                    before = {n: held[n, draw] for n in group if (n, draw) in held}
                    held[name, draw], given = readings[name], problem.chance(group, before)
                    joint = problem.chance(group, before | {name: readings[name]})
                    weight = weight * joint / np.where(given > 0, given, 1)
                if afresh:
                    weight = weight * problem.chance(group, afresh)
                    fresh[tuple(afresh.items())] += 1
            if weight.any():
                yield Path(path.live, weight, path.used, fresh, held), readings

    def _merged(self, outcomes):
        """Of the paths that have read the same, one is drawn by weight to stand for all."""
        alike = {}
        for path, readings in outcomes:
            key = frozenset(path.fresh.items()), frozenset(path.held.items())
            total = path.weight + (alike[key].weight if key in alike else 0)
            if self._random.random() * total.sum() <= path.weight.sum():
                alike[key], path.held[None] = path, readings
            alike[key].weight = total
        return list(alike.values())

    def _thinned(self, paths):
        """Systematic resampling of the light paths."""
        kept, level = [], self._random.random()
        for path in paths:
            chance = min(path.weight.mean() / LIGHT[len(paths) > CROWD], 1)
            self.is_exact &= chance == 1
            level += chance
            if level >= 1:
                level, path.weight = level - 1, path.weight / chance
                kept.append(path)
        return kept

    def _observe(self, path):
        """Gives whether the run goes on."""
        path.live = live = self._copy(path.live)[0]
        live.observe(path.held.pop(None))
        if not live.finished:
            return True
        self.declared[[*live.model.hypotheses, None].index(live.decision)] += path.weight
        return False

    def _copy(self, live):
        """The same run with a new stream of random numbers, and that stream."""
        (old,) = (each for each in vars(live).values() if isinstance(each, np.random.Generator))
        new = np.random.default_rng(self._random.integers(2**63))
        memo = {id(each): each for each in (live.test, live.model, live._cells)} | {id(old): new}
        return copy.deepcopy(live, memo), new


def judge(problem, design, seed=0):
    """The promises of a `design` that are broken, in words, and the first `Listing`."""
    random = np.random.default_rng(seed)
    listings = [Listing(problem, design.test, random)]
    for count in (1,) if listings[0].is_exact or listings[0].faults else (FEW, MANY):
        listings += [Listing(problem, design.test, random) for _ in range(count - len(listings))]
        if not (broken := _broken_promises(problem, design, listings)):
            break
    return sorted(set(broken).union(*(each.faults for each in listings))), listings[0]


def _broken_promises(problem, design, listings):
    names = problem.model.sources
    usage = {name: np.mean([each.usage[name] for each in listings], axis=0) for name in names}
    by_listing = [list(_excesses(problem, design, listing, usage)) for listing in listings]
    broken = []
    for same in zip(*by_listing, strict=True):
        (fault, _, allowance), excesses = same[0], np.array([excess for _, excess, _ in same])
        error = excesses.std(axis=0, ddof=1) / math.sqrt(len(same)) if len(same) > 1 else 0
        if (excess := excesses.mean(axis=0) - allowance - DOUBT * error).max() > 1e-9:
            broken.append(f"{fault}, by {excess.max():.3g} or more")
    return broken


def _excesses(problem, design, listing, mean_usage):
    """For each promise: its words, how far it is passed, and how far the report may be off."""
    owners = np.array(problem.owners)
    wrong = listing.declared[:-1].sum(axis=0) - listing.declared[owners, range(len(owners))]
    prior, simulation = problem.options.get("prior"), design.simulation
    # Under a prior, the bound is for each way of choosing one state of each hypothesis.
    choices = itertools.product(*(wrong[owners == m] for m in np.unique(owners)))
    total = wrong if prior is None else np.array([*choices]) @ prior
    yield "the error passes its proved bound", total - problem.error, 0
    for budget, (_, rate, _) in problem.budgets.items():
        # A norm of noisy usage is too high on average, so it is taken to first order in the noise.
        near = {name: x + NUDGE * (listing.usage[name] - x) for name, x in mean_usage.items()}
        at_mean = problem.spending(budget, mean_usage)
        spent = at_mean + (problem.spending(budget, near) - at_mean) / NUDGE
        excess = spent - rate * listing.slots
        yield f"the spending on {budget} passes its rate", excess, 0
    counted = np.array([total.observed for total in simulation.state_errors]) / simulation.trials
    undecided = np.array([runs.undecided for runs in simulation.states]) / simulation.trials
    shares = {"undecided": (listing.declared[-1], undecided), "wrong": (wrong, counted)}
    for name, (found, reported) in shares.items():
        spread = DOUBT * np.sqrt(
            (reported * (1 - reported) + 4 / simulation.trials) / simulation.trials
        )
        for sign in (1, -1):
            yield f"the {name} share is not as reported", sign * (found - reported), spread
    spread = np.array([DOUBT * runs.time.standard_error + 0.01 for runs in simulation.states])
    for sign in (1, -1):
        excess = sign * (listing.slots - [runs.time.mean for runs in simulation.states])
        yield "the mean time is not as reported", excess, spread


def can_declare_each(problem):
    """Whether some readings declare each hypothesis, if every source is limited and can be read."""
    reachable = np.ones((1, problem.count))
    for group, table in problem.groups.items():
        for draw in range(max(problem.readings[name] for name in group)):
            choices = [
                [None, *range(size)] if draw < problem.readings[name] else [None]
                for name, size in zip(group, table.shape[1:], strict=True)
            ]
            shown = (
                {name: x for name, x in zip(group, outcomes, strict=True) if x is not None}
                for outcomes in itertools.product(*choices)
            )
            chances = np.array([problem.chance(group, each) for each in shown])
            reachable = (reachable[:, None] * chances).reshape(-1, problem.count)
    ordered = np.sort(reachable, axis=1)
    is_enough = ordered[:, -1] * problem.error > ordered[:, -2] * (problem.count - 1)
    return len(set(reachable[is_enough].argmax(axis=1))) == problem.count


def problem_of(
    groups, error, readings=None, available=None, actions=1, budgets=None, shares=None, **options
):
    """`available` is a chance by source or by set, and `actions` a number at once or a list.
    `shares` has a list for each hypothesis, with an entry for each of its states."""
    shares = shares or [[1]] * len(next(iter(groups.values())))
    owners = [m for m, own in enumerate(shares) for _ in own]
    states = {
        f"h{m}": {f"h{m}.{k}": share for k, share in enumerate(own)}
        for m, own in enumerate(shares)
        if len(own) > 1
    }
    names = [name for group in groups for name in group]
    groups = {group: np.array(table) for group, table in groups.items()}
    available, budgets, readings = available or {}, budgets or {}, readings or {}
    arguments = {"availability": available}
    outages = available
    if not any(isinstance(key, tuple) for key in available):
        arguments, outages = {"available": available}, {}
        for down in itertools.product([False, True], repeat=len(available)):
            is_down = dict(zip(available, down, strict=True))
            chances = (1 - p if is_down[name] else p for name, p in available.items())
            outages[tuple(name for name in names if not is_down.get(name))] = math.prod(chances)
    arguments["sets" if isinstance(actions, list) else "max_sources"] = actions
    if not isinstance(actions, list):
        actions = [s for size in range(actions) for s in itertools.combinations(names, size + 1)]
    laws = {
        group: rl.JointCategorical(table) if len(group) > 1 else rl.Categorical(table)
        for group, table in groups.items()
    }
    model = rl.Model(
        [f"h{m}" for m in range(len(shares))],
        laws,
        states=states,
        readings=readings,
        budgets={name: rl.Budget(*budget) for name, budget in budgets.items()},
        **arguments,
    )
    actions = [*map(set, actions)]
    return Problem(model, groups, readings, outages, actions, budgets, error, owners, options)


def drawn_problem(seed):
    """Each feature is drawn by itself, so they meet in every combination."""
    random = np.random.default_rng(seed)
    letters = iter("abcdefghi")

    def pick(*choices):
        return choices[random.integers(len(choices))]

    def some(names, share):
        return [name for name in names if random.random() < share] or [pick(*names)]

    def table(width):
        shape = [pick(2, 2, 3) if width < 3 else 2 for _ in range(width)]
        rows = random.dirichlet(np.full(math.prod(shape), pick(0.3, 0.6)), count)
        rows = pick(rows + 0.01, np.round(8 * rows) + 0.5, np.round(8 * rows) + (rows > 0.02) / 2)
        if count > 2 and random.random() < 0.3:  # Two states that it cannot tell apart.
            rows[0] = rows[pick(1, 2)]
        return (rows / rows.sum(axis=1, keepdims=True)).reshape(count, *shape)

    has_states = random.random() < 0.45
    shares = [
        pick([1], [0.5, 0.5], [0.8, 0.2]) if has_states else [1] for _ in range(pick(2, 2, 3))
    ]
    count = sum(map(len, shares))
    widths = pick((1, 1), (2,), (3,), (2, 1), (1, 1, 1), (2, 2), (2, 1, 1))
    groups = {tuple(itertools.islice(letters, width)): table(width) for width in widths}
    names = [name for group in groups for name in group]
    readings = {name: pick(1, 1, 2) for name in pick([], names, some(names, 0.5))}
    flaky = {name: pick(0.3, 0.5, 0.8) for name in some(names, 0.4)[:2]}
    available = pick({}, {}, flaky, flaky, {tuple(names): 0.6, tuple(some(names[1:], 0.5)): 0.4})
    actions = pick(1, 1, 2, 2, [*map(list, {tuple(some(names, 0.5)) for _ in range(3)})])
    actions = sorted(actions) if isinstance(actions, list) else actions
    budgets = {
        name: (
            {n: pick(1, 1, 2, 3) for n in some(names, 0.7)},
            pick(0.7, 1, 2),
            pick(1, 1, 2, np.inf),
        )
        for name in pick([], ["fees"], ["fees"], ["fees", "power"])
    }
    options = {"rule": pick(*GREEDY, *[] if readings else ["leader", "chernoff", "open-loop"])}
    if random.random() < 0.3:
        options["prior"] = random.dirichlet([5] * len(shares))
    if budgets and options["rule"] in GREEDY and random.random() < 0.4:
        options["minimize"] = "fees"
    if random.random() < 0.3:
        options["deadline"] = pick(2, 3, 5, 8)
    if budgets and random.random() < 0.4:
        options["cap"] = {"fees": pick(2, 3.5, 5, 8)}
    error = pick(0.05, 0.1, 0.2, 0.3)
    return problem_of(groups, error, readings, available, actions, budgets, shares, **options)


def correlated_once(error):
    table = [[[0.88, 0.02], [0.02, 0.08]], [[0.08, 0.02], [0.02, 0.88]]]
    return problem_of({("ann", "bob"): table}, error, {"ann": 1, "bob": 1})
