"""A sub-region that is another one relabelled takes that one's numbers, in another order."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from regionlab.geometry.lists import LazyList
from regionlab.geometry.polytope import Polytope
from regionlab.geometry.pruning import row_order
from regionlab.model.values import Floats, Ints
from regionlab.region.problem import ViewProblem
from regionlab.region.result import SubRegion
from regionlab.region.symmetry.orbits import Orbits
from regionlab.region.symmetry.relabelling import Relabelling
from regionlab.support.progress import report_progress


def find_copies(views: Sequence[ViewProblem]) -> dict[ViewProblem, tuple[ViewProblem, Relabelling]]:
    """The whole sub-regions that are an earlier one relabelled, each with that one."""
    originals: list[ViewProblem] = []
    copies = {}
    for done, view in enumerate(view for view in views if view.is_whole):
        report_progress(f"Looking for symmetry: {done} of {len(views)}")
        for original in originals:
            if found := view.region.symmetry.relabelling(original.declared, view.declared):
                copies[view] = original, found
                break
        else:
            originals.append(view)
    return copies


def relabelled(original: SubRegion, copy: ViewProblem, relabelling: Relabelling) -> SubRegion:
    """Both are whole sub-regions, and `relabelling` takes the original to the copy."""
    orbits = original.orbits
    if orbits is not None:
        # Take one under which what falls along a class still does.
        places = np.argsort(_source_columns(original, copy, relabelling))
        wanted = np.argsort(orbits.columns.falling_order(-places.astype(float)))
        relabelling = orbits.reordering(wanted).then(relabelling)
    columns = _source_columns(original, copy, relabelling)
    summary = None
    if orbits is not None:
        model = copy.region.model
        classes = [relabelling.renamed(model, names) for names in orbits.classes]
        classes.sort(key=lambda names: model.hypothesis_index(names[0]))
        lists = _copied_lists(orbits.representatives, columns, relabelling, sort=False)
        orbits = Orbits.of(copy, classes, lists)
    elif not original.lists_facets and not original.outcome.is_untraced:
        summary = original.polytope.summary() | {"extent": original.extent[columns]}
    polytope = _copied_lists(original.polytope, columns, relabelling)
    part = SubRegion.of(copy, original.outcome, polytope, orbits, summary)
    return replace(part, copy_of=(original.declared, relabelling))


def _source_columns(original: SubRegion, copy: ViewProblem, relabelling: Relabelling) -> Ints:
    """For each axis of the copy, the axis of the original that becomes it."""
    images = relabelling.renamed(copy.region.model, original.axes)
    column = {image: k for k, image in enumerate(images)}
    return np.array([column[truth] for truth in copy.axes], dtype=np.int64)


def _copied_lists(
    lists: Polytope, columns: Ints, relabelling: Relabelling, *, sort: bool = True
) -> Polytope:
    def moved(rows: Floats) -> tuple[Floats, Ints]:
        """Also returns where each row was."""
        # In a search the columns stay in order, and all copies can share one array.
        if (np.diff(columns) > 0).all():
            return rows, np.arange(len(rows))
        order = row_order(rows[:, columns]) if sort else np.arange(len(rows))
        return rows[:, columns][order], order

    copied = Polytope(gap=lists.gap)
    if lists.lists_vertices:
        vertices, rows = moved(lists.pareto_vertices)
        policies = LazyList(lists.witnesses.__getitem__, rows.tolist())
        copied = copied.replace(pareto_vertices=vertices, witnesses=policies)
        copied = copied.with_witnesses(relabelling.policy)
    if lists.lists_facets:
        normals, rows = moved(lists.normals)
        offsets, outer_offsets = lists.offsets[rows], lists.outer_offsets[rows]
        copied = copied.replace(normals=normals, offsets=offsets, outer_offsets=outer_offsets)
    return copied
