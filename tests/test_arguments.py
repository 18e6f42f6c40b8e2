"""Every argument of every public function refuses an object of the wrong kind in plain words."""

import inspect

import numpy as np
import pandas as pd
import pytest
from matplotlib import pyplot

import regionlab as rl

RATE = "budgets.energy.rate"
FUNCTIONS = [name for name in rl.__all__ if inspect.isfunction(getattr(rl, name))]


@pytest.fixture(scope="module")
def good_arguments(tmp_path_factory):
    """By name, a value that serves any function that takes it; then each function's own."""
    folder, model = tmp_path_factory.mktemp("arguments"), rl.load("pipeline")
    region, test = rl.exponent_region(model), rl.design_test(model, 0.1)
    truths = np.arange(300) % 3
    table = pd.DataFrame({"a": np.random.default_rng(0).normal(3 * truths), "label": truths})
    fitted, verified = rl.fit(table, "label", replicates=39), rl.verify(model)
    rl.export(region, folder / "region.json")
    rl.save_test(test, folder / "test.json")
    shared = {
        "model": model, "region": region, "part": region["ok"], "test": test, "data": table,
        "result": verified, "sweep": rl.sweep(model, RATE, [1, 2], regions=True),
        "figure": region.plot(), "error": 0.1, "errors": [0.2], "horizons": [20], "cells": 4,
        "laws": [0.2, 0.8], "means": [0, 1], "sd": 1, "budget": "energy", "parameter": RATE,
        "first": model, "second": region,
        "target": {"ok|leak": 0.1}, "source": "pipeline", "seed": 1, "count": 1, "value": 1,
    }  # fmt: skip
    own = {
        "compare_errors": {"model": fitted},
        "compare_memory": {"stages": 5},
        "explore": {"model": rl.Model.chernoff([[0.2, 0.8]])},
        "export": {"paths": folder / "out.csv"},
        "export_constraint_vertices": {"path": folder / "out.csv"},
        "fit": {"label": "label", "replicates": 0},
        "load_region": {"path": folder / "region.json"},
        "load_test": {"path": folder / "test.json"},
        "plot_band": {
            "region": rl.exponent_region(fitted.model),
            "bands": fitted.bands([("0|1", "0|2")]),
            "assessment": fitted.assessment,
        },
        "replay": {"test": rl.design(fitted, 0.2)},
        "save": {"path": folder / "out.toml"},
        "save_figure": {"path": folder / "out.svg"},
        "save_sweep": {"path": folder / "out.csv"},
        "save_test": {"path": folder / "out.json"},
        "simulate": {"horizon": 20, "trials": 50},
        "sweep": {"values": [1, 2]},
        "verify_certificate": {"source": verified.proof.certificate},
        "with_uncertainty": {"numbers": {"sources.switch.p.leak": [0.7, 0.8]}},
        "with_value": {"path": RATE},
    }
    return shared, own


@pytest.mark.parametrize("name", FUNCTIONS)
def test_the_wrong_kind_of_object_is_an_input_error(name, good_arguments):
    function, (shared, own) = getattr(rl, name), good_arguments
    parameters = inspect.signature(function).parameters.values()
    named = [p for p in parameters if p.kind is not p.VAR_KEYWORD]
    good = {p.name: shared.get(p.name) for p in named if p.default is p.empty} | own.get(name, {})

    def call(**given):
        positional = [given.pop("region"), given.pop("paths")] if name == "export" else []
        function(*positional, **given)

    call(**good)  # Or the refusals below could be for another argument.
    unexplained = {}
    for parameter in named:
        try:
            call(**good | {parameter.name: object()})
        except rl.InputError:
            pass
        except Exception as error:
            unexplained[parameter.name] = repr(error)
    pyplot.close("all")
    assert unexplained == {}
