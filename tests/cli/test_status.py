"""Status 1 means only that the answer is no. Every other ending has its own, and one line."""

import os
import subprocess
import sys
import time
from pathlib import Path

import pytest

from regionlab.cli import console

FAULTS = Path(__file__).parent.parent / "faults" / "models"
needs_linux = pytest.mark.skipif(sys.platform != "linux", reason="uses /dev/full and rlimits")


def in_new_process(*arguments, **options):
    command = [sys.executable, "-m", "regionlab", *map(str, arguments)]
    return subprocess.run(command, **{"stderr": subprocess.PIPE, "text": True} | options)


def ending(process):
    lines = [line for line in process.stderr.splitlines() if line != "Working"]
    return process.returncode, len(lines)


@needs_linux
@pytest.mark.parametrize("arguments", [["--help"], ["examples"], ["examples", "pipeline"]])
def test_a_closed_pipe_and_a_full_disk(arguments):
    reader, writer = os.pipe()
    os.close(reader)
    with os.fdopen(writer, "w") as pipe, open("/dev/full", "w") as disk:
        assert ending(in_new_process(*arguments, stdout=pipe)) == (141, 1)
        assert ending(in_new_process(*arguments, stdout=disk)) == (74, 1)


@needs_linux
def test_a_file_that_finds_no_room_is_not_left_in_part(tmp_path):
    import resource

    process = in_new_process(
        *("examples", "pipeline", "-o", tmp_path / "mine.toml"),
        preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (50, 50)),
        env=os.environ | {"PYTHONDONTWRITEBYTECODE": "1"},
    )
    assert (ending(process), list(tmp_path.iterdir())) == ((74, 1), [])


@pytest.mark.parametrize(
    ("failure", "status"), [(KeyError("a\nb"), 70), (EOFError(), 70), (MemoryError(), 71)]
)
def test_an_uncaught_error(cli, monkeypatch, failure, status):
    def fail(*_):
        raise failure

    monkeypatch.setattr("regionlab.load", fail)
    outcome = cli("optimize", "pipeline")
    assert (outcome.status, len(outcome.err.strip().splitlines())) == (status, 1)


@pytest.mark.parametrize("arguments", [["{}.toml"], ["{}.json"], ["pipeline", "-o", "{}.png"]])
def test_a_name_too_long_for_the_file_system(cli, arguments):
    outcome = cli("region", *(argument.format("x" * 300) for argument in arguments))
    assert (outcome.status, len(outcome.err.splitlines())) == (2, 1)


@pytest.mark.parametrize("encoding", ["ascii", "cp1252"])
def test_any_terminal_encoding_gets_the_report(encoding):
    environment = os.environ | {"PYTHONIOENCODING": encoding}
    process = in_new_process(
        "region", FAULTS / "greek.toml", stdout=subprocess.PIPE, env=environment, encoding=encoding
    )
    assert process.returncode == 0
    assert "\\u03b" in process.stdout


@pytest.mark.parametrize("command", ["region", "optimize", "compare", "verify"])
def test_control_codes_in_names_never_reach_the_terminal(cli, command):
    outcome = cli(command, FAULTS / "control-characters.json")
    assert outcome.status == 0
    assert (outcome.out + outcome.err).replace("\n", "").isprintable()


def test_a_silent_step_still_shows_progress(capsys, monkeypatch):
    monkeypatch.setattr(console, "SECONDS_BEFORE_PROGRESS", 0.01)
    logged = ""
    with console.working("Solving"), console.logging_progress():
        for _ in range(1000):
            if logged := logged + capsys.readouterr().err:
                break
            time.sleep(0.01)
    assert logged.startswith("Solving")
