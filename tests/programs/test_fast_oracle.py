"""The compiled simplex and its best responses."""

import itertools

import numpy as np
import pytest

import regionlab as rl
from regionlab.programs.oracles.best_response import best_response
from regionlab.programs.oracles.choice import oracle_maker
from regionlab.programs.oracles.fast import action_table
from regionlab.programs.oracles.items import Items
from tests.reference import model_path


@pytest.mark.parametrize("count", [1, 2, 3, 4, 7, 8, 9])
def test_a_best_response_takes_the_best_sources_that_are_up(count):
    rng = np.random.default_rng(count)
    chances, worth = rng.uniform(0.2, 0.9, count), rng.integers(-1, 4, count).astype(float)
    model = rl.Model.chernoff(rng.uniform(0.1, 0.9, (count, 2)))
    model = model.replace(available=dict(zip(model.sources, chances, strict=True)), max_sources=2)
    rates = np.empty(count)
    rule = best_response(action_table(Items(model), worth[:, None]), np.ones(1), rates)

    order = [source for source in np.argsort(-worth, kind="stable") if worth[source] > 0]
    expected = np.zeros(count)
    for is_up in itertools.product([False, True], repeat=count):
        taken = [source for source in order if is_up[source]][:2]
        expected[taken] += np.where(is_up, chances, 1 - chances).prod()
    assert rule.tolist() == order
    assert rates == pytest.approx(expected, abs=1e-14)


def test_sums_of_one_batch_share_their_solutions():
    oracle = oracle_maker(rl.load(model_path("ladder/m5")))([(0, 1), (0, 2), (0, 3)])
    weights = np.tile(np.random.default_rng(0).random((10, 3)), (2, 1))
    hint = oracle.maximize(np.eye(3)[:1]).solution_ids
    batch = oracle.maximize(weights, hint.repeat(20))
    assert batch.solution_ids[:10].tolist() == batch.solution_ids[10:].tolist()
    from_nothing = oracle.maximize(weights)
    assert (weights * batch.points).sum(axis=1) == pytest.approx(from_nothing.bounds, rel=1e-11)
