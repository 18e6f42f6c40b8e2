"""Formulas against closed forms, and policies against the constraints in plain fractions."""

import math
from collections import Counter
from fractions import Fraction as F
from itertools import product

import cvxpy as cp
import numpy as np
import pytest

import regionlab as rl
from regionlab.analysis.formulas import formulas as module
from regionlab.analysis.formulas.formulas import vertex_formulas
from regionlab.programs.exact_set import rational
from tests.reference import model_path


def formulas_of(model, declared, **options):
    return vertex_formulas(rl.exponent_region(model, lists=False, **options)[declared].view())


def usage_of(vertex):
    usage = Counter()
    for (_, chosen), share in vertex.frequencies.items():
        usage.update(dict.fromkeys(chosen, share))
    return usage


def test_the_pipeline_spends_what_is_left_of_its_energy_on_the_camera():
    """Vibration takes 1.5 of 1.8, and the other 0.3 buys 3/20 of a camera reading at 2."""
    first, second, third = formulas_of(rl.load("pipeline"), "ok")
    assert first.formula("leak") == "e(ok|leak) = D_vibration(ok‖leak) + 3/20·D_camera(ok‖leak)"
    assert second.coefficients == {("camera",): F(1, 2), ("vibration",): F(8, 15)}
    assert usage_of(third) == {"switch": F(7, 10), "camera": F(1, 2), "vibration": F(1, 15)}
    busy = Counter()
    for (up, _), share in first.frequencies.items():
        busy[up] += share
    assert sorted(busy.values()) == [F(3, 50), F(7, 50), F(6, 25), F(14, 25)]


@pytest.mark.parametrize(
    "name",
    ["small/correlated", "small/families", "hard/ties", "hard/mixed-scales", "hard/near-parallel",
     "hard/faint", "hard/flat", "hard/impossible-outcome"],
)  # fmt: skip
@pytest.mark.parametrize("oracle", ["fast", "cvxpy"])
def test_policies_meet_the_budgets_exactly_and_give_the_vertices(name, oracle):
    model = rl.load(model_path(name))
    for m, part in enumerate(rl.exponent_region(model, oracle=oracle, unit="bits").subregions):
        truths = [*map(model.hypothesis_index, part.axes)]
        for formula, vertex in zip(vertex_formulas(part), part.pareto_vertices, strict=True):
            usage = usage_of(formula)
            for budget in model.budgets.values():
                spent = sum(F(str(cost)) * usage[source] for source, cost in budget.cost.items())
                assert spent <= F(str(budget.rate))
            nats = np.zeros(len(truths))
            for sources, coefficient in formula.coefficients.items():
                nats += float(coefficient) * model.divergences(model.selection(sources))[m, truths]
            np.testing.assert_allclose(nats / math.log(2), vertex, rtol=1e-9)


def test_correlated_sources_share_one_divergence():
    table = np.array([[[0.4, 0.1], [0.1, 0.4]], [[0.1, 0.4], [0.4, 0.1]]])
    model = rl.Model(["a", "b"], {("x", "y"): rl.JointCategorical(table)}, max_sources=2)
    assert formulas_of(model, "a")[0].formula("b") == "e(a|b) = D_{x, y}(a‖b)"


def test_a_priority_order_gives_products_of_outages():
    """Source k is read when it is up and all better ones are down: 1/3 × (2/3)^k."""
    laws = {f"s{k}": rl.Bernoulli([0.5, 0.95 - 0.03 * k]) for k in range(12)}
    (vertex,) = formulas_of(rl.Model(["a", "b"], laws, available="1/3"), "a")
    assert vertex.orders == {tuple(laws): 1}
    assert vertex.coefficients == {(f"s{k}",): F(1, 3) * F(2, 3) ** k for k in range(12)}


def test_mixed_orders_spend_a_budget_exactly():
    laws = {f"s{k}": rl.Bernoulli([0.5, 0.95 - 0.03 * k]) for k in range(11)}
    budget = rl.Budget({name: 12 - k for k, name in enumerate(laws)}, 15)
    model = rl.Model(["a", "b"], laws, available=0.5, max_sources=2, budgets={"b": budget})
    (vertex,) = formulas_of(model, "a")
    spent = 0
    for ups in product([False, True], repeat=11):
        up = {name for name, is_up in zip(laws, ups, strict=True) if is_up}
        for order, chance in vertex.orders.items():
            spent += chance * sum(int(budget.cost[s]) for s in [s for s in order if s in up][:2])
    assert len(vertex.orders) == 2
    assert spent == 15 * 2**11


def test_identical_sources_and_repeated_budgets_still_give_one_exact_point():
    laws = dict.fromkeys("xyz", rl.Bernoulli([0.2, 0.7]))
    budgets = {name: rl.Budget(dict.fromkeys(laws, 3 * k), k) for k, name in enumerate("pq", 1)}
    (vertex,) = formulas_of(rl.Model(["a", "b"], laws, available=0.9, budgets=budgets), "a")
    assert sum(vertex.coefficients.values()) == F(1, 3)


def test_added_rows_hold_exactly_even_where_they_forbid_idling():
    def rows(c):
        return [c.usage[0] == 3 * c.usage[2], c.usage[2] >= 1 / 7]

    found = formulas_of(rl.load("pipeline"), "ok", constraints=rows)
    usages = [*map(usage_of, found)]
    assert all(usage["switch"] == 3 * usage["vibration"] for usage in usages)
    assert min(usage["vibration"] for usage in usages) >= F(1, 7)
    # The camera takes its radio limit of 1/2, and 3v + 1.5v is the 0.8 of energy that is left.
    assert max(usage["vibration"] for usage in usages) == F(8, 45)


def test_a_term_whose_divergence_is_zero_is_left_out():
    model = rl.Model(["a", "b", "c"], {"s": rl.Bernoulli([0.5, 0.5, 0.9])})
    assert formulas_of(model, "a")[0].formula("b") == "e(a|b) = 0"


@pytest.mark.parametrize("seed", range(25))
def test_every_vertex_of_a_random_model_is_confirmed(seed):
    model = rl.random_model(seed)
    linear = {name: budget for name, budget in model.budgets.items() if budget.is_linear}
    part = rl.exponent_region(model.replace(budgets=linear), lists=False).subregions[0]
    part = part.view(part.axes[:3])
    values = [list(vertex.exponents.values()) for vertex in vertex_formulas(part)]
    np.testing.assert_allclose(values, part.pareto_vertices, atol=1e-9 * part.extent.max(initial=0))


@pytest.mark.parametrize("factor", [rational(1 + 1e-11), rational(1 - 1e-6)])
def test_shares_that_are_slightly_off_are_not_confirmed(monkeypatch, factor):
    shares = module.exact_shares
    monkeypatch.setattr(module, "exact_shares", lambda *given: [factor * s for s in shares(*given)])
    with pytest.raises(rl.SolverError, match="no exact policy was confirmed"):
        formulas_of(rl.load("pipeline"), "ok")


def test_numbers_are_read_as_they_were_meant():
    assert [str(rational(x)) for x in (1 / 3, 0.7 * 0.8, 0.123456789, -2e-30)] == [
        *("1/3", "14/25", "123456789/1000000000", f"-1/{5 * 10**29}")
    ]


def test_where_there_are_no_formulas_the_message_says_why():
    model = rl.load("pipeline")
    curved = model.replace(budgets={"peak": rl.Budget({"switch": 1, "camera": 1}, 0.5, 2)})
    round_usage = {"constraints": lambda c: [cp.norm(c.usage) <= 0.8], "tolerance": 0.1}
    cases = {
        "slice": rl.exponent_region(model)["ok"].view(["leak"], {"jam": 0.3}),
        "inner bound": rl.exponent_region(model, tolerance=0.3)["ok"],
        "curved budget": rl.exponent_region(curved, tolerance=0.1)["ok"],
        "constraints are curved": rl.exponent_region(model, **round_usage)["ok"],
        r'region\["name"\]': rl.exponent_region(model),
    }
    for message, part in cases.items():
        with pytest.raises(rl.InputError, match=message):
            vertex_formulas(part)
