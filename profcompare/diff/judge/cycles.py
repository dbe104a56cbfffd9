"""Cycle counters as second measurements of a kernel's time."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from profcompare.diff import thresholds as limits
from profcompare.diff.judge import statistics
from profcompare.diff.judge.change import Cycles
from profcompare.diff.match.shapes import Matched
from profcompare.model.counters import CYCLE_COUNTERS
from profcompare.model.run import Array
from profcompare.summary.summary import Summary


@dataclass(frozen=True)
class _Witness:
    """One counter's account of the change in every row."""

    rise: Array  # ns
    elapsed_rise: Array  # as counted, if it ticks for the whole kernel
    percent: Array
    repeats_apart: Array


def seen_by_cycles(
    matched: Matched,
    wholes: Sequence[Summary],
    replicates: list[list[dict[str, Array]]],
    times: tuple[Array, Array],
    same_gpu: bool,
) -> list[Cycles | None]:
    names = [name for name in CYCLE_COUNTERS if all(name in side[0] for side in replicates)]
    if not names:
        return [None] * len(times[0])
    witnesses = []
    for name in names:
        counter = CYCLE_COUNTERS[name]
        repeats = [np.array([one[name] for one in side]) for side in replicates]
        counted = believed = list(map(statistics.typical, repeats))
        rates = [counter.per_nanosecond(run.formulas.constants) for run in matched.runs]
        if counter.elapsed and len(names) > 1:
            sides = zip(counted, times, rates, wholes, strict=True)
            believed = [_without_stalls(name, *side) for side in sides]
        rise = _as_time(believed, rates, times[0], same_gpu)
        elapsed_rise = _as_time(counted, rates, times[0], same_gpu)
        witnesses.append(
            _Witness(
                rise=rise,
                elapsed_rise=elapsed_rise if counter.elapsed else np.full(len(rise), np.nan),
                percent=100 * np.minimum(believed[1] / believed[0] - 1, rise / times[0]),
                repeats_apart=statistics.apart(*repeats),
            )
        )
    return _by_row(witnesses, same_gpu)


def _by_row(witnesses: list[_Witness], same_gpu: bool) -> list[Cycles | None]:
    elapsed = np.fmin.reduce([one.elapsed_rise for one in witnesses])
    percents = np.min([one.percent for one in witnesses], axis=0)
    apart = np.all([one.repeats_apart for one in witnesses], axis=0)
    found: list[Cycles | None] = []
    for row, rises in enumerate(np.transpose([one.rise for one in witnesses])):
        known = tuple(rises[~np.isnan(rises)])
        percent = percents[row] if len(known) > 1 and same_gpu else np.nan
        cycles = Cycles(
            rises=known, elapsed_rise=elapsed[row], percent=percent, repeats_apart=apart[row]
        )
        found.append(cycles if known else None)
    return found


def _without_stalls(name: str, cycles: Array, time: Array, rate: float, run: Summary) -> Array:
    """A long kernel's elapsed cycles, up to what its time and the run's usual overhead explain.

    A stall in the one pass that counted them would otherwise hide a change. This leans on the
    timer, so it only serves beside another counter.
    """
    overheads = (run.steady[name] - rate * run.steady.duration).dropna()
    overhead = max(overheads.median(), 0) if len(overheads) else np.nan
    most = rate * time + overhead
    is_long = time > limits.LARGE.nanoseconds
    return np.where(is_long & (most < cycles), most, cycles)


def _as_time(cycles: list[Array], rates: list[float], time: Array, same_gpu: bool) -> Array:
    """The rise, not the ratio, because the counters carry a fixed overhead."""
    before, after = cycles
    if same_gpu:
        rise = (after - before) / np.fmin(rates[0], before / time)
    else:
        rise = after / rates[1] - before / rates[0]
    return np.where(before > 0, rise, np.nan)
