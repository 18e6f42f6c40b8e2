"""Figures that trace only what they draw: views, the map, added constraints and budget solids."""

from itertools import combinations

import numpy as np
import pytest

import regionlab as rl
from regionlab.figures.budget_solid import plot_budget_solid
from tests.figures.legibility import boundaries, faults, words

INF = np.inf


def diamonds(ax):
    return [line.get_xydata()[0] for line in ax.lines if line.get_marker() == "D"]


def random_tables(count):
    return np.random.default_rng(count).uniform(0.1, 1, (5, count, count)) * (1 - np.eye(count))


def unlisted(model, **options):
    return rl.exponent_region(model, lists=False, **options)


def test_the_diamond_is_the_point_that_optimize_gives():
    model = rl.load("machine-faults")
    best = rl.optimize(model).exponents
    for m, declared in enumerate(model.hypotheses):
        columns = [k for k in range(4) if k != m][1:]
        axes = [model.hypotheses[k] for k in columns]
        whole, lazy = rl.exponent_region(model)[declared], unlisted(model)[declared]
        for part in (whole, lazy, lazy.view(axes)):
            np.testing.assert_allclose(
                diamonds(part.plot(axes=axes)), [best[m, columns]], rtol=1e-7
            )
    assert (np.ptp(best + np.diag(best.max(axis=1)), axis=1) > 0.1).any()


@pytest.mark.parametrize("hold", [None, "max-min", {"finch": 0.6}])
def test_a_traced_view_is_drawn_like_one_from_the_lists(hold):
    model, axes = rl.load("raters"), ["thrush", "robin"]
    listed = rl.exponent_region(model)["wren"].plot(axes=axes, hold=hold)
    traced = unlisted(model)["wren"].plot(axes=axes, hold=hold)
    np.testing.assert_allclose(boundaries(traced), boundaries(listed), rtol=1e-8)
    assert traced.texts[-1].get_text() == listed.texts[-1].get_text()


def test_a_view_that_was_taken_earlier_still_says_what_it_is():
    view = unlisted(rl.load("raters")).view(["wren"], ["robin", "thrush"], {"finch": 0.25})
    assert "Slice at 0.25 against finch, the others free." in " ".join(words(view.plot()))


def test_the_map_and_the_sharpest_trade_off_of_one_source_a_slot():
    """Each sub-region is then the hull of the sources' divergences."""
    tables = random_tables(8)
    figure = unlisted(rl.Model.from_divergences(list(tables))).plot()
    largest = tables.max(axis=0)
    written = {text.get_position(): float(text.get_text()) for text in figure.axes[0].texts}
    assert len(written) == 56
    for (column, row), value in written.items():
        assert value == pytest.approx(largest[row, column], abs=0.006)
    scores = {
        (m, a, b): (tables[:, m, a] / largest[m, a] + tables[:, m, b] / largest[m, b]).max()
        for m in range(8)
        for a, b in combinations(set(range(8)) - {m}, 2)
    }
    m, a, b = min(scores, key=scores.get)
    name, ax = next(iter(rl.panels(figure).items()))
    assert name == f"H{m}"
    np.testing.assert_allclose(boundaries(ax)[0].max(axis=0), largest[m, [a, b]])
    assert not faults(figure)


def test_the_map_explains_zeros_and_infinities_and_spans_decades():
    tables = random_tables(7)[:2] * np.logspace(-6, 0, 7)
    tables[:, 1], tables[0, 2, 3] = tables[:, 0], INF
    tables[:, :, 1] = tables[:, :, 0]
    figure = unlisted(rl.Model.from_divergences(list(tables))).plot()
    assert "white is always 0; orange is unbounded" in " ".join(words(figure))
    assert not faults(figure)


def test_a_symmetric_search_shows_what_k_rivals_can_have_and_its_inequality():
    """A probe of the declared cell counts against all rivals, and one of a rival against that."""
    figure = unlisted(rl.anomaly_search(8, [0.1, 0.02])).plot()
    odd, normal = (
        p * np.log(p / q) + (1 - p) * np.log((1 - p) / (1 - q))
        for p, q in [(0.02, 0.1), (0.1, 0.02)]
    )
    counts, common = figure.axes[0].lines[0].get_data()
    np.testing.assert_allclose(common, np.maximum(odd, normal / np.arange(1, 8)))
    assert list(counts) == [1, 2, 3, 4, 5, 6, 7] and common[0] > common[-1]
    assert len(rl.panels(figure)) == 1 and not figure.axes[0].images
    assert "can be had together exactly if • " in " ".join(words(figure))
    assert not faults(figure)


def test_a_search_that_may_find_nothing_has_a_row_for_each_kind():
    laws = {f"s{j}": rl.Bernoulli(np.where(np.arange(9) == j, 0.6, 0.1)) for j in range(1, 9)}
    figure = unlisted(rl.Model([f"c{k}" for k in range(9)], laws, max_sources=2)).plot()
    assert list(rl.panels(figure)) == ["c0", "c1"]
    twice = 2 * (0.1 * np.log(0.1 / 0.6) + 0.9 * np.log(0.9 / 0.4))
    assert f"all 8 of these exponents sum to at most {twice:.6g}" in " ".join(words(figure))
    assert not faults(figure)


def test_equal_cells_are_one_sentence_and_no_map():
    figure = unlisted(rl.bisection_search(64, [0.2, 0.8])).plot()
    shown = " ".join(words(figure))
    assert f"Alone, every exponent can be {0.6 * np.log(4):.3g} nats" in shown
    assert "For the 5 hypotheses that are hardest" in shown
    assert not figure.axes[0].images and not faults(figure)


def test_the_bars_of_convergence_are_the_measured_intervals():
    result = rl.convergence(rl.load("chernoff"), [10, 20], trials=200)
    ax = rl.panels(result.plot())["healthy"]
    for run, bars in zip(result.simulations, ax.containers, strict=True):
        across, up = (lines.get_segments()[0] for lines in bars[2])
        np.testing.assert_allclose(across[:, 0], run["healthy", "viral"].exponent_interval)
        np.testing.assert_allclose(up[:, 1], run["healthy", "bacterial"].exponent_interval)


def test_added_constraints_are_stated_alone_and_in_an_overlay():
    model = rl.load("pipeline")
    fair = rl.exponent_region(model, constraints=lambda c: [c.usage[2] <= c.usage[0]])
    stated = "ith added constraints: usage(vibration) <= usage(switch)."
    assert f"W{stated}" in " ".join(words(fair.plot(declared="ok", legend=False)))
    shown = words(rl.plot_region({"a": rl.exponent_region(model), "b": fair}, declared="ok"))
    assert {"a", "b", f"For b: w{stated}"} <= set(shown)
    ax = rl.exponent_region(model)["ok"].plot()
    fair["ok"].plot(ax=ax, label="fair")
    assert f"For fair: w{stated}" in " ".join(words(ax.figure))


@pytest.mark.parametrize("chances", [[0.2, 0.7], [0.2, 0.5, 0.7]])
def test_limited_readings_get_one_line(chances):
    model = rl.Model(["a", "b", "c"][: len(chances)], {"s": chances})
    for readings, count in ((1, 1), (None, 0)):
        figure = unlisted(model.replace(readings=readings)).plot()
        assert " ".join(words(figure)).count("fresh case") == count


@pytest.mark.parametrize("dimension", [1, 2, 3, 4])
def test_a_polytope_of_ones_own_has_no_words_about_errors(dimension):
    points = np.random.default_rng(0).uniform(1, 3, (4, dimension))
    ax = rl.Polytope.from_points(points).plot(names=list("pqrs"[:dimension]), title="Mine")
    shown = words(ax.figure)
    assert {"p", "Mine"} <= set(shown)
    assert not any(word in " ".join(shown) for word in ("exponent", "true", "()"))
    assert not faults(ax.figure)


def test_a_budget_solid_is_cut_by_the_region_at_the_models_rate():
    model = rl.load("pipeline")
    figure = plot_budget_solid(model, "energy")
    for part, ax in zip(rl.exponent_region(model).subregions, figure.axes, strict=True):
        (cut,) = (np.transpose(line.get_data_3d()) for line in ax.lines)
        assert (cut[:, 0] == 1.8).all()
        np.testing.assert_allclose(cut[1:-1, 1:], part.pareto_vertices, rtol=1e-8)
    assert not faults(figure)


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: rl.plot_region(rl.load("pipeline")), "exponent_region"),
        (lambda: rl.plot_polytope([[1, 2]]), "Polytope"),
        (lambda: rl.save_figure("figure", "a.png"), "plot"),
        (lambda: plot_budget_solid(rl.load("raters"), "money"), "axes="),
    ],
)
def test_the_wrong_kind_of_argument_is_named(call, message):
    with pytest.raises(rl.InputError, match=message):
        call()
