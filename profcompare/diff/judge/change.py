"""What goes into a verdict on time."""

import math
from dataclasses import dataclass

from profcompare.diff.thresholds import Floor

NO_NOISE = Floor(share=0, nanoseconds=0)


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

    count: float  # of like launches, in one run of the side that has fewer
    shift: float  # the share by which clearly more launches lie on the side of the change
    error: float  # of the change, by how the faster side's launches vary; NaN if not known
    rise_with_spikes: float  # ns, with only the first launch capped


@dataclass(frozen=True)
class Repeats:
    """What several runs of a side show."""

    overlap: bool = False
    significant: bool = False
    interval: tuple[float, float] | None = None  # on the ratio


@dataclass(frozen=True)
class Setting:
    """What holds for the two runs as wholes."""

    run_time: float  # the baseline's
    same_gpu: bool = True
    same_timer: bool = True
    noise_if_slower: Floor = NO_NOISE  # how far unchanged kernels moved
    noise_if_faster: Floor = NO_NOISE


@dataclass(frozen=True)
class TimeChange:
    """The steady cost of a call in both runs, like for like, with the evidence on it."""

    before: float
    after: float
    calls: float  # in one run of the side that has fewer
    launches: Launches | None
    cycles: Cycles | None
    repeats: Repeats
    stands_out: bool  # from the spread that many runs of one side have taught
    new_shape: bool
    new_code: bool  # its instruction counts or launch facts changed
    setting: Setting
    stated_noise: float = math.nan  # by a benchmark, as a share of the time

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
    def share(self) -> float:
        """Of the shorter time, which a coarse timer can give as 0."""
        return self.size / self.shorter if self.shorter else math.inf

    @property
    def direction(self) -> int:
        return 1 if self.rise > 0 else -1

    @property
    def share_of_run(self) -> float:
        return self.size * self.calls / self.setting.run_time

    def reaches(self, floor: Floor) -> bool:
        return floor.is_reached(self.size, self.shorter)
