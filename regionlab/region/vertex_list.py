"""Proposition 1: the Pareto vertices as images of V_c, the vertices of the constraint set C."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import product

import numpy as np
from scipy import sparse

from regionlab.geometry.extremes import pareto_rows
from regionlab.geometry.polytope import LazyList
from regionlab.model import values
from regionlab.model.budget_rows import budget_rows
from regionlab.model.coordinates import Coordinates, coordinate_count, expand
from regionlab.model.model import Model
from regionlab.model.policy import Policy, frequency_policy
from regionlab.model.values import Floats, Ints
from regionlab.region.problem import ViewProblem
from regionlab.support.errors import TooLargeError

MAX_VERTICES = 10_000
# Under budgets V_c has to be searched for, which is slow with more than this.
MAX_BUDGETED_COORDINATES = 400
SECONDS = 15.0


@dataclass(frozen=True, eq=False)
class VertexPolicies:
    """Vertices of C that include a policy for every Pareto vertex, as [vertex, coordinate]."""

    coordinates: Coordinates
    frequencies: sparse.csr_array

    def pareto_vertices(self, view: ViewProblem) -> tuple[Floats, Sequence[Policy]]:
        """Those of a plain view, in the region's unit, with their policies."""
        coordinates, index = self.coordinates, view.region.model.hypothesis_index
        gains = coordinates.divergences[:, index(view.declared), [*map(index, view.axes)]]
        gains = np.where(np.isinf(gains), 0, gains)  # Only of selections that are never made.
        points = self.frequencies @ gains[coordinates.selection_of]
        rows = pareto_rows(points)
        return points[rows] * view.region.per_nat, LazyList(self._policy, rows.tolist())

    def _policy(self, vertex: int) -> Policy:
        coordinates, row = self.coordinates, self.frequencies[[vertex]]
        ups = [coordinates.availability.members[z] for z in coordinates.set_of[row.indices]]
        selections = [coordinates.selections[s] for s in coordinates.selection_of[row.indices]]
        return frequency_policy(coordinates.model, zip(ups, selections, row.data, strict=True))


def vertex_policies(model: Model, most: int) -> VertexPolicies:
    """Raises `TooLargeError` if there are more than `most`."""
    most = min(most, MAX_VERTICES)
    if max(coordinate_count(model), model.availability.set_count) > 2 * most:
        raise TooLargeError(f"C has more than {most:,} vertices.")
    coordinates = expand(model)
    usable = np.flatnonzero(coordinates.affordable[coordinates.selection_of])
    if len(budget_rows(model).rates):
        return VertexPolicies(coordinates, _under_budgets(coordinates, usable, most))
    return VertexPolicies(coordinates, _unconstrained(coordinates, usable, most))


def _unconstrained(coordinates: Coordinates, usable: Ints, most: int) -> sparse.csr_array:
    """With no budget C is a product of simplices: each available set always gets one selection."""
    sets = coordinates.set_of[usable]
    offers = np.split(usable, np.flatnonzero(np.diff(sets)) + 1)
    if math.prod(map(len, offers)) > most:
        raise TooLargeError(f"C has more than {most:,} vertices.")
    chosen = np.array(list(product(*offers)))
    chances = coordinates.availability.probabilities[coordinates.set_of[chosen]]
    starts = np.arange(len(chosen) + 1) * len(offers)
    shape = len(chosen), len(coordinates)
    return sparse.csr_array((chances.ravel(), chosen.ravel(), starts), shape=shape)


def _under_budgets(coordinates: Coordinates, usable: Ints, most: int) -> sparse.csr_array:
    from flint import fmpq

    from regionlab.geometry.enumeration import enumerate_vertices

    if len(usable) > MAX_BUDGETED_COORDINATES:
        raise TooLargeError(f"C has more than {MAX_BUDGETED_COORDINATES} coordinates.")

    def exact(numbers: Floats) -> list[fmpq]:
        return [fmpq(*values.exact(number).as_integer_ratio()) for number in numbers]

    rows, sets = budget_rows(coordinates.model), np.unique(coordinates.set_of[usable])
    members = coordinates.members[coordinates.selection_of[usable]]
    matrix = [exact(row) for row in 1.0 * (coordinates.set_of[usable] == sets[:, None])]
    for costs in map(exact, rows.costs):
        matrix.append([sum((costs[j] for j in np.flatnonzero(row)), fmpq()) for row in members])
    limits = exact(np.concatenate([coordinates.availability.probabilities[sets], rows.rates]))
    found, _ = enumerate_vertices(matrix, limits, max_vertices=most, seconds=SECONDS)
    frequencies = sparse.dok_array((len(found), len(coordinates)))
    for vertex, point in enumerate(found):
        for column, frequency in point.items():
            frequencies[vertex, usable[column]] = float(frequency)
    return frequencies.tocsr()
