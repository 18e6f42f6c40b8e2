"""The certificate of a region: for each sub-region, the route that suits its lists."""

from collections.abc import Sequence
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
from regionlab.proof.evidence.policies import PolicyRows, exact_policy, single_orders
from regionlab.proof.evidence.prices import Pricer
from regionlab.proof.evidence.triangulation import (
    TooManySimplicesError,
    Triangulator,
    as_pairs,
    chamber_inequalities,
)
from regionlab.region.problem import RegionProblem
from regionlab.region.result import Region, SubRegion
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
        self._names_left = MAX_POLICY_NAMES

    def certificate(self) -> dict[str, Any]:
        entries: dict[str, dict[str, Any]] = {}
        # Originals first, so that a copy finds the one that it was made from.
        for part in sorted(self._region.subregions, key=lambda part: part.copy_of is not None):
            originals = [name for name, entry in entries.items() if "copy_of" not in entry]
            entries[part.declared] = {
                "declared": part.declared,
                "axes": [*part.axes],
                "unbounded": [*part.unbounded],
                **(self._as_copy(part, originals) or self._evidence(part)),
            }
        body = self._head | {"regions": [entries[declared] for declared in self._region]}
        if any("mixtures" in entry for entry in entries.values()):
            body["bases"] = [sorted(basis) for basis in self._bases]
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

    def _evidence(self, part: SubRegion) -> dict[str, Any]:
        lists, classes = shortest_lists(part)
        try:
            return self._evidence_for(part, lists, classes)
        except TooManySimplicesError:
            if self._may_omit_facets and not part.held and not part.orbits:
                # If V_c is too large as well, the first reason is the one to give.
                with suppress(TooLargeError):
                    return self._evidence_for(part, lists.replace(normals=None), classes)
            raise

    def _evidence_for(self, part: SubRegion, lists: Polytope, classes: Classes) -> dict[str, Any]:
        report_progress(f"Writing the certificate: {part.title}")
        vertices = [{"point": point} for point in lists.pareto_vertices.tolist()]
        entry: dict[str, Any] = {"vertices": vertices}
        held = {truth: level / per_nat(part.unit) for truth, level in part.held.items()}
        if held:
            entry["held"] = held
        if not lists.lists_facets:
            entry["mixtures"] = self._mixtures(part, lists.pareto_vertices)
        else:
            rows = zip(lists.normals.tolist(), lists.offsets.tolist(), strict=True)
            facets = [{"normal": normal, "offset": offset} for normal, offset in rows]
            entry["facets"] = facets
            points, normals = lists.pareto_vertices, unit_normals(lists)
            if part.orbits:
                points = classes.partial_sums(points)
                normals, entry["chamber"] = chamber_inequalities(classes, points, normals)
                entry["symmetry"] = self._symmetry(part.orbits)
            # Before the policies, since this is where a region turns out to be too large.
            self._triangulator.add_simplices(
                points, normals, vertices, entry.get("chamber", facets)
            )
            index = self._model.hypothesis_index
            levels = {index(truth): level for truth, level in held.items()}
            prices = self._pricer.of_facets(
                index(part.declared), [*map(index, part.axes)], levels, lists.normals, lists.offsets
            )
            for facet, priced in zip(facets, prices, strict=True):
                facet["prices"] = priced
        for vertex, policy in zip(vertices, self._policies(part, lists), strict=True):
            vertex["policy"] = policy
        return entry | (self._boundedness(part, vertices) if part.constraints else {})

    def _symmetry(self, orbits: Orbits) -> dict[str, Any]:
        swaps = [_moves(self._model.sources, swap.sources) for swap in orbits.swaps]
        return {"classes": [list(members) for members in orbits.classes], "swaps": swaps}

    def _policies(self, part: SubRegion, lists: Polytope) -> list[PolicyRows]:
        spelt_out = []
        for index, order in enumerate(single_orders(self._model, part, lists)):
            spelt_out.append(rows := order or lists.witnesses[index].to_json())
            self._names_left -= sum(len(row.get("available") or row["priority"]) for row in rows)
            if self._names_left < 0:
                raise TooLargeError(
                    "the certificate's policies would name sources more than the limit of "
                    f"{MAX_POLICY_NAMES:,} times."
                )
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

    def _mixtures(self, part: SubRegion, vertices: Floats) -> list[Any]:
        selections = [selection for _, selection in corners.coordinates(self.exact)]
        gains = divergence_table(self.exact, selections, part)
        images = np.zeros((len(self._bases), len(part.axes)))
        for image, corner in zip(images, self._bases.values(), strict=True):
            for column in (k for k in corner if k < len(selections)):
                image += float(corner[column]) * gains[column]
        report_progress(f"Placing V_c's images: {part.title}")
        return [*map(as_pairs, mixtures_above(images, vertices))]


def _moves(names: Sequence[str], images: Sequence[int]) -> dict[str, str]:
    """A permutation, as the new name of each that moves."""
    return {names[k]: names[image] for k, image in enumerate(images) if image != k}
