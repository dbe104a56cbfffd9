"""Per-kernel values: each formula applied to a kernel's mean counters."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd

from profcompare.metrics.evaluate import Formulas, column_name
from profcompare.metrics.metric import Metric
from profcompare.model.kernel_names import ALL
from profcompare.model.run import LAUNCH_FACTS, Array
from profcompare.summary.summary import Summary


class Pool:
    """Weighted means of groups by row, with one more row at the end for all of them."""

    def __init__(self, rows: Array, weights: Array, size: int) -> None:
        used = np.flatnonzero((rows >= 0) & (weights > 0))
        self._order = used[np.argsort(rows[used], kind="stable")]
        self._starts = np.flatnonzero(np.diff(rows[self._order], prepend=-1))
        self._rows, self._size = rows[self._order][self._starts], size
        self._weights = weights[self._order]
        self.weight = self.reduce(np.add, weights)

    def reduce(self, how: np.ufunc, values: Array, weighted: bool = False) -> Array:
        """NaN for a row with no group."""
        result = np.full((self._size + 1, *values.shape[1:]), np.nan)
        if len(self._order):
            values = values[self._order]
            values = (values.T * self._weights).T if weighted else values
            result[self._rows] = how.reduceat(values, self._starts)
            result[-1] = how.reduce(values)
        return result

    def mean(self, values: Array) -> Array:
        """NaN where any group has none, so that a blank cell cannot skew a mixed kernel."""
        return (self.reduce(np.add, values, weighted=True).T / self.weight).T

    def columns(self, table: pd.DataFrame) -> dict[str, Array]:
        means = np.ascontiguousarray(self.mean(table.to_numpy(dtype=float)).T)
        return dict(zip(map(column_name, table.columns), means, strict=True))


@dataclass(frozen=True, eq=False)
class Values:
    """A run's metrics. Rows are kernels and then `(all)`; columns follow `formulas.metrics`."""

    summary: Summary
    formulas: Formulas
    names: list[str | None]  # None where this run has no kernel for the row
    rows: Array  # of each group
    columns: dict[str, Array]  # what the formulas were applied to
    values: Array
    low: Array
    high: Array
    peaks: Array
    excess: dict[str, Array]


def kernel_values(
    summary: Summary, metrics: Mapping[str, Metric], names: Sequence[str | None], repeats: int = 1
) -> Values:
    groups, size = summary.groups, len(names)
    index = {name: row for row, name in enumerate(names)}
    rows = np.array([index[name] for name in groups.kernel], dtype=int)
    pool = Pool(rows, groups.calls.to_numpy(), size)
    columns = pool.columns(summary.means)
    for fact in LAUNCH_FACTS:
        columns[fact][-1] = np.nan  # a mean over different kernels describes nothing
    medians = summary.kernel_medians
    columns |= {
        "calls": pool.weight / repeats,
        "total_duration": pool.reduce(np.add, groups.total.to_numpy()) / repeats,
        "median_duration": np.array([medians.get(name or "", np.nan) for name in (*names, ALL)]),
    }
    formulas = Formulas(metrics, summary.system)
    evaluation = formulas.on(columns)
    values = evaluation.matrix(size + 1)
    values[np.isnan(pool.weight)] = np.nan
    extremes = []
    for how, table, timing in ((np.fmin, summary.low, "min"), (np.fmax, summary.high, "max")):
        found = np.full(values.shape, np.nan)
        if len(table):
            found = pool.reduce(how, table.reindex(columns=map(column_name, metrics)).to_numpy())
        for position, name in enumerate(metrics):
            inputs = formulas.inputs(name)
            if name in ("time.mean", "time.median", "wave.kernel_time"):
                found[:, position] = pool.reduce(how, groups[timing].to_numpy())
            elif "calls" in inputs or "total_duration" in inputs:
                found[:, position] = np.nan
        extremes.append(np.where(np.isnan(values), np.nan, found))
    peaks = np.array([formulas.peak(name) for name in metrics])
    return Values(
        summary,
        formulas,
        [*names, ALL],
        rows,
        columns,
        values,
        extremes[0],
        extremes[1],
        peaks,
        evaluation.excess,
    )
