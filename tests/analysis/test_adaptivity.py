"""The three kinds of test, against closed forms, quadrature and exact error probabilities."""

import itertools
import math
from functools import partial

import numpy as np
import pytest
from scipy import integrate, stats
from scipy.special import logsumexp

import regionlab as rl
from regionlab.analysis.adaptivity.comparison import compare_adaptivity, non_adaptive_slices
from regionlab.analysis.adaptivity.fixed_length import maximize_over_s, schedule_exponents
from regionlab.model.policy import Priority, PriorityPolicy, priority_policy
from tests.reference import MODELS, model_path

# D(Bern(0.9) ‖ Bern(0.1)), and the Chernoff information of the two.
DIVERGENCE, CHERNOFF = 0.8 * math.log(9), -math.log(0.6)
TWO_OF_THREE = [["s0", "s1"], ["s1", "s2"], ["s0", "s2"]]


def search_model(**options):
    sources = {f"s{j}": rl.Bernoulli(0.1 + 0.8 * np.eye(3)[j].round()) for j in range(3)}
    return rl.Model(["H0", "H1", "H2"], sources, **options)


@pytest.mark.parametrize("rate", [1, 0.25])
def test_the_search_model_has_its_closed_forms(rate):
    result = compare_adaptivity(search_model().with_budgets(total=rate))
    assert result.adaptive == pytest.approx([rate * DIVERGENCE] * 3, rel=1e-9)
    assert result.non_adaptive == pytest.approx([rate * DIVERGENCE * 2 / 3] * 3, rel=1e-9)
    assert result.fixed_length == pytest.approx([rate * CHERNOFF * 2 / 3] * 3, rel=1e-9)
    assert result.fixed_length_exact


@pytest.mark.parametrize(
    ("law", "p", "q"),
    [
        (rl.Gaussian([0, 1], [1, 2]), stats.norm(0, 1), stats.norm(1, 2)),
        (rl.Exponential([1, 3]), stats.expon(scale=1), stats.expon(scale=1 / 3)),
        (rl.Poisson([1, 4]), stats.poisson(1), stats.poisson(4)),
        (rl.Poisson([0, 4]), stats.poisson(0), stats.poisson(4)),
        (rl.Bernoulli([0.2, 0.3]), stats.bernoulli(0.2), stats.bernoulli(0.3)),
        (rl.Bernoulli([1e-9, 1]), stats.bernoulli(1e-9), stats.bernoulli(1)),
    ],
)
def test_chernoff_exponents_match_their_integrals(law, p, q):
    if hasattr(p, "pmf"):
        overlap = (p.pmf(range(60)) ** 0.3 * q.pmf(range(60)) ** 0.7).sum()
    else:
        overlap = integrate.quad(lambda x: p.pdf(x) ** 0.3 * q.pdf(x) ** 0.7, *p.support())[0]
    table = law.chernoff_exponents(np.array([[0.5, 0.3], [0.7, 0.5]]))
    assert table == pytest.approx(-math.log(overlap) * (1 - np.eye(2)))


def test_a_correlated_gaussian_matches_its_integral():
    means, covariances = [[0, 0], [1, -0.5]], [[[1, 0.6], [0.6, 1]], [[2, -0.3], [-0.3, 0.5]]]
    p, q = map(stats.multivariate_normal, means, covariances)
    grid = np.stack(np.meshgrid(*[np.arange(-12, 12, 0.2)] * 2), axis=-1)
    overlap = (p.pdf(grid) ** 0.3 * q.pdf(grid) ** 0.7).sum() * 0.2**2
    table = rl.JointGaussian(means, covariances).chernoff_exponents(np.full((2, 2), 0.3))
    assert table[0, 1] == pytest.approx(-math.log(overlap))


def test_close_laws_keep_their_digits():
    model = rl.Model.chernoff([rl.Bernoulli([0.5 - 1e-7, 0.5 + 1e-7])])
    assert compare_adaptivity(model).fixed_length == pytest.approx([2e-14] * 2, rel=1e-6, abs=0)


def test_outages_cost_a_fixed_length_test_more_than_their_share():
    model = rl.Model(["H0", "H1"], {"s": rl.Bernoulli([0.1, 0.9])}, available={"s": 0.5})

    def log_error(slots):
        up, ones = np.ogrid[: slots + 1, : slots + 1]
        chances = stats.binom.logpmf(up, slots, 0.5) + stats.binom.logpmf(ones, up, 0.1)
        return logsumexp(chances[2 * ones >= up])

    result = compare_adaptivity(model)
    assert result.fixed_length[0] == pytest.approx(
        (log_error(400) - log_error(800)) / 400, rel=5e-3
    )
    assert result.fixed_length[0] == pytest.approx(-math.log(0.5 + 0.5 * 0.6))
    assert result.fixed_length_exact


def test_the_search_matches_a_grid_and_does_not_claim_too_much():
    model = rl.load(model_path("small/tradeoff"))
    s = np.linspace(0, 1, 2001)[:, None]
    share, least = np.linspace(0, 1, 1001), np.inf
    for m, theta in itertools.combinations(range(3), 2):
        a, b = (
            -np.log((g.law.pmf[m] ** s * g.law.pmf[theta] ** (1 - s)).sum(axis=1, keepdims=True))
            for g in model.groups
        )
        least = np.minimum(least, (share * a + (1 - share) * b).max(axis=0))
    result = compare_adaptivity(model)
    assert least.max() <= result.fixed_length.min() <= least.max() * (1 + 1e-3)
    assert not result.fixed_length_exact


def test_a_priority_order_has_the_exponent_of_its_listed_form():
    model = search_model(available={"s0": 0.3, "s1": 0.8}, max_sources=2)
    c = partial(rl.Bernoulli.chernoff_exponents, s=np.full((3, 3), 0.4))
    by_order = schedule_exponents(PriorityPolicy(model, (Priority(("s1", "s0", "s2"), 1),)))
    by_set = schedule_exponents(priority_policy(model, [([1, 0, 2], 1)]))
    assert by_order(c) == pytest.approx(by_set(c), rel=1e-12)


@pytest.mark.parametrize(
    "name", ["small/families", "hard/flat", "hard/impossible-outcome", "ladder/fleet-m3"]
)
def test_the_three_are_in_order_and_the_policies_deliver(name):
    result = compare_adaptivity(rl.load(model_path(name)))
    assert (result.non_adaptive <= result.adaptive * (1 + 1e-9)).all()
    assert result.fixed_length.min() <= result.non_adaptive.min()
    result.fixed_length_policy.require_feasible()
    result.non_adaptive_policy.require_feasible()
    table = result.non_adaptive_policy.exponents()
    np.fill_diagonal(table, np.inf)
    assert table.min(axis=1) == pytest.approx(result.non_adaptive, rel=1e-9)


def test_divergences_alone_give_no_fixed_length_exponent():
    result = compare_adaptivity(rl.Model.from_divergences([[[0, 3], [1, 0]], [[0, 1], [3, 0]]]))
    assert [*result.adaptive, *result.non_adaptive] == pytest.approx([3, 3, 2, 2])
    assert result.to_json()["fixed_length"] is None


def test_a_source_that_is_never_up_needs_no_law():
    sources = {"table": rl.Divergences([[0, 3], [1, 0]]), "coin": [0.1, 0.9]}
    result = compare_adaptivity(rl.Model(["H0", "H1"], sources, available={"table": 0}))
    assert result.fixed_length == pytest.approx([CHERNOFF] * 2)


@pytest.mark.parametrize(
    ("share", "corners"), [(1, [[2, 2]]), (0.5, [[2, 3], [3, 2]]), (0, [[3, 3]])]
)
def test_slices_of_the_search_model(share, corners):
    """e(m|θ) = (β_m + β_θ)·D, so the others keep their share while β_0 ≤ 1 − 2·share/3."""
    region, statement = non_adaptive_slices(search_model(), share=share)
    part = region["H0"]
    assert part.pareto_vertices == pytest.approx(np.array(corners) * DIVERGENCE / 3)
    assert f"at least {share * DIVERGENCE * 2 / 3:.6g} nats" in statement
    for vertex, policy in zip(part.pareto_vertices, part.policies, strict=True):
        assert policy.exponents()[0, 1:] == pytest.approx(vertex)
        assert policy.exponents()[1, 2] >= share * DIVERGENCE * 2 / 3 * (1 - 1e-9)


def test_the_report_leads_with_the_gain_and_fits_a_screen():
    """Probing the likeliest of 12 cells gives D, and probing all evenly 2·D/12."""
    lines = str(compare_adaptivity(rl.anomaly_search(12, [0.1, 0.9]))).splitlines()
    assert "a factor of 6." in " ".join(lines[:2])
    assert len(lines) <= 24


@pytest.mark.parametrize("peak", [1e-7, 0.02, 0.5, 0.9999])
def test_the_best_s_is_found_near_the_ends_too(peak):
    def concave(s):
        return peak * np.log(s) + (1 - peak) * np.log1p(-s)

    where, height = maximize_over_s(concave, (2, 2))
    assert where == pytest.approx(np.full((2, 2), peak), rel=0.05)
    assert height == pytest.approx(np.full((2, 2), concave(peak)), abs=1e-10)


def test_a_budget_with_outages_is_spent_in_the_first_slots_that_allow_it():
    """The source is up half of the time, and read in T/4 slots however the outages fall."""
    result = compare_adaptivity(rl.load(MODELS.parent / "faults/models/fixed-length.toml"))
    assert result.fixed_length == pytest.approx([-math.log(2 * math.sqrt(0.01 * 0.99)) / 4] * 2)
    assert result.fixed_length_exact and result.fixed_length_fallback is not None


@pytest.mark.parametrize("actions", [{"max_sources": 2}, {"sets": TWO_OF_THREE}])
def test_bounds_that_do_not_meet_are_both_given(actions):
    result = compare_adaptivity(search_model(available=0.5, **actions))
    lower, upper = result.fixed_length.min(), result.fixed_length_upper
    # No test beats one that reads a pair's two sources whenever they are up.
    assert lower <= upper <= -2 * math.log(0.5 + 0.5 * 0.6) * (1 + 1e-9)
    assert not result.fixed_length_exact
    assert f"between {lower:.6g} and {upper:.6g}" in str(result)
