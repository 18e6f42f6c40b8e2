import json
import math
from pathlib import Path

import numpy as np
import pytest

import regionlab as rl
from regionlab.region.document import to_json
from tests.reference import EXPECTED, model_path

STORED = Path(__file__).parent / "stored" / "region-1.json"


@pytest.mark.parametrize(
    "name",
    ["small/families", "small/correlated", "hard/flat", "hard/impossible-outcome", "hard/faint"],
)
def test_a_region_loads_back_whole(name, tmp_path):
    region = rl.exponent_region(rl.load(model_path(name)))
    loaded = rl.load_region(*rl.export(region, tmp_path / "region.json"))
    assert loaded.model == region.model
    assert to_json(loaded) == to_json(region)
    for m, part in enumerate(loaded.subregions):
        columns = [loaded.model.hypothesis_index(truth) for truth in part.axes]
        reached = [policy.exponents()[m, columns] for policy in part.policies]
        np.testing.assert_allclose(reached, part.pareto_vertices, rtol=1e-9)


def test_priority_policies_and_the_gap_load_back(tmp_path):
    region = rl.exponent_region(rl.load(model_path("ladder/fleet-m3")), tolerance=0.01)
    loaded = rl.load_region(*rl.export(region, tmp_path / "region.json"))
    assert 0 < loaded.gap == region.gap
    assert loaded["H0"].policies[0].orders == region["H0"].policies[0].orders
    np.testing.assert_array_equal(loaded["H0"].outer_offsets, region["H0"].outer_offsets)


def test_a_region_with_no_bounded_axis_loads_back(tmp_path):
    region = rl.exponent_region(rl.Model.chernoff([rl.Bernoulli([0, 1])]))
    loaded = rl.load_region(*rl.export(region, tmp_path / "region.json"))
    assert (loaded["H0"].unbounded, loaded["H0"].max_min) == (("H1",), math.inf)


def test_the_first_format_still_opens_in_either_unit():
    nats = np.array(EXPECTED["small/tradeoff"]["pareto_vertices"][0])
    np.testing.assert_allclose(rl.load_region(STORED)["H0"].pareto_vertices, nats, rtol=1e-8)
    in_bits = rl.load_region(STORED, unit="bits")["H0"]
    np.testing.assert_allclose(in_bits.pareto_vertices, nats / math.log(2), rtol=1e-8)


@pytest.mark.parametrize(
    ("damage", "message"),
    [
        (lambda d: d.update(format="regionlab.region/3"), "Upgrade regionlab"),
        (lambda d: d.update(format="regionlab.model/1"), "not an exported region"),
        (lambda d: d.pop("model"), "model: it is missing"),
        (lambda d: d["regions"].pop(), "one for each hypothesis"),
        (lambda d: d["regions"].reverse(), "in order"),
        (lambda d: d["regions"][0]["policies"].pop(), "policies"),
        (lambda d: d["regions"][0]["pareto_vertices"][0].pop(), "2 numbers"),
        (lambda d: d["regions"][0]["pareto_vertices"].pop(), "policies"),
        (lambda d: d["regions"][0]["facets"][0].update(offset=9), "not that of its model"),
        (lambda d: d["regions"][0]["facets"][0].update(offset=math.nan), "finite number"),
        (lambda d: d["regions"][0]["policies"][0][0].update(select=["z"]), "unknown source"),
    ],
)
def test_a_damaged_file_is_refused_by_name(damage, message, tmp_path):
    document = json.loads(STORED.read_text())
    damage(document)
    path = tmp_path / "damaged.json"
    path.write_text(json.dumps(document))
    with pytest.raises(rl.InputError, match=f"damaged.json: .*{message}"):
        rl.load_region(path)


@pytest.mark.parametrize("is_marked", [True, False], ids=["version 2", "version 1"])
def test_non_adaptive_slices_load_back_as_slices(is_marked, tmp_path):
    slices = rl.non_adaptive_slices(rl.load("chernoff"), share=0.9).region
    document, path = to_json(slices), tmp_path / "slices.json"
    assert document["format"] == "regionlab.region/2"
    if not is_marked:
        document["format"] = "regionlab.region/1"
        for entry in document["regions"]:
            del entry["common_floor"], entry["held"], entry["given_up"]
    path.write_text(json.dumps(document))
    loaded = rl.load_region(path)
    assert loaded["healthy"].common_floor == pytest.approx(slices["healthy"].common_floor)
    assert not loaded.is_whole and "non-adaptive slice" in str(loaded)
    assert "non-adaptive slices" in rl.verify(loaded).reasons[0]


@pytest.mark.parametrize("factor", [0, 0.5, 1.05])
def test_a_false_common_floor_is_refused(factor, tmp_path):
    document = to_json(rl.non_adaptive_slices(rl.load("chernoff"), share=0.9).region)
    for entry in document["regions"]:
        entry["common_floor"] *= factor
    (path := tmp_path / "slices.json").write_text(json.dumps(document))
    with pytest.raises(rl.InputError, match="not that of its model"):
        rl.load_region(path)


@pytest.mark.parametrize(
    ("name", "options"),
    [("pipeline", {"constraints": lambda c: [c.usage[0] <= 0.3]}), ("severities", {"share": 0})],
)
def test_non_adaptive_slices_with_added_rows_or_states_never_pass_for_the_region(
    name, options, tmp_path
):
    slices = rl.non_adaptive_slices(rl.load(name), **options).region
    loaded = rl.load_region(*rl.export(slices, tmp_path / "slices.json"))
    assert to_json(loaded) == to_json(slices) and not loaded.is_whole
    assert "non-adaptive slices" in rl.verify(loaded).reasons[0]
    with pytest.raises(rl.InputError, match="a slice's vertices"):
        rl.vertex_formulas(loaded["ok"])
