"""Small polytopes in rationals, and their vertices by brute force."""

from itertools import combinations

from flint import fmpq, fmpq_mat
from hypothesis import strategies as st

WIDTH = 4


@st.composite
def polytopes(draw):
    """(matrix, limits), with small whole numbers and so with many ties. It may be empty."""
    row = st.lists(st.integers(-1, 2), min_size=WIDTH + 1, max_size=WIDTH + 1).filter(any)
    rows = [[1] * WIDTH + [2], *draw(st.lists(row, max_size=4))]
    return [[*map(fmpq, row[:WIDTH])] for row in rows], [fmpq(row[WIDTH]) for row in rows]


def by_brute_force(matrix, limits):
    """Solve every square subsystem of the inequalities, and keep the feasible solutions."""
    width = len(matrix[0])
    rows = [*zip(matrix, limits, strict=True)]
    rows += [([-int(j == k) for j in range(width)], 0) for k in range(width)]
    found = set()
    for tight in combinations(rows, width):
        square = fmpq_mat([a for a, _ in tight])
        if square.det():
            x = square.solve(fmpq_mat([[b] for _, b in tight])).entries()
            if all(sum(c * v for c, v in zip(a, x, strict=True)) <= b for a, b in rows):
                found.add(tuple(x))
    return found
