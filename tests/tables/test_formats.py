import csv

import pandas as pd
import pytest
import xlwt
from hypothesis import given
from hypothesis import strategies as st

from regionlab import InputError
from regionlab.support.errors import TooLargeError
from regionlab.tables import reading
from regionlab.tables.reading import read_table
from regionlab.tables.recipe import Layout
from regionlab.tables.text import tidy

TABLE = pd.DataFrame(
    {
        "state": ["ok"] * 4 + ["jam"] * 4,
        "level": [1.5, None, 2.25, 3, 4.5, 5, -6.75, 7],
        "remark": ["fine", "a, b", 'the "big" one', "naïve", None, "x;y", "it's", "fine"],
    }
)


def cells(frame):
    return [[*frame.columns], *([*map(tidy, row)] for row in frame.to_numpy(object))]


@given(
    st.sampled_from(",;\t| "),
    st.sampled_from(["utf-8", "utf-8-sig", "utf-16", "cp1252"]),
    st.sampled_from(["\n", "\r\n"]),
    st.sampled_from([csv.QUOTE_MINIMAL, csv.QUOTE_NONNUMERIC, csv.QUOTE_ALL]),
    st.sampled_from([None, False]),
)
def test_text_as_pandas_writes_it(tmp_path_factory, sep, encoding, ending, quoting, row_names):
    path = tmp_path_factory.getbasetemp() / "written.csv"
    how = {"sep": sep, "encoding": encoding, "lineterminator": ending, "quoting": quoting}
    TABLE.to_csv(path, index=row_names is False, index_label=row_names, **how)
    assert cells(read_table(path, ["state"]).frame) == cells(TABLE)


def test_r_escapes_quotes_with_a_backslash(tmp_path):
    (tmp_path / "r.txt").write_text('"a" "b"\n"1" "say \\"x y\\"" 2\n"2" "no" NA\n"3" "so" 4\n')
    expected = [["a", "b"], ['say "x y"', "2"], ["no", ""], ["so", "4"]]
    assert cells(read_table(tmp_path / "r.txt", ["a"]).frame) == expected


@pytest.mark.parametrize("suffix", ["xlsx", "ods"])
def test_a_workbook_with_merged_cells_and_a_sheet_of_remarks(tmp_path, suffix):
    path = tmp_path / f"book.{suffix}"
    with pd.ExcelWriter(str(path)) as book:
        remarks = pd.DataFrame({"Column": ["state", "level"], "Meaning": ["the class", "in mm"]})
        remarks.to_excel(book, sheet_name="Read me", index=False)
        TABLE.set_index(["state", "remark"]).to_excel(book, sheet_name="Runs", startrow=2)
    assert cells(read_table(path, ["state"]).frame[TABLE.columns]) == cells(TABLE)


def test_an_old_workbook_with_merged_cells(tmp_path):
    book = xlwt.Workbook()
    for name in ("May", "June"):
        sheet = book.add_sheet(name)
        sheet.write(0, 0, "state")
        sheet.write(0, 1, name)
        sheet.write_merge(1, 2, 0, 0, "ok")
        sheet.write(1, 1, 1.5)
        sheet.write(2, 1, 2)
    book.save(tmp_path / "book.xls")
    with pytest.raises(InputError, match=r"'May', 'June'.*sheet="):
        read_table(tmp_path / "book.xls", ["state"])
    table = read_table(tmp_path / "book.xls", ["state"], Layout(sheet="june"))
    assert cells(table.frame) == [["state", "June"], ["ok", "1.5"], ["ok", "2"]]


def test_parquet_keeps_a_named_index(tmp_path):
    TABLE.set_index("state").to_parquet(tmp_path / "table.parquet")
    assert cells(read_table(tmp_path / "table.parquet").frame) == cells(TABLE)


def test_arff_with_a_date_and_a_gap(tmp_path):
    (tmp_path / "t.arff").write_text(
        "@RELATION t\n@ATTRIBUTE 'the day' DATE \"yyyy-MM-dd\"\n@ATTRIBUTE x REAL\n"
        "@DATA\n2030-01-02,?\n% a remark\n2030-01-03,2\n"
    )
    expected = [["the day", "x"], ["2030-01-02", ""], ["2030-01-03", "2"]]
    assert cells(read_table(tmp_path / "t.arff").frame) == expected


def test_arff_is_read_as_loosely_as_weka_reads_it(tmp_path):
    (tmp_path / "t.arff").write_text(
        "@relation\tmy table\n@attribute\tx\tinteger [0, 9]\n@attribute y real % in mm\n"
        "@attribute 'is on'{yes,no}\n@attribute z{a,b}\n@data\n1.5,2,yes,b\n"
    )
    expected = [["x", "y", "is on", "z"], ["1.5", "2", "yes", "b"]]
    assert cells(read_table(tmp_path / "t.arff").frame) == expected


@pytest.mark.parametrize(
    ("ending", "rows"),
    [
        ("Total,3,\n", 2),
        (",,\nSum:,3,\nMean,1.5,\n,,\n", 3),
        ("\nSource: our lab\n", 2),
        ("mean,3,\nmean,4,\n", 4),
        ("c,,\n", 3),
    ],
)
def test_totals_and_a_remark_under_a_table_are_no_rows(tmp_path, ending, rows):
    (tmp_path / "t.csv").write_text("name,x,y\na,1,u\nb,2,v\n" + ending)
    assert len(read_table(tmp_path / "t.csv", ["x"]).frame) == rows


def test_text_may_be_padded_with_zero_bytes(tmp_path):
    (tmp_path / "t.csv").write_bytes(b"a,b\nx\0\0,1\ny,2\n")
    assert cells(read_table(tmp_path / "t.csv", ["a"]).frame)[1:] == [["x", "1"], ["y", "2"]]


def test_a_very_wide_table_is_read_whole(tmp_path):
    wide = pd.DataFrame([range(k, k + 1100) for k in range(40)]).add_prefix("s")
    wide.to_csv(tmp_path / "t.csv", index=False)
    assert read_table(tmp_path / "t.csv", ["s7"]).frame.reset_index(drop=True).equals(wide)


def test_the_separator_can_be_named(tmp_path):
    (tmp_path / "t.data").write_text("1,5|a\n2,5|b\n3,5|a\n4,5|b\n")
    by_bar = read_table(tmp_path / "t.data", layout=Layout(header=False, separator="|"))
    assert by_bar.frame["column1"].tolist() == [1.5, 2.5, 3.5, 4.5]
    by_comma = read_table(tmp_path / "t.data", layout=Layout(header=False, separator=","))
    assert by_comma.frame["column1"].tolist() == [1, 2, 3, 4]


def test_an_empty_column_keeps_its_position_and_rows_keep_their_numbers(tmp_path):
    (tmp_path / "t.csv").write_text("1,,a,?,\n\n,,,,\n2,,b,?,\n")
    table = read_table(tmp_path / "t.csv", layout=Layout(header=False))
    assert (table.names, table.column("last")) == (["column1", "column3"], "column4")
    assert table.frame.index.tolist() == [1, 3, 4]


@pytest.mark.parametrize("suffix", ["xlsx", "xls", "ods", "parquet", "arff", "gz"])
def test_a_file_of_another_kind_gets_one_message(tmp_path, suffix):
    (tmp_path / f"t.{suffix}").write_text("a,b\n1,2\n")
    with pytest.raises(InputError, match=rf"t\.{suffix}: this "):
        read_table(tmp_path / f"t.{suffix}")


def test_a_file_past_the_limit_is_not_read(tmp_path, monkeypatch):
    monkeypatch.setattr(reading, "MAX_BYTES", 5)
    (tmp_path / "t.csv").write_text("a,b\n1,2\n")
    with pytest.raises(TooLargeError, match="limit of 5 bytes"):
        read_table(tmp_path / "t.csv")
