"""The calibrated test against the least mean time that any test can have, on `chernoff`.

Run with `python benchmarks/optimum.py`. The yardstick is a dynamic program that shares no code with
regionlab's tests. Its state is the log-likelihood ratios (x, y) of the last two hypotheses against
the first. Each of the six errors has a multiplier, value iteration finds the best test at those
prices, and the multipliers are moved until every error is δ. Any multipliers give a lower bound.
"""

import numpy as np
from scipy import sparse
from scipy.special import softmax

import regionlab as rl

GRID_STEP, MARGIN, ROUNDS = 0.125, 5.0, 10


def posterior(x, y):
    return softmax(np.stack([np.zeros_like(x), x, y]), axis=0)


def transitions(chances, axis):
    """[state, next state] for one Bernoulli source, under the uniform prior.

    A step that ends between grid points is shared among them so that the posterior stays a
    martingale. That only adds information, so the grid can only make the optimum look quicker.
    """
    x, y = (each.ravel() for each in np.meshgrid(axis, axis, indexing="ij"))
    states, matrix = np.arange(len(x)), 0
    for likelihoods in (chances, 1 - chances):
        ends = np.stack([x, y]) + np.log(likelihoods[1:] / likelihoods[0])[:, None]
        # Past the grid's edge one hypothesis is out of the race, and the other two keep their gap.
        ends = np.maximum(ends - np.maximum(ends.max(axis=0) - axis[-1], 0), axis[0])
        below = np.minimum(((ends - axis[0]) / GRID_STEP).astype(int), len(axis) - 2)
        upper_share = np.expm1(ends - axis[below]) / np.expm1(GRID_STEP)
        outcome = likelihoods @ posterior(x, y)
        for corner in np.array([[0, 0], [0, 1], [1, 0], [1, 1]])[:, :, None]:
            share = np.where(corner, upper_share, 1 - upper_share).prod(axis=0)
            point = below + corner
            share *= (1 + np.exp(axis[point]).sum(axis=0)) / (1 + np.exp(ends).sum(axis=0))
            where = states, point[0] * len(axis) + point[1]
            matrix += sparse.csr_array((outcome * share, where), shape=(len(x), len(x)))
    return matrix


def best_test(moves, beliefs, multipliers, start, value):
    """The least mean time + Σ multiplier × error, by state, and that test's errors."""
    declaring = 3 * multipliers @ beliefs
    stopping = declaring.min(axis=0)
    value = stopping if value is None else value
    while True:
        sampling = 1 + np.array([move @ value for move in moves])
        before, value = value, np.minimum(stopping, sampling.min(axis=0))
        if np.abs(value - before).max() < 1e-4:
            break
    stops, source = stopping <= value, sampling.argmin(axis=0)
    forward = sum(move.T * (~stops & (source == j)) for j, move in enumerate(moves)).tocsr()
    mass, ended = np.eye(1, len(value), start)[0], 0
    while mass.sum() > 1e-5:
        ended, mass = ended + mass * stops, forward @ mass
    declared = declaring.argmin(axis=0)
    return value, 3 * np.array([beliefs @ (ended * (declared == m)) for m in range(3)])


def least_mean_time(model, error):
    reach = round((MARGIN - np.log(error)) / GRID_STEP)
    axis = GRID_STEP * np.arange(-reach, reach + 1)
    moves = [transitions(group.law.p, axis) for group in model.groups]
    beliefs = posterior(*(each.ravel() for each in np.meshgrid(axis, axis, indexing="ij")))
    start, pairs = len(axis) ** 2 // 2, 1 - np.eye(3)
    multipliers, value, bound = pairs / (2 * error), None, 0
    for _ in range(ROUNDS):
        value, errors = best_test(moves, beliefs, multipliers, start, value)
        bound = max(bound, value[start] - error * multipliers.sum())
        multipliers = multipliers * np.clip(errors / error, 0.2, 5) ** 0.8
    return bound


def main():
    model = rl.load("chernoff")
    print("| Each pair at | Optimum | Proved | Calibrated | Over the optimum | Largest error / δ |")
    print("|---|---|---|---|---|---|")
    for error in (1e-2, 1e-3, 1e-6):
        optimum = least_mean_time(model, error)
        proved = rl.design(model, {"*|*": error}).simulation.average_time.mean
        fresh = rl.run_test(rl.design(model, {"*|*": error}, calibrate=True), trials=50_000, seed=1)
        time = fresh.average_time.mean
        measured = [each.log_probability for each in fresh.errors if each.log_probability]
        worst = np.exp(max(measured)) / error
        print(
            f"| {error:g} | {optimum:.2f} | {proved:.2f} | {time:.2f} | {time / optimum - 1:.1%} "
            f"| {worst:.2f} |"
        )


if __name__ == "__main__":
    main()
