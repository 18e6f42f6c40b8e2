import numpy as np
import pytest
from scipy import stats

import regionlab as rl
from tests.reference import model_path


def tables(model):
    return sorted(model.source_divergences.reshape(len(model.sources), -1).tolist())


def test_the_searches_are_those_written_out_by_hand():
    built = rl.anomaly_search(20, [0.3, 0.5], max_sources=5)
    assert tables(built) == tables(rl.load(model_path("search/anomaly-20")))
    written = rl.load(model_path("search/bisection-16"))
    assert tables(rl.bisection_search(16, [0.2, 0.8])) == tables(written)


def test_one_odd_cell_has_its_closed_form():
    model = rl.anomaly_search(9, [stats.poisson(1), stats.poisson(3)], max_sources=3)
    odd, normal = 3 * np.log(3) - 2, 2 - np.log(3)
    expected = max(3 * normal / 8, odd + 2 * normal / 8)
    assert rl.optimize(model).values == pytest.approx([expected] * 9)


def test_several_odd_cells():
    model = rl.anomaly_search(["a", "b", "c"], rl.Gaussian([0, 2], 1), odd_cells=range(3))
    assert model.hypotheses == ("none", "a", "b", "c", "a+b", "a+c", "b+c")
    assert model.part(1).law.mean.tolist() == [0, 0, 2, 0, 2, 0, 2]


def test_an_uneven_row_is_halved_down_to_single_cells():
    model = rl.bisection_search(list("abcde"), [0.1, 0.9])
    assert model.sources == ("a..c", "d..e", "a..b", "c", "d", "e", "a", "b")
    assert model.part(1).law.p.tolist() == [0.1, 0.1, 0.1, 0.9, 0.9]


def test_256_cells_keep_four_divergences_a_source():
    model = rl.anomaly_search(256, [0.15, 0.7])
    assert {group.law.variant_divergences.size for group in model.groups} == {4}
    (_, clearing), (finding, _) = rl.Bernoulli([0.15, 0.7]).divergences
    expected = np.zeros((256, 2))
    expected[[200, 0], [0, 1]], expected[[3, 255], [0, 1]] = finding, clearing
    assert model.pair_divergences([(200, 3), (0, 255)]).tolist() == expected.tolist()
    assert model.divergences_from(200, [3, 9]).tolist() == model.divergences([3, 9])[200].tolist()
    assert len(str(model).splitlines()) <= 24


@pytest.mark.parametrize(
    ("cells", "laws", "odd_cells", "message"),
    [
        (1, [0.1, 0.5], 1, "cells: 1 is not a whole number from 2"),
        (10**9, [0.1, 0.5], 1, "limit of 256"),
        (200, [0.1, 0.5], 100, "limit of 256 hypotheses"),
        (4, [0.1, 0.5], 4, "from 1 to 3"),
        (4, [0.1, 0.5, 0.6], 1, "normal, then odd"),
    ],
)
def test_refusals(cells, laws, odd_cells, message):
    with pytest.raises(rl.RegionlabError, match=message):
        rl.anomaly_search(cells, laws, odd_cells=odd_cells)
