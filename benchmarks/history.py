"""Measures `history` against `json.load` of the same snapshots. They are synthetic."""

import json
import random

import measure
import profiles
from measure import profcompare, python

KERNELS = 50
JSON_LOAD = """
import json, pathlib, sys
for path in pathlib.Path(sys.argv[1]).iterdir():
    with open(path) as file:
        json.load(file)
"""


def write_store(folder, runs, with_counters):
    """One kernel gets a fifth slower half way, so that a cause is looked for too."""
    import profcompare

    folder.mkdir()
    profile, template = folder.with_name("profile"), folder.with_name("template.json")
    sizes = {"dispatches": 20 * KERNELS, "kernels": KERNELS, "seed": 1}
    if with_counters:
        profiles.write_wide(profile, profiles.made_up_counters(), **sizes)
    else:
        profiles.write_trace(profile, **sizes)
    profcompare.snapshot(profile, template, tags={"data": "synthetic"})
    rng, text = random.Random(1), template.read_text()
    for run in range(runs):
        content = json.loads(text)
        for number, kernel in enumerate(content["kernels"].values()):
            factor = rng.gauss(1, 0.005) * (1.2 if number == 0 and run >= runs // 2 else 1)
            for group in kernel["groups"]:
                scale(group, factor)
        (folder / f"run{run}.json").write_text(json.dumps(content, indent="\t"))


def scale(group, factor):
    for part in ("steady", "time"):
        group[part] = {name: value * factor for name, value in group[part].items()}
    launches = (launch.split(":") for launch in group["sample"].split())
    group["sample"] = " ".join(f"{at}:{round(float(time) * factor)}" for at, time in launches)


def store(bench, runs, with_counters):
    name = f"{runs}-{'counters' if with_counters else 'trace'}"
    return bench.input(name, write_store, runs=runs, with_counters=with_counters)


def over_json_load(bench, what, with_counters):
    folder = store(bench, 500, with_counters)
    history = profcompare("history", "-p", folder)
    bench.ratio(f"500 x {KERNELS} kernels, {what}", history, python(JSON_LOAD, folder))


def counters(bench):
    over_json_load(bench, "with counters", with_counters=True)


def traces(bench):
    over_json_load(bench, "of a trace", with_counters=False)


def scaling(bench):
    few, many = (profcompare("history", "-p", store(bench, runs, False)) for runs in (500, 5000))
    bench.ratio("10 x the snapshots", many, few)


if __name__ == "__main__":
    measure.run_cases(measure.options(__doc__, [counters, traces, scaling]).parse_args())
