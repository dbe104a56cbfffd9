"""Whole tables, side by side: --all and -b."""

import math
from collections.abc import Iterator, Sequence
from itertools import groupby

from profcompare.diff.results import TOTAL, Comparison
from profcompare.metrics.selection import Line, chooses
from profcompare.model.system import FACTS
from profcompare.reports.blocks import Block, Table, Text, letter
from profcompare.reports.style import NOT_AVAILABLE, Style
from profcompare.reports.views import short_view
from profcompare.reports.views.view import View
from profcompare.support.text import clip, listing, plural

_TOP_LISTED, _TOP_TABULATED = 10, 5


def full_view(comparison: Comparison, style: Style) -> Iterator[Block]:
    view, blocks = View(comparison, style), comparison.blocks
    if blocks:
        yield from view.runs()
        for number, diff in enumerate(comparison.diffs, 1):
            yield from short_view.differences(view, diff, number, _TOP_LISTED)
    else:
        yield from short_view.overview(view)
    if chooses(blocks, "0.1"):
        yield from _top_kernels(view, style.top or _TOP_LISTED)
    if chooses(blocks, "0.2") or not blocks:
        yield from _dispatches(view, style.top or _TOP_LISTED)
    if chooses(blocks, "1.1") or not blocks:
        yield from _system(view)
    lines = [x for x in comparison.lines if not (x.place.table == "0.1" and chooses(blocks, "0.1"))]
    if lines:
        yield from _kernels(view, lines)
    yield from view.notes()


def stats_view(comparison: Comparison, style: Style) -> Iterator[Block]:
    """--list-stats: every kernel, under the number that -k takes, and every dispatch."""
    view = View(comparison, style)
    yield from view.runs()
    yield from _top_kernels(view, style.top or comparison.size)
    if style.everything:
        yield from _dispatches(view, style.top)
    yield from view.notes()


def _heading(view: View, title: str, number: int) -> Text:
    sides = view.comparison.sides
    return Text(f"{title}: {sides[number].label}" if len(sides) > 1 else title, heading=True)


def _top_kernels(view: View, most: int) -> Iterator[Block]:
    for number, side in enumerate(view.comparison.sides):
        if len(side.run.rows):
            yield _heading(view, "0.1 Top Kernels", number)
            yield from short_view.kernel_list(view, number, most)


def _dispatches(view: View, most: int | None) -> Iterator[Block]:
    for number, side in enumerate(view.comparison.sides):
        summary = side.run.summary
        yield _heading(view, "0.2 Dispatch List", number)
        if summary.is_snapshot or not len(summary.launches):
            what = "A snapshot" if summary.is_snapshot else "This run"
            yield Text(f"{what} lacks single dispatches.", joined=True)
            continue
        launches = summary.launches[:most].join(summary.groups, on="group")
        times = view.style.quantities(launches.duration.tolist(), "ns")
        ids = launches[["dispatch", "gpu", "rank", "grid"]].to_numpy().tolist()
        rows = [
            [dispatch, view.short[kernel], *others, time]
            for kernel, time, numbers in zip(launches.kernel, times, ids, strict=True)
            for dispatch, *others in [["" if math.isnan(n) else f"{n:.0f}" for n in numbers]]
        ]
        yield Table(["-d", "Kernel", "GPU", "Rank", "Grid", "Time"], rows, "rnrrrr")
        if rest := len(summary.launches) - len(rows):
            yield Text(f"... and {plural(rest, 'more dispatch')}; see --list-stats.", joined=True)


def system_rows(comparison: Comparison) -> list[list[str]]:
    """A row per fact, with a cell for each run."""
    described = []
    for side in comparison.sides:
        summary, system = side.run.summary, side.run.summary.system
        facts = {name: f"{system.facts[name]:,.10g}" for name in FACTS if name in system.facts}
        names = {"producer": summary.producer, "gpu_model": system.model, "gpu_arch": system.arch}
        described.append(names | facts | system.details)
    every = dict.fromkeys(name for one in described for name, value in one.items() if value)
    return [[name, *(one.get(name) or NOT_AVAILABLE for one in described)] for name in every]


def _system(view: View) -> Iterator[Block]:
    count = len(view.comparison.sides)
    rows = [
        [
            name,
            *(clip(x, 200) for x in values),
            "changed" * (len(set(values) - {NOT_AVAILABLE}) > 1),
        ]
        for name, *values in system_rows(view.comparison)
    ]
    yield Table(["1.1 System Info", *map(letter, range(count)), ""], rows, "n" * (count + 1) + "v")


def _kernels(view: View, lines: Sequence[Line]) -> Iterator[Block]:
    comparison = view.comparison
    most = view.style.top or (comparison.size if comparison.kernels_chosen else _TOP_TABULATED)
    rows = list(range(min(most, comparison.size)))
    for row in [TOTAL] * (comparison.size > 1) + rows:
        name = (
            f"(all) {plural(comparison.size, 'kernel')} together"
            if row == TOTAL
            else view.name(row)
        )
        yield Text(f"== {name} ==", heading=True)
        empty = []
        for heading, group in groupby(lines, lambda line: line.heading):
            table = list(group)
            if any(view.has_value(row, line) for line in table):
                yield metric_table(view, row, heading, table)
            else:
                empty.append(table[0].place.table or heading)
        if empty:
            yield Text(f"All n/a: {listing(empty, 60)}.")
    if rest := comparison.size - len(rows):
        yield Text(
            f"The tables of {plural(rest, 'shorter kernel')} are left out. Choose kernels with -k, "
            "raise --max-stat-num, or use --format csv."
        )


def metric_table(view: View, row: int, heading: str, lines: Sequence[Line]) -> Table:
    comparison, style, rows = view.comparison, view.style, []
    for line in lines:
        at, name = comparison.column[line.metric.id], line.metric.id
        values = [side.run.values[row, at] for side in comparison.sides]
        shares = [side.percent_of_peak[row, at] for side in comparison.sides]
        peaks = ["" if math.isnan(x) or line.metric.unit == "%" else f"{x:.1f}%" for x in shares]
        if comparison.diffs:
            texts, unit = style.numbers(values, line.metric.unit)
            cells = [texts[0]]
            for text, diff in zip(texts[1:], comparison.diffs, strict=True):
                cells += [text, *view.change(diff, row, name)]
            rows.append([line.place.title, unit, *cells, *peaks])
        else:
            run = comparison.sides[0].run
            values += [run.low[row, at], run.high[row, at], run.peaks[at]]
            (mean, *others), unit = style.numbers(values, line.metric.unit)
            others = ["" if text == NOT_AVAILABLE else text for text in others]
            rows.append(
                [
                    line.place.title,
                    unit,
                    mean,
                    *others,
                    *peaks,
                    view.marked("", row, line.metric.key),
                ]
            )
    if not comparison.diffs:
        return Table(
            [heading, "Unit", "Mean", "Min", "Max", "Peak", "Of peak", ""], rows, "ntrrrrrt"
        )
    letters = [letter(number) for number in range(len(comparison.sides))]
    header = [heading, "Unit", "A", *(text for x in letters[1:] for text in (x, "Change", ""))]
    peak_columns = range(len(header), len(header) + len(letters))
    header += [f"{x}/peak" for x in letters]
    return Table(
        header,
        rows,
        "ntr" + "rrv" * len(comparison.diffs) + "r" * len(letters),
        optional=peak_columns[::-1],
    )
