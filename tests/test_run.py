"""What `run.py` says on a machine that lacks something. `.ci/run` covers its usual path."""

import os
import shutil
import subprocess
import sys
from types import SimpleNamespace

import pytest

import run

pytestmark = pytest.mark.skipif(os.name == "nt", reason="Windows needs no compiler")


def test_a_missing_compiler_gets_one_line_and_installs_nothing(tmp_path):
    for name in ("run.py", "pyproject.toml"):
        shutil.copy(run.ROOT / name, tmp_path)
    process = subprocess.run(
        [sys.executable, tmp_path / "run.py", "examples"],
        env=os.environ | {"CC": "no-such-compiler"},
        capture_output=True,
        text=True,
    )
    (line,) = process.stderr.splitlines()
    assert (process.returncode, "build-essential" in line) == (2, True)
    assert not (tmp_path / ".venv").exists()


@pytest.mark.skipif(not shutil.which("cc"), reason="needs a C compiler")
@pytest.mark.parametrize(
    ("compiler", "remedy"), [("cc -nostdinc", "build-essential"), ("cc", "python3-dev")]
)
def test_missing_headers_are_named(monkeypatch, tmp_path, compiler, remedy):
    monkeypatch.setenv("CC", compiler)
    monkeypatch.setattr("sysconfig.get_path", lambda _: str(tmp_path))
    assert remedy in run.missing_prerequisite()


@pytest.mark.parametrize(("system", "library"), [("win32", "pycddlib"), ("darwin", "numba")])
def test_a_python_that_has_no_wheels_is_named(monkeypatch, system, library):
    monkeypatch.setattr("platform.machine", lambda: "x86_64")
    monkeypatch.setattr(run, "sys", SimpleNamespace(platform=system, version_info=(3, 14)))
    assert library in run.missing_prerequisite() and "3.13" in run.missing_prerequisite()
