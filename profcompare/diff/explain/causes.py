"""From a comparison's tables to each kernel's causes and limit."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from profcompare.diff.explain.kernel import Certainty, KernelChange, Profile
from profcompare.diff.explain.limits import Limit, limit_of
from profcompare.diff.explain.ranking import Cause, rank_causes
from profcompare.diff.explain.rules import exact_metrics
from profcompare.diff.judge import tolerances
from profcompare.diff.match.shapes import Matched
from profcompare.diff.results import REAL, TOTAL, UNSURE, Explanation, Judgement
from profcompare.metrics.evaluate import Formulas
from profcompare.metrics.values import Values
from profcompare.model import counters
from profcompare.model.run import Array

# Passes disagree a little, so a share can pass its peak. Far beyond it, a counter is wrong.
IMPOSSIBLE = 1.3
_MOST_EVIDENCE = 6
_SHAPE = ("launch.grid", "launch.workgroup")
_FOLLOW_TIME = ("duration", "total_duration", "median_duration", "calls", "GRBM_COUNT")


@dataclass(frozen=True)
class Ranked(Explanation):
    ranked: tuple[Cause, ...] = ()


class Profiles:
    """The rows of a run's table of values, as an explanation takes them."""

    def __init__(self, formulas: Formulas, values: Array) -> None:
        self.keys = list(formulas.metrics)
        self.compute_units = formulas.constants["cu_per_gpu"]
        self.values = np.where(values > IMPOSSIBLE * _peaks(formulas, values), np.nan, values)

    def of(self, row: int, time: float = math.nan, without: Sequence[str] = ()) -> Profile:
        known = np.flatnonzero(~np.isnan(self.values[row])).tolist()
        values = {self.keys[at]: float(self.values[row, at]) for at in known}
        for key in without:
            values.pop(key, None)
        return Profile(time=time, values=values, compute_units=self.compute_units)


def _peaks(formulas: Formulas, values: Array) -> Array:
    """Of percentages, and of the times that are part of a kernel's. Infinite for the rest."""
    keys = list(formulas.metrics)
    peaks = np.full(values.shape, np.inf)
    peaks[:, [metric.unit == "%" for metric in formulas.metrics.values()]] = 100
    is_part = [key.startswith(("busy.", "stall.")) for key in keys]
    peaks[:, is_part] = values[:, [keys.index("time.mean")]]
    return peaks


def limits(run: Values) -> list[Limit]:
    if "limit.memory" not in run.formulas.metrics:
        return [Limit()] * len(run.names)
    profiles = Profiles(run.formulas, run.values)
    return [limit_of(profiles.of(row)) for row in range(len(run.names))]


def bounds(run: Values, column: dict[str, int]) -> list[str]:
    return [limit.bound for limit in limits(run)]


def explain(
    matched: Matched,
    before: Array,
    after: Array,
    verdicts: Array,
    judgements: Sequence[Judgement],
    same_gpu: bool,
) -> dict[int, Explanation]:
    """For each kernel whose time really changed, or something in it that follows from its code."""
    changes = _Changes(matched, (before, after), verdicts, same_gpu)
    found: dict[int, Explanation] = {}
    for row, judgement in enumerate(judgements[:TOTAL]):
        if not (judgement.is_confirmed or (same_gpu and changes.is_worth_a_look[row])):
            continue
        causes = rank_causes(changes.of(row, judgement))
        if causes or judgement.is_confirmed or changes.other_code[row]:
            keys = [figure.key for cause in causes for figure in cause.figures]
            evidence = dict.fromkeys(keys or changes.largest(row))
            words = tuple(cause.words for cause in causes)
            found[row] = Ranked(words, tuple(evidence)[:_MOST_EVIDENCE], tuple(causes))
    return found


class _Changes:
    """What really changed in each kernel of two runs."""

    def __init__(
        self, matched: Matched, values: Sequence[Array], verdicts: Array, same_gpu: bool
    ) -> None:
        self.matched, self.same_gpu = matched, same_gpu
        formulas = matched.runs[0].formulas
        self.keys = list(formulas.metrics)
        self.sides = [
            Profiles(run.formulas, table)
            for run, table in zip(matched.runs, _on_shared_counters(matched, values), strict=True)
        ]
        self.real = np.any([verdicts == word for word in REAL], axis=0)
        self.real &= ~np.isnan(self.sides[0].values + self.sides[1].values)
        for key in _SHAPE:  # another mix of the same shapes is no cause
            self.real[matched.mixed, self.keys.index(key)] = False
        self.is_exact = np.array(
            [all(map(tolerances.is_exact, formulas.inputs(key))) for key in self.keys]
        )
        self.is_telling = np.array([_is_telling(formulas, key) for key in self.keys])
        self.other_code = self.real[:, self.is_exact & self.is_telling].any(axis=1)
        is_sign = [key in exact_metrics() for key in self.keys]
        self.is_worth_a_look = self.other_code | self.real[:, is_sign].any(axis=1)

    def of(self, row: int, judgement: Judgement) -> KernelChange:
        without = _SHAPE if self.matched.mixed[row] else ()
        baseline, run = self.matched.runs
        return KernelChange(
            before=self.sides[0].of(row, judgement.before, without),
            after=self.sides[1].of(row, judgement.after, without),
            certainty=_certainty(judgement),
            changed={self.keys[at] for at in np.flatnonzero(self.real[row])},
            other_code=bool(self.other_code[row]),
            same_gpu=self.same_gpu,
            renamed=baseline.names[row] != run.names[row],
        )

    def largest(self, row: int) -> list[str]:
        """Where no cause fits, what moved most is shown, and the reader judges."""
        before, after = (side.values[row] for side in self.sides)
        size = np.abs(after - before) / np.fmax(np.abs(before), np.abs(after))

        def order(at: int) -> tuple[bool, bool, float]:
            return self.keys[at].startswith("counter."), not self.is_exact[at], -size[at]

        moved = np.flatnonzero(self.real[row] & self.is_telling).tolist()
        return [self.keys[at] for at in sorted(moved, key=order)[:3]]


def _on_shared_counters(matched: Matched, values: Sequence[Array]) -> Sequence[Array]:
    """A metric can fall back on other counters, so both runs must have the same to choose from."""
    ours, theirs = (run.columns.keys() for run in matched.runs)
    if ours == theirs:
        return values
    shared = ours & theirs
    return [
        run.formulas.on({name: run.columns[name] for name in shared}).matrix(len(run.names))
        for run in matched.runs
    ]


def _certainty(judgement: Judgement) -> Certainty:
    if not min(judgement.before, judgement.after) > 0 or math.isnan(judgement.percent):
        return Certainty.LEVEL
    if judgement.is_confirmed:
        return Certainty.REAL
    return Certainty.UNSURE if judgement.verdict == UNSURE else Certainty.LEVEL


def _is_telling(formulas: Formulas, key: str) -> bool:
    """About the kernel: not about the machine, nor a mere consequence of the change in time."""
    inputs = formulas.inputs(key)
    consequences = (*_FOLLOW_TIME, *counters.CYCLE_COUNTERS)
    of_kernel = not any(name in consequences or counters.OF_MACHINE.match(name) for name in inputs)
    return bool(inputs) and of_kernel and not formulas.metrics[key].per
