import numpy as np
import pytest
from matplotlib import pyplot

import regionlab as rl
from regionlab.sequential.simulator.simulation import convergence
from tests.reference import model_path
from tests.sequential.cases import small


def test_points_move_out_to_the_frontier():
    model = small("tradeoff")
    result = convergence(model, [1000, 50, 200], trials=500)
    shares = [simulation.share for simulation in result.simulations]
    assert shares == sorted(shares)
    assert result.simulations[0].to_json() == rl.simulate(model, 50, trials=500).to_json()
    assert result.paper_curve[0][0] > 1e8
    assert 0.5 < result.paper_curve[-1][1] < shares[-1]

    figure = result.plot()
    points = [line.get_xydata()[0] for line in figure.axes[0].lines if line.get_marker() == "o"]
    measured = [[s["H0|H1"].exponent, s["H0|H2"].exponent] for s in result.simulations]
    assert np.array(points) == pytest.approx(np.array(measured))
    curves = {line.get_label(): line.get_ydata() for line in figure.axes[-2].lines}
    assert list(curves["measured, with 95% intervals"]) == shares
    bars = [each.get_segments()[0][:, 0] for each in figure.axes[0].collections[-2:-1]]
    assert bars[0] == pytest.approx(result.simulations[-1]["H0|H1"].exponent_interval)
    assert "e_{" in result.plot(notation="paper").axes[0].get_xlabel()
    assert figure.axes[-2].get_xlim()[1] < 2000
    pyplot.close(figure)


@pytest.mark.parametrize(
    ("name", "panels", "note"),
    [
        ("small/binary", 1, "guesses at random"),
        ("hard/impossible-outcome", 3, "does not apply"),
        ("hard/degenerate-m7", 0, "guesses at random"),
    ],
)
def test_other_shapes_of_model(name, panels, note):
    result = convergence(rl.load(model_path(name)), [30], trials=100)
    figure = result.plot()
    assert len(figure.axes) == panels + 1 + bool(result.paper_curve)
    assert note in result.paper_note
    pyplot.close(figure)
