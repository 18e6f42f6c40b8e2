"""What `verify` returns."""

import json
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from regionlab.geometry.symmetric import Classes
from regionlab.model.document import is_storable
from regionlab.model.premises import Premises
from regionlab.proof.checker.sub_region import Proved
from regionlab.proof.paper_checks import Enumeration, ProgramCheck
from regionlab.proof.report import verification_report
from regionlab.region.result import Region
from regionlab.support.displayed import Displayed, Report
from regionlab.support.errors import InputError
from regionlab.support.files import PathLike, attributes_as_json, finite_or_none, write_file
from regionlab.support.spelling import option
from regionlab.support.text import short_list

FORMAT = "regionlab.verification/1"


@dataclass(frozen=True, eq=False, repr=False)
class Proof:
    """A certificate that the checker accepted.

    Attributes:
        certificate: The certificate, as parsed JSON.
        proved: By declared hypothesis, the gap and the bounds that the checker proved.
        by_truth: The same for Remark 4's region, if the certificate holds it.
    """

    certificate: dict[str, Any]
    proved: dict[str, Proved]
    by_truth: Proved | None = None

    def save(self, path: PathLike) -> None:
        """Write the certificate as JSON, for `verify_certificate` or `regionlab verify`."""
        write_file(path, json.dumps(self.certificate, separators=(",", ":")) + "\n")


@dataclass(frozen=True, eq=False, kw_only=True)
class Verification(Displayed):
    """Whether a listed region is the true one. As a truth value, it is `verified`.

    Attributes:
        reasons: Why the claim is not verified. Empty if it is.
        skipped: Why V_c was not listed, if it was not.
        proof: The accepted certificate, or None.
        enumeration: V_c and the comparison with its images, or None.
        program: The comparison with Theorem 1's program in CVXPY. None for a certificate, and for
            a model that is too large to expand.
        region: What was verified. None for a certificate, and where no proof was tried.
        premises: What it rests on, or None where no proof was tried.
    """

    reasons: tuple[str, ...]
    skipped: str = ""
    proof: Proof | None = field(default=None, repr=False)
    enumeration: Enumeration | None = field(default=None, repr=False)
    program: ProgramCheck | None = None
    region: Region | None = field(default=None, repr=False)
    premises: Premises | None = field(default=None, repr=False)

    @property
    def verified(self) -> bool:
        """Whether every claim was proved, and no check disagreed."""
        return not self.reasons

    @property
    def gap(self) -> float | None:
        """Proved: the listed and the true region each lie within 1 + gap times the other."""
        if not self.proof:
            return None
        return max(part.gap for part in (*self.proof.proved.values(), self.proof.by_truth) if part)

    @property
    def caveats(self) -> tuple[str, ...]:
        """What the proof takes as given, or does not show, a sentence each."""
        if self.premises is None:
            return ()
        model, texts = self.premises.model, [caveat.text for caveat in self.premises.caveats]
        groups = (group for group in model.groups if not is_storable(group.law))
        if own := [name for group in groups for name in model.source_names(group.members)]:
            texts.append(
                f"The checker has no formula for your own law of {short_list(own)}. It takes the "
                "divergences that the law reports as given."
            )
        return tuple(texts)

    @property
    def is_whole(self) -> bool | None:
        """Whether the proof covers every exponent and state, and is of no projection or slice."""
        return "view" not in self.proof.certificate if self.proof else None

    @property
    def added_rows(self) -> list[dict[str, Any]]:
        """The constraints under which the proof holds, beyond the model's own."""
        return list(self.proof.certificate.get("constraints") or []) if self.proof else []

    @property
    def constraint_vertex_count(self) -> int | None:
        """The size of V_c, if it was listed."""
        return len(self.enumeration.vertices) if self.enumeration else None

    def __bool__(self) -> bool:
        return self.verified

    def __repr__(self) -> str:
        if not self.verified:
            return f"<Not verified: {' '.join(self.reasons)}>"
        scope = " as a view" * (not self.is_whole)
        scope += " under added constraints" * bool(self.added_rows)
        count = self.constraint_vertex_count or "unknown"
        return f"<Verified{scope}: gap {self.gap:.2g}, |V_c| = {count}>"

    def to_json(self) -> dict[str, Any]:
        """What `regionlab verify --json` prints."""
        listed, program = self.enumeration, self.program
        tally = listed.vertices.cddlib if listed else None
        return {
            "format": FORMAT,
            **attributes_as_json(self, "verified", "reasons", "gap", "caveats", "premises"),
            "whole": self.is_whole,
            "constraints": self.added_rows or None,
            "proposition_1": listed
            and {
                "holds": listed.holds,
                "listed_by": listed.vertices.listed_by.value,
                "vertex_count": len(listed.vertices),
            },
            "cvxpy": program and vars(program),
            "constraint_vertex_count": self.constraint_vertex_count,
            "vertices_that_matter": len(listed.extreme) if listed else None,
            "largest_difference": finite_or_none(listed.difference) if listed else None,
            "cddlib": vars(tally) if tally else None,
            "skipped": self.skipped or None,
            "regions": self.sub_regions(),
            "by_truth": bool(self.proof and self.proof.by_truth),
        }

    def plot(self, **options: Any) -> Any:
        """Draw Proposition 1: the images of V_c, and their hull over the region.

        Args:
            **options: `declared`, `axes`, `notation`, `title` and `bare`, as for `plot_region`.

        Raises:
            InputError: If V_c was not listed.
        """
        from regionlab.figures.proof import plot_proof

        return plot_proof(self, **options)

    def require_enumeration(self) -> Enumeration:
        """`enumeration`, or an `InputError` that says why there is none."""
        if self.enumeration is None:
            raise InputError(
                f"V_c was not listed: {self.skipped or ' '.join(self.reasons)} It is listed for a "
                f"small model with linear budgets, within {option('max_vertices')} and "
                f"{option('vertex_seconds')}."
            )
        return self.enumeration

    def sub_regions(self) -> list[dict[str, Any]]:
        """One row of figures for each sub-region of an accepted certificate."""
        if not self.proof:
            return []
        parts = {part["declared"]: part for part in self.proof.certificate["regions"]}
        counts = {declared: _counts(part) for declared, part in parts.items() if "vertices" in part}
        rows = []
        for declared, part in parts.items():
            origin = part.get("copy_of", {}).get("declared")
            found = self.enumeration.comparisons[declared] if self.enumeration else None
            proved = self.proof.proved[declared]
            rows.append(
                {
                    "declared": declared,
                    "state": part.get("state"),
                    "axes": part["axes"],
                    "held": part.get("held", {}),
                    "unbounded": part["unbounded"],
                    "flat": [truth for truth in part["axes"] if truth in proved.flat],
                    "flat_bound": max(proved.flat.values(), default=None),
                    "copy_of": origin,
                    **counts[origin or declared],
                    "gap": proved.gap,
                    "vertices_that_matter": len(found.extreme) if found else None,
                    "largest_difference": finite_or_none(found.difference) if found else None,
                }
            )
        return rows

    def _report(self, full: bool = False) -> Report:
        return verification_report(self, full=full)


def _counts(part: dict[str, Any]) -> dict[str, Any]:
    """Its route, and how many rows it lists. With a symmetry, each stands for its orbit."""
    named = part.get("symmetry", {}).get("classes", [])
    classes = Classes.by_name(part["axes"], named)

    def sizes(kind: str, key: str) -> list[int]:
        rows = (np.array(entry[key]) for entry in part.get(kind, []))
        return [classes.orbit_size(classes.falling(row)) if named else 1 for row in rows]

    vertices, facets = sizes("vertices", "point"), sizes("facets", "normal")
    return {
        "route": "V_c" if "mixtures" in part else "orbits" if named else "facets",
        "pareto_vertex_count": sum(vertices),
        "facet_count": sum(facets) if "facets" in part else None,
        "vertex_orbit_count": len(vertices) if named else None,
        "facet_orbit_count": len(facets) if named else None,
    }
