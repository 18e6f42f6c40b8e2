"""Each file is read back by something that shares no code with its writer."""

import csv
import json
import math
import re
import shutil
import subprocess
from fractions import Fraction
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.optimize import linprog

import regionlab as rl
from regionlab.formats import writers
from regionlab.formats.export import export_formats
from regionlab.formats.names import file_safe, word
from tests.reference import EXPECTED, model_path
from tests.region.plain_program import model_with_states, plain_optimum

AWKWARD_NAMES = ["=1+1", "the beginner\nlinearity 1 1", r"θ₀ [x] \input{y} 字 50%", "../A", "../a"]


def region_of(name, **options):
    return rl.exponent_region(rl.load(model_path(name) if "/" in name else name), **options)


@pytest.fixture(scope="module")
def awkward():
    sources = {"*s_1 $": [0.1, 0.5, 0.7, 0.3, 0.9], "[b]^~#&": [0.6, 0.2, 0.3, 0.8, 0.5]}
    laws = {name: rl.Bernoulli(p) for name, p in sources.items()}
    return rl.exponent_region(rl.Model(AWKWARD_NAMES, laws, title="} \\bye %"))


def cdd_matrix(text):
    """As cddlib reads it: word by word, from the first that starts with "begin"."""
    words = text.split()
    start = next(k for k, found in enumerate(words) if found.startswith("begin"))
    assert not any(found.startswith(("linearity", "equality")) for found in words[:start])
    rows, columns, kind, *numbers, end = words[start + 1 :]
    assert (kind, end) == ("rational", "end")
    assert all(re.fullmatch(r"-?\d+(/\d+)?", entry) for entry in numbers)
    assert max(int(part) for entry in numbers for part in re.findall(r"\d+", entry)) < 2**63
    return np.array([*map(Fraction, numbers)]).reshape(int(rows), int(columns))


def vlp_support(path, weights):
    """The largest weighted sum in the file's program, with objectives in their stated units."""
    text = path.read_text()
    lines = [line.split() for line in text.splitlines() if not line.startswith("c ")]
    assert (lines[0][:3], lines[-1]) == (["p", "vlp", "max"], ["e"])
    rows, columns, a_count, objectives, o_count = map(int, lines[0][3:])
    tables = {"a": np.zeros((rows, columns)), "o": np.zeros((objectives, columns))}
    for kind, row, column, value in (line for line in lines if line[0] in tables):
        tables[kind][int(row) - 1, int(column) - 1] = float(value)
    assert [np.count_nonzero(table) for table in tables.values()] == [a_count, o_count]
    assert [line[2:] for line in lines if line[0] == "j"] == [["l", "0"]] * columns
    limits = [float(line[3]) for line in lines if line[0] == "i" and line[2] == "u"]
    for k, unit in re.findall(r"^c Objective (\d+) is in units of (\S+)", text, re.MULTILINE):
        tables["o"][int(k) - 1] *= float(unit)
    return -linprog(-weights @ tables["o"], A_ub=tables["a"], b_ub=limits).fun


def test_csv_has_every_vertex_at_full_precision(tmp_path):
    region = region_of("small/families")
    exactly = {f"e|{name}": lambda cell: float(cell or "nan") for name in region}
    table = pd.read_csv(*rl.export(region, tmp_path / "v.csv"), converters=exactly)
    for part, expected in zip(
        region.subregions, EXPECTED["small/families"]["pareto_vertices"], strict=True
    ):
        rows, columns = table[table.declared == part.declared], [f"e|{t}" for t in part.axes]
        np.testing.assert_array_equal(rows[columns], part.vertices)
        np.testing.assert_allclose(rows[rows.pareto][columns], expected, rtol=1e-8)
        assert rows[f"e|{part.declared}"].isna().all()


def test_csv_marks_unbounded_axes_and_can_keep_to_pareto_vertices(tmp_path):
    region = region_of("hard/impossible-outcome")
    table = pd.read_csv(*rl.export(region, tmp_path / "v.csv", pareto_only=True))
    assert table.pareto.tolist() == [True] * 3
    assert table[f"e|{region['H0'].unbounded[0]}"][0] == math.inf


def test_no_csv_cell_is_a_formula(awkward, tmp_path):
    with rl.export(awkward, tmp_path / "v.csv")[0].open(newline="", encoding="utf-8") as file:
        rows = list(csv.reader(file))
    assert {row[0] for row in rows[1:]} == {"'=1+1", *AWKWARD_NAMES[1:]}
    assert not any(cell.startswith(tuple("=+-@")) for row in rows for cell in row)


def test_npz_opens_without_pickle(awkward, tmp_path):
    arrays = np.load(*rl.export(awkward, tmp_path / "v.npz"))
    assert arrays["names"].tolist() == AWKWARD_NAMES
    for key, part in zip(arrays["keys"], awkward.subregions, strict=True):
        assert tuple(arrays[f"{key}/axes"]) == part.axes
        for field in ("vertices", "pareto_vertices", "normals", "offsets", "max_min"):
            np.testing.assert_array_equal(arrays[f"{key}/{field}"], getattr(part, field))


@pytest.mark.parametrize("name", ["small/families", "hard/mixed-scales", "hard/faint", "hard/flat"])
def test_cdd_files_hold_the_polytope_in_short_fractions(name, tmp_path):
    region = region_of(name)
    files = rl.export(region, tmp_path / "r.ine"), rl.export(region, tmp_path / "r.ext")
    for part, ine, ext in zip(region.subregions, *files, strict=True):
        facets, vertices = (cdd_matrix(path.read_text()).astype(float) for path in (ine, ext))
        np.testing.assert_allclose(vertices[:, 1:], part.vertices, rtol=1e-12)
        assert len(facets) == len(part.offsets) + len(part.axes)
        np.testing.assert_allclose((facets @ vertices.T).min(axis=1), 0, atol=1e-11)


def test_ties_stay_exact_in_fractions(tmp_path):
    """The four Pareto vertices of the first hypothesis lie on one plane, x + y + z = constant."""
    path = rl.export(region_of("hard/ties")["H0"], tmp_path / "r.ext", pareto_only=True)[0]
    rows = cdd_matrix(path.read_text())
    assert len({sum(row[1:]) for row in rows[:4]}) == 1
    assert rows[4:].tolist() == [[0, -1, 0, 0], [0, 0, -1, 0], [0, 0, 0, -1]]


def test_names_cannot_leave_the_folder_or_a_comment(awkward, tmp_path):
    written = rl.export(awkward, tmp_path / "r.ine", tmp_path / "r.vlp")
    assert sorted(written) == sorted(tmp_path.iterdir())
    assert len({path.name.casefold() for path in written}) == 10
    for part, ine, vlp in zip(awkward.subregions, written[:5], written[5:], strict=True):
        assert cdd_matrix(ine.read_text(encoding="utf-8")).shape[1] == 5
        assert vlp_support(vlp, np.ones(4)) == pytest.approx(part.support(np.ones(4)))


@given(st.lists(st.text(min_size=1) | st.text("aA.2_/ ", min_size=1, max_size=3), unique=True))
def test_any_names_become_distinct_file_names_and_single_words(names):
    safe = file_safe(names)
    assert len({name.casefold() for name in safe}) == len(names)
    assert all(re.fullmatch(r"[\w+-]+(\.\d+)?", name) for name in safe)
    assert all(len(word(name).split()) == 1 for name in names)


@pytest.mark.parametrize(
    "name", ["pipeline", "small/correlated", "hard/mixed-scales", "hard/impossible-outcome"]
)
def test_vlp_is_the_models_own_program(name, tmp_path):
    region, random = region_of(name, unit="bits"), np.random.default_rng(0)
    for part, path in zip(region.subregions, rl.export(region, tmp_path / "r.vlp"), strict=True):
        assert "The model's own program" in path.read_text()
        for weights in random.random((3, len(part.axes))) / part.polytope.extent:
            assert vlp_support(path, weights) == pytest.approx(part.support(weights), rel=1e-7)


@pytest.mark.parametrize("state", [None, "H0.1"])
def test_vlp_has_a_copy_of_the_constraint_set_for_each_state(state, tmp_path):
    model, rows = model_with_states(3, (2, 2, 1, 2)), [([0, 0, -1, 0], -0.1)]
    floor = 0.9 * plain_optimum(model, 0, [0, 0, 1], rows=rows)
    whole = rl.exponent_region(
        model, constraints=lambda c: [c.usage[2] >= 0.1], state=state, lists=False, unit="bits"
    )
    [path] = rl.export(whole.view("H0", hold={"H3": floor / np.log(2)}), tmp_path / "r.vlp")
    for weights in np.random.default_rng(0).random((3, 2)):
        nats = plain_optimum(model, 0, [*weights, 0], rows=rows, floors=[0, 0, floor], state=state)
        assert vlp_support(path, weights) == pytest.approx(nats / np.log(2), rel=1e-7)


def test_every_format_names_the_true_state_or_has_a_policy_for_each(tmp_path):
    for suffix in list(export_formats()):
        [path] = rl.export(region_of("states/severities", state="drip"), tmp_path / f"u{suffix}")
        assert "drip" in text_of(path)
    part = region_of("states/severities")["leak"]
    table, latex = rl.export(part, tmp_path / "r.csv", tmp_path / "r.tex", policies=True)
    policy = json.loads(pd.read_csv(table).policy[0])
    assert policy == [
        {"state": u, "policy": part.policies[0][u].to_json()} for u in ("drip", "burst")
    ]
    assert latex.read_text().count("if burst: ") == len(part.pareto_vertices)


def test_vlp_of_a_non_adaptive_slice_is_not_the_adaptive_program(tmp_path):
    region = rl.non_adaptive_slices(rl.load("chernoff")).region
    for part, path in zip(region.subregions, rl.export(region, tmp_path / "r.vlp"), strict=True):
        assert vlp_support(path, np.ones(2)) == pytest.approx(part.support([1, 1]))


def test_vlp_of_a_lone_part_that_lists_nothing_is_the_models_program(tmp_path):
    part = rl.exponent_region(rl.load("pipeline"), lists=False)["ok"]
    [path] = rl.export(part, tmp_path / "r.vlp")
    assert vlp_support(path, np.ones(2)) == pytest.approx(part.support([1, 1]))


def test_vlp_has_one_column_per_distinct_selection(tmp_path):
    """Four available sets with 3, 2, 2 and 1 sources give 6 + 3 + 3 + 1; two budgets add rows."""
    assert (
        "\np vlp max 6 13 " in rl.export(region_of("pipeline"), tmp_path / "r.vlp")[0].read_text()
    )


@pytest.mark.parametrize("reason", ["too large to write", "curved budget"])
def test_vlp_holds_the_polytope_where_the_model_has_no_program(reason, tmp_path):
    model = rl.load(model_path("ladder/fleet-m3"))
    if reason == "curved budget":
        budget = rl.Budget({"swab": 1, "culture": 1}, 0.5, norm=2)
        model = rl.load("chernoff").replace(budgets={"peak": budget})
    region = rl.exponent_region(model, tolerance=0.01)
    path, weights = rl.export(region, tmp_path / "r.vlp")[0], np.array([1.0, 2.0])
    assert reason in path.read_text()
    assert "An inner bound" in path.read_text()
    assert vlp_support(path, weights) == pytest.approx(region.subregions[0].support(weights))


@pytest.mark.skipif(not shutil.which("lrs"), reason="needs lrs")
def test_lrs_finds_the_same_vertices(tmp_path):
    part = region_of("pipeline")["ok"]
    path = rl.export(part, tmp_path / "r.ine")[0]
    printed = subprocess.run(["lrs", path], capture_output=True, text=True, check=True).stdout
    rows = printed.split("\nbegin\n")[-1].split("\nend")[0].splitlines()[1:]
    found = np.array([[float(Fraction(entry)) for entry in row.split()[1:]] for row in rows])
    assert sorted(found.round(9).tolist()) == sorted(part.vertices.round(9).tolist())


def test_no_name_becomes_a_latex_command(awkward, tmp_path):
    text = rl.export(awkward, tmp_path / "r.tex")[0].read_text(encoding="utf-8")
    assert r"\textbackslash{}input\{y\} 字 50\%" in text
    assert not re.search(r"\\input|\\bye", text)


@pytest.mark.skipif(not shutil.which("pdflatex"), reason="needs pdflatex")
def test_pdflatex_compiles_awkward_names(awkward, tmp_path):
    rl.export(awkward[AWKWARD_NAMES[2]], tmp_path / "r.tex", formulas=True, notation="paper")
    command = ["pdflatex", "-interaction=nonstopmode", "-no-shell-escape", "r.tex"]
    run = subprocess.run(command, cwd=tmp_path, capture_output=True, check=False)
    if re.search(rb"`(pgfplots|lmodern|booktabs|geometry)\.sty' not found", run.stdout):
        pytest.skip("needs the LaTeX packages that docs/reference/formats.md lists")
    assert run.returncode == 0, run.stdout[-2000:]


def test_latex_draws_each_true_face_of_a_solid_once(tmp_path):
    """Three Pareto vertices make a triangle, with three bevels and three sides around it."""
    text = rl.export(region_of("anomaly-search")["1 busy"], tmp_path / "r.tex")[0].read_text()
    assert text.count("-- cycle") == 7
    assert "The max-min exponent is $0.934237$ nats." in text


def test_one_bad_path_leaves_every_file_unwritten(tmp_path):
    with pytest.raises(rl.InputError, match=r"r\.xls: no such format"):
        rl.export(region_of("chernoff"), tmp_path / "r.csv", tmp_path / "r.xls")
    assert not list(tmp_path.iterdir())


def test_listing_every_vertex_reports_progress_and_has_one_limit_in_all(tmp_path, monkeypatch):
    region, messages = rl.exponent_region(rl.load(model_path("small/tradeoff"))), []
    total = sum(len(part.polytope.scaled(1).vertices) for part in region.subregions)
    monkeypatch.setattr("regionlab.formats.export.MAX_VERTICES", total - 1)
    with pytest.raises(rl.TooLargeError, match="pareto_only=True"):
        rl.export(region, tmp_path / "all.csv", progress=messages.append)
    assert all(any(p.title in line for line in messages) for p in region.subregions)
    assert rl.export(region, tmp_path / "few.csv", pareto_only=True) == [*tmp_path.iterdir()]


def text_of(path):
    if path.suffix == ".npz":
        return " ".join(str(array) for array in np.load(path).values())
    return path.read_text(encoding="utf-8")


@pytest.mark.parametrize("suffix", list(export_formats()))
def test_no_format_lets_added_constraints_or_a_slice_pass_for_the_bare_region(suffix, tmp_path):
    fair = region_of("pipeline", constraints=lambda c: [c.usage[2] <= c.usage[0]])
    for subject in (fair, fair["ok"], rl.truth_region(fair)):
        assert "usage(vibration)" in text_of(rl.export(subject, tmp_path / f"a{suffix}")[0])
    sliced = region_of("raters", lists=False).view(["wren"], ["robin", "finch"], {"thrush": 0.4375})
    assert "0.4375" in text_of(rl.export(sliced, tmp_path / f"b{suffix}")[0])


def test_vlp_states_added_rows_and_held_exponents(tmp_path):
    def rows(c):
        return [c.usage[0] >= 0.25, c.usage[1] == 2 * c.usage[2], c.frequency[3] <= 0.01]

    sliced = region_of("raters", lists=False).view(["wren"], ["robin", "finch"], "max-min")
    for region in (region_of("pipeline", constraints=rows), sliced):
        path, part = rl.export(region, tmp_path / "r.vlp")[0], region.subregions[0]
        assert "The model's own program" in path.read_text()
        for weights in np.array([[1, 0], [0, 1], [1, 1]]):
            assert vlp_support(path, weights) == pytest.approx(part.support(weights), rel=1e-6)


@pytest.mark.parametrize("suffix", list(export_formats()))
def test_a_polytope_of_ones_own_is_written_in_every_format(suffix, tmp_path):
    own = rl.Polytope.from_points([[1, 3], [3, 1], [1, 1]])
    (path,) = rl.export(own, tmp_path / f"own{suffix}", names=["speed", "reach"])
    assert "speed" in text_of(path)
    assert "nats" not in text_of(path)
    if suffix == ".csv":
        assert pd.read_csv(path).query("pareto")[["speed", "reach"]].values.tolist() == [
            [1, 3],
            [3, 1],
        ]


def test_vertices_without_facets_are_written_with_their_policies(tmp_path):
    region = region_of("wide/chernoff-24", lists=False)
    region = region.view(list(region)[:1])
    (part,) = region.subregions
    assert (part.lists_vertices, part.lists_facets) == (True, False)
    with pytest.raises(rl.TooLargeError, match=r"facets.*\.csv.*\.json"):
        rl.export(region, tmp_path / "r.ine")
    paths = tmp_path / "r.csv", tmp_path / "r.json"
    rl.export(region, *paths, policies=True)
    (entry,) = json.loads(paths[1].read_text())["regions"]
    assert entry["facets"] is None
    assert [*map(json.loads, pd.read_csv(paths[0]).policy)] == entry["policies"]
    assert len(entry["policies"]) == len(part.pareto_vertices)


def test_orbits_alone_are_written_load_back_and_are_checked(tmp_path):
    region = region_of("wide/outages-20", lists=False).view(["cell0", "cell1"])
    paths = rl.export(region, *(tmp_path / f"r.{s}" for s in ("json", "tex", "npz")), formulas=True)
    document = json.loads(paths[0].read_text())
    entry = document["regions"][1]
    assert (entry["pareto_vertices"], entry["policies"], entry["facets"]) == (None,) * 3
    loaded = rl.load_region(paths[0])["cell1"].orbits
    np.testing.assert_array_equal(loaded.normals, np.load(paths[2])["cell1/orbits/normals"])
    assert "It is the sub-region of cell0, relabelled" in paths[1].read_text()
    del entry["orbits"]["facets"][-1], entry["orbits"]["facet_counts"][-1]
    paths[0].write_text(json.dumps(document))
    with pytest.raises(rl.InputError, match="facets are not those of the orbits"):
        rl.load_region(paths[0])


def test_dominated_vertices_that_would_take_minutes_are_left_out_with_a_note(tmp_path):
    points = np.ones((2, 17)) + np.eye(2, 17)
    paths = rl.export(rl.Polytope.from_points(points), tmp_path / "r.csv", tmp_path / "r.npz")
    table, arrays = pd.read_csv(paths[0]), np.load(paths[1])
    assert table.pareto.tolist() == [True, True]
    assert table.note.str.startswith("Pareto vertices only").all()
    (key,) = arrays["keys"]
    assert f"{key}/vertices" not in arrays and list(arrays[f"{key}/notes"]) == [table.note[0]]


def test_the_command_writes_a_view_with_formulas_and_reads_it_back(cli, tmp_path):
    tex, stored = tmp_path / "r.tex", tmp_path / "r.json"
    view = "--declared", "ok", "--axes", "jam,leak", "--notation", "paper"
    assert cli("export", "pipeline", *view, "--formulas", "-o", tex, "-o", stored).status == 0
    assert r"+ \frac{3}{20}\,D_{\text{camera}}(\text{ok}\,\|\,\text{leak})" in tex.read_text()
    assert r"xlabel={$e_{\text{ok}\mid\text{jam}}$ (nats)}" in tex.read_text()
    assert cli("export", stored, "-o", tmp_path / "r.csv").status == 0
    assert list(pd.read_csv(tmp_path / "r.csv"))[2:4] == ["e|jam", "e|leak"]
    assert ".json and .tex" in cli("export", "pipeline", "--formulas", "-o", tmp_path / "a.csv").err


def test_no_text_format_holds_a_control_code(tmp_path):
    model = rl.load(Path(__file__).parents[1] / "faults" / "models" / "control-characters.json")
    paths = [tmp_path / f"r{suffix}" for suffix in list(export_formats()) if suffix != ".npz"]
    for path in rl.export(rl.exponent_region(model), *paths, formulas=True, policies=True):
        assert (path.name + text_of(path)).replace("\n", "").isprintable()


def test_a_new_format_is_one_new_file(tmp_path, monkeypatch):
    (tmp_path / "counts.py").write_text(
        "from regionlab.formats.export import ExportFormat\n"
        "FORMATS = [ExportFormat('.n', lambda request, path: {path: str(len(request.parts))})]\n"
    )
    monkeypatch.setattr(writers, "__path__", [*writers.__path__, str(tmp_path)])
    export_formats.cache_clear()
    try:
        assert rl.export(region_of("chernoff"), tmp_path / "r.n")[0].read_text() == "3"
    finally:
        export_formats.cache_clear()
