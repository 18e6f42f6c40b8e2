"""Hypotheses with states, against one plain linear program."""

import numpy as np
import pytest
from matplotlib import pyplot

import regionlab as rl
from tests.figures.legibility import boundaries, faults, key, labels, words
from tests.region.plain_program import model_with_states, plain_optimum

WEIGHTS = np.array([[1, 0], [3, 1], [1, 1], [1, 3], [0, 1]])


def outlines(ax):
    return boundaries(ax)[1:]


def test_each_outline_is_what_its_state_allows_and_the_region_what_all_do():
    model = model_with_states(1)
    figure = rl.exponent_region(model, lists=False).plot(each_state=True)
    assert not faults(figure)
    assert {"in every state", "in state H0.1", "in state H2.2"} <= set(words(figure))
    for m, ax in enumerate(rl.panels(figure).values()):
        states = [model.states[u] for u in model.states_of(m)] if m != 1 else []
        for state, line in zip([None, *states], boundaries(ax), strict=True):
            expected = [plain_optimum(model, m, weights, state=state) for weights in WEIGHTS]
            np.testing.assert_allclose((line @ WEIGHTS.T).max(axis=0), expected, rtol=1e-7)
            assert (line.max(axis=0) < (ax.get_xlim()[1], ax.get_ylim()[1])).all()


def test_states_are_sliced_where_their_intersection_is():
    model = model_with_states(2, counts=(2, 1, 1, 1))
    part, (_, ax) = rl.exponent_region(model)["H0"], pyplot.subplots()
    part.plot(ax=ax, axes=["H1", "H2"], hold="max-min", each_state=True)
    floors = [0, 0, plain_optimum(model, 0)]
    for state, line in zip(model.states[:2], outlines(ax), strict=True):
        expected = plain_optimum(model, 0, [1, 1, 0], floors=floors, state=state)
        assert line.sum(axis=1).max() == pytest.approx(expected, rel=1e-6)


def test_of_two_hypotheses_a_state_bounds_one_axis():
    model = model_with_states(3, counts=(2, 1))
    (ax,) = rl.exponent_region(model).plot(each_state=True).axes
    for state, line in zip(model.states[:2], outlines(ax), strict=True):
        np.testing.assert_allclose(line[:, 0], plain_optimum(model, 0, state=state), rtol=1e-7)


def test_the_key_has_a_column_for_each_state_that_reaches_the_vertex():
    model = rl.load("severities")
    ax = rl.exponent_region(model)["leak"].plot()
    table = key(ax.figure)
    for label in labels(ax):
        reached = []
        for state in ("drip", "burst"):
            rates = table[label.get_text(), state].items()
            total = sum(r * model.divergences([model.source_index(s)]) for s, r in rates)
            ok, _, _, *jam = total[model.state_index(state)]
            reached.append([ok, min(jam)])
        np.testing.assert_allclose(np.min(reached, axis=0), label.xy, atol=1e-3)


def test_a_title_names_a_state_only_if_all_layers_have_it():
    model = rl.load("severities")
    regions = {state: rl.exponent_region(model, state=state) for state in ("drip", "burst")}
    assert regions["drip"].plot().axes[0].get_title() == "Declare leak, in state drip"
    assert rl.plot_region(regions).axes[0].get_title() == "Declare leak"
    with pytest.raises(rl.InputError, match="states of one region"):
        rl.plot_region(regions, each_state=True)
    with pytest.raises(rl.InputError, match="nothing that is drawn has several states"):
        regions["drip"].plot(each_state=True)
