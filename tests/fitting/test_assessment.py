import numpy as np
import pandas as pd
import pytest

import regionlab as rl
from regionlab.figures.regions import panels
from regionlab.figures.saving import save_figure
from regionlab.fitting.held_out import ScoredRows, tilt
from regionlab.model.policy import PriorityPolicy
from tests.fitting.tables import KNOWN, draw, two_classes


def test_true_laws_deliver_their_promise():
    result = rl.fit(
        draw(KNOWN, 20_000), "label", max_sources=2, costs={"gauge": 2}, budget=1, replicates=0
    )
    known = KNOWN.replace(max_sources=2, budgets={"cost": rl.Budget({"gauge": 2}, 1)})
    promised = [estimate.promised for estimate in result.assessment.max_min]
    assert promised == pytest.approx(rl.optimize(known).values, rel=0.06)
    for pair in result.assessment.pairs:
        assert [pair.drift, pair.delivered] == pytest.approx([pair.promised] * 2, rel=0.04)
    assert not result.assessment.dependence


def test_priority_orders_are_followed_on_held_out_rows():
    laws = {f"s{k}": rl.Bernoulli([0.3, 0.4 + 0.04 * k]) for k in range(12)}
    known = rl.Model(["a", "b"], laws, available=dict.fromkeys(laws, 0.2), max_sources=2)
    result = rl.fit(draw(known, 10_000), "label", max_sources=2, replicates=0)
    assert isinstance(rl.optimize(result.model).policies[0], PriorityPolicy)
    delivered = [estimate.delivered for estimate in result.assessment.max_min]
    assert delivered == pytest.approx(rl.optimize(known).values, rel=0.08)
    assert not result.assessment.dependence


def test_a_policy_selects_on_the_rows_as_often_as_in_the_model(unassessed):
    table = draw(KNOWN, 100)
    table.loc[::7, "gauge"] = np.nan
    result = unassessed(table, "label", groups=[["switch", "gauge"]])
    policy, usage = rl.optimize(result.model).policies[0], np.zeros(3)
    draws = ScoredRows(result._sample, np.arange(300)).draws(policy)
    for group, taking in draws.parts:
        usage[list(group.members)] += draws.chances[taking].sum() / 300
    assert usage == pytest.approx(policy.usage(), abs=1e-3)


@pytest.mark.parametrize("gap", [1, 6])
def test_a_copied_source_doubles_the_promise_and_adds_nothing(gap):
    table = draw(rl.Model(["a", "b"], {"gauge": rl.Gaussian([0, gap], 1)}), 5000)
    table["copy"], truth = table["gauge"], gap**2 / 2
    assessment = rl.fit(table, "label", max_sources=2, replicates=0).assessment
    for pair, found in zip(assessment.pairs, assessment.dependence, strict=True):
        figures = [pair.promised, pair.drift, pair.delivered]
        assert figures == pytest.approx([2 * truth, 2 * truth, truth], rel=0.15)
        assert pair.extrapolated == (gap == 6)
        assert found.sources == ("gauge", "copy")
        assert (found.factor, found.correlation) == pytest.approx((2, 1))
    grouped = rl.fit(table, "label", groups=[["gauge", "copy"]], replicates=0).assessment
    assert grouped.pairs[0].promised == pytest.approx(truth, rel=0.1)
    assert not grouped.dependence


def test_scoring_several_classes_at_once_changes_nothing(monkeypatch):
    table = draw(rl.Model([*"abcde"], {"gauge": rl.Gaussian(range(5), 1)}), 20)
    singly = rl.fit(table, "label", replicates=0).assessment
    monkeypatch.setattr("regionlab.fitting.held_out.PASSES", 2)
    assert rl.fit(table, "label", replicates=0).assessment == singly


def test_the_tilt_solves_walds_equation():
    # A walk that steps up by 3 with chance 0.3 and else down has exp(3s) = 7/3.
    steps, chances = np.array([3.0, -3.0]), np.array([0.3, 0.7])
    walks = np.concatenate([steps, -steps, steps / 10, 1000 * steps])
    found = tilt(walks, np.tile(chances, 4), np.repeat(np.arange(4), 2), 5)
    assert found == pytest.approx([np.log(7 / 3) / 3, 0, 1, np.log(7 / 3) / 3000, 1])


def test_a_useless_source_with_five_lucky_rows_does_not_win():
    table = two_classes(100).assign(rare=np.nan, fluke=0)
    table.loc[95:104, "rare"] = [0.0, 0.01, 0.02, 0.03, 0.04, 9.0, 9.01, 9.02, 9.03, 9.04]
    table.loc[:4, "fluke"] = 1
    result = rl.fit(table, "label", replicates=0)
    assert result.decisions[1].reason == "too rare: 5 of 10 rows under a"
    assert result.model.estimate["left_out"] == ["rare"]
    for policy in rl.optimize(result.model).policies:
        assert policy.usage().tolist() == pytest.approx([1, 0])


def test_the_best_of_many_useless_sources_delivers_little_of_its_promise():
    noise = rl.Model(["a", "b"], {f"s{k}": rl.Categorical([[0.25] * 4] * 2) for k in range(15)})
    fits = [rl.fit(draw(noise, 40, seed), "label", replicates=0, unit="row") for seed in range(12)]
    pairs = [pair for result in fits for pair in result.assessment.pairs]
    assert sum(pair.delivered for pair in pairs) < 0.5 * sum(pair.promised for pair in pairs)


@pytest.fixture
def no_folds(monkeypatch):
    unused = np.zeros((2, 2)), np.ones((2, 2))
    monkeypatch.setattr("regionlab.fitting.assessment.cross_validate", lambda *_: unused)


@pytest.mark.parametrize("mistakes", [0, 2, 4])
def test_an_interval_allows_for_a_raters_rare_mistakes(no_folds, mistakes):
    # A rater who is 95% right makes from 0 to 4 mistakes in 40 with chance 0.95.
    right = np.arange(40) >= mistakes
    table = pd.DataFrame({"label": ["a"] * 40 + ["b"] * 40, "rater": [*right, *~right]})
    low, high = rl.fit(table, "label", replicates=79).assessment.max_min[0].interval
    assert low < 0.9 * np.log(19) < high


@pytest.mark.parametrize("rows", [150, 3000])  # Single rows, and blocks of three.
def test_intervals_cover_at_about_their_rate(no_folds, rows):
    known = KNOWN.replace(
        hypotheses=["a", "b"],
        sources={"switch": rl.Bernoulli([0.4, 0.8]), "gauge": rl.Gaussian([0, 0.6], 1)},
    )
    truths, covered = rl.optimize(known).values, []
    for seed in range(30):
        result = rl.fit(
            draw(known, rows, seed), "label", replicates=19, level=0.8, seed=seed, unit="row"
        )
        ends = np.array([estimate.interval for estimate in result.assessment.max_min])
        covered.append((ends[:, 0] <= truths) & (truths <= ends[:, 1]))
    assert 0.72 <= np.mean(covered) <= 0.96


def test_the_band_holds_the_true_region_and_is_drawn(tmp_path):
    result = rl.fit(draw(KNOWN, 1000), "label", replicates=39, level="0.95")
    with pytest.raises(rl.InputError, match="give each two pairs"):
        result.bands([5])
    (band,) = result.bands([("a|b", "a|c")])
    truth = rl.exponent_region(KNOWN)["a"]
    assert all(map(truth.contains, band.lower.pareto_vertices))
    assert all(map(band.upper.contains, truth.pareto_vertices))
    assert (band.upper.extent < 2.5 * band.lower.extent).all()

    figure = result.plot()
    (ring,) = [patch for patch in panels(figure)["a"].patches if patch.get_gid() == "band"]
    assert ring.get_xy().max(axis=0) == pytest.approx(band.upper.extent)
    assert panels(figure)["a"].get_xlim()[1] > band.upper.extent[0]
    save_figure(figure, tmp_path / "band.svg")
