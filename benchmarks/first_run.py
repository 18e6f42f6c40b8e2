"""What a user waits for on the first day.

python benchmarks/first_run.py             from a clone to the explorer's page, with empty
                                           download caches; it needs the package index
python benchmarks/first_run.py CHECKOUT    the first `design`, against another release's
"""

import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from commands import cpu_seconds

ROOT = Path(__file__).resolve().parent.parent
STEPS = [
    ["git", "clone", "--quiet", ROOT, "."],
    [sys.executable, "run.py", "explore", "pipeline", "-o", "page.html"],
]
# With -P, the current folder does not come before PYTHONPATH.
DESIGN = [sys.executable, "-P", "-m", "regionlab", "design", "pipeline", "--error", "1e-3"]


def first_and_second_design(checkout):
    with tempfile.TemporaryDirectory() as cache:
        return [cpu_seconds(DESIGN, PYTHONPATH=checkout, NUMBA_CACHE_DIR=cache) for _ in range(2)]


def designs(other):
    print("| `design pipeline`, CPU seconds | Other release | Now | Ratio |\n|---|---|---|---|")
    runs = zip(
        ["First run", "Second run"], *map(first_and_second_design, [other, str(ROOT)]), strict=True
    )
    for name, before, now in runs:
        print(f"| {name} | {before:.1f} | {now:.1f} | {now / before:.2f} |")


def clone_to_page():
    with tempfile.TemporaryDirectory() as folder:
        caches = {name: str(Path(folder, name)) for name in ("UV_CACHE_DIR", "PIP_CACHE_DIR")}
        started = time.perf_counter()
        for step in STEPS:
            subprocess.run(step, cwd=folder, env=os.environ | caches, check=True)
        print(f"Clone to page: {time.perf_counter() - started:.1f} s")


if __name__ == "__main__":
    designs(sys.argv[1]) if len(sys.argv) > 1 else clone_to_page()
