"""The offline page, opened as a file and driven by mouse, keys and touch."""

import math
import re
from pathlib import Path

import numpy as np
import pytest

import regionlab as rl
from regionlab.explorer import gathering
from regionlab.model.parameters import with_value
from tests.explorer import browsing as use
from tests.explorer.browsers import LAPTOP, PHONE, until
from tests.explorer.browsing import FAULTS, MACHINE, PIPELINE, is_within, pixel_of, press, rows

OK = rl.exponent_region(PIPELINE)["ok"]
TITLE = "#details-title"

# Where each of these texts begins on screen, within the element.
LEFT_EDGES = """([element], texts) => texts.map((text) => {
  const walker = document.createTreeWalker(element, NodeFilter.SHOW_TEXT);
  while (walker.nextNode() && !walker.currentNode.data.includes(text));
  const range = new Range(), start = walker.currentNode.data.indexOf(text);
  range.setStart(walker.currentNode, start);
  range.setEnd(walker.currentNode, start + text.length);
  return range.getBoundingClientRect().left;
})"""
# The words of ordinary length that are broken over two lines.
BROKEN_WORDS = """(cells) => cells.flatMap(({ firstChild: node }) =>
  [...(node?.data ?? "").matchAll(/\\b[a-z]{2,16}\\b/gi)].filter((word) => {
    const range = new Range();
    range.setStart(node, word.index);
    range.setEnd(node, word.index + word[0].length);
    return new Set([...range.getClientRects()].map(({ top }) => top)).size > 1;
  }).map(String))"""


@pytest.fixture
def machine(written):
    return written("machine-faults", "axes")


def shares(page, table):
    return {tuple(row[:-1]): float(row[-1][:-1]) / 100 for row in rows(page, table)}


def test_an_address_with_what_the_page_lacks_keeps_the_rest(visit, pipeline):
    page = visit(f"{pipeline}#declare=jam&set=budgets.energy.rate=1.23&off=camera&slice=max-min")
    page.sees("#notice", "rate=1.23")
    page.sees("#notice", "off=camera")
    use.assert_shows(page, rl.exponent_region(PIPELINE)["jam"].pareto_vertices)


def test_no_proof_is_claimed_with_no_energy(visit, pipeline):
    page = visit(pipeline)
    assert use.slide(page, "energy per slot", 0) == 0
    premises = rl.exponent_region(with_value(PIPELINE, "budgets.energy.rate", 0)).premises
    assert page.texts("#conditions p") == [premises.caveats[0].text, *premises.what_holds]
    page.sees("#verdict-badge", "No proof")
    assert "verified" not in page.text("body").lower()


def test_resetting_the_view_shows_the_whole_region(visit, pipeline):
    page = visit(pipeline)
    whole = page.middles(".region .vertex")
    press(page, "Zoom in")
    zoomed = page.middles(".region .vertex")
    assert not np.allclose(zoomed, whole, atol=5)
    np.testing.assert_allclose(page.reload().middles(".region .vertex"), zoomed, atol=0.1)
    for target in ("#home", "#plot"):
        press(page, "Zoom in")
        page.pointer(page.reach(target), *["down", "up"] * 2)
        np.testing.assert_allclose(page.settled().middles(".region .vertex"), whole, atol=0.1)


def test_a_pinned_vertex_stays(visit, pipeline):
    page, vertices = visit(pipeline), OK.pareto_vertices
    page.pointer(
        pixel_of(page, vertices[0]), "down", "up", pixel_of(page, vertices[:2].mean(axis=0))
    )
    page.sees("#readout", "Facet")
    page.sees(TITLE, "Vertex 1")
    page.pointer(page.reach(TITLE))
    page.sees("#list [aria-selected=true]", f"{vertices[0, 0]:.6g}")
    page.keys("Escape")
    page.sees(TITLE, "Max-min point")


def test_the_keyboard_reaches_vertices_and_facets(visit, pipeline):
    page = visit(pipeline)
    page.on("#list-facets", "([button]) => button.focus()")
    page.keys("Tab", "End", "Enter")
    page.sees(TITLE, "Vertex 3")
    marked = page.middles("#highlights .pinned")[0]
    np.testing.assert_allclose(marked, pixel_of(page, OK.pareto_vertices[2]), atol=1)
    page.keys("Shift+Tab", "Shift+Tab", "Enter", "Tab", "Down", "Enter")
    page.sees(TITLE, "Facet 2")
    (a, b), limit = OK.normals[1], OK.offsets[1]
    page.sees("#details b", f"{a:.6g} e(ok|leak) + {b:.6g} e(ok|jam) ≤ {limit:.6g}")


def test_any_point_is_read_as_chances_at_the_chosen_horizon(visit, pipeline):
    page = visit(pipeline)
    use.write(page, "Chances after", "30")
    page.pointer(pixel_of(page, [0.1, 0.3]))
    page.sees(TITLE, "Within reach")
    odds = [float(chance[5:].replace(",", "")) for _, _, chance in rows(page, "#details")]
    assert odds == pytest.approx([math.exp(3), math.exp(9)], rel=0.06)
    page.pointer(pixel_of(page, [0.45, 0.45]))
    page.sees(TITLE, "Out of reach")


def test_a_newcomer_reads_the_finding_first_and_each_term(visit, pipeline):
    page = visit(pipeline)
    page.sees("#headline", "forces a trade-off")
    assert page.boxes("#headline")[0, 1] < page.boxes("main")[0, 1]
    slots = float(re.search(r"every (\S+) more slots", page.text("#detail"))[1])
    assert 1 <= slots * OK.max_min / math.log(10) < 1.02
    for term in ("(time step)", "policy: a rule", "max-min point: the", "After T", "e(a|b)"):
        assert is_within(page.boxes(f"main p | {term}"), np.array([0, 0, *LAPTOP]))


def test_a_tapped_vertex_stays_in_view_on_a_phone(visit, pipeline):
    page = visit(pipeline, PHONE)
    assert is_within(page.boxes("#plot, .field:first-child [type=range]"), np.array([0, 0, *PHONE]))
    for number, (x, y) in enumerate(pixel_of(page, OK.pareto_vertices), start=1):
        use.tap(page, [x + 9 * math.cos(2 * number), y + 9 * math.sin(2 * number)])
        page.sees("#readout", f"Vertex {number}")
        left, top, right, bottom = page.boxes("#readout")[0]
        assert not (left - 9 < x < right + 9 and top - 9 < y < bottom + 9)
    use.swipe(page, page.reach("#plot"), page.reach("#plot") - [0, 150])
    until(lambda: page.run("() => scrollY > 50"))


def test_numbers_are_rounded_once_and_kept_apart(visit, pipeline, written):
    page = visit(f"{pipeline}#declare=leak")
    assert max(cells[2] for cells in rows(page, "#list")) == "0.46741"
    vertices = use.listed_vertices(visit(written(FAULTS / "rounded-front.toml")))
    assert len(np.unique(vertices, axis=0)) == len(vertices) > 1


def test_a_frame_in_a_notebook_works_with_no_address(visit, pipeline, tmp_path):
    page, text = visit(pipeline), Path(pipeline.removeprefix("file://")).read_text("utf-8")
    (tmp_path / "notebook.html").write_text(
        f"<meta charset=utf-8>{rl.Page(text, ())._repr_html_()}", "utf-8"
    )
    page.go((tmp_path / "notebook.html").as_uri())
    page.run("() => frames[0].document.querySelector('#declared button:last-child').click()")
    until(
        lambda: (
            "“jam”" in page.run("() => frames[0].document.querySelector('#headline').textContent")
        )
    )
    assert "#" not in page.address


def test_a_solid_is_closed_from_behind(visit, machine, exported):
    page = visit(machine)
    use.assert_shows(page, exported(MACHINE, "normal")["pareto_vertices"])
    start = page.reach("#plot")
    assert not page.texts(".face.wall")
    use.drag(page, start - [150, -50], np.add(start, [150, -50]))
    # The three walls meet at the origin, and pointing at one finds an exponent of 0.
    paths = page.settled().attributes(".face.wall", "d")
    assert len(paths) == 3
    assert len(set.intersection(*(set(re.findall(r"[\d.]+,[\d.]+", d)) for d in paths))) == 1
    page.pointer(page.middles(".face.wall")[0])
    page.sees(TITLE, "Within reach")
    assert "0" in [exponent for _, exponent, _ in rows(page, "#details")]


def test_a_point_on_a_solid_lies_on_its_facet(visit, machine):
    page, part = visit(machine), rl.exponent_region(MACHINE)["normal"]
    page.pointer(page.middles("#drawing .max-min")[0] + 25)
    page.sees(TITLE, "Facet")
    point = [float(exponent) for _, exponent, _ in rows(page, "#details")]
    facet = int(page.text(TITLE).split()[1]) - 1
    assert part.normals[facet] @ point == pytest.approx(part.offsets[facet], rel=5e-3)


def test_choosing_axes_gives_the_projection(visit, machine, exported):
    page = visit(machine).choose("select | z axis", "none").choose("select | y axis", "misfeed")
    flags = ["--declared", "normal", "--axes", "bearing,misfeed"]
    vertices = exported(MACHINE, "normal", *flags)["pareto_vertices"]
    use.assert_shows(page, vertices)
    page.sees("#notes", "A projection")
    page.pointer(
        pixel_of(page.choose("select | x axis", "misfeed"), vertices[0][::-1]), "down", "up"
    )
    page.sees(TITLE, "Vertex 1")
    page.sees("#details", "It also gives")


def test_no_chance_is_shown_past_the_last_reading(visit, written):
    page = visit(written(FAULTS / "once.toml", "verdict"))
    page.pointer(page.middles(".region .vertex")[0])
    page.sees("#readout", "Vertex 1")
    assert not re.search(r"1 in |times rarer|exp\(", page.text("body"))
    page.sees("#caveats .badge", "Each slot is a fresh case")
    page.sees("#verdict-badge:not(.good)", "Verified, with caveats")
    page.sees("#horizon-note", "up to 1 only")


def test_the_max_min_point_is_explained_in_a_projection(visit, written, monkeypatch):
    monkeypatch.setattr(gathering, "_choices_of_axes", lambda _: [gathering.State(2, (0, 3))])
    page = visit(f"{written('raters', 'axes')}#declare=finch&x=wren&y=thrush")
    assert "the best balance" not in page.text("#legend")
    page.sees("#details", "That counts the exponents that are not drawn")
    exponents = [float(exponent) for _, exponent, _ in rows(page, "#details")]
    assert exponents == pytest.approx(
        rl.optimize(rl.load("raters")).exponents[2, [0, 3, 1, 4]], rel=1e-5
    )


def test_long_names_can_be_told_apart(visit, written):
    page = visit(written(FAULTS / "long-names.toml"))
    telling = ["inner race", "outer race", "cavitation"]
    for place in ("#lower-title span", "#axes :checked"):
        texts = page.texts(place)
        assert [part in text for part, text in zip(telling, texts, strict=True)] == [True] * 3
    assert len(set(page.texts("#declared button"))) == 4


@pytest.mark.parametrize(("name", "size"), [("long-names-4", LAPTOP), ("long-names-3", PHONE)])
def test_long_names_leave_the_policy_the_facets_and_the_svg_legible(visit, written, name, size):
    model = rl.load(FAULTS / f"{name}.toml")
    page = visit(f"{written(FAULTS / f'{name}.toml')}#pin=vertex+1&list=facets", size)
    page.sees(".rules")
    left, _, right, _ = page.boxes("#inspector")[0]
    assert is_within(page.boxes("#inspector :is(th, td)"), np.array([left, -np.inf, right, np.inf]))
    assert not page.on("#inspector :is(th, td)", BROKEN_WORDS)
    assert max(len(text) for text in page.texts("#list td, .rules td")) < 60

    picture = use.downloaded(page, "Picture")
    for words in (model.title, *model.hypotheses):
        assert words in " ".join(use.svg_lines(picture))
    page.go(picture.as_uri())
    assert is_within(page.boxes("text"), page.boxes(":root")[0])


def test_a_vertex_shows_its_whole_policy_and_how_much_it_idles(visit, written, exported):
    model = rl.load(FAULTS / "five-flaky.toml")
    page, part = visit(written(model)), exported(model, "ok")
    page.pointer(pixel_of(page, part["pareto_vertices"][2]))
    page.sees(".rules")
    policy = {
        (", ".join(rule["available"]), " + ".join(rule["select"])): rule["frequency"]
        for rule in part["policies"][2]
    }
    idle = 1 - sum(policy.values())
    assert len(policy) > 20
    assert shares(page, ".rules") == pytest.approx(
        policy | {("otherwise", "nothing"): idle}, rel=5e-3
    )
    assert shares(page, ".reads")["nothing: it idles",] == pytest.approx(idle, rel=5e-3)


def test_a_curved_budget_shows_the_spending_and_its_norm(visit, written):
    page = visit(f"{written(FAULTS / 'curved.toml', tolerance=0.01)}#pin=vertex+2")
    page.sees(".spending")
    costs = rl.load(FAULTS / "curved.toml").budgets["energy"].cost
    spent = [costs.get(source, 0) * share for (source,), share in shares(page, ".reads").items()]
    spending = dict(rows(page, ".spending"))
    assert float(spending["energy, in all"]) == pytest.approx(sum(spent), rel=5e-3)
    norm, rate = map(float, spending["energy, its 2-norm over the sources"].split(" of "))
    assert [norm, rate] == pytest.approx([np.linalg.norm(spent), 1.2], rel=5e-3)


def test_an_unbounded_axis_turns_flat_with_no_money(visit, written):
    page = visit(f"{written(FAULTS / 'alarm.toml', stops=(0,))}#declare=leak")
    page.sees("#notes", "Unbounded")
    use.slide(page, "money per slot", 0)
    page.sees("#notes", "Flat")
    assert not re.search("bounded|no limit", page.text("main"))


@pytest.mark.parametrize(
    ("name", "marks"), [("unbounded-budget", ["0", "∞"]), ("flat-axis-budget", ["0"])]
)
def test_simulated_tests_leave_an_axis_its_meaning(visit, written, name, marks):
    page = visit(written(FAULTS / f"{name}.toml", simulate=True))
    assert list(use.ticks(page, "x")) == marks
    use.tick(page, "Simulated")
    assert list(use.ticks(page, "x")) == marks
    runs = page.middles("#drawing .run")
    assert len(runs) == 3
    np.testing.assert_allclose(runs[:, 0], use.ticks(page, "x")[marks[-1]], atol=1)
    left, right = use.ticks(page, "x")["0"], page.boxes("#plot")[0, 2]
    assert is_within(page.boxes("#drawing .horizon"), np.array([left, 0, right, np.inf]))


def test_right_to_left_names_keep_their_places(visit, written):
    model = rl.load(FAULTS / "hebrew.toml")
    page = visit(written(model))
    for place in ("#lower-title", "#list thead"):
        declared, truth = page.on(place, LEFT_EDGES, model.hypotheses[:2])
        assert declared < truth


def test_odd_names_are_shown_whole_as_text_and_fit_in_an_address(visit, written):
    model, title = rl.load(FAULTS / "odd-names.toml"), "</title></script><img src=x> ${title}"
    page = visit(written(model.replace(title=title), "axes"), PHONE)
    assert page.run("() => document.title") == page.text("h1") == title
    assert not page.texts("img, #declared b")
    for name, text in zip(model.hypotheses[1:], page.texts("#lower-title span"), strict=True):
        assert name in text
    assert is_within(page.boxes("#lower-title span"), page.boxes("main")[0])
    assert page.run("() => document.documentElement.scrollWidth") <= PHONE[0]
    page.choose("select | x axis", model.hypotheses[3]).click("#declared button:nth-child(2)")
    before = page.settled().text(".axis-title, #list")
    assert page.reload().text(".axis-title, #list") == before
    assert not len(page.boxes("#notice"))


def test_two_hypotheses_give_the_rectangle(visit, written):
    page = visit(written(rl.Model.from_divergences([[[0, 0.5], [0.2, 0]]])))
    use.assert_shows(page, [[0.5, 0.2]])
    corners = pixel_of(page, [[0, 0.2], [0.5, 0]]).ravel()
    np.testing.assert_allclose(page.boxes(".region .area")[0], corners, atol=1)


def test_measured_and_guaranteed_points_are_told_apart(visit, written, tmp_path):
    # Whether an estimate is reliable is the simulator's affair, so all but one are marked so.
    address = written("chernoff", simulate=True)
    text = Path(address.removeprefix("file://")).read_text(encoding="utf-8")
    reliable = re.sub(r'(?<=measured\\":)\[.*?\]', "[true,true]", text)
    marked = reliable.replace(r"measured\":[true,true]", r"measured\":[true,false]", 1)
    (tmp_path / "page.html").write_text(marked, encoding="utf-8")
    page = visit(f"{(tmp_path / 'page.html').as_uri()}#compare=simulated")
    assert re.search("measured.*only guaranteed", page.text("#legend"), re.DOTALL)
    page.pointer(page.middles("#drawing .run[fill=white]")[0])
    page.sees(TITLE, "Simulated test")
    assert [source for *_, source in rows(page, "#details")] == ["measured", "guaranteed"]


def test_a_fitted_model_says_that_its_laws_are_estimates(visit, written):
    fitted = rl.fit(FAULTS.parent / "tables" / "null-class.csv", label="state", replicates=0).model
    page = visit(written(fitted, "verdict"))
    caveats = rl.exponent_region(fitted, lists=False).premises.caveats
    assert page.texts("#caveats button") == [caveat.label for caveat in caveats]
    page.sees("#caveats .badge", "The laws are estimates")
    page.sees("#verdict-badge:not(.good)", "Verified, with caveats")


def test_a_slow_verdict_leaves_every_hypothesis_in_the_page(visit, tmp_path, monkeypatch):
    def timed(job):
        return job(), 100 if "verdict" in job.args else 0.01

    monkeypatch.setattr(gathering, "timed", timed)
    rl.explore(PIPELINE, time_limit=50).save(tmp_path / "page.html")
    page = visit((tmp_path / "page.html").as_uri())
    page.sees("#left-out", "time ran out")
    assert page.values("#declared button", "disabled") == [False] * 3
