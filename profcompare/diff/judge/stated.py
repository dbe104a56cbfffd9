"""The noise that a benchmark states: the standard deviation of its samples, over their mean."""

import numpy as np

from profcompare.diff import thresholds
from profcompare.diff.match.shapes import Matched
from profcompare.metrics.values import Pool
from profcompare.model.run import Array


def stated_noise(matched: Matched) -> Array:
    """By cell, the share that a change must exceed. NaN unless both runs state their noise."""
    noises, variances = [], []
    for run, cell in zip(matched.runs, matched.cells.of_groups, strict=True):
        summary = run.summary
        pool = Pool(cell, np.ones(len(cell)), len(matched.cells))
        noise = (summary.launch_times.deviation / summary.means.duration).to_numpy()
        noises.append(pool.mean(noise)[:-1])
        variances.append(pool.mean(noise**2 / summary.launch_times.timed.to_numpy())[:-1])
    # The mean of a few samples is less certain than their noise says.
    return np.maximum(np.maximum(*noises), thresholds.STANDARD_ERRORS * np.sqrt(np.add(*variances)))
