"""What no action can observe changes nothing, and so must not make a model too large."""

import numpy as np
import pytest

import regionlab as rl

HYPOTHESES = ["a", "b", "c"]
LONE = {f"s{k}": p for k, p in enumerate(np.random.default_rng(0).uniform(0.2, 0.8, (30, 3)))}
MEANS = np.array([[0, 0], [1.5, 0.2], [0.1, 1.2]])
PAIR = {("x", "y"): rl.JointGaussian(MEANS, [[1, 0.8], [0.8, 1]])}
APART = {"x": rl.Gaussian(MEANS[:, 0], 1), "y": rl.Gaussian(MEANS[:, 1], 1)}
SETS = [["s0", "x"], ["x", "y"], ["s1"]]


def model(sources, **actions):
    budgets = {"energy": rl.Budget({"x": 2, "y": 1, "s0": 1}, 0.7)}
    return rl.Model(HYPOTHESES, sources, available=0.6, budgets=budgets, **actions)


@pytest.mark.parametrize(
    ("large", "plain"),
    [
        (model(LONE | PAIR), model(LONE | APART)),
        (
            model(LONE | PAIR, sets=SETS),
            model({"s0": LONE["s0"], "s1": LONE["s1"]} | PAIR, sets=SETS),
        ),
    ],
)
def test_the_region_is_that_of_the_plain_model(large, plain, tmp_path):
    region, expected = rl.exponent_region(large), rl.exponent_region(plain)
    for name, part in region.items():
        np.testing.assert_allclose(part.pareto_vertices, expected[name].pareto_vertices, rtol=1e-9)
        part.policies[0].require_feasible()
    result = rl.verify(region)
    assert result.verified
    assert result.constraint_vertex_count is None
    rl.save(large, tmp_path / "large.toml")
    stated = rl.load(tmp_path / "large.toml").arguments()
    assert ("x", "y") in stated["sources"]
    assert stated["available"] == dict.fromkeys(large.sources, 0.6)


def test_a_correlation_counts_again_once_it_can_be_seen():
    paired = model(LONE | PAIR).replace(max_sources=2)
    assert paired == model(LONE | PAIR, max_sources=2)
    assert not paired.has_priority_policies


def test_sets_too_rare_for_a_float_are_verified():
    assert rl.verify(rl.Model(HYPOTHESES, APART, available=1e-200)).constraint_vertex_count == 12
