"""Kernels whose code did not change are a control group: they show the noise of these two runs.

Noise goes both ways. So the bar for a slowdown is set by how far the controls went down, which no
slowdown can raise, and the bar for a gain by how far they went up.
"""

from collections.abc import Sequence

import numpy as np

from profcompare.diff import thresholds
from profcompare.diff.judge.change import NO_NOISE, TimeChange
from profcompare.diff.thresholds import Floor


def measured_noise(changes: Sequence[TimeChange], against: int) -> Floor:
    """`against` is the direction of the changes that it will be held against: +1 for slower."""
    controls = [
        x for x in changes if not x.new_code and x.shorter >= thresholds.NOTABLE.nanoseconds
    ]
    has_cycles = all(one.cycles for one in controls)
    if len(controls) < (
        thresholds.FEWEST_CONTROLS if has_cycles else thresholds.FEWEST_CONTROLS_IN_A_TRACE
    ):
        return NO_NOISE
    moves = np.array([_unexplained_move(one, -against) for one in controls])
    shares = moves / [one.shorter for one in controls]
    share, nanoseconds = thresholds.CONTROL_REACH * np.quantile([shares, moves], 0.75, axis=1)
    if not has_cycles:
        share = min(share, thresholds.MOST_NOISE_IN_A_TRACE)
    return Floor(share=share, nanoseconds=nanoseconds)


def _unexplained_move(change: TimeChange, direction: int) -> float:
    """What the timer and all cycle counters show alike is a change, and no noise."""
    if not change.cycles:
        return max(direction * change.rise, 0)
    rises = (change.rise, *change.cycles.rises, change.cycles.elapsed_rise)
    moves = [max(direction * rise, 0) for rise in rises if not np.isnan(rise)]
    return max(moves) - min(moves)
