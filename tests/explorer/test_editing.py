"""What edits do to a model, with no browser."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import regionlab as rl
from regionlab.explorer.editing import Editor
from regionlab.explorer.scene import Edit, Refusal
from regionlab.model.parameters import with_value
from tests.reference import model_path

PIPELINE = rl.load("pipeline")
LAW = "sources.s.pmf.a"


def typed(path, value):
    return Edit("set", path, str(value))


def one_source(law):
    return rl.Model(["a", "b"], {"s": [law, [1 / len(law)] * len(law)]})


def twentieths(count):
    cuts = st.lists(st.integers(0, 20), min_size=count - 1, max_size=count - 1)
    return cuts.map(lambda cuts: (np.diff([0, *sorted(cuts), 20]) / 20).tolist())


@given(st.data(), st.integers(2, 5))
def test_a_law_typed_entry_by_entry_is_that_law(data, count):
    """In any order, from any law, and whatever was typed before."""
    editor, edits = Editor(one_source(data.draw(twentieths(count)))), []
    for _ in range(2):
        law, order = data.draw(twentieths(count)), data.draw(st.permutations(range(count)))
        edits += [typed(f"{LAW}.{k + 1}", law[k]) for k in order]
        assert editor.edited(edits)[0] == one_source(law)


@pytest.mark.parametrize(
    "text", ["0.6, 0.3, 0.1", "[.6 .3 .1]", "3/5; 3 / 10;1e-1", "0.6\t0.3\t0.1"]
)
def test_a_whole_law_is_read_as_people_write_it(text):
    edited, _ = Editor(one_source([0.7, 0.2, 0.1])).edited([typed(LAW, text)])
    assert edited == one_source([0.6, 0.3, 0.1])


def test_a_drag_keeps_the_other_ratios():
    edits = [typed(f"{LAW}.1", 0.6), Edit("drag", f"{LAW}.2", "0.5")]
    _, changed = Editor(one_source([0.5, 0.25, 0.25])).edited(edits)
    assert list(changed.values()) == pytest.approx([0.375, 0.5, 0.125])


@pytest.mark.parametrize(
    ("path", "text", "message"),
    [
        ("sources.camera.pmf.ok", "0.5, 0.5", "3 numbers"),
        ("sources.camera.pmf.ok", "0.5, 0.5, 0.1", "sum to 1.1"),
        ("sources.camera.pmf.ok.dry", "1.2", "between 0 and 1"),
        ("budgets.energy.rate", "inf", "finite"),
        ("budgets.energy.norm", "0.5", "norm"),
        ("budgets.gone.rate", "1", "no such number"),
    ],
)
def test_the_edit_at_fault_is_named(path, text, message):
    good = typed("budgets.radio.rate", 0.1)
    with pytest.raises(Refusal, match=message) as refusal:
        Editor(PIPELINE).edited([good, typed(path, text), good])
    assert refusal.value.culprit == {"edit": 1}


@pytest.mark.parametrize("name", ["small/families", "small/correlated", "states/severities"])
def test_every_field_edits_its_own_number(name):
    model = rl.load(model_path(name))
    editor = Editor(model)
    for field in (field for group in editor.groups() for field in group["fields"]):
        if "entries" not in field:
            value = field["value"] + 1 if "step" in field else 0.99 * field["value"]
            edited, _ = editor.edited([typed(field["path"], value)])
            expected = with_value(model, field["path"], value)
            np.testing.assert_allclose(edited.source_divergences, expected.source_divergences)
            assert edited.budgets == expected.budgets


def test_names_with_dots_are_not_confused():
    model = rl.Model(["1", "1.2"], {"s": [[0.5, 0.3, 0.2], [0.2, 0.3, 0.5]]})
    edits = [typed("sources.s.pmf.1.2", 0.65), typed('sources.s.pmf."1.2"', "1 0 0")]
    assert Editor(model).edited(edits)[0] == rl.Model(
        ["1", "1.2"], {"s": [[0.25, 0.65, 0.1], [1, 0, 0]]}
    )


def test_a_source_is_switched_off_in_listed_sets_too():
    model = PIPELINE.replace(availability={("switch", "camera"): 0.6, ("switch",): 0.4})
    off, on = Edit("off", "camera", ""), Edit("on", "camera", "")
    assert Editor(model).edited([off])[0] == model.replace(availability={("switch",): 1})
    assert Editor(model).edited([off, on])[0] == model
