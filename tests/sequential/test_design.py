import math

import numpy as np
import pytest
from scipy.optimize import linprog

import regionlab as rl
from regionlab.sequential.designing.design import design_test
from regionlab.sequential.designing.targets import UnreachableError
from regionlab.sequential.procedure import SequentialTest
from regionlab.sequential.simulator.simulation import run_test
from tests.reference import model_path
from tests.sequential.cases import small


def test_the_time_is_that_of_a_direct_program():
    model = small("tradeoff").with_budgets(individual={"a": 0.3})
    result = rl.design(model, {"*|*": 1e-3, "H0|H1": 1e-9}, trials=2000)
    thresholds = result.test.thresholds
    assert thresholds[0].tolist() == pytest.approx([0, math.log(1e9), math.log(1e3)])
    for m, runs in enumerate(result.simulation.truths):
        # The least time T over expected counts (a, b), with a + b ≤ T and a ≤ 0.3 T.
        gains = np.column_stack([-model.source_divergences[:, m].T, np.zeros(3)])
        rows = np.vstack([gains, [1, 1, -1], [1, 0, -0.3]])
        least = linprog([0, 0, 1], rows, [*-thresholds[m], 0, 0]).fun
        assert result.asymptotic_time[m] == pytest.approx(least)
        assert least < runs.time.mean < 1.6 * least
        assert runs.time.mean < runs.time.percentile_95
        assert runs.spending["cap_a"].mean < 0.3 * runs.time.mean * 1.02
    for error in result.simulation.errors:
        assert error.observed <= 6  # The bound allows 2 on average.


def test_the_last_rival_is_finished_off_at_full_speed():
    # Each source tells H0 from one rival, by a walk that needs 9 steps net at a drift of 0.4. No
    # rule is quicker than the two walks together. Sampling both to the end takes a tenth longer.
    model = small("lattice")
    result = rl.design(model, {"*|*": 1e-3}, trials=4000)
    test = result.test
    plain = run_test(SequentialTest(model, test.policies, test.thresholds), 100, trials=4000)
    assert result.simulation.mean_stopping_time[0] == pytest.approx(2 * 9 / 0.4, rel=0.03)
    assert plain.mean_stopping_time[0] > 1.1 * 2 * 9 / 0.4


def test_the_percentile_of_a_known_law():
    # The only useful reading rules "off" out, so the time is geometric.
    model = rl.Model(["on", "off"], {"flag": rl.Bernoulli([0.1, 0])})
    time = rl.design(model, 1e-9, trials=20_000).simulation.truths[0].time
    assert time.mean == pytest.approx(10, rel=0.03)
    assert time.percentile_95 == math.ceil(math.log(0.05) / math.log(0.9))


def test_a_rare_ruling_out_reading_is_not_taken_as_free():
    model = rl.Model.chernoff({"good": [0.3, 0.7], "rare": [1e-6, 0]})
    result = rl.design(model, 1e-3, trials=500)
    assert result.test.policies[0].usage() == pytest.approx([1, 0])
    assert result.simulation.mean_stopping_time.max() < 25


def test_a_dear_decisive_source_counts_for_no_more_than_the_threshold():
    # By divergence the lab gives 50 nats a slot, but its one reading takes 1,000 slots to afford.
    sources = {"strip": rl.Bernoulli([0.3, 0.7]), "lab": rl.Gaussian([0, 316], 1)}
    model = rl.Model(
        ["ok", "ill"], sources, budgets={"fee": rl.Budget({"strip": 1, "lab": 1e3}, 1)}
    )
    assert rl.design(model, 1e-3, trials=500).simulation.mean_stopping_time.max() < 25


def test_a_slow_wrong_leader_does_not_hold_an_easy_truth_up():
    # H0 and H1 are near twins. Their policy has barely a slot for the source that shows H2.
    model = rl.Model.chernoff({"fine": [0.47, 0.53, 0.5], "coarse": [0.1, 0.1, 0.9]})
    result = rl.design(model, 1e-3, trials=300)
    test = result.test
    plain = run_test(SequentialTest(model, test.policies, test.thresholds), 1000, trials=300)
    assert result.simulation.mean_stopping_time[2] < 8 < 25 < plain.mean_stopping_time[2]
    assert result.simulation.mean_stopping_time[0] < plain.mean_stopping_time[0]


def test_an_inseparable_pair_is_refused_unless_waived():
    model = rl.load(model_path("hard/flat"))
    with pytest.raises(UnreachableError, match="'H0' from 'H2'"):
        rl.design(model, 1e-3)
    assert rl.design(model, {"*": 1e-3, "H0|H2": 1, "H2|H0": 1}, trials=100).simulation.achieved


def test_a_fitted_models_laws_are_not_trusted_unasked():
    model = small("binary")
    fitted = model.replace(estimate={"rows": 40})
    with pytest.raises(rl.InputError, match="trust_laws=True"):
        design_test(fitted, 0.1)
    assert not rl.design(model, 0.1, trials=50).notes
    (note,) = rl.design(fitted, 0.1, trials=50, trust_laws=True).notes
    assert "fresh, independent readings from these laws" in note


@pytest.mark.parametrize(
    ("error", "message"),
    [
        (0, "above 0"),
        (5, "at most 1"),
        (1, "no test is needed"),
        ({"H0|H1": 0.1}, r"H0\|H2 has no probability"),
        ({"*": 0.1, "H0|H1": 0}, "above 0"),
        ({"*": 0.1, "H0|H9": 0.1}, "unknown hypothesis"),
    ],
)
def test_bad_errors(error, message):
    with pytest.raises(rl.InputError, match=message):
        design_test(small("tradeoff"), error)


def test_a_changed_test_repeats_no_promise_that_it_may_break():
    test = design_test(small("tradeoff"), 0.01)
    assert "proved" in str(test.replace(deadline=50))
    for changes in ({"thresholds": 0.1}, {"weights": {"a": 9}}):
        assert "proved" not in str(test.replace(**changes))
    measured = test.replace(promise=test.promise | {"confidence": 0.95})
    assert measured.replace(rule="ejs").promise is None


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda test: test.replace(explorations=[1]), "list of Exploration"),
        (lambda test: test.replace(explorations=[rl.Exploration(0, 7, 1, {"a": 1})]), "positions"),
        (lambda test: rl.LiveTest(test).select(3), "list of names"),
        (lambda test: rl.PaperTest(test.model).table(math.nan), "finite number"),
        (lambda test: rl.run_test(test, trials=2).average_spending("fee"), "unknown budget"),
    ],
)
def test_bad_arguments(call, message):
    with pytest.raises(rl.InputError, match=message):
        call(design_test(small("tradeoff"), 0.1))


def test_a_number_that_is_given_as_text_is_one_level():
    assert rl.compare_rules(small("tradeoff"), "0.1", trials=2).errors == (0.1,)
    assert [s.horizon for s in rl.convergence(small("tradeoff"), "12", trials=2).simulations] == [
        12
    ]
