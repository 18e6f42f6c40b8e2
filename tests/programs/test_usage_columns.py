"""Programs over the sources' usage, against one that lists every available set."""

import numpy as np
import pytest

import regionlab as rl
from regionlab.programs.oracles import linear_oracle, usage_columns
from regionlab.programs.oracles.choice import oracle_maker
from regionlab.programs.oracles.fast import action_table
from regionlab.programs.oracles.usage_columns import UsagePolytope
from tests.region.plain_program import plain_optimum, small_model

DUTY = [(-np.eye(6)[0], -0.1)]


@pytest.mark.parametrize(("seed", "max_cuts"), [(0, 1500), (1, 1500), (2, 0), (3, 4)])
def test_values_policies_and_prices_agree_with_listed_sets(seed, max_cuts, monkeypatch):
    """With few cuts allowed, the program goes over to priority orders on the way."""
    model = small_model(seed, sources=6, budgets={}).with_budgets(individual=0.55)
    duty = {"constraints": rl.AddedConstraints.from_rows([rl.LinearRow({"s1": -1.0}, (), -0.1)])}
    listed = rl.optimize(model, **duty)
    for name in ("FEW_SETS", "SETS_PER_ROW", "MANY_ROWS"):
        monkeypatch.setattr(linear_oracle, name, 0)
    monkeypatch.setattr(usage_columns, "MAX_CUTS", max_cuts)
    for m, part in enumerate(rl.optimize(model, **duty)):
        assert part.value == pytest.approx(plain_optimum(model, m, rows=DUTY), rel=1e-9)
        assert part.shadow_prices == pytest.approx(listed.parts[m].shadow_prices, abs=1e-9)
        assert part.policy.exponents_for(m) == pytest.approx(part.exponents, rel=1e-9)
        part.policy.require_feasible()


@pytest.mark.parametrize("busy", [1, 0.6])
def test_the_usage_of_any_mixture_is_split_into_orders(busy):
    rng, count = np.random.default_rng(0), 40
    model = small_model(0, sources=count, max_sources=3)
    polytope = UsagePolytope(action_table(oracle_maker(model).items, np.zeros((count, 1))))

    def usage(orders):
        return sum(share * model.availability.priority_usage(order, 3) for order, share in orders)

    # Five sources always lead, so that a set other than the whole is at its limit.
    orders = [np.append(rng.permutation(5), 5 + rng.permutation(count - 5)) for _ in range(8)]
    wanted = usage((order, busy / 8) for order in orders)
    split = polytope.split(wanted, np.full(count, 1e-13))
    assert usage(split) == pytest.approx(wanted, abs=1e-11)
    assert len(split) <= 2 * count
    assert sum(share for _, share in split) <= 1 + 1e-14


def test_a_search_with_outages_and_a_budget_has_its_closed_form():
    law, cells, up, total = rl.Bernoulli([0.15, 0.7]), 48, 0.8, 2.5
    model = rl.anomaly_search(cells, law, max_sources=4, available=up).with_budgets(total=total)
    odd, normal = law.divergences[1, 0], law.divergences[0, 1]
    point = rl.optimize(model)
    assert point.values == pytest.approx(up * odd + (total - up) * normal / (cells - 1), rel=1e-9)
    assert point["cell7"].shadow_prices["total"] == pytest.approx(normal / (cells - 1), rel=1e-9)
