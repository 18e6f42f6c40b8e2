import json

import pytest

import regionlab as rl
from tests.reference import model_path

SWITCH = {"switch": [0.1, 0.5, 0.9]}


def leaky(states):
    return rl.Model(["ok", "leak"], SWITCH, states=states)


def test_a_hypothesis_that_is_left_out_has_one_state_of_its_own_name():
    model = rl.load(model_path("states/severities"))
    assert model.states == ("ok", "drip", "burst", "partial", "full")
    assert model.hypothesis_of.tolist() == [0, 1, 1, 2, 2]
    assert model.shares.tolist() == [1, 0.5, 0.5, 0.5, 0.5]
    assert list(model.states_of(2)) == [3, 4]
    assert model.has_states and not rl.load("pipeline").has_states


@pytest.mark.parametrize("suffix", ["toml", "json"])
@pytest.mark.parametrize("states", [["drip", "burst"], {"drip": 0.8, "burst": 0.2}])
def test_states_and_their_shares_are_saved(states, suffix, tmp_path):
    model = leaky({"leak": states})
    rl.save(model, tmp_path / f"model.{suffix}")
    assert rl.load(tmp_path / f"model.{suffix}") == model
    assert model != leaky({"leak": {"drip": 0.3, "burst": 0.7}})


def test_sorting_the_keys_of_a_saved_file_keeps_each_state_with_its_laws(tmp_path):
    model, path = leaky({"leak": {"drip": 0.8, "burst": 0.2}}), tmp_path / "model.json"
    rl.save(model, path)
    document = json.loads(path.read_text())
    path.write_text(json.dumps(document, sort_keys=True))
    assert rl.load(path).states == ("ok", "drip", "burst")
    assert rl.load(path).shares.tolist() == [1, 0.8, 0.2]

    del document["shares"]["burst"]
    path.write_text(json.dumps(document))
    with pytest.raises(rl.InputError, match="shares: 'drip' cannot be used"):
        rl.load(path)


@pytest.mark.parametrize(
    ("states", "message"),
    [
        ({"leek": ["drip", "burst"]}, "states: unknown hypothesis 'leek'. Did you mean 'leak'"),
        ({"leak": []}, "states.leak: the list is empty"),
        ({"leak": ["ok", "burst"]}, "states.leak: the name 'ok' belongs to 'ok' too"),
        ({"leak": {"drip": 0.8, "burst": 0.8}}, "states.leak: the probabilities sum to 1.6"),
        ({"leak": {"drip": 1, "burst": 0}}, "states.leak: 0 is not allowed"),
        ({"leak": ["a", "b", "c"]}, "3 entries for 4 states. .* in this order: ok, a, b, c"),
        (["drip", "burst"], "states: give them by hypothesis"),
    ],
)
def test_wrong_states_are_refused(states, message):
    with pytest.raises(rl.InputError, match=message):
        leaky(states)


def test_only_states_of_different_hypotheses_need_to_be_told_apart():
    states = {"leak": ["drip", "burst"]}
    alike_within = rl.Model(["ok", "leak"], {"switch": [0.1, 0.5, 0.5]}, states=states)
    alike_across = rl.Model(["ok", "leak"], {"switch": [0.1, 0.1, 0.5]}, states=states)
    assert rl.check_assumptions(alike_within).separable
    assert rl.check_assumptions(alike_across).inseparable == (("ok", "drip"), ("drip", "ok"))


def same_numbers(built, reference):
    assert built.hypothesis_of.tolist() == reference.hypothesis_of.tolist()
    assert built.source_divergences == pytest.approx(reference.source_divergences)


def test_the_builders_give_the_standard_problems():
    same_numbers(rl.anomaly_detection(12, [0.2, 0.7]), rl.load(model_path("states/any-odd-cell")))
    same_numbers(rl.best_arm([0.3, 0.45, 0.6]), rl.load(model_path("states/best-arm")))


def test_the_best_arm_has_the_largest_mean_and_equal_arms_are_not_reordered():
    model = rl.best_arm(rl.Exponential([2, 1, 2]), arms=["a", "b", "c"])
    assert model.states == ("1/0.5/0.5", "0.5/1/0.5", "0.5/0.5/1")
    assert model.groups[0].law.rate.tolist() == [1, 2, 2]
    with pytest.raises(rl.InputError, match="one has the largest mean"):
        rl.best_arm([0.6, 0.6, 0.3])
    with pytest.raises(rl.TooLargeError, match="256 states"):
        rl.best_arm([k / 20 for k in range(1, 15)])


def test_one_uncertain_number_may_enter_several_laws():
    def drifting(level):
        ok, fault = {0.3: (0.15, 0.5), 0.5: (0.3, 0.7), 0.7: (0.5, 0.85)}[level]
        return rl.Model(["ok", "fault"], {"probe": [ok, fault], "reference": [level, level]})

    built = rl.with_uncertainty(drifting, {"level": [0.3, 0.5, 0.7]})
    same_numbers(built, rl.load(model_path("states/drifting")))


def test_a_hypothesis_is_split_only_by_the_numbers_that_change_its_laws():
    model = leaky({"leak": {"drip": 0.8, "burst": 0.2}})
    model = model.replace(sources=SWITCH | {"flow": rl.Gaussian([0, 1, 2], 1)})
    numbers = {"sources.switch.p.drip": [0.4, 0.6], "sources.flow.sd": [1, 2]}
    built = rl.with_uncertainty(model, numbers)
    assert built.states[:3] == ("ok flow.sd=1", "ok flow.sd=2", "drip switch.p=0.4 flow.sd=1")
    assert built.shares.tolist() == pytest.approx([0.5] * 2 + [0.2] * 4 + [0.1] * 2)
    assert built.groups[0].law.p.tolist() == [0.1, 0.1, 0.4, 0.4, 0.6, 0.6, 0.9, 0.9]
    assert built.groups[1].law.sd.tolist() == [1, 2] * 4


@pytest.mark.parametrize(
    ("numbers", "message"),
    [
        ({"budgets.energy.rate": [1, 2]}, "they change the model's 'budgets'"),
        ({"sources.switch.p.leak": []}, "the list is empty"),
        ({"sources.switch.p.leak": [0.5, 2]}, "sources.switch.p.leak: .* between 0 and 1"),
    ],
)
def test_only_possible_numbers_of_laws_can_be_uncertain(numbers, message):
    with pytest.raises(rl.InputError, match=message):
        rl.with_uncertainty(rl.load("pipeline"), numbers)
