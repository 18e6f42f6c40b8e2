"""Every promise of a designed test, judged on drawn models by listing paths through `LiveTest`.

    python benchmarks/judge.py [COUNT [FIRST SEED]]     300 models, by default

The judge is `tests/sequential/judge.py`. The exit status is 1 if a promise is broken.
"""

import itertools
import sys
from collections import Counter
from pathlib import Path

import regionlab as rl

sys.path.append(str(Path(__file__).parents[1]))

from tests.sequential.judge import can_declare_each, drawn_problem, judge

# Longer tests have too many paths.
MOST_SLOTS, FEW_TRIALS = 30, 8


def features(problem):
    options, is_limited = problem.options, bool(problem.readings)
    found = {
        "States": problem.model.has_states,
        "Limited readings": is_limited,
        "A group that is drawn for the case": any(map(problem.draws_of, problem.groups)),
        "Outages": len(problem.outages) > 1,
        "Budgets": problem.budgets,
        "A prior": "prior" in options,
        "`--minimize`": "minimize" in options,
        "Another rule than the default": options.get("rule", "default") != "default",
        "`--deadline`": "deadline" in options,
        "`--cap`": "cap" in options,
    }
    return ["All", *(name for name, is_found in found.items() if is_found)]


def is_wrongly_refused(problem, error):
    """Only where the judge can tell: every source is limited, and nothing else bounds a run."""
    model = problem.model
    is_plain = not problem.options.keys() & {"prior", "deadline", "cap"} and model.max_sources
    is_plain = is_plain and not model.has_states
    is_claimed = "never be declared" in str(error) and len(problem.readings) == len(model.sources)
    return is_plain and is_claimed and can_declare_each(problem)


def judged(name, problem, seed, tally):
    try:
        test = rl.design_test(problem.model, problem.error, **problem.options)
        pilot = rl.run_test(test, trials=FEW_TRIALS)
        trials = 5000 if pilot.mean_stopping_time.max() < 3 * MOST_SLOTS else FEW_TRIALS
        design = rl.design(problem.model, problem.error, trials=trials, **problem.options)
    except rl.UnreachableError as error:
        faults = ["it is refused, but can be met"] if is_wrongly_refused(problem, error) else []
        outcomes = ["Refused"]
    else:
        faults, outcomes = list(design.violations), ["Too long to list"]
        if trials > FEW_TRIALS and design.simulation.mean_stopping_time.max() <= MOST_SLOTS:
            faults, listing = judge(problem, design, seed)
            outcomes = ["Judged", *["Exactly"] * bool(listing.is_exact)]
        elif design.achieved:
            faults = []
    for fault in faults:
        print(f"{name}: {fault}", flush=True)
    tally.update(itertools.product(features(problem), outcomes + ["Broken"] * bool(faults)))


def main(count=300, first_seed=0):
    tally = Counter()
    for seed in itertools.count(first_seed):
        if tally["All", "Judged"] >= count:
            break
        judged(f"seed {seed}", drawn_problem(seed), seed, tally)
    columns = ["Judged", "Exactly", "Broken", "Refused", "Too long to list"]
    print("| Models with | " + " | ".join(columns) + " |\n|" + "---|" * (len(columns) + 1))
    for name in dict.fromkeys(name for name, _ in tally):
        print(f"| {name} | " + " | ".join(str(tally[name, each]) for each in columns) + " |")
    return tally["All", "Broken"] > 0


if __name__ == "__main__":
    sys.exit(main(*map(int, sys.argv[1:])))
