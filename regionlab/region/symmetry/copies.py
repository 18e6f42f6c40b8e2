"""A sub-region that is another one relabelled takes that one's numbers, in another order."""

from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from typing import cast

import numpy as np

from regionlab.geometry.polytope import Polytope, row_order
from regionlab.model.policy import Policy
from regionlab.model.values import Floats, Ints
from regionlab.region.policies import LazyList
from regionlab.region.problem import ViewProblem
from regionlab.region.symmetry.orbits import Orbits
from regionlab.region.symmetry.relabelling import Relabelling
from regionlab.region.symmetry.swaps import Swaps
from regionlab.region.views.implicit import UNTRACED, ImplicitPolytope
from regionlab.region.views.listing import Listing, partial_listing


def copied_listing(
    listing: Listing, original: ViewProblem, copy: ViewProblem, relabelling: Relabelling
) -> Listing:
    """Both views are whole sub-regions, and `relabelling` takes the original to the copy."""
    orbits = listing.orbits
    if orbits is not None:
        relabelling = _keeping_order(relabelling, original, copy, orbits)
    columns, polytope = _source_columns(relabelling, original, copy), listing.polytope
    vertices, policies, facets, outer_offsets = None, None, None, listing.outer_offsets
    if polytope.lists_vertices:
        vertices, rows = _sorted(polytope.pareto_vertices, columns)
        policies = _relabelled(listing.policies, rows, relabelling)
    if polytope.lists_facets:
        normals, rows = _sorted(polytope.normals, columns)
        facets, outer_offsets = (normals, polytope.offsets[rows]), outer_offsets[rows]
    if orbits is not None:
        orbits = _copied_orbits(orbits, copy, columns, relabelling)
    if vertices is not None and policies is not None and facets is not None:
        copied = Listing(Polytope(vertices, *facets), outer_offsets, 0.0, policies, orbits)
    else:
        implicit = cast(ImplicitPolytope, polytope)
        summary = None
        if implicit.reason not in UNTRACED:
            summary = implicit.summary() | {"extent": implicit.extent[columns]}
        copied = partial_listing(
            copy,
            implicit.reason,
            vertices=vertices,
            policies=policies,
            facets=facets,
            orbits=orbits,
            summary=summary,
        )
    copy_of = original.declared, relabelling
    return replace(copied, outer_offsets=outer_offsets, gap=listing.gap, copy_of=copy_of)


def _source_columns(relabelling: Relabelling, original: ViewProblem, copy: ViewProblem) -> Ints:
    """For each axis of the copy, the axis of the original that becomes it."""
    images = relabelling.renamed(original.region.model, original.axes)
    column = {image: k for k, image in enumerate(images)}
    return np.array([column[truth] for truth in copy.axes], dtype=np.int64)


def _keeping_order(
    relabelling: Relabelling, original: ViewProblem, copy: ViewProblem, orbits: Orbits
) -> Relabelling:
    """One that does the same, and under which what falls along a class still does."""
    swaps = Swaps(original.region.symmetry, original.declared, original.axes, orbits.classes)
    places = np.argsort(_source_columns(relabelling, original, copy))
    wanted = np.argsort(swaps.columns.falling_order(-places.astype(float)))
    return swaps.reordering(wanted).then(relabelling)


def _copied_orbits(
    orbits: Orbits, copy: ViewProblem, columns: Ints, relabelling: Relabelling
) -> Orbits:
    model = copy.region.model
    classes = [relabelling.renamed(model, names) for names in orbits.classes]
    classes.sort(key=lambda names: model.hypothesis_index(names[0]))
    swaps = Swaps(copy.region.symmetry, copy.declared, copy.axes, classes)
    return replace(
        orbits,
        declared=copy.declared,
        axes=tuple(copy.axes),
        classes=swaps.classes,
        pareto_vertices=_moved(orbits.pareto_vertices, columns),
        policies=_relabelled(orbits.policies, np.arange(len(orbits.policies)), relabelling),
        normals=_moved(orbits.normals, columns),
        swaps=swaps,
    )


def _moved(rows: Floats, columns: Ints) -> Floats:
    """In a search the columns stay in order, and all copies can share one array."""
    return rows if (np.diff(columns) > 0).all() else rows[:, columns]


def _sorted(rows: Floats, columns: Ints) -> tuple[Floats, Ints]:
    moved = _moved(rows, columns)
    if moved is rows:
        return rows, np.arange(len(rows))
    order = row_order(moved)
    return moved[order], order


def _relabelled(
    policies: Sequence[Policy], rows: Ints, relabelling: Relabelling
) -> Sequence[Policy]:
    return LazyList(partial(_relabelled_policy, policies, relabelling), rows.tolist())


def _relabelled_policy(policies: Sequence[Policy], relabelling: Relabelling, row: int) -> Policy:
    return relabelling.policy(policies[row])
