"""What a proof costs: run `python benchmarks/certificates.py [MODEL ...]` from the project's root.

Each model is traced and certified in a process of its own, without the second check against V_c.
Times are CPU seconds, with compiled code already cached. A MODEL is a name under tests/models.
"""

import json
import resource
import sys
import time
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path

import regionlab as rl

MODELS = Path(__file__).parent.parent / "tests" / "models"
LADDER = "m3-wide", "m4-wide", "m5", "m6", "m8", "m10-chernoff", "fleet-m3"
WIDE = (
    *("box-16", "outages-7", "outages-20", "cells-100"),
    *("unlike-16", "chernoff-24", "unlike-outages-7"),
)
DEFAULT = [*(f"ladder/{name}" for name in LADDER), *(f"wide/{name}" for name in WIDE)]


def timed(function, *arguments, **options):
    started = time.process_time()
    return function(*arguments, **options), time.process_time() - started


def measure(name):
    rl.verify(rl.load("chernoff"), max_vertices=0)
    result, certifying = timed(rl.verify, rl.load(MODELS / f"{name}.toml"), max_vertices=0)
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1024
    certificate = result.proof.certificate
    again, checking = timed(rl.verify_certificate, certificate)
    routes = ", ".join(sorted({row["route"] for row in again.sub_regions()}))
    megabytes = len(json.dumps(certificate, separators=(",", ":"))) / 1e6
    return (
        f"| {name} | {routes} | {megabytes:.2f} | {again.gap:.1e} | {certifying:.1f} "
        f"| {checking / certifying:.2f} | {peak:.0f} |"
    )


def main():
    print("| Model | Route | File, MB | Proved gap | Verify, s | Re-check / verify | Peak, MB |")
    print("|---|---|---|---|---|---|---|")
    with ProcessPoolExecutor(1, max_tasks_per_child=1) as pool:
        for row in pool.map(measure, sys.argv[1:] or DEFAULT):
            print(row, flush=True)


if __name__ == "__main__":
    main()
