"""Signs that some rows are more alike than independent cases of their classes would be.

Each asks for an effect that is both clear and sizeable, since a false alarm costs a promise.
`scores` are by [row, source], with NaN for an empty cell.
"""

import math

import numpy as np
import pandas as pd
from scipy import sparse
from scipy.special import ndtri

from regionlab.model.values import Floats, Ints
from regionlab.tables.columns import FEW_VALUES

# An effect is clear at this many standard errors. A table makes hundreds of such tests.
CLEAR_SCORE = 4.5
# Shares of a source's variance within a class. The first is enough where there is other reason for
# suspicion. Kinds, sites and seasons often explain as much, so without one it takes the second.
NOTICEABLE, STRONG = 0.1, 0.3
# Copies are nearer to each other than to any other row, by a factor in squared distance. It is the
# first for a pair, and falls to the second for many, since chance seldom makes a gap behind many.
GAP_AFTER_ONE, GAP_AFTER_MANY = 16, 3
MOST_COPIES, PROBES = 100, 100
# The shares of a class that must have near copies, or exact ones.
NEARLY_COPIED, EXACTLY_COPIED = 0.5, 0.1
# One source that is this correlated with its next values is enough to make rows alike. Within
# one class it takes more, since there are many classes and each has few rows.
LASTING, LASTING_IN_A_CLASS = 0.6, 0.8
# A row is compared with the mean of this many that follow it.
WINDOWS = (1, 2, 8, 32)
# A column that changes this seldom within the classes is how the table was filed, as by site.
MOST_FILING_CHANGES = 15
# A table is sorted by a column if at most this share of its steps go the other way.
SORTED = 0.05


def normal_scores(values: pd.Series) -> Floats:
    """On about a normal scale, so that neither a unit nor an outlier matters.

    The scale is straight between a few quantiles. Ranks would tear near copies apart.
    """
    ordered = np.sort(values.dropna().to_numpy(float))
    if not len(ordered):
        return np.full(len(values), np.nan)
    knots = np.unique(ordered[np.linspace(0, len(ordered) - 1, 9).astype(int)])
    below, up_to = (np.searchsorted(ordered, knots, side) for side in ("left", "right"))
    return np.interp(values.to_numpy(float), knots, ndtri((below + up_to) / 2 / len(ordered)))


def within_classes(scores: Floats, truths: Ints) -> Floats:
    """Each class is given a mean of 0 and a deviation of 1. An empty cell becomes 0."""
    by_class = pd.DataFrame(scores).groupby(truths)
    spread = np.where(by_class.max() > by_class.min(), by_class.std(), np.inf).astype(scores.dtype)
    residuals = (scores - by_class.mean().to_numpy()[truths]) / spread[truths]
    return np.nan_to_num(residuals, copy=False)


def identifies(column: pd.Series, residuals: Floats, truths: Ints, *, is_suspect: bool) -> bool:
    """Whether rows that share a value are alike, as the rows of one patient are.

    Rows that share a measurement are alike too, but no more than those with neighbouring values.
    `is_suspect` says that the column's name or form is that of an identifier or a date.
    """
    codes = pd.factorize(column, sort=True)[0]
    repeated = np.flatnonzero(np.bincount(codes) > 1)
    if len(repeated) <= (1 if is_suspect else FEW_VALUES):
        return False
    if is_suspect or isinstance(column.dtype, pd.CategoricalDtype):  # These have no neighbours.
        repeated = np.random.default_rng(0).permutation(repeated)
    members = sparse.csr_array((np.ones(len(codes)), (codes, np.arange(len(codes)))))[repeated]
    between, error, _ = _variance_between_values(members, residuals)
    is_clear = between > CLEAR_SCORE * error
    if is_suspect:
        return bool((is_clear & (between > NOTICEABLE)).any())
    if len(between) and np.mean(is_clear & (between > STRONG)) >= 0.5:
        return True
    # Or each of many values has one class, which a model would learn by heart.
    classes: np.ndarray = np.eye(truths.max() + 1, dtype=np.float32)[truths]
    between, _, within = _variance_between_values(members, classes)
    total, are_many = classes.var(axis=0).sum(), len(repeated) >= 4 * len(between)
    return bool(are_many and within.sum() < total / 20 and between.sum() > STRONG * total)


def _variance_between_values(
    members: sparse.csr_array, table: Floats
) -> tuple[Floats, Floats, Floats]:
    """By column: the variance between neighbouring values' true means, its standard error if that
    is 0, and the variance within a value. `members` is by [value, row]."""
    sizes = members.sum(axis=1)[:, None]
    means = members @ table / sizes
    within = np.maximum(members @ table**2 - sizes * means**2, 0) / (sizes - 1)
    noise = (within / sizes)[1:] + (within / sizes)[:-1]
    between = (np.diff(means, axis=0) ** 2 - noise).mean(axis=0) / 2
    # A value's rows may agree by luck, so the error takes the variance that they have in all.
    error = np.sqrt(3 * np.mean(1 / sizes**2) / len(noise)) * table.var(axis=0)
    return between, error, within.mean(axis=0)


def copies(scores: Floats, truths: Ints) -> Ints | None:
    """By row, a number that it shares with its copies. None if there are no more than by chance.

    Around a row of a smooth population, the distances to its neighbours grow without a jump. Only
    where the rows lie along one line do jumps often come by chance.
    """
    points, rng = np.nan_to_num(scores), np.random.default_rng(0)
    if np.count_nonzero(np.linalg.eigvalsh(points.T @ points / len(points)) > NOTICEABLE) < 2:
        return None
    # Rounded values coincide by chance, but then there are rows a step or two away as well.
    steps = [np.diff(np.unique(column)) for column in points.T]
    least_gap = 3 * np.mean([np.median(step) ** 2 if len(step) else 0 for step in steps])
    norms, radius = (points**2).sum(axis=1), -1.0
    for truth in np.unique(truths):
        own = np.flatnonzero(truths == truth)
        # A large share of a class that is all alike is just what that class looks like.
        most = min(MOST_COPIES, len(own) // 5)
        probes = rng.permutation(own)[: PROBES if most > 3 else 0]
        found = np.array([_before_gap(points, norms, k, most, least_gap) for k in probes])
        for is_copied, share in ((found >= 0, NEARLY_COPIED), (found == 0, EXACTLY_COPIED)):
            if is_copied.sum() > share * len(found) + math.sqrt(len(found)) / 2:
                radius = max(radius, 1.5 * math.sqrt(np.quantile(found[is_copied], 0.75)))
    return None if radius < 0 else _linked(points, radius)


def _before_gap(points: Floats, norms: Floats, row: int, most: int, least_gap: float) -> float:
    """The squared distance to the last of a row's `most` neighbours before a jump, or −1."""
    nearest = np.argpartition(norms - 2 * (points @ points[row]), most + 1)[: most + 2]
    squares = np.sort(((points[nearest] - points[row]) ** 2).sum(axis=1))[1:]
    factors = np.maximum(GAP_AFTER_ONE ** (np.arange(1, most + 1) ** -0.5), GAP_AFTER_MANY)
    gaps = np.flatnonzero(squares[1:] > factors * squares[:-1] + least_gap)
    return float(squares[gaps[-1]]) if len(gaps) else -1.0


def _linked(points: Floats, radius: float) -> Ints:
    """By row, its cluster, where rows are linked to their nearest neighbours within the radius."""
    from scipy.sparse import csgraph
    from scipy.spatial import KDTree

    distinct, position = np.unique(points, axis=0, return_inverse=True)
    if radius == 0:
        return position.ravel()
    distances, near = KDTree(distinct).query(distinct, 10, eps=1, distance_upper_bound=2 * radius)
    rows, ranks = np.nonzero(distances <= radius)
    links = sparse.coo_array((np.ones(len(rows)), (rows, near[rows, ranks])), (len(distinct),) * 2)
    return np.asarray(csgraph.connected_components(links, directed=False)[1][position.ravel()])


def reach(scores: Floats, truths: Ints) -> int:
    """How many consecutive rows are alike in a way that bears on errors: 1 if no neighbours are.

    Either the evidence of all sources together must be alike, or one source very much so, since a
    test may rely on it. Each class is tried alone as well, for a rare one may come in bursts.
    """
    if len(truths) <= CLEAR_SCORE**2 or not scores.size:
        return 1
    truths = pd.factorize(truths)[0]
    residuals = _without_sorting(np.column_stack([scores, _evidence(scores, truths)]), truths)

    by_class = [residuals[truths == truth] for truth in range(truths.max() + 1)]
    # A drift favours one class and harms another, so the evidence is compared within classes.
    for series in (residuals, np.vstack(by_class), *by_class):
        correlations = _clear_correlations(series)
        lasting = LASTING if len(series) == len(truths) else LASTING_IN_A_CLASS
        if correlations[-1] > NOTICEABLE or correlations.max() > lasting:
            in_table = residuals[:, _clear_correlations(residuals) > NOTICEABLE]
            alike = (series[:, correlations > NOTICEABLE], in_table)
            return max(_correlation_length(each) for each in alike if each.size)
    return 1


def _evidence(scores: Floats, truths: Ints) -> Floats:
    """By row, the lead of its own class over the best other, if the sources were independent and
    normal. Rows of a low lead are those on which a test errs."""
    means = np.nan_to_num(pd.DataFrame(scores).groupby(truths).mean().to_numpy())
    if len(means) == 1:
        return np.zeros(len(truths), dtype=scores.dtype)
    filled, is_seen = np.nan_to_num(scores), ~np.isnan(scores)
    squares = ((filled - means[truths]) ** 2 * is_seen).sum(axis=0)
    slopes = means / (squares / is_seen.sum(axis=0).clip(1) + 0.01).astype(scores.dtype)
    logs, own = (
        filled @ slopes.T - is_seen @ (slopes * means).T / 2,
        (np.arange(len(truths)), truths),
    )
    leads, logs[own] = logs[own], -np.inf
    return np.asarray(leads - logs.max(axis=1))


def _without_sorting(scores: Floats, truths: Ints) -> Floats:
    """`within_classes`, less whatever comes of sorting independent rows by some of their cells."""
    by_class = np.argsort(truths, kind="stable")
    steps = np.diff(scores[by_class], axis=0)[np.diff(truths[by_class]) == 0]
    rises, falls = (steps > 0).sum(axis=0), (steps < 0).sum(axis=0)
    is_sorted = np.minimum(rises, falls) < SORTED * (rises + falls)
    is_filed = (rises + falls <= MOST_FILING_CHANGES) & (len(steps) > 4 * MOST_FILING_CHANGES)
    keys = np.flatnonzero(is_sorted | is_filed & (is_filed.mean() <= 0.5))
    residuals = within_classes(scores, truths)
    if not len(keys):
        return residuals
    squares = (residuals**2).sum(axis=0)
    for own in (truths == truth for truth in range(truths.max() + 1)):
        squashed = np.tanh(np.nan_to_num(scores[own][:, keys]).astype(float) / 2)
        curves = np.hstack([np.vander(key, 6) for key in squashed.T])
        residuals[own] -= curves @ np.linalg.lstsq(curves, residuals[own])[0]
    # Of a column that the keys all but fix, only the misfit of those curves is left.
    residuals[:, (residuals**2).sum(axis=0) < NOTICEABLE * squares] = residuals[:, keys] = 0
    return residuals


def _clear_correlations(series: Floats) -> Floats:
    """By column, the largest correlation of a row with the next few that is clear, or else 0."""
    sums, squares = series.cumsum(axis=0, dtype=float), (series**2).sum(axis=0)
    # A column that is constant here holds only rounding errors, which must not count.
    squares, found = np.maximum(squares, len(series) / 100), np.zeros(series.shape[1])
    for window in (each for each in WINDOWS if 8 * each <= len(series)):
        products = series[:-window] * (sums[window:] - sums[:-window]) / window
        total, error = products.sum(axis=0), np.linalg.norm(products, axis=0)
        is_clear = total > CLEAR_SCORE * error
        found[is_clear] = np.maximum(found[is_clear], total[is_clear] / squares[is_clear])
    return found


def _correlation_length(series: Floats) -> int:
    """A little over the integrated autocorrelation time, of what persists in these columns.

    For stretches of equal length that each have an offset, it is a little over that length.
    """
    spectrum = sum(np.abs(np.fft.rfft(column, 2 * len(series))) ** 2 for column in series.T)
    covariances = np.fft.irfft(spectrum)[1 : len(series)]
    # Lags are taken in pairs, since two sequences may take turns.
    pairs = covariances[:-1:2] + covariances[1::2]
    lasting = np.argmax(np.append(pairs, -np.inf) < pairs[0] / 5)
    return max(math.ceil(2.5 * pairs[:lasting].sum() / np.abs(covariances[:2]).max()), 2)
