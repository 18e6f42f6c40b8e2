"""Whatever an exported region claims is checked against the model in the same file."""

import copy
import json
from functools import cache
from pathlib import Path

import cvxpy as cp
import numpy as np
import pytest

import regionlab as rl
from regionlab.formats.stored_region import region_from_json
from regionlab.proof.claims import FalseClaimError
from regionlab.region.document import to_json
from tests.reference import model_path

VERSION_1 = json.loads((Path(__file__).parent / "stored" / "region-1.json").read_text())


def pipeline(norm=1, **options):
    model = rl.load("pipeline")
    energy = rl.Budget(model.budgets["energy"].cost, 1.8 if norm == 1 else 1.2, norm)
    return rl.exponent_region(model.replace(budgets=model.budgets | {"energy": energy}), **options)


REGIONS = {
    "exact": pipeline,
    "bits": lambda: pipeline(unit="bits"),
    "inner bound": lambda: pipeline(tolerance=0.3),
    "curved": lambda: pipeline(2, tolerance=0.02),
    "projection": lambda: pipeline(lists=False).view(["ok"], ["jam"]),
    "reordered": lambda: pipeline(lists=False).view(["ok"], ["jam", "leak"]),
    "slice": lambda: pipeline(lists=False).view(["ok"], ["jam"], {"leak": 0.2}),
    "added rows": lambda: pipeline(constraints=lambda c: [c.usage[2] <= c.usage[0]]),
    "added curve": lambda: pipeline(
        constraints=lambda c: [cp.norm(c.usage) <= 0.8], tolerance=0.02
    ),
    "unlisted": lambda: pipeline(lists=False),
}


@cache
def written(case):
    return json.dumps(to_json(REGIONS[case]()))


def stored(case):
    return json.loads(written(case))


@pytest.mark.parametrize("case", REGIONS)
def test_a_true_file_loads_back_as_it_was(case):
    document = stored(case)
    assert document["format"] == "regionlab.region/2"
    again = to_json(region_from_json(stored(case)))
    for entry in (*document["regions"], *again["regions"]):
        entry.pop("why_unlisted", None)
    assert again == document


@pytest.mark.parametrize("rate", [0.9, 2.7])
@pytest.mark.parametrize("case", REGIONS)
def test_a_file_whose_budget_was_edited_is_refused(case, rate):
    document = stored(case)
    document["model"]["budgets"]["energy"]["rate"] = rate
    with pytest.raises(FalseClaimError, match="not that of its model"):
        region_from_json(document)


def test_an_edit_that_leaves_the_region_as_it_is_does_no_harm():
    document = stored("exact")
    document["model"]["title"] = "Renamed"
    assert region_from_json(document).model.title == "Renamed"


def first(document):
    return document["regions"][0]


def drop_vertex(document):
    del first(document)["pareto_vertices"][1], first(document)["policies"][1]


def add_vertex(document, share):
    entry = first(document)
    entry["pareto_vertices"].append([share * e for e in entry["pareto_vertices"][0]])
    entry["policies"].append(entry["policies"][0])


FALSE_CLAIMS = {
    "max_min": lambda d: first(d).update(max_min=first(d)["max_min"] * 1.000001),
    "unbounded": lambda d: first(d).update(unbounded=first(d)["axes"][:1]),
    "flat": lambda d: first(d).update(flat=first(d)["axes"][:1]),
    "tradeoff": lambda d: first(d).update(tradeoff=False),
    '"gap"': lambda d: d.update(gap=d["gap"] + 0.5),
    "hypotheses": lambda d: d["hypotheses"].reverse(),
    "premises": lambda d: d.update(premises={"fitted": True}),
    "assumptions": lambda d: d["assumptions"].update(assumption_2=False),
    "does not reach": lambda d: first(d)["policies"].reverse(),
    "not feasible": lambda d: first(d)["policies"][0][0].update(frequency=2),
    "facets are not": lambda d: first(d)["facets"].pop(1),
    "vertices are not|facets are not": drop_vertex,
    "vertices follows from": lambda d: add_vertex(d, 0.5),
    "follows from the others": lambda d: add_vertex(d, 1),
    "below its offset": lambda d: first(d)["facets"][0].update(outer_offset=0),
    "beyond the gap": lambda d: first(d)["facets"][0].update(outer_offset=9),
    "vertices are not|outer bound": lambda d: d.update(unit="bits"),
}


@pytest.mark.parametrize("message", FALSE_CLAIMS)
@pytest.mark.parametrize("case", ["exact", "curved", "version 1"])
def test_each_false_claim_is_named(case, message):
    document = copy.deepcopy(VERSION_1) if case == "version 1" else stored(case)
    FALSE_CLAIMS[message](document)
    with pytest.raises(FalseClaimError, match=message):
        region_from_json(document)


def test_the_order_of_the_rows_is_no_claim():
    document = stored("exact")
    for key in "pareto_vertices", "policies", "facets":
        first(document)[key].reverse()
    assert region_from_json(document)["ok"].max_min == first(document)["max_min"]


def test_an_inner_bound_cannot_pass_for_exact():
    document = stored("inner bound")
    assert document["gap"] > 0
    document["gap"] = 0
    for entry in document["regions"]:
        entry["gap"] = 0
        for facet in entry["facets"]:
            facet["outer_offset"] = facet["offset"]
    with pytest.raises(FalseClaimError, match="traced again"):
        region_from_json(document)


@pytest.mark.parametrize("case", ["added rows", "added curve"])
def test_a_constrained_region_cannot_pass_for_the_bare_one(case):
    document = stored(case)
    assert region_from_json(document).constraints is not None
    del document["constraints"]
    with pytest.raises(FalseClaimError):
        region_from_json(document)


@pytest.mark.parametrize("level", [0.1, 0.3, 5])
def test_a_slice_is_checked_at_its_level(level):
    document = stored("slice")
    first(document)["held"]["leak"] = level
    with pytest.raises(FalseClaimError):
        region_from_json(document)


def test_formulas_are_checked_in_either_unit():
    document = to_json(pipeline(), rl.vertex_formulas)
    assert region_from_json(document, unit="bits").unit == "bits"
    first(document)["formulas"][0]["terms"][0]["coefficient"] = "1/7"
    with pytest.raises(FalseClaimError, match="formulas"):
        region_from_json(document)


def test_one_sub_region_loads_back_and_a_polytope_with_no_model_says_why_not(tmp_path):
    region = rl.exponent_region(rl.load(model_path("small/families")))
    part = region.subregions[1]
    view = part.view(part.axes[:2], "max-min")
    (loaded,) = rl.load_region(*rl.export(view, tmp_path / "view.json")).subregions
    np.testing.assert_array_equal(loaded.pareto_vertices, view.pareto_vertices)
    assert loaded.held == view.held
    with pytest.raises(rl.InputError, match=r"own.json: this is one polytope with no model"):
        rl.load_region(*rl.export(view.polytope, tmp_path / "own.json"))
