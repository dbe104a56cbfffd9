"""A learned baseline: many runs of one side teach each kernel's own spread."""

import warnings

import numpy as np

from profcompare.diff import thresholds
from profcompare.diff.judge import statistics
from profcompare.diff.judge.measure import Sides
from profcompare.model.run import Array

_QUARTILES_APART = 1.35  # standard deviations, in a normal distribution
_BORROWED_RUNS = 3  # the weight of the other kernels' spread, beside a kernel's own runs


def stands_out(sides: Sides) -> Array:
    """For each column, whether the one or two runs of a side lie outside the other's many."""
    few, many = sorted(sides, key=lambda side: len(side.time))
    if len(many.time) < thresholds.ENOUGH_TO_LEARN or len(few.time) >= thresholds.ENOUGH_REPEATS:
        return np.zeros(few.time.shape[1], dtype=bool)
    direction = np.sign(few.typical_time - many.typical_time)
    by_time = _deviations(many.time, few.time, direction)
    # A single timing has a long tail, which only a mean of many launches or a witness tames.
    alone = (by_time >= thresholds.LEARNED_ALONE) & (few.mean_calls >= thresholds.ENOUGH_CALLS)
    if not many.cycles:
        return alone
    by_cycles = np.array(
        [_deviations(many.cycles[x], few.cycles[x], direction) for x in many.cycles]
    )
    together = np.minimum(by_cycles, 2 * thresholds.LEARNED_CYCLES).mean(axis=0)
    agree = (together >= thresholds.LEARNED_CYCLES) & (
        by_cycles.min(axis=0) >= thresholds.LEARNED_EACH
    )
    return np.where(np.isnan(together), alone, agree & (by_time >= thresholds.LEARNED_TIME))


def _deviations(many: Array, few: Array, direction: Array) -> Array:
    """How many standard errors the nearest of the few lies from the median of the many."""
    logs, count = np.log(many), np.count_nonzero(~np.isnan(many), axis=0)
    distance = np.fmin.reduce(direction * (np.log(few) - statistics.typical(logs)))
    error = _spread(logs, count) * np.sqrt(1 + np.pi / 2 / count)  # the median's own error too
    return np.where(count >= thresholds.ENOUGH_TO_LEARN, distance / error, np.nan)


def _spread(logs: Array, count: Array) -> Array:
    """From quartiles, which an odd run does not move. A few runs can look too calm by chance."""
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")  # a column that no run has
        quantile = np.nanquantile if np.isnan(logs).any() else np.quantile
        low, high = quantile(logs, [0.25, 0.75], axis=0)
        own = (high - low) / _QUARTILES_APART * (1 + 1.5 / count)  # few runs lie closer together
        usual = np.nanmedian(own)
    variance = (count * own**2 + _BORROWED_RUNS * usual**2) / (count + _BORROWED_RUNS)
    return np.maximum(np.sqrt(variance), thresholds.LEAST_SPREAD)
