"""Finds the ranges that mark a program's iterations."""

import re
from collections.abc import Sequence
from fnmatch import fnmatchcase

import numpy as np
import pandas as pd

from profcompare.model.intervals import Intervals
from profcompare.model.run import Run
from profcompare.model.timeline import PROFILER_STEP, THREAD_BITS, matching, no_events
from profcompare.summary.tracing.activity import Activity
from profcompare.support.errors import UsageError
from profcompare.support.text import clip, listing

DEFAULT_STEP = "ProfilerStep"

_COUNTER = re.compile(r"[\s#_:=-]*\d+$")


def step_ranges(run: Run, pattern: str | None) -> pd.DataFrame:
    """Those that --step names, or else PyTorch's own steps, if there are any."""
    ranges = run.timeline.ranges if run.timeline else no_events()
    if pattern is None:
        return ranges[matching(ranges["name"], PROFILER_STEP.fullmatch)]
    names = _named(pattern, list(ranges["name"].unique()))
    if not names:
        raise UsageError(f"{run.source}: --step {clip(pattern)} {_why_none(ranges)}")
    return ranges[ranges["name"].isin(names)]


def _named(pattern: str, names: Sequence[str]) -> list[str]:
    """A name, with or without its number, wins; then a glob; then a regular expression."""
    found = [name for name in names if pattern in (name, _COUNTER.sub("", name))]
    found = found or [name for name in names if fnmatchcase(name, pattern)]
    found = found or [name for name in names if pattern in name]
    try:
        return found or list(filter(re.compile(pattern).search, names))
    except re.error:
        return []


def _why_none(ranges: pd.DataFrame) -> str:
    if ranges.empty:
        return (
            "needs ranges, and this run has none; mark each iteration with record_function, NVTX "
            "or ROCTx, and give the trace itself (see docs/timelines.md)"
        )
    lengths = (ranges.end - ranges.start).groupby(ranges["name"], observed=True).sum()
    stems = lengths.groupby([_COUNTER.sub("", name) for name in lengths.index]).sum()
    longest = [f"'{clip(name)}'" for name in stems.sort_values(ascending=False).index]
    return f"matches no range; the longest are {listing(longest, 6)}"


def steps_of(activity: Activity, ranges: pd.DataFrame) -> Intervals | None:
    """The outermost of these ranges, on the thread of the GPU's process that has the most."""
    if len(activity.threads):
        processes = ranges.thread.to_numpy() >> THREAD_BITS
        ranges = ranges[np.isin(processes, activity.threads >> THREAD_BITS)]
    ranges = ranges[ranges.end > ranges.start]
    if (launching := ranges.thread.isin(activity.threads)).any():
        ranges = ranges[launching]
    if ranges.empty:
        return None
    thread = (ranges.end - ranges.start).groupby(ranges.thread).sum().idxmax()
    ranges = ranges[ranges.thread == thread].sort_values(["start", "end"], ascending=[True, False])
    starts, ends = ranges.start.to_numpy(), ranges.end.to_numpy()
    outermost = np.append(True, ends[1:] > np.maximum.accumulate(ends)[:-1])
    return Intervals(starts[outermost], ends[outermost])
