"""Statistics with the run as the replicate. Each row of an array is one run."""

import math

import numpy as np

from profcompare.model.run import Array

_ANGLES, _WEIGHTS = np.polynomial.legendre.leggauss(32)


def typical(repeats: Array) -> Array:
    """The median of those that have a value."""
    if len(repeats) == 1:
        return repeats[0]
    ordered, count = np.sort(repeats, axis=0), _count(repeats)  # NaN goes last
    columns = np.arange(repeats.shape[1])
    return (ordered[np.maximum(count - 1, 0) // 2, columns] + ordered[count // 2, columns]) / 2


def apart(before: Array, after: Array) -> Array:
    """Whether no repeat of one side lies among those of the other."""
    low, high = np.fmin.reduce, np.fmax.reduce
    return (high(before) < low(after)) | (high(after) < low(before))


def far_apart(before: Array, after: Array, share: float) -> Array:
    """Whether the gap between the sides is that share, and twice the range of the faster one."""

    def is_far_above(faster: Array, slower: Array) -> Array:
        low, high = np.fmin.reduce(faster), np.fmax.reduce(faster)
        return np.fmin.reduce(slower) - high > np.maximum(share * high, 2 * (high - low))

    return is_far_above(before, after) | is_far_above(after, before)


def two_sided_p(t: Array, freedom: Array) -> Array:
    """Of Student's t, whose tail is the integral of a power of the cosine."""
    start = np.arctan(np.abs(t) / np.sqrt(freedom))[..., None]

    def area_from(angle: Array) -> Array:
        width = math.pi / 2 - angle
        heights = np.cos(angle + width * (_ANGLES + 1) / 2) ** (freedom[..., None] - 1)
        return (width * heights) @ _WEIGHTS

    return area_from(start) / area_from(np.zeros_like(start))


def critical_t(freedom: Array, significance: float) -> Array:
    distinct, position = np.unique(freedom.round(1), return_inverse=True)
    low, high = np.zeros(len(distinct)), np.full(len(distinct), 1e4)
    for _ in range(40):
        middle = (low + high) / 2
        too_likely = two_sided_p(middle, distinct) > significance
        low, high = np.where(too_likely, middle, low), np.where(too_likely, high, middle)
    return high[position]


def welch(before: Array, after: Array, significance: float) -> tuple[Array, Array]:
    """For each column, an interval on the ratio of geometric means, and its p-value."""
    means, variances, counts = zip(*(_moments(np.log(x)) for x in (before, after)), strict=True)
    of_means = [variance / count + 1e-24 for variance, count in zip(variances, counts, strict=True)]
    squares = [part**2 / (count - 1) for part, count in zip(of_means, counts, strict=True)]
    freedom = (of_means[0] + of_means[1]) ** 2 / (squares[0] + squares[1])
    error, difference = np.sqrt(of_means[0] + of_means[1]), means[1] - means[0]
    reach = critical_t(freedom, significance) * error
    interval = np.exp(np.stack([difference - reach, difference + reach], axis=1))
    return interval, two_sided_p(difference / error, freedom)


def _count(repeats: Array) -> Array:
    return np.count_nonzero(~np.isnan(repeats), axis=0)


def _moments(repeats: Array) -> tuple[Array, Array, Array]:
    count = _count(repeats)
    mean = np.nansum(repeats, axis=0) / count
    return mean, np.nansum((repeats - mean) ** 2, axis=0) / (count - 1), count


def holm(p_values: Array, significance: float) -> Array:
    """Which results stand once the number of comparisons is allowed for. NaN is no comparison."""
    order = np.argsort(p_values)[: np.count_nonzero(~np.isnan(p_values))]
    passes = p_values[order] <= significance / np.arange(len(order), 0, -1)
    standing = np.zeros(len(p_values), dtype=bool)
    standing[order] = np.logical_and.accumulate(passes)
    return standing
