"""What a proof costs: run `python benchmarks/certificates.py` from the project's root.

Times are CPU seconds of this process, with compiled code already cached.
"""

import json
import time
from pathlib import Path

import regionlab as rl

LADDER = Path(__file__).parent.parent / "tests" / "models" / "ladder"
RUNGS = "m3-wide", "m4-wide", "m5", "m6", "m8", "m10-chernoff", "fleet-m3"


def timed(function, *arguments, **options):
    started = time.process_time()
    return function(*arguments, **options), time.process_time() - started


def main():
    rl.verify(rl.load("pipeline"))
    print("| Rung | Facets | Simplices | File, MB | Proved gap | Certify, s | Re-check / certify |")
    print("|---|---|---|---|---|---|---|")
    for rung in RUNGS:
        result, certifying = timed(rl.verify, rl.load(LADDER / f"{rung}.toml"), max_vertices=0)
        certificate = result.proof.certificate
        again, checking = timed(rl.verify_certificate, certificate)
        facets = [facet for part in certificate["regions"] for facet in part["facets"]]
        simplices = sum(len(facet["simplices"]) for facet in facets)
        megabytes = len(json.dumps(certificate, separators=(",", ":"))) / 1e6
        print(
            f"| {rung} | {len(facets):,} | {simplices:,} | {megabytes:.1f} | {again.gap:.1e} "
            f"| {certifying:.1f} | {checking / certifying:.2f} |",
            flush=True,
        )


if __name__ == "__main__":
    main()
