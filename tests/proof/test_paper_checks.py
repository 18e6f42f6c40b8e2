"""V_c by cddlib, and Theorem 1's program in CVXPY: each is really used, and each can say no."""

from dataclasses import replace

import numpy as np
import pytest
from matplotlib import pyplot

import regionlab as rl
from regionlab.geometry import enumeration
from regionlab.programs import theorem1
from regionlab.proof import paper_checks
from tests.figures.legibility import faults, words
from tests.reference import model_path


def text(result):
    return " ".join(str(result).split())


@pytest.mark.parametrize(
    ("example", "count"),
    {
        "anomaly-search": 11,
        "chernoff": 3,
        "machine-faults": 560,
        "microphones": 55,
        "pipeline": 1056,
    }.items(),
)
def test_cddlib_lists_v_c_of_the_examples_and_cvxpy_meets_every_facet(example, count):
    result = rl.verify(rl.load(example))
    document = result.to_json()
    assert document["proposition_1"] == {
        "holds": True,
        "listed_by": "cddlib",
        "vertex_count": count,
    }
    facets = sum(row["facet_orbit_count"] or row["facet_count"] for row in document["regions"])
    assert document["cvxpy"] == {
        "solves": facets,
        "directions": facets,
        "largest_difference": pytest.approx(0, abs=1e-12),
    }
    assert text(result).startswith("Verified. Proposition 1 holds")
    assert f"C has {count:,} vertices, and {document['vertices_that_matter']} of them" in text(
        result
    )
    assert "listed by cddlib" in text(result)


def test_what_is_out_of_reach_is_said_and_not_claimed():
    result = rl.verify(rl.load(model_path("ladder/fleet-m3")), declared="H0", tolerance=0.01)
    assert result.verified
    assert (result.to_json()["proposition_1"], result.to_json()["cvxpy"]) == (None, None)
    assert "Proposition 1 holds" not in text(result)
    assert "What is proved instead" in text(result) and "too large to expand" in text(result)
    with pytest.raises(rl.InputError, match="V_c was not listed"):
        result.plot()


GARBAGE = {
    "nothing": lambda supports: [],
    "one lost": lambda supports: supports[1:],
    "one twice": lambda supports: [*supports, supports[0]],
    "shifted": lambda supports: [frozenset(k + 1 for k in support) for support in supports],
    "no list": lambda supports: None,
}


@pytest.mark.parametrize("damage", GARBAGE)
def test_garbage_from_cddlib_is_never_passed_as_its_list(monkeypatch, damage):
    honest = enumeration._cddlib_supports
    monkeypatch.setattr(enumeration, "_cddlib_supports", lambda *a: GARBAGE[damage](honest(*a)))
    model = rl.load("microphones")
    result = rl.verify(model, declared=model.hypotheses[0])
    expected = {"holds": True, "listed_by": "exact walk", "vertex_count": 55}
    assert result.to_json()["proposition_1"] == expected
    assert "listed by the exact walk" in text(result) and "listed by cddlib" not in text(result)


@pytest.mark.parametrize(
    "damage",
    [lambda vertices: vertices[:-1], lambda vertices: (*vertices, {0: 1, 1: 1})],
    ids=["a vertex is lost", "a point outside is added"],
)
def test_a_damaged_v_c_makes_the_answer_no(monkeypatch, damage):
    def damaged(*arguments):
        listed = honest(*arguments)
        return replace(listed, vertices=damage(listed.vertices))

    honest = paper_checks.constraint_vertices
    monkeypatch.setattr(paper_checks, "constraint_vertices", damaged)
    result = rl.verify(rl.load("chernoff"))
    assert result.proof and not result.verified
    assert result.to_json()["proposition_1"]["holds"] is False
    assert "The hull of V_c's images and the traced region differ" in text(result)


DAMAGED_PROGRAMS = {
    "budgets": lambda honest: lambda rows, usage, r: honest(rows, usage, 1.00001 * r),
    "availability": lambda honest: lambda coordinates, beta: honest(coordinates, 0.999 * beta),
    "best_exponents": lambda honest: lambda *given: 0.99999 * honest(*given),
    "sub_region": lambda honest: lambda e, e_star: honest(e, e_star)[:1],
}


@pytest.mark.parametrize("function", DAMAGED_PROGRAMS)
def test_a_damaged_program_makes_the_answer_no(monkeypatch, function):
    monkeypatch.setattr(theorem1, function, DAMAGED_PROGRAMS[function](getattr(theorem1, function)))
    result = rl.verify(rl.load("pipeline"), declared="ok", max_vertices=0)
    [reason] = result.reasons
    assert result.proof and "CVXPY" in reason


def test_both_checks_take_added_constraints_and_views():
    model = rl.load("microphones")
    fair = rl.verify(model, constraints=lambda c: [c.usage[0] == c.usage[1], c.usage[0] >= 0.1])
    assert fair.verified and fair.enumeration.holds and fair.program.solves > 0
    faults_model, view = (
        rl.load("machine-faults"),
        {"declared": "bearing", "axes": ["normal", "overheat"]},
    )
    assert rl.verify(faults_model, **view).enumeration.holds
    sliced = rl.verify(faults_model, **view, hold={"misfeed": 0.4})
    assert sliced.verified and sliced.enumeration is None
    assert sliced.program.solves == sliced.sub_regions()[0]["facet_count"]


def test_many_facets_are_sampled_and_the_sample_is_stated(monkeypatch):
    monkeypatch.setattr(paper_checks, "WORK", 3000)
    result = rl.verify(rl.load("raters"), declared="wren")
    assert (result.program.solves, result.program.directions) == (5, 31)
    assert "along 5 of the 31 facets' normals, drawn with seed 0" in text(result)


def marked(ax, gid):
    [line] = [line for line in ax.lines if line.get_gid() == gid]
    return line.get_xydata()


def test_the_figure_shows_every_image_in_the_regions_unit():
    region = rl.exponent_region(rl.load("chernoff"), unit="bits")
    figure = rl.verify(region).plot(declared="bacterial")
    ax, model = rl.panels(figure)["bacterial"], region.model
    images = [[0, 0], *(model.divergences([s])[2, :2] / np.log(2) for s in model.sources)]
    np.testing.assert_allclose(marked(ax, "images"), np.unique(images, axis=0))
    np.testing.assert_allclose(marked(ax, "matter"), region["bacterial"].pareto_vertices)
    pyplot.close(figure)


@pytest.mark.parametrize("count", [2, 4, 5, 8])
def test_the_figure_is_legible_for_any_number_of_axes(count):
    chances = np.random.default_rng(count).uniform(0.1, 0.9, (3, count))
    figure = rl.verify(rl.Model.chernoff([*map(rl.Bernoulli, chances)]), declared="H1").plot()
    assert faults(figure) == []
    assert any("Proposition 1 holds. C has 4 vertices" in line for line in words(figure))
    pyplot.close(figure)
