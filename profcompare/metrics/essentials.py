"""The counters that are worth a place in a snapshot."""

import re

from profcompare.metrics.catalogue import built_in
from profcompare.metrics.evaluate import Formulas
from profcompare.model.counters import CYCLE_COUNTERS, OF_MACHINE
from profcompare.summary.summary import Summary

_MOST_METRICS = 200  # of Nsight's, whose long names then take about 16 KB a launch shape
# Nsight's descriptions of the machine, and its figures for single hardware units.
_BULK = re.compile(rf"{OF_MACHINE.pattern}|.*__.*\.(min|max|sum\.pct)")


def worth_keeping(summary: Summary) -> list[str]:
    """Nsight Compute reports thousands of metrics. The catalogue's inputs always stay."""
    if summary.system.vendor != "NVIDIA":
        return summary.counter_names
    formulas = Formulas(built_in(), summary.system)
    needed = {name for key in built_in() for name in formulas.inputs(key)}
    needed |= set(CYCLE_COUNTERS)
    kept = [name for name in summary.counter_names if name in needed or not _BULK.match(name)]
    if len(kept) > _MOST_METRICS:
        return [name for name in kept if name in needed or name.endswith((".pct", ".ratio"))]
    return kept
