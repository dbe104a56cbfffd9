"""Cycle counters as second measurements of a kernel's time."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from profcompare.diff.judge import statistics
from profcompare.diff.match.shapes import Matched
from profcompare.model.run import Array
from profcompare.summary.summary import Summary
from profcompare.support.config import shipped


@dataclass(frozen=True)
class Witness:
    """A cycle counter's account of the change."""

    nanoseconds: Array
    percent: Array
    alone: Array | None  # nanoseconds as counted, if it ticks for the whole kernel
    apart: Array  # no repeat of one side lies among those of the other


def cycle_witnesses(
    matched: Matched,
    wholes: Sequence[Summary],
    replicates: list[list[dict[str, Array]]],
    times: tuple[Array, Array],
    same_gpu: bool,
) -> list[Witness]:
    counters = {
        name: entry
        for name, entry in shipped("verdicts.yaml")["cycle_counters"].items()
        if all(name in side[0] for side in replicates)
    }
    found = []
    for name, entry in counters.items():
        cycles = [np.array([one[name] for one in side]) for side in replicates]
        raw = counts = list(map(statistics.typical, cycles))
        rates = [  # cycles per nanosecond with every unit counting
            facts["max_sclk"] / 1000 * facts.get(entry.get("over"), 1)
            for facts in (run.formulas.constants for run in matched.runs)
        ]
        if entry["elapsed"] and len(counters) > 1:
            counts = [
                _without_stalls(name, *side) for side in zip(raw, times, rates, wholes, strict=True)
            ]
        rises = [_as_time(x, rates, times[0], same_gpu) for x in (counts, raw)]
        percent = 100 * (counts[1] / counts[0] - 1)
        alone = rises[1] if entry["elapsed"] else None
        found.append(Witness(rises[0], percent, alone, statistics.apart(*cycles)))
    return found


def _without_stalls(name: str, cycles: Array, time: Array, rate: float, run: Summary) -> Array:
    """A long kernel's elapsed cycles, up to what its time and the run's usual overhead explain.

    A stall in the one pass that counted them would otherwise hide a change. This leans on the
    timer, so it only serves beside another counter.
    """
    overheads = (run.steady[name] - rate * run.steady.duration).dropna()
    overhead = max(overheads.median(), 0) if len(overheads) else np.nan
    most = rate * time + overhead
    is_long = time > shipped("verdicts.yaml")["time"]["large_ns"]
    return np.where(is_long & (most < cycles), most, cycles)


def _as_time(cycles: list[Array], rates: list[float], time: Array, same_gpu: bool) -> Array:
    """The rise, not the ratio, because the counters carry a fixed overhead."""
    before, after = cycles
    if same_gpu:
        rise = (after - before) / np.fmin(rates[0], before / time)
    else:
        rise = after / rates[1] - before / rates[0]
    return np.where(before > 0, rise, np.nan)
