"""Like for like: a kernel is compared on the grid sizes of both runs, by the baseline's calls."""

from dataclasses import dataclass

import numpy as np

from profcompare.metrics.values import Pool, Values
from profcompare.model.run import Array, combination_codes


@dataclass(frozen=True, eq=False)
class Matched:
    runs: tuple[Values, Values]
    weights: tuple[Array, Array]  # of each group
    paired: Array  # by row, as are the rest
    mixed: Array  # the mix of grid sizes differs
    reshaped: Array  # no grid size is shared, so whole kernels are compared
    shared_calls: Array  # the fewer of the two runs' calls that are compared
    unshared_calls: Array  # those of the second run that are not

    def pools(self, repeat: tuple[int, int] | None = None) -> list[Pool]:
        pools = []
        for side, (run, weights) in enumerate(zip(self.runs, self.weights, strict=True)):
            if repeat:
                weights = weights * (run.summary.groups.repeat.to_numpy() == repeat[side])
            pools.append(Pool(run.rows, weights, len(self.paired) - 1))
        return pools

    def replicates(self, side: int) -> list[Pool]:
        count = int(self.runs[side].summary.groups.repeat.to_numpy().max(initial=0)) + 1
        return [self.pools((number, number))[side] for number in range(count)]


def match_shapes(baseline: Values, run: Values) -> Matched:
    size, runs = len(baseline.names), (baseline, run)
    rows = np.concatenate([one.rows for one in runs])
    grids = np.concatenate([one.summary.groups.grid.to_numpy(dtype=float) for one in runs])
    shapes = np.split(combination_codes(rows, grids), [len(baseline.rows)])
    calls = [one.summary.groups.calls.to_numpy(dtype=float) for one in runs]
    by_shape = [np.bincount(*each, len(rows)) for each in zip(shapes, calls, strict=True)]
    shared = (by_shape[0] > 0) & (by_shape[1] > 0)

    def by_row(side: int, weights: Array) -> Array:
        return np.bincount(runs[side].rows, weights, size)

    whole = [by_row(side, calls[side]) for side in (0, 1)]
    common = [by_row(side, calls[side] * shared[shapes[side]]) for side in (0, 1)]
    paired = (whole[0] > 0) & (whole[1] > 0)
    reshaped = paired & (common[0] == 0)
    # The mix is the same if each shape has the same share of the kernel's calls in both runs.
    ours = by_shape[0][shapes[0]] * whole[1][baseline.rows]
    theirs = by_shape[1][shapes[0]] * whole[0][baseline.rows]
    mixed = paired & ~reshaped & (by_row(0, ours != theirs) > 0)
    weights = []
    for side, one in enumerate(runs):
        like = (
            calls[side]
            * shared[shapes[side]]
            * by_shape[0][shapes[side]]
            / by_shape[side][shapes[side]]
        )
        weights.append(np.where(mixed[one.rows], like, calls[side]))
    compared = np.where(reshaped, np.minimum(*whole), np.minimum(*common))
    paired[-1] = bool(len(baseline.rows) and len(run.rows))
    unshared = np.where(mixed, whole[1] - common[1], 0)
    return Matched(runs, (weights[0], weights[1]), paired, mixed, reshaped, compared, unshared)
