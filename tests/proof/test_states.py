"""A region of hypotheses with states is proved under every state, and none can be left out."""

from dataclasses import replace

import numpy as np
import pytest
from matplotlib import pyplot

import regionlab as rl
from regionlab.proof.verification import certify
from tests.figures.legibility import faults
from tests.proof.certificates import copy_of, flaw, remembered
from tests.reference import model_path

STATES = {"leak": ["drip", "burst"], "jam": ["partial", "full"]}


@remembered
def honest(state=None):
    return rl.verify(rl.load("severities"), state=state)


def leak(certificate):
    return next(part for part in certificate["regions"] if part["declared"] == "leak")


@pytest.mark.parametrize(
    ("name", "max_min"),
    {
        "severities": [0.198402916, 0.206087461, 0.220934942],
        "any-odd-cell": [0.044509234, 0.582685302],
        "best-arm": [0.045582280] * 3,
        "drifting": [0.085935825] * 2,
    }.items(),
)
def test_all_three_checks_confirm_the_reference_models(name, max_min):
    result = rl.verify(rl.load(model_path(f"states/{name}")))
    assert result.enumeration.holds and result.program.solves and result.is_whole
    certificate = copy_of(result)
    assert rl.verify_certificate(certificate).gap < 1e-12
    proved = [min(facet["offset"] for facet in part["facets"]) for part in certificate["regions"]]
    np.testing.assert_allclose(proved, max_min, atol=1e-9)


@pytest.mark.parametrize(
    "options",
    [
        {"state": "burst"},
        {"state": "drip", "axes": ["jam"], "hold": "max-min"},
        {"declared": "jam", "axes": ["leak"], "hold": {"ok": 0.23}},
        {"declared": "ok", "axes": ["leak"]},
        {"constraints": lambda c: [c.usage[0] == c.usage[1], c.usage[2] >= 0.1]},
    ],
    ids=["state", "slice of a state", "slice", "projection", "added rows"],
)
def test_views_and_added_rows(options):
    result = rl.verify(rl.load("severities"), **options)
    assert result.verified and result.gap < 1e-11
    assert rl.verify_certificate(copy_of(result)).is_whole == ("constraints" in options)


def test_a_group_unequal_shares_and_remark_4():
    means = np.array([[0, 0], [1, 0], [0.5, 0.9], [0, 1], [-1, 0.3]])
    pair = rl.JointGaussian(means, [[[1, 0.6], [0.6, 1]]] * 5)
    budget = rl.Budget({"x": 1, "y": 2}, 2)
    states = STATES | {"leak": {"drip": 0.8, "burst": 0.2}}
    model = rl.Model(
        ["ok", *STATES], {("x", "y"): pair}, states=states, max_sources=2, budgets={"b": budget}
    )
    result = rl.verify(rl.truth_region(rl.exponent_region(model)))
    assert result.verified and result.proof.by_truth.gap < 1e-12


def test_a_rival_is_unbounded_only_if_each_of_its_states_can_be_ruled_out():
    def certificate(*chances):
        sources = {"s": rl.Bernoulli([0.5, *chances])}
        return copy_of(rl.verify(rl.Model(["ok", "leak"], sources, states={"leak": ["a", "b"]})))

    assert certificate(0, 0.2)["regions"][0]["axes"] == ["leak"]
    unbounded = certificate(0, 1)
    assert unbounded["regions"][0]["unbounded"] == ["leak"]
    unbounded["model"] = certificate(0, 0.2)["model"]
    assert "not shown to be unbounded" in flaw(unbounded)


@pytest.mark.parametrize("state", STATES["leak"])
def test_a_vertex_needs_a_policy_for_every_state(state):
    certificate = honest()
    del leak(certificate)["vertices"][0]["policy"][state]
    assert f"no policy for the state {state}" in flaw(certificate)


def test_one_states_policy_cannot_stand_for_all():
    certificate = honest()
    for vertex in leak(certificate)["vertices"]:
        vertex["policy"]["drip"] = vertex["policy"]["burst"]
    assert "falls short" in flaw(certificate)


def test_one_states_region_cannot_pass_for_its_hypothesiss():
    certificate, wider = honest(), leak(honest("burst"))
    certificate["regions"][1] = wider
    assert "leaves out a state" in flaw(certificate)
    del wider["state"]
    assert "not given state by state" in flaw(certificate)
    region = rl.exponent_region(rl.load("severities"), state="burst")
    assert not rl.verify(replace(region, subregions=(replace(region["leak"], state=None),)))


@pytest.mark.parametrize("declared", ["ok", "jam"], ids=["a rival's state", "its own state"])
def test_a_proof_that_ignores_a_state_fails_for_the_model_that_has_it(declared):
    model = rl.load("severities")
    laws = {"switch": [0.5, 0.7, 0.9, 0.7], "camera": [0.2, 0.7, 0.45, 0.2]}
    laws["vibration"] = [0.3, 0.35, 0.5, 0.75]
    fewer = model.replace(
        sources={name: rl.Bernoulli(p) for name, p in laws.items()},
        states={"leak": STATES["leak"], "jam": ["full"]},
    )
    certificate = copy_of(rl.verify(fewer, declared=declared))
    certificate["model"] = honest()["model"]
    assert {"ok": "falls short", "jam": "state by state"}[declared] in flaw(certificate)


def test_the_command_names_the_state_and_its_certificate_keeps_it(cli, tmp_path):
    path = tmp_path / "proof.json"
    first = cli("verify", "severities", "--state", "drip", "--certificate", path)
    for answer in first, cli("verify", path):
        assert answer.status == 0 and "only when the true state is drip" in answer.out
    assert cli("verify", "severities", "--state", "ok", "--declared", "leak").status == 2


@pytest.mark.parametrize("declared", [None, "a"], ids=["a copy", "a swap"])
def test_a_symmetry_that_fails_in_one_state_is_rejected(declared):
    def search(last):
        table = np.full((3, 6), 0.2)
        table[[0, 0, 1, 1, 2, 2], range(6)] = 0.7, 0.9, 0.7, 0.9, 0.7, last
        states = {name: [f"{name}1", f"{name}2"] for name in "abc"}
        model = rl.Model(list("abc"), dict(zip("xyz", table, strict=True)), states=states)
        return copy_of(rl.verify(model, declared=declared))

    certificate = search(0.9)
    certificate["model"] = search(0.95)["model"]
    assert "the symmetry is false" in flaw(certificate)


def test_rival_states_whose_divergences_differ_by_twelve_orders():
    sources = {
        "a": rl.Gaussian([0, 1, 1e-6, 1, 0.3], 1),
        "b": rl.Gaussian([0, 0.2, 5e-7, 0, 1], 1),
    }
    result = rl.verify(rl.Model(["ok", *STATES], sources, states=STATES), tolerance=1e-8)
    assert result.verified and result.enumeration.holds


def test_the_figure_has_each_vertex_against_the_worst_state_of_each_rival():
    result = rl.verify(rl.load(model_path("states/drifting")))
    figure = result.plot()
    [dots] = [line for line in rl.panels(figure)["ok"].lines if line.get_gid() == "images"]
    # The reference alone tells nothing, and the probe cannot tell "ok high" from "fault low".
    least = [0, *(p * np.log(2 * p) + (1 - p) * np.log(2 - 2 * p) for p in (0.3, 0.15))]
    np.testing.assert_allclose(dots.get_xdata(), least, atol=1e-15)
    assert faults(figure) == []
    pyplot.close(figure)


def test_added_rows_that_make_an_axis_flat_under_one_state():
    model = rl.random_model(5, "states")
    result = rl.verify(model, constraints=lambda c: [c.usage[0] + 2 * c.usage[1] == 2 * c.usage[2]])
    assert result.verified and len(result.sub_regions()[3]["flat"]) == 3


@pytest.mark.parametrize("seed", [17, 76, 138])
def test_states_whose_divergences_differ_by_fifteen_orders_of_magnitude(seed):
    result = rl.verify(rl.random_model(seed, "states"), max_vertices=0)
    assert result.verified and result.gap < 1e-10 and result.program.largest_difference < 1e-8


@pytest.mark.parametrize("seed", [2, 3, 175])
def test_prices_keep_their_digits_over_many_solves(seed):
    rng = np.random.default_rng(seed)
    count, sources = rng.integers(4, 9), {}
    for j in range(rng.integers(2, 5)):
        means, noise = rng.integers(0, 3 - seed % 2, count), rng.normal(size=count)
        noise *= 10.0 ** rng.integers(-9, -1, count if seed % 3 else 1)
        sources[f"s{j}"] = rl.Gaussian(means + noise, 1)
    groups = np.split(np.arange(count).astype(str), np.unique(rng.integers(1, count, 3)))
    states = {f"G{m}": own.tolist() for m, own in enumerate(groups)}
    budgets = {"b": rl.Budget({source: int(rng.integers(1, 5)) for source in sources}, 1.5)}
    model = rl.Model(list(states), sources, states=states, budgets=budgets, max_sources=1)
    assert certify(rl.exponent_region(model))


@pytest.mark.parametrize("near", [1e-2, 1e-4, 1e-6, 1e-8])
def test_a_sliver_of_the_slots_serves_a_state_that_is_far_easier(near):
    """Each source tells "ok" from one state alone, so the exponent is 1 / (1/D + 1/d)."""
    sources = {"strong": rl.Gaussian([0, 1, 0], 1), "weak": rl.Gaussian([0, 0, near], 1)}
    model = rl.Model(["ok", "bad"], sources, states={"bad": ["far", "near"]}, max_sources=1)
    result, best = rl.verify(model), rl.optimize(model)["ok"]
    reached = result.region["ok"].max_min, best.value, best.policy.exponents_for("ok")[1:].min()
    assert result.verified
    np.testing.assert_allclose(reached, 1 / (2 + 2 / near**2), rtol=1e-11)
