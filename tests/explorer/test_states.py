"""Hypotheses with states: a policy for each, those that limit, their outlines, and their laws."""

import numpy as np
import pytest
from scipy.special import rel_entr

import regionlab as rl
from regionlab.explorer import answers, overlays
from regionlab.explorer.editing import Scenes
from regionlab.explorer.scene import Settings, State
from regionlab.model.parameters import with_value
from tests.explorer import browsing as use
from tests.reference import model_path


def scene_of(model, *state):
    return Scenes(model, Settings(time_limit=120)).scene(State(*state))


def gauge(shape, point):
    facets = [face for face in shape["faces"] if face["kind"] == "facet"]
    return max(np.dot(face["normal"], point) / face["offset"] for face in facets)


@pytest.mark.parametrize(
    "view", [(0, (1, 2, 3)), (1, (0, 3)), (2, (1, 3), "max-min")], ids=["solid", "flat", "slice"]
)
@pytest.mark.parametrize("seed", range(2))
def test_outlines_policies_and_limits_agree_with_the_laws(view, seed):
    states = {name: [f"{name}{k}" for k in range(2)] for name in "abcd"}
    p = np.random.default_rng(seed).uniform(0.05, 0.95, (4, 8))
    sources = {f"s{k}": row for k, row in enumerate(p)}
    scene = scene_of(rl.Model(list(states), sources, states=states), *view)
    shown, own, truths = answers.view(scene), p[:, :, None], view[1]
    divergences = rel_entr(own, p[:, None]) + rel_entr(1 - own, 1 - p[:, None])
    shape, outlines = shown["shape"], dict(shown["outlines"])
    assert list(outlines) == [2 * view[0], 2 * view[0] + 1]
    for point in np.random.default_rng(seed).random((20, len(truths))):
        assert gauge(shape, point) == pytest.approx(max(gauge(o, point) for o in outlines.values()))

    for number, vertex in enumerate(shape["corners"][: shape["paretoCount"]]):
        answer = answers.vertex_policies(scene, number)
        gathered = {
            u: sum(share * divergences[source, u] for source, share in policy["reads"])
            for u, policy in answer["policies"]
        }
        assert list(gathered) == list(outlines)
        worst = np.reshape([*gathered.values()], (2, 4, 2)).min(axis=(0, 2))
        assert worst[list(truths)] == pytest.approx(vertex, abs=1e-9)
        assert all(worst[truth] == pytest.approx(e) for truth, e in answer["alsoGives"])
        # A pair that sets a facet through the vertex has nothing to spare there.
        for face, pairs in zip(shape["faces"], shown["limits"], strict=False):
            assert pairs
            for u, s in pairs if number in face["ring"] else ():
                assert gathered[u][s] == pytest.approx(worst[s // 2])


def test_each_state_of_two_hypotheses_moves_one_side_of_the_rectangle():
    model = rl.load(model_path("states/drifting"))
    corners = {
        model.states[u]: shape["corners"][0]
        for u, shape in answers.view(scene_of(model))["outlines"]
    }
    assert corners["ok low"] == pytest.approx([0.270438, 0.085935825], rel=1e-5)
    assert corners["fault high"] == pytest.approx([0.085935825, 0.270438], rel=1e-5)


def test_of_many_states_the_limiting_one_has_an_outline():
    chances = [0.1, *np.linspace(0.9, 0.4, 9)]
    model = rl.Model(["ok", "bad"], {"s": chances}, states={"bad": list("123456789")})
    scene = scene_of(model)
    assert [own.state for own in scene.outlined] == list("123459")
    assert "Only 6 of 9 states" in answers.view(scene)["notes"][-1]


def test_too_many_states_are_not_simulated():
    with pytest.raises(rl.TooLargeError, match="32 states"):
        overlays.simulated(scene_of(rl.anomaly_detection(32, [0.1, 0.8])))


def test_a_states_law_can_be_edited(visit, live):
    page = visit(f"{live('severities')}#declare=leak&pin=vertex+1")
    page.sees("#details li", "“burst” against")
    use.open_group(page, "camera")
    use.enter(page, "p if drip is true", "0.4")
    model = with_value(rl.load("severities"), "sources.camera.p.drip", 0.4)
    part = rl.exponent_region(model)["leak"]
    use.assert_shows(page, part.pareto_vertices)
    assert page.texts("#legend span")[-2:] == ["in state drip", "in state burst"]
    extents = [rl.exponent_region(model, state=u)["leak"].extent for u in ("drip", "burst")]
    upper_right = page.boxes("#drawing .state")[:, [2, 1]]
    np.testing.assert_allclose(upper_right, use.pixel_of(page, extents), atol=4)

    page.pointer(use.pixel_of(page, part.pareto_vertices[0]), "down", "up")
    page.sees("#details li", "“drip” against")
    page.sees(".policy", "while burst")
    policies = part.policies[0].policies.values()
    for text, policy in zip(page.texts(".policy .spending td.number"), policies, strict=True):
        assert float(text.split()[0]) == pytest.approx(policy.spending()[0], rel=1e-5)
    assert rl.load(use.downloaded(page, "Model")) == model
    use.tick(page, "each state")
    assert not page.reload().texts("#drawing .state")


def test_downloads_keep_the_states(visit, live):
    page = visit(f"{live('severities')}#declare=jam&list=facets&pin=facet+1")
    page.sees("#details li", "“full” against “burst”")
    before = page.text("#legend, #details")
    assert "in state partial" in use.figure_words(page)
    assert "in state partial" in use.svg_lines(use.downloaded(page, "Picture"))
    visit(use.downloaded(page, "Offline page").as_uri()).sees("#verdict-badge.good", "Verified")
    assert page.text("#legend, #details") == before


def test_the_figure_of_a_solid_takes_every_comparison_at_once(visit, live, tmp_path):
    sources = dict(zip("st", np.random.default_rng(0).uniform(0.05, 0.95, (2, 5)), strict=True))
    rl.save(rl.Model(list("abcd"), sources, states={"a": ["u", "v"]}), tmp_path / "model.toml")
    ticked = "compare=start,states,nonAdaptive,simulated"
    page = visit(f"{live(tmp_path / 'model.toml')}#set=sources.s.available=0.5&{ticked}")
    figure = use.figure_words(page)
    for words in ("starting model", "non-adaptive", "in state v", "simulated, T =", "max-min"):
        assert words in figure
