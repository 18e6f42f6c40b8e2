"""The paper's formulas as printed, in mpmath, sharing nothing with the library."""

from itertools import combinations

import mpmath as mp

MEANS = (0, 1, 2.5)


def rejection(means, sd, true_mean, width):
    """A_j, from the proof of Lemma 1."""
    gaps = [mp.mpf(mean) - mp.mpf(true_mean) for mean in means]
    return [mp.ncdf((-gap - width) / sd) + mp.ncdf((gap - width) / sd) for gap in gaps]


def transition(rejections):
    """Section 2's sum over the subsets R_h that hold j and not i."""
    states = range(len(rejections))
    matrix = mp.zeros(len(states))
    for i in states:
        for size in states[1:]:
            for passed in combinations([k for k in states if k != i], size):
                chance = mp.fprod(1 - a if k in passed else a for k, a in enumerate(rejections))
                for j in passed:
                    matrix[i, j] += chance / size
        matrix[i, i] = 1 - mp.fsum(matrix[i, :])
    return matrix


def determinants(matrix):
    """The α_i of formula (3.3)."""
    last = matrix.rows - 1
    barred = (matrix - mp.eye(matrix.rows)).T
    alphas = []
    for i in range(matrix.rows):
        minor = barred[:last, :last]
        if i < last:
            minor[:, i] = -barred[:last, last]
        alphas.append((-1) ** last * mp.det(minor))
    return alphas


def logs(values):
    return [float(mp.log(value)) for value in values]
