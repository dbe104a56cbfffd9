"""Where a kernel's cycles went: its stalls, opcodes and source lines, and Nsight's own advice."""

import math
import re
from collections.abc import Iterator, Sequence

from profcompare.diff.explain import code
from profcompare.diff.explain.code import CodeChange
from profcompare.diff.explain.stalls import largest_stalls
from profcompare.diff.results import Side
from profcompare.reports.blocks import Block, Table, Text, letter
from profcompare.reports.views.view import View
from profcompare.support.text import clip, listing

_LONGEST_SOURCE, _MOST_ROWS = 120, 10


def stalls(view: View, side: Side, row: int, most: int) -> Iterator[Block]:
    """The states that changed most against the baseline, or the longest of the baseline itself."""
    sides = _with_baseline(view, side)
    found = largest_stalls(view.comparison, sides, row)[:most]
    rows = []
    for stall in found:
        (line,) = view.lines_of([stall.key])
        rows.append([line.place.title, *_times(view, stall.times)])
    if rows:
        header = [view.words("Time by wave state"), *_columns(view, sides)]
        yield Table(header, rows, "n" + "r" * (len(header) - 1))


def in_brief(view: View, side: Side, row: int) -> Iterator[Block]:
    """For the first screen."""
    change = _code_change(view, side, row)
    for table in _spots(view, side, change, most=3):
        # Without the last two columns, most lines of source fit.
        rows = [cells[:-2] for cells in table.rows]
        yield Table(table.header[:-2], rows, table.kinds[:-2])
    moves = []
    for one in change.opcodes[:3] if side is not view.comparison.sides[0] else ():
        moves.append(f"{one.opcode} {' -> '.join(view.style.quantity(x, '') for x in one.counts)}")
    texts = [f"Opcodes that changed most: {listing(moves)}." if moves else ""]
    if text := " ".join(filter(None, [*texts, *_advice(view, side, change)])):
        yield Text(text)


def in_full(view: View, side: Side, row: int) -> Iterator[Block]:
    change = _code_change(view, side, row)
    letters = _columns(view, _with_baseline(view, side))
    rows = []
    for one in change.opcodes[:_MOST_ROWS]:
        rows.append([one.opcode, *view.style.quantities(one.counts, "instr")])
        if len(one.counts) > 1:
            before, after = one.counts
            percent = 100 * (after - before) / before if before else math.nan
            rows[-1].append(view.style.change(percent, before, after))
    if rows:
        yield Table(["Instructions by opcode", *letters], rows, "t" + "r" * len(letters))
    yield from lines_and_advice(view, side, row)


def lines_and_advice(view: View, side: Side, row: int) -> Iterator[Block]:
    change = _code_change(view, side, row)
    yield from _spots(view, side, change, _MOST_ROWS)
    if texts := _advice(view, side, change):
        yield Text(" ".join(texts))


def _with_baseline(view: View, side: Side) -> list[Side]:
    return list(dict.fromkeys([view.comparison.sides[0], side]))


def _columns(view: View, sides: Sequence[Side]) -> list[str]:
    if len(sides) == 1:
        return ["A"]
    return ["A", letter(view.comparison.sides.index(sides[1])), "Change"]


def _times(view: View, times: Sequence[float]) -> list[str]:
    """Each run's, and their difference."""
    cells = [view.style.quantity(time, "ns") if time else "0" for time in times]
    return cells + ([view.style.signed_time(times[1] - times[0])] if len(times) > 1 else [])


def _code_change(view: View, side: Side, row: int) -> CodeChange:
    return code.compare_code([one.code(row) for one in _with_baseline(view, side)])


def _spots(view: View, side: Side, change: CodeChange, most: int) -> Iterator[Table]:
    columns = _columns(view, _with_baseline(view, side))
    spots = change.spots[:most]
    files = {spot.where.rpartition(":")[0] for spot in spots} - {""}
    file = files.pop() if len(files) == 1 else ""  # which then stands once, in the header
    rows = []
    for spot in spots:
        is_sampled = not math.isnan(sum(spot.times))
        times = _times(view, spot.times) if is_sampled else ["" for _ in columns]
        executed = " -> ".join(dict.fromkeys(view.style.quantity(x, "") for x in spot.executed))
        where = spot.where.removeprefix(f"{file}:")
        rows.append([clip(spot.text, _LONGEST_SOURCE), where, *times, executed, spot.stall])
    if rows:
        what = "Time by source line" if change.are_lines else "Time by instruction"
        header = [f"{what}, in {file}" if file else what, "Line", *columns, "Executed", "Top stall"]
        last = len(header) - 1
        yield Table(header, rows, f"nr{'r' * len(columns)}rt", optional=(last - 1, last, 1))


def _advice(view: View, side: Side, change: CodeChange) -> list[str]:
    is_alone = side is view.comparison.sides[0]
    leads = {
        "Nsight's advice" if is_alone else "New in Nsight's advice": change.new_advice,
        "Gone from Nsight's advice": change.gone_advice,
    }
    return [f"{lead}: {listing(map(_spaced, rules), 8)}." for lead, rules in leads.items() if rules]


def _spaced(rule: str) -> str:
    """`CPIStall` is `CPI Stall`."""
    return re.sub(r"(?<=[a-z0-9])(?=[A-Z])|(?<=[A-Z])(?=[A-Z][a-z])", " ", rule)
