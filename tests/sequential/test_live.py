import json
import math
from pathlib import Path

import numpy as np
import pytest
from scipy import stats

import regionlab as rl
from regionlab.sequential.designing.design import design_test
from regionlab.sequential.procedure import Exploration, SequentialTest
from regionlab.sequential.simulator.simulation import run_test
from tests.reference import model_path
from tests.sequential.cases import every_family, fault, small, split

STORED = Path(__file__).parent / "live-test-1.json"


def step(live, truth, random):
    """One slot of a model of independent Bernoulli sources, with its outages."""
    model = live.model
    up = np.flatnonzero(random.random(len(model.sources)) < model.availability.chances)
    selected = live.select(model.source_names(up))
    assert set(model.selection(selected)) <= set(up)
    chances = {name: model.groups[model.source_index(name)].law.p[truth] for name in selected}
    return live.observe({name: random.random() < p for name, p in chances.items()})


def exploring_test():
    model = small("lattice").replace(available={"a": 0.7}).with_budgets(individual={"b": 0.6})
    only = {name: rl.optimize(model, "ray", weights={name: 1}) for name in ("H0|H1", "H0|H2")}
    exploration = Exploration(0, 2, 2.0, only["H0|H2"].policies[0])
    return SequentialTest(model, only["H0|H1"].policies, 1.5, explorations=[exploration])


def budgeted_test():
    return design_test(exploring_test().model, 0.4)


def ignoring_test():
    """Ten sources are in no action, so the policy's available sets leave them out."""
    model = rl.Model.chernoff([[0.3, 0.7]] * 11).replace(available=0.5, sets=[["s1"]])
    return design_test(model, 0.1, rule="leader")


def fleet_test():
    return design_test(rl.load(model_path("ladder/fleet-m3")), 0.1)


@pytest.mark.parametrize("make_test", [exploring_test, budgeted_test, ignoring_test, fleet_test])
def test_live_runs_have_the_simulators_law(make_test):
    test, random, runs = make_test(), np.random.default_rng(0), []
    for _ in range(150):
        runs.append(rl.LiveTest(test, seed=random))
        while step(runs[-1], 0, random) is None:
            pass
    simulated = run_test(test, 50, trials=20_000).truths[0]
    live = np.array(
        [
            [run.slots, run.decision == "H0", *(run.selections[s] for s in test.model.sources)]
            for run in runs
        ]
    )
    expected = [simulated.time.mean, simulated.declared[0] / 20_000, *simulated.selections]
    # A source that is seldom read may not show its spread in so few runs.
    spread = np.maximum(stats.sem(live), np.sqrt(np.minimum(expected, 0.1) / len(runs)))
    assert (np.abs(live.mean(axis=0) - expected) < 4 * spread + 0.005).all()


def test_it_stops_exactly_at_the_threshold():
    model = rl.Model.chernoff({"coin": [0.3, 0.7]})
    live = rl.LiveTest(SequentialTest(model, [split(model, 1)] * 2, 3 * math.log(7 / 3)))
    decisions = []
    for reading in (0, 1, True, 1.0, "1"):
        assert live.select() == ("coin",)
        decisions.append(live.observe({"coin": reading}))
    assert decisions == [None, None, None, None, "H1"]
    with pytest.raises(rl.InputError, match="has declared 'H1'"):
        live.select()


def test_likelihoods_match_scipy():
    model = every_family()
    count, wait, level, pair, table = (group.law for group in model.groups)
    cases = [
        ({"count": 19}, stats.poisson.logpmf(19, count.rate)),
        ({"wait": 0.4}, stats.expon.logpdf(0.4, scale=1 / wait.rate)),
        ({"level": 1e9 + 1}, stats.norm.logpdf(1e9 + 1, level.mean, level.sd)),
        ({"y": 2}, stats.norm.logpdf(2, pair.mean[:, 1], np.sqrt(pair.cov[:, 1, 1]))),
        (
            {"x": 1, "y": 2},
            [*map(stats.multivariate_normal.logpdf, [[1, 2]] * 3, pair.mean, pair.cov)],
        ),
        ({"u": 1, "v": 0}, np.log(table.pmf[:, 1, 0])),
    ]
    for readings, expected in cases:
        (part,) = model.selection_laws(model.selection(list(readings)))
        found = model.log_likelihoods(part, list(readings.values()))
        assert np.diff(found) == pytest.approx(np.diff(expected))


@pytest.mark.parametrize(
    ("readings", "message"),
    [
        ({"light": "blue"}, "no hypothesis allows"),
        ({"light": "amber"}, "along with the earlier ones"),
        ({"light": "gren"}, "Did you mean 'green'"),
        ({}, "one reading for each"),
        ({"light": "red", "other": 1}, "unknown source"),
    ],
)
def test_a_bad_reading_leaves_the_state_as_it_was(readings, message):
    pmf = [[0.5, 0.5, 0, 0], [0.4, 0.6, 0, 0], [0.5, 0, 0.5, 0]]
    model = rl.Model.chernoff({"light": rl.Categorical(pmf, ["red", "green", "amber", "blue"])})
    live = rl.LiveTest(design_test(model, 1e-3), seed=0)
    live.select()
    live.observe({"light": "green"})
    live.select()
    before = live.to_json()
    with pytest.raises(rl.InputError, match=message):
        live.observe(readings)
    assert live.to_json() == before
    assert live.observe({"light": None}) is None
    assert live.log_likelihoods == pytest.approx({"H0": math.log(5 / 6), "H1": 0, "H2": -math.inf})


def test_an_outage_that_the_model_does_not_expect():
    live = rl.LiveTest(design_test(small("tradeoff"), 1e-3), seed=0)
    for _ in range(30):
        live.observe(dict.fromkeys(live.select(["b"])))
    assert set(live.selections) == {"b"}


@pytest.mark.parametrize("is_withdrawn", [True, False])
@pytest.mark.parametrize("options", [{"rule": "leader"}, {"minimize": "fees"}, {}])
def test_it_goes_on_without_its_favourite_source(options, is_withdrawn):
    raters = {"ann": [0.1, 0.9]} | {f"rater{k}": [0.2, 0.8] for k in range(3 if options else 60)}
    fees = {"fees": rl.Budget(dict.fromkeys(raters, 1), 1)}
    model = rl.Model(["no", "yes"], raters, available={"ann": 0.9}, budgets=fees)
    if "rule" in options:  # With no outages, its policy names no other source.
        model = model.replace(available=None)
    live = rl.LiveTest(design_test(model, 0.01, **options), seed=0)
    live.observe({"ann": 1})
    live.withdraw(["ann"] if is_withdrawn else [])
    while not live.finished and live.slots < 15:
        live.observe(dict.fromkeys(live.select(None if is_withdrawn else model.sources[1:]), 0))
        if options:
            live = rl.LiveTest.from_json(live.to_json())
    assert (live.decision, live.selections["ann"]) == ("no", 1)


def test_a_resumed_test_goes_on_as_the_original(tmp_path):
    test = exploring_test()
    test = SequentialTest(test.model, test.policies, 9, explorations=test.explorations)
    original, path = rl.LiveTest(test, seed=3), tmp_path / "state.json"
    original.save(path)
    first, second = np.random.default_rng(1), np.random.default_rng(1)
    while original.decision is None:
        resumed = rl.LiveTest.load(path)
        assert step(original, 0, first) == step(resumed, 0, second)
        assert resumed.to_json() == original.to_json()
        resumed.save(path)
    assert original.slots > 20


def test_the_order_of_a_saved_files_keys_changes_nothing():
    original = rl.LiveTest(design_test(rl.load("pipeline"), 1e-9), seed=1)
    resumed = rl.LiveTest.from_json(json.loads(json.dumps(original.to_json(), sort_keys=True)))
    assert resumed.model.sources != original.model.sources
    for _ in range(40):
        selected = original.select()
        assert set(resumed.select()) == set(selected)
        for live in (original, resumed):
            live.observe(dict.fromkeys(selected))


def test_the_stored_sample_opens():
    live = rl.LiveTest.load(STORED)
    assert (live.slots, live.pending, live.leader) == (2, ("a",), "H1")
    assert live.log_likelihoods == pytest.approx({"H0": math.log(5 / 8), "H1": 0, "H2": -math.inf})
    assert live.observe({"a": 1}) is None


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"format": "regionlab.live-test/99"}, "upgrade regionlab"),
        ({"log_likelihoods": [0]}, "one for each hypothesis"),
        ({"random": {}}, "damaged"),
        ({"test": None}, "damaged"),
        ({"pending": ["z"]}, "unknown source"),
        ({"decision": "H0"}, "do not declare"),
    ],
)
def test_a_damaged_state_is_refused(tmp_path, change, message):
    path = tmp_path / "state.json"
    path.write_text(json.dumps(json.loads(STORED.read_text()) | change))
    with pytest.raises(rl.InputError, match=rf"state\.json: .*{message}"):
        rl.LiveTest.load(path)


def test_the_second_releases_files_open_whole():
    test = rl.load_test(STORED.with_name("test-1.json"))
    assert (test.minimize, test.prior.tolist(), test.deadline) == ("fees", [0.7, 0.3], None)
    assert "proved" in test.promise["words"]
    live = rl.LiveTest.load(STORED.with_name("live-test-2.json"))
    assert (live.slots, live.selections, live.pending) == (2, {"ann": 1, "cy": 1}, ("cy",))
    assert live.log_likelihoods == pytest.approx({"no": -math.log(9), "yes": 0})
    # The file lacks what ann said, so bob, who is of her group, can add nothing.
    live = rl.LiveTest.from_json(live.to_json())
    assert live.observe({"cy": 1, "bob": 1}) is None
    assert live.log_likelihoods["no"] == pytest.approx(-math.log(9 * 4))


def test_a_first_version_file_resumes_with_the_leader_rule():
    live = rl.LiveTest.load(STORED)
    assert live.test.rule == "leader"
    assert rl.LiveTest.from_json(live.to_json()).test.rule == "leader"


@pytest.mark.parametrize("rule", ["default", "leader"])
def test_with_no_word_on_outages_it_samples_as_promised(rule):
    # All four sources are seldom up together, and the best policy idles when they are.
    result = rl.design(fault("seldom-all-up.json"), 0.05, rule=rule, trials=500)
    selected = 0
    for seed in range(10):
        live = rl.LiveTest(result, seed=seed)
        for _ in range(30):
            live.observe(dict.fromkeys(live.select()))
        selected += live.selections.total()
    runs = result.simulation.truths[0]
    assert selected / 300 > 0.5 * runs.selections.sum() / runs.time.mean


def test_a_saved_design_starts_afresh_and_bins_measurements(tmp_path):
    level = rl.Categorical([[0.9, 0.1], [0.1, 0.9]], ["below 2.5", "2.5 or more"])
    result = rl.design(rl.Model.chernoff({"level": level}), 0.05, prior=[0.7, 0.3], trials=50)
    result.save(tmp_path / "test.json")
    live = rl.LiveTest.load(tmp_path / "test.json")
    assert live.test.to_json() == result.test.to_json()
    decisions = [live.observe(dict.fromkeys(live.select(), x)) for x in (3.7, math.nan, 2.5)]
    assert decisions == [None, None, "H1"]


@pytest.mark.parametrize(
    ("error", "prior"), [({"*": 0.01, "H0|H1": 1}, None), ({"*|*": 0.01}, None), (0.01, "uniform")]
)
def test_a_saved_promise_is_checked(error, prior):
    document = rl.LiveTest(design_test(small("tradeoff"), error, prior=prior)).to_json()
    assert "proved" in rl.LiveTest.from_json(document).test.promise["words"]
    document["test"] |= {"thresholds": [[1] * 3] * 3, "odds": prior and [1] * 3}
    with pytest.raises(rl.InputError, match="do not prove it"):
        rl.LiveTest.from_json(document)


def test_a_rule_with_budgets_chooses_alike_once_it_is_compiled(monkeypatch):
    def selections():
        live, random = (
            rl.LiveTest(design_test(budgeted_test().model, 1e-6), seed=0),
            np.random.default_rng(0),
        )
        while step(live, 0, random) is None:
            pass
        return live.slots, live.selections

    plain = selections()
    monkeypatch.setattr("regionlab.sequential.running.slots.QUICK_RULE", 0)
    monkeypatch.setattr("regionlab.support.compiled._Account.is_compiling", True)
    assert selections() == plain
