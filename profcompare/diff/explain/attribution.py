"""Where the change in total GPU time comes from, and whether the sum of it is real."""

import numpy as np

from profcompare.diff.match.shapes import Matched
from profcompare.diff.results import (
    BETTER,
    CHANGED,
    MISSING,
    NOISE,
    SAME,
    TOTAL,
    UNSURE,
    WORSE,
    Timing,
)
from profcompare.model.run import Array
from profcompare.support.config import shipped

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


def judge_total(split: dict[str, Array], timing: Timing, total: float) -> str:
    """The total is as real as the kernels that it comes from. More calls are no slowdown."""
    limit = shipped("verdicts.yaml")["time"]
    part = {name: values[TOTAL] / total for name, values in split.items()}
    change, verdicts = sum(part.values()), timing.verdicts[:TOTAL]
    if np.isnan(change):
        return MISSING
    if not any(values.any() for values in split.values()):
        return SAME
    cost = split["cost_per_call"][:TOTAL] / total
    # Without its warm-up, a kernel can be slower although its mean fell.
    counts = np.where(cost > 0, verdicts == WORSE, verdicts == BETTER)
    real, replaced = cost[counts].sum(), part["added"] + part["removed"]
    if abs(replaced) > 2 * limit["trace_floor"] * min(part["added"], -part["removed"]):
        real += replaced
    if min(abs(real), abs(change)) >= limit["total_floor"] and real * change > 0:
        return WORSE if real > 0 else BETTER
    if max(abs(part["calls"]), abs(part["mix"]), abs(real)) >= limit["total_floor"]:
        return CHANGED
    return UNSURE if abs(cost[verdicts == UNSURE].sum()) >= limit["floor"] else NOISE
