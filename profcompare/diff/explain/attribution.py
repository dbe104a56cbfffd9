"""Where the change in total GPU time comes from."""

import numpy as np

from profcompare.diff.match.shapes import Matched
from profcompare.diff.results import (
    TOTAL,
)
from profcompare.model.run import Array

REASONS = {
    "added": "kernels added",
    "removed": "kernels removed",
    "calls": "more or fewer calls",
    "mix": "mix of launch shapes",
    "cost_per_call": "cost per call",
}


def split_total(matched: Matched, like_for_like: Array) -> dict[str, Array]:
    """The parts add up to the change exactly. `like_for_like` is the ratio of costs per call."""
    (calls_a, calls_b), (total_a, total_b) = (
        [run.columns[name] for run in matched.runs] for name in ("calls", "total_duration")
    )
    paired = matched.paired
    at_old_cost = np.where(calls_a == calls_b, total_a, total_a / calls_a * calls_b)
    cost = np.where(matched.mixed, at_old_cost * (like_for_like - 1), total_b - at_old_cost)
    parts = {
        "added": np.where(np.isnan(calls_a) & ~np.isnan(calls_b), total_b, 0.0),
        "removed": np.where(np.isnan(calls_b) & ~np.isnan(calls_a), -total_a, 0.0),
        "calls": np.where(paired, at_old_cost - total_a, 0.0),
        "mix": np.where(matched.mixed, total_b - at_old_cost - cost, 0.0),
        "cost_per_call": np.where(paired, cost, 0.0),
    }
    for values in parts.values():
        values[TOTAL] = values[:TOTAL].sum()
    return parts
