"""Each figure of each kernel as a Trend, with the shifts in it."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import replace

import numpy as np

from profcompare.diff import thresholds
from profcompare.diff.thresholds import Floor
from profcompare.metrics.catalogue import built_in
from profcompare.model.kernel_names import ALL
from profcompare.model.run import Array
from profcompare.series.point import CALLS, COUNTS, FACTS, TIME, Point
from profcompare.series.results import SPIKE, Shift, Trend
from profcompare.series.search import Search, noise_of
from profcompare.series.table import Table
from profcompare.summary.timeline import STEP_TIME

TOTAL_TIME = "time.total"

_OF_TIME = Search(
    floor=thresholds.BY_REPEATS,
    spike_floor=thresholds.HISTORY_SPIKE,
    least_noise=thresholds.LEAST_SPREAD,
)
_ANY_COUNT, _ANY_FACT = Floor(thresholds.SAME_INSTRUCTIONS, 0), Floor(1e-3, 0)
_OF_COUNT = Search(floor=_ANY_COUNT, spike_floor=_ANY_COUNT, least_noise=1e-4)
_OF_FACT = Search(floor=_ANY_FACT, spike_floor=_ANY_FACT, least_noise=1e-5)


def total_trend(table: Table, kernels: list[int], stretches: list[slice]) -> Trend:
    calls = table.figures[CALLS][:, kernels]
    times = table.figures[TIME][:, kernels]
    total = np.nansum(calls * times, axis=1)
    lost_its_time = np.isnan(times) & (calls > 0) & ~np.isnan(times).all(axis=0)
    total[(total == 0) | lost_its_time.any(axis=1)] = np.nan
    witnessed = np.nansum(calls * table.witnessed[:, kernels], axis=1)
    return _of_whole_run(TOTAL_TIME, total, _OF_TIME.shifts(total, witnessed, stretches))


def timeline_trends(
    points: Sequence[Point], table: Table, stretches: list[slice]
) -> Iterator[Trend]:
    """Of a typical step if any run has steps, and else of captures as long as the first."""
    per_step = any(STEP_TIME in point.timeline for point in points)
    timelines = [x.timeline if (STEP_TIME in x.timeline) == per_step else {} for x in points]
    series = {}
    for key in dict.fromkeys(key for timeline in timelines for key in timeline):
        values = np.array([timeline.get(key, np.nan) for timeline in timelines])
        series[key] = values if per_step else values / table.lengths
    # A part of the step matters by the step, which is the longest of them, and not by itself.
    step = max(map(np.nanmedian, series.values()), default=0)
    search = Search(
        floor=Floor(thresholds.HOST_STEP, thresholds.HOST_STEP * step),
        spike_floor=Floor(thresholds.HOST_SPIKE, thresholds.HOST_SPIKE * step),
        least_noise=thresholds.LEAST_HOST_SPREAD,
    )
    for key, values in series.items():
        yield _of_whole_run(key, values, search.shifts(values, values, stretches))


def _of_whole_run(key: str, values: Array, shifts: list[Shift]) -> Trend:
    names: list[str | None] = [ALL] * len(values)
    return Trend(
        kernel=ALL, key=key, unit="ns", values=values, names=names, run_time=math.inf, shifts=shifts
    )


def kernel_trends(table: Table, kernels: list[int], stretches: list[slice]) -> Iterator[Trend]:
    """Every kernel's time, and those of its exact figures that ever changed."""
    times, calls = table.figures[TIME], table.figures[CALLS]
    usual = replace(_OF_TIME, usual_noise=_usual_noise(table.witnessed))
    brief = replace(usual, floor=thresholds.BY_CYCLES, spike_floor=thresholds.LARGE)
    run_times = np.nansum(times * calls, axis=0) / len(times)
    exact = {key: table.figures[key] for key in (CALLS, *FACTS, *COUNTS) if key in table.figures}
    varies = {key: np.fmax.reduce(x) > np.fmin.reduce(x) * (1 + 1e-9) for key, x in exact.items()}
    for row in sorted(kernels, key=lambda row: -run_times[row]):
        names = table.names[:, row].tolist()
        search = brief if run_times[row] < thresholds.BRIEF_NS else usual
        trend = Trend(
            kernel=next(name for name in reversed(names) if name is not None),
            key=TIME,
            unit="ns",
            values=times[:, row],
            names=names,
            run_time=run_times[row],
            shifts=search.shifts(times[:, row], table.witnessed[:, row], stretches),
        )
        yield trend
        for key in (key for key in exact if varies[key][row]):
            values = exact[key][:, row]
            shifts = (_OF_FACT if key in FACTS else _OF_COUNT).shifts(values, values, stretches)
            yield replace(trend, key=key, unit=built_in()[key].unit, values=values, shifts=shifts)


def unconfirmed_shifts(total: Trend, stretches: list[slice]) -> list[Shift]:
    """Large lasting changes of the timer alone, which the cycle counters do not share."""
    search = replace(_OF_TIME, floor=thresholds.HISTORY_SPIKE)
    by_timer = search.shifts(total.values, total.values, stretches)
    known = {run for one in total.shifts for run in range(one.first - 1, one.last + 2)}
    return [one for one in by_timer if one.kind != SPIKE and one.first not in known]


def _usual_noise(series: Array) -> float:
    whole = np.log(series[:, (series > 0).all(axis=0)]).T
    noises = [noise_of(logs, thresholds.LEAST_SPREAD) for logs in whole]
    return float(np.median(noises)) if noises else 0.0
