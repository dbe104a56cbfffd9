"""Cycle counters as second measurements of a kernel's time."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from profcompare.diff import thresholds
from profcompare.diff.judge import statistics
from profcompare.diff.judge.change import Cycles
from profcompare.diff.judge.measure import Sides
from profcompare.metrics import hardware
from profcompare.model.counters import CYCLE_COUNTERS
from profcompare.model.run import Array, Timer
from profcompare.summary.summary import Summary


@dataclass(frozen=True)
class _Witness:
    """One counter's account of every change."""

    rise: Array  # ns
    elapsed_rise: Array  # as counted, if it ticks for the whole kernel
    percent: Array
    repeats_apart: Array


class Witnesses:
    """`wholes` are the two runs before any choice of kernels."""

    def __init__(self, wholes: Sequence[Summary], same_gpu: bool) -> None:
        self._same_gpu = same_gpu
        self._rates: dict[str, list[float]] = {}
        self._overheads: dict[str, list[float]] = {}
        for name, counter in CYCLE_COUNTERS.items():
            if all(name in run.steady for run in wholes):
                rates = [counter.per_nanosecond(hardware.constants(run.system)) for run in wholes]
                self._rates[name] = rates
                self._overheads[name] = list(map(_overhead, wholes, [name, name], rates))

    def seen(self, sides: Sides) -> list[Cycles | None]:
        witnesses = [self._witness(name, sides) for name in sides[0].cycles]
        if not witnesses:
            return [None] * len(sides[0].typical_time)
        elapsed = np.fmin.reduce([one.elapsed_rise for one in witnesses])
        percents = np.min([one.percent for one in witnesses], axis=0)
        apart = np.all([one.repeats_apart for one in witnesses], axis=0)
        found: list[Cycles | None] = []
        for at, rises in enumerate(np.transpose([one.rise for one in witnesses])):
            known = tuple(rises[~np.isnan(rises)].tolist())
            percent = percents[at] if len(known) > 1 and self._same_gpu else np.nan
            cycles = Cycles(
                rises=known, elapsed_rise=elapsed[at], percent=percent, repeats_apart=apart[at]
            )
            found.append(cycles if known else None)
        return found

    def _witness(self, name: str, sides: Sides) -> _Witness:
        is_elapsed, before = CYCLE_COUNTERS[name].elapsed, sides[0].typical_time
        counted = believed = [statistics.typical(side.cycles[name]) for side in sides]
        if is_elapsed and len(sides[0].cycles) > 1:
            times = [side.typical_time for side in sides]
            believed = list(
                map(_without_stalls, counted, times, self._rates[name], self._overheads[name])
            )
        rise = self._as_time(name, believed, before)
        return _Witness(
            rise=rise,
            elapsed_rise=self._as_time(name, counted, before) if is_elapsed else rise * np.nan,
            percent=100 * np.minimum(believed[1] / believed[0] - 1, rise / before),
            repeats_apart=statistics.apart(sides[0].cycles[name], sides[1].cycles[name]),
        )

    def _as_time(self, name: str, cycles: list[Array], time: Array) -> Array:
        """The rise, not the ratio, because the counters carry a fixed overhead."""
        (before, after), rates = cycles, self._rates[name]
        if self._same_gpu:
            rise = (after - before) / np.fmin(rates[0], before / time)
        else:
            rise = after / rates[1] - before / rates[0]
        return np.where(before > 0, rise, np.nan)


def _overhead(run: Summary, name: str, rate: float) -> float:
    """The cycles that a launch usually has beyond what its time explains."""
    if run.timer is Timer.REPLAY:  # whose cycles and time come from one pass
        return np.nan
    overheads = (run.steady[name] - rate * run.steady.duration).dropna()
    return max(overheads.median(), 0) if len(overheads) else np.nan


def _without_stalls(cycles: Array, time: Array, rate: float, overhead: float) -> Array:
    """A long kernel's elapsed cycles, up to what its time and the run's usual overhead explain.

    A stall in the one pass that counted them would otherwise hide a change. This leans on the
    timer, so it only serves beside another counter.
    """
    most = rate * time + overhead
    return np.where((time > thresholds.LARGE.nanoseconds) & (most < cycles), most, cycles)
