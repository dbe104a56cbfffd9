"""Is a kernel's change in time real? docs/method.md gives the reasons for each step."""

from collections.abc import Sequence
from types import SimpleNamespace

import numpy as np

from profcompare.diff.judge import statistics
from profcompare.diff.judge.witnesses import cycle_witnesses
from profcompare.diff.match.shapes import Matched
from profcompare.diff.results import BETTER, MISSING, NOISE, SAME, UNSURE, WORSE, Timing
from profcompare.model.run import Array
from profcompare.summary.summary import Summary
from profcompare.support.config import shipped

_REPEAT = "To settle it, repeat each side three times (-p base=a1 -p base=a2 ...)."
_LEVEL_CYCLES = (
    "Time changed but the cycle counters do not confirm it, which points at clocks or a noisy "
    f"neighbour. {_REPEAT}"
)
_FEW_CALLS = f"With no comparable cycle counters, fewer than ten calls cannot tell. {_REPEAT}"
_NO_SPREAD = f"With no cycle counters, the calls' times vary too much or are not known. {_REPEAT}"
_TOO_SMALL = f"The change is consistent, but too small for one run a side to tell. {_REPEAT}"
_SPIKES = f"A few slow launches other than the first move the mean. {_REPEAT}"
_RUNS_VARY = "The repeats of a side differ as much as the sides do. Add repeats, or fix the clocks."


def judge_time(matched: Matched, wholes: Sequence[Summary], same_gpu: bool) -> Timing:
    """`wholes` are the two runs before any choice of kernels."""
    limit = SimpleNamespace(**shipped("verdicts.yaml")["time"])
    replicates = [
        [pool.columns(run.summary.steady) for pool in matched.replicates(side)]
        for side, run in enumerate(matched.runs)
    ]
    times = [np.array([one["duration"] for one in side]) for side in replicates]
    before, after = map(statistics.typical, times)
    rise, shorter = after - before, np.minimum(before, after)
    size, share = np.abs(rise), np.abs(rise) / shorter

    witnesses = cycle_witnesses(matched, wholes, replicates, (before, after), same_gpu)
    shown = np.array([np.sign(rise) * w.nanoseconds for w in witnesses]).reshape(-1, len(rise))
    count = (~np.isnan(shown)).sum(axis=0)
    least = np.fmin.reduce(shown, initial=np.nan)
    # Cycles that count only busy units follow the shape of the work as well as its duration.
    alone = [np.sign(rise) * w.alone for w in witnesses if w.alone is not None]
    elapsed = np.fmin.reduce(np.reshape(alone, (-1, len(rise))), initial=np.nan)
    large = (share > limit.large) & (size > limit.large_ns)
    least = np.where((matched.reshaped | large) & ~np.isnan(elapsed), elapsed, least)
    agrees = least >= limit.confirming_share * size
    beyond_floor = (size >= limit.floor_ns) & (share >= limit.floor)
    real = beyond_floor & agrees & (least >= limit.confirming_floor * shorter)

    by_calls = (count == 0) | (not same_gpu)
    many = matched.shared_calls >= limit.trace_calls * min(map(len, times))
    apart, median_share = _distributions(matched, np.sign(rise))
    notable = (size >= limit.floor_ns) & (share >= limit.trace_floor)
    real |= by_calls & notable & many & apart

    interval, varies = np.full((len(rise), 2), np.nan), np.zeros(len(rise), dtype=bool)
    if max(map(len, times)) > 1:
        varies = ~statistics.apart(*times)
        real &= ~varies | ((count > 0) & np.all([w.apart for w in witnesses], axis=0))
    if min(map(len, times)) >= 3:
        interval, p_values = statistics.ratio_test(times[0], times[1], limit.significance)
        p_values[-1], interval[-1] = np.nan, interval[0] if len(rise) == 2 else np.nan
        enough = (size >= limit.repeats_floor_ns) & (share >= limit.repeats_floor)
        real |= statistics.holm(p_values, limit.significance) & enough & (agrees | by_calls)

    # Many calls whose middle has not moved: the mean was moved by a few outliers.
    outliers = many & (median_share < np.where(by_calls & ~apart, 2, 1) * limit.trace_floor)
    least_share = np.where(
        size < limit.floor_ns, np.where(by_calls, 0.25, 0.1), limit.repeats_floor
    )
    consistent_but_small = many & apart & (by_calls | agrees) & (share >= least_share)
    doubtful = (notable & ~outliers) | consistent_but_small
    later = [
        pool.mean(run.summary.later_means)
        for pool, run in zip(matched.pools(), matched.runs, strict=True)
    ]
    spikes = np.abs(later[1] - later[0]) > np.maximum(
        limit.large * np.minimum(*later), limit.large_ns
    )
    unsure = ~real & (doubtful | spikes)
    reasons = np.select(
        [~unsure, ~doubtful, varies, ~notable, ~by_calls, ~many],
        ["", _SPIKES, _RUNS_VARY, _TOO_SMALL, _LEVEL_CYCLES, _FEW_CALLS],
        _NO_SPREAD,
    )
    verdicts = np.select(
        [np.isnan(rise), real & (rise > 0), real, unsure, rise == 0],
        [MISSING, WORSE, BETTER, UNSURE, SAME],
        NOISE,
    )
    percents = [np.minimum(w.percent, 100 * w.nanoseconds / before) for w in witnesses]
    by_cycles = np.min(percents, axis=0) if len(percents) > 1 and same_gpu else rise * np.nan
    return Timing(
        before,
        after,
        100 * rise / before,
        by_cycles,
        verdicts.astype(object),
        reasons.tolist(),
        interval,
    )


def _distributions(matched: Matched, direction: Array) -> tuple[Array, Array]:
    """Whether the interquartile ranges lie apart in that direction, and the median's move."""
    ranges = []
    for pool, run in zip(matched.pools(), matched.runs, strict=True):
        groups = run.summary.groups
        # A summary has no quartiles, but its extremes enclose them.
        parts = (groups.q1.fillna(groups["min"]), groups["median"], groups.q3.fillna(groups["max"]))
        ranges.append([pool.mean(part.to_numpy()) for part in parts])
    (low_a, median_a, high_a), (low_b, median_b, high_b) = ranges
    apart = np.where(direction > 0, low_b > high_a, high_b < low_a)
    return apart, np.abs(median_b - median_a) / np.minimum(median_a, median_b)
