"""Regions of hypotheses that have states, against one plain program with a copy of C for each."""

import json
import pickle

import numpy as np
import pytest

import regionlab as rl
from regionlab.model.policy_by_state import under
from regionlab.programs.oracles import linear_oracle
from regionlab.programs.oracles.choice import oracle_maker
from tests.reference import model_path, plain_optimum
from tests.region.plain_program import model_with_states

# The max-min exponent and the largest sum of each sub-region.
SHARED = {
    "severities": (
        [0.198402916, 0.206087461, 0.220934942],
        [0.427392328, 0.545558535, 0.483328742],
    ),
    "any-odd-cell": ([0.044509234, 0.582685302],) * 2,
    "best-arm": ([0.045582280] * 3, [0.091164561] * 3),
    "drifting": ([0.085935825] * 2,) * 2,
}


def assert_agrees(model, part, rows=(), floors=None):
    """Every facet touches the true region, and each state's policy reaches its vertex."""
    m = model.hypothesis_index(part.declared)
    rivals = [name for name in model.hypotheses if name != part.declared]
    places = np.eye(len(rivals))[[*map(rivals.index, part.axes)]]
    for normal, offset in zip(part.normals, part.offsets, strict=True):
        most = plain_optimum(model, m, normal @ places, rows=rows, floors=floors, state=part.state)
        assert offset == pytest.approx(most, rel=1e-9, abs=1e-15)
    states = [part.state] if part.state else [model.states[u] for u in model.states_of(m)]
    for vertex, policy in zip(part.pareto_vertices, part.policies, strict=True):
        policy.require_feasible()
        for state in states:
            reached = under(policy, state).exponents_for(state)
            can_be_infinite = np.isinf(model.source_divergences[:, model.state_index(state)])
            reached[can_be_infinite.any(axis=0)] = np.inf
            for truth, e in zip(part.axes, vertex, strict=True):
                against = model.states_of(model.hypothesis_index(truth))
                assert reached[against].min() >= e * (1 - 1e-9)


@pytest.mark.parametrize("name", SHARED)
def test_the_reference_models(name):
    model = rl.load(model_path(f"states/{name}"))
    parts = rl.exponent_region(model).subregions
    max_min, sums = SHARED[name]
    assert [part.max_min for part in parts] == pytest.approx(max_min, abs=1e-9)
    assert [p.support(np.ones(len(p.axes))) for p in parts] == pytest.approx(sums, abs=1e-9)
    for part in parts:
        assert_agrees(model, part)


def test_one_true_state():
    model = rl.load(model_path("states/drifting"))
    region = rl.exponent_region(model, state="ok low")
    assert (list(region), region.state) == (["ok"], "ok low")
    assert region["ok"].max_min == pytest.approx(0.270438, abs=1e-6)
    with pytest.raises(rl.InputError, match="ok low"):
        rl.exponent_region(model, state="ok")


@pytest.mark.parametrize(
    ("seed", "route"), [(0, "listed"), (1, "rules"), (0, "usage"), (1, "sets"), (1, "cvxpy")]
)
def test_drawn_models(seed, route, monkeypatch):
    if route in ("rules", "usage"):
        for name in ["FEW_SETS", "SETS_PER_ROW", *["MANY_ROWS"] * (route == "usage")]:
            monkeypatch.setattr(linear_oracle, name, 0)
    model = model_with_states(seed)
    if route == "sets":
        model = model.replace(sets=[["s1", "s2"], ["s2", "s3", "s4"]])
    options = {"oracle": "cvxpy" if route == "cvxpy" else "auto"}
    for part in rl.exponent_region(model, **options).subregions:
        assert_agrees(model, part)
    assert_agrees(model, rl.exponent_region(model, state="H2.1", **options)["H2"])


@pytest.mark.parametrize("oracle", ["auto", "cvxpy"])
def test_a_slice_under_added_rows(oracle):
    model, rows = model_with_states(3, (2, 2, 1, 2)), [([1, -1, 0, 0], 0), ([0, 0, -1, 0], -0.1)]
    region = rl.exponent_region(
        model,
        constraints=lambda c: [c.usage[0] <= c.usage[1], c.usage[2] >= 0.1],
        lists=False,
        oracle=oracle,
    )
    floor = 0.9 * plain_optimum(model, 0, [0, 0, 1], rows=rows)
    assert_agrees(model, region["H0"].view(hold={"H3": floor}), rows, [0, 0, floor])


def test_a_slice_from_lists_mixes_each_states_policies():
    model = model_with_states(1, (2, 2, 1, 2))
    floor = 0.9 * plain_optimum(model, 0, [0, 0, 1])
    part = rl.exponent_region(model)["H0"].view(hold={"H3": floor})
    assert_agrees(model, part, floors=[0, 0, floor])


def test_curved_budgets_agree_with_cvxpy():
    model = model_with_states(0, budgets={"b": rl.Budget({"s1": 1, "s2": 2, "s3": 1}, 0.5, norm=2)})
    weights = np.random.default_rng(0).uniform(size=(3, 2))
    ours, theirs = (oracle_maker(model, name)([(2, 0), (2, 1)]) for name in ("auto", "cvxpy"))
    assert ours.maximize(weights).bounds == pytest.approx(theirs.maximize(weights).bounds, rel=1e-6)
    ours.policy(0).require_feasible()


def test_an_axis_is_unbounded_only_if_every_pair_of_states_is():
    model = rl.Model(
        ["a", "b", "c", "d"],
        {"x": [0.5, 0.4, 0, 0.2, 0, 1, 0.4], "y": [0.3, 0.6, 0.5, 0.7, 0.2, 0.5, 0.6]},
        states={"a": ["a1", "a2"], "b": ["b1", "b2"], "c": ["c1", "c2"]},
    )
    region = rl.exponent_region(model)
    assert (region["a"].axes, region["a"].unbounded, region["a"].flat) == (
        ("b", "d"),
        ("c",),
        ("d",),
    )
    assert rl.exponent_region(model, state="c2")["c"].unbounded == ()
    for part in region.subregions:
        assert_agrees(model, part)


def test_divergences_of_very_different_sizes():
    model = rl.Model(
        ["a", "b", "c"],
        {"x": rl.Gaussian([0, 30, 1e-3, -20, 1], 1), "y": rl.Gaussian([0, 9, 0, 5, 2], 1)},
        states={"a": ["a1", "a2"], "b": ["b1", "b2"]},
    )
    for part in rl.exponent_region(model).subregions:
        assert_agrees(model, part)


@pytest.mark.parametrize("seed", range(3))
def test_the_limiting_states_alone_allow_no_more(seed):
    model = model_with_states(seed, (3, 2, 3))
    part = rl.exponent_region(model)["H0"]
    pairs = part.limiting_states()
    assert len(pairs) < 15
    assert plain_optimum(model, 0, pairs=pairs) == pytest.approx(part.max_min)
    pairs = part.limiting_states({"H2": 1})
    assert {rival[:2] for _, rival in pairs} == {"H2"}
    assert plain_optimum(model, 0, [0, 1], pairs=pairs) == pytest.approx(part.extent[1])


def test_the_report_names_states_and_gives_a_policy_for_each(cli):
    path = model_path("states/drifting")
    own, rival = rl.exponent_region(rl.load(path))["ok"].limiting_states()[0]
    assert f"ok: {own} against {rival}" in cli("region", path).out
    assert "if ok low: " in cli("region", path, "--declared", "ok").out
    assert "0.270438" in cli("region", path, "--state", "ok low").out


def test_the_report_owns_up_to_a_state_that_the_listed_policy_leaves_open():
    model = rl.Model(
        ["a", "b"], {"x": [0.5, 0, 0.5], "y": [0.2, 0.2, 0.7]}, states={"b": ["b1", "b2"]}
    )
    assert "e(a|b) is only 0 at vertex 1" in " ".join(str(rl.exponent_region(model)["a"]).split())


def test_the_region_by_truth_is_within_every_state_of_every_hypothesis():
    model = model_with_states(2)
    by_truth = rl.truth_region(rl.exponent_region(model))
    for direction in np.random.default_rng(0).uniform(0.2, 1, (3, 3)):
        edge = direction / by_truth.polytope.gauge(direction)
        for factor, is_inside in (1 - 1e-7, True), (1 + 1e-7, False):
            floors = (np.delete(factor * edge, m) for m in range(3))
            met = (plain_optimum(model, m, floors=f) is not None for m, f in enumerate(floors))
            assert all(met) == is_inside


def test_correlated_sources():
    rng = np.random.default_rng(0)
    joint = rl.JointCategorical(rng.dirichlet(np.ones(4), 5).reshape(5, 2, 2))
    model = rl.Model(
        ["a", "b", "c"],
        {("x", "y"): joint, "z": rng.uniform(0.1, 0.9, 5)},
        states={"a": ["a1", "a2"], "c": ["c1", "c2"]},
        available={"x": 0.7},
        max_sources=2,
        budgets={"energy": rl.Budget({"x": 1, "y": 2, "z": 1}, 1.5)},
    )
    for part in rl.exponent_region(model).subregions:
        assert_agrees(model, part)


@pytest.mark.parametrize("state", [None, "burst"])
def test_a_stored_region_opens_and_an_edited_one_does_not(state, tmp_path):
    region = rl.exponent_region(rl.load(model_path("states/severities")), state=state)
    [path] = rl.export(region, tmp_path / "r.json")
    assert rl.load_region(path).to_json() == region.to_json()
    document = region.to_json()
    entry = document["regions"][-1]
    if state:
        entry["state"] = "drip"
    else:
        entry["policies"][0][1]["policy"] = []
    path.write_text(json.dumps(document))
    with pytest.raises(rl.InputError, match="does not reach it"):
        rl.load_region(path)


def test_a_region_with_states_can_be_sent_to_another_process():
    model = model_with_states(0)
    part = pickle.loads(pickle.dumps(rl.exponent_region(model)))["H2"]
    assert_agrees(model, part)
    assert part.limiting_states()


def search_with_unknown_gain(cells, gains=(0.6, 0.8), **options):
    options |= {"max_sources": 2, "available": 0.8}
    return rl.with_uncertainty(
        lambda gain: rl.anomaly_search(cells, [0.9 - gain, gain], **options), {"gain": gains}
    )


@pytest.mark.parametrize("state", [None, "cell2 gain=0.8"])
def test_a_symmetric_search_is_traced_by_orbits_stored_and_proved(state, tmp_path):
    model = search_with_unknown_gain(4)
    region = rl.exponent_region(model, state=state)
    assert all(len(part.orbits.classes) == 1 for part in region.values())
    assert state or region["cell3"].copy_of[0] == "cell1"
    for part in region.subregions[-2:]:
        assert_agrees(model, part)
    assert rl.load_region(*rl.export(region, tmp_path / "r.json")) == region
    assert rl.verify(region).verified


def test_a_symmetry_must_hold_in_every_state():
    table = np.full((3, 6), 0.2)
    table[[0, 0, 1, 1, 2, 2], range(6)] = 0.7, 0.9, 0.7, 0.9, 0.7, 0.6
    states = {name: [f"{name}1", f"{name}2"] for name in "abc"}
    model = rl.Model(list("abc"), dict(zip("xyz", table, strict=True)), states=states)
    region = rl.exponent_region(model)
    assert [part.copy_of and part.copy_of[0] for part in region.values()] == [None, "a", None]
    assert [part.orbits is not None for part in region.values()] == [False, False, True]
    for part in region.values():
        assert_agrees(model, part)
