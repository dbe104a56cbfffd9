"""The points side by side: for each figure, a row per run and a column per kernel."""

import warnings
from dataclasses import dataclass

import numpy as np

from profcompare.diff import thresholds
from profcompare.metrics import hardware
from profcompare.model.counters import CYCLE_COUNTERS
from profcompare.model.run import Array
from profcompare.series.lineage import Lineage
from profcompare.series.point import CALLS, TIME


@dataclass(frozen=True, eq=False)
class Table:
    names: Array  # None where a run lacks the kernel
    figures: dict[str, Array]  # calls are per capture as long as the first
    witnessed: Array  # the time that the timer and the cycle counters agree on
    lengths: Array  # of each capture, over that of the first


def table_of(lineage: Lineage, stretches: list[slice]) -> Table:
    """`stretches` are the runs between one change of machine and the next."""
    shape = (len(lineage.points), max(map(max, lineage.rows)) + 1)
    names = np.full(shape, None, dtype=object)
    figures: dict[str, Array] = {}
    for run, (point, rows) in enumerate(zip(lineage.points, lineage.rows, strict=True)):
        names[run, rows] = point.kernels
        for key, values in point.values.items():
            if key not in figures:
                figures[key] = np.full(shape, np.nan)
            figures[key][run, rows] = values
    factors = _capture_factors(figures[CALLS], figures[TIME], figures["launch.grid"])
    figures[CALLS] = np.nan_to_num(figures[CALLS] / factors)
    witnessed = figures[TIME].copy()
    for runs in stretches:
        facts = hardware.constants(lineage.points[runs.start].system)
        witnessed[runs] = _witnessed({key: x[runs] for key, x in figures.items()}, facts)
    lengths = np.median(factors, axis=1)
    return Table(names=names, figures=figures, witnessed=witnessed, lengths=lengths)


def _capture_factors(calls: Array, times: Array, grids: Array) -> Array:
    """For each run and kernel, how much longer the capture is than the first.

    A quick form of diff/match/capture.py, which needs whole Summaries.
    """
    factors = np.ones(calls.shape)
    for run in np.flatnonzero((np.abs(np.diff(calls, axis=0)) > 0).any(axis=1)) + 1:
        ratios, spent = calls[run] / calls[run - 1], np.nan_to_num(calls[run - 1] * times[run - 1])
        moved = np.abs(ratios - 1) > 0
        factor = np.median(ratios[moved])
        follows = moved & (np.abs(ratios / factor - 1) <= thresholds.CAPTURE_TOLERANCE)
        same_work = np.isclose(ratios * grids[run] / grids[run - 1], 1, rtol=0.1)
        follows &= ~same_work | (np.maximum(ratios, 1 / ratios) < thresholds.BATCHING)
        is_the_loop = spent[follows].sum() >= (1 - thresholds.SET_UP_SHARE) * spent.sum()
        if is_the_loop and follows.sum() >= min(2, np.count_nonzero(spent)):
            factors[run:] *= np.where(follows, ratios, np.where(ratios == 1, 1, factor))
    return factors


def _witnessed(figures: dict[str, Array], facts: dict[str, float]) -> Array:
    """The median of the measurements, so that an outlier in one of three does not show."""
    time, measures = figures[TIME], [figures[TIME]]
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")  # a kernel that none of these runs has
        for name in CYCLE_COUNTERS.keys() & figures.keys():
            cycles, top_rate = figures[name], CYCLE_COUNTERS[name].per_nanosecond(facts)
            # Counters carry a fixed overhead, so their rise is turned into time, not their ratio.
            rate = np.fmin(top_rate, np.nanmedian(cycles / time, axis=0))
            rise = (cycles - np.nanmedian(cycles, axis=0)) / rate
            measures.append(np.maximum(np.nanmedian(time, axis=0) + rise, time / 10))
        if len(measures) == 1:
            return time
        return np.where(np.isnan(time), np.nan, np.nanmedian(measures, axis=0))
