"""From a Summary to a snapshot's content."""

import math
import re
from collections.abc import Iterable, Mapping, Sequence

import numpy as np
import pandas as pd

from profcompare.model.kernel_names import ALL
from profcompare.model.note import Note
from profcompare.model.run import LAUNCH_FACTS, Array
from profcompare.model.system import System
from profcompare.model.timeline import ENCLOSING
from profcompare.summary.snapshot import tracks
from profcompare.summary.snapshot.file import FORMAT, VERSION, Content
from profcompare.summary.summary import GROUP_KEYS, SAMPLE, TIMING, Summary
from profcompare.support.text import plain

_SHAREABLE = ("rocm_version", "gpu_chip_id", "compute_partition", "memory_partition")
_PATH = re.compile(r"(?<!\S)(?:[A-Za-z]:)?[\w.~-]*[/\\]\S*[/\\]")


def content_of(
    summary: Summary, counters: Sequence[str], selection: Mapping[str, Sequence[str]]
) -> Content:
    """With only those counters. `selection` is how the run was narrowed, if it was."""
    notes = summary.notes
    if len(counters) < len(summary.counter_names):
        counts = f"{len(counters):,} of {len(summary.counter_names):,}"
        notes += (Note(f"The snapshot keeps {counts} Nsight metrics; snapshot --all keeps all."),)
    quantiles = {name: summary.kernel_quantiles(name) for name in ("median", "p95")}

    def quantiles_of(kernel: str) -> Content:
        return {name: plain(float(x.get(kernel, math.nan))) for name, x in quantiles.items()}

    is_copy = summary.groups.get("is_copy", pd.Series(0, summary.groups.index)) == 1
    fewer_runs = pd.Series(summary.repeat)[is_copy].groupby(summary.groups.kernel).min()
    kernels: Content = {}
    for name, group in _groups(summary.keep(~is_copy.to_numpy()), sorted(counters)):
        if name not in kernels:
            runs = {"runs": int(fewer_runs[name])} if name in fewer_runs else {}
            follows = summary.predecessors.get(name)
            kernels[name] = {**runs, **quantiles_of(name), "follows": follows, "groups": []}
        kernels[name]["groups"].append(group)
    return {
        "format": FORMAT,
        "version": VERSION,
        "tags": dict(summary.tags),
        "runs": summary.repeats,
        "producer": summary.producer.removeprefix("snapshot of "),
        "timer": summary.timer.value,
        "system": _system(summary.system),
        "selection": {column: list(words) for column, words in selection.items() if words},
        "notes": [{"text": _PATH.sub("", x.text), "kernels": sorted(x.kernels)} for x in notes],
        "rounding": summary.rounding,
        "resolution": {name: plain(float(x)) for name, x in sorted(summary.resolution.items())},
        **quantiles_of(ALL),
        **_of_trace(summary),
        "kernels": kernels,
    }


def _of_trace(summary: Summary) -> Content:
    """The timeline, and the launches once more by operator and by range."""
    content: Content = {"timeline": tracks.stored(summary.tracks)} if summary.tracks else {}
    if summary.has_host:
        content["enclosed"] = {}
    for by, view in summary.views.items():
        kernels: Content = content["enclosed"].setdefault(by, {})
        for name, group in _groups(view, []):
            kernels.setdefault(name, {"groups": []})["groups"].append(group)
    return content


def _system(system: System) -> Content:
    return {
        "vendor": system.vendor,
        "model": system.model,
        "arch": system.arch,
        "synthetic": system.synthetic,
        "facts": {name: plain(float(value)) for name, value in sorted(system.facts.items())},
        "details": {name: system.details[name] for name in _SHAREABLE if name in system.details},
    }


def _groups(summary: Summary, counters: list[str]) -> Iterable[tuple[str, Content]]:
    """Each group with its kernel, in an order that does not depend on the run's."""
    with_units = {name: f"{name} [{unit}]" for name, unit in summary.units.items()}
    keys = [*GROUP_KEYS, "repeat"] if summary.repeats > 1 else list(GROUP_KEYS)
    tables = {
        "identity": summary.groups.filter([*keys[1:], "calls", "shared"]),
        "launch": summary.means[[*LAUNCH_FACTS, "duration"]],
        "time": summary.groups[list(TIMING)],
        "steady": summary.steady,
        "launch_times": summary.launch_times,
        "counters": summary.means[counters].rename(columns=with_units),
    }
    arrays = {part: table.to_numpy(dtype=float) for part, table in tables.items()}
    rows_of = summary.launches.groupby("group").indices
    launches = summary.launches[["dispatch", "duration"]].to_numpy(dtype=float)
    labels = [key for own in ENCLOSING.values() for key in own if key in summary.groups]
    for row, kernel in summary.groups.sort_values([*keys, *labels]).kernel.items():
        parts = {part: _known(tables[part].columns, x[row]) for part, x in arrays.items()}
        group = {key: summary.groups[key].iat[row] for key in labels}
        group |= parts.pop("identity") | parts
        sample = _sample(launches[rows_of.get(row, [])])
        if len(sample) == group["calls"]:  # which tells all that there is to tell
            del group["launch_times"]
        yield kernel, group | {"sample": " ".join(sample)}


def _known(names: Iterable[str], values: Array) -> Content:
    pairs = zip(names, values.tolist(), strict=True)
    return {name: plain(value) for name, value in pairs if not math.isnan(value)}


def _sample(launches: Array) -> list[str]:
    """Evenly spaced, from the first to the last."""
    rows = np.linspace(0, len(launches) - 1, min(SAMPLE, len(launches))).astype(int)
    pairs = launches[rows].tolist()
    return [f"{plain(at)}:{plain(time)}" for at, time in pairs if not math.isnan(at + time)]
