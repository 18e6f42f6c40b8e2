"""Results show their reports for `print` and Jupyter, and keep `repr` short."""

import importlib
import pkgutil
from xml.etree import ElementTree

import numpy as np
import pandas as pd
import pytest

import regionlab as rl
from regionlab import finite_memory as fm
from regionlab.model.policy import Priority, PriorityPolicy
from regionlab.support.displayed import Displayed

# Markup to HTML, to rich and to MathJax.
NAME = "<b>[red]$a$&"


@pytest.fixture(scope="module")
def results():
    """Each kind of result, with something that its report must say."""
    pipeline = rl.load("pipeline")
    model = pipeline.replace(hypotheses=[NAME, "leak", "jam"], title=NAME)
    region, point = rl.exponent_region(model), rl.optimize(model)
    convergence, plan = rl.convergence(model, [30], trials=200), rl.design(model, 0.01, trials=200)
    readings = np.random.default_rng(0).normal([0, 4] * 40)
    rows = pd.DataFrame({"label": [NAME, "b"] * 40, "x": readings})
    fitted = rl.fit(rows, label="label", replicates=0)
    promised, formulas = rl.design(fitted, 0.2), rl.vertex_formulas(region[NAME])
    return [
        (model, NAME),
        (region, "0.328102"),
        (region[NAME], f"{NAME}|leak"),
        (rl.truth_region(region), f"error|{NAME}"),
        (point, "shadow price"),
        (point["leak"], f"leak|{NAME}"),
        (point.policies[0], "while {switch, camera, vibration} up"),
        (PriorityPolicy(model, (Priority(("camera", "switch"), 0.5),)), "camera > switch"),
        (rl.check(model, {"leak|jam": 9}), "Not achievable."),
        (rl.compare_adaptivity(model), NAME),
        (rl.sweep(model, "budgets.energy.rate", [1, 2], cores=1), f"declare {NAME}"),
        (rl.verify(rl.load("chernoff")), "Verified."),
        (rl.verify_random(1), "1 of 1 random models"),
        (convergence, "worst share"),
        (convergence.simulations[0], f"{NAME}|jam"),
        (plan, "95th percentile"),
        (plan.test, f"{np.log(2 / 0.01):.6g}"),
        (rl.compare_rules(model, [0.1, 0.01], trials=50), "weighted-pairs"),
        (fitted, NAME),
        (promised, NAME),
        (rl.compare_errors(fitted, [0.3, 0.2]), "Reading every source"),
        (rl.replay(promised, rows), NAME),
        (formulas, NAME),
        (formulas[0], NAME),
        (rl.vertex_formulas(rl.truth_region(region))[0], NAME),
        (rl.compare_regions(region, region), NAME),
        (rl.exponent_region(rl.load("severities"))["leak"].policies[0], "if drip"),
        (fm.analyze_stage([0, 1], sd=1, true_mean=1, width=50, steps="1e524"), "1e+524"),
        (fm.analyze_schedule([0, 1], fm.literal_schedule(), sd=1), "too short to mix"),
        (rl.compare_memory([0, 2], sd=1, stages=3), "summable schedule"),
    ]


def page_text(result):
    page = ElementTree.fromstring(result._repr_html_())
    assert {node.tag for node in page.iter()} <= {
        "div",
        "table",
        "thead",
        "tbody",
        "tr",
        "th",
        "td",
    }
    assert "mathjax_ignore" in page.get("class")
    return "\n".join(page.itertext())


def test_each_shows_its_report_with_names_as_text(results):
    for result, expected in results:
        assert expected in str(result)
        assert expected in page_text(result)
        assert len(repr(result)) < 400 and "array" not in repr(result)


def test_no_kind_is_left_untried(results):
    def leaves(kind):
        return {leaf for sub in kind.__subclasses__() for leaf in leaves(sub)} or {kind}

    for module in pkgutil.walk_packages(rl.__path__, "regionlab."):
        if not module.name.endswith(("__main__", "_worker")):
            importlib.import_module(module.name)
    kinds = {k for k in leaves(Displayed) if ".figures." not in k.__module__}
    assert kinds == {type(result) for result, _ in results}


def test_print_gives_what_the_command_prints(cli):
    printed = str(rl.compare_adaptivity(rl.load("chernoff")))
    assert printed.split() == cli("compare", "chernoff").out.split()


def test_big_results_are_cut_short_and_say_so():
    random = np.random.default_rng(0)
    model = rl.Model.chernoff([rl.Bernoulli(random.uniform(0.1, 0.9, 30)) for _ in range(25)])
    for result, expected in [
        (model, "and 13 more"),
        (rl.optimize(model), "6 lowest of 30"),
        (rl.check(model, 1e-3 * (1 - np.eye(30))), "6 tightest of 870"),
        (rl.exponent_region(rl.load("raters")), "region['wren']"),
        (PriorityPolicy(model, (Priority(model.sources, 1e-4),) * 5000), "to_json()"),
    ]:
        assert expected in str(result)
        assert expected in page_text(result)
        assert len(str(result).splitlines()) < 300
        assert len(result._repr_html_()) < 100_000


def test_printing_an_optimum_solves_nothing(monkeypatch):
    model = rl.Model.chernoff([rl.Bernoulli([0.1, p / 20]) for p in range(5, 15)])
    point = rl.optimize(model.with_budgets(individual=0.2))
    monkeypatch.setattr("highspy.Highs.run", pytest.fail)
    monkeypatch.setattr("cvxpy.Problem.solve", pytest.fail)
    monkeypatch.setattr("regionlab.programs.oracles.fast.FastOracle.maximize", pytest.fail)
    assert "shadow price" in str(point)


def test_unbounded_exponents():
    model = rl.Model.chernoff([rl.Bernoulli([0, 0.5])])
    assert "unbounded" in str(rl.optimize(model)["H1"])
    assert "Unbounded: H1|H0" in str(rl.exponent_region(model))
