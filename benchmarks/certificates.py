"""What a proof costs: run `python benchmarks/certificates.py [MODEL ...]` from the project's root.

Each model is traced and certified in a process of its own. The checks against V_c and CVXPY are
then timed apart, cddlib's process and CVXPY's import included.
Times are CPU seconds, with compiled code already cached. A MODEL is a name under tests/models.
"""

import json
import os
import resource
import sys
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path

import regionlab as rl
from regionlab.proof import verification
from regionlab.proof.reach import Request
from regionlab.support.tolerances import ACCURACY

MODELS = Path(__file__).parent.parent / "tests" / "models"
LADDER = "m3-wide", "m4-wide", "m5", "m6", "m8", "m10-chernoff", "fleet-m3"
WIDE = (
    *("box-16", "outages-7", "outages-20", "cells-100"),
    *("unlike-16", "chernoff-24", "unlike-outages-7"),
)
DEFAULT = [*(f"ladder/{name}" for name in LADDER), *(f"wide/{name}" for name in WIDE)]


def timed(function, *arguments, **options):
    started = sum(os.times()[:4])
    return function(*arguments, **options), sum(os.times()[:4]) - started


def certified(model):
    return verification.certify(Request(rl.exponent_region(model, lists=False)).region())


def measure(name):
    rl.exponent_region(rl.load(MODELS / "ladder/m5.toml"))  # Loads the compiled code.
    certified(rl.load("chernoff"))
    result, certifying = timed(certified, rl.load(MODELS / f"{name}.toml"))
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1024
    certificate = result.proof.certificate
    again, checking = timed(rl.verify_certificate, certificate)
    limits, region = (verification.MAX_VERTICES, verification.SECONDS), result.region
    result, paper = timed(verification.with_paper_checks, result, region, ACCURACY, limits)
    assert result.verified, result.reasons
    listed = f"{result.constraint_vertex_count:,}" if result.enumeration else "–"
    solved = result.program.solves if result.program else "–"
    routes = ", ".join(sorted({row["route"] for row in again.sub_regions()}))
    megabytes = len(json.dumps(certificate, separators=(",", ":"))) / 1e6
    return (
        f"| {name} | {routes} | {megabytes:.2f} | {again.gap:.1e} | {certifying:.1f} "
        f"| {checking / certifying:.2f} | {peak:.0f} | {listed} | {solved} | {paper:.1f} |"
    )


def main():
    columns = "Model", "Route", "File, MB", "Proved gap", "Certify, s", "Re-check / certify"
    columns += "Peak, MB", "V_c", "CVXPY solves", "Both, s"
    print("|", " | ".join(columns), "|")
    print("|---" * len(columns) + "|")
    with ProcessPoolExecutor(1, max_tasks_per_child=1) as pool:
        for row in pool.map(measure, sys.argv[1:] or DEFAULT):
            print(row, flush=True)


if __name__ == "__main__":
    main()
