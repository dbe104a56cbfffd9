"""The steady times of the cells, from the groups of both runs."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
import pandas as pd

from profcompare.diff import thresholds
from profcompare.diff.judge import statistics
from profcompare.diff.match.shapes import Matched
from profcompare.model.counters import CYCLE_COUNTERS
from profcompare.model.run import Array
from profcompare.summary.summary import Summary


@dataclass(frozen=True, eq=False)
class Measured:
    """One side. Each array has a row per run, and a column per cell or pool of cells."""

    calls: Array  # in a capture as long as the baseline's
    time: Array  # of a call, with outliers capped
    time_with_spikes: Array  # with only the first launch capped
    cycles: dict[str, Array]

    @cached_property
    def typical_time(self) -> Array:
        return statistics.typical(self.time)

    @cached_property
    def mean_calls(self) -> Array:
        return self.calls.mean(axis=0)

    def pooled(self, pools: Array, weights: Array, size: int) -> "Measured":
        """Weighted means of the cells in each pool."""

        def mean(values: Array) -> Array:
            present = ~np.isnan(values) & (weights > 0)
            # A run that lacks one of a pool's cells takes what the other runs have for it.
            filled = np.where(np.isnan(values), statistics.typical(values), values)
            sums = _sums(pools, np.where(weights > 0, filled * weights, 0), size)
            means = sums / np.bincount(pools, weights, size)
            return np.where(_sums(pools, present, size) > 0, means, np.nan)

        return Measured(
            calls=_sums(pools, self.calls * (weights > 0), size),
            time=mean(self.time),
            time_with_spikes=mean(self.time_with_spikes),
            cycles={name: mean(values) for name, values in self.cycles.items()},
        )


Sides = Sequence[Measured]


def _sums(pools: Array, values: Array, size: int) -> Array:
    return np.array([np.bincount(pools, of_run, size) for of_run in values])


def measure(matched: Matched, clock_ratios: Array) -> list[Measured]:
    """`clock_ratios` takes each row's time in the second run to the baseline's clock."""
    summaries = [run.summary for run in matched.runs]
    names = [name for name in CYCLE_COUNTERS if all(name in one.steady for one in summaries)]
    caps = [_cap(matched, side) for side in (0, 1)]
    is_part_of_program = _is_same_launch(matched) | _is_one_of_many_spikes(matched)
    sides = []
    for side, summary in enumerate(summaries):
        cell = matched.cells.of_groups[side]
        times, calls = summary.launch_times, summary.groups.calls.to_numpy()
        total = summary.groups.total.where(times.timed > 0).to_numpy()
        with_spikes = total - np.fmax(times["first"] - caps[side], 0).to_numpy()
        spike = np.fmax(times.slowest - caps[side], 0).to_numpy()
        keeps_spike = is_part_of_program[cell] | (caps[side] > times.ordinary)
        scale = clock_ratios[matched.runs[side].rows] if side else 1
        by_cell = _ByCell(summary, cell, len(matched.cells))
        cycles = {x: np.where(keeps_spike, summary.means[x], summary.steady[x]) for x in names}
        steady = with_spikes - np.where(is_part_of_program[cell], 0, spike)
        sides.append(
            Measured(
                calls=by_cell.sum(calls / (matched.factors if side else 1)),
                time=by_cell.mean(scale * steady / calls),
                time_with_spikes=by_cell.mean(scale * with_spikes / calls),
                cycles={name: by_cell.mean(values) for name, values in cycles.items()},
            )
        )
    return _without_wild_lone_launches(sides, matched.cells.row)


class _ByCell:
    """Gathers a value of each group into a row per run and a column per cell."""

    def __init__(self, summary: Summary, cell: Array, size: int) -> None:
        self._slots, self._shape = summary.repeat * size + cell, (summary.repeats, size)
        # A snapshot's copies keep its calls right, but are no evidence of what a call takes.
        self._calls = np.where(summary.groups.get("is_copy", 0) == 1, 0, summary.groups.calls)

    def sum(self, values: Array) -> Array:
        return np.bincount(self._slots, values, np.prod(self._shape)).reshape(self._shape)

    def mean(self, values: Array) -> Array:
        weights = np.where(np.isnan(values), 0, self._calls)
        return self.sum(np.nan_to_num(values) * weights) / self.sum(weights)


def _greatest(matched: Matched, side: int, values: pd.Series) -> Array:
    """Of each cell's groups. NaN if any is, and -inf where the side lacks the cell."""
    found = np.full(len(matched.cells), -np.inf)
    np.maximum.at(found, matched.cells.of_groups[side], values.to_numpy())
    return found


def _cap(matched: Matched, side: int) -> Array:
    """The most that each group's outliers count for."""
    own, other = (matched.runs[at].summary.launch_times for at in (side, 1 - side))
    # What stands out once in a short capture can be seen to recur in a longer one.
    calls, other_calls = (
        _greatest(matched, side, own.timed),
        _greatest(matched, 1 - side, other.timed),
    )
    reach = _greatest(matched, 1 - side, other.ordinary / other.p0)
    reach[other_calls < thresholds.BATCHING * calls] = 0
    borrowed = own.p0.where(own["first"].notna()) * reach[matched.cells.of_groups[side]]
    return np.fmax(own.ordinary, borrowed).to_numpy()


def _is_same_launch(matched: Matched) -> Array:
    """By cell: the same launch stands out in every run, so it is no accident."""
    places = []
    for side, run in enumerate(matched.runs):
        times = run.summary.launch_times
        place = times.slowest_place.where(times.slowest >= thresholds.STANDS_OUT * times.ordinary)
        places += [_greatest(matched, side, place), -_greatest(matched, side, -place)]
    return np.ptp(places, axis=0) == 0


def _is_one_of_many_spikes(matched: Matched) -> Array:
    """By cell: a kernel gets one wild launch, not one in each shape. So does the run."""
    tables = [run.summary.launch_times for run in matched.runs]
    slowest = [_greatest(matched, side, times.slowest) for side, times in enumerate(tables)]
    recurs = np.zeros(len(matched.cells), dtype=bool)
    for side, times in enumerate(tables):
        own, other = -_greatest(matched, side, -times.slowest), slowest[1 - side]
        is_spike = (own >= thresholds.STANDS_OUT * other) & (
            own - other >= thresholds.BY_SIZE.nanoseconds
        )
        is_spike &= np.isfinite(own - other)
        calls = np.maximum(_greatest(matched, side, times.timed), 0)
        for scope, fewest in ((matched.cells.row, 2), (np.zeros_like(matched.cells.row), 3)):
            needed = np.maximum(fewest, thresholds.SPIKES_RECUR * np.bincount(scope, calls))
            recurs |= is_spike & (np.bincount(scope, is_spike) >= needed)[scope]
    return recurs


def _without_wild_lone_launches(sides: list[Measured], rows: Array) -> list[Measured]:
    """Among a kernel's many launches, one that is alone in its shape can be wild as well."""
    before, after = sides
    # Repeats can tell, as can two cycle counters. One may share its pass with the timer.
    if len(before.cycles) > 1 or len(before.time) + len(after.time) > 2:
        return sides
    ratio = after.time[0] / before.time[0]
    calls = np.minimum(before.calls[0], after.calls[0])
    among_many = np.bincount(rows, calls)[rows] >= thresholds.ENOUGH_CALLS
    spent = np.nan_to_num(calls * np.minimum(before.time[0], after.time[0]))
    is_minor = (
        2 * spent < np.bincount(rows, spent)[rows]
    )  # or else it is the kernel, and no outlier
    lone = np.flatnonzero((calls == 1) & among_many & is_minor & ~np.isnan(ratio))
    times = [before.time.copy(), after.time.copy()]
    for slower, excess in ((1, ratio), (0, 1 / ratio)):
        worst_last = lone[np.argsort(excess[lone])]
        worst = np.array(list(dict(zip(rows[worst_last], worst_last, strict=True)).values()), int)
        # It counts for as much as the next of them, or else as unchanged.
        others = np.setdiff1d(lone, worst)
        allowed = np.ones(rows.max(initial=0) + 1)
        np.maximum.at(allowed, rows[others], excess[others])
        times[slower][0, worst] /= np.maximum(excess[worst] / allowed[rows[worst]], 1)
    return [replace(side, time=time) for side, time in zip(sides, times, strict=True)]
