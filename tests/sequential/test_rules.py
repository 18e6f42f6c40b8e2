"""The sampling rules against their formulas, a linear program, and each other."""

import numpy as np
import pytest
from scipy.optimize import linprog
from scipy.special import rel_entr, softmax

import regionlab as rl
from regionlab.model.coordinates import expand
from regionlab.sequential.sampling.budgets import draw_column
from regionlab.sequential.sampling.sampler import Situation
from regionlab.sequential.simulator.batches import Simulator
from tests.reference import model_path
from tests.sequential.cases import fault, small

EACH_PAIR = {"*|*": 1e-3}


def state_of(model, scores):
    everything = np.ones(len(model.sources), dtype=bool)
    used, left, chosen = 0.0 * everything, np.inf * everything, 0 * everything
    leader = int(scores.argmax())
    unpaced = {"expected": used[:0], "account": used[:0], "chosen": chosen}
    return Situation(scores, leader, 0, used, left, False, everything, 0, True, **unpaced)


def mutual_information(pmf, p):
    return p @ rel_entr(pmf, p @ pmf).sum(axis=1)


def ejs(pmf, p):
    others = (p @ pmf - p[:, None] * pmf) / (1 - p)[:, None]
    return p @ rel_entr(pmf, others).sum(axis=1)


def bhattacharyya(pmf, p):
    roots, joint = np.sqrt(p), np.sqrt(p[:, None] * pmf)
    return np.triu(np.outer(roots, roots) - joint @ joint.T, 1).sum()


def weighted_pairs(pmf, p):
    return (p / (1 - p)) @ rel_entr(pmf[:, None], pmf).sum(axis=2) @ p


@pytest.mark.parametrize("count", [7, 14])
@pytest.mark.parametrize("formula", [mutual_information, ejs, bhattacharyya, weighted_pairs])
def test_worths_are_in_proportion_to_the_formula(formula, count):
    random = np.random.default_rng(0)
    # Several hypotheses share a law in each source, as in a search.
    pmfs = [random.dirichlet([3] * 4, 3)[random.integers(3, size=count)] for _ in range(6)]
    model = rl.Model.chernoff([rl.Categorical(pmf) for pmf in pmfs])
    test = rl.SequentialTest(model, None, 5, rule=formula.__name__.replace("_", "-"), aim=0)
    assess = test.sampler.assess
    for scores in 1.5 * random.standard_normal((10, count)):
        found = np.zeros(len(pmfs))
        assess.function(assess.tables, assess.scratch, found, state_of(model, scores))
        expected = np.array([formula(pmf, softmax(scores)) for pmf in pmfs])
        assert found / found.max() == pytest.approx(
            expected / expected.max(), abs=1e-4 if formula is bhattacharyya else 1e-6
        )


def test_mutual_information_is_about_the_hypothesis_and_not_the_state():
    random = np.random.default_rng(0)
    pmfs, scores = random.dirichlet([3] * 4, (5, 3)), random.standard_normal(3)
    laws = {f"s{k}": rl.Categorical(pmf) for k, pmf in enumerate(pmfs)}
    model = rl.Model(["no", "yes"], laws, states={"yes": ["faint", "plain"]})
    assess = rl.SequentialTest(model, None, 5, rule="mutual-information").sampler.assess
    found, p = np.zeros(5), softmax(scores)
    assess.function(assess.tables, assess.scratch, found, state_of(model, scores))
    mixed = np.stack([pmfs[:, 0], softmax(scores[1:]) @ pmfs[:, 1:]], axis=1)
    expected = np.array([mutual_information(pmf, np.array([p[0], 1 - p[0]])) for pmf in mixed])
    assert found / found.max() == pytest.approx(expected / expected.max())


@pytest.mark.parametrize("name", ["pipeline", "raters", "microphones", "seldom-all-up.json"])
def test_a_slots_mix_solves_the_linear_program(name):
    model = fault(name) if "." in name else rl.load(name)
    sampler, coordinates = rl.SequentialTest(model, None, 5).sampler, expand(model)
    numbers = {part.members: k for k, part in enumerate(sampler.parts)}
    holds = np.zeros((len(coordinates), len(numbers)))
    for row, s in zip(holds, coordinates.selection_of, strict=True):
        row[[numbers[p.members] for p in model.selection_laws(coordinates.selections[s])]] = 1
    program, basis = sampler.take.tables.program, sampler.take.scratch.basis
    sets = coordinates.set_of == np.arange(coordinates.availability.set_count)[:, None]
    rows = np.vstack([(holds @ program.costs).T, sets])
    limits = [*np.ones(program.costs.shape[1]), *coordinates.availability.probabilities]
    random, state = np.random.default_rng(1), state_of(model, np.zeros(len(model.hypotheses)))
    for worth in random.exponential(size=(15, len(numbers))):
        draw_column(program, basis, worth.copy(), state, random)
        rates = (basis.shares * basis.is_column) @ basis.rates[:-1]
        best = -linprog(-holds @ worth, rows, limits).fun
        assert rates @ worth == pytest.approx(best, rel=5e-3)
        usage = sum(
            r * np.isin(range(len(model.sources)), p) for p, r in zip(numbers, rates, strict=True)
        )
        assert (model.spending(usage) <= model.rates * (1 + 1e-9)).all()


@pytest.mark.parametrize(("name", "before"), [("pipeline", 21.0), ("microphones", 37.9)])
def test_budgets_hold_in_the_mean_and_cost_no_time(name, before):
    simulation = rl.design(rl.load(name), EACH_PAIR, trials=4000).simulation
    assert simulation.average_time.mean < 1.02 * before
    for runs in simulation.truths:
        for budget, (rate, width) in runs.rates.items():
            assert rate == pytest.approx(runs.spending[budget].mean / runs.time.mean)
            assert rate - 2 * width < simulation.model.budgets[budget].rate


# The best of mutual information, EJS and plain weighted pairs, from a separate implementation.
@pytest.mark.parametrize(("name", "best"), [("bisection-16", 18.2), ("lopsided-8", 16.1)])
def test_the_default_matches_the_greedy_rules_on_searches(name, best):
    result = rl.design(rl.load(model_path(f"search/{name}")), EACH_PAIR, trials=1500)
    assert result.simulation.average_time.mean == pytest.approx(best, rel=0.03)


def test_the_default_keeps_up_with_a_fleets_policies():
    result = rl.simulate(rl.load(model_path("ladder/fleet-m3")), 300, trials=200)
    assert result.achieved
    assert result.guaranteed_share > 0.96


def test_rules_in_order_and_the_lower_bound():
    model = rl.load(model_path("search/lopsided-8"))
    result = rl.compare_rules(model, [1e-6, 1e-2], ["default", "chernoff", "open-loop"], trials=150)
    assert result.errors == (1e-2, 1e-6)
    times = {name: row[1].simulation.average_time for name, row in result.designs.items()}
    assert result.lower_bounds[1] < times["weighted-pairs"].mean < 1.05 * times["chernoff"].mean
    assert times["chernoff"].mean < times["open-loop"].mean
    # The closed form for one odd cell: probing it gives D(0.999 ‖ 0.5) against every rival.
    exponent = rel_entr([0.999, 0.001], 0.5).sum()
    assert result.lower_bounds[0] == pytest.approx(0.98 * np.log(99) / exponent)
    assert result.designs["open-loop"][0].test.policies[0].usage() == pytest.approx([1 / 8] * 8)


def test_a_function_and_a_typed_policy_are_the_same_rule():
    def coin(evidence):
        return "a" if evidence.random.random() < 0.5 else ["b"]

    model = small("tradeoff")
    own = rl.design(model, 0.05, rule=coin, trials=200).simulation
    typed = rl.design(model, 0.05, rule={"a": 0.5, "b": 0.5}).simulation
    assert (
        abs(own.average_time.mean - typed.average_time.mean) < 4 * own.average_time.standard_error
    )
    for mine, theirs in zip(own.total_errors, typed.total_errors, strict=True):
        assert mine.measured == pytest.approx(theirs.measured, rel=0.2)


def test_a_function_that_overspends_is_caught(tmp_path):
    def everything(evidence):
        assert evidence.posterior.sum() == pytest.approx(1)
        assert evidence.spent["radio"] == evidence.readings["camera"] <= evidence.slots
        return evidence.available[:2]

    result = rl.design(rl.load("pipeline"), 0.05, rule=everything, trials=60)
    assert not result.achieved
    assert "budget 'energy' spends" in result.violations[0]
    result.save(tmp_path / "test.json")
    with pytest.raises(rl.InputError, match="give the function as rule="):
        rl.LiveTest.load(tmp_path / "test.json")
    live = rl.LiveTest.load(tmp_path / "test.json", rule=everything)
    assert live.select(["vibration"]) == ("vibration",)


@pytest.mark.parametrize(
    ("rule", "message"),
    [
        ("ejz", "Did you mean 'ejs'"),
        (3, "cannot be used here"),
        ({"a": 0.9, "b": 0.9}, "policy"),
        (lambda evidence: "z", "unknown source"),
        (lambda evidence: 0, "names no source"),
        (lambda evidence: ["a", "b"], "no action reads"),
    ],
)
def test_bad_rules(rule, message):
    with pytest.raises(rl.InputError, match=message):
        rl.design(small("tradeoff"), 0.1, rule=rule, trials=10)


def test_the_quickest_test_does_not_spend_for_nothing():
    result = rl.design(fault("dear.toml"), 1e-2, trials=500)
    assert result.simulation.average_spending("cost").mean == pytest.approx(6.6, rel=0.06)


def test_the_cheapest_test_trades_time_for_cost():
    sources = {"strip": rl.Bernoulli([0.3, 0.7]), "lab": rl.Bernoulli([0.02, 0.98])}
    budgets = {"fee": rl.Budget({"strip": 1, "lab": 50}, 50)}
    model = rl.Model(["ok", "ill"], sources, available={"strip": 0.5}, budgets=budgets)
    quick, cheap = (rl.design(model, 1e-3, minimize=m, trials=2000) for m in ("time", "fee"))
    # The gambler's ruin: a lead of 9 strips, at a drift of 0.4.
    assert cheap.simulation.average_spending("fee").mean == pytest.approx(9 / 0.4, rel=0.03)
    assert quick.simulation.average_spending("fee").mean > 100
    assert quick.simulation.average_time.mean < 3 < 40 < cheap.simulation.average_time.mean
    with pytest.raises(rl.InputError, match="unknown budget"):
        rl.design_test(model, 1e-3, minimize="fees")


class Laplace(rl.Law):
    hypothesis_count = 2

    def divergence_table(self):
        return np.exp(-1) * (1 - np.eye(2))

    def sample(self, truth, count, rng):
        return rng.laplace(truth, size=count)

    def log_likelihoods(self, readings):
        return -np.abs(np.asarray(readings, dtype=float)[:, None] - [0, 1])


def test_a_law_of_ones_own_is_simulated(tmp_path):
    result = rl.design(rl.Model(["a", "b"], {"x": Laplace()}), 0.05, trials=20_000)
    for total in result.simulation.total_errors:
        assert total.observed / 20_000 == pytest.approx(total.measured, rel=0.15)
    with pytest.raises(rl.InputError, match="a law of your own"):
        result.save(tmp_path / "test.json")


@pytest.mark.parametrize("minimize", ["time", "fee"])
def test_a_source_is_priced_with_those_that_its_action_reads(minimize):
    laws = {"good": [0.2, 0.8], "dear": [0.5, 0.5], "weak": [0.4, 0.6]}
    fee = rl.Budget({"good": 1, "dear": 200, "weak": 2}, 1)
    model = rl.Model(["no", "yes"], laws, sets=[["good", "dear"], ["weak"]], budgets={"fee": fee})
    runs = rl.design(model, 0.1, minimize=minimize, trials=200).simulation.truths[0]
    # "weak" alone is a gambler's ruin with steps of ln 1.5, and each reading takes two slots.
    readings = 6 / 0.2 * (1.5**6 - 1) / (1.5**6 + 1)
    assert runs.selections == pytest.approx([0, 0, readings], rel=0.15)
    assert runs.time.mean == pytest.approx(2 * readings, rel=0.15)


def test_many_budgets_make_the_default_runs_fewer():
    def default_runs(count):
        budgets = {f"b{k}": rl.Budget({"a": 2, "b": 3}, 1, norm=3) for k in range(count)}
        model = small("tradeoff").replace(available=0.8, budgets=budgets)
        return Simulator(rl.SequentialTest(model, None, 5), horizon=100).trials_for(100)

    assert default_runs(1000) < 1000 < default_runs(1)
