import re

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from regionlab import InputError
from regionlab.tables.text import read_as
from tests.fitting.tables import FAULTS, law_of, two_classes


def _table():
    table = two_classes(30)
    table["gauge"] = (1000 + 300 * table["gauge"]).round(2)
    table["grade"] = pd.array([1, 2, 3, 3, None] * 12, dtype="Int64")
    table["colour"] = ["red", "blue", "red"] * 20
    return table


TABLE = _table()
CLEAN = TABLE.to_csv(index=False, lineterminator="\n")
SEMICOLONS = CLEAN.replace(",", ";").replace(".", ",")
AS_SAVED = {
    "decimal commas": SEMICOLONS,
    "thousands": re.sub(r";1(\d{3},)", r";1.\1", SEMICOLONS),
    "quoted decimal commas": re.sub(r"(\d+)\.(\d+)", r'"\1,\2"', CLEAN),
    "semicolons with points": CLEAN.replace(",", ";"),
    "tabs": CLEAN.replace(",", "\t"),
    "spaces": CLEAN.replace(",,", ",?,").replace(",", "  "),
    "byte-order mark and CRLF": "\ufeff" + CLEAN.replace("\n", "\r\n"),
    "empty rows": "\n" + CLEAN.replace("\nb", "\n\n,,,\n  \nb", 2),
    "title": "Trial 7, spring; all sites\n\n" + CLEAN,
    "title above semicolons": "Trial 7, spring\nSites A, B\n" + SEMICOLONS,
    "footnote": CLEAN + ",Measured in spring\n",
    "stray spaces": CLEAN.replace(",", " , "),
    "3.0 beside 3": CLEAN.replace(",3,", ",3.0,", 5),
    "missing marks": CLEAN.replace(",,", ",NA,", 3).replace(",,", ", ? ,", 3),
    "case": CLEAN.replace("red", "RED", 2).replace("\na", "\nA", 1).replace("blue", "Blue.", 1),
    "units": re.sub(r"(\.\d+)", r"\1 kPa", CLEAN),
    "one space, with empty cells": CLEAN.replace(",", " "),
    "UTF-16 with tabs": CLEAN.replace(",", "\t").encode("utf-16"),
    "Excel's errors": CLEAN.replace(",,", ",#DIV/0!,", 3).replace(",,", ",#VALUE!,", 3),
    "Excel's hint": "sep=;\n" + SEMICOLONS,
    "old Mac lines": CLEAN.replace("\n", "\r"),
    "R's row names": TABLE.to_csv(sep=" ", na_rep="NA", index_label=False, quoting=2),
    "JSON Lines": TABLE.to_json(orient="records", lines=True),
    "a row of units": CLEAN.replace("\n", "\n(class),kPa,[steps],\n", 1),
    "a JSON list": TABLE.to_json(orient="records", indent=1),
    "a remark of two lines": TABLE.assign(remark="so,\nand so").to_csv(index=False),
    "trailing separator": CLEAN.replace("\n", ",\n"),
}


def laws(result):
    return result.model.replace(estimate=None, title="")


@pytest.fixture
def saved(tmp_path):
    def save(content, name="table.csv"):
        (tmp_path / name).write_bytes(content.encode() if isinstance(content, str) else content)
        return tmp_path / name

    return save


@pytest.mark.parametrize("form", AS_SAVED)
def test_a_file_as_people_save_it_gives_the_same_model(unassessed, saved, form):
    assert laws(unassessed(saved(AS_SAVED[form]), "Label")) == laws(unassessed(TABLE, "label"))


def test_a_workbook_with_notes_and_an_offset_table(unassessed, tmp_path):
    path = tmp_path / "book.xlsx"
    with pd.ExcelWriter(path) as book:
        pd.DataFrame({"About": ["a trial"]}).to_excel(book, sheet_name="Notes")
        TABLE.to_excel(book, sheet_name="Data", index=False, startrow=3, startcol=1)
    assert laws(unassessed(path, "label")) == laws(unassessed(TABLE, "label"))
    assert unassessed(path, 1).model.sources == ("gauge", "grade", "colour")


@pytest.mark.parametrize("title", ["", "Trial 7\n\n"])
def test_a_file_without_a_header_keeps_its_first_row(unassessed, saved, title):
    model = unassessed(saved(title + CLEAN.partition("\n")[2]), "1").model
    assert model.sources == ("column2", "column3", "column4")
    assert model.estimate["rows"] == [30, 30]


@pytest.mark.parametrize(
    ("content", "label", "message"),
    [
        ("label;mass\n" + "a;950\nb;1.050\n" * 10, "label", "'1.050' may be 1.05 or 1050"),
        ("label,mass\n" + 'a,950\nb,"1,050"\n' * 10, "label", "column 'mass'.*decimal=','"),
        ("0,1,2\n" + "0,1,2\n1,0,2\n" * 10, "last", "header=True or header=False"),
        (CLEAN + "a,1,2,red,extra\n", "label", "row 62 has more cells"),
        (CLEAN + CLEAN.partition("\n")[2] * 6 + "a,1,2,red,x\n", "label", "row 422 has more"),
        (CLEAN + 'a,1,2,"red\n', "label", "quote is not closed"),
        (CLEAN + "a,~0.1,2,red\n", "label", "column 'gauge': '~0.1' is not a usable number"),
        (CLEAN + 'a,1,2,"\nb,1,2,red\na,1,2,"\n', "label", "line 62 has a stray quotation"),
        (CLEAN + 'a,1,2,"red\nb,1,2,"blue\n', "label", "line 62 has a stray quotation"),
        (CLEAN + 'a,",",red\n', "label", "line 62 has a stray quotation"),
        ('{"label": "a"}\n\n{"label": b}\n', "label", "line 3 is not valid JSON"),
        (CLEAN + "a,inf,2,red\n", "label", "'inf' is not a usable number"),
        (CLEAN + "typo,1,2,red\n", "label", "the class 'typo' has 1 row"),
        (CLEAN.replace("grade", "gauge"), "label", "two columns are named 'gauge'"),
        (CLEAN, "lable", "Did you mean 'label'"),
        (CLEAN, None, "label="),
        (CLEAN, "a", "unknown column 'a'. The columns are 'label'"),
        (CLEAN.partition("\n")[2], "a", "no header: give a position from 1 to 4"),
        (CLEAN.partition("\n")[2], "class", "no header: give a position from 1 to 4"),
        (CLEAN.partition("\n")[2], 0, "no header: give a position from 1 to 4"),
        (",".join("abcdefghijklm") + ",Outcome\n" + "1," * 13 + "0\n", "y", "'m', 'Outcome'"),
        (b"PK\3\4\0\0\0", "label", "not a text file"),
        ("label  x  y\n" + "a  1  2\nb   3   4\n" * 9 + "b      4\n", "label", "row 20 has fewer"),
        ("", "label", "no table"),
    ],
    ids=lambda value: str(value)[-20:],
)
def test_what_cannot_be_read_names_the_file_and_the_cause(
    unassessed, saved, content, label, message
):
    with pytest.raises(InputError, match=f"table.csv: .*{message}"):
        unassessed(saved(content), label)


def test_options_settle_what_is_ambiguous(unassessed, saved):
    path = saved("label;mass;gene\n" + "a;950;Aa\nb;1.050;AA\n" * 10 + "b;-999;-\n")
    model = unassessed(path, "label", decimal=",", missing=[-999, "-"], keep_case=True).model
    assert law_of(model, "mass").outcomes == ("950", "1050")
    assert law_of(model, "gene").outcomes == ("AA", "Aa")


@given(st.integers(-(10**12), 10**12), st.booleans())
def test_numbers_are_read_in_either_convention(cents, grouped):
    text = format(cents / 100, ",.2f" if grouped else ".2f")
    assert read_as(text, ".") == cents / 100
    assert read_as(text.translate(str.maketrans(",.", ".,")), ",") == cents / 100


def long_tables():
    # Neighbours among these differ by less than a float can tell.
    wide = TABLE.assign(item=[str(10**18 + row) for row in range(len(TABLE))]).astype(object)
    long = wide.melt("item", ["colour", "gauge", "grade"], "source", "reading").dropna()
    return long.sample(frac=1, random_state=0), pd.concat([wide[["item", "label"]]] * 2)


@pytest.mark.parametrize("header", [True, False])
def test_a_long_table_gives_the_model_of_the_wide_one(unassessed, saved, header):
    long, labels = (table.to_csv(index=False, header=header) + ",\n" for table in long_tables())
    result = unassessed(saved(long), labels=saved(labels, "labels.csv"))
    assert laws(result) == laws(unassessed(TABLE[sorted(TABLE)], "label"))


def test_a_long_table_may_hold_its_own_labels(unassessed):
    long, labels = long_tables()
    merged = long.merge(labels).rename(columns={"source": "rater"})
    result = unassessed(merged, "label", long=["item", "rater", "reading"])
    assert laws(result) == laws(unassessed(long, labels=labels))


def test_conflicts_in_long_tables_are_not_settled_silently(unassessed):
    long, labels = long_tables()
    with pytest.raises(InputError, match=r"item '10+' has the labels 'a', 'b'"):
        unassessed(long, labels=pd.concat([labels, labels[:1].assign(label="b")]))
    again = pd.concat([long, long.query("source == 'colour'")[:1].assign(reading="green")])
    with pytest.raises(InputError, match=r"source 'colour'.*repeats='first'"):
        unassessed(again, labels=labels)
    for repeats, count in (("first", 2), ("last", 3)):
        model = unassessed(again, labels=labels, repeats=repeats).model
        assert len(law_of(model, "colour").outcomes) == count


def test_numbered_classes_keep_their_order(unassessed):
    table = TABLE.replace({"label": {"a": "stage 10", "b": "stage 2"}})
    assert unassessed(table, "label").model.hypotheses == ("stage 2", "stage 10")


def test_text_cells_of_a_workbook_show_their_decimal_mark(unassessed, tmp_path):
    typed = [f"{value:,.2f}".translate(str.maketrans(",.", ".,")) for value in TABLE["gauge"]]
    table = TABLE.assign(gauge=typed, mass=["950", "1.050"] * 30)
    table.to_excel(tmp_path / "book.xlsx", index=False)
    expected = unassessed(TABLE.assign(mass=[950, 1050] * 30), "label")
    assert laws(unassessed(tmp_path / "book.xlsx", "label")) == laws(expected)


def test_rows_without_a_label_are_counted(unassessed):
    table = TABLE.assign(label=TABLE["label"].mask(np.arange(60) < 3))
    result = unassessed(table.set_axis([7] * 60), "label")
    assert result.model.estimate["rows"] == [27, 30]
    assert result.notes == ("Rows without a label are left out: 3.",)


def test_a_label_may_be_named_as_one_of_its_classes(unassessed, saved):
    path = saved(CLEAN.replace("label", "a"))
    assert unassessed(path, "a").model.estimate["rows"] == [30, 30]


def test_objects_that_are_no_cells_or_names(unassessed):
    with pytest.raises(InputError, match="column 'tags': a cell holds several values"):
        unassessed(TABLE.assign(tags=[["x"]] * 60), "label")
    with pytest.raises(InputError, match="give a column's name"):
        unassessed(TABLE, TABLE["label"])


@pytest.mark.parametrize(
    ("name", "label", "classes", "sources"),
    [
        ("shift.data", 3, {"ill": 12, "well": 12}, ["column1", "column4"]),
        ("pipe.data", 2, {"ill": 12, "well": 12}, ["column1", "column3"]),
        ("null-class.csv", "state", dict.fromkeys(["alt1", "alt2", "null"], 100), None),
        ("merged.xlsx", "state", dict.fromkeys(["jam", "leak", "ok"], 100), None),
        ("utf16.txt", 1, dict.fromkeys(["jam", "leak", "ok"], 100), ["température", "flow"]),
        ("rtable.txt", 1, dict.fromkeys(["jam", "leak", "ok"], 100), ["a", "b"]),
        ("rownames.txt", "state", {"0": 12, "1": 12}, ["lux"]),
        ("tiny.arff", "last", {"ill": 12, "well": 12}, ["level", "pain"]),
        ("windows.csv", "state", {"a": 12, "b": 12}, ["temp °C"]),
        ("days.csv", "state", {"a": 200, "b": 200}, ["sensor"]),
    ],
)
def test_tables_that_are_easy_to_misread(unassessed, name, label, classes, sources):
    model = unassessed(FAULTS / name, label).model
    assert dict(zip(model.hypotheses, model.estimate["rows"], strict=True)) == classes
    assert sources is None or list(model.sources) == sources


def test_empty_cells_between_spaces_keep_their_columns(unassessed, saved):
    with_commas = saved((FAULTS / "spaces.txt").read_bytes().replace(b" ", b","))
    assert laws(unassessed(FAULTS / "spaces.txt", "state")) == laws(
        unassessed(with_commas, "state")
    )


def test_a_mistyped_number_is_named_with_its_row(unassessed):
    with pytest.raises(InputError, match=r"'4\.25\.' is not a usable number, in row 19"):
        unassessed(FAULTS / "typo.csv", "state")


@pytest.mark.parametrize("missing", ["Insulin=0", {"insulin": 0}, {1: [0, 999]}])
def test_a_missing_code_may_be_for_one_column(unassessed, missing):
    table = pd.read_csv(FAULTS / "zeros.csv")
    expected = table.assign(insulin=table["insulin"].replace(0, np.nan))
    result = unassessed(FAULTS / "zeros.csv", "sick", missing=missing, min_count=3)
    assert laws(result) == laws(unassessed(expected, "sick", min_count=3))
    assert "0" in law_of(result.model, "children").outcomes


def test_a_missing_code_erases_no_numbered_class(unassessed):
    table = TABLE.assign(label=[0, 1, -9] * 20)
    result = unassessed(table, "label", missing=[0, -9])
    assert result.model.hypotheses == ("0", "1")
    assert "0 stays a class" in result.notes[0]


def test_words_that_look_like_marks_of_an_empty_cell(unassessed, saved):
    table = TABLE.assign(
        label=["Na", "K", "NA"] * 20, gene=["null", "wild"] * 15 + ["wild", "hyper"] * 15
    )
    path = saved(table.to_csv(index=False))
    result = unassessed(path, "label")
    assert result.model.hypotheses == ("K", "Na")
    assert law_of(result.model, "gene").outcomes == ("hyper", "wild")
    assert any("literal='null'" in note for note in result.notes)
    model = unassessed(path, "label", literal=["null", "NA"], keep_case=True).model
    assert model.hypotheses == ("K", "NA", "Na")
    assert law_of(model, "gene").outcomes == ("hyper", "null", "wild")


def test_classes_are_merged(unassessed):
    graded = TABLE.assign(label=[0] * 30 + [1, 2, 3] * 10)
    merged = unassessed(graded, "label", merge={"a": 0, "b": [1, 2, 3]})
    assert laws(merged) == laws(unassessed(TABLE, "label"))
    with pytest.raises(InputError, match="'2' is in 'x' and 'y'"):
        unassessed(graded, "label", merge={"x": [1, 2], "y": [2, 3]})


def test_a_total_that_fixes_the_label_is_pointed_out(unassessed):
    (note,) = unassessed(FAULTS / "total.csv", "result").notes
    assert note.startswith("total fixes the class")


@pytest.mark.parametrize("spelling", ["%Y-%m-%d", "%d/%m/%Y", "%d-%b-%y", "%b %d, %Y", None])
def test_a_date_is_no_source(unassessed, spelling):
    days = pd.Series(pd.date_range("2030-05-01", periods=4).repeat(15))
    table = TABLE.assign(day=days.dt.strftime(spelling) if spelling else days)
    table["visit_date"] = 47_000 + days.dt.day
    assert [each.reason for each in unassessed(table, "label").decisions[-2:]] == ["dates"] * 2


@pytest.mark.parametrize(
    ("name", "cause"),
    [
        ("ditto.csv", "line 3 has a stray quotation mark"),
        ("negative-date.xlsx", "A date or a duration"),
        ("long-duration.xlsx", "A date or a duration"),
        ("percent.arff", "value 50% not found in nominal declaration, at line 6"),
    ],
)
def test_a_damaged_file_gets_one_message(unassessed, capfd, name, cause):
    with pytest.raises(InputError, match=f"{name}: .*{cause}"):
        unassessed(FAULTS / name, "label")
    assert capfd.readouterr().err == ""


def test_cells_that_give_a_limit_go_to_the_outer_bins(unassessed):
    table = pd.read_csv(FAULTS / "limit.csv")
    table.loc[:5, "troponin"] = ["< 0.2", "≤0.05", ">5", ">= 6", "<0.2", "<3"]
    fitted = unassessed(table, "label", smoothing=1e-6)
    assert fitted.notes[0].endswith("are left out: 1.")
    law = law_of(fitted.model, "troponin")
    lowest, highest = float(law.outcomes[0].split()[1]), float(law.outcomes[-1].split()[0])
    assert 0.2 <= lowest < highest <= 5
    cells = table.drop(index=5).query("label == 'well'")["troponin"]
    is_low = cells.str.contains("[<≤]") | (pd.to_numeric(cells, errors="coerce") < lowest)
    assert law.pmf[1, 0] == pytest.approx(is_low.mean(), abs=1e-3)
    ages = TABLE.assign(age=["<18", "18-65", ">65"] * 20)
    assert len(law_of(unassessed(ages, "label").model, "age").outcomes) == 3


def test_positions_in_a_long_table_are_not_those_of_its_labels(unassessed):
    gold = pd.read_csv(FAULTS / "rater-first-gold.tsv", sep="\t", names=["who", "what"])
    for labels in (
        FAULTS / "rater-first-gold.tsv",
        gold[["what", "who"]],
        gold.assign(label=gold["what"]),
    ):
        model = unassessed(FAULTS / "rater-first.tsv", long=[2, 1, 3], labels=labels).model
        assert (model.hypotheses, model.estimate["rows"]) == (("cat", "dog"), [40, 40])
