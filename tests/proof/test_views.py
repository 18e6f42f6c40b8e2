"""Projections and slices are proved with no list of the whole, and never pass for it."""

from dataclasses import replace

import pytest

import regionlab as rl
from tests.proof.certificates import copy_of, flaw, remembered
from tests.reference import model_path, table_from_first

VIEW = {"declared": ["bearing"], "axes": ["overheat", "normal"]}


@remembered
def honest_slice():
    return rl.verify(rl.load("machine-faults"), hold={"misfeed": 0.4}, **VIEW)


@pytest.mark.parametrize("hold", [None, 0.1, "max-min"])
def test_views_of_a_region_that_cannot_be_listed(hold, monkeypatch):
    monkeypatch.setattr("regionlab.proof.paper_checks.WORK", 0)  # One solve in CVXPY is enough.
    model = rl.load(model_path("wide/network-16"))
    result = rl.verify(model, declared=["H3"], axes=["H7", "H1"], hold=hold)
    [row] = result.sub_regions()
    assert result.gap < 1e-10
    assert (result.is_whole, row["axes"], len(row["held"])) == (
        False,
        ["H7", "H1"],
        13 * bool(hold),
    )


def test_a_projection_is_compared_with_v_c_too():
    assert rl.verify(rl.load("machine-faults"), **VIEW).enumeration.difference < 1e-12


def test_a_view_cannot_pass_for_the_whole():
    for view, why in (VIEW, "each hypothesis"), ({"axes": ["normal", "bearing"]}, "leaves out"):
        certificate = copy_of(rl.verify(rl.load("machine-faults"), max_vertices=0, **view))
        del certificate["view"]
        assert why in flaw(certificate)


@pytest.mark.parametrize(
    ("held", "why"),
    [
        ({"misfeed": 0.4 * (1 + 1e-8)}, "does not meet the slice"),
        ({"misfeed": 0.399}, "prices leave room"),
        ({}, "not held"),
        ({"normal": 0.4}, "not distinct rivals"),
    ],
)
def test_a_slice_holds_only_at_its_own_level(held, why):
    certificate = honest_slice()
    certificate["regions"][0]["held"] = held
    assert why in flaw(certificate)


def test_a_slice_cannot_pass_for_the_projection():
    part = rl.exponent_region(rl.load("machine-faults"))["bearing"]
    sliced = part.view(VIEW["axes"], {"misfeed": 0.4})
    assert rl.verify(sliced).verified
    assert not rl.verify(replace(sliced, held={}, given_up=("misfeed",)))


def test_a_slice_at_the_far_end_of_an_axis_is_flat():
    tables = [table_from_first(x, y) for x, y in [(1 / 3, 0), (0, 0.7)]]
    model = rl.Model.from_divergences(tables)
    first, second, third = model.hypotheses
    [row] = rl.verify(model, declared=[first], hold={second: 1 / 3}).sub_regions()
    assert row["flat"] == [third]
    assert row["flat_bound"] < 1e-15
