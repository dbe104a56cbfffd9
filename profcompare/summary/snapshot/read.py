"""From a snapshot of any version to a Summary."""

import math
import re
from collections.abc import Iterable
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd

from profcompare.model.kernel_names import ALL
from profcompare.model.note import Note
from profcompare.model.run import LAUNCH_FACTS, Timer
from profcompare.model.system import System
from profcompare.model.timeline import ENCLOSING
from profcompare.summary import launch_times, timeline
from profcompare.summary.launch_times import LEVELS, Grouped
from profcompare.summary.snapshot import file, tracks
from profcompare.summary.snapshot.file import Content
from profcompare.summary.summary import GROUP_KEYS, TIMING, Summary

_WITH_UNIT = re.compile(r"(.+) \[(.+)\]")
_VERSION_1_LACKS = (
    "A version 1 snapshot holds a sample of 32 launches of each shape. Where there were more, the "
    "95th percentile is n/a, and a slow minority or a fusion is harder to tell. Make it again."
)


def read_snapshot(path: Path) -> Summary:
    return summary_of(path, file.load(path))


def summary_of(path: Path, content: Content) -> Summary:
    try:
        if str(content["version"]) == "1":
            return _from_version_1(path, content)
        return _with_trace(path, content)
    except file.DAMAGE as error:
        raise file.damaged(path, error) from None


def _from_version_1(path: Path, content: Content) -> Summary:
    """It lacks the timer and the resolution, and its steady means left other launches out."""
    producer = content["producer"]
    timer = Timer.TRACE
    if "Nsight Compute" in producer:
        timer = Timer.REPLAY
    elif "Omniperf" in producer or ("counters" in producer and "trace" not in producer):
        timer = Timer.COUNTERS
    resolution = {"lds": 2000} if "Nsight Systems" in producer else {}
    summary = _summary(path, content | {"timer": timer.value, "resolution": resolution})
    is_sample = summary.launch_times.timed.between(1, summary.groups.calls - 1)
    if is_sample.any():
        summary = replace(summary, notes=(*summary.notes, Note(_VERSION_1_LACKS)))
    return summary


def _with_trace(path: Path, content: Content) -> Summary:
    views = {
        by: _summary(path, content | {"kernels": kernels}, labels=ENCLOSING[by])
        for by, kernels in content.get("enclosed", {}).items()
    }
    return replace(
        _summary(path, content),
        tracks=tracks.restored(content.get("timeline", [])),
        has_host="enclosed" in content,
        views=views,
    )


def _summary(path: Path, content: Content, labels: Iterable[str] = ()) -> Summary:
    kernels = content["kernels"]
    names, stored = [], []
    for name, kernel in kernels.items():
        its_groups = _in_every_run(kernel, _runs(content))
        names += [name for _ in its_groups]
        stored += its_groups

    def part(name: str, columns: list[str] | None = None) -> pd.DataFrame:
        return _table([group[name] for group in stored], columns)

    groups = _table(stored, [*GROUP_KEYS[1:], "calls"]).join(part("time", list(TIMING)))
    if _runs(content) > 1:
        groups = groups.join(_table(stored, ["repeat", "is_copy"]).fillna(0))
    if not len(groups) or not (groups.calls > 0).all():
        raise ValueError("no calls")
    groups = groups.assign(**{key: [str(group[key]) for group in stored] for key in labels})
    if any("shared" in group for group in stored):
        groups = groups.join(_table(stored, ["shared"]))
    launches = _launches(stored)
    times, p95 = _launch_times(stored, groups, launches)
    counted = part("counters")
    units = {found[1]: found[2] for found in map(_WITH_UNIT.fullmatch, counted) if found}
    counted = counted.rename(columns={f"{name} [{unit}]": name for name, unit in units.items()})
    steady = part("steady")
    return Summary(
        source=str(path),
        producer=f"snapshot of {content['producer']}",
        system=system_of(content),
        groups=groups.assign(kernel=names, p95=groups.p95.fillna(p95)),
        means=pd.concat([part("launch", [*LAUNCH_FACTS, "duration"]), counted], axis=1),
        steady=steady if "duration" in steady else steady.assign(duration=np.nan),
        launch_times=times,
        launches=launches,
        notes=tuple(Note(str(x["text"]), frozenset(x["kernels"])) for x in content["notes"]),
        units=units,
        rounding=float(content["rounding"]),
        resolution={name: float(step) for name, step in content["resolution"].items()},
        timer=Timer(content["timer"]),
        tags=tags_of(content),
        is_snapshot=True,
        stated_quantiles={name: _stated(content, name) for name in ("median", "p95")},
        stated_predecessors={k: str(x["follows"]) for k, x in kernels.items() if x.get("follows")},
    )


def _runs(holder: Content) -> int:
    runs = int(holder.get("runs", 1))
    if not 1 <= runs <= file.MAX_RUNS:
        raise ValueError(f"{runs} runs")
    return runs


def _in_every_run(kernel: Content, runs: int) -> list[Content]:
    """A kernel that was updated from fewer runs fills the others with copies of those."""
    groups: list[Content] = kernel["groups"]
    own = min(_runs(kernel), runs) if "runs" in kernel else runs
    if any(group.get("repeat", 0) not in range(own) for group in groups):
        raise ValueError("a repeat beyond the number of runs")
    copies = []
    for repeat in range(own, runs):
        originals = (group for group in groups if group.get("repeat", 0) == repeat % own)
        copies += [group | {"repeat": repeat, "is_copy": 1} for group in originals]
    return groups + copies


def tags_of(content: Content) -> dict[str, str]:
    return {name: str(value) for name, value in content.get("tags", {}).items()}


def timeline_values(content: Content) -> dict[str, float]:
    """The length of a typical step or else the span, and those of its parts that take any time."""
    restored = tracks.restored(content.get("timeline", []))
    has_steps = timeline.have_steps(restored)
    if not (has_steps or "enclosed" in content):  # of kernels alone, idle time is mostly start-up
        return {}
    values = timeline.key_values(restored, per_step=True)
    parts = [f"timeline.{part}" for part in timeline.PARTS]
    keys = [timeline.STEP_TIME if has_steps else timeline.SPAN, *parts]
    return {key: values[key] for key in keys if values[key] > 0}


def system_of(content: Content) -> System:
    system = content["system"]
    return System(
        vendor=str(system["vendor"]),
        model=str(system["model"]),
        arch=str(system["arch"]),
        facts={name: float(value) for name, value in system["facts"].items() if value is not None},
        details={name: str(value) for name, value in system["details"].items()},
        synthetic=bool(system["synthetic"]),
    )


def _table(rows: list[Content], columns: list[str] | None = None) -> pd.DataFrame:
    columns = columns or list(dict.fromkeys(name for row in rows for name in row))
    values = np.array([list(map(row.get, columns)) for row in rows], dtype=float)
    if np.isinf(values).any():
        raise ValueError("an infinite value")
    return pd.DataFrame(values.reshape(len(rows), len(columns)), columns=columns)


def _launches(groups: list[Content]) -> pd.DataFrame:
    launches = []
    for row, group in enumerate(groups):
        for launch in group["sample"].split():
            dispatch, duration = launch.split(":")
            launches.append((float(dispatch), float(duration), row))
    table = pd.DataFrame(sorted(launches), columns=["dispatch", "duration", "group"], dtype=float)
    return table.astype({"group": int})


def _launch_times(
    stored: list[Content], groups: pd.DataFrame, launches: pd.DataFrame
) -> tuple[pd.DataFrame, pd.Series]:
    """As stated, or else from the sample. With them, the 95th percentile of a whole sample."""
    grouped = Grouped(launches.group.to_numpy(), size=len(groups))
    durations = launches.duration.to_numpy()
    p95, *percentiles = grouped.percentiles(durations, [95, *LEVELS])
    times = launch_times.describe(grouped, durations, launches.dispatch.to_numpy(), percentiles)
    is_whole = grouped.calls == groups.calls
    # A sample may have missed the slowest launch, but the group's maximum has not.
    missed = ~is_whole & (groups["max"] > times[["first", "slowest"]].max(axis=1))
    times.loc[missed, "ordinary"] = times.slowest
    times.loc[missed, ["slowest_place", "slowest_dispatch"]] = np.nan
    times.loc[missed, "slowest"] = groups["max"]
    times.loc[grouped.calls == 0] = launch_times.of_statistics(groups)
    stated = _table([x.get("launch_times", {}) for x in stored], list(launch_times.COLUMNS))
    times.loc[stated.timed.notna()] = stated
    return times, pd.Series(p95).where(is_whole)


def _stated(content: Content, quantile: str) -> dict[str, float]:
    holders = {**content["kernels"], ALL: content}
    stated = {name: holder[quantile] for name, holder in holders.items() if quantile in holder}
    return {name: math.nan if value is None else float(value) for name, value in stated.items()}
