"""From a clone to the explorer's page, and two warm commands, beside the first release.

    python benchmarks/first_run.py

Both sides start with empty download caches, and need the package index. The first release needs uv
on the PATH, and is not charged for installing it. It takes a few minutes.
"""

import os
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
FIRST_RELEASE = "26b3b14"
# By revision: how its README runs a command.
LAUNCHERS = {FIRST_RELEASE: ["uv", "run", "regionlab"], "HEAD": [sys.executable, "run.py"]}
PAGE = ["explore", "pipeline", "-o", "page.html"]
WARM = [["region", "pipeline"], ["optimize", "pipeline"]]
ROUNDS = 9


def seconds(command, folder):
    caches = {name: str(folder / name) for name in ("UV_CACHE_DIR", "PIP_CACHE_DIR")}
    # Left set, it would make one side compile its own source at every run.
    environment = {k: v for k, v in os.environ.items() if k != "PYTHONDONTWRITEBYTECODE"}
    started = time.perf_counter()
    subprocess.run(command, cwd=folder, env=environment | caches, check=True, capture_output=True)
    return time.perf_counter() - started


def clone_to_page(revision, folder):
    folder.mkdir()
    steps = [
        ["git", "clone", "--quiet", ROOT, "."],
        ["git", "checkout", "--quiet", revision],
        [*LAUNCHERS[revision], *PAGE],
    ]
    return sum(seconds(step, folder) for step in steps)


def row(name, before, after):
    print(f"| {name} | {before:.2f} | {after:.2f} | {after / before:.2f} |", flush=True)


if __name__ == "__main__":
    print("| Job | First release, s | Now, s | Ratio |\n|---|---|---|---|")
    with tempfile.TemporaryDirectory() as scratch:
        folders = {revision: Path(scratch, revision) for revision in LAUNCHERS}
        row("Clone to page", *(clone_to_page(*side) for side in folders.items()))
        for arguments in WARM:
            rounds = [
                [seconds([*LAUNCHERS[side], *arguments], folders[side]) for side in LAUNCHERS]
                for _ in range(ROUNDS)
            ]
            row(f"Warm `{' '.join(arguments)}`", *map(statistics.median, zip(*rounds, strict=True)))
