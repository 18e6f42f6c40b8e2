"""The certificate of a region: for each sub-region, the route that suits its lists."""

from collections.abc import Iterable, Sequence
from contextlib import suppress
from functools import cached_property
from typing import Any

import numpy as np

from regionlab.geometry.enumeration import Allowance, Inequalities
from regionlab.geometry.mixtures import mixtures_above
from regionlab.geometry.polytope import Polytope
from regionlab.geometry.symmetric import Classes
from regionlab.model.document import model_to_json
from regionlab.model.values import Floats
from regionlab.programs.units import per_nat
from regionlab.proof.checker import check, corners
from regionlab.proof.checker.model import ExactModel
from regionlab.proof.claims import is_relabelled, shortest_lists, unit_normals
from regionlab.proof.comparison import divergence_table
from regionlab.proof.evidence.policies import (
    PolicyRows,
    exact_policy,
    mixed_policies,
    single_orders,
    suits_orders,
)
from regionlab.proof.evidence.prices import Pricer
from regionlab.proof.evidence.triangulation import (
    TooManySimplicesError,
    Triangulator,
    as_pairs,
    chamber_inequalities,
)
from regionlab.region.named_polytope import NamedPolytope
from regionlab.region.problem import RegionProblem
from regionlab.region.result import Region, SubRegion, TruthRegion
from regionlab.region.symmetry.orbits import Orbits
from regionlab.support.errors import TooLargeError
from regionlab.support.progress import report_progress

# For a whole certificate, which then takes some hundreds of megabytes in memory.
MAX_POLICY_NAMES = 20_000_000


class CertificateWriter:
    """For a region whose budgets and added constraints are linear rows, and that has vertices.

    `max_vertices` and `seconds` limit the walk over V_c, for sub-regions that list no facets. If it
    `may_omit_facets`, those whose facets are too many to triangulate take that route too.
    """

    def __init__(
        self,
        region: Region,
        max_vertices: int,
        seconds: float,
        *,
        may_omit_facets: bool = False,
    ) -> None:
        self._may_omit_facets = may_omit_facets and not region.constraints
        self._region, self._model = region, region.model
        self._walk_limits = max_vertices, seconds
        self._head: dict[str, Any] = {"unit": "nats", "model": model_to_json(region.model)}
        if not region.is_whole:
            self._head["view"] = True
        if region.constraints:
            self._head["constraints"] = [row.to_json() for row in region.constraints.rows or ()]
        self.exact = ExactModel(self._head["model"], self._head.get("constraints"))
        self._problem = RegionProblem(region.model, constraints=region.constraints)
        self._pricer = Pricer(self._problem.maker, self.exact)
        self._triangulator = Triangulator()
        self._names = 0

    def outline(self) -> dict[str, dict[str, Any]]:
        """Each sub-region's entry, without its prices and policies.

        This is where one turns out to be too large, so it comes before all that other work.
        """
        for part in self._region.subregions:
            if not (part.lists_vertices or part.orbits):
                raise TooLargeError(f"the vertices of {part.declared!r} are too many to list.")
        entries: dict[str, dict[str, Any]] = {}
        originals: list[SubRegion] = []
        # Originals first, so that a copy finds the one that it was made from.
        for part in sorted(self._region.subregions, key=lambda part: part.copy_of is not None):
            copy = self._as_copy(part, [original.declared for original in originals])
            entries[part.declared] = {"declared": part.declared, **_names(part), **(copy or {})}
            originals += [] if copy else [part]
        _require_few_names(sum(map(self._names_foreseen, originals)))
        # The largest first, since it is the likeliest to pass the limit on simplices.
        for part in sorted(originals, key=lambda p: -len(shortest_lists(p)[0].pareto_vertices)):
            entries[part.declared] |= self._shape(part)
        return entries

    def certificate(self, by_truth: TruthRegion | None = None) -> dict[str, Any]:
        entries = self.outline()
        for declared, entry in entries.items():
            if "copy_of" not in entry:
                self._add_evidence(self._region[declared], entry)
        body = self._head | {"regions": [entries[declared] for declared in self._region]}
        if any("mixtures" in entry for entry in entries.values()):
            body["bases"] = [sorted(basis) for basis in self._bases]
        if by_truth:
            body["by_truth"] = self._truth_entry(by_truth)
        return {"format": check.FORMAT} | body

    def _as_copy(self, part: SubRegion, originals: list[str]) -> dict[str, Any] | None:
        model = self._model
        if part.is_view or part.constraints:
            return None
        for origin in originals:
            # A file does not keep its relabellings, so they are looked for again.
            known = dict([part.copy_of] if part.copy_of else []).get(origin)
            relabelling = known or self._problem.symmetry.relabelling(origin, part.declared)
            if relabelling is None or self._region[origin].is_view:
                continue
            hypotheses = _moves(model.hypotheses, relabelling.hypotheses)
            if is_relabelled(self._region[origin], part, hypotheses):
                sources = _moves(model.sources, relabelling.sources)
                moves = {"declared": origin, "hypotheses": hypotheses, "sources": sources}
                return {"copy_of": moves}
        return None

    def _shape(self, part: SubRegion) -> dict[str, Any]:
        """Its lists, and what shows that they are complete."""
        report_progress(f"Writing the certificate: {part.title}")
        lists, classes = shortest_lists(part)
        if not lists.lists_facets:
            return self._by_constraint_vertices(part, lists)
        try:
            return self._triangulated(lists, classes if part.orbits else None)
        except TooManySimplicesError:
            if self._may_omit_facets and not part.held and not part.orbits:
                # If V_c is too large as well, the first reason is the one to give.
                with suppress(TooLargeError):
                    return self._by_constraint_vertices(part, lists)
            raise

    def _triangulated(self, lists: Polytope, classes: Classes | None) -> dict[str, Any]:
        rows = zip(lists.normals.tolist(), lists.offsets.tolist(), strict=True)
        entry = {
            "vertices": _vertex_entries(lists),
            "facets": [{"normal": normal, "offset": offset} for normal, offset in rows],
        }
        points, normals = lists.pareto_vertices, unit_normals(lists)
        if classes:
            points = classes.partial_sums(points)
            normals, entry["chamber"] = chamber_inequalities(classes, points, normals)
        holders = entry.get("chamber", entry["facets"])
        self._triangulator.add_simplices(points, normals, entry["vertices"], holders)
        return entry

    def _add_evidence(self, part: SubRegion, entry: dict[str, Any]) -> None:
        report_progress(f"Writing the prices and policies: {part.title}")
        lists, _ = shortest_lists(part)
        if part.held:
            entry["held"] = {truth: e / per_nat(part.unit) for truth, e in part.held.items()}
        if part.orbits:
            entry["symmetry"] = self._symmetry(part.orbits)
        if "facets" in entry:
            self._add_prices(part, entry["facets"], lists.normals, lists.offsets)
        orders = enumerate(single_orders(self._model, part, lists))
        policies = self._exact(order or lists.witnesses[k].to_json() for k, order in orders)
        for vertex, policy in zip(entry["vertices"], policies, strict=True):
            vertex["policy"] = policy
        if part.constraints:
            entry |= self._boundedness(part, entry["vertices"])

    def _add_prices(
        self, part: SubRegion, facets: list[dict[str, Any]], normals: Floats, offsets: Floats
    ) -> None:
        index = self._model.hypothesis_index
        levels = {index(truth): e / per_nat(part.unit) for truth, e in part.held.items()}
        axes = [*map(index, part.axes)]
        prices = self._pricer.of_facets(index(part.declared), axes, levels, normals, offsets)
        for facet, priced in zip(facets, prices, strict=True):
            facet["prices"] = priced

    def _truth_entry(self, by_truth: TruthRegion) -> dict[str, Any]:
        """Each facet is priced for the sub-region that reaches least far along it. Each vertex has
        a policy for every sub-region, which mixes those of its Pareto vertices."""
        report_progress(f"Writing the certificate: {by_truth.title}")
        lists, _ = shortest_lists(by_truth)
        entry = _names(by_truth) | self._triangulated(lists, None)
        parts = [part for part in self._region.subregions if part.axes]
        columns = [[*map(by_truth.axes.index, part.axes)] for part in parts]
        reach = np.full((len(parts), len(lists.offsets)), np.inf)
        for supports, part, own in zip(reach, parts, columns, strict=True):
            fits = ~np.delete(lists.normals, own, axis=1).any(axis=1)
            supports[fits] = [part.polytope.support(n) for n in lists.normals[fits][:, own]]
        for vertex in entry["vertices"]:
            vertex["policies"] = {}
        for position, (part, own) in enumerate(zip(parts, columns, strict=True)):
            rows = np.flatnonzero(reach.argmin(axis=0) == position)
            facets = [entry["facets"][row] for row in rows]
            self._add_prices(part, facets, lists.normals[rows][:, own], lists.offsets[rows])
            for facet in facets:
                facet["declared"] = part.declared
            mixtures = mixtures_above(by_truth.pareto_vertices[:, own], part.pareto_vertices)
            policies = self._exact(mixed_policies(part.policies, mixtures))
            for vertex, policy in zip(entry["vertices"], policies, strict=True):
                vertex["policies"][part.declared] = policy
        return entry

    def _symmetry(self, orbits: Orbits) -> dict[str, Any]:
        swaps = [_moves(self._model.sources, swap.sources) for swap in orbits.swaps]
        return {"classes": [list(members) for members in orbits.classes], "swaps": swaps}

    def _names_foreseen(self, part: SubRegion) -> int:
        """About how often its policies will name a source, if they are not replaced by orders."""
        policies = shortest_lists(part)[0].witnesses
        if suits_orders(self._model, part):
            return 0
        sampled = (policies[k].to_json() for k in {0, len(policies) // 2, len(policies) - 1})
        return len(policies) * min(map(_name_count, sampled))

    def _exact(self, policies: Iterable[PolicyRows]) -> list[PolicyRows]:
        """Counted against the limit, and mended to meet any added rows exactly."""
        spelt_out = []
        for rows in policies:
            spelt_out.append(rows)
            self._names += _name_count(rows)
            _require_few_names(self._names)
        if not self.exact.added:
            return spelt_out
        return [exact_policy(self.exact, rows, spelt_out) for rows in spelt_out]

    def _boundedness(self, part: SubRegion, vertices: list[dict[str, Any]]) -> dict[str, Any]:
        """Added rows may or may not forbid the readings that make an exponent unbounded."""
        maker, index = self._problem.maker, self._model.hypothesis_index
        m = index(part.declared)
        evidence: dict[str, Any] = {}
        pairs = {(m, index(truth)) for truth in (*part.axes, *part.held)}
        if closed := sorted(pairs.intersection(maker.closed_pairs)):
            evidence["bounded_by"] = self._pricer.of_bounded(closed)
        if part.unbounded:
            oracle = maker.settling([(m, index(truth)) for truth in part.unbounded])
            solutions = oracle.maximize(np.eye(len(part.unbounded))).solution_ids.tolist()
            found = [oracle.policy(solution).to_json() for solution in solutions]
            others = [*found, *(vertex["policy"] for vertex in vertices)]
            evidence["unbounded_by"] = [exact_policy(self.exact, rows, others) for rows in found]
        return evidence

    @cached_property
    def _bases(self) -> dict[frozenset[int], Any]:
        matrix, limits = corners.inequalities(self.exact, corners.coordinates(self.exact))
        return dict(Inequalities(matrix, limits).bases(Allowance(*self._walk_limits)))

    def _by_constraint_vertices(self, part: SubRegion, lists: Polytope) -> dict[str, Any]:
        selections = [selection for _, selection in corners.coordinates(self.exact)]
        gains = divergence_table(self.exact, selections, part)
        images = np.zeros((len(self._bases), len(part.axes)))
        for image, corner in zip(images, self._bases.values(), strict=True):
            for column in (k for k in corner if k < len(selections)):
                image += float(corner[column]) * gains[column]
        report_progress(f"Placing V_c's images: {part.title}")
        mixtures = mixtures_above(images, lists.pareto_vertices)
        return {"vertices": _vertex_entries(lists), "mixtures": [*map(as_pairs, mixtures)]}


def _names(part: NamedPolytope) -> dict[str, Any]:
    return {"axes": [*part.axes], "unbounded": [*part.unbounded]}


def _vertex_entries(lists: Polytope) -> list[dict[str, Any]]:
    return [{"point": point} for point in lists.pareto_vertices.tolist()]


def _name_count(policy: PolicyRows) -> int:
    return sum(len(row.get("available") or row["priority"]) for row in policy)


def _require_few_names(count: int) -> None:
    if count > MAX_POLICY_NAMES:
        raise TooLargeError(
            "the certificate's policies would name sources more than the limit of "
            f"{MAX_POLICY_NAMES:,} times."
        )


def _moves(names: Sequence[str], images: Sequence[int]) -> dict[str, str]:
    """A permutation, as the new name of each that moves."""
    return {names[k]: names[image] for k, image in enumerate(images) if image != k}
