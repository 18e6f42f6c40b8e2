import itertools

import numpy as np
import pytest
from scipy import stats

import regionlab as rl
from regionlab.model.coordinates import coordinate_count, expand
from regionlab.model.policy import Priority, PriorityPolicy, priority_policy
from regionlab.model.policy_by_state import policy_from_json
from tests.reference import model_path


def test_frozen_scipy_laws_and_arrays():
    cov = [[1, 0.5], [0.5, 2]]
    given = rl.Model(
        ["x", "y"],
        {
            ("u", "v"): [stats.multivariate_normal(mean, cov) for mean in ([0, 0], [1, 2])],
            "coin": [stats.bernoulli(0.25), stats.bernoulli(0.5)],
            "bell": [stats.norm(0, 2), stats.norm(loc=1, scale=3)],
            "count": [stats.poisson(2), stats.poisson(3)],
            "wait": [stats.expon(scale=0.5), stats.expon()],
            "die": np.array([[0.5, 0.5, 0], [0.25, 0.25, 0.5]]),
        },
    )
    spelt_out = {
        "coin": rl.Bernoulli([0.25, 0.5]),
        "bell": rl.Gaussian([0, 1], [2, 3]),
        "count": rl.Poisson([2, 3]),
        "wait": rl.Exponential([2, 1]),
        "die": rl.Categorical([[0.5, 0.5, 0], [0.25, 0.25, 0.5]]),
        ("u", "v"): rl.JointGaussian([[0, 0], [1, 2]], cov),
    }
    assert given == rl.Model(["x", "y"], spelt_out)


def test_a_binomial_is_so_many_coins():
    model = rl.Model.chernoff([[stats.binom(3, 0.2), stats.binom(3, 0.7)], [0.2, 0.7]])
    assert model.divergences([0]) == pytest.approx(3 * model.divergences([1]))


@pytest.mark.parametrize(
    "laws",
    [
        [stats.cauchy(), stats.cauchy(1)],
        [stats.expon(loc=1), stats.expon()],
        [stats.poisson(1, loc=1), stats.poisson(2)],
        [stats.norm(), stats.expon()],
        [stats.norm, stats.norm],
    ],
)
def test_other_scipy_laws_are_refused(laws):
    with pytest.raises(rl.InputError, match=r"sources\.s1.*scipy"):
        rl.Model.chernoff([laws])


def test_example_1_in_one_line():
    model = rl.Model.chernoff([[0.2, 0.6], [0.4, 0.6]]).with_budgets(
        individual=[0.3, 0.4], total=0.5
    )
    assert model.costs.tolist() == [[1, 0], [0, 1], [1, 1]]
    assert model.rates.tolist() == [0.3, 0.4, 0.5]


def test_pairs_of_names_that_hold_the_separator():
    model = rl.Model.chernoff([[0.2, 0.6]], hypotheses=["a|b", "c"])
    assert model.pair_index("a|b|c") == (0, 1)
    assert model.pair_index("c | a|b") == (1, 0)


@pytest.mark.parametrize(("name", "columns"), [("m3-wide", 33686), ("m6", 758), ("m8", 272)])
def test_coordinates_are_counted_without_listing(name, columns):
    model = rl.load(model_path(f"ladder/{name}"))
    assert coordinate_count(model) == len(expand(model)) == columns


def test_a_model_too_large_to_expand_is_refused_with_its_size():
    with pytest.raises(rl.TooLargeError, match=r"1\.27e\+30 available sets"):
        expand(rl.load(model_path("ladder/fleet-m3")))


def test_assumptions_name_the_source_and_the_pair():
    def check(name):
        return rl.check_assumptions(rl.load(model_path(name)))

    assert check("small/tradeoff").bounded_ratios is check("small/tradeoff").separable is True
    assert check("hard/flat").inseparable == (("H0", "H2"), ("H2", "H0"))
    (impossible,) = check("hard/impossible-outcome").unbounded_ratios
    assert (impossible.sources, impossible.pair) == (("a",), ("H0", "H2"))
    assert len(check("small/families").unbounded_ratios) == 3
    assert (
        rl.check_assumptions(rl.Model.from_divergences([[[0, 1], [2, 0]]])).bounded_ratios is None
    )


def test_priority_usage_against_every_available_set():
    chances = {"s1": 0.3, "s2": 1, "s3": 0.6, "s4": 0.85}
    model = rl.Model.chernoff([[0.2, 0.6]] * 4).replace(available=chances, max_sources=2)
    order, expected = ("s3", "s1", "s4", "s2"), dict.fromkeys(chances, 0)
    for up in itertools.product([True, False], repeat=4):
        chance = np.prod(
            [chances[s] if u else 1 - chances[s] for s, u in zip(order, up, strict=True)]
        )
        for source in list(itertools.compress(order, up))[:2]:
            expected[source] += chance
    by_recursion = PriorityPolicy(model, (Priority(order, 1.0),))
    spelt_out = priority_policy(model, [([2, 0, 3, 1], 1.0)])
    for policy in (by_recursion, spelt_out):
        assert policy.usage() == pytest.approx(list(expected.values()))
        assert policy_from_json(model, policy.to_json()) == policy


@pytest.mark.parametrize(
    ("available", "select", "frequency", "cause"),
    [
        (["a", "b"], ["a", "b"], 0.1, "no action"),
        (["b"], ["a"], 0.1, "no action"),
        (["a"], ["a"], 0.31, "happens in 0.3"),
    ],
)
def test_infeasible_policies_are_named(available, select, frequency, cause):
    row = {"available": available, "select": select, "frequency": frequency}
    with pytest.raises(rl.InputError, match=cause):
        policy_from_json(rl.load(model_path("small/binary")), [row]).require_feasible()


def test_overspending_is_named():
    rows = [
        {"available": ["a"], "select": ["a"], "frequency": 0.3},
        {"available": ["a", "b"], "select": ["a"], "frequency": 0.1},
    ]
    with pytest.raises(rl.InputError, match="budget 'a'"):
        policy_from_json(rl.load(model_path("small/binary")), rows).require_feasible()


def test_a_priority_order_selects_the_first_that_are_up():
    model = rl.Model.chernoff([[0.2, 0.6]] * 4).replace(available=0.5, max_sources=2)
    by_order = PriorityPolicy(model, (Priority(("s3", "s1", "s4"), 0.75),))
    for policy in (by_order, priority_policy(model, [([2, 0, 3], 0.75)])):
        assert policy.selections_when((0, 1, 2, 3)) == [((0, 2), 0.75)]
        assert policy.selections_when((1, 3)) == [((3,), 0.75)]
        assert policy.exponents_for(1).tolist() == policy.exponents()[1].tolist()


@pytest.mark.parametrize("actions", [{"max_sources": 2}, {"sets": [["s1"], ["s1", "s2"]]}])
@pytest.mark.parametrize("sources", [2, 30])
def test_a_typed_policy_reads_what_is_up(actions, sources):
    model = rl.Model.chernoff([[0.2, 0.6]] * sources).replace(available=0.5, **actions)
    policy = rl.Policy.from_shares(model, {"s1": 0.25, "s2 + s1": "1/2"})
    policy.require_feasible()
    assert policy.usage()[:2] == pytest.approx([0.375, 0.25])
    everything = tuple(range(sources))
    assert dict(policy.selections_when(everything)) == pytest.approx({(0,): 0.25, (0, 1): 0.5})
    with pytest.raises(rl.InputError, match=r"sum to 1\.2"):
        rl.Policy.from_shares(model, {"s1": 0.6, ("s1", "s2"): 0.6})
    with pytest.raises(rl.InputError, match=r"no action reads s1 \+ s2"):
        rl.Policy.from_shares(model.replace(max_sources=1), {"s1+s2": 1})


def test_only_the_expansion_drops_what_no_action_observes():
    model = rl.Model.chernoff([[0.2, 0.6]] * 30).replace(available=0.5, sets=[["s1", "s2"]])
    assert model.availability.set_count == 2**30
    assert expand(model).availability.members == [(0, 1), (0,), (1,), ()]


@pytest.mark.parametrize("norm", [1, 2, np.inf])
def test_a_budget_that_charges_nothing_spends_nothing(norm):
    model = rl.Model.chernoff([[0.2, 0.8]])
    free = rl.Budget(dict.fromkeys(model.sources, 0), 1, norm)
    assert model.replace(budgets={"free": free}).spending(np.ones(1)).tolist() == [0]


def test_sources_are_named_as_everywhere_else():
    model = rl.load("chernoff")
    assert model.divergences(["swab"]).tolist() == model.divergences([0]).tolist()
    with pytest.raises(rl.InputError, match="unknown source 'swob'"):
        model.divergences("swob")
    assert rl.Model.chernoff([[0.2, 0.8]], available=0.5).availability.chances.tolist() == [0.5]


def test_a_policy_is_made_from_shares():
    model = rl.load("chernoff")
    with pytest.raises(rl.InputError, match="from_shares"):
        rl.Policy(model, {"swab": 1})
    assert rl.Policy.from_shares(model, {"swab": 0.25}).usage()[0] == 0.25
