"""A probability too small for a float is not impossible. The reference is mpmath."""

import mpmath
import numpy as np
import pytest
from scipy import stats

import regionlab as rl
from regionlab.model import divergence

mpf, choose = mpmath.mpf, mpmath.binomial


def divergences(weights):
    """[D(0‖1), D(1‖0)] from two rows of unnormalized probabilities."""
    p, q = ([w / total for w in row] for row in weights for total in [mpmath.fsum(row)])
    return [
        float(mpmath.fsum(a * mpmath.log(a / b) for a, b in zip(x, y, strict=True)))
        for x, y in [(p, q), (q, p)]
    ]


def both_ways(law):
    return [law.divergences[0, 1], law.divergences[1, 0]]


def test_a_binomials_tail():
    model = rl.Model(["a", "b"], {"s": [stats.binom(200, 0.01), stats.binom(n=200, p=0.02)]})
    assert both_ways(model.part(0).law) == pytest.approx([0.623875188756, 0.782723915292], 1e-11)


@pytest.mark.parametrize(
    ("law", "weight", "pair", "outcomes"),
    [
        (
            lambda p: stats.binom(200, p, loc=3),
            lambda k, p: choose(200, k) * (mpf(p) / (1 - mpf(p))) ** k,
            (0.01, 0.02),
            201,
        ),
        (lambda x: stats.boltzmann(x, 500), lambda k, x: mpmath.exp(-x * k), (1, 2), 500),
        (
            lambda n: stats.hypergeom(40_000, n, 300),
            lambda k, n: choose(n, k) * choose(40_000 - n, 300 - k),
            (300, 900),
            301,
        ),
        (
            lambda odds: stats.nchypergeom_fisher(600, 300, 300, odds),
            lambda k, odds: choose(300, k) ** 2 * mpf(odds) ** k,
            (0.001, 0.002),
            301,
        ),
        (
            lambda p: stats.poisson_binom([p] * 200),
            lambda k, p: choose(200, k) * (mpf(p) / (1 - mpf(p))) ** k,
            (0.01, 0.02),
            201,
        ),
    ],
    ids=["shifted binom", "boltzmann", "hypergeom", "fisher", "poisson_binom"],
)
def test_other_scipy_laws_keep_their_tails_through_a_file(law, weight, pair, outcomes, tmp_path):
    model = rl.Model(["a", "b"], {"s": [law(x) for x in pair]})
    assert model.part(0).law.pmf.min() == 0
    rl.save(model, tmp_path / "model.toml")
    loaded = rl.load(tmp_path / "model.toml")
    assert loaded == model
    expected = divergences([[weight(k, x) for k in range(outcomes)] for x in pair])
    assert both_ways(loaded.part(0).law) == pytest.approx(expected, rel=1e-9)


def test_a_tail_that_scipy_has_lost_is_refused_and_a_true_gap_is_kept():
    class Fading(stats.rv_discrete):
        def _pmf(self, k, rate):
            return -np.expm1(-rate) * np.exp(-rate * k)

    with pytest.raises(rl.InputError, match="log_pmf"):
        rl.Model.chernoff([[Fading(b=500)(1), Fading(b=500)(2)]])
    gapped = stats.rv_discrete(values=([0, 2], [0.5, 0.5]))
    model = rl.Model.chernoff([[gapped, stats.randint(0, 3)]])
    assert both_ways(model.part(0).law) == pytest.approx([np.log(1.5), np.inf])


def test_a_joint_table_in_logs_and_its_marginals():
    tiny = np.array([[-800.0, 0], [-2000, 0]])
    coin = np.log([[0.5, 0.5], [0.2, 0.8]])
    law = rl.JointCategorical(log_pmf=tiny[:, :, None] + coin[:, None, :])
    assert law.divergences == pytest.approx(rl.Bernoulli([0.5, 0.8]).divergences)
    assert law.marginal([0]).log_table == pytest.approx(tiny)
    assert law.marginal([0]).largest_log_ratios()[0, 1] == pytest.approx(1200)


def test_a_tiny_probability_still_rules_out_what_is_impossible():
    law = rl.Categorical(log_pmf=[[0, -1000], [0, "-inf"]])
    assert both_ways(law) == [np.inf, 0]


@pytest.mark.parametrize("step", [1e-2, 1e-6, 1e-10])
def test_close_laws_in_logs(step):
    pmf = np.array([[0.2, 0.3, 0.5], [0.2 + step, 0.3, 0.5 - step]])
    law = rl.Categorical(log_pmf=np.log(pmf))
    with mpmath.workdps(60):
        expected = divergences([[mpmath.exp(repr(x)) for x in row] for row in law.log_pmf.tolist()])
    assert both_ways(law) == pytest.approx(expected, rel=1e-10, abs=0)


def test_the_smallest_floats_stand_for_their_decimals():
    expected = 0.5 * float(mpmath.log(mpf("0.25") / mpf("5e-324")))
    assert rl.Bernoulli([0.5, 5e-324]).divergences[0, 1] == pytest.approx(expected, rel=1e-14)


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("m.toml", 'hypotheses = ["a", "b"]\nsources.s = {family = "bernoulli", p = [0.5, P]}'),
        (
            "m.json",
            '{"hypotheses": ["a", "b"], "sources": {"s": {"family": "bernoulli", "p": [0.5, P]}}}',
        ),
    ],
)
def test_a_typed_number_that_would_underflow_is_refused(name, text, tmp_path):
    for tiny in ["1e-400", '"1e-400"', '"1e-200/1e200"']:
        (tmp_path / name).write_text(text.replace("P", tiny))
        with pytest.raises(rl.InputError, match=r"sources\.s: p: .*log_pmf"):
            rl.load(tmp_path / name)
    (tmp_path / name).write_text(text.replace("P", "0.0e-400"))
    assert rl.load(tmp_path / name).part(0).law.p[1] == 0


def test_a_large_table_by_matrix_product_agrees_with_its_terms(monkeypatch):
    rng = np.random.default_rng(0)
    pmf = rng.dirichlet(np.ones(500), 6)
    pmf[3:] = pmf[0] * (1 + [[1e-1], [1e-3], [1e-7]] * rng.random((3, 500)))
    pmf[1, :9] = 0
    pmf /= pmf.sum(axis=1, keepdims=True)
    by_terms = divergence.from_probabilities(pmf)
    monkeypatch.setattr(divergence, "MAX_SUMMED_TERMS", 0)
    assert divergence.from_probabilities(pmf) == pytest.approx(by_terms, rel=1e-10, abs=0)
