"""Regions against answers found without regionlab."""

import numpy as np
import pytest

import regionlab as rl
from tests.reference import EXPECTED, model_path

# The stored answers carry fewer digits for these two.
DIGITS = {"hard/faint": 5e-5, "hard/mixed-scales": 5e-7}


def bernoulli(p, q):
    return p * np.log(p / q) + (1 - p) * np.log((1 - p) / (1 - q))


def odd_cell(count, probed, usual, odd):
    return rl.Model.chernoff(np.where(np.eye(count), odd, usual)).replace(max_sources=probed)


@pytest.mark.parametrize("name", [name for name in EXPECTED if "fleet" not in name])
def test_stored_answers(name):
    region, expected = rl.exponent_region(rl.load(model_path(name))), EXPECTED[name]
    parts, accuracy = region.subregions, DIGITS.get(name, 1e-9)
    assert region.gap == 0
    assert [p.max_min for p in parts] == pytest.approx(expected["max_min"], rel=accuracy, abs=0)
    if "pareto_vertices" in expected:
        for part, vertices in zip(parts, expected["pareto_vertices"], strict=True):
            np.testing.assert_allclose(part.pareto_vertices, vertices, rtol=accuracy)
    else:
        assert [len(p.pareto_vertices) for p in parts] == expected["pareto_vertex_count"]
        assert [len(p.offsets) for p in parts] == expected["facet_count"]


@pytest.mark.parametrize(("name", "tolerance"), [("ladder/fleet-m3", 0), ("ladder/fleet-m5", 1e-2)])
def test_fleets(name, tolerance):
    region = rl.exponent_region(rl.load(model_path(name)), tolerance=tolerance)
    assert region.gap <= tolerance
    for part, largest in zip(region.values(), EXPECTED[name]["largest_sum"], strict=True):
        ones = np.ones(len(part.axes))
        assert part.support(ones) <= largest * (1 + 1e-10)
        assert largest <= part.outer.support(ones) * (1 + 1e-10)
        assert "priority" in part.policies[0].to_json()[0]


@pytest.mark.parametrize(
    ("count", "probed", "f", "g"), [(4, 2, 0.1, 0.6), (3, 1, 0.5, 0.999), (12, 2, 0.2, 0.7)]
)
def test_one_odd_cell(count, probed, f, g):
    a, b = bernoulli(g, f), bernoulli(f, g)
    expected = max(probed * b / (count - 1), a + (probed - 1) * b / (count - 1))
    for part in rl.exponent_region(odd_cell(count, probed, f, g)).values():
        assert part.max_min == pytest.approx(expected, rel=1e-12)


def test_each_source_points_at_one_hypothesis():
    region = rl.exponent_region(odd_cell(3, 1, 0.1, 0.9))
    assert region["H1"].max_min == pytest.approx(0.8 * np.log(9), rel=1e-12)


def test_all_normal_against_one_faulty():
    faulty = np.array([0.6, 0.7, 0.9])
    model = rl.Model.chernoff(np.where(np.eye(3, 4, 1), faulty[:, None], 0.2))
    expected = 1 / (1 / bernoulli(0.2, faulty)).sum()
    assert rl.exponent_region(model)["H0"].max_min == pytest.approx(expected, rel=1e-12)


def test_remark_2_two_hypotheses_have_no_tradeoff():
    region = rl.exponent_region(rl.load(model_path("small/binary")))
    assert not any(part.has_tradeoff for part in region.values())


def test_unbounded_and_flat_axes():
    part = rl.exponent_region(rl.load(model_path("hard/impossible-outcome")))["H0"]
    assert (part.axes, part.unbounded) == (("H1",), ("H2",))
    assert part.contains({"H1": 0.2, "H2": 1e9})
    assert part.support({"H2": 1}) == np.inf
    assert rl.exponent_region(rl.load(model_path("hard/flat")))["H0"].flat == ("H2",)
    assert rl.exponent_region(rl.Model.chernoff([[0, 1]]))["H0"].max_min == np.inf


def test_a_source_that_cannot_be_used_rules_nothing_out():
    model = rl.load(model_path("hard/impossible-outcome"))
    for barred in (model.with_budgets(individual={"a": 0}), model.replace(available={"a": 0})):
        np.testing.assert_allclose(
            rl.exponent_region(barred)["H0"].pareto_vertices,
            [[bernoulli(0.5, 0.6), bernoulli(0.5, 0.85)]],
        )


def test_a_table_of_divergences_in_bits():
    tables = np.log(2) * np.array(
        [[[0, 3, 1], [1, 0, 1], [1, 1, 0]], [[0, 1, 2], [1, 0, 1], [1, 1, 0]]]
    )
    part = rl.exponent_region(rl.Model.from_divergences(tables), unit="bits")["H0"]
    np.testing.assert_allclose(part.pareto_vertices, [[1, 2], [3, 1]])
    np.testing.assert_allclose(part.slice({"H1": 2}).pareto_vertices, [[1.5]])
    np.testing.assert_allclose(part.project(["H2"]).pareto_vertices, [[2]])
    assert part.max_min == pytest.approx(5 / 3)
