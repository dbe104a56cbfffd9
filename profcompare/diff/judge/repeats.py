"""What the repeats of the two sides say of each change."""

import numpy as np

from profcompare.diff import thresholds
from profcompare.diff.judge import statistics
from profcompare.diff.judge.change import Repeats
from profcompare.model.run import Array


def seen_by_repeats(before: Array, after: Array) -> list[Repeats]:
    """Each array has a row per run, and a column for each thing that is timed."""
    if len(before) == len(after) == 1:
        return [Repeats()] * before.shape[1]
    apart = statistics.apart(before, after)
    if min(len(before), len(after)) < thresholds.ENOUGH_REPEATS:
        return [Repeats(overlap=not one) for one in apart]
    intervals, p_values = statistics.welch(before, after, thresholds.SIGNIFICANCE)
    significant = statistics.holm(p_values, thresholds.SIGNIFICANCE)
    # One repeat that is slower still widens the spread, but must not hide a slowdown.
    significant |= statistics.far_apart(before, after, thresholds.FAR_APART) & ~np.isnan(p_values)
    return [
        Repeats(
            overlap=not apart[at],
            significant=significant[at],
            interval=None if np.isnan(low) else (low, high),
        )
        for at, (low, high) in enumerate(intervals.tolist())
    ]
