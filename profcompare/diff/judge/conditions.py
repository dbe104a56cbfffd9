"""How far the two runs are comparable at all: hardware, timer, clocks and code."""

from dataclasses import dataclass

import numpy as np

from profcompare.diff import thresholds
from profcompare.diff.judge import tolerances
from profcompare.diff.judge.figures import Figures
from profcompare.diff.match.shapes import Matched
from profcompare.metrics import hardware
from profcompare.metrics.evaluate import column_name
from profcompare.model.run import LAUNCH_FACTS, Array, Timer

_MEASURED_CLOCK = "gpc__cycles_elapsed.avg.per_second"


@dataclass(frozen=True, eq=False, kw_only=True)
class Conditions:
    same_gpu: bool
    same_ranks: bool
    same_timer: bool
    are_benchmarks: bool  # whose kernels are measured apart, and add up to no program
    clock_ratios: Array  # by row: what takes the second run's time to the baseline's clock
    instructions_moved: Array  # by row: +1 for more of some kind, or else -1 for fewer
    new_code: Array  # by row: that, or other launch facts


def conditions_of(matched: Matched, figures: list[Figures]) -> Conditions:
    old, new = (run.summary for run in matched.runs)
    same_gpu = hardware.same_gpu(old.system, new.system)
    measures_clocks = same_gpu and old.timer is new.timer is Timer.REPLAY
    instructions_moved = _instructions_moved(figures)
    return Conditions(
        same_gpu=same_gpu,
        same_ranks=old.ranks == new.ranks or len(old.ranks) + len(new.ranks) < 2,
        same_timer=old.timer is new.timer,
        are_benchmarks=old.timer is new.timer is Timer.BENCHMARK,
        clock_ratios=_clock_ratios(matched) if measures_clocks else np.ones(len(matched.paired)),
        instructions_moved=instructions_moved,
        new_code=(instructions_moved != 0) | _new_launch_facts(matched) | matched.reshaped,
    )


def _clock_ratios(matched: Matched) -> Array:
    def values(key: str) -> list[Array]:
        return [run.values[:, run.column[key]] for run in matched.runs]

    # Without a measured clock, gpu.clock is the rated one, which says nothing of the run.
    if not all(_MEASURED_CLOCK in run.summary.means for run in matched.runs):
        return np.ones(len(matched.paired))
    before, after = (run.columns[column_name(_MEASURED_CLOCK)] for run in matched.runs)
    differs = np.maximum(after / before, before / after) > 1 + thresholds.OTHER_CLOCK
    if "memory.bandwidth_percent" in matched.runs[0].formulas.metrics:
        differs &= ~(np.minimum(*values("memory.bandwidth_percent")) >= thresholds.MEMORY_BOUND)
    return np.where(differs, after / before, 1.0)


def _instructions_moved(figures: list[Figures]) -> Array:
    before, after = (one.columns for one in figures)
    more, fewer = np.zeros((2, len(before["duration"])), dtype=bool)
    for name in before.keys() & after.keys():
        if "inst" in name.lower() and tolerances.is_exact(name):
            more |= after[name] > (1 + thresholds.SAME_INSTRUCTIONS) * before[name]
            fewer |= after[name] < (1 - thresholds.SAME_INSTRUCTIONS) * before[name]
    return np.select([more, fewer], [1, -1])


def _new_launch_facts(matched: Matched) -> Array:
    changed = np.zeros(len(matched.paired), dtype=bool)
    for fact in LAUNCH_FACTS:
        before, after = (run.launch_facts[fact] for run in matched.runs)
        differs = np.abs(after - before) > matched.resolution(fact)
        changed |= differs & ~matched.mixed if fact in ("grid", "workgroup") else differs
    return changed
