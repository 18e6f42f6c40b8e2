"""Remarks 1 and 3 of Hsu and Wang."""

import numpy as np
import pytest

import regionlab as rl
from tests.reference import model_path


def test_remark_1_tradeoffs_stay_within_a_sub_region():
    model = rl.load(model_path("small/tradeoff"))
    region = rl.exponent_region(model)
    assert [part.has_tradeoff for part in region.values()] == [True, True, False]
    (_, best_against_2), (best_against_1, _) = region["H0"].pareto_vertices
    assert not rl.check(model, {"H0|H1": best_against_1, "H0|H2": best_against_2}).achievable
    # These two need different sources too, but belong to different declared hypotheses.
    best_for_1 = region["H1"].support({"H2": 1})
    assert rl.check(model, {"H0|H1": best_against_1, "H1|H2": best_for_1}).achievable


def test_remark_3_independent_sources_add_up():
    first, second = np.array([[0.2, 0.8], [0.6, 0.4]]), np.array([[0.1, 0.9], [0.5, 0.5]])
    apart = rl.Model(["x", "y"], {"a": first, "b": second})
    product = rl.Model(["x", "y"], {("a", "b"): first[:, :, None] * second[:, None, :]})
    assert apart.divergences([0, 1]) == pytest.approx(product.divergences([0, 1]), rel=1e-13)
