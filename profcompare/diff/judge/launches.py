"""What the distribution of single launches says of each cell."""

import math
from dataclasses import dataclass
from itertools import combinations

import numpy as np

from profcompare.diff import thresholds
from profcompare.diff.judge.change import Launches
from profcompare.diff.judge.measure import Sides
from profcompare.diff.match.shapes import Matched
from profcompare.metrics.values import Pool
from profcompare.model.run import Array
from profcompare.summary.launch_times import LEVELS, PERCENTILES
from profcompare.summary.summary import SAMPLE


@dataclass(frozen=True, eq=False)
class _Distribution:
    count: Array  # of like launches in one run
    percentiles: Array
    deviation: Array


class Distributions:
    def __init__(self, matched: Matched, sides: Sides, clock_ratios: Array) -> None:
        self._old = _distribution(matched, 0, 1)
        self._new = _distribution(matched, 1, clock_ratios[matched.cells.row])
        ratios = _launch_by_launch(matched) * clock_ratios[matched.cells.row, None]
        self._in_pairs_up, self._in_pairs_down = _shown_by_most(ratios), _shown_by_most(1 / ratios)
        self.count = np.minimum(self._old.count, self._new.count)
        # Launches of one shape can differ in work, so those that a side lacks can skew the rest.
        fewer, more = np.sort([side.mean_calls for side in sides], axis=0)
        self._lacking = 1 - fewer / more
        self.shift_up = np.fmax(_shift(self._old, self._new, self._lacking), self._in_pairs_up)
        self.shift_down = np.fmax(_shift(self._new, self._old, self._lacking), self._in_pairs_down)

    def of(self, cell: int, is_slower: bool, rise_with_spikes: float) -> Launches:
        deviation = (self._old if is_slower else self._new).deviation[cell]
        return Launches(
            count=self.count[cell],
            shift=(self.shift_up if is_slower else self.shift_down)[cell],
            error=deviation * max(math.sqrt(2 / self.count[cell]), self._lacking[cell]),
            rise_with_spikes=rise_with_spikes,
        )

    def of_pool(self, cells: Array, is_slower: bool) -> Launches:
        """Launches of several shapes have no distribution in common, but each has its partner."""
        in_pairs = self._in_pairs_up if is_slower else self._in_pairs_down
        return Launches(
            count=self.count[cells].sum(),
            shift=in_pairs[cells].min(),
            error=math.inf,
            rise_with_spikes=0,
        )


def _distribution(matched: Matched, side: int, scale: Array | float) -> _Distribution:
    summary, size = matched.runs[side].summary, len(matched.cells)
    times, cell = summary.launch_times, matched.cells.of_groups[side]
    pool = Pool(cell, times.timed.to_numpy(), size)
    # A launch that is alone in its shape says nothing of how that shape varies.
    others = np.bincount(cell, np.maximum(times.timed - 1, 0), size) / summary.repeats
    return _Distribution(
        count=1 + others,
        percentiles=(pool.mean(times[list(PERCENTILES)].to_numpy())[:-1].T * scale),
        deviation=pool.mean(times.deviation.to_numpy())[:-1] * scale,
    )


def _shift(faster: _Distribution, slower: _Distribution, lacking: Array) -> Array:
    """The widest gap above which clearly more of one side's launches lie than of the other's.

    If a low percentile of the slower side is above a high one of the faster, the two shares of
    launches above that gap are known, and a test of two proportions says whether they differ.
    """
    widest = np.full(len(faster.count), -np.inf)
    for (low, low_level), (high, high_level) in combinations(enumerate(LEVELS), 2):
        below = (low_level * slower.count + high_level * faster.count) / 100
        pooled = below / (slower.count + faster.count)
        error = np.sqrt(pooled * (1 - pooled) * (1 / slower.count + 1 / faster.count))
        is_clear = (high_level - low_level) / 100 > np.maximum(
            thresholds.STANDARD_ERRORS * error, lacking
        )
        gap = slower.percentiles[low] / faster.percentiles[high] - 1
        widest = np.fmax(widest, np.where(is_clear, gap, np.nan))
    # A narrow gap between clearly different sides stands for the whole move of the middle.
    of_medians = slower.percentiles[LEVELS.index(50)] / faster.percentiles[LEVELS.index(50)] - 1
    return np.where(widest > 0, np.fmax(widest, of_medians), widest)


def _launch_by_launch(matched: Matched) -> Array:
    """For each cell, some launches of the run over those in the same places of the baseline.

    Launches of one shape can differ in work, which only this comparison sees through. It takes
    the launches that a snapshot keeps, and is NaN unless both runs made equally many.
    """
    samples, calls = [], []
    for run, cell in zip(matched.runs, matched.cells.of_groups, strict=True):
        is_alone = np.bincount(cell, minlength=len(matched.cells))[cell] == 1
        counts = run.summary.groups.calls.to_numpy()
        groups = np.flatnonzero(is_alone)
        samples.append(np.full((len(matched.cells), SAMPLE), np.nan))
        samples[-1][cell[groups]] = run.summary.evenly_spaced(groups)
        calls.append(np.bincount(cell, counts, len(matched.cells)))
    return np.where((calls[0] == calls[1])[:, None], samples[1] / samples[0], np.nan)


def _shown_by_most(ratios: Array) -> Array:
    ordered = np.sort(ratios, axis=1)  # NaN goes last
    least = ordered[:, int((1 - thresholds.PAIRS_AGREE) * SAMPLE)]
    return np.where(np.isnan(ordered[:, -1]), np.nan, least - 1)
