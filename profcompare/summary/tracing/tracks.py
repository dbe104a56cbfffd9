"""The figures of each GPU: where its time went, over the whole capture and in a typical step."""

from dataclasses import dataclass

import numpy as np

from profcompare.model.intervals import Intervals
from profcompare.model.run import Array, Run
from profcompare.summary.timeline import Split, Steps, Track
from profcompare.summary.tracing.activity import Activity, activities
from profcompare.summary.tracing.gaps import HostView
from profcompare.summary.tracing.overlap import shared_time
from profcompare.summary.tracing.picture import picture
from profcompare.summary.tracing.steps import DEFAULT_STEP, step_ranges, steps_of
from profcompare.support.errors import UsageError

_KEPT_LENGTHS = 64
_ODD_GAPS = 0.02  # the share of gaps, and at least three, that may be start-up


@dataclass(frozen=True)
class Traced:
    tracks: tuple[Track, ...]
    shared: Array | None  # of each dispatch, as `shared_time` gives it; None if nothing overlaps


def trace(run: Run, step: str | None = None) -> Traced:
    """No tracks if the run has no timeline."""
    launches = run.timeline.launches if run.timeline else None
    if launches is not None and len(launches) != len(run.dispatches):
        raise UsageError(
            f"{run.source}: its dispatches no longer match its timeline; choose some with "
            "dispatches=, or set timeline=None"
        )
    ranges = step_ranges(run, step)
    tracks, shared = [], None
    gpus = list(activities(run))
    steps = [steps_of(activity, ranges) for activity in gpus]
    wait_for_gpu = _wait_for_gpu(gpus, steps)
    for activity, own_steps in zip(gpus, steps, strict=True):
        own = shared_time(activity)
        if own is not None:
            shared = np.zeros(len(run.dispatches)) if shared is None else shared
            shared[activity.rows] = own
        overlap = 0.0 if own is None else float(own.sum())
        name = step or DEFAULT_STEP
        summary = _steps(activity, own_steps, name, wait_for_gpu) if own_steps else None
        tracks.append(_track(activity, own_steps, summary, overlap))
    return Traced(tracks=tuple(tracks), shared=shared)


def _track(
    activity: Activity, steps: Intervals | None, summary: Steps | None, overlap: float
) -> Track:
    first, last = activity.span
    span = Intervals(np.array([first]), np.array([last]))
    whole = _typical(activity, span)
    # Steps that only launch the work say nothing of what the GPU waited for.
    typical, windows = whole, span
    if steps and summary and summary.wait_for_gpu:
        typical, windows = summary.typical, _middle(steps, 0.5)
    host = None
    if activity.launches is not None:
        edges = (min(first, windows.starts[0]), max(last, windows.ends[-1]))
        host = HostView(activity, activity.busy.gaps(*edges))
    shown = _middle(windows, 0)
    return Track(
        gpu=activity.gpu,
        rank=activity.rank,
        whole=whole,
        steady_idle=_steady_idle(activity.busy),
        overlap=overlap,
        steps=summary,
        host=_scaled(host.time_by_cause(windows), typical.idle) if host else {},
        picture=picture(activity, host, int(shown.starts[0]), int(shown.ends[0])),
    )


def _typical(activity: Activity, windows: Intervals) -> Split:
    """The median of each part. Idle time is what they leave of the median window."""
    parts = activity.parts_within(windows.starts, windows.ends)
    busy = Split(**{part: float(np.median(times)) for part, times in parts.items()}, idle=0.0)
    length = float(np.median(windows.ends - windows.starts))
    if busy.busy > length:  # the medians are of different steps
        return busy.times(length / busy.busy)
    return Split(**busy.parts | {"idle": length - busy.busy})


def _steps(activity: Activity, steps: Intervals, name: str, wait_for_gpu: bool) -> Steps:
    lengths, times = steps.ends - steps.starts, activity.ends - activity.starts
    sample = np.linspace(0, len(lengths) - 1, min(len(lengths), _KEPT_LENGTHS)).astype(int)
    meanwhile = (activity.ends > steps.starts[0]) & (activity.starts < steps.ends[-1])
    meanwhile |= _launched_within(activity, steps)
    return Steps(
        name=name,
        count=len(lengths),
        typical=_typical(activity, steps),
        lengths=tuple(lengths[sample].astype(float).tolist()),
        share_of_work=float(times[meanwhile].sum() / max(times.sum(), 1)),
        wait_for_gpu=wait_for_gpu,
    )


def _wait_for_gpu(gpus: list[Activity], steps: list[Intervals | None]) -> bool:
    """Whether more than half as much work runs within the steps as is launched within them."""
    ran = launched = 0
    for activity, own in zip(gpus, steps, strict=True):
        if own:
            times = activity.ends - activity.starts
            ran += int(activity.running_kernels.length_within(own.starts, own.ends).sum())
            launched += min(
                int(times[_launched_within(activity, own)].sum()), activity.running_kernels.length
            )
    return 2 * ran > launched


def _launched_within(activity: Activity, steps: Intervals) -> Array:
    launches = activity.launches
    return steps.hold(activity.starts if launches is None else launches.returned.to_numpy())


def _middle(windows: Intervals, share: float) -> Intervals:
    """That share of them whose lengths are nearest the median, and at least one."""
    lengths = windows.ends - windows.starts
    nearest = np.argsort(abs(lengths - np.median(lengths)), kind="stable")
    kept = np.sort(nearest[: max(1, round(share * len(lengths)))])
    return Intervals(windows.starts[kept], windows.ends[kept])


def _scaled(times: dict[str, float], total: float) -> dict[str, float]:
    whole = sum(times.values())
    return {cause: time * total / whole for cause, time in times.items() if time and total}


def _steady_idle(busy: Intervals) -> float:
    gaps = busy.starts[1:] - busy.ends[:-1]
    kept = len(gaps) - max(3, round(_ODD_GAPS * len(gaps)))
    if kept <= 0:
        return 0.0
    longest = np.partition(gaps, kept - 1)[kept - 1]
    return float(np.minimum(gaps, longest).sum())
