"""The report's table of kernels, which the reader can search, filter and sort."""

from dataclasses import dataclass
from itertools import chain
from typing import NamedTuple

from profcompare.diff.results import Comparison, Diff
from profcompare.reports.views import sentences
from profcompare.reports.views.view import View
from profcompare.support.text import plain, printable


class Cell(NamedTuple):
    text: str
    value: float | None = None  # exact, to sort by
    verdict: str = ""


@dataclass(frozen=True)
class Kernel:
    row: int
    name: str
    names: list[str]
    verdicts: list[str]
    cells: list[Cell]


def rows(view: View) -> list[Kernel]:
    """The kernels that changed the total most come first."""
    comparison = view.comparison
    ranked = chain.from_iterable(diff.ranking for diff in comparison.diffs)
    return [_kernel(view, row) for row in dict.fromkeys([*ranked, *range(comparison.size)])]


def full_names(comparison: Comparison, row: int) -> list[str]:
    names = dict.fromkeys(side.names[row] for side in comparison.sides)
    return [printable(name) for name in names if name]


def _kernel(view: View, row: int) -> Kernel:
    comparison = view.comparison
    cells = [_calls(view, row), *_mean_times(view, row)]
    for diff in comparison.diffs:
        cells += _change(view, diff, row)
    if not comparison.diffs:
        cells += _total_and_share(view, row)
    return Kernel(
        row=row,
        name=view.name(row),
        names=full_names(comparison, row),
        verdicts=[sentences.verdict_of(comparison, diff, row) for diff in comparison.diffs],
        cells=cells,
    )


def _of_each_run(view: View, row: int, key: str) -> list[float]:
    return [view.comparison.value(side, row, key) for side in view.comparison.sides]


def _calls(view: View, row: int) -> Cell:
    counts = [count for count in _of_each_run(view, row, "dispatch.count") if count > 0]
    texts = dict.fromkeys(view.style.quantity(count, "calls") for count in counts)
    return Cell(" \u2192 ".join(texts), plain(counts[0]))


def _mean_times(view: View, row: int) -> list[Cell]:
    key = view.comparison.time_key(row) if view.comparison.diffs else "time.mean"
    means = _of_each_run(view, row, key)
    texts = view.style.quantities(means, "ns")
    return [Cell(text, plain(mean)) for text, mean in zip(texts, means, strict=True)]


def _change(view: View, diff: Diff, row: int) -> list[Cell]:
    percent, verdict_with_marks = view.change_in_time(diff, row)
    contribution = diff.rises[row]
    return [
        Cell(
            percent, plain(diff.change[row, view.comparison.column[view.comparison.time_key(row)]])
        ),
        Cell(verdict_with_marks, verdict=sentences.verdict_of(view.comparison, diff, row)),
        Cell(view.style.signed_time(contribution), plain(contribution)),
    ]


def _total_and_share(view: View, row: int) -> list[Cell]:
    (total,) = _of_each_run(view, row, "time.total")
    share = view.comparison.sides[0].percent_of_time[row]
    return [
        Cell(view.style.quantity(total, "ns"), plain(total)),
        Cell(view.style.quantity(share, "%"), plain(share)),
    ]
