"""Two regions compared, against Theorem 1 as a plain linear program and against closed forms."""

import json
import math

import cvxpy as cp
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.optimize import linprog

import regionlab as rl
from regionlab.region.containment import least_factor
from regionlab.region.outcome import Outcome, Status
from tests.figures.legibility import faults, words
from tests.reference import model_path
from tests.region.plain_program import plain_optimum, small_model

INF = math.inf


def divergence(p, q):
    return p * math.log(p / q) + (1 - p) * math.log((1 - p) / (1 - q))


def reversed_model(model):
    tables = dict(zip(model.sources, model.source_divergences[:, ::-1, ::-1], strict=True))
    return rl.Model.from_divergences(tables, hypotheses=model.hypotheses[::-1])


def search(cells, probes, sharper=()):
    """Clearing a normal cell tells more than probing the odd one, so the rivals trade off."""
    names = [f"c{k}" for k in range(cells)]
    laws = {
        f"s{j}": rl.Bernoulli(np.where(np.arange(cells) == j, 0.01 - 0.005 * (j in sharper), 0.5))
        for j in range(cells)
    }
    return rl.Model(names, laws, max_sources=probes)


@pytest.mark.parametrize("seed", range(2))
def test_factors_and_witnesses_agree_with_a_plain_program(seed):
    models = small_model(seed, 3 + seed % 2), small_model(seed + 10, 3 + seed % 2, sources=3)
    for m, part in enumerate(rl.compare_regions(*models)):
        for (holder, other), own, factor, witness in (
            (models, part.first, part.factor, part.witness),
            (models[::-1], part.second, part.reverse_factor, part.reverse_witness),
        ):
            ratios = [plain_optimum(other, m, n) / plain_optimum(holder, m, n) for n in own.normals]
            assert factor == pytest.approx(max(ratios), rel=1e-8)
            assert plain_optimum(other, m, floors=[*witness * (1 - 1e-8)]) is not None
            assert plain_optimum(holder, m, floors=[*witness / factor * (1 + 1e-6)]) is None


POINTS = st.lists(st.tuples(*[st.integers(0, 3)] * 3), min_size=1, max_size=5)


@given(POINTS, POINTS)
def test_polytopes_with_ties_and_flat_axes(first, second):
    def gauge(points, point):
        found = linprog(np.ones(len(points)), -np.transpose(points), np.negative(point))
        return found.fun if found.success else INF

    factor = max(gauge(first, point) for point in second)
    reverse = max(gauge(second, point) for point in first)
    a, b = rl.Polytope.from_points(first), rl.Polytope.from_points(second)
    result = rl.compare_regions(a, b)
    assert (result.factor, result.reverse_factor) == pytest.approx((factor, reverse))
    inside, around = reverse < 1 + 1e-7, factor < 1 + 1e-7
    assert (a <= b, a >= b, a == b) == (inside, around, inside and around)
    assert (a < b, a > b, a != b) == (inside > around, around > inside, not (inside and around))


def test_units_order_and_files_change_nothing(tmp_path):
    model = rl.load("chernoff")
    region, other = (
        rl.exponent_region(model),
        rl.exponent_region(reversed_model(model), unit="bits"),
    )
    rl.export(other, tmp_path / "stored.json")
    assert region == other == rl.exponent_region(model, lists=False) == dict(region)
    assert region <= other and not region < other and region["viral"] == other["viral"]
    assert rl.truth_region(region) == rl.truth_region(other)
    assert rl.compare_regions("chernoff", tmp_path / "stored.json").relation == "equal"
    halved = model.with_budgets(total=0.5)
    for first, scale in ((other, 1 / math.log(2)), (region, 1)):
        part = rl.compare_regions(first, halved)["viral"]
        assert (part.factor, part.reverse_factor) == pytest.approx((0.5, 2))
        assert region["viral"].contains(
            dict(zip(part.axes, part.reverse_witness / scale, strict=True))
        )


def test_equal_parts_hash_alike_and_unlike_ones_are_unequal():
    one, other = (rl.exponent_region(rl.load("pipeline")) for _ in range(2))
    assert len({*one.values(), *other.values(), one["ok"].polytope}) == 3
    assert one != rl.exponent_region(rl.load("chernoff")) and one != {"ok": 1} and one["ok"] != 1
    assert one["ok"] != one["leak"] != one["leak"].view(["ok"])
    assert rl.Polytope.from_points([[0.1, 0.1]]) < one["ok"] < one["ok"].polytope.scaled(1 + 1e-7)
    for unlike in (one["leak"], rl.Polytope.from_points([[1, 2, 3]])):
        with pytest.raises(rl.InputError, match="axes differ"):
            _ = one["ok"] <= unlike
    with pytest.raises(TypeError):
        _ = one <= one["ok"]


def test_unbounded_and_flat_axes_need_infinite_factors():
    plain, certain, blind = map(rl.Model.chernoff, ([[0.2, 0.5, p]] for p in (0.7, 1, 0.2)))
    part = rl.compare_regions(plain, certain).to_json()["regions"][0]
    assert (part["factor"], part["witness"], part["reverse_factor"]) == (None, [0, None], 1)
    result = rl.compare_regions(blind, plain)
    assert result["H0"].factor == INF and result["H0"].reverse_factor == pytest.approx(1)
    assert result["H0"].witness[1] == pytest.approx(divergence(0.2, 0.7))
    assert "No multiple of first holds second" in str(result)
    assert rl.exponent_region(plain)["H0"] < rl.exponent_region(certain)["H0"]
    assert not faults(rl.compare_regions(blind, certain).plot())
    json.dumps(result.to_json(), allow_nan=False)


def test_a_view_or_a_part_of_one_is_taken_of_the_other():
    model = rl.load("machine-faults")
    region, weaker = rl.exponent_region(model, unit="bits"), model.replace(available=0.5)
    view = region["normal"].view(["misfeed", "bearing"], {"overheat": 0.1})
    asked = {"declared": "normal", "axes": view.axes, "hold": {"overheat": 0.1 * math.log(2)}}
    direct, taken = rl.compare_regions(weaker, model, **asked), rl.compare_regions(weaker, view)
    assert taken.factor == pytest.approx(direct.factor) and taken.relation == "first_inside"
    assert "in this view" in str(taken)
    by_truth = rl.compare_regions(rl.truth_region(region), weaker)
    assert [part.declared for part in by_truth] == ["by-truth"]
    assert by_truth.relation == "second_inside"


def test_added_constraints_and_a_curved_budget():
    """Two sources, each for one rival: a triangle, a quarter disc, and a triangle cut short."""
    laws = {"a": rl.Gaussian([0, 1, 0], 1), "b": rl.Gaussian([0, 0, 1], 1)}
    flat, disc = (
        rl.Model(
            ["H0", "H1", "H2"],
            laws,
            max_sources=2,
            budgets={"c": rl.Budget({"a": 1, "b": 1}, 0.5, norm)},
        )
        for norm in (1, 2)
    )
    result = rl.compare_regions(flat, disc, declared="H0")
    least, most = result.to_json()["regions"][0]["factor_bounds"]
    assert least <= math.sqrt(2) <= most < least * (1 + 2e-4)
    assert str(result).startswith("first lies inside second, to within 0.0")
    by_cvxpy = rl.exponent_region(
        flat.replace(budgets={}), constraints=lambda c: [cp.norm(c.usage) <= 0.5], tolerance=0.01
    )
    assert by_cvxpy["H0"] == result["H0"].second != result["H0"].first
    cut = rl.exponent_region(flat, constraints=lambda c: [c.usage[0] <= 0.2])
    result = rl.compare_regions(cut, flat, declared="H0")
    assert result.factor == pytest.approx(2.5)
    assert "For first: with added constraints" in str(result)


def test_the_bounds_of_a_rough_region_hold_the_exact_factor():
    models = small_model(1, 4, sources=6), small_model(2, 4, sources=6)
    rough, exact = rl.compare_regions(*models, tolerance=0.1), rl.compare_regions(*models)
    assert rough.accuracy > 0 == exact.accuracy
    for part, entry in zip(exact, rough.to_json()["regions"], strict=True):
        least, most = entry["factor_bounds"]
        assert least <= part.factor * (1 + 1e-9) and part.factor <= most * (1 + 1e-9)
        assert rough[part.declared].first == part.first


def test_orbits_give_what_full_lists_do():
    for sharper in ((), (1,), (1, 2)):
        part = rl.compare_regions(search(6, 2, (2,)), search(6, 3, sharper), declared="c0")["c0"]
        listed = rl.compare_regions(part.first.polytope, part.second.polytope)
        assert (part.factor, part.reverse_factor) == pytest.approx(
            (listed.factor, listed.reverse_factor)
        )
        assert part.second.contains(part.witness) and part.first.contains(part.reverse_witness)
        assert part.first.polytope.gauge(part.witness) == pytest.approx(part.factor)


def test_a_search_with_too_many_facets_to_list_is_compared_by_its_orbits():
    part = rl.compare_regions(search(40, 3), search(40, 3, sharper=[1]), declared="c0")["c0"]
    assert not part.first.lists_facets and not part.second.lists_facets
    odd, normal, sharper = divergence(0.01, 0.5), divergence(0.5, 0.01), divergence(0.5, 0.005)
    assert part.relation == "first_inside"
    assert part.factor == pytest.approx((odd + sharper) / (odd + normal))


@pytest.mark.parametrize("missing", [["normals"], ["normals", "pareto_vertices"]])
def test_the_oracle_answers_for_a_list_that_is_missing(missing):
    first, second = (rl.exponent_region(small_model(seed, 4))["H0"] for seed in (1, 2))
    view = first.problem.whole("H0")
    lacking = rl.SubRegion.of(
        view, Outcome(Status.NOT_STORED), first.polytope.replace(**dict.fromkeys(missing))
    )
    assert least_factor(lacking, second).factor == pytest.approx(least_factor(first, second).factor)
    assert least_factor(second, lacking).factor == pytest.approx(least_factor(second, first).factor)


def test_without_any_list_the_operators_answer_what_they_can():
    def unlisted(model):
        view = rl.exponent_region(model, lists=False)["H0"].problem.whole("H0")
        return rl.SubRegion.of(view, Outcome(Status.NOT_STORED))

    model = small_model(1, 4)
    whole, poorer = unlisted(model), unlisted(model.with_budgets(total=0.1))
    assert whole == unlisted(small_model(1, 4))
    assert whole != poorer and not whole <= poorer
    with pytest.raises(rl.TooLargeError, match="projection"):
        _ = poorer <= whole


def test_of_many_hypotheses_those_that_differ_most_are_shown():
    result = rl.compare_regions(search(14, 2), search(14, 2, sharper=[5]))
    assert list(rl.panels(figure := result.plot())) == ["c0", "c5"]
    assert "c5 is true" in " ".join(words(figure)) and not faults(figure)
    assert "of 14 in all, the two differ no more" in str(result)


def test_the_command(cli, tmp_path):
    rl.save(rl.load("pipeline").replace(available={}), tmp_path / "reliable.toml")
    both = "pipeline", tmp_path / "reliable.toml"
    outcome = cli("compare", *both, "--figure", tmp_path / "both.svg")
    assert outcome.out.startswith("pipeline lies inside reliable.")
    assert (tmp_path / "both.svg").exists()
    entry = json.loads(cli("compare", *both, "--json", "--bits").out)["regions"][0]
    part = rl.compare_regions(*both, unit="bits")["ok"]
    for key in ("declared", "factor", "reverse_factor", "witness", "reverse_witness"):
        assert entry[key] == np.array(getattr(part, key)).tolist()
    for arguments, message in (
        (["pipeline", "chernoff"], "same hypotheses"),
        (["pipeline", "--figure", "a.png"], "Give a second"),
        ([*both, "--declared", "lek"], "Did you mean 'leak'"),
        ([*both, "--slice", "jam=9", "--declared", "ok"], "pipeline: the slice misses"),
    ):
        outcome = cli("compare", *arguments)
        assert outcome.status == 2 and message in outcome.err


def test_two_regions_with_no_lists_are_refused_with_a_view_that_works(cli, tmp_path, monkeypatch):
    monkeypatch.setattr("regionlab.region.schedule.MAX_FACETS", 2000)
    wide, other = model_path("wide/network-16"), tmp_path / "other.toml"
    rl.save(rl.load(wide).replace(max_sources=1), other)
    refusal = cli("compare", wide, other, "--declared", "H3")
    assert refusal.status == 2
    view = refusal.err.rpartition("such as ")[2].strip(".\n").split()
    assert "other lies inside network-16 in this view" in cli("compare", wide, other, *view).out


def test_the_figure_marks_the_point_that_needs_the_factor():
    model = rl.load("pipeline")
    result = rl.compare_regions(model, model.replace(available={}), labels=["flaky", "sound"])
    figure = result.plot()
    (star,) = (line for line in rl.panels(figure)["ok"].lines if line.get_marker() == "*")
    np.testing.assert_allclose(star.get_xydata(), [result["ok"].witness])
    assert "flaky lies inside sound" in words(figure)
    assert not faults(figure)
