import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats

import regionlab as rl
from regionlab.fitting.estimators import round_distribution
from regionlab.model.availability import IndependentAvailability
from regionlab.model.coordinates import coordinate_count
from tests.fitting.tables import FAULTS, KNOWN, draw, law_of, two_classes

RNG = np.random.default_rng(0)
ROWS = 200


def kinds(result):
    return {decision.column: decision.kind for decision in result.decisions}


def test_counts_are_smoothed_and_empty_cells_give_the_availability(unassessed):
    readings = ["x"] * 12 + ["y"] * 6 + [None] * 2 + ["y"] * 18 + ["?", "NA"]
    table = pd.DataFrame({"label": ["a"] * 20 + ["b"] * 20, "rater": readings})
    model = unassessed(table, "label").model
    assert law_of(model, "rater").pmf.tolist() == [[0.65, 0.35], [0.05, 0.95]]
    assert model.availability.chances.tolist() == [0.9]


@pytest.mark.parametrize(
    ("name", "values", "kind"),
    [
        ("x", np.arange(ROWS), "left out"),
        ("x", np.tile(np.arange(ROWS // 2), 2), "left out"),
        ("x", RNG.permutation(ROWS), "left out"),
        ("x", np.sort(RNG.choice(5000, ROWS, replace=False)), "left out"),
        ("x", RNG.integers(10**4, 10**5, ROWS), "left out"),
        ("x", 0.1 * np.arange(ROWS), "left out"),
        ("x", [f"P{k}" for k in range(ROWS)], "left out"),
        ("x", pd.date_range("2020-01-01", periods=ROWS), "left out"),
        ("siteId", RNG.integers(4, size=ROWS), "left out"),
        ("patient", RNG.integers(40, size=ROWS), "left out"),
        ("x", np.ones(ROWS), "left out"),
        ("humid", RNG.normal(size=ROWS), "gaussian"),
        ("salary", RNG.normal(50_000, 8000, ROWS).round(), "gaussian"),
        ("x", RNG.lognormal(size=ROWS), "binned"),
        ("x", RNG.lognormal(size=ROWS) * (RNG.random(ROWS) < 0.1), "binned"),
        ("x", RNG.integers(5, size=ROWS), "categorical"),
        ("x", RNG.random(ROWS) < 0.5, "categorical"),
        ("x", RNG.choice(["None", "-", "mild"], ROWS), "categorical"),
    ],
)
def test_what_a_column_becomes(unassessed, name, values, kind):
    assert kinds(unassessed(two_classes(ROWS // 2).assign(**{name: values}), "label"))[name] == kind


def test_every_decision_can_be_overridden(unassessed):
    table = draw(KNOWN, 40).assign(id=np.arange(120), extra=np.arange(120) % 2)
    result = unassessed(table, "label", binned="gauge", gaussian=["camera", 5], exclude="extra")
    expected = ["categorical", "gaussian", "binned", "gaussian", "left out"]
    assert list(kinds(result).values()) == expected
    model = unassessed(table, "label", columns=["gauge"], classes=["c", "a"]).model
    assert (model.sources, model.hypotheses) == (("gauge",), ("c", "a"))


def test_bins_hold_the_readings_that_their_names_say(unassessed):
    table = two_classes(50)
    law = law_of(unassessed(table, "label", binned="gauge").model, "gauge")
    edges = [-np.inf, *(float(name.split()[0]) for name in law.outcomes[1:]), np.inf]
    counts = np.histogram(table["gauge"][:50], edges)[0] + 1
    assert law.pmf[0] == pytest.approx(counts / counts.sum(), abs=2e-4)


@pytest.mark.parametrize(("offset", "scale"), [(0, 1e-12), (1e9, 1)])
def test_units_do_not_change_a_divergence(unassessed, offset, scale):
    table = two_classes(100)
    moved = table.assign(gauge=offset + scale * table["gauge"])
    first, second = (unassessed(t, "label").model.source_divergences for t in (table, moved))
    assert second == pytest.approx(first, rel=3e-3)


def test_the_fitted_region_converges(unassessed):
    truth, errors = rl.exponent_region(KNOWN), []
    for rows in (200, 80_000):
        fitted = rl.exponent_region(unassessed(draw(KNOWN, rows), "label").model)
        ratios = [fitted[m].support(w) / truth[m].support(w) for m in truth for w in np.eye(2)]
        ratios += [fitted[m].max_min / truth[m].max_min for m in truth]
        errors.append(np.abs(np.array(ratios) - 1).max())
    assert errors[1] < min(0.03, errors[0] / 5)


def test_groups_recover_their_joint_law(unassessed):
    rng, truths = np.random.default_rng(1), np.repeat([0, 1], 5000)
    cov = [[1, 0.8], [0.8, 2]]
    x, y = rng.multivariate_normal([0, 0], cov, len(truths)).T + truths
    left = rng.integers(2, size=len(truths))
    table = pd.DataFrame({"label": truths, "x": x, "y": y, "left": left, "right": left ^ truths})
    model = unassessed(table, "label", groups=[["x", "y"], ["left", "right"]]).model
    assert model.max_sources == 2
    assert law_of(model, "x").cov == pytest.approx(np.array([cov, cov]), abs=0.1)
    parity = np.array([np.eye(2), 1 - np.eye(2)]) / 2
    assert law_of(model, "left").pmf == pytest.approx(parity, abs=0.02)
    assert kinds(unassessed(table, "label", groups=[["x", "left"]]))["x"] == "binned"


def test_few_sets_are_listed_and_many_are_not(unassessed):
    table = draw(KNOWN, 100)
    table.loc[table["switch"].isna(), "gauge"] = np.nan
    law = unassessed(table, "label").model.availability
    assert law.sets.tolist() == [[True, True, True], [False, True, False]]
    assert law.probabilities[1] == pytest.approx(table["switch"].isna().mean(), abs=1e-4)

    laws = {f"s{k}": rl.Bernoulli([0.3, 0.6]) for k in range(25)}
    table = draw(rl.Model(["a", "b"], laws, available=dict.fromkeys(laws, 0.97)), 500)
    assert isinstance(unassessed(table, "label").model.availability, IndependentAvailability)
    grouped = unassessed(table, "label", groups=[["s0", "s1"]])
    assert coordinate_count(grouped.model) <= 10_000
    seen = table[list(grouped.model.sources)].notna().mean().to_numpy()
    assert (grouped.model.availability.chances <= seen + 1e-3).all()
    assert "understates" in grouped.notes[0]


def test_availability_that_depends_on_the_class_is_named(unassessed):
    table = draw(KNOWN, 100)
    table.loc[:60, "gauge"] = np.nan
    assert "depends on the class for gauge." in unassessed(table, "label").notes[0]


@given(st.lists(st.floats(1e-7, 1), min_size=2, max_size=40))
def test_rounding_keeps_a_distribution(weights):
    exact = np.array(weights) / sum(weights)
    rounded = round_distribution(exact)
    assert rounded.sum() == pytest.approx(1, abs=1e-14)
    assert rounded == pytest.approx(exact, rel=0.03)


def test_joint_likelihoods_agree_with_scipy():
    law = rl.JointGaussian([[0, 1], [2, 0]], [[[1, 0.5], [0.5, 2]], [[3, -1], [-1, 1]]])
    points = np.random.default_rng(0).normal(size=(2, 5))
    logs = law.log_likelihoods(points.T)
    first, second = map(stats.multivariate_normal, law.mean, law.cov)
    assert logs[:, 0] - logs[:, 1] == pytest.approx(
        first.logpdf(points.T) - second.logpdf(points.T)
    )


def test_large_whole_measurements_are_told_from_identifiers(unassessed):
    table, rng = two_classes(200), np.random.default_rng(1)
    table["platelets"] = (250_000 + 40_000 * table["gauge"]).round()
    table["price"] = (3e5 * np.exp(table["gauge"] / 2)).round()
    table["solution_id"] = rng.integers(10**6, 10**7, 400)
    table["file"] = rng.choice([10**5, 10**6, 9 * 10**6], 400) + rng.integers(10**5, size=400)
    table["reads"] = rng.integers(10**5, 4 * 10**5, 400) + 10**5 * (table["label"] == "b")
    table["cells"] = (1e5 + rng.exponential(5e4, 400)).round()
    expected = ("gauge", "platelets", "price", "reads", "cells")
    assert unassessed(table, "label").model.sources == expected
    assert unassessed(FAULTS / "platelets.csv", "label").model.sources == ("platelets", "crp")


def test_a_copy_of_the_label_is_pointed_out(unassessed):
    table = two_classes(30).assign(code=[1] * 30 + [0] * 30, rater=[1] * 29 + [0] * 31)
    (note,) = unassessed(table, "label").notes
    assert note.startswith("code fixes the class in every row")


def test_many_classes_get_intervals_only_on_request(unassessed):
    table = pd.DataFrame({"label": np.arange(660) % 33, "grade": np.arange(660) % 5})
    assert "replicates=200" in unassessed(table, "label").notes[-1]
    assert not unassessed(table, "label", replicates=39).notes
