"""What goes into a verdict on time."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Cycles:
    """The change as the cycle counters saw it."""

    rises: tuple[float, ...]  # ns, by each counter
    elapsed_rise: float  # ns, by the counter that ticks for the whole kernel; NaN without it
    percent: float  # the least that they all show; NaN unless there are several
    repeats_apart: bool


@dataclass(frozen=True)
class Launches:
    """How the single launches are distributed."""

    calls: float  # in one run of the side that has fewer
    quartiles_apart: bool  # in the direction of the change
    median_share: float  # how far the median moved
    later_means: tuple[float, float]  # without only the first launch


@dataclass(frozen=True)
class Repeats:
    """What several runs of a side show."""

    overlap: bool = False
    significant: bool = False
    interval: tuple[float, float] | None = None  # on the ratio


@dataclass(frozen=True)
class TimeChange:
    """The cost of a call in both runs, like for like and without warm-up, with its evidence."""

    before: float
    after: float
    launches: Launches
    cycles: Cycles | None
    repeats: Repeats
    new_shape: bool
    same_gpu: bool

    @property
    def rise(self) -> float:
        return self.after - self.before

    @property
    def size(self) -> float:
        return abs(self.rise)

    @property
    def shorter(self) -> float:
        return min(self.before, self.after)

    @property
    def direction(self) -> int:
        return 1 if self.rise > 0 else -1
