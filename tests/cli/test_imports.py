"""A small job answers at once, because it loads no library that it does not use."""

import subprocess
import sys

import pytest

HEAVY = {"numba", "scipy", "cvxpy", "flint", "pandas", "matplotlib", "sklearn"}
RUN = """
import atexit, sys
from regionlab.cli.main import main
atexit.register(lambda: print(*sys.modules))
main(sys.argv[1:])
"""


@pytest.mark.parametrize(
    "job",
    [
        "region pipeline --json",
        "region severities",
        "export pipeline -o out.csv -o out.json -o out.ine",
        "optimize pipeline",
        "check pipeline --target ok|leak=0.01",
    ],
)
def test_a_small_job_imports_no_heavy_library(job, tmp_path):
    command = [sys.executable, "-c", RUN, *job.split()]
    done = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True, check=True)
    loaded = set(done.stdout.splitlines()[-1].split())
    assert "numpy" in loaded and not loaded & HEAVY
