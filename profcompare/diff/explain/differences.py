"""Differences of system and launch configuration."""

import numpy as np

from profcompare.diff.match.shapes import Matched
from profcompare.diff.results import Difference
from profcompare.model.run import LAUNCH_FACTS
from profcompare.model.system import System

_DETAILS = {
    "rocm_version": "ROCm version",
    "compute_partition": "Compute partition",
    "memory_partition": "Memory partition",
}
_FACTS = {
    "cu_per_gpu": ("Compute units", ""),
    "max_sclk": ("Engine clock", "MHz"),
    "max_mclk": ("Memory clock", "MHz"),
    "hbm_bw": ("Memory bandwidth", "GB/s"),
}


def between(matched: Matched, same_gpu: bool) -> list[Difference]:
    one, other = (run.summary.system for run in matched.runs)
    found = [] if same_gpu else [Difference("GPU", *told_apart(one, other))]
    return found + _of_systems(one, other) + _of_launches(matched)


def told_apart(*systems: System) -> tuple[str, str]:
    names = [f"{x.model} ({x.arch})" if x.model and x.arch else x.name for x in systems]
    if names[0] == names[1]:  # "MI200" stands for both the MI210 and the MI250
        names = [f"{x.name} with {x.facts.get('cu_per_gpu', np.nan):g} CUs" for x in systems]
    return names[0], names[1]


def _of_systems(one: System, other: System) -> list[Difference]:
    found = []
    for name, what in _DETAILS.items():
        values = one.details.get(name, ""), other.details.get(name, "")
        if all(values) and values[0] != values[1]:
            found.append(Difference(what, *values))
    for name, (what, unit) in _FACTS.items():
        if name in one.facts and name in other.facts and one.facts[name] != other.facts[name]:
            found.append(Difference(what, one.facts[name], other.facts[name], unit))
    return found


def _of_launches(matched: Matched) -> list[Difference]:
    metrics = [matched.runs[0].formulas.metrics[f"launch.{fact}"] for fact in LAUNCH_FACTS]
    before, after = (x.values[:, [x.column[one.key] for one in metrics]] for x in matched.runs)
    differs = np.abs(after - before) > list(map(matched.resolution, LAUNCH_FACTS))
    for fact in ("grid", "workgroup"):  # another mix has its own note
        differs[matched.mixed, LAUNCH_FACTS.index(fact)] = False
    return [
        Difference(
            what=metrics[at].place.title,
            before=before[row, at],
            after=after[row, at],
            unit=metrics[at].unit,
            row=int(row),
        )
        for row, at in zip(*np.nonzero(differs), strict=True)
    ]
