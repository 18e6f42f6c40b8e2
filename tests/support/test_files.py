import os
import stat
from pathlib import Path

import pytest

import regionlab as rl
from regionlab.support.files import read_text, write_file, write_files

SENTENCE = 'title = "Défaut à 20 °C"\n'


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "cp1252"])
@pytest.mark.parametrize("line_end", ["\n", "\r\n", "\r"])
def test_text_is_read_however_it_was_saved(tmp_path, encoding, line_end):
    (tmp_path / "a").write_bytes(SENTENCE.replace("\n", line_end).encode(encoding))
    assert read_text(tmp_path / "a") == SENTENCE


@pytest.mark.parametrize("name", ["é", "Ã©", "ÿþ", "正常", "θ₀", "תקין", "€°", "🙂"])
def test_utf8_is_never_taken_for_another_encoding(tmp_path, name):
    (tmp_path / "a").write_bytes(f"hypotheses = [{name!r}]".encode())
    assert name in read_text(tmp_path / "a")


@pytest.mark.skipif(os.name == "nt", reason="Windows has no modes")
@pytest.mark.parametrize("mode", [0o600, 0o664, 0o755])
def test_a_replaced_file_keeps_its_mode(tmp_path, mode):
    path = tmp_path / "a"
    path.write_text("old")
    path.chmod(mode)
    write_file(path, "new")
    assert (path.read_text(), stat.S_IMODE(path.stat().st_mode)) == ("new", mode)


@pytest.mark.parametrize(
    ("name", "content", "cause"),
    [("x" * 300, "new", "too long"), ("b", "\ud800", "not a character"), (".", "new", "folder")],
    ids=["long name", "lone surrogate", "folder"],
)
def test_one_bad_output_changes_no_file(tmp_path, name, content, cause):
    (tmp_path / "a").write_text("old")
    with pytest.raises(rl.InputError, match=cause):
        write_files({tmp_path / "a": "new", tmp_path / name: content})
    assert {path.name: path.read_text() for path in Path(tmp_path).iterdir()} == {"a": "old"}
