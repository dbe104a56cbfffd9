"""The tables and names that the views of a comparison share."""

from collections.abc import Iterable, Sequence
from functools import cached_property

import numpy as np

from profcompare.diff.results import TOTAL, Comparison, Diff
from profcompare.metrics.selection import Line
from profcompare.model import kernel_names
from profcompare.reports.blocks import Block, Table, Text, letter, marked
from profcompare.reports.style import Style
from profcompare.reports.views import sentences
from profcompare.support.text import clip, listing, plural


class View:
    def __init__(self, comparison: Comparison, style: Style) -> None:
        self.comparison, self.style = comparison, style
        self.cited: set[int] = set()  # the notes that some figure points to

    @cached_property
    def short(self) -> dict[str, str]:
        names = (name for side in self.comparison.sides for name in side.run.names if name)
        calls = np.array([side.run.columns["calls"] for side in self.comparison.sides])
        # What the other columns of the table of kernels take.
        taken = 58 + 10 * bool((np.ptp(calls, axis=0) > 0).any())
        taken += 18 * (self.comparison.sides[0].repeats > 2)
        return kernel_names.shorten(names, min(max(self.style.width - taken, 26), 64))

    def name(self, row: int, diff: Diff | None = None) -> str:
        """With both names of a renamed kernel."""
        sides = [self.comparison.sides[0], diff.side] if diff else self.comparison.sides
        return " -> ".join(
            dict.fromkeys(self.short[x] for side in sides if (x := side.run.names[row]))
        )

    def marked(self, word: str, row: int, key: str) -> str:
        numbers = self.comparison.marks(row, key)
        self.cited.update(numbers)
        return marked(word, numbers)

    def change(self, diff: Diff, row: int, name: str) -> list[str]:
        """The change and its verdict."""
        at = self.comparison.column[name]
        percent = self.style.change(diff.change[row, at], diff.before[row, at], diff.after[row, at])
        return [
            percent,
            self.marked(diff.verdicts[row, at], row, self.comparison.metrics[name].key),
        ]

    def runs(self, most: int | None = None) -> list[Block]:
        comparison, rows = self.comparison, []
        sides = comparison.sides[:most]
        totals = self.style.quantities(
            [comparison.value(s, TOTAL, "time.total") for s in sides], "ns"
        )
        for number, (side, total) in enumerate(zip(sides, totals, strict=True)):
            summary = side.run.summary
            work = plural(round(np.nan_to_num(side.run.columns["calls"][TOTAL]), 1), "dispatch")
            work += f", {len(summary.ranks)} ranks" * (len(summary.ranks) > 1)
            work += f" x {side.repeats} runs" * (side.repeats > 1)
            gpu = clip(summary.system.name, 24) + " (synthetic)" * summary.system.synthetic
            change = (
                self.change(comparison.diffs[number - 1], TOTAL, "time.total")
                if number
                else ["", ""]
            )
            rows.append([letter(number), clip(side.label, 80), gpu, work, total, *change])
        blocks: list[Block] = [Table([], rows, "tntrrrv", optional=(3,))]
        if len(sides) < len(comparison.sides):
            blocks.append(
                Text(
                    f"... and {plural(len(comparison.sides) - len(sides), 'more run')}", joined=True
                )
            )
        spreads = filter(None, (sentences.spread(side, self.short, self.style) for side in sides))
        return blocks + [Text(text, joined=bool(n)) for n, text in enumerate(spreads)]

    def notes(self, most: int | None = None) -> list[Block]:
        """All but those on metrics that are not shown. One that nothing cites names its kernels."""
        due = []
        for number, note in enumerate(self.comparison.notes, 1):
            names = sorted(self.short[name] for name in note.kernels if name in self.short)
            if number in self.cited or not (note.kernels or note.keys):
                due.append(f"[{number}] {note.text}")
            elif names and not note.keys:
                due.append(f"[{number}] {listing(names, 3)}: {note.text}")
        blocks: list[Block] = [Text(text, joined=bool(at)) for at, text in enumerate(due[:most])]
        if len(blocks) < len(due):
            blocks.append(
                Text(
                    f"... and {plural(len(due) - len(blocks), 'more note')}; see --all.",
                    joined=True,
                )
            )
        return blocks

    def lines_of(self, keys: Iterable[str]) -> list[Line]:
        """Each metric at its most telling place, normalized as -n says."""
        found = (self._by_key.get(key) for key in keys)
        return [line for line in found if line]

    @cached_property
    def _by_key(self) -> dict[str, Line]:
        metrics = self.comparison.metrics.values()
        return {metric.key: Line(metric.place, metric) for metric in metrics}

    def evidence(self, diff: Diff, row: int, lines: Sequence[Line]) -> Table:
        """A few metrics of one kernel, with their units."""
        rows = []
        for line in lines:
            name = line.metric.id
            values = [
                self.comparison.value(s, row, name) for s in (self.comparison.sides[0], diff.side)
            ]
            texts = self.style.quantities(values, line.metric.unit)
            rows.append([line.place.table, title(line), *texts, *self.change(diff, row, name)])
        return Table([], rows, "tnrrrv", joined=True)

    def has_value(self, row: int, line: Line) -> bool:
        at = self.comparison.column[line.metric.id]
        return any(not np.isnan(side.run.values[row, at]) for side in self.comparison.sides)


def title(line: Line) -> str:
    """Away from its table, a title such as `LDS` or `Misses` needs the key's help."""
    metric = line.metric
    if line.place.table == "10.2" and not metric.title:
        return f"{line.place.title} instructions"
    plain = line.place.table in ("2.1", "7.1", "7.2") or metric.is_counter
    return metric.title or (line.place.title if plain else metric.key)
