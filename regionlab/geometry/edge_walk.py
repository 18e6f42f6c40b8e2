"""Every vertex of {x ≥ 0 : A·x ≤ b}, for b > 0, in exact arithmetic.

Raising b_i by εⁱ for an infinitesimal ε makes the polytope simple. Its vertices are then bases,
its edges are pivots under the lexicographic ratio test, and its graph is connected. Each vertex
of the original polytope is the limit of one or more of them, so a walk over all edges misses none.
"""

from collections.abc import Iterator, Sequence

from flint import fmpq, fmpq_mat

# The positive entries of x and then of the slack b − A·x, by position. They determine a vertex.
Support = frozenset[int]
Point = dict[int, fmpq]
# One position for each row. All other entries are 0. Several bases can give one vertex.
Basis = frozenset[int]


def walk(
    matrix: Sequence[Sequence[fmpq]], limits: Sequence[fmpq]
) -> Iterator[tuple[Basis, Point, int]]:
    """Yield each basis, its vertex, and how many bases are known by then."""
    height, width = len(matrix), len(matrix[0]) if matrix else 0
    if not height:
        yield frozenset(), {}, 1
        return
    columns = [list(column) for column in zip(*matrix, strict=True)]
    columns += [[fmpq(int(i == k)) for i in range(height)] for k in range(height)]
    system = fmpq_mat([*columns, list(limits)]).transpose()
    start = frozenset(range(width, width + height))
    known, pending = {start}, [start]
    while pending:
        basis = pending.pop()
        basic = sorted(basis)
        square = fmpq_mat([columns[k] for k in basic]).transpose()
        *tableau, values = square.solve(system).transpose().tolist()
        tie_breakers = [values, *tableau[width:]]
        for entering, column in enumerate(tableau):
            if entering not in basis:
                neighbour = basis ^ {entering, basic[_leaving(column, tie_breakers)]}
                if neighbour not in known:
                    known.add(neighbour)
                    pending.append(neighbour)
        point = {k: value for k, value in zip(basic, values, strict=True) if value}
        yield basis, point, len(known)


def _leaving(column: list[fmpq], tie_breakers: list[list[fmpq]]) -> int:
    """The row that reaches 0 first. The rows of an inverse differ, so one is left in the end."""
    rows = [i for i, entry in enumerate(column) if entry > 0]
    for values in tie_breakers:
        if len(rows) == 1:
            break
        ratios = [values[i] / column[i] for i in rows]
        least = min(ratios)
        rows = [i for i, ratio in zip(rows, ratios, strict=True) if ratio == least]
    return rows[0]
