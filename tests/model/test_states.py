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
