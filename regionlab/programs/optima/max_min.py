"""The max-min point, which has one meaning everywhere: the point that `optimize` gives.

Its least exponent is as large as can be (Corollary 2). Among the points that tie on that, it has
the largest sum of exponents, each taken as a share of its own largest value. So it is Pareto
optimal. These functions give the point alone, with no policy and no prices.
"""

import math

import numpy as np

from regionlab.model.model import Model
from regionlab.model.policy import Policy
from regionlab.model.values import Floats, Ints
from regionlab.programs.constraints import Constraints
from regionlab.programs.optima.achievable_set import AchievableSet, LinearSet, achievable_set
from regionlab.programs.optima.goals import max_min_goal
from regionlab.programs.optima.pareto import optimum, pareto_optimum
from regionlab.programs.oracles.choice import OracleMaker, oracle_maker
from regionlab.programs.oracles.linear_program import LinearProgram
from regionlab.programs.oracles.protocol import Optima, Oracle, Pairs


def max_min_points(model: Model, constraints: Constraints = None) -> Floats:
    """[declared, truth] in nats: 0 on the diagonal, and infinite on unbounded axes."""
    maker = oracle_maker(model, constraints=constraints)
    return np.array([_by_truth(maker, m) for m in range(len(model.hypotheses))])


def max_min_point(model: Model, declared: int, constraints: Constraints = None) -> Floats:
    """One row of `max_min_points`."""
    return _by_truth(oracle_maker(model, constraints=constraints), declared)


def max_min_value(maker: OracleMaker, pairs: Pairs) -> float:
    """The most that the least of these exponents can be, in nats. Infinite if there are none."""
    achievable = achievable_set(maker, pairs)
    return optimum(achievable, max_min_goal(achievable.oracle.dimension)).value


def max_min_of_oracle(oracle: Oracle) -> Floats:
    """The max-min point on an oracle's own axes, such as those of a slice."""
    # Imported here, since it loads numba.
    from regionlab.programs.oracles.generated_columns import PointColumns

    return _point(LinearSet(oracle, LinearProgram(PointColumns(oracle))))


def max_min_of_vertices(vertices: Floats) -> Floats:
    """The max-min point of the down-closed hull of these points, by [point, axis]."""
    return max_min_of_oracle(_ListedPoints(vertices))


def _by_truth(maker: OracleMaker, m: int) -> Floats:
    pairs, exponents = maker.bounded_pairs[m], np.full(len(maker.model.hypotheses), math.inf)
    exponents[m], truths = 0, [theta for _, theta in pairs]
    if len(pairs) == 1:
        exponents[truths] = maker(pairs).maximize(np.ones((1, 1))).points[0]
    else:
        exponents[truths] = _point(achievable_set(maker, pairs, few_axes=0))
    return exponents


def _point(achievable: AchievableSet) -> Floats:
    return pareto_optimum(achievable, max_min_goal(achievable.oracle.dimension)).solution.point


class _ListedPoints:
    """An `Oracle` over given points, which have no policies."""

    batch_limit = 16

    def __init__(self, points: Floats) -> None:
        self._points, self.dimension = points, points.shape[1]

    def maximize(self, weights: Floats, starts: Ints | None = None) -> Optima:
        heights = weights @ self._points.T
        best = heights.argmax(axis=1)
        return Optima(self._points[best], heights.max(axis=1), np.zeros((len(best), 0)), best)

    def policy(self, solution_id: int) -> Policy:
        raise LookupError("bare points have no policies.")
