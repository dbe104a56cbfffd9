"""What a history finds. Runs are numbered from 0, in their order."""

import math
from dataclasses import dataclass, field

from profcompare.diff.results import Comparison
from profcompare.model.run import Array

STEP, DRIFT, SPIKE = "step", "drift", "spike"


@dataclass(frozen=True, kw_only=True)
class Shift:
    """A change in one series."""

    kind: str
    first: int  # the first run affected
    last: int  # for a drift the run at which it ends, and for a spike its last
    before: float
    after: float

    @property
    def rise(self) -> float:
        return self.after - self.before

    @property
    def percent(self) -> float:
        return 100 * (self.after / self.before - 1) if self.before else math.nan


@dataclass(frozen=True, eq=False, kw_only=True)
class Trend:
    """One figure of one kernel, or of `(all)`, in every run."""

    kernel: str  # by its latest name
    key: str
    unit: str
    values: Array  # NaN where a run lacks it
    names: list[str | None]  # the kernel's own in each run
    run_time: float = 0  # what the kernel usually takes in all, by which trends are ranked
    shifts: list[Shift] = field(default_factory=list)


@dataclass(frozen=True, eq=False)
class Change:
    trend: Trend
    shift: Shift
    comparison: Comparison | None = None  # of the runs on either side of a step in time


@dataclass(frozen=True)
class Break:
    """The machine or the profiler changed, so nothing across it is blamed on the code."""

    run: int
    what: str
    before: str
    after: str


@dataclass(frozen=True, kw_only=True)
class Entry:
    """One run of the history."""

    label: str
    tags: dict[str, str]

    @property
    def name(self) -> str:
        """With its commit, which is what a reader wants of a step."""
        commit = self.tags.get("commit", "")[:7]
        return self.label if commit in self.label else f"{self.label} ({commit})"


@dataclass(frozen=True, eq=False, kw_only=True)
class History:
    runs: list[Entry]
    trends: list[Trend]  # those of `(all)` first, and then the kernels' by their time
    changes: list[Change]  # by the time that they concern
    breaks: list[Break]
    notes: list[str]
    synthetic: bool
