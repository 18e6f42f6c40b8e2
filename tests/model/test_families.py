"""What every family promises, checked against scipy.stats and against its own divergences."""

import inspect
from pathlib import Path

import numpy as np
import pytest
from scipy import stats

import regionlab as rl
from regionlab.model.bins import bin_edges, bin_names
from regionlab.model.families import all_families

PMF = np.array([[0.1, 0.2, 0.3, 0.4], [0.25, 0.25, 0.25, 0.25], [0.4, 0.1, 0.2, 0.3]])
MEANS = [[0, 0], [1, -0.5], [0, 0.3]]
COVS = [[[1, 0.6], [0.6, 1]], [[2, -0.3], [-0.3, 0.5]], [[1, 0], [0, 1]]]
# Each law, and scipy's log-likelihood of one reading by hypothesis.
CASES = {
    "bernoulli": (rl.Bernoulli([0.2, 0.5, 0.9]), stats.bernoulli([0.2, 0.5, 0.9]).logpmf),
    "binomial": (rl.Binomial(9, [0.2, 0.3, 0.5]), stats.binom(9, [0.2, 0.3, 0.5]).logpmf),
    "long binomial": (
        rl.Binomial(5000, [0.2, 0.205, 0.21]),
        stats.binom(5000, [0.2, 0.205, 0.21]).logpmf,
    ),
    "categorical": (rl.Categorical(PMF), lambda x: np.log(PMF[:, x])),
    "in logs": (rl.Categorical(log_pmf=np.log(PMF)), lambda x: np.log(PMF[:, x])),
    "gaussian": (rl.Gaussian([0, 1, 0], [1, 1, 2]), stats.norm([0, 1, 0], [1, 1, 2]).logpdf),
    "poisson": (rl.Poisson([1, 4, 5]), stats.poisson([1, 4, 5]).logpmf),
    "exponential": (rl.Exponential([1, 2, 4]), stats.expon(scale=[1, 0.5, 0.25]).logpdf),
    "joint categorical": (
        rl.JointCategorical(PMF.reshape(3, 2, 2)),
        lambda x: np.log(PMF[:, 2 * x[0] + x[1]]),
    ),
    "joint gaussian": (
        rl.JointGaussian(MEANS, COVS),
        lambda x: [each.logpdf(x) for each in map(stats.multivariate_normal, MEANS, COVS)],
    ),
}
LAWS = pytest.mark.parametrize("law", [law for law, _ in CASES.values()], ids=CASES)


def test_every_family_has_a_case_and_a_file_of_its_own():
    assert {type(law) for law, _ in CASES.values()} | {rl.Divergences} == set(all_families())
    assert all(Path(inspect.getfile(law)).stem == law.family for law in all_families())


@pytest.mark.parametrize(("law", "reference"), CASES.values(), ids=CASES)
def test_likelihoods_agree_with_scipy(law, reference):
    readings = law.sample(1, 20, np.random.default_rng(0))
    shared = law.log_likelihoods(readings) - np.array([reference(x) for x in readings])
    assert np.ptp(shared, axis=1).max() < 1e-10


@LAWS
@pytest.mark.parametrize("truth", [0, 2])
def test_samples_average_to_the_divergence_and_to_chernoffs_exponent(law, truth):
    rng, count = np.random.default_rng(1), 40_000
    by_readings = law.log_likelihoods(law.sample(truth, count, rng))
    for ratios in law.sample_log_ratios(truth, count, rng), by_readings - by_readings[:, [truth]]:
        error = 4.5 * ratios.std(axis=0) / count**0.5 + 1e-12
        assert (np.abs(ratios.mean(axis=0) + law.divergences[truth]) <= error).all()
        chernoff = -np.log(np.exp(0.3 * ratios).mean(axis=0))
        expected = law.chernoff_exponents(np.full((3, 3), 0.7))[truth]
        assert chernoff == pytest.approx(expected, abs=0.02)


@LAWS
def test_the_outcome_grid_keeps_the_mutual_information(law):
    rng = np.random.default_rng(2)
    mixed = [np.exp(law.sample_log_ratios(m, 20_000, rng)).mean(axis=1) for m in range(3)]
    grid = law.outcome_grid
    on_grid = stats.entropy(grid.mean(axis=0)) - stats.entropy(grid, axis=1).mean()
    assert grid.sum(axis=1) == pytest.approx(1)
    assert on_grid == pytest.approx(-np.log(mixed).mean(), rel=0.2 if law.is_joint else 0.08)


@LAWS
def test_repeated_hypotheses_share_a_row(law):
    which = np.random.default_rng(3).integers(3, size=40)
    many = law.under(which)
    assert many.variant_divergences.shape == (3, 3)
    assert many.divergences == pytest.approx(law.divergences[np.ix_(which, which)], rel=1e-12)


@LAWS
@pytest.mark.parametrize("suffix", ["toml", "json"])
def test_every_family_survives_a_file(law, suffix, tmp_path):
    model = rl.Model(["a", "b", "c"], {("x", "y") if law.is_joint else "x": law})
    rl.save(model, tmp_path / f"model.{suffix}")
    assert rl.load(tmp_path / f"model.{suffix}") == model


@pytest.mark.parametrize(
    "law",
    [rl.Gaussian([1e17, 1e17 + 64], 64), rl.Poisson([1e14, 1e14 + 1e7])],
    ids=["gaussian", "poisson"],
)
def test_large_parameters_do_not_drown_the_ratios(law):
    ratios = law.sample_log_ratios(0, 20_000, np.random.default_rng(0))[:, 1]
    assert (ratios.mean(), ratios.std()) == pytest.approx((-0.5, 1), abs=0.03)


def test_what_rules_a_hypothesis_out():
    chance, rest = rl.Categorical([[0.5, 0.3, 0.2], [0.25, 0.75, 0]]).ruling_out()
    assert chance.tolist() == [[0, 0.2], [0, 0]]
    assert rest[0, 1] == pytest.approx(0.5 * np.log(2) + 0.3 * np.log(0.4))
    law = rl.Poisson([0.7, 0])
    assert np.array(rl.Law.ruling_out(law)) == pytest.approx(np.array(law.ruling_out()), abs=0.01)
    assert rl.Bernoulli([0.5, 0]).largest_log_ratios().tolist() == [[0, np.inf], [np.log(2), 0]]


def test_binomials_of_different_sizes():
    table = rl.Binomial([3, 5], [0.5, 0.4]).divergences
    first, second = stats.binom.pmf(range(6), [[3], [5]], [[0.5], [0.4]])
    assert table[0, 1] == pytest.approx(stats.entropy(first, second), rel=1e-12)
    assert table[1, 0] == np.inf


def test_a_huge_binomial_has_a_region_but_no_table():
    law = rl.Binomial(10**9, [1e-9, 2e-9])
    assert law.divergences == pytest.approx(rl.Poisson([1, 2]).divergences, rel=1e-8)
    with pytest.raises(rl.TooLargeError, match="Poisson or Gaussian"):
        law.sample(0, 1, np.random.default_rng(0))


STEPS = rl.Categorical(PMF, ["19", "19.5", "20", "20.5"])
BINNED = rl.Categorical(PMF, bin_names([-1.5, 2.0, 1e20]))


@pytest.mark.parametrize(
    ("law", "raw", "expected"),
    [
        (rl.Bernoulli([0.2, 0.5]), [True, 0, 1.0, "1.0", 2, "x"], [1, 0, 1, 1, None, None]),
        (rl.Categorical(PMF, ["a", "7", "0.5", "d"]), [7, 0.5, "d", 0], [1, 2, 3, None]),
        (BINNED, [-2, -1.5, 2, 3e20, np.nan], [0, 1, 2, 3, None]),
        (BINNED, ["-1.5 to 2", "3.7", "high", None], [1, 2, None, None]),
        (STEPS, [19.2, 19.25, 21.5, 18, 20, np.nan], [0, 1, 3, 0, 2, None]),
        (STEPS, ["19.2", "21.5", "20.0", "warm"], [0, 3, 2, None]),
        (rl.Categorical(PMF, ["1", "2", "3", "6"]), [2.2, 6, 4, 99], [1, 3, None, None]),
        (rl.Categorical(PMF), [2, 2.2], [2, None]),
        (rl.Binomial(4, [0.2, 0.5]), [0, 4, 5, 1.5], [0, 4, None, None]),
        (rl.Poisson([1, 2]), ["3", 0, -1, 0.5], [3, 0, None, None]),
        (rl.Exponential([1, 2]), [0.5, -0.5, np.inf], [0.5, None, None]),
    ],
)
def test_raw_values_become_readings_one_by_one_and_as_a_column(law, raw, expected):
    np.testing.assert_array_equal(law.encode(raw), np.array(expected, dtype=float))
    for value, reading in zip(raw, expected, strict=True):
        if reading is None:
            with pytest.raises(rl.InputError):
                law.encode_one(value)
        else:
            assert law.encode_one(value) == reading


@pytest.mark.parametrize(
    ("law", "true_law"),
    [
        (rl.Gaussian([3, 9], 2), stats.norm(3, 2)),
        (rl.JointGaussian([[3, 0], [9, 0]], [np.diag([4, 1])] * 2), stats.norm(3, 2)),
        (rl.Poisson([4, 9]), stats.poisson(4)),
        (rl.Exponential([0.5, 9]), stats.expon(scale=2)),
    ],
)
def test_remoteness_bounds_the_tail_closely(law, true_law):
    readings = np.array([8.0, 17, 30])
    tails, remoteness = -true_law.logsf(readings - 1e-9), law.remoteness(readings)[:, 0]
    assert (remoteness <= tails + 1e-6).all() and (remoteness > tails - 4).all()


def test_only_the_names_of_bins_are_read_as_bins():
    assert bin_names([2.5, 4]) == ("below 2.5", "2.5 to 4", "4 or more")
    assert bin_edges(bin_names([2.5, 4])).tolist() == [2.5, 4]
    for names in [["0", "1"], ["below 2", "3 or more"], ["low", "high"], ["only"]]:
        assert bin_edges(names) is None


def test_pairs_share_a_key_only_if_exactly_alike():
    coin = rl.Bernoulli([0.1, 0.3, 0.9, 0.7, 0.7000000000000001])
    assert coin.pair_key(0, 1) == coin.pair_key(2, 3) != coin.pair_key(2, 4)
    assert coin.pair_key(0, 1) != coin.pair_key(1, 0)
    channel = rl.Categorical(0.02 + 0.78 * np.eye(11))
    assert channel.pair_key(0, 1) == channel.pair_key(7, 3)
    assert len(np.unique(channel.divergences)) == 2
    level = rl.Gaussian([0.1, 0.2, 0.3], 1)
    assert level.pair_key(0, 1) == level.pair_key(2, 1) != level.pair_key(0, 2)
