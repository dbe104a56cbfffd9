"""How evenly ranks or GPUs share a run's time."""

import numpy as np

from profcompare.diff.results import Share, Spread
from profcompare.summary.summary import Summary

STRAGGLER_PERCENT = 5


def spread(summary: Summary, repeats: int) -> Spread | None:
    groups = summary.groups
    unit = "rank" if len(summary.ranks) > 1 else "gpu"
    if groups[unit].nunique() < 2 or (unit == "gpu" and repeats > 1):  # ids change between runs
        return None
    by_unit = groups.groupby(unit)
    totals = (by_unit.total.sum() / repeats).where(by_unit.total.count() == by_unit.size())
    totals = totals.sort_values(ascending=False, kind="stable")
    calls, times = by_unit.calls.sum() / repeats, totals.to_numpy()
    # In a sorted list, the median of the others only depends on the half that one is in.
    others = np.arange(len(times) - 1)[[(len(times) - 2) // 2, (len(times) - 1) // 2]]
    shares = [
        Share(
            f"{'rank' if unit == 'rank' else 'GPU'} {number:.0f}",
            float(calls[number]),
            float(total),
            float(100 * (total / times[others + (others >= place)].mean() - 1)),
        )
        for place, (number, total) in enumerate(totals.items())
    ]
    if not shares[0].above_others >= STRAGGLER_PERCENT:
        return Spread(shares, None, None)
    slowest = groups[unit] == totals.index[0]
    own, rest = (groups[rows].groupby("kernel").total.sum() for rows in (slowest, ~slowest))
    return Spread(shares, shares[0], own.sub(rest / (len(shares) - 1), fill_value=0).idxmax())
