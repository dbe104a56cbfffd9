"""All that an explanation knows of one kernel."""

import math
from collections.abc import Mapping, Set
from dataclasses import dataclass
from enum import Enum


@dataclass(frozen=True)
class Profile:
    """A kernel in one run."""

    time: float  # of a call, in nanoseconds
    values: Mapping[str, float]  # by metric key; without those that are missing or impossible
    compute_units: float = math.nan

    def __getitem__(self, key: str) -> float:
        return self.values.get(key, math.nan)

    def share(self, key: str) -> float:
        """A stall or a unit's busy time, as a share of the kernel's time."""
        return self[key] / self["time.mean"] if self["time.mean"] > 0 else math.nan


class Certainty(Enum):
    """That the time changed."""

    REAL = "real"
    UNSURE = "unsure"
    LEVEL = "level"  # it did not, or it is not known


@dataclass(frozen=True)
class KernelChange:
    before: Profile
    after: Profile
    certainty: Certainty
    changed: Set[str]  # the metrics that moved by more than their noise
    other_code: bool  # whether something that repeats bit for bit is among them
    same_gpu: bool = True
    renamed: bool = False
