"""From a clone to the explorer's page, with empty download caches. It needs the package index."""

import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
STEPS = [
    ["git", "clone", "--quiet", ROOT, "."],
    [sys.executable, "run.py", "explore", "pipeline", "-o", "page.html"],
]

if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder:
        caches = {name: str(Path(folder, name)) for name in ("UV_CACHE_DIR", "PIP_CACHE_DIR")}
        started = time.perf_counter()
        for step in STEPS:
            subprocess.run(step, cwd=folder, env=os.environ | caches, check=True)
        print(f"Clone to page: {time.perf_counter() - started:.1f} s")
