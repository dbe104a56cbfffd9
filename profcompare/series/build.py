"""The steps of a history, in order."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from itertools import pairwise

import numpy as np

from profcompare.diff import thresholds
from profcompare.diff.compare import compare
from profcompare.diff.match import choice
from profcompare.diff.question import Question
from profcompare.diff.results import Comparison
from profcompare.metrics import hardware
from profcompare.series import trends
from profcompare.series.lineage import follow
from profcompare.series.point import TIME, Point
from profcompare.series.results import STEP, Break, Change, Entry, History, Trend
from profcompare.series.table import Table, table_of
from profcompare.support.errors import InputError, UsageError
from profcompare.support.text import listing, plural

_MOST_EXPLAINED = 8  # runs at which steps begin, since each takes a whole comparison
_SMALL_STEP = 10  # percent, below which a comparison needs repeats to see it


@np.errstate(all="ignore")
def history_of(points: Sequence[Point], patterns: Sequence[str], notes: Sequence[str]) -> History:
    """`patterns` choose kernels. `notes` tell of the runs that could not be read."""
    _require_enough(len(points), notes)
    lineage = follow(points)
    points, notes = lineage.points, list(notes)
    if lineage.foreign:
        labels = listing((point.label for point in lineage.foreign), 8)
        notes.append(f"Left out {labels}: another program, with few of the other runs' kernels.")
    _require_enough(len(points), notes)

    breaks = list(_breaks(points))
    edges = sorted({0, *(one.run for one in breaks), len(points)})
    stretches = [slice(start, stop) for start, stop in pairwise(edges)]
    table = table_of(lineage, stretches)
    kernels = _chosen(table, patterns)
    found = [
        trends.total_trend(table, kernels, stretches),
        *trends.timeline_trends(points, table, stretches),
        *trends.kernel_trends(table, kernels, stretches),
    ]
    notes += _caveats(points, table, found[0], stretches)
    changes = [Change(trend, shift) for trend in found for shift in trend.shifts]
    return History(
        runs=[Entry(label=point.label, tags=point.tags) for point in points],
        trends=found,
        changes=_explained(changes, points, edges, notes),
        breaks=breaks,
        notes=notes,
        synthetic=any(point.system.synthetic for point in points),
    )


def _require_enough(runs: int, notes: Sequence[str]) -> None:
    if runs < thresholds.FEWEST_RUNS:
        raise UsageError(
            f"a history needs at least {thresholds.FEWEST_RUNS} runs, and has {runs}; compare "
            f"fewer with profcompare analyze. {' '.join(notes)}".strip()
        )


def _breaks(points: Sequence[Point]) -> Iterator[Break]:
    known: dict[str, str] = {}  # a run can lack a tag that those around it have
    for run, (old, new) in enumerate(pairwise(points), 1):
        known |= old.set_up
        differing = [x for x, value in new.set_up.items() if known.get(x, value) != value]
        if not hardware.same_gpu(old.system, new.system):  # which says the rest of the hardware
            differing = [what for what in differing if what != "engine clock"]
        if "GPU" in differing and "compute units" in differing:
            differing.remove("compute units")
        for what in differing:
            yield Break(run=run, what=what, before=known[what], after=new.set_up[what])


def _chosen(table: Table, patterns: Sequence[str]) -> list[int]:
    """A renamed kernel answers to all of its names."""
    rows = range(table.names.shape[1])
    if not patterns:
        return list(rows)
    names_of = [set(table.names[:, row]) - {None} for row in rows]
    everyone, wanted = sorted(set().union(*names_of)), set()
    for pattern in patterns:
        if not (found := choice.matching(pattern, everyone)):
            raise choice.no_match("-k", pattern, everyone)
        wanted.update(found)
    return [row for row in rows if names_of[row] & wanted]


def _caveats(
    points: Sequence[Point], table: Table, total: Trend, stretches: list[slice]
) -> Iterator[str]:
    if any(point.system.synthetic for point in points):
        yield "Synthetic data: these values are modelled, not measured on a GPU."
    if (table.lengths != 1).any():
        yield "The captures differ in length, so calls and totals are scaled to that of the first."
    short = [x for x in stretches if x.stop - x.start < thresholds.FEWEST_RUNS]
    if unjudged := [point.label for runs in short for point in points[runs]]:
        yield (
            f"Not judged: {listing(unjudged, 6)}, as it takes {thresholds.FEWEST_RUNS} runs in a "
            "row on one machine and profiler."
        )
    for shift in trends.unconfirmed_shifts(total, stretches):
        yield (
            f"From {points[shift.first].label}, the timer shows {shift.percent:+.0f}% in all, but "
            "the cycle counters do not. That points at clocks or a neighbour, and not at the code."
        )


def _explained(
    changes: list[Change], points: Sequence[Point], edges: list[int], notes: list[str]
) -> list[Change]:
    """Gives the steps in the kernels' times the comparison of the runs on either side."""
    steps_at = defaultdict(list)
    for change in changes:
        if change.shift.kind == STEP and change.trend.key == TIME:
            steps_at[change.shift.first].append(change)

    def weight(run: int) -> float:
        return sum(abs(one.shift.percent) * one.trend.run_time for one in steps_at[run])

    fences = sorted({*edges, *steps_at})
    comparisons: dict[Change, Comparison] = {}
    for run in sorted(steps_at, key=weight, reverse=True)[:_MOST_EXPLAINED]:
        at = fences.index(run)
        sides = points[fences[at - 1] : run], points[run : fences[at + 1]]
        try:
            comparison = _compared(*sides, steps_at[run])
        except InputError as error:
            notes.append(f"No cause for the step at {points[run].label}: {error}")
            continue
        comparisons |= dict.fromkeys(steps_at[run], comparison)
    if (rest := len(steps_at) - _MOST_EXPLAINED) > 0:
        notes.append(f"The steps at {plural(rest, 'more run')} have no cause; choose them with -k.")
    return [Change(one.trend, one.shift, comparisons.get(one)) for one in changes]


def _compared(before: Sequence[Point], after: Sequence[Point], steps: list[Change]) -> Comparison:
    is_small = any(abs(one.shift.percent) < _SMALL_STEP for one in steps)
    count = thresholds.ENOUGH_REPEATS if is_small else 1
    # Only runs in which the kernels have the names that they have at the step are repeats.
    sides = {
        "before": [x.summary() for x in before[-count:] if x.kernels == before[-1].kernels],
        "after": [x.summary() for x in after[:count] if x.kernels == after[0].kernels],
    }
    names = [one.trend.names[one.shift.first] or "" for one in steps]
    return compare(sides, Question(kernels=[names], blocks=[TIME]))
