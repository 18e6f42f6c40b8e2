"""The page's data, with no browser."""

import json
import math
import re
import webbrowser
from collections import Counter

import numpy as np
import pytest

import regionlab as rl
from regionlab.explorer import answers, gathering, overlays, scene
from regionlab.explorer.editing import Scenes
from regionlab.explorer.scene import State
from regionlab.explorer.shapes import region_shape
from regionlab.explorer.wording import short_names
from regionlab.model.policy import priority_policy
from tests.reference import EXPECTED, model_path

# Time limits must not decide a test on a busy machine.
PATIENT = {"time_limit": 120}
TABLES = [[[0, 1, 0.2], [1, 0, 1], [1, 1, 0]], [[0, 0.2, 1], [1, 0, 1], [1, 1, 0]]]


def scenes_of(html):
    """Each scene's state, with its answers by question."""
    stored = json.loads(re.search(r'<script id="data".*?>(.*?)</script>', html)[1])
    answers = [*map(json.loads, stored["answers"])]
    return [
        state
        | {"rate": float(state["edits"][0][2]) if state["edits"] else None}
        | {"view": {member: answers[k] for member, k in kept.pop("view").items()}}
        | {question: answers[k].get("answer") for question, k in kept.items()}
        for state, kept in stored["pictures"]
    ]


def quarter_circle():
    angles = np.linspace(1e-6, math.pi / 2 - 1e-6, 40)
    return rl.Model.from_divergences(
        [[[0, math.cos(a), math.sin(a)], [1, 0, 1], [1, 1, 0]] for a in angles]
    )


def pareto(shape):
    return shape["corners"][: shape["paretoCount"]]


def test_the_command_writes_and_opens_a_page_in_bits(cli, tmp_path, monkeypatch):
    opened, path = [], tmp_path / "page.html"
    monkeypatch.setattr(webbrowser, "open", opened.append)
    flags = ["--open", "--bits", "--simulate", "--time-limit", 120]
    outcome = cli("explore", model_path("small/tradeoff"), "-o", path, *flags)
    assert (outcome.status, "Left out" in outcome.err) == (0, False)
    assert opened == [path.as_uri()]
    first = scenes_of(path.read_text(encoding="utf-8"))[0]
    expected = np.array(sorted(EXPECTED["small/tradeoff"]["pareto_vertices"][0])) / math.log(2)
    np.testing.assert_allclose(pareto(first["view"]["shape"]), expected, rtol=1e-9)
    assert first["verdict"]["isClean"]
    longest = first["simulated"]["runs"][-1]["point"]
    assert min(longest) == pytest.approx(min(first["view"]["maxMin"]["point"]), rel=0.15)


def test_slider_stops_follow_the_closed_form():
    """With one sample per slot at most, a total budget r scales the region by r."""
    page = rl.explore(rl.Model.from_divergences(TABLES).with_budgets(total=0.4), **PATIENT)
    stops = {
        0.4 if one["rate"] is None else one["rate"]: one
        for one in scenes_of(page.html)
        if one["declared"] == 0
    }
    assert sorted(stops) == pytest.approx(np.arange(9) / 10)
    for rate, stop in stops.items():
        assert min(stop["view"]["maxMin"]["point"]) == pytest.approx(0.6 * rate)
        assert stop["verdict"]["heading"] == ("Verified, with caveats" if rate else "No proof")
    assert not page.left_out


def test_the_max_min_point_is_the_one_that_optimize_gives(monkeypatch):
    monkeypatch.setattr(gathering, "SLIDER_SHARES", ())
    model = rl.load("machine-faults")
    best = rl.optimize(model).exponents
    for one in scenes_of(rl.explore(model, **PATIENT).html):
        assert one["view"]["maxMin"]["point"] == pytest.approx(best[one["declared"], one["axes"]])


def test_a_curved_region_is_shown_and_not_called_verified(monkeypatch):
    monkeypatch.setattr(gathering, "SLIDER_SHARES", ())
    budgets = {"round": rl.Budget({"s1": 1, "s2": 1}, 0.5, 2)}
    page = rl.explore(rl.Model.from_divergences(TABLES, budgets=budgets), **PATIENT)
    first = scenes_of(page.html)[0]
    assert first["verdict"]["heading"] == "Curved region"
    assert min(first["view"]["maxMin"]["point"]) == pytest.approx(0.6 / math.sqrt(2), rel=2e-4)


def test_a_large_region_is_coarsened_and_says_so(monkeypatch):
    monkeypatch.setattr(scene, "MAX_VERTICES", 15)
    page = rl.explore(quarter_circle(), **PATIENT)
    shape = scenes_of(page.html)[0]["view"]["shape"]
    assert page.left_out[0].startswith("The exact region")
    assert len(pareto(shape)) <= 15
    least = min(face["offset"] for face in shape["faces"] if face["kind"] == "facet")
    assert least <= math.sqrt(0.5) <= least * (1 + shape["gap"]) * 1.001


def test_a_picture_that_ran_out_of_time_can_be_traced_again():
    """The verdict and the downloads come from another process, which may have more time."""
    model = quarter_circle()
    hurried = answers.view(Scenes(model, scene.Settings(time_limit=1e-9)).scene(State()))
    again = Scenes(model, scene.Settings(**PATIENT)).scene(State(tolerance=hurried["tolerance"]))
    assert hurried["shape"]["gap"] > 0
    assert answers.view(again)["shape"] == hurried["shape"]


def test_slow_parts_are_left_out():
    page = rl.explore(rl.load("pipeline"), time_limit=1e-9)
    for part in ("hypotheses", "sliders", "Verification", "non-adaptive"):
        assert any(part in reason for reason in page.left_out)
    assert pareto(scenes_of(page.html)[0]["view"]["shape"])


@pytest.mark.parametrize("most_tried", [40, 4])
def test_many_hypotheses_open_on_the_sharpest_trade_off(monkeypatch, most_tried):
    monkeypatch.setattr(scene, "MAX_AXES_TO_PAIR", most_tried)
    model = rl.load(model_path("wide/chernoff-24"))
    first = Scenes(model, scene.Settings(**PATIENT)).scene(State())
    # With one source a slot, a projection is the hull of the sources' own divergences.
    points = model.source_divergences[:, 0, 1:]
    shares = points / points.max(axis=0)
    scores = (shares[:, :, None] + shares[:, None, :]).max(axis=0)
    x, y = np.array(first.state.axes) - 1
    hardest = points.max(axis=0).argsort()[:most_tried]
    assert scores[x, y] == pytest.approx(scores[np.ix_(hardest, hardest)].min())
    for vertex in first.part.pareto_vertices:
        assert np.isclose(points[:, [x, y]], vertex).all(axis=1).any()


@pytest.mark.parametrize("seed", range(10))
def test_every_solid_is_closed(seed):
    """Each edge belongs to two faces, and Euler's formula holds. Small whole numbers make ties."""
    tables = np.random.default_rng(seed).integers(1, 4, (5, 4, 4)) * (1.0 - np.eye(4))
    tables[0, 0, 3] = np.inf if seed % 2 else 1
    region = rl.exponent_region(rl.Model.from_divergences(tables)).view(["H0"])
    shape = region_shape(region, ["H1", "H2", "H3"])
    rings = [face["ring"] for face in shape["faces"]]
    edges = Counter(frozenset(e) for r in rings for e in zip(r, r[1:] + r[:1], strict=True))
    assert set(edges.values()) == {2}
    assert len(shape["corners"]) - len(edges) + len(rings) == 2


def test_a_projection_of_the_non_adaptive_region_is_that_of_the_whole():
    model = rl.load("machine-faults")
    drawn = Scenes(model, scene.Settings(**PATIENT)).scene(State(1, (0, 3)))
    alone = overlays.non_adaptive_view(drawn).region["bearing"]
    whole = rl.non_adaptive_slices(model, time_limit=None).region["bearing"]
    for weights in ([1, 0], [0, 1], [1, 1]):
        expected = whole.support(dict(zip(alone.axes, weights, strict=True)))
        assert alone.support(weights) == pytest.approx(expected, rel=3e-3)


@pytest.mark.parametrize(
    ("laws", "corner"),
    [([0.5, 0], [None, math.log(2)]), ([0, 1], [None, None]), ([0.5, 0.5], [0, 0])],
)
def test_a_rectangle_may_be_unbounded_or_flat(laws, corner):
    (only,) = scenes_of(rl.explore(rl.Model(["a", "b"], {"s": laws}), **PATIENT).html)
    assert pareto(only["view"]["shape"]) == [pytest.approx(corner)]
    assert pareto(only["nonAdaptive"]["shape"]) == [pytest.approx(corner)]


def test_priority_orders_idle_when_none_of_theirs_is_up():
    model = rl.anomaly_search(12, [0.1, 0.9], available=0.5, max_sources=2)
    policy = priority_policy(model, [([0, 1, 2], 0.8)])
    assert overlays.reading_shares(policy)["idle"] == pytest.approx(0.2 + 0.8 / 8)


def test_advice_keeps_to_the_flags_that_explore_has():
    kept = "'a': It has 1.5 million facets. A wider gap, such as --tolerance 0.01, may also do."
    foreign = "Projections need no list: try --declared a --axes b,c.1. A wider"

    def refuse():
        raise rl.InputError(kept.replace("A wider", foreign))

    assert answers.attempt(refuse) == {"error": kept}


@pytest.mark.parametrize(
    ("names", "expected"),
    [
        (["pump a", "pump b"], ["pump a", "pump b"]),
        (["a very long pump one fails", "a very long pump two fails"], ["…one…", "…two…"]),
        (["a very long name of a pump", "a very long name of a pump too"], ["…pump", "…pump too"]),
    ],
)
def test_long_names_keep_what_differs(names, expected):
    assert short_names(names) == expected


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["-o", "page.png"], ".html"),
        (["-o", "page.html", "--time-limit", "0"], "--time-limit"),
        (["-o", "page.html", "--port", "8000"], "--port"),
    ],
)
def test_bad_input_writes_nothing(cli, tmp_path, monkeypatch, arguments, message):
    monkeypatch.chdir(tmp_path)
    outcome = cli("explore", "chernoff", *arguments)
    assert (outcome.status, message in outcome.err) == (2, True)
    assert not list(tmp_path.iterdir())


def test_a_name_in_place_of_a_model_is_refused():
    with pytest.raises(rl.InputError, match=r"rl\.load"):
        rl.explore("pipeline")
