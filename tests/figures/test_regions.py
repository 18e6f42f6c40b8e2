"""What the figures draw, against closed forms and linear programs."""

import math
from functools import cache
from itertools import combinations

import matplotlib
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from matplotlib import pyplot
from mpl_toolkits.mplot3d import proj3d
from scipy.optimize import linprog
from scipy.spatial import ConvexHull

import regionlab as rl
from regionlab.figures import views
from regionlab.figures.regions import panels
from tests.figures.drawn import drawn_figure
from tests.figures.legibility import boundaries, faults, key, labels, words
from tests.reference import EXPECTED, model_path
from tests.region.plain_program import small_model

INF = math.inf
LONG = "Chronic obstructive pulmonary disease a$b_c$ stage {}"


@cache
def region_of(name, **options):
    return rl.exponent_region(rl.load(model_path(name) if "/" in name else name), **options)


def random_region(count, name="H{}"):
    chances = np.random.default_rng(count).uniform(0.1, 0.9, (4, count))
    names = [name.format(m) for m in range(count)]
    laws = {name.format(f"s{j}"): rl.Bernoulli(p) for j, p in enumerate(chances)}
    return rl.exponent_region(rl.Model(names, laws, title=name.format("") * 3), lists=False)


def with_energy(rate, norm=1, **options):
    model = rl.load("pipeline")
    budget = rl.Budget(model.budgets["energy"].cost, rate, norm)
    return rl.exponent_region(model.replace(budgets={"energy": budget}), **options)


def test_curves_pass_through_the_reference_vertices():
    figure = region_of("small/tradeoff").plot()
    expected = EXPECTED["small/tradeoff"]
    for ax, vertices, max_min in zip(
        panels(figure).values(), expected["pareto_vertices"], expected["max_min"], strict=True
    ):
        np.testing.assert_allclose(boundaries(ax)[0][1:-1], sorted(vertices), rtol=1e-8)
        (diamond,) = (line for line in ax.lines if line.get_marker() == "D")
        assert diamond.get_xydata().min() == pytest.approx(max_min, rel=1e-8)


def test_each_vertex_is_labelled_with_the_source_that_reaches_it():
    region = region_of("chernoff", unit="bits")
    ax = region["healthy"].plot()
    assert "declare healthy when viral is true error exponent (bits)" in words(ax.figure)
    labelled = {text.get_text(): text.xy for text in ax.texts if text.get_visible()}
    for source, name in enumerate(region.model.sources):
        bits = region.model.divergences([source])[0, 1:] / math.log(2)
        np.testing.assert_allclose(labelled[f"{name}: 1"], bits)


def test_labels_that_do_not_fit_become_numbers_with_a_key():
    laws = {"upstream pressure gauge": [0.5, 0.9, 0.52], "downstream flow meter": [0.5, 0.52, 0.9]}
    figure = rl.exponent_region(rl.Model.chernoff(laws)).plot()
    assert not faults(figure)
    assert {text.get_text() for text in labels(figure.axes[0])} == {"1", "2"}
    assert sorted(key(figure).values(), key=str) == [{name: 1} for name in sorted(laws)]


@pytest.mark.parametrize("name", ["machine-faults", "pipeline"])
def test_each_number_stands_at_the_vertex_that_its_column_of_the_key_reaches(name):
    region = region_of(name)
    figure, model = region.plot(), region.model
    assert not faults(figure)
    table = key(figure)
    for declared, ax in panels(figure).items():
        m, vertices = model.hypothesis_index(declared), region[declared].pareto_vertices
        assert len(labels(ax)) == len(vertices)
        for label in labels(ax):
            rates = table[label.get_text()].items()
            reached = sum(r * model.divergences([model.source_index(s)])[m] for s, r in rates)
            point = np.delete(reached, m)
            assert np.abs(vertices - point).max(axis=1).min() < 2e-3
            drawn = proj3d.proj_transform(*point, ax.get_proj())[:2] if len(point) == 3 else point
            np.testing.assert_allclose(label.xy, drawn, rtol=3e-3, atol=3e-4)


@pytest.mark.parametrize(("count", "layout"), [(3, "constrained"), (3, None), (4, None)])
def test_a_key_finds_room_under_the_users_axes(count, layout):
    figure, ax = pyplot.subplots(figsize=(5, 5), layout=layout)
    random_region(count, LONG).subregions[0].plot(ax=ax)
    assert key(figure)
    assert not faults(figure)


def test_the_papers_notation_has_bare_indices_for_default_names():
    ax = region_of("small/tradeoff")["H0"].plot(notation="paper")
    assert (ax.get_xlabel(), ax.get_ylabel()) == ("$e_{0|1}$ (nats)", "$e_{0|2}$ (nats)")
    by_truth = rl.truth_region(region_of("small/tradeoff")).plot(notation="paper")
    assert by_truth.get_zlabel() == "$g_{2}$ (nats)"


def test_long_names_are_numbered_and_spelt_out_once():
    shown = " ".join(words(random_region(3, LONG).plot(notation="paper", title="")))
    assert "$e_{0|1}$" in shown
    assert all(f"H{m}: {LONG.format(m)}" in shown.replace("\\", "") for m in range(3))


def test_a_bare_figure_leaves_its_words_to_the_caption():
    figure = region_of("machine-faults").plot(
        declared="normal", axes=["bearing", "misfeed"], bare=True
    )
    shown = " ".join(words(figure))
    assert "declare normal when bearing is true" in shown
    for phrase in ("Machine faults", "Declare normal", "Projection", "Max-min", "Assumption 1"):
        assert phrase in figure.get_label()
        assert phrase not in shown


def test_two_hypotheses_give_one_rectangle():
    (ax,) = region_of("small/binary").plot().axes
    width, height = EXPECTED["small/binary"]["max_min"]
    np.testing.assert_allclose(boundaries(ax)[0], [[0, height], [width, height], [width, 0]])
    assert ax.get_xlabel().startswith("declare H0 when H1")


@given(st.lists(st.tuples(*[st.integers(1, 4)] * 3), min_size=1, max_size=8), st.booleans())
def test_faces_are_whole_and_in_order(points, is_skewed):
    """Small integers make many coplanar points. Misordered corners would lose area."""
    scale = np.array([1e-10, 1, 1e5] if is_skewed else [1, 1, 1])
    solid = rl.Polytope.from_points(np.array(points) * scale)
    corners = solid.vertices / scale
    hull = ConvexHull(corners)
    outward = hull.equations[:, :3].min(axis=1) > -1e-9
    rings = views.faces(solid)
    assert len(rings) == len(np.unique(hull.equations[outward].round(7) + 0.0, axis=0))

    def area(ring):
        return np.linalg.norm(np.cross(corners[ring], corners[np.roll(ring, 1)]).sum(axis=0)) / 2

    assert sum(map(area, rings)) == pytest.approx(sum(map(area, hull.simplices[outward])))


@pytest.mark.parametrize("hold", [None, "max-min", 0.2, {"finch": 0.6}])
def test_cells_are_the_projections_or_slices_that_they_claim_to_be(hold):
    part = region_of("raters")["wren"]
    ax = part.plot(hold=hold, pairs=True)
    held = hold if isinstance(hold, dict) else {}
    level = part.max_min if hold == "max-min" else 0.2 if hold == 0.2 else 0
    pairs = list(combinations([truth for truth in part.axes if truth not in held], 2))
    for cell, pair in zip(ax.child_axes, pairs, strict=True):
        floors = [0 if truth in pair else held.get(truth, level) for truth in part.axes]
        weights = [{pair[0]: 2, pair[1]: 3}.get(truth, 0) for truth in part.axes]
        bounds = [(floor, None) for floor in floors]
        best = -linprog(np.negative(weights), part.normals, part.offsets, bounds=bounds).fun
        assert (boundaries(cell)[0] @ [2, 3]).max() == pytest.approx(best)
    assert ax.texts[0].get_text().startswith("Slices" if hold else "Projections")


def test_a_slice_that_misses_is_said_to_be_empty():
    ax = region_of("raters")["wren"].plot(axes=["robin", "thrush"], hold={"finch": 9})
    assert not boundaries(ax)
    assert "It is empty." in ax.texts[0].get_text()


def test_bounds_enclose_the_exact_region():
    model = small_model(0, sources=8)
    rough, exact = rl.exponent_region(model, tolerance=0.1), rl.exponent_region(model)
    ax = rough["H0"].plot()
    outer, inner = (rl.Polytope.from_points(line.get_xydata()) for line in ax.lines[:2])
    assert all(map(outer.contains, exact["H0"].pareto_vertices))
    assert all(map(exact["H0"].contains, inner.pareto_vertices))
    assert not all(map(inner.contains, exact["H0"].pareto_vertices))
    assert "outer bound" in words(ax.figure)


def test_tiny_exponents_keep_their_values_and_put_the_power_in_the_label():
    part = region_of("hard/faint")["H0"]
    ax = part.plot()
    assert ax.get_xlabel().endswith("(10⁻¹⁰ nats)")
    assert ax.xaxis.get_major_formatter()(2e-10) == "2"
    assert part.polytope.extent[0] < ax.get_xlim()[1] < 2 * part.polytope.extent[0]


def test_unbounded_and_flat_axes_are_named():
    tables = [
        [[0, 0, 2, INF], [0, 0, 2, INF], [INF, INF, 0, INF], [1e-10, 1e-10, 1e5, 0]],
        [[0, 0, 3, 1], [0, 0, 3, 1], [1, 1, 0, 1], [2e-10, 2e-10, 1, 0]],
    ]
    figure = rl.exponent_region(rl.Model.from_divergences(tables)).plot()
    shown = " ".join(words(figure))
    for phrase in ("Unbounded against H3.", "Always 0 against H0.", "against H0, H1, H3.", "∞"):
        assert phrase in shown
    assert not faults(figure)


def test_overlays_match_axes_by_name():
    model = rl.load("chernoff")
    tables = dict(zip(model.sources, model.source_divergences[:, ::-1, ::-1], strict=True))
    mirrored = rl.Model.from_divergences(tables, hypotheses=model.hypotheses[::-1])
    figure = rl.plot_region({"a": rl.exponent_region(model), "_b": rl.exponent_region(mirrored)})
    np.testing.assert_allclose(*boundaries(panels(figure)["healthy"]))
    assert {"a", "_b"} <= set(words(figure))
    ax = rl.exponent_region(model)["healthy"].plot()
    rl.exponent_region(mirrored)["healthy"].plot(ax=ax)
    np.testing.assert_allclose(*boundaries(ax))
    with pytest.raises(rl.InputError, match="different axes"):
        rl.exponent_region(model)["viral"].plot(ax=ax)
    ax.clear()
    rl.exponent_region(model)["viral"].plot(ax=ax)
    assert len(boundaries(ax)) == 1


def test_a_second_call_adds_to_the_users_axes():
    before = dict(matplotlib.rcParams)
    _, ax = pyplot.subplots()
    large, small = with_energy(2)["ok"], with_energy(0.5)["ok"]
    assert large.plot(ax=ax, label="large") is ax
    small.plot(ax=ax, label="small")
    assert ax.get_xlim()[1] > large.polytope.extent[0]
    assert len({line.get_color() for line in ax.lines}) == 2
    assert [text.get_text() for text in ax.get_legend().get_texts()] == ["large", "small"]
    assert dict(matplotlib.rcParams) == before


@pytest.mark.parametrize("rates", [(0, 0.1), (0.1, 0)])
def test_a_flat_region_leaves_the_scale_to_the_other(rates):
    _, ax = pyplot.subplots()
    for rate in rates:
        with_energy(rate)["ok"].plot(ax=ax)
    assert 1 < ax.get_xlim()[1] / with_energy(0.1)["ok"].polytope.extent[0] < 1.5
    assert len(ax.get_xticks()) > 2


def test_solids_go_into_either_kind_of_axes():
    figure = pyplot.figure(figsize=(7, 3.5), layout="constrained")
    plain, solid = figure.add_subplot(121), figure.add_subplot(122, projection="3d")
    assert region_of("machine-faults")["normal"].plot(ax=plain).name == "3d"
    assert region_of("raters")["wren"].plot(ax=solid) is solid
    assert any("Projection" in text for text in words(figure))
    with pytest.raises(rl.InputError, match="three axes"):
        region_of("chernoff")["viral"].plot(ax=pyplot.figure().add_subplot(projection="3d"))


FIGURES = {
    "priority policies": lambda: region_of("ladder/fleet-m3").plot(),
    "mixed scales": lambda: region_of("hard/mixed-scales").plot(),
    "long names, M = 3": lambda: random_region(3, LONG).plot(),
    "long names, M = 4": lambda: random_region(4, LONG).plot(),
    "long names, M = 5": lambda: random_region(5, LONG).plot(
        declared=[LONG.format(m) for m in (0, 4)]
    ),
    "small exponents in a solid": lambda: rl.exponent_region(
        rl.load("machine-faults").with_budgets(total=0.15)
    ).plot(declared=["normal", "bearing"]),
    "symbols on a solid": lambda: (
        region_of("machine-faults")["normal"].plot(notation="paper").figure
    ),
    "sharpest pairs": lambda: random_region(12).plot(declared=["H0", "H5"]),
    "twenty nested": lambda: rl.plot_region({f"r = {r}": with_energy(r / 8) for r in range(20)}),
}


@pytest.mark.parametrize("case", FIGURES)
def test_no_text_is_clipped_or_collides(case):
    assert not faults(FIGURES[case]())


@pytest.mark.parametrize("seed", [1, 3, 4, 8, 13, 14, 98, 262])
def test_figures_of_drawn_models_are_legible(seed):
    """benchmarks/legibility.py draws hundreds."""
    assert not faults(drawn_figure(seed))


def test_the_measurement_finds_faults():
    figure = pyplot.figure()
    figure.text(0.5, 0.5, "one")
    figure.text(0.51, 0.5, "two", rotation=30)
    figure.text(0.99, 0.1, "three")
    ax = figure.add_axes((0.1, 0.7, 0.8, 0.2), xticks=[], yticks=[])
    ax.plot([0, 1], [0, 1])
    ax.annotate("4", (0.5, 0.5), ha="center", va="center")
    assert faults(figure) == ["three", ("one", "two"), "on an edge: 4"]


def test_names_stay_text(tmp_path):
    with matplotlib.rc_context({"svg.fonttype": "none"}):
        rl.save_figure(random_region(3, r"$\no_{}$").subregions[0].plot(), tmp_path / "names.svg")
    assert r"Declare $\no_0$" in (tmp_path / "names.svg").read_text()


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"declared": "wern"}, "Did you mean 'wren'"),
        ({"axes": ["robin", "robin"]}, "robin"),
        ({"declared": "wren", "axes": ["wren"]}, "no axis is left"),
        ({"axes": ["robin", "finch"], "hold": {"robin": 0.1}}, "both an axis and held"),
        ({"hold": -1}, "slice"),
    ],
)
def test_bad_options_are_named(options, message):
    with pytest.raises(rl.InputError, match=message):
        region_of("raters").plot(**options)


def test_units_are_never_mixed():
    with pytest.raises(rl.InputError, match="one unit"):
        rl.plot_region({"a": with_energy(1), "b": with_energy(1, unit="bits")})
