"""Everything that a `Region` says, checked in floats. A false claim raises `FalseClaimError`.

Its lists are compared with the model's own, traced again. That serves to open a file, and `verify`
adds it to the certificate of a region that it was given.
"""

from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from itertools import permutations

import numpy as np

from regionlab.geometry.mixtures import excess, hull_program, scaled_to_one
from regionlab.geometry.polytope import Polytope
from regionlab.geometry.symmetric import Classes
from regionlab.model.assumptions import axis_kinds
from regionlab.model.model import Model
from regionlab.model.policy import Policy
from regionlab.model.policy_by_state import under
from regionlab.model.values import Floats, Ints
from regionlab.programs.oracles.protocol import Optima, Oracle
from regionlab.programs.units import per_nat
from regionlab.region.named_polytope import NamedPolytope
from regionlab.region.outcome import Outcome, Status
from regionlab.region.problem import EmptySliceError, RegionProblem, ViewProblem
from regionlab.region.result import Region, SubRegion, TruthRegion
from regionlab.support.errors import InputError
from regionlab.support.progress import report_progress
from regionlab.support.tolerances import ACCURACY, CONIC_ERROR, NOISE

# Two solves of one problem differ by less than this, relative to each axis.
AGREEMENT, CURVED_AGREEMENT = 10 * ACCURACY, 10 * CONIC_ERROR
RETRACED = "the model, traced again"


class FalseClaimError(InputError):
    """A region is well formed, but is not true of its model. `reason` says where."""

    def __init__(self, reason: str) -> None:
        super().__init__(
            f"this region is not that of its model: {reason}. To change a model, edit its own file "
            "and export the region again."
        )
        self.reason = reason


def claim(holds: object, otherwise: str) -> None:
    if not holds:
        raise FalseClaimError(otherwise)


@contextmanager
def claims_about(name: str) -> Iterator[None]:
    try:
        yield
    except FalseClaimError as error:
        raise FalseClaimError(f"for {name!r}, {error.reason}") from None


def views_of(region: Region, oracle: str = "auto") -> dict[str, ViewProblem]:
    """What each part says that it answers, as a new problem."""
    problem = RegionProblem(region.model, region.unit, oracle, region.constraints, region.state)
    return {name: ViewProblem(problem, name, part.axes, part.held) for name, part in region.items()}


def own_states(part: SubRegion, model: Model) -> Sequence[int]:
    """Those under which it holds."""
    if part.state:
        return [model.state_index(part.state)]
    return model.states_of(model.hypothesis_index(part.declared))


def shortest_lists(part: NamedPolytope) -> tuple[Polytope, Classes]:
    """In nats. Each row stands for all that differ from it by reordering within the classes."""
    if isinstance(part, SubRegion) and part.orbits:
        lists, classes = part.orbits.representatives, part.orbits.classes
    else:
        lists, classes = part.polytope, tuple((truth,) for truth in part.axes)
    return lists.scaled(1 / per_nat(part.unit)), Classes.by_name(part.axes, classes)


def unit_normals(lists: Polytope) -> Floats:
    """Each facet as the h of h·e ≤ 1. That of a flat axis, e_j ≤ 0, becomes a row of zeros."""
    return lists.normals / np.where(lists.offsets > 0, lists.offsets, np.inf)[:, None]


def solved(oracle: Oracle, weights: Floats) -> Iterator[Optima]:
    for start in range(0, len(weights), oracle.batch_limit):
        report_progress(f"Solving along normal {start + 1:,} of {len(weights):,}")
        yield oracle.maximize(weights[start : start + oracle.batch_limit])


def check_form(region: Region) -> None:
    """What needs no model: the lists fit one another and the stated gap."""
    for part in region.subregions:
        with claims_about(part.declared):
            for key in "unit", "constraints", "state":
                is_shared = getattr(part, key) == getattr(region, key)
                claim(is_shared, f'"{key}" is not that of the rest')
            for lists in _all_lists(part):
                if lists.lists_vertices:
                    claim(len(lists.witnesses) == len(lists.pareto_vertices), "a policy is missing")
                _check_offsets(lists, part.gap)
            if part.orbits:
                _check_members(part.polytope, part.orbits.representatives, shortest_lists(part)[1])


def _check_offsets(lists: Polytope, gap: float) -> None:
    if not lists.lists_facets:
        return
    offsets, outer = lists.offsets, lists.outer_offsets
    claim(len(outer) == len(offsets), "a facet has no outer offset")
    # `max_min` is read off the offsets, which needs this.
    claim((abs(lists.normals.sum(axis=1) - 1) <= ACCURACY).all(), "a normal does not sum to 1")
    claim((outer >= offsets * (1 - ACCURACY)).all(), "a facet's outer offset is below its offset")
    is_within = (outer <= offsets * (1 + gap) * (1 + ACCURACY)).all()
    claim(is_within, f"a facet's outer offset lies beyond the gap of {gap:g}")


def _check_policies(part: SubRegion, model: Model, view: ViewProblem | None) -> None:
    """Under each state, each lies in C, and reaches its vertex, a slice's levels and any floors."""
    truths = [*map(model.hypothesis_index, (*part.axes, *part.held))]
    held, floors = [*part.held.values()], view.common_floors if view else {}
    is_linear = model.is_polyhedral and (part.constraints is None or part.constraints.is_linear)
    is_unbounded = view.region.maker.is_unbounded if view else axis_kinds(model)[1]
    firsts = [model.states_of(m)[0] for m in range(len(model.hypotheses))]

    def exponents(policy: Policy, states: Sequence[int]) -> Floats:
        """By truth, under the worst of these states, in nats."""
        rows = [np.where(is_unbounded[u], np.inf, policy.exponents_for(u)) for u in states]
        return np.minimum.reduceat(np.min(rows, axis=0), firsts)

    for lists in (lists for lists in _all_lists(part) if lists.lists_vertices):
        slack = (AGREEMENT if is_linear else CURVED_AGREEMENT) * np.append(lists.extent, held)
        for k, vertex in enumerate(lists.pareto_vertices):
            report_progress(f"{part.title}: checking policy {k + 1:,}")
            policy, whose = lists.witnesses[k], f"the policy of vertex {k + 1}"
            claim(_is_feasible(part, model, policy), f"{whose} is not feasible")
            reached = exponents(policy, own_states(part, model))[truths] * per_nat(part.unit)
            claim((reached >= np.append(vertex, held) - slack).all(), f"{whose} does not reach it")
            kept = {m: exponents(policy, model.states_of(m)) for m in {m for m, _ in floors}}
            is_kept = all(kept[m][t] >= e * (1 - CURVED_AGREEMENT) for (m, t), e in floors.items())
            claim(is_kept, 'a policy does not keep the "common_floor"')


def check_by_tracing(region: Region, views: Mapping[str, ViewProblem]) -> None:
    """Every claim, with no certificate. `views` is empty if nothing can be solved again."""
    check_form(region)
    # Policies go first, since they show most edits at once and with nothing traced.
    for name, part in region.items():
        with claims_about(name):
            _check_policies(part, region.model, views.get(name))
    traced = _traced_again(region, views)
    for name, part in region.items():
        with claims_about(name):
            _check_lists(part, traced.get(name), views.get(name))


def check_stacked(by_truth: TruthRegion, true: TruthRegion) -> None:
    """Remark 4's region is the `true` one, which the facets of its sub-regions give."""
    with claims_about(by_truth.name):
        for key in "axes", "unbounded", "unit", "constraints":
            claim(getattr(by_truth, key) == getattr(true, key), f'"{key}" is not its region\'s')
        claim(by_truth.gap >= true.gap, f"it states a gap below its region's, {true.gap:.3g}")
        _check_offsets(by_truth.polytope, by_truth.gap)
        _check_same_set(by_truth, by_truth.polytope, true.polytope, "its sub-regions together")
        if true.gap:
            reach = np.array([*map(true.outer.support, by_truth.normals)])
            holds = (reach <= by_truth.outer_offsets * (1 + AGREEMENT)).all()
            claim(holds, "an outer offset cuts into the bound of its sub-regions")


def _check_same_set(part: NamedPolytope, lists: Polytope, true: Polytope, source: str) -> None:
    """The part's `lists` describe the same set as those of `true`, which came from `source`."""
    extent = shortest_lists(part)[1].class_maxima(true.extent)
    both = {}
    if lists.lists_vertices:
        both["Pareto vertices"] = lists.pareto_vertices, true.pareto_vertices
    if lists.lists_facets:
        both["facets"] = _polar_points(lists, extent), _polar_points(true, extent)
    for kind, (rows, true_rows) in both.items():
        slack = AGREEMENT * true_rows.max(axis=0, initial=0)
        if rows.shape == true_rows.shape and (abs(rows - true_rows) <= slack).all():
            continue
        # The rows may be in another order, or one tracing kept a sliver that the other left out.
        differences = (excess(*pair, near=AGREEMENT) for pair in permutations((rows, true_rows)))
        claim(max(differences) <= AGREEMENT, f"the {kind} are not those of {source}")
        index = _needless(rows, true_rows)
        claim(index is None, f"number {(index or 0) + 1} of the {kind} follows from the others")


def is_relabelled(origin: SubRegion, part: SubRegion, moves: Mapping[str, str]) -> bool:
    """Whether the lists of `part` are exactly those of `origin`, with the truths so renamed."""
    (old, old_classes), (new, classes) = shortest_lists(origin), shortest_lists(part)
    column = {moves.get(truth, truth): j for j, truth in enumerate(origin.axes)}
    if column.keys() != set(part.axes) or part.gap != origin.gap:
        return False
    order = np.array([column[truth] for truth in part.axes], dtype=np.int64)
    if {frozenset(order[c]) for c in classes.members} != set(map(frozenset, old_classes.members)):
        return False
    return _rows(old, classes, order) == _rows(new, classes, slice(None))


def _all_lists(part: SubRegion) -> list[Polytope]:
    return [part.polytope, part.orbits.representatives] if part.orbits else [part.polytope]


def _check_members(full: Polytope, representatives: Polytope, classes: Classes) -> None:
    """A full list holds each member of the orbits once, and nothing else."""
    orbits, width = _rows(representatives, classes, slice(None)), representatives.dimension
    for kind, tally in _rows(full, classes, slice(None)).items():
        sizes = {row: classes.orbit_size(np.frombuffer(row)[:width]) for row in orbits[kind]}
        rows = full.pareto_vertices if kind == "vertices" else _facet_rows(full, full.normals)
        is_whole = tally == sizes and len(_tally(rows)) == len(rows)
        claim(is_whole, f"its {kind} are not those that its orbits give")


def _rows(lists: Polytope, classes: Classes, order: Ints | slice) -> dict[str, Counter[bytes]]:
    """For each list, how many rows it has of each orbit, once its columns are put in `order`."""
    rows = {}
    if lists.lists_vertices:
        rows["vertices"] = _tally(classes.falling(lists.pareto_vertices[:, order]))
    if lists.lists_facets:
        rows["facets"] = _tally(_facet_rows(lists, classes.falling(lists.normals[:, order])))
    return rows


def _facet_rows(lists: Polytope, normals: Floats) -> Floats:
    return np.column_stack([normals, lists.offsets, lists.outer_offsets])


def _tally(rows: Floats) -> Counter[bytes]:
    # Adding 0 makes one zero of −0 and +0.
    return Counter(row.tobytes() for row in rows + 0.0)


def _is_feasible(part: SubRegion, model: Model, policy: Policy) -> bool:
    if not isinstance(policy, Policy) or not (policy.model is model or policy.model == model):
        return False
    try:
        policy.require_feasible()
        followed = [under(policy, model.states[u]) for u in own_states(part, model)]
    except InputError:
        return False
    for row in (part.constraints.rows if part.constraints else None) or ():
        weights = [*row.usage.values(), *(term.weight for term in row.frequencies)]
        allowed = row.bound + CURVED_AGREEMENT * max(map(abs, weights), default=0)
        if max(map(row.load, followed)) > allowed:
            return False
    return True


def _needless(rows: Floats, true_rows: Floats) -> int | None:
    """A row that stands for no true one, and lies below the hull of the others, if there is one."""
    from scipy.spatial import KDTree

    points, true = scaled_to_one(rows, true_rows)
    if len(points) < 2 or not points.size:
        return 1 if len(points) > 1 else None
    distances, nearest = KDTree(points).query(true, p=1)
    hull = hull_program(points)
    for index in np.setdiff1d(range(len(points)), nearest[distances <= NOISE]).tolist():
        with hull.without(index):
            shares = hull.mixture(points[index])
        if shares.sum() <= 1 + NOISE and (points[index] <= shares @ points + NOISE).all():
            return int(index)
    return None


def _traced_again(region: Region, views: Mapping[str, ViewProblem]) -> Mapping[str, SubRegion]:
    """The parts that claim to be exact. Any other way to show a list whole costs as much."""
    exact = tuple(
        SubRegion.of(view, Outcome(Status.NOT_STORED))
        for name, view in views.items()
        if view.region.maker.is_exact and (part := region[name]).gap == part.common_floor == 0
        if part.lists_vertices or part.lists_facets or part.orbits
    )
    try:
        return Region(region.model, exact, unit=region.unit).view() if exact else {}
    except EmptySliceError:
        raise FalseClaimError("no policy reaches the exponents that are held") from None


def _check_lists(part: SubRegion, traced: SubRegion | None, view: ViewProblem | None) -> None:
    has_vertices, has_facets = part.lists_vertices, part.lists_facets
    if part.orbits:  # `check_form` has tied the full lists to them.
        if traced is None or traced.orbits is None:
            raise FalseClaimError('"orbits" are given, but no rivals are interchangeable')
        orbits = part.orbits.representatives, traced.orbits.representatives
        _check_same_set(part, *orbits, f"the orbits of {RETRACED}")
    elif traced and traced.lists_vertices >= has_vertices and traced.lists_facets >= has_facets:
        _check_same_set(part, part.polytope, traced.polytope, RETRACED)
    elif has_vertices and has_facets:
        hull = Polytope.from_points(part.pareto_vertices)
        _check_same_set(part, part.polytope, hull, "the hull of the listed vertices")
        if view is not None and part.axes:
            _check_outer_bound(part, view)
    else:
        claim(not (has_vertices or has_facets), f"it has a list that {RETRACED}, does not give")


def _check_outer_bound(part: SubRegion, view: ViewProblem) -> None:
    """No policy goes beyond any facet's outer offset."""
    # Floors at the very most that can be had leave a sliver, which magnifies rounding.
    is_sharp = view.region.maker.is_exact and not view.common_floors
    allowed = part.outer_offsets * (1 + (AGREEMENT if is_sharp else CURVED_AGREEMENT))
    best = np.vstack([optima.points for optima in solved(view.oracle(), part.normals)])
    reach = (best * part.normals).sum(axis=1) * view.region.per_nat
    claim((reach <= allowed).all(), "the model reaches beyond the outer bound")


def _polar_points(lists: Polytope, extent: Floats) -> Floats:
    """Each facet as the h of h·x ≤ 1, where x runs to 1 on each axis. Facets that imply one another
    are then points that lie below one another. A facet with offset 0 keeps its normal."""
    return np.hstack([unit_normals(lists) * extent, lists.normals * (lists.offsets == 0)[:, None]])
