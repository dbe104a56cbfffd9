"""What a comparison finds. Every array has a row per kernel, and a last one for `(all)`."""

import math
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from profcompare.metrics.metric import Metric
from profcompare.metrics.selection import Line
from profcompare.metrics.values import Values
from profcompare.model.note import Note
from profcompare.model.run import Array

SAME, NOISE, BETTER, WORSE, CHANGED = "same", "noise", "better", "worse", "changed"
UNSURE, MISSING, ADDED, REMOVED = "unsure", "missing", "added", "removed"
REAL = (BETTER, WORSE, CHANGED)
TOTAL = -1  # the row of `(all)`


@dataclass(frozen=True)
class Judgement:
    """A verdict with its figures and its reason. The gate and the reports only read it."""

    verdict: str
    before: float = math.nan
    after: float = math.nan
    reason: str = ""  # for `unsure`: why, and what would settle it
    interval: tuple[float, float] | None = None  # on the ratio
    percent_by_cycles: float = math.nan
    without_warm_up: bool = False  # the plain means tell another story

    @property
    def percent(self) -> float:
        return 100 * (self.after - self.before) / self.before

    @property
    def is_confirmed(self) -> bool:
        return self.verdict in (BETTER, WORSE)


@dataclass(frozen=True)
class Share:
    """The work of one rank or GPU."""

    name: str
    calls: float
    total: float
    above_others: float  # percent, against the median of the rest


@dataclass(frozen=True)
class Spread:
    shares: list[Share]  # the slowest first
    straggler: Share | None
    kernel: str | None  # where the straggler loses most


@dataclass(frozen=True, eq=False)
class Side:
    label: str
    run: Values
    repeats: int
    bounds: list[str]  # memory, compute, latency, or nothing where the data cannot tell
    percent_of_peak: Array
    percent_of_time: Array
    spread: Spread | None
    indexes: dict[str, int]  # each kernel's place in the whole run's ranking, which -k takes


@dataclass(frozen=True)
class Explanation:
    causes: tuple[str, ...]
    evidence: tuple[str, ...]  # metric keys


@dataclass(frozen=True)
class Difference:
    """Of system or launch configuration."""

    what: str
    before: str | float
    after: str | float
    unit: str = ""
    row: int | None = None


@dataclass(frozen=True, eq=False)
class Diff:
    """One run against the baseline. `before` and `after` are like for like."""

    side: Side
    before: Array
    after: Array
    change: Array  # percent
    verdicts: Array
    judgements: list[Judgement]  # on the cost of a call; of `(all)`, on the total
    split: dict[str, Array]  # the change in total time, by reason; each row's parts add up
    contribution: Array  # those sums
    ranking: list[int]  # the kernels of either run, by contribution
    pairings: dict[int, str]  # how kernels of unequal names came to be paired
    explanations: dict[int, Explanation]
    differences: list[Difference]
    facts: dict[str, tuple[float, str]]  # the change in each hardware fact, and its verdict
    unshared_calls: Array  # on grids that the baseline lacks, and so left out of like for like
    same_gpu: bool
    same_ranks: bool


@dataclass(frozen=True, eq=False)
class Comparison:
    sides: list[Side]
    diffs: list[Diff]  # of each side after the first
    metrics: dict[str, Metric]  # by id, in the order of the columns
    lines: list[Line]  # those selected for output
    notes: list[Note]
    blocks: tuple[str, ...]
    kernels_chosen: bool

    @cached_property
    def column(self) -> dict[str, int]:
        return {name: position for position, name in enumerate(self.metrics)}

    @property
    def size(self) -> int:
        return len(self.sides[0].run.names) - 1

    @property
    def synthetic(self) -> bool:
        return any(side.run.summary.system.synthetic for side in self.sides)

    def value(self, side: Side, row: int, name: str) -> float:
        return float(side.run.values[row, self.column[name]]) if name in self.column else np.nan

    def name(self, row: int) -> str:
        """In the first run that has the kernel."""
        return next(name for side in self.sides if (name := side.run.names[row]) is not None)

    @cached_property
    def _notes_by_kernel(self) -> dict[str | None, list[int]]:
        found: dict[str | None, list[int]] = {}
        for number, note in enumerate(self.notes, 1):
            for kernel in note.kernels or ((None,) if note.keys else ()):
                found.setdefault(kernel, []).append(number)
        return found

    def marks(self, row: int, key: str) -> list[int]:
        """The numbers of the notes that concern one figure in particular."""
        names = {None, *(side.run.names[row] for side in self.sides)}
        numbers = {n for name in names for n in self._notes_by_kernel.get(name, ())}
        return sorted(n for n in numbers if key in (self.notes[n - 1].keys or ("time.mean",)))
