"""Measures false alarms and detection on repeats of unchanged programs.

    python benchmarks/error_rates.py CORPUS/repeats

Slowdowns are synthetic: the time and the cycle counters of some kernels of 50 us or more are
scaled in a copy of one side, so every trial also carries the real noise between the runs.
"""

import random
import sys
from dataclasses import replace
from itertools import combinations, permutations
from pathlib import Path

import numpy as np

import profcompare

SLOWDOWNS = (2, 3, 4, 5, 6, 8, 10, 11, 12, 13, 15, 20)
TRIALS, KERNELS_A_TRIAL = 30, 10
ANY_CONFIRMED_SLOWDOWN = {
    "defaults": True,
    "rules": [{"name": "worse", "metric": "time.mean", "max_increase": "0%"}],
}


def slowed(run, kernels, percent):
    factor = 1 + run.dispatches.kernel.isin(kernels).to_numpy() * percent / 100
    cycles = {name: run.counters[name] * factor for name in ("GRBM_GUI_ACTIVE", "SQ_BUSY_CYCLES")}
    dispatches = run.dispatches.assign(duration=run.dispatches.duration * factor)
    return replace(run, dispatches=dispatches, counters=run.counters.assign(**cycles))


def sides(runs, size, rng):
    chosen = rng.sample(runs, 2 * size)
    return chosen[:size], chosen[size:]


def unchanged(runs, rng):
    alarms = [not profcompare.check(a, b).passed for a, b in permutations(runs, 2)]
    print(f"  gate alarms, one run a side: {sum(alarms)} of {len(alarms)}")
    alarms = [not profcompare.check(*sides(runs, 3, rng)).passed for _ in range(TRIALS)]
    print(f"  gate alarms, three a side: {sum(alarms)} of {len(alarms)}")
    shares, causes = [], 0
    for pair in combinations(runs, 2):
        result = profcompare.compare(*pair)
        verdicts = result.table.verdict[result.table.run == result.labels[1]]
        shares.append(100 * verdicts.isin(["better", "worse", "changed"]).mean())
        causes += result.kernels.summary.str.contains("cause|, but").any()
    print(f"  rows called real: mean {np.mean(shares):.2f}%, worst pair {max(shares):.2f}%")
    print(f"  pairs that were offered a cause: {causes} of {len(shares)}")


def detection(runs, size, rng):
    launches = runs[0].dispatches
    long = sorted(set(launches.kernel[launches.duration >= 50_000]))
    for percent in SLOWDOWNS if long else ():
        caught = {"worse": 0, "time": 0}
        for _ in range(TRIALS):
            base, new = sides(runs, size, rng)
            kernels = rng.sample(long, KERNELS_A_TRIAL)
            new = [slowed(run, kernels, percent) for run in new]
            failures = profcompare.check(base, new, ANY_CONFIRMED_SLOWDOWN).failures
            for rule in caught:
                caught[rule] += failures.kernel[failures.rule == rule].isin(kernels).sum()
        worse, gate = (100 * count / (TRIALS * KERNELS_A_TRIAL) for count in caught.values())
        print(f"  {size} a side, {percent}% slower: called worse {worse:.0f}%, gate {gate:.0f}%")


def main(repeats):
    for folder in sorted(repeats.iterdir()):
        print(folder.name, flush=True)
        runs, rng = [profcompare.load(path) for path in sorted(folder.iterdir())], random.Random(1)
        unchanged(runs, rng)
        for size in (1, 3):
            detection(runs, size, rng)


if __name__ == "__main__":
    main(Path(sys.argv[1]))
