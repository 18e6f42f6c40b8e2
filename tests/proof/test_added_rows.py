"""Regions under added linear constraints are proved, and never pass for the bare model's."""

from dataclasses import replace
from fractions import Fraction

import cvxpy as cp
import pytest

import regionlab as rl
from regionlab.proof.verification import certify
from tests.proof.certificates import copy_of, flaw, remembered
from tests.proof.test_checker import fleet
from tests.reference import model_path

CONSTRAINTS = {
    "fair": lambda c: [c.usage[0] == c.usage[2]],
    "thirds": lambda c: [3 * c.usage[0] == 0.1, 7 * c.usage[2] >= 0.3],
    "busy": lambda c: [cp.sum(c.usage) >= 0.6],
}


@remembered
def honest():
    return rl.verify(rl.load("pipeline"), constraints=CONSTRAINTS["thirds"], max_vertices=0)


@remembered
def honest_closing():
    """The first source alone can rule H2 out, and the rows forbid it in a roundabout way."""
    model = rl.load(model_path("hard/impossible-outcome"))
    return rl.verify(model, constraints=lambda c: [c.usage[1] >= 1])


@pytest.mark.parametrize("name", CONSTRAINTS)
@pytest.mark.parametrize("model", [lambda: rl.load("pipeline"), fleet])
def test_equalities_and_forbidden_idling(model, name):
    region = rl.exponent_region(model(), constraints=CONSTRAINTS[name])
    result = certify(region)
    assert result.gap < 1e-10
    again = rl.verify_certificate(copy_of(result))
    assert again.to_json()["constraints"] == result.added_rows != []
    assert "With added constraints: " in str(again) and again.caveats == result.caveats


def test_rows_on_single_frequencies_and_a_slice_under_them():
    def tied(c):
        return [c.frequency[0] == 2 * c.frequency[-1], c.frequency[0] >= 0.001]

    model = rl.load("machine-faults")
    view = {"declared": ["bearing"], "axes": ["normal", "overheat"], "hold": "max-min"}
    assert rl.verify(model, constraints=tied, **view).gap < 1e-10


def test_the_policies_meet_an_equality_exactly():
    for vertex in honest()["regions"][0]["vertices"]:
        rows = [row for row in vertex["policy"] if "switch" in row["select"]]
        assert sum(Fraction(row["frequency"]) for row in rows) == Fraction(1, 30)


def test_a_policy_that_misses_an_equality_at_all_is_rejected():
    certificate = honest()
    row = next(
        r for r in certificate["regions"][0]["vertices"][0]["policy"] if "switch" in r["select"]
    )
    row["frequency"] = str(Fraction(row["frequency"]) - Fraction(1, 10**40))
    assert "breaks the added row" in flaw(certificate)


def test_neither_region_passes_for_the_other():
    certificate = honest()
    del certificate["constraints"]
    flaw(certificate)
    model = rl.load("pipeline")
    bare, fair = (rl.exponent_region(model, constraints=c) for c in (None, CONSTRAINTS["fair"]))
    for region, other in (bare, fair), (fair, bare):
        assert rl.verify(region, max_vertices=0).verified
        parts = [replace(part, constraints=other.constraints) for part in region.subregions]
        assert not rl.verify(replace(region, subregions=tuple(parts)), max_vertices=0)
    assert not rl.verify(replace(bare, subregions=(bare["ok"], fair["leak"], bare["jam"])))


def test_rows_can_bound_an_exponent_that_the_model_leaves_unbounded():
    certificate = honest_closing()
    part = certificate["regions"][0]
    assert (part["axes"], part["unbounded"]) == (["H1", "H2"], [])
    certificate["constraints"][0]["bound"] = -0.9999999999999999
    assert "bounded is not shown to be so" in flaw(certificate)


def test_an_exponent_that_rows_leave_unbounded_needs_a_witness():
    model = rl.load(model_path("hard/impossible-outcome"))
    certificate = copy_of(rl.verify(model, constraints=lambda c: [c.usage[1] >= 0.9]))
    assert certificate["regions"][0].pop("unbounded_by")
    assert "not shown to be unbounded" in flaw(certificate)


def test_a_curved_constraint_is_explained():
    result = rl.verify(rl.load("pipeline"), constraints=lambda c: [cp.norm2(c.usage) <= 0.5])
    assert "an added constraint is curved" in result.reasons[0]
