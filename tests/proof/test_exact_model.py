"""The checker's enclosures, against mpmath, the float code and a listing of every set."""

import math
from itertools import product

import mpmath
import numpy as np
import pytest
from flint import ctx, fmpq
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats

import regionlab as rl
from regionlab.model import families
from regionlab.model.document import model_to_json
from regionlab.proof.checker.laws import JOINT_FAMILIES, LONE_FAMILIES, read_law
from regionlab.proof.checker.model import ExactModel
from regionlab.proof.checker.policies import feasible_rates
from regionlab.proof.checker.states import DualBounds
from regionlab.proof.random_models import random_model


@pytest.mark.parametrize(("p", "q"), [(0.3, 0.7), (0.5, 0.5000000000000001), (1e-300, 3e-300)])
def test_a_divergence_is_enclosed_tightly_however_close_the_laws(p, q):
    enclosure = (
        read_law({"family": "bernoulli", "p": [p, q]}, 2, None).divergence((0,), 0, 1).enclosure
    )
    with mpmath.workdps(700), ctx.workdps(700):
        p, q = mpmath.mpf(repr(p)), mpmath.mpf(repr(q))
        truth = p * mpmath.log(p / q) + (1 - p) * mpmath.log((1 - p) / (1 - q))
        assert enclosure.contains(type(enclosure)(str(truth)))
    assert enclosure.rel_accuracy_bits() >= 100


@given(st.integers(0, 10**6))
def test_divergences_agree_with_the_float_code(seed):
    model = random_model(seed)
    exact, count = ExactModel(model_to_json(model)), len(model.hypotheses)
    for selection in exact.usable:
        table = [[exact.divergence(selection, m, t) for t in range(count)] for m in range(count)]
        expected = model.divergences(model.selection(selection))
        # Between nearly equal laws, rounding their numbers moves the root by a fixed amount.
        roots = np.sqrt(np.array(table, dtype=float).clip(0))
        assert roots == pytest.approx(np.sqrt(expected), rel=5e-7, abs=3e-13)


@given(st.integers(0, 10**6), st.integers(1, 3))
def test_the_priority_recursion_equals_the_best_choice_in_every_set(seed, most):
    rng = np.random.default_rng(seed)
    laws = {f"s{k}": rl.Bernoulli(rng.integers(1, 4, 2) / 4) for k in range(5)}
    available = dict(zip(laws, rng.integers(0, 5, 5) / 4, strict=True))
    budgets = {"b": rl.Budget(dict.fromkeys(laws, 1), 5)}
    model = rl.Model(["a", "b"], laws, available=available, max_sources=most, budgets=budgets)
    by_priority, by_set = (ExactModel(model_to_json(model)) for _ in range(2))
    by_set.has_priority_policies = False
    prices = [{"budget": "b", "price": 0.135}]
    bounds = [float(DualBounds(m, 0, [1]).bound([fmpq(1)], prices)) for m in (by_priority, by_set)]
    assert bounds[0] == pytest.approx(bounds[1], rel=1e-13)


def test_a_priority_policy_reaches_its_closed_form():
    tables = {"x": [[0, 3], [1, 0]], "y": [[0, 1], [1, 0]]}
    model = rl.Model.from_divergences(tables, available={"x": 0.25, "y": 0.5})
    policy = [{"priority": ["x", "y"], "probability": 0.5}]
    exact = ExactModel(model_to_json(model))
    exponent = sum(r * exact.divergence(s, 0, 1) for s, r in feasible_rates(exact, policy).items())
    assert math.isclose(exponent, 0.5 * (0.25 * 3 + 0.75 * 0.5 * 1))


def divergence(**entry):
    return read_law(entry, 2, None).divergence((0,), 0, 1)


def test_divergences_are_compared_exactly_across_families():
    twice = divergence(family="binomial", n=[2, 2], p=[0.5, 0.2])
    table = [[0.25, 0.5, 0.25], [0.64, 0.32, 0.04]]
    assert twice.equals(divergence(family="categorical", pmf=table))
    table[1][1] = math.nextafter(0.32, 1)
    assert not twice.equals(divergence(family="categorical", pmf=table))


@pytest.mark.parametrize("n", [(0, 0), (0, 3), (3, 3), (3, 7), (7, 3)])
def test_the_binomial_is_its_table_of_outcomes(n):
    for p in product([0, 0.3, 1], [0, 0.6, 1]):
        tables = stats.binom(np.c_[list(n)], np.c_[list(p)]).pmf(np.arange(8))
        found = divergence(family="binomial", n=list(n), p=list(p)).enclosure
        assert float(found) == pytest.approx(stats.entropy(*tables), rel=1e-12, abs=1e-15)


def test_a_tail_that_underflows_is_not_impossible():
    laws = [stats.binom(200, 0.01), stats.binom(200, 0.02)]
    in_logs = rl.Categorical(log_pmf=[law.logpmf(np.arange(201)) for law in laws])
    for source in laws, in_logs:
        result = rl.verify(rl.Model(["a", "b"], {"s": source}))
        exponents = [part["vertices"][0]["point"] for part in result.proof.certificate["regions"]]
        assert np.ravel(exponents) == pytest.approx([0.623875188756, 0.782723915292], rel=1e-11)


def test_a_joint_law_in_logs_has_the_marginals_of_its_table():
    pmf = np.array([[[0.1, 0.4], [0.0, 0.5]], [[0.25, 0.25], [0.125, 0.375]]])
    logs = [[[math.log(p) if p else "-inf" for p in row] for row in table] for table in pmf]
    plain = read_law({"family": "categorical", "pmf": pmf.tolist()}, 2, 2)
    in_logs = read_law({"family": "categorical", "log_pmf": logs}, 2, 2)
    for members, m in product([(0,), (1,), (0, 1)], [0, 1]):
        found = (float(law.divergence(members, m, 1 - m).enclosure) for law in (plain, in_logs))
        assert math.isclose(*found, rel_tol=1e-13, abs_tol=1e-30)


def test_the_checker_knows_every_family():
    assert (LONE_FAMILIES.keys(), JOINT_FAMILIES.keys()) == (
        families.families(joint=False).keys(),
        families.families(joint=True).keys(),
    )
