"""How reports are laid out on a terminal of a given width."""

import pytest

from regionlab.cli import console


@pytest.mark.parametrize("command", ["examples", "optimize raters", "compare chernoff"])
def test_reports_fit_eighty_columns(cli, monkeypatch, command):
    monkeypatch.setenv("COLUMNS", "80")
    assert max(map(len, cli(*command.split()).out.splitlines())) <= 80


def test_a_long_entry_of_a_list_stays_indented(capsys, monkeypatch):
    monkeypatch.setenv("COLUMNS", "20")
    console.show("a sentence that runs over", "", "  an entry that also runs over")
    lines = ["a sentence that runs", "over", "", "  an entry that", "    also runs over"]
    assert capsys.readouterr().out.splitlines() == lines
