"""The values that are compared: each run's, weighted to the baseline's mix of launch shapes."""

from dataclasses import dataclass

import numpy as np

from profcompare.diff.match.shapes import Matched
from profcompare.model.run import Array


@dataclass(frozen=True, eq=False)
class Figures:
    """A run's inputs and metrics."""

    columns: dict[str, Array]
    values: Array


def like_for_like(matched: Matched) -> list[Figures]:
    if not matched.mixed.any():
        return [Figures(run.columns, run.values) for run in matched.runs]
    figures = []
    for run, pool in zip(matched.runs, matched.pools(), strict=True):
        weighted = pool.columns(run.summary.means)
        for quantile in ("median", "p95"):
            weighted[f"{quantile}_duration"] = pool.mean(run.summary.groups[quantile].to_numpy())
        columns = dict(run.columns)
        for name, values in weighted.items():
            columns[name] = np.where(matched.mixed, values, columns[name])
        values = run.with_launch_facts(run.formulas.on(columns).matrix(len(run.names)))
        figures.append(Figures(columns, np.where(matched.mixed[:, None], values, run.values)))
    return figures


def are_equal(before: Array, after: Array) -> Array:
    return np.abs(after - before) <= 1e-13 * np.abs(before)  # sums in another order


def percent_change(before: Array, after: Array) -> Array:
    """NaN from a zero baseline, unless the value is still zero."""
    change = np.where(are_equal(before, after), 0.0, 100 * (after - before) / np.abs(before))
    return np.where(np.isinf(change), np.nan, change)
