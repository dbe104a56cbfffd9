"""Statistics with the run as the replicate. Each row of an array is one run."""

import math
from functools import cache

import numpy as np
import pandas as pd

from profcompare.model.run import Array


def typical(repeats: Array) -> Array:
    """The median of those that have a value."""
    return pd.DataFrame(repeats).median().to_numpy()


def apart(before: Array, after: Array) -> Array:
    """Whether no repeat of one side lies among those of the other."""
    low, high = np.fmin.reduce, np.fmax.reduce
    return (high(before) < low(after)) | (high(after) < low(before))


def two_sided_p(t: Array, freedom: int) -> Array:
    """By the finite series that whole degrees of freedom allow."""
    angle = np.arctan(np.abs(t) / math.sqrt(freedom))
    odd = freedom % 2
    term, series = np.cos(angle) ** odd, np.zeros_like(angle)
    for k in range(2 + odd, freedom + 1, 2):
        series = series + term
        term = term * np.cos(angle) ** 2 * (k - 1) / k
    inside = np.sin(angle) * series
    return 1 - (2 / math.pi * (angle + inside) if odd else inside)


@cache
def critical_t(freedom: int, significance: float) -> float:
    low, high = 0.0, 1e4
    for _ in range(60):
        middle = (low + high) / 2
        too_likely = two_sided_p(np.array(middle), freedom) > significance
        low, high = (middle, high) if too_likely else (low, middle)
    return high


def ratio_test(before: Array, after: Array, significance: float) -> tuple[Array, Array]:
    """For each column, an interval on the ratio of geometric means, and its p-value."""
    logs = np.log(before), np.log(after)
    freedom = len(before) + len(after) - 2
    variance = sum(x.var(axis=0) * len(x) for x in logs) / freedom
    error = np.sqrt(variance * (1 / len(before) + 1 / len(after)))
    difference = logs[1].mean(axis=0) - logs[0].mean(axis=0)
    reach = critical_t(freedom, significance) * error
    interval = np.exp(np.stack([difference - reach, difference + reach], axis=1))
    return interval, two_sided_p(difference / np.maximum(error, 1e-12), freedom)


def holm(p_values: Array, significance: float) -> Array:
    """Which results stand once the number of comparisons is allowed for. NaN is no comparison."""
    order = np.argsort(p_values)[: np.count_nonzero(~np.isnan(p_values))]
    passes = p_values[order] <= significance / np.arange(len(order), 0, -1)
    standing = np.zeros(len(p_values), dtype=bool)
    standing[order] = np.logical_and.accumulate(passes)
    return standing
