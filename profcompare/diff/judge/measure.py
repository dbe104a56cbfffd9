"""Gathers each kernel's times and evidence from the groups of both runs."""

from collections.abc import Sequence

import numpy as np

from profcompare.diff import thresholds as limits
from profcompare.diff.judge import statistics
from profcompare.diff.judge.change import Launches, Repeats, TimeChange
from profcompare.diff.judge.cycles import seen_by_cycles
from profcompare.diff.match.shapes import Matched
from profcompare.model.run import Array
from profcompare.summary.summary import Summary


def time_changes(matched: Matched, wholes: Sequence[Summary], same_gpu: bool) -> list[TimeChange]:
    """One for each row. `wholes` are the two runs before any choice of kernels."""
    replicates = []
    for side, run in enumerate(matched.runs):
        replicates.append([pool.columns(run.summary.steady) for pool in matched.replicates(side)])
    times = [np.array([one["duration"] for one in side]) for side in replicates]
    before, after = map(statistics.typical, times)
    cycles = seen_by_cycles(matched, wholes, replicates, (before, after), same_gpu)
    launches = _launches(matched, after > before, runs=min(map(len, times)))
    repeats = _repeats(*times)
    return [
        TimeChange(
            before=before[row],
            after=after[row],
            launches=launches[row],
            cycles=cycles[row],
            repeats=repeats[row],
            new_shape=matched.reshaped[row],
            same_gpu=same_gpu,
        )
        for row in range(len(before))
    ]


def _launches(matched: Matched, slower: Array, runs: int) -> list[Launches]:
    quartiles, later = [], []
    for pool, run in zip(matched.pools(), matched.runs, strict=True):
        groups = run.summary.groups
        # A summary has no quartiles, but its extremes enclose them.
        parts = (groups.q1.fillna(groups["min"]), groups["median"], groups.q3.fillna(groups["max"]))
        quartiles.append([pool.mean(part.to_numpy()) for part in parts])
        later.append(pool.mean(run.summary.later_means))
    (low_a, median_a, high_a), (low_b, median_b, high_b) = quartiles
    apart = np.where(slower, low_b > high_a, high_b < low_a)
    median_share = np.abs(median_b - median_a) / np.minimum(median_a, median_b)
    return [
        Launches(
            calls=matched.shared_calls[row] / runs,
            quartiles_apart=apart[row],
            median_share=median_share[row],
            later_means=(later[0][row], later[1][row]),
        )
        for row in range(len(slower))
    ]


def _repeats(before: Array, after: Array) -> list[Repeats]:
    """Each array has a row per run, and a last column for `(all)`."""
    if len(before) == len(after) == 1:
        return [Repeats()] * before.shape[1]
    apart = statistics.apart(before, after)
    if min(len(before), len(after)) < limits.ENOUGH_REPEATS:
        return [Repeats(overlap=not one) for one in apart]
    intervals, p_values = statistics.ratio_test(before, after, limits.SIGNIFICANCE)
    p_values[-1] = np.nan
    significant = statistics.holm(p_values, limits.SIGNIFICANCE)
    return [
        Repeats(
            overlap=not apart[row],
            significant=significant[row],
            interval=None if np.isnan(low) else (low, high),
        )
        for row, (low, high) in enumerate(intervals.tolist())
    ]
