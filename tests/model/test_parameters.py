import numpy as np
import pytest

import regionlab as rl
from regionlab.model.document import model_to_json
from regionlab.model.parameters import parameters, with_numbers, with_value

PIPELINE, MICROPHONES = rl.load("pipeline"), rl.load("microphones")
LISTED = PIPELINE.replace(availability={("switch", "camera"): 0.5, ("switch",): 0.3, (): 0.2})
MIXED = rl.Model(
    ["a", "a.b"],
    {
        "v1.2": rl.Gaussian([0, 1], 1),
        "v1": rl.Divergences([[0, 1], [2, 0]]),
        ("x", "y"): rl.JointGaussian([[0, 0], [1, 1]], np.eye(2)),
    },
)


@pytest.mark.parametrize(
    ("model", "path", "place", "expected"),
    [
        (PIPELINE, "budgets.energy.rate", ["budgets", "energy", "rate"], 0.25),
        (PIPELINE, "budgets.radio.cost.switch", ["budgets", "radio", "cost", "switch"], 0.25),
        (PIPELINE, "sources.vibration.available", ["sources", "vibration", "available"], 0.25),
        (PIPELINE, "sources.*.available", ["sources", "camera", "available"], 0.25),
        (PIPELINE, "sources.switch.p.leak", ["sources", "switch", "p"], [0.3, 0.25, 0.4]),
        (
            PIPELINE,
            "sources.camera.pmf.ok.dry",
            ["sources", "camera", "pmf"],
            [[0.25, 0.5, 0.25], [0.25, 0.3, 0.45], [0.35, 0.5, 0.15]],
        ),
        (MICROPHONES, "sources.right.available", ["joint", 0, "available"], [1, 0.25]),
        (
            MICROPHONES,
            "joint.left+right.pmf.ahead.low.high",
            ["joint", 0, "pmf", 1],
            np.array([[7, 17 / 3], [3, 7]]) * 0.75 / 17,
        ),
        (
            LISTED,
            "availability.switch+camera.probability",
            ["availability", 1, "probability"],
            0.45,
        ),
        (MIXED, "sources.v1.2.mean.a.b", ["sources", "v1.2", "mean"], [0, 0.25]),
        (MIXED, 'sources."v1.2".sd', ["sources", "v1.2", "sd"], [0.25, 0.25]),
        (MIXED, "sources.v1.table.a.b.a", ["sources", "v1", "table"], [[0, 1], [0.25, 0]]),
        (MIXED, "joint.x+y.cov.*.x.y", ["joint", 0, "cov"], [[[1, 0.25], [0.25, 1]]] * 2),
    ],
)
def test_a_path_changes_its_number_in_a_copy(model, path, place, expected):
    before, found = model_to_json(model), model_to_json(with_value(model, path, 0.25))
    for key in place:
        found = found[key]
    np.testing.assert_allclose(found, expected)
    assert model_to_json(model) == before


def test_a_models_own_value_changes_nothing():
    assert with_value(PIPELINE, "sources.camera.available", 0.8) == PIPELINE
    assert with_value(PIPELINE, "actions.max_sources", 2.0) == PIPELINE


@pytest.mark.parametrize(
    ("model", "path", "message"),
    [
        (PIPELINE, "budget.energy.rate", "Did you mean 'budgets'"),
        (PIPELINE, "budgets.enrgy.rate", "Did you mean 'energy'"),
        (PIPELINE, "budgets.energy", r"Add one of \.rate, \.cost"),
        (PIPELINE, "budgets.energy.rate.x", r"Remove '\.x'"),
        (PIPELINE, "sources.switch.p", r"Add one of \.ok, \.leak, \.jam"),
        (PIPELINE, "sources.switch.p.1", "unknown hypothesis '1'"),
        (PIPELINE, "availability.switch.probability", "Vary sources.NAME.available"),
        (LISTED, "sources.switch.available", "Vary availability.SET.probability"),
        (MICROPHONES, "sources.left.pmf", r"joint\.left\+right"),
        (MIXED, "budgets.*.rate", "none to choose from"),
    ],
)
def test_a_wrong_path_is_explained(model, path, message):
    with pytest.raises(rl.InputError, match=message):
        with_value(model, path, 0.25)


@pytest.mark.parametrize("model", [PIPELINE, MICROPHONES, LISTED, MIXED])
def test_every_listed_parameter_is_at_its_path(model):
    listed = dict(parameters(model))
    for steps, value in listed.items():
        moved = 1 if steps[0] == "actions" else 0.999 * value
        assert dict(parameters(with_value(model, ".".join(steps), moved)))[steps] == pytest.approx(
            moved
        )
    assert {steps[1] for steps in listed if steps[0] == "sources"} == set(model.sources)


def test_whole_laws_are_set_as_given():
    sets = {("switch", "camera"): 0.6, ("switch",): 0.4}
    model = rl.load("pipeline").replace(availability=sets)
    law = [0.6, 0.3, 0.1]
    changed = with_numbers(model, {"sources.camera.pmf.leak": law, "availability": [1, 0]})
    numbers = dict(parameters(changed))
    assert [numbers["sources", "camera", "pmf", "leak", k] for k in ("dry", "damp", "wet")] == law
    assert changed.availability.set_count == 1
    assert numbers["sources", "camera", "pmf", "ok", "dry"] == 0.7


def test_a_changed_model_still_knows_its_file():
    assert with_value(PIPELINE, "budgets.energy.rate", 1).origin == rl.example_files()["pipeline"]
