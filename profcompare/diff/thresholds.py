"""Every threshold behind a verdict. docs/method.md gives the reasons and the error rates.

A share is of the shorter of the two times, so that swapping the runs swaps the verdict.
"""

from dataclasses import dataclass


@dataclass(frozen=True)
class Floor:
    """A change must reach both."""

    share: float
    nanoseconds: float

    def is_reached(self, size: float, shorter: float) -> bool:
        return size >= self.nanoseconds and size >= self.share * shorter


# The least change that each kind of evidence can confirm.
BY_REPEATS = Floor(share=0.02, nanoseconds=1_000)
BY_CYCLES = Floor(share=0.04, nanoseconds=4_000)
BY_LAUNCHES = Floor(share=0.05, nanoseconds=4_000)
# A change this large is `unsure`, and not `noise`, when nothing confirms it.
NOTABLE = Floor(share=0.05, nanoseconds=4_000)
# Beyond this, the counter of elapsed cycles confirms alone.
LARGE = Floor(share=0.5, nanoseconds=50_000)

ENOUGH_REPEATS = 3
SIGNIFICANCE = 0.05
ENOUGH_CALLS = 10
CYCLES_MUST_SHOW = 0.4  # of the change in time

# Below the absolute floor, the share from which a consistent change is `unsure`.
CONSISTENT_WITH_CYCLES, CONSISTENT_WITHOUT_CYCLES = 0.1, 0.25
# Warm-up is mentioned when leaving it out moves the change in the mean by this much.
WARM_UP = Floor(share=0.1, nanoseconds=1_000)
WHOLE_RUN_SHARE = 0.01

# The least change, in points, of a percentage that does not repeat exactly.
PERCENT_POINTS = 0.5
