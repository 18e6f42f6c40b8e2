"""The simulator against a plain Python loop, on one and two threads, its memory against T, and
`design` at the limit of states.

    python benchmarks/simulator.py [speeds | memory | fleets | states]

Run it on an idle machine. A virtual core's speed drifts from second to second, so each ratio is
taken within a short round, and the median of them is shown.
"""

import math
import random
import resource
import subprocess
import sys
import time
from concurrent.futures import ProcessPoolExecutor

import numpy as np
from states import drawn_model

import regionlab as rl
from regionlab.sequential.procedure import SequentialTest
from regionlab.sequential.rules.weighted_pairs import NEAR, NEGLIGIBLE
from regionlab.sequential.simulator.simulation import run_test

HORIZON, ROUNDS, TRIALS = 2000, 7, 4000
PEAK_MEMORY = """
import resource, regionlab as rl
rl.simulate(rl.load("chernoff"), {horizon}, trials=32)
print(resource.getrusage(resource.RUSAGE_SELF).ru_maxrss)
"""


def tight_test(model, rule):
    point = rl.optimize(model)
    return SequentialTest(model, point.policies, HORIZON * point.exponents, rule=rule)


def leader_rule(test):
    rates = [policy.selection_rates() for policy in test.policies]
    selections = [list(rate) for rate in rates]
    cumulative = [np.cumsum(list(rate.values())).tolist() for rate in rates]

    def choose(scores, leader):
        return random.choices(selections[leader], cum_weights=cumulative[leader])[0][0]

    return choose


def weighted_pairs_rule(test):
    """On `chernoff` no reading is worth over a nat, so none is cut short."""
    aims, tables = test.thresholds.tolist(), test.model.source_divergences.tolist()
    everyone = range(len(aims))
    rivals_of = [[other for other in everyone if other != m] for m in everyone]

    def choose(scores, leader):
        aim, rivals = aims[leader], rivals_of[leader]
        leads = [scores[leader] - score for score in scores]
        progress = min(leads[m] / aim[m] for m in rivals)
        softness = [math.sqrt(max(1 + aim[m] - leads[m] - NEAR, 1)) for m in everyone]
        weights = [math.exp((progress * aim[m] - leads[m]) / softness[m]) for m in rivals]
        pairs = [(leader, m, w / sum(weights)) for m, w in zip(rivals, weights, strict=True)]
        masses = [math.exp(-lead) if lead < NEGLIGIBLE else 0 for lead in leads]
        for m in rivals:
            if masses[m]:
                say = masses[m] / (sum(masses) - masses[m])
                pairs += [(m, other, say * masses[other]) for other in rivals_of[m]]
        worths = [sum(w * table[m][other] for m, other, w in pairs) for table in tables]
        return worths.index(max(worths))

    return choose


def python_loop(test, trials):
    """The same test for Bernoulli sources, on lists and with the logarithms taken beforehand."""
    model, thresholds = test.model, test.thresholds.tolist()
    hypotheses = range(len(model.hypotheses))
    chances = [group.law.p.tolist() for group in model.groups]
    logs = [([math.log(1 - p) for p in row], [math.log(p) for p in row]) for row in chances]
    choose = (leader_rule if test.rule == "leader" else weighted_pairs_rule)(test)
    times = []
    for truth in hypotheses:
        for _ in range(trials):
            scores, counts = [0.0 for _ in hypotheses], [0 for _ in chances]
            slots = leader = 0
            while True:
                slots += 1
                source = choose(scores, leader)
                counts[source] += 1
                row = logs[source][random.random() < chances[source][truth]]
                scores = [score + log for score, log in zip(scores, row, strict=True)]
                leader = scores.index(max(scores))
                if all(scores[leader] - scores[m] >= thresholds[leader][m] for m in hypotheses):
                    break
            times.append(slots)
    return times


def compiled(test, trials, cores):
    return run_test(test, HORIZON, trials=trials, cores=cores).mean_stopping_time


def timed(function, *arguments):
    start = time.perf_counter()
    result = function(*arguments)
    return result, time.perf_counter() - start


def in_kernel(test, cores):
    """Slots a second, and how many cores were busy."""
    started = time.process_time()
    means, seconds = timed(compiled, test, TRIALS, cores)
    return TRIALS * means.sum() / seconds, (time.process_time() - started) / seconds


def speed(rule):
    test = tight_test(rl.load("chernoff"), rule)
    compiled(test, 2, 1)
    rounds, times = [], []
    for _ in range(ROUNDS):
        slots, seconds = timed(python_loop, test, 20)
        times += slots
        rounds.append([(sum(slots) / seconds, 1), in_kernel(test, 1), in_kernel(test, 2)])
    rates, busy = np.array(rounds).T
    print(f"\n| {rule} | Slots a second | Against Python | Against 1 thread | Cores busy |")
    print("|---|---|---|---|---|")
    for k, name in enumerate(["plain Python", "kernel, 1 thread", "kernel, 2 threads"]):
        figures = np.median([rates[k], rates[k] / rates[0], rates[k] / rates[1], busy[k]], axis=1)
        print("| {} | {:.3g} | {:.1f} | {:.2f} | {:.2f} |".format(name, *figures))
    gains = rates[2] / rates[1]
    print(f"\nTwo threads against one, over {ROUNDS} rounds: {min(gains):.2f} to {max(gains):.2f}.")
    first, second = compiled(test, 1000, 1), compiled(test, 1000, 2)
    print(f"Mean stopping time: {np.mean(times):.0f} in Python, {first.mean():.0f} compiled.")
    print(f"One and two threads give identical means: {np.array_equal(first, second)}.")


def memory():
    print("\n| Horizon | Peak memory against the first row |\n|---|---|")
    peaks = []
    for horizon in (1e2, 1e4, 1e6):
        command = [sys.executable, "-c", PEAK_MEMORY.format(horizon=horizon)]
        peaks.append(int(subprocess.run(command, capture_output=True, check=True).stdout))
        print(f"| {horizon:g} | {peaks[-1] / peaks[0]:.2f} |")


def fleets():
    print(
        "\n| Sources | `simulate`, T = 1000 (s) | `design`, 1e-9 (s) | Share |\n|---|---|---|---|"
    )
    for count in (100, 1000):
        draw, names = np.random.default_rng(0), [f"s{k}" for k in range(count)]
        model = rl.Model(
            ["a", "b", "c"],
            {name: rl.Bernoulli(draw.uniform(0.1, 0.9, 3)) for name in names},
            available={name: draw.uniform(0.2, 0.9) for name in names},
            max_sources=5,
            budgets={"energy": rl.Budget({name: draw.uniform(0.5, 2) for name in names}, 5)},
        )
        simulation, simulating = timed(rl.simulate, model, 1000)
        _, designing = timed(rl.design, model, 1e-9)
        print(f"| {count} | {simulating:.1f} | {designing:.1f} | {simulation.share:.3f} |")


WITH_STATES = {
    "4 × 64 near states, 20 sources, outages, a budget": lambda: drawn_model(4, 64, 0.05, True),
    "2 × 128 unrelated states, 20 sources, a budget": lambda: drawn_model(2, 128, None, False),
    "Is any of 255 cells odd?": lambda: rl.anomaly_detection(255, [0.2, 0.7]),
}


def designed(name):
    result, seconds = timed(lambda: rl.design(WITH_STATES[name](), 1e-3))
    megabytes, runs = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1024, result.simulation
    assert result.achieved
    figures = f"{seconds:.0f} | {time.process_time():.0f} | {megabytes:.0f} | {runs.trials}"
    return f"| {name} | {figures} | {runs.average_time.mean:.0f} |"


def states():
    print("\n| `design` at 1e-3 | Seconds | CPU seconds | MB | Runs a state | Mean slots |")
    print("|---" * 6 + "|")
    with ProcessPoolExecutor(1, max_tasks_per_child=1) as pool:
        for line in pool.map(designed, WITH_STATES):
            print(line, flush=True)


def speeds():
    speed("weighted-pairs")
    speed("leader")


if __name__ == "__main__":
    for part in speeds, memory, fleets, states:
        if part.__name__ in sys.argv[1:] or len(sys.argv) == 1:
            part()
