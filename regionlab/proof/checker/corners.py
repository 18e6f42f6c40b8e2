"""Proposition 1 itself: the region lies in the listed vertices' hull if all of V_c's images do.

Write C as {β ≥ 0 : A·β + slack = b}. A *basis* picks one column for each row, and is feasible if
solving for those columns gives no negative value. The certificate lists feasible bases such that,
from each, every other column can enter by a positive pivot and lead to a listed basis.

Then no vertex of C is missing. A feasible basis is optimal for a cone of objectives, with one facet
for each column that can enter. A positive pivot on that column gives a cone with the same facet, on
its other side. So the listed cones leave no boundary, and cover every objective.
"""

from collections.abc import Callable, Sequence
from typing import Any

from flint import arb, fmpq, fmpq_mat

from regionlab.proof.checker.intervals import FLAT_TOLERANCE, shortfall, within
from regionlab.proof.checker.model import Coordinate, ExactModel, Sources
from regionlab.proof.checker.reading import at, claim, items, mixture, position

# A vertex of C, as the selections that it samples and how often. One may occur more than once.
Corner = list[tuple[Sources, fmpq]]


def coordinates(model: ExactModel) -> list[Coordinate]:
    """The columns of A, in the order of their names."""
    pairs = [(up, selection) for up, offered in model.offers.items() for selection in offered]
    return sorted(pairs, key=lambda pair: [*map(sorted, pair)])


def inequalities(
    model: ExactModel, columns: Sequence[Coordinate]
) -> tuple[list[list[fmpq]], list[fmpq]]:
    """A and b: a row for each available set that offers something, then for each budget in use."""
    sets = list(dict.fromkeys(up for up, _ in columns))
    used = set().union(*model.usable)
    rows = [model.rows[key] for key in sorted(model.rows) if used & model.rows[key].cost.keys()]
    matrix = [[fmpq(int(z == up)) for z, _ in columns] for up in sets]
    matrix += [[row.charge(selection) for _, selection in columns] for row in rows]
    return matrix, [*map(model.probability, sets), *(row.rate for row in rows)]


def confirmed_corners(
    model: ExactModel, bases: Any, progress: Callable[[str], None]
) -> list[Corner]:
    """The vertex of each basis, once they are shown to be all of V_c. Slack columns come last."""
    claim(not model.added, "V_c cannot be used under added constraints")
    claim(model.is_plain, "V_c cannot be used with several states")
    columns = coordinates(model)
    matrix, limits = inequalities(model, columns)
    height, width = len(matrix), len(columns) + len(matrix)
    rows = [[*row, *(fmpq(int(i == k)) for k in range(height))] for i, row in enumerate(matrix)]
    system = fmpq_mat([[*row, limit] for row, limit in zip(rows, limits, strict=True)])
    listed = [frozenset(position(k, width) for k in items(basis)) for basis in items(bases)]
    claim(listed, "it lists no basis")
    known, corners = set(listed), []
    for index, basis in enumerate(listed):
        progress(f"Checking V_c: basis {index + 1:,} of {len(listed):,}")
        with at(f"basis {index}"):
            basic = sorted(basis)
            square = fmpq_mat([[row[k] for k in basic] for row in rows])
            claim(len(basic) == height and square.det() != 0, "it is no basis")
            *tableau, values = square.solve(system).transpose().tolist() or [[]]
            claim(all(value >= 0 for value in values), "it is not feasible")
            for entering in set(range(width)) - basis:
                leaving = (
                    k for k, pivot in zip(basic, tableau[entering], strict=True) if pivot > 0
                )
                has_neighbour = any(basis ^ {entering, k} in known for k in leaving)
                claim(has_neighbour, "an edge leaves the list, so a vertex of C is missing")
        solved = zip(basic, values, strict=True)
        corners.append([(columns[k][1], x) for k, x in solved if k < len(columns) and x])
    return corners


def hull_factor(
    images: Sequence[Sequence[arb]],
    mixtures: Any,
    vertices: Sequence[Sequence[arb]],
    tolerance: float,
) -> arb:
    """A b with every image in b × the vertices' down-closed hull, from a mixture above each."""
    extent = [max(e.lower() for e in column) for column in zip(*vertices, strict=True)]
    live = [j for j, most in enumerate(extent) if most > 0]
    factor = arb(1)
    for index, (image, parts) in enumerate(zip(images, items(mixtures, len(images)), strict=True)):
        with at(f"the image of basis {index}"):
            on_flat = (e for e, most in zip(image, extent, strict=True) if not most > 0)
            claim(all(e <= FLAT_TOLERANCE for e in on_flat), "it lies on an axis listed as flat")
            shares = mixture(parts, len(vertices))
            mixed = [sum((share * vertices[v][j] for v, share in shares), arb(0)) for j in live]
            beyond = shortfall([image[j] for j in live], mixed, [extent[j] for j in live])
            size = beyond + sum((share for _, share in shares), fmpq(0))
            factor = max(factor, within(size, tolerance, "it lies beyond the listed vertices"))
    return factor
