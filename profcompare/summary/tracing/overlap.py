"""Kernels on different streams that run side by side."""

import numpy as np
import pandas as pd

from profcompare.model.intervals import Intervals
from profcompare.model.run import Array
from profcompare.summary.tracing.activity import Activity


def shared_time(activity: Activity) -> Array | None:
    """For each kernel, the time that it leaves to others if streams share the GPU equally.

    Of 3 ms beside one other stream, that is 1.5 ms. Kernel times less these add up to the time
    for which any kernel ran. None if nothing overlaps.
    """
    table = activity.run.dispatches
    starts, ends = activity.starts, activity.ends
    if "stream" not in table or (ends - starts).sum() <= activity.running_kernels.length:
        return None
    streams = table.stream.to_numpy()[activity.rows]
    rows_of = pd.Series(streams).groupby(streams).indices.values()
    running = [Intervals.union(starts[rows], ends[rows]) for rows in rows_of]
    if len(running) < 2:
        return None
    begin = np.concatenate([stream.starts for stream in running])
    moments = np.concatenate([begin, *(stream.ends for stream in running)])
    order = np.argsort(moments, kind="stable")
    moments, at_once = moments[order], np.cumsum(np.where(order < len(begin), 1, -1))
    left_to_others = np.diff(moments) * (1 - 1 / np.maximum(at_once[:-1], 1))
    so_far, origin = np.append(0, np.cumsum(left_to_others)), moments[0]
    before, after = (np.interp(x - origin, moments - origin, so_far) for x in (starts, ends))
    return after - before
