"""Proposition 1: the Pareto vertices as images of V_c, the vertices of the constraint set C."""

from regionlab.geometry.enumeration import Allowance
from regionlab.geometry.lists import LazyList
from regionlab.geometry.mixtures import pareto_rows
from regionlab.geometry.polytope import Polytope
from regionlab.model.model import Model, Selection
from regionlab.model.policy import Policy, frequency_policy
from regionlab.programs.exact_set import ConstraintVertices, constraint_vertices
from regionlab.region.problem import ViewProblem

MAX_VERTICES, SECONDS = 10_000, 15.0


def candidate_vertices(model: Model, most: int) -> ConstraintVertices:
    """Raises `TooLargeError` if there are more than `most`."""
    allowance = Allowance(min(most, MAX_VERTICES), SECONDS)
    return constraint_vertices(model, (), allowance, for_tracing=True)


def pareto_images(listed: ConstraintVertices, view: ViewProblem) -> Polytope:
    """The vertices of a plain view, in the region's unit, with their policies."""
    model = view.region.model
    points = listed.images(model, view.declared, view.axes)

    def choice(column: int) -> tuple[Selection, Selection]:
        coordinate = listed.coordinates[column]
        return model.selection(coordinate.available), model.selection(coordinate.select)

    def policy(row: int) -> Policy:
        vertex = listed.vertices[row]
        return frequency_policy(model, ((*choice(k), float(x)) for k, x in vertex.items()))

    rows = pareto_rows(points)
    return Polytope(points[rows] * view.region.per_nat, witnesses=LazyList(policy, rows.tolist()))
