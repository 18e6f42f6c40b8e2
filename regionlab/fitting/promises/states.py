"""Splitting each class of a table into states, within which the sources are taken as independent.

A mixture of such laws can hold any dependence, and a source that is not read still drops out
exactly. One tree is grown, and each class in each leaf is a state. Its laws begin
as its counts, blurred over neighbouring values. They are then tuned to tell the classes apart,
since that is all that a test needs.
"""

from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from scipy import sparse
from scipy.special import softmax

from regionlab.fitting.estimators import Source, round_distribution
from regionlab.fitting.selection import edges_after
from regionlab.model.bins import bin_names
from regionlab.model.families.categorical import Categorical
from regionlab.model.limits import MAX_HYPOTHESES
from regionlab.model.model import Model
from regionlab.model.values import Floats, Ints
from regionlab.tables.text import is_number

FEWEST_CASES_IN_A_LEAF = 5
# A state's counts are smoothed by this many rows' worth of its class's law.
BORROWED_ROWS = 2
# In each slot a test goes through every state, and at worst through states × outcomes. With many
# sources it takes many slots, and so gets half as many states as a model may have.
MOST_ENTRIES, MANY_SOURCES = 200_000, 20
# Tuning passes over the rows about this often, in batches, within these numbers of steps.
PASSES, BATCH, FEWEST_STEPS, MOST_STEPS = 20, 512, 30, 200
# AdaGrad's first step in nats, and what keeps it from following a faint gradient as far.
FIRST_STEP, DAMPING = 0.6, 0.1
# Of a chance in the saved test.
DECIMALS = 6


class Shape(NamedTuple):
    """How states are made.

    Attributes:
        blur: How far a count spreads to like values, as a share of all readings.
        quantiles: A measurement is cut into this many equal parts, and wherever the tree cuts it.
        is_compact: The tree seeks leaves of like rows, and not only leaves of one class.
    """

    leaves: int
    blur: float = 0.08
    quantiles: int = 8
    is_compact: bool = False


def with_states(
    model: Model,
    sources: list[Source],
    case_of_row: Ints,
    truths: Ints,
    prior: Floats,
    shape: Shape,
) -> Model:
    """The model with states, and with new laws from these rows. `truths` is by row."""
    ranks, levels = zip(*map(_ranks, sources), strict=True)
    # One state is true for a whole case, so the tree sees the mean of a case's rows.
    by_case = pd.DataFrame(np.column_stack([*ranks, truths])).groupby(case_of_row)
    means = by_case.mean().to_numpy()
    features, classes = means[:, :-1], means[:, -1].astype(int)
    weights = prior / np.maximum(np.bincount(classes, minlength=len(prior)), 1)
    tree = _tree(features, classes, weights[classes], shape)
    leaf_of_row = tree.apply(features)[by_case.ngroup()]

    binned = [
        source if source.outcomes else _binned(source, ranks[k], levels[k], cuts, shape.quantiles)
        for k, source in enumerate(sources)
        for cuts in [tree.tree_.threshold[tree.tree_.feature == k]]
    ]
    mixture = _Mixture(binned, truths, leaf_of_row, prior)
    for k, source in enumerate(sources):
        if shape.blur and all(map(is_number, source.outcomes or ())):
            mixture.blur(k, shape.blur)
    mixture.tune(weights[truths] / np.bincount(case_of_row)[case_of_row])
    states: dict[str, dict[str, float]] = {name: {} for name in model.hypotheses}
    for truth, name in enumerate(model.hypotheses):
        exact = softmax(mixture.log_shares[mixture.classes == truth].astype(float))
        shares = round_distribution(exact, DECIMALS)
        states[name] = {f"{name} (state {k})": share for k, share in enumerate(shares, 1)}
    tables = np.split(np.exp(mixture.log_laws, dtype=float).T, mixture.starts[1:], axis=1)
    laws = {
        source.name: Categorical(round_distribution(table, DECIMALS), source.outcomes)
        for source, table in zip(binned, tables, strict=True)
    }
    return model.replace(sources=laws, states=states)


def _tree(features: Floats, classes: Ints, weights: Floats, shape: Shape) -> Any:
    from sklearn import tree  # Slow to load, and no replay needs it.

    size = {"max_leaf_nodes": shape.leaves, "min_samples_leaf": FEWEST_CASES_IN_A_LEAF}
    if not shape.is_compact:
        classifier = tree.DecisionTreeClassifier(criterion="entropy", random_state=0, **size)
        return classifier.fit(features, classes, weights)
    places = pd.DataFrame(features).rank(pct=True).fillna(0.5).to_numpy()
    # The sources together weigh a few times as much as the class.
    targets = np.hstack([places / np.sqrt(places.shape[1]), np.eye(classes.max() + 1)[classes] / 7])
    return tree.DecisionTreeRegressor(random_state=0, **size).fit(features, targets, weights)


def _ranks(source: Source) -> tuple[Floats, Floats]:
    """By row, the position of its reading among the different ones, or NaN; and those.

    The tree works in single precision, which ranks survive.
    """
    ranks = np.full(len(source.readings), np.nan)
    levels, ranks[source.is_up] = np.unique(source.readings[source.is_up], return_inverse=True)
    return ranks, levels


def _binned(source: Source, ranks: Floats, levels: Floats, cuts: Floats, count: int) -> Source:
    """`cuts` are ranks. The tree's are infinite where it asks only whether a cell is empty."""
    edges = np.zeros(1)
    if len(levels) > 1:
        quantiles = np.nanquantile(ranks, np.arange(1, count) / count)
        edges = edges_after(levels, np.append(quantiles, cuts[np.isfinite(cuts)]).astype(int))
    codes = np.where(source.is_up, np.searchsorted(edges, source.readings, side="right"), -1)
    return Source(source.name, codes, bin_names(edges))


class _Mixture:
    """The outcomes of all sources are numbered together, and each source's begin at its `starts`.

    Attributes:
        classes, log_shares: By state. The shares of a class's states sum to its prior.
        log_laws: By [outcome, state].
    """

    def __init__(self, sources: list[Source], truths: Ints, leaves: Ints, prior: Floats) -> None:
        self._truths, self._prior = truths, prior
        self._sizes = np.array([len(source.outcomes or ()) for source in sources])
        self.starts = self._sizes.cumsum() - self._sizes
        codes = np.column_stack([source.readings for source in sources])
        rows, columns = np.nonzero(codes >= 0)
        entries = np.ones(len(rows), np.float32), (rows, (codes + self.starts)[rows, columns])
        self._seen = sparse.csr_array(entries, (len(codes), self._sizes.sum()))
        self._masses = self._scaled(self._seen.sum(axis=0) + 0.5)

        width = leaves.max() + 1
        keys, state_of_row, counts = np.unique(
            truths * width + leaves, return_inverse=True, return_counts=True
        )
        classes = keys // width
        # If they are too many, the states that make up least of their classes go.
        places = pd.Series(-counts).groupby(classes).rank(method="first")
        order = np.lexsort((-counts / np.bincount(truths)[classes], places > 1))
        most = MAX_HYPOTHESES // 2 if len(sources) > MANY_SOURCES else MAX_HYPOTHESES
        room = max(min(MOST_ENTRIES // self._sizes.sum(), most), len(prior))
        kept = np.sort(order[:room])
        self.classes, self.log_shares = classes[kept], np.log(counts[kept], dtype=np.float32)
        borrowed = BORROWED_ROWS * self._scaled(self._counts(truths) + 0.5)[:, self.classes]
        laws = self._scaled(self._counts(state_of_row)[:, kept] + borrowed)
        self.log_laws = np.log(laws, dtype=np.float32)

    def blur(self, source: int, width: float) -> None:
        """Spread each outcome's chance by a normal kernel, on the scale of the source's ranks."""
        own = slice(self.starts[source], self.starts[source] + self._sizes[source])
        masses = self._masses[own]
        middles = masses.cumsum() - masses / 2
        kernel = masses[:, None] * np.exp(-(((middles[:, None] - middles) / width) ** 2) / 2)
        self.log_laws[own] = np.log(kernel / kernel.sum(axis=0) @ np.exp(self.log_laws[own]))

    def tune(self, weights: Floats) -> None:
        """Raise the posterior of each row's class, by stochastic gradient ascent with AdaGrad.

        Up to half of a row's cells are hidden at random, since a test decides on a few of them.
        """
        rng = np.random.default_rng(0)
        steps = int(np.clip(PASSES * len(weights) / BATCH, FEWEST_STEPS, MOST_STEPS))
        batches = rng.choice(len(weights), (steps, BATCH), p=weights / weights.sum())
        parameters = self.log_laws, self.log_shares
        squares = [np.full_like(each, DAMPING) for each in parameters]
        for step, rows in enumerate(batches):
            seen = self._seen[rows]
            shown = np.repeat(rng.uniform(0.5, 1.25, BATCH), np.diff(seen.indptr))
            seen.data *= rng.random(seen.nnz) < shown
            totals = np.bincount(self.classes, np.exp(self.log_shares))
            self.log_shares += np.log(self._prior / totals)[self.classes]
            scores = seen @ self.log_laws + self.log_shares
            own = np.where(self.classes == self._truths[rows, None], scores, -np.inf)
            # Each state's posterior given the class, less its posterior without.
            surplus = softmax(own, axis=1) - softmax(scores, axis=1)
            counts = seen.T @ surplus
            slopes = counts - np.exp(self.log_laws) * self._totals(counts), surplus.sum(axis=0)
            for parameter, slope, square in zip(parameters, slopes, squares, strict=True):
                square += slope**2
                parameter += FIRST_STEP * (1 - step / steps) * slope / np.sqrt(square)
            self.log_laws -= np.log(self._totals(np.exp(self.log_laws)))

    def _counts(self, groups: Ints) -> Floats:
        """[outcome, group], given each row's group."""
        members = sparse.csr_array((np.ones(len(groups)), (np.arange(len(groups)), groups)))
        return np.asarray((self._seen.T @ members).toarray())

    def _totals(self, table: Floats) -> Floats:
        """By outcome, the sum over the outcomes of its source."""
        return np.repeat(np.add.reduceat(table, self.starts), self._sizes, axis=0)

    def _scaled(self, table: Floats) -> Floats:
        return table / self._totals(table)
