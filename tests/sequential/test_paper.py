import itertools

import numpy as np
import pytest

import regionlab as rl
from regionlab.sequential.designing.paper import PaperTest
from tests.reference import model_path
from tests.sequential.cases import small, split

# Table I on `tradeoff` with β = (½, ½), as evaluated independently of this package.
TABLES = {
    1e6: {
        "epsilon": 0.5186904658659217,
        "l": 0.12222083402465044,
        "I": 0.036806322238961879,
        "b": 1.8863933969459486e-8,
        "B": 2886721.9434631959,
        "q": 899825269.45704954,
    },
    2e12: {
        "epsilon": 0.43347165950284352,
        "l": 0.014261352560197969,
        "I": 0.030759188053484214,
        "b": 2.8351035331696489e-11,
        "B": 247977298.005622,
        "q": 755791095375.20711,
        "K": -2.3955280633866477e-16,
    },
}


def close(value):
    return pytest.approx(value, rel=1e-12, abs=0)


@pytest.fixture(scope="module")
def paper():
    model = small("tradeoff")
    return PaperTest(model, policies=[split(model, 0.5, 0.5)] * 3)


def test_table_one(paper):
    assert (paper.L, paper.exploration_rate) == close((1.203972804325936, 1 / 3))
    for horizon, expected in TABLES.items():
        assert {name: getattr(paper.table(horizon), name) for name in expected} == close(expected)
    early, late = paper.table(1e6), paper.table(2e12)
    assert (early.A[0, 1], late.A[0, 1]) == close((0.089752718469246493, 0.1027167290750024))
    assert (early.K, early.offsets, early.thresholds) == (None, None, None)
    assert late.offsets[0] == close(0.15059762189452121)
    assert late.thresholds[0, 1] == close(205433458149.85419)


def test_the_first_horizon_without_guessing(paper):
    assert paper.first_horizon == 284_349_704_733
    assert paper.at(paper.first_horizon - 1).guesses
    assert not paper.at(paper.first_horizon).guesses
    odd = PaperTest(small("odd-one-out"))
    assert odd.first_horizon == 257_300_775
    assert odd.guaranteed_share(odd.first_horizon) == pytest.approx(0.67, abs=0.005)


@pytest.mark.parametrize("model", [rl.load("pipeline"), small("correlated")])
def test_exploration_counts_every_action_in_every_set(model):
    sources = range(len(model.sources))
    actions = model.action_sets or [
        action for size in (1, 2) for action in itertools.combinations(sources, size)
    ]
    listed = model.availability.listed()
    met = [[j for j in action if up[j]] for action in actions for up in listed.sets]
    usage = np.bincount([j for selection in met for j in selection])
    rate = min(
        listed.probabilities.min() / (len(actions) + 1), *model.rates / (model.costs @ usage)
    )
    paper = PaperTest(model)
    assert paper.exploration_rate == close(rate)
    assert paper.A_tilde == close(rate * sum(model.divergences(selection) for selection in met))
    table, test = paper.table(1e15), paper.at(1e15)
    for m, policy in enumerate(test.policies):
        assert policy.exponents()[m] == close(table.A[m] * (1 + table.l))


@pytest.mark.parametrize("horizon", [1, 1e6])
def test_it_guesses_below_q(horizon):
    result = rl.simulate(small("tradeoff"), horizon, test="paper", trials=3000)
    assert result.mean_stopping_time.tolist() == [1, 1, 1]
    assert not result.achieved
    assert [error.observed for error in result.errors] == pytest.approx([1000] * 6, abs=100)


def test_it_runs_and_keeps_its_promise_above_q():
    # Few actions and a large divergence beside L make q small enough to run.
    model = rl.Model.chernoff([[0.01, 0.99]])
    paper = PaperTest(model)
    result = rl.simulate(model, paper.first_horizon, test="paper", trials=2)
    table = paper.table(paper.first_horizon)
    expected = table.thresholds[0, 1] / (table.A[0, 1] * (1 + table.l))
    assert not result.violations
    assert result.mean_stopping_time == pytest.approx([expected] * 2, rel=0.01)


@pytest.mark.parametrize(
    ("name", "message"), [("small/families", "Assumption 1"), ("hard/flat", "Assumption 2")]
)
def test_it_needs_the_assumptions(name, message):
    with pytest.raises(rl.InputError, match=message):
        PaperTest(rl.load(model_path(name)))


class Coin(rl.Law):
    """The Bernoulli family again, as a user might write it."""

    hypothesis_count, packaged = 2, rl.Bernoulli([0.2, 0.7])

    def divergence_table(self):
        return self.packaged.divergences

    def sample(self, truth, count, rng):
        return self.packaged.sample(truth, count, rng)

    def log_likelihoods(self, readings):
        return self.packaged.log_likelihoods(readings)


class BoundedCoin(Coin):
    def largest_log_ratios(self):
        return np.log([[1, 0.8 / 0.3], [0.7 / 0.2, 1]])


def test_a_law_of_ones_own_must_state_its_bound():
    own, packaged = (PaperTest(rl.Model.chernoff([law])) for law in (BoundedCoin(), Coin.packaged))
    assert own.first_horizon == pytest.approx(packaged.first_horizon)
    with pytest.raises(rl.InputError, match="Add largest_log_ratios to the law Coin"):
        PaperTest(rl.Model.chernoff([Coin()]))
