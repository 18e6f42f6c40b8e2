import json
import tomllib
from math import inf

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats

import regionlab as rl
from regionlab.model.document import model_from_json, model_to_json
from regionlab.model.file import from_toml, model_to_toml
from tests.reference import EXPECTED, MODELS, model_path

CLEAN = """\
hypotheses = ["ok", "leak", "jam"]

[sources.switch]
family = "bernoulli"
p = [0.5, 0.8, 0.25]
available = 0.7

[sources.camera]
family = "categorical"
pmf = [[0.6, 0.3, 0.1], [0.2, 0.3, 0.5], ["1/3", "1/3", "1/3"]]

[budgets.energy]
cost = { switch = 1, camera = 4 }
rate = 1.5
"""
THIRDS = '["1/3", "1/3", "1/3"]'


@pytest.fixture
def load_text(tmp_path):
    def load(text, name="model.toml"):
        (tmp_path / name).write_bytes(text.encode())
        return rl.load(tmp_path / name)

    return load


@pytest.mark.parametrize("suffix", ["toml", "json"])
@pytest.mark.parametrize(
    "source", [*map(model_path, EXPECTED), *rl.example_files(), MODELS / "format-1.toml"], ids=str
)
def test_saving_and_loading_changes_nothing(source, suffix, tmp_path):
    model = rl.load(source)
    rl.save(model, tmp_path / f"copy.{suffix}")
    assert rl.load(tmp_path / f"copy.{suffix}") == model


def test_every_feature_of_format_1_opens():
    model = rl.load(MODELS / "format-1.toml")
    assert model.sources == ("a b", "count", "gap", "given", "x", "y", "left", "right")
    assert model.availability.chances.tolist() == [0.5, 1, 1, 1, 0.9, 0.8, 1, 1]
    assert model.divergences([3]).tolist() == [[0, float("inf")], [0.25, 0]]
    assert [budget.norm for budget in model.budgets.values()] == [2, float("inf")]
    assert model.estimate == {"rows": 10}


@pytest.mark.parametrize(
    "text",
    [
        "\ufeff" + CLEAN,
        CLEAN.replace("\n", "\r\n"),
        CLEAN.replace("family", "Family").replace("bernoulli", " Bernoulli"),
        CLEAN.replace("[sources.", "[Sources.").replace("[budgets", "[BUDGETS"),
        CLEAN.replace("0.25", '"1/4"').replace("1.5", '" 3 / 2 "'),
    ],
)
def test_a_file_as_people_type_it(load_text, text):
    assert load_text(text) == load_text(CLEAN)


@pytest.mark.parametrize("suffix", ["toml", "json"])
def test_limits_on_readings_are_kept(suffix, tmp_path):
    unlimited = rl.load(MODELS / "format-1.toml")
    model = unlimited.replace(readings={"count": 1, "y": 3})
    assert model.readings.tolist() == [inf, 1, inf, inf, inf, 3, inf, inf]
    assert model != unlimited
    rl.save(model.replace(title=model.title), tmp_path / f"copy.{suffix}")
    assert rl.load(tmp_path / f"copy.{suffix}") == model
    assert model_to_json(model)["format"] == "regionlab.model/2"


def test_a_model_knows_its_file(load_text, tmp_path):
    assert load_text(CLEAN).replace(max_sources=2).origin == tmp_path / "model.toml"


def test_json_is_the_same_structure(load_text):
    assert load_text(json.dumps(tomllib.loads(CLEAN)), "MODEL.JSON") == load_text(CLEAN)


@pytest.mark.parametrize("third", ["0.33", "0.333", "0.3333333"])
def test_rounded_probabilities_are_rescaled(load_text, third):
    model = load_text(CLEAN.replace(THIRDS, f"[{third}, {third}, {third}]"))
    assert model.groups[1].law.pmf[2] == pytest.approx([1 / 3] * 3, rel=1e-15)


@pytest.mark.parametrize(
    ("old", "new", "words"),
    [
        ("available", "availible", ["sources.switch", "'availible'", "'available'"]),
        ("hypotheses", "hypothesis", ["'hypothesis'", "'hypotheses'"]),
        ("bernoulli", "bernouli", ["sources.switch", "'bernoulli'"]),
        ("camera = 4", "camra = 4", ["budgets.energy.cost", "'camera'"]),
        ("0.8, 0.25", "0.8", ["sources.switch: p", "2 entries for 3 hypotheses"]),
        ("0.8, 0.25", "0.8, nan", ["sources.switch: p", "nan"]),
        ("0.8, 0.25", "0.8, 1.2", ["sources.switch: p", "between 0 and 1"]),
        ("0.8, 0.25", "0.8, true", ["sources.switch: p", "not a number"]),
        ("0.8, 0.25", '0.8, "1/0"', ["sources.switch: p", "not a number"]),
        ("0.8, 0.25", "0.8, 1/4", ["line 5", "quotes"]),
        ("camera = 4", "camera = -4", ["budgets.energy: cost.camera", "negative"]),
        ("rate = 1.5", "", ["budgets.energy", "'rate' is missing"]),
        ("rate = 1.5", "rate = 1.5\nnorm = 0.5", ["budgets.energy: norm"]),
        ('"jam"', '"ok"', ["hypotheses", "'ok' is repeated"]),
        ("sources.camera", "sources.switch", ["repeated", "switch"]),
        (THIRDS, "[0.3, 0.3, 0.3]", ["sources.camera: pmf, row 3", "sum to 0.9"]),
        (THIRDS, "[0.5, 0.49, 0]", ["sources.camera: pmf, row 3", "sum to 0.99"]),
        (THIRDS, "[0.5, 0.5]", ["sources.camera: pmf", "differ in length"]),
        ("available = 0.7", "readings = 0", ["sources.switch: readings", "from 1 up"]),
        ("available = 0.7", "readings = 1.5", ["sources.switch: readings", "whole number"]),
        ("[budgets.energy]", "[[budgets]]", ["budgets", "not a table"]),
        ("rate = 1.5", "rate = 1.5\n[actions]\nmax_sources = 0", ["actions.max_sources"]),
        ("rate = 1.5", "rate = 1.5\n[actions]\nsets = ['switch']", ["actions.sets", "list"]),
        (
            "rate = 1.5",
            "rate = 1.5\n[[availability]]\nsources = []\nprobability = 1",
            ["availability", "both"],
        ),
        ("hypotheses", 'format = "regionlab.model/3"\nhypotheses', ["format", "upgrade"]),
    ],
)
def test_bad_input_names_the_file_and_the_cause(load_text, old, new, words):
    with pytest.raises(rl.InputError) as error:
        load_text(CLEAN.replace(old, new))
    for word in ["model.toml", *words]:
        assert word in str(error.value)


def test_a_repeated_name_in_json_is_not_lost(load_text):
    text = json.dumps(tomllib.loads(CLEAN)).replace('"camera": {', '"switch": {')
    with pytest.raises(rl.InputError, match="'switch' is repeated"):
        load_text(text, "model.json")


def test_a_misspelt_example_is_suggested():
    with pytest.raises(rl.InputError, match="Did you mean 'pipeline'"):
        rl.load("pipline")


def test_a_failed_save_leaves_nothing(tmp_path):
    with pytest.raises(rl.InputError, match="cannot be written"):
        rl.save(rl.load("chernoff"), tmp_path / "absent" / "model.toml")
    assert not list(tmp_path.iterdir())


FAULTS = MODELS.parent / "faults" / "models"


def test_a_mistyped_probability_is_refused():
    with pytest.raises(rl.InputError, match=r"sources\.s: pmf, row 1: .* sum to 0\.9991"):
        rl.load(FAULTS / "mistyped-pmf.toml")


@pytest.mark.parametrize(
    "row", [[0.999999, 1e-7], [0.5, 0.4999], [0.9, 0.099], [0.99, 0.0095], [0.5, 0.5, 0.0005]]
)
def test_a_miss_that_the_decimals_cannot_explain(row):
    with pytest.raises(rl.InputError, match=r"sum to \d\.\d"):
        rl.Categorical([row, row])
    with pytest.raises(rl.InputError, match="availability"):
        sets = [[], ["x"], ["x"]]
        rl.Model(["a", "b"], {"x": [0.1, 0.2]}, availability=zip(sets, row, strict=False))


@pytest.mark.parametrize("written", ["{:.2f}", "{:.4f}", "{:.7f}", "{:.7g}", "single"])
def test_rounded_distributions_are_accepted(written):
    pmf = np.random.default_rng(0).dirichlet(np.full(4, 3), 100)
    if written == "single":
        rounded = pmf.astype(np.float32)
    else:
        rounded = [[written.format(p) for p in row] for row in pmf]
    assert rl.Categorical(rounded).pmf == pytest.approx(pmf, abs=0.02)


@pytest.mark.parametrize("suffix", ["toml", "json"])
def test_an_estimate_holds_only_what_both_formats_can(suffix, tmp_path):
    dated = rl.load(FAULTS / "dated.toml")
    assert dated.estimate == {"fitted_on": "2026-01-01"}
    odd = {"rows": np.arange(2), 1: {"worst": inf, "none": None}, "file": "a\udcff", "x": [{}, []]}
    model = dated.replace(estimate=odd)
    rl.save(model, tmp_path / f"copy.{suffix}")
    assert rl.load(tmp_path / f"copy.{suffix}") == model


@given(st.lists(st.text(' ,[]{}"\n\\#=.aé\x7f\u2028').filter(str.strip), min_size=2, unique=True))
def test_any_name_survives_toml(names):
    law = rl.Categorical(np.eye(len(names)), names)
    model = rl.Model(names, {names[0]: law}, sets=[names[:1]], title=names[1])
    assert model_from_json(from_toml(model_to_toml(model))) == model


def test_toml_has_a_row_to_a_line():
    assert "p = [0.3, 0.7, 0.4]\n" in model_to_toml(rl.load("pipeline"))


@pytest.mark.parametrize("name", ["ok", "switch", "energy"])
def test_half_a_character_in_a_name(load_text, name):
    text = json.dumps(tomllib.loads(CLEAN)).replace(name, name + "\\ud800")
    with pytest.raises(rl.InputError, match="half of a character") as error:
        load_text(text, "model.json")
    assert str(error.value).isascii()


@pytest.mark.parametrize("line", ["{} = 1", "[{}]", "x = {{ {} = 1 }}"])
@pytest.mark.parametrize("part", ["a.", '"a" . ', "'.'."])
def test_an_endless_dotted_key(load_text, line, part):
    with pytest.raises(rl.InputError, match="line 2: a dotted key"):
        load_text("\n" + line.format(part * 40_000 + "b"))


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "cp1252"])
def test_the_encodings_of_ordinary_editors(load_text, encoding, tmp_path):
    text = CLEAN.replace("leak", "fuite d’été")
    (tmp_path / "saved.toml.txt").write_bytes(text.replace("\n", "\r\n").encode(encoding))
    assert rl.load(tmp_path / "saved.toml.txt") == load_text(text)


@pytest.mark.parametrize(
    ("hypotheses", "law", "count", "message"),
    [
        (257, lambda m: np.full(m, 0.5), 1, "hypotheses: 257"),
        (256, lambda m: rl.Poisson(np.arange(m)), 641, "640 always fit"),
        (256, lambda m: np.full((m, 4096), 1 / 4096), 1, "limit of 2,048"),
        (256, lambda m: [stats.randint(0, 10**9)] * m, 1, "limit of 2,048"),
    ],
)
def test_past_a_limit(hypotheses, law, count, message):
    with pytest.raises(rl.TooLargeError, match=message):
        rl.Model.chernoff([law(hypotheses)] * count)
